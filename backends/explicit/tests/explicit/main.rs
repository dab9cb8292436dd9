//! Compares the back end with the IR's interpreter, on the conformance suite and on seeded random problems.
//! `INVAR_SEEDS` sets how many of those there are.

mod random;
mod reference;
mod systems;
mod terms;

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use invar_backend::conformance::{self, Grade};
use invar_backend::{Answer, Backend, Context, Outcome, Settings, audit};
use invar_explicit::Explicit;
use invar_ir::{Problem, Witness};

fn settings(compile: &str) -> Settings {
    Settings {
        options: [("compile".into(), compile.into())].into(),
        ..Settings::default()
    }
}

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("INVAR_SEEDS").map_or(usual, |count| {
        count.parse().expect("INVAR_SEEDS is a number")
    })
}

/// The answer and all its witnesses, each of which is a true one.
fn solve(problem: &Problem, settings: &Settings, case: &str) -> (Answer, Vec<Witness>) {
    let (cancel, offered) = (AtomicBool::new(false), Mutex::new(Vec::new()));
    let on_witness = &|witness| {
        offered.lock().unwrap().push(witness);
        true
    };
    let answer = Explicit.solve(
        problem,
        &Context {
            on_witness,
            ..Context::new(settings, &cancel)
        },
    );
    let mut witnesses = offered.into_inner().unwrap();
    if let Outcome::Found(witness) = &answer.outcome {
        witnesses.push(witness.clone());
    }
    for witness in &witnesses {
        assert_eq!(
            audit::truth(problem, witness),
            Ok(()),
            "{case}: {witness:?}"
        );
    }
    (answer, witnesses)
}

#[test]
fn conforms_interpreted_and_compiled() {
    for compile in ["never", "always", "sliced"] {
        conformance::run(&Explicit, &settings(compile), |name, grade| {
            let is_excused = matches!(grade, Grade::Declined(why) if why.contains("64"));
            assert!(
                *grade == Grade::Passed || is_excused,
                "{name}, compiled {compile}: {grade:?}"
            );
        });
    }
}
