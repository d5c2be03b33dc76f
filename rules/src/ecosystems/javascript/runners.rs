//! Which runner a package uses, and which files Jest or Vitest then loads.
//!
//! A file is called unloaded only when the whole configuration is in sight and literal.

use std::collections::BTreeMap;
use std::sync::Arc;

use regex::Regex;
use serde_json::Value;

use super::package::{json_file, manifest};
use crate::guesses::folders;
use crate::model::{File, MERGED, Status, paths};
use crate::resolve::Context;

const RUNNERS: &[&str] = &[
    "vitest",
    "jest",
    "mocha",
    "jasmine",
    "karma",
    "cypress",
    "ava",
    "tape",
    "tap",
    "qunit",
    "@playwright/test",
];
const JEST_DEFAULTS: &[&str] =
    &["**/__tests__/**/*.?([mc])[jt]s?(x)", "**/?(*.)+(spec|test).?([mc])[jt]s?(x)"];
const VITEST_DEFAULTS: &[&str] = &["**/*.{test,spec}?(-d).?(c|m)[jt]s?(x)"];

/// Each setting's strings, or nothing if it is not literal.
type Settings = BTreeMap<String, Option<Vec<String>>>;

pub(super) struct Runner {
    pub name: &'static str,
    folder: String,
    /// Absent when it cannot be known which files are loaded.
    patterns: Option<Patterns>,
}

struct Patterns {
    include: Vec<String>,
    exclude: Vec<String>,
    is_default: bool,
}

impl Runner {
    /// The runner of the nearest package above `path` that names one.
    pub fn governing(context: &Context, path: &str) -> Arc<Runner> {
        let folders = paths::ancestors(path)
            .filter(|it| context.project.has_file(&paths::join(it, "package.json")));
        let mut runners =
            folders.map(|folder| context.memo(folder, || Runner::read(context, folder)));
        let unknown =
            || Arc::new(Runner { name: "unknown", folder: String::new(), patterns: None });
        runners.find(|it| it.name != "unknown").unwrap_or_else(unknown)
    }

    fn read(context: &Context, folder: &str) -> Runner {
        let package = manifest(context, folder);
        let scripts: Vec<&str> = package["scripts"]
            .as_object()
            .into_iter()
            .flat_map(|it| it.values())
            .filter_map(Value::as_str)
            .collect();
        let runs =
            |script: &str, runner: &str| script.split_whitespace().any(|word| word == runner);
        let is_used = |runner: &&&str| {
            !package["devDependencies"][**runner].is_null()
                || scripts.iter().any(|it| runs(it, runner))
        };
        let used: Vec<&'static str> = RUNNERS.iter().filter(is_used).copied().collect();
        let name = used.first().copied().unwrap_or("unknown");
        let changes_patterns = |script: &&str| {
            let flags = [
                "-c ",
                "--config",
                "--test",
                "--project",
                "--dir",
                "--root",
                "--workspace",
                "--include",
            ];
            (runs(script, name) && flags.iter().any(|flag| script.contains(flag)))
                || script.contains("--test")
        };
        let is_plain = used.len() == 1
            && scripts.iter().any(|it| runs(it, name))
            && !scripts.iter().any(changes_patterns)
            && package["workspaces"].is_null();
        let patterns = is_plain
            .then(|| settings(context, folder, name, &package))
            .flatten()
            .and_then(|it| patterns(name, &it));
        Runner { name, folder: folder.to_owned(), patterns }
    }

    /// Whether the configuration names this file with patterns of its own.
    pub fn includes(&self, path: &str) -> bool {
        self.patterns.as_ref().is_some_and(|it| !it.is_default && self.matches(&it.include, path))
    }

    fn matches(&self, expressions: &[String], path: &str) -> bool {
        let rooted = format!("/{}", paths::relative(path, &self.folder).unwrap_or(path));
        expressions.iter().any(|it| compiled(it).is_none_or(|it| it.is_match(&rooted)))
    }

    /// Why the runner never loads `file`.
    pub fn exclusion(&self, context: &Context, file: File) -> Option<Status> {
        let patterns = self.patterns.as_ref()?;
        let has_own_package = context.nearest_with(file.path, "package.json") != Some(&self.folder);
        let declared = file.facts.functions.iter().filter_map(|it| it.declared());
        let is_for_another =
            declared.into_iter().any(|it| !matches!(it.framework.as_str(), "jest" | "vitest"));
        let status = if has_own_package || is_for_another {
            return None;
        } else if self.matches(&patterns.exclude, file.path) {
            Status::opted_out(format!("{}'s configuration excludes its file", self.name))
        } else if self.matches(&patterns.include, file.path)
            || paths::stem(file.path).ends_with("-d")
            || (context.is_test_path)(file.path)
        {
            return None;
        } else {
            Status::missed(format!("its file does not match the patterns that {} loads", self.name))
        };
        let stem = match paths::stem(file.path) {
            "index" => paths::name(paths::folder(file.path)),
            stem => stem,
        };
        let needles = ["'", "\"", ".js", ".ts", ".mjs", "/"].map(|end| format!("/{stem}{end}"));
        let needles = needles.each_ref().map(String::as_str);
        let imports = |other: &&String| {
            **other != file.path
                && folders::suggests_test_support(other)
                && goesred_grammars::Language::of_path(other).is_some()
        };
        let is_imported = context
            .files_under(&self.folder)
            .iter()
            .filter(imports)
            .any(|other| context.text_contains(other, &needles));
        (!is_imported).then_some(status)
    }
}

