//! Rewrites of a production file: mutants, a harmless edit, and all mutants behind switches.

mod components;
mod go;
mod javascript;
mod python;
mod rust;
mod sites;
mod stand_in;
mod statements;
mod switch;

use std::ops::RangeInclusive;

pub use components::is_component;
use serde::{Deserialize, Serialize};
use switch::Switch;
pub use switch::{Blame, Probes, Switched};

use crate::concrete::{Document, Syntax};
use crate::parser::Grammar;
use crate::{Kind, Language, Refusal, Span};

/// Linux's `O_ASYNC`. By it the confinement knows the trace, and lets a switch open it at once.
const TRACE_MARK: &str = if cfg!(target_os = "linux") { "0x2000" } else { "0" };

/// A way to break code. Those that break the most come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Operator {
    /// A function returns nothing, or its type's zero, before it does anything.
    EmptyBody,
    /// A function returns a fixed value other than zero before it does anything.
    FixedReturn,
    /// One return loses its value.
    DropReturn,
    /// A call that is made for its effect is left out.
    DropCall,
    /// An assignment to a field or an element loses its value.
    DropAssignment,
    /// The condition of a branch or loop is negated.
    NegateCondition,
    /// A test for equality, identity or membership is reversed.
    FlipEq,
    /// `and` and `or` change places.
    SwapLogic,
    /// `<` and `<=` change places, or `>` and `>=`.
    ShiftBoundary,
    /// An arithmetic operator becomes another.
    SwapArithmetic,
    /// An integer grows by one.
    BumpInt,
    /// True and false change places.
    FlipBool,
    /// A string outside any function becomes another.
    ChangeString,
    /// A field that starts with no value gets one.
    ChangeDefault,
}

impl Operator {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Operator::EmptyBody => "empty-body",
            Operator::FixedReturn => "fixed-return",
            Operator::DropReturn => "drop-return",
            Operator::NegateCondition => "negate-condition",
            Operator::DropCall => "drop-call",
            Operator::DropAssignment => "drop-assignment",
            Operator::FlipEq => "flip-eq",
            Operator::SwapLogic => "swap-logic",
            Operator::ShiftBoundary => "shift-boundary",
            Operator::SwapArithmetic => "swap-arithmetic",
            Operator::BumpInt => "bump-int",
            Operator::FlipBool => "flip-bool",
            Operator::ChangeString => "change-string",
            Operator::ChangeDefault => "change-default",
        }
    }

    /// Whether it replaces all that a function does.
    pub fn is_coarse(self) -> bool {
        self <= Operator::FixedReturn
    }
}

/// New text for one stretch of a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Edit {
    span: Span,
    text: String,
}

impl Edit {
    fn replace(node: Syntax, text: impl Into<String>) -> Edit {
        Edit { span: node.span(), text: text.into() }
    }

    fn insert(at: u32, text: impl Into<String>) -> Edit {
        Edit { span: Span { start: at, end: at }, text: text.into() }
    }
}

/// Applies edits that do not overlap. Insertions at one place keep their order.
fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| edit.span.start);
    let (mut edited, mut copied) = (String::with_capacity(text.len()), 0);
    for Edit { span, text: new } in edits {
        edited.push_str(&text[copied..span.start as usize]);
        edited.push_str(&new);
        copied = span.end as usize;
    }
    edited + &text[copied..]
}

/// One change at one site.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mutant {
    /// What kind of change it is.
    pub operator: Operator,
    /// The site's line, from 1.
    pub line: u32,
    /// The index in [`Outline::scopes`] of the code that must run for it to matter.
    pub scope: usize,
    /// Outside functions, the index in [`Outline::bindings`] of the innermost name that it helps to define.
    pub binding: Option<usize>,
    edit: Edit,
    switch: Option<Switch>,
    is_unviable: bool,
}

/// How a mutant gets into a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Placement {
    /// It is in [`Outline::switched`], and is chosen at run time.
    Switch,
    /// Its file must be written anew, by [`Outline::mutated`].
    Rewrite,
    /// It does not compile.
    Nowhere,
}

impl Mutant {
    /// The best way to try it, as far as can be told without a compiler.
    pub fn placement(&self) -> Placement {
        match self.switch {
            _ if self.is_unviable => Placement::Nowhere,
            Some(_) => Placement::Switch,
            None => Placement::Rewrite,
        }
    }

    /// What it replaces, which is empty if it only adds.
    pub fn span(&self) -> Span {
        self.edit.span
    }

    /// What it puts there.
    pub fn replacement(&self) -> &str {
        &self.edit.text
    }
}

/// A function, or all of a file that lies outside functions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scope {
    /// The function's name, which is empty if it has none.
    pub name: String,
    /// Where it is.
    pub span: Span,
    /// Whether [`Outline::switched`] gives it a probe. Constants that a compiler evaluates leave no trace.
    pub is_traced: bool,
    /// Where a statement goes to run first, with the text to put before and after it.
    entry: Vec<Edit>,
}

