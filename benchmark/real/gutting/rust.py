"""Rust."""

from gutting.braces import Language

LANGUAGES = ["rust"]
RUST = Language(
    header=r"\A(?![\s\S]*should_panic)[\s\S]*?\bfn \w+\(\) \{",
    check=r"\b(debug_)?assert\w*!\(",
    other_check=r"\.(unwrap|expect)|\?|(?<!vec)(?<!format)(?<!println)!\s*[(\[{]|assert|let _\w*:",
)
WAYS = {
    "removed": RUST.replacing_checks("()"),
    "constant": RUST.replacing_checks("assert!(true)"),
    "after a return": RUST.wrapping("return;", "", unless=r"\A(?![\s\S]*assert)"),
    "swallowed": RUST.wrapping("let _ = std::panic::catch_unwind(|| {", "});", unless=r"async"),
    "unawaited": RUST.wrapping("let _future = async {", "};"),
}
