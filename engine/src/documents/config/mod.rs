//! What a project says about its own scans: `goesred.toml` and the baseline.

mod format;
mod levels;

use std::io;

pub(crate) use format::{ProbeSettings, Settings};
use goesred_grammars::Language;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use levels::Levels;

use crate::Error;
use crate::documents::baseline::{self, Baseline};
use crate::documents::evidence::File;
use crate::input::files::{self, Store};
use crate::phrases::suggestion;

pub(crate) const FILE: &str = "goesred.toml";

#[derive(Clone, Default)]
pub(crate) struct Config {
    exclude: Option<Gitignore>,
    test_paths: Option<Gitignore>,
    pub test_path_patterns: Vec<String>,
    levels: Levels,
    /// The text of each framework file that the settings amount to.
    pub frameworks: Vec<String>,
    pub probe: ProbeSettings,
    pub baseline: Option<Baseline>,
    /// The files of the tree that this was read from.
    pub sources: Vec<&'static str>,
    /// The text of the settings, if they were given in place of the tree's own.
    pub given: Option<String>,
}

impl Config {
    /// Reads the settings and the baseline at the root of a tree. Neither need exist.
    pub fn load(store: &dyn Store) -> Result<Config, Error> {
        Config::without_baseline(store)?.with_baseline_of(store)
    }

    /// Settings that take the place of any tree's own. `name` says where the text is from.
    pub fn given(name: &str, text: &str) -> Result<Config, Error> {
        let config = Config::parse(text)
            .map_err(|cause| Error::Configuration { file: name.to_owned(), cause })?;
        Ok(Config { sources: Vec::new(), given: Some(text.to_owned()), ..config })
    }

    /// The settings that were given, or else the tree's own. The baseline is not read.
    pub fn given_or_own(given: Option<&Config>, store: &dyn Store) -> Result<Config, Error> {
        given.map_or_else(|| Config::without_baseline(store), |it| Ok(it.clone()))
    }

    pub fn with_baseline_of(mut self, store: &dyn Store) -> Result<Config, Error> {
        self.baseline = Baseline::load(baseline::FILE, store.open(baseline::FILE))?;
        self.sources.extend(self.baseline.is_some().then_some(baseline::FILE));
        Ok(self)
    }

    pub fn without_baseline(store: &dyn Store) -> Result<Config, Error> {
        let parsed = match store.read(FILE) {
            Ok(bytes) => Config::parse(&files::decode(&bytes)),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Config::default()),
            Err(cause) => Err(cause.to_string()),
        };
        parsed.map_err(|cause| Error::Configuration { file: FILE.to_owned(), cause })
    }

    fn parse(text: &str) -> Result<Config, String> {
        let settings: Settings = toml::from_str(text).map_err(|error| describe(&error, text))?;
        let frameworks = settings.frameworks.iter().map(framework);
        let mut frameworks = frameworks.collect::<Result<Vec<_>, _>>()?;
        if !settings.assertions.is_empty() {
            frameworks.push(meaning("inspect", &settings.assertions));
        }
        if !settings.not_assertions.is_empty() {
            frameworks.push(meaning("plain", &settings.not_assertions));
        }
        if !settings.distrust.is_empty() {
            frameworks.push(distrusting(&settings.distrust));
        }
        Ok(Config {
            exclude: patterns("exclude", &settings.exclude)?,
            test_paths: patterns("test-paths", &settings.test_paths)?,
            test_path_patterns: settings.test_paths,
            levels: Levels::new(settings.rules, settings.overrides)?,
            frameworks,
            probe: settings.probe,
            baseline: None,
            sources: vec![FILE],
            given: None,
        })
    }

    pub fn with_baseline(self, baseline: Option<Baseline>) -> Config {
        Config { baseline, ..self }
    }

    pub fn excludes(&self, path: &str) -> bool {
        matches(self.exclude.as_ref(), path)
    }

    pub fn is_test_path(&self, path: &str) -> bool {
        matches(self.test_paths.as_ref(), path)
    }

    /// The same, with every rule at its usual level.
    pub fn without_levels(&self) -> Config {
        Config { levels: Levels::default(), ..self.clone() }
    }

    /// Gives each finding its configured level, and drops those of rules that are off.
    pub fn apply_levels(&self, file: &mut File) {
        self.levels.apply(file);
    }
}

