//! Explicit state search with successors compiled to machine code.
//!
//! A question about a state (its successors, whether it is a goal) is a list of guarded rules over
//! the IR. `cases` solves or orders their inputs, `lower` turns them into operations on the packed
//! state's words, `program` schedules those, and `machine` runs them, through Cranelift once they
//! are hot. Dear guards are `sliced` instead. The searches in `search` see only batches of packed states.

mod cases;
mod estimate;
mod kernel;
mod layout;
mod lower;
mod machine;
mod positions;
mod program;
mod search;
mod sliced;
mod store;
mod symmetry;
mod system;
mod trace;
mod watch;
mod word;

use std::thread::{Scope, ScopedJoinHandle};

use invar_backend::{Ability, Answer, Backend, Context, Stop};
use invar_ir::Problem;

/// The parts of the breadth-first search, for a back end that places the shards elsewhere.
pub mod sharded {
    pub use crate::search::breadth::{Layer, Plan, Shards, Tallies};
    pub use crate::search::shard::{Shard, Visited, distribute};
    pub use crate::watch::Watch;
    pub use crate::watched;
}

pub struct Explicit;

impl Backend for Explicit {
    fn name(&self) -> &str {
        "explicit"
    }

    fn description(&self) -> &str {
        "visits every state, with successors compiled to machine code"
    }

    fn abilities(&self) -> Vec<Ability> {
        use Ability::*;
        vec![
            Satisfy,
            Explore,
            Reach,
            Cycle,
            Fixpoints,
            Cost,
            Enumerate,
            Quantifiers,
        ]
    }

    fn options(&self) -> Vec<(String, String)> {
        vec![(
            system::COMPILE_OPTION.into(),
            "when to make machine code: hot (the default), always, never, or sliced to slice every formula".into(),
        )]
    }

    fn solve(&self, problem: &Problem, context: &Context) -> Answer {
        watched(context, |watch| {
            search::answer(system::System::new(problem, watch)?)
        })
    }
}

/// Runs a search under the context's limits, on a stack that is deep enough for its terms.
#[doc(hidden)]
pub fn watched(
    context: &Context,
    search: impl for<'a> FnOnce(&'a watch::Watch<'a>) -> Result<Answer, Stop> + Send,
) -> Answer {
    let watch = watch::Watch::new(context);
    let answer = std::thread::scope(|scope| join(spawn(scope, || search(&watch))?));
    answer.unwrap_or_else(|stop| watch.unknown(stop).into())
}

fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>, Stop> {
    const STACK_BYTES: usize = 256 << 20;
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn_scoped(scope, work)
        .map_err(|_| Stop::Memory)
}

fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
