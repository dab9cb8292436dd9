//! Replay: whether a trace is what a back end claims it to be.

use std::fmt;
use std::ops::ControlFlow::Continue;
use std::rc::Rc;

use indexmap::IndexSet;

use super::env::{At, Env};
use super::logic::if_known;
use super::path::{Move, Path, Snapshot, Time};
use super::traits::Traits;
use super::{Eval, EvalError, Evaluator, Stop, Unchecked};
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::instance::{Relation, Trace};
use crate::model::{CommandKind, Counting, Expr, Extent, Fairness, Stored, TransitionId};

/// What a trace is said to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// An instance, a path to the goal or a counterexample.
    Answer,
    /// A finite path that breaks the checked property whatever follows, if anything can.
    BadPrefix,
    /// A path whose last step is a fault. Its last state is ignored.
    Fault,
    /// A path from a first state.
    Path,
    /// A state, or steps, from anywhere: what a failed measure shows.
    Fragment,
}

/// A number that did not fit the bit width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Wrapped {
    pub span: Span,
    pub exact: i128,
    pub result: i128,
}

/// An assignment that puts a number out of range or overfills a sequence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub span: Span,
    pub variable: Stored,
    pub value: Relation,
}

/// What a successful replay found.
#[derive(Clone, Debug, Default)]
pub struct Replayed {
    /// For each fact or goal whose truth rests on a number that wrapped, one such number.
    pub wrapped: Vec<Wrapped>,
    /// What had to be taken on trust.
    pub unchecked: Vec<Unchecked>,
    /// The command's `counting`, up to the goal.
    pub cost: Option<u64>,
    pub fault: Option<Fault>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReplayError {
    /// The trace is not what it is said to be.
    Invalid {
        message: String,
        span: Option<Span>,
        state: Option<usize>,
    },
    /// The model has no meaning on this trace.
    Model(Diagnostic),
    Cancelled,
}

impl fmt::Display for ReplayError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Invalid {
                message,
                state: Some(state),
                ..
            } => write!(out, "in state {state}, {message}"),
            Self::Invalid { message, .. } | Self::Model(Diagnostic { message, .. }) => {
                out.write_str(message)
            }
            Self::Cancelled => out.write_str("the replay was cancelled"),
        }
    }
}

impl std::error::Error for ReplayError {}

fn invalid<T>(
    span: impl Into<Option<Span>>,
    state: impl Into<Option<usize>>,
    message: impl Into<String>,
) -> Checked<T> {
    Err(ReplayError::Invalid {
        message: message.into(),
        span: span.into(),
        state: state.into(),
    })
}

type Checked<T = ()> = Result<T, ReplayError>;

struct Replay<'a, 'm> {
    evaluator: &'a Evaluator<'m>,
    trace: &'a Trace,
    path: Path,
    found: std::cell::RefCell<Replayed>,
}

impl<'m> Evaluator<'m> {
    pub fn replay(&self, trace: &Trace, claim: Claim) -> Result<Replayed, ReplayError> {
        let mut replay = Replay::new(
            self,
            trace,
            trace
                .states
                .len()
                .saturating_sub((claim == Claim::Fault).into()),
        )?;
        let faulty = if claim == Claim::Fault {
            replay.path.moves.pop()
        } else {
            None
        };
        replay.states()?;
        // `using only` sets the transitions aside.
        if claim != Claim::Fragment || !trace.steps.contains(&crate::instance::Step::Free) {
            replay.steps()?;
        }
        if claim != Claim::Fragment {
            replay.facts()?;
        }
        match claim {
            Claim::Answer | Claim::BadPrefix => replay.answer(claim)?,
            Claim::Fault => replay.fault(faulty)?,
            Claim::Path | Claim::Fragment => {}
        }
        Ok(replay.found.into_inner())
    }

