#!/usr/bin/env python3
"""Label tests by running them on broken code, and score the scan on those labels.

  label  probes a git checkout whose tests already run, and stores its labels under by-running/
  score  scans each labelled commit, and runs none of its code

A test that the probe could not run or decide gets no label. The others get one of these:

  goes-red         one of its checks failed on a mutant
  crash-only       a mutant made it crash, and none failed its checks
  stays-green      it passed on the mutants of the functions that it runs
  reaches-nothing  it stayed green too, and runs no function of the product
"""

from __future__ import annotations

import argparse
import csv
import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from labelled import Row, files_at
from suites import HERE, Json

FOLDER = HERE / "by-running"
PROJECTS = FOLDER / "projects.tsv"
LABELS = ("goes-red", "crash-only", "stays-green", "reaches-nothing")
GREEN = ("stays-green", "reaches-nothing")


def read_table(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


def write_table(path: Path, rows: list[Row]) -> None:
    lines: list[Iterable[str]] = [rows[0].keys(), *(row.values() for row in rows)]
    cells = ([" ".join(cell.split()) for cell in line] for line in lines)
    path.write_text("".join("\t".join(line) + "\n" for line in cells), encoding="utf-8")


def folder_name(repo: str) -> str:
    return repo.replace("/", "+")


def label_of(test: Json) -> str | None:
    # The probe asks the scan what to call such a test, and a label must not lean on what it scores.
    if test.get("reason") == "nothing-reached":
        return "reaches-nothing"
    # It does fail, on any edit at all.
    if test.get("reason") == "reads-source":
        return None
    return test["result"] if test["result"] in LABELS else None


def label(args: argparse.Namespace) -> None:
    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=args.checkout, text=True).strip()

    if edited := git("diff", "--name-only", "--diff-filter=M", "HEAD"):
        sys.exit(f"labels belong to a commit, and these files differ from HEAD:\n{edited}")
    command = [args.bin.resolve(), "probe", "--format", "json", *args.probe]
    done = subprocess.run(command, cwd=args.checkout, stdout=subprocess.PIPE, check=False)
    if not done.stdout:
        sys.exit(f"the probe gave no report for {args.checkout}")
    # Line 0 stands for a test that only its runner knows, of which the scan can say nothing.
    tests = [test for test in json.loads(done.stdout)["tests"] if test["line"]]
    # If the probe is given one folder, its paths start from there.
    bases = [Path(), *map(Path, args.probe)]
    for test in tests:
        paths = (base / test["path"] for base in bases)
        test["path"] = next(path for path in paths if (args.checkout / path).exists()).as_posix()
    rows = [
        {"path": test["path"], "line": str(test["line"]), "test": test["name"], "label": name}
        for test in tests
        if (name := label_of(test))
    ]
    if not rows:
        sys.exit(f"the probe decided no test of {args.checkout}")
    FOLDER.mkdir(exist_ok=True)
    write_table(FOLDER / f"{folder_name(args.repo)}.tsv", rows)
    project = {
        "repo": args.repo,
        "commit": git("rev-parse", "HEAD"),
        "written_by": args.written_by,
        "unlabelled": str(len(tests) - len(rows)),
        "probe": " ".join(args.probe) or "-",
    }
    known = read_table(PROJECTS) if PROJECTS.exists() else []
    projects = [project, *(other for other in known if other["repo"] != args.repo)]
    write_table(PROJECTS, sorted(projects, key=lambda row: row["repo"].lower()))
    print(f"{args.repo}: {dict(Counter(row['label'] for row in rows))} of {len(tests)} tests")


def objection(row: Row, files: dict[str, Json]) -> str | None:
    """What the scan holds against a test: a warning, an error, or any verdict but `checked`."""
    tests = files.get(row["path"], {"tests": []})["tests"]
    test = next((test for test in tests if test["line"] == int(row["line"])), None)
    if test is None:
        sys.exit(f"the scan finds no test at {row['path']}:{row['line']}")
    rules = [finding["rule"] for finding in test["findings"] if finding["level"] != "note"]
    if rules or test["verdict"] != "checked":
        return f"{test['verdict']} {' '.join(rules)}".strip()
    return None


def shares(total: Counter[str], flagged: Counter[str]) -> str:
    return ", ".join(f"{name} {flagged[name]}/{total[name]}" for name in LABELS)


def score(args: argparse.Namespace) -> None:
    total: Counter[str] = Counter()
    flagged: Counter[str] = Counter()
    for project in read_table(PROJECTS):
        repo = project["repo"]
        files = files_at(args.bin, args.clones.resolve() / folder_name(repo), project["commit"])
        own_total: Counter[str] = Counter()
        own_flagged: Counter[str] = Counter()
        for row in read_table(FOLDER / f"{folder_name(repo)}.tsv"):
            said = objection(row, files)
            own_total[row["label"]] += 1
            own_flagged[row["label"]] += said is not None
            place = f"{repo}: {row['path']}:{row['line']} {row['test']}"
            if said and row["label"] == "goes-red":
                print(f"accused ({said}): {place}")
            elif not said and row["label"] in GREEN:
                print(f"missed ({row['label']}): {place}")
        print(f"{repo}, by {project['written_by']}, flagged: {shares(own_total, own_flagged)}")
        total += own_total
        flagged += own_flagged
    print(f"all {total.total()} tests, flagged: {shares(total, flagged)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--bin", type=Path, default=HERE.parents[1] / "target/release/goesred")
    commands = parser.add_subparsers(required=True)
    labelling = commands.add_parser("label")
    labelling.add_argument("checkout", type=Path)
    labelling.add_argument("repo", metavar="OWNER/NAME")
    labelling.add_argument("written_by", choices=["agents", "people"])
    labelling.add_argument("probe", nargs=argparse.REMAINDER, help="paths and flags for the probe")
    labelling.set_defaults(run=label)
    scoring = commands.add_parser("score")
    scoring.add_argument("clones", type=Path, help="holds a clone of each, named OWNER+NAME")
    scoring.set_defaults(run=score)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
