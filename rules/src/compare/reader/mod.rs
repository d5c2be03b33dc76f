//! Reads the tests of one file into accounts.
//!
//! The judge has said where each test's checks are, and through which calls. This walks the same
//! code to learn the values of their operands: it fills variables in, and hands a call's arguments to
//! its helper. What each check and mark means, it takes from the flow pass's trace.

mod checks;
mod ci;
mod doubles;
mod marks;
mod scope;
mod statements;
mod terms;

use goesred_grammars::{Kind, Node, Span, Tree};
use rustc_hash::FxHashMap;
use scope::Scope;
use statements::{Route, is_import};

use super::Compared;
use super::account::Account;
use super::term::{Code, Term};
use crate::flow::Trace;
use crate::guesses::Guesses;
use crate::vocabulary::COMMON;

/// A test with more checks, or one that takes more steps to read, is compared only by its text.
const MOST_CHECKS: usize = 4_000;
const MOST_STEPS: usize = 200_000;

pub(super) struct Source {
    pub path: String,
    pub text: String,
    pub tree: Tree,
    pub trace: Trace,
    pub guesses: Guesses,
}

struct Reader<'t> {
    sources: &'t FxHashMap<String, Source>,
    /// The file that is being walked.
    source: &'t Source,
    scope: Scope<'t>,
    /// What holds for the test that is being read, or so far for all the tests below.
    account: Account<'t>,
    /// The guards that the next statement stands behind.
    guards: Vec<usize>,
    /// The checks that the walk has yet to come to.
    routes: Vec<Route<'t>>,
    /// The condition of the branch that the walk is in, and whether it is true there.
    branch: Option<statements::Branch<'t>>,
    /// The call in the test that the walk has followed.
    call: Option<Code<'t>>,
    last_store: Option<statements::Store>,
    /// How many functions deep the walk is.
    depth: usize,
    steps: usize,
    /// The latest term of each expression, by its file and place.
    terms: FxHashMap<(&'t str, Span), Term<'t>>,
    accounts: Vec<(usize, Account<'t>)>,
}

/// The account of each of `tests` that can be read, with its index. They are all in `source`.
pub(super) fn read<'t>(
    sources: &'t FxHashMap<String, Source>,
    source: &'t Source,
    mut tests: Vec<(usize, &'t Compared<'t>)>,
) -> Vec<(usize, Account<'t>)> {
    let mut reader = Reader {
        sources,
        source,
        scope: Scope::default(),
        account: Account::default(),
        guards: Vec::new(),
        routes: Vec::new(),
        branch: None,
        call: None,
        last_store: None,
        depth: 0,
        steps: 0,
        terms: FxHashMap::default(),
        accounts: Vec::new(),
    };
    tests.retain(|(_, test)| !test.is_abridged && test.checks.len() <= MOST_CHECKS);
    tests.sort_by_key(|(_, test)| core(test).start);
    reader.surroundings(&source.tree.statements, &tests);
    reader.accounts
}

/// The part of a test that one node is sure to hold: from its name to its end.
fn core(test: &Compared) -> Span {
    Span { start: test.name_span.start.max(test.span.start), end: test.span.end }
}

/// Those of `tests` that start inside `node`.
fn within<'a, 't>(
    tests: &'a [(usize, &'t Compared<'t>)],
    node: &Node,
) -> &'a [(usize, &'t Compared<'t>)] {
    let from = |offset| tests.partition_point(|(_, test)| core(test).start < offset);
    &tests[from(node.span.start)..from(node.span.end).max(from(node.span.start))]
}

