//! Finds the files of a package or namespace, which need not be where its name suggests.

use goesred_grammars::Language;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::collect::usage;
use crate::model::{File, Root, paths};
use crate::resolve::{Companions, Context, Declaration, Entity, Index, Linker, Package};

/// The first of the languages that can call one another.
fn family(language: Language) -> Language {
    match language {
        Language::Kotlin | Language::Scala => Language::Java,
        other => other,
    }
}

fn is_kin(path: &str, language: Language) -> bool {
    Language::of_path(path).map(family) == Some(family(language))
}

/// The test and support files that code in `language` can call.
fn support<'p>(context: &Context<'p>, language: Language) -> impl Iterator<Item = &'p String> {
    let files = context.project.files().iter();
    files.filter(move |path| {
        is_kin(path, language) && context.modules(language).is_support(context, path)
    })
}

/// The files that are named after a class: those of the tests, or those of the product.
fn named_after(
    context: &Context,
    language: Language,
    class: &str,
    is_support: bool,
) -> Vec<String> {
    let is_wanted = |path: &&String| {
        is_kin(path, language) && context.modules(language).is_support(context, path) == is_support
    };
    context.files_with_stem(class).iter().filter(is_wanted).cloned().collect()
}

/// The production files that are named after this class.
pub fn production(context: &Context, language: Language, class: &str) -> Vec<String> {
    named_after(context, language, class, false)
}

/// A support file that is named after this class, in any package.
pub fn support_named(context: &Context, language: Language, class: &str) -> Option<String> {
    named_after(context, language, class, true).pop()
}

/// The test and support files of a package.
pub fn files_of(context: &Context, language: Language, package: &str) -> Vec<String> {
    struct ByPackage(FxHashMap<String, Vec<String>>);
    let all = context.memo(language.name(), || {
        let mut all: FxHashMap<String, Vec<String>> = FxHashMap::default();
        for path in support(context, language) {
            let package = context.index::<DeclaredPackage>(path);
            all.entry(package.0.clone()).or_default().push(path.clone());
        }
        ByPackage(all)
    });
    all.0.get(package).cloned().unwrap_or_default()
}

/// The package of the file at a path.
#[derive(Hash)]
pub struct DeclaredPackage(String);

impl Index for DeclaredPackage {
    fn build(context: &Context, path: &str) -> Self {
        DeclaredPackage(declared_package(&context.project.text(path).unwrap_or_default()))
    }
}

/// Reads the package from a file's header, without parsing the file.
fn declared_package(text: &str) -> String {
    fn clause(line: &str) -> Option<&str> {
        let is_name = |letter: char| letter.is_alphanumeric() || "._`".contains(letter);
        let rest = line.strip_prefix("package ").or(line.strip_prefix("namespace "))?;
        rest.trim_start().split(|letter| !is_name(letter)).next().filter(|name| *name != "object")
    }
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let clauses = lines.filter(|line| !matches!(*line, "" | "{")).map(clause);
    // Scala chains its clauses, and C# nests them.
    let chained: Vec<&str> = clauses.skip_while(Option::is_none).map_while(|it| it).collect();
    chained.join(".").replace('`', "")
}

/// A file's own package, and those that it imports whole.
pub fn companions<'p>(context: &Context<'p>, file: File<'p>) -> Companions<'p> {
    let imported = file.facts.imported_whole.iter().map(|module| module.text.as_str());
    let mut seen = FxHashSet::default();
    let names =
        [file.facts.package.as_str()].into_iter().chain(imported).filter(|it| seen.insert(*it));
    let packages = names.map(|name| Package::named(context, family(file.language), name));
    Companions { packages: packages.collect(), files: Vec::new() }
}

/// The class of this name, or the files of this package that declare what `from` imports by name.
/// A package that is imported whole is searched through [`companions`] instead.
pub fn module<'p>(linker: &Linker<'_, 'p>, from: File<'p>, name: &str) -> Option<Entity<'p>> {
    let context = linker.context;
    let imports = from.facts.names.0.iter().map(|member| &member.value);
    let imports = imports.filter(|it| it.root == Root::Module && it.root_name() == name);
    let mut files: Vec<String> = Vec::new();
    for member in imports.map(|import| import.name()) {
        files.extend(
            declaring(context, from, name, member).into_iter().map(|it| it.path.to_owned()),
        );
    }
    if !files.is_empty() {
        return Some(Entity::Module(files.into()));
    }
    name.match_indices('.').rev().find_map(|(dot, _)| {
        let mut members = name[dot + 1..].split('.');
        let class = members.next()?;
        let file = *declaring(context, from, &name[..dot], class).first()?;
        let outermost = linker.named_in(file, class)?;
        Some(members.fold(outermost, |outer, member| linker.member(outer, member)))
    })
}

/// The support files of `package` that declare `name` at their top level, the nearest first.
fn declaring<'p>(context: &Context<'p>, from: File, package: &str, name: &str) -> Vec<File<'p>> {
    const MOST_FILES: usize = 32;
    // A file of the class's own name saves parsing the rest of its package.
    let mut paths = named_after(context, from.language, name, true);
    paths.retain(|path| context.index::<DeclaredPackage>(path).0 == package);
    paths.sort_by_cached_key(|path| std::cmp::Reverse(paths::shared_length(path, from.path)));
    if paths.is_empty() {
        let package = Package::named(context, family(from.language), package);
        let found = package.declaring(Declaration::TopLevel, name, from.path);
        paths.extend(found.take(MOST_FILES).map(String::from));
    }
    let files = paths.iter().take(MOST_FILES).filter_map(|path| context.project.file(path));
    let declares =
        |file: &File| file.facts.names.named(name).iter().any(|it| it.value.root != Root::Module);
    files.filter(declares).collect()
}

/// Whether a class is named anywhere in the tests but in its own declaration.
pub fn is_used(context: &Context, file: File, class: &str) -> bool {
    file.facts.mentions(class) || usage::is_named_elsewhere(context, file, &[class])
}
