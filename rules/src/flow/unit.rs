//! The state of the one function being walked, and what is settled when it ends.

use std::cell::OnceCell;
use std::ops::Range;

use goesred_grammars::{Node, Span, Text};
use rustc_hash::FxHashSet;

use super::Walker;
use super::dependence::Dependence;
use super::guards::Guards;
use super::mocks::MockCheck;
use super::occurrences::{self, Counts, Occurrences};
use super::scope::VariableId;
use crate::model::*;

#[derive(Default)]
pub(super) struct Unit<'t> {
    pub id: FunctionId,
    pub sites: Vec<Site>,
    /// The checks that are written as assertions, for the trace.
    assertions: Vec<Span>,
    pub body: &'t [Node],
    counts: OnceCell<Counts<'t>>,
    /// Whether this is the body of a file or class, whose bindings are members.
    pub is_body: bool,
    /// Whether this is the body of a class, whose members have no bare names.
    pub is_type_body: bool,
    /// Why the present statement cannot run.
    pub dead: Option<Flaw>,
    /// The value of `conditions` when that became so.
    pub dead_at_depth: u32,
    /// The latest site that fails whenever it is reached.
    pub last_failure: Option<usize>,
    /// How many branches, loops, handlers and closures enclose the present statement.
    pub conditions: u32,
    pub closures: u32,
    /// How many `try` blocks with handlers enclose it.
    pub attempts: u32,
    /// Whether it is expected to throw.
    pub expects_exception: bool,
    /// Whether it only describes a call on a mock.
    pub is_stubbing: bool,
    /// The mock that was so described.
    pub described: Option<usize>,
    /// Whether it is the callback of a timer that does nothing but end the wait.
    pub is_sleeping: bool,
    /// Whether an earlier statement may have returned.
    pub may_have_returned: bool,
    pub does_work: bool,
    pub exits_process: bool,
    /// The index of the site that counts assertions.
    pub plan: Option<usize>,
    /// Whether the runner waits for a callback before it ends the test.
    pub waits_for_callback: bool,
    /// Where the last wait ends, and the last call of unknown code.
    pub last_wait: u32,
    pub last_call: u32,
    /// Where a variable with a constant value was last read.
    pub last_constant: u32,
    /// The handler that deferred code installed for all later sites, with the first of them.
    pub recovery: Option<(usize, Catch)>,
    /// The sites of soft assertions that nothing has reported yet, each with its collector.
    pub unflushed: Vec<(usize, VariableId)>,
    pub self_comparisons: Vec<(usize, VariableId)>,
    pub mock_checks: Vec<MockCheck>,
    /// The stub on a real object whose answer was just compared with what it was told to give.
    pub echoed_stub: Option<usize>,
    /// The names that stand for mocks here.
    pub patched: Vec<(Text, usize)>,
    /// The mocks that this function made or stubbed.
    pub own_mocks: Vec<usize>,
    /// What its patching decorators pass to it, the outermost first. Nothing stands for a value that is not known.
    pub passed_mocks: Vec<Option<usize>>,
    pub real_calls_before: usize,
    /// The sites of code that a mock runs when it is called.
    pub implementations: Vec<Range<usize>>,
    pub guards: Guards,
    /// The sites whose failures a subtest has recorded before any handler around it is reached.
    pub recorded: Vec<Range<usize>>,
    /// The first block whose failures the runner lets pass.
    pub tolerated: Option<Span>,
    /// The mocks that fail on a call which nobody expected, each with the place where it was made.
    pub strict_mocks: Vec<(usize, Span)>,
    /// What it has touched so far, with repeats, and in which statement.
    pub touched: Vec<(Touch, Option<SourceId>)>,
    pub dependence: Dependence<'t>,
    /// The global objects whose members it replaced with mocks.
    pub stubbed_owners: Vec<Reference>,
    /// How many of its struct literals have been looked into.
    pub records: u32,
    pub has_yielded: bool,
    pub answers_before: usize,
}

impl<'t> Unit<'t> {
    pub fn new(id: FunctionId, body: &'t [Node]) -> Unit<'t> {
        Unit { id, body, is_body: id == TOP_LEVEL, ..Unit::default() }
    }

    /// Where its body is, without the title of a declaring call.
    pub fn span(&self) -> Span {
        self.body.iter().map(|node| node.span).reduce(Span::to).unwrap_or_default()
    }

    /// The string that its body starts with, if it does.
    pub fn documentation(&self) -> Option<&'t str> {
        self.body.first()?.statements().first()?.as_text()
    }

    /// Whether it is defined inside a test or another function.
    pub fn is_local(&self, facts: &FileFacts) -> bool {
        facts.functions[self.id].form == FunctionForm::Plain
            && facts.enclosing(self.id).any(|outer| facts.functions[outer].runs_as_a_whole())
    }

    pub fn holds_members(&self) -> bool {
        self.is_body && self.closures == 0
    }

    /// Whether the present statement runs whenever the function does.
    pub fn is_unconditional(&self) -> bool {
        self.conditions == 0 && self.dead.is_none() && !self.may_have_returned
    }

    pub fn occurrences(&self, name: &str) -> Occurrences {
        let counts = self.counts.get_or_init(|| occurrences::count(self.body));
        counts.get(name).copied().unwrap_or_default()
    }
}

