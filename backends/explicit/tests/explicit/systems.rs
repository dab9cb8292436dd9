//! Every kind of query on small random systems, and the limits and threads on a large regular one.

use std::collections::BTreeSet;

use invar_backend::{Outcome, Settings, Stop};
use invar_ir::*;

use crate::random::Random;
use crate::reference::{Reference, assignments};

fn small_variable(random: &mut Random, role: Role) -> VarId {
    let pair = Sort::Array {
        element: Element::Int,
        len: Some(2),
    };
    let (sort, lo, hi) = random.one_of(&[
        (Sort::Bool, 0, 1),
        (Sort::Int, 0, 2),
        (Sort::Int, -1, 3),
        (Sort::Int, 1, 2),
        (Sort::Bits(2), 0, 1),
        (pair, 0, 1),
    ]);
    random.declare(role, sort, Interval::new(lo, hi))
}

/// A formula that often has equations for the variables, under conjunctions and disjunctions.
fn constraint(random: &mut Random, vars: &[VarId], depth: u32) -> NodeId {
    match random.below(if depth == 0 { 2 } else { 5 }) {
        0 if !vars.is_empty() => {
            let var = random.one_of(vars);
            let (node, value) = (
                random.graph.var(var),
                if random.below(3) == 0 {
                    random.term(random.graph[var].sort)
                } else {
                    random.fitting(var)
                },
            );
            random.graph.eq(node, value)
        }
        0 | 1 => random.term(Sort::Bool),
        junction => {
            let parts = [0; 2].map(|_| constraint(random, vars, depth - 1));
            random
                .graph
                .make(if junction == 2 { Op::And } else { Op::Or }, &parts)
        }
    }
}

/// A system, some state formulas and a step formula.
fn system(random: &mut Random) -> (Problem, [NodeId; 3], NodeId) {
    let state: Vec<VarId> = (0..3)
        .map(|_| small_variable(random, Role::State))
        .collect();
    state.iter().for_each(|&var| random.expose(var));
    random.grow(25);
    let (of_state, formulas) = (
        random.pool.len(),
        [0; 3].map(|_| constraint(random, &state, 1)),
    );
    let first = [0; 3].map(|_| constraint(random, &state, 1));
    let mut problem = Problem {
        init: first.map(|formula| Constraint {
            formula,
            origin: Origin(0),
        })[..1 + random.below(3)]
            .into(),
        ..Problem::default()
    };
    for _ in 0..1 + random.below(3) {
        let mut inputs: Vec<VarId> = (0..random.below(3))
            .map(|_| small_variable(random, Role::Input))
            .collect();
        if random.below(6) == 0 {
            inputs = vec![random.declare(Role::Input, Sort::Int, Interval::new(-3, 130))];
        }
        inputs
            .iter()
            .chain(&inputs)
            .for_each(|&var| random.expose(var));
        random.grow(20);
        let (guard, fault) = (
            constraint(random, &inputs, 2),
            [0; 3].map(|_| random.term(Sort::Bool)),
        );
        let updates = state
            .iter()
            .filter_map(|&var| match random.below(3) {
                0 => None,
                _ => Some((var, random.fitting(var))),
            })
            .collect();
        let fault = random.graph.and(fault);
        problem.actions.push(Action {
            name: String::new(),
            inputs,
            guard,
            updates,
            fault: random.graph.and_not(fault, guard),
        });
        random.pool.truncate(of_state);
    }
    random.pool.extend([
        random.graph.taken(0),
        random.graph.taken(1),
        random.graph.next(state[0]),
    ]);
    random.grow(15);
    for _ in 0..random.below(3) {
        let (when, then) = (random.term(Sort::Bool), random.term(Sort::Bool));
        problem.fairness.push(Fairness {
            when: random.one_of(&[when, NodeId::TRUE]),
            then,
        });
    }
    let step = random.term(Sort::Bool);
    (
        Problem {
            graph: random.graph.clone(),
            state,
            ..problem
        },
        formulas,
        step,
    )
}

