//! Why the test at some line has its verdict, or why no test is seen there.

use goesred_rules::{CheckReport, Depth, Fate, Grade, Guess, Project, Reach, TestReport};
use schemars::JsonSchema;
use serde::Serialize;

use super::workspace::Workspace;
use super::{Scan, convert};
use crate::documents::evidence::{Line, Test};

/// The reasons for a verdict.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Why {
    /// The format's name and version: `goesred.why/1`.
    schema: &'static str,
    /// The line that was asked about. Every path is from the project's root.
    #[serde(flatten)]
    pub at: Line,
    /// The innermost test that spans it, as the evidence has it.
    pub test: Option<Test>,
    /// Why there is no such test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_test: Option<String>,
    /// The runner's rule or setting that collects the test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collected_by: Option<String>,
    /// Every check that the test reaches.
    pub checks: Vec<Reached>,
    /// Whether it gets to the product: `possible`, `source-text` or `never`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reach: Option<&'static str>,
    /// A name through which it may, if one was followed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub road: Option<String>,
    /// Each guess that was made.
    pub guesses: Vec<Guessed>,
}

/// One check that a test reaches.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Reached {
    #[serde(flatten)]
    pub at: Code,
    /// The calls from the test to it, the test's own first.
    pub via: Vec<Code>,
    /// What it says: `strong`, `implicit`, `mock`, `weak`, `incidental`, `static` or `assumed`.
    pub grade: &'static str,
    /// Whether it can fail the test.
    pub live: bool,
    /// Whether the product can pass it over, by its answer or by not throwing.
    pub guarded: bool,
    /// Where the value that it looks at comes from: `product`, `own`, `mock` or `unknown`.
    pub from: &'static str,
    /// The name at which that value starts: one of the product, or one that cannot be followed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The other statements that carry the value from that name to the check, in that order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub way: Vec<Code>,
    /// Why it cannot fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dead_because: Option<&'static str>,
    /// What causes that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Code>,
    /// Why it is not reported beside a live check.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excuse: Option<&'static str>,
    /// The guess that it is a check, or that it is dead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guess: Option<&'static str>,
}

/// A piece of code.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Code {
    #[serde(flatten)]
    pub at: Line,
    /// Its first line, cut to 120 characters.
    pub code: String,
}

/// A guess that bears on a test.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Guessed {
    /// Its name, which `goesred explain` takes.
    pub guess: &'static str,
    /// What it takes for granted.
    pub assumes: &'static str,
    /// The line for `goesred.toml` that undoes it.
    pub if_wrong: String,
}

impl Why {
    fn without_test(at: Line, reason: impl Into<String>) -> Why {
        Why {
            schema: "goesred.why/1",
            at,
            test: None,
            no_test: Some(reason.into()),
            collected_by: None,
            checks: Vec::new(),
            reach: None,
            road: None,
            guesses: Vec::new(),
        }
    }

    fn note(&mut self, guess: Guess, callee: Option<&str>) {
        let page = guess.page();
        let if_wrong = match callee {
            Some(name) => format!("not-assertions = [{}]", toml::Value::from(name)),
            None => format!("distrust = [\"{}\"]", page.id),
        };
        if !self.guesses.iter().any(|it| it.guess == page.id && it.if_wrong == if_wrong) {
            self.guesses.push(Guessed { guess: page.id, assumes: page.assumes, if_wrong });
        }
    }
}

impl Scan<'_> {
    /// `path` is from the project's root. Must be called inside [`crate::Options::on_threads`].
    pub fn why(&self, path: &str, line: u32) -> Why {
        let nothing = Default::default();
        let workspace = Workspace::new(self, &nothing);
        let at = Line { path: path.to_owned(), line };
        if self.config.excludes(path) {
            return Why::without_test(at, "`exclude` in goesred.toml leaves its file out");
        }
        if !workspace.has_file(path) {
            let reason = "its file is passed over: git ignores it, it is hidden or a link, or its \
                          folder holds dependencies or build output";
            return Why::without_test(at, reason);
        }
        let (report, no_tests) = workspace.with_analysis_at(Depth::Full, |analysis| {
            (analysis.judge(&[path.to_owned()], false, &|| ()).pop(), analysis.why_no_tests(path))
        });
        if let Some(failure) = workspace.failures().remove(path) {
            return Why::without_test(
                at,
                format!("its file could not be read: {}", failure.reason),
            );
        }
        let tests = report.as_ref().map(|it| it.tests.clone()).unwrap_or_default();
        let is_hidden = report.as_ref().is_some_and(|it| it.hidden_test.is_some());
        let Some(mut file) = report.and_then(|it| convert::file(it, &workspace)) else {
            return Why::without_test(at, no_tests);
        };
        self.config.apply_levels(&mut file);
        let spans_it = |(test, _): &(&Test, _)| (test.line..=test.end_line).contains(&line);
        let innermost = file
            .tests
            .iter()
            .zip(&tests)
            .filter(spans_it)
            .min_by_key(|(it, _)| it.end_line - it.line);
        let Some((test, report)) = innermost else {
            let nearest = file
                .tests
                .iter()
                .min_by_key(|it| it.line.abs_diff(line).min(it.end_line.abs_diff(line)));
            let reason = match (nearest, file.findings.first()) {
                _ if is_hidden => {
                    "a syntax error, or syntax that goesred does not know, hides a test of its file"
                        .to_owned()
                }
                (Some(test), _) => format!(
                    "nothing there is named or marked as a test of {}; the nearest test is `{}`, at line {}",
                    test.framework, test.name, test.line
                ),
                (None, Some(finding)) => finding.message.clone(),
                (None, None) => no_tests.to_owned(),
            };
            return Why::without_test(at, reason);
        };
        let why = Why { test: Some(test.clone()), no_test: None, ..Why::without_test(at, "") };
        with_reasons(why, report, &workspace)
    }
}

