//! One look at one project: its files, its vocabulary, and what has been worked out about them.

use std::any::{Any, TypeId};
use std::sync::{Arc, PoisonError, RwLock};

use goesred_grammars::Language;
use rustc_hash::FxHashMap;

use super::Modules;
use crate::model::{Project, paths};
use crate::vocabulary::Vocabulary;

type Memo = FxHashMap<TypeId, FxHashMap<String, Arc<dyn Any + Send + Sync>>>;

/// The table of languages, which only the wiring knows.
pub(crate) type ModulesOf = fn(Language) -> &'static dyn Modules;

/// Shared by every thread of a scan.
pub(crate) struct Context<'p> {
    pub project: &'p dyn Project,
    pub vocabulary: &'p Vocabulary,
    /// Whether the user says that a runner collects tests from this path.
    pub is_test_path: &'p (dyn Fn(&str) -> bool + Sync),
    modules: ModulesOf,
    memo: RwLock<Memo>,
}

impl<'p> Context<'p> {
    pub fn new(project: &'p dyn Project, vocabulary: &'p Vocabulary, modules: ModulesOf) -> Self {
        Context { project, vocabulary, is_test_path: &|_| false, modules, memo: RwLock::default() }
    }

    pub fn modules(&self, language: Language) -> &'static dyn Modules {
        (self.modules)(language)
    }

    /// Whether a file may hold helpers whose checks count as a test's own.
    pub fn is_support(&self, path: &str) -> bool {
        let is_support =
            |language| (self.is_test_path)(path) || self.modules(language).is_support(self, path);
        Language::of_path(path).is_some_and(is_support)
    }

    /// Computes a value once for each type and key, and shares it between threads.
    pub fn memo<T: Any + Send + Sync>(&self, key: &str, compute: impl FnOnce() -> T) -> Arc<T> {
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
    pub fn nearest_with<'a>(&self, path: &'a str, name: &str) -> Option<&'a str> {
        paths::ancestors(path).find(|folder| self.project.has_file(&paths::join(folder, name)))
    }

    /// Whether a file's text holds any of `needles`.
    pub fn text_contains(&self, path: &str, needles: &[&str]) -> bool {
        let holds = |text: &str, needle: &str| {
            memchr::memmem::find(text.as_bytes(), needle.as_bytes()).is_some()
        };
        self.project
            .text(path)
            .is_some_and(|text| needles.iter().any(|needle| holds(&text, needle)))
    }

    /// The files at any depth under `folder`.
    pub fn files_under(&self, folder: &str) -> &'p [String] {
        let files = self.project.files();
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let start = files.partition_point(|path| *path < prefix);
        &files[start..start + files[start..].partition_point(|path| path.starts_with(&prefix))]
    }
}
