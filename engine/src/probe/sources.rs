//! The production files of the copy, and which version of them is on disk.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use goesred_grammars::Language;
use goesred_grammars::mutation::{self, Mutant, Outline};

use super::Project;
use super::document::Unmutated;
use crate::files::{self, Disk, Listings};

/// Folders of code that is no part of the product, where they stand beside a manifest.
const SIDE_FOLDERS: &[&str] = &["examples", "benches", "benchmarks", "docs"];
const MANIFESTS: &[&str] = &["Cargo.toml", "package.json", "pyproject.toml", "setup.py", "go.mod"];
const BUILD_SCRIPTS: &[&str] = &["setup.py", "noxfile.py", "build.rs"];

pub(super) struct Source {
    pub path: String,
    pub outline: Outline,
    /// The number of its first scope, counting through all files.
    pub first_scope: usize,
    /// Whether it was asked to be mutated.
    pub is_target: bool,
}

/// A mutant, by the index of its file and its index there.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Site {
    pub file: usize,
    pub index: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Version<'a> {
    Original,
    Harmless,
    /// Recording to the file at this path.
    Traced(&'a str),
    Mutated(Site),
}

/// Dropping this puts the original text back.
pub(super) struct Sources<'a> {
    root: &'a Path,
    /// By path.
    pub files: Vec<Source>,
    pub unmutated: Vec<Unmutated>,
    changed: RefCell<Vec<usize>>,
    generation: Cell<u64>,
    is_traced: Cell<bool>,
}

impl<'a> Sources<'a> {
    /// The production code in the languages of `tests`. No `targets` means all of it.
    pub fn find(project: &Project<'a>, tests: &[&str], targets: &[String]) -> Result<Sources<'a>> {
        let store = Disk { root: project.copy.to_owned() };
        let listings = Listings::new(&store, targets);
        let mut languages: Vec<_> = tests.iter().filter_map(|it| family(it)).collect();
        languages.dedup();
        let mut paths = Vec::new();
        for (folder, listing) in listings.walk("") {
            for path in listing.files.iter().map(|name| files::join(&folder, name)) {
                if family(&path).is_some_and(|it| languages.contains(&it))
                    && mutation::has_mutants(&path)
                    && (targets.contains(&path) || is_product(project, &path))
                {
                    paths.push(path);
                }
            }
        }
        paths.sort();
        let is_target =
            |path: &str| targets.is_empty() || targets.iter().any(|it| files::is_within(path, it));
        let (mut outlines, mut unmutated) = (BTreeMap::new(), Vec::new());
        for (answer, path) in super::outlines::of(project.copy, &paths)?.into_iter().zip(paths) {
            match answer {
                Ok(outline) => _ = outlines.insert(path, outline),
                Err(reason) if is_target(&path) => unmutated.push(Unmutated { path, reason }),
                Err(_) => {}
            }
        }
        let test_modules: Vec<String> =
            outlines.iter().flat_map(|(path, it)| test_modules(path, it)).collect();
        outlines.retain(|path, _| {
            !test_modules.iter().any(|it| files::is_within(path.trim_end_matches(".rs"), it))
        });

        let mut scopes = 0;
        let source = |(path, outline): (String, Outline)| {
            let first_scope = scopes;
            scopes += outline.scopes.len();
            Source { is_target: is_target(&path), path, outline, first_scope }
        };
        let files = outlines.into_iter().map(source).collect();
        Ok(Sources {
            root: project.copy,
            files,
            unmutated,
            changed: RefCell::default(),
            generation: Cell::new(0),
            is_traced: Cell::new(false),
        })
    }

    /// Whether this line of this file is production code.
    pub fn is_production(&self, path: &str, line: u32) -> bool {
        let found = self.files.binary_search_by(|it| it.path.as_str().cmp(path));
        found.is_ok_and(|at| !self.files[at].outline.test_lines.iter().any(|it| it.contains(&line)))
    }

    /// Every mutant of the targets, in source order.
    pub fn sites(&self) -> impl Iterator<Item = Site> {
        let targets = self.files.iter().enumerate().filter(|(_, it)| it.is_target);
        targets.flat_map(|(file, it)| {
            (0..it.outline.mutants.len()).map(move |index| Site { file, index })
        })
    }

    pub fn mutant(&self, site: Site) -> &Mutant {
        &self.files[site.file].outline.mutants[site.index]
    }

    pub fn scope_of(&self, site: Site) -> usize {
        self.files[site.file].first_scope + self.mutant(site).scope
    }

    pub fn file_of(&self, scope: usize) -> Option<&Source> {
        let file = self.files[..self.files.partition_point(|it| it.first_scope <= scope)].last()?;
        (scope < file.first_scope + file.outline.scopes.len()).then_some(file)
    }

    /// Changes whenever the files do, so that a runner knows when to build again.
    pub fn generation(&self) -> u64 {
        self.generation.get()
    }

    pub fn is_traced(&self) -> bool {
        self.is_traced.get()
    }

    pub fn write(&self, version: Version) -> Result<()> {
        self.is_traced.set(matches!(version, Version::Traced(_)));
        let mut texts = BTreeMap::new();
        for (index, Source { outline, first_scope, is_target, .. }) in self.files.iter().enumerate()
        {
            let text = match version {
                Version::Harmless if *is_target => outline.harmless(),
                Version::Traced(trace) if *is_target => outline.traced(*first_scope, trace),
                Version::Mutated(site) if site.file == index => outline.mutated(self.mutant(site)),
                _ => continue,
            };
            texts.insert(index, text);
        }
        for index in self.changed.replace(texts.keys().copied().collect()) {
            texts.entry(index).or_insert_with(|| self.files[index].outline.text.clone());
        }
        self.generation.set(self.generation.get() + u64::from(!texts.is_empty()));
        for (index, text) in texts {
            let path = self.root.join(&self.files[index].path);
            // A new file takes its place, since the old one may be read-only.
            let replace = || {
                let permissions = fs::metadata(&path)?.permissions();
                fs::remove_file(&path)?;
                fs::write(&path, text)?;
                fs::set_permissions(&path, permissions)
            };
            replace().with_context(|| format!("cannot write `{}`", path.display()))?;
        }
        Ok(())
    }
}

impl Drop for Sources<'_> {
    fn drop(&mut self) {
        self.write(Version::Original).ok();
    }
}

