//! Symbolic algorithms that need no particular solver.
//!
//! [`Blaster`] turns IR nodes into a Boolean [`Circuit`], for clauses and decision diagrams alike.
//! [`solve`] answers a whole problem with any [`Solver`] of IR formulas.

mod blast;
mod circuit;
mod solver;

use invar_backend::{Ability, Answer, Context, Outcome, Progress, Stop};
use invar_ir::Problem;

pub use blast::{Blaster, Coding};
pub use circuit::{Circuit, Gate, Lit};
pub use solver::{Attempt, Prover, Purpose, Solver, Solvers, Verdict};

/// Tells the caller that the back end is alive, and stops it if it is cancelled.
pub fn pulse(context: &Context) -> Result<(), Stop> {
    context.report(Progress::default());
    if context.is_cancelled() { Err(Stop::Cancelled) } else { Ok(()) }
}

/// What [`solve`] can answer with solvers of bounded formulas.
pub fn abilities() -> Vec<Ability> {
    use Ability::*;
    vec![Satisfy, Explore, Reach, Cycle, Cost, Enumerate, Quantifiers]
}

/// The back-end options that [`solve`] reads.
pub fn options() -> Vec<(String, String)> {
    Vec::new()
}

pub fn solve(_problem: &Problem, _context: &Context, _solvers: &dyn Solvers) -> Answer {
    Outcome::from(Stop::Refused("not written yet".into())).into()
}

/// The problem for a hardware model checker.
pub fn btor2(_problem: &Problem) -> Result<String, String> {
    Err("not written yet".into())
}
