//! Lowers, analyses, links and judges a small project. The input is its files, parted by zero
//! bytes, each with its path on the first line.

#![no_main]

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::LazyLock;

use goesred_grammars::{Language, Source};
use goesred_rules::{Analysis, Depth, Digest, File, FileFacts, Project, Vocabulary, analyse};

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(Vocabulary::default);

#[derive(Default)]
struct Files {
    paths: Vec<String>,
    folders: BTreeMap<String, Vec<String>>,
    texts: BTreeMap<String, String>,
    facts: BTreeMap<String, (Language, FileFacts)>,
}

impl Files {
    fn read(input: &str) -> Files {
        let is_plain = |path: &str| path.split('/').all(|part| !["", ".", ".."].contains(&part));
        let parts = input.split('\0').filter_map(|part| part.split_once('\n'));
        let texts: BTreeMap<&str, &str> = parts.filter(|(path, _)| is_plain(path)).collect();
        let mut files = Files::default();
        for (path, text) in texts {
            files.add(path, text);
        }
        files
    }

    fn add(&mut self, path: &str, text: &str) {
        let (mut folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        self.folders.entry(folder.to_owned()).or_default().push(name.to_owned());
        while !folder.is_empty() {
            folder = folder.rsplit_once('/').map_or("", |(parent, _)| parent);
            self.folders.entry(folder.to_owned()).or_default();
        }
        self.paths.push(path.to_owned());
        self.texts.insert(path.to_owned(), text.to_owned());
        let Some(language) = Language::of_path(path) else { return };
        let source = Source { path, text, outside_macros: "" };
        if let Ok(facts) = analyse(language, source, &VOCABULARY) {
            self.facts.insert(path.to_owned(), (language, facts));
        }
    }
}

impl Project for Files {
    fn file_with_macros(&self, path: &str, _: &str) -> Option<File<'_>> {
        let (path, (language, facts)) = self.facts.get_key_value(path)?;
        Some(File { path, language: *language, facts })
    }

    fn text(&self, path: &str) -> Option<String> {
        self.texts.get(path).cloned()
    }

    fn fingerprint(&self, path: &str) -> Option<Digest> {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        self.texts.get(path).map(|text| hasher.hash_one(text).into())
    }

    fn files_in(&self, folder: &str) -> Option<&[String]> {
        self.folders.get(folder).map(Vec::as_slice)
    }

    fn files(&self) -> &[String] {
        &self.paths
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let project = Files::read(&String::from_utf8_lossy(bytes));
    for depth in [Depth::Verdict, Depth::Full] {
        let analysis = Analysis::new(&project, &VOCABULARY).at_depth(depth);
        let mut wanted = project.paths.clone();
        wanted.retain(|path| analysis.may_hold_tests(path));
        analysis.judge(&wanted, true, &|| {});
    }
});
