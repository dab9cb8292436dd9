//! Finds the equations that define inputs, at the top of a guard or in the branches of a disjunction.

use invar_ir::{Element, Graph, Mentions, NodeId, Op, Sort, VarId};
use rustc_hash::FxHashSet;

use super::{Case, entropy};

fn as_input(graph: &Graph, id: NodeId) -> Option<VarId> {
    if let Op::Var(var) = graph[id].op {
        graph.mentions(id, Mentions::INPUT).then_some(var)
    } else {
        None
    }
}

/// Inputs, each with a value that it equals exactly when `test` holds. The value may read the input.
fn definitions(graph: &mut Graph, test: NodeId) -> Vec<(VarId, NodeId)> {
    let (holds, atom) = graph
        .operands(test, &Op::Not)
        .map_or((true, test), |[inner]| (false, inner));
    if let Some(var) = as_input(graph, atom) {
        return vec![(var, holds.into())];
    }
    let Some([a, b]) = graph
        .operands(atom, &Op::Eq)
        .filter(|_| graph.mentions(atom, Mentions::INPUT))
    else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for (side, other) in [(b, a), (a, b)] {
        let (sort, range) = (graph[side].sort, graph[side].range);
        match as_input(graph, side) {
            Some(var) if holds => found.push((var, other)),
            Some(var) if sort == Sort::Bool => found.push((var, graph.not(other))),
            Some(var)
                if sort == Sort::Int && range.size() == 2 && range.covers(graph[other].range) =>
            {
                let both = graph.int(range.lo + range.hi);
                found.push((var, graph.sub(both, other)));
            }
            None if holds && graph[side].op == Op::Add => {
                let terms = graph[side].args.clone();
                if let Some((term, var)) = terms
                    .iter()
                    .rev()
                    .find_map(|&term| Some((term, as_input(graph, term)?)))
                {
                    let position = terms.iter().position(|&other| other == term);
                    let rest = graph.add(
                        terms
                            .iter()
                            .enumerate()
                            .filter(|(at, _)| Some(*at) != position)
                            .map(|(_, &term)| term),
                    );
                    found.push((var, graph.sub(other, rest)));
                }
            }
            _ => {}
        }
    }
    found
}

/// `value` forced into the range of `var`, and whether it was there already.
fn fitted(graph: &mut Graph, var: VarId, value: NodeId) -> (NodeId, NodeId) {
    let (sort, range) = (graph[var].sort, graph[var].range);
    if sort.element() != Element::Int || range.covers(graph[value].range) {
        return (value, NodeId::TRUE);
    }
    let Sort::Array { len: Some(len), .. } = sort else {
        return (graph.clamp(value, range), graph.within(value, range));
    };
    let (cells, fits): (Vec<NodeId>, Vec<NodeId>) = (0..len)
        .map(|index| {
            let cell = graph.read_at(value, index);
            (graph.clamp(cell, range), graph.within(cell, range))
        })
        .unzip();
    (graph.array(&cells), graph.and(fits))
}

/// Replaces some inputs by their definitions, none of which reads another that is replaced.
/// False if there is none.
pub fn solve_equations(graph: &mut Graph, case: &mut Case) -> bool {
    let (mut defined, mut read) = (FxHashSet::default(), FxHashSet::default());
    let mut values = Vec::new();
    for test in &mut case.tests {
        for (var, value) in definitions(graph, *test) {
            if defined.contains(&var) || read.contains(&var) {
                continue;
            }
            let needed = graph.inputs([value]);
            if needed
                .iter()
                .all(|other| *other != var && !defined.contains(other))
            {
                let (value, fits) = fitted(graph, var, value);
                *test = fits;
                defined.insert(var);
                read.extend(needed);
                values.push((var, value));
                break;
            }
        }
    }
    if !values.is_empty() {
        case.substitute(graph, values);
    }
    !defined.is_empty()
}

/// Formulas whose disjunction is `formula`.
fn branches(graph: &mut Graph, formula: NodeId) -> Vec<NodeId> {
    let mut branches = Vec::new();
    for part in graph.disjuncts(formula) {
        match graph.operands(part, &Op::Ite) {
            Some([condition, then, otherwise]) => branches.extend([
                graph.and([condition, then]),
                graph.and_not(otherwise, condition),
            ]),
            None => branches.push(part),
        }
    }
    branches
}

/// About how many bits of the inputs `formula` settles, looking into `depth` disjunctions.
fn settled_bits(graph: &mut Graph, formula: NodeId, depth: u32) -> f64 {
    let mut bits = 0.0;
    for test in graph.conjuncts(formula) {
        if !graph.mentions(test, Mentions::INPUT) {
            continue;
        }
        let reads_cell =
            |id: NodeId| graph[id].op == Op::Read && as_input(graph, graph[id].args[0]).is_some();
        let cell = graph
            .operands::<2>(test, &Op::Eq)
            .and_then(|sides| sides.into_iter().find(|&side| reads_cell(side)));
        bits += match (definitions(graph, test).first(), cell) {
            (Some(&(var, _)), _) => entropy(graph, var),
            (_, Some(cell)) => (graph[cell].range.size() as f64).log2(),
            _ if depth == 0 => 0.0,
            _ => match &branches(graph, test)[..] {
                [_] => 0.0,
                branches => branches
                    .iter()
                    .map(|&branch| settled_bits(graph, branch, depth - 1))
                    .fold(f64::MAX, f64::min),
            },
        };
    }
    bits
}

/// One case for each branch of the disjunction that saves most looping, if any saves enough.
pub fn by_branch(
    graph: &mut Graph,
    case: &Case,
    disjoint: bool,
    affordable: impl Fn(u128) -> bool,
) -> Option<Vec<Case>> {
    /// A branch that settles this much is worth a case, even if its siblings settle nothing.
    const MANY_BITS: f64 = 7.0;
    let mut best: Option<(f64, usize, Vec<NodeId>)> = None;
    for (at, &test) in case.tests.iter().enumerate() {
        if !graph.mentions(test, Mentions::INPUT) {
            continue;
        }
        let branches = branches(graph, test);
        if branches.len() < 2 || !affordable(branches.len() as u128) {
            continue;
        }
        let settled: Vec<f64> = branches
            .iter()
            .map(|&branch| settled_bits(graph, branch, 2))
            .collect();
        let work_left: f64 = settled.iter().map(|bits| (-bits).exp2()).sum();
        let pays = work_left <= 0.5 || settled.iter().any(|&bits| bits >= MANY_BITS);
        if pays && best.as_ref().is_none_or(|best| work_left < best.0) {
            best = Some((work_left, at, branches));
        }
    }
    let (_, at, mut branches) = best?;
    branches.sort_by_key(|&branch| graph.mentions(branch, Mentions::INPUT));
    // A branch over the state alone is always excluded from the others, or each would repeat its steps.
    let mut taken_earlier = NodeId::FALSE;
    let cases = branches.into_iter().map(|branch| {
        let mut case = case.clone();
        case.tests[at] = graph.and_not(branch, taken_earlier);
        if disjoint || !graph.mentions(branch, Mentions::INPUT) {
            taken_earlier = graph.or([taken_earlier, branch]);
        }
        case
    });
    Some(cases.collect())
}
