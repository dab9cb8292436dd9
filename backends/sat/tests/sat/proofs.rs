//! Problems that are out of reach of plain search.

use std::assert_matches;
use std::collections::BTreeSet;

use invar_backend::Outcome;
use invar_ir::*;

use crate::exports::certified;
use crate::generate::{Generator, constraint};
use crate::solve;

const BILLION: i128 = 1_000_000_000;

/// Counters up to a billion, with their first values and an action for each list of changes.
fn counters<const N: usize>(first: [i128; N], changes: &[[i128; N]]) -> (Problem, [NodeId; N]) {
    let mut generator = Generator::new(0, 0);
    let vars = first.map(|_| generator.declare(Role::State, Sort::Int, 0, BILLION));
    let mut problem = generator.problem;
    let graph = &mut problem.graph;
    let nodes = vars.map(|var| graph.var(var));
    problem
        .init
        .extend((0..N).map(|at| constraint(graph.is(nodes[at], first[at]))));
    for change in changes {
        let updates: Vec<_> = (0..N)
            .map(|at| (vars[at], graph.offset(nodes[at], change[at])))
            .collect();
        let fits: Vec<_> = updates
            .iter()
            .map(|update| graph.within(update.1, Interval::new(0, BILLION)))
            .collect();
        problem.actions.push(Action {
            name: "a".into(),
            inputs: Vec::new(),
            guard: graph.and(fits),
            updates,
            fault: NodeId::FALSE,
        });
    }
    (problem, nodes)
}

fn is_proved(mut problem: Problem, invariant: NodeId) -> bool {
    problem.query.kind = QueryKind::Reach(Reach::to(problem.graph.not(invariant)));
    matches!(solve(&problem).0, Outcome::None { complete: true })
}

#[test]
fn an_inductive_sum_is_proved() {
    let (mut problem, all) = counters([BILLION, 0, 0], &[[-1, 1, 0], [0, -1, 1], [1, 0, -1]]);
    let total = problem.graph.add(all);
    let invariant = problem.graph.is(total, BILLION);
    assert!(is_proved(problem, invariant));
}

#[test]
fn what_follows_from_an_unstated_conservation_law_is_proved() {
    let (mut problem, [_, pairs, _]) =
        counters([600_000_000, 0, 0], &[[-2, 1, 0], [0, -1, 2], [1, 0, -1]]);
    let [tight, too_tight] =
        [300_000_000, 5].map(|most| problem.graph.within(pairs, Interval::new(0, most)));
    assert!(is_proved(problem.clone(), tight));
    assert!(!is_proved(problem, too_tight));
}

#[test]
fn remainders_are_proved_with_checked_refutations() {
    for step in [2, 3] {
        let (mut problem, [multiple, _]) = counters([0, 0], &[[step, 0], [0, 1]]);
        problem.query.kind = QueryKind::Reach(Reach::to(problem.graph.is(multiple, 987_654_323)));
        assert_matches!(
            certified(&problem, "all").0,
            Outcome::None { complete: true }
        );
    }
}

#[test]
fn symmetry_breaking_keeps_just_the_functions_that_no_swap_makes_smaller() {
    let mut generator = Generator::new(0, 0);
    let var = generator.declare(
        Role::Constant,
        Sort::Array {
            element: Element::Int,
            len: Some(4),
        },
        0,
        3,
    );
    let swap = |a: u32| Swap {
        cells: vec![(Cell { var, index: a }, Cell { var, index: a + 1 })],
        values: vec![(var, a.into(), (a + 1).into())],
    };
    let mut problem = generator.problem;
    problem.symmetries.push(Symmetry {
        swaps: (0..3).map(swap).collect(),
        preserves_steps: true,
    });
    problem.query.projection = Some(generator.leaves);
    let all = || (0..256).map(|code| [0, 2, 4, 6].map(|shift| code >> shift & 3usize));
    let image = |function: [usize; 4], names: [usize; 4]| {
        [0, 1, 2, 3].map(|new| names[function[names[new]]])
    };
    let swaps = [[1, 0, 2, 3], [0, 2, 1, 3], [0, 1, 3, 2]];
    let leaders: BTreeSet<_> = all()
        .filter(|&function| {
            swaps
                .iter()
                .all(|&names| function <= image(function, names))
        })
        .collect();
    let function = |witness: &Witness| {
        [0, 1, 2, 3].map(|at| witness.states[0][&var].at(at).unwrap().as_int().unwrap() as usize)
    };
    assert_eq!(
        solve(&problem)
            .1
            .iter()
            .map(function)
            .collect::<BTreeSet<_>>(),
        leaders
    );
}

/// A problem of `count` numbers below `values` that differ pairwise.
fn all_different(count: usize, values: i128) -> Generator {
    let mut generator = Generator::new(0, 0);
    for later in 0..count {
        generator.declare(Role::Constant, Sort::Int, 0, values - 1);
        for earlier in 0..later {
            let differ = generator
                .problem
                .graph
                .ne(generator.leaves[earlier], generator.leaves[later]);
            generator.problem.init.push(constraint(differ));
        }
    }
    generator
}

#[test]
fn numbers_that_all_differ_need_not_use_each_value_unless_they_are_as_many() {
    for (count, values, ways) in [(5, 5, 120), (5, 6, 720), (6, 5, 0)] {
        let Generator {
            mut problem,
            leaves,
            ..
        } = all_different(count, values);
        problem.query.projection = Some(leaves);
        assert_eq!(solve(&problem).1.len(), ways);
    }
}

#[test]
fn a_permutation_of_thirty_cannot_avoid_a_value() {
    let Generator {
        mut problem,
        leaves,
        ..
    } = all_different(30, 30);
    let used: Vec<NodeId> = leaves
        .into_iter()
        .map(|number| problem.graph.is(number, 7))
        .collect();
    let used = problem.graph.or(used);
    problem.init.push(constraint(problem.graph.not(used)));
    assert_matches!(solve(&problem).0, Outcome::None { complete: true });
}

#[test]
fn wide_distances_are_compared_without_subtraction() {
    for distance in [0, 1, 39, 40] {
        let Generator {
            mut problem,
            leaves,
            ..
        } = all_different(2, 40);
        let difference = problem.graph.sub(leaves[0], leaves[1]);
        let apart = problem.graph.abs(difference);
        problem.init = vec![constraint(problem.graph.is(apart, distance))];
        problem.query.projection = Some(leaves);
        assert_eq!(
            solve(&problem).1.len() as i128,
            (40 - distance) * if distance == 0 { 1 } else { 2 }
        );
    }
}
