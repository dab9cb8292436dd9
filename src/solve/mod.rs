//! Putting one lowered problem to the back ends, and believing only what the evaluator confirms.

mod plan;
mod race;
mod tally;

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use invar_backend::{Backend, Census, Context, Outcome, Progress, Settings, Stop};
use invar_compiler::diagnostic::Diagnostic;
use invar_compiler::eval::{Claim, Evaluator, ReplayError, Replayed};
use invar_compiler::instance::Trace;
use invar_compiler::lower::{Lowered, Purpose};
use invar_compiler::model::{CommandId, Model};
use invar_ir::{Problem, QueryKind, Witness};
use itertools::Itertools;

use crate::backends::describe;
use crate::limits::{Halt, lock};
use crate::{Backends, Reason};
use plan::Plan;
use race::Race;
use tally::Intake;
pub(crate) use tally::Tally;

/// Who is working on a command, and how far they are.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    /// The favourite back end; `None` while the command is being compiled.
    pub backend: Option<String>,
    /// What it last reported.
    pub progress: Progress,
}

/// A problem, with all that it takes to judge its witnesses.
pub(crate) struct Question {
    pub model: Arc<Model>,
    pub command: CommandId,
    pub purpose: Purpose,
    pub lowered: Lowered,
    /// Collects the witnesses of a query with a projection.
    pub tally: Mutex<Tally>,
}

/// A witness that the evaluator has accepted.
pub(crate) struct Confirmed {
    pub witness: Witness,
    pub trace: Arc<Trace>,
    pub replayed: Replayed,
}

pub(crate) enum Finding {
    Found(Box<Confirmed>),
    None {
        complete: bool,
    },
    Explored(Census),
    /// Replaying a witness met a fault of the model, such as recursion without end.
    Error(Diagnostic),
    Unknown {
        reason: Reason,
        checked: Option<u64>,
    },
}

pub(crate) struct Reply {
    pub finding: Finding,
    pub backend: Option<String>,
    pub fault_reachable: Option<bool>,
    pub notes: Vec<String>,
    /// What went wrong in any back end, whether or not another one answered.
    pub breakdowns: Vec<String>,
}

impl Reply {
    fn new(backend: Option<&str>, finding: Finding) -> Self {
        let breakdowns = match &finding {
            Finding::Unknown {
                reason: Reason::Failed(why),
                ..
            } => vec![why.clone()],
            _ => Vec::new(),
        };
        Self {
            finding,
            backend: backend.map(Into::into),
            fault_reachable: None,
            notes: Vec::new(),
            breakdowns,
        }
    }

    fn unknown(backend: Option<&str>, reason: Reason) -> Self {
        Self::new(backend, reason.into())
    }

    fn breakdown(backend: &str, what: &str) -> Self {
        Self::new(Some(backend), breakdown(backend, what))
    }
}

impl From<Reason> for Finding {
    fn from(reason: Reason) -> Self {
        Finding::Unknown {
            reason,
            checked: None,
        }
    }
}

fn breakdown(backend: &str, what: &str) -> Finding {
    Reason::Failed(format!("the back end `{backend}` {what}")).into()
}

/// Writes a lasso's run with as few states as it can have. A back end may go round the loop more
/// than once, since it also waits for the monitors of the property to repeat.
fn tighten(trace: &mut Trace) {
    let Some(mut start) = trace
        .loop_to
        .filter(|_| trace.steps.len() == trace.states.len())
    else {
        return;
    };
    let is_same =
        |a: usize, b: usize| trace.states[a] == trace.states[b] && trace.steps[a] == trace.steps[b];
    let (end, goal) = (trace.states.len(), trace.goal_at.unwrap_or(0));
    let repeats_after = |&period: &usize| {
        (end - start).is_multiple_of(period)
            && (start + period..end).all(|at| is_same(at, at - period))
    };
    let Some(period) = (1..=end.saturating_sub(start))
        .find(repeats_after)
        .filter(|_| goal <= start)
    else {
        return;
    };
    while start > goal && is_same(start - 1, start - 1 + period) {
        start -= 1;
    }
    trace.states.truncate(start + period);
    trace.steps.truncate(start + period);
    trace.loop_to = Some(start);
}

