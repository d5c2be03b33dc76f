"""Print how two builds of goesred differ on some folders, and what a cold scan costs each.

Each difference is one line: FOLDER/FILE:LINE, a kind, the test, and the change. The exit status
is 1 if there is any. A field that only one build writes is no difference.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cost import Cost, once
from suites import Json

# A test's suites and name, and how many tests of the file had both before it.
TestKey = tuple[tuple[str, ...], str, int]


@dataclass(frozen=True)
class Difference:
    path: str
    line: int
    kind: str
    detail: str


def scan(binary: Path, root: Path) -> tuple[Json, Cost]:
    with tempfile.TemporaryFile() as output:
        command: list[str | Path] = [binary, "scan", ".", "--no-cache", "--format", "json"]
        cost = once(command, root, watch_memory=True, output=output)
        output.seek(0)
        written = output.read()
    if not written:
        sys.exit(f"{binary} gave no evidence for {root}")
    return json.loads(written), cost


def kept_scan(binary: Path, root: Path, keep: Path | None) -> tuple[Json, Cost]:
    if keep is None:
        return scan(binary, root)
    key = hashlib.sha256(binary.read_bytes() + bytes(root.resolve())).hexdigest()
    kept = keep / f"{root.resolve().name}-{key[:16]}.json"
    if not kept.exists():
        evidence, cost = scan(binary, root)
        keep.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps([evidence, vars(cost)]), encoding="utf-8")
    evidence, figures = json.loads(kept.read_text(encoding="utf-8"))
    return evidence, Cost(**figures)


def tests_by_key(file: Json) -> dict[TestKey, Json]:
    seen: Counter[tuple[tuple[str, ...], str]] = Counter()
    tests = {}
    for test in file.get("tests", []):
        name = (tuple(test["suites"]), test["name"])
        tests[(*name, seen[name])] = test
        seen[name] += 1
    return tests


def findings(owner: Json, messages: bool) -> Counter[str]:
    return Counter(
        f"{it['level']} {it['rule']} at {it['line']}:{it['column']}"
        + (" (suppressed)" if it.get("suppressed") else "")
        + (f" {it['message']!r}" if messages else "")
        for it in owner.get("findings", [])
    )


def finding_changes(old: Json, new: Json, messages: bool) -> Iterator[tuple[str, str]]:
    before, after = findings(old, messages), findings(new, messages)
    yield from (("-finding", it) for it in (before - after).elements())
    yield from (("+finding", it) for it in (after - before).elements())


def field_changes(old: Json, new: Json, fields: list[str]) -> Iterator[tuple[str, str]]:
    for field in fields:
        if field in old and field in new and old[field] != new[field]:
            yield field, f"{old[field]} -> {new[field]}"


def outline(test: Json) -> str:
    return ", ".join([test["verdict"], *findings(test, messages=False)])


def file_differences(path: str, old: Json, new: Json, messages: bool) -> Iterator[Difference]:
    if not old or not new:
        yield Difference(path, 1, "+file" if new else "-file", (old or new)["class"])
    of_file = field_changes(old, new, ["class", "language", "conventional"])
    for kind, detail in [*of_file, *finding_changes(old, new, messages)]:
        yield Difference(path, 1, kind, detail)
    before, after = tests_by_key(old), tests_by_key(new)
    for key, test in (before | after).items():
        if key not in before or key not in after:
            changes = [("+test" if key in after else "-test", outline(test))]
        else:
            fields = sorted(test.keys() - {"findings"})
            changes = list(field_changes(before[key], test, fields))
            changes += finding_changes(before[key], test, messages)
        for kind, detail in changes:
            yield Difference(path, test["line"], kind, f"{test['name']!r}: {detail}")


def differences(old: Json, new: Json, messages: bool) -> Iterator[Difference]:
    before, after = ({file["path"]: file for file in it["files"]} for it in (old, new))
    for path in sorted(before | after):
        yield from file_differences(path, before.get(path, {}), after.get(path, {}), messages)
    was, is_now = ({(it["path"], it["reason"]) for it in side["unread"]} for side in (old, new))
    yield from (Difference(path, 1, "-unread", reason) for path, reason in sorted(was - is_now))
    yield from (Difference(path, 1, "+unread", reason) for path, reason in sorted(is_now - was))
    for old_check, new_check in zip(old["checks"], new["checks"], strict=False):
        for kind, detail in field_changes(
            old_check, new_check, ["assessment", "strict_assessment"]
        ):
            yield Difference(".", 1, kind, f"{new_check['id']}: {detail}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, help="the build to compare with")
    parser.add_argument("new", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--messages", action="store_true", help="compare findings' wording too")
    parser.add_argument(
        "--keep",
        type=Path,
        help="a folder that keeps OLD's results for later runs; the folders must not change",
    )
    args = parser.parse_args()
    total: Counter[str] = Counter()
    for folder in args.folders:
        old, old_cost = kept_scan(args.old.resolve(), folder, args.keep)
        new, new_cost = scan(args.new.resolve(), folder)
        found = list(differences(old, new, args.messages))
        for it in found:
            print(f"{folder / it.path}:{it.line}: {it.kind}: {it.detail}")
        print(f"# {folder}: {len(found)} differences; old {old_cost}; new {new_cost}", flush=True)
        total.update(it.kind for it in found)
    print("# all:", ", ".join(f"{count} {kind}" for kind, count in total.most_common()) or "same")
    return 1 if total else 0


if __name__ == "__main__":
    sys.exit(main())
