//! The helpers with checks that a change edited, and the files whose tests may reach them.
//!
//! A test with a check of its own gets its verdict without a look at its helpers, so no read ties
//! it to them. Their checks can be weakened all the same. Their users are found by name.

use std::collections::{BTreeMap, BTreeSet};

use goesred_grammars::{Language, Span};
use goesred_rules::{Analysis, Place, Project};
use rayon::prelude::*;

use crate::documents::identity::squeezed;
use crate::input::files;
use crate::scanning::scan::session::Judged;

/// A helper is looked for behind so many others.
const DEEPEST: usize = 5;
/// No test names a hook, and all below it get it. So a few files show what became of one.
const USERS_OF_A_HOOK: usize = 8;

#[derive(Default)]
pub(crate) struct EditedHelpers {
    /// Where each was in the base.
    pub places: Vec<Place>,
    pub users: BTreeSet<String>,
}

/// The names of some helpers, each with the files that define such a helper.
type Sought = BTreeMap<String, BTreeSet<String>>;

/// A judged tree, which can be asked more.
#[derive(Clone, Copy)]
struct Tree<'a> {
    judged: &'a Judged<'a>,
    analysis: &'a Analysis<'a>,
}

impl EditedHelpers {
    /// `dependents` are the files that read something which changed.
    pub(super) fn find(
        [before, after]: [&Judged; 2],
        changed: &[String],
        dependents: &BTreeSet<String>,
    ) -> EditedHelpers {
        before.workspace.with_analysis(|old| {
            after.workspace.with_analysis(|new| {
                let old = Tree { judged: before, analysis: old };
                let new = Tree { judged: after, analysis: new };
                EditedHelpers::between(old, new, changed, dependents)
            })
        })
    }

    fn between(old: Tree, new: Tree, changed: &[String], dependents: &BTreeSet<String>) -> Self {
        let (mut edited, mut sought) = (EditedHelpers::default(), Sought::new());
        let by_file: Vec<Vec<Span>> = changed.par_iter().map(|path| lost(old, new, path)).collect();
        for (path, spans) in changed.iter().zip(by_file).filter(|(_, spans)| !spans.is_empty()) {
            for name in old.names_of(path, &spans) {
                sought.entry(name).or_default().insert(path.clone());
            }
            edited
                .places
                .extend(spans.iter().map(|span| Place { path: path.clone(), span: *span }));
            let folder = files::split(path).0;
            let below = dependents.iter().filter(|user| files::is_within(user, folder));
            edited.users.extend(below.take(USERS_OF_A_HOOK).cloned());
        }
        if !sought.is_empty() {
            edited.users.extend(new.files_naming(sought));
        }
        edited
    }
}

/// The helpers with checks in a file of the `old` tree that the `new` one does not have as they were.
fn lost(old: Tree, new: Tree, path: &str) -> Vec<Span> {
    let mut spans = old.helpers(path);
    if !spans.is_empty() {
        let (old_text, new_text) = (old.text(path), new.text(path));
        let kept: BTreeSet<String> =
            new.helpers(path).iter().map(|span| squeezed(span.of(&new_text))).collect();
        spans.retain(|span| !kept.contains(&squeezed(span.of(&old_text))));
    }
    old.analysis.checking_functions(path, &spans)
}

impl Tree<'_> {
    fn text(&self, path: &str) -> String {
        self.judged.workspace.text(path).unwrap_or_default()
    }

    /// The functions of a file that are test code, and no test, nor around or inside one.
    fn helpers(&self, path: &str) -> Vec<Span> {
        let mut spans = self.analysis.test_code_functions(path);
        let Some(file) = self.judged.file(path) else { return spans };
        let lines = self.judged.workspace.lines(path);
        spans.retain(|span| {
            let (first, last) = (lines.line(span.start), lines.line(span.end.saturating_sub(1)));
            let earlier = &file.tests[..file.tests.partition_point(|test| test.line <= last)];
            earlier.last().is_none_or(|test| test.end_line < first)
        });
        spans
    }

    /// What another file calls these helpers by: their names, and those of their classes.
    fn names_of(&self, path: &str, helpers: &[Span]) -> Vec<String> {
        let Some(file) = self.judged.workspace.file(path) else { return Vec::new() };
        let mut names = Vec::new();
        for definition in file.facts.definitions() {
            if helpers.iter().any(|helper| definition.span.contains(*helper)) {
                names.extend(words(definition.name).last().map(String::from));
            }
        }
        // `import same from "./compare"` may give an export any name.
        let is_script = matches!(file.language, Language::JavaScript | Language::TypeScript);
        if is_script && !helpers.is_empty() {
            let (folder, name) = files::split(path);
            let module = if name.starts_with("index.") { files::split(folder).1 } else { name };
            names.extend(
                module.split('.').next().and_then(|stem| words(stem).last()).map(String::from),
            );
        }
        names
    }

    /// The files that name one of `sought`, or a helper that does, and so on.
    fn files_naming(&self, mut sought: Sought) -> BTreeSet<String> {
        let files = self.judged.workspace.files().par_iter();
        let test_code: Vec<&String> = files.filter(|path| self.analysis.is_support(path)).collect();
        let (mut users, mut known) = (BTreeSet::new(), BTreeSet::from_iter(sought.keys().cloned()));
        for _ in 0..DEEPEST {
            if sought.is_empty() {
                break;
            }
            let callers: Vec<_> =
                test_code.par_iter().map(|path| self.callers(path, &sought)).collect();
            sought.clear();
            for (path, callers) in test_code.iter().zip(callers) {
                let Some(callers) = callers else { continue };
                users.insert((*path).clone());
                for name in callers.into_iter().filter(|name| !known.contains(name)) {
                    sought.entry(name).or_default().insert((*path).clone());
                }
            }
            known.extend(sought.keys().cloned());
        }
        users
    }

    /// If a file may use one of `sought`, the names of its own helpers that do.
    fn callers(&self, path: &str, sought: &Sought) -> Option<Vec<String>> {
        let text = self.text(path);
        let mut used: BTreeSet<&str> =
            words(&text).filter(|word| sought.contains_key(*word)).collect();
        if used.is_empty() {
            return None;
        }
        // A namesake of its own is what it calls.
        for own in self.judged.workspace.file(path)?.facts.definitions() {
            if used.contains(own.name) && !sought[own.name].contains(path) {
                used.remove(own.name);
            }
        }
        let mut helpers = self.helpers(Some(path).filter(|_| !used.is_empty())?);
        helpers.retain(|span| words(span.of(&text)).any(|word| used.contains(word)));
        Some(self.names_of(path, &self.analysis.checking_functions(path, &helpers)))
    }
}

/// A name such as `test-utils` or `valid?` is sought by its last word.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}
