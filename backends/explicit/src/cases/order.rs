//! The order of a backtracking search: always go on with the test that is nearest to being decided.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use invar_ir::{Graph, Mentions, NodeId, VarId};
use rustc_hash::FxHashMap;

use super::entropy;

/// Nested loops, with each test in the outermost place where all that it reads has a value.
#[derive(Debug, Default)]
pub struct Nest {
    pub before: Vec<NodeId>,
    pub loops: Vec<(VarId, Vec<NodeId>)>,
}

/// For each test, the positions in `cells` of those that it reads, in order.
fn cells_read(
    graph: &Graph,
    tests: &[NodeId],
    cells: &[VarId],
    unknown: Mentions,
) -> Vec<Vec<usize>> {
    let position: FxHashMap<VarId, usize> = cells.iter().copied().zip(0..).collect();
    let mut read: FxHashMap<NodeId, Vec<usize>> = FxHashMap::default();
    for id in super::cone_of(graph, tests.iter().copied(), unknown) {
        let own = graph
            .variables_in(&[id])
            .first()
            .and_then(|var| position.get(var));
        let mut all: Vec<usize> = graph[id]
            .args
            .iter()
            .filter_map(|arg| read.get(arg))
            .flatten()
            .chain(own)
            .copied()
            .collect();
        all.sort();
        all.dedup();
        read.insert(id, all);
    }
    tests
        .iter()
        .map(|test| read.get(test).cloned().unwrap_or_default())
        .collect()
}

/// `cells` are variables that count as `unknown`.
pub fn nest(graph: &Graph, tests: &[NodeId], cells: &[VarId], unknown: Mentions) -> Nest {
    let read = cells_read(graph, tests, cells, unknown);
    let weights: Vec<u64> = cells
        .iter()
        .map(|&cell| (entropy(graph, cell) * 16.0) as u64 + 1)
        .collect();
    let mut readers = vec![Vec::new(); cells.len()];
    for (test, read) in read.iter().enumerate() {
        read.iter().for_each(|&cell| readers[cell].push(test));
    }
    let mut missing: Vec<u64> = read
        .iter()
        .map(|read| read.iter().map(|&cell| weights[cell]).sum())
        .collect();
    let mut nest = Nest {
        before: tests
            .iter()
            .zip(&missing)
            .filter(|(_, missing)| **missing == 0)
            .map(|(&test, _)| test)
            .collect(),
        loops: Vec::new(),
    };
    // Among equals, a test that has been started on comes first, and then the one with the first cells.
    let mut nearest: BinaryHeap<_> = (0..tests.len())
        .filter(|&test| missing[test] > 0)
        .map(|test| Reverse((missing[test], true, read[test][0], test)))
        .collect();
    let mut placed = vec![false; cells.len()];
    while let Some(Reverse((.., test))) = nearest.pop() {
        if missing[test] == 0 {
            continue;
        }
        for &cell in &read[test] {
            if std::mem::replace(&mut placed[cell], true) {
                continue;
            }
            let mut decided = Vec::new();
            for &reader in &readers[cell] {
                missing[reader] -= weights[cell];
                match read[reader].iter().find(|&&cell| !placed[cell]) {
                    Some(&next) => nearest.push(Reverse((missing[reader], false, next, reader))),
                    None => decided.push(tests[reader]),
                }
            }
            nest.loops.push((cells[cell], decided));
        }
    }
    nest.loops.extend(
        cells
            .iter()
            .zip(placed)
            .filter(|(_, placed)| !placed)
            .map(|(&cell, _)| (cell, Vec::new())),
    );
    nest
}
