//! Expands `macro_rules!` macros, so that the tests they make can be read.
//!
//! Fragments are matched by their extent alone: one runs up to the token that must follow it.

use std::collections::BTreeMap;

use crate::concrete::Syntax;
use crate::tree::{Span, Text};

#[derive(Clone, Debug)]
struct Token {
    text: Text,
    /// Where it is written, if that is in the file being lowered.
    span: Option<Span>,
    /// For a bracket, what it holds, with the closing bracket last.
    inside: Vec<Token>,
}

/// A macro's rules, each a pattern and a template.
pub(super) struct Macro {
    rules: Vec<(Vec<Token>, Vec<Token>)>,
    /// Where it is defined, if that is in the file being lowered.
    pub span: Option<Span>,
}

#[derive(Clone)]
enum Capture<'a> {
    Fragment(&'a [Token]),
    /// It stays one operand wherever it is put, so that `$check(dir)` calls a whole closure.
    Expression(&'a [Token]),
    Repeated(Vec<Captures<'a>>),
}

type Captures<'a> = BTreeMap<&'a str, Capture<'a>>;

/// The text that a macro call stands for.
pub(super) struct Expansion {
    pub text: String,
    /// The offset in `text` of each token, with its place in the file.
    origins: Vec<(u32, Span)>,
    call: Span,
    limit: usize,
}

impl Macro {
    pub fn parse(definition: Syntax, is_in_this_file: bool) -> Macro {
        let side = |rule: Syntax, side| contents(rule.field(side), is_in_this_file);
        let rules = definition.children_of_kind("macro_rule");
        Macro {
            rules: rules.map(|rule| (side(rule, "left"), side(rule, "right"))).collect(),
            span: is_in_this_file.then(|| definition.span()),
        }
    }

    /// Expands the first rule that matches. The text stops growing once it is past `limit`.
    pub fn expand(&self, arguments: Syntax, call: Span, limit: usize) -> Option<Expansion> {
        let input = contents(Some(arguments), true);
        self.rules.iter().find_map(|(pattern, template)| {
            let mut captures = Captures::new();
            take(pattern, &input, None, &mut captures).filter(|rest| rest.is_empty())?;
            let mut expansion = Expansion { text: String::new(), origins: Vec::new(), call, limit };
            expansion.write(template, &[&captures]);
            Some(expansion)
        })
    }
}

/// The tokens between a token tree's brackets.
fn contents(tree: Option<Syntax>, keep_spans: bool) -> Vec<Token> {
    let mut tokens = Vec::new();
    if let Some(tree) = tree {
        tokenise(tree, keep_spans, &mut tokens);
    }
    let mut inside = tokens.pop().map(|bracket| bracket.inside).unwrap_or_default();
    inside.pop();
    inside
}

/// Lexes a subtree again from its leaves, because the grammar hides the separators of repetitions.
fn tokenise(tree: Syntax, keep_spans: bool, tokens: &mut Vec<Token>) {
    let mut open = vec![std::mem::take(tokens)];
    let mut push = |text: &str, span: Span| {
        let token =
            Token { text: text.into(), span: keep_spans.then_some(span), inside: Vec::new() };
        open.last_mut().into_iter().for_each(|list| list.push(token.clone()));
        if matches!(text, "(" | "[" | "{") {
            open.push(Vec::new());
        } else if matches!(text, ")" | "]" | "}") && open.len() > 1 {
            let inside = open.pop().unwrap_or_default();
            if let Some(bracket) = open.last_mut().and_then(|list| list.last_mut()) {
                bracket.inside = inside;
            }
        }
    };
    let (start, mut done) = (tree.local_span().start, tree.local_span().start);
    for leaf in tree.descendants() {
        let span = leaf.local_span();
        if span.start < done
            || (leaf.tokens().next().is_some() && !leaf.kind().ends_with("literal"))
        {
            continue;
        }
        let gap = Span { start: done - start, end: span.start - start }.of(tree.text()).trim();
        if !gap.is_empty() && !gap.contains("//") && !gap.contains("/*") {
            push(gap, leaf.span());
        }
        push(leaf.text(), leaf.span());
        done = span.end;
    }
    *tokens = open.swap_remove(0);
}

impl Token {
    /// What a bracket holds, without the closing bracket.
    fn contents(&self) -> &[Token] {
        self.inside.split_last().map_or(&[], |(_, contents)| contents)
    }

    fn variable(&self) -> Option<&str> {
        self.text.strip_prefix('$').filter(|name| !name.is_empty())
    }
}

/// Reads `$( body ) separator? operator` at the start of `tokens`, giving the tokens after it too.
fn repetition(tokens: &[Token]) -> Option<(&[Token], Option<&Token>, &[Token])> {
    let [dollar, group, rest @ ..] = tokens else { return None };
    if dollar.text != "$" || group.text != "(" {
        return None;
    }
    let operator = rest.iter().take(2).position(|token| matches!(&*token.text, "*" | "+" | "?"))?;
    Some((group.contents(), rest[..operator].first(), &rest[operator + 1..]))
}

/// Matches `pattern` at the start of `input` and returns the rest. `follow` is the token that
/// ends a fragment at the end of the pattern.
fn take<'a>(
    mut pattern: &'a [Token],
    mut input: &'a [Token],
    follow: Option<&'a str>,
    captures: &mut Captures<'a>,
) -> Option<&'a [Token]> {
    let next_fixed = |rest: &'a [Token]| match repetition(rest) {
        Some((body, ..)) => body.first().map(|token| &*token.text),
        None => rest.first().map(|token| &*token.text).or(follow),
    };
    while let Some((expected, after)) = pattern.split_first() {
        if let Some((body, separator, after)) = repetition(pattern) {
            let ends = separator.map(|token| &*token.text).or(next_fixed(after));
            let rounds = take_rounds(body, separator, ends, &mut input);
            each_variable(body, &mut |name| {
                let only =
                    |round: &Captures<'a>| round.get_key_value(name).map(|(k, v)| (*k, v.clone()));
                let rounds = rounds.iter().map(|round| only(round).into_iter().collect());
                captures.insert(name, Capture::Repeated(rounds.collect()));
            });
            pattern = after;
        } else if let (Some(name), [_colon, kind, after @ ..]) = (expected.variable(), after) {
            let length = fragment_length(&kind.text, input, next_fixed(after))?;
            let capture = match &*kind.text {
                "expr" if length > 1 => Capture::Expression(&input[..length]),
                _ => Capture::Fragment(&input[..length]),
            };
            captures.insert(name, capture);
            (pattern, input) = (after, &input[length..]);
        } else {
            let (found, rest) = input.split_first().filter(|(it, _)| it.text == expected.text)?;
            take(expected.contents(), found.contents(), None, captures)
                .filter(|it| it.is_empty())?;
            (pattern, input) = (after, rest);
        }
    }
    Some(input)
}

