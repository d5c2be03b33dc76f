//! Seeded changes to every case that must change nothing, or at least break nothing.

use std::collections::BTreeMap;

use crate::support::{Repository, cases};
use goesred::{Evidence, Options};

/// Scans in this process, so that a panic fails the test.
fn scan(
    files: &BTreeMap<String, String>,
    mut change: impl FnMut(&str, &str) -> Vec<u8>,
) -> Evidence {
    let repository = Repository::with(&[(".git/HEAD", "")]);
    files.iter().for_each(|(path, text)| repository.write(path, change(path, text)));
    goesred::scan(&[repository.root()], &Options::default().threads(1)).unwrap()
}

/// All that a reader would notice, with or without line numbers.
fn outcome(evidence: &Evidence, with_lines: bool) -> Vec<String> {
    let line = |line: u32| if with_lines { line } else { 0 };
    let tests =
        evidence.tests().map(|(_, it)| format!("{} {} {}", it.name, it.verdict, line(it.line)));
    let findings = evidence
        .findings()
        .map(|(file, it)| format!("{} {} {}", file.path, it.rule, line(it.place.line)));
    tests.chain(findings).chain([evidence.checks[0].assessment.to_string()]).collect()
}

/// How a line comment starts, in the languages that are read.
fn comment_sign(path: &str) -> Option<&'static str> {
    match path.rsplit('.').next()? {
        "py" | "rb" => Some("#"),
        "rs" | "go" | "js" | "ts" | "java" | "kt" | "scala" | "cs" | "swift" | "c" | "cc"
        | "cpp" => Some("//"),
        _ => None,
    }
}

#[test]
fn the_way_a_file_is_saved_changes_no_verdict_and_no_line() {
    type Saving = fn(&str, &str) -> Vec<u8>;
    let savings: [(&str, Saving); 6] = [
        ("BOM", |_, text| format!("\u{feff}{text}").into()),
        ("CRLF", |_, text| text.replace('\n', "\r\n").into()),
        ("UTF-16", |_, text| {
            [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
        }),
        ("no final newline", |_, text| text.trim_end().into()),
        ("tabs", |path, text| {
            // YAML forbids them.
            if path.ends_with(".yml") || path.ends_with(".yaml") {
                return text.into();
            }
            text.replace("\n        ", "\n\t\t")
                .replace("\n    ", "\n\t")
                .replace("\t    ", "\t\t")
                .replace("\t    ", "\t\t")
                .into()
        }),
        ("Latin-1", |path, text| match comment_sign(path) {
            Some(sign) => [text.as_bytes(), sign.as_bytes(), b" caf\xe9\n"].concat(),
            None => text.into(),
        }),
    ];
    let mut changed = Vec::new();
    for (case, files) in cases() {
        let clean = scan(&files, |_, text| text.into());
        let expected = outcome(&clean, true);
        let has_tests = |path: &str| clean.tests().any(|(file, _)| file.path == path);
        for (name, saving) in savings {
            let saved = scan(&files, saving);
            // Other bytes than UTF-8 could be why a broken file does not parse, so it is reported.
            let is_reported = name == "Latin-1"
                && !saved.unread.is_empty()
                && !saved.unread.iter().any(|it| has_tests(&it.path));
            if !is_reported && outcome(&saved, true) != expected {
                changed.push(format!("{name}: {}", case.display()));
            }
        }
    }
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn comments_blank_lines_and_unrelated_code_change_no_verdict() {
    let mut changed = Vec::new();
    for (case, files) in cases() {
        // Each case has its own draw, so that a new case changes no other's.
        let mut chance = fastrand::Rng::with_seed(7);
        let clean = outcome(&scan(&files, |_, text| text.into()), false);
        let padded = scan(&files, |path, text| {
            let Some(sign) = comment_sign(path) else { return text.into() };
            let mut padded = String::new();
            for line in text.lines() {
                padded += &format!("{line}\n");
                let is_continued =
                    line.ends_with('\\') || line.trim_start().starts_with(['/', '*']);
                match chance.u8(..6) {
                    0 if !is_continued => padded += "\n",
                    1 if !is_continued => {
                        padded += &format!("{sign} assert(naïve) fails; return\n")
                    }
                    _ => {}
                }
            }
            let unrelated = match path.rsplit('.').next() {
                _ if !clean.iter().any(|it| it.contains(" checked "))
                    || !text.contains('(')
                    || text.contains(&format!("{sign} ")) =>
                {
                    ""
                }
                Some("py") => "def größe(n):\n    assert n\n",
                Some("rs") => "fn größe(n: bool) { assert!(n); }\n",
                Some("js" | "ts") => "function größe(n) { throw n; }\n",
                _ => "",
            };
            (padded + unrelated).into()
        });
        let is_sound =
            |it: &&String| !it.contains("malformed-file") && !it.contains("empty-test-file");
        let sound =
            |outcome: &[String]| outcome.iter().filter(is_sound).cloned().collect::<Vec<_>>();
        let (before, after) = (sound(&clean), sound(&outcome(&padded, false)));
        if before != after {
            changed.push(format!("{}: {before:?} became {after:?}", case.display()));
        }
    }
    assert!(changed.is_empty(), "{}", changed.join("\n"));
}

#[test]
fn truncating_or_corrupting_a_case_never_panics() {
    let mut chance = fastrand::Rng::with_seed(11);
    for (case, files) in cases() {
        for round in 0..4 {
            let evidence = scan(&files, |path, text| {
                let mut bytes = text.as_bytes().to_vec();
                // A broken configuration is refused before anything is read.
                if path.ends_with("goesred.toml") {
                    return bytes;
                }
                if round % 2 == 0 {
                    bytes.truncate(chance.usize(..=bytes.len()));
                }
                for _ in 0..round.min(bytes.len()) {
                    let at = chance.usize(..bytes.len());
                    bytes[at] = chance.choice(*b"(){}[]\"'`\\\n #$\xff").unwrap();
                }
                bytes
            });
            let fault = evidence.unread.iter().find(|it| it.reason.contains("fault in goesred"));
            assert_eq!(fault, None, "round {round}: {}", case.display());
        }
    }
}
