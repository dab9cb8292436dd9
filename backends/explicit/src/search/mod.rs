//! The searches, and which one answers which query.

mod best_first;
pub mod breadth;
mod components;
mod cycle;
mod fixpoint;
mod graph;
mod lasso;
mod satisfy;
pub mod shard;
mod threads;

use invar_backend::{Answer, Outcome, Stop};
use invar_ir::{NodeId, QueryKind, Witness};

use crate::system::System;
use crate::watch::Watch;

pub fn answer(mut system: System) -> Result<Answer, Stop> {
    let problem = &system.problem;
    match problem.query.kind.clone() {
        QueryKind::Satisfy => satisfy::search(&mut system, NodeId::TRUE),
        QueryKind::Cycle(length) => cycle::search(&mut system, length),
        QueryKind::Reach(reach) if !problem.fixpoints.is_empty() => {
            fixpoint::search(&mut system, &reach)
        }
        QueryKind::Reach(reach)
            if reach.length.max == Some(0) && reach.bound_is_complete && reach.cost.is_none() =>
        {
            satisfy::search(&mut system, reach.goal)
        }
        QueryKind::Reach(reach) if reach.cost.is_some() || problem.query.projection.is_some() => {
            best_first::search(&mut system, &reach, None, None)
        }
        QueryKind::Reach(_) | QueryKind::Explore => {
            let plan = breadth::Plan::for_system(system)?;
            plan.search(&mut threads::Threads::new(&plan)?)
        }
    }
}

/// Hands over one witness of an enumeration.
fn offer(watch: &Watch, witness: Witness) -> Result<(), Stop> {
    if watch.context.offer(witness) {
        Ok(())
    } else {
        Err(Stop::Cancelled)
    }
}

fn answer_after(outcome: Outcome, states: u64, fault_reachable: Option<bool>) -> Answer {
    Answer {
        outcome,
        fault_reachable,
        notes: vec![format!(
            "{states} {} visited",
            if states == 1 { "state" } else { "states" }
        )],
    }
}