    /// As [`Self::replay`] of an answer, for a trace made of this evaluator's own first states and steps.
    pub fn replay_own(&self, trace: &Trace) -> Result<Replayed, ReplayError> {
        let mut replay = Replay::new(self, trace, trace.states.len())?;
        replay.answer(Claim::Answer)?;
        replay.identities()?;
        replay.facts()?;
        Ok(replay.found.into_inner())
    }
}

impl<'a, 'm> Replay<'a, 'm> {
    fn new(evaluator: &'a Evaluator<'m>, trace: &'a Trace, length: usize) -> Checked<Self> {
        evaluator.budget.renew();
        let path = evaluator
            .import_trace(trace, length)
            .or_else(|why| invalid(None, None, format!("the trace is malformed: {why}")))?;
        Ok(Self {
            evaluator,
            trace,
            path,
            found: Default::default(),
        })
    }

    /// The result of `work`; `None` if it had to be left unchecked.
    fn attempt<T>(&self, span: Span, work: impl FnOnce() -> Eval<T>) -> Checked<Option<T>> {
        let evaluator = self.evaluator;
        let (result, wrapped) = evaluator.watch_wraps(|| evaluator.plainly(span, work));
        let found = &mut *self.found.borrow_mut();
        let wrapped = wrapped.map(|id| evaluator.wraps.borrow()[id as usize]);
        found.wrapped.extend(
            wrapped.filter(|wrapped| found.wrapped.iter().all(|other| other.span != wrapped.span)),
        );
        match result.map_err(EvalError::from) {
            Ok(value) => Ok(Some(value)),
            Err(EvalError::Unchecked(unchecked)) => {
                found
                    .unchecked
                    .extend((!found.unchecked.contains(&unchecked)).then_some(unchecked));
                Ok(None)
            }
            Err(EvalError::Model(diagnostic)) => Err(ReplayError::Model(diagnostic)),
            Err(EvalError::Cancelled) => Err(ReplayError::Cancelled),
            Err(error) => invalid(span, None, error.to_string()),
        }
    }

    /// Whether `work` is true or had to be left unchecked.
    fn passes(&self, span: Span, work: impl FnOnce() -> Eval<bool>) -> Checked<bool> {
        Ok(self.attempt(span, work)? != Some(false))
    }

    fn truth(&self, formula: &'m Expr, time: Time) -> Eval<Option<bool>> {
        self.evaluator.info(formula);
        if_known(self.evaluator.holds(
            formula,
            At {
                path: &self.path,
                time,
                env: &Env::default(),
            },
        ))
    }

    fn states(&self) -> Checked {
        let Self {
            evaluator, path, ..
        } = self;
        for time in 0..path.states.len() {
            let breach = self.attempt(evaluator.command.span, || {
                Ok(if_known(evaluator.breach(path, time))?.flatten())
            })?;
            if let Some((stored, how)) = breach.flatten() {
                return invalid(
                    evaluator.model.span(stored),
                    time,
                    format!("`{}` {how}", evaluator.model.name(stored)),
                );
            }
        }
        self.identities()
    }

    fn identities(&self) -> Checked {
        let model = self.evaluator.model;
        self.evaluator.migration(&self.path).map_or(Ok(()), |sig| {
            invalid(
                model.span(sig),
                None,
                format!(
                    "an atom moves into `{}` from another signature",
                    model.name(sig)
                ),
            )
        })
    }

    fn steps(&self) -> Checked {
        let Self {
            evaluator, path, ..
        } = self;
        for (time, step) in path.moves.iter().enumerate().take(self.trace.steps.len()) {
            let span = match step {
                Move::Transition(id, _) => evaluator.model[*id].span,
                _ => evaluator.command.span,
            };
            if !self.passes(span, || {
                evaluator.is_step(span, &path.states[time], step, path.state(time + 1)?)
            })? {
                let message = match step {
                    Move::Transition(id, _) => format!(
                        "`{}` does not lead to the next state",
                        evaluator.model[*id].name
                    ),
                    Move::Stutter => {
                        "the trace stutters, which only an unchanged deadlock may".into()
                    }
                    Move::Free => "a step names no transition".into(),
                };
                return invalid(span, time, message);
            }
        }
        Ok(())
    }

