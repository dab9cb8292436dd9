//! Answers in the model's own terms: atoms, relations, states and traces.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use smallvec::SmallVec;

use crate::model::{LocalId, RecordId, SigId, Stored, TransitionId};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Atom {
    /// One of the atoms of a top-level signature; in a matrix, the cell counted row by row.
    Object {
        root: SigId,
        index: u32,
    },
    Int(i128),
    Bool(bool),
    Str(Arc<str>),
    Record(RecordId, Arc<[Relation]>),
}

pub type Tuple = SmallVec<Atom, 2>;
pub type Relation = BTreeSet<Tuple>;

/// The size of a matrix, and its picture if it has one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grid {
    pub sizes: Vec<u32>,
    /// One character for each cell, row by row.
    pub picture: Option<Vec<char>>,
}

/// What a command fixes before any search.
#[derive(Clone, Debug, Default)]
pub struct World {
    pub scope: crate::scope::Scope,
    /// The atoms of `String`.
    pub strings: Vec<Arc<str>>,
    pub grids: BTreeMap<SigId, Grid>,
    pub exact_ints: bool,
}

/// The value of every signature, field, unknown constant and variable. Names defined by an
/// expression (`const N = e`, `field = e`) are left out. States share the values that do not change.
pub type State = BTreeMap<Stored, Arc<Relation>>;

/// How one state leads to the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Transition(TransitionId, Vec<Relation>),
    /// A deadlocked state repeats. It is not a move.
    Stutter,
    /// A step of a model without transitions.
    Free,
}

/// An instance (one state), a finite path or a lasso.
#[derive(Clone, Debug)]
pub struct Trace {
    pub world: Arc<World>,
    pub states: Vec<State>,
    /// `steps[i]` leaves `states[i]`. Only a lasso has one for the last state.
    pub steps: Vec<Step>,
    /// The state that follows the last one.
    pub loop_to: Option<usize>,
    /// If the trace goes on to demonstrate a `can`, `must` or `force`: the state where that starts.
    pub goal_at: Option<usize>,
    /// Values that the back end chose for quantified names. A name may occur many times. They are
    /// hints for the evaluator and for the reader, and are no part of the instance.
    pub witnesses: Vec<(LocalId, Relation)>,
}
