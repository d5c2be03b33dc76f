//! Runs tree-sitter within a budget and copies its tree into a flat table.
//!
//! One cursor walk is the cheapest way to read a tree-sitter tree, and every later question about
//! a node is then an array lookup.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use tree_sitter::{ParseOptions, Parser};

use crate::{Span, arena, dense};

/// The deepest syntax tree that is lowered. Every later pass recurses over the tree.
pub const MAX_NESTING: usize = 2_000;

// The budgets count work, not time, so that a refusal is repeatable. Valid files are read under
// four times over and report progress under 17 times a kilobyte.
const READS_OF_EACH_BYTE: usize = 64;
const STEPS_PER_KILOBYTE: usize = 150;
const FREE_KILOBYTES: usize = 32;
const CHUNK_BYTES: usize = 1024;

/// Why a file was not lowered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// Its syntax is nested deeper than [`MAX_NESTING`].
    #[error("its syntax nests deeper than the limit of {MAX_NESTING} levels")]
    TooDeep,
    /// Parsing it takes far more work than any valid file of its size.
    #[error("parsing it takes more work than the limit for a file of its size")]
    TooMuchWork,
    /// Its test-making macros expand without end, or nearly so.
    #[error("its test-making macros expand past the limit")]
    TooMuchExpansion,
}

/// A tree-sitter grammar, loaded on first use.
pub(crate) struct Grammar {
    load: fn() -> tree_sitter::Language,
    loaded: OnceLock<Loaded>,
}

pub(crate) struct Loaded {
    language: tree_sitter::Language,
    /// The same grammar in a faster form, and how many bytes were parsed so far.
    dense: OnceLock<tree_sitter::Language>,
    parsed_bytes: AtomicUsize,
    kinds: Vec<NodeKind>,
    fields: Vec<Box<str>>,
}

struct NodeKind {
    name: Box<str>,
    is_named: bool,
    is_comment: bool,
}

/// One concrete node. Its children follow it in the table, up to the index `after`.
pub(crate) struct Entry {
    pub kind: &'static str,
    pub field: &'static str,
    pub span: Span,
    pub after: u32,
    pub is_named: bool,
    pub is_missing: bool,
    pub has_error: bool,
}

/// A concrete tree in pre-order, with its comments set aside.
pub(crate) struct Table {
    pub entries: Vec<Entry>,
    pub comments: Vec<Span>,
}

impl Table {
    pub fn has_error(&self) -> bool {
        self.entries[0].has_error
    }
}

impl Grammar {
    pub const fn new(load: fn() -> tree_sitter::Language) -> Grammar {
        Grammar { load, loaded: OnceLock::new() }
    }

    pub fn parse(&'static self, text: &str) -> Result<Table, Refusal> {
        let grammar = self.loaded.get_or_init(|| Loaded::new((self.load)()));
        // Tree-sitter takes a NUL for the end of its input, though a string may hold one.
        let without_nul = text.contains('\0').then(|| text.replace('\0', "\u{1}"));
        let tree = parse_within_budget(
            grammar.language_for(text),
            without_nul.as_deref().unwrap_or(text).as_bytes(),
        );
        let table = tree.as_ref().ok_or(Refusal::TooMuchWork).and_then(|it| grammar.flatten(it));
        // SAFETY: the parser and the cursor are gone, and nothing else in this crate makes any.
        unsafe { arena::release(tree) };
        table
    }

    /// Parses `text`. If that fails, `respell` may write what the grammar does not know as
    /// something of the same length that it does know.
    pub fn parse_or_respell(
        &'static self,
        text: &str,
        respell: fn(&str) -> String,
    ) -> Result<Table, Refusal> {
        let table = self.parse(text)?;
        match table.has_error().then(|| respell(text)) {
            Some(respelled) if respelled != text => self.parse(&respelled),
            _ => Ok(table),
        }
    }
}

