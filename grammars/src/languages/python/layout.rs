//! What Python's grammar gets wrong about lines and indentation.

use std::borrow::Cow;

use crate::Malformed;
use crate::concrete::{Document, Syntax};

/// Hides the comment lines that trouble the scanner: long runs, which take it quadratic time, and
/// those left of a decorator above them, which it takes for the end of the class. Offsets stay.
pub(super) fn without_comment_runs(text: &str) -> Cow<'_, str> {
    const SHORTEST_BLANKED: usize = 12;
    let mut result = Cow::Borrowed(text);
    let (mut offset, mut run, mut decorator_indent) = (0, 0, 0);
    // Where the latest code ends.
    let mut code_end = 0;
    for line in text.split_inclusive('\n') {
        let content = line.trim_ascii();
        let indent = line.len() - line.trim_ascii_start().len();
        let end = offset + indent + content.len();
        if content.starts_with('#') {
            run += 1;
            let is_outdented = indent < decorator_indent;
            // Inside a string, the line may hold its end; and a directive must stay a comment.
            let matters =
                || ["\"\"\"", "'''", "goesred:"].iter().any(|mark| content.contains(mark));
            if is_outdented && matters() {
                // As the end of the line above, it has no indentation.
                let gap = code_end..offset + indent;
                result.to_mut().replace_range(gap.clone(), &" ".repeat(gap.len()));
                code_end = end;
            } else if is_outdented || run >= SHORTEST_BLANKED && !matters() {
                result.to_mut().replace_range(offset..end, &" ".repeat(end - offset));
            } else {
                code_end = end;
            }
        } else if !content.is_empty() {
            (run, code_end) = (0, end);
            if content.starts_with('@') {
                decorator_indent = indent;
            } else if indent <= decorator_indent && !content.starts_with([')', ']', '}']) {
                decorator_indent = 0;
            }
        }
        offset += line.len();
    }
    result
}

/// Finds the faults that the grammar accepts, or reports no differently from its own gaps.
pub(super) fn fault(document: &Document) -> Option<Malformed> {
    let root = document.root();
    let fault = |at: Syntax, reason: &str| Malformed { span: at.span(), reason: reason.into() };
    if root.has_error() {
        let keyword = root.descendants().find(|token| lacks_colon(*token, document.text))?;
        return Some(fault(keyword, "a header without its colon"));
    }
    root.descendants().find_map(|node| match node.kind() {
        "block" | "module" => {
            misaligned(node, document.text).map(|at| fault(at, "inconsistent indentation"))
        }
        "function_definition" | "class_definition" => {
            let is_empty = node.field("body").is_none_or(|body| body.first().is_none());
            node.field("name").filter(|_| is_empty).map(|name| fault(name, "a missing body"))
        }
        _ => None,
    })
}

/// Whether `token` starts a one-line `def` or `class` header that has no colon.
fn lacks_colon(token: Syntax, text: &str) -> bool {
    if !matches!(token.kind(), "def" | "class") {
        return false;
    }
    let line = text[token.span().start as usize..].lines().next().unwrap_or_default().trim_end();
    let is_closed = line.matches('(').count() == line.matches(')').count();
    let is_bare_class = token.kind() == "class" && line.split_whitespace().count() == 2;
    (line.ends_with(')') || (is_bare_class && !line.contains(['[', '\\'])))
        && is_closed
        && !line.contains([':', '#'])
}

/// The first statement of a block that starts a line at another column than its neighbours.
fn misaligned<'a>(block: Syntax<'a>, text: &str) -> Option<Syntax<'a>> {
    let indentation = |statement: Syntax| {
        let before = &text[..statement.span().start as usize];
        let content = before.trim_end_matches([' ', '\t']);
        let continues = content.trim_end_matches(['\r', '\n']).ends_with('\\');
        let starts_line = content.is_empty() || content.ends_with('\n');
        (starts_line && !continues).then_some(before.len() - content.len())
    };
    let statements = block.children().filter(|child| child.kind() != "line_continuation");
    let mut indented = statements.filter_map(|each| Some((each, indentation(each)?)));
    let expected = if block.kind() == "module" { 0 } else { indented.next()?.1 };
    indented.find(|(_, found)| *found != expected).map(|(statement, _)| statement)
}
