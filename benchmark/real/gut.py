"""Measure recall without labels: make checked tests unable to fail, and count those caught.

Each module in `gutting/` edits the text of some languages' tests. It uses nothing of goesred but
the lines that a test spans. A module has:

    LANGUAGES: the names of its languages, as the evidence spells them
    WAYS: a mapping from a way of gutting to a function from a test's text to its gutted text, which
        gives None where that way does not apply. Every check that the test had must be gone
        or dead.

A gutted test is caught if it is no longer `checked`, or if it gains an error: a dead check is
reported even where a hook or helper keeps the test alive.
"""

from __future__ import annotations

import importlib
import random
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import suites
from suites import Json

Way = Callable[[str], str | None]
MOST_TESTS_A_SUITE = 1500


def ways_by_language() -> dict[str, dict[str, Way]]:
    names = sorted(path.stem for path in (suites.HERE / "gutting").glob("[a-z]*.py"))
    modules = [importlib.import_module(f"gutting.{name}") for name in names]
    return {language: it.WAYS for it in modules for language in getattr(it, "LANGUAGES", [])}


def is_candidate(test: Json, neighbours: list[Json]) -> bool:
    """A clean test with its own checks, which shares its lines and its name with no other."""
    others = (it for it in neighbours if it is not test)
    if test["framework"] == "cargo" and len(test["ids"]) > 1:
        return False  # a macro stamps it into several modules, so it has no one identity
    is_entangled = any(
        (it["line"] <= test["end_line"] and test["line"] <= it["end_line"])
        or (it["name"], it["suites"]) == (test["name"], test["suites"])
        for it in others
    )
    return test.get("basis") == "direct" and not test["findings"] and not is_entangled


def gut_file(path: Path, tests: list[Json], ways: dict[str, Way], chance: random.Random) -> Json:
    """Gut each test in one way that applies to it. Gives the way, by the test's identity."""
    lines = path.read_text(encoding="utf-8", errors="replace").split("\n")
    applied = {}
    for test in sorted(tests, key=lambda test: -test["line"]):
        span = slice(test["line"] - 1, test["end_line"])
        results = {name: way("\n".join(lines[span])) for name, way in ways.items()}
        options = [(name, text) for name, text in results.items() if text is not None]
        if options:
            applied[identity(test)], gutted = chance.choice(options)
            lines[span] = gutted.split("\n")
    path.write_text("\n".join(lines), encoding="utf-8")
    return applied


def identity(test: Json) -> str:
    return repr((test["suites"], test["name"]))


def measure(
    binary: Path, suite: Json, root: Path, ways: dict[str, Way], show: bool
) -> Counter[str]:
    chance = random.Random(suite["name"])
    files = [it for it in suites.scan(binary, root)["files"] if it["language"] == suite["language"]]
    chance.shuffle(files)
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(root, Path(scratch, "suite"), symlinks=True))
        applied: dict[str, Json] = {}
        for file in files:
            if sum(map(len, applied.values())) < MOST_TESTS_A_SUITE:
                tests = [it for it in file["tests"] if is_candidate(it, file["tests"])]
                applied[file["path"]] = gut_file(copy / file["path"], tests, ways, chance)
        after = {file["path"]: file["tests"] for file in suites.scan(binary, copy)["files"]}
        for path, gutted in applied.items():
            found = {identity(test): test for test in after.get(path, [])}
            for key, way in gutted.items():
                test = found.get(key)
                is_fake = test is not None and test["verdict"] in ("hollow", "placeholder")
                has_error = test is not None and any(
                    it["level"] == "error" for it in test["findings"]
                )
                counts.update({way: 1, f"{way} caught": is_fake or has_error, "fake": is_fake})
                is_held = test is not None and test.get("basis") == "helper" and not has_error
                counts["held"] += is_held
                if show and not (is_fake or has_error):
                    lines = (copy / path).read_text(encoding="utf-8").split("\n")
                    print(
                        f"--- missed: {suite['name']}/{path} {key} {way} {test and test.get('basis')}"
                    )
                    print(*(lines[test["line"] - 1 : test["end_line"]] if test else []), sep="\n")
    return counts


def main() -> int:
    parser = suites.argument_parser(__doc__)
    parser.add_argument("--show", action="store_true", help="print each gutted test that is missed")
    args = parser.parse_args()
    ways = ways_by_language()
    chosen = [suite for suite in suites.load(args.names) if suite["language"] in ways]
    suites.fetch(chosen, args.dir)
    totals: dict[str, Counter[str]] = {}
    for suite in chosen:
        language = suite["language"]
        counts = measure(args.bin, suite, args.dir / suite["name"], ways[language], args.show)
        totals.setdefault(language, Counter()).update(counts)
    for language, counts in totals.items():
        gutted = sum(counts[way] for way in ways[language]) or 1
        caught = sum(counts[f"{way} caught"] for way in ways[language])
        parts = ", ".join(
            f"{way} {counts[f'{way} caught']}/{counts[way]}" for way in ways[language]
        )
        print(
            f"{language}: {caught}/{gutted} caught ({caught / gutted:.1%}),",
            f"{counts['fake'] / gutted:.1%} no longer checked,",
            f"{counts['held']} missed for a check in a helper or hook; {parts}",
        )
    return 0


if __name__ == "__main__":
    sys.exit(main())
