//! The parts of the walk. Only [`Walker`] evaluates code. Each other part has one job, and borrows
//! only the state that this job needs.

use goesred_grammars::{Span, Text};

use super::Walker;
use super::mock_table::Mocks;
use super::scope::Scopes;
use super::touches::Touches;
use super::trace::Trace;
use super::unit::Unit;
use crate::guesses::Guesses;
use crate::model::FileFacts;
use crate::vocabulary::{Dialect, Semantics};

/// The file and its language, which the walk never changes.
pub(super) struct Input<'t> {
    pub text: &'t str,
    pub comments: &'t [Span],
    pub dropped_names: &'t [Span],
    pub dialect: Dialect<'t>,
    pub semantics: &'t Semantics,
    pub guesses: Guesses,
}

/// Says what code would mean at the present place, without evaluating it.
#[derive(Clone, Copy)]
pub(super) struct Lookup<'w, 't> {
    pub input: &'t Input<'t>,
    pub facts: &'w FileFacts,
    pub scopes: &'w Scopes<'t>,
}

/// Fills in the trace, if there is one.
pub(super) struct Recorder<'w, 't> {
    pub input: &'t Input<'t>,
    pub lookup: Lookup<'w, 't>,
    pub trace: &'w mut Option<Trace>,
}

/// Notes what the present function touches.
pub(super) struct Toucher<'w, 't> {
    pub input: &'t Input<'t>,
    pub facts: &'w mut FileFacts,
    pub scopes: &'w mut Scopes<'t>,
    pub touches: &'w mut Touches,
    pub unit: &'w mut Unit<'t>,
}

/// Makes, stubs, calls and verifies mocks.
pub(super) struct Mocker<'w, 't> {
    pub input: &'t Input<'t>,
    pub facts: &'w FileFacts,
    pub scopes: &'w Scopes<'t>,
    pub replaced: &'w [(Text, usize)],
    pub real_calls: usize,
    pub mocks: &'w mut Mocks,
    pub unit: &'w mut Unit<'t>,
}

impl<'t> Walker<'t> {
    pub(super) fn lookup(&self) -> Lookup<'_, 't> {
        Lookup { input: self.input, facts: &self.facts, scopes: &self.scopes }
    }

    pub(super) fn recorder(&mut self) -> Recorder<'_, 't> {
        let Walker { input, facts, scopes, trace, .. } = self;
        Recorder { input, lookup: Lookup { input, facts, scopes }, trace }
    }

    pub(super) fn toucher(&mut self) -> Toucher<'_, 't> {
        let Walker { input, facts, scopes, touches, unit, .. } = self;
        Toucher { input, facts, scopes, touches, unit }
    }

    pub(super) fn mocker(&mut self) -> Mocker<'_, 't> {
        let Walker { input, facts, scopes, replaced, real_calls, mocks, unit, .. } = self;
        Mocker { input, facts, scopes, replaced, real_calls: *real_calls, mocks, unit }
    }
}
