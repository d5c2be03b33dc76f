"""Set whole runs of real suites beside their tests, and then runs that leave one folder out.

It needs the runners of .ci/setup.d, and from Debian golang-github-stretchr-testify-dev, php-psr-log,
pry, ruby-activesupport and ruby-rspec-pending-for.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import suites
from suites import Json

LEAST_MATCHED = 0.995


def reports(run: Json, kind: str, root: Path, work: Path) -> Path:
    """Runs a copy of the suite, unless an earlier call left its reports."""
    folder, copy = work / kind, work / "copy"
    if folder.exists():
        return folder
    if not copy.exists():
        shutil.copytree(root, copy, symlinks=True)
        subprocess.run(["bash", "-ec", run.get("set-up", "")], cwd=copy, check=True)
    folder.mkdir()
    environment = os.environ | {"REPORTS": str(folder), "SELECTION": run.get(kind, "")}
    with (work / f"{kind}.log").open("w") as log:
        command = ["bash", "-c", run["command"]]
        subprocess.run(command, cwd=copy, env=environment, stdout=log, stderr=log, check=False)
    return folder


def listed(binary: Path, root: Path, folder: Path) -> Json:
    command: list[str | Path] = [binary, "list", root, "--format", "json", "--results", folder]
    done = subprocess.run(command, capture_output=True, check=False, text=True)
    if not done.stdout:
        sys.exit(f"{root.name}: {done.stderr}")
    document: Json = json.loads(done.stdout)
    return document


def accused(document: Json) -> set[tuple[str, int, str]]:
    return {
        (test["path"], test["line"], test["name"])
        for test in document["tests"]
        if any(finding["rule"] == "never-ran" for finding in test["findings"])
    }


def measure(name: str, run: Json, binary: Path, folder: Path) -> tuple[int, int, int]:
    """Gives the cases, those that matched, and the tests that got a wrong answer."""
    root, work = folder / name, folder / f"{name}.runs"
    work.mkdir(exist_ok=True)
    whole = listed(binary, root, reports(run, "whole", root, work))
    part = listed(binary, root, reports(run, "part", root, work))
    results = whole["results"]
    cases = sum(file["cases"] for file in results["files"])
    for case in results["unmatched"]:
        print(f"{name}: unmatched: {case['class']}: {case['name']}", file=sys.stderr)

    known = tuple(run.get("not-run", []))
    wronged = {test for test in accused(whole) if not f"{test[0]}::{test[2]}".startswith(known)}
    left_out = {
        (test["path"], test["line"], test["name"])
        for test in whole["tests"]
        if test["path"].startswith(run["left-out"])
        and test["verdict"] not in ("skipped", "uncollected")
        and not test.get("pending")
    }
    differing = (accused(part) - accused(whole)) ^ (left_out - accused(whole))
    for label, tests in (("never ran", wronged), ("differs with a part left out", differing)):
        for path, line, title in sorted(tests):
            print(f"{name}: {label}: {path}:{line}: {title}", file=sys.stderr)
    share = results["matched_cases"] / cases
    figures = [len(whole["tests"]), cases, len(accused(whole) - wronged), len(wronged)]
    figures += [results["unsure_tests"], len(left_out), len(differing)]
    print(f"{name:14}{share:9.2%}", *(f"{figure:9}" for figure in figures))
    return cases, results["matched_cases"], len(wronged) + len(differing)


def main() -> int:
    args = suites.argument_parser(__doc__).parse_args()
    runs = tomllib.loads((suites.HERE / "runs.toml").read_text(encoding="utf-8"))
    names = args.names or list(runs)
    suites.fetch(suites.load(names), args.dir)
    columns = ("tests", "cases", "not run", "wronged", "unsure", "left out", "differing")
    print(f"{'':14}{'matched':>9}", *(f"{column:>9}" for column in columns))
    outcomes = [measure(name, runs[name], args.bin.resolve(), args.dir.resolve()) for name in names]
    cases, matched, wrong = map(sum, zip(*outcomes, strict=True))
    print(f"{'all':14}{matched / cases:9.2%}")
    return 0 if matched >= LEAST_MATCHED * cases and not wrong else 1


if __name__ == "__main__":
    sys.exit(main())
