//! Properties of the one evaluator and of its guesses, over the benchmark's cases.

mod rewrites;

use std::collections::BTreeSet;

use fastrand::Rng;
use goesred_rules::GUESSES;
use regex::Regex;

use super::properties::{Files, all_cases};
use super::{Options, Scanner};
use crate::documents::config::Config;
use crate::documents::evidence::{Evidence, Level, Verdict};
use crate::input::files::{Memory, Selection};

/// Scans trees with these guesses switched off.
fn scanning_without(guesses: &[&str]) -> impl Fn(&Files) -> Evidence + use<> {
    let config = Config::given("the test", &format!("distrust = {guesses:?}")).unwrap();
    let options = Options::default().threads(1);
    let (pool, scanner) = (options.pool().unwrap(), Scanner::new(config, &options, None).unwrap());
    move |files| {
        let store =
            Memory(files.iter().map(|(path, it)| (path.clone(), it.clone().into())).collect());
        pool.install(|| scanner.scan(&store, &Selection::whole()).run())
    }
}

fn errors(evidence: &Evidence) -> BTreeSet<String> {
    let errors = evidence.findings().filter(|(_, it)| it.level == Level::Error);
    errors.map(|(file, it)| format!("{}:{} {}", file.path, it.place.line, it.rule)).collect()
}

#[test]
fn each_guess_decides_some_case_and_no_error_rests_on_one() {
    // Those that only the gate makes have cases of changes, which name them.
    let is_of_the_scan = |id: &&str| !["matcher-by-name", "named-for-ci"].contains(id);
    let all: Vec<&str> = GUESSES.iter().map(|it| it.id).filter(is_of_the_scan).collect();
    let (usual, with_none) = (scanning_without(&[]), scanning_without(&all));
    let mut guessed = Vec::new();
    for (case, files) in all_cases() {
        let (evidence, without) = (usual(&files), with_none(&files));
        guessed.extend((evidence != without).then_some((case, files, evidence)));
    }
    let (mut idle, mut lost) = (Vec::new(), Vec::new());
    for guess in all {
        let (scan, mut decides) = (scanning_without(&[guess]), false);
        for (case, files, evidence) in &guessed {
            let without = scan(files);
            let gone = &errors(evidence) - &errors(&without);
            lost.extend(gone.iter().map(|error| format!("{guess}: {case}: {error}")));
            decides |= *evidence != without;
        }
        idle.extend((!decides).then_some(guess));
    }
    assert!(
        idle.is_empty() && lost.is_empty(),
        "these decide no case: {idle:?}\nlost errors: {lost:#?}"
    );
}

#[test]
fn every_checked_test_has_a_witness_with_a_guess_exactly_when_it_is_assumed() {
    let scan = scanning_without(&[]);
    for (case, files) in all_cases() {
        for (_, test) in scan(&files).tests() {
            let is_assumed = test.basis.map(|it| it == crate::documents::evidence::Basis::Assumed);
            let has_guess = test.witness.as_ref().map(|it| it.guess.is_some());
            assert_eq!(has_guess, is_assumed, "{} in {case}", test.name);
            assert_eq!(
                has_guess.is_some(),
                test.verdict == Verdict::Checked,
                "{} in {case}",
                test.name
            );
        }
    }
}

/// By extension: a test's first line, and what follows it to turn the body into that of `MOVED`.
const EXTRACTIONS: [(&str, &str, &str); 9] = [
    ("py", r"^def \w+\(([\w, ]*)\):$", "    MOVED($1)\ndef MOVED($1):"),
    ("py", r"^    def \w+\(self\):$", "        self.MOVED()\n    def MOVED(self):"),
    ("go", r"^func \w+\(t \*testing.T\) \{$", "MOVED(t)\n}\nfunc MOVED(t *testing.T) {"),
    ("rs", r"^\s*fn \w+\(\) \{$", "MOVED();\n}\nfn MOVED() {"),
    ("java", r"^\s*(public )?void \w+\(\) \{$", "MOVED();\n}\nprivate void MOVED() {"),
    ("kt", r"^\s*fun \w+\(\) \{$", "MOVED()\n}\nprivate fun MOVED() {"),
    ("swift", r"^\s*func \w+\(\) \{$", "MOVED()\n}\nprivate func MOVED() {"),
    ("rb", r"^\s*def \w+$", "MOVED\nend\ndef MOVED"),
    (
        "php",
        r"^\s*public function \w+\(\)(: void)? \{$",
        "$$this->MOVED();\n}\nprivate function MOVED() {",
    ),
];

#[test]
fn moving_a_test_s_statements_into_a_helper_keeps_its_verdict() {
    let extractions =
        EXTRACTIONS.map(|(ending, first, then)| (ending, Regex::new(first).unwrap(), then));
    let (scan, mut chance) = (scanning_without(&[]), Rng::with_seed(4));
    let (mut moved, mut changed) = (0, Vec::new());
    for (case, mut files) in all_cases() {
        let before = scan(&files);
        // A bare `super` means another method once it is moved.
        for file in before.files.iter().filter(|_| !case.ends_with("super.toml")) {
            let mut lines: Vec<String> = files[&file.path].lines().map(String::from).collect();
            let runs = file
                .tests
                .iter()
                .filter(|it| matches!(it.verdict, Verdict::Checked | Verdict::Hollow));
            for test in runs.filter(|_| chance.u8(..4) > 0) {
                let line = &mut lines[test.line as usize - 1];
                let fitting = extractions.iter().find(|(ending, first, _)| {
                    file.path.rsplit('.').next() == Some(ending) && first.is_match(line)
                });
                let Some((_, first, then)) = fitting else { continue };
                moved += 1;
                *line = format!(
                    "{line}\n{}",
                    first.replace(line, then.replace("MOVED", &format!("steps{moved}")))
                );
            }
            files.insert(file.path.clone(), lines.join("\n"));
        }
        let after = scan(&files);
        for ((_, old), (_, new)) in before.tests().zip(after.tests()) {
            if (&old.name, old.verdict) != (&new.name, new.verdict) {
                changed.push(format!(
                    "{case}: {} is {}, and was {}",
                    new.name, new.verdict, old.verdict
                ));
            }
        }
    }
    assert!(moved > 300, "only {moved} tests were moved");
    assert!(changed.is_empty(), "{}", changed.join("\n"));
}