#[test]
fn random_systems_agree_with_brute_force() {
    for seed in crate::seeds(24) {
        let mut random = Random::new(seed);
        let (problem, [p, q, r], step) = system(&mut random);
        let reference = Reference::new(&problem, step);
        let (case, settings) = (
            format!("seed {seed}"),
            crate::settings(["never", "always", "sliced"][seed as usize % 3]),
        );
        let ask = |problem: &Problem, kind: QueryKind, distinct: bool| {
            let mut problem = problem.clone();
            let projection = distinct.then(|| {
                problem
                    .state
                    .iter()
                    .map(|&var| problem.graph.var(var))
                    .collect()
            });
            crate::solve(
                &Problem {
                    query: Query { kind, projection },
                    ..problem
                },
                &settings,
                &case,
            )
        };
        assert_eq!(
            ask(&problem, QueryKind::Satisfy, true).1.len(),
            reference.first.len(),
            "{case}"
        );

        let answer = ask(&problem, QueryKind::Explore, false).0;
        let Outcome::Explored(census) = answer.outcome else {
            panic!("{case}: {answer:?}")
        };
        let moving: BTreeSet<usize> = reference.edges.iter().map(|edge| edge.from).collect();
        let (states, depth) = (
            reference.states.len(),
            reference
                .states
                .len()
                .checked_sub(1)
                .map_or(0, |last| reference.distance(last)),
        );
        assert_eq!(
            (census.states, census.depth, census.deadlocks),
            (states.into(), depth, (states - moving.len()).into()),
            "{case}"
        );
        assert_eq!(answer.fault_reachable, Some(reference.has_fault), "{case}");
        for (action, fired) in census.fired.iter().enumerate() {
            let steps: Vec<_> = reference
                .edges
                .iter()
                .filter(|edge| edge.action == action)
                .map(|edge| (edge.from, edge.to))
                .collect();
            assert!(
                (BTreeSet::from_iter(&steps).len()..=steps.len())
                    .contains(&usize::try_from(fired).unwrap()),
                "{case}"
            );
        }

        let (bound, least) = (random.below(5) as u64, random.below(4) as u64);
        for (min, max) in [
            (0, None),
            (0, Some(bound)),
            (least, None),
            (least, Some(least + bound / 2)),
        ] {
            let (length, goal) = (Length { min, max }, reference.satisfying(p));
            for cost in [None, Some(Cost { first: q, step })] {
                let dear = cost.map(|_| reference.satisfying(q));
                let (answer, found) = ask(
                    &problem,
                    QueryKind::Reach(Reach {
                        length,
                        cost,
                        ..Reach::to(p)
                    }),
                    false,
                );
                assert_eq!(
                    found.first().map(|path| path.steps.len() as u64),
                    reference
                        .best(&goal, length, dear.as_ref())
                        .map(|best| best.1),
                    "{case}, {length:?}"
                );
                if let Outcome::None { complete } = answer.outcome {
                    assert!(
                        if complete {
                            reference
                                .best(&goal, Length { min, max: None }, None)
                                .is_none()
                        } else {
                            max.is_some()
                        },
                        "{case}"
                    );
                }
            }
            let (answer, found) = ask(&problem, QueryKind::Cycle(length), false);
            let shortest = reference.shortest_lasso();
            let expected = shortest
                .map(|steps| steps.max(min))
                .filter(|&steps| max.is_none_or(|max| steps <= max));
            assert_eq!(
                found.first().map(|lasso| lasso.steps.len() as u64),
                expected,
                "{case}, {length:?}"
            );
            assert!(
                shortest.is_none() || !matches!(answer.outcome, Outcome::None { complete: true }),
                "{case}"
            );
        }

        let within = random.one_of(&[None, Some(bound)]);
        for modality in [
            Modality::Next(p),
            Modality::Always(p),
            Modality::Until {
                hold: q,
                goal: r,
                within,
            },
            Modality::Force {
                mine: q,
                goal: r,
                within,
            },
        ] {
            let mut problem = problem.clone();
            let label = problem.graph.declare(Var {
                name: String::new(),
                sort: Sort::Bool,
                range: Interval::BIT,
                role: Role::Label,
            });
            problem.fixpoints.push(Fixpoint { label, modality });
            let reach = QueryKind::Reach(Reach {
                demonstrate: vec![0],
                ..Reach::to(problem.graph.var(label))
            });
            let expected = reference.labelled(modality);
            let goals: BTreeSet<_> = ask(&problem, reach.clone(), true)
                .1
                .into_iter()
                .map(|path| path.states[path.goal_at.unwrap()].clone())
                .collect();
            assert_eq!(
                goals,
                expected
                    .iter()
                    .map(|&state| reference.states[state].clone())
                    .collect(),
                "{case}, {modality:?}"
            );
            let nearest = ask(&problem, reach, false)
                .1
                .first()
                .and_then(|path| path.goal_at);
            assert_eq!(
                nearest,
                expected
                    .first()
                    .map(|&state| reference.distance(state) as usize),
                "{case}"
            );
        }
    }
}

