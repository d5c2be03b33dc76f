//! The files that the settings of Playwright or Cypress leave out.

use super::glob::Pattern;
use super::settings::Settings;
use crate::collect::commands;
use crate::model::{Status, paths};
use crate::resolve::Context;

/// Why the runner passes over a file, if its one configuration says so for every project.
pub(super) fn exclusion(context: &Context, path: &str, framework: &str) -> Option<Status> {
    /// The files that are passed over, and those that alone are taken, if that is known.
    struct Patterns {
        ignored: Vec<Pattern>,
        taken: Vec<Pattern>,
    }
    let (runner, key) = match framework {
        "playwright" => ("playwright", "testIgnore"),
        _ if path.contains(".cy.") => ("cypress", "e2e.excludeSpecPattern"),
        _ => return None,
    };
    let named = |folder: &str| {
        let names = context.project.files_in(folder).unwrap_or_default().iter();
        let names = names.filter(|it| it.starts_with(runner) && it.contains("config"));
        names.map(|name| paths::join(folder, name)).collect::<Vec<_>>()
    };
    let [source] = &paths::ancestors(path).flat_map(named).collect::<Vec<_>>()[..] else {
        return None;
    };
    let patterns = context.memo(source, || {
        let settings = Settings::read(context, runner, source);
        let patterns = |key: &str| {
            let is_overridden = settings.has(&format!("projects[].{key}"));
            let globs = settings.certain(key).iter().filter(|_| !is_overridden);
            // Both runners match a pattern at any depth.
            globs
                .map(|glob| Pattern::glob(&format!("**/{}", glob.trim_start_matches("./")), ""))
                .collect()
        };
        let is_known =
            settings.is_whole("testMatch") && !settings.is_partial && !settings.has("projects...");
        Patterns {
            ignored: patterns(key),
            taken: if is_known { patterns("testMatch") } else { Vec::new() },
        }
    });
    let has_other_settings = |it: &commands::Command| {
        it.has_flag(&[runner], &["--config", "-c", "--config-file", "--spec"])
    };
    let status = if patterns.ignored.iter().any(|glob| glob.matches(path) == Some(true)) {
        Status::opted_out(format!("`{key}` in `{source}` matches its file"))
    } else if !patterns.taken.is_empty()
        && patterns.taken.iter().all(|glob| glob.matches(path) == Some(false))
    {
        Status::missed(format!("`testMatch` in `{source}` does not match its file"))
    } else {
        return None;
    };
    (!commands::any(context, path, has_other_settings)).then_some(status)
}
