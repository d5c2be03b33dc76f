//! Cargo's targets and the module tree that hangs from each.

use std::collections::BTreeMap;
use std::sync::Arc;

use goesred_grammars::ClassForm;

use super::{conditions, is_never_met, mentions_test};
use crate::model::{Action, File, FunctionForm, Reference, Root, Status, paths};
use crate::resolve::{ClassRef, Context, Entity, FunctionRef, Linker};

/// Module trees are shallow; this only ends a cycle of `#[path]` attributes.
const DEEPEST: usize = 24;

/// What a `Cargo.toml` says about where its targets are.
#[derive(Default)]
struct Package {
    /// Its library's name as code spells it; none for a bare workspace.
    name: Option<String>,
    library: String,
    /// The roots that it lists by path.
    roots: Vec<String>,
    /// Whether `autotests = false` keeps the files of `tests/` from being roots by their place.
    lists_its_tests: bool,
}

impl Package {
    fn at(context: &Context, folder: &str) -> Arc<Package> {
        context.memo(folder, || {
            let text = context.project.text(&paths::join(folder, "Cargo.toml")).unwrap_or_default();
            let manifest: toml::Table = text.parse().unwrap_or_default();
            let text_at = |table: &str, key: &str| manifest.get(table)?.get(key)?.as_str();
            let lists = ["bin", "test", "bench", "example"]
                .into_iter()
                .filter_map(|kind| manifest.get(kind)?.as_array());
            let listed = lists.flatten().filter_map(|target| target.get("path")?.as_str());
            // A `[[test]]` with no path is found by its name.
            let tests = manifest.get("test").and_then(toml::Value::as_array).into_iter().flatten();
            let named = tests
                .filter(|target| target.get("path").is_none())
                .filter_map(|target| target.get("name")?.as_str())
                .flat_map(|name| [format!("tests/{name}.rs"), format!("tests/{name}/main.rs")]);
            let autotests = manifest.get("package").and_then(|package| package.get("autotests"));
            let library = paths::join(folder, text_at("lib", "path").unwrap_or("src/lib.rs"));
            Package {
                name: text_at("lib", "name")
                    .or(text_at("package", "name"))
                    .map(|name| name.replace('-', "_")),
                roots: listed
                    .map(|path| paths::join(folder, path))
                    .chain(named.map(|path| paths::join(folder, &path)))
                    .chain([library.clone()])
                    .collect(),
                lists_its_tests: autotests.and_then(toml::Value::as_bool) == Some(false),
                library,
            }
        })
    }
}

fn is_root(context: &Context, path: &str) -> bool {
    let Some(folder) = context.nearest_with(path, "Cargo.toml") else {
        return matches!(paths::name(path), "lib.rs" | "main.rs")
            || paths::name(paths::folder(path)) == "tests";
    };
    let parts: Vec<&str> = paths::relative(path, folder).unwrap_or(path).split('/').collect();
    let by_layout = matches!(
        parts[..],
        ["build.rs"]
            | ["src", "main.rs"]
            | ["src", "bin", _]
            | ["src", "bin", _, "main.rs"]
            | ["tests" | "benches" | "examples", _]
            | ["tests" | "benches" | "examples", _, "main.rs"]
    );
    let package = Package::at(context, folder);
    let must_be_listed = package.lists_its_tests && parts[0] == "tests";
    (by_layout && !must_be_listed) || package.roots.iter().any(|root| root == path)
}

/// The files that one file declares as modules, each with its declaration.
struct Mounts(BTreeMap<String, usize>);

impl Mounts {
    fn of(context: &Context, file: File) -> Arc<Mounts> {
        context.memo(file.path, || {
            let mut mounts = BTreeMap::new();
            for mount in ClassRef::all_in(file).filter(|it| it.facts().form == ClassForm::Mount) {
                if let Some(path) = mounted_file(context, mount) {
                    mounts.entry(path).or_insert(mount.id);
                }
            }
            Mounts(mounts)
        })
    }
}

