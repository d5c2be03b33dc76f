//! Macro calls and definitions, whose contents the grammar leaves as tokens.

use std::rc::Rc;

use super::expand::Macro;
use super::{Rust, standard};
use crate::Refusal;
use crate::concrete::{Document, Syntax};
use crate::escape::unquote;
use crate::tree::*;

const DEEPEST_MACRO: usize = 24;

/// How many bytes may be parsed for the macros of a file with this text.
pub(super) fn budget(text: &str) -> usize {
    8 * text.len() + (4 << 20)
}

impl Rust {
    /// A macro as a function named `name!`, whose body is whatever its rules can be seen to call.
    pub(super) fn macro_definition(&self, node: Syntax) -> Kind {
        self.learn_macro(node, true);
        let rules = node.children_of_kind("macro_rule").filter_map(|rule| rule.field("right"));
        let body = Kind::Opaque(rules.flat_map(skim).collect()).at(node.span());
        Kind::function(Function {
            name: format!("{}!", node.field_text("name")).into(),
            name_span: node.field("name").unwrap_or(node).span(),
            body: Kind::block(vec![body]).at(node.span()),
            ..Function::default()
        })
    }

    /// Remembers a macro that makes tests or modules, itself or through another that does.
    pub(super) fn learn_macro(&self, definition: Syntax, is_in_this_file: bool) {
        let mut known = self.test_macros.borrow_mut();
        let is_known =
            |name: Syntax| name.kind() == "identifier" && known.contains_key(name.text());
        let makes_tests =
            definition.descendants().any(|part| is_test_attribute(part) || is_known(part));
        if makes_tests {
            let parsed = Macro::parse(definition, is_in_this_file);
            known.insert(definition.field_text("name").into(), Rc::new(parsed));
        }
    }

    pub(super) fn macro_call(&self, node: Syntax) -> Kind {
        let mut callee = node.lower_field("macro");
        let Some(tokens) = node.child("token_tree") else { return Kind::Unreadable(Vec::new()) };
        let name = Text::from(callee.last_name().unwrap_or_default());
        if let Kind::Name(name) | Kind::Member { name, .. } = &mut callee.kind {
            name.push('!');
        }
        self.macro_depth.update(|depth| depth + 1);
        let is_item = self.block_depth.get() == 0;
        // A call in a function makes no test, so one that lies too deep can stay a call.
        let is_expanded = is_item || self.macro_depth.get() <= DEEPEST_MACRO;
        let known = self.test_macros.borrow().get(&name).filter(|_| is_expanded).cloned();
        let items = known.and_then(|known| self.expansion(&known, node, tokens));
        // In a function, items given to a macro are its data, as they are for `quote!`.
        let kind = match items.or_else(|| is_item.then(|| self.wrapped_items(tokens)).flatten()) {
            Some(items) if name == "quickcheck" => Kind::Group(marked_as_tests(items)),
            Some(items) => Kind::Group(items),
            None => Kind::call(callee, self.macro_arguments(&name, tokens), CallStyle::Macro),
        };
        self.macro_depth.update(|depth| depth - 1);
        kind
    }

    fn expansion(&self, known: &Macro, call: Syntax, tokens: Syntax) -> Option<Vec<Node>> {
        let expansion = known.expand(tokens, call.span(), self.macro_budget.get())?;
        let relocate = |span| expansion.relocate(span);
        let lowered = self.fragment(&expansion.text, &relocate, |root| Some(self.statements(root)));
        let Some(mut items) = lowered else {
            self.refusal.set(Some(Refusal::TooMuchExpansion));
            return None;
        };
        place_at_call(&mut items, call.span());
        Some(items)
    }

