//! The files that other tools read: DIMACS, DRAT and BTOR2.

use std::collections::{BTreeSet, HashMap};

use cadical_sys::{CaDiCal, Status};
use invar_backend::{Outcome, Settings};
use invar_ir::{Length, Problem, QueryKind, Reach};

use crate::random::system;
use crate::{seeds, solve};

/// Each line's literals, and whether it is a deletion.
fn clauses(text: &str) -> Vec<(bool, Vec<i32>)> {
    let literals = |line: &str| {
        line.split(' ')
            .filter_map(|word| word.parse().ok())
            .filter(|&literal| literal != 0)
            .collect()
    };
    text.lines()
        .filter(|line| !line.starts_with('p'))
        .map(|line| (line.starts_with('d'), literals(line)))
        .collect()
}

fn bounded(seed: u64) -> Problem {
    let (mut generator, goal) = system(seed);
    let length = Length {
        min: generator.rng.u64(..3),
        max: Some(generator.rng.u64(..5)),
    };
    generator.problem.query.kind = if seed.is_multiple_of(3) {
        QueryKind::Cycle(length)
    } else {
        QueryKind::Reach(Reach {
            length,
            ..Reach::to(goal)
        })
    };
    generator.problem
}

#[test]
fn dimacs_is_satisfiable_just_if_there_is_a_witness() {
    for seed in seeds(100) {
        let (problem, mut solver) = (bounded(seed), CaDiCal::new());
        for (_, clause) in clauses(&invar_sat::dimacs(&problem).unwrap()) {
            clause
                .into_iter()
                .chain([0])
                .for_each(|literal| solver.add(literal));
        }
        assert_eq!(
            solver.solve() == Status::SATISFIABLE,
            matches!(solve(&problem).0, Outcome::Found(_)),
            "seed {seed}"
        );
    }
}

/// Solves with proofs, has an outside checker accept each, and gives the outcome and their number.
pub fn certified(problem: &Problem, engine: &str) -> (Outcome, usize) {
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings {
        proof: Some(folder.path().join("p")),
        options: [("engine".into(), engine.into())].into(),
        ..Settings::default()
    };
    let outcome = crate::solve_in(problem, &settings).0;
    let count = std::fs::read_dir(&folder).unwrap().count() / 2;
    for index in 0..count {
        let [formula, proof] = ["cnf", "drat"].map(|extension| {
            let text =
                std::fs::read_to_string(folder.path().join(format!("p-{index}.{extension}")))
                    .unwrap();
            let doubled = |literals: Vec<i32>| {
                literals
                    .into_iter()
                    .map(|literal| 2 * literal.unsigned_abs() + u32::from(literal < 0))
                    .collect()
            };
            clauses(&text)
                .into_iter()
                .map(|(deleted, literals)| (deleted, doubled(literals)))
                .collect::<Vec<(bool, Vec<u32>)>>()
        });
        let formula: Vec<Vec<u32>> = formula.into_iter().map(|line| line.1).collect();
        let variables = formula.iter().flatten().max().unwrap() / 2 + 1;
        let checked = dratify::Checker::new(variables as _, &formula, true, true).check(&proof);
        assert!(checked.ok, "proof {index}: {}", checked.reason);
    }
    (outcome, count)
}

#[test]
fn an_outside_checker_accepts_each_refutation() {
    for seed in seeds(30) {
        let (mut generator, goal) = system(seed);
        generator.problem.query.kind = QueryKind::Reach(Reach::to(goal));
        let (outcome, proofs) =
            certified(&generator.problem, ["ic3", "induction"][seed as usize % 2]);
        assert!(
            proofs >= 2 || matches!(outcome, Outcome::Found(_)),
            "seed {seed}"
        );
    }
}

/// As much of BTOR2 as Invar writes.
struct Btor2<'a>(Vec<Vec<&'a str>>);

impl Btor2<'_> {
    fn number(&self, line: usize, word: usize) -> i64 {
        self.0[line][word].parse().unwrap()
    }

    fn width(&self, id: i64) -> i64 {
        self.number(
            self.number(id.unsigned_abs() as usize - 1, 2) as usize - 1,
            3,
        )
    }

    fn lines_of(&self, op: &str) -> Vec<usize> {
        (0..self.0.len())
            .filter(|&line| self.0[line][1] == op)
            .collect()
    }

    /// Each way to give values to these lines.
    fn choices(&self, lines: &[usize]) -> Vec<Vec<u64>> {
        lines.iter().fold(vec![Vec::new()], |partial, &line| {
            let initialised = self
                .lines_of("init")
                .into_iter()
                .any(|init| self.number(init, 3) == line as i64 + 1);
            let values = if initialised {
                1
            } else {
                1 << self.width(line as i64 + 1)
            };
            partial
                .iter()
                .flat_map(|start: &Vec<u64>| {
                    (0..values).map(|value| [&start[..], &[value]].concat())
                })
                .collect()
        })
    }

    /// The value of each line; that of `next` and `bad` is their operand's.
    fn evaluate(&self, given: &HashMap<usize, u64>) -> Vec<u64> {
        let mut values: Vec<u64> = Vec::new();
        for line in 0..self.0.len() {
            let operand = |word: usize| {
                let id = self.number(line, word);
                values[id.unsigned_abs() as usize - 1] ^ u64::from(id < 0)
            };
            values.push(match self.0[line][1] {
                "sort" | "zero" | "init" => 0,
                "state" | "input" => given[&line],
                "and" => operand(3) & operand(4),
                "or" => operand(3) | operand(4),
                "xor" => operand(3) ^ operand(4),
                "slice" => operand(3) >> self.number(line, 4) & 1,
                "concat" => operand(3) << self.width(self.number(line, 4)) | operand(4),
                "next" => operand(4),
                "bad" => operand(2),
                other => panic!("{other}"),
            });
        }
        values
    }

    fn steps_to_bad(&self) -> Option<usize> {
        let (states, inputs, nexts) = (
            self.lines_of("state"),
            self.lines_of("input"),
            self.lines_of("next"),
        );
        let (mut layer, mut seen, mut steps) = (self.choices(&states), BTreeSet::new(), 0);
        while !layer.is_empty() {
            for state in std::mem::take(&mut layer) {
                for choice in self.choices(&inputs) {
                    let values = self.evaluate(
                        &states
                            .iter()
                            .chain(&inputs)
                            .copied()
                            .zip(state.iter().chain(&choice).copied())
                            .collect(),
                    );
                    if values.last() == Some(&1) {
                        return Some(steps);
                    }
                    let next: Vec<u64> = nexts.iter().map(|&line| values[line]).collect();
                    // The last state is the flag that says that the path is legal.
                    layer.extend(
                        (next.last() == Some(&1) && seen.insert(next.clone())).then_some(next),
                    );
                }
            }
            steps += 1;
        }
        None
    }
}

#[test]
fn btor2_reaches_bad_in_as_many_steps() {
    for seed in seeds(20) {
        let (mut generator, goal) = system(seed);
        let length = Length {
            min: 0,
            max: seed.is_multiple_of(4).then_some(1),
        };
        generator.problem.query.kind = QueryKind::Reach(Reach {
            length,
            ..Reach::to(goal)
        });
        let text = invar_symbolic::btor2(&generator.problem).unwrap();
        let expected = if let Outcome::Found(path) = solve(&generator.problem).0 {
            Some(path.steps.len())
        } else {
            None
        };
        assert_eq!(
            Btor2(text.lines().map(|line| line.split(' ').collect()).collect()).steps_to_bad(),
            expected,
            "seed {seed}"
        );
    }
}
