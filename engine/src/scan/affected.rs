//! Finds the unchanged files whose tests a change may have reached.
//!
//! It errs towards too many: a file that is judged in vain costs time, and blames nobody.

use std::collections::{BTreeMap, BTreeSet};

use goesred_grammars::Language;
use goesred_rules::{Analysis, Project, is_configuration};
use rayon::prelude::*;

use super::Scan;
use super::workspace::Workspace;
use crate::evidence::File;
use crate::files;
use crate::identity::{self, mentions};

/// Past this many names, judging everything is cheaper than searching for them.
const MOST_NAMES: usize = 300;

/// One tree of a comparison, with the evidence of its changed files.
pub(crate) struct Judged<'a> {
    pub scan: Scan<'a>,
    pub files: &'a [File],
}

/// What a file offers to others, as digests that leave out its tests.
#[derive(Default, PartialEq)]
struct Outline {
    definitions: BTreeMap<String, Vec<String>>,
    /// Imports, and all else that stands outside the definitions.
    rest: String,
    /// Rust's module declarations and conditions, which decide what other files are compiled.
    mounts: Vec<String>,
    has_tests: bool,
}

/// A name whose meaning may have changed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Name {
    text: String,
    /// The file that another must import to use it, where that is certain.
    module: Option<String>,
}

impl Name {
    /// Support code can be re-exported or put on a search path. A file of tests is not.
    fn defined_in(path: &str, holds_tests: bool, text: &str) -> Name {
        use Language::{JavaScript, Python, TypeScript};
        let needs_import =
            matches!(Language::of_path(path), Some(Python | JavaScript | TypeScript));
        Name {
            text: text.to_owned(),
            module: (holds_tests && needs_import).then(|| path.to_owned()),
        }
    }

    fn is_in(&self, text: &str) -> bool {
        mentions(text, &self.text).next().is_some()
    }

    fn is_visible_to(&self, path: &str, text: &str) -> bool {
        self.module.as_deref().is_none_or(|module| {
            let (folder, file) = files::split(module);
            let imports = |line: &str| {
                line.contains(file.split('.').next().unwrap_or(file))
                    && ["import", "from", "require"].iter().any(|it| line.contains(it))
                    && (files::is_within(path, folder) || line.contains(files::split(folder).1))
            };
            path == module || text.lines().any(imports)
        })
    }
}

/// The files of `head` that may depend on what differs in `changed`.
pub(crate) fn dependents(base: &Judged, head: &Judged, changed: &[String]) -> BTreeSet<String> {
    let (old, new) = (Workspace::new(&base.scan), Workspace::new(&head.scan));
    let is_test_path = |path: &str| head.scan.config.is_test_path(path);
    let vocabulary = head.scan.analyser.vocabulary();
    let [old_analysis, analysis] =
        [&old, &new].map(|it| Analysis::new(it, vocabulary).with_test_paths(&is_test_path));
    let (mut names, mut folders) = (BTreeSet::new(), BTreeSet::new());
    for path in changed {
        let (folder, name) = files::split(path);
        let language = Language::of_path(path);
        if governs_folder(path) {
            folders.insert(folder);
            continue;
        }
        let is_support = old_analysis.is_support(path) || analysis.is_support(path);
        let before = outline(&old, base.files, path, is_support);
        let after = outline(&new, head.files, path, is_support);
        // The files of a Go package share their names, and their `TestMain`.
        if before.mounts != after.mounts || language == Some(Language::Go) && before != after {
            folders.insert(folder);
        }
        // No unchanged file can be using a name that is new to a file of tests.
        let old_text = old.text(path).unwrap_or_default();
        let may_be_used =
            |it: &&String| !after.has_tests || mentions(&old_text, it).next().is_some();
        let defined = before.definitions.keys().chain(after.definitions.keys().filter(may_be_used));
        let altered =
            defined.filter(|it| before.definitions.get(*it) != after.definitions.get(*it));
        let holds_tests = before.has_tests || after.has_tests;
        names.extend(altered.map(|it| Name::defined_in(path, holds_tests, it)));
        if before.rest != after.rest && !before.has_tests && !after.has_tests {
            let module = match name.split('.').next().unwrap_or(name) {
                "__init__" | "index" | "mod" | "lib" => files::split(folder).1,
                stem => stem,
            };
            names.insert(Name::defined_in(path, name.starts_with("tests."), module));
        }
    }
    let mut found = users(&new, &analysis, names).unwrap_or_else(|| {
        folders.insert("");
        BTreeSet::new()
    });
    // A fixture or hook that is applied unasked reaches tests that never name it.
    let reached = found.iter().filter(|it| governs_folder(it));
    folders.extend(reached.map(|it| files::split(it).0));
    if !folders.is_empty() {
        let is_governed = |path: &&String| folders.iter().any(|it| files::is_within(path, it));
        found.extend(new.files().iter().filter(is_governed));
    }
    found.into_iter().filter(|it| Language::of_path(it).is_some()).cloned().collect()
}

