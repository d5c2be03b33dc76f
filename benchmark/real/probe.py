"""Measure `goesred probe` side by side with mutmut and with plain runs of the same tests.

Parts, of which all run unless some are named:

  mutmut        mutants a second on inflection, and an unchanged second run
  compiled      every test's answer on pflag and once_cell, against one rebuild and run
  applications  `--since` for a small commit, against a plain run of the test files it touched
  agreement     the outcomes of switched mutants against those of rewritten ones

It needs pytest, mutmut, Go and Cargo on the PATH. The applications are git clones that you put in
DIR as OWNER+NAME, each with its test dependencies installed in its own `.venv`.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import fetch
import suites
from suites import Json

INFLECTION = fetch.Suite(
    name="inflection",
    registry="pypi",
    package="inflection",
    version="0.5.1",
    sha256="1a29730d366e996aaacffb2f1f1cb9593dc38e2ddd30c91250c6dde09ea9b417",
)
MUTMUT_SETTINGS = """
[mutmut]
source_paths=inflection/
also_copy=test_inflection.py
pytest_add_cli_args_test_selection=test_inflection.py
"""
# The file to edit before a rebuild, and the command that builds and runs the tests.
COMPILED = {
    "pflag": ("flag.go", "go test -vet=off -count=1 ."),
    "once_cell": ("src/lib.rs", "cargo test --tests --no-fail-fast"),
}
# The newest commit of each that changes a test and production code in under 90 lines, and mends a fault.
APPLICATIONS = {
    "BeehiveInnovations+zen-mcp-server": "d5790a9",
    "cookiecutter+cookiecutter": "3f87b493",
    "httpie+cli": "cbe53ed7",
}
# A rewritten mutant of Go or Rust costs a build, so only one file of each is compared.
AGREEMENT = {
    "inflection": "--all",
    "cachetools": "--all",
    "pflag": "string_slice.go string_slice_test.go",
    "once_cell": "src/race.rs tests/it/race.rs tests/it/race_once_box.rs",
}
REPEATS = 3


@dataclass(frozen=True)
class Run:
    seconds: float
    output: str
    errors: str


def timed(folder: Path, *command: str | Path) -> Run:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return Run(time.perf_counter() - start, done.stdout, done.stderr)


def probe(binary: Path, folder: Path, *arguments: str | Path) -> tuple[float, Json]:
    run = timed(folder, binary, "probe", "--format", "json", "--budget", "1800", *arguments)
    if not run.output:
        sys.exit(f"goesred gave no report for {folder}: {run.errors}")
    return run.seconds, json.loads(run.output)


def results(report: Json) -> str:
    found = [test["result"] for test in report["tests"]]
    return ", ".join(f"{found.count(it)} {it}" for it in sorted(set(found)))


@contextmanager
def copy_of(folder: Path, name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        if not (folder / name).exists():
            suite = INFLECTION if name == INFLECTION.name else fetch.load(suites.MANIFEST)[name]
            fetch.fetch(suite, folder / name, Path(scratch))
        yield Path(shutil.copytree(folder / name, Path(scratch, name)))


def against_mutmut(binary: Path, folder: Path) -> None:
    with copy_of(folder, "inflection") as project:
        arguments = ("--all", "--jobs", "1", "--cache-dir", str(project.parent / "cache"))
        first, report = probe(binary, project, *arguments)
        second, again = probe(binary, project, *arguments)
        with (project / "setup.cfg").open("a", encoding="utf-8") as settings:
            settings.write(MUTMUT_SETTINGS)
        theirs = timed(project, "mutmut", "run", "--max-children", "1")
        listed = timed(project, "mutmut", "results", "--all", "true").output
    tried = sum(it["outcome"] not in ("not-reached", "not-tried") for it in report["mutants"])
    their_tried = len(re.findall(r": (killed|survived|timeout)$", listed, re.MULTILINE))
    if not their_tried:
        sys.exit(f"mutmut tried no mutant: {theirs.output}{theirs.errors}")
    ours_a_second, theirs_a_second = tried / first, their_tried / theirs.seconds
    print(f"goesred: {tried} mutants in {first:.1f} s, {ours_a_second:.1f} a second")
    print(f"mutmut: {their_tried} in {theirs.seconds:.1f} s, {theirs_a_second:.1f} a second")
    print(f"goesred tries {ours_a_second / theirs_a_second:.1f} times as many a second")
    print(f"second run: {second:.2f} s, {first / second:.0f} times faster; same: {again == report}")


def compiled(binary: Path, folder: Path) -> None:
    for name, (source, command) in COMPILED.items():
        with copy_of(folder, name) as project:
            timed(project, *command.split())
            plain = []
            for repeat in range(REPEATS):
                with (project / source).open("a", encoding="utf-8") as file:
                    file.write(f"\n// {time.time_ns()} {repeat}\n")
                plain.append(timed(project, *command.split()).seconds)
            seconds, report = probe(binary, project, "--no-cache")
        compare(name, seconds, statistics.median(plain), report)


def applications(binary: Path, folder: Path) -> None:
    for name, commit in APPLICATIONS.items():
        project = folder / name
        subprocess.run(["git", "checkout", "--quiet", commit], cwd=project, check=True)
        touched = timed(project, "git", "diff", "--name-only", "HEAD~").output.split()
        tests = [path for path in touched if re.search(r"(^|/)test_\w+\.py$", path)]
        command = (str(project / ".venv/bin/python"), "-m", "pytest", "-q", *tests)
        timed(project, *command)
        plain, ours = [], []
        for _ in range(REPEATS):
            plain.append(timed(project, *command).seconds)
            seconds, report = probe(binary, project, "--no-cache", "--since", "HEAD~")
            ours.append(seconds)
        compare(name, statistics.median(ours), statistics.median(plain), report)


def compare(name: str, seconds: float, plain: float, report: Json) -> None:
    times = f"{seconds:.1f} s against {plain:.1f} s, {seconds / plain:.1f} times"
    print(f"{name}: {times}; {results(report)}")


def agreement(binary: Path, folder: Path) -> None:
    for name, arguments in AGREEMENT.items():
        with copy_of(folder, name) as project:
            _, switched = probe(binary, project, "--no-cache", *arguments.split())
            _, rewritten = probe(binary, project, "--no-cache", "--rewrite", *arguments.split())
        pairs = list(zip(switched["mutants"], rewritten["mutants"], strict=True))
        differing = [(one, other) for one, other in pairs if one["outcome"] != other["outcome"]]
        print(f"{name}: {len(pairs) - len(differing)} of {len(pairs)} outcomes are the same")
        for one, other in differing:
            place = f"{one['path']}:{one['line']} {one['operator']}"
            print(f"  {place}: {one['outcome']} switched, {other['outcome']} rewritten")


PARTS = {
    "mutmut": against_mutmut,
    "compiled": compiled,
    "applications": applications,
    "agreement": agreement,
}


def main() -> None:
    parser = suites.argument_parser(__doc__)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - PARTS.keys():
        parser.error(f"there is no part {', '.join(unknown)}; choose from {', '.join(PARTS)}")
    arguments.dir.mkdir(parents=True, exist_ok=True)
    # It would take the place of each application's own environment.
    os.environ.pop("VIRTUAL_ENV", None)
    for name in arguments.names or PARTS:
        PARTS[name](arguments.bin.resolve(), arguments.dir.resolve())


if __name__ == "__main__":
    main()
