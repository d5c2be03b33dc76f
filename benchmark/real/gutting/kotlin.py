"""Kotlin."""

from gutting.braces import Language

LANGUAGES = ["kotlin"]
# Only block bodies: the function that an expression body calls may make checks of its own.
KOTLIN = Language(
    header=r"\A(?![\s\S]*\bexpected\s*=)[^{]*?\bfun\s[^(]*\(\)\s*\{",
    check=r"(?<![\w.])(assert(Equals|NotEquals|True|False|Null|NotNull|Same|That)?|fail)\(",
    other_check=r"\b(throw|error)\b|(?i:assert|check|verify|expect|test|should|require|finish)",
)
WAYS = {
    "removed": KOTLIN.replacing_checks("System.nanoTime()"),
    "constant": KOTLIN.replacing_checks("assert(true)"),
    "after a return": KOTLIN.wrapping("return;", ""),
    "under a false condition": KOTLIN.wrapping("if (false) {", "}"),
    "swallowed": KOTLIN.wrapping("try {", "} catch (ignored: Throwable) {}", unless=r"\breturn\b"),
    # Not a thread: a suite may install a handler that reports what other threads throw.
    "captured": KOTLIN.wrapping("runCatching {", "}"),
}