fn take_rounds<'a>(
    body: &'a [Token],
    separator: Option<&Token>,
    follow: Option<&'a str>,
    input: &mut &'a [Token],
) -> Vec<Captures<'a>> {
    let mut rounds = Vec::new();
    let mut next = *input;
    loop {
        let mut round = Captures::new();
        match take(body, next, follow, &mut round) {
            Some(rest) if rest.len() < next.len() => *input = rest,
            _ => return rounds,
        }
        rounds.push(round);
        next = match (separator, input.split_first()) {
            (None, _) => input,
            (Some(separator), Some((found, rest))) if found.text == separator.text => rest,
            _ => return rounds,
        };
    }
}

fn fragment_length(kind: &str, input: &[Token], follow: Option<&str>) -> Option<usize> {
    let text_at = |index: usize| input.get(index).map_or("", |token| &token.text);
    let length = match kind {
        "vis" if text_at(0) != "pub" => return Some(0),
        "vis" => 1 + usize::from(text_at(1) == "("),
        "ident" => usize::from(text_at(0).starts_with(|c: char| c.is_alphabetic() || c == '_')),
        "block" => usize::from(text_at(0) == "{"),
        "tt" => 1,
        "lifetime" => 2,
        "literal" => 1 + usize::from(text_at(0) == "-"),
        "item" => input.iter().position(|token| matches!(&*token.text, ";" | "{"))? + 1,
        _ => open_ended_length(kind, input, follow),
    };
    (1..=input.len()).contains(&length).then_some(length)
}

