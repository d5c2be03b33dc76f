//! Operators, calls and member accesses.
//!
//! The grammar nests these in the wrong order: it reads `a == b && c` as `a == (b && c)`, and
//! `!a.b()` as `(!a.b)()`. So an expression is laid out flat, and then folded by precedence.

use std::iter::Peekable;

use super::{arguments, identifier};
use crate::concrete::Syntax;
use crate::tree::*;

enum Piece<'a> {
    Operand(Node),
    Prefix(Syntax<'a>),
    Infix(&'a str),
}

const LOWEST: u8 = 0;
const HIGHEST: u8 = 6;

pub(super) fn is_operation(node: Syntax) -> bool {
    is_infix(node) || is_prefix(node) || is_postfix(node)
}

fn is_infix(node: Syntax) -> bool {
    matches!(
        node.kind(),
        "equality_expression"
            | "comparison_expression"
            | "conjunction_expression"
            | "disjunction_expression"
            | "additive_expression"
            | "multiplicative_expression"
            | "nil_coalescing_expression"
            | "range_expression"
            | "bitwise_operation"
            | "infix_expression"
    )
}

fn is_prefix(node: Syntax) -> bool {
    matches!(node.kind(), "prefix_expression" | "try_expression" | "await_expression")
}

fn is_postfix(node: Syntax) -> bool {
    matches!(
        node.kind(),
        "call_expression"
            | "navigation_expression"
            | "postfix_expression"
            | "as_expression"
            | "check_expression"
    )
}

pub(super) fn lower(node: Syntax) -> Kind {
    let mut pieces = Vec::new();
    lay_out(node, &mut pieces);
    drop_type_arguments(&mut pieces);
    fold(&mut pieces.into_iter().peekable(), LOWEST).kind
}

/// The grammar reads `Shelf<Jar>.stocked()` as two comparisons. Swift has no such chain, so
/// they are a type's arguments, and what follows is an expression of its own.
fn drop_type_arguments(pieces: &mut Vec<Piece>) {
    let is_generic =
        |run: &[Piece]| matches!(run, [Piece::Infix("<"), Piece::Operand(_), Piece::Infix(">")]);
    if let Some(at) = pieces.windows(3).position(is_generic) {
        pieces.splice(at..at + 3, [Piece::Infix("of")]);
    }
}

fn lay_out<'a>(node: Syntax<'a>, pieces: &mut Vec<Piece<'a>>) {
    let (Some(first), Some(last)) = (node.first(), node.children().last()) else {
        return pieces.push(Piece::Operand(leaf(node)));
    };
    if is_infix(node) {
        lay_out(first, pieces);
        pieces.push(Piece::Infix(node.field("op").map_or("??", Syntax::text)));
        lay_out(last, pieces);
    } else if is_prefix(node) && node.field_text("operation") == "." {
        // `.name` is a member of a type that only the compiler knows.
        let start = pieces.len();
        lay_out(last, pieces);
        if let Some(Piece::Operand(operand)) = pieces.get_mut(start)
            && let Some(name) = operand.as_name()
        {
            let inferred = Kind::Opaque(Vec::new()).at(node.span());
            *operand = Kind::member(inferred, name).at(node.span());
        }
    } else if is_prefix(node) {
        pieces.extend(node.tokens().next().map(Piece::Prefix));
        lay_out(last, pieces);
    } else if is_postfix(node) {
        lay_out(first, pieces);
        if let Some(Piece::Operand(operand)) = pieces.last_mut() {
            let span = Span { end: node.span().end, ..operand.span };
            *operand = with_suffix(std::mem::take(operand), node, last).at(span);
        }
    } else {
        pieces.push(Piece::Operand(node.lower()));
    }
}

/// An operation that lost its operands to a parse error must not be lowered again.
fn leaf(node: Syntax) -> Node {
    if is_operation(node) { Kind::Unreadable(Vec::new()).at(node.span()) } else { node.lower() }
}

