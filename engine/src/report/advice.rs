//! What a coding agent is told.

use std::cmp::Reverse;

use super::printable;
use super::rows::{self, Row};
use crate::documents::evidence::{Evidence, Level, Unread};
use crate::phrases::counted;

/// An agent needs to see the pattern, and not every instance of it.
const MOST_SHOWN: usize = 20;
/// Codex takes about 2,500 tokens, and Cursor drops more than 10,000 characters whole.
const MOST_BYTES: usize = 7_000;
const LONGEST_LINE: usize = 400;

/// One thing that an agent should mend.
pub(crate) struct Problem {
    /// Stays the same when lines move.
    pub key: String,
    level: Level,
    text: String,
}

/// The errors, the warnings and the test files that could not be read.
pub(crate) fn problems(evidence: &Evidence, prefix: &str) -> Vec<Problem> {
    let unread = evidence.unread.iter().filter(|it| it.may_hold_tests);
    let mut problems: Vec<Problem> = unread.map(|it| of_unread(it, prefix)).collect();
    let rows = rows::all(evidence, prefix).into_iter();
    let stands = |row: &Row| row.finding.suppressed.is_none() && row.finding.level > Level::Note;
    problems.extend(rows.filter(stands).map(of_finding));
    problems.sort_by_key(|problem| Reverse(problem.level));
    problems
}

fn of_unread(Unread { path, reason, .. }: &Unread, prefix: &str) -> Problem {
    let title =
        line(&format!("{prefix}{path} cannot be read, so its tests are not judged: {reason}"));
    let text = format!("{title}\n  To mend it, make the file readable again.\n");
    Problem { key: format!("unread {path}"), level: Level::Error, text }
}

fn of_finding(row: Row) -> Problem {
    let (finding, place) = (row.finding, &row.finding.place);
    let title = line(&format!("{}:{}: {}", row.path, place.line, finding.message));
    let code = match &finding.difference {
        Some(it) => format!("was: {}\n    now: {}", line(&it.before), line(&it.after)),
        None => line(place.snippet.trim()),
    };
    let text = format!("{title} [{}]\n    {code}\n  To mend it, {}.\n", finding.rule, row.mend());
    Problem { key: row.fingerprint, level: finding.level, text }
}

fn line(text: &str) -> String {
    printable(text).chars().take(LONGEST_LINE).collect()
}

pub(crate) fn after_edit(problems: &[Problem]) -> String {
    listed(problems, "")
}

pub(crate) fn before_stop(problems: &[Problem]) -> String {
    listed(problems, " in what you changed")
}

fn listed(problems: &[Problem], scope: &str) -> String {
    let mut text = format!(
        "goesred found {}{scope}. A test must go red when the code breaks. If a test fails, mend the \
         code and not the test. If a test had to change, tell the user why.\n",
        counted(problems.len(), "problem")
    );
    for (shown, problem) in problems.iter().enumerate() {
        if shown == MOST_SHOWN || text.len() + problem.text.len() > MOST_BYTES {
            text += &format!(
                "\nAnd {} more, which you will see once these are mended.\n",
                problems.len() - shown
            );
            break;
        }
        text += &format!("\n{}", problem.text);
    }
    text
}