/// Compiles each expression once on each thread.
fn compiled(expression: &str) -> Option<Regex> {
    thread_local! {
        static COMPILED: std::cell::RefCell<BTreeMap<String, Option<Regex>>> = const { std::cell::RefCell::new(BTreeMap::new()) };
    }
    COMPILED.with_borrow_mut(|known| {
        known.entry(expression.to_owned()).or_insert_with(|| Regex::new(expression).ok()).clone()
    })
}

/// The runner's settings, if they are all in one place and in sight.
fn settings(context: &Context, folder: &str, runner: &str, package: &Value) -> Option<Settings> {
    let names = context.project.files_in(folder)?;
    let named = |prefix: &str| {
        names
            .iter()
            .filter(|it| {
                it.starts_with(prefix) && (it.contains("config") || it.contains("workspace"))
            })
            .collect::<Vec<_>>()
    };
    let mut files = named(runner);
    if files.is_empty() && runner == "vitest" {
        files = named("vite.");
    }
    let from_json = |json: &Value| {
        let strings = |value: &Value| match value {
            Value::Array(items) => items.iter().map(|it| it.as_str().map(String::from)).collect(),
            other => other.as_str().map(|it| vec![it.to_owned()]),
        };
        json.as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| (key.clone(), strings(value)))
            .collect()
    };
    let path = match files[..] {
        [] => return Some(from_json(&package[runner])),
        [only] if only.contains(".config.") => paths::join(folder, only),
        _ => return None,
    };
    if path.ends_with(".json") {
        return Some(from_json(&json_file(context, &path)));
    }
    let facts = context.project.file(&path)?.facts;
    let is_merged = facts.imports.iter().any(|it| {
        it.starts_with('.')
            || it.contains("config") && !it.starts_with("vitest")
            || it.ends_with("/jest")
            || it.contains("next")
    });
    let listed = facts.settings.iter().map(|it| {
        (
            it.key.to_string(),
            it.values.as_ref().map(|it| it.iter().map(|it| it.to_string()).collect()),
        )
    });
    let settings: Settings = listed.collect();
    let is_repeated = |key: &str| facts.settings.iter().filter(|it| it.key == key).count() > 1;
    let is_ambiguous = ["test.include", "testMatch", "testRegex"].into_iter().any(is_repeated);
    (!is_merged && !is_ambiguous).then_some(settings)
}

fn patterns(runner: &str, settings: &Settings) -> Option<Patterns> {
    let unclear = [
        MERGED,
        "test...",
        "projects",
        "test.projects",
        "test.workspace",
        "root",
        "test.root",
        "test.dir",
        "rootDir",
        "test.includeSource",
    ];
    let has_preset = settings
        .get("preset")
        .is_some_and(|it| !it.iter().flatten().any(|name| name.starts_with("ts-jest")));
    if has_preset
        || unclear.iter().any(|key| settings.contains_key(*key))
        || settings.get("test").is_some_and(|_| !settings.keys().any(|it| it.starts_with("test.")))
    {
        return None;
    }
    let (globs, defaults, ignored) = match runner {
        "jest" => ("testMatch", JEST_DEFAULTS, "testPathIgnorePatterns"),
        "vitest" => ("test.include", VITEST_DEFAULTS, "test.exclude"),
        _ => return None,
    };
    let rooted = |pattern: &String| pattern.replace("<rootDir>", "");
    let include = match (settings.get(globs), settings.get("testRegex")) {
        (Some(globs), _) => globs
            .as_ref()?
            .iter()
            .filter(|it| !it.starts_with('!'))
            .map(|it| glob_to_regex(&rooted(it)))
            .collect(),
        (None, Some(expressions)) => expressions.clone()?,
        (None, None) => defaults.iter().map(|glob| glob_to_regex(glob)).collect(),
    };
    let excluded = settings.get(ignored).into_iter().flatten().flatten().map(rooted);
    let exclude = excluded.map(|it| if runner == "jest" { it } else { glob_to_regex(&it) });
    Some(Patterns {
        include,
        exclude: exclude.filter(|it| compiled(it).is_some()).collect(),
        is_default: !settings.contains_key(globs) && !settings.contains_key("testRegex"),
    })
}

/// Translates a glob with braces and extended groups such as `?(x)`, for a path that starts with `/`.
fn glob_to_regex(glob: &str) -> String {
    let mut regex = String::from("^/");
    let mut closers = Vec::new();
    let mut rest = glob.trim_start_matches("./").trim_start_matches('/');
    while let Some(character) = rest.chars().next() {
        let mut length = character.len_utf8();
        match character {
            '*' if rest.starts_with("**/") => (length, regex) = (3, regex + "(?:.*/)?"),
            '*' if rest.starts_with("**") => (length, regex) = (2, regex + ".*"),
            '?' | '*' | '+' | '@' | '!' if rest[1..].starts_with('(') => {
                // A negated group is taken to match anything, which can only load more files.
                closers.push(match character {
                    '?' => ")?",
                    '*' => ")*",
                    '+' => ")+",
                    '!' => "|[^/]*)",
                    _ => ")",
                });
                (length, regex) = (2, regex + "(?:");
            }
            '{' | '(' => {
                closers.push(")");
                regex += "(?:";
            }
            '}' | ')' if !closers.is_empty() => regex += closers.pop().unwrap_or_default(),
            ',' | '|' if !closers.is_empty() => regex.push('|'),
            '*' => regex += "[^/]*",
            '?' => regex += "[^/]",
            '[' | ']' => regex.push(character),
            _ => regex += &regex::escape(&rest[..length]),
        }
        rest = &rest[length..];
    }
    regex + "$"
}
