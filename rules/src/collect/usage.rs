//! Whether a name is used, going by the text alone, so that a string or a macro counts too.

use goesred_grammars::Language;
use rustc_hash::FxHashSet;

use crate::guesses::folders;
use crate::model::{File, paths};
use crate::resolve::{Context, Index, Words, words};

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
    let is_named = |name: &&str| context.index::<IsNamed>(&[file.path, "\0", name].concat()).0;
    names.iter().any(is_named)
}

/// Whether other test code spells a name. The key is a path, a NUL and the name.
#[derive(Hash)]
pub(crate) struct IsNamed(bool);

impl Index for IsNamed {
    fn build(context: &Context, key: &str) -> Self {
        const FEW_NEIGHBOURS: usize = 32;
        let (path, name) = key.split_once('\0').unwrap_or_default();
        let family = family_of(path);
        let is_kin = |it: &&String| family_of(it) == family && is_test_code(context, it);
        let spells_it = |other: &String| {
            other != path && context.project.text(other).is_some_and(|text| spells(&text, name))
        };
        // A user is most often near, and is then found without a walk of the whole tree.
        let folder = paths::folder(path);
        let beside = context.project.files_in(folder).unwrap_or_default().iter();
        let beside = Vec::from_iter(beside.take(FEW_NEIGHBOURS).map(|it| paths::join(folder, it)));
        let is_spelled_afar = || {
            struct TestCode(Words);
            let kin = || context.project.files().iter().filter(is_kin);
            let all = context
                .memo(family.map_or("", Language::name), || TestCode(Words::of(context, kin())));
            let has_words = words(name).all(|word| all.0.is_spelled_outside(path, word));
            has_words && (words(name).eq([name]) || kin().any(spells_it))
        };
        IsNamed(
            !name.is_empty() && (beside.iter().filter(is_kin).any(spells_it) || is_spelled_afar()),
        )
    }
}

/// By its path alone, unless its build says which files are for tests.
fn is_test_code(context: &Context, path: &str) -> bool {
    let is_by_package = matches!(family_of(path), Some(Language::Java));
    folders::suggests_test_support(path) || is_by_package && context.is_support(path)
}

/// The first of the languages that can use what the file at `path` declares.
fn family_of(path: &str) -> Option<Language> {
    use Language::*;
    Language::of_path(path).map(|language| match language {
        Kotlin | Scala => Java,
        TypeScript => JavaScript,
        Cpp => C,
        other => other,
    })
}
