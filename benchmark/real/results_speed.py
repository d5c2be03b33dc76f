"""Measure the CPU time that reports add to a warm scan, for 100,000 cases and ten times as many."""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import cost
import suites

FILES, TESTS_IN_FILE = 200, 50
FEW, MANY = 100_000, 1_000_000
MOST_SECONDS, MOST_GROWTH = 0.3, 11
# A file, a test in it, and a row of that test. Every file has the same names, which is the worst.
Cases = Iterator[tuple[int, int, int]]


def write_project(root: Path) -> None:
    tests = range(TESTS_IN_FILE)
    python = "".join(f"def test_heats_{n}(n):\n    assert heat(n) == {n}\n" for n in tests)
    go = "".join(f"func TestHeats{n}(t *testing.T) {{ if Heat() {{ t.Fail() }} }}\n" for n in tests)
    titled = "".join(
        f"it.each(rows)('heats {n} to %i', n => expect(heat(n)).toBe(1));\n" for n in tests
    )
    for file in range(FILES):
        texts = {
            f"python/tests/test_kiln_{file}.py": python,
            f"go/kiln{file}/kiln_test.go": f'package kiln\nimport "testing"\n{go}',
            f"javascript/kiln{file}.test.js": f"describe('Kiln {file}', () => {{\n{titled}}});\n",
        }
        for path, text in texts.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)


def cases(count: int) -> Cases:
    for file in range(FILES):
        for test in range(TESTS_IN_FILE):
            for row in range(count // FILES // TESTS_IN_FILE):
                yield file, test, row


def junit(named: Iterator[tuple[str, str]]) -> str:
    lines = (f'<testcase classname="{owner}" name="{name}" time="0.001"/>' for owner, name in named)
    return "\n".join(['<testsuite name="run">', *lines, "</testsuite>"])


def pytest(every: Cases) -> str:
    return junit((f"tests.test_kiln_{f}", f"test_heats_{t}[{row}]") for f, t, row in every)


def vitest(every: Cases) -> str:
    return junit((f"kiln{f}.test.js", f"Kiln {f} &gt; heats {t} to {row}") for f, t, row in every)


def jest(every: Cases) -> str:
    titles = (f"Kiln {file} heats {test} to {row}" for file, test, row in every)
    return junit((title, title) for title in titles)


def go_test(every: Cases) -> str:
    events = [
        {"Action": action, "Package": f"example.com/m/kiln{file}", "Test": f"TestHeats{test}/{row}"}
        for file, test, row in every
        for action in ("run", "pass")
    ]
    events += [{"Action": "pass", "Package": f"example.com/m/kiln{file}"} for file in range(FILES)]
    return "\n".join(map(json.dumps, events))


def ctrf(every: Cases) -> str:
    names = (f"tests/test_kiln_{file}.py::test_heats_{test}[{row}]" for file, test, row in every)
    tests = [{"name": name, "status": "passed", "duration": 1} for name in names]
    return json.dumps({"results": {"tool": {"name": "pytest"}, "tests": tests}})


RUNS: list[tuple[str, Callable[[Cases], str]]] = [
    ("python", pytest),
    ("python", ctrf),
    ("javascript", vitest),
    ("javascript", jest),
    ("go", go_test),
]


def least_cpu(command: cost.Command, folder: Path) -> float:
    """Of several runs, the first of which warms the cache."""
    return min(cost.once(command, folder).cpu for _ in range(4))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--bin", type=Path, default=suites.HERE.parents[1] / "target/release/goesred"
    )
    scan: cost.Command = [parser.parse_args().bin.resolve(), "scan", "--format", "json"]
    holds = True
    with tempfile.TemporaryDirectory() as scratch:
        root, report = Path(scratch), Path(scratch) / "report"
        write_project(root)
        for language, write in RUNS:
            plain, added = least_cpu(scan, root / language), []
            for count in (FEW, MANY):
                report.write_text(write(cases(count)))
                with tempfile.TemporaryFile() as output:
                    cost.once([*scan, "--results", report], root / language, output=output)
                    output.seek(0)
                    if json.load(output)["results"]["matched_cases"] != count:
                        sys.exit(f"{write.__name__}: not every case matched")
                added.append(least_cpu([*scan, "--results", report], root / language) - plain)
            few, many = added
            print(
                f"{write.__name__:8} {few:.3f} s, and {many / few:.1f} times that for ten times the cases"
            )
            holds &= few <= MOST_SECONDS and many <= MOST_GROWTH * few
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
