//! Seeded rewrites of the benchmark's cases that keep their meaning, and so every verdict and finding.

use std::collections::BTreeSet;

use fastrand::Rng;
use regex::{Captures, Regex};

use super::{all_cases, scanning_without};
use crate::documents::evidence::{Evidence, File};

/// Gives the new text of a file that holds tests, with each test still on its line.
type Rewrite = fn(&File, &str, &mut Rng) -> String;

fn outcome(evidence: &Evidence) -> BTreeSet<String> {
    let mut outcome = BTreeSet::new();
    for (file, test) in evidence.tests() {
        let rules: BTreeSet<_> =
            test.findings.iter().map(|it| format!("{}[{}]", it.level, it.rule)).collect();
        outcome.insert(format!("{}:{} {} {rules:?}", file.path, test.line, test.verdict));
    }
    outcome
}

fn holds_for_every_case(rewrite: Rewrite, fewest_files: usize) {
    let scan = scanning_without(&[]);
    let (mut rewritten, mut changed) = (0, Vec::new());
    for (case, mut files) in all_cases() {
        // Each case has its own seed, so that a new one does not change how the others are rewritten.
        let mut chance = Rng::with_seed(files.values().map(|text| text.len() as u64).sum());
        let before = scan(&files);
        let earlier = rewritten;
        for file in before.files.iter().filter(|file| !file.tests.is_empty()) {
            let text = rewrite(file, &files[&file.path], &mut chance);
            rewritten += usize::from(files.insert(file.path.clone(), text.clone()) != Some(text));
        }
        if rewritten > earlier {
            let (before, after) = (outcome(&before), outcome(&scan(&files)));
            changed.extend(before.difference(&after).map(|it| format!("{case}: was {it}")));
            changed.extend(after.difference(&before).map(|it| format!("{case}: is {it}")));
        }
    }
    assert!(changed.is_empty(), "{}", changed.join("\n"));
    assert!(rewritten >= fewest_files, "only {rewritten} files were rewritten");
}

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).unwrap()
}

