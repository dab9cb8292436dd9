//! Counts the reachable states, the deadlocks and the steps of each action, exactly.

use invar_backend::{BigUint, Census, Progress};

use crate::diagram::Bdd;
use crate::diagram::Direction::{Backward, Forward};
use crate::relation::Relation;

/// Also gives the reachable states.
pub fn take(steps: &Relation, init: Bdd) -> (Census, Bdd) {
    let (space, store) = (steps.space, &steps.space.store);
    let (mut reached, mut depth) = (init, 0);
    loop {
        let next = steps.grown(&reached, Forward);
        if next == reached {
            break;
        }
        (reached, depth) = (next, depth + 1);
        store.context.report(Progress {
            depth: Some(depth),
            states: None,
        });
    }
    let netlist = &space.netlist;
    let stored = space.stored.len();
    let input_bits = |action: u32| {
        netlist.problem.actions[action as usize]
            .inputs
            .iter()
            .map(|&var| netlist.bits(var).len())
            .sum::<usize>()
    };
    let guards = netlist
        .cases
        .iter()
        .map(|case| (space.diagram(case.guard), stored + input_bits(case.action)));
    let conditions: Vec<(Bdd, usize)> = [
        (store.all.clone(), stored),
        (steps.image(&reached, Backward), stored),
    ]
    .into_iter()
    .chain(guards)
    .collect();
    let counts = store.counts(&reached, &conditions);
    let mut fired = vec![BigUint::ZERO; netlist.problem.actions.len()];
    for (case, count) in netlist.cases.iter().zip(&counts[2..]) {
        fired[case.action as usize] += count;
    }
    (
        Census {
            states: counts[0].clone(),
            depth,
            deadlocks: &counts[0] - &counts[1],
            fired,
        },
        reached,
    )
}
