//! Comments of the form `goesred: allow(rule) reason`.

use std::ops::{Range, RangeInclusive};

use crate::documents::catalogue::runs::ABOUT_RUNS;
use crate::documents::catalogue::{
    self, ABOUT_CHANGES, INVALID_SUPPRESSION, NEW_SUPPRESSION, UNUSED_SUPPRESSION,
};
use crate::documents::evidence::{File, Finding, Place, Suppressed, SuppressedBy, Suppression};

/// Only the probe has these findings, so a scan cannot tell whether a comment about one is needed.
const OF_THE_PROBE: [&str; 5] = ["stays-green", "crash-only", "undecided", "not-run", "survived"];

/// Records and applies a file's `goesred:` comments, each given with its place. Those that are
/// malformed or match nothing become findings.
pub(crate) fn read(file: &mut File, comments: Vec<(&str, Place)>, text: &str) {
    if comments.is_empty() {
        return;
    }
    let mut faults = Vec::new();
    for (comment, place) in comments {
        match parse(comment) {
            Ok((rules, reason)) => {
                file.suppressions.extend(rules.into_iter().map(|rule| Suppression {
                    rule: rule.to_owned(),
                    reason: reason.to_owned(),
                    place: place.clone(),
                }))
            }
            Err(fault) => faults.push(INVALID_SUPPRESSION.finding(fault, place)),
        }
    }
    let are_used = apply(file, &text.lines().collect::<Vec<_>>());
    for (Suppression { rule, place, .. }, is_used) in file.suppressions.iter().zip(are_used) {
        // What a change did is not known here, nor after that change is merged. And a test that
        // runs only at night needs its comment by day.
        if !is_used
            && !OF_THE_PROBE.contains(&rule.as_str())
            && ABOUT_CHANGES.iter().chain(&ABOUT_RUNS).all(|known| known.id != rule)
        {
            let message = format!("this comment suppresses no `{rule}` finding");
            faults.push(UNUSED_SUPPRESSION.finding(message, place.clone()));
        }
    }
    faults.sort_by_key(|fault| (fault.place.line, fault.place.column));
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
    for rule in rules.iter().filter(|rule| !OF_THE_PROBE.contains(rule)) {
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

/// Marks the findings that a file's suppressions cover, and says of each whether it covers any.
///
/// Above a test or beside its name, one covers the whole test. Inside one, it covers its own
/// statement and what is said of the test as a whole. Anywhere, it covers the file's own findings.
pub(crate) fn apply(file: &mut File, lines: &[&str]) -> Vec<bool> {
    let File { findings, tests, suppressions, .. } = file;
    let mut are_used = vec![false; suppressions.len()];
    let mut cover = |finding: &mut Finding, candidates: &mut dyn Iterator<Item = usize>| {
        let covering = candidates.filter(|at| suppressions[*at].rule == finding.rule);
        if let Some(last) = covering.inspect(|at| are_used[*at] = true).max() {
            finding.suppress(&suppressions[last].reason);
        }
    };
    findings.iter_mut().for_each(|finding| cover(finding, &mut (0..suppressions.len())));

    let places = || suppressions.iter().map(|it| &it.place);
    let by_target = ByLine::of(target_lines(places(), lines));
    let by_own_line = ByLine::of(places().map(|place| place.line).collect());
    let mut first_lines: Vec<u32> = tests.iter().map(|test| test.line).collect();
    first_lines.sort_unstable();
    for test in tests.iter_mut().filter(|test| !test.findings.is_empty()) {
        let name_line = test.name_line(lines);
        let earlier = &first_lines[..first_lines.partition_point(|line| *line < test.line)];
        let above = by_target.within(earlier.last().map_or(0, |line| line + 1)..=name_line);
        let heads = |target: u32| target >= test.line || are_attributes(target..test.line, lines);
        let heading: Vec<_> = above.iter().filter(|(target, _)| heads(*target)).copied().collect();
        let inside = by_own_line.within(test.line..=test.end_line);
        for finding in &mut test.findings {
            let Finding { place, cause, .. } = &*finding;
            let candidates = [
                &heading[..],
                by_target.within(place.line..=place.end_line),
                cause.as_ref().map_or(&[], |cause| by_target.within(cause.line..=cause.line)),
                if place.line <= name_line { inside } else { &[] },
            ];
            cover(finding, &mut candidates.into_iter().flatten().map(|(_, at)| *at));
        }
    }
    are_used
}

/// Marks the findings about a run. A comment that belongs to no test covers all of the file's.
pub(crate) fn apply_to_runs(file: &mut File, lines: &[&str]) {
    let are_used = apply(file, lines);
    let targets = target_lines(file.suppressions.iter().map(|comment| &comment.place), lines);
    let first_test = file.tests.iter().map(|test| test.line).min().unwrap_or_default();
    for rule in ABOUT_RUNS {
        let is_for_file = |index: &usize| {
            file.suppressions[*index].rule == rule.id
                && !are_used[*index]
                && targets[*index] < first_test
                && !are_attributes(targets[*index]..first_test, lines)
        };
        let Some(index) = (0..targets.len()).find(is_for_file) else { continue };
        for finding in file.tests.iter_mut().flat_map(|test| &mut test.findings) {
            if finding.rule == rule.id && finding.suppressed.is_none() {
                finding.suppress(&file.suppressions[index].reason);
            }
        }
    }
}

/// The position of each suppression, sorted by a line that it has to do with.
struct ByLine(Vec<(u32, usize)>);

impl ByLine {
    fn of(lines: Vec<u32>) -> ByLine {
        let mut sorted: Vec<_> = lines.into_iter().zip(0..).collect();
        sorted.sort_unstable();
        ByLine(sorted)
    }

    fn within(&self, lines: RangeInclusive<u32>) -> &[(u32, usize)] {
        let rest = &self.0[self.0.partition_point(|(line, _)| line < lines.start())..];
        &rest[..rest.partition_point(|(line, _)| line <= lines.end())]
    }
}

/// The comments of one block speak of the same line, which is looked for once.
fn target_lines<'a>(comments: impl Iterator<Item = &'a Place>, lines: &[&str]) -> Vec<u32> {
    let mut block = 0..0;
    let target = |comment: &Place| {
        if !block.contains(&comment.line) {
            block = comment.line..target_line(comment, lines);
        }
        block.end
    };
    comments.map(target).collect()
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
fn are_attributes(range: Range<u32>, lines: &[&str]) -> bool {
    let mut depth = 0;
    let lines = lines.get(range.start as usize - 1..range.end as usize - 1).unwrap_or_default();
    lines.iter().all(|line| {
        let is_attribute = depth > 0 || line.trim_start().starts_with(['@', '#', '[', '/']);
        depth +=
            line.matches(['(', '[']).count() as isize - line.matches([')', ']']).count() as isize;
        is_attribute
    })
}
