//! `--fix`, `--unsafe-fixes` and `--diff`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};

use super::subject::Subject;
use super::{Outcome, common};
use crate::input::files;
use crate::phrases::counted;
use crate::report::summary::{self, BAD, GOOD};
use crate::report::{printable, printable_within_line};
use crate::scanning::mend::{self, Choice, Mended, Mending};

#[derive(Args)]
#[command(group(
    ArgGroup::new("mending")
        .args(["fix", "diff"])
        .multiple(true)
        .conflicts_with_all(["since", "staged", "inventory", "write_baseline", "rev", "before"])
))]
pub(super) struct Fixing {
    /// Apply the fixes that cannot turn a passing test red, and report what is left.
    #[arg(long)]
    fix: bool,
    /// With --fix or --diff, add the fixes that bring a dead check or test to life.
    #[arg(long, requires = "mending")]
    unsafe_fixes: bool,
    /// Print the fixes as a patch, and write nothing. The exit status is 1 if there are any.
    #[arg(long, conflicts_with_all = ["format", "statistics"])]
    pub diff: bool,
}

impl Fixing {
    pub fn is_wanted(&self) -> bool {
        self.fix || self.diff
    }

    pub fn takes_all(&self) -> bool {
        self.unsafe_fixes
    }

    pub fn choice<'a>(&self, rules: &'a [String]) -> Choice<'a> {
        Choice { takes_unsafe: self.unsafe_fixes, rules }
    }

    /// Prints the patch.
    pub fn show(
        &self,
        out: &mut dyn Write,
        subject: &Subject,
        mending: &Mending,
    ) -> Result<Outcome> {
        summary::unread(&mut anstream::stderr(), &common::prefix(&subject.root), &mending.unread)?;
        for file in &mending.files {
            patch(out, &subject.shown(&file.path), file)?;
        }
        out.flush()?;
        let hint = if self.unsafe_fixes { "" } else { " (--unsafe-fixes may add more)" };
        let files: Vec<&Mended> = mending.files.iter().collect();
        writeln!(anstream::stderr(), "Would fix {}{hint}.", tally(&files))?;
        let is_partial = !mending.changed_meanwhile.is_empty()
            || mending.unread.iter().any(|file| file.may_hold_tests);
        Ok(match files.is_empty() {
            false => Outcome::Findings,
            true if is_partial => Outcome::NoAnswer,
            true => Outcome::Clean,
        })
    }
}

/// A scan follows a link that it is given by name. A fix must not write through one.
pub(super) fn refuse_links(paths: &[PathBuf]) -> Result<()> {
    for path in paths {
        let is_link = path.is_symlink() && path.is_file();
        ensure!(!is_link, "`{}` is a link; give the file that it leads to", path.display());
    }
    Ok(())
}

/// Writes the mended files, and says whether all could be written.
pub(super) fn write(subject: &Subject, mending: &Mending) -> Result<bool> {
    let changed = mending.changed_meanwhile.iter();
    let mut left: Vec<_> =
        changed.map(|path| (path, "it changed during the scan".into())).collect();
    let mut written = Vec::new();
    for file in &mending.files {
        match mend::write(&subject.root, file) {
            Ok(()) => written.push(file),
            Err(cause) => left.push((&file.path, format!("{cause:#}"))),
        }
    }
    let mut log = anstream::stderr();
    for (path, reason) in &left {
        let line = printable(&format!("{}: {reason}", subject.shown(path)));
        writeln!(log, "{BAD}not fixed{BAD:#}: {line}")?;
    }
    writeln!(log, "{GOOD}Fixed{GOOD:#} {}.", tally(&written))?;
    Ok(left.is_empty())
}

fn tally(files: &[&Mended]) -> String {
    let fixed = files.iter().map(|file| file.fixed).sum();
    format!("{} in {}", counted(fixed, "finding"), counted(files.len(), "file"))
}

/// A patch that `git apply` takes, if the file is in UTF-8 and holds nothing that must be escaped.
fn patch(out: &mut dyn Write, path: &str, file: &Mended) -> io::Result<()> {
    let [before, after] = [&file.before, &file.after].map(|bytes| match str::from_utf8(bytes) {
        Ok(with_its_mark) => with_its_mark.into(),
        Err(_) => files::decode(bytes),
    });
    let path = printable_within_line(path);
    writeln!(out, "--- a/{path}\n+++ b/{path}")?;
    let diff = similar::TextDiff::from_lines(&*before, &*after);
    for hunk in diff.unified_diff().iter_hunks() {
        for line in hunk.to_string().split_inclusive('\n') {
            let text = line.trim_end_matches(['\r', '\n']);
            write!(out, "{}{}", printable_code(text), &line[text.len()..])?;
        }
    }
    Ok(())
}

/// A line of code keeps its tabs.
fn printable_code(line: &str) -> String {
    let shown = printable(&line.replace('\t', " "));
    line.chars()
        .zip(shown.chars())
        .map(|(own, safe)| if own == '\t' { own } else { safe })
        .collect()
}
