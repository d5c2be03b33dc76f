//! Turns expressions into terms.

use crate::vocabulary::COMMON;
use goesred_grammars::{Argument, Call, CallStyle, Function, Kind, Literal, Node, Operator, Span};

use super::{MOST_STEPS, Reader};
use crate::compare::claims::{CALLS, LENGTH};
use crate::compare::term::{Alias, Code, Head, Part, Term};

/// A function of the test's own file is followed for its result through so many others.
const DEEPEST_FUNCTION: usize = 3;

impl<'t> Reader<'t> {
    pub(super) fn term(&mut self, node: &'t Node) -> Term<'t> {
        let term = self.read_term(node);
        self.terms.insert((&self.source.path, node.span), term.clone());
        term
    }

    fn read_term(&mut self, node: &'t Node) -> Term<'t> {
        let code = self.site(node.span);
        self.steps += 1;
        let leaf = |head| Term::of(head, [], code);
        match &node.kind {
            _ if self.steps > MOST_STEPS => leaf(Head::This),
            Kind::Nothing => Term::constant(Literal::Null),
            Kind::Literal(literal) => {
                let constant = leaf(Head::Constant(literal.clone()));
                // What stands around the tests is copied for each of them.
                if !self.routes.is_empty() || !self.account.checks.is_empty() {
                    self.account.constants.insert(constant.value);
                }
                constant
            }
            Kind::Name(name) => {
                self.scope.value(name, code).unwrap_or_else(|| leaf(Head::Name(name)))
            }
            Kind::This | Kind::Super => leaf(Head::This),
            Kind::Member { object, name, .. } => {
                let field = matches!(object.kind, Kind::This)
                    .then(|| self.scope.value(name, code))
                    .flatten();
                field.unwrap_or_else(|| member(self.term(object), name, code))
            }
            Kind::Await(inner) | Kind::Propagate(inner) => self.term(inner),
            Kind::Call(call) => self.call_term(call, code),
            Kind::Collection(items) => {
                Term::new(Head::Collection, self.items(items, code.text), code)
            }
            Kind::Operator { operator, operands } => self.operation(*operator, operands, node.span),
            Kind::Function(function) => {
                let mark = self.scope.mark();
                self.bind_cells(function);
                let result = self.body(&function.body);
                // What it assigns outlives it, unless it has parameters to forget.
                if !function.parameters.is_empty() {
                    self.scope.roll_back(mark);
                }
                Term::of(Head::Closure, [result], code)
            }
            // Kotlin's `fare ?: 36` and C#'s `fare ?? 36`.
            Kind::Branch { condition, then, otherwise }
                if let Kind::Operator { operator: Operator::Present, operands } =
                    &condition.kind
                    && then.span == node.span
                    && matches!(otherwise.kind, Kind::Literal(_) | Kind::Name(_)) =>
            {
                let parts = [self.term(&operands[0]), self.term(otherwise)];
                Term::of(Head::Operation(Operator::Other, "??"), parts, code)
            }
            Kind::Block { .. }
            | Kind::Branch { .. }
            | Kind::Loop(_)
            | Kind::Try(_)
            | Kind::With { .. }
            | Kind::Switch { .. } => {
                let result = self.statement(node);
                Term::of(Head::Other, [result, leaf(Head::Other)], code)
            }
            // The text between a template's parts is part of its value.
            Kind::Template { text, parts } => {
                let parts: Vec<Term> = parts.iter().map(|it| self.term(it)).collect();
                let words = text.split(['{', '}']).step_by(2).collect::<String>();
                Term::of(
                    Head::Other,
                    [Term::constant(Literal::Text(words.into()))].into_iter().chain(parts),
                    code,
                )
            }
            _ => {
                let mut parts = Vec::new();
                node.each_child(&mut |child| parts.push(self.term(child)));
                Term::of(Head::Other, parts, code)
            }
        }
    }

    pub(super) fn arguments(&mut self, arguments: &'t [Argument]) -> Vec<Part<'t>> {
        arguments
            .iter()
            .map(|it| Part { label: it.label.clone(), term: self.term(&it.value) })
            .collect()
    }

    /// Some languages' maps come as pairs, whose keys are made labels here.
    fn items(&mut self, items: &'t [Argument], code: &str) -> Vec<Part<'t>> {
        let mut parts = self.arguments(items);
        for part in parts.iter_mut().filter(|it| it.label.is_none() && code.starts_with('{')) {
            let is_pair = part.term.head == Head::Collection
                && !part.term.code.text.starts_with(['{', '(', '[']);
            if let (true, [key, value]) = (is_pair, &part.term.parts[..])
                && let Some(key) = key.term.text()
            {
                *part = Part { label: Some(key.into()), term: value.term.clone() };
            }
        }
        parts
    }

    fn operation(&mut self, operator: Operator, operands: &'t [Node], span: Span) -> Term<'t> {
        let code = self.site(span);
        // The neutral tree does not say which of the rarer operators it is.
        let between = match operands {
            [left, right, ..] => Span { start: left.span.end, end: right.span.start },
            [only] => Span { start: span.start, end: only.span.start },
            [] => span,
        };
        let symbol = self
            .site(between)
            .text
            .trim_matches(|it: char| it.is_whitespace() || "()".contains(it));
        if let (Operator::And | Operator::Or, [left, right]) = (operator, operands)
            && self.has_route_in(right.span)
        {
            let condition = self.term(left);
            let holds = if operator == Operator::And { condition } else { condition.negated() };
            return self.arm(holds, left.span, right, true);
        }
        // `if let Ok(fare) = quote()`. A wrapper is read as what it holds.
        if let (Operator::Present, [Node { kind: Kind::Binding(binding), .. }]) =
            (operator, operands)
        {
            let value = self.term(&binding.value);
            let names: Vec<_> =
                binding.targets.iter().filter(|target| target.name != "_").collect();
            if let [only] = names[..] {
                self.scope.bind(&only.name, value.clone());
            }
            return Term::of(Head::Operation(operator, ""), [value], code);
        }
        let terms: Vec<Term> = operands.iter().map(|it| self.term(it)).collect();
        match (operator, &terms[..]) {
            (Operator::Borrow, [inner]) => inner.clone(),
            (Operator::Other, [inner]) if ["*", "!", ""].contains(&symbol) => inner.clone(),
            (Operator::Other | Operator::Subtract, [inner])
                if symbol == "-"
                    && let Some(number) = inner.number() =>
            {
                Term::of(Head::Constant(Literal::Number(-number)), [], code)
            }
            (Operator::Index, [object, key]) => element(object, key, code),
            _ => Term::of(Head::Operation(operator, symbol), terms, code),
        }
    }

    fn call_term(&mut self, call: &'t Call, code: Code<'t>) -> Term<'t> {
        let names = &COMMON.operands;
        let name = call.callee.last_name().unwrap_or_default();
        let own = match &call.callee.kind {
            Kind::Name(name) => self.scope.function(name),
            Kind::Member { object, name, .. } if matches!(object.kind, Kind::This) => {
                self.scope.function(name)
            }
            _ => None,
        };
        let callee = self.term(&call.callee);
        let receiver = matches!(callee.head, Head::Member(_)).then(|| callee.parts[0].term.clone());
        if let Some(table) = receiver.as_ref().filter(|_| COMMON.surroundings.loops.has(name))
            && call.arguments.iter().any(|it| self.has_route_in(it.value.span))
        {
            self.add_rows(table);
        }
        if let Some(value) = &receiver
            && let Some(result) = self.if_present(call, value)
        {
            return result;
        }
        let arguments = self.arguments(&call.arguments);
        let is_followed = self.follow(call, &arguments, code);
        if let Some(function) = own.filter(|_| !is_followed)
            && let Some(result) = self.result_of(function, &arguments)
        {
            return Term::of(Head::Alias(name, Alias::Function), [result], code);
        }
        if own.is_none() && call.style != CallStyle::Construct {
            self.account.calls.insert(name.into());
        }
        let is_namespace = receiver
            .as_ref()
            .is_none_or(|it| matches!(it.head, Head::Name(_) | Head::Import { .. }));
        match (&receiver, &arguments[..]) {
            (None, [only]) if names.lengths.has(name) => {
                Term::of(Head::Member(LENGTH.into()), [only.term.clone()], code)
            }
            (Some(_), []) if names.lengths.has(name) => callee,
            (None, [only]) if names.wrappers.has(name) => only.term.clone(),
            (Some(object), []) if names.unwrappers.has(name) => object.clone(),
            (Some(object), [key])
                if names.lookups.has(name)
                    && is_field(&key.term)
                    && !matches!(object.head, Head::Import { .. }) =>
            {
                element(object, &key.term, code)
            }
            // `new Set(steps)` is no set of one item.
            _ if is_namespace
                && names.collections.has(name)
                && call.style != CallStyle::Construct =>
            {
                Term::new(Head::Collection, arguments, code)
            }
            _ => {
                let head =
                    if call.style == CallStyle::Construct { Head::Construct } else { Head::Call };
                let term =
                    Term::new(head, [callee.into()].into_iter().chain(arguments).collect(), code);
                self.note_double(&term);
                // A mock that lasts for a block gives what that block does.
                let block = term
                    .parts
                    .last()
                    .filter(|it| it.term.head == Head::Closure && term.parts.len() > 3);
                block
                    .filter(|_| COMMON.doubles.replace.has(name))
                    .map_or(&term, |it| &it.term.parts[0].term)
                    .clone()
            }
        }
    }

    /// Reads `fare?.let { check(it) }` or `fare.ifPresent(…)` as the branch that it is.
    fn if_present(&mut self, call: &'t Call, value: &Term<'t>) -> Option<Term<'t>> {
        let Kind::Member { name, skips_null, .. } = &call.callee.kind else { return None };
        let [Argument { value: Node { kind: Kind::Function(closure), .. }, .. }] =
            &call.arguments[..]
        else {
            return None;
        };
        let is_optional = (*skips_null && name == "let") || COMMON.operands.if_present.has(name);
        if !is_optional || !self.has_route_in(closure.body.span) {
            return None;
        }
        let parameter = closure.parameters.iter().flatten().next();
        self.scope.bind(parameter.map_or("it", |target| &target.name), value.clone());
        let holds = Term::of(Head::Operation(Operator::Present, ""), [value.clone()], value.code);
        Some(self.arm(holds, call.callee.span, &closure.body, true))
    }

    /// What a function of this file gives for these arguments.
    pub(super) fn result_of(
        &mut self,
        function: &'t Function,
        arguments: &[Part<'t>],
    ) -> Option<Term<'t>> {
        if self.depth >= DEEPEST_FUNCTION {
            return None;
        }
        let (mark, routes) = (self.scope.mark(), std::mem::take(&mut self.routes));
        let effects = self.scope.effects;
        self.depth += 1;
        self.bind_parameters(function, arguments);
        let result = self.body(&function.body);
        self.depth -= 1;
        // Whether the call has an effect is for the statement that it stands in to say.
        self.scope.effects = effects;
        self.scope.roll_back(mark);
        self.routes = routes;
        let gives = match &function.body.kind {
            Kind::Block { statements, yields } => {
                *yields || statements.last().is_some_and(|it| matches!(it.kind, Kind::Return(_)))
            }
            _ => false,
        };
        gives.then_some(result)
    }

    pub(super) fn bind_parameters(&mut self, function: &'t Function, arguments: &[Part<'t>]) {
        let is_receiver = |targets: &&Vec<goesred_grammars::Target>| {
            targets.first().is_some_and(|it| Some(&it.name) == function.receiver.as_ref())
        };
        let mut positional = arguments.iter();
        for targets in function.parameters.iter().filter(|it| !is_receiver(it)) {
            let name = targets.first().map(|it| &it.name);
            let named = arguments.iter().find(|it| it.label.is_some() && it.label.as_ref() == name);
            // A label that names no parameter is one that only the caller sees, as in Swift.
            let names_another = |it: &&Part| {
                it.label.as_ref().is_some_and(|label| {
                    function.parameters.iter().flatten().any(|it| it.name == *label)
                })
            };
            match named.or(positional.next().filter(|it| !names_another(it))) {
                Some(argument) => self.bind_targets(targets, &argument.term),
                None => targets.iter().for_each(|it| {
                    self.scope.bind(&it.name, Term::of(Head::Name(&it.name), [], it.name.as_str()))
                }),
            }
        }
    }

    /// The parameters of a test or a callback come from a table if there is one, and are otherwise only names.
    pub(super) fn bind_cells(&mut self, function: &'t Function) {
        for target in function.parameters.iter().flatten() {
            let name = Term::of(Head::Name(&target.name), [], target.name.as_str());
            let is_cell = !self.account.rows.is_empty();
            let term =
                if is_cell { Term::of(Head::Cell, [name], target.name.as_str()) } else { name };
            self.scope.bind(&target.name, term);
        }
    }
}

/// `object.name`, with one spelling for a length and for what a mock has recorded.
fn member<'t>(object: Term<'t>, name: &str, code: Code<'t>) -> Term<'t> {
    let of = |object: Term<'t>, name: &str| Term::of(Head::Member(name.into()), [object], code);
    // Jest keeps its records in `send.mock`.
    let mock = || match &object.head {
        Head::Member(name) if name == "mock" => object.parts[0].term.clone(),
        _ => object.clone(),
    };
    let is_counted = |times: f64| {
        let sides = [of(of(mock(), CALLS), LENGTH), Term::constant(Literal::Number(times))];
        Term::of(Head::Operation(Operator::Equal, ""), sides, code)
    };
    let records = &COMMON.records;
    match () {
        () if COMMON.operands.lengths.has(name) => of(object, LENGTH),
        () if records.calls.has(name) => of(mock(), CALLS),
        () if records.count.has(name) => of(of(mock(), CALLS), LENGTH),
        () if records.once.has(name) => is_counted(1.0),
        () if records.twice.has(name) => is_counted(2.0),
        () if records.one_call.has(name) => of(of(mock(), CALLS), name),
        () => of(object, name),
    }
}

/// Whether a key is a field's name, and not a path or an address to request.
fn is_field(key: &Term) -> bool {
    key.number().is_some()
        || key.text().is_some_and(|it| it.chars().all(|it| it.is_alphanumeric() || it == '_'))
}

fn element<'t>(object: &Term<'t>, key: &Term<'t>, code: Code<'t>) -> Term<'t> {
    match key.text().map(String::from).or(key.number().map(|it| it.to_string())) {
        Some(name) => Term::of(Head::Member(name.into()), [object.clone()], code),
        None => Term::of(Head::Operation(Operator::Index, ""), [object.clone(), key.clone()], code),
    }
}
