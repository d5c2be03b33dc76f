//! How a project runs its tests: its scripts, build files and CI jobs.
//!
//! Each format has one reader here, which collection, the gate and the probe share.

pub(crate) mod ini;
pub(crate) mod mentions;
mod pipeline;
pub(crate) mod pom;
mod runners;
mod scripts;
mod settings;
pub mod shell;
pub mod yaml;

use std::collections::BTreeSet;

pub use scripts::Holder;

/// Why a file cannot be read, as a phrase.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(pub String);

/// What makes a run prove less.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It passes even if tests fail.
    IgnoresFailure,
    /// It starts no test.
    RunsNothing,
    /// Nothing starts it but a person.
    OnlyByHand,
    /// It writes the snapshots that it should compare with.
    RewritesSnapshots,
    /// It runs a failed test again.
    Retries,
    /// Leaves out the tests that this names.
    Excludes(String),
    /// Runs only the tests that this names.
    Selects(String),
    /// Picks tests in a way that is not read.
    Filters(String),
}

/// A flag, a key or a setting that bears on a run.
#[derive(Clone)]
pub struct Switch {
    /// What it does.
    pub effect: Effect,
    /// Its line, from 1.
    pub line: u32,
}

/// One command that runs tests.
pub struct Run {
    /// The name of its script, target or job.
    pub scope: String,
    /// Its entry in `runners.toml`.
    pub runner: &'static str,
    /// Its line, from 1.
    pub line: u32,
    /// Whether it is there to build something, and runs tests on the way.
    pub is_incidental: bool,
    /// The words after the runner's name.
    pub arguments: Vec<String>,
    /// Its own, and those of its step and job.
    pub switches: Vec<Switch>,
}

impl Run {
    /// Its switch with this effect.
    pub fn switch(&self, effect: &Effect) -> Option<&Switch> {
        self.switches.iter().find(|switch| switch.effect == *effect)
    }

    /// Whether a red test makes it red.
    pub fn can_fail(&self) -> bool {
        let disarming = [Effect::IgnoresFailure, Effect::RunsNothing, Effect::OnlyByHand];
        !self.switches.iter().any(|switch| disarming.contains(&switch.effect))
    }
}

/// All that one file says of running tests.
#[derive(Default)]
pub struct RunFile {
    /// Its commands that run tests.
    pub runs: Vec<Run>,
    /// The words of each command that does something.
    pub commands: BTreeSet<Vec<String>>,
    /// What bears on every run.
    pub settings: Vec<Switch>,
}

impl RunFile {
    /// Whether a file at this path can hold a command or a setting that bears on a run.
    pub fn may_be_at(path: &str) -> bool {
        Holder::of(path).is_some() || settings::are_in(path)
    }

    /// Reads the file at `path`.
    pub fn read(path: &str, text: &str) -> Result<RunFile, Unreadable> {
        let mut file = RunFile { settings: settings::switches(path, text)?, ..RunFile::default() };
        let Some(holder) = Holder::of(path) else { return Ok(file) };
        for script in holder.scripts(path, text)? {
            let commands = shell::commands(&script.text);
            file.runs.extend(runners::runs(&script, &commands));
            let working = commands.into_iter().filter(|command| !command.is_idle());
            file.commands.extend(working.map(|command| command.words));
        }
        Ok(file)
    }
}

impl Effect {
    /// What a filter does that selects, unless it is negated.
    fn of_selection(filter: &str) -> Effect {
        let filter = filter.trim();
        let negated =
            ["not ", "!", "-", "*-", "*:-", "^(?!"].iter().find_map(|it| filter.strip_prefix(it));
        let negated =
            negated.or_else(|| ["!~", "!="].iter().find_map(|it| Some(filter.split_once(it)?.1)));
        match negated {
            // A trait or a category is a tag, and no name.
            _ if ["Category", "Trait", "Priority"].iter().any(|it| filter.contains(it)) => {
                Effect::Filters(filter.to_owned())
            }
            Some(names) => Effect::Excludes(names.to_owned()),
            None if filter.contains(" not ") || filter.contains(",!") => {
                Effect::Filters(filter.to_owned())
            }
            None => Effect::Selects(filter.to_owned()),
        }
    }
}

/// The text of `scripts.test` in a `package.json`, and then of each script that it names, as
/// `npm run unit` does.
pub fn test_scripts(manifest: &serde_json::Value) -> Vec<&str> {
    let (mut names, mut texts) = (vec!["test".to_owned()], Vec::new());
    while let Some(name) = names.get(texts.len()) {
        let text = manifest["scripts"][name].as_str().unwrap_or_default();
        texts.push(text);
        for word in
            shell::commands(text).into_iter().flat_map(|command| command.words.into_iter().skip(1))
        {
            if manifest["scripts"][&word].is_string() && !names.contains(&word) {
                names.push(word);
            }
        }
    }
    texts
}
