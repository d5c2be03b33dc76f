//! Judges a set of files: collects their tests, examines each, and reports them by file.

mod report;

use std::collections::{BTreeMap, BTreeSet};

use goesred_grammars::{Language, Span};
use rayon::prelude::*;
pub use report::{FileReport, TestReport};

use crate::collect::{Found, unseen};
use crate::guesses::folders;
use crate::judge::Judge;
use crate::model::*;
use crate::resolve::{Context, FunctionRef, Linker};
use crate::vocabulary::Vocabulary;
use crate::{ecosystems, rules};

/// A file's tests, by the place and the text of their names.
type Declarations = BTreeMap<(Span, String), TestReport>;

/// One look at one project.
pub struct Analysis<'p> {
    context: Context<'p>,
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
        Analysis { context: Context::new(project, vocabulary, |language| ecosystems::of(language)) }
    }

    /// Also looks for tests in the files that `is_test_path` accepts, whatever they are called.
    pub fn with_test_paths(
        mut self,
        is_test_path: &'p (dyn Fn(&str) -> bool + Sync),
    ) -> Analysis<'p> {
        self.context.is_test_path = is_test_path;
        self
    }

    /// Whether a file may hold helpers whose checks count as a test's own.
    pub fn is_support(&self, path: &str) -> bool {
        self.context.is_support(path)
    }

    /// Whether a file is named or placed like one that holds tests. The file is not read.
    pub fn is_named_like_test(&self, path: &str) -> bool {
        let is_named = |language| ecosystems::of(language).is_named_like_test(path);
        !folders::is_fixture(path) && Language::of_path(path).is_some_and(is_named)
    }

    /// Whether a file must be analysed to find all the tests. This may read it, but never parses it.
    pub fn may_hold_tests(&self, path: &str) -> bool {
        Language::of_path(path).is_some_and(|language| {
            (self.context.is_test_path)(path)
                || !folders::is_fixture(path)
                    && ecosystems::of(language).may_hold_tests(&self.context, path)
        })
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

    /// Judges the tests that are declared in `wanted`, which is sorted. `on_file` is called as each
    /// file is done. The result is the same whether `wanted` is the whole project or a part.
    pub fn judge(
        &self,
        wanted: &[String],
        is_whole: bool,
        on_file: &(dyn Fn() + Sync),
    ) -> Vec<FileReport> {
        let sight = |path: &String| {
            let sighted = self.may_hold_tests(path).then(|| self.sightings(path)).flatten();
            on_file();
            sighted
        };
        let (files, sightings): (Vec<File>, Vec<Vec<Sighting>>) =
            wanted.par_iter().with_max_len(4).filter_map(sight).unzip();
        let finds_tests =
            |(file, seen): (&File<'p>, &Vec<Sighting>)| (!seen.is_empty()).then_some(file.path);
        let running: BTreeSet<&str> =
            files.iter().zip(&sightings).filter_map(finds_tests).collect();
        let mut sightings: Vec<Sighting> = sightings.into_iter().flatten().collect();
        if !is_whole {
            sightings.extend(self.sightings_from_outside(wanted, &sightings));
        }

        let mut tests: BTreeMap<&str, (File, Declarations)> =
            files.into_iter().map(|file| (file.path, (file, BTreeMap::new()))).collect();
        let is_wanted = |path: &str| wanted.binary_search_by(|it| it.as_str().cmp(path)).is_ok();
        for Sighting { file, test, .. } in
            sightings.into_iter().filter(|it| is_wanted(it.file.path))
        {
            let (_, known) = tests.entry(file.path).or_insert((file, BTreeMap::new()));
            let key = (test.name_span, test.name.clone());
            let merged = match known.remove(&key) {
                Some(earlier) => merge(earlier, test),
                None => test,
            };
            known.insert(key, merged);
        }
        let reports = tests.into_values().map(|(file, tests)| {
            self.report(file, tests.into_values().collect(), running.contains(file.path))
        });
        reports.flatten().collect()
    }

    fn sightings(&self, path: &str) -> Option<(File<'p>, Vec<Sighting<'p>>)> {
        let file = self.context.project.file(path)?;
        if file.facts.malformed.is_some() {
            return Some((file, Vec::new()));
        }
        let linker = Linker::new(&self.context);
        let collector = ecosystems::of(file.language);
        let found = collector.collect(&linker, file);
        let judge = Judge::new(&linker, collector, &found);
        let sightings = found.iter().map(|found| Sighting {
            file: found.function.file,
            test: test_report(found, &judge.judge(found)),
            reached_through: found.reached_through,
        });
        Some((file, sightings.collect()))
    }

    /// A part of a project may hold tests that only a class elsewhere runs, or runs with checks.
    fn sightings_from_outside(
        &self,
        wanted: &[String],
        known: &[Sighting<'p>],
    ) -> Vec<Sighting<'p>> {
        let doubtful = known.iter().filter(|it| it.test.verdict != Verdict::Checked);
        let mut names: BTreeSet<&str> = doubtful.filter_map(|it| it.reached_through).collect();
        // A helper file declares tests only through those that inherit from it.
        let is_helper = |path: &&String| {
            let is_support = |language| ecosystems::of(language).is_support(&self.context, path);
            !known.iter().any(|it| it.file.path == *path)
                && Language::of_path(path).is_some_and(is_support)
        };
        for file in
            wanted.iter().filter(is_helper).filter_map(|path| self.context.project.file(path))
        {
            names.extend(ecosystems::of(file.language).heritable_names(file));
        }
        let mut found = Vec::new();
        let mut seen: BTreeSet<&str> = wanted.iter().map(String::as_str).collect();
        // An heir may itself be only a base, so its own classes are looked for next.
        while !names.is_empty() {
            let mentions = |path: &&String| {
                let has_name = |text: String| names.iter().any(|name| text.contains(name));
                !seen.contains(path.as_str())
                    && folders::suggests_test_support(path)
                    && Language::of_path(path).is_some()
                    && self.context.project.text(path).is_some_and(has_name)
            };
            let heirs: Vec<&String> =
                self.context.project.files().par_iter().filter(mentions).collect();
            seen.extend(heirs.iter().map(|path| path.as_str()));
            let candidates = heirs.par_iter().filter(|path| self.may_hold_tests(path));
            found.par_extend(
                candidates.filter_map(|path| self.sightings(path)).flat_map_iter(|it| it.1),
            );
            let classes = heirs
                .iter()
                .filter_map(|path| self.context.project.file(path))
                .flat_map(|it| &it.facts.classes);
            let heirs =
                classes.filter(|class| class.bases.iter().any(|base| names.contains(base.name())));
            names = heirs.map(|class| class.name.as_str()).collect();
        }
        found
    }

    /// A file that `runs_tests` may have them all from other files.
    fn report(
        &self,
        file: File,
        mut tests: Vec<TestReport>,
        runs_tests: bool,
    ) -> Option<FileReport> {
        let ecosystem = ecosystems::of(file.language);
        let is_named_like_test = ecosystem.is_named_like_test(file.path);
        let names = tests.iter().map(|test| test.name_span);
        let hidden_test = unseen::hidden_test(&self.context, ecosystem, file, names);
        let has_unknown_tests = tests.is_empty()
            && !runs_tests
            && hidden_test.is_none()
            && (is_named_like_test || folders::suggests_test_support(file.path))
            && unseen::holds_unknown_tests(&self.context, ecosystem, file);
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
            is_conventional: (self.context.is_test_path)(file.path)
                || ecosystem.is_conventional(&self.context, file.path),
            tests,
        })
    }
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

fn test_report(found: &Found, examined: &Examined) -> TestReport {
    let is_suite = |it: &&FunctionFacts| it.declared().is_some() || it.form == FunctionForm::Body;
    let suites = found.function.enclosing().map(FunctionRef::facts).filter(is_suite);
    let mut suites: Vec<String> =
        suites.filter(|it| it.parent.is_some()).map(|it| it.name.to_string()).collect();
    suites.reverse();
    TestReport {
        name: found.name.to_string(),
        suites,
        ids: found.ids.clone(),
        collected_by: found.collected_by.clone(),
        framework: found.framework.to_string(),
        span: found.span,
        name_span: found.name_span,
        is_dynamic: found.function.facts().declared().is_some_and(|it| it.is_dynamic),
        verdict: examined.verdict,
        basis: examined.basis,
        is_pending: examined.is_pending,
        findings: rules::check_test(examined),
    }
}
