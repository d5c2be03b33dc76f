//! What one run of Jest, Vitest or Mocha takes, given its settings and its arguments.

use regex::Regex;

use super::glob::Pattern;
use super::settings::Settings;
use crate::collect::commands::flag_values;
use crate::guesses::folders;
use crate::model::{Status, paths};
use crate::resolve::Context;

const JEST_DEFAULTS: &[&str] =
    &["**/__tests__/**/*.?([mc])[jt]s?(x)", "**/?(*.)+(spec|test).?([mc])[jt]s?(x)"];
const VITEST_DEFAULTS: &[&str] = &["**/*.{test,spec}.?(c|m)[jt]s?(x)"];

/// The flags that replace a part of the settings which picks files.
const REDIRECTS: &[&str] = &[
    "--root",
    "--rootDir",
    "--roots",
    "--dir",
    "--testMatch",
    "--testRegex",
    "--project",
    "--projects",
    "--workspace",
    "--include",
    "--typecheck",
    "--preset",
    "--opts",
];

/// The flags of Mocha that take no value, so that a word after them is a spec.
const MOCHA_SWITCHES: &[&str] = &[
    "--recursive",
    "--exit",
    "--bail",
    "-b",
    "--check-leaks",
    "--invert",
    "-i",
    "--watch",
    "-w",
    "--parallel",
    "--forbid-only",
    "--colors",
];

#[derive(Default)]
pub(super) struct Selection {
    /// Names the settings in a message.
    pub source: String,
    /// The patterns that the project wrote. They are tried in order, so that a negated one takes back.
    written: Vec<Pattern>,
    /// The patterns that hold without a word from the project. They are compiled only if needed.
    defaults: &'static [&'static str],
    root: String,
    /// Whether no file is loaded but those that the patterns match.
    is_complete: bool,
    excluded: Vec<Pattern>,
    /// If there are any, only files under these folders are seen.
    roots: Vec<String>,
    /// The source files whose own tests run.
    in_source: Vec<Pattern>,
    /// Matches the full titles of the tests that are passed over.
    deselected: Option<Regex>,
    /// Whether TypeScript is compiled before the run, which then sees it as JavaScript.
    is_compiled_first: bool,
    /// Whether a test in which no assertion runs fails.
    pub demands_assertions: bool,
    pub skipping_tags: Vec<String>,
}

impl Selection {
    /// A run in `folder` with the settings at `path`, which need not exist.
    pub fn read(
        context: &Context,
        runner: &str,
        folder: &str,
        path: &str,
        arguments: &[String],
    ) -> Selection {
        let settings = Settings::read(context, runner, path);
        let mut selection = match runner {
            "jest" => jest(&settings, paths::folder(path), arguments),
            "vitest" => vitest(&settings, paths::folder(path), arguments),
            "mocha" => mocha(context, &settings, folder, arguments),
            _ => Selection::default(),
        };
        if arguments.iter().any(|it| REDIRECTS.contains(&it.split(['=', '.']).next().unwrap_or(it)))
        {
            selection = Selection { written: selection.written, ..Selection::default() };
        }
        selection.is_complete &= !settings.is_partial;
        selection.is_compiled_first = runner == "jest"
            && !settings.has("preset")
            && !settings.has("transform")
            && context.text_contains(&paths::join(folder, "package.json"), &["\"tsc", " tsc"]);
        selection.demands_assertions = demands_assertions(context, &settings, path);
        let tags = settings.items("test.tags").into_iter().filter(|tag| tag.is_on("skip"));
        selection.skipping_tags = tags.flat_map(|tag| tag.certain("name").to_vec()).collect();
        Selection { source: format!("{runner}'s settings in `{path}`"), ..selection }
    }

    /// Whether a pattern of the project's own takes the file, though a later one may take that back.
    pub fn names(&self, path: &str) -> bool {
        self.written.iter().any(|it| !it.is_negated && it.matches(path) != Some(false))
    }

    /// Whether tests that stand in this source file run.
    pub fn takes_source(&self, path: &str) -> bool {
        self.in_source.iter().any(|it| it.matches(path) == Some(true))
    }

    fn last_word(&self, path: &str) -> Option<bool> {
        let applies = |it: &&Pattern| it.matches(path).unwrap_or(!it.is_negated);
        self.written.iter().rfind(applies).map(|it| !it.is_negated)
    }

