//! Judges a set of files: collects their tests, examines each, and reports them by file.

mod helpers;
mod hierarchy;
mod ledger;
mod rejudge;
mod report;

use std::collections::BTreeMap;

use goesred_grammars::{Language, Span};
use helpers::Subject;
pub use ledger::{Inputs, Ledger};
pub use rejudge::{PANIC, Rejudged};
pub use report::{FileReport, TestReport};

use crate::collect::{Found, unseen};
use crate::guesses::folders;
use crate::judge::Judge;
use crate::model::*;
use crate::resolve::{Context, FileRole, FunctionRef, Linker, Shared, Sight};
use crate::vocabulary::Vocabulary;
use crate::{ecosystems, rules};

/// A file's tests, by the place and the text of their names.
type Declarations = BTreeMap<(Span, String), TestReport>;

/// One look at one project.
pub struct Analysis<'p> {
    shared: Shared<'p>,
    depth: Depth,
}

/// A test as one file's collection sees it. Several files may see one inherited test.
struct Sighting<'p> {
    file: File<'p>,
    test: TestReport,
    /// A name that a file which might run this test differently would mention.
    reached_through: Option<&'p str>,
}

impl<'p> Analysis<'p> {
    /// Prepares to judge files of `project`.
    pub fn new(project: &'p dyn Project, vocabulary: &'p Vocabulary) -> Analysis<'p> {
        Analysis {
            shared: Shared::new(project, vocabulary, &ecosystems::LANGUAGES),
            depth: Depth::Verdict,
        }
    }

    /// Also looks for tests in the files that `is_test_path` accepts, whatever they are called.
    pub fn with_test_paths(
        mut self,
        is_test_path: &'p (dyn Fn(&str) -> bool + Sync),
    ) -> Analysis<'p> {
        self.shared.is_test_path = is_test_path;
        self
    }

    /// Says this much of each test.
    pub fn at_depth(self, depth: Depth) -> Analysis<'p> {
        Analysis { depth, ..self }
    }

    /// Whether a file may hold helpers whose checks count as a test's own.
    pub fn is_support(&self, path: &str) -> bool {
        self.shared.context().is_support(path)
    }

    /// What a file is to its project.
    pub fn role(&self, path: &str) -> FileRole {
        self.shared.context().role(path)
    }

    /// Whether a file is named or placed like one that holds tests. The file is not read.
    pub fn is_named_like_test(&self, path: &str) -> bool {
        let is_named = |language| ecosystems::of(language).is_named_like_test(path);
        !folders::is_fixture(path) && Language::of_path(path).is_some_and(is_named)
    }

    /// Whether a file must be analysed to find all the tests. This may read it, but never parses it.
    pub fn may_hold_tests(&self, path: &str) -> bool {
        may_hold_tests(&self.shared.context(), path)
    }

    /// Whether tests may go unseen if this file cannot be analysed.
    pub fn may_hide_tests(&self, path: &str) -> bool {
        let context = &self.shared.context();
        let may_lend_tests = |language| ecosystems::of(language).may_lend_tests(context, path);
        may_hold_tests(context, path)
            || !folders::is_fixture(path) && Language::of_path(path).is_some_and(may_lend_tests)
    }

    /// Why no test is seen in a file that the project lists, as a clause.
    pub fn why_no_tests(&self, path: &str) -> &'static str {
        match Language::of_path(path) {
            None => "it is in a language that goesred does not read",
            Some(_) if self.may_hold_tests(path) => {
                "nothing in it is written as a test of a framework that goesred knows"
            }
            Some(_) if folders::is_fixture(path) => {
                "it is in a folder of inputs for tests; add it to `test-paths` if a runner loads it"
            }
            Some(_) => {
                "no runner takes a file of its name and place for a test; add it to `test-paths` if one does"
            }
        }
    }

    /// The functions of test code in a file.
    pub fn test_code_functions(&self, path: &str) -> Vec<Span> {
        self.functions_where(path, |_, _| true)
    }

    /// Those of them that are `among` these, which are sorted, and that lead to a check.
    pub fn checking_functions(&self, path: &str, among: &[Span]) -> Vec<Span> {
        self.functions_where(path, |judge, function| {
            among.binary_search(&function.facts().span).is_ok() && judge.reaches_a_check(function)
        })
    }

    fn functions_where(
        &self,
        path: &str,
        is_wanted: impl Fn(&Judge<'_, 'p>, FunctionRef<'p>) -> bool,
    ) -> Vec<Span> {
        let context = &self.shared.context();
        let file = context.is_support(path).then(|| context.project.file(path));
        let Some(file) = file.flatten() else { return Vec::new() };
        let (linker, ecosystem) = (Linker::new(context), ecosystems::of(file.language));
        let judge = Judge::new(&linker, ecosystem, &[], Depth::Verdict);
        let mut spans = Vec::new();
        for function in FunctionRef::all_in(file) {
            if function.facts().form != FunctionForm::Body
                && ecosystem.is_support_function(&linker, function)
                && is_wanted(&judge, function)
            {
                spans.push(function.facts().span);
            }
        }
        spans.sort_unstable();
        spans
    }

    /// Judges the tests that are declared in `wanted`, which is sorted. `on_file` is called as each
    /// file is done. A part of a project gets the verdicts that the whole does.
    pub fn judge(
        &self,
        wanted: &[String],
        is_whole: bool,
        on_file: &(dyn Fn() + Sync),
    ) -> Vec<FileReport> {
        self.rejudge(wanted, is_whole, &Ledger::default(), on_file).reports
    }

    fn sightings(&self, context: &Context<'p>, file: File<'p>) -> Vec<Sighting<'p>> {
        if file.facts.malformed.is_some() {
            return Vec::new();
        }
        let linker = Linker::new(context);
        let collector = ecosystems::of(file.language);
        let (mut found, sight) = context.project.noting_gaps(|| collector.collect(&linker, file));
        // A file that could not be read may hold the `mod`, the heir or the setting that runs a test.
        for test in found.iter_mut().filter(|_| sight == Sight::Partial) {
            if matches!(test.status, Status::Uncollected { is_deliberate: false, .. }) {
                test.status = Status::Runs;
            }
        }
        let judge = Judge::new(&linker, collector, &found, self.depth);
        let examined = Vec::from_iter(found.iter().map(|test| judge.judge(test)));
        let subjects = helpers::subjects(&linker, &found, &examined);
        let mut tests = Vec::from_iter(
            found.iter().zip(examined).map(|(test, examined)| test_report(test, examined)),
        );
        for (position, subject) in subjects {
            match subject {
                Subject::Helper => tests[position]
                    .findings
                    .iter_mut()
                    .for_each(rules::Finding::excuse_test_of_helper),
                Subject::Detector => {
                    found[position].tests_a_detector = true;
                    tests[position] = test_report(&found[position], judge.judge(&found[position]));
                }
            }
        }
        let sightings = found.iter().zip(tests).map(|(found, test)| Sighting {
            file: found.function.file,
            test,
            reached_through: found.reached_through,
        });
        sightings.collect()
    }

    /// A file that `runs_tests` may have them all from other files.
    fn report(
        &self,
        context: &Context<'p>,
        file: File,
        sighted: Vec<TestReport>,
        runs_tests: bool,
    ) -> Option<FileReport> {
        let mut tests = merged(sighted);
        let ecosystem = ecosystems::of(file.language);
        if file.facts.malformed.is_some() && ecosystem.is_broken_input(context, file.path) {
            return None;
        }
        let is_named_like_test = ecosystem.is_named_like_test(file.path);
        let names = tests.iter().map(|test| test.name_span);
        let hidden_test = unseen::hidden_test(context, ecosystem, file, names);
        let has_unknown_tests = tests.is_empty()
            && !runs_tests
            && hidden_test.is_none()
            && (is_named_like_test || folders::suggests_test_support(file.path))
            && unseen::holds_unknown_tests(context, ecosystem, file);
        if tests.is_empty() && !is_named_like_test && hidden_test.is_none() && !has_unknown_tests {
            return None;
        }
        for test in &mut tests {
            test.ids.sort_unstable();
            test.ids.dedup();
        }
        let class = match tests.iter().map(|test| test.verdict).min() {
            _ if file.facts.malformed.is_some() => FileClass::Malformed,
            Some(Verdict::Checked) => FileClass::Collectable,
            Some(Verdict::Hollow) => FileClass::Hollow,
            _ => FileClass::Placeholder,
        };
        Some(FileReport {
            path: file.path.to_owned(),
            language: file.language,
            class,
            findings: if runs_tests {
                Vec::new()
            } else {
                rules::check_file(file.facts, has_unknown_tests)
            },
            hidden_test,
            is_conventional: (context.is_test_path)(file.path)
                || ecosystem.is_conventional(context, file.path),
            tests,
        })
    }
}