/// Where a file stands in its crate.
#[derive(Default)]
pub(super) struct Placement {
    /// The modules from the crate's root down to it.
    pub modules: Vec<String>,
    /// The file that declares it.
    parent: Option<String>,
    pub is_test_only: bool,
    /// Why it is never compiled, on positive evidence.
    pub exclusion: Option<Status>,
}

impl Placement {
    pub fn of(context: &Context, path: &str) -> Arc<Placement> {
        context.memo(path, || Placement::find(context, path, 0))
    }

    fn find(context: &Context, path: &str, depth: usize) -> Placement {
        if depth > DEEPEST || is_root(context, path) {
            return Placement::default();
        }
        let name = if paths::name(path) == "mod.rs" {
            paths::name(paths::folder(path))
        } else {
            paths::stem(path)
        };
        let folder = paths::ancestors(path)
            .nth(usize::from(paths::name(path) == "mod.rs"))
            .unwrap_or_default();
        let usual = [
            paths::join(folder, "mod.rs"),
            format!("{folder}.rs"),
            paths::join(folder, "lib.rs"),
            paths::join(folder, "main.rs"),
        ];
        let declared_in = |parent: &String| {
            let file = context.project.file(parent).filter(|_| parent != path)?;
            Some(ClassRef { file, id: *Mounts::of(context, file).0.get(path)? })
        };
        if let Some(mount) =
            usual.iter().filter(|it| context.project.has_file(it)).find_map(declared_in)
        {
            return Placement::under(context, mount, depth);
        }
        // Anything else that names the file may bring it in: `#[path]`, `include!`, a macro.
        let package = context.nearest_with(path, "Cargo.toml");
        let mut mentioners = mentioners(context, package.unwrap_or(folder), name);
        mentioners.retain(|other| other != path);
        if let Some(mount) = mentioners.iter().find_map(declared_in) {
            return Placement::under(context, mount, depth);
        }
        let needle = format!("{}\"", paths::name(path));
        if let Some(includer) = mentioners.iter().find(|it| code_of(context, it).contains(&needle))
        {
            return Placement {
                parent: Some(includer.clone()),
                ..Placement::find(context, includer, depth + 1)
            };
        }
        let is_generated = |it: &String| {
            ["automod", "mod $", &format!("mod {name};")]
                .iter()
                .any(|sign| code_of(context, it).contains(sign))
        };
        let is_evident = package.is_some_and(|folder| {
            let package = Package::at(context, folder);
            let is_under =
                |sources: &str| !sources.is_empty() && paths::relative(path, sources).is_some();
            let (sources, tests) = (paths::join(folder, "src"), paths::join(folder, "tests"));
            let library = paths::folder(&package.library);
            let is_in_library = library != folder && is_under(library);
            let has_parent = usual.iter().any(|it| it != path && context.project.has_file(it));
            // A module that is written inline, or a folder with no root, leaves no parent to look at.
            let is_plain = || {
                let within = if is_under(&tests) { &tests } else { folder };
                let mut roots =
                    context.files_under(within).iter().filter(|it| is_root(context, it));
                !roots.any(is_generated)
            };
            package.name.is_some()
                && (is_under(&sources) || is_under(&tests) || is_in_library)
                && (has_parent
                    || (paths::folder(path) != paths::folder(&package.library) && is_plain()))
        }) && !usual.iter().any(is_generated);
        let exclusion = is_evident
            .then(|| Status::missed("no `mod` declaration brings its file into the crate"));
        Placement { modules: vec![name.to_owned()], exclusion, ..Placement::default() }
    }

    fn under(context: &Context, mount: ClassRef, depth: usize) -> Placement {
        let file = mount.file;
        let outer = Placement::find(context, file.path, depth + 1);
        let mut inner: Vec<String> = file
            .facts
            .nesting(Some(mount.id))
            .map(|it| file.facts.classes[it].name.to_string())
            .collect();
        inner.reverse();
        let around = || {
            [mount.body()]
                .into_iter()
                .chain(mount.body().enclosing())
                .flat_map(|it| conditions(it.facts()))
        };
        let switched_off = around()
            .any(is_never_met)
            .then(|| Status::opted_out("a `cfg` that is never met leaves its module out"));
        Placement {
            modules: outer.modules.into_iter().chain(inner).collect(),
            parent: Some(file.path.to_owned()),
            is_test_only: outer.is_test_only || around().any(mentions_test),
            exclusion: outer.exclusion.or(switched_off),
        }
    }
}

