//! Finds a name among the many modules that one file passes on, without trying each.

use goesred_grammars::Text;

use super::Context;
use super::index::Index;
use crate::model::{File, Reference, Root};

/// Up to this many modules are simply tried in turn.
const FEW: usize = 8;

/// Which of the modules that a file imports whole may have which name. The key is the file's path.
#[derive(Default, Hash)]
pub(super) struct Barrel {
    /// Sorted, each with the position of its module.
    names: Vec<(Text, usize)>,
    /// The positions of the modules that may have any name.
    open: Vec<usize>,
}

impl Index for Barrel {
    fn build(context: &Context, path: &str) -> Barrel {
        let mut barrel = Barrel::default();
        let Some(file) = context.project.file(path) else { return barrel };
        for (position, module) in file.facts.imported_whole.iter().enumerate() {
            let Some(plain) = plain_module(context, file, module) else {
                barrel.open.push(position);
                continue;
            };
            barrel.names.extend(plain.facts.names.0.iter().map(|it| (it.name.clone(), position)));
        }
        barrel.names.sort_unstable();
        barrel
    }
}

/// The file of a support module that has no names but its own.
fn plain_module<'p>(context: &Context<'p>, from: File<'p>, module: &Reference) -> Option<File<'p>> {
    let name = (module.root == Root::Module && module.is_bare()).then(|| module.root_name())?;
    let path = context.modules(from.language).plain_file(context, from.path, name)?;
    let file = context.is_support(&path).then(|| context.project.file(&path))??;
    let facts = file.facts;
    (facts.imported_whole.is_empty() && facts.names.named("default").is_empty()).then_some(file)
}

/// The modules that `file` imports whole and that may have `name`, in order.
pub(super) fn suppliers<'p>(
    context: &Context<'p>,
    file: File<'p>,
    name: &str,
) -> Vec<&'p Reference> {
    let whole = &file.facts.imported_whole;
    if whole.len() <= FEW || !context.modules(file.language).has_plain_files() {
        return whole.iter().collect();
    }
    let barrel = context.index::<Barrel>(file.path);
    let start = barrel.names.partition_point(|it| it.0.as_str() < name);
    let named = barrel.names[start..].iter().take_while(|it| it.0 == name).map(|it| it.1);
    let mut positions: Vec<usize> = named.chain(barrel.open.iter().copied()).collect();
    positions.sort_unstable();
    positions.dedup();
    positions.into_iter().map(|position| &whole[position]).collect()
}
