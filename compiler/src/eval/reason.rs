//! Explanations as data: why a formula has its value on a trace.

use std::sync::Arc;

use crate::Span;
use crate::instance::Relation;

/// A formula's value in one state, and the parts that give it that value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    pub span: Span,
    pub holds: bool,
    /// An index into the trace's states.
    pub state: usize,
    /// The names that this quantifier, call or `let` binds for its parts.
    pub bindings: Vec<(Arc<str>, Relation)>,
    /// The values that this formula compares or tests.
    pub operands: Vec<(Span, Relation)>,
    pub note: Option<Note>,
    /// The main cause comes first.
    pub because: Vec<Reason>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    /// What is awaited does not come, from this state on or within its bound.
    Never,
    /// The number of values that satisfy a quantifier's body.
    Count(usize),
    /// The tuples on the left of `in` that are not on the right.
    Outside(Relation),
    /// The tuples that only one side of `=` has.
    Differ { left: Relation, right: Relation },
    /// No run from here has the property: so many states can still be reached, and so many of them
    /// are deadlocks.
    Trap { states: usize, deadlocks: usize },
}

impl Reason {
    /// This reason, its main cause, and so on down to the smallest part.
    pub fn chain(&self) -> impl Iterator<Item = &Reason> {
        std::iter::successors(Some(self), |reason| reason.because.first())
    }

    pub fn smallest(&self) -> &Reason {
        self.chain().last().unwrap_or(self)
    }
}
