//! The signs that a test with no check was meant to have one.
//!
//! A title cannot tell such a test from one that only must not crash, so no title is a sign.

use goesred_grammars::{CallStyle, Kind, Node, Span};

use super::Walker;
use super::parts::{Input, Lookup};
use super::unit::Unit;
use crate::guesses::naming;
use crate::model::{Action, Delivery, Grounds, Remains, Sign, Site, Usage};
use crate::vocabulary::Meaning;

const MOST_COMMENTS: usize = 256;

impl Walker<'_> {
    /// The plainest sign in `body`, which is that of the present function.
    pub(super) fn remains_of_a_check(&self, body: &[Node]) -> Option<Remains> {
        let body = match body {
            [Node { kind: Kind::Function(callback), .. }] => callback.body.statements(),
            _ => body,
        };
        let last = last_step(body.last()?);
        self.unit
            .handler_for_everything(last)
            .or_else(|| self.check_in_comment())
            .or_else(|| body.iter().find_map(|node| self.lookup().printed_failure(node, false)))
            .or_else(|| self.unread_result(last))
    }

    fn check_in_comment(&self) -> Option<Remains> {
        let function = self.facts.functions[self.unit.id].span;
        let first = self.input.comments.partition_point(|comment| comment.start < function.start);
        for &span in self.input.comments[first..].iter().take(MOST_COMMENTS) {
            if span.start >= function.end && !self.input.continues_body(function, span) {
                break;
            }
            if let Some(guess) = self.input.guesses.check_in_comment(span.of(self.input.text)) {
                return Some(Remains {
                    sign: Sign::CheckInComment,
                    span,
                    grounds: Grounds::Guess(guess),
                });
            }
        }
        None
    }

    /// A last step that names the result of a call. A name that starts with `_` says that it is not wanted.
    fn unread_result(&self, step: &Node) -> Option<Remains> {
        let Kind::Binding(binding) = &step.kind else { return None };
        let mut value = &binding.value;
        while let Kind::Await(inner) | Kind::Propagate(inner) = &value.kind {
            value = inner;
        }
        let Kind::Call(call) = &value.kind else { return None };
        // Some languages cannot make an object without naming it.
        let name = call.callee.last_name().unwrap_or_default();
        let is_made = call.style == CallStyle::Construct
            || naming::is_constructor(name, self.input.semantics.types_are_called);
        let is_local = binding.declares || self.input.semantics.assignment_declares;
        let mut names = binding.targets.iter().map(|target| target.name.as_str());
        let is_unread = names.any(|name| {
            !name.starts_with('_')
                && !naming::has_word(name, &["unused", "ignored", "ignore"])
                && self.unit.occurrences(name).mentions == 0
        });
        let remains =
            Remains { sign: Sign::UnreadResult, span: step.span, grounds: Grounds::Proof };
        (is_local && is_unread && !is_made).then_some(remains)
    }
}

impl Unit<'_> {
    /// A handler that drops every error of the last calls, or of most, so that not even a crash shows.
    fn handler_for_everything(&self, last_step: &Node) -> Option<Remains> {
        let is_call = |site: &&Site| matches!(site.action, Action::Call { usage, .. } if !matches!(usage, Usage::Passed | Usage::Decorator));
        let dropped_by = |site: &Site| {
            let mut catches = site.catches.iter();
            catches.find(|catch| catch.stops(Delivery::Error) && !catch.skips).copied()
        };
        let calls = Vec::from_iter(self.sites.iter().filter(is_call));
        let covered = calls.iter().filter(|call| dropped_by(call).is_some()).count();
        // What follows in a `finally` only tidies up.
        let is_tidying = |call: &Site| matches!(&last_step.kind, Kind::Try(attempt) if attempt.finally.span.contains(call.span));
        let last = dropped_by(calls.iter().rfind(|call| !is_tidying(call))?);
        let first = calls.iter().find_map(|call| dropped_by(call));
        let catch = last.or(first.filter(|_| covered * 2 >= calls.len()))?;
        // A call that captures a failure, as `catch_unwind(…)` does, is there to provoke one.
        let is_capture =
            calls.iter().any(|call| catch.span.contains(call.span) && dropped_by(call).is_some());
        let remains =
            Remains { sign: Sign::HandlerForEverything, span: catch.span, grounds: catch.grounds };
        (!is_capture).then_some(remains)
    }
}

impl Input<'_> {
    /// Where no bracket ends a function, the comments under it that are indented further are its own.
    fn continues_body(&self, function: Span, comment: Span) -> bool {
        let column = |at: u32| {
            self.text[..at as usize]
                .bytes()
                .rev()
                .take_while(|byte| matches!(byte, b' ' | b'\t'))
                .count()
        };
        let between = Span { start: function.end, end: comment.start }.of(self.text);
        between.lines().all(|line| line.trim().is_empty() || line.trim_start().starts_with('#'))
            && column(comment.start) > column(function.start)
    }
}

impl Lookup<'_, '_> {
    /// A message about a failure that a branch or a handler only prints.
    fn printed_failure(&self, node: &Node, is_conditional: bool) -> Option<Remains> {
        match &node.kind {
            Kind::Call(call)
                if is_conditional && self.meaning_of(&call.callee) == Some(Meaning::Log) =>
            {
                let message = match &call.arguments.first()?.value.kind {
                    Kind::Template { text, .. } => text.as_str(),
                    _ => call.arguments[0].value.as_text()?,
                };
                let grounds = Grounds::Guess(self.input.guesses.reports_failure(message)?);
                Some(Remains { sign: Sign::PrintedFailure, span: node.span, grounds })
            }
            // A callback that prints may be a logger that the product is given.
            Kind::Function(_) | Kind::Class(_) => None,
            kind => {
                let is_conditional =
                    is_conditional || matches!(kind, Kind::Branch { .. } | Kind::Try(_));
                let mut found = None;
                node.each_child(&mut |child| {
                    found = found.or_else(|| self.printed_failure(child, is_conditional));
                });
                found
            }
        }
    }
}

/// The statement that a body ends with, inside any `with` or loop.
fn last_step(node: &Node) -> &Node {
    let inner = match &node.kind {
        Kind::Block { statements, .. } | Kind::Group(statements) => {
            statements.iter().rfind(|statement| !statement.is_nothing())
        }
        Kind::With { body, .. } => Some(&**body),
        Kind::Loop(each) => Some(&each.body),
        _ => None,
    };
    inner.map_or(node, last_step)
}