    /// The items inside a macro such as `cfg_x! { … }` or `proptest! { … }`, if it holds any
    /// function or module.
    fn wrapped_items(&self, tokens: Syntax) -> Option<Vec<Node>> {
        let declares = |token: Syntax| matches!(token.kind(), "fn" | "mod");
        let is_conditional = tokens.tokens().nth(1).is_some_and(|first| first.kind() == "if")
            || (tokens.has("=>") && !tokens.tokens().any(declares));
        if is_conditional && tokens.descendants().any(declares) {
            let blocks = tokens.children().filter(|block| block.text().starts_with('{'));
            return Some(blocks.filter_map(|block| self.wrapped_items(block)).flatten().collect());
        }
        if !tokens.text().starts_with('{') && !tokens.tokens().any(is_test_attribute) {
            return None;
        }
        tokens.tokens().find(|token| declares(*token))?;
        let text = without_strategies(tokens);
        let relocate = |span| tokens.relocate(shifted(span, tokens.local_span().start + 1, 0));
        self.fragment(unquote(&text), &relocate, |root| Some(self.statements(root)))
    }

    fn macro_arguments(&self, name: &str, tokens: Syntax) -> Vec<Argument> {
        let mut inside = unquote(tokens.text());
        let start = tokens.local_span().start;
        let mut rest = Vec::new();
        // What follows the first argument of these is a pattern.
        if name.ends_with("matches")
            && let Some(comma) = tokens.child(",")
        {
            let (subject, pattern) =
                inside.split_at((comma.local_span().start - start - 1) as usize);
            inside = subject;
            // Most patterns, such as `Err(Full(_))`, are written as expressions are.
            let read = self.expressions(&pattern[1..], comma.local_span().end, tokens);
            let skimmed = || Kind::Opaque(skim(tokens)).at(tokens.span()).into();
            rest.push(read.and_then(|all| all.into_iter().next()).unwrap_or_else(skimmed));
        }
        if inside.trim().is_empty() {
            return Vec::new();
        }
        match self.expressions(inside, start + 1, tokens) {
            Some(arguments) => arguments.into_iter().map(with_captures).chain(rest).collect(),
            None => vec![Kind::Opaque(skim(tokens)).at(tokens.span()).into()],
        }
    }

    /// Reads a list of expressions, which starts at the offset `start` inside `tokens`.
    fn expressions(&self, list: &str, start: u32, tokens: Syntax) -> Option<Vec<Argument>> {
        const OPENING: &str = "f(";
        let relocate = |span| tokens.relocate(shifted(span, start, OPENING.len() as u32));
        self.fragment(&format!("{OPENING}{list}\n);"), &relocate, |root| {
            let list = root.first()?.first()?.field("arguments").filter(|_| !root.has_error())?;
            Some(list.items())
        })
    }

    /// Parses `text` on its own and reads it, within the limits on macros.
    fn fragment<T>(
        &self,
        text: &str,
        relocate: &dyn Fn(Span) -> Span,
        read: impl FnOnce(Syntax) -> Option<T>,
    ) -> Option<T> {
        if self.macro_depth.get() > DEEPEST_MACRO {
            return None;
        }
        self.macro_budget.set(self.macro_budget.get().checked_sub(text.len() + 32)?);
        let table = standard::parse(text).ok()?;
        let lower = |node: Syntax| self.lower(node);
        read(Document::new(&table, text, &lower).relocated(relocate).root())
    }
}

fn shifted(span: Span, to: u32, from: u32) -> Span {
    Span {
        start: (span.start + to).saturating_sub(from),
        end: (span.end + to).saturating_sub(from),
    }
}

/// A format string such as `"{name:?}"` reads the variables that it names.
pub(super) fn with_captures(argument: Argument) -> Argument {
    let span = argument.value.span;
    let Some(text) = argument.value.as_text() else { return argument };
    let names = text.split('{').skip(1).filter_map(|rest| rest.split_once(['}', ':']));
    let is_name = |name: &&str| {
        name.starts_with(|it: char| it.is_alphabetic() || it == '_')
            && name.chars().all(|it| it.is_alphanumeric() || it == '_')
    };
    let names = names.map(|(name, _)| name).filter(is_name);
    let parts: Vec<Node> = names.map(|name| Kind::Name(name.into()).at(span)).collect();
    if parts.is_empty() {
        argument
    } else {
        Kind::Template { text: text.into(), parts }.at(span).into()
    }
}

