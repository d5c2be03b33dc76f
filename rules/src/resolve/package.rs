//! Files that share their top-level names, indexed once for all who see them.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use goesred_grammars::{ClassForm, Language, Text};

use super::index::Index;
use super::{Context, FunctionRef, Linker, names, namesakes};
use crate::model::{File, FunctionForm, paths};

/// What a file may have under a name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Declaration {
    TopLevel,
    /// A declaration that adds members to a class.
    Part,
    /// A function that could be called on an object.
    Method,
    /// The same, declared outside that object's type.
    Extension,
    /// A function at any depth that belongs to no class.
    FreeFunction,
}

/// It says only which file has what, so it stays the same while their bodies are edited.
#[derive(Hash)]
pub(crate) struct Package {
    /// Sorted.
    paths: Vec<String>,
    /// Sorted, each with the position of its file in `paths`.
    declarations: Vec<(Declaration, Text, u32)>,
}

impl Index for Package {
    fn build(context: &Context, key: &str) -> Package {
        let (language, name) = key.split_once('\0').unwrap_or_default();
        let language = Language::ALL.iter().find(|it| it.name() == language);
        let mut paths: Vec<String> = language
            .into_iter()
            .flat_map(|it| context.modules(*it).files_of(context, name))
            .collect();
        paths.sort_unstable();
        paths.dedup();
        let mut declarations = Vec::new();
        for position in own_share_first(paths.len()) {
            let Some(file) = context.project.file(&paths[position]) else { continue };
            let mut add =
                |kind, name: &Text| declarations.push((kind, name.clone(), position as u32));
            for member in file.facts.names.0.iter().filter(|it| names::is_declaration(it)) {
                add(Declaration::TopLevel, &member.name);
            }
            for class in file.facts.classes.iter().filter(|it| it.form != ClassForm::Type) {
                add(Declaration::Part, &class.name);
            }
            for (name, method) in namesakes::methods_in(context, file) {
                let is_extension = method.facts().is_extension;
                add(if is_extension { Declaration::Extension } else { Declaration::Method }, name);
            }
            for function in FunctionRef::all_in(file).filter(|it| is_free(*it)) {
                add(Declaration::FreeFunction, &function.facts().name);
            }
        }
        declarations.sort_unstable();
        declarations.dedup();
        Package { paths, declarations }
    }
}

/// Every position below `count`, in an order of this thread's own. Threads often want one package
/// at once, and in the same order they would all wait while one of them parses each file.
fn own_share_first(count: usize) -> impl Iterator<Item = usize> {
    let (thread, threads) = match rayon::current_thread_index() {
        Some(thread) => (thread, rayon::current_num_threads()),
        None => (0, 1),
    };
    (thread..threads).chain(0..thread).flat_map(move |first| (first..count).step_by(threads))
}

/// Whether it is a [`Declaration::FreeFunction`].
pub(crate) fn is_free(function: FunctionRef) -> bool {
    function.facts().form == FunctionForm::Plain && function.class().is_none()
}

impl Package {
    /// The package that [`Modules::files_of`](super::Modules::files_of) knows by this name.
    pub fn named(context: &Context, language: Language, name: &str) -> Arc<Package> {
        context.index(&[language.name(), "\0", name].concat())
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.paths.binary_search_by(|it| it.as_str().cmp(path)).is_ok()
    }

    /// The files that have such a declaration. Several modules of a build may use the same names,
    /// so those nearest to `from` come first.
    pub fn declaring<'a>(
        &'a self,
        kind: Declaration,
        name: &str,
        from: &'a str,
    ) -> impl Iterator<Item = &'a str> + use<'a> {
        let all = &self.declarations;
        let start = all.partition_point(|it| (it.0, it.1.as_str()) < (kind, name));
        let is_it = |it: &(Declaration, Text, u32)| it.0 == kind && it.1 == name;
        let is_there = all.get(start).is_some_and(is_it);
        let length = if is_there { all[start..].partition_point(is_it) } else { 0 };
        let path = |it: &(Declaration, Text, u32)| self.paths[it.2 as usize].as_str();
        nearest_first(&all[start..start + length], path, from)
    }
}

