//! Valid syntax at which the grammar loses its way, written as syntax of the same length.

use crate::concrete::Syntax;

/// The base that [`respell`] gives to a class that has none.
pub(super) const NO_BASE: &str = "_";

/// Whether an annotated class was taken for an expression, which a file cannot hold.
pub(super) fn has_misread_class(root: Syntax) -> bool {
    root.children().any(|it| matches!(it.kind(), "prefix_expression" | "infix_expression"))
}

pub(super) fn respell(source: &str) -> String {
    let mut text = source.to_owned();
    let (mut start, mut previous, mut previous_end) = (0, "", 0);
    for line in source.split_inclusive('\n') {
        let code = line.trim_start_matches([' ', '\t']);
        let indent = line.len() - code.len();
        // The grammar takes this bracket for a call of the line before.
        if indent > 0 && code.starts_with("(") && code.contains(" as ") && previous.ends_with(')') {
            // It also refuses a `;` that follows a comment.
            let is_after_comment = source[previous_end..start].contains("//");
            let at = if is_after_comment && !previous.contains("//") {
                previous_end
            } else {
                start + indent - 1
            };
            text.replace_range(at..at + 1, ";");
        }
        // With a base, `class Name {` cannot be an infix call.
        if let Some(at) = bare_class_end(line).filter(|_| indent == 0).map(|it| start + it)
            && source[at + 2..].starts_with(['\n', '\r', ' '])
        {
            text.replace_range(at..at + 3, &format!(":{NO_BASE}{{"));
        }
        if !code.trim().is_empty() && !code.starts_with("//") {
            (previous, previous_end) = (code.trim_ascii_end(), start + line.trim_ascii_end().len());
        }
        start += line.len();
    }
    text
}

/// Where the name ends in a line such as `internal class Name {`.
fn bare_class_end(line: &str) -> Option<usize> {
    let (heading, _) = line.split_once(" {")?;
    let mut words = heading.rsplit(' ');
    let is_name = words.next()?.chars().all(|it| it.is_alphanumeric() || it == '_');
    (is_name && words.next() == Some("class")).then_some(heading.len())
}