fn with_suffix(operand: Node, node: Syntax, suffix: Syntax) -> Kind {
    match node.kind() {
        "call_expression" => call(operand, suffix),
        "navigation_expression" => Kind::member(operand, suffix.first().map_or("", identifier)),
        "check_expression" => Kind::operator(Operator::Test, vec![operand, suffix.lower()]),
        "as_expression" if node.child("as_operator").is_some_and(|it| it.text() == "as?") => {
            Kind::Opaque(vec![operand])
        }
        _ => operand.kind,
    }
}

fn call(mut callee: Node, suffix: Syntax) -> Kind {
    let mut arguments = arguments(Some(suffix));
    if suffix.text().starts_with('[') {
        let indices = arguments.into_iter().map(|index| index.value);
        return Kind::operator(Operator::Index, [callee].into_iter().chain(indices).collect());
    }
    // `[Int]()` is an empty array.
    if matches!(callee.kind, Kind::Collection(_)) && arguments.is_empty() {
        return Kind::Collection(arguments);
    }
    if suffix.text().starts_with('{') {
        if let Kind::Call(call) = &mut callee.kind {
            call.arguments.append(&mut arguments);
            return callee.kind;
        }
        if callee.as_name() == Some("defer")
            && let Some(Kind::Function(closure)) = arguments.pop().map(|only| only.value.kind)
        {
            return Kind::Defer(Box::new(closure.body));
        }
    }
    // Only capitals tell a type from a function, and `XCTFail` is not written as a type is.
    let is_type = |name: &str| {
        let capitals = name.bytes().take_while(u8::is_ascii_uppercase).count();
        (1..=2).contains(&capitals)
    };
    let names_type =
        !matches!(callee.kind, Kind::Call(_)) && callee.last_name().is_some_and(is_type);
    Kind::call(callee, arguments, if names_type { CallStyle::Construct } else { CallStyle::Plain })
}

fn precedence(symbol: &str) -> u8 {
    match symbol {
        "||" => 1,
        "&&" => 2,
        "==" | "!=" | "===" | "!==" | "<" | "<=" | ">" | ">=" | "~=" => 3,
        "??" | "..." | "..<" => 4,
        "+" | "-" | "|" | "^" => 5,
        _ => HIGHEST,
    }
}

/// Reads an expression whose operators all bind tighter than `floor`.
fn fold<'a>(pieces: &mut Peekable<impl Iterator<Item = Piece<'a>>>, floor: u8) -> Node {
    let mut left = match pieces.next() {
        Some(Piece::Operand(operand)) => operand,
        Some(Piece::Prefix(prefix)) => {
            // `try` and `await` cover everything to their right.
            let is_keyword = prefix.text().starts_with(char::is_alphabetic);
            let operand = fold(pieces, if is_keyword { floor } else { HIGHEST });
            let span = prefix.span().to(operand.span);
            prefixed(prefix.text(), operand).at(span)
        }
        _ => return Node::default(),
    };
    let binds = |piece: &Piece| matches!(piece, Piece::Infix(it) if precedence(it) > floor);
    while let Some(Piece::Infix(symbol)) = pieces.next_if(binds) {
        let right = fold(pieces, precedence(symbol));
        let span = left.span.to(right.span);
        left = Kind::operator(Operator::from_symbol(symbol), vec![left, right]).at(span);
    }
    left
}

fn prefixed(symbol: &str, operand: Node) -> Kind {
    match symbol {
        "try" | "try!" => Kind::Propagate(Box::new(operand)),
        "try?" => Kind::Opaque(vec![operand]),
        "await" => Kind::Await(Box::new(operand)),
        "!" => Kind::operator(Operator::Not, vec![operand]),
        "&" => Kind::operator(Operator::Borrow, vec![operand]),
        _ => Kind::operator(Operator::Other, vec![operand]),
    }
}