/// The language of a file, with TypeScript counted as the JavaScript that it runs with.
pub(super) fn family(path: &str) -> Option<Language> {
    Language::of_path(path)
        .map(|it| if it == Language::TypeScript { Language::JavaScript } else { it })
}

fn is_product(project: &Project, path: &str) -> bool {
    let name = files::split(path).1;
    let is_beside_manifest =
        |folder: &str| MANIFESTS.iter().any(|it| project.copy.join(folder).join(it).exists());
    let is_aside = ancestors(path).map(files::split).any(|(parent, name)| {
        name == "__mocks__" || (SIDE_FOLDERS.contains(&name) && is_beside_manifest(parent))
    });
    let is_tooling = name.starts_with('.')
        || [".config.", ".setup.", ".d.ts", ".min."].iter().any(|it| name.contains(it))
        || (BUILD_SCRIPTS.contains(&name) && is_beside_manifest(files::split(path).0));
    // Rust's tests share files with the product, and the outline keeps them apart.
    let is_test = family(path) != Some(Language::Rust)
        && project.evidence.files.binary_search_by(|it| it.path.as_str().cmp(path)).is_ok();
    !(is_aside || is_tooling || is_test || goesred_rules::suggests_test_support(path))
}

/// The folders that hold `path`, nearest first and the root last.
pub(super) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(files::split(path).0), |it| {
        (!it.is_empty()).then(|| files::split(it).0)
    })
}

/// The paths, without an extension, of the Rust modules that a file declares for tests only.
fn test_modules<'a>(path: &'a str, outline: &'a Outline) -> impl Iterator<Item = String> + 'a {
    let folder = match files::split(path) {
        (folder, "lib.rs" | "main.rs" | "mod.rs") => folder,
        _ => path.trim_end_matches(".rs"),
    };
    outline.test_modules.iter().map(move |name| files::join(folder, name))
}
