//! Which commit a revision stands for, and which repository this is.

use std::str::FromStr;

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
pub(crate) struct Day(String);

impl FromStr for Day {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Day, Self::Err> {
        let parts: Vec<&str> = text.split('-').collect();
        let ranges = [(4, 1970..=2099), (2, 1..=12), (2, 1..=31)];
        let is_day = parts.len() == ranges.len()
            && parts.iter().zip(ranges).all(|(part, (digits, range))| {
                part.len() == digits && part.parse().is_ok_and(|it: u32| range.contains(&it))
            });
        is_day.then(|| Day(text.to_owned())).ok_or("write it as YYYY-MM-DD, such as 2026-10-01")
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
        let Some(Day(day)) = &revision.before else { return Ok(commit) };
        let before = format!("--before={day} 00:00:00 +0000");
        let earlier = self.line(&["rev-list", "-1", "--first-parent", &before, &commit, "--"]);
        earlier
            .filter(|it| !it.is_empty())
            .with_context(|| format!("`{name}` has no commit from before {day}"))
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
