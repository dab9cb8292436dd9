//! A plain evaluator over the typed model. It shares no code with lowering, and so can check it:
//! every trace is replayed here before it is shown.
//!
//! It also finds the steps of a state, explains why a formula has its value, and tells instances
//! apart up to the names of their atoms.

mod atoms;
mod branching;
mod budget;
mod canonical;
mod declarations;
mod domain;
mod env;
mod explain;
mod facts;
mod fault;
mod formula;
mod generate;
mod goal;
mod graph;
mod logic;
mod number;
mod path;
mod place;
mod quantifier;
mod query;
mod ranges;
mod reason;
mod region;
mod rel;
mod replay;
mod step;
mod straying;
mod temporal;
#[cfg(test)]
mod tests;
mod text;
mod traits;
mod value;
mod ways;

pub use canonical::{Canonical, canonical};
pub use query::{Successors, Value};
pub use reason::{Note, Reason};
pub use replay::{Claim, Fault, ReplayError, Replayed, Wrapped};
pub use text::Names;

use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::instance::{Trace, World};
use crate::model::{Bound, Command, CommandId, LocalId, Model, SigId, SigKind, Stored};
use logic::WrapId;
use rel::Rel;

/// Replays one trace. An [`Evaluator`] that is kept is faster for many.
pub fn replay(
    model: &Model,
    command: CommandId,
    trace: &Trace,
    claim: Claim,
) -> Result<Replayed, ReplayError> {
    Evaluator::new(model, command, trace.world.clone()).replay(trace, claim)
}

/// Evaluates a model for one command, and remembers what does not change between traces.
pub struct Evaluator<'m> {
    model: &'m Model,
    command: &'m Command,
    world: Arc<World>,
    variables: Vec<Stored>,
    /// The signatures that extend each signature.
    children: Vec<Vec<SigId>>,
    has_transitions: bool,
    has_changing_sigs: bool,
    /// Nothing can happen, so that a single state is a whole run.
    is_static: bool,

    atoms: atoms::Atoms,
    analysis: traits::Analysis,
    budget: budget::Budget<'m>,
    serials: Cell<u64>,
    call_depth: Cell<u32>,
    substitution_depth: Cell<u32>,
    calls: RefCell<FxHashMap<env::CallKey, env::CallResult>>,
    domains: RefCell<FxHashMap<*const Bound, domain::KnownDomain>>,
    /// The current trace's witnesses.
    hints: RefCell<FxHashMap<LocalId, Vec<Rel>>>,
    wraps: RefCell<IndexSet<Wrapped>>,
    /// A wrap that the value being computed rests on.
    wrapped: Cell<Option<WrapId>>,
    last_imported: RefCell<Option<Rc<path::Snapshot>>>,
    /// With the [`path::Snapshot::rigid`] that they are for.
    rules: RefCell<Option<(u64, Rc<facts::Rules<'m>>)>>,
    graph: RefCell<graph::Graph>,
}

impl<'m> Evaluator<'m> {
    pub fn new(model: &'m Model, command: CommandId, world: Arc<World>) -> Self {
        let variables: Vec<Stored> = model.variables().collect();
        let mut children = vec![Vec::new(); model.sigs.len()];
        for sig in SigId::all(model) {
            if let SigKind::Extends(parent) = model[sig].kind {
                children[parent.index()].push(sig);
            }
        }
        Self {
            model,
            command: &model[command],
            world,
            is_static: variables.is_empty() && !model.has_transitions(),
            variables,
            children,
            has_transitions: model.has_transitions(),
            has_changing_sigs: model.sigs.iter().any(|sig| sig.is_var),
            atoms: Default::default(),
            analysis: Default::default(),
            budget: budget::Budget::new(),
            serials: Cell::new(0),
            call_depth: Cell::new(0),
            substitution_depth: Cell::new(0),
            calls: Default::default(),
            domains: Default::default(),
            hints: Default::default(),
            wraps: Default::default(),
            wrapped: Cell::new(None),
            last_imported: Default::default(),
            rules: Default::default(),
            graph: Default::default(),
        }
    }

    /// Any work ends soon after `flag` is set.
    pub fn cancelled_by(mut self, flag: &'m AtomicBool) -> Self {
        self.budget.cancel = Some(flag);
        self
    }

    /// Sets how many steps of evaluation one call may spend on searching relations and states.
    pub fn with_search_budget(mut self, work: u64) -> Self {
        self.budget.search_work = work;
        self
    }
}

/// A part of the model that is too much work to evaluate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unchecked {
    pub span: Span,
    pub limit: Limit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Relations,
    States,
    Steps,
    Size,
    Magnitude,
    Work,
    History,
}

impl fmt::Display for Limit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Limit::Relations => "it ranges over too many relations",
            Limit::States => "it needs too many states",
            Limit::Steps => "there are too many possible steps",
            Limit::Size => "it has too many values to list",
            Limit::Magnitude => "a number needs more than 128 bits",
            Limit::Work => "it takes too long to evaluate",
            Limit::History => "the runs from a state depend on how it was reached",
        })
    }
}

/// Why an expression has no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EvalError {
    /// It depends on states that the trace does not have.
    Undecided,
    Unchecked(Unchecked),
    /// The model, or the trace, is at fault.
    Model(Diagnostic),
    Cancelled,
}

impl fmt::Display for EvalError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Undecided => {
                out.write_str("the value depends on states that the trace does not have")
            }
            Self::Unchecked(unchecked) => unchecked.limit.fmt(out),
            Self::Model(diagnostic) => out.write_str(&diagnostic.message),
            Self::Cancelled => out.write_str("the evaluation was cancelled"),
        }
    }
}

impl std::error::Error for EvalError {}

/// Why evaluation gave no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stop {
    /// It reads a state, or a part of one, that is not there.
    Open,
    Unchecked(Span, Limit),
    /// A budget ran out. Whoever set it turns this into [`Stop::Unchecked`].
    Exhausted,
    Endless(Span),
    Cancelled,
}

type Eval<T> = Result<T, Stop>;

impl Stop {
    /// Whether this leaves one value unknown, so that the formula around it may still have one.
    fn is_doubt(self) -> bool {
        matches!(self, Stop::Open | Stop::Unchecked(..))
    }
}

impl From<Stop> for EvalError {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Open => Self::Undecided,
            Stop::Unchecked(span, limit) => Self::Unchecked(Unchecked { span, limit }),
            Stop::Endless(span) => {
                Self::Model(Diagnostic::error(span, "this recursion does not end"))
            }
            Stop::Exhausted | Stop::Cancelled => Self::Cancelled,
        }
    }
}

/// Runs `work` with room to recurse.
fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 16 << 20, work)
}
