//! The conformance suite: small IR problems with known answers, for any [`Backend`].
//!
//! A back end gets the cases that its abilities cover. It may decline one, by refusing it or giving
//! up, but must pass at least one for each ability that it declares.

mod draft;
mod logic;
mod operators;
mod systems;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use invar_ir::{Interpreter, Problem, QueryKind, Witness};

use crate::{Ability, Answer, Backend, Census, Context, Outcome, Settings, Stop, audit};

const TIME_LIMIT: Duration = Duration::from_secs(30);
/// When the cases about cancellation cancel, and how soon after that the back end must return.
const CANCEL_AFTER: Duration = Duration::from_millis(100);
const STOP_WITHIN: Duration = Duration::from_secs(1);

pub struct Case {
    pub name: String,
    pub problem: Problem,
    expected: Expected,
}

#[derive(Clone, Debug)]
enum Expected {
    /// A true witness of any length.
    Witness,
    /// One with this many steps, up to the goal or round the lasso.
    Steps(usize),
    /// One that reaches the goal in so many steps, and has this many in all.
    Demonstration {
        goal_at: usize,
        steps: usize,
    },
    Cost(usize),
    /// None of any length.
    Proof,
    /// None within the query's bound, though there is a longer one.
    NoneWithinBound,
    Census(Census),
    /// True witnesses for this many values of the projection, each once.
    Distinct(usize),
    /// Too hard to finish: it is cancelled.
    Cancellation,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grade {
    Passed,
    Declined(String),
    Failed(String),
}

pub fn cases() -> Vec<Case> {
    [operators::cases(), logic::cases(), systems::cases()]
        .into_iter()
        .flatten()
        .collect()
}

/// Grades each case that suits the back end, and then fails each declared
/// ability that no passed case needed.
pub fn run(backend: &dyn Backend, settings: &Settings, mut on_grade: impl FnMut(&str, &Grade)) {
    let abilities = backend.abilities();
    let mut shown = BTreeSet::new();
    for case in cases() {
        let needs = Ability::needed_by(&case.problem);
        if needs.iter().all(|needed| abilities.contains(needed)) {
            let grade = case.grade(backend, settings);
            if grade == Grade::Passed && !matches!(case.expected, Expected::Cancellation) {
                shown.extend(needs);
            }
            on_grade(&case.name, &grade);
        }
    }
    for ability in abilities.iter().filter(|ability| !shown.contains(ability)) {
        on_grade(
            &format!("ability {ability:?}").to_lowercase(),
            &Grade::Failed("it is declared, but no case that needs it passed".into()),
        );
    }
    if abilities.is_empty() {
        on_grade("abilities", &Grade::Failed("it declares none".into()));
    }
}

impl Case {
    pub fn grade(&self, backend: &dyn Backend, settings: &Settings) -> Grade {
        let cancelling = matches!(self.expected, Expected::Cancellation);
        let limit = if cancelling { CANCEL_AFTER } else { TIME_LIMIT };
        let (cancel, offered) = (AtomicBool::new(false), Mutex::new(Vec::new()));
        let on_witness = &|witness| {
            offered
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(witness);
            true
        };
        let start = Instant::now();
        let answer = thread::scope(|scope| {
            let (sender, answers) = mpsc::channel();
            let context = Context {
                on_witness,
                ..Context::new(settings, &cancel)
            };
            let worker = scope.spawn(move || {
                let _ends_the_wait: mpsc::Sender<()> = sender;
                backend.solve(&self.problem, &context)
            });
            cancel.store(
                answers.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout),
                Ordering::Relaxed,
            );
            worker.join()
        });
        let Ok(answer) = answer else {
            return Grade::Failed("it panicked".into());
        };
        let offered = offered.into_inner().unwrap_or_else(PoisonError::into_inner);
        match answer.outcome {
            Outcome::Unknown {
                stop: Stop::Failed(why),
                ..
            } => Grade::Failed(why),
            _ if cancelling && start.elapsed() > CANCEL_AFTER + STOP_WITHIN => {
                Grade::Failed("it ran for over a second after it was cancelled".into())
            }
            Outcome::Unknown {
                stop: Stop::Refused(why) | Stop::GaveUp(why),
                ..
            } => Grade::Declined(why),
            Outcome::Unknown { .. } if cancelling => Grade::Passed,
            Outcome::Unknown {
                stop: Stop::Memory, ..
            } => Grade::Failed("it ran out of memory".into()),
            Outcome::Unknown { .. } => Grade::Failed(format!(
                "it had no answer after {} seconds",
                start.elapsed().as_secs()
            )),
            _ => self
                .judge(&answer, &offered)
                .map_or_else(Grade::Failed, |()| Grade::Passed),
        }
    }

