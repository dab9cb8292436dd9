//! The order of the variables, from the structure of the circuit.
//!
//! Cells that one case or one small gate touches form a hyperedge. Positions, and other cells that
//! very many cases touch, go on top. The rest are placed by FORCE (Aloul, Markov and Sakallah,
//! 2003) from several starts, and the order with the shortest edges wins. Wide numbers that meet
//! have their bits interleaved.

use invar_ir::Role;
use invar_symbolic::Lit;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagram::Level;
use crate::netlist::{Netlist, positive};

/// A gate that reads no more cells than this is a hyperedge.
const SMALL_GATE: usize = 6;
/// A number of more bits than this is wide; no more than `MOST_INTERLEAVED` share a block.
const NARROW_BITS: usize = 6;
const MOST_INTERLEAVED: usize = 8;
const FORCE_ROUNDS: usize = 60;

type Edge = Vec<usize>;

pub struct Order {
    /// The level of each input of the circuit that is a bit of a cell.
    pub levels: FxHashMap<Lit, Level>,
    /// Whether each slot is part of a state.
    pub stored: Vec<bool>,
}

pub fn of(netlist: &Netlist) -> Order {
    let next_values = next_values(netlist);
    let mut vertex_of: Vec<usize> = (0..netlist.cells.len()).collect();
    for (input, bit) in &next_values {
        vertex_of[netlist.cell_of[input]] = netlist.cell_of[bit];
    }
    let renamed = |edges: &[Edge], vertex_of: &[usize]| {
        tidied(
            edges
                .iter()
                .map(|edge| edge.iter().map(|&cell| vertex_of[cell]).collect()),
        )
    };
    let by_case: Vec<Edge> = netlist
        .cases
        .iter()
        .map(|case| case.cells.clone())
        .collect();
    let by_gate = small_gates(netlist);
    join_wide_numbers(netlist, &renamed(&by_gate, &vertex_of), &mut vertex_of);
    let (by_case, by_gate) = (renamed(&by_case, &vertex_of), renamed(&by_gate, &vertex_of));

    let vertices: Vec<usize> = (0..vertex_of.len())
        .filter(|&cell| vertex_of[cell] == cell)
        .collect();
    let degrees = incidence(&by_case, vertex_of.len());
    let mut sorted: Vec<usize> = vertices
        .iter()
        .map(|&vertex| degrees[vertex].len())
        .filter(|&degree| degree > 0)
        .collect();
    sorted.sort_unstable();
    let crowded = sorted
        .get(sorted.len() / 2)
        .map_or(0, |median| 3 * median)
        .max(8)
        .max(by_case.len() / 16);
    let is_position = |vertex: usize| netlist.positions.contains(&netlist.cells[vertex].var);
    let is_global: Vec<bool> = (0..vertex_of.len())
        .map(|vertex| is_position(vertex) || degrees[vertex].len() >= crowded)
        .collect();
    let (mut global, local): (Vec<usize>, Vec<usize>) =
        vertices.into_iter().partition(|&vertex| is_global[vertex]);
    global.sort_by_key(|&vertex| !is_position(vertex));
    let edges = tidied(by_case.into_iter().chain(by_gate).map(|edge| {
        edge.into_iter()
            .filter(|&vertex| !is_global[vertex])
            .collect()
    }));

    let mut by_place = local.clone();
    by_place.sort_by(|&a, &b| netlist.cells[a].place.total_cmp(&netlist.cells[b].place));
    let starts = [
        by_adjacency(&local, &edges, vertex_of.len()),
        by_place,
        local,
    ];
    let best = starts
        .into_iter()
        .map(|start| force(start, &edges, vertex_of.len()))
        .min_by(|a, b| a.0.total_cmp(&b.0));
    global.extend(best.into_iter().flat_map(|(_, order)| order));
    lay_out(netlist, &global, &vertex_of, &next_values)
}

