//! The languages that are not read, so that a scan can name them.

use std::collections::BTreeMap;

use crate::documents::evidence::{Citation, UnreadLanguage};
use crate::input::files;

/// What shows that a file of some language is a test.
#[derive(Clone, Copy)]
enum Tests {
    /// A word on its path.
    ByPath,
    /// A word in its own name: folders of tests also hold scripts, data and components to mount.
    ByName,
    /// The language is for nothing else.
    Always,
}

/// Each with its extensions.
const LANGUAGES: &[(&str, &[&str], Tests)] = &[
    ("ada", &["adb"], Tests::ByPath),
    ("apex", &["cls"], Tests::ByName),
    ("clojure", &["clj", "cljc", "cljs"], Tests::ByPath),
    ("cobol", &["cbl", "cob"], Tests::ByPath),
    ("coffeescript", &["coffee"], Tests::ByPath),
    ("crystal", &["cr"], Tests::ByPath),
    ("d", &["d"], Tests::ByName),
    ("elm", &["elm"], Tests::ByPath),
    ("emacs-lisp", &["el"], Tests::ByPath),
    ("erlang", &["erl"], Tests::ByPath),
    ("fortran", &["f90"], Tests::ByPath),
    ("fsharp", &["fs"], Tests::ByPath),
    ("gdscript", &["gd"], Tests::ByPath),
    ("gherkin", &["feature"], Tests::Always),
    ("gleam", &["gleam"], Tests::ByPath),
    ("groovy", &["groovy"], Tests::ByPath),
    ("haskell", &["hs"], Tests::ByPath),
    ("julia", &["jl"], Tests::ByPath),
    ("lua", &["lua"], Tests::ByPath),
    ("nim", &["nim"], Tests::ByPath),
    ("objective-c", &["m", "mm"], Tests::ByPath),
    ("ocaml", &["ml"], Tests::ByPath),
    ("perl", &["pl", "pm"], Tests::ByPath),
    ("perl", &["t"], Tests::Always),
    ("powershell", &["ps1"], Tests::ByName),
    ("r", &["r", "R"], Tests::ByPath),
    ("racket", &["rkt"], Tests::ByPath),
    ("rego", &["rego"], Tests::ByName),
    ("robot", &["robot"], Tests::Always),
    ("shell", &["sh"], Tests::ByName),
    ("solidity", &["sol"], Tests::ByPath),
    ("svelte", &["svelte"], Tests::ByName),
    ("terraform", &["tf"], Tests::ByName),
    ("terraform", &["tftest.hcl"], Tests::Always),
    ("visual-basic", &["vb"], Tests::ByPath),
    ("vue", &["vue"], Tests::ByName),
    ("zig", &["zig"], Tests::ByPath),
];

/// The language of a file that is not read, and whether the file is named or placed like a test.
fn classify(path: &str) -> Option<(&'static str, bool)> {
    // Most files are of a language that is read, and that is quick to tell.
    if goesred_grammars::Language::of_path(path).is_some() {
        return None;
    }
    let has =
        |extension: &&str| path.strip_suffix(extension).is_some_and(|stem| stem.ends_with('.'));
    let (language, _, tests) =
        LANGUAGES.iter().find(|(_, extensions, _)| extensions.iter().any(has))?;
    let is_test = match tests {
        Tests::ByPath => goesred_rules::suggests_test_support(path),
        Tests::ByName => goesred_rules::suggests_test_support(files::split(path).1),
        Tests::Always => true,
    };
    Some((language, is_test && !goesred_rules::is_fixture(path)))
}

/// Whether a file is source code in such a language. The check still applies to it.
pub(crate) fn is_other_source(path: &str) -> bool {
    classify(path).is_some()
}

pub(crate) fn is_other_test(path: &str) -> bool {
    classify(path).is_some_and(|(_, is_test)| is_test)
}

/// Those among `paths`, by name.
pub(crate) fn among(paths: &[String]) -> Vec<UnreadLanguage> {
    let mut counts: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
    for (language, is_test) in paths.iter().filter_map(|path| classify(path)) {
        let (files, test_files) = counts.entry(language).or_default();
        *files += 1;
        *test_files += usize::from(is_test);
    }
    let entry = |(language, (files, test_files)): (&str, _)| UnreadLanguage {
        language: language.to_owned(),
        files,
        test_files,
    };
    counts.into_iter().map(entry).collect()
}

/// For each language that seems to have tests, the first such file. Its path is one of `paths`.
pub(super) fn citations(paths: &[String]) -> Vec<Citation> {
    let mut citations = Vec::new();
    for language in among(paths) {
        let is_its_test = |path: &&String| classify(path) == Some((&language.language, true));
        if let Some(first) = paths.iter().find(is_its_test) {
            citations.push(Citation { path: first.clone(), line: 1, detail: language.sentence() });
        }
    }
    citations
}

impl UnreadLanguage {
    /// Such as "lua is not read: 40 files, of which 12 seem to hold tests".
    pub(crate) fn sentence(&self) -> String {
        let verb = if self.test_files == 1 { "seems" } else { "seem" };
        let files = crate::phrases::counted(self.files, "file");
        format!(
            "{} is not read: {files}, of which {} {verb} to hold tests",
            self.language, self.test_files
        )
    }
}
