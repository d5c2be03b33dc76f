//! Reads the JSON of Jest and Vitest, and the lines of goesred's reporters, which are modelled on it.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Built, Tool};
use crate::running::executor::Exit;
use crate::running::toolchain::runner::seconds;
use crate::running::toolchain::{Batch, Case, CaseResult, Context, Status};
use crate::secrets;

/// The errors that the language raises by itself.
const ACCIDENTS: &[&str] =
    &["TypeError", "ReferenceError", "RangeError", "SyntaxError", "URIError", "InternalError"];
const TIME_OUTS: &[&str] =
    &["Timeout of ", "Exceeded timeout of ", " timed out ", "STACK_TRACE_ERROR"];

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    test_results: Vec<FileEntry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileEntry {
    name: String,
    status: String,
    message: String,
    assertion_results: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Entry {
    file: String,
    ancestor_titles: Vec<String>,
    title: String,
    /// Tells apart two tests of one title, where a test has several entries.
    number: Option<usize>,
    status: String,
    failure_messages: Option<Vec<String>>,
    is_in_set_up: bool,
    /// In milliseconds.
    duration: Option<f64>,
}

/// Adds the results to `batch`, and gives the titles that lead to each.
pub(super) fn read(
    context: &Context,
    tool: Tool,
    built: &Built,
    text: &str,
    batch: &mut Batch,
) -> BTreeMap<Case, Vec<String>> {
    let entries = entries(tool, text, batch);
    let mut titles = BTreeMap::new();
    let mut numbered = BTreeMap::new();
    let mut running = None;
    for entry in entries {
        let path =
            entry.file.trim_start_matches(if cfg!(windows) { "file:///" } else { "file://" });
        let Some(unit) = context.in_project(path) else {
            continue;
        };
        if entry.status.starts_with("file-") {
            let has_results = batch
                .results
                .iter()
                .any(|(case, it)| case.unit == unit && it.status != Status::Skipped);
            if entry.status == "file-failed" {
                batch.is_complete = false;
                batch.broken = batch.broken.take().or((!has_results).then(|| batch.output.clone()));
            }
            continue;
        }
        let mut path = entry.ancestor_titles;
        path.retain(|it| !it.is_empty());
        path.push(entry.title.clone());
        let mut case = Case::new(&unit, &path.join(" "));
        match entry.number.and_then(|it| numbered.get(&it)) {
            Some(known) => case.clone_from(known),
            None => {
                while titles.contains_key(&case) {
                    case.repeat += 1;
                }
            }
        }
        numbered.extend(entry.number.map(|it| (it, case.clone())));
        titles.insert(case.clone(), path);
        running = (entry.status == "started").then(|| case.clone());
        let result = match entry.status.as_str() {
            "started" => continue,
            "passed" => CaseResult::new(Status::Passed, ""),
            "failed" => {
                let stack = entry.failure_messages.iter().flatten().next().map_or("", |it| it);
                // Jest prints its failures itself, and the others' reporters are replaced.
                if context.is_replay && tool != Tool::Jest {
                    batch.output += &format!("{}\n{stack}\n\n", case.id);
                }
                let result = failure(context, built, stack);
                match entry.is_in_set_up || is_in_set_up_of_jest(context, &unit, stack) {
                    true => CaseResult { status: Status::Unprepared, ..result },
                    false => result,
                }
            }
            _ => CaseResult::new(Status::Skipped, ""),
        };
        let duration = seconds(entry.duration.unwrap_or_default() / 1000.0);
        batch.record(case, CaseResult { duration, title: secrets::masked(&entry.title), ..result });
    }
    if let Some(case) = running {
        batch.is_complete = false;
        batch.record(case, CaseResult::cut_short(batch.exit));
    }
    if tool == Tool::Mocha
        && titles.is_empty()
        && !matches!(batch.exit, Exit::Code(0) | Exit::TimedOut)
    {
        batch.broken = Some(batch.output.clone());
    }
    titles
}

fn entries(tool: Tool, text: &str, batch: &mut Batch) -> Vec<Entry> {
    if matches!(tool, Tool::Node | Tool::Mocha) {
        batch.is_complete = matches!(batch.exit, Exit::Code(_));
        return text.lines().filter_map(|it| serde_json::from_str(it).ok()).collect();
    }
    let document = serde_json::from_str::<Document>(text);
    batch.is_complete = document.is_ok();
    let mut entries = Vec::new();
    for file in document.unwrap_or_default().test_results {
        if file.status == "failed" && file.assertion_results.is_empty() {
            batch.broken = Some(file.message);
        }
        entries.extend(
            file.assertion_results.into_iter().map(|it| Entry { file: file.name.clone(), ..it }),
        );
    }
    entries
}

/// A failure is a check's unless it is an accident, or was thrown by production code or by Node.
fn failure(context: &Context, built: &Built, stack: &str) -> CaseResult {
    let heading = stack.trim_start().lines().next().unwrap_or_default();
    let frames = || stack.lines().filter_map(|line| line.trim_start().strip_prefix("at "));
    let own = frames().filter(|it| !it.contains("/node_modules/")).find_map(|frame| {
        let frame = frame.replace(std::path::MAIN_SEPARATOR, "/");
        let place =
            context.in_project(&frame[frame.find(context.project.executor.workspace())?..])?;
        place.split([':', '?']).next().map(String::from)
    });
    let is_assertion = heading.contains("Assertion") || heading.contains("expect(");
    let is_accident = ACCIDENTS.iter().any(|it| heading.starts_with(it))
        || frames().next().is_some_and(|it| it.contains("node:"));
    let status =
        if own.is_some_and(|path| context.sources.is_production(&path, 0) || built.holds(&path)) {
            Status::Crashed
        } else if is_assertion {
            Status::Failed
        } else if TIME_OUTS.iter().any(|it| heading.contains(it)) {
            Status::TimedOut
        } else if is_accident {
            Status::Crashed
        } else {
            Status::Failed
        };
    CaseResult::new(status, heading)
}

/// Jest's stack says that a hook failed, and only the test file says which kind it was.
fn is_in_set_up_of_jest(context: &Context, unit: &str, stack: &str) -> bool {
    let hook_line = || {
        let (frames, _) = stack.split_once("_callCircusHook")?;
        frames.rsplit_once(&format!("/{unit}:"))?.1.split(':').next()?.parse().ok()
    };
    let Some(line) = hook_line() else { return false };
    let text = std::fs::read_to_string(context.project.copy.join(unit)).unwrap_or_default();
    let above: String = text.split_inclusive('\n').take(line).collect();
    let last = |hooks: [&str; 2]| hooks.iter().filter_map(|hook| above.rfind(hook)).max();
    last(["beforeEach(", "beforeAll("]) > last(["afterEach(", "afterAll("])
}