/// A file's text without its comment lines.
fn code_of(context: &Context, path: &str) -> String {
    let text = context.project.text(path).unwrap_or_default();
    text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")).collect()
}

/// The files under `folder` that may declare or include a module of this name.
fn mentioners(context: &Context, folder: &str, name: &str) -> Vec<String> {
    struct Mentions(BTreeMap<String, Vec<String>>);
    let index = context.memo(folder, || {
        let mut index: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for path in context.files_under(folder).iter().filter(|it| it.ends_with(".rs")) {
            let code = code_of(context, path);
            let is_word = |it: char| it.is_alphanumeric() || it == '_' || it == '-';
            let declared =
                code.split("mod ").skip(1).filter_map(|rest| rest.split(|it| !is_word(it)).next());
            let quoted = code.match_indices(".rs\"").filter_map(|(at, _)| {
                code[..at].trim_end_matches("/mod").rsplit(|it| !is_word(it)).next()
            });
            for name in declared.chain(quoted) {
                index.entry(name.to_owned()).or_default().push(path.clone());
            }
        }
        Mentions(index)
    });
    index.0.get(name).cloned().unwrap_or_default()
}

/// The file of the module `name`, declared in `parent` inside the inline modules `inline`.
pub(super) fn child_file(
    context: &Context,
    parent: &str,
    inline: &[&str],
    name: &str,
) -> Option<String> {
    let inner = inline.join("/");
    let beside = paths::join(paths::folder(parent), &inner);
    let below = paths::join(parent.trim_end_matches(".rs"), &inner);
    let owns_folder = paths::name(parent) == "mod.rs" || is_root(context, parent);
    let folder = if owns_folder { beside } else { below };
    let candidates =
        [format!("{name}.rs"), format!("{name}/mod.rs")].map(|file| paths::join(&folder, &file));
    candidates.into_iter().find(|path| context.project.has_file(path))
}

fn path_attribute<'p>(mount: ClassRef<'p>) -> Option<&'p str> {
    mount.body().facts().attribute(|name| name == "#path")?.argument("")
}

pub(super) fn mounted_file(context: &Context, mount: ClassRef) -> Option<String> {
    let (file, facts) = (mount.file, mount.facts());
    let mut inline: Vec<&str> =
        file.facts.nesting(facts.outer).map(|it| file.facts.classes[it].name.as_str()).collect();
    inline.reverse();
    match path_attribute(mount) {
        Some(path) => {
            Some(paths::join(&paths::join(paths::folder(file.path), &inline.join("/")), path))
        }
        None => child_file(context, file.path, &inline, &facts.name),
    }
}

/// `file`'s parent module, and the parents of that, up to the crate's root.
fn parents(context: &Context, path: &str) -> Vec<String> {
    let parent = |path: &String| Placement::of(context, path).parent.clone();
    std::iter::successors(parent(&path.to_owned()), parent).take(DEEPEST).collect()
}

/// The module or crate that a path starting with `name` means in `from`.
pub(super) fn named<'p>(linker: &Linker<'_, 'p>, from: File<'p>, name: &str) -> Option<Entity<'p>> {
    let context = linker.context;
    let file = match name {
        "std" | "core" | "alloc" => return None,
        "self" => Some(from.path.to_owned()),
        "crate" => parents(context, from.path).pop().or(Some(from.path.to_owned())),
        _ if name.starts_with("super") => {
            parents(context, from.path).into_iter().nth(name.matches('.').count())
        }
        _ => {
            let is_module = |it: &ClassRef| {
                it.facts().name == name
                    && matches!(it.facts().form, ClassForm::Mount | ClassForm::Namespace)
            };
            if let Some(module) = ClassRef::all_in(from).find(is_module) {
                return Some(linker.resolve(
                    module.body().into(),
                    &Reference::new(Root::Class(module.id as u32), name),
                ));
            }
            return library(context, from.path, name).map(Entity::module);
        }
    };
    Some(file.map_or(Entity::OutOfSight, Entity::module))
}