/// The paths of `sorted`, those that share most of their start with `from` first. Only those that
/// are taken cost any time.
fn nearest_first<'a, T>(
    sorted: &'a [T],
    path: impl Fn(&T) -> &'a str + Copy,
    from: &'a str,
) -> impl Iterator<Item = &'a str> {
    let shared = move |it: &'a T| paths::shared_length(path(it), from);
    let middle = sorted.partition_point(|it| path(it) < from);
    let mut given: Range<usize> = middle..middle;
    let rings = std::iter::from_fn(move || {
        let neighbours = sorted[..given.start].last().into_iter().chain(sorted.get(given.end));
        let prefix = &from.as_bytes()[..neighbours.map(shared).max()?];
        let start = sorted.partition_point(|it| path(it).as_bytes() < prefix);
        let end =
            start + sorted[start..].partition_point(|it| path(it).as_bytes().starts_with(prefix));
        let inner = std::mem::replace(&mut given, start..end);
        Some(sorted[start..inner.start].iter().chain(&sorted[inner.end..end]))
    });
    rings.flatten().map(path)
}

/// The support code whose top-level names a file sees without importing them.
#[derive(Default)]
pub(crate) struct Companions<'p> {
    /// What many files see alike, and so is indexed. It is searched first.
    pub packages: Vec<Arc<Package>>,
    /// What is particular to the one file, and so is searched file by file.
    pub files: Vec<File<'p>>,
}

impl<'p> Linker<'_, 'p> {
    pub(super) fn surroundings(&self, file: File<'p>) -> Rc<Companions<'p>> {
        if let Some(known) = self.companions.borrow().get(&file) {
            return known.clone();
        }
        let found = Rc::new(self.context.modules(file.language).companions(self.context, file));
        self.companions.borrow_mut().insert(file, found.clone());
        found
    }

    /// All the companions of `file`. To find a name among them, use [`Linker::companions_with`].
    pub fn companions(&self, file: File<'p>) -> Vec<File<'p>> {
        let companions = self.surroundings(file);
        let paths = companions.packages.iter().flat_map(|package| &package.paths);
        let indexed = paths.filter_map(|path| self.context.project.file(path));
        indexed.chain(companions.files.iter().copied()).collect()
    }

    /// The companions of `file` that may have such a declaration: `most` from its packages at the
    /// most, and then all the others.
    pub fn companions_with(
        &self,
        file: File<'p>,
        kind: Declaration,
        name: &str,
        most: usize,
    ) -> Vec<File<'p>> {
        let companions = self.surroundings(file);
        let paths = companions.packages.iter().flat_map(|it| it.declaring(kind, name, file.path));
        let indexed = paths.take(most).filter_map(|path| self.context.project.file(path));
        indexed.chain(companions.files.iter().copied()).collect()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn threads_start_on_different_files_and_each_reads_them_all() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        for count in 0..8 {
            let orders = pool.broadcast(|_| Vec::from_iter(super::own_share_first(count)));
            for (thread, mut order) in orders.into_iter().enumerate() {
                assert!(thread >= count || order[0] == thread);
                order.sort_unstable();
                assert_eq!(order, Vec::from_iter(0..count));
            }
        }
    }

    #[test]
    fn the_nearest_paths_come_first_and_equally_near_ones_in_order() {
        let sorted = ["a/a", "a/b/a", "a/b/c", "a/b/d", "a/c", "b", "b/a/é", "b/a/ê", "c"];
        for from in sorted.into_iter().chain(["", "a/b/b", "b/a/è", "z"]) {
            let shared = |it: &str| super::paths::shared_length(it, from);
            let mut expected = sorted.to_vec();
            expected.sort_by_key(|it| std::cmp::Reverse(shared(it)));
            assert_eq!(Vec::from_iter(super::nearest_first(&sorted, |it| *it, from)), expected);
        }
    }
}
