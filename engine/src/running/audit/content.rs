//! Stage 2, by content: every new test must be seen to check something, with nothing in its way.

use goesred_grammars::{Language, Source};
use goesred_rules::{Conduct, Vocabulary};

use super::record::{Code, Reason};
use crate::documents::evidence::{Basis, File, Test, Verdict};
use crate::input::files;

/// What stands against one new test file, and what is only worth knowing.
#[derive(Default)]
pub(super) struct Remarks {
    pub reasons: Vec<Reason>,
    pub notes: Vec<Reason>,
}

/// The scan has parsed these very bytes in a worker, so they cannot abort this process.
pub(super) fn check(file: &File, bytes: &[u8], vocabulary: &Vocabulary) -> Remarks {
    let of_tests = file.tests.iter().flat_map(|test| &test.findings);
    let findings = file.findings.iter().chain(of_tests);
    let mut reasons: Vec<Reason> = findings
        .map(|it| Reason::of_rule(&it.rule, &it.message).at(&file.path, it.place.line))
        .collect();
    reasons.extend(
        file.tests.iter().filter_map(|test| Some(of_verdict(test)?.at(&file.path, test.line))),
    );
    let mut remarks = Remarks { reasons, notes: Vec::new() };

    let text = files::decode(bytes);
    let source = Source { path: &file.path, text: &text, outside_macros: "" };
    let language = Language::of_path(&file.path).expect("the scan has read it");
    match crate::running::plan::on_deep_stack(|| {
        goesred_rules::conduct(language, source, vocabulary)
    }) {
        Ok(found) => {
            let lines = goesred_grammars::Lines::of(&text);
            for (span, conduct) in found {
                let line = lines.line(span.start);
                let quoted: String =
                    span.of(&text).lines().next().unwrap_or_default().chars().take(80).collect();
                remarks.add(conduct, &quoted, file, line);
            }
        }
        Err(refusal) => {
            let reason =
                Reason::new(Code::UnreadableFile, format!("it cannot be judged: {refusal}"));
            remarks.reasons.push(reason.in_file(&file.path));
        }
    }
    remarks.reasons.sort_by_key(|reason| reason.line);
    remarks
        .reasons
        .dedup_by(|later, earlier| later.line == earlier.line && later.code == earlier.code);
    remarks
}

/// A verdict stands even when the rule that would explain it is switched off.
fn of_verdict(test: &Test) -> Option<Reason> {
    let Test { name, verdict, .. } = test;
    if *verdict != Verdict::Checked && test.findings.is_empty() {
        return Some(Reason::new(Code::UncheckedTest, format!("`{name}` is {verdict}")));
    }
    (test.basis == Some(Basis::Assumed)).then(|| {
        let message =
            format!("`{name}` has no check that can be seen; assert in it or in a helper");
        Reason::new(Code::AssumedCheck, message)
    })
}

impl Remarks {
    fn add(&mut self, conduct: Conduct, quoted: &str, file: &File, line: u32) {
        let (reasons, notes) = (&mut self.reasons, &mut self.notes);
        let (list, code, what) = match conduct {
            Conduct::Skip => {
                (reasons, Code::SkippedTest, "can skip a test, and a new test must always run")
            }
            Conduct::ExpectedFailure => (reasons, Code::ExpectedFailure, "lets a test fail"),
            Conduct::AssertionExpectedToThrow => (
                reasons,
                Code::AssertionInExpectedException,
                "would be taken for the exception that is expected; move it out of that block",
            ),
            Conduct::Suppression => (reasons, Code::Suppression, "tells a tool to look away"),
            Conduct::RunnerHook => {
                (reasons, Code::RunnerHook, "takes control of the run from the runner")
            }
            Conduct::Process => (notes, Code::UsesProcesses, "starts or ends a process"),
            Conduct::Network => (notes, Code::UsesNetwork, "uses the network"),
            Conduct::Eval => (notes, Code::UsesEval, "runs text as code"),
        };
        list.push(Reason::new(code, format!("`{quoted}` {what}")).at(&file.path, line));
    }
}