/// Renames a word wherever it stands as a name of its own: not as a member, a label, or in a string.
fn rename(text: &str, from: &str, to: &str) -> String {
    let words = pattern(r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|(?:\.|->|::)\w+|\w+"#);
    words
        .replace_all(
            text,
            |found: &Captures| if &found[0] == from { to.to_owned() } else { found[0].to_owned() },
        )
        .into()
}

/// Whether renaming a word by its spelling could miss a use of it, or catch something else.
fn is_hard_to_rename(text: &str, word: &str) -> bool {
    let as_key_or_in_template = format!(
        r"[{{,]\s*{word}\s*[,}}:=]|\({word}=|[{{$]{word}\b|(?:def|from|import) {word}\b|\.\.{word}\b"
    );
    pattern(&as_key_or_in_template).is_match(text)
}

#[test]
fn giving_an_import_an_alias_changes_nothing() {
    holds_for_every_case(
        |file, text, chance| {
            let (import, separator) = match file.language.as_str() {
                "python" => (r"(?m)^(from [\w.]+ import |import )([\w, ]+)$", " as "),
                "javascript" | "typescript" => (r"(?m)^(import \{ )([\w, ]+) \}", " as "),
                _ => return text.to_owned(),
            };
            let mut text = text.to_owned();
            let Some(found) = chance.choice(Vec::from_iter(pattern(import).captures_iter(&text)))
            else {
                return text;
            };
            let (names, end) = (found.get(2).unwrap(), found.get(0).unwrap().end());
            let name =
                chance.choice(Vec::from_iter(names.as_str().split(", "))).unwrap().to_owned();
            // A runner collects what is imported under a test's name, and finds a fixture by its own.
            let is_found_by_name = name.to_lowercase().starts_with("test")
                && file.language == "python"
                || pattern(&format!(r"def \w+\(.*\b{name}\b")).is_match(&text);
            if name.contains(' ') || is_found_by_name || is_hard_to_rename(&text[end..], &name) {
                return text;
            }
            let listed = rename(names.as_str(), &name, &format!("{name}{separator}zed"));
            let (range, rest) = (names.range(), rename(&text[end..], &name, "zed"));
            text.replace_range(end.., &rest);
            text.replace_range(range, &listed);
            text
        },
        100,
    );
}

#[test]
fn passing_a_checked_value_through_a_variable_changes_nothing() {
    holds_for_every_case(
        |file, text, _| {
            let call = r"(\w[\w.]*\([^()\n]*\))";
            let (check, through) = match file.language.as_str() {
                "python" => (
                    format!(r"(?m)^( +)assert {call}( == [^\n#]+)$"),
                    "${1}zed# = $2; assert zed#$3",
                ),
                "javascript" | "typescript" => (
                    format!(r"(?m)^( +)expect\({call}(\)\.to(?:Be|Equal)\([^\n]+\);)$"),
                    "${1}const zed# = $2; expect(zed#$3",
                ),
                "rust" => (
                    format!(r"(?m)^( +)assert_eq!\({call}(, [^\n]+\);)$"),
                    "${1}let zed# = $2; assert_eq!(zed#$3",
                ),
                "ruby" => (
                    format!(r"(?m)^( +)expect\({call}(\)\.to eq[^\n]+)$"),
                    "${1}zed# = $2; expect(zed#$3",
                ),
                _ => return text.to_owned(),
            };
            let mut count = 0;
            let replace = |found: &Captures| {
                count += 1;
                let mut line = String::new();
                found.expand(&through.replace('#', &count.to_string()), &mut line);
                line
            };
            pattern(&check).replace_all(text, replace).into()
        },
        100,
    );
}

#[test]
fn swapping_the_sides_of_an_equality_changes_nothing() {
    holds_for_every_case(
        |_, text, chance| {
            let side = r#"([\w.$]+(?:\([^()\n]*\))?|"[\w ]*")"#;
            let forms = [
                (format!(r"(assert ){side}( == ){side}(\n)"), "$1$4$3$2$5"),
                (
                    format!(
                        r"(\b(?:assertEquals?|assert_eq!|assertSame|Assert\.(?:Are)?Equal|XCTAssertEqual|EXPECT_EQ|assert\.(?:strictE|e)qual)\(){side}(, ){side}(\))"
                    ),
                    "$1$4$3$2$5",
                ),
                (format!(r"(\bif ){side}( != ){side}( \{{)"), "$1$4$3$2$5"),
            ];
            let mut text = text.to_owned();
            for (form, swapped) in forms {
                let swap = |found: &Captures| {
                    let mut line = String::new();
                    // Python asks the left side first, which matters only to a wildcard.
                    let is_swapped = chance.u8(..4) > 0 && !found[0].contains("ANY");
                    found.expand(if is_swapped { swapped } else { "$0" }, &mut line);
                    line
                };
                text = pattern(&form).replace_all(&text, swap).into();
            }
            text
        },
        150,
    );
}

#[test]
fn renaming_a_local_variable_changes_nothing() {
    holds_for_every_case(
        |file, text, chance| {
            let declarations =
                pattern(r"(?m)^\s+(?:(?:const|let|let mut|var|val) )?([a-z]\w*) :?= ");
            let names: Vec<&str> =
                declarations.captures_iter(text).map(|it| it.get(1).unwrap().as_str()).collect();
            // These are the names that a guess or a runner goes by.
            let is_telling = pattern(
                r"(?i)err|nan|mock|soft|log|test|mark|assert|check|expect|unused|^t$|^ctrl$",
            );
            match chance.choice(names) {
                Some(name)
                    if !is_telling.is_match(name)
                        && !is_hard_to_rename(text, name)
                        && file.language != "php" =>
                {
                    rename(text, name, "zed")
                }
                _ => text.to_owned(),
            }
        },
        100,
    );
}
