//! Assertions whose failure would be taken for the exception that a test expects.

use goesred_grammars::{Call, Kind, Node, Span};

use super::Reader;
use crate::model::{Action, Root};
use crate::vocabulary::{Meaning, Modifier};

/// Helpers that call helpers deeper than this are left to the run.
const DEEPEST_HELPER: usize = 4;

/// Whether a check of this name passes when its block throws. One that expects a warning or a log
/// line lets a failure through.
fn expects_throw(name: &str) -> bool {
    let name = name.to_lowercase();
    ["raise", "throw", "reject", "panic", "exception", "fails", "intercept"]
        .iter()
        .any(|word| name.contains(word))
}

fn negates(name: &str) -> bool {
    let name = name.to_lowercase();
    name.contains("not") || name.contains("nothrow") || name.contains("noexception")
}

impl Reader<'_> {
    /// The assertions, and the calls of helpers that assert, in what `node` expects to throw.
    pub(super) fn assertions_expected_to_throw(&self, node: &Node) -> Vec<Span> {
        let blocks = match &node.kind {
            Kind::With { manager, body, .. } if self.is_expectation(manager) => vec![&**body],
            Kind::Function(function)
                if function.attributes.iter().any(|it| self.is_expectation(it)) =>
            {
                vec![&function.body]
            }
            Kind::Call(call) if self.trace.assertions.contains(&node.span) => self.thrower(call),
            _ => Vec::new(),
        };
        let mut found = Vec::new();
        for block in blocks {
            let inside = |it: &&Span| block.span.contains(**it) && **it != node.span;
            found.extend(self.trace.assertions.iter().filter(inside));
            found.extend(self.own_failure(block));
            block.any(&mut |inner| {
                found.extend(self.is_asserting_helper(inner).then_some(inner.span));
                false
            });
        }
        found
    }

    /// An assertion that is itself handed over to be run, or a throw that the block always reaches.
    fn own_failure(&self, block: &Node) -> Option<Span> {
        let statements = match &block.kind {
            Kind::Name(_) | Kind::Member { .. } => {
                let meaning = self.meaning(&self.reference(block)?)?;
                return (meaning.is_check() && meaning != Meaning::Inspect).then_some(block.span);
            }
            Kind::Function(function) => function.body.statements(),
            _ => block.statements(),
        };
        statements.iter().find(|it| matches!(it.kind, Kind::Throw(_))).map(|it| it.span)
    }

    /// Whether a context manager or an attribute expects an exception.
    fn is_expectation(&self, node: &Node) -> bool {
        let (callee, arguments) = match &node.kind {
            Kind::Call(call) => (&call.callee, &call.arguments[..]),
            _ => (node, &[][..]),
        };
        let mut options = arguments.iter().filter_map(|it| self.dialect.option(it.label.as_ref()?));
        let is_named = self.reference(callee).is_some_and(|reference| {
            let reference = reference.callee().unwrap_or(reference);
            matches!(self.meaning(&reference), Some(Meaning::Raises | Meaning::Throws))
                && expects_throw(reference.name())
                && !negates(reference.name())
        });
        is_named || options.any(|option| option == Modifier::Raises)
    }

    /// The code that a check such as `throws(f)` or `expect(f).toThrow()` expects to throw.
    fn thrower<'n>(&self, outermost: &'n Call) -> Vec<&'n Node> {
        let (mut first, mut step, mut names) = (outermost, &outermost.callee, Vec::new());
        loop {
            match &step.kind {
                Kind::Member { object, name, .. } => {
                    names.push(name.as_str());
                    step = object;
                }
                Kind::Call(call) => (first, step) = (call, &call.callee),
                _ => break names.extend(step.as_name()),
            }
        }
        if !std::ptr::eq(first, outermost)
            && !names.iter().any(|it| it.starts_with("to") && it.len() > 2)
        {
            // The matcher may be an argument, as in `.to raise_error`.
            names.extend(outermost.arguments.first().and_then(|it| it.value.last_name()));
        }
        if !names.iter().any(|it| expects_throw(it)) || names.iter().any(|it| negates(it)) {
            return Vec::new();
        }
        // A later closure with a parameter is given the exception, and is there to assert.
        let runs = |(position, value): &(usize, &Node)| match &value.kind {
            Kind::Function(function) => *position == 0 || function.parameters.is_empty(),
            _ => *position == 0 || !self.is_given_callback(first),
        };
        let arguments = first.arguments.iter().map(|it| &it.value).enumerate();
        arguments.filter(runs).map(|(_, value)| value).collect()
    }

    /// Whether the first argument is the code to run, so that the later ones describe its failure.
    fn is_given_callback(&self, call: &Call) -> bool {
        call.arguments.first().is_some_and(|it| {
            matches!(it.value.kind, Kind::Function(_) | Kind::Call(_))
                || self.reference(&it.value).is_some_and(|it| matches!(it.root, Root::Function(_)))
        })
    }

    fn is_asserting_helper(&self, node: &Node) -> bool {
        let is_name = matches!(node.kind, Kind::Name(_) | Kind::Member { .. });
        let reference = self.reference(node).filter(|it| is_name && it.callee().is_none());
        reference.is_some_and(|it| {
            matches!(it.root, Root::Function(_) | Root::This)
                && self.asserts(it.name(), DEEPEST_HELPER)
        })
    }

    /// Whether a function of this file by this name asserts, itself or through another.
    fn asserts(&self, name: &str, depth: usize) -> bool {
        let mut functions = self.facts.functions.iter().filter(|it| it.name == name);
        functions.any(|function| {
            let mut callees = function.sites.iter().filter_map(|site| match &site.action {
                Action::Call { callee, .. } => Some(callee),
                _ => None,
            });
            self.trace.assertions.iter().any(|it| function.span.contains(*it))
                || (depth > 0
                    && callees.any(|it| {
                        matches!(it.root, Root::Function(_) | Root::This)
                            && self.asserts(it.name(), depth - 1)
                    }))
        })
    }
}