/// Whether a runner reads this file for every test in its folder, unasked.
fn governs_folder(path: &str) -> bool {
    let name = files::split(path).1;
    is_configuration(name)
        || name == "conftest.py"
        || [".config.", ".conf.", ".workspace.", "spec_helper.", "test_helper."]
            .iter()
            .any(|it| name.contains(it))
}

/// The test and support files that mention `names`, or a helper that does, and so on. Gives
/// nothing if there are too many names.
fn users<'w>(
    workspace: &'w Workspace,
    analysis: &Analysis,
    mut names: BTreeSet<Name>,
) -> Option<BTreeSet<&'w String>> {
    let (mut found, mut searched) = (BTreeSet::new(), BTreeSet::new());
    while !names.is_empty() {
        searched.extend(names.iter().cloned());
        if searched.len() > MOST_NAMES {
            return None;
        }

        let sources = workspace.files().par_iter().filter(|it| Language::of_path(it).is_some());
        let users = sources.filter_map(|path| {
            let text = workspace.text(path)?;
            let used = names.iter().filter(|it| it.is_in(&text) && it.is_visible_to(path, &text));
            let used = Some(used.collect::<Vec<_>>()).filter(|it| !it.is_empty())?;
            let uses = |text: &str| used.iter().any(|name| name.is_in(text));
            let is_test_code = analysis.is_support(path) || analysis.may_hold_tests(path);
            let file = is_test_code.then(|| workspace.file(path))??;
            let relays =
                file.facts.definitions().filter(|it| !it.is_member && uses(it.span.of(&text)));
            // A runner calls a test, and other files do not.
            let relays = relays.filter(|it| !it.name.starts_with("test_"));
            let holds_tests = file.facts.definitions().any(|it| it.name.starts_with("test_"));
            let relays = relays.map(|it| Name::defined_in(path, holds_tests, it.name));
            Some((path, relays.collect::<Vec<_>>()))
        });
        let (paths, relays): (Vec<_>, Vec<_>) = users.unzip();
        found.extend(paths);
        names = relays.into_iter().flatten().filter(|name| !searched.contains(name)).collect();
    }
    Some(found)
}

fn outline(workspace: &Workspace, judged: &[File], path: &str, is_support: bool) -> Outline {
    let is_rust = Language::of_path(path) == Some(Language::Rust);
    let Some(text) = (is_support || is_rust).then(|| workspace.text(path)).flatten() else {
        return Outline::default();
    };
    let mut lines: Vec<&str> = text.split('\n').collect();
    let is_mount = |line: &&&str| {
        is_rust && ["mod ", "cfg", "#[path", "include!"].iter().any(|it| line.contains(it))
    };
    let mounts = lines.iter().filter(is_mount).map(|it| identity::squeezed(it)).collect();
    let Some(file) = is_support.then(|| workspace.file(path)).flatten() else {
        return Outline { mounts, ..Outline::default() };
    };
    let tests = judged.iter().find(|it| it.path == path).map_or(&[][..], |it| &it.tests);
    for test in tests {
        lines[test.line as usize - 1..test.end_line as usize].fill("");
    }
    let starts = workspace.lines(path);
    let line_of = |offset| starts.partition_point(|start| *start <= offset).max(1) - 1;
    let (mut definitions, mut rest) = (BTreeMap::<_, Vec<_>>::new(), lines.clone());
    for definition in file.facts.definitions() {
        let range = line_of(definition.span.start)..=line_of(definition.span.end);
        let code = lines[range.clone()].concat();
        rest[range].fill("");
        // A method of a test class is reached through that class, and has too common a name.
        if !code.trim().is_empty() && (!definition.is_member || tests.is_empty()) {
            definitions
                .entry(definition.name.to_owned())
                .or_default()
                .push(identity::digest(&code));
        }
    }
    Outline {
        definitions,
        rest: identity::digest(&rest.concat()),
        mounts,
        has_tests: !tests.is_empty(),
    }
}
