//! The neutral syntax tree.
//!
//! Macros, decorators, annotations, infix matchers and trailing blocks are all calls. Casts and
//! parentheses leave no trace. A type is written as the expression that names it.

use serde::{Deserialize, Serialize};

/// A name or a short text.
pub type Text = compact_str::CompactString;

/// A range of bytes in a file's text.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// The byte after the last.
    pub end: u32,
}

impl Span {
    /// Whether `inner` lies wholly inside this span.
    pub fn contains(self, inner: Span) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }

    /// The smallest span that covers both.
    pub fn to(self, other: Span) -> Span {
        Span { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// The text under this span, or nothing if the span does not fit `text`.
    pub fn of(self, text: &str) -> &str {
        text.get(self.start as usize..self.end as usize).unwrap_or_default()
    }
}

/// A lowered file.
#[derive(Debug, Default)]
pub struct Tree {
    /// The top-level statements.
    pub statements: Vec<Node>,
    /// The package or namespace that the file declares itself part of.
    pub package: Text,
    /// The condition under which the file is compiled at all, as it is written.
    pub build_constraint: Option<Text>,
    /// Every comment, in order.
    pub comments: Vec<Span>,
    /// Set only on positive evidence that no compiler would accept the file.
    pub malformed: Option<Malformed>,
    /// Set if the grammar lost its way anywhere, which may cost the declarations that follow.
    pub recovery: Option<Recovery>,
    /// Every name that may be a type's and is no member, label or annotation, in order. The types of
    /// casts and type arguments are among them, which the statements leave out. Only the front ends of
    /// languages in which such a type can run code fill it in.
    pub type_names: Vec<Span>,
    /// The other names that the statements leave out, in order, so that no use of the product is
    /// lost with them: those in a default value, a computed key or a pattern. Some only declare.
    pub dropped_names: Vec<Span>,
    /// Macros defined here that make tests, for other files to expand.
    pub test_macros: Vec<(Text, Span)>,
}

/// Why a file cannot be valid.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Malformed {
    /// Where the evidence is.
    pub span: Span,
    /// What is wrong, as a phrase.
    pub reason: Text,
}

/// Where a parser had to recover from syntax that is wrong, or that its grammar does not know.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recovery {
    /// The outermost stretches that could not be parsed, in order. There is at least one.
    pub errors: Vec<Span>,
    /// The comments, and the strings of several lines, in order. What they hold is not code.
    pub prose: Vec<Span>,
}

/// An expression or a statement.
#[derive(Debug, Default)]
pub struct Node {
    /// What it is.
    pub kind: Kind,
    /// Where it is.
    pub span: Span,
}

