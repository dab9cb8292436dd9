//! First states: the answers to static problems.

use invar_backend::{Answer, Outcome, Stop};
use invar_ir::{NodeId, Witness};

use crate::store::Index;
use crate::system::System;

/// A first state where `goal` holds, or one for each value of the projection.
pub fn search(system: &mut System, goal: NodeId) -> Result<Answer, Stop> {
    let (first, watch, width) = (system.first_states(goal)?, system.watch, system.width());
    let projection = system
        .problem
        .query
        .projection
        .clone()
        .map(|values| system.view(NodeId::TRUE, &values, None))
        .transpose()?;
    let witness = |state: &[u64]| Witness {
        states: vec![system.layout.decode(system.shown.iter().copied(), state)],
        ..Witness::default()
    };
    let mut found = None;
    if let Some(projection) = projection {
        let (mut viewer, mut seen) = (
            projection.viewer(watch),
            Index::new(projection.width, watch)?,
        );
        first.runner(watch).run(&system.nothing(), &mut |states| {
            viewer.each(states, |at, values| {
                if seen.add(values)? {
                    super::offer(watch, witness(&states[at * width..]))
                } else {
                    Ok(())
                }
            })?;
            Ok(true)
        })?;
    } else {
        found = first
            .runner(watch)
            .find(&system.nothing(), width, |_| true)?;
    }
    Ok(found
        .map_or(Outcome::None { complete: true }, |state| {
            Outcome::Found(witness(&state))
        })
        .into())
}
