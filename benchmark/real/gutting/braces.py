"""Text edits for languages with braces, shared by their modules."""

from __future__ import annotations

import re
from collections.abc import Callable

Way = Callable[[str], str | None]

# Comments and string literals, in the forms that these languages have in common.
NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|r(\#+)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.[^'\n]*|[^'\\\n])'|`[^`]*`""",
    re.DOTALL,
)


def mask(text: str, not_code: re.Pattern[str] = NOT_CODE) -> str:
    """The text with its comments and strings blanked, at the same offsets."""
    return not_code.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)


def closing(code: str, opening: int) -> int | None:
    """The offset of the bracket that closes the one at `opening`."""
    depth = 0
    for offset in range(opening, len(code)):
        depth += (code[offset] in "([{") - (code[offset] in ")]}")
        if depth == 0:
            return offset
    return None


class Language:
    """`header` ends at the `{` of a test's body, and `check` at the `(` of an assertion.

    `other_check` finds whatever else could fail the test. Removing the assertions of a test that
    has such a thing would not gut it.
    """

    def __init__(
        self, header: str, check: str, other_check: str, not_code: re.Pattern[str] = NOT_CODE
    ) -> None:
        self.header = re.compile(header)
        self.check = re.compile(check)
        self.other_check = re.compile(other_check)
        self.not_code = not_code

    def body(self, text: str) -> tuple[int, int] | None:
        code = mask(text, self.not_code)
        header = self.header.search(code)
        end = closing(code, header.end() - 1) if header else None
        return (header.end(), end) if header and end else None

    def wrapping(self, before: str, after: str, unless: str = r"(?!)") -> Way:
        """Puts text around the body of a test in which `unless` is not found."""

        def wrap(text: str) -> str | None:
            body = self.body(text)
            if body is None or re.search(unless, mask(text, self.not_code)):
                return None
            start, end = body
            return f"{text[:start]} {before} {text[start:end]}\n{after}{text[end:]}"

        return wrap

    def replacing_checks(self, replacement: str) -> Way:
        """Replaces each assertion, with the calls that are chained to it."""

        def replace(text: str) -> str | None:
            body = self.body(text)
            if body is None:
                return None
            code, kept, done = mask(text, self.not_code), [], 0
            for found in self.check.finditer(code, *body):
                end = self.end_of_chain(code, found.end() - 1)
                if found.start() >= done:
                    kept.append(text[done : found.start()])
                    done = end
            kept.append(text[done:])
            rest = mask(" ".join(kept), self.not_code)
            is_gutted = len(kept) > 1 and not self.other_check.search(rest, body[0])
            return replacement.join(kept) if is_gutted else None

        return replace

    @staticmethod
    def end_of_chain(code: str, opening: int) -> int:
        end = (closing(code, opening) or len(code)) + 1
        while step := re.compile(r"\s*\.\s*\w+(<[^(]*>)?(\()?").match(code, end):
            end = (closing(code, step.end() - 1) or len(code)) + 1 if step[2] else step.end()
        return end