    /// Why this run never loads a file.
    pub fn exclusion(&self, context: &Context, path: &str) -> Option<Status> {
        let excludes = |it: &Pattern| {
            !it.is_negated
                && [path]
                    .into_iter()
                    .chain(paths::ancestors(path))
                    .any(|path| it.matches(path) == Some(true))
        };
        let is_outside = !self.roots.is_empty()
            && self.roots.iter().all(|it| paths::relative(path, it).is_none());
        let is_excluded =
            self.excluded.iter().any(excludes) && !self.excluded.iter().any(|it| it.is_negated);
        if is_excluded || is_outside || self.last_word(path) == Some(false) {
            return Some(Status::opted_out(format!(
                "its file is left out by {} or by a script's flags",
                self.source
            )));
        }
        let is_default = |glob: &&str| {
            let pattern =
                context.memo(&format!("{}\0{glob}", self.root), || Pattern::glob(glob, &self.root));
            pattern.matches(path) != Some(false)
        };
        let stem = path
            .strip_suffix(".ts")
            .or(path.strip_suffix(".tsx"))
            .filter(|_| self.is_compiled_first);
        let is_taken = self.names(path)
            || stem.is_some_and(|stem| self.names(&format!("{stem}.js")))
            || self.takes_source(path)
            || self.defaults.iter().any(is_default);
        let reason =
            || format!("its file does not match the patterns that hold with {}", self.source);
        (self.is_complete && !is_taken).then(|| Status::missed(reason()))
    }

    /// Whether this run's filter passes over a test with this full title.
    pub fn deselects(&self, title: &str) -> bool {
        self.deselected.as_ref().is_some_and(|filter| filter.is_match(title))
    }
}

/// By Vitest's own setting, or by a hook in a file that sets every test up.
fn demands_assertions(context: &Context, settings: &Settings, path: &str) -> bool {
    let set_up = settings.anywhere("setupFiles").chain(settings.anywhere("setupFilesAfterEnv"));
    let mut set_up =
        set_up.map(|file| paths::join(paths::folder(path), file.trim_start_matches("<rootDir>")));
    let counts = |path: String| {
        context.project.has_file(&path)
            && context.text_contains(&path, &["hasAssertions"])
            && context
                .project
                .file(&path)
                .is_some_and(|file| file.facts.functions.iter().any(|it| it.counts_assertions))
    };
    settings.is_on("test.expect.requireAssertions") || set_up.any(counts)
}

/// Whether each of Vitest's projects is written in place, and takes only the files that it names.
fn has_plain_projects(settings: &Settings) -> bool {
    let is_plain = |project: &Settings| {
        project.has("test.include")
            && project.is_whole("test.include")
            && !["root", "test.root", "test.dir", "extends", "...", "test..."]
                .iter()
                .any(|key| project.has(key))
    };
    let projects = settings.items("test.projects");
    !projects.is_empty()
        && settings.anywhere("test.projects").next().is_none()
        && !settings.has("test.projects...")
        && projects.iter().all(is_plain)
}

fn globs<'s>(written: impl Iterator<Item = &'s String>, root: &str) -> Vec<Pattern> {
    written.map(|it| Pattern::glob(it, root)).collect()
}

/// What a filter leaves out by name. It `keeps` its matches unless a flag or a look-ahead inverts it.
fn title_filter(written: Option<&str>, keeps: bool) -> Option<Regex> {
    let written = written?;
    let between = |start: &str, end: &str| written.strip_prefix(start)?.strip_suffix(end);
    let inverted = between("^((?!", ").)*$")
        .or(between("^(?!.*", ")"))
        .or(between("^(?!.*", ").*$"))
        .or(between("^(?!.*", ").*"));
    let filter = Regex::new(inverted.unwrap_or(written)).ok()?;
    // A filter that keeps a few tests is there for one occasion, and is no verdict on the others.
    (keeps == inverted.is_some()).then_some(filter)
}

fn first<'s>(settings: &'s Settings, key: &str) -> Option<&'s str> {
    settings.certain(key).first().map(String::as_str)
}

fn jest(settings: &Settings, folder: &str, arguments: &[String]) -> Selection {
    let root = paths::join(folder, first(settings, "rootDir").unwrap_or_default());
    let mut written = globs(settings.anywhere("testMatch"), &root);
    written.extend(settings.anywhere("testRegex").map(|it| Pattern::expression(it, &root)));
    if settings.has("projects") || !settings.is_whole("rootDir") {
        written.retain(|it| !it.is_negated);
        return Selection { written, ..Selection::default() };
    }
    if written.first().is_some_and(|it| it.is_negated) && written.iter().all(|it| it.is_negated) {
        written.insert(0, Pattern::glob("**", &root));
    }
    let mut ignored: Vec<&str> = flag_values(arguments, &["--testPathIgnorePatterns"]).collect();
    if ignored.is_empty() {
        ignored.extend(settings.certain("testPathIgnorePatterns").iter().map(String::as_str));
    }
    ignored.extend(settings.certain("modulePathIgnorePatterns").iter().map(String::as_str));
    let roots = settings.certain("roots").iter().filter(|_| settings.is_whole("roots"));
    let has_preset = settings.has("preset")
        && !first(settings, "preset").is_some_and(|it| it.starts_with("ts-jest"));
    let filter = flag_values(arguments, &["--testNamePattern", "-t"]).next();
    Selection {
        written,
        defaults: if settings.has("testMatch") || settings.has("testRegex") {
            &[]
        } else {
            JEST_DEFAULTS
        },
        is_complete: !has_preset
            && settings.is_whole("testMatch")
            && settings.is_whole("testRegex"),
        excluded: ignored.into_iter().map(|it| Pattern::expression(it, &root)).collect(),
        roots: roots.map(|it| paths::join(&root, it.trim_start_matches("<rootDir>"))).collect(),
        deselected: title_filter(filter.or(first(settings, "testNamePattern")), true),
        root,
        ..Selection::default()
    }
}

