//! Whether any run of a package's runner loads a file.
//!
//! A run is a script that starts the runner, or a configuration that stands above the file. A file
//! is called unloaded only when every run is in sight and leaves it out.

use std::sync::Arc;

use super::runners::{self, Package};
use super::selection::Selection;
use crate::collect::commands::{self, flag_values};
use crate::guesses::folders;
use crate::model::{Declared, File, Root, Status, paths};
use crate::resolve::Context;

const RUNNERS: [&str; 3] = ["vitest", "jest", "mocha"];

/// The runs that may load the files of one folder.
pub(super) struct Runs {
    pub package: Arc<Package>,
    selections: Vec<Arc<Selection>>,
    /// Whether a script starts the runner itself, and not through a tool with settings of its own.
    is_in_sight: bool,
}

impl Runs {
    pub fn of(context: &Context, path: &str) -> Arc<Runs> {
        context.memo(paths::folder(path), || {
            let package = Package::governing(context, path);
            let scripted = context
                .memo(&format!("{}\0{:?}", package.folder, package.runner), || {
                    Scripted::read(context, &package)
                });
            let mut selections = scripted.selections.clone();
            let folders = paths::ancestors(path).filter(|it| {
                *it == package.folder || paths::relative(it, &package.folder).is_some()
            });
            for (folder, runner) in folders.flat_map(|it| RUNNERS.map(|runner| (it, runner))) {
                let files = configurations(context, folder, runner).into_iter();
                let unscripted = files.filter(|it| !scripted.configurations.contains(it));
                selections.extend(unscripted.map(|it| {
                    context.memo(&it, || Selection::read(context, runner, folder, &it, &[]))
                }));
            }
            Runs {
                is_in_sight: !scripted.selections.is_empty()
                    && package.manifest["workspaces"].is_null(),
                package,
                selections,
            }
        })
    }

    /// The settings that take a file by a pattern of their own.
    pub fn naming(&self, path: &str) -> Option<&str> {
        self.selections.iter().find(|it| it.names(path)).map(|it| it.source.as_str())
    }

    /// Whether every run fails a test in which no assertion runs.
    pub fn demand_assertions(&self) -> bool {
        !self.selections.is_empty() && self.selections.iter().all(|run| run.demands_assertions)
    }

    /// Whether every run skips the tests that have this tag.
    pub fn skip_tag(&self, tag: &str) -> bool {
        let skips = |run: &Arc<Selection>| run.skipping_tags.iter().any(|skipping| skipping == tag);
        !self.selections.is_empty() && self.selections.iter().all(skips)
    }

    pub fn takes_source(&self, path: &str) -> bool {
        self.selections.iter().any(|it| it.takes_source(path))
    }

    /// Why no run loads `file`.
    pub fn exclusion(&self, context: &Context, file: File) -> Option<Status> {
        let path = file.path;
        if !self.is_in_sight || (context.is_test_path)(path) || paths::stem(path).ends_with("-d") {
            return None;
        }
        let reasons: Option<Vec<Status>> =
            self.selections.iter().map(|it| it.exclusion(context, path)).collect();
        let reason = reasons?.into_iter().next()?;
        let is_run_otherwise = context.nearest_with(path, "package.json")
            != Some(&self.package.folder)
            || self.is_for_another_runner(file)
            || self.is_run_by_a_command(context, path)
            || is_imported(context, &self.package.folder, path);
        (!is_run_otherwise).then_some(reason)
    }

    /// Why no run takes a test with this full title.
    pub fn deselection(&self, title: &str) -> Option<Status> {
        let is_deselected =
            self.is_in_sight && self.selections.iter().all(|it| it.deselects(title));
        is_deselected.then(|| Status::opted_out("the runner's filter on titles leaves it out"))
    }

    fn is_for_another_runner(&self, file: File) -> bool {
        let imports = |module: &str| file.facts.imports.iter().any(|it| it == module);
        let own = match self.package.runner {
            Some("vitest") => "vitest",
            Some("jest") => "@jest/globals",
            _ => "mocha",
        };
        let mut declared = file.facts.functions.iter().filter_map(|it| it.declared());
        let is_foreign = ["vitest", "@jest/globals", "mocha", "bun:test", "k6"]
            .iter()
            .any(|it| *it != own && imports(it));
        let drives_a_browser =
            ["e2e", "cypress", ".cy.", "playwright"].iter().any(|it| file.path.contains(it));
        // A `test` that comes from a file of the project's own may be any runner's, with fixtures added.
        let is_another_s = |declared: &Declared| {
            !matches!(declared.framework.as_str(), "jest" | "vitest")
                || declared.by.root == Root::Module && declared.by.text.starts_with('.')
        };
        is_foreign
            || declared.any(is_another_s)
            || (!imports(own) && (drives_a_browser || self.package.shares_globals()))
    }

