//! The back end against the interpreter, on seeded random problems.

use std::assert_matches;
use std::collections::BTreeSet;

use invar_backend::{Outcome, audit};
use invar_ir::*;

use crate::generate::{Generator, WORD, constraint};
use crate::oracle::{StateGraph, assignments, expanded, holds};
use crate::{seeds, solve, solve_with};

/// No witness that these tests look for is longer.
const LONGEST: usize = 30;

/// The witness's number of steps, after checking it; `None` after a proof that there is none.
fn steps(problem: &Problem, outcome: Outcome) -> Option<usize> {
    match outcome {
        Outcome::Found(witness) => {
            audit::shape(problem, &witness)
                .and_then(|()| audit::truth(problem, &witness))
                .unwrap();
            Some(witness.steps.len())
        }
        Outcome::None { complete: true } => None,
        other => panic!("{other:?}"),
    }
}

/// Fixes a term by bounds, which the encoder does not fold away as it would an equation.
fn confine(graph: &mut Graph, term: NodeId, value: &Value) -> NodeId {
    match value {
        Value::Bool(_) => {
            let literal = graph.literal(value, Sort::Bool).unwrap();
            graph.eq(term, literal)
        }
        Value::Int(number) => graph.within(term, Interval::point(*number)),
        Value::Bits(word) => {
            let number = graph.to_int(term);
            graph.within(number, Interval::point(word.try_into().unwrap()))
        }
        Value::Array(cells) => {
            let mut parts = Vec::new();
            for (index, cell) in (0..).zip(cells) {
                let read = graph.read_at(term, index);
                parts.push(confine(graph, read, cell));
            }
            graph.and(parts)
        }
        Value::Function { .. } => unreachable!(),
    }
}

#[test]
fn terms_have_the_interpreters_values() {
    for seed in seeds(400) {
        let mut generator = Generator::new(seed, [4, 20, 3000][seed as usize % 3]);
        for size in [1, 3, 9, 25, 900] {
            let lo = generator.rng.i128(-size..=size / 2);
            generator.declare(Role::Constant, Sort::Int, lo, lo + size);
        }
        for (sort, hi) in [
            (Sort::Bool, 1),
            (WORD, 1),
            (WORD, 1),
            (
                Sort::Array {
                    element: Element::Int,
                    len: Some(4),
                },
                5,
            ),
        ] {
            generator.declare(Role::Constant, sort, 0, hi);
        }
        let terms = [
            generator.number(3),
            generator.formula(3),
            generator.word(3),
            generator.array(2),
        ];
        let mut values = Assignment::new();
        for var in generator.problem.constants.clone() {
            let (node, declared) = (
                generator.problem.graph.var(var),
                generator.problem.graph[var].clone(),
            );
            values.insert(var, generator.value(declared.sort, declared.range));
            let fixed = confine(&mut generator.problem.graph, node, &values[&var]);
            generator.problem.init.push(constraint(fixed));
        }
        let graph = &mut generator.problem.graph;
        let right = terms.map(|term| {
            let value = Interpreter::new(graph, [&values]).value(term).unwrap();
            let literal = graph.literal(&value, graph[term].sort).unwrap();
            graph.eq(term, literal)
        });
        let right = graph.and(right);
        for (claim, expected) in [(graph.not(right), None), (right, Some(0))] {
            let mut problem = generator.problem.clone();
            problem.init.push(constraint(claim));
            assert_eq!(steps(&problem, solve(&problem).0), expected, "seed {seed}");
        }
    }
}

#[test]
fn enumeration_lists_each_model_of_a_quantified_formula() {
    for seed in seeds(200) {
        let mut generator = Generator {
            quantifiers: true,
            ..Generator::new(seed, 3)
        };
        for (sort, hi) in [(Sort::Int, 3), (Sort::Int, 2), (Sort::Bool, 1)] {
            generator.declare(Role::Constant, sort, 0, hi);
        }
        let formula = generator.formula(4);
        let Generator {
            mut problem,
            leaves,
            ..
        } = generator;
        problem.init.push(constraint(formula));
        problem.query.projection = Some(leaves);
        let mut listed: Vec<Assignment> = solve(&problem)
            .1
            .into_iter()
            .flat_map(|witness| witness.states)
            .collect();
        listed.sort();
        let plain = expanded(&mut problem.graph, formula);
        let mut models = assignments(&problem.graph, problem.stored());
        models.retain(|state| holds(&problem, state, plain));
        assert_eq!(listed, models, "seed {seed}");
    }
}

pub fn system(seed: u64) -> (Generator, NodeId) {
    let mut generator = Generator::new(seed, 3);
    generator.system();
    let (some, counter) = (generator.formula(1), generator.leaves[0]);
    let far = generator
        .problem
        .graph
        .is(counter, generator.rng.i128(0..=3));
    let goal = generator.problem.graph.and([some, far]);
    (generator, goal)
}

