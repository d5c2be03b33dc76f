#!/usr/bin/env python3
"""Set a crude count of test-like lines beside goesred's count of tests, file by file.

A file in which the crude count is the higher may hold tests that goesred does not see. The count
shares nothing with goesred, and also matches helpers and strings, so read each file that it lists.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from suites import HERE, scan

TITLE = r"""\s*\(?\s*["'`]"""
SCRIPT = rf"\s*(?:\w+\.)?[fx]?(?:it|test|specify|Scenario)(?:\.(?:only|skip|concurrent))?{TITLE}"
ANNOTATED = r"\s*@(?:[\w.]+\.)?(?:\w*Test|Property|Example)\b(?!\.)"
KINDS = "Boot|Mvc|Jpa|Json|Android|Quarkus|Integration|Before|After|Needs|Small|Medium|Large"
NOT_A_TEST = rf"(?!\s*@\w*(?:{KINDS})Test)"
MACRO = r"\s*(?:\w*TEST(?:_F|_P|_CASE\w*)?|SCENARIO|Test)\s*\(|(?:static\s+)?void\s+(?:\w+::)?test\w*\([^;]*$"

LINES = {
    "py": r"\s*(?:async\s+)?def test",
    "js jsx mjs cjs ts tsx mts cts": SCRIPT,
    "go": r"func (?:\(.*?\) )?(?:Test(?!Main)|Fuzz)\w*\(|\s*(?:\w+\.)?[FPX]?(?:It|DescribeTable)\(",
    "rs": r"\s*#\[(?:\w+::)*(?:test|rstest)\b",
    "java": rf"{NOT_A_TEST}{ANNOTATED}",
    "kt": rf"""{NOT_A_TEST}{ANNOTATED}|\s*(?:test|it|should|[Tt]hen)\(\"""",
    "scala": r"""\s*(?:test|it|property|[Ss]cenario)\("|.*"\s+in\s+\{""",
    "cs": r"\s*\[(?:\w*Fact|\w*Theory|Test|\w*TestMethod)\b",
    "rb": r"\s*(?:def test_|(?:it|specify|scenario|test|should)\b.*(?:\bdo\b|\{)|run_test!)",
    "php": rf"\s*(?:(?:public\s+)?function test|#\[Test\]|(?:/\*)?\* @test\b|(?:it|test|arch){TITLE})",
    "swift": r"""\s*(?:func test\w*\(\)|@Test\b|[fx]?it\(")""",
    "c cc cpp cxx": MACRO,
}
PATTERNS = {
    ending: re.compile(line) for endings, line in LINES.items() for ending in endings.split()
}


@dataclass(frozen=True)
class Count:
    path: str
    crude: int
    listed: int
    is_reported: bool
    """Whether goesred says that it could not read the file, or knows no test in it."""

    @property
    def missing(self) -> int:
        return max(self.crude - self.listed, 0)


def own_files(root: Path) -> list[str]:
    """What git tracks, or else every file."""
    if (root / ".git").exists():
        listing = subprocess.run(
            ["git", "ls-files", "-z"], cwd=root, capture_output=True, check=True
        )
        return [os.fsdecode(name) for name in listing.stdout.split(b"\0") if name]
    return sorted(path.relative_to(root).as_posix() for path in root.rglob("*"))


def crude_count(path: Path) -> int:
    pattern = PATTERNS.get(path.suffix[1:])
    if pattern is None or not path.is_file():
        return 0
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return sum(bool(pattern.match(line[:200])) for line in lines)


def counts(binary: Path, root: Path) -> list[Count]:
    evidence = scan(binary, root)
    listed = {file["path"]: len(file["tests"]) for file in evidence["files"]}
    reported = {file["path"] for file in evidence["unread"]}
    reported |= {file["path"] for file in evidence["files"] if file["findings"]}
    return [
        Count(path, crude_count(root / path), listed.get(path, 0), path in reported)
        for path in own_files(root)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--bin", type=Path, default=HERE.parents[1] / "target/release/goesred")
    parser.add_argument("--most", type=int, default=20, help="files to show for each repository")
    args = parser.parse_args()
    for root in args.repositories:
        files = counts(args.bin, root)
        listed = sum(file.listed for file in files)
        silent = sum(file.missing for file in files if not file.is_reported)
        reported = sum(file.missing for file in files if file.is_reported)
        print(
            f"{root.resolve().name}: {listed} tests listed; {silent} more lines in silence",
            f"({silent / max(listed + silent, 1):.1%}), and {reported} in files that are reported",
        )
        short = sorted((file for file in files if file.missing), key=lambda file: -file.missing)
        for file in short[: args.most]:
            print(f"{file.crude:7} {file.listed:5}  {file.path}{' (reported)' * file.is_reported}")


if __name__ == "__main__":
    main()
