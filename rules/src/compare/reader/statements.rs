//! Walks statements, and turns those that the judge found to be checks into claims.

use std::ops::Range;

use goesred_grammars::{
    Binding, Call, Function, Kind, Literal, Loop, Node, Part as Piece, Span, Target, Try,
};

use super::{MOST_STEPS, Reader};
use crate::compare::account::{Check, Guard, Row};
use crate::compare::claims::{Claim, Claims, Demand};
use crate::compare::term::{Alias, Code, Head, Part, Term};
use crate::model::{CheckReport, Grounds, Place, Provenance};
use crate::vocabulary::COMMON;

/// The way to one check.
#[derive(Clone, Copy)]
pub(super) struct Route<'t> {
    /// The calls that are still to be followed.
    via: &'t [Place],
    pub check: &'t CheckReport,
}

/// The innermost condition around a statement.
#[derive(Clone)]
pub(super) struct Branch<'t> {
    /// What is true there.
    pub holds: Term<'t>,
    pub span: Span,
    /// How many guards stand outside it.
    pub outer_guards: usize,
}

/// An assignment to a field or an element, by the digests of both sides.
pub(super) struct Store {
    place: u64,
    value: u64,
    /// How many statements with an effect had run by its end.
    effects: usize,
}

impl Store {
    /// Whether it is all that `claim` looks at, when so many statements have had an effect.
    pub fn answers(&self, claim: &Claim, effects: usize) -> bool {
        self.effects == effects
            && self.place == claim.subject.value
            && claim.expected.as_ref().is_some_and(|expected| expected.value == self.value)
    }
}

impl<'t> Route<'t> {
    pub fn of(check: &'t CheckReport) -> Route<'t> {
        Route { via: &check.via, check }
    }

    fn next(&self) -> &'t Place {
        self.via.first().unwrap_or(&self.check.place)
    }
}

impl<'t> Reader<'t> {
    fn leads_into(&self, route: &Route, span: Span) -> bool {
        span.contains(route.next().span) && route.next().path == self.source.path
    }

    pub(super) fn has_route_in(&self, span: Span) -> bool {
        self.routes.iter().any(|route| self.leads_into(route, span))
    }

