//! Comments of the form `goesred: allow(rule) reason`.

use crate::catalogue::{
    self, ABOUT_CHANGES, INVALID_SUPPRESSION, NEW_SUPPRESSION, UNUSED_SUPPRESSION,
};
use crate::evidence::{File, Finding, Place, Suppressed, SuppressedBy, Suppression};

/// Records and applies a file's `goesred:` comments, each given with its place. Those that are
/// malformed or match nothing become findings.
pub(crate) fn read(file: &mut File, comments: Vec<(&str, Place)>, text: &str) {
    let lines: Vec<&str> = if comments.is_empty() { Vec::new() } else { text.lines().collect() };
    let mut faults = Vec::new();
    for (comment, place) in comments {
        let (rules, reason) = match parse(comment) {
            Ok(parsed) => parsed,
            Err(fault) => {
                faults.push(INVALID_SUPPRESSION.finding(fault, place));
                continue;
            }
        };
        for rule in rules {
            let (rule, reason) = (rule.to_owned(), reason.to_owned());
            let suppression = Suppression { rule, reason, place: place.clone() };
            // What a change did is not known here, nor after that change is merged.
            let is_about_changes = ABOUT_CHANGES.iter().any(|it| it.id == suppression.rule);
            if !apply(file, &suppression, &lines) && !is_about_changes {
                let message = format!("this comment suppresses no `{}` finding", suppression.rule);
                faults.push(UNUSED_SUPPRESSION.finding(message, place.clone()));
            }
            file.suppressions.push(suppression);
        }
    }
    file.findings.extend(faults);
}

impl Finding {
    pub(crate) fn suppress(&mut self, reason: &str) {
        let reason = Some(reason.to_owned());
        self.suppressed = Some(Suppressed { by: SuppressedBy::Comment, reason });
    }
}

/// The reason that a line of a script or of settings gives for allowing `rule`, if it does.
pub(crate) fn reason_for<'l>(line: &'l str, rule: &str) -> Option<&'l str> {
    let (rules, reason) =
        parse(line.trim_end().trim_end_matches("-->").trim_end_matches(['"', ','])).ok()?;
    rules.contains(&rule).then_some(reason)
}

/// The rules and the reason of a comment, or what is wrong with it.
fn parse(comment: &str) -> Result<(Vec<&str>, &str), String> {
    let directive = comment.split_once("goesred:").map_or("", |(_, rest)| rest);
    let directive = directive.lines().next().unwrap_or_default().trim().trim_end_matches("*/");
    let arguments =
        directive.strip_prefix("allow").and_then(|it| it.trim_start().strip_prefix('('));
    let (rules, reason) = arguments
        .and_then(|it| it.split_once(')'))
        .ok_or("this comment is not of the form `goesred: allow(rule) reason`")?;
    let rules: Vec<&str> = rules.split(',').map(str::trim).collect();
    let reason = reason.trim_start_matches([' ', '\t', ':', '-', '—']).trim_end();
    for rule in &rules {
        catalogue::find(rule).ok_or_else(|| catalogue::unknown(rule))?;
        if [NEW_SUPPRESSION, INVALID_SUPPRESSION, UNUSED_SUPPRESSION]
            .iter()
            .any(|it| it.id == *rule)
        {
            return Err(format!("no comment can suppress `{rule}`"));
        }
    }
    match reason.contains(char::is_alphanumeric) {
        true => Ok((rules, reason)),
        false => Err("this suppression gives no reason".to_owned()),
    }
}

/// Marks the findings that a suppression covers, and says whether there are any.
///
/// Above a test or beside its name, it covers the whole test. Inside one, it covers its own
/// statement and what is said of the test as a whole. Anywhere, it covers the file's own findings.
pub(crate) fn apply(file: &mut File, suppression: &Suppression, lines: &[&str]) -> bool {
    let comment = &suppression.place;
    let target = target_line(comment, lines);
    let is_on_target = |place: &Place| (place.line..=place.end_line).contains(&target);
    let mut covered: Vec<&mut Finding> = file.findings.iter_mut().collect();
    for test in &mut file.tests {
        let name_line = test.name_line(lines);
        let is_inside = (test.line..=test.end_line).contains(&comment.line);
        let is_heading = (test.line..=name_line).contains(&target)
            || (target..test.line).contains(&target) && are_attributes(target..test.line, lines);
        covered.extend(test.findings.iter_mut().filter(|it| {
            is_heading
                || is_on_target(&it.place)
                || it.cause.as_ref().is_some_and(|cause| cause.line == target)
                || is_inside && it.place.line <= name_line
        }));
    }
    covered.retain(|finding| finding.rule == suppression.rule);
    for finding in &mut covered {
        finding.suppress(&suppression.reason);
    }
    !covered.is_empty()
}

/// The line that a comment speaks of: its own if it follows code, and otherwise the next with code.
fn target_line(comment: &Place, lines: &[&str]) -> u32 {
    let mut before = comment.snippet.chars().take(comment.column as usize - 1);
    if before.any(|it| !it.is_whitespace()) {
        return comment.line;
    }
    let is_code = |line: &&str| {
        let line = line.trim_start();
        let is_comment = ["#", "//", "/*", "* ", "*/"].iter().any(|it| line.starts_with(it));
        !line.is_empty() && (!is_comment || line.starts_with("#["))
    };
    let passed = lines.iter().skip(comment.end_line as usize).take_while(|it| !is_code(it)).count();
    comment.end_line + passed as u32 + 1
}

/// Whether these lines are only attributes or decorators, with their arguments.
fn are_attributes(range: std::ops::Range<u32>, lines: &[&str]) -> bool {
    let mut depth = 0;
    let lines = lines.get(range.start as usize - 1..range.end as usize - 1).unwrap_or_default();
    lines.iter().all(|line| {
        let is_attribute = depth > 0 || line.trim_start().starts_with(['@', '#', '[', '/']);
        depth +=
            line.matches(['(', '[']).count() as isize - line.matches([')', ']']).count() as isize;
        is_attribute
    })
}