/// A name that the code outside functions defines: a constant, a field, a class or a function.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binding {
    /// The last word of what is defined, as `rate` is of `exports.rate`.
    pub name: String,
    /// Its whole definition.
    pub span: Span,
    /// What it is.
    pub kind: BindingKind,
}

/// What a [`Binding`] defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BindingKind {
    /// A constant or a variable of a module.
    Value,
    /// A field of a class.
    Field,
    /// A class or a function, of which only the heading runs when it is defined.
    Definition,
}

/// Stands for the statement in the edits that put one at the start of a function.
const STATEMENT: &str = "\0";

impl Scope {
    fn beginning_with<'a>(&'a self, statement: &'a str) -> impl Iterator<Item = Edit> + 'a {
        self.entry
            .iter()
            .map(|it| Edit { span: it.span, text: it.text.replace(STATEMENT, statement) })
    }
}

/// A production file, and what can be done to it.
#[derive(Serialize, Deserialize)]
pub struct Outline {
    /// The file as it was given.
    pub text: String,
    /// The first is the code outside functions.
    pub scopes: Vec<Scope>,
    /// In source order.
    pub mutants: Vec<Mutant>,
    /// In source order.
    pub bindings: Vec<Binding>,
    /// The lines that hold a name or a value, other than in an import, a type or logging. Sorted.
    pub code_lines: Vec<u32>,
    /// The lines of test code that shares the file, which is never changed.
    pub test_lines: Vec<RangeInclusive<u32>>,
    /// The modules in other files that this one declares for tests only.
    pub test_modules: Vec<String>,
    /// In source order.
    harmless: Vec<Edit>,
    /// The closing brace of each module that is written inside the file.
    module_ends: Vec<u32>,
    /// Where imports may be added.
    header_end: u32,
    /// Where statements may be appended. In a component, the markup follows.
    code_end: u32,
    is_component: bool,
    language: Language,
}

impl Outline {
    /// The outline of a file that [`has_mutants`], or the limit that it is past.
    pub fn parse(path: &str, text: &str) -> Result<Outline, Refusal> {
        if is_component(path) {
            let scripts = components::scripts(text);
            let outline = Outline::parse(
                if scripts.is_typed { "script.ts" } else { "script.js" },
                &scripts.code,
            )?;
            let harmless = if scripts.code.is_empty() { Vec::new() } else { outline.harmless };
            let mut scopes = outline.scopes;
            scopes[0].is_traced = !scripts.code.is_empty();
            return Ok(Outline {
                text: text.to_owned(),
                scopes,
                harmless,
                is_component: true,
                ..outline
            });
        }
        let language = Language::of_path(path).expect("the file has mutants");
        let dialect = dialect(language).expect("the file has mutants");
        let table = dialect.grammar(path).parse(text)?;
        let document = Document::new(&table, text, &|_| Kind::Opaque(Vec::new()));
        Ok(sites::find(language, document.root(), text))
    }

    fn dialect(&self) -> &'static dyn Dialect {
        dialect(self.language).expect("only a language with mutants has outlines")
    }

    /// The file with one mutant in it.
    pub fn mutated(&self, mutant: &Mutant) -> String {
        let mut edit = mutant.edit.clone();
        // Go refuses a variable or an import that only the lost value used.
        if (self.language, mutant.operator) == (Language::Go, Operator::DropReturn) {
            edit.text = format!("{}; return {}", edit.text, edit.span.of(&self.text));
        }
        apply(&self.text, vec![edit])
    }

    /// The stretch to show for a mutant, which is never empty, and what takes its place. For a
    /// coarse one it starts with the function.
    pub fn shown(&self, mutant: &Mutant) -> (Span, String) {
        let Edit { span, text } = &mutant.edit;
        let start = if mutant.operator.is_coarse() {
            self.scopes[mutant.scope].span.start
        } else {
            span.start
        };
        let kept = &self.text[start as usize..span.start as usize];
        (Span { start, end: span.end }, format!("{kept}{text}"))
    }

    /// A mutant as one hunk of a unified diff, without context.
    pub fn diff(&self, mutant: &Mutant) -> String {
        let Edit { span, text } = &mutant.edit;
        let (before, after) = (&self.text[..span.start as usize], &self.text[span.end as usize..]);
        let head = before.rsplit('\n').next().unwrap_or_default();
        let tail = after.split('\n').next().unwrap_or_default();
        let old = format!("{head}{}{tail}", span.of(&self.text));
        let new = format!("{head}{text}{tail}");
        let line = memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1;
        let mut hunk =
            format!("@@ -{line},{} +{line},{} @@\n", old.lines().count(), new.lines().count());
        let parts = match new.strip_suffix(&old).filter(|it| it.ends_with('\n')) {
            Some(added) => [('+', added), (' ', &old)],
            None => [('-', old.as_str()), ('+', &new)],
        };
        for (sign, lines) in parts {
            hunk.extend(lines.lines().map(|line| format!("{sign}{line}\n")));
        }
        hunk
    }

    /// The file with the same behaviour and the same line numbers, but with the text around every
    /// site changed, so that a test which reads the source notices.
    pub fn harmless(&self) -> String {
        apply(&self.text, self.harmless.clone())
    }
}