    /// Whether a command names the file, or one outside the package's scripts brings other settings.
    fn is_run_by_a_command(&self, context: &Context, path: &str) -> bool {
        let scripts = runners::scripts(&self.package.manifest);
        commands::any(context, path, |command| {
            let is_known = scripts.iter().any(|it| it.words == command.words)
                && self.package.runner.is_some_and(|it| runners::arguments(command, it).is_some());
            let programs = [&RUNNERS[..], &["test", "node", "tsx", "bun"]].concat();
            !is_known
                && (command.has_flag(&RUNNERS, &["--config", "-c"])
                    || command.runs(&programs, path, paths::folder(path)))
        })
    }
}

/// The runs that a package's scripts make.
#[derive(Default)]
struct Scripted {
    selections: Vec<Arc<Selection>>,
    configurations: Vec<String>,
}

impl Scripted {
    fn read(context: &Context, package: &Package) -> Scripted {
        let mut scripted = Scripted::default();
        let Some(runner) = package.runner.filter(|it| RUNNERS.contains(it)) else {
            return scripted;
        };
        let folder = &package.folder;
        let is_usual = |path: &&String| {
            let name = paths::name(path);
            name.split('.').count() == 3
                && (name.contains(".config.") || name.starts_with('.'))
                && !name.contains('-')
        };
        let in_manifest =
            || paths::join(folder, package.manifest[runner].as_str().unwrap_or("package.json"));
        let usual = configurations(context, folder, runner)
            .iter()
            .find(is_usual)
            .cloned()
            .unwrap_or_else(in_manifest);
        let mut seen = Vec::new();
        for command in runners::scripts(&package.manifest) {
            let Some(arguments) = runners::arguments(&command, runner) else { continue };
            let flags: &[&str] =
                if runner == "mocha" { &["--config"] } else { &["--config", "-c"] };
            let path = flag_values(arguments, flags)
                .next()
                .map_or(usual.clone(), |it| paths::join(folder, it));
            // Most scripts differ only in how they watch or report.
            let is_idle = |it: &&String| {
                ["run", "watch", "--watch", "--ui", "--coverage", "--ci"].contains(&it.as_str())
            };
            let arguments: Vec<String> =
                arguments.iter().filter(|it| !is_idle(it)).cloned().collect();
            if !seen.contains(&arguments) {
                scripted
                    .selections
                    .push(Arc::new(Selection::read(context, runner, folder, &path, &arguments)));
                scripted.configurations.push(path);
                seen.push(arguments);
            }
        }
        scripted
    }
}

/// The files in `folder` that are named like settings of `runner`.
fn configurations(context: &Context, folder: &str, runner: &str) -> Vec<String> {
    let names = context.project.files_in(folder).unwrap_or_default();
    let named = |prefix: &str| -> Vec<String> {
        let is_settings = |name: &&String| {
            let is_of_kind = ["config", "workspace", "mocharc"].iter().any(|it| name.contains(it))
                || name.ends_with(".json");
            name.starts_with(prefix) && is_of_kind
        };
        names.iter().filter(is_settings).map(|name| paths::join(folder, name)).collect()
    };
    match runner {
        "mocha" => named(".mocharc"),
        "vitest" if !names.iter().any(|it| it.starts_with("vitest.config.")) => {
            let mut files = named("vitest");
            files.extend(
                named("vite.").into_iter().filter(|it| context.text_contains(it, &["test"])),
            );
            files
        }
        _ => named(runner),
    }
}

fn is_imported(context: &Context, package: &str, path: &str) -> bool {
    let stem = match paths::stem(path) {
        "index" => paths::name(paths::folder(path)),
        stem => stem,
    };
    let needles = ["'", "\"", ".js", ".ts", ".mjs", "/"].map(|end| format!("/{stem}{end}"));
    let needles = needles.each_ref().map(String::as_str);
    let is_test_code = |other: &&String| {
        **other != path
            && folders::suggests_test_support(other)
            && !paths::name(other).contains("config")
            && goesred_grammars::Language::of_path(other).is_some()
    };
    let mut others = context.files_under(package).iter().filter(is_test_code);
    others.any(|other| context.text_contains(other, &needles))
}
