//! Gets a file's facts: from the cache, from a worker process, or in this process.

use std::path::Path;

use goesred_grammars::{Language, Source, Tree};
use goesred_rules::{FileFacts, Framework, Vocabulary};

use super::cache::{Cache, Shelf};
use super::worker::{self, Workers};
use super::{Options, STACK_BYTES};

/// Shared by any number of scans.
pub(crate) struct Analyser {
    vocabulary: Vocabulary,
    /// The text of each framework file that the user added.
    frameworks: Vec<String>,
    cache: Option<Cache>,
    workers: Option<Workers>,
}

impl Analyser {
    /// The cache is left unused if it lies in `scanned`, a tree that must not be changed.
    pub fn new(options: &Options, scanned: Option<&Path>) -> Analyser {
        let is_outside = |folder: &&Path| {
            scanned.is_none_or(|tree| {
                !std::path::absolute(folder).is_ok_and(|it| it.starts_with(tree))
            })
        };
        Analyser {
            vocabulary: Vocabulary::default(),
            frameworks: Vec::new(),
            cache: options.cache.as_deref().filter(is_outside).and_then(Cache::open),
            workers: options.worker.clone().map(Workers::new),
        }
    }

    /// Adds framework definitions, each as the text of a framework file.
    pub fn with_frameworks(self, frameworks: Vec<String>) -> Result<Analyser, toml::de::Error> {
        Ok(Analyser { vocabulary: vocabulary(&frameworks)?, frameworks, ..self })
    }

    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    pub(super) fn frameworks(&self) -> &[String] {
        &self.frameworks
    }

    pub(super) fn cache(&self) -> Option<&Cache> {
        self.cache.as_ref()
    }

    /// Gives a source file's syntax tree to `read`, on a stack that is deep enough for it.
    pub fn with_tree<T: Send>(
        &self,
        path: &str,
        text: &str,
        read: impl FnOnce(Language, Source, &Tree) -> T + Send,
    ) -> Result<T, String> {
        let language = Language::of_path(path).ok_or("it is not source code")?;
        let source = Source { path, text, outside_macros: "" };
        // A worker goes first, since a grammar can abort the process that it runs in.
        self.analyse(language, source, blake3::hash(text.as_bytes()))?;
        let lower = || match goesred_grammars::lower(language, source) {
            Ok(tree) => Ok(read(language, source, &tree)),
            Err(refusal) => Err(refusal.to_string()),
        };
        std::thread::scope(|scope| {
            let thread =
                std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, lower);
            let ending = thread.map_err(|cause| cause.to_string())?.join();
            ending.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// `fingerprint` is that of the bytes that `source` was decoded from.
    pub fn analyse(
        &self,
        language: Language,
        source: Source,
        fingerprint: blake3::Hash,
    ) -> Result<FileFacts, String> {
        let inputs = (
            fingerprint.as_bytes(),
            goesred_rules::variant(source.path),
            source.outside_macros,
            &self.frameworks,
        );
        let slot = self.cache.as_ref().map(|cache| cache.slot(Shelf::Facts, &inputs));
        let decode = |encoded: &[u8]| postcard::from_bytes::<Result<FileFacts, String>>(encoded);
        if let Some(known) = slot.as_ref().and_then(|it| decode(it.load()?.contents()).ok()) {
            return known;
        }
        let encoded = match &self.workers {
            Some(workers) => workers.analyse(language, source, &self.frameworks)?,
            None => worker::analyse_here(language, source, &self.vocabulary),
        };
        slot.iter().for_each(|slot| slot.save(&encoded));
        decode(&encoded).map_err(|cause| format!("the worker's answer makes no sense: {cause}"))?
    }
}

pub(super) fn vocabulary(frameworks: &[String]) -> Result<Vocabulary, toml::de::Error> {
    let parsed = frameworks.iter().map(|text| toml::from_str::<Framework>(text));
    parsed.collect::<Result<_, _>>().map(Vocabulary::with)
}
