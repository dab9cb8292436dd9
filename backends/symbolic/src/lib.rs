//! Symbolic algorithms that need no particular solver.
//!
//! [`Blaster`] turns IR nodes into a Boolean [`Circuit`], for clauses and decision diagrams alike.
//! [`solve`] answers a whole problem with any [`Solver`] of IR formulas.

mod blast;
mod btor2;
mod circuit;
mod clausal;
mod expand;
mod explore;
mod liveness;
mod refine;
mod search;
mod sequential;
mod solver;
mod symmetry;
mod unroll;

use invar_backend::{Ability, Context, Progress, Stop};

pub use blast::{Blaster, Coding};
pub use btor2::btor2;
pub use circuit::{Circuit, Gate, Lit};
pub use clausal::{Clausal, ClauseSolver, Encoder};
pub use liveness::Lasso;
pub use search::{assert_bounded, options, solve};
pub use sequential::{Register, Sequential};
pub use solver::{Attempt, Prover, Purpose, Solver, Solvers, Verdict};
pub use unroll::{Transition, Unrolling};

/// Tells the caller that the back end is alive, and stops it if it is cancelled.
pub fn pulse(context: &Context) -> Result<(), Stop> {
    context.report(Progress::default());
    if context.is_cancelled() {
        Err(Stop::Cancelled)
    } else {
        Ok(())
    }
}

/// What [`solve`] can answer with solvers of bounded formulas.
pub fn abilities() -> Vec<Ability> {
    use Ability::*;
    vec![Satisfy, Explore, Reach, Cycle, Cost, Enumerate, Quantifiers]
}
