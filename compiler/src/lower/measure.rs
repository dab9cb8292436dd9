//! `decreases`: what a measure must satisfy, as a search for a state or a step where it does not.
//!
//! The search starts in any state that the declarations, the `always` facts and the lemmas allow,
//! reachable or not.

use invar_ir::{Length, NodeId, Problem, QueryKind, Reach, StepView};
use itertools::Itertools;

use super::Site;
use super::lowerer::Lowerer;
use super::numbers::Number;
use super::premises::{Parts, Premises};
use crate::diagnostic::Diagnostic;
use crate::model::{Expr, ExprKind, TemporalOp};

impl<'a> Lowerer<'a> {
    /// The goal of a property that a measure can prove, and whether one run to it is enough.
    fn measured_goal(&self, property: &'a Expr) -> Option<(&'a Expr, bool)> {
        match &*property.kind {
            ExprKind::Temporal(TemporalOp::Eventually, goal) => Some((goal, false)),
            ExprKind::Can(path)
                if let ExprKind::Temporal(TemporalOp::Eventually, goal) = &*path.kind =>
            {
                Some((goal, true))
            }
            ExprKind::Temporal(TemporalOp::Always, inner)
            | ExprKind::Implies(_, inner)
            | ExprKind::Must(inner) => self.measured_goal(inner),
            ExprKind::And(parts) if parts.len() == 1 => self.measured_goal(&parts[0]),
            ExprKind::Call(function, args)
                if args.is_empty()
                    && !matches!(*self.model[*function].body.kind, ExprKind::Call(..)) =>
            {
                self.measured_goal(&self.model[*function].body)
            }
            _ => None,
        }
    }

    /// Whether `later` comes before `earlier` in dictionary order.
    fn is_lower(&mut self, later: &[NodeId], earlier: &[NodeId]) -> NodeId {
        later
            .iter()
            .zip(earlier)
            .rev()
            .fold(NodeId::FALSE, |rest, (&later, &earlier)| {
                let (less, same) = (self.g.lt(later, earlier), self.g.eq(later, earlier));
                let decided_later = self.g.and([same, rest]);
                self.g.or([less, decided_later])
            })
    }

    pub fn measure(&mut self, problem: &mut Problem, premises: &Premises) -> Option<QueryKind> {
        let command = self.command;
        let Some((goal, is_possibility)) = self
            .measured_goal(&command.body)
            .filter(|_| self.model.has_transitions())
        else {
            let error = Diagnostic::error(
                command.body.span,
                "`decreases` proves `eventually p` or `can eventually p`, in a model with transitions",
            );
            self.report(error.with_help("either may stand under `always`, and after `implies`"));
            return None;
        };
        self.install_actions(problem, false);
        for parts in [&premises.guarded, &premises.other, &premises.lemmas] {
            let first = parts
                .first
                .iter()
                .copied()
                .filter(|constraint| self.g.is_rigid(constraint.formula))
                .collect();
            self.install(
                problem,
                &Parts {
                    first,
                    ..parts.clone()
                },
                false,
            );
        }
        let short = self.state_formula(goal, false);
        let measures = command
            .decreases
            .iter()
            .map(|measure| {
                let value = self.eval(measure);
                self.number(&value)
            })
            .collect_vec();
        let mut failures = Vec::new();
        for (expr, Number { present, value }) in command.decreases.iter().zip(&measures) {
            let zero = self.g.int(0);
            failures.push((
                self.g.not(*present),
                expr.span,
                "the measure has no value in a state short of the goal",
            ));
            failures.push((
                self.g.lt(*value, zero),
                expr.span,
                "the measure is negative in a state short of the goal",
            ));
        }
        failures.push((
            self.deadlock(),
            goal.span,
            "no transition can be taken in a state short of this goal",
        ));
        let now = measures.iter().map(|measure| measure.value).collect_vec();
        let later = now.iter().map(|&value| self.shifted(value)).collect_vec();
        let (lower, still_short) = (self.is_lower(&later, &now), self.shifted(short));
        let (stalls, span) = (
            self.g.and_not(still_short, lower),
            command.decreases[0].span,
        );
        let (flag, stalled) = self.flag(problem, "stalled");
        if is_possibility {
            let gains = self.g.not(stalls);
            let ways = problem
                .actions
                .iter()
                .map(|action| {
                    let gains = StepView::new(0, &action.updates).apply(&mut self.g, gains);
                    self.has_step(action, gains)
                })
                .collect_vec();
            let some_way = self.g.or(ways);
            failures.push((
                self.g.not(some_way),
                span,
                "no step from this state lowers the measure",
            ));
        } else {
            problem
                .every_step
                .updates
                .push((flag, self.g.and([short, stalls])));
        }
        self.obligations = vec![(
            stalled,
            Site {
                span,
                description: "this step does not lower the measure".into(),
            },
        )];
        for (fails, span, description) in failures {
            self.obligations.push((
                self.g.and([short, fails]),
                Site {
                    span,
                    description: description.into(),
                },
            ));
        }
        let goal = self
            .g
            .or(self.obligations.iter().map(|obligation| obligation.0));
        let length = Length {
            min: 0,
            max: Some((!is_possibility).into()),
        };
        Some(QueryKind::Reach(Reach {
            length,
            bound_is_complete: true,
            ..Reach::to(goal)
        }))
    }
}