fn with_reasons(mut why: Why, test: &TestReport, workspace: &Workspace) -> Why {
    why.collected_by =
        Some(test.collected_by.to_string()).filter(|it| !it.is_empty() && !test.ids.is_empty());
    why.reach = Some(match test.judgement.reach {
        Reach::Possible | Reach::NotChecked(_) => "possible",
        Reach::SourceText => "source-text",
        Reach::Never(_) => "never",
    });
    why.road = test.judgement.road.as_ref().map(|it| it.trim_start_matches(['@', '$']).to_owned());
    let mut texts = std::collections::BTreeMap::new();
    let mut text_of = |place: &goesred_rules::Place| {
        let text = texts
            .entry(place.path.clone())
            .or_insert_with(|| workspace.text(&place.path).unwrap_or_default());
        place.span.of(text).to_owned()
    };
    for check in &test.judgement.checks {
        if let Some(guess) = check.grade.guess() {
            let call =
                check.via.last().filter(|_| guess == Guess::MethodByName).unwrap_or(&check.place);
            why.note(guess, callee(&text_of(call)).filter(|_| guess != Guess::Unparsed));
        }
        let mut code = |place: &goesred_rules::Place| {
            const LONGEST: usize = 120;
            let code =
                text_of(place).lines().next().unwrap_or_default().chars().take(LONGEST).collect();
            Code { at: convert::line(place, workspace), code }
        };
        why.checks.push(reached(check, &mut code));
    }
    let of_checks = test.judgement.checks.iter().filter_map(guess_of_death);
    let of_findings = test.findings.iter().filter_map(|finding| finding.grounds.guess());
    of_checks.chain(of_findings).for_each(|guess| why.note(guess, None));
    why
}

fn guess_of_death(check: &CheckReport) -> Option<Guess> {
    let Fate::Dead { grounds, .. } = check.fate else { return None };
    grounds.guess().filter(|guess| Some(*guess) != check.grade.guess())
}

fn reached(check: &CheckReport, code: &mut dyn FnMut(&goesred_rules::Place) -> Code) -> Reached {
    let (dead_because, cause, excuse) = match &check.fate {
        Fate::Live => (None, None, None),
        Fate::Dead { why, cause, excuse, .. } => {
            (Some(*why), cause.as_ref().filter(|it| **it != check.place), *excuse)
        }
    };
    Reached {
        at: code(&check.place),
        via: check.via.iter().map(&mut *code).collect(),
        grade: match check.grade {
            Grade::Strong => "strong",
            Grade::Implicit => "implicit",
            Grade::Mock => "mock",
            Grade::Weak => "weak",
            Grade::Incidental => "incidental",
            Grade::Static => "static",
            Grade::Assumed(_) => "assumed",
        },
        live: check.fate == Fate::Live,
        guarded: check.is_guarded,
        from: check.from.name(),
        source: check.way.name.clone(),
        way: check.way.statements.iter().map(&mut *code).collect(),
        dead_because,
        cause: cause.map(code),
        excuse,
        guess: check.grade.guess().or(guess_of_death(check)).map(|guess| guess.page().id),
    }
}

/// The name before the arguments that the text of a call ends with.
fn callee(call: &str) -> Option<&str> {
    let mut depth = 0;
    let (opening, _) = call.strip_suffix(')')?.char_indices().rev().find(|(_, letter)| {
        depth += i32::from(*letter == ')') - i32::from(*letter == '(');
        depth < 0
    })?;
    let before = call[..opening].trim_end_matches('!');
    before
        .rsplit(|it: char| !it.is_alphanumeric() && it != '_')
        .next()
        .filter(|name| !name.is_empty())
}
