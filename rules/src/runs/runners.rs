//! Tells which commands run tests, and what their flags do.

use std::sync::LazyLock;

use goesred_grammars::Language;
use regex::Regex;
use serde::Deserialize;

use super::scripts::Script;
use super::shell::{Command, Fate};
use super::{Effect, Run, Switch};

/// A `runner` of a `tooling.toml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Runner {
    name: String,
    command: String,
    /// If there are any, one of these or of `builds` must be among its arguments.
    needs: Vec<String>,
    builds: Vec<String>,
    ignores_failure: Vec<String>,
    runs_nothing: Vec<String>,
    rewrites_snapshots: Vec<String>,
    retries: Vec<String>,
    excludes: Vec<String>,
    selects: Vec<String>,
    /// Turns each of `selects` into an exclusion.
    inverts: Vec<String>,
    filters: Vec<String>,
    /// Filters that take no value.
    narrows: Vec<String>,
}

static RUNNERS: LazyLock<Vec<(Regex, Runner)>> = LazyLock::new(|| {
    let compiled = |runner: Runner| {
        let pattern = format!("(?:^|[ /])(?:{})(?: |$)", runner.command);
        (Regex::new(&pattern).expect("the pattern is valid"), runner)
    };
    crate::vocabulary::tooling::entries(|tooling| &tooling.runner)
        .into_iter()
        .map(compiled)
        .collect()
});

/// After one of these, a runner's name is only an argument.
const OTHER_VERBS: &[&str] = &[
    "install",
    "add",
    "i",
    "remove",
    "uninstall",
    "get",
    "require",
    "--with",
    "echo",
    "printf",
    "which",
    "-v",
    "grep",
    "rm",
    "cat",
    "cp",
    "mv",
    "mkdir",
    "cd",
    "chmod",
    "ls",
    "eslint",
    "ruff",
    "mypy",
    "prettier",
    "tsc",
];
const OTHER_JOBS: &[&str] =
    &["--version", "--help", "--watch", "--watchAll", "--ui", "bench", "--init"];
const SNAPSHOT_VARIABLES: &[&str] = &[
    "INSTA_UPDATE=always",
    "UPDATE_EXPECT=1",
    "UPDATE_SNAPS=true",
    "UPDATE_SNAPSHOTS=",
    "UPDATE_GOLDEN=",
    "SNAPSHOTS=overwrite",
];

/// The runs of tests in a script.
pub(super) fn runs(script: &Script, commands: &[Command]) -> Vec<Run> {
    let found: Vec<_> = commands.iter().map(|it| runner_of(&it.words)).collect();
    let (mut shell, mut runs) = (script.shell, Vec::new());
    let mut second_tries = Vec::new();
    for (index, command) in commands.iter().enumerate() {
        shell = shell.after(command);
        let Some((runner, arguments)) = found[index].filter(|_| !second_tries.contains(&index))
        else {
            continue;
        };
        let mut effects = runner.effects(arguments);
        let sets = |word: &String| SNAPSHOT_VARIABLES.iter().any(|it| word.starts_with(it));
        effects.extend(command.words.iter().any(sets).then_some(Effect::RewritesSnapshots));
        match shell.fate(commands, index) {
            Fate::Dropped => effects.push(Effect::IgnoresFailure),
            Fate::Replaced(other) if found[other].is_some() => {
                second_tries.push(other);
                effects.push(Effect::Retries);
            }
            _ => {}
        }
        let line = script.line + command.line;
        // `PYTEST_ADDOPTS="--co" pytest`, or the same in a job's environment.
        let assigned = command.words.iter().find_map(|word| word.strip_prefix("PYTEST_ADDOPTS="));
        let from_job = script.pytest_options.as_ref().map(|(words, line)| (words.as_str(), *line));
        let mut inherited = Vec::new();
        if let Some((options, line)) = assigned.map(|words| (words, line)).or(from_job)
            && runner.name == "pytest"
        {
            let effects = runner.effects(&shlex::split(options).unwrap_or_default());
            inherited.extend(effects.into_iter().map(|effect| Switch { effect, line }));
        }
        let own = effects.into_iter().map(|effect| Switch { effect, line });
        runs.push(Run {
            scope: script.scope.clone(),
            runner: &runner.name,
            line,
            is_incidental: !runner.needs.is_empty() && !has_any(arguments, &runner.needs),
            arguments: arguments.to_vec(),
            switches: own.chain(inherited).chain(script.switches.iter().cloned()).collect(),
        });
    }
    runs
}

