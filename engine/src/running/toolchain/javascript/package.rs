//! Which runner a package uses, and how it starts it.

use std::ops::RangeInclusive;
use std::path::Path;

use serde_json::Value;

use crate::documents::evidence::File;
use crate::input::files;
use crate::running::toolchain::{Context, Project, ancestors};

/// The flags of a test script that take a value and decide how code is loaded.
const LOADING_FLAGS: &[&str] = &[
    "--require",
    "-r",
    "--import",
    "--loader",
    "--config",
    "-c",
    "--ui",
    "--env",
    "--file",
    "--timeout",
];
const WARM_VITEST: RangeInclusive<u32> = 3..=5;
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
        let named = |is_named: &dyn Fn(&str) -> bool| {
            [Tool::Vitest, Tool::Jest, Tool::Mocha].into_iter().find(|it| is_named(it.name()))
        };
        let in_command =
            |words: &[String]| named(&|name| words.iter().any(|it| files::split(it).1 == name));
        let in_package = |folder: &str| {
            let package = manifest(project, folder);
            in_command(&test_script(&package)).or_else(|| {
                named(&|name| {
                    ["devDependencies", "dependencies"]
                        .iter()
                        .any(|it| !package[it][name].is_null())
                        || !package[name].is_null()
                })
            })
        };
        if OTHER_FRAMEWORKS.iter().any(|it| uses(it)) {
            return None;
        }
        let imported =
            [("node:test", Tool::Node), ("vitest", Tool::Vitest)].into_iter().find(|it| uses(it.0));
        let commanded = || project.command.and_then(in_command);
        imported
            .map(|it| it.1)
            .or_else(commanded)
            .or_else(|| ancestors(&file.path).find_map(in_package))
    }
}

/// The command that starts `tool` in `folder`, and the flags that Node itself needs.
pub(super) fn command(
    context: &Context,
    tool: Tool,
    folder: &str,
    paths: &[String],
) -> (Vec<String>, String) {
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
    if tool == Tool::Vitest {
        command.push("run".to_owned());
    }

    // A sandbox takes nothing from the repository's scripts.
    let script = project
        .executor
        .original()
        .map(|_| test_script(&manifest(project, folder)))
        .unwrap_or_default();
    let own = script
        .split(|it| it == "&&")
        .find(|words| words.iter().any(|it| it.contains(tool.name())))
        .unwrap_or_default();
    let start = own.iter().position(|it| files::split(it).1.trim_end_matches(".js") == tool.name());
    let mut words = own.iter().skip(start.unwrap_or(own.len()));
    let before = command.len();
    while let Some(word) = words.next() {
        let (flag, value) =
            word.split_once('=').map_or((word.as_str(), None), |(flag, it)| (flag, Some(it)));
        if LOADING_FLAGS.contains(&flag) {
            command.push(word.clone());
            command.extend(value.is_none().then(|| words.next().cloned()).flatten());
        } else if flag == "--globals"
            || (tool == Tool::Node
                && flag.starts_with("--experimental-")
                && !flag.contains("coverage"))
        {
            command.push(word.clone());
        }
    }
    let is_typed = paths.iter().any(|it| it.ends_with("ts") || it.ends_with("tsx"));
    if tool == Tool::Node && is_typed && command.len() == before && installed("tsx").is_some() {
        command.push("--import=tsx".to_owned());
    }
    let needs_modules = own.iter().any(|it| it.contains("--experimental-vm-modules"));
    (command, if needs_modules { "--experimental-vm-modules".to_owned() } else { String::new() })
}

/// The module through which the Vitest that `program` starts can be kept warm, if it is a version
/// whose interface is known.
pub(super) fn vitest_module(program: &str) -> Option<String> {
    let package = Path::new(program).parent()?.parent()?.join("vitest");
    let manifest: Value =
        serde_json::from_slice(&std::fs::read(package.join("package.json")).ok()?).ok()?;
    let major: u32 = manifest["version"].as_str()?.split('.').next()?.parse().ok()?;
    WARM_VITEST.contains(&major).then(|| package.join("dist/node.js").display().to_string())
}

fn manifest(project: &Project, folder: &str) -> Value {
    let bytes = std::fs::read(project.copy.join(folder).join("package.json")).unwrap_or_default();
    serde_json::from_str(&files::decode(&bytes)).unwrap_or_default()
}

fn test_script(package: &Value) -> Vec<String> {
    package["scripts"]["test"].as_str().and_then(shlex::split).unwrap_or_default()
}
