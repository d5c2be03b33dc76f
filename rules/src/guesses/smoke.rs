//! The ways in which a test says that it only must not crash.

use super::naming::{has_word, is_among, words};

/// Words such as "does not raise" and "without any error".
pub(super) fn says_so(text: &str) -> bool {
    const NEGATIONS: &[&str] = &[
        "not", "no", "never", "without", "doesnt", "dont", "shouldnt", "wont", "doesn", "don",
        "shouldn", "won", "mustn", "would",
    ];
    const FILLERS: &[&str] = &[
        "t", "a", "an", "any", "be", "to", "cause", "causing", "result", "in", "get", "produce",
        "trigger", "give", "lead",
    ];
    const CRASHES: &[&str] = &[
        "raise",
        "raises",
        "raising",
        "raised",
        "throw",
        "throws",
        "throwing",
        "thrown",
        "crash",
        "crashes",
        "crashing",
        "panic",
        "panics",
        "panicking",
        "exception",
        "exceptions",
        "error",
        "errors",
        "erroring",
        "fail",
        "failing",
        "explode",
        "blow",
        "break",
        "segfault",
        "hang",
        "hanging",
        "deadlock",
        "overflow",
        "npe",
        "leak",
    ];
    let mut is_negated = false;
    for word in words(text) {
        if is_negated && is_among(word, CRASHES) {
            return true;
        }
        is_negated = is_among(word, NEGATIONS) || (is_negated && is_among(word, FILLERS));
    }
    let completes = |(verb, adverb): (&[u8], &[u8])| {
        is_among(verb, &["run", "runs", "completes", "finishes"])
            && is_among(adverb, &["successfully", "cleanly"])
    };
    has_word(text, &["smoke", "nothrow", "nocrash", "nopanic"])
        || words(text).zip(words(text).skip(1)).any(completes)
}

pub(super) fn title_says_so(title: &str) -> bool {
    const KINDS: &[&str] =
        &["fuzz", "race", "races", "racy", "deadlock", "compile", "compiles", "stress"];
    let starts_up = has_word(title, &["context", "application", "app"])
        && has_word(title, &["load", "loads", "starts", "boots"]);
    says_so(title) || has_word(title, KINDS) || starts_up
}

/// A file of benchmarks, or of tests that only put the product under strain.
pub(super) fn file_says_so(stem: &str) -> bool {
    const KINDS: &[&str] = &[
        "smoke",
        "fuzz",
        "stress",
        "speed",
        "perf",
        "performance",
        "bench",
        "benchmark",
        "benchmarks",
    ];
    has_word(stem, KINDS)
}