/// The root file of a library in the project: the package's own, or one that is named for tests.
fn library(context: &Context, from: &str, name: &str) -> Option<String> {
    struct Libraries(BTreeMap<String, String>);
    let own = context.nearest_with(from, "Cargo.toml").map(|folder| Package::at(context, folder));
    if let Some(own) = own.filter(|it| it.name.as_deref() == Some(name)) {
        return Some(own.library.clone());
    }
    let libraries = crate::guesses::naming::suggests_test_support(name).then(|| {
        context.memo("", || {
            let named = context.files_with_stem("Cargo");
            let manifests = named.iter().filter(|it| paths::name(it) == "Cargo.toml");
            let packages = manifests.map(|manifest| Package::at(context, paths::folder(manifest)));
            Libraries(
                packages.filter_map(|it| Some((it.name.clone()?, it.library.clone()))).collect(),
            )
        })
    });
    libraries?.0.get(name).cloned()
}

/// The files whose macros `file` may use without importing them.
fn macro_sources<'p>(context: &Context<'p>, file: File<'p>) -> Vec<File<'p>> {
    let parents =
        parents(context, file.path).into_iter().filter_map(|path| context.project.file(&path));
    let mut sources: Vec<File> = [file].into_iter().chain(parents).collect();
    let mut next = 0;
    while let Some(source) = sources.get(next).copied() {
        let exports_macros = |it: &ClassRef| {
            let name = &it.facts().name;
            let is_likely = name.contains("macro")
                || crate::guesses::naming::suggests_test_support(name)
                || ["common", "support", "util"].iter().any(|it| name.starts_with(it));
            it.facts().form == ClassForm::Mount
                && (is_likely || it.body().facts().attribute(|it| it == "#macro_use").is_some())
        };
        for path in ClassRef::all_in(source)
            .filter(exports_macros)
            .filter_map(|it| mounted_file(context, it))
        {
            let mounted = context.project.file(&path).filter(|it| !sources.contains(it));
            sources.extend(mounted);
        }
        next += 1;
    }
    sources
}

pub(super) fn macro_in_scope<'p>(
    linker: &Linker<'_, 'p>,
    file: File<'p>,
    name: &str,
) -> Option<Entity<'p>> {
    struct Sources(Vec<String>);
    let context = linker.context;
    let others = context.memo(file.path, || {
        Sources(macro_sources(context, file)[1..].iter().map(|it| it.path.to_owned()).collect())
    });
    let defined = [file]
        .into_iter()
        .chain(others.0.iter().filter_map(|path| context.project.file(path)))
        .find_map(|source| FunctionRef::all_in(source).find(|it| it.facts().name == name))?;
    Some(linker.resolve(defined.into(), &Reference::new(Root::Function(defined.id as u32), name)))
}

/// The file analysed again, if it calls macros from other files that make tests.
pub(super) fn with_outside_macros<'p>(linker: &Linker<'_, 'p>, file: File<'p>) -> File<'p> {
    let bodies = file.facts.functions.iter().filter(|it| it.form == FunctionForm::Body);
    let called: Vec<&str> = bodies
        .flat_map(|it| &it.sites)
        .filter_map(|site| match &site.action {
            Action::Call { callee, .. } if !matches!(callee.root, Root::Function(_)) => {
                callee.name().strip_suffix('!')
            }
            _ => None,
        })
        .filter(|name| !matches!(*name, "#" | "thread_local" | "lazy_static" | "include"))
        .collect();
    if called.is_empty() {
        return file;
    }
    let sources = macro_sources(linker.context, file);
    let macros = || sources[1..].iter().flat_map(|source| &source.facts.test_macros);
    if !macros().any(|(name, _)| called.contains(&name.as_str())) {
        return file;
    }
    let text: String = macros().flat_map(|(_, text)| [text.as_str(), "\n"]).collect();
    linker.context.project.file_with_macros(file.path, &text).unwrap_or(file)
}
