//! Where a new test file belongs, and what runs it.

use anyhow::Result;

use super::Planner;
use super::naming::Subject;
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

    pub(super) fn layout<'s>(&self, source: &'s str) -> Result<Layout<'s>> {
        let toolchain = Toolchain::of_path(source).expect("only such files are planned for");
        let folder = self.package(source, toolchain);
        let framework = match toolchain {
            Toolchain::Go => "testing",
            Toolchain::Python => "pytest",
            Toolchain::Rust => "cargo",
            // Node's own runner stands in for those that the audit cannot drive.
            Toolchain::Node => self
                .node_runner(folder)
                .filter(|runner| matches!(*runner, "vitest" | "jest" | "mocha"))
                .unwrap_or("node:test"),
        };
        let test_path = self.test_path(&Subject { source, top: folder, toolchain, framework })?;
        let inside = test_path[folder.len()..].trim_start_matches('/');
        let package = format!("./{}", split(inside).0);
        let command = match framework {
            "testing" => vec!["go", "test", &package],
            "pytest" => vec!["python3", "-m", "pytest", inside],
            "cargo" => vec!["cargo", "test", "--test", split(inside).1.trim_end_matches(".rs")],
            "vitest" => vec!["node_modules/.bin/vitest", "run", inside],
            "jest" => vec!["node_modules/.bin/jest", inside],
            "mocha" => vec!["node_modules/.bin/mocha", inside],
            _ => vec!["node", "--test", inside],
        };
        let command = command.into_iter().map(str::to_owned).collect();
        Ok(Layout { test_path, framework, folder, command })
    }

    fn node_runner(&self, folder: &str) -> Option<&'static str> {
        let bytes = self.store.read(&join(folder, "package.json")).ok()?;
        goesred_rules::package_runner(&serde_json::from_str(&files::decode(&bytes)).ok()?)
    }
}
