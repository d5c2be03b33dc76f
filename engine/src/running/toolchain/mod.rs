//! The languages whose tests goesred can run, for `probe`, `plan` and `audit`. Each has a folder,
//! which implements [`Tools`]. Nothing here knows of mutants or of a schedule.

mod batch;
mod context;
mod go;
mod javascript;
mod project;
mod python;
mod runner;
mod rust;
mod tree;

use anyhow::Result;
pub(crate) use batch::{Batch, Case, CaseResult, Complaint, Status};
pub(crate) use context::{Code, Context, Generation, Limits, Pace, Setting, Start};
use goesred_grammars::Language;
pub(crate) use project::{HELPERS, Project, ancestors, family};
pub(crate) use runner::{Manner, Runner};
pub(crate) use tree::Tree;

use super::executor::Invocation;
use crate::documents::evidence::{File, Test};

/// What must be installed to run a language's tests.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Toolchain {
    Go,
    Node,
    Python,
    Rust,
}

/// All that differs between toolchains.
pub(crate) trait Tools {
    /// The files that mark the folder of a package.
    fn manifests(&self) -> &'static [&'static str];

    /// Whether code gets at another file only by importing it under the file's own name.
    fn has_file_modules(&self) -> bool;

    /// A program and its arguments, which succeed if it is installed.
    fn version_command(&self) -> (&'static str, &'static [&'static str]);

    /// A command that prints something else when the tools that run in `folder` change.
    fn fingerprint(&self, _project: &Project, folder: &str) -> Invocation {
        let (program, arguments) = self.version_command();
        Invocation::of(program, arguments, folder)
    }

    /// The name of the runner of a file's tests, if it is one that goesred can drive.
    fn runner_name(&self, project: &Project, file: &File) -> Option<&'static str>;

    /// The folder in which the named runner of the file at `path` starts.
    fn folder<'p>(&self, project: &Project, _runner: &str, path: &'p str) -> &'p str {
        nearest(project, path, self.manifests())
    }

    fn runner(
        &self,
        context: &Context,
        launch: &Launch,
        tests: &[(&File, &Test)],
    ) -> Result<Box<dyn Runner>>;
}

impl Toolchain {
    pub fn of_path(path: &str) -> Option<Toolchain> {
        match Language::of_path(path)? {
            Language::Go => Some(Toolchain::Go),
            Language::JavaScript | Language::TypeScript => Some(Toolchain::Node),
            Language::Python => Some(Toolchain::Python),
            Language::Rust => Some(Toolchain::Rust),
            _ => None,
        }
    }

    pub fn tools(self) -> &'static dyn Tools {
        match self {
            Toolchain::Go => &go::GoTools,
            Toolchain::Node => &javascript::NodeTools,
            Toolchain::Python => &python::PythonTools,
            Toolchain::Rust => &rust::RustTools,
        }
    }
}

/// Which runner a test needs, and the folder that it starts in.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Launch {
    pub toolchain: Toolchain,
    pub name: &'static str,
    pub folder: String,
}

impl Launch {
    /// Nothing if no runner here can run the file.
    pub fn of(project: &Project, file: &File) -> Option<Launch> {
        let toolchain = Toolchain::of_path(&file.path)?;
        let name = toolchain.tools().runner_name(project, file)?;
        Some(Launch {
            toolchain,
            name,
            folder: toolchain.tools().folder(project, name, &file.path).to_owned(),
        })
    }

    pub fn runner(&self, context: &Context, tests: &[(&File, &Test)]) -> Result<Box<dyn Runner>> {
        self.toolchain.tools().runner(context, self, tests)
    }
}

/// The nearest folder above `path` that holds one of `names`, or else the root.
fn nearest<'p>(project: &Project, path: &'p str, names: &[&str]) -> &'p str {
    let holds_one =
        |folder: &&str| names.iter().any(|name| project.copy.join(folder).join(name).exists());
    ancestors(path).find(holds_one).unwrap_or_default()
}
