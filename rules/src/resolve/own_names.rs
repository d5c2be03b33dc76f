//! The names by which the project's own code could be imported.

use goesred_grammars::Language;
use rustc_hash::FxHashSet;

use super::Context;
use super::index::Index;
use crate::guesses::folders;
use crate::model::paths;

/// Whether the key is such a name. The empty key asks whether there is any such code.
#[derive(Hash)]
pub(super) struct IsOwnName(bool);

impl Index for IsOwnName {
    fn build(context: &Context, name: &str) -> Self {
        struct Names(FxHashSet<String>);
        let all = context.memo("", || {
            let mut names = FxHashSet::default();
            for path in
                context.project.files().iter().filter(|it| !folders::suggests_test_support(it))
            {
                if paths::name(path) == "package.json" {
                    let manifest =
                        context.project.text(path).and_then(|it| serde_json::from_str(&it).ok());
                    let manifest: serde_json::Value = manifest.unwrap_or_default();
                    names.extend(
                        manifest["name"].as_str().filter(|it| !it.is_empty()).map(String::from),
                    );
                } else if matches!(
                    Language::of_path(path),
                    Some(Language::JavaScript | Language::TypeScript)
                ) {
                    // Only its package's name leads to such a file from outside.
                    names.insert(String::new());
                } else if Language::of_path(path).is_some() {
                    // A folder deep in the product is imported by a longer name.
                    let folders = paths::folder_names(path).take(2);
                    names.extend(folders.chain([paths::stem(path), ""]).map(String::from));
                }
            }
            Names(names)
        });
        IsOwnName(all.0.contains(name))
    }
}

impl Context<'_> {
    /// Whether there is any source file outside the tests.
    pub fn has_product(&self) -> bool {
        self.is_own_name("")
    }

    /// A library of such a name may be the product itself, as installed.
    pub fn is_own_name(&self, name: &str) -> bool {
        self.index::<IsOwnName>(name).0
    }
}