    fn facts(&self) -> Checked {
        let Self {
            evaluator, path, ..
        } = self;
        let at_start = |formula| ((formula, Env::default()), 0..1);
        let facts = match path.loop_to {
            Some(_) => evaluator
                .model
                .facts
                .iter()
                .map(|fact| at_start(&fact.body))
                .collect(),
            None => self
                .attempt(evaluator.command.span, || evaluator.duties(path))?
                .unwrap_or_default(),
        };
        let starts: Vec<_> = evaluator.starts().into_iter().map(at_start).collect();
        for (duties, message) in [
            (starts, "the first state is not a start"),
            (facts, "a fact does not hold"),
        ] {
            for (part, times) in duties {
                let span = part.0.span;
                evaluator.info(part.0);
                let holds = |time| evaluator.none_broken(std::slice::from_ref(&part), path, time);
                if !self.passes(span, || evaluator.all(times, holds))? {
                    return invalid(span, None, message);
                }
            }
        }
        Ok(())
    }

    fn fault(&self, step: Option<Move>) -> Checked {
        let (span, last) = (self.evaluator.command.span, self.path.states.len() - 1);
        let find = || {
            self.evaluator
                .fault_of(&self.path.states[last], &step.unwrap_or(Move::Free))
        };
        match self.attempt(span, || self.evaluator.look_ahead(span, find))? {
            Some(None) => invalid(None, last, "the last step is not a fault"),
            fault => {
                self.found.borrow_mut().fault = fault.flatten();
                Ok(())
            }
        }
    }

    fn answer(&mut self, claim: Claim) -> Checked {
        let (evaluator, command) = (self.evaluator, self.evaluator.command);
        let is_lasso = self.path.loop_to.is_some();
        let is_branching = evaluator
            .info(&command.body)
            .traits
            .contains(Traits::BRANCHING);
        let may_be_finite = evaluator.has_transitions
            || claim == Claim::BadPrefix
            || command.kind == CommandKind::Reach
            || is_branching;
        if !is_lasso && !may_be_finite {
            return invalid(
                None,
                None,
                "the trace does not loop, and only infinite runs count",
            );
        }
        // Only a fair run can serve as the example for a `can` or `must`.
        if is_branching {
            self.fairness()?;
        }
        self.length(claim)?;
        if !self.passes(command.body.span, || {
            evaluator.goal_is_met(self.trace, &self.path)
        })? {
            let message = match command.kind {
                CommandKind::Check => "the trace does not break the property",
                CommandKind::Run => "the trace does not satisfy the command",
                CommandKind::Reach => "the trace does not reach the goal",
            };
            return invalid(command.body.span, None, message);
        }
        if !is_branching {
            self.fairness()?;
        }
        let cost = self.attempt(command.span, || self.cost())?;
        self.found.get_mut().cost = cost.flatten();
        Ok(())
    }

    fn fairness(&mut self) -> Checked {
        let (evaluator, command) = (self.evaluator, self.evaluator.command);
        let starved = self.attempt(command.span, || self.starved())?;
        if let (Some(Some(id)), None) = (starved, self.trace.goal_at) {
            let transition = &evaluator.model[id];
            return invalid(
                transition.span,
                None,
                format!("the loop is not fair to `{}`", transition.name),
            );
        }
        let goes_on = self.attempt(command.span, || evaluator.never_ends(&self.path.states[0]))?;
        self.path.is_run =
            starved == Some(None) && (self.path.loop_to.is_some() || goes_on == Some(true));
        Ok(())
    }

