mod exports;
mod generate;
mod oracle;
mod proofs;
mod random;

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use invar_backend::conformance::{self, Grade};
use invar_backend::{Backend, Context, Outcome, Settings};
use invar_ir::{Problem, Witness};
use invar_sat::Sat;

/// `INVAR_SEEDS=10` runs ten times as many.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("INVAR_SEEDS").map_or(1, |factor| factor.parse().unwrap())
}

/// The outcome, and the witnesses offered.
fn solve_in(problem: &Problem, settings: &Settings) -> (Outcome, Vec<Witness>) {
    let (cancel, offered) = (AtomicBool::new(false), Mutex::new(Vec::new()));
    let on_witness = |witness| {
        offered.lock().unwrap().push(witness);
        true
    };
    let answer = Sat.solve(
        problem,
        &Context {
            on_witness: &on_witness,
            ..Context::new(settings, &cancel)
        },
    );
    (answer.outcome, offered.into_inner().unwrap())
}

fn solve_with(problem: &Problem, engine: &str) -> (Outcome, Vec<Witness>) {
    solve_in(
        problem,
        &Settings {
            options: [("engine".into(), engine.into())].into(),
            ..Settings::default()
        },
    )
}

fn solve(problem: &Problem) -> (Outcome, Vec<Witness>) {
    solve_in(problem, &Settings::default())
}

#[test]
fn passes_the_conformance_suite() {
    let mut faults = Vec::new();
    conformance::run(&Sat, &Settings::default(), |name, grade| {
        faults.extend((*grade != Grade::Passed).then(|| format!("{name}: {grade:?}")));
    });
    assert!(faults.is_empty(), "{faults:#?}");
}