/// The kinds of node.
#[derive(Debug, Default)]
#[expect(missing_docs, reason = "the variants' fields are described with their variants")]
pub enum Kind {
    /// Syntax with no effect: `pass`, a type alias, an absent value.
    #[default]
    Nothing,
    /// A value written out in full.
    Literal(Literal),
    /// A string with interpolated `parts`; `text` is what stands between its quotes.
    Template { text: Text, parts: Vec<Node> },
    /// A variable, function, type or module, by its bare name.
    Name(Text),
    /// The object that the enclosing method was called on.
    This,
    /// The enclosing class's base.
    Super,
    /// A module as a value, which a [`Kind::Binding`] then names.
    Module(Text),
    /// Brings all the names of a module into scope.
    ImportAll(Box<Node>),
    /// `object.name`, whatever the separator. With `skips_null` it is `object?.name`, which passes
    /// over the rest of its chain if the object is null.
    Member { object: Box<Node>, name: Text, skips_null: bool },
    /// A call of any form.
    Call(Box<Call>),
    /// A list, tuple, map or object literal.
    Collection(Vec<Argument>),
    /// A unary or binary operation.
    Operator { operator: Operator, operands: Vec<Node> },
    /// Gives a value to one or more names.
    Binding(Box<Binding>),
    /// Assigns to a member or an element.
    Store { place: Box<Node>, value: Box<Node> },
    /// Statements in order. When `yields`, the last one is the block's value.
    Block { statements: Vec<Node>, yields: bool },
    /// Declarations that one statement makes. Unlike a block, it opens no scope.
    Group(Vec<Node>),
    /// `if` or a conditional expression.
    Branch { condition: Box<Node>, then: Box<Node>, otherwise: Box<Node> },
    /// A `switch` or `match`, whose `arms` are branches on conditions that are not modelled.
    Switch { subject: Box<Node>, arms: Vec<Node> },
    /// A loop or comprehension.
    Loop(Box<Loop>),
    /// `try` with its handlers.
    Try(Box<Try>),
    /// Runs `body` inside a context manager, whose value `targets` name.
    With { manager: Box<Node>, targets: Vec<Target>, body: Box<Node> },
    /// Runs when the enclosing function ends.
    Defer(Box<Node>),
    /// Runs concurrently, with no handle to wait on.
    Spawn(Box<Node>),
    /// Leaves the function, with a value unless that is [`Kind::Nothing`].
    Return(Box<Node>),
    /// `break`, `continue` or `goto`.
    Jump,
    /// A place that a jump can reach.
    Label,
    /// Throws a value, or rethrows when that is [`Kind::Nothing`].
    Throw(Box<Node>),
    /// The language's own `assert` statement.
    Assert(Box<Node>),
    /// Hands an error to the caller, as Rust's `?` does.
    Propagate(Box<Node>),
    /// Waits for a promise, future or channel.
    Await(Box<Node>),
    /// Gives a value to the caller of a generator or fixture, and goes on later.
    Yield(Box<Node>),
    /// A function, method or closure.
    Function(Box<Function>),
    /// A class, a part of one, or a namespace.
    Class(Box<Class>),
    /// A check that the compiler or runner makes: an expected type error, an expected output.
    StaticCheck,
    /// One that the compiler makes of a variable: that its value is of its type.
    StatedType,
    /// Valid syntax with no kind of its own. Its children may each run, and their values are used.
    Opaque(Vec<Node>),
    /// Syntax that the grammar could not parse, with whatever was recognised inside it.
    Unreadable(Vec<Node>),
}

/// A value written out in full.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// `None`, `nil`, `null`, `undefined` or the unit value.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number.
    Number(f64),
    /// A string, character or symbol, unescaped.
    Text(Text),
    /// A literal whose value is not modelled, such as a regular expression.
    Other,
}

/// The operators whose meaning matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "most names say it all")]
pub enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Any other yes-or-no question: `in`, `instanceof`, a pattern match.
    Test,
    /// Whether an optional value or a result holds something.
    Present,
    And,
    Or,
    Not,
    Add,
    Subtract,
    Multiply,
    /// Takes a reference through which the operand may be changed.
    Borrow,
    /// `a[b]`.
    Index,
    /// Unpacks a collection into its surroundings.
    Spread,
    Other,
}

/// A call of any form.
#[derive(Debug)]
pub struct Call {
    /// What is called. A macro's name ends in `!` where the language writes one.
    pub callee: Node,
    /// The arguments, a trailing block last.
    pub arguments: Vec<Argument>,
    /// How it is written.
    pub style: CallStyle,
    /// Whether it is written as `f<T>(x)`. Only TypeScript's front end says so.
    pub has_type_arguments: bool,
}

/// How a call is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallStyle {
    /// An ordinary call.
    Plain,
    /// `new T(…)` or a struct literal.
    Construct,
    /// A macro, which may do anything to its arguments.
    Macro,
}

/// An argument of a call or an item of a collection.
#[derive(Debug)]
pub struct Argument {
    /// Its keyword or key.
    pub label: Option<Text>,
    /// Its value.
    pub value: Node,
}