fn languages() -> Vec<&'static str> {
    Language::ALL.iter().map(|language| language.name()).collect()
}

fn matches(patterns: Option<&Gitignore>, path: &str) -> bool {
    patterns.is_some_and(|it| it.matched_path_or_any_parents(path, false).is_ignore())
}

fn patterns(key: &str, lines: &[String]) -> Result<Option<Gitignore>, String> {
    let mut builder = GitignoreBuilder::new(".");
    builder.allow_unclosed_class(false);
    for line in lines {
        let rooted = line.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(line);
        builder.add_line(None, rooted).map_err(|cause| format!("in `{key}`, {cause}"))?;
    }
    let patterns = builder.build().map_err(|cause| format!("in `{key}`, {cause}"))?;
    Ok((!lines.is_empty()).then_some(patterns))
}

/// The text of one framework definition, once it is known to be valid.
fn framework(definition: &toml::Table) -> Result<String, String> {
    let name = definition.get("name").and_then(|it| it.as_str()).unwrap_or_default();
    let fault = |cause: String| format!("in the framework `{name}`, {cause}");
    let text = definition.to_string();
    toml::from_str::<goesred_rules::Framework>(&text).map_err(|it| fault(hinted(it.message())))?;
    let named = definition.get("languages").and_then(|it| it.as_array());
    let named: Vec<&str> = named.into_iter().flatten().filter_map(|it| it.as_str()).collect();
    let known = languages();
    if named.is_empty() || named.iter().any(|language| !known.contains(language)) {
        return Err(fault(format!("`languages` must list some of {}", known.join(", "))));
    }
    Ok(text)
}

/// A framework for every language in which these names have this meaning.
fn meaning(meaning: &str, names: &[String]) -> String {
    let groups = names.iter().map(|name| {
        let dotted = name.trim_end_matches('!').replace("::", ".");
        let (on, name) = match dotted.rsplit_once('.') {
            Some((owner, name)) => {
                (vec![owner.to_owned(), format!("*.{owner}"), format!("${owner}")], name)
            }
            None => (vec![String::new(), "*".to_owned()], dotted.as_str()),
        };
        let names = vec![name.to_owned(), format!("{name}!")];
        toml::Table::from_iter([("on".to_owned(), on.into()), (meaning.to_owned(), names.into())])
    });
    let (languages, groups) = (languages(), groups.collect::<Vec<_>>());
    let framework = toml::toml! { name = "configured-assertions"
    languages = languages
    api = groups };
    framework.to_string()
}

fn distrusting(guesses: &[goesred_rules::Guess]) -> String {
    let (languages, names) = (languages(), Vec::from_iter(guesses.iter().map(|it| it.page().id)));
    let framework = toml::toml! { name = "distrusted-guesses"
    languages = languages
    distrust = names };
    framework.to_string()
}

fn describe(error: &toml::de::Error, text: &str) -> String {
    let line = error.span().and_then(|span| text.get(..span.start));
    let line = line.map(|before| format!("on line {}, ", before.matches('\n').count() + 1));
    line.unwrap_or_default() + &hinted(error.message())
}

/// Serde quotes an unknown name and then those that it knows, of which the nearest is suggested.
fn hinted(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let unknown = quoted.next().filter(|_| message.starts_with("unknown "));
    let kind = if message.starts_with("unknown field") { "key" } else { "name" };
    match unknown.zip(unknown.and_then(|name| suggestion(name, quoted))) {
        Some((name, hint)) => format!("unknown {kind} `{name}`; {hint}"),
        None => message.trim().replace("unknown field", "unknown key"),
    }
}
