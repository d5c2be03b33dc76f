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

/// A title that promises only that something is taken, and names no effect.
pub(super) fn title_implies_it(title: &str) -> bool {
    const ACCEPTANCE: &[&str] = &[
        "accept",
        "accepts",
        "accepted",
        "acceptance",
        "setup",
        "migration",
        "allow",
        "allows",
        "allowed",
        "handle",
        "handles",
        "tolerates",
        "survives",
        "gracefully",
        "safe",
        "safely",
        "valid",
        "ok",
        "succeeds",
        "success",
        "successful",
        "successfully",
        "pass",
        "passes",
        "can",
        "able",
        "noop",
        "idempotent",
        "init",
        "constructor",
        "instantiate",
        "instantiation",
        "concurrent",
        "concurrently",
        "concurrency",
        "overflow",
        "underflow",
        "crash",
        "segfault",
        "segfaults",
        "redos",
        "panic",
        "leak",
        "benchmark",
    ];
    (has_word(title, ACCEPTANCE) || names_an_absence(title)) && !names_an_effect(title)
}

/// A title about input that is not there, which the product is to put up with.
fn names_an_absence(title: &str) -> bool {
    let is_a_pair = |(first, second)| {
        (is_among(first, &["not"]) && is_among(second, &["found", "exist", "set"]))
            || (is_among(first, &["does"]) && is_among(second, &["nothing"]))
    };
    has_word(title, &["nonexistent", "unknown", "missing"])
        || words(title).zip(words(title).skip(1)).any(is_a_pair)
}

pub(super) fn names_an_effect(title: &str) -> bool {
    const EFFECTS: &[&str] = &[
        "return",
        "returns",
        "sets",
        "saves",
        "stores",
        "creates",
        "updates",
        "deletes",
        "removes",
        "show",
        "shows",
        "displays",
        "calls",
        "called",
        "emits",
        "sends",
        "writes",
        "logs",
        "counts",
        "calculates",
        "computes",
        "rejects",
        "rejected",
        "refuses",
        "refused",
        "fails",
        "raises",
        "throws",
        "correct",
        "correctly",
    ];
    has_word(title, EFFECTS)
}

/// A remark that leaves the judging to the product: "raises TypeError if…", "can be saved".
pub(super) fn remark_implies_it(remark: &str) -> bool {
    let mut rest =
        words(remark).skip_while(|word| !is_among(word, &["raises", "throws", "panics"]));
    let is_conditional = rest.any(|word| is_among(word, &["if", "unless", "otherwise"]));
    let is_possible = |(modal, verb)| is_among(modal, &["can"]) && is_among(verb, &["be"]);
    let says_what_is_possible = words(remark).zip(words(remark).skip(1)).any(is_possible);
    is_conditional || (says_what_is_possible && title_implies_it(remark))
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
