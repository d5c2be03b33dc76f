//! The packages that tests load through their built output, such as a workspace's `dist` folder.
//! Each is built again from the source on disk, so its switches and its mutants get there too.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Mutex;

use anyhow::Result;
use serde_json::Value;

use super::package::manifest;
use crate::input::files;
use crate::running::executor::{Exit, Invocation};
use crate::running::locked;
use crate::running::toolchain::{Batch, Context, ancestors};

/// Where a build puts its output, if the manifest does not say.
const USUAL_OUTPUTS: &[&str] = &["dist", "build", "lib", "out"];
/// What is noted for a package that cannot be built here, and so is left as it is.
const GIVEN_UP: &str = "given up";

struct Package {
    folder: String,
    name: String,
    dependencies: Vec<String>,
    /// The folders of its built output, from the project's root. None if it has no build.
    outputs: Vec<String>,
}

/// A package comes after those that it depends on.
pub(super) struct Built(Vec<Package>);

impl Built {
    /// Those that the test files at `paths`, of the package in `folder`, may load.
    pub fn for_tests(context: &Context, folder: &str, paths: &[String]) -> Built {
        // A sandbox takes nothing from the repository's scripts.
        if context.tree.is_none() {
            return Built(Vec::new());
        }
        let sources = context.sources.production().iter();
        let mut folders: BTreeSet<&str> = sources.flat_map(|path| ancestors(path)).collect();
        folders.retain(|folder| context.project.copy.join(folder).join("package.json").is_file());
        let mut packages: Vec<Package> =
            folders.into_iter().map(|folder| Package::read(context, folder)).collect();
        packages.retain(|package| package.folder != folder);

        let (own, mut used) = (Package::read(context, folder), Vec::new());
        own.take_dependencies(&mut packages, &mut used);
        if !own.outputs.is_empty() && paths.iter().any(|path| own.is_imported_by(context, path)) {
            used.push(own);
        }
        used.retain(|package| !package.outputs.is_empty());
        Built(used)
    }

    pub fn holds(&self, path: &str) -> bool {
        let mut outputs = self.0.iter().flat_map(|package| &package.outputs);
        outputs.any(|output| files::is_within(path, output))
    }

    /// Builds the packages that are out of date. Gives a batch only if the source does not build.
    pub fn refresh(&self, context: &Context) -> Result<Option<Batch>> {
        // The runners of several packages may share one that is built.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let Some(tree) = context.tree.filter(|_| !self.0.is_empty()) else { return Ok(None) };
        let _turn = locked(&ONE_AT_A_TIME);
        let original = context.project.executor.original().unwrap_or(context.project.copy);
        for (index, Package { folder, .. }) in self.0.iter().enumerate() {
            // A bundle may hold the packages before it.
            let digest = |root| digest(context, root, &self.0[..=index]);
            let source = digest(context.project.copy);
            let note = context.in_scratch(&format!("built-{}", blake3::hash(folder.as_bytes())));
            let earlier = fs::read_to_string(&note).ok();
            let built_from = earlier.clone().unwrap_or_else(|| digest(original));
            if built_from == source || built_from == GIVEN_UP {
                continue;
            }
            tree.restore()?;
            let build = context.project.executor.execute(&Invocation {
                is_build: true,
                time_limit: context.time_left(),
                ..Invocation::of("npm", &["run", "--silent", "build"], folder)
            })?;
            if build.exit == Exit::Code(0) {
                tree.keep(|_| true)?;
                fs::write(note, source)?;
                continue;
            }
            tree.restore()?;
            if earlier.is_some() {
                return Ok(Some(Batch::unbuilt(build, Vec::new())));
            }
            fs::write(note, GIVEN_UP)?;
        }
        Ok(None)
    }
}

impl Package {
    fn read(context: &Context, folder: &str) -> Package {
        let manifest = manifest(context.project, folder);
        let lists = ["dependencies", "devDependencies", "peerDependencies"];
        let lists = lists.iter().filter_map(|list| manifest[list].as_object());

        let mut names: BTreeSet<&str> = USUAL_OUTPUTS.iter().copied().collect();
        for field in ["main", "module", "exports", "bin"] {
            add_top_folders(&manifest[field], &mut names);
        }
        let is_output = |output: &String| {
            manifest["scripts"]["build"].is_string()
                && context.project.copy.join(output).is_dir()
                && !context.sources.production().iter().any(|path| files::is_within(path, output))
        };
        Package {
            folder: folder.to_owned(),
            name: manifest["name"].as_str().unwrap_or_default().to_owned(),
            dependencies: lists.flat_map(|list| list.keys().cloned()).collect(),
            outputs: names.iter().map(|name| files::join(folder, name)).filter(is_output).collect(),
        }
    }

    /// Moves all that it depends on from `others` to `used`, the deepest first.
    fn take_dependencies(&self, others: &mut Vec<Package>, used: &mut Vec<Package>) {
        for name in &self.dependencies {
            if let Some(at) = others.iter().position(|other| other.name == *name) {
                let dependency = others.remove(at);
                dependency.take_dependencies(others, used);
                used.push(dependency);
            }
        }
    }

    /// Whether a test of its own names its output, as in `../dist/index.js`, or imports it by name.
    fn is_imported_by(&self, context: &Context, path: &str) -> bool {
        let bytes = fs::read(context.project.copy.join(path)).unwrap_or_default();
        let text = files::decode(&bytes).replace('\'', "\"");
        let mut signs = vec![format!("from \"{}\"", self.name), format!("(\"{}\")", self.name)];
        signs.retain(|_| !self.name.is_empty());
        signs.extend(self.outputs.iter().map(|output| format!("../{}", files::split(output).1)));
        signs.iter().any(|sign| text.contains(sign))
    }
}

/// Stands for the source of these packages under `root`.
fn digest(context: &Context, root: &Path, packages: &[Package]) -> String {
    let mut hasher = blake3::Hasher::new();
    for path in context.sources.production() {
        if packages.iter().any(|package| files::is_within(path, &package.folder)) {
            hasher.update(&fs::read(root.join(path)).unwrap_or_default()).update(b"\0");
        }
    }
    hasher.finalize().to_string()
}

/// Adds `dist` for `"./dist/index.js"`, at any depth of an entry such as `exports`.
fn add_top_folders<'a>(entry: &'a Value, names: &mut BTreeSet<&'a str>) {
    match entry {
        Value::String(path) => {
            names.extend(path.trim_start_matches("./").split_once('/').map(|(top, _)| top))
        }
        Value::Object(entries) => entries.values().for_each(|entry| add_top_folders(entry, names)),
        _ => {}
    }
}
