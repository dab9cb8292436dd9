//! Steps: whether one is valid, and which ones a state has.

use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::env::{At, Env, names};
use super::generate::Job;
use super::logic::if_known;
use super::path::{Move, Path, Snapshot};
use super::place::Target;
use super::quantifier::Wanted;
use super::rel::Rel;
use super::ways::{Aim, Change};
use super::{Eval, Evaluator, Fault, Stop};
use crate::Span;
use crate::model::{Expr, Stored, TransitionId};

/// Where a move leads.
pub enum Outcome {
    State(Rc<Snapshot>),
    Fault(Fault),
}

pub type StepVisitor<'a> = dyn FnMut(&Move, Outcome) -> Eval<ControlFlow<()>> + 'a;

impl<'m> Evaluator<'m> {
    /// The path of one step, on which a transition's body is evaluated.
    pub(super) fn step_path(&self, from: &Rc<Snapshot>, step: &Move, to: Rc<Snapshot>) -> Path {
        let in_transition = matches!(step, Move::Transition(..));
        Path {
            in_transition,
            ..self.finite_path(vec![from.clone(), to], vec![step.clone()])
        }
    }

    /// Whether the transition's body holds on a [`Self::step_path`], in some way that writes every
    /// change to the variables in `frame`.
    fn body_holds(
        &self,
        transition: TransitionId,
        args: &[Rel],
        frame: &[Stored],
        path: &Path,
    ) -> Eval<bool> {
        let transition = &self.model.transitions[transition.index()];
        let at = At {
            path,
            time: 0,
            env: &self.bind_params(&transition.params, args),
        };
        let (mut changes, mut count) = (Vec::new(), 0);
        for &variable in frame
            .iter()
            .filter(|&&variable| self.model.is_variable(variable))
        {
            let (old, new) = (self.read(variable, at)?, self.read(variable, at.when(1))?);
            if old != new {
                let rows = old.difference(&new).union(&new.difference(&old));
                let first = count;
                count += rows.len();
                changes.push(Change {
                    variable,
                    rows,
                    first,
                });
            }
        }
        let ways = self.ways(&transition.body, Aim::Check(&changes), at)?;
        Ok(ways
            .into_iter()
            .any(|way| way.covered.into_iter().collect::<FxHashSet<_>>().len() == count))
    }

    /// Whether `step` leads from one state to the other, leaving declarations and facts aside.
    pub(super) fn is_step(
        &self,
        span: Span,
        from: &Rc<Snapshot>,
        step: &Move,
        to: &Rc<Snapshot>,
    ) -> Eval<bool> {
        match step {
            Move::Free => Ok(!self.has_transitions),
            Move::Stutter => Ok(from.values == to.values
                && (!self.has_transitions || self.is_deadlock(span, from)?)),
            Move::Transition(id, args) => {
                let path = self.step_path(from, step, to.clone());
                Ok(self.can_fire(*id, args, &path)?
                    && self.body_holds(*id, args, &self.variables, &path)?)
            }
        }
    }

    fn can_fire(&self, id: TransitionId, args: &[Rel], path: &Path) -> Eval<bool> {
        let transition = &self.model.transitions[id.index()];
        Ok(transition.fires
            && self.fit_params(
                &transition.params,
                args,
                At {
                    path,
                    time: 0,
                    env: &Env::default(),
                },
            )?)
    }

    /// A transition called as a formula.
    pub(super) fn called_step(
        &self,
        whole: &'m Expr,
        id: TransitionId,
        args: &'m [Expr],
        at: At<'_, 'm>,
    ) -> Eval<bool> {
        let transition = &self.model.transitions[id.index()];
        if at.path.in_transition {
            let env = self.substitute(&transition.params, args, at.env);
            return self.nested(whole.span, || self.holds(&transition.body, at.with(&env)));
        }
        let args = self.values_of(args, at)?;
        if !self.fit_params(&transition.params, &args, at)? {
            return Ok(false);
        }
        let from = at.path.state(at.time)?;
        let Some(to) = if_known(at.path.state(self.next_time(at.path, at.time)))? else {
            let env = self.bind_params(&transition.params, &args);
            let path = Path {
                in_transition: true,
                ..self.finite_path(vec![from.clone()], Vec::new())
            };
            return if self.holds(
                &transition.body,
                At {
                    path: &path,
                    time: 0,
                    env: &env,
                },
            )? {
                Err(Stop::Open)
            } else {
                Ok(false)
            };
        };
        let path = self.step_path(from, &Move::Transition(id, args.clone()), to.clone());
        self.body_holds(id, &args, &transition.frame, &path)
    }

    /// Visits each choice of a transition's arguments in `state`.
    pub(super) fn each_move(
        &self,
        id: TransitionId,
        state: &Rc<Snapshot>,
        visit: &mut dyn FnMut(Move) -> Eval<ControlFlow<()>>,
    ) -> Eval<ControlFlow<()>> {
        let transition = &self.model.transitions[id.index()];
        let path = self.finite_path(vec![state.clone()], Vec::new());
        let wanted = Wanted {
            guard: Some(&transition.body),
            hinted: false,
        };
        self.each(
            &transition.params,
            wanted,
            At {
                path: &path,
                time: 0,
                env: &Env::default(),
            },
            &mut |at| {
                let at = at?;
                visit(Move::Transition(
                    id,
                    names(&transition.params)
                        .map(|name| self.local(name, at))
                        .collect::<Eval<_>>()?,
                ))
            },
        )
    }

