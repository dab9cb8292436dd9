//! What the engines need from a solver. It works on IR nodes, so a solver may keep words as words.

use invar_backend::Stop;
use invar_ir::{Graph, NodeId, Problem, Value, VarId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Sat,
    Unsat,
    /// The budget ran out. Asking again goes on with the search.
    Undecided,
}

impl Verdict {
    /// For a check without a budget, which must not stay undecided.
    pub fn decided(self) -> Result<Verdict, Stop> {
        match self {
            Verdict::Undecided => Err(Stop::GaveUp("the solver could not decide a formula".into())),
            verdict => Ok(verdict),
        }
    }
}

/// An incremental solver. Every call gets the same graph, which only grows.
///
/// Each `Var` node, whatever its role, is an unknown that takes only values of its sort and range.
/// No `Next` or `Taken` node reaches a solver.
pub trait Solver {
    fn assert(&mut self, graph: &mut Graph, formula: NodeId) -> Result<(), Stop>;

    /// Gives `var`, which the solver has not met, the value of the case whose condition holds.
    /// Exactly one does, and what is asserted before the next check keeps that value in range.
    fn define(
        &mut self,
        graph: &mut Graph,
        var: VarId,
        cases: &[(NodeId, NodeId)],
    ) -> Result<(), Stop> {
        let value = graph.cases(cases);
        let var = graph.var(var);
        let definition = graph.eq(var, value);
        self.assert(graph, definition)
    }

    /// Decides the assertions together with any formulas assumed for this call, spending about
    /// `budget` at most. Cancellation is [`Stop::Cancelled`].
    fn check(
        &mut self,
        graph: &mut Graph,
        assumptions: &[NodeId],
        budget: Option<u64>,
    ) -> Result<Verdict, Stop>;

    /// The variable's value in the model of the last check; any that fits if the solver has not met it.
    fn value(&mut self, graph: &Graph, var: VarId) -> Result<Value, Stop>;

    /// The work done so far, in units of very roughly a microsecond. Engines take turns by it, so
    /// it should count steps rather than read a clock.
    fn spent(&self) -> u64;
}

/// What a solver is wanted for, so that it can be tuned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// One check, or one for each length of path.
    Search,
    /// A check for each of many witnesses.
    Enumeration,
    /// The step of an induction.
    Induction,
    /// One check that repeats another solver's refutation.
    Recheck,
    /// Many small checks whose refutations prove nothing about the problem.
    Probe,
}

/// Makes the solvers of one back end, for one problem.
pub trait Solvers {
    fn solver(&self, purpose: Purpose) -> Box<dyn Solver + '_>;

    /// Whether its solvers take this `Exists` node. The others are answered by refinement.
    fn takes_quantifier(&self, _graph: &Graph, _quantifier: NodeId) -> bool {
        false
    }

    /// An engine of the back end's own, to show that no path of any length reaches `goal`.
    fn prover(
        &self,
        _system: &Problem,
        _goal: NodeId,
    ) -> Result<Option<Box<dyn Prover + '_>>, Stop> {
        Ok(None)
    }
}

/// An attempt to prove a goal unreachable, which takes turns with the search for a path.
pub trait Prover {
    /// Works for about `budget`, in the units of [`Solver::spent`].
    fn advance(&mut self, budget: u64) -> Result<Attempt, Stop>;

    fn spent(&self) -> u64;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Attempt {
    Open,
    /// The goal is unreachable, provided that no path of fewer than `base` steps reaches it.
    Proved {
        base: u64,
        method: String,
    },
    /// Some path reaches the goal.
    Refuted,
}
