"""Java."""

from gutting.braces import Language

LANGUAGES = ["java"]
# An expected exception is a check outside the body.
OUTSIDE = r"\bexpected(Exceptions)?\s*="
JAVA = Language(
    header=rf"\A(?![\s\S]*{OUTSIDE})[\s\S]*?\bvoid\s+\w+\s*\([^{{]*\{{",
    check=r"(?<![\w.])((Assert|Assertions)\.)?(assert[A-Z]\w*|fail)\(",
    other_check=r"\bthrow\b|(?i:assert|check|verify|expect|test[A-Z]|should)",
)
WAYS = {
    "removed": JAVA.replacing_checks("System.nanoTime()"),
    "constant": JAVA.replacing_checks("org.junit.Assert.assertTrue(true)"),
    "after a return": JAVA.wrapping("if (true) return;", ""),
    "under a false condition": JAVA.wrapping("if (false) {", "}"),
    "swallowed": JAVA.wrapping("try {", "} catch (Throwable ignored) {}", unless=r"\breturn\b"),
    "unawaited": JAVA.wrapping("new Thread(() -> {", "}).start();"),
}
