"""Swift."""

from gutting.braces import Language

LANGUAGES = ["swift"]
SWIFT = Language(
    header=r"func\s+\w+\s*\([^{]*\{",
    check=r"(\bXCTAssert\w*|\bXCTFail|#expect)\(",
    other_check=r"(?i)assert|expect|require|check|verify|\btry\b|throw|fatalError|wait|measure",
)
WAYS = {
    "removed": SWIFT.replacing_checks("print(0)"),
    "constant": SWIFT.replacing_checks("XCTAssertTrue(true)"),
    "after a return": SWIFT.wrapping("return;", ""),
    "under a false condition": SWIFT.wrapping("if false {", "}"),
}