/// The greatest length that a problem's query allows.
pub(crate) fn bound(problem: &Problem) -> Option<u64> {
    match &problem.query.kind {
        QueryKind::Reach(reach) if !reach.bound_is_complete => reach.length.max,
        QueryKind::Cycle(length) => length.max,
        _ => None,
    }
}

/// The back ends, and the limits under which they run.
pub(crate) struct Solver<'a> {
    pub backends: &'a Backends,
    /// The one back end to use, if the user named one.
    pub named: Option<&'a str>,
    pub settings: Settings,
    pub halt: &'a Halt,
    pub deadline: Option<Instant>,
    pub activity: Arc<Mutex<Activity>>,
}

impl Solver<'_> {
    pub fn solve(&self, question: &Arc<Question>) -> Reply {
        let problem = &question.lowered.problem;
        let mut reply = match self.plan(question) {
            Ok(plan) => Race::new(
                plan,
                question,
                &self.settings,
                self.halt,
                self.deadline,
                &self.activity,
            )
            .run(),
            Err(why) => Reply::unknown(self.named, Reason::Refused(why)),
        };
        if let (
            Some(named),
            Finding::Unknown {
                reason: Reason::Refused(why),
                ..
            },
        ) = (self.named, &mut reply.finding)
        {
            *why = format!("{why}; {}", self.backends.alternatives(problem, named));
        }
        reply
    }

    fn plan(&self, question: &Question) -> Result<Plan, String> {
        let problem = &question.lowered.problem;
        if let Some(name) = self.named {
            let backend = self
                .backends
                .get(name)
                .ok_or_else(|| self.backends.no_such(name))?;
            let lacks = Backends::lacks(backend.as_ref(), problem)
                .into_iter()
                .map(describe)
                .join(" or ");
            return if lacks.is_empty() {
                Ok(Plan::only(backend))
            } else {
                Err(format!(
                    "`{name}` cannot answer this: it does not do {lacks}"
                ))
            };
        }
        let plan = Plan::automatic(self.backends, problem, question.model.is_alloy);
        if plan.racers.is_empty() && plan.reserves.is_empty() {
            let needs = invar_backend::Ability::needed_by(problem)
                .into_iter()
                .map(describe)
                .join(", ");
            return Err(format!(
                "no back end that `auto` uses does all of these: {needs}; {}",
                self.backends.alternatives(problem, "")
            ));
        }
        Ok(plan)
    }
}

impl Question {
    /// Runs one back end to its end, on this thread. A panic in it is its breakdown.
    fn put_to(
        &self,
        backend: &dyn Backend,
        settings: &Settings,
        cancel: &AtomicBool,
        on_progress: &(dyn Fn(Progress) + Sync),
    ) -> Reply {
        let attempt = || self.judge_answer_of(backend, settings, cancel, on_progress);
        panic::catch_unwind(AssertUnwindSafe(attempt))
            .unwrap_or_else(|_| Reply::breakdown(backend.name(), "panicked"))
    }

    fn judge_answer_of(
        &self,
        backend: &dyn Backend,
        settings: &Settings,
        cancel: &AtomicBool,
        on_progress: &(dyn Fn(Progress) + Sync),
    ) -> Reply {
        let (name, problem) = (backend.name(), &self.lowered.problem);
        let intake = Mutex::new(Intake::new(self, name, cancel));
        let on_witness = |witness| lock(&intake).offer(witness);
        let answer = backend.solve(
            problem,
            &Context {
                settings,
                cancel,
                on_progress,
                on_witness: &on_witness,
            },
        );
        let is_explore = matches!(problem.query.kind, QueryKind::Explore);
        let finding = lock(&intake)
            .finish()
            .unwrap_or_else(|| match answer.outcome {
                Outcome::Unknown { stop, checked } => match stop {
                    Stop::Cancelled => Finding::Unknown {
                        reason: Reason::Interrupted,
                        checked,
                    },
                    Stop::Memory => Finding::Unknown {
                        reason: Reason::Memory,
                        checked,
                    },
                    Stop::GaveUp(why) => Finding::Unknown {
                        reason: Reason::GaveUp(format!("`{name}` gave up: {why}")),
                        checked,
                    },
                    Stop::Refused(why) => {
                        Reason::Refused(format!("`{name}` cannot answer this: {why}")).into()
                    }
                    Stop::Failed(why) => breakdown(name, &format!("failed: {why}")),
                },
                Outcome::Explored(census)
                    if is_explore && census.fired.len() == problem.actions.len() =>
                {
                    Finding::Explored(census)
                }
                Outcome::Found(witness) if !is_explore && problem.query.projection.is_none() => {
                    let confirmed = self.decode(&witness, name).and_then(|trace| {
                        self.confirm(witness, trace, name, &self.evaluator(cancel))
                    });
                    confirmed.map_or_else(
                        |finding| finding,
                        |confirmed| Finding::Found(Box::new(confirmed)),
                    )
                }
                Outcome::None { complete } if !is_explore => self.judge_none(complete, name),
                _ => breakdown(name, "gave a kind of answer that does not fit the question"),
            });
        Reply {
            fault_reachable: answer.fault_reachable,
            notes: answer.notes,
            ..Reply::new(Some(name), finding)
        }
    }

