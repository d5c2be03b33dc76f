//! What a run of tokens is, going by its shape alone.
//!
//! Throughout, `before` holds the earlier tokens of the same statement.

use super::tokens::{Token, after, outermost, split_arguments, text_at};

/// What a run of tokens may hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Declarations,
    Members,
    Statements,
    Expression,
}

pub(super) const TYPE_KEYWORDS: &[&str] = &[
    "auto",
    "bool",
    "char",
    "class",
    "const",
    "constexpr",
    "double",
    "enum",
    "explicit",
    "extern",
    "float",
    "inline",
    "int",
    "long",
    "short",
    "signed",
    "static",
    "struct",
    "template",
    "union",
    "unsigned",
    "virtual",
    "void",
];

/// Whether a statement may start here: after `else`, a label, or the header of an `if` or a loop.
pub(super) fn ends_header(before: &[Token]) -> bool {
    match before {
        [] => true,
        [.., last] if matches!(last.text, "else" | "do") => true,
        [first, .., last] if last.text == ":" => before.len() == 2 || first.text == "case",
        [first, .., last] if last.text == ")" => {
            matches!(first.text, "if" | "else" | "for" | "while")
        }
        _ => false,
    }
}

/// Whether the first token is a macro that only decorates a declaration.
pub(super) fn is_decoration(before: &[Token], rest: &[Token]) -> bool {
    let [first, next, ..] = rest else { return false };
    // Qt's `emit signal();`
    if matches!(first.text, "emit" | "Q_EMIT") && next.is_word() {
        return true;
    }
    if !first.is_macro() {
        return false;
    }
    match before.last().map_or("", |last| last.text) {
        // `class API Name {`
        "class" | "struct" => {
            next.is_word()
                && next.text != "final"
                && matches!(text_at(rest, 2), "{" | ":" | "final")
        }
        // `void name() NOEXCEPT {`
        ")" => matches!(next.text, "{" | ";") && starts_function(before),
        // `API int name()`, but not `BOOL const name`
        _ => next.text != "const" && TYPE_KEYWORDS.contains(&next.text) && !next.starts_line,
    }
}

fn starts_function(before: &[Token]) -> bool {
    let starts_with_type =
        matches!(before, [first, second, ..] if first.is_word() && second.is_word());
    starts_with_type
        && !ends_header(before)
        && !before.iter().any(|it| matches!(it.text, "=" | "return"))
}

/// The length of a macro that declares members, which cannot be known.
pub(super) fn member_macro_length(tokens: &[Token]) -> Option<usize> {
    let end = if text_at(tokens, 1) == "(" { after(tokens, 1) } else { 1 };
    match tokens.get(end) {
        _ if !tokens[0].is_macro() => None,
        Some(next) if next.text == ";" => Some(end + 1),
        Some(next) if !next.starts_line || !next.is_word() => None,
        _ => Some(end),
    }
}

fn has_outermost(tokens: &[Token], wanted: &[&str]) -> bool {
    outermost(tokens).any(|index| wanted.contains(&tokens[index].text))
}

/// Whether braces hold a class's members, statements, or the items of an initializer.
pub(super) fn place_in_braces(before: &[Token], contents: &[Token]) -> Place {
    if has_outermost(before, &["class", "struct", "union"]) && !has_outermost(before, &["(", "="]) {
        return Place::Members;
    }
    let may_be_body = before.last().is_none_or(|it| matches!(it.text, ")" | "else" | "try" | "do"));
    let ends_with_block = contents.last().is_some_and(|last| last.text == "}");
    let is_one_macro = contents.first().is_some_and(Token::is_macro)
        && text_at(contents, 1) == "("
        && split_arguments(contents).len() == 1;
    if has_outermost(contents, &[";"]) || (may_be_body && (ends_with_block || is_one_macro)) {
        Place::Statements
    } else {
        Place::Expression
    }
}

/// Whether a call of this name may be given a type or a statement.
pub(super) fn takes_types(name: &Token) -> bool {
    name.is_macro() || name.text == "va_arg" || name.text.ends_with("_type")
}

pub(super) fn is_statement(argument: &[Token]) -> bool {
    let is_name = |token: &Token| {
        token.is_word()
            && !matches!(
                token.text,
                "and" | "or" | "not" | "new" | "delete" | "sizeof" | "co_await"
            )
    };
    // Two names in a row declare a variable.
    let declares = |index: usize| match &argument[index..] {
        [first, second, next, ..] => {
            is_name(first) && is_name(second) && matches!(next.text, "=" | "(" | "{")
        }
        _ => false,
    };
    matches!(text_at(argument, 0), "throw" | "return" | "for" | "if" | "while")
        || has_outermost(argument, &[";"])
        || (text_at(argument, 0) != "new" && outermost(argument).any(declares))
}

/// Whether an argument is a type that no expression could be, a bare operator, or empty.
pub(super) fn is_type_or_symbol(argument: &[Token]) -> bool {
    match argument {
        [.., last] if matches!(last.text, "*" | "&") => true,
        [first, ..] if TYPE_KEYWORDS.contains(&first.text) => {
            argument.iter().all(|token| token.reach == 0)
        }
        _ => argument.iter().all(|token| matches!(token.text, "<" | ">" | "=" | "!")),
    }
}
