"""Compare the tests that goesred finds with the lists that the suites' own runners gave."""

from __future__ import annotations

import csv
import re
import sys
from collections import Counter
from pathlib import Path

import suites
from suites import Json

# A test with one of these findings is said to run no check at all.
SAYS_NOTHING_RUNS = {"no-assertion", "empty-test", "unreachable-assertion"}
LEAST_AGREEMENT = 0.999
MOST_CONDEMNED = 0.001
Key = tuple[str, str]


def runner_list(suite: Json) -> dict[Key, str]:
    with (suites.HERE / f"{suite['name']}.tsv").open(encoding="utf-8", newline="\n") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return {(row["file"], row["name"]): row["asserted"] for row in rows}


def found_in_scope(suite: Json, evidence: Json) -> dict[Key, list[Json]]:
    found: dict[Key, list[Json]] = {}
    for file in evidence["files"]:
        path = file["path"]
        is_covered = path.startswith(tuple(suite["scope"])) and path not in suite["ignore"]
        if not is_covered and path not in suite.get("bases", []):
            continue
        for test in file["tests"]:
            if test["verdict"] != "uncollected" and not test["dynamic"]:
                name = test["name"].replace("\t", r"\t").replace("\n", r"\n").replace("\r", r"\r")
                found.setdefault((path, name), []).append(test)
    return found


def is_written(name: str, text: str, language: str) -> bool:
    """A name that is made at run time is in no file, and no static tool could list it."""
    if language in ("javascript", "typescript"):
        return any(f"{quote}{name}{quote}" in text for quote in "'\"`")
    if language == "ruby":
        whole = re.escape(name)
        return bool(re.search(rf"""(def |:){whole}(?!\w)|["']{whole}["']""", text))
    return name in text


def is_condemned(test: Json) -> bool:
    rules = {finding["rule"] for finding in test["findings"]}
    return test["verdict"] != "checked" and not rules.isdisjoint(SAYS_NOTHING_RUNS)


def compare(suite: Json, root: Path, evidence: Json) -> Counter[str]:
    listed, found, bases = (
        runner_list(suite),
        found_in_scope(suite, evidence),
        suite.get("bases", []),
    )
    paths = {path for path, _ in listed}.union(bases)
    texts = {path: (root / path).read_text(encoding="utf-8", errors="replace") for path in paths}
    outcomes: list[tuple[str, Key]] = []
    for key, asserted in listed.items():
        path, name = key
        homes = [
            home for home in [path, *bases] if is_written(name, texts[home], suite["language"])
        ]
        if not homes:
            continue
        tests = [test for home in homes for test in found.get((home, name), [])]
        outcomes.append(("listed", key))
        if not tests:
            outcomes.append(("missed", key))
        elif asserted == "yes":
            outcomes.append(("asserting", key))
            if all(map(is_condemned, tests)):
                outcomes.append(("condemned", key))
    names = {name for _, name in listed}
    unlisted = (key for key in found if key not in listed)
    outcomes += [
        ("invented", key) for key in unlisted if key[0] not in bases or key[1] not in names
    ]
    for outcome, (path, name) in outcomes:
        if outcome not in ("listed", "asserting"):
            print(f"{suite['name']}: {outcome}: {path}: {name}")
    return Counter(outcome for outcome, _ in outcomes)


def agreement(counts: Counter[str]) -> float:
    return 1 - (counts["missed"] + counts["invented"]) / counts["listed"]


def main() -> int:
    args = suites.argument_parser(__doc__).parse_args()
    chosen = [it for it in suites.load(args.names) if (suites.HERE / f"{it['name']}.tsv").exists()]
    suites.fetch(chosen, args.dir)
    rows: dict[str, Counter[str]] = {}
    for suite in chosen:
        root = args.dir / suite["name"]
        counts = compare(suite, root, suites.scan(args.bin, root))
        rows[suite["language"]] = rows.get(suite["language"], Counter()) + counts
    total = rows["all"] = sum(rows.values(), Counter())
    columns = ["listed", "missed", "invented", "asserting", "condemned"]
    print(f"{'':12}", *(f"{column:>10}" for column in columns), f"{'agreement':>10}")
    for language, counts in rows.items():
        print(
            f"{language:12}", *(f"{counts[it]:10}" for it in columns), f"{agreement(counts):10.2%}"
        )
    is_sound = total["condemned"] <= MOST_CONDEMNED * total["asserting"]
    return 0 if agreement(total) >= LEAST_AGREEMENT and is_sound else 1


if __name__ == "__main__":
    sys.exit(main())
