"""JavaScript and TypeScript."""

import re

from gutting.braces import Language

LANGUAGES = ["javascript", "typescript"]
NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`"""
    r"""|(?<=[(,=:\s])/(?:\\.|\[[^\]\n]*\]|[^/\\\n ])(?:\\.|\[[^\]\n]*\]|[^/\\\n])*/""",
    re.DOTALL,
)
# A test that waits for a callback, or counts its assertions, still fails when it is gutted.
WAITS = r"\bdone\b|\.plan\(|\.end\(|expect\.(assertions|hasAssertions)"
# The compiler makes these checks whether or not they run.
TYPE_CHECK = r"expectTypeOf|\bsatisfies\b|\btype \w+ =|const _\w*:|assertEqual<"
SCRIPT = Language(
    header=r"\A(?![\s\S]*\.each)[\s\S]*?(=>|function\s*\w*\s*\([^)]*\))\s*\{",
    check=r"(?<![\w.])(expect|((t|st)\.)?assert(\.\w+)?|(t|st)\.(\w*[eE]qual|ok|notOk|throws))\(",
    other_check=rf"\bthrow\b|expect|assert|[(,]\s*s?t\s*[,)]|\bs?t\.|Promise|{WAITS}|{TYPE_CHECK}",
    not_code=NOT_CODE,
)
WAYS = {
    "removed": SCRIPT.replacing_checks("void 0"),
    "constant": SCRIPT.replacing_checks("expect(true).toBe(true)"),
    "after a return": SCRIPT.wrapping("return;", "", unless=f"{WAITS}|{TYPE_CHECK}"),
    # tape's and ava's assertions are recorded, so no handler can swallow them.
    "swallowed": SCRIPT.wrapping(
        "try {", "} catch (error) {}", unless=rf"{WAITS}|{TYPE_CHECK}|\bs?t\.(?!assert)|\breturn\b"
    ),
    "unawaited": SCRIPT.wrapping(
        "Promise.resolve().then(async () => {", "});", unless=f"{WAITS}|{TYPE_CHECK}"
    ),
}
