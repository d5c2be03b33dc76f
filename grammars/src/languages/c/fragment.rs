//! Rewrites the macros in a run of tokens as syntax that the grammars know, and parses the result.
//!
//! | Written | Parsed |
//! |---|---|
//! | `SECTION("a") { … }` | `while (SECTION("a")) { … }`, lowered as a call with a closure |
//! | `STEP(a)` with no semicolon | `STEP(a);` |
//! | `THROWS(int a = f(), const E&)` | `THROWS({ int a = f(); }, E)` |
//! | `class API A { MOCK(…); API int f(); }` | `class A { ; int f(); }` |

use super::shapes::*;
use super::tokens::{Token, after, inside, span_of, split_arguments, text_at};
use super::{File, expressions, slots};
use crate::Refusal;
use crate::concrete::{Document, Syntax};
use crate::tree::*;

/// Lowers a declaration, and says whether it had a parse error.
pub(super) fn declaration(file: &File, tokens: &[Token]) -> Result<(Vec<Node>, bool), Refusal> {
    let mut fragment = Fragment::starting_at(span_of(tokens).start);
    fragment.write(tokens, Place::Declarations);
    fragment.parse(file, |root| (root.lower_children(), root.has_error()))
}

/// Lowers statements as the body of a function.
pub(super) fn body(file: &File, tokens: &[Token], span: Span) -> Result<Node, Refusal> {
    let mut fragment = Fragment::starting_at(span.start);
    fragment.insert("void f(){");
    fragment.write(tokens, Place::Statements);
    fragment.insert(";}");
    fragment.parse(file, |root| match root.first().and_then(|function| function.field("body")) {
        Some(body) => root.lower_body(Some(body)).kind.at(span),
        None => Kind::block(vec![Kind::Unreadable(root.lower_children()).at(span)]).at(span),
    })
}

/// Lowers an expression. What is none, such as a type, is opaque.
pub(super) fn expression(file: &File, tokens: &[Token]) -> Result<Node, Refusal> {
    let span = span_of(tokens);
    let mut fragment = Fragment::starting_at(span.start);
    fragment.insert("int v=");
    fragment.write(tokens, Place::Expression);
    fragment.insert(";");
    fragment.parse(file, |root| match root.first().and_then(|it| it.field("declarator")) {
        Some(declarator) if !root.has_error() => declarator.lower_field("value"),
        _ => Kind::Opaque(Vec::new()).at(span),
    })
}

struct Fragment {
    text: String,
    /// Where each piece of the text starts, and what it stands for in the file.
    pieces: Vec<(u32, Span)>,
}

impl Fragment {
    fn starting_at(offset: u32) -> Fragment {
        Fragment { text: String::new(), pieces: vec![(0, Span { start: offset, end: offset })] }
    }

    fn parse<T>(&self, file: &File, read: impl Fn(Syntax) -> T) -> Result<T, Refusal> {
        let table = file.dialect.grammar.parse(&self.text)?;
        let lower = |node: Syntax| expressions::lower(node, file);
        let relocate = |span| self.relocate(span);
        let document = Document::new(&table, &self.text, &lower).relocated(&relocate);
        Ok(read(document.root()))
    }

    fn relocate(&self, span: Span) -> Span {
        let origin = |offset: u32| {
            self.pieces[self.pieces.partition_point(|(start, _)| *start <= offset) - 1].1
        };
        let start = origin(span.start).start;
        Span { start, end: origin(span.end.saturating_sub(1)).end.max(start) }
    }

    fn last_origin(&self) -> Span {
        self.pieces[self.pieces.len() - 1].1
    }

    fn push(&mut self, text: &str, origin: Span) {
        // Operators are lexed a character at a time, so what touches must stay together.
        if origin.start != self.last_origin().end {
            self.text.push(' ');
        }
        self.pieces.push((self.text.len() as u32, origin));
        self.text.push_str(text);
    }

