//! GitHub's annotations and GitLab's Code Quality report.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::printable;
use super::rows::Row;
use crate::documents::evidence::{Finding, Level};

/// GitHub shows no more annotations of each level for one step.
const MOST_ANNOTATIONS: usize = 10;

/// Workflow commands. Nothing from the repository can end one or start another.
pub(crate) fn github(out: &mut dyn Write, rows: &[Row]) -> io::Result<()> {
    let data =
        |text: &str| printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"));
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let count = |level| rows.iter().filter(|row| row.finding.level == level).count();
    if [Level::Error, Level::Warning, Level::Note]
        .into_iter()
        .any(|level| count(level) > MOST_ANNOTATIONS)
    {
        // It comes first, or it could be dropped itself.
        writeln!(
            out,
            "::notice title=goesred::GitHub shows {MOST_ANNOTATIONS} annotations of each level. \
             All {} findings are in this step's log; the job's summary has them too.",
            rows.len()
        )?;
    }
    for row in rows {
        let Finding { rule, level, message, place, .. } = row.finding;
        let command = match level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Note => "notice",
        };
        // GitHub takes columns only within one line.
        let extent = match place.line == place.end_line {
            true => format!("col={},endColumn={}", place.column, place.end_column),
            false => format!("endLine={}", place.end_line),
        };
        writeln!(
            out,
            "::{command} file={},line={},{extent},title=goesred {rule}::{}. To mend it, {}.",
            property(&row.path),
            place.line,
            data(message),
            row.mend()
        )?;
    }
    Ok(())
}

pub(crate) fn gitlab(rows: &[Row]) -> Value {
    let issues = rows.iter().map(|Row { path, finding, fingerprint, .. }| {
        let severity = match finding.level {
            Level::Error => "major",
            Level::Warning => "minor",
            Level::Note => "info",
        };
        let lines = json!({ "begin": finding.place.line, "end": finding.place.end_line });
        json!({
            "check_name": finding.rule,
            "description": printable(&finding.message),
            "fingerprint": fingerprint,
            "severity": severity,
            "location": { "path": path, "lines": lines },
        })
    });
    issues.collect()
}
