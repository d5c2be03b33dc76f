//! Reads what a test program prints. Stable libtest reports only in text.

use crate::input::files;
use crate::running::toolchain::{Batch, Case, CaseResult, Context, Status, ancestors};

/// The panics that the language raises by itself. Any other in test code is a check.
const ACCIDENTS: &[&str] = &[
    "index out of bounds",
    "attempt to ",
    "range end index",
    "range start index",
    "byte index",
    "slice index",
];

/// Adds the results of the target `unit`, of the package in `folder`, to the batch.
pub(super) fn read(context: &Context, folder: &str, batch: &mut Batch, unit: &str) {
    let output = std::mem::take(&mut batch.output);
    batch.is_complete = output.contains("\ntest result: ");
    let (progress, failures) = output.split_once("\nfailures:\n").unwrap_or((&output, ""));
    let mut entries = progress.split("\ntest ").filter_map(|it| it.split_once(" ... ")).peekable();
    while let Some((name, ending)) = entries.next() {
        let name = name.split(" - ").next().unwrap_or(name);
        let ends_with = |word: &str| ending.trim_end().ends_with(word);
        let result = if ending.starts_with("ignored") {
            CaseResult::new(Status::Skipped, "")
        } else if ends_with("ok") {
            CaseResult::new(Status::Passed, "")
        } else if ends_with("FAILED") && batch.is_complete {
            let section =
                failures.split_once(&format!("---- {name} stdout ----\n")).unwrap_or_default().1;
            failure(context, folder, section.split("\n---- ").next().unwrap_or_default())
        } else if !batch.is_complete && entries.peek().is_none() {
            CaseResult::cut_short(batch.exit)
        } else {
            // Why it failed is printed only at the end, which this run did not reach.
            CaseResult::new(Status::Missing, "")
        };
        let title = name.rsplit("::").next().unwrap_or(name).to_owned();
        batch.record(Case::new(unit, name), CaseResult { title, ..result });
    }
    batch.output = output;
}

/// A failure is a check's unless it is a panic in production code, or an accident.
fn failure(context: &Context, folder: &str, said: &str) -> CaseResult {
    let panic = said.rsplit_once(" panicked at ").and_then(|(_, rest)| rest.split_once('\n'));
    let Some((place, message)) = panic.filter(|_| !said.contains("note: panic did not contain"))
    else {
        return CaseResult::new(Status::Failed, said);
    };
    // Another thread panicked first, and the test only found it gone, as in `worker.join().unwrap()`.
    if let Some((earlier, _)) = said.rsplit_once("\nthread '")
        && earlier.contains(" panicked at ")
        && ["Any { .. }", "RecvError", "SendError", "PoisonError"]
            .iter()
            .any(|error| message.contains(error))
    {
        return failure(context, folder, earlier);
    }
    let mut parts = place.split(':');
    let (path, line) =
        (parts.next().unwrap_or_default(), parts.next().and_then(|it| it.parse().ok()));
    // The path starts from the root of the Cargo workspace, or is a dependency's.
    let manifest = files::join(folder, "Cargo.toml");
    let mut candidates = ancestors(&manifest).map(|folder| files::join(folder, path));
    let own =
        candidates.find(|it| !path.starts_with('/') && context.project.copy.join(it).exists());
    let is_check = match &own {
        Some(path) => {
            !context.sources.is_production(path, line.unwrap_or_default())
                && !ACCIDENTS.iter().any(|it| message.starts_with(it))
        }
        None => {
            !path.starts_with("/rustc/")
                && !path.contains("/rustlib/")
                && message.to_lowercase().contains("assert")
        }
    };
    let status = if is_check { Status::Failed } else { Status::Crashed };
    CaseResult { failed_at: own.zip(line), ..CaseResult::new(status, message) }
}
