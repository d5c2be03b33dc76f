//! The members that the product may add to types from elsewhere, going by its text.

use goesred_grammars::Language;
use regex::Regex;
use rustc_hash::FxHashSet;

use super::Context;
use super::index::Index;
use crate::model::File;

/// The key is a language's name, a NUL, and the member's.
#[derive(Hash)]
pub(super) struct IsExtension(bool);

impl Index for IsExtension {
    fn build(context: &Context, key: &str) -> Self {
        struct Names(Option<FxHashSet<String>>);
        let (language, member) = key.split_once('\0').unwrap_or_default();
        let names = context.memo(language, || Names(names(context, language)));
        IsExtension(names.0.as_ref().is_none_or(|it| it.contains(member)))
    }
}

/// Nothing if the vocabulary does not say how to find them.
fn names(context: &Context, language: &str) -> Option<FxHashSet<String>> {
    let language = *Language::ALL.iter().find(|it| it.name() == language)?;
    let look = context.vocabulary.of(language).semantics.extensions.as_ref()?;
    let (sign, name) = (Regex::new(&look.sign).ok()?, Regex::new(&look.name).ok()?);
    let is_product = |path: &&String| {
        Language::of_path(path) == Some(language) && context.role(path).may_be_product()
    };
    let texts =
        context.project.files().iter().filter(is_product).filter_map(|it| context.project.text(it));
    let mut names = FxHashSet::default();
    for text in texts.filter(|it| sign.is_match(it)) {
        names.extend(
            name.captures_iter(&text).filter_map(|it| Some(it.get(1)?.as_str().to_owned())),
        );
    }
    Some(names)
}

impl Context<'_> {
    /// Whether the product may add a member of this name to a type that `file` uses.
    pub fn may_extend_with(&self, file: File, member: &str) -> bool {
        self.vocabulary.of(file.language).semantics.extension_methods
            && self.index::<IsExtension>(&[file.language.name(), "\0", member].concat()).0
    }
}
