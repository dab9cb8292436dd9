//! Whether a pass means anything: the facts may allow nothing, a condition may never hold, and a
//! transition may never fire. Each search has a small budget, so that it cannot slow a pass much.

use std::collections::BTreeSet;
use std::time::Instant;

use invar_compiler::diagnostic::Diagnostic;
use invar_compiler::lower::{Lowered, Purpose};
use invar_compiler::model::{Expr, ExprKind, Model, TransitionId};
use invar_ir::{NodeId, QueryKind, Reach};

use super::job::Job;
use super::lemmas::Setting;
use crate::limits::lock;
use crate::solve::Finding;

impl Job {
    pub fn question_the_pass(&mut self) {
        let model = self.spec.model.clone();
        let command = &model[self.command];
        // A condition that can hold also shows that the premises can.
        let deadline = self.deadline(1.0, 0.1);
        let condition = self
            .has_time(deadline)
            .then(|| self.ask_aside(Purpose::Condition, deadline))
            .flatten();
        if !matches!(condition, Some(Finding::Found(_))) {
            match self.ask_aside(Purpose::Premises, self.deadline(25.0, 1.0)) {
                Some(Finding::None { complete }) => {
                    let message = match self.verdict.bound.filter(|_| !complete) {
                        Some(bound) => format!("no trace of the model fits in {bound} steps"),
                        None => "the facts and `init` allow nothing".to_owned(),
                    };
                    self.verdict.vacuous = true;
                    let warning = Diagnostic::warning(
                        command.span,
                        format!("the check `{}` is vacuous: {message}", command.name),
                    );
                    self.report(
                        warning.with_label(command.span, "this would pass whatever it said"),
                    );
                    self.publish();
                    return self.find_conflict(Purpose::Premises);
                }
                Some(Finding::Unknown { .. }) => {
                    self.verdict.notes.push("not tested for vacuity".into())
                }
                _ => {}
            }
        }
        if let Some(Finding::None { .. }) = condition {
            let span = outer_condition(&model, &command.body)
                .map_or(command.body.span, |condition| condition.span);
            let message = format!(
                "`{}` holds only because the condition of its implication never does",
                command.name
            );
            self.report(Diagnostic::warning(span, message).with_label(span, "this never holds"));
        }
        self.find_dead_transitions();
        if self.options().explain {
            self.publish();
            self.find_conflict(Purpose::Answer);
        }
    }

    /// `None` if the question does not apply.
    fn ask_aside(&self, purpose: Purpose, deadline: Option<Instant>) -> Option<Finding> {
        let lowered = self.lower_in(&self.spec, purpose, false).ok()??;
        Some(self.solve_aside(&self.question(&self.spec, purpose, lowered), deadline))
    }

    pub fn find_dead_transitions(&mut self) {
        let model = self.spec.model.clone();
        let Some(world) = self
            .verdict
            .world
            .clone()
            .filter(|_| model.has_transitions())
        else {
            return;
        };
        let command = &model[self.command];
        // A lemma with a start of its own is about a part of the system, where much may rightly never happen.
        if command.from.is_some() && !self.options().explain {
            return;
        }
        let setting = Setting::of(&model, command, &world);
        let known = lock(&self.shared.never_fire).get(&setting).cloned();
        self.verdict.never_fire =
            known.unwrap_or_else(|| self.dead_transitions().unwrap_or_default());
        lock(&self.shared.never_fire).insert(setting, self.verdict.never_fire.clone());
        for transition in self.verdict.never_fire.clone() {
            let (name, span) = (&model[transition].name, model[transition].span);
            let warning =
                Diagnostic::warning(span, format!("the transition `{name}` can never fire"));
            self.report(warning.with_label(span, "no reachable state enables it"));
        }
    }

    /// Seeks a path that takes a transition not seen yet, until all are seen or there is none.
    fn dead_transitions(&self) -> Option<Vec<TransitionId>> {
        let model = &self.spec.model;
        let deadline = self.deadline(1.0, 0.1);
        let mut unseen: BTreeSet<_> = TransitionId::all(model)
            .filter(|&id| model[id].fires)
            .collect();
        while !unseen.is_empty() {
            self.has_time(deadline).then_some(())?;
            let mut lowered = self.lower_in(&self.spec, Purpose::Explore, false).ok()??;
            seek_any(&mut lowered, &unseen);
            let question = self.question(&self.spec, Purpose::Explore, lowered);
            let Finding::Found(path) = (match self.solve_aside(&question, deadline) {
                Finding::None { .. } => break,
                finding => finding,
            }) else {
                return None;
            };
            let before = unseen.len();
            for step in &path.witness.steps {
                question
                    .lowered
                    .transitions
                    .get(step.action as usize)?
                    .map(|transition| unseen.remove(&transition));
            }
            (unseen.len() < before).then_some(())?;
        }
        Some(unseen.into_iter().collect())
    }
}

/// Turns the query into one for a path that takes one of `transitions`.
fn seek_any(lowered: &mut Lowered, transitions: &BTreeSet<TransitionId>) {
    use invar_ir::{Constraint, Interval, Origin, Role, Sort, Var};
    let problem = &mut lowered.problem;
    let fired = problem.graph.declare(Var {
        name: "fired".into(),
        sort: Sort::Bool,
        range: Interval::BIT,
        role: Role::State,
    });
    let goal = problem.graph.var(fired);
    problem.state.push(fired);
    problem.init.push(Constraint {
        formula: problem.graph.not(goal),
        origin: Origin(0),
    });
    for (action, transition) in problem.actions.iter_mut().zip(&lowered.transitions) {
        if transition.is_some_and(|transition| transitions.contains(&transition)) {
            action.updates.push((fired, NodeId::TRUE));
        }
    }
    problem.query.kind = QueryKind::Reach(Reach::to(goal));
}

/// The left side of the implication that a property comes down to.
fn outer_condition<'a>(model: &'a Model, property: &'a Expr) -> Option<&'a Expr> {
    let inner = |expr: &&'a Expr| match &*expr.kind {
        ExprKind::Temporal(_, body)
        | ExprKind::Quantified(_, _, body)
        | ExprKind::Let(_, _, body) => Some(body),
        ExprKind::And(parts) if parts.len() == 1 => parts.first(),
        ExprKind::Call(function, _) => Some(&model[*function].body),
        _ => None,
    };
    // A recursive predicate would lead on for ever.
    std::iter::successors(Some(property), inner)
        .take(100)
        .find_map(|expr| match &*expr.kind {
            ExprKind::Implies(condition, _) => Some(condition),
            _ => None,
        })
}
