//! All-different constraints. Numbers that differ pairwise, and are as many as their values, use
//! each value. That is implied, but resolution needs exponentially many steps to derive it.

use std::collections::{BTreeMap, BTreeSet};

use invar_ir::{Graph, NodeId, Op, Sort};

/// Smaller groups are easy enough as they are.
const SMALLEST_GROUP: usize = 5;

/// Formulas that the facts imply.
pub(crate) fn used_values(graph: &mut Graph, facts: &[NodeId]) -> Vec<NodeId> {
    let mut differs: BTreeMap<NodeId, BTreeSet<NodeId>> = BTreeMap::new();
    for &fact in facts {
        let pair = graph
            .operands(fact, &Op::Not)
            .and_then(|[same]| graph.operands(same, &Op::Eq));
        if let Some([a, b]) =
            pair.filter(|&[a, b]| graph[a].sort == Sort::Int && graph[a].range == graph[b].range)
        {
            differs.entry(a).or_default().insert(b);
            differs.entry(b).or_default().insert(a);
        }
    }
    let mut implied = Vec::new();
    while let Some(group) = next_group(graph, &mut differs) {
        let range = graph[group[0]].range;
        for value in (range.lo..=range.hi).take(if group.len() as u128 >= range.size() {
            group.len()
        } else {
            0
        }) {
            let holders: Vec<NodeId> = group
                .iter()
                .map(|&number| graph.is(number, value))
                .collect();
            implied.push(graph.or(holders));
        }
    }
    implied
}

/// Numbers that differ pairwise, gathered greedily around one that differs from enough others. Their
/// pairs are used up.
fn next_group(
    graph: &Graph,
    differs: &mut BTreeMap<NodeId, BTreeSet<NodeId>>,
) -> Option<Vec<NodeId>> {
    let (&first, others) = loop {
        let (&number, others) = differs.first_key_value()?;
        if others.len() as u128 + 1 >= graph[number].range.size().max(SMALLEST_GROUP as u128) {
            break differs.first_key_value()?;
        }
        differs.remove(&number);
    };
    let mut group = vec![first];
    for &other in others {
        if differs
            .get(&other)
            .is_some_and(|its| group.iter().all(|member| its.contains(member)))
        {
            group.push(other);
        }
    }
    for member in &group {
        differs
            .get_mut(member)?
            .retain(|other| !group.contains(other));
    }
    if group.len() == 1 {
        differs.remove(&first);
    }
    Some(group)
}
