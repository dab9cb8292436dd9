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
use invar_ir::{NodeId, QueryKind, Reach, Witness};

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
        QueryKind::Reach(
            ref reach @ Reach {
                estimate: Some(estimate),
                ..
            },
        ) => {
            let (mut answer, note) = match crate::estimate::consistent(
                &mut system,
                estimate,
                reach.goal,
            )? {
                Some(estimate) => (
                    best_first::search(&mut system, reach, Some(estimate), None)?,
                    "by A*, with an estimate proved consistent",
                ),
                None => (
                    breadth_first(system)?,
                    "the estimate was not used: it could not be proved to be 0 at the goal and to fall by at most 1 in a move",
                ),
            };
            answer.notes.push(note.into());
            Ok(answer)
        }
        QueryKind::Reach(_) | QueryKind::Explore => breadth_first(system),
    }
}

fn breadth_first(system: System) -> Result<Answer, Stop> {
    let plan = breadth::Plan::for_system(system)?;
    plan.search(&mut threads::Threads::new(&plan)?)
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