#[test]
fn backtracking_and_quantifiers_agree_with_brute_force() {
    for seed in crate::seeds(40) {
        let mut random = Random::new(seed);
        let constants: Vec<VarId> = (0..5)
            .map(|_| small_variable(&mut random, Role::Constant))
            .collect();
        let bound: Vec<VarId> = (0..2)
            .map(|_| small_variable(&mut random, Role::Bound))
            .collect();
        let (quantified, vars) = (seed % 3 == 0, [&constants[..], &bound].concat());
        let (constants, vars) = if quantified {
            (constants[2..].to_vec(), &vars[2..])
        } else {
            (constants, &vars[..5])
        };
        vars.iter().for_each(|&var| random.expose(var));
        random.grow(50);
        let parts = [0; 3].map(|_| constraint(&mut random, vars, 2));
        let (mut graph, mut models) = (random.graph, BTreeSet::new());
        let body = graph.and(parts);
        for mut values in assignments(&graph, vars) {
            if Interpreter::new(&graph, [&values]).holds(body).unwrap() {
                values.retain(|var, _| constants.contains(var));
                models.insert(values);
            }
        }
        let bound: Vec<NodeId> = bound.iter().map(|&var| graph.var(var)).collect();
        let init = vec![Constraint {
            formula: graph.exists(&bound, body),
            origin: Origin(0),
        }];
        let query = Query {
            kind: QueryKind::Satisfy,
            projection: Some(constants.iter().map(|&var| graph.var(var)).collect()),
        };
        let problem = Problem {
            graph,
            constants,
            init,
            query,
            ..Problem::default()
        };
        let found = crate::solve(
            &problem,
            &crate::settings(["never", "always", "sliced"][seed as usize % 3]),
            "",
        )
        .1;
        assert_eq!(
            found
                .into_iter()
                .map(|mut witness| witness.states.remove(0))
                .collect::<BTreeSet<_>>(),
            models,
            "seed {seed}"
        );
    }
}

/// Interchangeable lamps that are switched on one by one, beside some words that never change.
fn lamps(count: u32, padding: u32) -> (Problem, NodeId) {
    let mut problem = Problem::default();
    let graph = &mut problem.graph;
    let [lit, unused] = [count, 1 + 64 * padding].map(|width| {
        graph.declare(Var {
            name: String::new(),
            sort: Sort::Bits(width),
            range: Interval::BIT,
            role: Role::State,
        })
    });
    problem.state = vec![lit, unused];
    for var in [lit, unused] {
        let node = graph.var(var);
        problem.init.push(Constraint {
            formula: graph.is_zero(node),
            origin: Origin(0),
        });
    }
    let now = graph.var(lit);
    for lamp in 0..count {
        let (is_lit, bit) = (graph.bit_at(now, lamp), graph.bits(count, 1u64 << lamp));
        let updates = vec![(lit, graph.bitwise(Op::BitOr, now, bit))];
        problem.actions.push(Action {
            name: String::new(),
            inputs: Vec::new(),
            guard: graph.not(is_lit),
            updates,
            fault: NodeId::FALSE,
        });
    }
    let number = graph.pop_count(now);
    (problem, number)
}

#[test]
fn threads_give_the_same_figures_at_every_width() {
    for (padding, threads) in [(0, 1), (0, 2), (1, 3), (7, 2)] {
        let (mut problem, lit) = lamps(17, padding);
        let settings = Settings {
            threads,
            ..Settings::default()
        };
        problem.query.kind = QueryKind::Explore;
        let Outcome::Explored(census) = crate::solve(&problem, &settings, "").0.outcome else {
            panic!()
        };
        assert_eq!(
            (census.states, census.depth, census.deadlocks),
            ((1u32 << 17).into(), 17, 1u8.into())
        );
        assert_eq!(census.fired, vec![(1u32 << 16).into(); 17]);
        problem.query.kind = QueryKind::Reach(Reach::to(problem.graph.is(lit, 9)));
        assert_eq!(crate::solve(&problem, &settings, "").1[0].steps.len(), 9);
    }
}

#[test]
fn symmetry_makes_a_huge_search_small_and_its_path_is_real() {
    let (mut problem, lit) = lamps(60, 1);
    let cell = |index: u32| Cell {
        var: problem.state[0],
        index,
    };
    let swaps = (1..60)
        .map(|lamp| Swap {
            cells: vec![(cell(lamp - 1), cell(lamp))],
            values: Vec::new(),
        })
        .collect();
    problem.symmetries.push(Symmetry {
        swaps,
        preserves_steps: true,
    });
    problem.query.kind = QueryKind::Reach(Reach::to(problem.graph.is(lit, 30)));
    assert_eq!(
        crate::solve(
            &problem,
            &Settings {
                memory: 1 << 20,
                ..Settings::default()
            },
            ""
        )
        .1[0]
            .steps
            .len(),
        30
    );
}

#[test]
fn the_memory_limit_ends_a_search_with_the_depth_checked() {
    let (mut problem, lit) = lamps(60, 0);
    problem.query.kind = QueryKind::Reach(Reach::to(problem.graph.is(lit, 30)));
    let outcome = crate::solve(
        &problem,
        &Settings {
            memory: 2 << 20,
            ..Settings::default()
        },
        "",
    )
    .0
    .outcome;
    assert!(
        matches!(
            outcome,
            Outcome::Unknown {
                stop: Stop::Memory,
                checked: Some(3)
            }
        ),
        "{outcome:?}"
    );
}
