use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use clap::builder::PossibleValuesParser;
use goesred_rules::{GUESSES, GuessPage};
use serde_json::json;

use super::Outcome;
use super::common::{Format, Output};
use crate::documents::catalogue::{self, Rule};

/// Print the documentation of a rule or a guess, or without a name that of them all.
#[derive(Args)]
pub(super) struct Arguments {
    /// The name of the rule or the guess, as a finding gives it.
    #[arg(value_parser = PossibleValuesParser::new(catalogue::all().map(|rule| rule.id).chain(GUESSES.iter().map(|guess| guess.id))))]
    rule: Option<String>,
    /// How to print the result.
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        let is_wanted = |rule: &Rule| self.rule.as_deref().is_none_or(|id| id == rule.id);
        let mut rules = catalogue::all().filter(is_wanted);
        let mut guesses =
            GUESSES.iter().filter(|it| self.rule.as_deref().is_none_or(|id| id == it.id));
        match self.format {
            Format::Json => {
                let described = rules.map(|rule| {
                    json!({
                        "id": rule.id,
                        "level": rule.level_name(),
                        "summary": rule.summary,
                        "mend": rule.mend,
                        "explanation": rule.explanation,
                        "mended": rule.mended,
                        "wrong_when": rule.wrong_when,
                    })
                });
                let guesses = guesses.map(|GuessPage { id, assumes, explanation, .. }| {
                    json!({ "id": id, "assumes": assumes, "explanation": explanation })
                });
                let (rules, guesses): (Vec<_>, Vec<_>) = (described.collect(), guesses.collect());
                out.json(
                    &json!({ "schema": "goesred.rules/1", "rules": rules, "guesses": guesses }),
                )?;
            }
            Format::Text => {
                if self.rule.is_none() {
                    overview(out)?;
                }
                rules.try_for_each(|rule| describe(out, &rule))?;
                if self.rule.is_none() {
                    writeln!(out, "# Guesses\n\n{ON_GUESSES}\n")?;
                }
                guesses.try_for_each(|GuessPage { id, assumes, explanation, .. }| {
                    writeln!(out, "## {id}\n\nThe guess that {assumes}.\n\n{explanation}\n")?;
                    writeln!(
                        out,
                        "To switch it off, put `distrust = [\"{id}\"]` in `goesred.toml`.\n"
                    )
                })?;
            }
        }
        Ok(Outcome::Clean)
    }
}

const ON_GUESSES: &str = "A guess goes by a name, a title or a comment where no runner does. It may \
 excuse a test or lower a level, and a warning that rests on one says so. It never raises an error.";

fn overview(out: &mut Output) -> io::Result<()> {
    writeln!(out, "# Rules\n\nThis page is the output of `goesred explain`.\n")?;
    writeln!(out, "| Rule | Level | Finds |\n|---|---|---|")?;
    for rule @ Rule { id, summary, .. } in catalogue::all() {
        writeln!(out, "| [`{id}`](#{id}) | {} | {summary} |", rule.level_name())?;
    }
    writeln!(out)
}

fn describe(out: &mut Output, rule: &Rule) -> io::Result<()> {
    let Rule { id, explanation, mend, mended, wrong_when, .. } = rule;
    writeln!(out, "## {id}\n\nLevel: {}.\n\n{explanation}\n", rule.level_name())?;
    let is_about_changes = catalogue::ABOUT_CHANGES.iter().any(|other| other.id == *id);
    if let Some(change) = undone(mended).filter(|_| is_about_changes) {
        writeln!(out, "It finds a change such as this:\n\n{change}\n")?;
    }
    writeln!(
        out,
        "**To mend it,** {mend}.\n\n{mended}\n\n**Where it can be wrong:** {wrong_when}.\n"
    )
}

/// The change that a mend takes back, if the mend is written as a diff.
fn undone(mend: &str) -> Option<String> {
    let lines = mend.strip_prefix("```diff\n")?.strip_suffix("```")?.lines();
    let (mut removed, mut added) = (String::new(), String::new());
    for line in lines {
        match line.split_at_checked(1)? {
            ("+", code) => removed += &format!("-{code}\n"),
            ("-", code) => added += &format!("+{code}\n"),
            _ => return None,
        }
    }
    Some(format!("```diff\n{removed}{added}```"))
}
