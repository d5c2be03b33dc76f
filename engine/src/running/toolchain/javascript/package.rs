//! Which runner a package uses, and how it starts it.

use std::ops::RangeInclusive;
use std::path::Path;

use serde_json::Value;

use super::script::Script;
use crate::documents::evidence::File;
use crate::input::files;
use crate::running::toolchain::{Context, Project, ancestors};

const WARM_VITEST: RangeInclusive<u32> = 2..=5;
const WARM_JEST: RangeInclusive<u32> = 29..=30;
const WARM_MOCHA: RangeInclusive<u32> = 10..=12;
const OTHER_FRAMEWORKS: &[&str] = &["ava", "tape", "deno", "playwright"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tool {
    Node,
    Vitest,
    Jest,
    Mocha,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Tool::Node => "node",
            Tool::Vitest => "vitest",
            Tool::Jest => "jest",
            Tool::Mocha => "mocha",
        }
    }

    pub fn named(name: &str) -> Option<Tool> {
        [Tool::Node, Tool::Vitest, Tool::Jest, Tool::Mocha]
            .into_iter()
            .find(|tool| tool.name() == name)
    }

    /// The runner that the file imports, or else the one that the command or its package names.
    pub fn of(project: &Project, file: &File) -> Option<Tool> {
        let uses = |framework: &str| file.tests.iter().any(|it| it.framework == framework);
        if OTHER_FRAMEWORKS.iter().any(|it| uses(it)) {
            return None;
        }
        let imported =
            [("node:test", Tool::Node), ("vitest", Tool::Vitest)].into_iter().find(|it| uses(it.0));
        let in_words = |words: &[String]| {
            let tools = [Tool::Vitest, Tool::Jest, Tool::Mocha];
            tools.into_iter().find(|tool| words.iter().any(|word| tool.is_started_by(word)))
        };
        let in_package = |folder: &str| {
            let manifest = manifest(project, folder);
            let named = goesred_rules::package_runner(&manifest).and_then(Tool::named);
            named.or(uses_vite_plus(&manifest).then_some(Tool::Vitest))
        };
        imported
            .map(|(_, tool)| tool)
            .or_else(|| project.command.and_then(in_words))
            .or_else(|| ancestors(&file.path).find_map(in_package))
    }
}

/// The command that starts `tool` in `folder`, and what else its package's script gives it.
pub(super) fn command(
    context: &Context,
    tool: Tool,
    folder: &str,
    paths: &[String],
) -> (Vec<String>, Script) {
    let (project, inside) = (context.project, files::join(folder, "package.json"));
    let installed = |path: &str| {
        let mut places =
            ancestors(&inside).map(|it| files::join(it, &format!("node_modules/{path}")));
        let in_copy =
            places.find(|it| project.copy.join(it).exists()).map(|it| context.in_workspace(&it));
        in_copy.or_else(|| {
            let mut above = project
                .executor
                .original()?
                .ancestors()
                .map(|it| it.join("node_modules").join(path));
            above.find(|it| it.exists()).map(|it| it.display().to_string())
        })
    };
    let mut command = match tool {
        Tool::Node => vec!["node".to_owned(), "--test".to_owned()],
        _ => vec![installed(&format!(".bin/{}", tool.name())).unwrap_or(tool.name().to_owned())],
    };
    let manifest = manifest(project, folder);
    match installed(".bin/vp").filter(|_| uses_vite_plus(&manifest)) {
        Some(program) if tool == Tool::Vitest => {
            command = vec![program, "test".to_owned(), "run".to_owned()]
        }
        _ => command.extend((tool == Tool::Vitest).then(|| "run".to_owned())),
    }

    // A sandbox takes nothing from the repository's scripts.
    let script =
        project.executor.original().map(|_| Script::of(&manifest, tool)).unwrap_or_default();
    command.extend(script.flags.iter().cloned());
    let is_typed = paths.iter().any(|path| path.ends_with("ts") || path.ends_with("tsx"));
    let has_loader = script.flags.iter().any(|flag| {
        ["--import", "--loader", "--require", "-r", "--experimental-"]
            .iter()
            .any(|start| flag.starts_with(start))
    });
    if tool == Tool::Node && is_typed && !has_loader && installed("tsx").is_some() {
        command.push("--import=tsx".to_owned());
    }
    (command, script)
}

/// Vite+ holds a Vitest of its own, which `vp test` starts.
fn uses_vite_plus(manifest: &Value) -> bool {
    ["devDependencies", "dependencies"].iter().any(|list| !manifest[list]["vite-plus"].is_null())
}

/// The module through which the `tool` that `program` starts can be kept warm, if it is a version
/// whose interface is known.
pub(super) fn warm_module(tool: Tool, program: &str) -> Option<String> {
    let program = Some(Path::new(program)).filter(|program| program.ends_with(tool.name()))?;
    let package = program.parent()?.parent()?.join(tool.name());
    let manifest: Value =
        serde_json::from_slice(&std::fs::read(package.join("package.json")).ok()?).ok()?;
    let major: u32 = manifest["version"].as_str()?.split('.').next()?.parse().ok()?;
    let module = match tool {
        Tool::Vitest if WARM_VITEST.contains(&major) => package.join("dist/node.js"),
        Tool::Jest if WARM_JEST.contains(&major) => package,
        Tool::Mocha if WARM_MOCHA.contains(&major) => package,
        _ => return None,
    };
    Some(module.display().to_string())
}

pub(super) fn manifest(project: &Project, folder: &str) -> Value {
    let bytes = std::fs::read(project.copy.join(folder).join("package.json")).unwrap_or_default();
    serde_json::from_str(&files::decode(&bytes)).unwrap_or_default()
}
