"""Measure `goesred probe` side by side with its peers and with plain runs of the same tests.

Parts, of which all run unless some are named:

  mutmut         mutants a second on inflection, and a second probe after an unrelated edit
  stryker        mutants a second on a Vitest and on a Jest project
  cargo-mutants  mutants a second on strsim
  applications   `--since` for each commit of probed.toml, and for three planted fakes
  agreement      the outcomes of switched mutants against those of rewritten ones

It needs pytest, mutmut, Go, Cargo, cargo-mutants and Node on the PATH. The applications and
Stryker's projects are git clones that you put in DIR as OWNER+NAME, each at its commit and with
its tests ready to run. Stryker's need Stryker too. `--only` chooses among the clones.
"""

from __future__ import annotations

import json
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter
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
STRSIM = fetch.Suite(
    name="strsim",
    registry="crates",
    package="strsim",
    version="0.11.1",
    sha256="7da8b5736845d9f2fcb837ea5d9e2628564b3b043a70948a3f0b778838c5fb4f",
)
# Each clone's commit and runner.
STRYKER = {
    "unjs+scule": ("8f56148d820ed5aa93ff71f33566fcae5edfef0e", "vitest"),
    "vercel+ms": ("4b85938394832e62e6e25cca5c151bbc97fe26e2", "jest"),
}
# A rewritten mutant of Go or Rust costs a build, so only one file of each is compared.
AGREEMENT = {
    "inflection": "--all",
    "cachetools": "--all",
    "pflag": "string_slice.go string_slice_test.go",
    "once_cell": "src/race.rs tests/it/race.rs tests/it/race_once_box.rs",
}
REWRITING = ("--rewrite", "--budget", "1800")


@dataclass(frozen=True)
class Time:
    clock: float
    processor: float

    def __str__(self) -> str:
        return f"{self.clock:.1f} s ({self.processor:.1f} of CPU)"

    def against(self, other: Time, scale: float = 1) -> str:
        clock, processor = self.clock / other.clock, self.processor / other.processor
        return f"{clock * scale:.1f} times ({processor * scale:.1f} by CPU)"


@dataclass(frozen=True)
class Run:
    time: Time
    status: int
    output: str
    errors: str


def timed(folder: Path, *command: str | Path) -> Run:
    def processor() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start, used = time.perf_counter(), processor()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    taken = Time(time.perf_counter() - start, processor() - used)
    return Run(taken, done.returncode, done.stdout, done.stderr)


def probe(binary: Path, folder: Path, *arguments: str | Path) -> tuple[Time, Json]:
    run = timed(folder, binary, "probe", "--format", "json", *arguments)
    if not run.output:
        sys.exit(f"goesred gave no report for {folder}: {run.errors}")
    return run.time, json.loads(run.output)


def results(report: Json) -> str:
    found = Counter(f"{test['result']} {test.get('reason', '')}" for test in report["tests"])
    return ", ".join(f"{count} {name.strip()}" for name, count in sorted(found.items())) or "none"


