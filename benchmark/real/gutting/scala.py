"""Scala."""

import re

from gutting.braces import Language

LANGUAGES = ["scala"]
NOT_CODE = re.compile(
    r'''//[^\n]*|/\*.*?\*/|""".*?"""+|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])\'''', re.DOTALL
)
# Infix matchers have no brackets to cut at, so the checks are made dead and never removed.
SCALA = Language(
    header=r"\A[^{]*(\bin|>>|\))\s*\{(?!\s*\(?[\w\s:,]*\)?\s*=>)",
    check=r"(?!)",
    other_check=r"(?!)",
    not_code=NOT_CODE,
)
WAYS = {
    "under a false condition": SCALA.wrapping("if (false) {", "}; true"),
    "swallowed": SCALA.wrapping("try {", "} catch { case _: Throwable => }; true"),
    "captured": SCALA.wrapping("scala.util.Try {", "}; true"),
    "unawaited": SCALA.wrapping("scala.concurrent.Future {", "}; true"),
}