fn may_hold_tests(context: &Context, path: &str) -> bool {
    Language::of_path(path).is_some_and(|language| {
        (context.is_test_path)(path)
            || !folders::is_fixture(path) && ecosystems::of(language).may_hold_tests(context, path)
    })
}

/// Each test once, in source order.
fn merged(sighted: Vec<TestReport>) -> Vec<TestReport> {
    let mut known = Declarations::new();
    for test in sighted {
        let key = (test.name_span, test.name.clone());
        let merged = match known.remove(&key) {
            Some(earlier) => merge(earlier, test),
            None => test,
        };
        known.insert(key, merged);
    }
    known.into_values().collect()
}

/// A test that runs in several ways is as good as the best of them.
fn merge(left: TestReport, right: TestReport) -> TestReport {
    let rank = |test: &TestReport| {
        (test.verdict, test.basis, test.findings.len(), test.ids.first().cloned())
    };
    let (mut best, other) = if rank(&right) < rank(&left) { (right, left) } else { (left, right) };
    best.ids.extend(other.ids);
    best
}

fn test_report(found: &Found, examined: Examined) -> TestReport {
    let is_suite = |it: &&FunctionFacts| it.declared().is_some() || it.form == FunctionForm::Body;
    let suites = found.function.enclosing().map(FunctionRef::facts).filter(is_suite);
    let mut suites: Vec<&FunctionFacts> = suites.filter(|suite| suite.parent.is_some()).collect();
    suites.reverse();
    let is_dynamic = |facts: &FunctionFacts| facts.declared().is_some_and(|call| call.is_dynamic);
    TestReport {
        name: found.name.to_string(),
        suites: suites.iter().map(|suite| suite.name.to_string()).collect(),
        dynamic_suites: (0..suites.len()).filter(|index| is_dynamic(suites[*index])).collect(),
        titles: ecosystems::display_names(&found.framework, found.function.facts()),
        ids: found.ids.clone(),
        collected_by: found.collected_by.clone(),
        framework: found.framework.to_string(),
        span: found.span,
        name_span: found.name_span,
        is_dynamic: is_dynamic(found.function.facts()),
        verdict: examined.verdict,
        basis: examined.basis,
        is_pending: examined.is_pending,
        findings: rules::check_test(&examined),
        judgement: examined.judgement,
    }
}
