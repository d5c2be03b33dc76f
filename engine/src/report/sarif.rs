//! SARIF 2.1.0, within the limits of GitHub's code scanning.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::printable;
use super::rows::Row;
use crate::documents::catalogue;
use crate::documents::evidence::{Fix, Place, Unread};

/// GitHub rejects a run with more.
const MOST_RESULTS: usize = 25_000;
/// GitHub's limit for a description. It also keeps the whole under 10 MB once compressed.
const LONGEST_TEXT: usize = 1024;

/// `prefix` leads from the working folder to the paths of `unread`.
pub(crate) fn log(mut rows: Vec<Row>, unread: &[Unread], prefix: &str) -> Value {
    let mut notices: Vec<Value> = unread
        .iter()
        .map(|it| notice(&format!("{prefix}{} was not read: {}", it.path, it.reason)))
        .collect();
    if rows.len() > MOST_RESULTS {
        let omitted = rows.len() - MOST_RESULTS;
        notices.push(notice(&format!("the {omitted} least serious findings are left out")));
        rows.sort_by_key(|row| Reverse(row.finding.level));
        rows.truncate(MOST_RESULTS);
    }
    let rules = catalogue::all().map(|rule| {
        let help = format!("{}\n\nTo mend it, {}.", rule.explanation, rule.mend);
        json!({
            "id": rule.id,
            "shortDescription": { "text": rule.summary },
            "fullDescription": { "text": format!("{} To mend it, {}.", rule.summary, rule.mend) },
            "help": { "text": help, "markdown": help },
            "defaultConfiguration": { "level": rule.level.map_or(json!("none"), |it| json!(it)) },
            "properties": { "tags": ["testability"] },
        })
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "goesred",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.collect::<Value>(),
            } },
            "invocations": [{
                "executionSuccessful": !unread.iter().any(|it| it.may_hold_tests),
                "toolExecutionNotifications": notices,
            }],
            "columnKind": "unicodeCodePoints",
            "results": rows.iter().map(result).collect::<Value>(),
        }],
    })
}

fn notice(text: &str) -> Value {
    json!({ "level": "warning", "message": message(text) })
}

fn result(Row { path, finding, fingerprint, .. }: &Row) -> Value {
    let mut result = json!({
        "ruleId": finding.rule,
        "ruleIndex": catalogue::all().position(|rule| rule.id == finding.rule),
        "level": finding.level,
        "message": message(&finding.message),
        "locations": [{ "physicalLocation": location(path, &finding.place) }],
        "partialFingerprints": { "goesred/v1": fingerprint },
    });
    if let Some(cause) = &finding.cause {
        let related =
            json!({ "physicalLocation": location(path, cause), "message": message(&cause.label) });
        result["relatedLocations"] = json!([related]);
    }
    if let Some(fix) = &finding.fix {
        result["fixes"] = json!([described(fix, path)]);
    }
    result
}

fn described(fix: &Fix, path: &str) -> Value {
    let replacements = fix.edits.iter().map(|edit| {
        json!({
            "deletedRegion": region(edit.start(), edit.end()),
            "insertedContent": { "text": edit.text },
        })
    });
    json!({
        "description": message(&fix.title),
        "artifactChanges": [{
            "artifactLocation": artifact(path),
            "replacements": replacements.collect::<Value>(),
        }],
        "properties": { "isSafe": fix.is_safe },
    })
}

/// In a message, square brackets make a link, and braces a placeholder.
fn message(text: &str) -> Value {
    let text: String = printable(text).chars().take(LONGEST_TEXT / 2).collect();
    let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}

fn location(path: &str, place: &Place) -> Value {
    let region = region((place.line, place.column), (place.end_line, place.end_column));
    json!({ "artifactLocation": artifact(path), "region": region })
}

fn region((line, column): (u32, u32), (end_line, end_column): (u32, u32)) -> Value {
    json!({ "startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column })
}

fn artifact(path: &str) -> Value {
    let encoded = path.bytes().map(|byte| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    });
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    json!({ "uri": scheme.to_owned() + &encoded.collect::<String>() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_limit_the_most_serious_results_are_kept() {
        let [note, error] = [catalogue::DELETED_TEST, catalogue::BECAME_WEAK]
            .map(|rule| rule.finding(String::new(), Place::default()));
        let findings = std::iter::repeat_n(&note, MOST_RESULTS).chain([&error]);
        let row = |finding| Row {
            path: String::new(),
            finding,
            fingerprint: String::new(),
            in_every_test: None,
        };

        let log = log(findings.map(row).collect(), &[], "");

        let results = log["runs"][0]["results"].as_array().unwrap();
        assert_eq!((results.len(), results[0]["level"].as_str()), (MOST_RESULTS, Some("error")));
    }
}
