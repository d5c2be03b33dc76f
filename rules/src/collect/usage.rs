//! Whether a name is used, going by the text alone, so that a string or a macro counts too.

use std::hash::BuildHasher;

use goesred_grammars::Language;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::guesses::folders;
use crate::model::{File, paths};
use crate::resolve::{Context, Index, Words, spells, words};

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
    let is_named = |name: &str| {
        // A user is most often near, and is then found without a walk of the whole tree.
        let mut parts =
            ["near".to_owned()].into_iter().chain((0..SHARES).map(|share| share.to_string()));
        parts.any(|part| context.index::<IsNamed>(&[&part, file.path, name].join("\0")).0)
    };
    names.iter().any(|name| !name.is_empty() && is_named(name))
}

/// The test code is searched in this many shares, so that after an edit only one is read again.
const SHARES: u64 = 16;

/// Whether some other test code spells a name. The key is `near` or the number of a share, a path
/// and the name, with NULs between them.
#[derive(Hash)]
pub(crate) struct IsNamed(bool);

impl Index for IsNamed {
    fn build(context: &Context, key: &str) -> Self {
        const FEW_NEIGHBOURS: usize = 32;
        let (part, key) = key.split_once('\0').unwrap_or_default();
        let (path, name) = key.split_once('\0').unwrap_or_default();
        let family = family_of(path);
        let is_kin = |other: &&String| family_of(other) == family && is_test_code(context, other);
        let spells_it = |other: &String| {
            other != path && context.project.text(other).is_some_and(|text| spells(&text, name))
        };
        let Ok(share) = part.parse::<u64>() else {
            let folder = paths::folder(path);
            let beside = context.project.files_in(folder).unwrap_or_default().iter();
            let beside = beside.take(FEW_NEIGHBOURS).map(|other| paths::join(folder, other));
            return IsNamed(Vec::from_iter(beside).iter().filter(is_kin).any(spells_it));
        };
        struct TestCode(Words);
        let is_in_share = |other: &&String| FxBuildHasher.hash_one(other) % SHARES == share;
        let kin = || context.project.files().iter().filter(is_in_share).filter(is_kin);
        let label = format!("{} {share}", family.map_or("", Language::name));
        let all = context.memo(&label, || TestCode(Words::of(context, kin())));
        let has_words = words(name).all(|word| all.0.is_spelled_outside(path, word));
        IsNamed(has_words && (words(name).eq([name]) || kin().any(spells_it)))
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
