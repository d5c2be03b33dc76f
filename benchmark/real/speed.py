"""Time goesred beside its peers and beside a bare parse. It prints figures and judges nothing.

Build first: cargo build --release --bins --examples. The peers are installed under DIR/.peers.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import suites
from cost import Command, once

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


def main() -> int:
    parser = suites.argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=3, help="each figure is the least of these")
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    folder, binary = args.dir.resolve(), args.bin.resolve()
    peers, names = folder / ".peers", args.names or SUITES
    suites.fetch(suites.load(names), folder)
    if not args.no_peers:
        install_peers(peers)

    def report(
        label: str, command: Command, root: Path, text: str = "", memory: bool = False
    ) -> None:
        print(
            f"{label}: {min(once(command, root, text, memory) for _ in range(args.runs))}",
            flush=True,
        )

    for name in names:
        root = folder / name
        tests = [file["path"] for file in suites.scan(binary, root)["files"]]
        report(f"{name}, cold", [binary, "--no-cache"], root, memory=True)
        report(f"{name}, warm", [binary], root)
        report(
            f"{name}, bare parse", [binary.parent / "examples/bare_parse"], root, "\n".join(tests)
        )
        if args.no_peers:
            continue
        if name in ("django", "sqlalchemy"):
            top = tests[-1].split("/")[0]
            report(f"{name}, vacuous", [peers / "bin/vacuous", "check", top], root)
            report(f"{name}, cito", [peers / "bin/cito", "collect", top], root)
        if name in ("zod", "express"):
            tools = peers / "js/node_modules/.bin"
            rules = [
                "-D",
                "jest/expect-expect",
                "-D",
                "jest/valid-expect",
                "-D",
                "jest/no-focused-tests",
            ]
            report(
                f"{name}, oxlint",
                [tools / "oxlint", "--jest-plugin", "-A", "all", *rules, *tests],
                root,
            )
            report(
                f"{name}, sonarjs",
                [tools / "eslint", "-c", peers / "js/eslint.config.mjs", *tests],
                root,
            )

    if "django" in names:
        root = folder / "django"
        report("django, cold, one thread", [binary, "--no-cache", "--threads", "1"], root)
        with tempfile.TemporaryDirectory() as scratch:
            copies = [Path(scratch, f"copy{number}") for number in range(10)]
            only_code = shutil.ignore_patterns("locale", "docs")
            edited = Path(
                shutil.copytree(root, copies[0], ignore=only_code), "tests/basic/tests.py"
            )
            costs = []
            for number in range(10):
                edited.write_text(f"{edited.read_text()}# edit {number}\n")
                costs.append(once([binary, edited], copies[0], "", watch_memory=False))
            print(f"django, one changed file: {sorted(costs, key=lambda cost: cost.wall)[5]}")
            for copy in copies[1:]:
                shutil.copytree(copies[0], copy, copy_function=os.link)
            print(
                f"ten copies of django, cold: {once([binary, '--no-cache'], Path(scratch), '', True)}"
            )
    return 0


if __name__ == "__main__":
    sys.exit(main())
