//! Which commit a revision stands for, and which repository this is.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result, bail};

use super::Repository;

/// A commit as the user names it. The default names none.
#[derive(Clone, Default)]
pub(crate) struct Revision {
    pub name: Option<String>,
    /// Goes back along the first parents to the last commit made before this day began.
    pub before: Option<Day>,
}

/// A day in UTC, as `YYYY-MM-DD`. Git would take any other text for the present moment.
#[derive(Clone)]
pub(crate) struct Day {
    text: String,
    /// Its first second, from 1970.
    start: u64,
}

impl FromStr for Day {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Day, Self::Err> {
        let start = humantime::parse_rfc3339(&format!("{text}T00:00:00Z")).ok();
        let start = start.and_then(|start| start.duration_since(UNIX_EPOCH).ok());
        let start = start.ok_or("write a day that exists as YYYY-MM-DD, such as 2026-10-01")?;
        Ok(Day { text: text.to_owned(), start: start.as_secs() })
    }
}

impl fmt::Display for Day {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl Revision {
    pub fn named(name: &str) -> Revision {
        Revision { name: Some(name.to_owned()), before: None }
    }

    pub fn is_head(&self) -> bool {
        self.before.is_none() && self.name.as_ref().is_none_or(|it| it == "HEAD")
    }

    pub fn is_given(&self) -> bool {
        self.name.is_some() || self.before.is_some()
    }
}

/// Whether `name` is the full name of a commit, which no branch can come to stand for.
pub(crate) fn is_full_name(name: &str) -> bool {
    matches!(name.len(), 40 | 64) && name.bytes().all(|it| it.is_ascii_hexdigit())
}

impl Repository {
    /// The full name of the commit that `revision` stands for, or of `HEAD` if it names none.
    pub fn resolve(&self, revision: &Revision) -> Result<String> {
        let name = revision.name.as_deref().unwrap_or("HEAD");
        let Some(commit) = self.commit(name) else {
            if is_full_name(name) {
                bail!("the repository does not have the commit {name}; fetch it");
            }
            if name == "HEAD" {
                bail!("its HEAD names no commit; name a branch with --rev");
            }
            bail!("unknown revision `{name}`; check its spelling, or fetch it");
        };
        let Some(day) = &revision.before else { return Ok(commit) };
        // Git keeps a commit of the very second that it is given.
        let before = format!("--min-age={}", day.start.saturating_sub(1));
        let earlier = self.line(&["rev-list", "-1", "--first-parent", &before, &commit, "--"]);
        earlier
            .filter(|it| !it.is_empty())
            .with_context(|| format!("`{name}` has no commit from before {day}"))
    }

    /// When a commit was made, in UTC, as in `2026-09-30T17:04:05Z`.
    pub fn committed_at(&self, commit: &str) -> Option<String> {
        /// The format has four digits for the year, and a commit may claim any.
        const YEAR_10000: u64 = 253_402_300_800;
        let line = self.line(&["rev-list", "-1", "--timestamp", commit, "--"])?;
        let seconds =
            line.split(' ').next()?.parse().ok().filter(|seconds| *seconds < YEAR_10000)?;
        Some(
            humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds))
                .to_string(),
        )
    }

    /// The commit that the history of `HEAD` starts with. A shallow clone does not know it.
    pub fn first_commit(&self) -> Option<String> {
        self.line(&["rev-parse", "--is-shallow-repository"]).filter(|it| it == "false")?;
        self.line(&["rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"])
    }

    /// Where it was cloned from, as that is written in its settings.
    pub fn origin(&self) -> Option<String> {
        self.line(&["config", "--local", "--get", "remote.origin.url"])
    }
}
