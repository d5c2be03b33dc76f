//! Values that can be built again from their key alone.
//!
//! When what an index was built from changes, a later scan builds it again. If it comes out the
//! same, the judgements that used it still hold. So an edit reaches only the tests that it matters to.

use std::any::{Any, type_name};
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Context;
use super::barrel::Barrel;
use super::extensions::{Extensions, IsExtension};
use super::own_names::IsOwnName;
use super::package::Package;
use super::spellers::Spellers;
use crate::model::paths;

/// A language lists those that it defines in [`Languages`](super::Languages).
pub(crate) trait Index: Any + Hash + Send + Sync {
    fn build(context: &Context, key: &str) -> Self;
}

/// Builds one type of index.
pub(crate) struct Recipe {
    name: fn() -> &'static str,
    pub(super) build: fn(&Context, &str),
}

impl Recipe {
    pub const fn of<T: Index>() -> Recipe {
        Recipe { name: type_name::<T>, build: |context, key| _ = context.index::<T>(key) }
    }

    /// The name of the type, without its module.
    pub(super) fn name(&self) -> &'static str {
        (self.name)().rsplit(':').next().unwrap_or_default()
    }
}

impl Context<'_> {
    pub(super) fn recipe(&self, name: &str) -> Option<&'static Recipe> {
        const COMMON: &[Recipe] = &[
            Recipe::of::<Contains>(),
            Recipe::of::<WithStem>(),
            Recipe::of::<Package>(),
            Recipe::of::<Barrel>(),
            Recipe::of::<IsOwnName>(),
            Recipe::of::<IsExtension>(),
            Recipe::of::<Extensions>(),
            Recipe::of::<Spellers>(),
        ];
        COMMON.iter().chain(self.languages.indexes).find(|recipe| recipe.name() == name)
    }
}

/// Whether a file holds any of some texts. The key is its path and those, with NULs between them.
#[derive(Hash)]
pub(super) struct Contains(pub bool);

impl Index for Contains {
    fn build(context: &Context, key: &str) -> Self {
        let mut parts = key.split('\0');
        let text = parts.next().and_then(|path| context.project.text(path));
        Contains(text.is_some_and(|text| {
            parts.any(|needle| memchr::memmem::find(text.as_bytes(), needle.as_bytes()).is_some())
        }))
    }
}

/// The files of one stem.
#[derive(Hash)]
pub(super) struct WithStem(pub Arc<[String]>);

impl Index for WithStem {
    fn build(context: &Context, stem: &str) -> Self {
        struct ByStem(FxHashMap<String, Vec<String>>);
        let all = context.memo("", || {
            let mut all: FxHashMap<String, Vec<String>> = FxHashMap::default();
            for path in context.project.files() {
                all.entry(paths::stem(path).to_owned()).or_default().push(path.clone());
            }
            ByStem(all)
        });
        WithStem(all.0.get(stem).map(|paths| paths[..].into()).unwrap_or_default())
    }
}
