//! Questions about a trace or a state, in the terms of [`crate::instance`].

use std::ops::ControlFlow::{Break, Continue};

use super::canonical::{Canonical, Structure};
use super::env::{At, Env};
use super::formula::chain;
use super::path::Path;
use super::step::Outcome;
use super::{Eval, EvalError, Evaluator, Fault};
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::instance::{Atom, Relation, State, Step, Trace};
use crate::model::{Expr, ExprKind, LocalId, SigId, SigKind, Stored};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Truth(bool),
    Relation(Relation),
}

/// What can happen in a state. A deadlock has neither steps nor faults.
#[derive(Clone, Debug, Default)]
pub struct Successors {
    pub steps: Vec<(Step, State)>,
    pub faults: Vec<(Step, Fault)>,
}

fn malformed(why: String) -> EvalError {
    EvalError::Model(Diagnostic::error(
        None,
        format!("the trace is malformed: {why}"),
    ))
}

impl<'m> Evaluator<'m> {
    fn ask<T>(&self, span: Span, work: impl FnOnce() -> Eval<T>) -> Result<T, EvalError> {
        self.budget.renew();
        Ok(self.watch_wraps(|| self.plainly(span, work)).0?)
    }

    pub(super) fn path_of(&self, trace: &Trace) -> Result<Path, EvalError> {
        self.import_trace(trace, trace.states.len())
            .map_err(malformed)
    }

    /// The value of `expr` in one state of a trace.
    pub fn evaluate(
        &self,
        expr: &'m Expr,
        trace: &Trace,
        state: usize,
    ) -> Result<Value, EvalError> {
        self.evaluate_with(expr, &[], trace, state)
    }

    /// As [`Self::evaluate`], with some free names standing for atoms.
    pub fn evaluate_with(
        &self,
        expr: &'m Expr,
        atoms: &[(LocalId, Atom)],
        trace: &Trace,
        state: usize,
    ) -> Result<Value, EvalError> {
        let path = self.path_of(trace)?;
        let mut env = Env::default();
        for (name, atom) in atoms {
            let atom = self
                .atoms
                .import(&Relation::from([[atom.clone()].into_iter().collect()]));
            env = self.bind(&env, *name, atom.ok_or(EvalError::Undecided)?);
        }
        self.info(expr);
        let value = self.ask(expr.span, || {
            self.value(
                expr,
                At {
                    path: &path,
                    time: state,
                    env: &env,
                },
            )
        })?;
        Ok(if expr.is_formula() {
            Value::Truth(!value.is_empty())
        } else {
            Value::Relation(self.atoms.export(&value))
        })
    }

    /// The value of a number that reads no state.
    pub fn constant(&self, expr: &'m Expr) -> Result<i128, EvalError> {
        let mut values = self.no_values();
        for matrix in self
            .roots()
            .filter(|&sig| matches!(self.model[sig].kind, SigKind::Matrix(_)))
        {
            values[self.slot(Stored::Sig(matrix))] = Some(self.supply(matrix));
        }
        let path = self.finite_path(vec![self.snapshot(values, None)], Vec::new());
        match self.ask(expr.span, || {
            self.number(
                expr,
                At {
                    path: &path,
                    time: 0,
                    env: &Env::default(),
                },
            )
        }) {
            Ok(None) | Err(EvalError::Undecided) => Err(EvalError::Model(Diagnostic::error(
                expr.span,
                "this is not a constant number",
            ))),
            Ok(Some(value)) => Ok(value),
            Err(error) => Err(error),
        }
    }

    /// Up to `limit` first states: at least one of each kind, up to renaming atoms.
    pub fn first_states(&self, limit: usize) -> Result<Vec<State>, EvalError> {
        let mut states = Vec::new();
        let span = self.command.span;
        self.hints.take();
        let _ = self.ask(span, || {
            self.look_ahead(span, || {
                self.each_first_state(&mut |state| {
                    states.push(self.export_state(state));
                    Ok(if states.len() < limit {
                        Continue(())
                    } else {
                        Break(())
                    })
                })
            })
        })?;
        Ok(states)
    }

    pub fn successors(&self, state: &State) -> Result<Successors, EvalError> {
        let state = self.import_state(state, None).map_err(malformed)?;
        let mut found = Successors::default();
        let span = self.command.span;
        let _ = self.ask(span, || {
            self.look_ahead(span, || {
                self.each_step(&state, &mut |step, outcome| {
                    if let Outcome::State(next) = &outcome
                        && !self.may_choose(&state, step, next)?
                    {
                        return Ok(Continue(()));
                    }
                    let step = self.export_step(step);
                    match outcome {
                        Outcome::State(next) => found.steps.push((step, self.export_state(&next))),
                        Outcome::Fault(_)
                            if found.faults.last().is_some_and(|(last, _)| *last == step) => {}
                        Outcome::Fault(fault) => found.faults.push((step, fault)),
                    }
                    Ok(Continue(()))
                })
            })
        })?;
        Ok(found)
    }

    /// The values of the command's `distinct`, and a key that two traces share if they differ only
    /// by renaming atoms of one signature that no order tells apart.
    pub fn distinct(&self, trace: &Trace) -> Result<(Vec<Relation>, Canonical), EvalError> {
        let path = self.path_of(trace)?;
        let at = At {
            path: &path,
            time: self.goal_time(trace),
            env: &Env::default(),
        };
        self.ask(self.command.span, || {
            let mut values = Vec::new();
            for expr in &self.command.distinct {
                self.info(expr);
                values.push(self.atoms.export(&self.value(expr, at)?));
            }
            let mut structure = Structure::new(self.model);
            values.iter().for_each(|value| structure.add(value));
            for sig in SigId::all(self.model)
                .filter(|&sig| matches!(self.model[sig].kind, SigKind::Extends(_)))
            {
                structure.mark(
                    self.read(Stored::Sig(sig), at)?
                        .cells()
                        .iter()
                        .map(|&id| self.atoms.export_atom(id)),
                );
            }
            for (fact, env) in &self.rules(&path.states[0])?.first_state {
                if let ExprKind::TotalOrder { first, next, .. } = &*fact.kind {
                    let (first, next) = (
                        self.value(first, at.with(env))?,
                        self.value(next, at.with(env))?,
                    );
                    chain(&first, &next, next.len() + 1)
                        .into_iter()
                        .for_each(|id| structure.mark([self.atoms.export_atom(id)]));
                }
            }
            Ok((values, structure.canonical()))
        })
    }
}
