"""C and C++."""

import re

from gutting.braces import Language

LANGUAGES = ["c", "cpp"]
C = Language(
    header=r"\)\s*\{",
    check=r"\b((EXPECT|ASSERT|TEST_ASSERT|REQUIRE|CHECK)\w*|(ck_|cr_)?assert_\w+)\(",
    # Any other macro may hold a check, and a streamed message needs its assertion.
    other_check=r"(?i:assert|expect|check|verify|require|throw|abort|fail|test_)|<<|\b[A-Z_]{3,}\(",
    not_code=re.compile(
        r"""//[^\n]*|/\*.*?\*/|R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\])*"|'(?:\\.[^'\n]*|[^'\\\n])'""",
        re.DOTALL,
    ),
)
LABEL = r"(?m)^\s*\w+:$"
WAYS = {
    "removed": C.replacing_checks("(void)0"),
    "constant": C.replacing_checks("assert(1 == 1)"),
    "after a return": C.wrapping("return;", "", unless=LABEL),
    "under a false condition": C.wrapping("if (0) {", "}", unless=LABEL),
}
