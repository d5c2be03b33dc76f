//! Lowers, analyses and judges arbitrary text as a test file of the language that its first byte
//! picks.

#![no_main]

use std::sync::LazyLock;

use goesred_grammars::{Language, Source};
use goesred_rules::{Analysis, File, FileFacts, Project, Vocabulary, analyse};

/// `run` numbers its seeds by the same list.
const PATHS: &str = include_str!("paths.txt");

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(Vocabulary::default);

struct OneFile {
    paths: [String; 1],
    text: String,
    language: Language,
    facts: FileFacts,
}

impl Project for OneFile {
    fn file_with_macros(&self, path: &str, _: &str) -> Option<File<'_>> {
        let file = File { path: &self.paths[0], language: self.language, facts: &self.facts };
        (path == file.path).then_some(file)
    }

    fn text(&self, path: &str) -> Option<String> {
        (path == self.paths[0]).then(|| self.text.clone())
    }

    fn files_in(&self, folder: &str) -> Option<&[String]> {
        folder.is_empty().then_some(&self.paths)
    }

    fn files(&self) -> &[String] {
        &self.paths
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((choice, rest)) = bytes.split_first() else { return };
    let path = PATHS.lines().cycle().nth(usize::from(*choice)).expect("there are paths");
    let language = Language::of_path(path).expect("each path has a language");
    let text = String::from_utf8_lossy(rest).into_owned();
    if let Ok(facts) = analyse(language, Source { path, text: &text, outside_macros: "" }, &VOCABULARY) {
        let project = OneFile { paths: [path.to_owned()], text, language, facts };
        Analysis::new(&project, &VOCABULARY).judge(&project.paths, true, &|| {});
    }
});
