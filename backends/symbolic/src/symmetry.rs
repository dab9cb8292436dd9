//! Lex-leader symmetry breaking (Crawford, Ginsberg, Luks and Roy): the first state must be no
//! greater than its image under each swap of neighbouring atoms.

use std::collections::BTreeMap;

use invar_ir::{Cell, Graph, NodeId, Op, Problem, Role, Sort, Swap, VarId};
use rustc_hash::FxHashMap;

/// A state formula. It compares at most `length` cells for each swap.
pub(crate) fn lex_leader(problem: &mut Problem, length: usize) -> NodeId {
    // The earliest cells prune the most, and small variables such as skolems and signatures decide the most.
    let mut order: Vec<VarId> = problem.stored().collect();
    let graph = &mut problem.graph;
    order.sort_by_key(|&var| (graph[var].role == Role::State, cell_count(graph, var)));
    let rank: FxHashMap<VarId, usize> = order.into_iter().zip(0..).collect();
    let mut constraints = Vec::new();
    for swap in problem
        .symmetries
        .iter()
        .flat_map(|symmetry| &symmetry.swaps)
    {
        let mut tied = NodeId::TRUE;
        for (cell, source) in moved_cells(graph, swap, &rank).take(length) {
            for (no_greater, no_less) in comparisons(graph, swap, cell, source) {
                constraints.push(graph.implies(tied, no_greater));
                tied = graph.and([tied, no_less]);
            }
        }
    }
    graph.and(constraints)
}

fn cell_count(graph: &Graph, var: VarId) -> u32 {
    match graph[var].sort {
        Sort::Bits(count)
        | Sort::Array {
            len: Some(count), ..
        } => count,
        _ => 1,
    }
}

fn exchanged_values(swap: &Swap, var: VarId) -> Vec<(i128, i128)> {
    swap.values
        .iter()
        .filter(|entry| entry.0 == var)
        .map(|&(_, a, b)| (a.min(b), a.max(b)))
        .collect()
}

/// In order, each cell that the swap may change, with the cell whose content it gets.
fn moved_cells(
    graph: &Graph,
    swap: &Swap,
    rank: &FxHashMap<VarId, usize>,
) -> impl Iterator<Item = (Cell, Cell)> + use<> {
    let place = |cell: Cell| (rank.get(&cell.var).copied(), cell);
    let mut moved = BTreeMap::new();
    for &(var, ..) in &swap.values {
        moved.extend(
            (0..cell_count(graph, var))
                .map(|index| Cell { var, index })
                .map(|cell| (place(cell), cell)),
        );
    }
    for &(a, b) in &swap.cells {
        let (first, second) = if place(a) < place(b) { (a, b) } else { (b, a) };
        moved.insert(place(first), second);
        // If the first cell equals its image, so does the second.
        if a.var == b.var || exchanged_values(swap, a.var) == exchanged_values(swap, b.var) {
            moved.remove(&place(second));
        } else {
            moved.insert(place(second), first);
        }
    }
    moved.into_iter().map(|((_, cell), source)| (cell, source))
}

fn content(graph: &mut Graph, cell: Cell) -> NodeId {
    let var = graph.var(cell.var);
    match graph[var].sort {
        Sort::Bits(_) => graph.bit_at(var, cell.index),
        Sort::Array { .. } => graph.read_at(var, cell.index),
        Sort::Bool | Sort::Int => var,
    }
}

/// For each digit of the cell: whether it is no greater than its image, and given that, whether it is no less.
fn comparisons(graph: &mut Graph, swap: &Swap, cell: Cell, source: Cell) -> Vec<(NodeId, NodeId)> {
    let (own, other) = (content(graph, cell), content(graph, source));
    let both_ways = |graph: &mut Graph, a, b| (graph.implies(a, b), graph.implies(b, a));
    let values = exchanged_values(swap, cell.var);
    match graph[own].sort {
        Sort::Bool => vec![both_ways(graph, own, other)],
        Sort::Int if cell == source => {
            let (lower, higher): (Vec<_>, Vec<_>) = values
                .iter()
                .map(|&(a, b)| (graph.is(own, a), graph.is(own, b)))
                .unzip();
            let (rises, falls) = (graph.or(lower), graph.or(higher));
            vec![(graph.not(falls), graph.not(rises))]
        }
        Sort::Int => {
            let image = permuted(graph, other, &values);
            vec![(graph.le(own, image), graph.le(image, own))]
        }
        _ => (0..graph.width(own))
            .rev()
            .map(|bit| {
                let (a, b) = (graph.bit_at(own, bit), graph.bit_at(other, bit));
                both_ways(graph, a, b)
            })
            .collect(),
    }
}

/// As a table, which in a unary code only renames literals.
fn permuted(graph: &mut Graph, number: NodeId, pairs: &[(i128, i128)]) -> NodeId {
    if pairs.is_empty() {
        return number;
    }
    let range = graph[number].range;
    let image = |value: i128| {
        pairs
            .iter()
            .flat_map(|&(a, b)| [(a, b), (b, a)])
            .find(|pair| pair.0 == value)
            .map_or(value, |pair| pair.1)
    };
    let entries: Vec<NodeId> = (range.lo..=range.hi)
        .map(|value| graph.int(image(value)))
        .collect();
    let (table, index) = (
        graph.make(Op::Array, &entries),
        graph.offset(number, -range.lo),
    );
    graph.read(table, index)
}
