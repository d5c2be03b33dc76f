use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use clap::builder::PossibleValuesParser;
use serde_json::json;

use super::Outcome;
use super::common::{Format, Output};
use crate::catalogue::{self, Rule};

/// Print a rule's documentation, or without a name that of every rule.
#[derive(Args)]
pub(super) struct Arguments {
    /// The rule's name, as a finding gives it.
    #[arg(value_parser = PossibleValuesParser::new(catalogue::all().map(|rule| rule.id)))]
    rule: Option<String>,
    /// How to print the result.
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        let is_wanted = |rule: &Rule| self.rule.as_deref().is_none_or(|id| id == rule.id);
        let mut rules = catalogue::all().filter(is_wanted);
        match self.format {
            Format::Json => {
                let described = rules.map(|rule @ Rule { id, summary, mend, explanation, .. }| {
                    json!({ "id": id, "level": rule.level_name(), "summary": summary, "mend": mend, "explanation": explanation })
                });
                out.json(
                    &json!({ "schema": "goesred.rules/1", "rules": described.collect::<Vec<_>>() }),
                )?;
            }
            Format::Text => {
                if self.rule.is_none() {
                    overview(out)?;
                }
                rules.try_for_each(|rule| describe(out, &rule))?;
            }
        }
        Ok(Outcome::Clean)
    }
}

fn overview(out: &mut Output) -> io::Result<()> {
    writeln!(out, "# Rules\n\nThis page is the output of `goesred explain`.\n")?;
    writeln!(out, "| Rule | Level | Finds |\n|---|---|---|")?;
    for rule @ Rule { id, summary, .. } in catalogue::all() {
        writeln!(out, "| [`{id}`](#{id}) | {} | {summary} |", rule.level_name())?;
    }
    writeln!(out)
}

fn describe(out: &mut Output, rule: &Rule) -> io::Result<()> {
    let Rule { id, explanation, mend, .. } = rule;
    writeln!(
        out,
        "## {id}\n\nLevel: {}.\n\n{explanation}\n\nTo mend it, {mend}.\n",
        rule.level_name()
    )
}
