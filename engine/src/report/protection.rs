//! How many tests protect nothing or little, and in which files most of them are.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::printable;
use crate::documents::evidence::{Evidence, Level, Test, Verdict};
use crate::phrases::counted;

const MOST_FILES: usize = 5;

/// The rules that say of a `checked` test that it would miss most faults.
const WEAKNESSES: [&str; 5] =
    ["conditional-check", "missing-fail", "mock-only", "reads-source", "weak-assertion"];

#[derive(Default)]
struct Tally {
    all: usize,
    idle: usize,
    weak: usize,
    /// Those that have no check on purpose.
    smoke: usize,
}

impl Tally {
    fn of<'e>(tests: impl IntoIterator<Item = &'e Test>) -> Tally {
        let mut tally = Tally::default();
        for test in tests {
            tally.all += 1;
            let mut rules = test.findings.iter().map(|it| it.rule.as_str());
            match test.verdict {
                Verdict::Checked => {
                    tally.weak += usize::from(rules.any(|it| WEAKNESSES.contains(&it)))
                }
                Verdict::Hollow if is_smoke(test) => tally.smoke += 1,
                _ => tally.idle += 1,
            }
        }
        tally
    }
}

fn is_smoke(test: &Test) -> bool {
    matches!(&test.findings[..], [only] if only.rule == "no-assertion" && only.level == Level::Note && only.level_when_new.is_none())
}

/// Such as "Of 40 tests, 3 protect nothing and 1 is weak."
pub(crate) fn sentence(evidence: &Evidence) -> String {
    let Tally { all, idle, weak, smoke } = Tally::of(evidence.tests().map(|(_, test)| test));
    let idle = format!("{idle} {} nothing", if idle == 1 { "protects" } else { "protect" });
    let weak = format!("{weak} {} weak", if weak == 1 { "is" } else { "are" });
    match smoke {
        0 => format!("Of {}, {idle} and {weak}.", counted(all, "test")),
        _ => {
            format!("Of {}, {idle}, {weak} and {smoke} only must not crash.", counted(all, "test"))
        }
    }
}

/// The sentence, and the files with the most such tests. `prefix` leads from the working folder.
pub(crate) fn text(out: &mut dyn Write, prefix: &str, evidence: &Evidence) -> io::Result<()> {
    if evidence.tests().next().is_none() {
        return Ok(());
    }
    writeln!(out, "\n{}", sentence(evidence))?;
    let tallies = evidence.files.iter().map(|file| (&file.path, Tally::of(&file.tests)));
    let mut worst: Vec<_> = tallies.filter(|(_, it)| it.idle + it.weak > 0).collect();
    if worst.len() < 2 {
        return Ok(());
    }
    worst.sort_by_key(|(_, it)| Reverse((it.idle + it.weak, it.idle)));
    writeln!(out, "{:>9}{:>6}{:>7}  most are in", "nothing", "weak", "tests")?;
    for (path, Tally { all, idle, weak, .. }) in worst.into_iter().take(MOST_FILES) {
        writeln!(out, "{idle:>9}{weak:>6}{all:>7}  {}", printable(&format!("{prefix}{path}")))?;
    }
    Ok(())
}
