//! The library, with back ends that misbehave and limits that end early.

use std::assert_matches;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use invar::{
    Backends, Checker, Instances, Options, Outcome, Reason, Spec, Status, Verdict, report,
};
use invar_backend::{self as backend, Ability, Answer, Backend, Context};
use invar_ir::{Problem, Value, Witness};

use crate::COUNTER;

struct Rogue(fn(&Problem) -> backend::Outcome);

impl Backend for Rogue {
    fn name(&self) -> &str {
        "rogue"
    }

    fn description(&self) -> &str {
        "says what it is told to"
    }

    fn abilities(&self) -> Vec<Ability> {
        vec![Ability::Reach]
    }

    fn solve(&self, problem: &Problem, _: &Context) -> Answer {
        self.0(problem).into()
    }
}

fn ask(rogue: Rogue, timeout: Option<Duration>) -> Verdict {
    let mut backends = Backends::default();
    backends.add(Arc::new(rogue));
    let options = Options {
        backend: Some("rogue".into()),
        timeout,
        ..Options::default()
    };
    let spec = Spec::from_text("a.spec", COUNTER).unwrap();
    Checker::new(options)
        .with_backends(backends)
        .check(&spec, spec.select("Low").unwrap()[0])
}

#[test]
fn a_false_witness_is_the_back_ends_fault() {
    let starts_at_the_top = |problem: &Problem| {
        let states = vec![problem.stored().map(|var| (var, Value::Int(3))).collect()];
        backend::Outcome::Found(Witness {
            states,
            ..Witness::default()
        })
    };
    let verdict = ask(Rogue(starts_at_the_top), None);
    assert_matches!(
        &verdict.outcome,
        Outcome::Unknown(Reason::Failed(why)) if why.contains("`rogue` gave a false witness")
    );
    assert!(verdict.traces.is_empty());
}

#[test]
fn none_needs_a_proof_where_there_is_no_bound() {
    let verdict = ask(Rogue(|_| backend::Outcome::None { complete: false }), None);
    assert_matches!(verdict.outcome, Outcome::Unknown(Reason::GaveUp(_)));
}

#[test]
fn a_panic_costs_only_the_command() {
    let verdict = ask(Rogue(|_| panic!("on purpose")), None);
    assert_eq!(
        verdict.outcome,
        Outcome::Unknown(Reason::Failed("the back end `rogue` panicked".into()))
    );
    assert_eq!(verdict.status(), Status::Unknown);
}

#[test]
fn a_back_end_that_never_stops_is_left_behind() {
    let deaf = Rogue(|_| {
        loop {
            std::thread::park();
        }
    });
    assert_eq!(
        ask(deaf, Some(Duration::from_millis(200))).outcome,
        Outcome::Unknown(Reason::Timeout)
    );
}

#[test]
fn a_long_list_is_cut_short_if_the_limits_end_before_it_is_written() {
    let interrupt = Arc::new(AtomicBool::new(false));
    let options = Options {
        instances: Instances::All,
        ..Options::default()
    };
    let checker = Checker::new(options).interrupted_by(interrupt.clone());
    let spec = Spec::from_text("a.spec", "const n: 1..1500\nrun {}").unwrap();
    let mut verdict = checker.check_all(&spec).remove(0);
    let text = move |it: &Verdict| report::verdict(&spec.model, it, Default::default());
    assert!(
        checker
            .reported(&mut verdict, text.clone())
            .contains("1500 of 1500")
    );

    interrupt.store(true, Ordering::Relaxed);
    assert!(
        checker
            .reported(&mut verdict, text)
            .contains("the first 1,000 are listed")
    );
    assert_eq!(verdict.outcome, Outcome::Unknown(Reason::Interrupted));
    assert_eq!((verdict.count, verdict.count_so_far), (None, Some(1500)));
}