/// The bits of inputs that are, wherever they exist, just the next value of one stored bit. Those
/// need no variable of their own.
fn next_values(netlist: &Netlist) -> FxHashMap<Lit, Lit> {
    let is_input = |lit: &Lit| {
        netlist
            .cell_of
            .get(lit)
            .is_some_and(|&cell| netlist.problem.graph[netlist.cells[cell].var].role == Role::Input)
    };
    let updates = netlist.cases.iter().flat_map(|case| &case.updates);
    let mut targets: FxHashMap<Lit, Lit> = updates
        .filter(|(_, next)| is_input(next))
        .map(|&(now, next)| (next, now))
        .collect();
    for case in netlist
        .cases
        .iter()
        .take(if targets.is_empty() { 0 } else { usize::MAX })
    {
        let updates: FxHashSet<&(Lit, Lit)> = case.updates.iter().collect();
        for &input in netlist.problem.actions[case.action as usize]
            .inputs
            .iter()
            .flat_map(|&var| netlist.bits(var))
        {
            if targets
                .get(&input)
                .is_some_and(|&now| !updates.contains(&(now, input)))
            {
                targets.remove(&input);
            }
        }
    }
    targets
}

/// The cells of each small gate that is a root, or an operand of a large one; and of each update.
fn small_gates(netlist: &Netlist) -> Vec<Edge> {
    let guards = netlist
        .cases
        .iter()
        .map(|case| case.guard)
        .chain(netlist.roots.iter().copied());
    let conjuncts: Vec<Lit> = guards.flat_map(|guard| netlist.conjuncts(guard)).collect();
    let updates = || netlist.cases.iter().flat_map(|case| &case.updates);
    let mut small: FxHashMap<Lit, Edge> = FxHashMap::default();
    let mut edges = Vec::new();
    for gate in netlist.cone(
        updates()
            .map(|update| update.1)
            .chain(conjuncts.iter().copied()),
        |_| false,
    ) {
        let operands = || {
            netlist
                .operands(gate)
                .iter()
                .map(|&operand| small.get(&positive(operand)))
        };
        let mut cells: Edge = operands()
            .flatten()
            .flatten()
            .chain(netlist.cell_of.get(&gate))
            .copied()
            .collect();
        cells.sort_unstable();
        cells.dedup();
        if cells.len() <= SMALL_GATE && operands().all(|operand| operand.is_some()) {
            small.insert(gate, cells);
        } else {
            edges.extend(operands().flatten().cloned());
        }
    }
    edges.extend(
        conjuncts
            .iter()
            .filter_map(|&conjunct| small.get(&positive(conjunct)).cloned()),
    );
    edges.extend(updates().filter_map(|&(now, next)| {
        Some([&small.get(&positive(next))?[..], &[netlist.cell_of[&now]]].concat())
    }));
    edges
}

/// Without repeats, or edges of one vertex.
fn tidied(edges: impl Iterator<Item = Edge>) -> Vec<Edge> {
    let tidy = |mut edge: Edge| {
        edge.sort_unstable();
        edge.dedup();
        (edge.len() > 1).then_some(edge)
    };
    let mut edges: Vec<Edge> = edges.filter_map(tidy).collect();
    edges.sort_unstable();
    edges.dedup();
    edges
}

fn incidence(edges: &[Edge], vertices: usize) -> Vec<Vec<usize>> {
    let mut incident = vec![Vec::new(); vertices];
    for (index, edge) in edges.iter().enumerate() {
        edge.iter().for_each(|&vertex| incident[vertex].push(index));
    }
    incident
}

fn join_wide_numbers(netlist: &Netlist, edges: &[Edge], vertex_of: &mut [usize]) {
    let is_wide = |&cell: &usize| {
        netlist.cells[cell].bits.len() > NARROW_BITS
            && !netlist.positions.contains(&netlist.cells[cell].var)
    };
    let mut blocks: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    for cell in (0..vertex_of.len()).filter(is_wide) {
        blocks.entry(vertex_of[cell]).or_default().push(cell);
    }
    for edge in edges {
        let wide: Vec<usize> = edge.iter().copied().filter(is_wide).collect();
        for pair in wide.windows(2) {
            let (kept, other) = (vertex_of[pair[0]], vertex_of[pair[1]]);
            if kept != other && blocks[&kept].len() + blocks[&other].len() <= MOST_INTERLEAVED {
                let moved = blocks.remove(&other).unwrap_or_default();
                moved.iter().for_each(|&cell| vertex_of[cell] = kept);
                blocks.entry(kept).or_default().extend(moved);
            }
        }
    }
    (0..vertex_of.len()).for_each(|cell| vertex_of[cell] = vertex_of[vertex_of[cell]]);
}

