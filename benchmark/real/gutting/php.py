"""PHP."""

import re

from gutting.braces import Language

LANGUAGES = ["php"]
PHP = Language(
    header=r"function\s+\w+\s*\([^{]*\{",
    check=r"(\$this->|self::|static::)(assert\w+|expect(Exception|Output)\w*|fail)\(",
    other_check=r"(?i)assert|expect|should|check|verify|throw|test\w*\(|->with\w*\(",
    not_code=re.compile(
        r"""//[^\n]*|/\*.*?\*/|<<<['"]?(\w+).*?\n\s*\1\b|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""",
        re.DOTALL,
    ),
)
# These are verified after the test's body, where no handler of its own can catch them.
DEFERRED = r"expect|should|->with\w*\(|\$this->(?!assert)\w+\("
WAYS = {
    "removed": PHP.replacing_checks("null"),
    "constant": PHP.replacing_checks("$this->assertTrue(true)"),
    "after a return": PHP.wrapping("return;", ""),
    "under a false condition": PHP.wrapping("if (false) {", "}"),
    "swallowed": PHP.wrapping("try {", "} catch (\\Throwable $ignored) {}", unless=DEFERRED),
}
