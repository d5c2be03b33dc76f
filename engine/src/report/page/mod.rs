//! One self-contained HTML page, which is written as the repositories come in.
//!
//! Text from a repository reaches the page only as JSON, and the script shows it only as text.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::mem::take;

use serde::Serialize;

use crate::documents::catalogue;
use crate::scanning::batch::record::Record;
use crate::scanning::batch::series::Summary;

/// They share one scope, and each uses only those before it, but for `draw`.
const SCRIPTS: [&str; 7] = [
    include_str!("elements.js"),
    include_str!("inventory.js"),
    include_str!("charts.js"),
    include_str!("fleet.js"),
    include_str!("findings.js"),
    include_str!("repository.js"),
    include_str!("navigation.js"),
];

pub(crate) fn begin(out: &mut dyn Write) -> io::Result<()> {
    let page = include_str!("page.html").replace("/* style */", include_str!("page.css"));
    out.write_all(page.as_bytes())?;
    let mends: BTreeMap<_, _> = catalogue::all().map(|rule| (rule.id, rule.mend)).collect();
    data(out, "mends", &mends)
}

/// The findings stand apart, so that the page parses them only when they are asked for.
pub(crate) fn repository(out: &mut dyn Write, mut record: Record) -> io::Result<()> {
    let findings = [take(&mut record.findings), take(&mut record.suppressed)].concat();
    // These serve only a later inventory, or name the machine's folders.
    (record.fakes, record.checked_tests, record.checked_names, record.identity) =
        Default::default();
    data(out, "repository", &record)?;
    data(out, "findings", &findings)
}

/// `gone` are the repositories that only the earlier inventory has. `series` ends with this one.
pub(crate) fn end(out: &mut dyn Write, gone: &[String], series: &[Summary]) -> io::Result<()> {
    data(out, "series", &series)?;
    data(out, "gone", &gone)?;
    writeln!(out, "<script>\n{}</script>\n</body>\n</html>", SCRIPTS.join("\n"))
}

fn data(out: &mut dyn Write, kind: &str, value: &impl Serialize) -> io::Result<()> {
    let json = super::json_line(value)?.replace('<', "\\u003c");
    writeln!(out, r#"<script type="application/json" data-kind="{kind}">{json}</script>"#)
}
