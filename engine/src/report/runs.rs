//! What a run's reports showed, for people.

use super::{markdown_code, printable};
use crate::documents::evidence::{Evidence, Results, RunCounts};
use crate::phrases::counted;

const MOST_NAMED: usize = 10;

/// A sentence, and the items that it introduces.
struct Remark {
    sentence: String,
    items: Vec<String>,
    more: usize,
}

/// Lines that follow others; none without results. `prefix` leads from the working folder.
pub(crate) fn text(prefix: &str, evidence: &Evidence) -> String {
    let Some(results) = &evidence.results else { return String::new() };
    let mut text = "\n".to_owned();
    for Remark { sentence, items, more } in remarks(evidence, results, prefix) {
        text += &format!("{sentence}\n");
        text.extend(items.iter().map(|item| format!("  {}\n", printable(item))));
        if more > 0 {
            text += &format!("  and {more} more, which --format json lists\n");
        }
    }
    text
}

/// Paragraphs that follow another one. There are none without results.
pub(super) fn markdown(evidence: &Evidence) -> String {
    let mut text = String::new();
    let Some(results) = &evidence.results else { return text };
    for Remark { sentence, items, more } in remarks(evidence, results, "") {
        text += &format!("\n\n{sentence}");
        let items: Vec<String> = items.iter().map(|item| markdown_code(item)).collect();
        if !items.is_empty() {
            text += &format!(" {}", items.join(", "));
        }
        if more > 0 {
            text += &format!(" and {more} more");
        }
    }
    text
}

fn remarks(evidence: &Evidence, results: &Results, prefix: &str) -> Vec<Remark> {
    let RunCounts { declared, ran, failed, skipped, never_ran, .. } = RunCounts::of(evidence);
    let failed = if failed == 0 { String::new() } else { format!(" ({failed} failed)") };
    let mut sentence = format!(
        "By {}, {ran} of {} ran{failed}, {skipped} {} skipped and {never_ran} never ran.",
        counted(results.files.len(), "report"),
        counted(declared, "test"),
        if skipped == 1 { "was" } else { "were" },
    );
    if results.unsure_tests > 0 {
        sentence += &format!(
            " Of {}, the reports do not tell for sure.",
            counted(results.unsure_tests, "test")
        );
    }
    let mut remarks = vec![Remark { sentence, items: Vec::new(), more: 0 }];
    let mut add = |sentence: String, count: usize, items: &mut dyn Iterator<Item = String>| {
        if count > 0 {
            let items = items.take(MOST_NAMED).collect();
            remarks.push(Remark { sentence, items, more: count.saturating_sub(MOST_NAMED) });
        }
    };
    let mut packages = results.uncovered.iter().map(|package| {
        let tests = counted(package.tests, &format!("{} test", package.language));
        format!("{prefix}{} ({tests})", package.path)
    });
    add("No report covers these packages:".to_owned(), results.uncovered.len(), &mut packages);
    let mut cases = results.unmatched.iter().map(|case| {
        match case.class.is_empty() || case.class == case.name {
            true => case.name.clone(),
            false => format!("{} in {}", case.name, case.class),
        }
    });
    let (unmatched, all) =
        (results.cases() - results.matched_cases, counted(results.cases(), "case"));
    add(
        format!("No test was found for {unmatched} of {all}:"),
        results.unmatched.len(),
        &mut cases,
    );
    remarks
}
