//! The members that the product may add to types from elsewhere, going by its text.

use std::collections::BTreeSet;

use goesred_grammars::Language;
use regex::Regex;

use super::Context;
use super::index::Index;
use crate::model::File;

/// The key is a language's name, a NUL, and the member's.
#[derive(Hash)]
pub(super) struct IsExtension(bool);

impl Index for IsExtension {
    fn build(context: &Context, key: &str) -> Self {
        let (language, member) = key.split_once('\0').unwrap_or_default();
        let all = context.index::<Extensions>(language);
        IsExtension(all.0.as_ref().is_none_or(|names| names.contains(member)))
    }
}

/// Those of the language that the key names. Nothing if its vocabulary does not say how to find them.
#[derive(Hash)]
pub(super) struct Extensions(Option<BTreeSet<String>>);

impl Index for Extensions {
    fn build(context: &Context, language: &str) -> Self {
        Extensions(names(context, language))
    }
}

fn names(context: &Context, language: &str) -> Option<BTreeSet<String>> {
    let language = *Language::ALL.iter().find(|known| known.name() == language)?;
    let look = context.vocabulary.of(language).semantics.extensions.as_ref()?;
    let (sign, name) = (Regex::new(&look.sign).ok()?, Regex::new(&look.name).ok()?);
    let mut names = BTreeSet::new();
    for path in context.project.files() {
        if Language::of_path(path) != Some(language) || !context.role(path).may_be_product() {
            continue;
        }
        let Some(text) = context.project.text(path).filter(|text| sign.is_match(text)) else {
            continue;
        };
        for found in name.captures_iter(&text) {
            names.extend(found.get(1).map(|name| name.as_str().to_owned()));
        }
    }
    Some(names)
}

impl Context<'_> {
    /// Whether the product may add a member of this name to a type that `file` uses.
    pub fn may_extend_with(&self, file: File, member: &str) -> bool {
        self.vocabulary.of(file.language).semantics.extension_methods
            && self.index::<IsExtension>(&[file.language.name(), "\0", member].concat()).0
    }

    /// Whether `file` may be about a change that the product makes to the language's own objects,
    /// in a language whose members are not traced one by one.
    pub fn may_watch_built_ins(&self, file: File) -> bool {
        let semantics = &self.vocabulary.of(file.language).semantics;
        if semantics.changes_built_ins.is_empty() {
            return false;
        }
        let added = self.index::<Extensions>(file.language.name());
        let mut signs: Vec<&str> = added.0.iter().flatten().map(String::as_str).collect();
        signs.extend(semantics.changes_built_ins.iter().map(|sign| sign.as_str()));
        self.text_contains(file.path, &signs)
    }
}