#[test]
fn each_engine_finds_a_shortest_path_or_proves_that_there_is_none() {
    for seed in seeds(150) {
        let (
            Generator {
                mut problem,
                mut rng,
                ..
            },
            goal,
        ) = system(seed);
        let length = Length {
            min: rng.u64(..5).saturating_sub(2),
            max: None,
        };
        problem.query.kind = QueryKind::Reach(Reach {
            length,
            ..Reach::to(goal)
        });
        let graph = StateGraph::new(&problem, &[]);
        let mut layers = graph
            .reached()
            .enumerate()
            .take(LONGEST)
            .skip(length.min as usize);
        let expected = layers
            .find(|(_, layer)| {
                layer
                    .iter()
                    .any(|&at| holds(&problem, &graph.states[at], goal))
            })
            .map(|found| found.0);
        for engine in ["all", "ic3", "induction", "exhaustion"] {
            assert_eq!(
                steps(&problem, solve_with(&problem, engine).0),
                expected,
                "seed {seed}, {engine}"
            );
        }
    }
}

#[test]
fn lassos_are_fair_and_shortest() {
    for seed in seeds(150) {
        let mut problem = system(seed).0.problem;
        let marked: Vec<NodeId> = problem
            .fairness
            .iter()
            .flat_map(|fairness| [fairness.when, fairness.then])
            .collect();
        let expected = StateGraph::new(&problem, &marked).shortest_lasso(LONGEST);
        problem.query.kind = QueryKind::Cycle(Length { min: 1, max: None });
        assert_eq!(steps(&problem, solve(&problem).0), expected, "seed {seed}");
        if let Some(shortest) = expected {
            problem.query.kind = QueryKind::Cycle(Length {
                min: 1,
                max: Some(shortest as u64 - 1),
            });
            assert_matches!(
                solve(&problem).0,
                Outcome::None { complete: false },
                "seed {seed}"
            );
        }
    }
}

#[test]
fn paths_are_cheapest() {
    for seed in seeds(100) {
        let (mut generator, goal) = system(seed);
        let cost = Cost {
            first: generator.formula(0),
            step: generator.problem.graph.taken(0),
        };
        let mut problem = generator.problem;
        problem.query.kind = QueryKind::Reach(Reach {
            cost: Some(cost),
            ..Reach::to(goal)
        });
        let graph = StateGraph::new(&problem, &[cost.step]);
        let price = |state: &Assignment| u32::from(holds(&problem, state, cost.first));
        let start = graph
            .first
            .iter()
            .map(|&at| (at, price(&graph.states[at])))
            .collect();
        let ends = graph
            .layers(start, |total, charge| total + charge)
            .take(LONGEST)
            .flatten();
        let expected = ends
            .filter(|end| holds(&problem, &graph.states[end.0], goal))
            .map(|end| end.1)
            .min();
        let paid = match solve(&problem).0 {
            Outcome::Found(path) => Some(
                price(&path.states[0])
                    + path.steps.iter().filter(|step| step.action == 0).count() as u32,
            ),
            other => steps(&problem, other).map(|_| unreachable!()),
        };
        assert_eq!(paid, expected, "seed {seed}");
    }
}

#[test]
fn reachable_states_are_counted_and_listed() {
    for seed in seeds(60) {
        let Generator {
            mut problem,
            leaves,
            ..
        } = system(seed).0;
        let graph = StateGraph::new(&problem, &[]);
        let reachable: BTreeSet<usize> = graph.reached().take(LONGEST).flatten().collect();
        problem.query.kind = QueryKind::Explore;
        let Outcome::Explored(census) = solve(&problem).0 else {
            panic!("seed {seed}")
        };
        let first_action = |&at: &usize| {
            graph.edges[at]
                .iter()
                .filter(|edge| edge.action == 0)
                .map(|edge| edge.to)
                .collect::<BTreeSet<_>>()
                .len()
        };
        assert_eq!(census.states, reachable.len().into(), "seed {seed}");
        assert_eq!(
            census.deadlocks,
            reachable
                .iter()
                .filter(|&&at| graph.edges[at].is_empty())
                .count()
                .into(),
            "seed {seed}"
        );
        assert_eq!(
            census.fired[0],
            reachable.iter().map(first_action).sum::<usize>().into(),
            "seed {seed}"
        );

        problem.query = Query {
            kind: QueryKind::Reach(Reach::to(NodeId::TRUE)),
            projection: Some(leaves),
        };
        let (outcome, paths) = solve(&problem);
        assert_matches!(outcome, Outcome::None { complete: true }, "seed {seed}");
        assert_eq!(paths.len(), reachable.len(), "seed {seed}");
    }
}
