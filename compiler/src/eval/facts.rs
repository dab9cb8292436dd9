//! The facts taken apart: those that bind every state, every step, or neither.

use std::ops::Range;
use std::rc::Rc;

use super::env::{At, Env};
use super::logic::if_known;
use super::path::{Move, Path, Snapshot, Time};
use super::traits::Traits;
use super::{Eval, Evaluator};
use crate::model::{Expr, ExprKind, Quantifier, TemporalOp};

/// A formula with the meaning of its free names.
pub type Closed<'m> = (&'m Expr, Env<'m>);

#[derive(Default)]
pub struct Rules<'m> {
    /// The parts of the facts that speak of the first state alone.
    pub first_state: Vec<Closed<'m>>,
    pub every_state: Vec<Closed<'m>>,
    pub every_step: Vec<Closed<'m>>,
    /// Those about every step that ask which one is taken. They do not change what is enabled.
    pub every_choice: Vec<Closed<'m>>,
    /// Those that restrict runs in a way that a single step cannot show, and whether each stands
    /// under `always`.
    pub others: Vec<(Closed<'m>, bool)>,
}

impl<'m> Evaluator<'m> {
    /// `init`, or the command's `from`.
    pub(super) fn starts(&self) -> Vec<&'m Expr> {
        match &self.command.from {
            Some(from) => vec![from],
            None => self.model.inits.iter().map(|init| &init.body).collect(),
        }
    }

    /// The rules for the unchanging values of `state`.
    pub(super) fn rules(&self, state: &Rc<Snapshot>) -> Eval<Rc<Rules<'m>>> {
        if let Some((_, rules)) = self
            .rules
            .borrow()
            .as_ref()
            .filter(|(rigid, _)| *rigid == state.rigid)
        {
            return Ok(rules.clone());
        }
        let path = self.finite_path(vec![state.clone()], Vec::new());
        let mut rules = Rules::default();
        for fact in &self.model.facts {
            self.sort_fact(
                &fact.body,
                false,
                At {
                    path: &path,
                    time: 0,
                    env: &Env::default(),
                },
                &mut rules,
            )?;
        }
        let rules = Rc::new(rules);
        self.rules.replace(Some((state.rigid, rules.clone())));
        Ok(rules)
    }

    pub(super) fn sort_fact(
        &self,
        expr: &'m Expr,
        always: bool,
        at: At<'_, 'm>,
        rules: &mut Rules<'m>,
    ) -> Eval<()> {
        let traits = self.traits(expr, at.env);
        let is_temporal = traits.intersects(Traits::TEMPORAL);
        let is_rigid = |bound| {
            !self
                .traits(bound, at.env)
                .intersects(Traits::STATE | Traits::TEMPORAL)
        };
        let mut sort = |expr, always, at: At<'_, 'm>| {
            super::with_stack(|| self.sort_fact(expr, always, at, rules))
        };
        match &*expr.kind {
            ExprKind::And(parts) => {
                return parts.iter().try_for_each(|part| sort(part, always, at));
            }
            ExprKind::Temporal(TemporalOp::Always, inner) => return sort(inner, true, at),
            ExprKind::Quantified(Quantifier::All, decls, body)
                if is_temporal
                    && decls
                        .iter()
                        .flat_map(|decl| decl.bound.shape.exprs())
                        .all(is_rigid)
                    && if_known(self.for_each(decls, None, at, |at| sort(body, always, at)))?
                        .is_some() =>
            {
                return Ok(());
            }
            _ if is_temporal && let Some((inner, env)) = self.unfold(expr, at.env) => {
                return self.nested(expr.span, || sort(inner, always, at.with(&env)));
            }
            _ => {}
        }
        let part = (expr, at.env.clone());
        match (always, is_temporal) {
            (false, false) => rules.first_state.push(part),
            (true, _) if traits.intersects(Traits::FUTURE | Traits::PAST | Traits::BRANCHING) => {
                rules.others.push((part, true))
            }
            (true, false) => rules.every_state.push(part),
            (true, true) if traits.contains(Traits::TAKEN) => rules.every_choice.push(part),
            (true, true) => rules.every_step.push(part),
            (false, true) => rules.others.push((part, false)),
        }
        Ok(())
    }

    /// Each part of the facts, with the times at which it binds a finite path. A fact about steps
    /// does not bind the last state, which takes none.
    pub(super) fn duties(&self, path: &Path) -> Eval<Vec<(Closed<'m>, Range<Time>)>> {
        let rules = self.rules(&path.states[0])?;
        let once = rules.first_state.iter().map(|part| (part, false));
        let always = rules
            .every_state
            .iter()
            .chain(&rules.every_step)
            .chain(&rules.every_choice)
            .map(|part| (part, true));
        let others = rules.others.iter().map(|(part, always)| (part, *always));
        let duty = |(part, always): (&Closed<'m>, bool)| {
            let end = path.states.len() - usize::from(self.looks_at_next(part.0, &part.1));
            (part.clone(), 0..if always { end } else { 1 })
        };
        Ok(once.chain(always).chain(others).map(duty).collect())
    }

    /// Whether a finite path breaks no fact yet.
    pub(super) fn obeys_facts(&self, path: &Path) -> Eval<bool> {
        self.all(self.duties(path)?, |(part, times)| {
            self.all(times, |time| {
                self.none_broken(std::slice::from_ref(&part), path, time)
            })
        })
    }

    /// Whether a run may take a step that is enabled.
    pub(super) fn may_choose(
        &self,
        from: &Rc<Snapshot>,
        step: &Move,
        to: &Rc<Snapshot>,
    ) -> Eval<bool> {
        let facts = &self.rules(from)?.every_choice;
        Ok(facts.is_empty()
            || self.none_broken(
                facts,
                &self.finite_path(vec![from.clone(), to.clone()], vec![step.clone()]),
                0,
            )?)
    }

    /// Whether none of the formulas is known to be false at `time`.
    pub(super) fn none_broken(
        &self,
        formulas: &[Closed<'m>],
        path: &Path,
        time: usize,
    ) -> Eval<bool> {
        self.all(formulas, |(expr, env)| {
            Ok(if_known(self.holds(expr, At { path, time, env }))? != Some(false))
        })
    }
}