    fn take_routes(&mut self, wanted: impl Fn(&Self, &Route) -> bool) -> Vec<Route<'t>> {
        if !self.routes.iter().any(|it| wanted(self, it)) {
            return Vec::new();
        }
        let (taken, left) =
            std::mem::take(&mut self.routes).into_iter().partition(|it| wanted(self, it));
        self.routes = left;
        taken
    }

    /// A function's body. Its early returns guard nothing after it, and its skips do.
    pub(super) fn body(&mut self, body: &'t Node) -> Term<'t> {
        let (outer, branch) = (self.guards.len(), self.branch.take());
        self.scope.define_functions(body.statements());
        let result = self.statement(body);
        let inner = self.guards.split_off(outer.min(self.guards.len()));
        self.guards.extend(inner.into_iter().filter(|it| self.account.guards[*it].skips));
        self.branch = branch;
        result
    }

    /// Walks a statement, and gives its value.
    pub(super) fn statement(&mut self, node: &'t Node) -> Term<'t> {
        let nothing = || Term::constant(Literal::Null);
        self.steps += 1;
        match &node.kind {
            _ if self.steps > MOST_STEPS => nothing(),
            Kind::Nothing | Kind::Class(_) | Kind::ImportAll(_) => nothing(),
            Kind::Function(function) if !function.name.is_empty() => nothing(),
            Kind::Block { statements, .. } | Kind::Group(statements) => {
                statements.iter().fold(nothing(), |_, statement| self.statement(statement))
            }
            Kind::Binding(binding) => self.binding(binding),
            Kind::Store { place, value } => self.store(place, value),
            Kind::Return(value) | Kind::Defer(value) | Kind::Spawn(value) => self.statement(value),
            Kind::Branch { condition, then, otherwise } => self.fork(condition, then, otherwise),
            Kind::Loop(each) => {
                let outer = self.guards.len();
                self.enter_loop(each, self.has_route_in(each.body.span));
                let result = self.statement(&each.body);
                self.guards.truncate(outer);
                result
            }
            Kind::Try(attempt) => self.attempt(attempt),
            Kind::With { manager, targets, body } => {
                let value = self.statement(manager);
                // `with raises(AssertionError):` turns the checks in it round.
                let mut is_failure = |term: &Term| term.name() == Some("AssertionError");
                if value.any(&mut is_failure) && self.has_route_in(body.span) {
                    self.account.must_fail = Some(self.site(manager.span));
                }
                self.bind_targets(targets, &value);
                self.statement(body)
            }
            Kind::Switch { subject, arms } => {
                self.statement(subject);
                // Which arm runs is not modelled, so none guards what follows.
                arms.iter().fold(nothing(), |_, arm| self.body(arm))
            }
            _ => {
                let term = self.leaf(node);
                self.note_sorting(&term);
                term
            }
        }
    }

    /// After `steps.sort()` or `sort.Ints(steps)`, the variable holds `sorted(steps)`.
    fn note_sorting(&mut self, statement: &Term<'t>) {
        let Some(callee) = statement.operands().next().filter(|_| statement.head == Head::Call)
        else {
            return;
        };
        let owner = callee.operands().next().filter(|_| matches!(callee.head, Head::Member(_)));
        let mut names = [Some(callee), owner].into_iter().flatten().filter_map(Term::name);
        if !names.any(|name| COMMON.operands.sorts.has(name)) {
            return;
        }
        for variable in owner.into_iter().chain(statement.operands().nth(1)) {
            if let Head::Alias(name, Alias::Variable { .. }) = variable.head {
                let sorted = Term::of(Head::Name("sorted"), [], "sorted");
                return self
                    .scope
                    .bind(name, Term::of(Head::Call, [sorted, variable.clone()], statement.code));
            }
        }
    }

    fn leaf(&mut self, node: &'t Node) -> Term<'t> {
        let checks_before = self.account.checks.len();
        let term = match &node.kind {
            Kind::Assert(inner) | Kind::Throw(inner) => self.term(inner),
            _ => self.term(node),
        };
        let routes = self.take_routes(|reader, route| {
            route.via.is_empty() && reader.leads_into(route, node.span)
        });
        self.marks_within(node.span, &term);
        if !self.add_checks(node, &term, &routes) {
            self.scope.effects += usize::from(self.account.checks.len() == checks_before);
        }
        term
    }

    fn binding(&mut self, binding: &'t Binding) -> Term<'t> {
        if let Some(module) = imported_module(binding) {
            for Target { name: alias, part, .. } in &binding.targets {
                // It is known by its own name, whatever this file calls it.
                let name = match (part, &binding.value.kind) {
                    (Piece::Field(name), _) | (_, Kind::Member { name, .. })
                        if name != "default" =>
                    {
                        name
                    }
                    _ => alias,
                };
                self.scope.bind(alias, Term::of(Head::Import { name, module }, [], name.as_str()));
            }
            return Term::constant(Literal::Null);
        }
        if let (Kind::Function(function), [target]) = (&binding.value.kind, &binding.targets[..])
            && !self.has_route_in(binding.value.span)
        {
            self.scope.define(&target.name, function);
            return Term::constant(Literal::Null);
        }
        let effects = self.scope.effects;
        let value = match binding.value.kind {
            Kind::Branch { .. } => self.term(&binding.value),
            _ => self.leaf(&binding.value),
        };
        self.scope.effects = effects;
        // What is declared empty is filled in later, by means that are not followed.
        let is_empty = value.is_nothing() || binding.value.is_nothing();
        match &binding.targets[..] {
            [target] if is_empty && !is_expectation(&target.name) => {
                self.scope.bind(
                    &target.name,
                    Term::of(Head::Name(&target.name), [], target.name.as_str()),
                );
            }
            targets => self.bind_targets(targets, &value),
        }
        value
    }

    pub(super) fn bind_targets(&mut self, targets: &'t [Target], value: &Term<'t>) {
        for (position, target) in targets.iter().enumerate() {
            let term = match &target.part {
                Piece::Whole => value.clone(),
                Piece::Field(name) => value.member(name),
                Piece::Item(index) => value.member(&position.max(*index).to_string()),
            };
            self.scope.bind(&target.name, term);
        }
    }

    fn store(&mut self, place: &'t Node, value: &'t Node) -> Term<'t> {
        let term = self.leaf(value);
        match &place.kind {
            Kind::Member { object, name, .. } if matches!(object.kind, Kind::This) => {
                self.scope.bind(name, term.clone())
            }
            Kind::Member { name, .. } if term.head == Head::Closure || name == "return_value" => {
                let replaced = self.term(place);
                self.add_double([&replaced], None, place.span.to(value.span));
            }
            _ if !self.routes.is_empty() => {
                let (place, effects) = (self.term(place).value, self.scope.effects);
                self.last_store = Some(Store { place, value: term.value, effects });
            }
            _ => {}
        }
        term
    }

    fn fork(&mut self, condition: &'t Node, then: &'t Node, otherwise: &'t Node) -> Term<'t> {
        let effects = self.scope.effects;
        // The condition of a `guard` or a `let … else` spans its arm too.
        let in_arms = self.take_routes(|reader, route| {
            then.statements().iter().any(|statement| reader.leads_into(route, statement.span))
        });
        let term = self.leaf(condition);
        self.routes.extend(in_arms);
        self.scope.effects = effects;
        let (checks_then, checks_otherwise) = (
            self.has_route_in(then.span),
            !otherwise.is_nothing() && self.has_route_in(otherwise.span),
        );
        let guards_before = self.account.guards.len();
        // Where both ways check, neither is a way round the checks.
        let value = self.arm(term.clone(), condition.span, then, checks_then && !checks_otherwise);
        self.arm(term.negated(), condition.span, otherwise, checks_otherwise && !checks_then);

        let leaves = |arm: &Node| {
            arm.statements()
                .last()
                .is_some_and(|it| matches!(it.kind, Kind::Return(_) | Kind::Jump))
        };
        let has_skipped = self.account.guards[guards_before..].iter().any(|it| it.skips);
        match (checks_then || checks_otherwise || has_skipped, leaves(then), leaves(otherwise)) {
            (false, true, false) => self.guard(Some(term.negated()), condition.span, false),
            (false, false, true) => self.guard(Some(term), condition.span, false),
            // `if got != want { t.Log(…) }`. A branch that sets a flag may fail the test later.
            (false, false, false) if !then.any(&mut is_assignment) => {
                let mut claims = Claims::default();
                claims.condition(&term, false);
                let site = self.site(condition.span.to(then.span));
                self.account.idle.extend(claims.0.into_iter().map(|claim| Check {
                    claim,
                    site,
                    call: self.call,
                    guards: Vec::new(),
                    from: Provenance::Unknown,
                    leniences: Default::default(),
                    is_prearranged: false,
                    grounds: Grounds::Proof,
                }));
            }
            _ => {}
        }
        value
    }

    /// Walks `arm`, which runs if `holds`.
    pub(super) fn arm(
        &mut self,
        holds: Term<'t>,
        span: Span,
        arm: &'t Node,
        is_guard: bool,
    ) -> Term<'t> {
        let outer_guards = self.guards.len();
        if is_guard {
            self.guard(Some(holds.clone()), span, false);
        }
        let outer = self.branch.replace(Branch { holds, span, outer_guards });
        let value = self.statement(arm);
        self.branch = outer;
        let inner = self.guards.split_off(outer_guards.min(self.guards.len()));
        self.guards.extend(inner.into_iter().filter(|it| self.account.guards[*it].skips));
        value
    }

    pub(super) fn guard(&mut self, condition: Option<Term<'t>>, span: Span, skips: bool) {
        self.guards.push(self.account.guards.len());
        let on_ci = condition.as_ref().and_then(|condition| self.on_ci(condition));
        let off_on_ci = on_ci.filter(|(holds, _)| !holds).map(|(_, grounds)| grounds);
        self.account.guards.push(Guard { condition, site: self.site(span), skips, off_on_ci });
    }

    fn attempt(&mut self, attempt: &'t Try) -> Term<'t> {
        let holds_checks = self.has_route_in(attempt.body.span);
        let first_check = self.account.checks.len();
        let value = self.statement(&attempt.body);
        let tried = first_check..self.account.checks.len();
        for handler in &attempt.handlers {
            let first_fallback = self.account.checks.len();
            let (guards_before, outer) = (self.account.guards.len(), self.branch.take());
            let site = self.site(handler.span);
            let heading = Term::of(Head::Other, [], site.text.lines().next().unwrap_or_default());
            self.arm(heading, handler.span, &handler.body, false);
            self.branch = outer;
            let catches_checks = holds_checks
                && (handler.types.is_empty()
                    || ["Assertion", "Exception:", "Throwable"]
                        .iter()
                        .any(|it| site.text.contains(it)));
            for skip in self.account.guards[guards_before..]
                .iter_mut()
                .filter(|it| it.skips && catches_checks)
            {
                skip.condition = None;
            }
            if catches_checks && !handler.body.any(&mut |node| matches!(node.kind, Kind::Throw(_)))
            {
                self.fall_back(tried.clone(), first_fallback);
            }
        }
        self.statement(&attempt.otherwise);
        self.statement(&attempt.finally);
        value
    }

    /// A check whose failure leads to another of the same value is only one way to pass.
    fn fall_back(&mut self, tried: Range<usize>, first_fallback: usize) {
        let (earlier, fallbacks) = self.account.checks.split_at_mut(first_fallback);
        for Check { claim, .. } in &mut earlier[tried] {
            if fallbacks.iter().any(|other| other.claim.subject.is_same(&claim.subject)) {
                claim.demand = Demand::Either;
            }
        }
    }

    pub(super) fn enter_loop(&mut self, each: &'t Loop, holds_checks: bool) {
        let source = self.term(&each.source);
        let is_table = source.is_collection() && !source.is_nothing();
        if is_table && holds_checks {
            self.add_rows(&source);
        }
        for Target { name, .. } in &each.targets {
            let element = match is_table {
                true => Term::of(
                    Head::Cell,
                    [Term::of(Head::Name(name), [], name.as_str())],
                    name.as_str(),
                ),
                false => source.member("*"),
            };
            self.scope.bind(name, element);
        }
    }

    pub(super) fn add_rows(&mut self, table: &Term<'t>) {
        for part in table.bare().parts.iter().filter(|_| table.is_collection()) {
            self.add_row(&part.term);
        }
    }

    pub(super) fn add_row(&mut self, term: &Term<'t>) {
        self.account.rows.push(Row { term: term.clone(), site: term.code });
    }

    /// Follows the routes that lead through `call`, and says whether there are any.
    pub(super) fn follow(
        &mut self,
        call: &'t Call,
        arguments: &[Part<'t>],
        site: Code<'t>,
    ) -> bool {
        let mut routes = self.take_routes(|reader, route| {
            !route.via.is_empty() && reader.leads_into(route, site.span)
        });
        routes.iter_mut().for_each(|route| route.via = &route.via[1..]);
        let is_followed = !routes.is_empty();
        let outer = self.call;
        self.call = outer.or(Some(site));
        self.enter(routes, call.callee.last_name(), arguments);
        self.call = outer;
        is_followed
    }

    /// Follows the routes that start outside the test's own statements, as in a hook.
    pub(super) fn follow_the_rest(&mut self) {
        let mut routes = std::mem::take(&mut self.routes);
        // A fixture or a property is reached with no call to hand arguments over.
        routes.iter_mut().for_each(|route| route.via = &[]);
        self.enter(routes, None, &[]);
    }

    /// Walks the functions that `routes` lead into.
    fn enter(&mut self, mut routes: Vec<Route<'t>>, name: Option<&str>, arguments: &[Part<'t>]) {
        while let Some(next) = routes.first().map(Route::next) {
            let source = self.sources.get(&next.path);
            let function = source.and_then(|it| enclosing(&it.tree.statements, next.span, name));
            let (Some(source), Some((function, span))) = (source, function) else {
                routes.remove(0);
                continue;
            };
            let (inside, others) = routes
                .into_iter()
                .partition(|it| it.next().path == next.path && span.contains(it.next().span));
            routes = others;
            let is_elsewhere = source.path != self.source.path;
            let outer_scope = is_elsewhere.then(|| std::mem::take(&mut self.scope));
            let outer = (
                std::mem::replace(&mut self.source, source),
                std::mem::replace(&mut self.routes, inside),
                self.scope.mark(),
            );
            self.bind_parameters(function, arguments);
            self.body(&function.body);
            self.scope.roll_back(outer.2);
            (self.source, self.routes) = (outer.0, outer.1);
            outer_scope.into_iter().for_each(|it| self.scope = it);
        }
    }
}

fn is_assignment(node: &Node) -> bool {
    matches!(node.kind, Kind::Binding(_) | Kind::Store { .. })
}

fn is_expectation(name: &str) -> bool {
    ["want", "expect"].iter().any(|it| name.to_lowercase().contains(it))
}

/// The function around `span`: the one called `name`, or else the innermost that has a name, or
/// else the innermost.
fn enclosing<'t>(
    statements: &'t [Node],
    span: Span,
    name: Option<&str>,
) -> Option<(&'t Function, Span)> {
    let first = statements
        .partition_point(|it| it.span.end < span.end)
        .min(statements.len().checked_sub(1)?);
    let mut node = Some(&statements[first])
        .filter(|it| it.span.contains(span))
        .or_else(|| statements.iter().find(|it| it.span.contains(span)));
    let (mut best, mut bound_name) = (None, "");
    while let Some(outer) = node.take() {
        if let Kind::Function(function) = &outer.kind {
            let own = if function.name.is_empty() { bound_name } else { &function.name };
            let rank = (name == Some(own), !own.is_empty());
            if best.is_none_or(|(best_rank, _)| rank >= best_rank) {
                best = Some((rank, (&**function, outer.span)));
            }
        }
        bound_name = match &outer.kind {
            Kind::Binding(binding) => binding.targets.first().map_or("", |it| &it.name),
            _ => "",
        };
        outer.each_child(&mut |child| node = node.or(child.span.contains(span).then_some(child)));
    }
    best.map(|(_, function)| function)
}

/// The module that a binding takes its value from, if it is an import.
fn imported_module(binding: &Binding) -> Option<&str> {
    let mut value = &binding.value;
    loop {
        match &value.kind {
            Kind::Member { object, .. } => value = object,
            Kind::Module(module) => return Some(module),
            _ => return None,
        }
    }
}

pub(super) fn is_import(node: &Node) -> bool {
    match &node.kind {
        Kind::Group(statements) => statements.iter().all(is_import),
        Kind::Binding(binding) => imported_module(binding).is_some(),
        _ => false,
    }
}
