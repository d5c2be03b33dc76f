//! The report in the mutation-testing-report-schema, which Stryker's viewer opens.

use goesred_grammars::Language;
use serde_json::{Map, Value, json};

use super::document::{Edit, Outcome};
use super::findings::from_working_folder;
use super::{ProbedMutant, Report, TestResult};

/// `prefix` leads from the working folder to the report's paths.
pub(crate) fn document(report: &Report, prefix: &str) -> Value {
    let mut mutants: Vec<Value> = report.mutants.iter().map(mutant).collect();
    let mut test_files = Map::new();
    for (id, test) in report.tests.iter().enumerate() {
        let file = test_files.entry(from_working_folder(prefix, &test.path)).or_insert(json!({}));
        push(&mut file["tests"], json!({ "id": id.to_string(), "name": test.name }));
        if let Some(proof) = test.mutant.filter(|_| test.result == TestResult::GoesRed) {
            push(&mut mutants[proof]["killedBy"], json!(id.to_string()));
        }
    }
    let mut files = Map::new();
    for (ProbedMutant { path, edit, .. }, mutant) in report.mutants.iter().zip(mutants) {
        let file = || json!({ "language": language(path), "source": *edit.source });
        push(
            &mut files.entry(from_working_folder(prefix, path)).or_insert_with(file)["mutants"],
            mutant,
        );
    }
    json!({
        "schemaVersion": "2",
        // The schema requires these, and they only choose the viewer's colours.
        "thresholds": { "high": 80, "low": 60 },
        "framework": { "name": "goesred", "version": env!("CARGO_PKG_VERSION") },
        "files": files,
        "testFiles": test_files,
    })
}

/// Adds to a list, which may not be there yet.
fn push(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) => items.push(item),
        _ => *list = json!([item]),
    }
}

fn mutant(mutant: &ProbedMutant) -> Value {
    let Edit { source, span, .. } = &mutant.edit;
    // The viewer counts columns in UTF-16 units.
    let position = |offset: u32| {
        let before = &source[..offset as usize];
        let column = before.rsplit('\n').next().unwrap_or_default().encode_utf16().count();
        json!({ "line": before.matches('\n').count() + 1, "column": column + 1 })
    };
    let status = match mutant.outcome {
        Outcome::Killed => "Killed",
        Outcome::Survived => "Survived",
        Outcome::Timeout => "Timeout",
        Outcome::Unviable => "CompileError",
        Outcome::NotReached => "NoCoverage",
        Outcome::NotTried => "Ignored",
    };
    json!({
        "id": mutant.id,
        "mutatorName": mutant.operator,
        "replacement": mutant.edit.replacement,
        "status": status,
        "location": { "start": position(span.start), "end": position(span.end) },
    })
}

fn language(path: &str) -> &'static str {
    match Language::of_path(path) {
        Some(Language::Python) => "python",
        Some(Language::Go) => "go",
        Some(Language::Rust) => "rust",
        Some(Language::TypeScript) => "typescript",
        _ => "javascript",
    }
}
