//! One look at one project: its files, its vocabulary, and what has been worked out about them.

use std::any::{Any, TypeId};
use std::cell::Cell;
use std::sync::{Arc, PoisonError, RwLock};

use goesred_grammars::Language;
use rustc_hash::FxHashMap;

use super::index::{Contains, Index, Recipe, WithStem};
use super::journal::{Journal, Question, ReadId, digest};
use super::{Modules, Reader};
use crate::model::{File, Grade, Guess, Project, paths};
use crate::vocabulary::Vocabulary;

/// Each value, with what was read for it.
type Memo = FxHashMap<TypeId, FxHashMap<String, (Arc<dyn Any + Send + Sync>, ReadId)>>;

/// The table of languages, which only the wiring knows.
pub(crate) struct Languages {
    pub modules: fn(Language) -> &'static dyn Modules,
    pub is_named_like_test: fn(&str) -> bool,
    /// Every [`Index`] that a language defines.
    pub indexes: &'static [Recipe],
}

/// What the threads of a scan share.
#[derive(Clone)]
pub(crate) struct Shared<'p> {
    pub project: &'p dyn Project,
    pub vocabulary: &'p Vocabulary,
    pub is_test_path: &'p (dyn Fn(&str) -> bool + Sync),
    pub journal: Arc<Journal>,
    languages: &'static Languages,
    memo: Arc<RwLock<Memo>>,
}

/// One piece of work's view of the project, which records all that it reads.
pub(crate) struct Context<'p> {
    pub project: Reader<'p>,
    pub vocabulary: &'p Vocabulary,
    /// Whether the user says that a runner collects tests from this path.
    pub is_test_path: &'p (dyn Fn(&str) -> bool + Sync),
    /// Set when a limit was met, so that no answer of this piece of work can be trusted.
    pub refusal: Cell<Option<&'static str>>,
    pub(super) languages: &'static Languages,
    memo: Arc<RwLock<Memo>>,
}

impl<'p> Shared<'p> {
    pub fn new(
        project: &'p dyn Project,
        vocabulary: &'p Vocabulary,
        languages: &'static Languages,
    ) -> Self {
        let (journal, memo) = Default::default();
        Shared { project, vocabulary, is_test_path: &|_| false, journal, languages, memo }
    }

    pub fn context(&self) -> Context<'p> {
        Context {
            project: Reader::new(self.project, self.journal.clone()),
            vocabulary: self.vocabulary,
            is_test_path: self.is_test_path,
            refusal: Cell::new(None),
            languages: self.languages,
            memo: self.memo.clone(),
        }
    }
}

impl<'p> Context<'p> {
    pub fn modules(&self, language: Language) -> &'static dyn Modules {
        (self.languages.modules)(language)
    }

    /// The grade of a check that is assumed to be in code which cannot be followed.
    pub fn assume(&self, file: File, guess: Guess) -> Option<Grade> {
        self.vocabulary.of(file.language).guesses.assume(guess)
    }

    /// Whether a file may hold helpers whose checks count as a test's own. It may be production
    /// code as well: see [`Context::role`].
    pub fn is_support(&self, path: &str) -> bool {
        let is_support =
            |language| (self.is_test_path)(path) || self.modules(language).is_support(self, path);
        Language::of_path(path).is_some_and(is_support)
    }

    /// Computes a value once for each type and key, and shares it between threads. Every caller
    /// is counted as having read what `compute` read, so that must use this context, and nothing
    /// that has read before, such as a [`Linker`](super::Linker).
    pub fn memo<T: Any + Send + Sync>(&self, key: &str, compute: impl FnOnce() -> T) -> Arc<T> {
        self.remembered(key, || self.project.recording(compute))
    }

    /// Like [`Context::memo`], but a caller depends on the value alone, and not on what it was
    /// built from.
    pub fn index<T: Index>(&self, key: &str) -> Arc<T> {
        self.remembered(key, || {
            debug_assert!(self.recipe(Recipe::of::<T>().name()).is_some(), "an unlisted index");
            let (value, inputs) = self.project.recording(|| T::build(self, key));
            let about = [Recipe::of::<T>().name(), "\0", key].concat();
            let journal = &self.project.journal;
            let answer = digest(&(&value, journal.is_partial(inputs)));
            let read = journal.add(Question::Index, about.into(), answer, Some(inputs));
            (value, read)
        })
    }

    fn remembered<T: Any + Send + Sync>(
        &self,
        key: &str,
        compute: impl FnOnce() -> (T, ReadId),
    ) -> Arc<T> {
        let memo = self.memo.read().unwrap_or_else(PoisonError::into_inner);
        let known = memo.get(&TypeId::of::<T>()).and_then(|values| values.get(key)).cloned();
        drop(memo);
        let known = known.and_then(|(value, reads)| Some((value.downcast().ok()?, reads)));
        let (value, reads) = known.unwrap_or_else(|| {
            // No lock is held meanwhile: two threads may compute the same value, but none waits.
            let (value, reads) = compute();
            let value = Arc::new(value);
            let mut memo = self.memo.write().unwrap_or_else(PoisonError::into_inner);
            let values = memo.entry(TypeId::of::<T>()).or_default();
            values.insert(key.to_owned(), (value.clone(), reads));
            (value, reads)
        });
        self.project.replay(reads);
        value
    }

    /// The nearest folder above `path` that holds a file of this name.
    pub fn nearest_with<'a>(&self, path: &'a str, name: &str) -> Option<&'a str> {
        paths::ancestors(path).find(|folder| self.project.has_file(&paths::join(folder, name)))
    }

    /// Whether a file's text holds any of `needles`.
    pub fn text_contains(&self, path: &str, needles: &[&str]) -> bool {
        self.index::<Contains>(&[&[path], needles].concat().join("\0")).0
    }

    /// The files at any depth under `folder`.
    pub fn files_under(&self, folder: &str) -> &'p [String] {
        self.project.files_under(folder)
    }

    /// The paths, sorted, of the files that have this name before their last extension.
    pub fn files_with_stem(&self, stem: &str) -> Arc<[String]> {
        self.index::<WithStem>(stem).0.clone()
    }
}