    fn judge(&self, answer: &Answer, offered: &[Witness]) -> Result<(), String> {
        let problem = &self.problem;
        audit::answer(problem, answer).map_err(|why| format!("its answer is malformed: {why}"))?;
        let found = if let Outcome::Found(witness) = &answer.outcome {
            Some(witness)
        } else {
            None
        };
        offered
            .iter()
            .chain(found)
            .try_for_each(|witness| audit::truth(problem, witness))
            .map_err(|why| format!("its witness is false: {why}"))?;
        if answer.fault_reachable == Some(true) {
            return Err("it reported a fault, and there is none".into());
        }
        let same = |what: &str, got: usize, wanted: usize| {
            (got == wanted)
                .then_some(())
                .ok_or_else(|| format!("{what} is {got}, and should be {wanted}"))
        };
        let length = |witness: &Witness| witness.goal_at.unwrap_or(witness.steps.len());
        match (&self.expected, &answer.outcome) {
            (Expected::Witness | Expected::Cancellation, Outcome::Found(_)) => Ok(()),
            (Expected::Steps(steps), Outcome::Found(witness)) => {
                same("the witness's length", length(witness), *steps)
            }
            (Expected::Demonstration { goal_at, steps }, Outcome::Found(witness)) => {
                same("the length up to the goal", length(witness), *goal_at)?;
                same(
                    "the length with its demonstration",
                    witness.steps.len(),
                    *steps,
                )
            }
            (Expected::Cost(cost), Outcome::Found(witness)) => {
                same("the witness's cost", cost_of(problem, witness), *cost)
            }
            (Expected::Proof, Outcome::None { complete: true })
            | (Expected::NoneWithinBound, Outcome::None { complete: false }) => Ok(()),
            (Expected::NoneWithinBound, Outcome::None { .. }) => {
                Err("it claimed that there is no witness of any length".into())
            }
            (Expected::Census(wanted), Outcome::Explored(census)) if census == wanted => Ok(()),
            (Expected::Census(wanted), Outcome::Explored(census)) => Err(format!(
                "it counted {census:?}, and should count {wanted:?}"
            )),
            (Expected::Distinct(count), Outcome::None { .. }) => {
                let values: BTreeSet<_> = offered
                    .iter()
                    .map(|witness| projected(problem, witness))
                    .collect();
                same("the number of witnesses", offered.len(), *count)?;
                same("the number of different witnesses", values.len(), *count)
            }
            (Expected::Proof, Outcome::None { .. }) => Err("its answer should be complete".into()),
            (_, Outcome::None { .. }) => Err("it answered none, and there is a witness".into()),
            (Expected::Distinct(_), _) => {
                Err("it should offer each witness, and then answer none".into())
            }
            _ => Err("it gave a witness, and there is none".into()),
        }
    }
}

fn cost_of(problem: &Problem, witness: &Witness) -> usize {
    let QueryKind::Reach(invar_ir::Reach {
        cost: Some(cost), ..
    }) = &problem.query.kind
    else {
        return 0;
    };
    let first = Interpreter::new(&problem.graph, [&witness.states[0]]).holds(cost.first);
    let steps = (0..witness.steps.len())
        .map(|index| audit::in_step(problem, witness, index).holds(cost.step));
    steps
        .chain([first])
        .filter(|&costs| costs == Some(true))
        .count()
}

fn projected(problem: &Problem, witness: &Witness) -> Vec<Option<invar_ir::Value>> {
    let at = if matches!(problem.query.kind, QueryKind::Reach(_)) {
        witness.states.len() - 1
    } else {
        0
    };
    let mut values = Interpreter::new(&problem.graph, [&witness.states[at]]);
    problem
        .query
        .projection
        .iter()
        .flatten()
        .map(|&expression| values.value(expression))
        .collect()
}