/// Gives a value to one or more names.
#[derive(Debug, Default)]
pub struct Binding {
    /// The names. None at all means that the value is thrown away, as in `_ = f()`.
    pub targets: Vec<Target>,
    /// The value, or [`Kind::Nothing`].
    pub value: Node,
    /// Whether it makes new variables in the enclosing block, as opposed to assigning.
    pub declares: bool,
    /// The annotations of a field.
    pub attributes: Vec<Node>,
}

/// A name that a binding, parameter, loop or handler introduces.
#[derive(Debug)]
pub struct Target {
    /// The name.
    pub name: Text,
    /// The part of the value that it takes.
    pub part: Part,
    /// Its declared type.
    pub declared_type: Option<Node>,
}

/// The part of a value that a [`Target`] takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// All of it.
    Whole,
    /// A member, as in `const { a } = value`.
    Field(Text),
    /// An element by position, or whatever else a pattern picks out.
    Item(usize),
}

/// A loop or comprehension.
#[derive(Debug)]
pub struct Loop {
    /// The variables of each round.
    pub targets: Vec<Target>,
    /// The collection looped over, or [`Kind::Nothing`].
    pub source: Node,
    /// The condition tested before each round, or [`Kind::Nothing`].
    pub condition: Node,
    /// What is repeated.
    pub body: Node,
}

/// `try` with its handlers.
#[derive(Debug)]
pub struct Try {
    /// The guarded statements.
    pub body: Node,
    /// The handlers, in order.
    pub handlers: Vec<Handler>,
    /// Runs when nothing was thrown.
    pub otherwise: Node,
    /// Runs in any case.
    pub finally: Node,
}

/// One `catch`, `except` or `rescue`.
#[derive(Debug)]
pub struct Handler {
    /// The types that it catches; none for a bare handler.
    pub types: Vec<Node>,
    /// The name of the caught value.
    pub binding: Option<Text>,
    /// Its statements.
    pub body: Node,
    /// The whole clause.
    pub span: Span,
}

/// A function, method or closure.
#[derive(Debug, Default)]
pub struct Function {
    /// Its name; empty for a closure.
    pub name: Text,
    /// Where the name stands.
    pub name_span: Span,
    /// Decorators, annotations and attributes.
    pub attributes: Vec<Node>,
    /// Its modifiers.
    pub modifiers: Modifiers,
    /// The name that stands for [`Kind::This`] in its body, where that is not a keyword.
    pub receiver: Option<Text>,
    /// The names that each parameter binds. One that starts with `&` takes the implicit block.
    pub parameters: Vec<Vec<Target>>,
    /// Its declared result type, unless that is the language's "nothing".
    pub returns: Option<Node>,
    /// A [`Kind::Block`], whose value is returned if it yields; [`Kind::Nothing`] if abstract.
    pub body: Node,
}

/// A class, a part of one, or a namespace.
#[derive(Debug, Default)]
pub struct Class {
    /// Its name.
    pub name: Text,
    /// Which of those it is.
    pub form: ClassForm,
    /// Decorators, annotations and attributes.
    pub attributes: Vec<Node>,
    /// Its modifiers.
    pub modifiers: Modifiers,
    /// Base classes, interfaces, mixins and embedded types, in lookup order.
    pub bases: Vec<Node>,
    /// Its members; fields are bindings.
    pub body: Vec<Node>,
}

/// The things that hold members.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ClassForm {
    /// A class, struct, trait or interface.
    #[default]
    Type,
    /// More members for a type that may be declared elsewhere.
    Extension,
    /// A module or namespace, whose members see one another by their bare names.
    Namespace,
    /// A module whose members are in another file.
    Mount,
}

/// What a declaration's keywords say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Modifiers {
    /// Calling it gives a promise or future.
    pub is_async: bool,
    /// It belongs to no instance.
    pub is_static: bool,
    /// It cannot be instantiated or has no body.
    pub is_abstract: bool,
    /// Who may see it.
    pub visibility: Visibility,
}

/// Who may see a declaration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visibility {
    /// Anyone.
    #[default]
    Public,
    /// Its own package or assembly.
    Package,
    /// Its subclasses.
    Protected,
    /// Its own class or file.
    Private,
}
