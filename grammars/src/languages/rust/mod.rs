//! Rust. Paths become members, and the token trees of macros are parsed again as code.

mod expand;
mod expressions;
mod items;
mod macros;
mod standard;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use super::FrontEnd;
use crate::concrete::{Document, Syntax};
use crate::parser::Grammar;
use crate::tree::*;
use crate::{Refusal, Source};

pub(crate) static FRONT_END: FrontEnd =
    FrontEnd { name: "rust", extensions: &["rs"], lower: lower_file };

pub(crate) static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_rust::LANGUAGE.into());

/// What lowering one node needs to know about the rest of the file.
#[derive(Default)]
struct Rust {
    /// The `macro_rules!` macros seen so far that make tests.
    test_macros: RefCell<BTreeMap<Text, Rc<expand::Macro>>>,
    /// How many inline modules enclose the node.
    module_depth: Cell<usize>,
    /// How many blocks enclose the node.
    block_depth: Cell<usize>,
    /// How many macro calls enclose the node.
    macro_depth: Cell<usize>,
    /// How many more bytes may be parsed for macros.
    macro_budget: Cell<usize>,
    /// Set when a test-making macro could not be expanded within the limits.
    refusal: Cell<Option<Refusal>>,
}

fn lower_file(source: Source) -> Result<Tree, Refusal> {
    let rust = Rust::default();
    rust.macro_budget.set(macros::budget(source.text));
    let lower = |node: Syntax| rust.lower(node);
    if !source.outside_macros.is_empty() {
        let table = standard::parse(source.outside_macros)?;
        let outside = Document::new(&table, source.outside_macros, &lower);
        outside.root().children().for_each(|definition| rust.learn_macro(definition, false));
    }
    let table = standard::parse(source.text)?;
    let document = Document::new(&table, source.text, &lower);
    let tree = document.tree_of(rust.statements(document.root()));
    let mut tree = Tree { type_names: document.type_names(), ..tree };
    tree.type_names.extend(paths(&document));
    tree.type_names.sort_by_key(|span| span.start);
    let defined_here = |(name, known): (Text, Rc<expand::Macro>)| Some((name, known.span?));
    let test_macros = rust.test_macros.take().into_iter().filter_map(defined_here).collect();
    rust.refusal.get().map_or(Ok(Tree { test_macros, ..tree }), Err)
}

/// Each path that starts at a module, as in `from_str::<crate::Order>(…)`, but for those of imports.
fn paths(document: &Document) -> Vec<Span> {
    let (mut paths, mut import_end) = (Vec::<Span>::new(), 0);
    // The two latest tokens.
    let (mut before, mut last) = (("", Span::default()), ("", Span::default()));
    for node in document.root().descendants() {
        if node.kind() == "use_declaration" {
            import_end = node.span().end;
        }
        let Some(token) = node.as_token().filter(|token| token.span.start >= import_end) else {
            continue;
        };
        if token.is_name && last.0 == "::" {
            match paths.last_mut() {
                Some(path) if path.end == before.1.end => path.end = token.span.end,
                _ if before.0.starts_with(char::is_lowercase) => {
                    paths.push(before.1.to(token.span))
                }
                _ => {}
            }
        }
        (before, last) = (last, (token.text, token.span));
    }
    paths
}

impl Rust {
    fn lower(&self, node: Syntax) -> Kind {
        match node.kind() {
            "function_item" | "function_signature_item" => items::function(node),
            "mod_item" => self.module(node),
            "impl_item" | "trait_item" => self.implementation(node),
            "struct_item" | "enum_item" => items::structure(node),
            "const_item" | "static_item" => items::constant(node),
            "use_declaration" => self.imports(node),
            "macro_definition" => self.macro_definition(node),
            "macro_invocation" => self.macro_call(node),
            "super" => self.parent_module(1),
            "block" => self.block(node),
            "type_item"
            | "extern_crate_declaration"
            | "foreign_mod_item"
            | "union_item"
            | "associated_type"
            | "empty_statement"
            | "label"
            | "mutable_specifier"
            | "attribute_item"
            | "inner_attribute_item"
            | "type_arguments" => Kind::Nothing,
            _ => expressions::lower(node),
        }
    }

    fn block(&self, node: Syntax) -> Kind {
        let last = node.children().last();
        let yields = last.is_some_and(|last| !last.text().ends_with(';'));
        self.block_depth.update(|depth| depth + 1);
        let statements = self.statements(node);
        self.block_depth.update(|depth| depth - 1);
        Kind::Block { statements, yields }
    }

    /// The module that `levels` of `super` name. Inline modules count as their file.
    fn parent_module(&self, levels: usize) -> Kind {
        match levels.saturating_sub(self.module_depth.get()) {
            0 => Kind::Module("self".into()),
            outside => Kind::Module(vec!["super"; outside].join(".").into()),
        }
    }
}