    /// Where the user set no bound, "none" needs a proof.
    fn judge_none(&self, complete: bool, backend: &str) -> Finding {
        let problem = &self.lowered.problem;
        match &problem.query.kind {
            _ if complete || bound(problem).is_some() => Finding::None { complete },
            QueryKind::Reach(reach) if reach.length.max.is_some() => {
                Finding::None { complete: true }
            }
            _ => Reason::GaveUp(format!(
                "`{backend}` found nothing, but has no proof that there is nothing"
            ))
            .into(),
        }
    }

    fn evaluator<'a>(&'a self, cancel: &'a AtomicBool) -> Evaluator<'a> {
        Evaluator::new(&self.model, self.command, self.lowered.world.clone()).cancelled_by(cancel)
    }

    fn decode(&self, witness: &Witness, backend: &str) -> Result<Trace, Finding> {
        let mut trace = self
            .lowered
            .decode(witness)
            .map_err(|why| breakdown(backend, &format!("gave a malformed witness: {why}")))?;
        let command = &self.model[self.command];
        if command
            .steps
            .iter()
            .chain(&command.moves)
            .all(|extent| extent.min.is_none())
        {
            tighten(&mut trace);
        }
        Ok(trace)
    }

    fn confirm(
        &self,
        witness: Witness,
        trace: Trace,
        backend: &str,
        evaluator: &Evaluator,
    ) -> Result<Confirmed, Finding> {
        let claim = match self.purpose {
            Purpose::Answer | Purpose::WithoutOverflow => Claim::Answer,
            Purpose::BadPrefix => Claim::BadPrefix,
            Purpose::Fault => Claim::Fault,
            Purpose::Measure => Claim::Fragment,
            // These witnesses are never shown, and all that they can do is to withhold a warning.
            Purpose::Premises | Purpose::Condition | Purpose::Explore => {
                return Ok(Confirmed {
                    witness,
                    trace: Arc::new(trace),
                    replayed: Replayed::default(),
                });
            }
        };
        let limit = self.lowered.fault_limit.as_ref();
        let undecided = |limit: &Diagnostic| {
            let help = "a step that goes out of range may be a fault; guard it by a test of the present state";
            Finding::Error(limit.clone().with_help(help))
        };
        match evaluator.replay(&trace, claim) {
            Err(ReplayError::Model(diagnostic)) => Err(Finding::Error(diagnostic)),
            Err(ReplayError::Cancelled) => Err(Reason::Interrupted.into()),
            Ok(Replayed { fault: None, .. })
                if let (Claim::Fault, Some(limit)) = (claim, limit) =>
            {
                Err(undecided(limit))
            }
            // A suspected step counts as enabled, so it can spoil any witness.
            Err(_) if let Some(limit) = limit => Err(undecided(limit)),
            Ok(replayed) => Ok(Confirmed {
                witness,
                trace: Arc::new(trace),
                replayed,
            }),
            Err(error) => Err(breakdown(
                backend,
                &format!("gave a false witness, which failed the replay: {error}"),
            )),
        }
    }
}