/// Whether `token` is the `[…]` of an attribute that marks a test.
fn is_test_attribute(token: Syntax) -> bool {
    let Some(inside) = token.text().strip_prefix('[').filter(|_| token.kind() == "token_tree")
    else {
        return false;
    };
    let path = inside.split(['(', ']']).next().unwrap_or_default().trim();
    path.ends_with("test") && !path.contains([',', '$', '"'])
}

/// The text of `tokens`, with each parameter list of the form `(x in strategy)` blanked.
fn without_strategies(tokens: Syntax) -> String {
    let mut text = tokens.text().to_owned();
    let has_in = |list: &Syntax| list.tokens().any(|token| token.text() == "in");
    for list in tokens.children().filter(|list| list.text().starts_with('(')).filter(has_in) {
        let inside = shifted(list.local_span(), 0, tokens.local_span().start);
        let range = inside.start as usize + 1..inside.end as usize - 1;
        if text.get(range.clone()).is_some() {
            text.replace_range(range.clone(), &" ".repeat(range.len()));
        }
    }
    text
}

/// Gives each function the attribute that its macro would.
fn marked_as_tests(mut items: Vec<Node>) -> Vec<Node> {
    for item in &mut items {
        if let Kind::Function(function) = &mut item.kind {
            function.attributes.push(Kind::Name("#quickcheck".into()).at(function.name_span));
        }
    }
    items
}

/// A test that is named at a macro's call stands there, and not in the macro's definition.
fn place_at_call(items: &mut [Node], call: Span) {
    for item in items {
        match &mut item.kind {
            Kind::Function(it) if call.contains(it.name_span) && !call.contains(item.span) => {
                item.span = call;
            }
            Kind::Class(class) => place_at_call(&mut class.body, call),
            Kind::Group(inner) => place_at_call(inner, call),
            _ => {}
        }
    }
}

/// The path that `tokens` end with, before their last `::`.
fn qualifier(tokens: &[Syntax], span: Span) -> Node {
    const LONGEST: usize = 16;
    let steps = tokens.rchunks_exact(2).take_while(|pair| pair[1].text() == "::").take(LONGEST);
    let mut names = steps.map(|pair| pair[0].text()).collect::<Vec<_>>().into_iter().rev();
    let root = match names.next().unwrap_or_default() {
        "$crate" | "crate" => Kind::Module("crate".into()),
        name => Kind::Name(name.into()),
    };
    names.fold(root.at(span), |path, name| Kind::member(path, name).at(span))
}

/// The calls, names and `?` that show in tokens that are not valid code by themselves.
fn skim(tree: Syntax) -> Vec<Node> {
    let tokens: Vec<Syntax> = tree.tokens().collect();
    let text_at = |index: usize| tokens.get(index).map_or("", |token| token.text());
    let mut found = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let span = token.span();
        let unknown = || Kind::Opaque(Vec::new()).at(span);
        let before = text_at(index.wrapping_sub(1));
        let kind = match token.kind() {
            "token_tree" | "token_repetition" => Kind::Opaque(skim(*token)),
            "?" if !before.starts_with('$') => Kind::Propagate(Box::new(unknown())),
            "await" => Kind::Await(Box::new(unknown())),
            "identifier" if before != "fn" => {
                let is_macro = text_at(index + 1) == "!";
                let name = format!("{}{}", token.text(), if is_macro { "!" } else { "" });
                let named = match before {
                    "." => Kind::member(unknown(), name),
                    "::" if !is_macro => Kind::member(qualifier(&tokens[..index], span), name),
                    _ => Kind::Name(name.into()),
                };
                match is_macro || text_at(index + 1).starts_with('(') || text_at(index + 2) == "<" {
                    true => Kind::call(named.at(span), vec![unknown().into()], CallStyle::Plain),
                    false => Kind::operator(Operator::Borrow, vec![named.at(span)]),
                }
            }
            _ => continue,
        };
        found.push(kind.at(span));
    }
    found
}
