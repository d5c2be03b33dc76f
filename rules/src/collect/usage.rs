//! Whether a name is used, going by the text alone, so that a string or a macro counts too.

use std::hash::BuildHasher;
use std::sync::Arc;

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
        let (all, kin) = (test_code(context, family, share), || kin_in(context, family, share));
        let has_words = words(name).all(|word| all.0.is_spelled_outside(path, word));
        IsNamed(has_words && (words(name).eq([name]) || kin().any(spells_it)))
    }
}

/// Whether test code spells the name of a helper in a file other than its own and that of `test`.
pub(crate) fn has_other_users(context: &Context, test: File, helper: File, name: &str) -> bool {
    let key = [test.path, helper.path, name].join("\0");
    is_repeated(context, helper, name) || context.index::<HasOtherUsers>(&key).0
}

/// The key is two paths and a name, with NULs between them.
#[derive(Hash)]
pub(crate) struct HasOtherUsers(bool);

impl Index for HasOtherUsers {
    fn build(context: &Context, key: &str) -> Self {
        let (known, name) = key.rsplit_once('\0').unwrap_or_default();
        let is_other = |path: &str| known.split('\0').all(|known| known != path);
        let spells_it =
            |share| test_code(context, family_of(known), share).0.spellers(name).any(is_other);
        HasOtherUsers((0..SHARES).any(spells_it))
    }
}

struct TestCode(Words);

fn test_code(context: &Context, family: Option<Language>, share: u64) -> Arc<TestCode> {
    let label = format!("{} {share}", family.map_or("", Language::name));
    context.memo(&label, || TestCode(Words::of(context, kin_in(context, family, share))))
}

/// One share of the test code of a family of languages.
fn kin_in<'a>(
    context: &'a Context,
    family: Option<Language>,
    share: u64,
) -> impl Iterator<Item = &'a String> {
    context.project.files().iter().filter(move |path| {
        FxBuildHasher.hash_one(path) % SHARES == share
            && family_of(path) == family
            && is_test_code(context, path)
    })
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
