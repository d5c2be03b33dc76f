//! Finds the lines of build files and of runners' settings that change what a run proves.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};
use serde::Deserialize;

use super::pom::Pom;
use super::{Effect, Switch, Unreadable};
use crate::model::paths;

/// A `setting` of a `tooling.toml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Setting {
    files: String,
    within: Option<String>,
    unless: Option<String>,
    ignores_failure: Vec<String>,
    runs_nothing: Vec<String>,
    rewrites_snapshots: Vec<String>,
    retries: Vec<String>,
    excludes: Vec<String>,
    selects: Vec<String>,
    filters: Vec<String>,
}

/// The entries, and the patterns for their files' names.
static SETTINGS: LazyLock<(Vec<Setting>, RegexSet)> = LazyLock::new(|| {
    let settings: Vec<Setting> = crate::vocabulary::tooling::entries(|tooling| &tooling.setting);
    let names = RegexSet::new(settings.iter().map(|it| &it.files)).expect("the patterns are valid");
    (settings, names)
});

/// What encloses a line is looked for within so many lines above it.
const FARTHEST_HEADING: usize = 300;

pub(super) fn are_in(path: &str) -> bool {
    paths::name(path) == "pom.xml" || SETTINGS.1.is_match(paths::name(path))
}

pub(super) fn switches(path: &str, text: &str) -> Result<Vec<Switch>, Unreadable> {
    if paths::name(path) == "pom.xml" && !text.is_empty() {
        return Ok(Pom::parse(text)?.switches());
    }
    let lines: Vec<&str> = text.lines().collect();
    let (settings, names) = &*SETTINGS;
    let compiled = |pattern: &String| Regex::new(pattern).expect("the pattern is valid");
    let is_code = |line: &str| {
        !["#", "//", "<!--", "*", "/*"].iter().any(|it| line.trim_start().starts_with(it))
    };
    let mut switches = Vec::new();
    for setting in names.matches(paths::name(path)).iter().map(|index| &settings[index]) {
        let (within, unless) =
            (setting.within.as_ref().map(compiled), setting.unless.as_ref().map(compiled));
        let applies = |index: usize| {
            let context = context(&lines[index.saturating_sub(FARTHEST_HEADING)..=index]);
            within.as_ref().is_none_or(|it| it.is_match(&context))
                && unless.as_ref().is_none_or(|it| !it.is_match(&context))
        };
        for (patterns, effect) in setting.patterns() {
            for pattern in patterns.iter().map(compiled) {
                for (index, line) in lines.iter().enumerate().filter(|(_, line)| is_code(line)) {
                    let Some(found) = pattern.captures(line).filter(|_| applies(index)) else {
                        continue;
                    };
                    let named = found.get(1).map_or(*line, |it| it.as_str());
                    switches.push(Switch {
                        effect: effect(named, line.trim()),
                        line: index as u32 + 1,
                    });
                }
            }
        }
    }
    Ok(switches)
}

/// Makes an effect from what a line names, and the line itself.
type Making = fn(&str, &str) -> Effect;

impl Setting {
    fn patterns(&self) -> [(&[String], Making); 7] {
        [
            (&self.ignores_failure, |_, _| Effect::IgnoresFailure),
            (&self.runs_nothing, |_, _| Effect::RunsNothing),
            (&self.rewrites_snapshots, |_, _| Effect::RewritesSnapshots),
            (&self.retries, |_, _| Effect::Retries),
            (&self.excludes, |named, _| Effect::Excludes(named.to_owned())),
            (&self.selects, |named, _| Effect::of_selection(named)),
            (&self.filters, |_, line| Effect::Filters(line.to_owned())),
        ]
    }
}

/// The last of `lines`, and those that enclose it by their indentation.
fn context(lines: &[&str]) -> String {
    let (mut context, mut depth) = (String::new(), usize::MAX);
    for line in lines.iter().rev().filter(|it| !it.trim().is_empty()) {
        let indent = line.len() - line.trim_start().len();
        if indent < depth {
            (context, depth) = (context + line + "\n", indent);
        }
    }
    context
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        for setting in &SETTINGS.0 {
            let lines = setting.patterns().into_iter().flat_map(|(patterns, _)| patterns);
            for pattern in lines.chain(&setting.within).chain(&setting.unless) {
                assert_eq!(Regex::new(pattern).err(), None);
            }
        }
    }
}