    /// Adds text that is not in the file.
    fn insert(&mut self, text: &str) {
        let end = self.last_origin().end;
        self.push(text, Span { start: end, end });
    }

    fn write(&mut self, tokens: &[Token], place: Place) {
        let mut statement_start = 0;
        let mut index = 0;
        while index < tokens.len() {
            let rest = &tokens[index..];
            let before = &tokens[statement_start..index];
            let starts_statement = place != Place::Expression && ends_header(before);
            let rewritten = match (starts_statement, place) {
                _ if is_decoration(before, rest) => Some(1),
                (true, Place::Statements) => self.write_statement_macro(rest),
                (true, Place::Members) => {
                    slots::label_length(rest).or_else(|| member_macro_length(rest))
                }
                _ => None,
            };
            index += rewritten.unwrap_or_else(|| self.write_next(before, rest, place));
            let ended =
                matches!(rest[0].text, ";" | "{") || (rewritten.is_some() && starts_statement);
            if ended {
                statement_start = index;
            }
        }
    }

    /// Writes one token, or one pair of brackets with its contents, and returns how many that is.
    fn write_next(&mut self, before: &[Token], tokens: &[Token], place: Place) -> usize {
        let token = &tokens[0];
        if token.text == "#" {
            // In a macro's definition, `a ## b` is one word, and `#a` is an ordinary operand.
            let pastes = text_at(tokens, 1) == "#";
            let follows_comma = before.last().is_some_and(|last| last.text == ",");
            let is_operand = tokens.get(2).is_some_and(Token::is_word) && !follows_comma;
            return if pastes { 2 + usize::from(is_operand) } else { 1 };
        }
        self.push(token.text, token.span);
        if token.reach == 0 {
            return 1;
        }
        let contents = inside(tokens, 0);
        let is_code = matches!(place, Place::Statements | Place::Expression);
        match token.text {
            "(" if is_code && before.last().is_some_and(takes_types) => {
                self.write_arguments(contents)
            }
            "{" => self.write(contents, place_in_braces(before, contents)),
            _ if is_code => self.write(contents, Place::Expression),
            _ => self.write(contents, Place::Declarations),
        }
        if let Some(closer) = tokens.get(token.reach) {
            self.push(closer.text, closer.span);
        }
        after(tokens, 0)
    }

    fn write_statement_macro(&mut self, tokens: &[Token]) -> Option<usize> {
        let name = &tokens[0];
        let has_arguments = text_at(tokens, 1) == "(";
        let end = if has_arguments { after(tokens, 1) } else { 1 };
        let is_keyword =
            matches!(name.text, "if" | "for" | "while" | "switch" | "catch" | "return");
        let has_body = text_at(tokens, end) == "{"
            && text_at(tokens, after(tokens, end)) != "."
            && (name.is_macro() || (has_arguments && name.is_word() && !is_keyword));
        let lacks_semicolon = name.is_macro()
            && tokens.get(end).is_none_or(|next| next.starts_line && next.is_word());
        if !has_body && !lacks_semicolon {
            return None;
        }
        if has_body {
            self.push(" while(", Span { end: name.span.start, ..name.span });
        }
        self.write(&tokens[..end], Place::Expression);
        self.insert(if has_body { ")" } else { ";" });
        Some(end)
    }

    fn write_arguments(&mut self, list: &[Token]) {
        for (position, argument) in split_arguments(list).into_iter().enumerate() {
            if position > 0 {
                self.insert(",");
            }
            if is_statement(argument) {
                self.insert("{");
                self.write(argument, Place::Statements);
                self.insert(";}");
            } else if is_type_or_symbol(argument) {
                let name =
                    argument.iter().rfind(|it| it.is_word() && !TYPE_KEYWORDS.contains(&it.text));
                match name {
                    Some(name) => self.push(name.text, span_of(argument)),
                    None => self.insert("_"),
                }
            } else {
                self.write(argument, Place::Expression);
            }
        }
    }
}
