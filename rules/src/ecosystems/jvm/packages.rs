//! Finds the files of a package or namespace, which need not be where its name suggests.

use std::sync::Arc;

use goesred_grammars::Language;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{File, Root, paths};
use crate::resolve::{Context, Entity, Linker};

/// The source files of the languages that can call one another.
#[derive(Default)]
pub struct Packages {
    /// The test and support files of each package.
    support: FxHashMap<String, Vec<String>>,
    /// A test or support file for each stem.
    support_by_stem: FxHashMap<String, String>,
    /// The production files by their stem, which is most often the name of a class.
    production: FxHashMap<String, Vec<String>>,
}

impl Packages {
    pub fn of(context: &Context, language: Language) -> Arc<Packages> {
        let family: &[Language] = match language {
            Language::CSharp => &[Language::CSharp],
            _ => &[Language::Java, Language::Kotlin, Language::Scala],
        };
        context.memo(family[0].name(), || {
            let mut packages = Packages::default();
            for path in context.project.files() {
                let Some(language) = Language::of_path(path).filter(|it| family.contains(it))
                else {
                    continue;
                };
                let files = if context.modules(language).is_support(context, path) {
                    packages.support_by_stem.insert(paths::stem(path).to_owned(), path.clone());
                    let text = context.project.text(path).unwrap_or_default();
                    packages.support.entry(declared_package(&text))
                } else {
                    packages.production.entry(paths::stem(path).to_owned())
                };
                files.or_default().push(path.clone());
            }
            packages
        })
    }

    /// The production files that are named after this class.
    pub fn production(&self, class: &str) -> &[String] {
        self.production.get(class).map_or(&[], Vec::as_slice)
    }

    /// A support file that is named after this class, in any package.
    pub fn support_named(&self, class: &str) -> Option<&str> {
        self.support_by_stem.get(class).map(String::as_str)
    }

    fn support(&self, package: &str) -> &[String] {
        self.support.get(package).map_or(&[], Vec::as_slice)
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

/// Several modules of a build may use the same names, and the nearest is the likeliest.
fn nearest_first<'a>(paths: impl Iterator<Item = &'a String>, from: &str) -> Vec<&'a String> {
    let shared = |path: &str| path.bytes().zip(from.bytes()).take_while(|(a, b)| a == b).count();
    let mut paths: Vec<&String> = paths.collect();
    paths.sort_by_cached_key(|path| std::cmp::Reverse(shared(path)));
    paths
}

/// The support files of a file's own package, and of those that it imports whole.
pub fn companions<'p>(context: &Context<'p>, file: File<'p>) -> Vec<File<'p>> {
    let packages = Packages::of(context, file.language);
    let imported = file.facts.imported_whole.iter().map(|module| module.text.as_str());
    let mut seen = FxHashSet::default();
    let names =
        [file.facts.package.as_str()].into_iter().chain(imported).filter(|it| seen.insert(*it));
    let paths = names.flat_map(|name| nearest_first(packages.support(name).iter(), file.path));
    paths.filter_map(|path| context.project.file(path)).collect()
}

/// The class of this name, or the files of this package that declare what `from` imports by name.
/// A package that is imported whole is searched through [`companions`] instead.
pub fn module<'p>(linker: &Linker<'_, 'p>, from: File<'p>, name: &str) -> Option<Entity<'p>> {
    let context = linker.context;
    let packages = Packages::of(context, from.language);
    let imports = from.facts.names.0.iter().map(|member| &member.value);
    let imports = imports.filter(|it| it.root == Root::Module && it.root_name() == name);
    let mut files: Vec<String> = Vec::new();
    for member in imports.map(|import| import.name()) {
        files
            .extend(declaring(context, &packages, from, name, member).map(|it| it.path.to_owned()));
    }
    if !files.is_empty() {
        return Some(Entity::Module(files.into()));
    }
    name.match_indices('.').rev().find_map(|(dot, _)| {
        let mut members = name[dot + 1..].split('.');
        let class = members.next()?;
        let file = declaring(context, &packages, from, &name[..dot], class).next()?;
        let outermost = linker.named_in(file, class)?;
        Some(members.fold(outermost, |outer, member| linker.member(outer, member)))
    })
}

/// The support files of `package` that declare `name` at their top level.
fn declaring<'p>(
    context: &Context<'p>,
    packages: &Packages,
    from: File,
    package: &str,
    name: &str,
) -> impl Iterator<Item = File<'p>> {
    let candidates = packages.support(package);
    let is_named = |path: &&String| paths::stem(path) == name;
    let has_own_file = candidates.iter().any(|path| is_named(&path));
    let paths =
        nearest_first(candidates.iter().filter(|path| !has_own_file || is_named(path)), from.path);
    let files = paths.into_iter().filter_map(|path| context.project.file(path));
    files.filter(move |file| {
        file.facts.names.named(name).iter().any(|it| it.value.root != Root::Module)
    })
}

/// Whether a class is named anywhere in the tests but in its own declaration.
pub fn is_used(context: &Context, file: File, class: &str) -> bool {
    let count = |path: &str| context.project.text(path).map_or(0, |text| count_word(&text, class));
    let packages = Packages::of(context, file.language);
    let mut others =
        packages.support(&file.facts.package).iter().chain(packages.support.values().flatten());
    file.facts.mentions(class) || others.any(|path| path != file.path && count(path) > 0)
}

/// How often `word` stands in `text` as a whole name.
pub fn count_word(text: &str, word: &str) -> usize {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let is_whole = |at: &usize| {
        !text[..*at].ends_with(is_letter) && !text[at + word.len()..].starts_with(is_letter)
    };
    text.match_indices(word).map(|(at, _)| at).filter(is_whole).count()
}