    fn length(&self, claim: Claim) -> Checked {
        const ALLOY_STEPS: i128 = 10;
        let (evaluator, command) = (self.evaluator, self.evaluator.command);
        if evaluator.is_static {
            return Ok(());
        }
        let end = self.trace.goal_at.unwrap_or(self.path.states.len() - 1);
        let steps = &self.path.moves[..self.trace.goal_at.unwrap_or(self.path.moves.len())];
        // The step that closes a loop is not counted.
        let moves = steps[..end]
            .iter()
            .filter(|step| **step != Move::Stutter)
            .count();
        // A finite counterexample may be shorter than the least length, as any run on from it is one too.
        let has_least = claim == Claim::Answer
            && (command.kind == CommandKind::Reach || self.path.loop_to.is_some());
        let padded = if command.kind == CommandKind::Reach {
            moves
        } else {
            steps.len()
        };
        for (extent, fewest, most, unit) in [
            (&command.steps, end + 1, end + 1, "states"),
            (&command.moves, moves, padded, "moves"),
        ] {
            let Some(Extent { min, max, span }) = extent else {
                continue;
            };
            let at = At {
                path: &self.path,
                time: 0,
                env: &Env::default(),
            };
            let bound = |end: &'m Option<Expr>| {
                end.as_ref()
                    .map_or(Ok(None), |end| evaluator.number(end, at))
            };
            let fits = || {
                Ok(bound(max)?.is_none_or(|max| fewest as i128 <= max)
                    && bound(min)?.is_none_or(|min| !has_least || most as i128 >= min))
            };
            if !self.passes(*span, fits)? {
                return invalid(
                    *span,
                    None,
                    format!("the trace has {fewest} {unit}, which the command does not allow"),
                );
            }
        }
        if evaluator.model.is_alloy
            && command.steps.is_none()
            && command.moves.is_none()
            && end as i128 >= ALLOY_STEPS
        {
            return invalid(
                command.span,
                None,
                format!("the trace has more than {ALLOY_STEPS} states"),
            );
        }
        Ok(())
    }

    /// A fair transition that the loop never takes, though it should.
    fn starved(&self) -> Eval<Option<TransitionId>> {
        let evaluator = self.evaluator;
        let Some(start) = self.path.loop_to else {
            return Ok(None);
        };
        let states: &[Rc<Snapshot>] = &self.path.states[start..];
        let taken: IndexSet<&Move> = self.path.moves[start..].iter().collect();
        for id in TransitionId::all(evaluator.model).filter(|&id| evaluator.model[id].fires) {
            let Some(fairness) = evaluator.model[id].fairness else {
                continue;
            };
            let span = evaluator.model[id].span;
            let mut untaken = IndexSet::new();
            for state in if fairness == Fairness::Weak {
                &states[..1]
            } else {
                states
            } {
                let _ = evaluator.each_move(id, state, &mut |step| {
                    if let (false, Move::Transition(_, args)) = (taken.contains(&step), step) {
                        untaken.insert(args);
                    }
                    Ok(Continue(()))
                })?;
            }
            let is_due = |args: &Vec<_>| {
                let enabled = |state| evaluator.is_enabled(span, id, Some(args), state);
                if fairness == Fairness::Weak {
                    evaluator.all(states, enabled)
                } else {
                    evaluator.any(states, enabled)
                }
            };
            if evaluator.any(&untaken, is_due)? {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    fn cost(&self) -> Eval<Option<u64>> {
        let end = self.evaluator.goal_time(self.trace);
        Ok(match &self.evaluator.command.counting {
            None => None,
            Some(Counting::Transitions(counted)) => {
                let counts =
                    |step: &&Move| matches!(step, Move::Transition(id, _) if counted.contains(id));
                Some(self.path.moves[..end].iter().filter(counts).count() as u64)
            }
            Some(Counting::States(formula)) => Some(
                (0..=end)
                    .map(|time| self.truth(formula, time)?.map(u64::from).ok_or(Stop::Open))
                    .sum::<Eval<u64>>()?,
            ),
        })
    }
}
