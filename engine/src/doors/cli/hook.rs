use std::collections::BTreeMap;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::{Args, ValueEnum};
use serde_json::Value;

use super::common::{Output, Scanning};
use super::{Outcome, sides};
use crate::documents::document;
use crate::doors::agents::{Agent, Event, Hook, Moment, Running, top};
use crate::report::advice;
use crate::report::printable;
use crate::scanning::gate;

/// Judge a coding agent's work after each edit, and before it stops.
///
/// It reads the agent's event on standard input and answers on standard output. Its exit status is
/// always 0, since agents take any other for a block. `goesred init AGENT` sets it up.
#[derive(Args)]
pub(super) struct Arguments {
    /// Whose protocol to speak [default: claude, unless the event is plainly another's]
    #[arg(long, value_enum, value_name = "NAME")]
    agent: Option<Agent>,
    /// Before a stop, also run the tests that the agent changed, as `probe --since` does, for at most this many seconds.
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, default_missing_value = "25", value_parser = clap::value_parser!(u64).range(1..=100_000))]
    run: Option<u64>,
    #[command(flatten)]
    scanning: Scanning,
}

impl Arguments {
    pub fn run(self, out: &mut Output) -> Outcome {
        let event = document::text(io::stdin()).and_then(|text| Event::parse(&text));
        let sender = event.as_ref().map_or(Agent::Claude, |event| event.sender);
        // Copilot and Cursor also run what is configured for Claude Code.
        let agent = match (self.agent, sender) {
            (None, _) | (Some(Agent::Claude), Agent::Copilot | Agent::Cursor) => sender,
            (Some(agent), _) => agent,
        };
        let answer = catch_unwind(AssertUnwindSafe(|| self.answer(agent, &event?)))
            .unwrap_or_else(|_| Err(anyhow!("a fault in goesred stopped it; please report it")));
        let answer = answer.unwrap_or_else(|error| complaint(agent, &format!("{error:#}")));
        if let Some(answer) = answer {
            out.json(&answer).and_then(|()| out.flush()).ok();
        }
        Outcome::Clean
    }

    fn answer(&self, agent: Agent, event: &Event) -> Result<Option<Value>> {
        let options = self.scanning.options()?;
        let budget = Duration::from_secs(self.run.unwrap_or_default());
        let run: &Running = &|root, change, scanner, read| {
            sides::for_hook(root, change, scanner, read, &options, budget)
        };
        let is_stop = matches!(event.moment, Moment::Stop { .. });
        let hook = Hook {
            event,
            options: options.clone(),
            run: self.run.filter(|_| is_stop).map(|_| run),
        };
        match &event.moment {
            Moment::Other => Ok(None),
            Moment::Start | Moment::Resume | Moment::Prompt => hook.hand_over().map(|()| None),
            Moment::Edit(paths) => {
                let mut problems = Vec::new();
                for (root, paths) in by_repository(paths) {
                    problems.extend(match root {
                        Some(root) => hook.after_edit(&root, &paths)?,
                        // Outside git nothing tells what is new, so the whole of each file counts.
                        None => {
                            let (evidence, prefix) = self.scanning.scan(&paths, false)?;
                            advice::problems(&evidence, &prefix)
                        }
                    });
                }
                Ok((!problems.is_empty()).then(|| agent.advise(&advice::after_edit(&problems))))
            }
            Moment::Stop { is_held, holds } => {
                let problems = hook.before_stop(*is_held, *holds)?;
                Ok((!problems.is_empty()).then(|| agent.hold(&advice::before_stop(&problems))))
            }
        }
    }
}

/// Answers a command line that cannot be parsed, which must not block the agent either.
pub(super) fn refuse(error: &clap::Error, out: &mut Output) {
    let named = std::env::args_os().find_map(|word| {
        Agent::from_str(word.to_str()?.trim_start_matches("--agent="), false).ok()
    });
    let rendered = error.to_string();
    let cause = rendered.lines().next().unwrap_or_default().trim_start_matches("error: ");
    if let Some(answer) = complaint(named.unwrap_or(Agent::Claude), cause) {
        out.json(&answer).and_then(|()| out.flush()).ok();
    }
}

/// Tells the user why nothing was judged: on standard error, and in the answer if the agent shows that.
fn complaint(agent: Agent, cause: &str) -> Option<Value> {
    const LONGEST: usize = 1000;
    let cause: String = printable(&cause.replace('\n', " ")).chars().take(LONGEST).collect();
    let message = format!("goesred could not judge the tests: {cause}");
    writeln!(io::stderr(), "{message}").ok();
    agent.tell_user(&message)
}

/// The files that can bear on a test, by the working tree that holds them.
fn by_repository(paths: &[PathBuf]) -> BTreeMap<Option<PathBuf>, Vec<PathBuf>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for path in paths.iter().filter_map(|it| it.canonicalize().ok()).filter(|it| it.is_file()) {
        if gate::bears_on_tests(&path.to_string_lossy().replace('\\', "/")) {
            groups.entry(path.parent().and_then(top)).or_default().push(path);
        }
    }
    groups
}
