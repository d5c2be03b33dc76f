//! Stage 2, with a task and no sandbox: whether any road leads from a test to the task's source.
//!
//! It works back from the source, through every file that names something which leads there. A
//! word in a comment counts too, so it errs on the side of the test.

use std::collections::BTreeSet;

use goesred_grammars::{Kind, Node};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::documents::evidence::Evidence;
use crate::input::files::{self, Store};
use crate::running::toolchain::Toolchain;
use crate::scanning::scan::Analyser;

/// With so many files that lead to the source, any test may well reach it.
const MOST_LEADING: usize = 300;

/// Code that has one of these words may load or run a file without naming it.
const OPEN_ROADS: &[&str] = &[
    "importlib",
    "__import__",
    "pkgutil",
    "runpy",
    "subprocess",
    "django",
    "child_process",
    "readdirSync",
    "glob",
    "exec",
    "Command",
];

/// The names of the files that stand for their folder.
const INDEXES: [&str; 2] = ["__init__", "index"];

pub(super) struct Roads<'a> {
    pub store: &'a dyn Store,
    pub evidence: &'a Evidence,
    pub analyser: &'a Analyser,
}

impl Roads<'_> {
    /// Whether it is certain that nothing in the file `test` can run anything in `source`.
    pub fn is_cut_off(&self, test: &str, source: &str) -> bool {
        let Some(toolchain) = Toolchain::of_path(source) else { return false };
        self.search(toolchain, test, source) == Some(false)
    }

    /// Gives nothing where a file cannot be read, or there are too many.
    fn search(&self, toolchain: Toolchain, test: &str, source: &str) -> Option<bool> {
        let is_peer = |path: &&str| {
            Toolchain::of_path(path) == Some(toolchain)
                || toolchain == Toolchain::Node && files::split(path).1 == "package.json"
        };
        let mut users: FxHashMap<String, Vec<&str>> = FxHashMap::default();
        for path in self.evidence.inventory.iter().map(|it| it.path.as_str()).filter(is_peer) {
            let text = self.text(path)?;
            let names = match path == test && toolchain.tools().has_file_modules() {
                true => words(&self.imports(path, &text)?),
                false => words(&text),
            };
            names.into_iter().for_each(|name| users.entry(name).or_default().push(path));
        }

        let mut pending = vec![source];
        pending.extend(OPEN_ROADS.iter().filter_map(|it| users.remove(*it)).flatten());
        let mut leading = BTreeSet::new();
        while let Some(path) = pending.pop() {
            let (folder, name) = files::split(path);
            if path == test || name == "conftest.py" && files::is_within(test, folder) {
                return Some(true);
            }
            if leading.len() > MOST_LEADING {
                return None;
            }
            if leading.insert(path) {
                let names = self.names(toolchain, path)?;
                pending.extend(names.iter().filter_map(|it| users.remove(it)).flatten());
            }
        }
        Some(false)
    }

    fn text(&self, path: &str) -> Option<String> {
        Some(files::decode(&self.store.read(path).ok()?).into_owned())
    }

    /// The words by which other code can get at a file.
    fn names(&self, toolchain: Toolchain, path: &str) -> Option<FxHashSet<String>> {
        let (folder, name) = files::split(path);
        let (stem, text) = (name.rsplit_once('.')?.0, self.text(path)?);
        if name == "package.json" {
            let manifest: serde_json::Value = serde_json::from_str(&text).ok()?;
            return Some(words(&format!(
                "{} index",
                manifest["name"].as_str().unwrap_or_default()
            )));
        }
        if toolchain.tools().has_file_modules() {
            let package = if INDEXES.contains(&stem) { files::split(folder).1 } else { "" };
            return Some(words(&format!("{stem} {package}")));
        }
        let mut names = String::new();
        self.visit(path, &text, |statement| defined(statement, &mut names))?;
        let names = words(&names);
        // These run with no call that names them.
        let runs_unasked = toolchain == Toolchain::Go && names.contains("init");
        (!runs_unasked && !names.contains("TestMain")).then_some(names)
    }

    /// The modules that a file imports, with the names that it takes from them.
    fn imports(&self, path: &str, text: &str) -> Option<String> {
        let mut found = String::new();
        self.visit(path, text, |statement| imported(statement, &mut found))?;
        Some(found)
    }

    fn visit(&self, path: &str, text: &str, visit: impl FnMut(&Node) + Send) -> Option<()> {
        self.analyser
            .with_tree(path, text, |_, _, tree| tree.statements.iter().for_each(visit))
            .ok()
    }
}

/// A text's words, and the name of an index file where it imports a folder as `.` or `..`.
fn words(text: &str) -> FxHashSet<String> {
    let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
    let mut words: FxHashSet<String> =
        words.filter(|it| !it.is_empty()).map(str::to_owned).collect();
    if ["from .", ".'", ".\"", "./'", "./\""].iter().any(|it| text.contains(it)) {
        words.extend(INDEXES.map(str::to_owned));
    }
    words
}

fn defined(node: &Node, names: &mut String) {
    let mut add = |name: &str| names.extend([name, " "]);
    match &node.kind {
        Kind::Function(function) => add(&function.name),
        Kind::Binding(binding) => binding.targets.iter().for_each(|it| add(&it.name)),
        Kind::Class(class) => {
            add(&class.name);
            class.body.iter().for_each(|member| defined(member, names));
        }
        Kind::Group(statements) => statements.iter().for_each(|it| defined(it, names)),
        _ => {}
    }
}

fn imported(node: &Node, found: &mut String) {
    match &node.kind {
        Kind::Module(name) => found.extend(["'", name, "' "]),
        Kind::Member { object, name, .. } if matches!(object.kind, Kind::Module(_)) => {
            found.extend([name, " "]);
        }
        Kind::Name(name) if OPEN_ROADS.contains(&name.as_str()) => found.extend([name, " "]),
        // An import whose module is computed, or a helper of the runner that loads one.
        Kind::Call(call) if call.callee.last_name().is_some_and(is_loader) => {
            found.push_str("exec ")
        }
        _ => {}
    }
    node.each_child(&mut |child| imported(child, found));
}

fn is_loader(name: &str) -> bool {
    matches!(name, "import" | "require" | "importActual" | "requireActual" | "importorskip")
}
