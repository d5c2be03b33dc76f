//! The files of the product that spell a name, and so may define it.

use std::sync::Arc;

use goesred_grammars::Language;

use super::Context;
use super::index::Index;
use crate::model::{File, paths};

/// The search covers the largest folder around a test that holds no more files than this.
const MOST_FILES: usize = 5_000;
/// A name that more files spell is looked for only in the first so many.
const MOST_SPELLERS: usize = 24;

/// The key is a test's path, a NUL, and the name.
#[derive(Hash)]
pub(super) struct Spellers(Arc<[String]>);

impl Index for Spellers {
    fn build(context: &Context, key: &str) -> Self {
        struct Texts(Vec<(String, String)>);
        let (test, name) = key.split_once('\0').unwrap_or_default();
        let is_small = |folder: &&str| context.files_under(folder).len() <= MOST_FILES;
        let Some(folder) = paths::ancestors(test).take_while(is_small).last() else {
            return Spellers(Arc::default());
        };
        let texts = context.memo(folder, || {
            let mut texts = Vec::new();
            for path in context.files_under(folder) {
                if Language::of_path(path).is_some() && context.role(path).may_be_product() {
                    texts.extend(context.project.text(path).map(|text| (path.clone(), text)));
                }
            }
            Texts(texts)
        });
        let finder = memchr::memmem::Finder::new(name);
        let spellers = texts.0.iter().filter(|(_, text)| finder.find(text.as_bytes()).is_some());
        Spellers(spellers.take(MOST_SPELLERS).map(|(path, _)| path.clone()).collect())
    }
}

impl Context<'_> {
    /// The product's files near `test` whose text holds `name`.
    pub fn product_files_spelling(&self, test: File, name: &str) -> Arc<[String]> {
        self.index::<Spellers>(&[test.path, "\0", name].concat()).0.clone()
    }
}
