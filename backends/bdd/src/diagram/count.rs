//! Exact counts of the assignments that satisfy a set together with each of many conditions.
//!
//! One sweep down the set gives the weight of the paths into each node. A condition is then met
//! with the nodes that cross its own top level, so it costs only as much as it is wide.

use std::collections::BTreeMap;

use invar_backend::BigUint;
use oxidd::{Function, Manager, ManagerRef};
use rustc_hash::FxHashMap;

use super::{Bdd, Edge, Level, Nodes, Store, cofactors, is_false};

/// A share of all assignments, as a fraction of 2^scale.
type Share = BigUint;

impl Store<'_> {
    /// For each condition and number of bits: how many assignments to that many bits, which include
    /// all that either reads, satisfy both `set` and the condition.
    pub fn counts(&self, set: &Bdd, conditions: &[(Bdd, usize)]) -> Vec<BigUint> {
        let scale = conditions.iter().map(|&(_, bits)| bits).max().unwrap_or(0);
        let mut by_top: Vec<(Level, usize)> = conditions
            .iter()
            .map(|(condition, _)| condition.top())
            .zip(0..)
            .collect();
        by_top.sort_unstable();
        let mut counts = vec![BigUint::ZERO; conditions.len()];
        self.manager.with_manager_shared(|nodes| {
            let mut shares = Shares {
                nodes,
                whole: BigUint::from(1u8) << scale,
                alone: FxHashMap::default(),
                paired: FxHashMap::default(),
            };
            let root = set.0.as_edge(nodes);
            let key = |edge: Edge<'_, '_>| edge.node_id();
            let mut crossing = BTreeMap::from([(
                (nodes.get_node(root).level(), key(root)),
                (root, shares.whole.clone()),
            )]);
            for (top, index) in by_top
                .into_iter()
                .take_while(|_| !self.context.is_cancelled())
            {
                while let Some(highest) = crossing.first_entry().filter(|entry| entry.key().0 < top)
                {
                    let ((level, _), (edge, weight)) = highest.remove_entry();
                    let half = weight >> 1;
                    for child in cofactors(nodes, edge, level)
                        .into_iter()
                        .filter(|&child| !is_false(nodes, child))
                    {
                        crossing
                            .entry((nodes.get_node(child).level(), key(child)))
                            .or_insert((child, BigUint::ZERO))
                            .1 += &half;
                    }
                }
                let (condition, bits) = &conditions[index];
                let both: BigUint = crossing
                    .values()
                    .map(|(edge, weight)| {
                        weight * shares.of_both(*edge, condition.0.as_edge(nodes))
                    })
                    .sum();
                counts[index] = both >> (2 * scale - bits);
                shares.paired.clear();
            }
        });
        self.tend();
        counts
    }
}

struct Shares<'a, 'id: 'a> {
    nodes: &'a Nodes<'id>,
    whole: Share,
    /// By the nodes of the set and the condition: where the condition is true, and where it is open.
    alone: FxHashMap<(usize, usize), Share>,
    paired: FxHashMap<(usize, usize), Share>,
}

impl<'a, 'id> Shares<'a, 'id> {
    fn of_both(&mut self, set: Edge<'a, 'id>, condition: Edge<'a, 'id>) -> Share {
        let nodes = self.nodes;
        let condition_level = nodes.get_node(condition).level();
        let level = nodes.get_node(set).level().min(condition_level);
        if is_false(nodes, set) || is_false(nodes, condition) {
            return BigUint::ZERO;
        } else if level == Level::MAX {
            return self.whole.clone();
        }
        let key = (set.node_id(), condition.node_id());
        if let Some(known) = self.memory(condition_level).get(&key) {
            return known.clone();
        }
        let (sets, conditions) = (
            cofactors(nodes, set, level),
            cofactors(nodes, condition, level),
        );
        let share: Share =
            (self.of_both(sets[0], conditions[0]) + self.of_both(sets[1], conditions[1])) >> 1;
        self.memory(condition_level).insert(key, share.clone());
        share
    }

    fn memory(&mut self, condition_level: Level) -> &mut FxHashMap<(usize, usize), Share> {
        if condition_level == Level::MAX {
            &mut self.alone
        } else {
            &mut self.paired
        }
    }
}