impl<'t> Reader<'t> {
    fn site(&self, span: Span) -> Code<'t> {
        Code { path: &self.source.path, span, text: span.of(&self.source.text) }
    }

    /// Statements among which tests are declared.
    fn surroundings(&mut self, statements: &'t [Node], tests: &[(usize, &'t Compared<'t>)]) {
        // To fill in the product's definitions would make `rate() == 80` read as `80 == 80`.
        let test_code = tests.first().and_then(|(_, test)| test.test_code);
        let is_own =
            |node: &&Node| test_code.is_none_or(|span| span.contains(node.span) || is_import(node));
        for statement in statements.iter().filter(is_own) {
            self.scope.define_functions(std::slice::from_ref(statement));
        }
        for statement in statements.iter().filter(is_own).filter(|it| within(tests, it).is_empty())
        {
            self.steps = 0;
            self.prepare(statement);
        }
        for statement in statements {
            self.declaration(statement, within(tests, statement));
        }
    }

    /// What a statement beside the tests does for all of them.
    fn prepare(&mut self, node: &'t Node) {
        let name = node.last_name().unwrap_or_default();
        match &node.kind {
            Kind::Group(statements) => statements.iter().for_each(|it| self.prepare(it)),
            Kind::Binding(_) | Kind::Store { .. } => _ = self.statement(node),
            Kind::Function(function) => {
                let mut names = function
                    .attributes
                    .iter()
                    .filter_map(Node::last_name)
                    .chain([function.name.as_str()]);
                if names.any(|it| COMMON.surroundings.hooks.has(it)) {
                    self.statement(&function.body);
                }
            }
            Kind::Call(call) => {
                match (call.arguments.first(), call.arguments.last().map(|it| &it.value.kind)) {
                    (_, Some(Kind::Function(hook))) if COMMON.surroundings.hooks.has(name) => {
                        _ = self.statement(&hook.body)
                    }
                    (Some(first), Some(Kind::Function(lazy)))
                        if COMMON.surroundings.lazy_values.has(name) =>
                    {
                        let value = self.statement(&lazy.body);
                        self.scope.bind(first.value.as_text().unwrap_or(name), value);
                    }
                    // Any other callback is another test's.
                    (_, Some(Kind::Function(_))) if !COMMON.doubles.replace.has(name) => {}
                    _ => _ = self.statement(node),
                }
            }
            _ => {}
        }
    }

    /// A node that is a test, or has `tests` inside it.
    fn declaration(&mut self, node: &'t Node, tests: &[(usize, &'t Compared<'t>)]) {
        if tests.is_empty() {
            return;
        }
        let (mark, account, guards) =
            (self.scope.mark(), self.account.clone(), self.guards.clone());
        self.steps = 0;
        match &node.kind {
            Kind::Block { statements, .. } | Kind::Group(statements) => {
                self.surroundings(statements, tests)
            }
            Kind::Class(class) => {
                class.attributes.iter().for_each(|it| self.marks(it));
                self.surroundings(&class.body, tests);
            }
            _ => {
                self.enter_declaration(node, tests);
                // The first test is this node itself, unless a child holds all of it.
                let mut is_inner = false;
                node.each_child(&mut |child| {
                    let inner = within(tests, child);
                    let is_own = inner
                        .first()
                        .is_some_and(|it| it.0 == tests[0].0 && !child.span.contains(core(it.1)));
                    is_inner |= !is_own && inner.first().is_some_and(|it| it.0 == tests[0].0);
                    self.declaration(child, &inner[usize::from(is_own)..]);
                });
                if !is_inner {
                    self.test(node, tests[0]);
                }
            }
        }
        self.scope.roll_back(mark);
        (self.account, self.guards) = (account, guards);
    }

    /// Notes what a node says of the tests that it declares.
    fn enter_declaration(&mut self, node: &'t Node, tests: &[(usize, &'t Compared<'t>)]) {
        match &node.kind {
            Kind::Function(function) => {
                function.attributes.iter().for_each(|it| self.marks(it));
                self.bind_cells(function);
            }
            Kind::Call(_) => self.declaring_call(node),
            Kind::Loop(each) => self.enter_loop(each, true),
            Kind::Branch { condition, then, .. } => {
                let term = self.term(condition);
                let holds = if within(tests, then).is_empty() { term.negated() } else { term };
                self.guard(Some(holds), condition.span, true);
            }
            _ => {}
        }
    }

    fn test(&mut self, node: &'t Node, (index, test): (usize, &'t Compared<'t>)) {
        self.routes = test.checks.iter().map(Route::of).collect();
        self.last_store = None;
        self.steps = 0;
        match &node.kind {
            Kind::Function(function) => {
                function.attributes.iter().for_each(|it| _ = self.statement(it));
                self.scope.define_functions(function.body.statements());
                self.statement(&function.body);
            }
            _ => node.each_child(&mut |child| {
                if let Kind::Function(callback) = &child.kind {
                    self.bind_cells(callback);
                    self.scope.define_functions(callback.body.statements());
                    self.statement(&callback.body);
                }
            }),
        }
        self.follow_the_rest();
        self.terms.clear();
        if self.steps <= MOST_STEPS {
            self.accounts.push((index, std::mem::take(&mut self.account)));
        }
    }
}
