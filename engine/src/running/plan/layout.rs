//! Where a new test file belongs, and what runs it.

use super::Planner;
use crate::input::files::{self, join, split};
use crate::running::toolchain::Toolchain;

pub(super) struct Layout<'a> {
    pub test_path: String,
    pub framework: &'static str,
    /// The folder of the package or module, which the command runs in.
    pub folder: &'a str,
    pub command: Vec<String>,
}

impl Planner<'_> {
    /// The folder of the package or module that holds `source`.
    fn package<'s>(&self, source: &'s str, toolchain: Toolchain) -> &'s str {
        let mut above = std::iter::successors(Some(split(source).0), |it| {
            (!it.is_empty()).then(|| split(it).0)
        });
        let has = |folder, name| self.store.open(&join(folder, name)).is_ok();
        above
            .find(|it| toolchain.tools().manifests().iter().any(|name| has(it, name)))
            .unwrap_or_default()
    }

    /// Whether a test in a new file could call what `source` defines. In Rust it can call only
    /// into a library.
    pub(super) fn is_callable(&self, source: &str) -> bool {
        if Toolchain::of_path(source) != Some(Toolchain::Rust) {
            return true;
        }
        let top = self.package(source, Toolchain::Rust);
        let manifest = self.store.read(&join(top, "Cargo.toml")).ok();
        let Some(manifest) = manifest.and_then(|it| files::decode(&it).parse::<toml::Table>().ok())
        else {
            return false;
        };
        let named = manifest.get("lib").and_then(|it| it.get("path")?.as_str());
        let library = join(top, named.unwrap_or("src/lib.rs").trim_start_matches("./"));
        let is_program = ["src/main.rs", "src/bin", "build.rs"]
            .iter()
            .any(|it| files::is_within(source, &join(top, it)));
        self.store.open(&library).is_ok()
            && files::is_within(source, split(&library).0)
            && !is_program
    }

    pub(super) fn layout<'s>(&self, source: &'s str) -> Layout<'s> {
        let toolchain = Toolchain::of_path(source).expect("only such files are planned for");
        let folder = self.package(source, toolchain);
        let test_path = self.test_path(source, toolchain, folder);
        let inside = test_path[folder.len()..].trim_start_matches('/');
        let package = format!("./{}", split(inside).0);
        let (framework, command) = match toolchain {
            Toolchain::Go => ("testing", vec!["go", "test", &package]),
            Toolchain::Python => ("pytest", vec!["python3", "-m", "pytest", inside]),
            Toolchain::Rust => {
                ("cargo", vec!["cargo", "test", "--test", split(inside).1.trim_end_matches(".rs")])
            }
            Toolchain::Node => match self.node_runner(folder) {
                Some("vitest") => ("vitest", vec!["node_modules/.bin/vitest", "run", inside]),
                Some("jest") => ("jest", vec!["node_modules/.bin/jest", inside]),
                Some("mocha") => ("mocha", vec!["node_modules/.bin/mocha", inside]),
                // Node's own runner stands in for those that the audit cannot drive.
                _ => ("node:test", vec!["node", "--test", inside]),
            },
        };
        let command = command.into_iter().map(str::to_owned).collect();
        Layout { test_path, framework, folder, command }
    }

    fn node_runner(&self, folder: &str) -> Option<&'static str> {
        let bytes = self.store.read(&join(folder, "package.json")).ok()?;
        goesred_rules::package_runner(&serde_json::from_str(&files::decode(&bytes)).ok()?)
    }

    /// A path in the ecosystem's style, whose name no other file has.
    fn test_path(&self, source: &str, toolchain: Toolchain, top: &str) -> String {
        let (beside, name) = split(source);
        let (stem, extension) = name.rsplit_once('.').unwrap_or_default();
        let stem = match (stem, split(beside).1) {
            ("__init__" | "mod", package) if !package.is_empty() => package,
            _ => stem,
        };
        let folder = match toolchain {
            Toolchain::Go => beside.to_owned(),
            Toolchain::Rust => join(top, "tests"),
            Toolchain::Node => {
                self.test_folder(toolchain, beside, top).unwrap_or(join(top, "test"))
            }
            Toolchain::Python => {
                self.test_folder(toolchain, beside, top).unwrap_or(join(top, "tests"))
            }
        };
        let mut siblings = self.evidence.files.iter().filter(|it| files::is_within(&it.path, top));
        let infix = if siblings.any(|it| it.path.contains(".spec.")) { "spec" } else { "test" };
        let named = |attempt: u32| {
            let stem = if attempt == 1 { stem.to_owned() } else { format!("{stem}_{attempt}") };
            match toolchain {
                Toolchain::Go => format!("{stem}_test.go"),
                Toolchain::Rust => format!("{stem}.rs"),
                Toolchain::Node => format!("{stem}.{infix}.{extension}"),
                Toolchain::Python => format!("test_{}.py", stem.replace(['-', '.'], "_")),
            }
        };
        // pytest refuses two modules of one name, even in different folders.
        let is_free = |name: &String| match toolchain {
            Toolchain::Python => self.paths().all(|it| split(it).1 != name),
            // Cargo refuses a file and a folder of one name.
            Toolchain::Rust => {
                let taken = self.store.list(&folder).unwrap_or_default();
                taken
                    .iter()
                    .all(|it| it.name.trim_end_matches(".rs") != name.trim_end_matches(".rs"))
            }
            _ => self.store.open(&join(&folder, name)).is_err(),
        };
        join(&folder, &(1..).map(named).find(is_free).expect("some number is free"))
    }

    /// Where the package keeps its tests, if it has any: beside their sources, or in a folder.
    fn test_folder(&self, toolchain: Toolchain, beside: &str, top: &str) -> Option<String> {
        let is_peer = |path: &&str| {
            Toolchain::of_path(path) == Some(toolchain) && files::is_within(path, top)
        };
        let conventional = self.evidence.files.iter().filter(|it| it.conventional);
        let folders = conventional.map(|it| it.path.as_str()).filter(is_peer).map(|it| split(it).0);
        let nearest = folders.min_by_key(|it| (*it != beside, it.matches('/').count()))?;
        Some(
            if goesred_rules::suggests_test_support(nearest) { nearest } else { beside }.to_owned(),
        )
    }
}