impl<'t> Walker<'t> {
    pub(super) fn function_facts(&mut self) -> &mut FunctionFacts {
        &mut self.facts.functions[self.unit.id]
    }

    /// Whether the present function's statements are traced. Those of a file, a class or a suite
    /// only declare things.
    pub(super) fn is_traced(&self) -> bool {
        !self.unit.is_body && !self.facts.functions[self.unit.id].declares(Role::Suite)
    }

    /// Adds the facts of a function that is written in the present one.
    pub(super) fn new_function(
        &mut self,
        name: &str,
        span: Span,
        form: FunctionForm,
    ) -> FunctionId {
        let (parent, class) = (Some(self.unit.id), self.function_facts().class);
        let (name, name_span) = (name.into(), span);
        let facts =
            FunctionFacts { name, name_span, span, form, parent, class, ..Default::default() };
        self.facts.functions.push(facts);
        self.facts.functions.len() - 1
    }

    /// Runs `walk` with `id` as the present function.
    pub(super) fn in_unit<T>(
        &mut self,
        id: FunctionId,
        body: &'t [Node],
        walk: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let inner = Unit {
            real_calls_before: self.real_calls,
            answers_before: self.answers,
            dependence: self.unit.dependence.inner(),
            ..Unit::new(id, body)
        };
        let outer = std::mem::replace(&mut self.unit, inner);
        let scope = self.scopes.open();
        let result = walk(self);
        self.close_unit();
        self.scopes.close(scope);
        // A local function that ends the test keeps the test waiting for it.
        let is_local = self.function_facts().declared().is_none();
        let waits = is_local && self.unit.waits_for_callback;
        let inner = std::mem::replace(&mut self.unit, outer);
        self.unit.dependence.absorb(&inner.dependence);
        self.unit.waits_for_callback |= waits;
        result
    }

    pub(super) fn close_unit(&mut self) {
        self.mocker().settle_strict_mocks();
        self.settle_tolerance();
        self.settle_self_comparisons();
        self.mocker().settle_mock_checks();
        self.settle_deferred_checks();
        self.settle_plan();
        self.unit.settle_markers();
        self.settle_expected_throw();
        self.unit.settle_implementations();
        self.settle_smoke();
        self.toucher().settle_touches();
        for (site, collector) in std::mem::take(&mut self.unit.unflushed) {
            if self.scopes.variables[collector].passes == 0 {
                self.unit.sites[site].flaw.get_or_insert(Flaw::new(FlawKind::Swallowed));
            }
        }
        if let Some((first, catch)) = self.unit.recovery {
            self.unit.sites[first..].iter_mut().for_each(|site| site.catches.push(catch));
        }
        if self.unit.exits_process {
            self.function_facts().gates.clear();
        }
        if let Some(trace) = &mut self.trace {
            trace.assertions.append(&mut self.unit.assertions);
        }
        let sites = worth_keeping(std::mem::take(&mut self.unit.sites));
        let facts = &mut self.facts.functions[self.unit.id];
        (facts.sites, facts.does_work) = (sites, self.unit.does_work);
    }
}

impl Unit<'_> {
    pub(super) fn add_site(&mut self, span: Span, action: Action, flaw: Option<Flaw>) -> usize {
        let is_conditional = self.conditions > 0 || self.may_have_returned;
        let flaw = self.dead.map(|dead| dead.excused(flaw.and_then(|it| it.excuse))).or(flaw);
        if matches!(action, Action::Check { grade, .. } if grade.is_explicit()) {
            self.assertions.push(span);
        }
        let (guard, expects_exception) = (self.guards.after_exit, self.expects_exception);
        self.dependence.note_site(&action);
        // A check is traced only where its statement is known to be all that decides it.
        let is_traced = flaw.is_some() || !matches!(action, Action::Check { .. });
        self.sites.push(Site {
            source: self.dependence.current().filter(|_| is_traced),
            runs_later: self.closures > 0 || self.has_yielded,
            flaw,
            is_conditional,
            guard,
            expects_exception,
            ..Site::new(span, action)
        });
        self.sites.len() - 1
    }

    pub(super) fn add_call(&mut self, callee: Reference, usage: Usage, span: Span) -> usize {
        self.add_site(span, Action::Call { callee, usage, passes_handle: false }, None)
    }
}

/// Every check and every call, but for repeated mentions and calls that nothing could resolve.
fn worth_keeping(mut sites: Vec<Site>) -> Vec<Site> {
    let is_strong = |site: &Site| matches!(site.action, Action::Check { grade: Grade::Strong, .. });
    let is_plain = |site: &Site| site.flaw.is_none() && site.catches.is_empty();
    let is_decided = sites.iter().any(|site| is_plain(site) && is_strong(site));
    let mut seen = FxHashSet::default();
    let kept = sites.iter().map(|site| match &site.action {
        _ if !is_plain(site) => true,
        Action::Call { callee, usage: Usage::Passed, .. } => {
            !(is_decided && callee.root == Root::Variable) && seen.insert(callee)
        }
        Action::Call { callee, usage: Usage::Read | Usage::Kept, .. } => {
            !(is_decided && callee.root == Root::Unknown)
        }
        _ => true,
    });
    let mut kept = kept.collect::<Vec<bool>>().into_iter();
    sites.retain(|_| kept.next().unwrap_or(true));
    sites.shrink_to_fit();
    sites
}
