#!/usr/bin/env python3
"""Compare goesred's findings with the labelled tests of real repositories under labels/.

CLONES holds a clone of each repository, named OWNER+NAME. It is left as it is.

A `fake` cannot fail or has a dead check, and wants an error or a warning. A `weak` test can fail
but protects little, and wants at least a note. An `honest` test can fail, and an `intended` one has
no check on purpose: each wants a note at most. The fakes of fixes.tsv are tests that their own
maintainers mended in the next commit, and the credit is theirs. The rest is model-labelled.
"""

from __future__ import annotations

import argparse
import csv
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from suites import HERE, Json, scan

Row = dict[str, str]


def files_at(binary: Path, clone: Path, commit: str) -> dict[str, Json]:
    with tempfile.TemporaryDirectory() as root:
        git = ["git", "-C", root]
        subprocess.run([*git, "clone", "--quiet", "--shared", "-n", str(clone), "."], check=True)
        # A clone may lack its largest files, which are no tests.
        subprocess.run(
            [*git, "read-tree", "--reset", "-u", commit], capture_output=True, check=False
        )
        return {file["path"]: file for file in scan(binary, Path(root))["files"]}


def findings_on(row: Row, files: dict[str, Json]) -> list[Json]:
    """A row that names no test stands for its file."""
    file = files.get(row["path"], {"tests": [], "findings": []})
    if not row["test"]:
        return list(file["findings"])
    line = int(row["line"])
    around = [test for test in file["tests"] if test["line"] <= line <= test["end_line"]]
    tests = [test for test in around if test["name"] == row["test"]] or around[-1:]
    loose = [finding for finding in file["findings"] if finding["line"] == line]
    return [*loose, *(finding for test in tests for finding in test["findings"])]


def measure(binary: Path, clones: Path, table: Path) -> None:
    trees: dict[tuple[str, str], list[Row]] = {}
    with table.open(encoding="utf-8", newline="") as lines:
        for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
            trees.setdefault((row["repo"], row["commit"]), []).append(row)
    total: Counter[str] = Counter()
    flagged: Counter[str] = Counter()
    for (repo, commit), rows in trees.items():
        files = files_at(binary, clones / repo.replace("/", "+"), commit)
        for row in rows:
            label = row["label"]
            levels = {finding["level"] for finding in findings_on(row, files)}
            is_flagged = bool(levels if label == "weak" else levels - {"note"})
            total[label] += 1
            flagged[label] += is_flagged
            if is_flagged != (label in ("fake", "weak")):
                print(f"{repo}: {row['path']}:{row['line']}: {label} ({row['kind']})")
    shares = (f"{label} {flagged[label]}/{count}" for label, count in sorted(total.items()))
    print(f"{table.stem}, flagged: {', '.join(shares)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--bin", type=Path, default=HERE.parents[1] / "target/release/goesred")
    args = parser.parse_args()
    for table in sorted((HERE / "labels").glob("*.tsv")):
        measure(args.bin, args.clones.resolve(), table)


if __name__ == "__main__":
    main()
