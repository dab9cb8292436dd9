//! Whether a path meets its command: reaches the goal, satisfies the formula or breaks the property.

use super::env::{At, Env};
use super::logic::if_known;
use super::path::{Path, Time};
use super::traits::Traits;
use super::{Eval, Evaluator, Limit, Stop};
use crate::instance::Trace;
use crate::model::{CommandKind, Expr, ExprKind, TemporalOp};

/// The `p` of `always p`.
pub fn invariant(property: &Expr) -> Option<&Expr> {
    match &*property.kind {
        ExprKind::And(parts) if parts.len() == 1 => invariant(&parts[0]),
        ExprKind::Temporal(TemporalOp::Always, inner) => Some(inner),
        _ => None,
    }
}

impl Evaluator<'_> {
    /// The state where a `reach` has its goal, and where any other command is judged.
    pub(super) fn goal_time(&self, trace: &Trace) -> Time {
        match self.command.kind {
            CommandKind::Reach => trace.goal_at.unwrap_or(trace.states.len() - 1),
            _ => 0,
        }
    }

    /// A finite path meets the command if it does so whatever follows.
    pub(super) fn goal_is_met(&self, trace: &Trace, path: &Path) -> Eval<bool> {
        // An invariant must fail on the path itself, even if only faulty steps go on from it.
        let is_invariant = self.command.kind == CommandKind::Check
            && invariant(&self.command.body)
                .is_some_and(|inner| !self.info(inner).traits.intersects(Traits::TEMPORAL));
        match self.goal_on(trace, path) {
            Err(Stop::Open) if is_invariant => Ok(false),
            Err(Stop::Open) => self.search(self.command.body.span, Limit::States, || {
                self.goal_on_every_sequel(trace, path)
            }),
            decided => decided,
        }
    }

    /// `path` is `trace`, or goes on from it.
    fn goal_on(&self, trace: &Trace, path: &Path) -> Eval<bool> {
        let (body, last) = (&self.command.body, trace.states.len() - 1);
        self.info(body);
        let holds = |formula, time| {
            self.holds(
                formula,
                At {
                    path,
                    time,
                    env: &Env::default(),
                },
            )
        };
        match self.command.kind {
            CommandKind::Reach if trace.loop_to.is_some() && trace.goal_at.is_none() => {
                self.any(0..=last, |time| holds(body, time))
            }
            CommandKind::Reach | CommandKind::Run => holds(body, self.goal_time(trace)),
            CommandKind::Check => {
                let shortcut = invariant(body).map(|inner| (inner, trace.goal_at.unwrap_or(last)));
                self.any(
                    shortcut.into_iter().chain([(body, 0)]),
                    |(formula, time)| Ok(!holds(formula, time)?),
                )
            }
        }
    }

    /// Three-valued logic cannot see that `x' != x'` is false before there is a next state. So the
    /// path is extended in every way, until the goal is decided or a loop closes.
    fn goal_on_every_sequel(&self, trace: &Trace, path: &Path) -> Eval<bool> {
        self.tick(path.states.len() as u64)?;
        let last = self.node(&path.states[path.states.len() - 1]);
        self.all(self.edges(last)?.iter(), |(step, to)| {
            let next = self.state_of(*to);
            let mut sequel = self.finite_path(
                path.states.clone(),
                [&path.moves[..], std::slice::from_ref(step)].concat(),
            );
            sequel.loop_to = path
                .states
                .iter()
                .rposition(|state| state.values == next.values);
            sequel
                .states
                .extend(sequel.loop_to.is_none().then_some(next));
            match if_known(self.goal_on(trace, &sequel))? {
                Some(true) => Ok(true),
                _ if !self.obeys_facts(&sequel)? => Ok(true),
                Some(false) => Ok(false),
                None => super::with_stack(|| self.goal_on_every_sequel(trace, &sequel)),
            }
        })
    }
}
