"""C#."""

import re

from gutting.braces import Language

LANGUAGES = ["csharp"]
NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|@"(?:""|[^"])*"|"(?:\\.|[^"\\\n])*"|'(?:\\.[^'\n]*|[^'\\\n])'""",
    re.DOTALL,
)
# An expected exception or result is a check outside the body.
CSHARP = Language(
    header=r"\A(?![^{]*Expected(Exception|Result))[^{]*?\b(void|Task)\s+\w+\s*\([^{]*\{",
    check=r"(?<![\w.])(Collection|String)?Assert\.\w+(<[^(]*>)?\(",
    other_check=r"\bthrow\b|(?i:assert|check|verify|expect|should|test\w*\()",
    not_code=NOT_CODE,
)
WAYS = {
    "removed": CSHARP.replacing_checks("GC.Collect()"),
    "constant": CSHARP.replacing_checks("Assert.IsTrue(true)"),
    "after a return": CSHARP.wrapping("return;\n", ""),
    "under a false condition": CSHARP.wrapping("if (false) {\n", "}"),
    # A handler guts nothing: NUnit records a failure before it throws.
    "unawaited": CSHARP.wrapping("Task.Run(async () => {\n", "});"),
}
