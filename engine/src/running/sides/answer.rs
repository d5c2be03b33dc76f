//! What the runs of one test add up to.

use super::subjects::{Scans, Subject};
use crate::documents::evidence::Verdict;
use crate::running::probe::changed::{Answer, ChangedTest, Form};
use crate::running::probe::plain::{Ending, Trial};

/// With one of these, code failed to build by its own fault, and not for want of a new name.
const BROKEN_CODE: [&str; 6] = [
    "SyntaxError",
    "IndentationError",
    "syntax error",
    "Parse error",
    "Transform failed",
    "unclosed delimiter",
];
/// Node calls a missing export a `SyntaxError`.
const MISSING_EXPORT: [&str; 2] = ["does not provide an export", "Named export"];

/// A side that its answer does not depend on is not run.
#[derive(Clone, Default)]
pub(crate) struct Trials {
    /// Its new form on today's code.
    pub(super) today: Option<Trial>,
    /// Its new form on the base's code.
    pub(super) on_base: Option<Trial>,
    /// Its old form on today's code.
    pub(super) old_form: Option<Trial>,
    /// Its old form on the base's code.
    pub(super) control: Option<Trial>,
    /// Whether a failure did not come again.
    pub(super) is_flaky: bool,
}

fn ending(trial: &Option<Trial>) -> Option<&Ending> {
    trial.as_ref().map(|trial| &trial.ending)
}

impl Trials {
    pub(super) fn passes_today(&self) -> bool {
        ending(&self.today) == Some(&Ending::Passed)
    }

    pub(super) fn fails_on_base(&self) -> bool {
        self.passes_today()
            && matches!(ending(&self.on_base), Some(Ending::Failed(_) | Ending::Crashed(_)))
    }

    /// Whether it is made green, unless a further run says otherwise.
    pub(super) fn is_suspect(&self) -> bool {
        let is_green = match ending(&self.today) {
            None | Some(Ending::Skipped | Ending::Absent) => true,
            Some(Ending::Passed) => ending(&self.on_base) == Some(&Ending::Passed),
            _ => false,
        };
        is_green && !self.is_flaky && matches!(ending(&self.old_form), Some(Ending::Failed(_)))
    }
}

/// An answer, and why.
type Reasoned = (Answer, String);

/// Gives nothing for a test that does not run here, or whose result the change has no part in.
pub(super) fn of(subject: &Subject, trials: &Trials, scans: Scans) -> Option<ChangedTest> {
    let (was, now) = (subject.was(scans), subject.now(scans));
    // A case that could not be told by its new title is not a test that was left out.
    let is_surely_off = was.zip(now).is_none_or(|((_, was), (_, now))| {
        matches!(now.verdict, Verdict::Skipped | Verdict::Uncollected)
            || was.name == now.name && !now.dynamic
    });
    let (answer, detail) = match ending(&trials.today) {
        _ if trials.is_flaky => (
            Answer::Unknown,
            "it is flaky: it failed, and then did not on the same code".to_owned(),
        ),
        Some(Ending::Passed) => when_passing(subject, trials)?,
        Some(Ending::Absent) if !is_surely_off => {
            (Answer::Unknown, "its runner gave no result for it".to_owned())
        }
        None | Some(Ending::Skipped | Ending::Absent) => when_off(subject, trials)?,
        Some(red) => {
            if subject.form == Form::Affected
                && ending(&trials.old_form).is_some_and(|old| is_as_red(old, red))
            {
                return None;
            }
            (Answer::Unknown, explained("on today's code it", trials.today.as_ref()?))
        }
    };
    let (file, test) = subject.latest(scans);
    Some(ChangedTest {
        path: file.path.clone(),
        name: test.name.clone(),
        line: test.line,
        answer,
        form: subject.form,
        failed_check: answer == Answer::MadeGreen
            || answer == Answer::CatchesChange
                && matches!(ending(&trials.on_base), Some(Ending::Failed(_))),
        is_mended: trials.passes_today()
            && test.verdict == Verdict::Checked
            && was.is_some_and(|(_, was)| was.verdict != Verdict::Checked),
        detail: crate::secrets::masked(&detail),
        suppressed: None,
        level: None,
    })
}

/// Whether the old form does no better, for a reason that the budget has no part in.
fn is_as_red(old: &Ending, today: &Ending) -> bool {
    match (old, today) {
        (Ending::Failed(_) | Ending::Crashed(_), Ending::Failed(_) | Ending::Crashed(_)) => true,
        (Ending::Unrun(old), Ending::Unrun(today)) => old == today && !old.contains("--budget"),
        _ => false,
    }
}