/// The length of an expression, type or pattern. Commas inside `<…>` or `|…|` do not end one.
fn open_ended_length(kind: &str, input: &[Token], follow: Option<&str>) -> usize {
    let (mut angles, mut in_closure) = (0usize, false);
    let mut previous = "";
    for (index, token) in input.iter().enumerate() {
        let text = &*token.text;
        let ends = matches!(text, "," | ";" | "=>") || (Some(text) == follow && index > 0);
        if ends && angles == 0 && !in_closure {
            return index;
        }
        match text {
            "<" if kind != "expr" || previous == "::" || angles > 0 => angles += 1,
            ">" | ">>" => angles = angles.saturating_sub(text.len()),
            "|" if in_closure || matches!(previous, "" | "move") => in_closure = !in_closure,
            _ => {}
        }
        previous = text;
    }
    input.len()
}

fn each_variable<'a>(tokens: &'a [Token], visit: &mut impl FnMut(&'a str)) {
    for token in tokens {
        token.variable().into_iter().for_each(&mut *visit);
        each_variable(&token.inside, visit);
    }
}

impl Expansion {
    /// Maps a span of the expansion to the place where its tokens are written.
    pub fn relocate(&self, span: Span) -> Span {
        let origin = |offset: u32| {
            let index = self.origins.partition_point(|(start, _)| *start <= offset);
            self.origins.get(index.wrapping_sub(1)).map_or(self.call, |(_, origin)| *origin)
        };
        let (first, last) = (origin(span.start), origin(span.end.saturating_sub(1)));
        let are_together = self.call.contains(first) == self.call.contains(last);
        if are_together && first.start <= last.start { first.to(last) } else { first }
    }

    /// Writes a template. `scopes` holds the captures of each enclosing round, innermost first.
    fn write(&mut self, mut template: &[Token], scopes: &[&Captures]) {
        let find = |name: &str| scopes.iter().find_map(|scope| scope.get(name));
        while let Some((token, rest)) = template.split_first()
            && self.text.len() <= self.limit
        {
            if let Some((body, separator, rest)) = repetition(template) {
                let mut repeated = Vec::new();
                each_variable(body, &mut |name| {
                    if let Some(Capture::Repeated(rounds)) = find(name) {
                        repeated.push(rounds);
                    }
                });
                for round in 0..repeated.iter().map(|rounds| rounds.len()).min().unwrap_or(0) {
                    separator.filter(|_| round > 0).into_iter().for_each(|it| self.push(it));
                    let inner = repeated.iter().map(|rounds| &rounds[round]);
                    self.write(body, &inner.chain(scopes.iter().copied()).collect::<Vec<_>>());
                }
                template = rest;
                continue;
            }
            match token.variable().and_then(find) {
                Some(Capture::Fragment(tokens)) => self.write(tokens, &[]),
                Some(Capture::Expression(tokens @ [first, .., last])) => {
                    let end = last.inside.last().unwrap_or(last);
                    self.push(&Token { text: "(".into(), span: first.span, inside: Vec::new() });
                    self.write(tokens, &[]);
                    self.push(&Token { text: ")".into(), span: end.span, inside: Vec::new() });
                }
                _ => {
                    self.push(token);
                    self.write(&token.inside, scopes);
                }
            }
            template = rest;
        }
    }

    fn push(&mut self, token: &Token) {
        self.origins.push((self.text.len() as u32, token.span.unwrap_or(self.call)));
        self.text.push_str(if token.text == "$crate" { "crate" } else { &token.text });
        // A lifetime's quote and an attribute's `#` are tokens of their own.
        if !matches!(&*token.text, "'" | "#") {
            self.text.push(' ');
        }
    }
}
