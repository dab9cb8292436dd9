//! One step computes many random terms of every sort and width, which the interpreter then checks.

use invar_ir::{
    Action, Constraint, Element, Interval, NodeId, Origin, Problem, Query, QueryKind, Reach, Role,
    Sort,
};

use crate::random::Random;

const SAMPLES: usize = 4;

fn problem(seed: u64) -> Problem {
    let mut random = Random::new(seed);
    let ranges = [
        (0, 1),
        (0, 4),
        (-3, 9),
        (1, 200),
        (-1 << 31, 1 << 33),
        (0, u64::MAX.into()),
        (i64::MIN.into(), i64::MAX.into()),
    ];
    let mut constants = Vec::new();
    for _ in 0..8 {
        let width = random.one_of(&[2, 7, 64, 70, 150]);
        let element = random.one_of(&[
            Element::Bool,
            Element::Int,
            Element::Int,
            Element::Bits(width),
        ]);
        let array = Sort::Array {
            element,
            len: Some(random.one_of(&[3, 20, 70])),
        };
        let sort = random.one_of(&[element.into(), element.into(), array]);
        let (lo, hi) = if element == Element::Int {
            random.one_of(&ranges)
        } else {
            (0, 1)
        };
        constants.push(random.declare(Role::Constant, sort, Interval::new(lo, hi)));
    }
    constants.iter().for_each(|&var| random.expose(var));
    random.grow(if seed % 16 == 7 { 1000 } else { 150 });
    let done = random.declare(Role::State, Sort::Bool, Interval::BIT);
    let (mut state, mut updates) = (vec![done], vec![(done, NodeId::TRUE)]);
    for _ in 0..30 {
        let recent = random.pool[random.pool.len() / 2..].to_vec();
        let term = random.one_of(&recent);
        let (sort, range) = (random.graph[term].sort, random.graph[term].range);
        if range.size() <= 1 << 64 {
            state.push(random.declare(Role::State, sort, range));
            updates.push((state[state.len() - 1], term));
        }
    }
    let goal = random.graph.var(done);
    let guard = random.graph.not(goal);
    let mut samples = Vec::new();
    for _ in 0..SAMPLES {
        let mut equations = vec![guard];
        for &var in constants.iter().chain(&state[1..]) {
            let (node, value) = (
                random.graph.var(var),
                random.literal(random.graph[var].sort, random.graph[var].range),
            );
            equations.push(random.graph.eq(node, value));
        }
        samples.push(random.graph.and(equations));
    }
    let projection = constants.iter().map(|&var| random.graph.var(var)).collect();
    Problem {
        init: vec![Constraint {
            formula: random.graph.or(samples),
            origin: Origin(0),
        }],
        actions: vec![Action {
            name: "compute".into(),
            inputs: Vec::new(),
            guard,
            updates,
            fault: NodeId::FALSE,
        }],
        query: Query {
            kind: QueryKind::Reach(Reach::to(goal)),
            projection: Some(projection),
        },
        graph: random.graph,
        constants,
        state,
        ..Problem::default()
    }
}

#[test]
fn random_terms_have_the_interpreters_values() {
    for seed in crate::seeds(8) {
        let problem = problem(seed);
        for compile in ["never", "always", "sliced"] {
            let case = format!("seed {seed}, compiled {compile}");
            let (answer, witnesses) = crate::solve(&problem, &crate::settings(compile), &case);
            assert_eq!(witnesses.len(), SAMPLES, "{case}: {answer:?}");
        }
    }
}