    /// Visits every step and fault of `state`. A deadlock has none.
    pub(super) fn each_step(
        &self,
        state: &Rc<Snapshot>,
        visit: &mut StepVisitor,
    ) -> Eval<ControlFlow<()>> {
        if !self.has_transitions {
            return self.outcomes(state, &Move::Free, visit);
        }
        for id in TransitionId::all(self.model).filter(|&id| self.model[id].fires) {
            if self
                .each_move(id, state, &mut |step| self.outcomes(state, &step, visit))?
                .is_break()
            {
                return Ok(Break(()));
            }
        }
        Ok(Continue(()))
    }

    /// Visits each state that one move can lead to, and each fault that it can cause.
    pub(super) fn outcomes(
        &self,
        from: &Rc<Snapshot>,
        step: &Move,
        visit: &mut StepVisitor,
    ) -> Eval<ControlFlow<()>> {
        if !self.is_complete(from) {
            return Err(Stop::Open);
        }
        let rules = self.rules(from)?;
        let (span, formulas) = match step {
            Move::Transition(id, args) => {
                let transition = &self.model.transitions[id.index()];
                (
                    transition.span,
                    vec![(&transition.body, self.bind_params(&transition.params, args))],
                )
            }
            _ => (self.command.span, rules.every_step.clone()),
        };
        let mut unknown = from.values.clone();
        self.variables
            .iter()
            .for_each(|&variable| unknown[self.slot(variable)] = None);
        let path = self.step_path(from, step, self.snapshot(unknown.clone(), Some(from)));
        let aim = Aim::Plan(Target::Next);
        let plans = self.ways_of_all(&formulas, aim, |(expr, env)| {
            self.ways(
                expr,
                aim,
                At {
                    path: &path,
                    time: 0,
                    env,
                },
            )
        })?;
        let mut seen = FxHashSet::default();
        for plan in &plans {
            let job = Job {
                span,
                step: Some((from, step)),
                writes: &plan.writes,
                formulas: &formulas,
                declared_in: None,
                leads: None,
            };
            let mut breaks_declarations = false;
            let flow = self.complete(&job, unknown.clone(), &self.variables, &mut |path| {
                if self.breach(path, 1)?.is_some() {
                    breaks_declarations = true;
                    return Ok(Continue(()));
                }
                let to = &path.states[1];
                let is_new = plans.len() == 1 || seen.insert(self.variable_values(to));
                if is_new && self.body_allows(step, path)? && self.migration(path).is_none() {
                    let outside = Path {
                        in_transition: false,
                        ..self.step_path(from, step, to.clone())
                    };
                    if self.none_broken(&rules.every_state, &outside, 1)?
                        && self.none_broken(&rules.every_step, &outside, 0)?
                    {
                        return visit(step, Outcome::State(to.clone()));
                    }
                }
                Ok(Continue(()))
            })?;
            if flow.is_break() {
                return Ok(flow);
            }
            if path.in_transition
                && let Some(fault) = self.fault_in(plan, &job, &path, breaks_declarations)?
                && visit(step, Outcome::Fault(fault))?.is_break()
            {
                return Ok(Break(()));
            }
        }
        Ok(Continue(()))
    }

    /// Whether the body of `step`, if it has one, holds on a [`Self::step_path`].
    pub(super) fn body_allows(&self, step: &Move, path: &Path) -> Eval<bool> {
        match step {
            Move::Transition(id, args) => self.body_holds(*id, args, &self.variables, path),
            _ => Ok(true),
        }
    }

    pub(super) fn variable_values(&self, state: &Snapshot) -> Vec<Option<Rel>> {
        self.variables
            .iter()
            .map(|&variable| state.values[self.slot(variable)].clone())
            .collect()
    }

    /// The fault that `step` causes in `state`, if it can cause one.
    pub(super) fn fault_of(&self, state: &Rc<Snapshot>, step: &Move) -> Eval<Option<Fault>> {
        let mut found = None;
        if let Move::Transition(id, args) = step
            && self.can_fire(
                *id,
                args,
                &self.finite_path(vec![state.clone()], Vec::new()),
            )?
        {
            let _ = self.outcomes(state, step, &mut |_, outcome| {
                let Outcome::Fault(fault) = outcome else {
                    return Ok(Continue(()));
                };
                found = Some(fault);
                Ok(Break(()))
            })?;
        }
        Ok(found)
    }

    pub(super) fn is_enabled(
        &self,
        span: Span,
        id: TransitionId,
        args: Option<&[Rel]>,
        state: &Rc<Snapshot>,
    ) -> Eval<bool> {
        let attempt = |step: Move| self.outcomes(state, &step, &mut stop_at_first);
        self.look_ahead(span, || {
            self.nested(span, || match args {
                None => Ok(self.each_move(id, state, &mut { attempt })?.is_break()),
                Some(args) => {
                    let path = self.finite_path(vec![state.clone()], Vec::new());
                    let at = At {
                        path: &path,
                        time: 0,
                        env: &Env::default(),
                    };
                    Ok(
                        self.fit_params(&self.model.transitions[id.index()].params, args, at)?
                            && attempt(Move::Transition(id, args.to_vec()))?.is_break(),
                    )
                }
            })
        })
    }

    pub(super) fn is_deadlock(&self, span: Span, state: &Rc<Snapshot>) -> Eval<bool> {
        self.look_ahead(span, || {
            self.nested(span, || {
                Ok(self.each_step(state, &mut stop_at_first)?.is_continue())
            })
        })
    }
}

/// A fault counts as a step that can be taken, so that it is never mistaken for a deadlock.
fn stop_at_first(_: &Move, _: Outcome) -> Eval<ControlFlow<()>> {
    Ok(Break(()))
}