/// The runner that a command starts, and the words after its name.
fn runner_of(words: &[String]) -> Option<(&'static Runner, &[String])> {
    let joined = words.iter().map(|it| it.replace(' ', "_")).collect::<Vec<_>>().join(" ");
    let matches =
        RUNNERS.iter().filter_map(|(pattern, runner)| Some((pattern.find(&joined)?, runner)));
    let (found, runner) = matches.min_by_key(|(found, _)| found.start())?;
    let name_words = joined[..found.end()].split_whitespace().count();
    let (name, arguments) = words.split_at_checked(name_words)?;
    let is_among =
        |words: &[String], others: &[&str]| words.iter().any(|it| others.contains(&it.as_str()));
    let has_goal = runner.needs.is_empty()
        || has_any(arguments, &runner.needs)
        || has_any(arguments, &runner.builds);
    (has_goal && !is_among(name, OTHER_VERBS) && !is_among(arguments, OTHER_JOBS))
        .then_some((runner, arguments))
}

/// Whether a goal is among the arguments, and not as one to leave out. A goal may start or end in `*`.
fn has_any(arguments: &[String], goals: &[String]) -> bool {
    let fits = |word: &str, goal: &str| match (goal.strip_prefix('*'), goal.strip_suffix('*')) {
        (Some(end), _) => word.ends_with(end),
        (_, Some(start)) => word.starts_with(start),
        _ => word == goal,
    };
    let is_left_out =
        |index: usize| index > 0 && matches!(&*arguments[index - 1], "-x" | "--exclude-task");
    let mut words = arguments
        .iter()
        .enumerate()
        .filter(|(index, it)| !it.starts_with('-') && !is_left_out(*index));
    words.any(|(_, word)| goals.iter().any(|goal| fits(word, goal)))
}

impl Runner {
    fn effects(&self, arguments: &[String]) -> Vec<Effect> {
        let is_inverted = arguments.iter().any(|it| self.inverts.contains(it));
        let mut effects = Vec::new();
        let mut rest = arguments.iter().map(String::as_str).peekable();
        let mut follows_flag = false;
        while let Some(word) = rest.next() {
            let attached = word
                .split_once('=')
                .or_else(|| word.split_once(':').filter(|_| word.starts_with('-')));
            let (flag, attached) =
                attached.map_or((word, None), |(flag, value)| (flag, Some(value)));
            let value = attached.or(rest.peek().copied()).unwrap_or_default().to_owned();
            let is_off = matches!(attached, Some("false" | "0" | "none"));
            let is_in = |flags: &[String]| {
                flags
                    .iter()
                    .any(|it| it == flag && !is_off || it.split_once('=') == Some((flag, &value)))
            };
            let effect = match () {
                () if is_in(&self.ignores_failure) => Some(Effect::IgnoresFailure),
                () if is_in(&self.runs_nothing) => Some(Effect::RunsNothing),
                () if is_in(&self.rewrites_snapshots) => Some(Effect::RewritesSnapshots),
                () if is_in(&self.retries) => Some(Effect::Retries),
                () if is_in(&self.narrows) => Some(Effect::Filters(word.to_owned())),
                () if is_in(&self.filters) => Some(Effect::Filters(value)),
                () if is_in(&self.excludes) => Some(Effect::Excludes(value)),
                () if is_in(&self.selects) && is_inverted => Some(Effect::Excludes(value)),
                () if is_in(&self.selects) => Some(Effect::of_selection(&value)),
                () => None,
            };
            let takes_value = matches!(effect, Some(Effect::Excludes(_) | Effect::Selects(_)));
            if takes_value && attached.is_none() {
                rest.next();
            }
            let file = word.split("::").next().unwrap_or(word);
            let is_setting = ["conf", "setup", "*"].iter().any(|it| file.contains(it));
            let names_file =
                Language::of_path(file).is_some() && !is_setting && !word.starts_with('-');
            effects.extend(
                effect.or((names_file && !follows_flag).then(|| Effect::Selects(word.to_owned()))),
            );
            follows_flag =
                matches!(word, "-r" | "--require" | "--import" | "-c" | "--loader" | "--reporter");
        }
        effects
    }
}
