//! Findings as a compiler would show them.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Renderer, Snippet};

use super::causes::Cause;
use super::rows::Row;
use super::{printable, printable_within_line};
use crate::documents::evidence::{Level, Place};

/// Each cause is shown once, by its first finding.
pub(super) fn causes(out: &mut dyn Write, causes: &[Cause]) -> io::Result<()> {
    causes.iter().try_for_each(|cause| finding(out, cause.first, cause.others()))
}

fn finding(out: &mut dyn Write, row: &Row, others: Option<String>) -> io::Result<()> {
    let Row { path, finding, .. } = row;
    let level = match finding.level {
        Level::Error => annotate_snippets::Level::ERROR,
        Level::Warning => annotate_snippets::Level::WARNING,
        Level::Note => annotate_snippets::Level::NOTE,
    };
    let mut places = vec![(AnnotationKind::Primary, &finding.place)];
    places.extend(finding.cause.iter().map(|cause| (AnnotationKind::Context, cause)));
    places.sort_by_key(|(_, place)| place.line);

    // The evidence holds only the lines that are marked; those between them are folded away.
    let first_line = places[0].1.line;
    let (mut source, mut line, mut line_start) = (shown(&places[0].1.snippet), first_line, 0);
    let mut annotations = Vec::new();
    for (kind, place) in places {
        if place.line > line {
            source.push_str(&"\n".repeat((place.line - line) as usize));
            (line, line_start) = (place.line, source.len());
            source.push_str(&shown(&place.snippet));
        }
        let range = marked(place, &source[line_start..]);
        annotations.push(
            kind.span(line_start + range.start..line_start + range.end)
                .label(printable(&place.label)),
        );
    }
    let snippet = Snippet::source(&source)
        .path(printable_within_line(path))
        .line_start(first_line as usize)
        .annotations(annotations);
    let mend = crate::documents::catalogue::find(&finding.rule).map(|rule| rule.mend);
    let title = level.primary_title(printable(&finding.message)).id(&finding.rule);
    let group = title
        .element(snippet)
        .elements(others.map(|it| annotate_snippets::Level::NOTE.message(it)))
        .elements(mend.map(|mend| annotate_snippets::Level::HELP.message(mend)));
    let rendered = Renderer::styled().render(&[group]);
    writeln!(out, "{}\n", without_unknown_lines(&rendered))
}

fn shown(snippet: &str) -> String {
    snippet.split('\t').map(printable_within_line).collect::<Vec<_>>().join("\t")
}

/// The bytes of `line` that a place covers, up to the end of that line.
fn marked(place: &Place, line: &str) -> std::ops::Range<usize> {
    let offset = |column: u32| {
        line.char_indices().nth(column.saturating_sub(1) as usize).map_or(line.len(), |it| it.0)
    };
    let end =
        if place.end_line > place.line { line.trim_end().len() } else { offset(place.end_column) };
    let start = offset(place.column);
    start..end.max(start)
}

/// The renderer prints a single line between two marked ones, which here would be wrongly blank.
fn without_unknown_lines(rendered: &str) -> String {
    let is_filler = |line: &str| {
        let plain = anstream::adapter::strip_str(line).to_string();
        plain.trim().strip_suffix(" |").is_some_and(|number| number.parse::<u32>().is_ok())
    };
    // The title, the path and a margin come before the first marked line, which may be blank.
    const FIRST_BETWEEN: usize = 4;
    let shown =
        |(index, line)| if index >= FIRST_BETWEEN && is_filler(line) { "..." } else { line };
    rendered.lines().enumerate().map(shown).collect::<Vec<_>>().join("\n")
}