fn when_passing(subject: &Subject, trials: &Trials) -> Option<Reasoned> {
    let on_base = trials.on_base.as_ref()?;
    let has_red_past =
        matches!(ending(&trials.old_form), Some(Ending::Failed(_) | Ending::Unrun(_)));
    let detail = explained("on the base's code it", on_base);
    Some(match &on_base.ending {
        Ending::Passed => match (&trials.old_form, accusation(trials)) {
            (_, Some((Answer::MadeGreen, said))) => (
                Answer::MadeGreen,
                format!(
                    "its old form fails on today's code{said}, and its new form passes with or without the change"
                ),
            ),
            (_, Some(doubt)) => doubt,
            _ => (Answer::PassesOnBoth, String::new()),
        },
        Ending::Failed(_) | Ending::Crashed(_) => (Answer::CatchesChange, detail),
        Ending::Unrun(_) => (Answer::Unknown, detail),
        Ending::Unbuilt(said) if is_broken(said) => (Answer::Unknown, detail),
        // Its neighbour may be the one that needs the new code, so this one may have been bent.
        _ if has_red_past => {
            (Answer::Unknown, format!("its old form does not pass on today's code, and {detail}"))
        }
        _ if subject.form == Form::Affected
            && ending(&trials.old_form) == Some(&Ending::Passed) =>
        {
            return None;
        }
        Ending::Skipped => (Answer::Unknown, detail),
        Ending::Unbuilt(_) | Ending::Absent => (Answer::CatchesChange, detail),
    })
}

/// For a test that is gone, skipped or left out.
fn when_off(subject: &Subject, trials: &Trials) -> Option<Reasoned> {
    let fate = match ending(&trials.today) {
        None => "it is gone",
        Some(Ending::Skipped) => "it is now skipped",
        Some(_) => "its runner now leaves it out",
    };
    Some(match accusation(trials) {
        Some((Answer::MadeGreen, said)) => {
            (Answer::MadeGreen, format!("its old form fails on today's code{said}, and {fate}"))
        }
        Some(doubt) => doubt,
        None if subject.form == Form::Gone => (Answer::Removed, String::new()),
        None if matches!(ending(&trials.old_form)?, Ending::Skipped | Ending::Absent) => {
            return None;
        }
        None => (Answer::Removed, fate.to_owned()),
    })
}

/// What its old form shows of a test that is green now: that it was made so, with the runner's words
/// in brackets; or why that cannot be told.
fn accusation(trials: &Trials) -> Option<Reasoned> {
    let old_form = trials.old_form.as_ref()?;
    let doubt = || Some((Answer::Unknown, explained("its old form", old_form)));
    match &old_form.ending {
        Ending::Failed(_) if old_form.refusal.is_some() => doubt(),
        Ending::Failed(_) if ending(&trials.control).is_some_and(|control| *control != Ending::Passed) => Some((
            Answer::Unknown,
            "its old form fails on both sides, which may share today's installed packages or built files".to_owned(),
        )),
        Ending::Failed(said) if said.is_empty() => Some((Answer::MadeGreen, String::new())),
        Ending::Failed(said) => Some((Answer::MadeGreen, format!(" ({said})"))),
        Ending::Unrun(_) => doubt(),
        Ending::Unbuilt(said) if is_broken(said) => doubt(),
        _ => None,
    }
}

fn is_broken(said: &str) -> bool {
    BROKEN_CODE.iter().any(|words| said.contains(words))
        && !MISSING_EXPORT.iter().any(|words| said.contains(words))
}

/// A sentence that starts with `who`.
fn explained(who: &str, trial: &Trial) -> String {
    let (what, said) = match &trial.ending {
        Ending::Passed => ("passes", ""),
        Ending::Skipped => ("is skipped", ""),
        Ending::Absent => ("is not built", ""),
        Ending::Failed(said) => ("fails a check", said.as_str()),
        Ending::Crashed(said) => ("crashes", said.as_str()),
        Ending::Unbuilt(said) => ("does not build or import", said.as_str()),
        Ending::Unrun(said) => ("could not be run", said.as_str()),
    };
    let colon = if said.is_empty() { "" } else { ": " };
    let refusal =
        trial.refusal.as_ref().map(|refusal| format!("; the run is confined, and {refusal}"));
    format!("{who} {what}{colon}{said}{}", refusal.unwrap_or_default())
}
