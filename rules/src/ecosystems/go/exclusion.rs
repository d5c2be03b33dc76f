//! What keeps the tests of a whole file from running, or from failing.

use super::declarations::takes_only;
use super::{is_hidden, sources};
use crate::collect::commands;
use crate::model::{File, Status, paths};
use crate::resolve::{Context, Linker};

/// Why none of a file's tests runs.
pub(super) fn file_status<'p>(linker: &Linker<'_, 'p>, file: File<'p>) -> Option<Status> {
    let context = linker.context;
    if !file.path.ends_with("_test.go") {
        return Some(Status::missed("its file's name does not end in `_test.go`"));
    }
    if is_hidden(file.path) {
        return Some(Status::opted_out("its file's name starts with `_`"));
    }
    if is_ignored_by_module(context, file.path) {
        return Some(Status::opted_out(
            "an `ignore` line in `go.mod` keeps its folder out of `./...`",
        ));
    }
    if file.facts.build_constraint.as_deref().is_some_and(needs_ignore) {
        return Some(Status::opted_out("its file's build constraint is `ignore`"));
    }
    struct SkipsRun(bool);
    let folder = paths::folder(file.path);
    let skips_run = context.memo(folder, || {
        let tests = sources(context, folder).filter(|path| path.ends_with("_test.go"));
        let mut mains = tests.filter_map(|path| main_runs_tests(context, &path)).peekable();
        SkipsRun(mains.peek().is_some() && !mains.any(|runs| runs))
    });
    skips_run.0.then(|| Status::missed("its package's `TestMain` never calls `m.Run`"))
}

/// `ignore ./docs` names one folder of the module, and `ignore docs` each folder of that name.
fn is_ignored_by_module(context: &Context, path: &str) -> bool {
    struct Ignored(Vec<String>);
    let Some(module) = context.nearest_with(path, "go.mod") else { return false };
    let ignored = context.memo(module, || {
        let text = context.project.text(&paths::join(module, "go.mod")).unwrap_or_default();
        let (mut folders, mut is_in_block) = (Vec::new(), false);
        for line in text.lines() {
            let code = line.split("//").next().unwrap_or_default();
            match Vec::from_iter(code.split_whitespace())[..] {
                ["ignore", "("] => is_in_block = true,
                [")"] => is_in_block = false,
                ["ignore", folder] => folders.push(folder.trim_matches('"').to_owned()),
                [folder] if is_in_block => folders.push(folder.trim_matches('"').to_owned()),
                _ => {}
            }
        }
        Ignored(folders)
    });
    let inside = format!("/{}", paths::relative(path, module).unwrap_or(path));
    let covers = |folder: &String| match folder.trim_end_matches('/').strip_prefix("./") {
        Some(from_top) => inside.starts_with(&format!("/{from_top}/")),
        None => inside.contains(&format!("/{}/", folder.trim_end_matches('/'))),
    };
    let names_it = |command: &commands::Command| command.runs(&["go"], path, paths::folder(path));
    ignored.0.iter().any(covers) && !commands::any(context, path, names_it)
}

/// Whether every alternative of a build constraint demands the tag `ignore`.
fn needs_ignore(constraint: &str) -> bool {
    let demands = |alternative: &str| alternative.split("&&").any(|tag| tag.trim() == "ignore");
    constraint.split("||").all(demands)
        || (constraint.starts_with("ignore &&") && constraint.ends_with(')'))
}

/// Whether the file's `TestMain` uses its parameter, if it has one.
fn main_runs_tests(context: &Context, path: &str) -> Option<bool> {
    if !context.text_contains(path, &["TestMain("]) {
        return None;
    }
    let file = context.project.file(path)?;
    let main =
        file.facts.functions.iter().find(|it| it.name == "TestMain" && takes_only(it, "M"))?;
    Some(main.parameters[0].is_used || file.facts.build_constraint.is_some())
}

/// Whether the package's `TestMain` runs the tests, and then always exits with zero.
pub(super) fn exits_with_zero(context: &Context, folder: &str) -> bool {
    struct ExitsWithZero(bool);
    let does_so = |path: &String| {
        let file = context.project.file(path).filter(|it| it.facts.build_constraint.is_none())?;
        let main = file.facts.functions.iter().find(|it| it.name == "TestMain")?;
        let text = context.project.text(path)?;
        let (_, rest) =
            main.span.of(&text).split_once(&format!("{}.Run()", main.parameters.first()?.name))?;
        let (between, _) = rest.split_once("\n\tos.Exit(0)")?;
        let mut code = between.lines().filter(|line| !line.trim_start().starts_with("//"));
        let may_leave = |line: &str| {
            ["Exit(", "Fatal", "panic(", "return", "if "].iter().any(|it| line.contains(it))
        };
        Some(!code.any(may_leave))
    };
    let find = || {
        let tests = sources(context, folder).filter(|it| it.ends_with("_test.go"));
        let mut mains = tests.filter(|it| context.text_contains(it, &["TestMain("]));
        ExitsWithZero(mains.any(|it| does_so(&it) == Some(true)))
    };
    context.memo(folder, find).0
}
