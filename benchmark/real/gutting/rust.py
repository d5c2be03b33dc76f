"""Rust."""

from gutting.braces import Language

LANGUAGES = ["rust"]
RUST = Language(
    # No edit to the body stops an expected panic, or a bound that the compiler checks.
    header=r"\A(?![\s\S]*(should_panic|fn \w+<|let _\w*:|const _))[\s\S]*?\bfn \w+\(\) \{",
    check=r"\b(debug_)?assert\w*!\(",
    other_check=r"\.(unwrap|expect)|\?|(?<!vec)(?<!format)(?<!println)!\s*[(\[{]|assert",
)
WAYS = {
    "removed": RUST.replacing_checks("()"),
    "constant": RUST.replacing_checks("assert!(true)"),
    "after a return": RUST.wrapping("return;", "", unless=r"\A(?![\s\S]*assert)"),
    "swallowed": RUST.wrapping("let _ = std::panic::catch_unwind(|| {", "});", unless=r"async"),
    "unawaited": RUST.wrapping("let _future = async {", "};"),
}
