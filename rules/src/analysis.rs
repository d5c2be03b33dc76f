//! Judges a set of files: collects their tests, examines each, and reports them by file.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, PoisonError, RwLock};

use goesred_grammars::{Language, Span};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::link::Linker;
use crate::project::{File, Project};
use crate::report::*;
use crate::vocabulary::Vocabulary;
use crate::{ecosystems, judge, paths, rules};

type Memo = FxHashMap<TypeId, FxHashMap<String, Arc<dyn Any + Send + Sync>>>;

/// A file's tests, by the place and the text of their names.
type Declarations = BTreeMap<(Span, String), TestReport>;

/// One look at one project.
pub struct Analysis<'p> {
    pub(crate) project: &'p dyn Project,
    pub(crate) vocabulary: &'p Vocabulary,
    /// Whether the user says that a runner collects tests from this path.
    pub(crate) is_test_path: &'p (dyn Fn(&str) -> bool + Sync),
    memo: RwLock<Memo>,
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
        Analysis { project, vocabulary, is_test_path: &|_| false, memo: RwLock::default() }
    }

    /// Also looks for tests in the files that `is_test_path` accepts, whatever they are called.
    pub fn with_test_paths(self, is_test_path: &'p (dyn Fn(&str) -> bool + Sync)) -> Analysis<'p> {
        Analysis { is_test_path, ..self }
    }

    /// Whether a file may hold helpers whose checks count as a test's own.
    pub fn is_support(&self, path: &str) -> bool {
        let is_support =
            |language| (self.is_test_path)(path) || ecosystems::of(language).is_support(self, path);
        Language::of_path(path).is_some_and(is_support)
    }

    /// Whether a file is named or placed like one that holds tests. The file is not read.
    pub fn is_named_like_test(&self, path: &str) -> bool {
        let is_named = |language| ecosystems::of(language).is_named_like_test(path);
        !paths::is_fixture(path) && Language::of_path(path).is_some_and(is_named)
    }

    /// Whether a file must be analysed to find all the tests. This may read it, but never parses it.
    pub fn may_hold_tests(&self, path: &str) -> bool {
        Language::of_path(path).is_some_and(|language| {
            (self.is_test_path)(path)
                || !paths::is_fixture(path) && ecosystems::of(language).may_hold_tests(self, path)
        })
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
        let file = self.project.file(path)?;
        if file.facts.malformed.is_some() {
            return Some((file, Vec::new()));
        }
        let linker = Linker::new(self);
        let found = ecosystems::of(file.language).collect(&linker, file);
        let nested = judge::nested_tests(&found);
        let sightings = found.iter().map(|found| Sighting {
            file: found.function.file,
            test: judge::judge(&linker, found, &nested),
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
            let is_support = |language| ecosystems::of(language).is_support(self, path);
            !known.iter().any(|it| it.file.path == *path)
                && Language::of_path(path).is_some_and(is_support)
        };
        for file in wanted.iter().filter(is_helper).filter_map(|path| self.project.file(path)) {
            names.extend(ecosystems::of(file.language).heritable_names(file));
        }
        let mut found = Vec::new();
        let mut seen: BTreeSet<&str> = wanted.iter().map(String::as_str).collect();
        // An heir may itself be only a base, so its own classes are looked for next.
        while !names.is_empty() {
            let mentions = |path: &&String| {
                let has_name = |text: String| names.iter().any(|name| text.contains(name));
                !seen.contains(path.as_str())
                    && paths::suggests_test_support(path)
                    && Language::of_path(path).is_some()
                    && self.project.text(path).is_some_and(has_name)
            };
            let heirs: Vec<&String> = self.project.files().par_iter().filter(mentions).collect();
            seen.extend(heirs.iter().map(|path| path.as_str()));
            let candidates = heirs.par_iter().filter(|path| self.may_hold_tests(path));
            found.par_extend(
                candidates.filter_map(|path| self.sightings(path)).flat_map_iter(|it| it.1),
            );
            let classes = heirs
                .iter()
                .filter_map(|path| self.project.file(path))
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
        if tests.is_empty() && !is_named_like_test {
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
            findings: if runs_tests { Vec::new() } else { rules::check_file(file.facts) },
            is_conventional: (self.is_test_path)(file.path)
                || ecosystem.is_conventional(self, file.path),
            tests,
        })
    }

    /// Computes a value once for each type and key, and shares it between threads.
    pub(crate) fn memo<T: Any + Send + Sync>(
        &self,
        key: &str,
        compute: impl FnOnce() -> T,
    ) -> Arc<T> {
        let memo = self.memo.read().unwrap_or_else(PoisonError::into_inner);
        let known = memo.get(&TypeId::of::<T>()).and_then(|values| values.get(key)).cloned();
        drop(memo);
        known.and_then(|known| known.downcast().ok()).unwrap_or_else(|| {
            // No lock is held meanwhile: two threads may compute the same value, but none waits.
            let value = Arc::new(compute());
            let mut memo = self.memo.write().unwrap_or_else(PoisonError::into_inner);
            memo.entry(TypeId::of::<T>()).or_default().insert(key.to_owned(), value.clone());
            value
        })
    }

    /// The nearest folder above `path` that holds a file of this name.
    pub(crate) fn nearest_with<'a>(&self, path: &'a str, name: &str) -> Option<&'a str> {
        paths::ancestors(path).find(|folder| self.project.has_file(&paths::join(folder, name)))
    }

    /// Whether a file's text holds any of `needles`.
    pub(crate) fn text_contains(&self, path: &str, needles: &[&str]) -> bool {
        let holds = |text: &str, needle: &str| {
            memchr::memmem::find(text.as_bytes(), needle.as_bytes()).is_some()
        };
        self.project
            .text(path)
            .is_some_and(|text| needles.iter().any(|needle| holds(&text, needle)))
    }

    /// The files at any depth under `folder`.
    pub(crate) fn files_under(&self, folder: &str) -> &'p [String] {
        let files = self.project.files();
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let start = files.partition_point(|path| *path < prefix);
        &files[start..start + files[start..].partition_point(|path| path.starts_with(&prefix))]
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