fn vitest(settings: &Settings, folder: &str, arguments: &[String]) -> Selection {
    const MOVES: &[&str] = &["test.projects", "test.workspace", "root", "test.root", "test.dir"];
    let mut written = globs(settings.anywhere("test.include"), folder);
    written.extend(globs(settings.anywhere("test.typecheck.include"), folder));
    let in_source = globs(settings.anywhere("test.includeSource"), folder);
    if MOVES.iter().any(|key| settings.has(key)) {
        written.retain(|it| !it.is_negated);
        let is_complete =
            has_plain_projects(settings) && !MOVES[1..].iter().any(|key| settings.has(key));
        return Selection { written, in_source, is_complete, ..Selection::default() };
    }
    let mut excluded = globs(settings.certain("test.exclude").iter(), folder);
    excluded.extend(flag_values(arguments, &["--exclude"]).map(|it| Pattern::glob(it, folder)));
    let filter = flag_values(arguments, &["--testNamePattern", "-t"]).next();
    Selection {
        written,
        defaults: if settings.has("test.include") { &[] } else { VITEST_DEFAULTS },
        root: folder.to_owned(),
        is_complete: ["test.include", "test.typecheck.include"]
            .iter()
            .all(|key| settings.is_whole(key)),
        excluded,
        in_source,
        deselected: title_filter(filter.or(first(settings, "test.testNamePattern")), true),
        ..Selection::default()
    }
}

fn mocha(context: &Context, settings: &Settings, folder: &str, arguments: &[String]) -> Selection {
    let is_on = |key: &str| {
        arguments.contains(&format!("--{key}"))
            || (settings.has(key) && first(settings, key) != Some("false"))
    };
    let is_operand = |at: &usize| {
        let takes_value = |flag: &String| {
            flag.starts_with('-') && !flag.contains('=') && !MOCHA_SWITCHES.contains(&&**flag)
        };
        let is_test_path =
            arguments[*at].contains('*') || folders::suggests_test_support(&arguments[*at]);
        !arguments[*at].starts_with('-')
            && (is_test_path || !arguments[..*at].last().is_some_and(takes_value))
    };
    let ignored = || flag_values(arguments, &["--ignore", "--exclude"]);
    let is_loaded_apart = |word: &&str| {
        flag_values(arguments, &["--require", "-r", "--config", "--file"])
            .chain(ignored())
            .any(|it| it == *word)
    };
    let operands = (0..arguments.len()).filter(is_operand).map(|at| arguments[at].as_str());
    let specs = operands
        .filter(|it| !is_loaded_apart(it))
        .chain(settings.certain("spec").iter().map(String::as_str));
    let specs: Vec<&str> = specs.collect();
    let depth = if is_on("recursive") { "**/*" } else { "*" };
    let pattern = |spec: &str| match context.project.has_folder(&paths::join(folder, spec)) {
        true => Pattern::glob(&format!("{spec}/{depth}").replace("//", "/"), folder),
        false => Pattern::glob(&format!("{spec}?(.*)"), folder),
    };
    let has_options_file = context.project.has_file(&paths::join(folder, "test/mocha.opts"));
    let excluded =
        ["ignore", "exclude"].iter().flat_map(|key| settings.certain(key)).map(String::as_str);
    let filter =
        flag_values(arguments, &["--grep", "-g", "--fgrep"]).next().or(first(settings, "grep"));
    Selection {
        defaults: match (specs.is_empty(), is_on("recursive")) {
            (false, _) => &[],
            (true, true) => &["test/**"],
            (true, false) => &["test/*"],
        },
        is_complete: settings.is_whole("spec")
            && !has_options_file
            && !specs.iter().any(|it| it.contains(['$', '`'])),
        written: specs.into_iter().map(pattern).collect(),
        root: folder.to_owned(),
        excluded: excluded.chain(ignored()).map(|it| Pattern::glob(it, folder)).collect(),
        deselected: title_filter(
            filter,
            !is_on("invert") && !arguments.iter().any(|it| it == "-i"),
        ),
        ..Selection::default()
    }
}
