//! Whether a name is used, going by the text alone, so that a string or a macro counts too.

use goesred_grammars::Language;
use rustc_hash::FxHashSet;

use crate::guesses::folders;
use crate::model::{File, paths};
use crate::resolve::{Context, Index, words};

fn spells(text: &str, name: &str) -> bool {
    let is_letter = |it: char| it.is_alphanumeric() || it == '_';
    memchr::memmem::find_iter(text.as_bytes(), name).any(|at| {
        !text[..at].ends_with(is_letter) && !text[at + name.len()..].starts_with(is_letter)
    })
}

/// Whether a file spells a name more than once, so that what it names may be a helper.
pub(crate) fn is_repeated(context: &Context, file: File, name: &str) -> bool {
    struct Repeated(FxHashSet<String>);
    let repeated = context.memo(file.path, || {
        let text = context.project.text(file.path).unwrap_or_default();
        let mut seen = FxHashSet::default();
        let repeated: FxHashSet<&str> = words(&text).filter(|word| !seen.insert(*word)).collect();
        Repeated(repeated.into_iter().map(String::from).collect())
    });
    // A name in backticks may be several words.
    match words(name).eq([name]) {
        true => repeated.0.contains(name),
        false => context.project.text(file.path).is_some_and(|it| it.matches(name).count() > 1),
    }
}

/// Whether the test code in any other file spells one of `names`.
pub(crate) fn is_named_elsewhere(context: &Context, file: File, names: &[&str]) -> bool {
    context.index::<NamedElsewhere>(&format!("{}\0{}", file.path, names.join("\0"))).0
}

/// The key is a file's path and the names, with NULs between them.
#[derive(Hash)]
pub(crate) struct NamedElsewhere(bool);

impl Index for NamedElsewhere {
    fn build(context: &Context, key: &str) -> Self {
        use Language::*;
        let (own, names) = key.split_once('\0').unwrap_or_default();
        let family = |path: &str| match Language::of_path(path) {
            Some(Kotlin | Scala) => Some(Java),
            Some(TypeScript) => Some(JavaScript),
            Some(Cpp) => Some(C),
            other => other,
        };
        let is_kin = |path: &&String| {
            *path != own && family(path) == family(own) && folders::suggests_test_support(path)
        };
        let spells_one = |path: &String| {
            let text = context.project.text(path).unwrap_or_default();
            names.split('\0').any(|name| !name.is_empty() && spells(&text, name))
        };
        // A user is most often near, and is then found without a walk of the whole tree.
        let folder = paths::folder(own);
        let beside = context.project.files_in(folder).unwrap_or_default().iter();
        let beside: Vec<String> = beside.map(|name| paths::join(folder, name)).collect();
        let is_far = |path: &&String| paths::folder(path) != folder;
        NamedElsewhere(
            beside.iter().filter(is_kin).any(spells_one)
                || context.project.files().iter().filter(is_far).filter(is_kin).any(spells_one),
        )
    }
}