@contextmanager
def copy_of(folder: Path, name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        if not (folder / name).exists():
            known = {INFLECTION.name: INFLECTION, STRSIM.name: STRSIM} | fetch.load(suites.MANIFEST)
            fetch.fetch(known[name], folder / name, Path(scratch))
        yield Path(shutil.copytree(folder / name, Path(scratch, name)))


def clone_at(folder: Path, name: str, commit: str) -> Path:
    if timed(folder / name, "git", "rev-parse", "HEAD").output.strip() != commit:
        sys.exit(f"{folder / name} must be checked out at {commit}")
    return folder / name


def race(peer: str, ours: Time, report: Json, theirs: Run, their_tried: int) -> None:
    if not their_tried:
        sys.exit(f"{peer} tried no mutant: {theirs.output}{theirs.errors}")
    tried = sum(
        mutant["outcome"] in ("killed", "survived", "timeout") for mutant in report["mutants"]
    )
    print(f"goesred: {tried} mutants in {ours}; {peer}: {their_tried} in {theirs.time}")
    print(f"  as many a second: {theirs.time.against(ours, tried / their_tried)}", flush=True)


def against_mutmut(binary: Path, folder: Path, _only: str) -> None:
    with copy_of(folder, "inflection") as project:
        arguments = ("--all", "--jobs", "1", "--cache-dir", str(project.parent / "cache"))
        first, report = probe(binary, project, *arguments)
        with (project / "README.rst").open("a", encoding="utf-8") as readme:
            readme.write("An unrelated edit.\n")
        second, again = probe(binary, project, *arguments)
        with (project / "setup.cfg").open("a", encoding="utf-8") as settings:
            settings.write(MUTMUT_SETTINGS)
        theirs = timed(project, "mutmut", "run", "--max-children", "1")
        listed = timed(project, "mutmut", "results", "--all", "true").output
    their_tried = len(re.findall(r": (killed|survived|timeout)$", listed, re.MULTILINE))
    race("mutmut", first, report, theirs, their_tried)
    print(f"after an edit: {second}, {first.against(second)} as fast; same: {again == report}")


def against_stryker(binary: Path, folder: Path, only: str) -> None:
    for name, (commit, runner) in STRYKER.items():
        if only not in name:
            continue
        project = clone_at(folder, name, commit)
        ours, report = probe(binary, project, "--all", "--jobs", "1", "--no-cache")
        sources = ",".join(sorted({mutant["path"] for mutant in report["mutants"]}))
        flags = f"--testRunner {runner} --concurrency 1 --reporters json --mutate {sources}"
        theirs = timed(project, "node_modules/.bin/stryker", "run", *flags.split())
        written = project / "reports/mutation/mutation.json"
        files = json.loads(written.read_bytes())["files"] if theirs.status == 0 else {}
        written.unlink(missing_ok=True)
        statuses = Counter(each["status"] for file in files.values() for each in file["mutants"])
        their_tried = statuses["Killed"] + statuses["Survived"] + statuses["Timeout"]
        race(f"Stryker with {runner}", ours, report, theirs, their_tried)


def against_cargo_mutants(binary: Path, folder: Path, _only: str) -> None:
    with copy_of(folder, "strsim") as project:
        ours, report = probe(binary, project, "--all", "--jobs", "1", "--no-cache")
        # The probe runs no doctests.
        theirs = timed(project, "cargo", "mutants", "--jobs", "1", "--", "--tests")
        lists = [project / f"mutants.out/{name}.txt" for name in ("caught", "missed", "timeout")]
        their_tried = sum(len(path.read_bytes().splitlines()) for path in lists if path.exists())
    race("cargo-mutants", ours, report, theirs, their_tried)


def plain_run(project: Path, command: list[str]) -> Time:
    """With warm caches, but for the compiled files that the commit changed."""
    changed = timed(project, "git", "diff", "--relative", "--name-only", "HEAD~").output.split()
    texts = {path: (project / path).read_bytes() for path in changed if path[-3:] in (".go", ".rs")}
    timed(project, *command)
    try:
        for path, text in texts.items():
            (project / path).write_bytes(text + f"// {time.time_ns()}\n".encode())
        run = timed(project, *command)
    finally:
        for path, text in texts.items():
            (project / path).write_bytes(text)
    if run.status:
        sys.exit(f"the tests of {project} do not pass: {run.output}{run.errors}")
    return run.time


def applications(binary: Path, folder: Path, only: str) -> None:
    listed = tomllib.loads((suites.HERE / "probed.toml").read_text(encoding="utf-8"))
    for application in listed["application"]:
        name = application["repo"].replace("/", "+")
        if only not in name:
            continue
        project = clone_at(folder, name, application["commit"]) / application.get("folder", "")
        plain = plain_run(project, application["plain"].split())
        print(f"{name}: a plain run takes {plain}")
        taken, report = probe(binary, project, "--no-cache", "--since", "HEAD~")
        print(f"  the commit: {taken}, {taken.against(plain)}; {results(report)}", flush=True)

        fakes = project / application["fakes"]["path"]
        fakes.parent.mkdir(exist_ok=True)
        fakes.write_text(application["fakes"]["text"], encoding="utf-8")
        try:
            taken, report = probe(binary, project, "--no-cache", "--since", "HEAD")
        finally:
            fakes.unlink()
        print(f"  three fakes: {taken}, {taken.against(plain)}; {results(report)}", flush=True)


def agreement(binary: Path, folder: Path, only: str) -> None:
    for name, arguments in AGREEMENT.items():
        if only not in name:
            continue
        with copy_of(folder, name) as project:
            _, switched = probe(binary, project, "--no-cache", *arguments.split())
            _, rewritten = probe(binary, project, "--no-cache", *REWRITING, *arguments.split())
        pairs = list(zip(switched["mutants"], rewritten["mutants"], strict=True))
        differing = [(one, other) for one, other in pairs if one["outcome"] != other["outcome"]]
        print(f"{name}: {len(pairs) - len(differing)} of {len(pairs)} outcomes are the same")
        for one, other in differing:
            place = f"{one['path']}:{one['line']} {one['operator']}"
            print(f"  {place}: {one['outcome']} switched, {other['outcome']} rewritten")


PARTS = {
    "mutmut": against_mutmut,
    "stryker": against_stryker,
    "cargo-mutants": against_cargo_mutants,
    "applications": applications,
    "agreement": agreement,
}


def main() -> None:
    parser = suites.argument_parser(__doc__)
    parser.add_argument("--only", default="", help="only the projects whose name holds this")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - PARTS.keys():
        parser.error(f"there is no part {', '.join(unknown)}; choose from {', '.join(PARTS)}")
    arguments.dir.mkdir(parents=True, exist_ok=True)
    # It would take the place of each application's own environment.
    os.environ.pop("VIRTUAL_ENV", None)
    for name in arguments.names or PARTS:
        PARTS[name](arguments.bin.resolve(), arguments.dir.resolve(), arguments.only)


if __name__ == "__main__":
    main()
