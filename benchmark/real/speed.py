"""Time goesred beside its peers and beside a bare parse. It prints figures and judges nothing.

Build first: cargo build --release --bins --examples. The peers are installed under DIR/.peers.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import suites
from cost import Command, Cost, once

SUITES = ["django", "sqlalchemy", "tokio", "go-std", "zod", "express"]
ESLINT_CONFIGURATION = """
import sonarjs from 'eslint-plugin-sonarjs';
import parser from '@typescript-eslint/parser';
const rules = ['assertions-in-tests', 'no-empty-test-file', 'no-exclusive-tests', 'no-incomplete-assertions'];
export default [{
  files: ['**/*.{js,ts}'], languageOptions: { parser }, plugins: { sonarjs },
  rules: Object.fromEntries(rules.map((rule) => [`sonarjs/${rule}`, 'error'])),
}];
"""


def install_peers(folder: Path) -> None:
    if not (folder / "js/node_modules").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-q", "vacuous", "cito"], check=True)
        packages = "oxlint eslint@9 eslint-plugin-sonarjs typescript@5 @typescript-eslint/parser"
        subprocess.run(["npm", "install", "--prefix", folder / "js", *packages.split()], check=True)
    (folder / "js/eslint.config.mjs").write_text(ESLINT_CONFIGURATION)


def least(runs: int, command: Command, root: Path, text: str = "") -> Cost:
    return min(once(command, root, text, watch_memory="--no-cache" in command) for _ in range(runs))


def peer_commands(name: str, tests: list[str], peers: Path) -> dict[str, Command]:
    if name in ("django", "sqlalchemy"):
        top = tests[-1].split("/")[0]
        return {
            "vacuous": [peers / "bin/vacuous", "check", top],
            "cito": [peers / "bin/cito", "collect", top],
        }
    if name in ("zod", "express"):
        tools = peers / "js/node_modules/.bin"
        rules = [f"-Djest/{it}" for it in ("expect-expect", "valid-expect", "no-focused-tests")]
        return {
            "oxlint": [tools / "oxlint", "--jest-plugin", "-A", "all", *rules, *tests],
            "sonarjs": [tools / "eslint", "-c", peers / "js/eslint.config.mjs", *tests],
        }
    return {}


def measure_edits_and_copies(binary: Path, django: Path, runs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        copies = [Path(scratch, f"copy{number}") for number in range(10)]
        first = Path(shutil.copytree(django, copies[0]))
        git = ["git", "-c", "user.name=Case", "-c", "user.email=case@example.com"]
        for words in (["init"], ["add", "--all"], ["commit", "--message", "Base"]):
            subprocess.run([*git, *words], cwd=first, check=True, capture_output=True)
        # A file is trusted by its time only once that is past.
        time.sleep(3)
        edited = first / "tests/basic/tests.py"
        commands: dict[str, Command] = {"scan": [binary], "gate": [binary, "--since", "HEAD"]}
        for label, command in commands.items():
            costs = []
            for number in range(runs + 1):
                test = f"        self.assertEqual(Article(), {number})\n"
                edited.write_text(edited.read_text() + test)
                costs.append(once(command, first))
            print(f"django, {label} after one edit: {min(costs[1:])}")
        shutil.rmtree(first / ".git")
        for copy in copies[1:]:
            shutil.copytree(first, copy, copy_function=os.link)
        print(f"one copy of django, cold: {least(runs, [binary, '--no-cache'], first)}")
        print(f"ten copies of django, cold: {least(1, [binary, '--no-cache'], Path(scratch))}")


def main() -> int:
    parser = suites.argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=3, help="each figure is the least of these")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--released", type=Path, help="an earlier build to time too")
    parser.add_argument("--also", type=Path, nargs="+", default=[], help="further folders")
    args = parser.parse_args()
    folder, binary = args.dir.resolve(), args.bin.resolve()
    peers, names = folder / ".peers", args.names or SUITES
    suites.fetch(suites.load(names), folder)
    if not args.no_peers:
        install_peers(peers)

    for root in [*(folder / name for name in names), *args.also]:
        files = suites.scan(binary, root)["files"]
        tests = [file["path"] for file in files]
        commands: dict[str, Command] = {
            "cold": [binary, "--no-cache"],
            "warm": [binary],
            "bare parse": [binary.parent / "examples/bare_parse"],
        }
        if args.released and root not in args.also:
            commands["released, cold"] = [args.released.resolve(), "--no-cache"]
        if not args.no_peers:
            commands |= peer_commands(root.name, tests, peers)
        print(f"{root.name}: {sum(len(file['tests']) for file in files)} tests")
        for label, command in commands.items():
            cost = least(args.runs, command, root, "\n".join(tests))
            print(f"{root.name}, {label}: {cost}", flush=True)
    if "django" in names:
        measure_edits_and_copies(binary, folder / "django", args.runs)
    return 0


if __name__ == "__main__":
    sys.exit(main())
