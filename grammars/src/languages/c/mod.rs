//! C, and the lowering that it shares with C++.
//!
//! The grammars fail on most real test files, because of macros, and one failure can spoil the
//! rest of the file. So the text is first cut into tokens, and the tokens into declarations. Each
//! declaration has its macros rewritten as ordinary syntax and is then parsed alone.

mod damage;
mod declarations;
mod directives;
mod expressions;
mod fragment;
mod macros;
mod outline;
mod shapes;
mod slots;
mod statements;
mod tokens;

use self::directives::Conditionals;
use super::FrontEnd;
use crate::concrete::Token;
use crate::parser::Grammar;
use crate::{Refusal, Source, Span, Tree, whole};

pub(crate) static FRONT_END: FrontEnd = FrontEnd {
    name: "c",
    extensions: &["c"],
    lower: |source| lower_file(source, Dialect { grammar: &GRAMMAR, has_classes: false }),
};

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_c::LANGUAGE.into());

/// What differs between C and C++.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub grammar: &'static Grammar,
    pub has_classes: bool,
}

/// What the lowering of any part of a file needs to know of the whole.
struct File {
    dialect: Dialect,
    conditionals: Conditionals,
}

pub(super) fn lower_file(source: Source, dialect: Dialect) -> Result<Tree, Refusal> {
    let lexed = tokens::lex(source.text);
    let mut parts = directives::separate(&lexed.tokens);
    let unpaired = tokens::pair_brackets(&mut parts.code)?;
    let malformed = damage::evidence(source.text, &lexed, &parts, unpaired);
    let file = File { dialect, conditionals: parts.conditionals };
    let mut statements = Vec::from_iter(macros::disabled_assert(&file, &parts.directives));
    for directive in parts.directives {
        statements.extend(macros::directive(&file, directive, source.text)?);
    }
    statements.extend(outline::declarations(&file, &parts.code)?);
    let tokens = parts.code.iter().enumerate().map(|(at, token)| Token {
        text: token.text,
        span: token.span,
        is_name: token.is_word() && !token.is_macro(),
        is_type: is_needed_to_compile(&parts.code, at, dialect),
    });
    let type_names = whole::type_names(tokens);
    let dropped_names = maybe_in_a_head(&parts.code);
    Ok(Tree {
        statements,
        type_names,
        dropped_names,
        comments: lexed.comments,
        malformed,
        ..Tree::default()
    })
}

/// Whether the token at `at` may be the `cart` of `vector<cart>` or of `map<int, cart>`, or the
/// `limit` of `case limit:` or of `int sizes[limit]`.
fn is_needed_to_compile(code: &[tokens::Token], at: usize, dialect: Dialect) -> bool {
    let text = |at: Option<usize>| at.and_then(|at| code.get(at)).map_or("", |token| token.text);
    let (before, after) = (text(at.checked_sub(1)), text(Some(at + 1)));
    let is_argument = before == "<" || before == "," && after.starts_with('>');
    let is_constant =
        before == "case" || before == "[" && after == "]" && text(Some(at + 2)) != "(";
    is_constant || dialect.has_classes && is_argument && code[at].text != "std"
}

/// The words that are called or assigned, as those of a default value or an initializer are.
fn maybe_in_a_head(code: &[tokens::Token]) -> Vec<Span> {
    let mut names = Vec::new();
    for [before, token, after] in code.array_windows() {
        let is_used = before.text == "=" || after.text == "(";
        let is_keyword = matches!(token.text, "default" | "delete" | "true" | "false" | "nullptr");
        if token.is_word() && is_used && !is_keyword && !matches!(before.text, "." | "->" | "::") {
            names.push(token.span);
        }
    }
    names
}
