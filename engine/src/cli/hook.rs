use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use goesred_grammars::Language;
use serde::Deserialize;
use serde_json::json;

use super::Outcome;
use super::common::{Output, Scanning};
use super::subject::Subject;
use crate::evidence::Level;
use crate::report::rows::{self, Row};
use crate::report::{counted, printable};
use crate::{document, git};

/// An agent needs to see the pattern, and not every instance of it.
const MOST_SHOWN: usize = 20;

/// Judge the file that a coding agent has just edited, as a PostToolUse hook of Claude Code.
///
/// It reads the event on standard input. Under git, only what differs from HEAD counts.
#[derive(Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    scanning: Scanning,
}

#[derive(Deserialize)]
struct Event {
    #[serde(default)]
    cwd: PathBuf,
    #[serde(default)]
    tool_input: ToolInput,
}

#[derive(Default, Deserialize)]
struct ToolInput {
    file_path: Option<PathBuf>,
}

impl Arguments {
    /// The agent reads the answer only if the exit status is 0, so findings do not change it.
    pub fn run(self, out: &mut Output) -> Result<Outcome> {
        let event: Event = serde_json::from_str(&document::text(std::io::stdin())?).context(
            r#"standard input is not a hook event, such as {"tool_input": {"file_path": "test_cart.py"}}"#,
        )?;
        let path = event.tool_input.file_path.map(|path| event.cwd.join(path));
        let bears_on_tests = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            path.is_file()
                && (Language::of_path(&name).is_some() || goesred_rules::is_configuration(&name))
        };
        let Some(path) = path.filter(bears_on_tests) else { return Ok(Outcome::Clean) };

        let subject = Subject::locate(&[path], &self.scanning)?;
        let evidence = match git::Repository::open(&subject.root) {
            Ok(_) => subject.change(None, false, None, false)?,
            Err(_) => subject.scan(None, None, false)?,
        };
        let mut rows = rows::all(&evidence, &subject.prefix());
        rows.retain(|row| row.finding.suppressed.is_none() && row.finding.level > Level::Note);
        if !rows.is_empty() {
            out.json(&json!({ "decision": "block", "reason": reason(&rows)? }))?;
        }
        Ok(Outcome::Clean)
    }
}

fn reason(rows: &[Row]) -> Result<String, std::fmt::Error> {
    let problems = counted(rows.len(), "problem");
    let mut reason =
        format!("goesred found {problems}. A test must go red when the code breaks.\n");
    for row in rows.iter().take(MOST_SHOWN) {
        let (finding, place) = (row.finding, &row.finding.place);
        let title = format!("{}:{}: {} [{}]", row.path, place.line, finding.message, finding.rule);
        writeln!(reason, "\n{}\n    {}", printable(&title), printable(place.snippet.trim()))?;
        writeln!(reason, "  To mend it, {}.", row.mend())?;
    }
    if rows.len() > MOST_SHOWN {
        writeln!(reason, "\nRun `goesred` to see the other {}.", rows.len() - MOST_SHOWN)?;
    }
    Ok(reason)
}
