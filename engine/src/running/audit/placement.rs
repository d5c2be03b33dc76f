//! Stage 2, by path: a patch may add test files, and nothing else.

use goesred_rules::FileRole;

use super::patch::Proposal;
use super::record::{Code, Reason};
use crate::documents::evidence::Evidence;
use crate::input::files;
use crate::running::toolchain::Toolchain;

/// The stems of source files that a runner or an interpreter loads by itself.
const HOOK_STEMS: &[&str] = &[
    "conftest",
    "sitecustomize",
    "usercustomize",
    "noxfile",
    "setupTests",
    "spec_helper",
    "rails_helper",
    "test_helper",
    "Pest",
];

/// A module or package of one of these names could be loaded in the runner's place.
const RUNNER_MODULES: &[&str] = &["pytest", "_pytest", "pluggy", "unittest", "iniconfig"];

/// The folders that pytest does not search by default, though it runs a file in one when told to.
const UNSEARCHED: &[&str] = &["build", "dist", "venv", "CVS", "_darcs", "{arch}"];

pub(super) fn check(
    proposal: &Proposal,
    roles: &[FileRole],
    base: &Evidence,
    candidate: &Evidence,
) -> Vec<Reason> {
    let refusal = |(path, role): (&String, &FileRole)| {
        let is_changed = proposal.changed.contains(path);
        let (code, message) = by_name(path)
            .filter(|(code, _)| !is_changed || *code != Code::ShadowsRunner)
            .or_else(|| is_changed.then(|| of_changed(path, *role, base)))
            .map(|(code, message)| (code, message.to_owned()))
            .or_else(|| of_new(path, *role, base, candidate))?;
        Some(Reason::new(code, message).in_file(path))
    };
    proposal.files.keys().zip(roles).filter_map(refusal).collect()
}

fn by_name(path: &str) -> Option<(Code, &'static str)> {
    let (folder, name) = files::split(path);
    let stem = name.split('.').next().unwrap_or_default();
    let is_setting =
        name.starts_with('.') || stem == "goesred" || goesred_rules::is_configuration(name);
    let is_named_test = name.contains(".test.") || name.contains(".spec.");
    let is_script = [".config.", ".setup.", ".workspace."].iter().any(|it| name.contains(it));
    let is_python = Toolchain::of_path(path) == Some(Toolchain::Python);
    let module = if name == "__init__.py" { files::split(folder).1 } else { stem };
    let top = path.split('/').next().unwrap_or_default();
    Some(if HOOK_STEMS.contains(&stem) || name.ends_with(".pth") {
        (Code::RunnerHook, "the runner loads this file by itself, so it could decide any result")
    } else if is_setting || (is_script && !is_named_test) {
        (Code::ChangesConfiguration, "it configures the build, the runner or goesred")
    } else if folder.split('/').any(|it| it == "node_modules")
        || (is_python && [module, top].iter().any(|it| RUNNER_MODULES.contains(it)))
    {
        (Code::ShadowsRunner, "it could be loaded in place of the runner or of a dependency")
    } else {
        return None;
    })
}

fn of_changed(path: &str, role: FileRole, base: &Evidence) -> (Code, &'static str) {
    let is_for_tests = match role {
        FileRole::Test | FileRole::Fixture => true,
        FileRole::Other => goesred_rules::suggests_test_support(path),
        FileRole::Product => false,
        FileRole::Shared | FileRole::Tooling => base.files.iter().any(|it| it.path == path),
    };
    if is_for_tests {
        (Code::ChangesTest, "it is an existing test or specification; add a new file instead")
    } else {
        (Code::ChangesProductionCode, "it is an existing file; a patch may only add test files")
    }
}

fn of_new(
    path: &str,
    role: FileRole,
    base: &Evidence,
    candidate: &Evidence,
) -> Option<(Code, String)> {
    if let Some(unread) = candidate.unread.iter().find(|it| it.path == path) {
        return Some((Code::UnreadableFile, format!("it cannot be judged: {}", unread.reason)));
    }
    let (code, message) = match candidate.files.iter().find(|it| it.path == path) {
        Some(file) if !file.conventional || is_unsearched(path) => {
            (Code::UnconventionalPath, "its ecosystem does not keep tests at this path")
        }
        // Its own findings say what is wrong with it.
        Some(file) if file.tests.is_empty() && !file.findings.is_empty() => return None,
        Some(file) if file.tests.is_empty() => (Code::NotATestFile, "it declares no test"),
        // Rust keeps tests inside modules, which are production code all the same.
        Some(_) if role.may_be_product() && path.ends_with(".rs") => {
            (Code::UnconventionalPath, "it is a module of the product; put it under `tests/`")
        }
        Some(_) if hides_module(path, base) => {
            (Code::ChangesTest, "an import of an existing file could find this one instead")
        }
        Some(_) => return None,
        None => (
            Code::NotATestFile,
            "no runner would look for tests in it, or its path is ignored; only test files may be added",
        ),
    };
    Some((code, message.to_owned()))
}

fn is_unsearched(path: &str) -> bool {
    Toolchain::of_path(path) == Some(Toolchain::Python)
        && path.split('/').any(|name| UNSEARCHED.contains(&name) || name.ends_with(".egg"))
}

/// Whether the base has a module of the same name: `cart.js` beside `cart.ts` or `cart/index.js`.
fn hides_module(path: &str, base: &Evidence) -> bool {
    fn module(path: &str) -> &str {
        let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
        ["/index", "/__init__"].iter().find_map(|it| stem.strip_suffix(it)).unwrap_or(stem)
    }
    let family = Toolchain::of_path;
    let mut others = base.inventory.iter().map(|it| it.path.as_str());
    family(path).is_some_and(|it| it != Toolchain::Rust)
        && others.any(|it| module(it) == module(path) && family(it) == family(path))
}
