use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};

use super::Outcome;
use super::common::Output;
use crate::doors::agents::Agent;
use crate::doors::setup::{self, PLACEHOLDER};
use crate::input::{atomic, git, git_command};
use crate::report::printable;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Set goesred up in this repository, for CI, for commits or for a coding agent.
///
/// It adds to a file that exists, and loses nothing in it. A second run changes nothing.
#[derive(Args)]
pub(super) struct Arguments {
    /// What to set it up for.
    #[arg(required = true, value_enum, value_name = "TARGET")]
    targets: Vec<Target>,
    /// The repository on GitHub that a CI job gets goesred from.
    #[arg(long, value_name = "OWNER/NAME", default_value = home(), value_parser = repository_name)]
    from: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
enum Target {
    Github,
    Gitlab,
    PreCommit,
    Husky,
    Claude,
    Codex,
    Gemini,
    Copilot,
    Cursor,
}

impl Target {
    fn agent(self) -> Option<Agent> {
        Agent::from_str(self.to_possible_value()?.get_name(), false).ok()
    }

    /// The files to add to, from the repository's `root`.
    fn paths(self, root: &Path) -> Vec<String> {
        let mut paths = vec![self.path().to_owned()];
        // These two read the settings of the folder that they start in, and do not look above it.
        if matches!(self, Target::Claude | Target::Gemini)
            && let Ok(working) = Path::new(".").canonicalize()
            && let Ok(inside) = working.strip_prefix(root)
            && inside != ""
        {
            paths.push(format!("{}/{}", inside.display(), self.path()));
        }
        paths
    }

    fn path(self) -> &'static str {
        match (self.agent(), self) {
            (Some(agent), _) => agent.settings().path,
            (None, Target::Github) => ".github/workflows/goesred.yml",
            (None, Target::Gitlab) => ".gitlab-ci.yml",
            (None, Target::Husky) => ".husky/pre-commit",
            (None, _) => ".pre-commit-config.yaml",
        }
    }
}

impl Arguments {
    pub fn run(mut self, out: &mut Output) -> Result<Outcome> {
        let root = git::Repository::at(Path::new(".")).top().unwrap_or_else(|| PathBuf::from("."));
        // Husky takes over git's hooks, so that pre-commit refuses to install its own.
        if root.join(".husky").is_dir() && !root.join(Target::PreCommit.path()).exists() {
            for target in self.targets.iter_mut().filter(|target| **target == Target::PreCommit) {
                *target = Target::Husky;
            }
        }
        self.targets.sort_unstable();
        self.targets.dedup();
        // Nothing is written unless every file can take its addition.
        let mut files = Vec::new();
        for target in &self.targets {
            for path in target.paths(&root) {
                let text = self.new_text(*target, &root, &path).with_context(|| {
                    format!(
                        "cannot add to `{path}`, so nothing was changed; mend it and run this again"
                    )
                })?;
                files.push((target, path, text));
            }
        }
        for (target, path, text) in files {
            let shown = printable(&path);
            let Some(text) = text else {
                writeln!(out, "{shown} runs goesred already.")?;
                warn_if_ignored(out, &root, &path)?;
                continue;
            };
            replace(&root.join(&path), &text).with_context(|| format!("cannot write `{path}`"))?;
            #[cfg(unix)]
            if *target == Target::Husky {
                make_executable(&root.join(&path))?;
            }
            let next = match target {
                Target::Husky if !root.join(".husky/_").exists() => {
                    " Run `npx husky` if you have not."
                }
                Target::Github | Target::Gitlab if self.from == PLACEHOLDER => {
                    " Replace OWNER in it with the account that holds goesred's source."
                }
                Target::PreCommit => " Run `pre-commit install` if you have not.",
                Target::Codex => {
                    " Approve the hooks with `/hooks` in Codex: until then `codex exec` skips them in silence."
                }
                Target::Claude | Target::Gemini => {
                    " If you start the agent in another folder, run this there too."
                }
                _ => "",
            };
            writeln!(out, "Wrote {shown}.{next}")?;
            warn_if_ignored(out, &root, &path)?;
        }
        Ok(Outcome::Clean)
    }

    fn new_text(&self, target: Target, root: &Path, path: &str) -> Result<Option<String>> {
        let path = root.join(path);
        // As when it leads into a submodule that is not checked out. Writing would replace the link.
        if let Some(link) = path.ancestors().find(|above| above.is_symlink() && !above.exists()) {
            bail!("`{}` is a link to something that is not there", link.display());
        }
        let whole = match fs::read_to_string(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => String::new(),
            read => read?,
        };
        let text = whole.trim_start_matches(BYTE_ORDER_MARK);
        let added = match (target.agent(), target) {
            (Some(agent), _) => setup::agent(agent, text)?,
            (None, Target::Github) => {
                setup::github(text, &self.from, &git::Repository::at(root).default_branch())?
            }
            (None, Target::Gitlab) => setup::gitlab(text, &self.from)?,
            (None, Target::Husky) => setup::husky(text),
            (None, _) => setup::pre_commit(text)?,
        };
        Ok(added.map(|added| whole[..whole.len() - text.len()].to_owned() + &added))
    }
}

/// Many projects ignore an agent's folder, and then only this clone would have the hook.
fn warn_if_ignored(out: &mut Output, root: &Path, path: &str) -> io::Result<()> {
    let mut asking = git_command::command(root);
    if git_command::output(asking.args(["check-ignore", "--quiet", "--", path])).is_err() {
        return Ok(());
    }
    let path = printable(path);
    writeln!(
        out,
        "Git ignores {path}, so no one else will get it. To share it: git add --force {path}"
    )
}

/// Up to Husky 8, git runs the script itself.
#[cfg(unix)]
fn make_executable(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mode = fs::metadata(path)?.permissions().mode();
    let for_its_readers = (mode & 0o444) >> 2;
    fs::set_permissions(path, PermissionsExt::from_mode(mode | for_its_readers))
}

fn home() -> &'static str {
    env!("CARGO_PKG_REPOSITORY").trim_start_matches("https://github.com/")
}

fn repository_name(text: &str) -> Result<String, &'static str> {
    let is_name = |part: &str| {
        !part.is_empty() && part.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
    };
    match text.split_once('/') {
        Some((owner, name)) if is_name(owner) && is_name(name) => Ok(text.to_owned()),
        _ => Err("write it as OWNER/NAME"),
    }
}

/// A file that exists keeps its permissions, and a link stays a link.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let permissions = fs::metadata(&path).map(|it| it.permissions());
    let mut file = atomic::begin(path.parent().unwrap_or(Path::new(".")))?;
    permissions.map_or(Ok(()), |it| file.as_file().set_permissions(it))?;
    file.write_all(text.as_bytes())?;
    Ok(file.persist(path).map(drop)?)
}