/// Whether files of this kind can be mutated.
pub fn has_mutants(path: &str) -> bool {
    is_component(path) || Language::of_path(path).and_then(dialect).is_some()
}

fn dialect(language: Language) -> Option<&'static dyn Dialect> {
    Some(match language {
        Language::Python => &python::Python,
        Language::Go => &go::Go,
        Language::Rust => &rust::Rust,
        Language::JavaScript => &javascript::JavaScript { is_typed: false },
        Language::TypeScript => &javascript::JavaScript { is_typed: true },
        _ => return None,
    })
}

/// A mutant, with the nodes around it.
struct Site<'a> {
    operator: Operator,
    edit: &'a Edit,
    /// From the function, or from the root if there is none, down to the node that gave it.
    path: &'a [Syntax<'a>],
    text: &'a str,
}

impl<'a> Site<'a> {
    fn node(&self) -> Syntax<'a> {
        self.path[self.path.len() - 1]
    }

    fn parent(&self) -> Syntax<'a> {
        self.path[self.path.len().saturating_sub(2)]
    }

    /// The switch for the default of [`Dialect::without_effect`].
    fn skipping(&self) -> Switch {
        Switch::statement(self.edit.span, format!("if !{} {{ ", switch::GUARD), " }")
    }

    /// The smallest expression that the mutant changes.
    fn expression(&self) -> Span {
        match self.operator {
            Operator::FlipEq | Operator::ShiftBoundary | Operator::SwapArithmetic => {
                self.node().span()
            }
            _ => self.edit.span,
        }
    }
}

/// What differs between languages. A `function` is a node for which `body` gives something.
trait Dialect: Sync {
    fn grammar(&self, path: &str) -> &'static Grammar;

    /// Whether nothing in this node is behaviour: an import, a type, documentation.
    fn is_inert(&self, node: Syntax) -> bool;

    /// Whether this node says that the next item is test code.
    fn marks_test(&self, _node: Syntax) -> bool {
        false
    }

    fn body<'a>(&self, node: Syntax<'a>) -> Option<Syntax<'a>>;

    /// The edits that put [`STATEMENT`] first in a function.
    fn entry(&self, body: Syntax, _text: &str) -> Vec<Edit> {
        vec![Edit::insert(body.span().start + 1, format!(" {STATEMENT};"))]
    }

    /// The empty-body and fixed-return mutants of a function.
    fn coarse(&self, function: Syntax, body: Syntax, scope: &Scope) -> Vec<(Operator, Edit)>;

    /// If `node` returns a value from `function`, that value and a blank one to take its place.
    fn returned<'a>(&self, node: Syntax<'a>, function: Syntax<'a>) -> Option<(Syntax<'a>, String)>;

    /// Takes the effect out of a `statement`, of which `part` is the call or the assigned value.
    fn without_effect(&self, statement: Syntax, _part: Syntax) -> Option<Edit> {
        // The code stays, since a compiler may refuse what only it used.
        Some(Edit::replace(statement, format!("if false {{ {} }}", statement.text())))
    }

    fn negated(&self, condition: &str) -> String {
        format!("!({condition})")
    }

    /// Edits to `node` alone that change its syntax tree, and neither its meaning nor its lines.
    fn harmless(&self, node: Syntax) -> Option<Edit>;

    fn line_comment(&self) -> &'static str {
        "//"
    }

    /// Whether the code of a function, or outside functions, can record that it ran.
    fn can_trace(&self, function: Option<Syntax>) -> bool;

    /// How a mutant can be chosen at run time, if it can. It is in no function that lacks a probe.
    fn switch(&self, site: &Site) -> Option<Switch>;

    /// Whether a mutant of this function is sure not to compile, which spares a build.
    fn is_unviable(&self, _function: Syntax, _edit: &Edit) -> bool {
        false
    }

    /// An expression that is true if this probe is on.
    fn guard(&self, probe: usize, probes: Probes) -> String;

    /// A statement that evaluates `guard`.
    fn discarding(&self, guard: &str) -> String {
        guard.to_owned()
    }

    /// What the guards need elsewhere in the file.
    fn support(&self, _outline: &Outline, _probes: Probes) -> Vec<Edit> {
        Vec::new()
    }
}

/// Coarse mutants that put each statement first in the function. The old body stays, so what it
/// alone imports is still used, and a generator is still a generator.
fn early_returns(scope: &Scope, empty: &str, fixed: Option<String>) -> Vec<(Operator, Edit)> {
    let statements =
        [(Operator::EmptyBody, Some(empty)), (Operator::FixedReturn, fixed.as_deref())];
    let mutant = |(operator, statement): (Operator, Option<&str>)| {
        Some((operator, scope.beginning_with(statement?).next()?))
    };
    statements.into_iter().filter_map(mutant).collect()
}