/// Each connected group together, breadth first from one of its far ends, through small edges first.
fn by_adjacency(vertices: &[usize], edges: &[Edge], count: usize) -> Vec<usize> {
    let mut edges = edges.to_vec();
    edges.retain(|edge| edge.len() <= 2 * SMALL_GATE);
    edges.sort_by_key(Vec::len);
    let incident = incidence(&edges, count);
    let sweep = |start: usize, seen: &mut [bool]| {
        let (mut order, mut next) = (vec![start], 0);
        seen[start] = true;
        while let Some(&vertex) = order.get(next) {
            let neighbours = incident[vertex].iter().flat_map(|&edge| &edges[edge]);
            order.extend(neighbours.filter(|&&other| !std::mem::replace(&mut seen[other], true)));
            next += 1;
        }
        order
    };
    let (mut scouted, mut placed, mut order) = (vec![false; count], vec![false; count], Vec::new());
    for &vertex in vertices {
        if !placed[vertex] {
            let far_end = sweep(vertex, &mut scouted).pop().unwrap_or(vertex);
            order.extend(sweep(far_end, &mut placed).into_iter().rev());
        }
    }
    order
}

/// Moves each vertex to the mean of the centres of its edges, again and again. Gives the best order
/// that it saw, after its total span.
fn force(mut order: Vec<usize>, edges: &[Edge], count: usize) -> (f64, Vec<usize>) {
    let mut best = (f64::INFINITY, order.clone());
    let mut rank = vec![0.0; count];
    for _ in 0..FORCE_ROUNDS {
        order
            .iter()
            .enumerate()
            .for_each(|(index, &vertex)| rank[vertex] = index as f64);
        // A slight pull towards its present place keeps a vertex without edges there.
        let mut pulls: Vec<(f64, f64)> = rank.iter().map(|rank| (rank * 1e-6, 1e-6)).collect();
        let mut span = 0.0;
        for edge in edges {
            let ranks = || edge.iter().map(|&vertex| rank[vertex]);
            let weight = 1.0 / edge.len() as f64;
            span += ranks().fold(0.0, f64::max) - ranks().fold(f64::INFINITY, f64::min);
            let centre = ranks().sum::<f64>() * weight;
            edge.iter().for_each(|&vertex| {
                pulls[vertex] = (pulls[vertex].0 + centre * weight, pulls[vertex].1 + weight)
            });
        }
        if span < best.0 {
            best = (span, order.clone());
        }
        let target = |vertex: usize| pulls[vertex].0 / pulls[vertex].1;
        if order.is_sorted_by(|&a, &b| target(a) <= target(b)) {
            break;
        }
        order.sort_by(|&a, &b| target(a).total_cmp(&target(b)));
    }
    best
}

/// Within a vertex, the most significant bits come first.
fn lay_out(
    netlist: &Netlist,
    vertices: &[usize],
    vertex_of: &[usize],
    next_values: &FxHashMap<Lit, Lit>,
) -> Order {
    let mut bits_of = vec![Vec::new(); vertex_of.len()];
    for (cell, &vertex) in netlist.cells.iter().zip(vertex_of) {
        let stored = matches!(
            netlist.problem.graph[cell.var].role,
            Role::Constant | Role::State
        );
        let own = cell
            .bits
            .iter()
            .enumerate()
            .filter(|(_, bit)| !next_values.contains_key(bit));
        bits_of[vertex]
            .extend(own.map(|(significance, &bit)| (std::cmp::Reverse(significance), bit, stored)));
    }
    bits_of.iter_mut().for_each(|bits| bits.sort_unstable());
    let slots = || vertices.iter().flat_map(|&vertex| &bits_of[vertex]);
    let mut levels: FxHashMap<Lit, Level> =
        slots().map(|slot| slot.1).zip((0..).step_by(2)).collect();
    let shared: Vec<(Lit, Level)> = next_values
        .iter()
        .map(|(&input, bit)| (input, levels[bit] + 1))
        .collect();
    levels.extend(shared);
    Order {
        levels,
        stored: slots().map(|slot| slot.2).collect(),
    }
}
