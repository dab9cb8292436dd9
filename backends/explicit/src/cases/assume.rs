//! Simplifies each rule by what its own guard says.

use invar_ir::{Graph, NodeId, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Case;

/// The nodes that more than one of the rules reach. Simplifying those would undo their sharing.
pub fn shared_nodes(graph: &Graph, rules: &[Case]) -> FxHashSet<NodeId> {
    let (mut seen, mut shared) = (FxHashSet::default(), FxHashSet::default());
    for rule in rules {
        for id in graph.cone_until(rule.roots(), |id| {
            graph.is_literal(id) || shared.contains(&id)
        }) {
            if !seen.insert(id) {
                shared.insert(id);
            }
        }
    }
    shared
}

/// Puts the truth of each test in for it, wherever it occurs in a later test or in an output.
pub fn assume_tests(graph: &mut Graph, case: &mut Case, shared: &FxHashSet<NodeId>) {
    const MOST_ROUNDS: usize = 4;
    for _ in 0..MOST_ROUNDS {
        let guard = graph.and(case.tests.iter().copied());
        case.tests = graph.conjuncts(guard);
        if !assume_once(graph, case, shared) {
            break;
        }
    }
}

/// False if no test changes. Only then are the outputs simplified.
fn assume_once(graph: &mut Graph, case: &mut Case, shared: &FxHashSet<NodeId>) -> bool {
    let mut known: FxHashMap<NodeId, NodeId> = FxHashMap::default();
    let simplified = |graph: &mut Graph, known: &mut FxHashMap<NodeId, NodeId>, root: NodeId| {
        for id in graph.cone_until([root], |id| {
            graph.is_literal(id) || shared.contains(&id) || known.contains_key(&id)
        }) {
            let args: Vec<NodeId> = graph[id]
                .args
                .iter()
                .map(|arg| *known.get(arg).unwrap_or(arg))
                .collect();
            let new = graph.with_args(id, &args);
            known.insert(id, *known.get(&new).unwrap_or(&new));
        }
        *known.get(&root).unwrap_or(&root)
    };
    let atom = |graph: &Graph, test: NodeId| {
        graph
            .operands(test, &Op::Not)
            .map_or((test, NodeId::TRUE), |[inner]| (inner, NodeId::FALSE))
    };
    // A part comes before whatever it is part of.
    case.tests.sort_unstable_by_key(|&test| atom(graph, test));
    let mut changed = false;
    for test in &mut case.tests {
        let old = std::mem::replace(test, simplified(graph, &mut known, *test));
        changed |= old != *test;
        for (formula, truth) in [old, *test].map(|test| atom(graph, test)) {
            if !graph.is_literal(formula) {
                known.insert(formula, truth);
            }
        }
    }
    if !changed {
        case.outputs
            .iter_mut()
            .for_each(|output| *output = simplified(graph, &mut known, *output));
    }
    changed
}
