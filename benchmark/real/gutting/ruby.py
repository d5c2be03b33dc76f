"""Ruby, whose tests are edited by their lines."""

from __future__ import annotations

import re

from gutting.braces import Way

LANGUAGES = ["ruby"]
HEADER = re.compile(r"\s*(def test_\w+|(it|test|specify)\b.* do)\s*")
CHECK = re.compile(r"\s*(assert|refute|expect\().*")
# A statement that goes on to the next line, or that only starts a block.
UNFINISHED = re.compile(r"([,({\[\\.+|]|\bdo|\bto)\s*$|<<[-~A-Z]")
OTHER_CHECK = re.compile(r"assert|refute|expect|must_|wont_|should|flunk|raise|check|verify")


def parts(text: str) -> tuple[str, list[str], str] | None:
    """A test's first line, the lines of its body, and its `end`."""
    first, *rest = text.split("\n")
    is_plain = len(rest) > 1 and HEADER.fullmatch(first) and rest[-1].strip() == "end"
    return (first, rest[:-1], rest[-1]) if is_plain else None


def wrapping(before: str, after: str) -> Way:
    def wrap(text: str) -> str | None:
        found = parts(text)
        if found is None:
            return None
        first, body, last = found
        indent = last.removesuffix("end")
        if any(line.startswith((f"{indent}rescue", f"{indent}ensure")) for line in body):
            return None
        leave = "return" if "def " in first else "next"
        return "\n".join([first, before.format(leave=leave), *body, after, last])

    return wrap


def replacing_checks(replacement: str) -> Way:
    def replace(text: str) -> str | None:
        found = parts(text)
        if found is None:
            return None
        first, body, last = found
        checks = [line for line in body if CHECK.fullmatch(line)]
        others = [line for line in body if line not in checks]
        is_continued = any(line.lstrip().startswith(".") for line in others)
        if not checks or is_continued or any(map(UNFINISHED.search, checks)):
            return None
        if any(map(OTHER_CHECK.search, others)):
            return None
        return "\n".join([first, *(replacement if it in checks else it for it in body), last])

    return replace


WAYS = {
    "removed": replacing_checks("nil"),
    "constant": replacing_checks("assert true"),
    "after a return": wrapping("{leave}", ""),
    "under a false condition": wrapping("if false", "end"),
    "swallowed": wrapping("begin", "rescue Exception\nend"),
}