fn parse_within_budget(language: &tree_sitter::Language, text: &[u8]) -> Option<tree_sitter::Tree> {
    let kilobytes = text.len() / 1024 + FREE_KILOBYTES;
    let bytes_left = Cell::new(kilobytes * 1024 * READS_OF_EACH_BYTE);
    let mut steps_left = kilobytes * STEPS_PER_KILOBYTE;
    let mut read = |offset: usize, _| {
        let rest = text.get(offset..).unwrap_or_default();
        let chunk = &rest[..rest.len().min(CHUNK_BYTES).min(bytes_left.get())];
        bytes_left.set(bytes_left.get() - chunk.len());
        chunk
    };
    let mut step = |_: &tree_sitter::ParseState| {
        steps_left = steps_left.saturating_sub(1);
        if steps_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut parser = Parser::new();
    parser.set_language(language).expect("the pinned grammars fit the pinned tree-sitter");
    let options = ParseOptions::new().progress_callback(&mut step);
    parser.parse_with_options(&mut read, None, Some(options)).filter(|_| bytes_left.get() > 0)
}

impl Loaded {
    fn new(language: tree_sitter::Language) -> Loaded {
        let kind = |id| {
            let name = language.node_kind_for_id(id as u16).unwrap_or_default();
            let is_named = language.node_kind_is_named(id as u16);
            NodeKind { name: name.into(), is_named, is_comment: name.ends_with("comment") }
        };
        let field = |id| language.field_name_for_id(id as u16).unwrap_or_default().into();
        let kinds = (0..language.node_kind_count()).map(kind).collect();
        let fields = (0..=language.field_count()).map(field).collect();
        Loaded {
            language,
            dense: OnceLock::new(),
            parsed_bytes: AtomicUsize::new(0),
            kinds,
            fields,
        }
    }

    /// Both forms give the same tree. The faster is made once it would have paid for itself.
    fn language_for(&self, text: &str) -> &tree_sitter::Language {
        const CELLS_A_BYTE: usize = 4;
        let parsed = self.parsed_bytes.fetch_add(text.len(), Ordering::Relaxed) + text.len();
        match dense::cells(&self.language).is_some_and(|cells| cells / CELLS_A_BYTE < parsed) {
            true => self.dense.get_or_init(|| dense::copy(&self.language)),
            false => &self.language,
        }
    }

    fn flatten(&'static self, tree: &tree_sitter::Tree) -> Result<Table, Refusal> {
        let root = tree.root_node();
        let any_error = root.has_error();
        let mut entries: Vec<Entry> = Vec::with_capacity(root.descendant_count());
        let mut comments = Vec::new();
        // To ask the cursor for a child or a sibling that is not there costs as much as to find one.
        let (mut ancestors, mut siblings_left) = (Vec::new(), 0);
        let mut cursor = tree.walk();
        loop {
            let node = cursor.node();
            // Only an error node has a kind that the grammar does not list.
            let kind = self.kinds.get(usize::from(node.kind_id()));
            let span = Span { start: node.start_byte() as u32, end: node.end_byte() as u32 };
            if kind.is_some_and(|it| it.is_comment) {
                comments.push(span);
            } else {
                let index = entries.len();
                entries.push(Entry {
                    kind: kind.map_or("ERROR", |it| &it.name),
                    field: cursor.field_id().map_or("", |id| &self.fields[usize::from(id.get())]),
                    span,
                    after: index as u32 + 1,
                    is_named: kind.is_none_or(|it| it.is_named),
                    is_missing: any_error && node.is_missing(),
                    has_error: any_error && node.has_error(),
                });
                let children = node.child_count();
                if children > 0 && cursor.goto_first_child() {
                    ancestors.push((index, siblings_left));
                    siblings_left = children - 1;
                    if ancestors.len() > MAX_NESTING {
                        return Err(Refusal::TooDeep);
                    }
                    continue;
                }
            }
            while siblings_left == 0 || !cursor.goto_next_sibling() {
                let Some((parent, left)) = ancestors.pop() else {
                    return Ok(Table { entries, comments });
                };
                entries[parent].after = entries.len() as u32;
                siblings_left = left;
                cursor.goto_parent();
            }
            siblings_left -= 1;
        }
    }
}
