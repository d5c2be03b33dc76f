//! Which runner a package uses.

use std::sync::Arc;

use serde_json::Value;

use super::package::manifest;
use crate::collect::commands::{self, Command};
use crate::model::paths;
use crate::resolve::Context;

/// The runners by the name of their package, the likeliest first.
const UNIT_RUNNERS: &[&str] =
    &["vitest", "jest", "mocha", "jasmine", "karma", "ava", "tape", "tap", "qunit"];
const BROWSER_RUNNERS: &[&str] = &["cypress", "@playwright/test"];

/// The packages and programs that give tests the globals which Jest, Vitest and Mocha do.
const SHARE_GLOBALS: &[&str] = &[
    "vitest",
    "jest",
    "mocha",
    "jasmine",
    "jasmine-core",
    "karma",
    "@wdio/cli",
    "detox",
    "nightwatch",
    "protractor",
    "testcafe",
    "hardhat",
    "truffle",
    "testem",
    "ember-cli",
    "electron-mocha",
    "ts-mocha",
    "mochapack",
    "react-scripts",
    "@web/test-runner",
    "@vscode/test-electron",
    "@vscode/test-cli",
    "@stencil/core",
    "@rstest/core",
];

/// The runner that a package uses: `vitest`, `jest`, `mocha`, `node:test`, or another by the name
/// of its package. `manifest` is its `package.json`.
///
/// The test script decides, then the runner's settings in the manifest, then the dependencies and
/// the other scripts. A runner that drives a browser is the answer only where there is no other.
pub fn package_runner(manifest: &Value) -> Option<&'static str> {
    let test = test_commands(manifest);
    let first =
        |is_used: &dyn Fn(&str) -> bool| UNIT_RUNNERS.iter().copied().find(|it| is_used(it));
    let is_node = |it: &Command| it.has_flag(&["node", "tsx"], &["--test"]);
    first(&|name| starts(&test, name))
        .or_else(|| test.iter().any(is_node).then_some("node:test"))
        .or_else(|| first(&|name| !manifest[name].is_null()))
        .or_else(|| first(&|name| depends_on(manifest, name)))
        .or_else(|| {
            let all = scripts(manifest);
            let mut names = UNIT_RUNNERS.iter().chain(BROWSER_RUNNERS).copied();
            names.find(|name| starts(&all, name) || depends_on(manifest, name))
        })
}

fn starts(commands: &[Command], program: &str) -> bool {
    commands.iter().any(|it| arguments(it, program).is_some())
}

/// What a command gives `program`. A file that is only named after it does not count.
pub(super) fn arguments<'c>(command: &'c Command, program: &str) -> Option<&'c [String]> {
    let is_program = |word: &String| {
        let name = paths::name(word).trim_start_matches('_');
        [".js", ".mjs", ""].iter().any(|end| name.strip_suffix(end) == Some(program))
    };
    command.words.iter().position(is_program).map(|at| &command.words[at + 1..])
}

fn depends_on(manifest: &Value, package: &str) -> bool {
    ["devDependencies", "dependencies"].iter().any(|it| !manifest[it][package].is_null())
}

pub(super) fn scripts(manifest: &Value) -> Vec<Command> {
    let scripts = manifest["scripts"].as_object().into_iter().flat_map(|it| it.values());
    scripts.filter_map(Value::as_str).flat_map(commands::split).collect()
}

fn test_commands(manifest: &Value) -> Vec<Command> {
    crate::runs::test_scripts(manifest).into_iter().flat_map(commands::split).collect()
}

/// A package that names a runner.
#[derive(Default)]
pub(super) struct Package {
    pub folder: String,
    pub runner: Option<&'static str>,
    pub manifest: Arc<Value>,
}

impl Package {
    /// The nearest one above `path`.
    pub fn governing(context: &Context, path: &str) -> Arc<Package> {
        let read = |folder: &str| {
            let manifest = manifest(context, folder);
            Package { folder: folder.to_owned(), runner: package_runner(&manifest), manifest }
        };
        let has_manifest =
            |folder: &&str| context.project.has_file(&paths::join(folder, "package.json"));
        let mut packages =
            paths::ancestors(path).filter(has_manifest).map(|it| context.memo(it, || read(it)));
        packages.find(|it| it.runner.is_some()).unwrap_or_default()
    }

    /// Whether a file that takes `it` for granted may be another runner's.
    pub fn shares_globals(&self) -> bool {
        let is_used = |name: &&str| Some(*name) != self.runner && depends_on(&self.manifest, name);
        let tests = |it: &Command| {
            ["bun", "ng", "deno", "nx"].iter().any(|program| it.has_flag(&[program], &["test"]))
        };
        SHARE_GLOBALS.iter().any(is_used) || scripts(&self.manifest).iter().any(tests)
    }

    /// What Vitest's `-t` sees between a suite's title and a test's.
    pub fn vitest_joint(&self, context: &Context) -> &'static str {
        struct Major(Option<u32>);
        let major = context.memo(&self.folder, || {
            Major(super::versions::major(context, &self.folder, &self.manifest, "vitest"))
        });
        if major.0 >= Some(5) { " > " } else { " " }
    }
}
