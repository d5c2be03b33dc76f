//! One digest of a change for its reviewer: what was read, and then what was run.

use std::io::{self, Write};

use super::BothSides;
use crate::documents::evidence::Level;
use crate::phrases::counted;
use crate::report::digest::{self, Digest};
use crate::report::rows::{self, Row};
use crate::report::summary::{self, BOLD};
use crate::report::{markdown, markdown_code, printable};
use crate::running::probe::changed::{Answer, ChangedTest, Form};

/// So many tests are named under each heading. The JSON has them all.
const MOST_NAMED: usize = 10;

struct Section {
    heading: &'static str,
    holds: fn(&ChangedTest) -> bool,
    shows_detail: bool,
}

const SECTIONS: [Section; 8] = [
    Section {
        heading: "Not known",
        holds: |test| test.answer == Answer::Unknown,
        shows_detail: true,
    },
    Section {
        heading: "New tests that catch the change",
        holds: |test| {
            test.answer == Answer::CatchesChange && test.failed_check && test.form == Form::Added
        },
        shows_detail: false,
    },
    Section {
        heading: "Tests that were changed with the code, and catch the change",
        holds: |test| {
            test.answer == Answer::CatchesChange && test.failed_check && test.form != Form::Added
        },
        shows_detail: false,
    },
    Section {
        heading: "Tests that need the new code to run at all, which says nothing of their checks",
        holds: |test| test.answer == Answer::CatchesChange && !test.failed_check,
        shows_detail: false,
    },
    Section {
        heading: "New tests that pass without the change too",
        holds: |test| test.answer == Answer::PassesOnBoth && test.form == Form::Added,
        shows_detail: false,
    },
    Section {
        heading: "Tests that could not fail, and were mended",
        holds: |test| test.is_mended,
        shows_detail: false,
    },
    Section {
        heading: "Tests that were made green, with a reason",
        holds: |test| test.suppressed.is_some(),
        shows_detail: true,
    },
    Section {
        heading: "Tests that are gone or no longer run, and were not made green",
        holds: |test| test.answer == Answer::Removed,
        shows_detail: true,
    },
];

impl BothSides {
    /// The findings that a reviewer sees. `prefix` leads from the working folder to the paths.
    fn rows(&self, prefix: &str) -> Vec<Row<'_>> {
        let mut rows = rows::all(&self.read, prefix);
        rows.retain(|Row { finding, .. }| {
            finding.suppressed.is_none()
                && (finding.level > Level::Note || digest::is_for_reviewers(finding))
        });
        rows
    }

    pub fn text(&self, out: &mut dyn Write, prefix: &str) -> io::Result<()> {
        let (rows, change) = (self.rows(prefix), self.read.change.clone().unwrap_or_default());
        summary::unread(out, prefix, &self.read.unread)?;
        digest::text(
            out,
            &digest::overview(&change, &self.read.unread),
            &Digest::of(&rows, false),
        )?;
        self.sections(
            out,
            prefix,
            |heading| format!("{BOLD}{heading}{BOLD:#}"),
            |line| format!("  {}", printable(line)),
        )?;
        writeln!(out, "\n{BOLD}{}{BOLD:#}", self.sentence())
    }

    pub fn markdown(&self, out: &mut dyn Write, prefix: &str) -> io::Result<()> {
        let (rows, change) = (self.rows(prefix), self.read.change.clone().unwrap_or_default());
        markdown::digest(out, &self.read, &change, &Digest::of(&rows, false))?;
        writeln!(out, "\n{}", self.sentence())?;
        self.sections(
            out,
            prefix,
            |heading| format!("**{heading}**\n"),
            |line| format!("- {}", markdown_code(line)),
        )
    }

    fn sections(
        &self,
        out: &mut dyn Write,
        prefix: &str,
        as_heading: fn(&str) -> String,
        as_item: fn(&str) -> String,
    ) -> io::Result<()> {
        for Section { heading, holds, shows_detail } in SECTIONS {
            let tests: Vec<&ChangedTest> = self.tests.iter().filter(|test| holds(test)).collect();
            if !tests.is_empty() {
                writeln!(out, "\n{}", as_heading(heading))?;
            }
            for test in tests.iter().take(MOST_NAMED) {
                let detail = test.suppressed.as_ref().unwrap_or(&test.detail);
                let detail = if shows_detail && !detail.is_empty() {
                    format!(": {detail}")
                } else {
                    String::new()
                };
                writeln!(
                    out,
                    "{}",
                    as_item(&format!("{prefix}{}:{}  {}{detail}", test.path, test.line, test.name))
                )?;
            }
            if tests.len() > MOST_NAMED {
                writeln!(out, "{}", as_item(&format!("and {} more", tests.len() - MOST_NAMED)))?;
            }
        }
        Ok(())
    }

    /// Counts the answers.
    fn sentence(&self) -> String {
        let answers = [
            (Answer::MadeGreen, "made-green"),
            (Answer::Unknown, "unknown"),
            (Answer::CatchesChange, "catches-change"),
            (Answer::PassesOnBoth, "passes-on-both"),
            (Answer::Removed, "removed"),
        ];
        let mut counts = Vec::new();
        for (answer, name) in answers {
            let count = self.tests.iter().filter(|test| test.answer == answer).count();
            counts.extend((count > 0).then(|| format!("{count} {name}")));
        }
        counts.extend((self.idle > 0).then(|| format!("{} skipped or left out here", self.idle)));
        if counts.is_empty() {
            return "No test needed to be run on both sides.".to_owned();
        }
        format!(
            "Both sides of {}: {}.",
            counted(self.tests.len() + self.idle, "test"),
            counts.join(", ")
        )
    }
}
