//! Which of a package's test programs hold some files. To build the others may take most of a probe.

use serde::Deserialize;

use super::messages::Target;
use crate::input::files;
use crate::running::executor::Invocation;
use crate::running::toolchain::Context;

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    manifest_path: String,
    targets: Vec<Target>,
}

/// The flags that select the targets of the package in `folder` that may hold the files at `paths`.
/// Nothing if Cargo had better choose.
pub(super) fn holding<'p>(
    context: &Context,
    folder: &str,
    paths: impl Iterator<Item = &'p str>,
) -> Option<Vec<String>> {
    // The user's command may choose packages or targets itself.
    if context.project.command.is_some() {
        return None;
    }
    let mut targets = Vec::new();
    for target in of_package(context, folder)?.into_iter().filter(|target| target.test) {
        targets.push((context.in_project(&target.src_path)?, target));
    }
    let mut is_chosen = vec![false; targets.len()];
    for path in paths {
        // A module may belong to any target whose root is beside it or above it.
        let is_root = targets.iter().any(|(root, _)| root == path);
        for ((root, _), is_chosen) in targets.iter().zip(&mut is_chosen) {
            *is_chosen |=
                if is_root { root == path } else { files::is_within(path, files::split(root).0) };
        }
    }
    let mut flags = Vec::new();
    for ((_, target), _) in targets.into_iter().zip(is_chosen).filter(|(_, is_chosen)| *is_chosen) {
        // Cargo passes over such a target, but refuses to be asked for it.
        if !target.required_features.is_empty() {
            return None;
        }
        flags.extend(target.flags());
    }
    (!flags.is_empty()).then_some(flags)
}

fn of_package(context: &Context, folder: &str) -> Option<Vec<Target>> {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let invocation = Invocation {
        time_limit: context.time_left(),
        ..Invocation::of("cargo", &arguments, folder)
    };
    let output = context.build(invocation).ok()?.output;
    let metadata: Metadata = output.lines().find_map(|line| serde_json::from_str(line).ok())?;
    let manifest = context.in_workspace(&files::join(folder, "Cargo.toml"));
    let own = metadata.packages.into_iter().find(|package| package.manifest_path == manifest)?;
    Some(own.targets)
}
