"""Go."""

from gutting.braces import Language

LANGUAGES = ["go"]
GO = Language(
    header=r"func (Test|Fuzz)\w*\([^)]*\) \{",
    check=r"\b(t\.(Error|Errorf|Fatal|Fatalf|Fail|FailNow)|(assert|require)\.[A-Z]\w*)\(",
    # Anything that is given `t` can fail the test.
    other_check=r"[(,{:]\s*[tf]\s*[,)}]|\bpanic\(|Fatal|\b(assert|require)\b|(?i:must|check|verify)",
)
WAYS = {
    "removed": GO.replacing_checks("_ = 0"),
    "constant": GO.replacing_checks('if 1 != 1 { t.Fatal("") }'),
    "after a return": GO.wrapping("return;", "", unless=r"(?m)^\s*\w+:$"),
    "under a false condition": GO.wrapping("if false {", "}", unless=r"(?m)^\s*\w+:$"),
}
