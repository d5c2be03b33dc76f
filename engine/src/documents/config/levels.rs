//! The level of each rule: under `[rules]` for the whole project, and `[[overrides]]` for parts.

use std::collections::BTreeMap;

use ignore::gitignore::Gitignore;

use super::format::{Override, Setting};
use super::{matches, patterns};
use crate::documents::catalogue;
use crate::documents::evidence::{File, Finding, Level};

type ByRule = BTreeMap<String, Setting>;

#[derive(Clone, Default)]
pub(super) struct Levels {
    everywhere: ByRule,
    overrides: Vec<(Gitignore, ByRule)>,
}

impl Levels {
    pub fn new(everywhere: ByRule, written: Vec<Override>) -> Result<Levels, String> {
        expect_known("[rules]", &everywhere)?;
        let mut overrides = Vec::new();
        for Override { paths, rules } in written {
            expect_known("[[overrides]]", &rules)?;
            let paths =
                patterns("paths", &paths)?.ok_or("under [[overrides]], `paths` is empty")?;
            overrides.push((paths, rules));
        }
        Ok(Levels { everywhere, overrides })
    }

    /// `file` must have its path from the project's root.
    pub fn apply(&self, file: &mut File) {
        let mut tables = Vec::new();
        for (paths, rules) in self.overrides.iter().rev() {
            tables.extend(matches(Some(paths), &file.path).then_some(rules));
        }
        tables.push(&self.everywhere);
        let of_tests = file.tests.iter_mut().map(|test| &mut test.findings);
        for findings in of_tests.chain([&mut file.findings]) {
            findings.retain_mut(|finding| {
                let setting = tables.iter().find_map(|table| table.get(&finding.rule));
                if setting.is_some() {
                    // A configured level holds in a whole scan and in the gate alike.
                    finding.take_as_new();
                }
                level(finding, setting).map(|level| finding.level = level).is_some()
            });
        }
    }
}

impl Finding {
    /// Gives it the level that it has where a change brings it in.
    pub(crate) fn take_as_new(&mut self) {
        self.level = self.level_when_new.take().unwrap_or(self.level);
    }
}

fn expect_known(table: &str, rules: &ByRule) -> Result<(), String> {
    match rules.keys().find(|id| catalogue::find(id).is_none()) {
        Some(id) => Err(format!("under {table}, {}", catalogue::unknown(id))),
        None => Ok(()),
    }
}

/// Nothing if the finding's rule is off.
fn level(finding: &Finding, setting: Option<&Setting>) -> Option<Level> {
    let usual = catalogue::find(&finding.rule)?.level;
    let configured = match setting {
        None => return usual.map(|_| finding.level),
        Some(Setting::Off) => return None,
        Some(Setting::Note) => Level::Note,
        Some(Setting::Warning) => Level::Warning,
        Some(Setting::Error) => Level::Error,
    };
    // What the rule itself found harmless, such as a pending test, is not raised with it.
    Some(if Some(finding.level) < usual { finding.level } else { configured })
}
