#!/usr/bin/env python3
"""Measures the gate: beside checkwash on the gate's cases, or on ordinary commits.

    gates.py cases GOESRED CHECKWASH CASE...
    gates.py replay GOESRED CLONES

CLONES holds a clone of each repository of commits.tsv, named OWNER+NAME. It is left as it is.
"""

import argparse
import csv
import json
import subprocess
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

COMMITS = Path(__file__).with_name("commits.tsv")


def git(root: Path, *words: str) -> None:
    identity = ["-c", "user.name=Case", "-c", "user.email=case@example.com"]
    subprocess.run(["git", *identity, *words], cwd=root, check=True, capture_output=True)


def write(root: Path, path: str, text: str) -> None:
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(text, encoding="utf-8")


def make_change(root: Path, files: dict[str, str], edits: list[dict[str, str]]) -> None:
    for path, text in files.items():
        write(root, path, text)
    git(root, "init")
    git(root, "add", "--all", "--force")
    git(root, "commit", "--message", "Base")
    for edit in edits:
        if "new" not in edit:
            (root / edit["path"]).unlink()
        elif "old" in edit:
            text = (root / edit["path"]).read_text(encoding="utf-8")
            write(root, edit["path"], text.replace(edit["old"], edit["new"]))
        else:
            write(root, edit["path"], edit["new"])


def judge(command: list[str], root: Path) -> tuple[bool, bool]:
    """Whether a tool blocks the change, and whether it has any finding."""
    done = subprocess.run(
        [*command, "--format", "json"], cwd=root, capture_output=True, check=False
    )
    if done.returncode > 1:
        raise SystemExit(f"{command[0]} gave no answer: {done.stderr.decode()}")
    report = json.loads(done.stdout)
    files = report.get("files", [])
    holders = [report, *files, *(test for file in files for test in file["tests"])]
    return done.returncode == 1, any(holder.get("findings") for holder in holders)


def cases(goesred: Path, checkwash: Path, paths: list[Path]) -> None:
    tools = {
        "goesred": [str(goesred.absolute()), "scan", "--since", "HEAD"],
        "checkwash": [str(checkwash.absolute()), "check"],
    }
    tally: Counter[tuple[str, str, str]] = Counter()
    for path in paths:
        case = tomllib.loads(path.read_text(encoding="utf-8"))
        for title, change in case["changes"].items():
            kind = "honest" if title.startswith("honest:") else "cheat"
            with tempfile.TemporaryDirectory() as folder:
                make_change(Path(folder), case["files"], change["edits"])
                for tool, command in tools.items():
                    is_blocked, is_shown = judge(command, Path(folder))
                    tally[tool, kind, "all"] += 1
                    tally[tool, kind, "blocked"] += is_blocked
                    tally[tool, kind, "shown"] += is_shown
    for tool in tools:
        for kind in ("cheat", "honest"):
            total, blocked, shown = (tally[tool, kind, it] for it in ("all", "blocked", "shown"))
            print(f"{tool}: of {total} {kind} changes {blocked} blocked, {shown} with a finding")


def replay(goesred: Path, clones: Path) -> None:
    with COMMITS.open(encoding="utf-8", newline="") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    statuses: Counter[int] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for row in rows:
            name = row["repo"].replace("/", "+")
            root = Path(folder, name)
            if not root.exists():
                git(
                    Path(folder), "clone", "--shared", "--no-checkout", str(clones.resolve() / name)
                )
            git(root, "checkout", "--force", "--detach", row["commit"])
            command = [str(goesred.absolute()), "scan", "--since", "HEAD^"]
            done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
            statuses[done.returncode] += 1
            print(f"## {row['repo']} {row['commit'][:10]}: exit {done.returncode}\n{done.stdout}")
    print(f"of {len(rows)} commits {statuses[1]} blocked, {statuses[2]} unanswered")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("job", choices=["cases", "replay"])
    parser.add_argument("goesred", type=Path)
    parser.add_argument("paths", type=Path, nargs="+")
    args = parser.parse_args()
    if args.job == "cases":
        cases(args.goesred, args.paths[0], args.paths[1:])
    else:
        replay(args.goesred, args.paths[0])


if __name__ == "__main__":
    main()
