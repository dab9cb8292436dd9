//! Proofs by obligations, for `decreases` and `using only`: each is a search for a state, a step or a
//! short stretch of a run where the obligation fails.
//!
//! The search starts in any state that the declarations, the `always` facts and the lemmas allow,
//! reachable or not.

use invar_ir::{
    Action, Constraint, Interval, Length, Mentions, NodeId, Problem, QueryKind, Reach, StepView,
};
use itertools::Itertools;

use super::Site;
use super::lowerer::Lowerer;
use super::numbers::Number;
use super::premises::{Parts, Premises};
use super::temporal_form::{eventually_of, has_horizon, look_ahead};
use crate::diagnostic::Diagnostic;
use crate::model::{Expr, ExprKind, TemporalOp};

/// The most moves between two readings of a measure, and before the first.
const LONGEST_STRIDE: i128 = 1000;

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

    /// Makes any state that the premises allow a first state. With `with_steps`, every step keeps them.
    fn start_anywhere(&mut self, problem: &mut Problem, premises: &Premises, with_steps: bool) {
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
                with_steps,
            );
        }
    }

    /// Lets a free step bear the name of any move, or of none, so that `taken` has a meaning.
    fn name_free_steps(&mut self, problem: &mut Problem) {
        let (free, firing) = (problem.actions[0].clone(), self.firing());
        let named = firing
            .iter()
            .flat_map(|moves| moves.iter())
            .map(|each| Action {
                name: each.action.name.clone(),
                inputs: [&free.inputs[..], &each.action.inputs].concat(),
                ..free.clone()
            });
        problem.actions.splice(0..0, named);
    }

    /// A stretch of a run that starts with `failure` and keeps `throughout`. It is long enough for
    /// each lemma to bear on every state that `failure` reads.
    fn stretch(
        &mut self,
        problem: &mut Problem,
        premises: &Premises,
        failure: NodeId,
        throughout: NodeId,
        site: Site,
    ) -> QueryKind {
        let origin = self.site(site.span, "the command");
        let lemmas = [&premises.lemmas.steps[..], &premises.lemmas.temporal].concat();
        if !self.command.lemmas_only {
            self.install_actions(problem, true);
        } else {
            self.install_free_steps(problem);
            let mut formulas = lemmas.iter().map(|lemma| lemma.formula).chain([failure]);
            if formulas.any(|formula| self.g.mentions(formula, Mentions::TAKEN)) {
                self.name_free_steps(problem);
            }
        }
        self.start_anywhere(problem, premises, true);
        let mut wanted = Parts::default();
        self.sort_into(&mut wanted, failure, origin, false);
        wanted.states.push(Constraint {
            formula: throughout,
            origin,
        });
        self.install(problem, &wanted, true);
        self.monitor(
            problem,
            &[&premises.lemmas.temporal[..], &wanted.temporal].concat(),
            false,
        );
        problem.fairness.clear();
        self.obligations = vec![(NodeId::TRUE, site)];
        let steps = look_ahead(&self.g, failure)
            + lemmas
                .iter()
                .map(|lemma| look_ahead(&self.g, lemma.formula))
                .max()
                .unwrap_or(0);
        let length = Length {
            min: steps,
            max: Some(steps),
        };
        QueryKind::Reach(Reach {
            length,
            bound_is_complete: true,
            ..Reach::to(NodeId::TRUE)
        })
    }

    /// `using only` without a measure: the lemmas leave no stretch that breaks the property.
    fn derivation(&mut self, problem: &mut Problem, premises: &Premises) -> Option<QueryKind> {
        let property = &self.command.body;
        let fails = self.assumed(property, false);
        let failure = eventually_of(&self.g, fails).unwrap_or(fails);

        if self.g.mentions(failure, Mentions::PAST | Mentions::LABEL)
            || !has_horizon(&self.g, failure)
        {
            self.report(Diagnostic::error(property.span, "`using only` proves `always p`, where `p` looks a fixed number of moves ahead, or else needs `decreases`"));
            return None;
        }
        let site = Site {
            span: property.span,
            description: "this does not follow from the lemmas alone".into(),
        };
        let mut query = self.stretch(problem, premises, failure, NodeId::TRUE, site);
        // An invariant is about finite paths too, and lemmas about steps do not bear on their ends.
        if let QueryKind::Reach(reach) = &mut query
            && self.paths_may_end(premises)
            && self
                .g
                .disjuncts(failure)
                .iter()
                .any(|&part| look_ahead(&self.g, part) == 0)
            && failure != fails
        {
            reach.length = Length {
                min: 0,
                max: Some(0),
            };
        }
        Some(query)
    }

    /// `decreases … every n moves after m moves`: on a run that never meets the goal, the measure would
    /// fall for ever.
    fn strided_measure(
        &mut self,
        problem: &mut Problem,
        premises: &Premises,
        short: NodeId,
        measures: &[Number],
    ) -> QueryKind {
        let command = self.command;
        let mut moves = |expr: Option<&Expr>, least| {
            expr.map_or(least, |expr| {
                self.constant(
                    expr,
                    "a number of moves",
                    Interval::new(least, LONGEST_STRIDE),
                )
            })
        };
        let (stride, opening) = (
            moves(command.every.as_ref(), 1),
            moves(command.opening.as_ref(), 0),
        );
        let (zero, now) = (
            self.g.int(0),
            measures.iter().map(|measure| measure.value).collect_vec(),
        );
        let later = now
            .iter()
            .map(|&value| (0..stride).fold(value, |value, _| self.shifted(value)))
            .collect_vec();
        let mut sound = vec![self.is_lower(&later, &now)];
        sound.extend(
            measures
                .iter()
                .flat_map(|measure| [measure.present, self.g.le(zero, measure.value)]),
        );
        let sound = self.g.and(sound);
        let sound = (0..opening).fold(sound, |formula, _| self.after(formula));
        let failure = self.g.not(sound);
        let description = format!(
            "the measure is missing or negative in state {opening}, or no lower in state {}",
            opening + stride
        );
        self.stretch(
            problem,
            premises,
            failure,
            short,
            Site {
                span: command.decreases[0].span,
                description,
            },
        )
    }

    pub fn measure(&mut self, problem: &mut Problem, premises: &Premises) -> Option<QueryKind> {
        let command = self.command;
        if command.decreases.is_empty() {
            return self.derivation(problem, premises);
        }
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
        let short = self.state_formula(goal, false);
        let measures = command
            .decreases
            .iter()
            .map(|measure| {
                let value = self.eval(measure);
                self.number(&value)
            })
            .collect_vec();
        if command.every.is_some() || command.lemmas_only {
            if is_possibility {
                self.report(Diagnostic::error(command.body.span, "`can eventually` needs a measure that some single step lowers, and the transitions themselves"));
            }
            return Some(self.strided_measure(problem, premises, short, &measures));
        }
        let Parts {
            states,
            steps,
            temporal,
            ..
        } = &premises.other;
        if let Some(fact) = states
            .iter()
            .chain(steps)
            .chain(temporal)
            .next()
            .filter(|_| is_possibility)
        {
            let error = Diagnostic::error(
                command.decreases[0].span,
                "a measure cannot prove `can eventually` beside a fact that limits the runs",
            );
            self.report(error.with_label(self.sites[fact.origin.0 as usize].span, "this fact"));
        }
        self.install_actions(problem, false);
        self.start_anywhere(problem, premises, false);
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
        if is_possibility && !premises.guarded.steps.is_empty() {
            let repeats = self
                .stutter()
                .map_or(NodeId::FALSE, |stutter| stutter.guard);
            let deadlock = self.deadlock();
            let description = "no run goes on from this state: it has no step, and the facts do not let it repeat".into();
            self.obligations.push((
                self.g.and_not(deadlock, repeats),
                Site {
                    span: goal.span,
                    description,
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
