//! Turns a command, and a purpose, into the simplest kind of query that answers it.

use invar_ir::{
    Action, Constraint, Cost, Interval, Length, Mentions, Modality, NodeId, Problem, QueryKind,
    Reach, Role, Sort, Var, VarId,
};
use itertools::Itertools;

use super::Purpose;
use super::lowerer::Lowerer;
use super::premises::{Parts, Premises};
use super::prime::BEYOND_A_STATE;
use super::syntax::needs_whole_run;
use super::temporal_form::{has_horizon, is_finitely_shown, is_liveness, look_ahead};

use crate::diagnostic::Diagnostic;
use crate::model::{CommandKind, Counting, Expr, ExprKind, Quantifier, TemporalOp};

/// What a witness must satisfy besides the premises.
struct Target {
    formula: NodeId,
    evidence: Evidence,
}

/// The least that a witness may be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Evidence {
    /// A finite path that settles the formula.
    Prefix,
    /// A first state, if the formula speaks of no other.
    StateOrRun,
    Run,
}

impl Lowerer<'_> {
    /// The problem, but for its graph; `None` if the purpose does not apply.
    pub fn problem(&mut self, purpose: Purpose) -> Option<Problem> {
        let (model, command) = (self.model, self.command);
        let is_check = command.kind == CommandKind::Check;
        let applies = match purpose {
            Purpose::WithoutOverflow => !model.has_transitions() && !self.options.exact_ints,
            Purpose::BadPrefix => {
                is_check && !model.has_transitions() && model.variables().next().is_some()
            }
            Purpose::Condition => is_check && self.condition_of(&command.body).is_some(),
            Purpose::Measure => command.has_obligations(),
            Purpose::Fault => model.has_transitions(),
            Purpose::Answer | Purpose::Premises | Purpose::Explore => true,
        };
        if !applies {
            return None;
        }
        // Constants for quantified names would multiply the states of a search.
        self.skolemises =
            !model.has_transitions() && !matches!(purpose, Purpose::Explore | Purpose::Measure);
        self.declare_all();
        if self.has_failed() {
            return None;
        } else if purpose == Purpose::WithoutOverflow {
            self.declare_poison();
        }
        let premises = self.premises();
        // What folds away must not turn a question about runs into one about paths.
        let needs_run =
            self.paths_may_end(&premises) && needs_whole_run(model, &command.body, !is_check);
        let needed = needs_run.then_some(Evidence::Run);
        let mut problem = Problem::default();
        problem.query.kind = match purpose {
            Purpose::Explore => self.explore(&mut problem, &premises),
            Purpose::Fault => self.fault(&mut problem, &premises)?,
            Purpose::Measure => self.measure(&mut problem, &premises)?,
            Purpose::BadPrefix => self.bad_prefix(&mut problem, &premises)?,
            Purpose::Premises => self.satisfy(
                &mut problem,
                &premises,
                Target {
                    formula: NodeId::TRUE,
                    evidence: needed.unwrap_or(Evidence::StateOrRun),
                },
            ),
            Purpose::Condition => {
                let formula = self.assumed(&self.condition_of(&command.body)?, true);
                self.satisfy(
                    &mut problem,
                    &premises,
                    Target {
                        formula,
                        evidence: Evidence::Prefix,
                    },
                )
            }
            Purpose::Answer | Purpose::WithoutOverflow if command.kind == CommandKind::Reach => {
                self.reach(&mut problem, &premises)
            }
            Purpose::Answer | Purpose::WithoutOverflow => {
                let formula = self.assumed(&command.body, !is_check);
                let evidence = needed.unwrap_or(if is_check {
                    Evidence::Prefix
                } else {
                    Evidence::StateOrRun
                });
                self.satisfy(&mut problem, &premises, Target { formula, evidence })
            }
        };
        if purpose == Purpose::WithoutOverflow && !self.overflow.is_possible {
            return None;
        } else if matches!(purpose, Purpose::Answer | Purpose::WithoutOverflow) {
            problem.query.projection = self.projection();
        }
        self.complete(&mut problem);
        Some(problem)
    }

    /// Lists the variables, and frees the quantified ones that a back end can simply choose.
    fn complete(&mut self, problem: &mut Problem) {
        if !matches!(problem.query.kind, QueryKind::Explore) {
            for constraint in &mut problem.init {
                constraint.formula =
                    self.skolemised(constraint.formula, Role::Constant, &mut problem.constants);
            }
        }
        for constraint in &mut problem.every_step.constraints {
            constraint.formula = self.skolemised(
                constraint.formula,
                Role::Input,
                &mut problem.every_step.inputs,
            );
        }
        for action in &mut problem.actions {
            action.guard = self.skolemised(action.guard, Role::Input, &mut action.inputs);
        }
        let is_plain = problem.constants.is_empty()
            && problem.state.is_empty()
            && problem.fairness.is_empty()
            && self.fixpoints.is_empty();
        problem
            .constants
            .splice(0..0, self.variables(Role::Constant));
        problem.state.splice(0..0, self.variables(Role::State));
        problem.fixpoints = self.fixpoints.clone();
        if self.options.symmetry {
            let keeps_goal =
                matches!(&problem.query.kind, QueryKind::Reach(reach) if reach.estimate.is_none());
            problem.symmetries = self.symmetries(is_plain && keeps_goal);
        }
    }

    /// Adds the system that the premises describe, but for their temporal formulas.
    pub fn install_system(&mut self, problem: &mut Problem, premises: &Premises, stutters: bool) {
        self.install_actions(problem, stutters);
        self.install(problem, &premises.guarded, false);
        self.install(problem, &premises.other, true);
        self.install(problem, &premises.lemmas, false);
    }

    /// Adds the system for a search of finite paths. Gives the formula that says that no fact is broken yet.
    fn install_prefixes(&mut self, problem: &mut Problem, premises: &Premises) -> NodeId {
        self.install_system(problem, premises, false);
        let binding = premises
            .other
            .temporal
            .iter()
            .filter(|fact| !is_liveness(&self.g, fact.formula, true))
            .copied()
            .collect_vec();
        let prefix = self.monitor(problem, &binding, false);
        problem.fairness.clear();
        prefix.admits
    }

    /// Adds the system for a search of finite paths that extend to runs. Gives the goal that says so too.
    fn install_paths(
        &mut self,
        problem: &mut Problem,
        premises: &Premises,
        goal: NodeId,
        stutters: bool,
    ) -> NodeId {
        let facts = &premises.other.temporal;
        let looks_ahead = facts.iter().any(|fact| {
            self.g.mentions(
                fact.formula,
                Mentions::FUTURE | Mentions::NEXT | Mentions::TAKEN,
            )
        });
        let branches = self.g.mentions(goal, Mentions::LABEL);
        if branches && looks_ahead {
            let fact = self.sites[facts[0].origin.0 as usize].span;
            let error = Diagnostic::error(
                self.command.span,
                "`can`, `must` and `force` cannot be combined with a fact about the further future",
            );
            self.report(
                error
                    .with_label(fact, "this fact")
                    .with_help("state fairness with `fair trans`"),
            );
        }
        self.install_system(problem, premises, stutters || branches || looks_ahead);
        let admitted = self.monitor(problem, facts, false).admits;
        let extends = if looks_ahead {
            self.label(Modality::Always(NodeId::TRUE))
        } else {
            NodeId::TRUE
        };
        self.g.and([goal, admitted, extends])
    }

    fn satisfy(&mut self, problem: &mut Problem, premises: &Premises, target: Target) -> QueryKind {
        let (model, mut wanted) = (self.model, Parts::default());
        let origin = self.site(self.command.body.span, "the command");
        if self.g.mentions(target.formula, Mentions::LABEL) {
            return self.branching(problem, premises, target.formula);
        }
        self.sort_into(&mut wanted, target.formula, origin, false);
        let is_timeless = target.evidence != Evidence::Run
            && wanted.is_about_first_state()
            && premises.other.temporal.is_empty();
        if is_timeless && (model.has_transitions() || model.variables().next().is_none()) {
            [
                &premises.guarded,
                &premises.other,
                &premises.lemmas,
                &wanted,
            ]
            .into_iter()
            .for_each(|parts| self.install(problem, parts, false));
            return QueryKind::Satisfy;
        }
        let rest = self
            .g
            .and(wanted.temporal.iter().map(|constraint| constraint.formula));
        let is_finite =
            wanted.states.is_empty() && wanted.steps.is_empty() && is_finitely_shown(&self.g, rest);
        self.covers_system = wanted.first.is_empty();
        if model.has_transitions() && target.evidence == Evidence::Prefix && is_finite {
            if let Some(bad) = self.bad_states(rest) {
                let goal = self.install_paths(problem, premises, bad, false);
                self.install(problem, &wanted, false);
                return QueryKind::Reach(self.within_bound(goal));
            } else if premises.other.temporal.is_empty() {
                self.install_system(problem, premises, true);
                self.install(problem, &wanted, false);
                let goal = self
                    .monitor(
                        problem,
                        &[Constraint {
                            formula: rest,
                            origin,
                        }],
                        false,
                    )
                    .settles;
                (self.covers_system, problem.fairness) = (false, Vec::new());
                let mut reach = self.within_bound(goal);
                let horizon = look_ahead(&self.g, rest);
                if has_horizon(&self.g, rest) && reach.length.max.is_none_or(|max| max >= horizon) {
                    (reach.length.max, reach.bound_is_complete) = (Some(horizon), true);
                }
                return QueryKind::Reach(reach);
            }
        }
        self.covers_system = false;
        let length = self.states_allowed();
        if model.has_transitions() {
            // Every state of a run has a step, and a test before the step serves all its actions at once.
            wanted.steps.append(&mut wanted.states);
        }
        self.install_system(problem, premises, true);
        self.install(problem, &wanted, true);
        self.monitor(
            problem,
            &[&premises.other.temporal[..], &wanted.temporal].concat(),
            length.max.is_some(),
        );
        QueryKind::Cycle(length)
    }

    /// A query for a formula with `can`, `must` or `force` in it.
    fn branching(
        &mut self,
        problem: &mut Problem,
        premises: &Premises,
        formula: NodeId,
    ) -> QueryKind {
        if let Some(bound) = self.command.steps.as_ref().or(self.command.moves.as_ref()) {
            self.report(Diagnostic::error(
                bound.span,
                "`can`, `must` and `force` take no bound on the steps",
            ));
        }
        let (goal, max) = match self.bad_states(formula) {
            Some(goal) => (goal, None),
            None => (self.as_branching(formula).unwrap_or(formula), Some(0)),
        };
        if self.g.mentions(goal, BEYOND_A_STATE) {
            let origin = self.site(self.command.body.span, "the command");
            self.monitor(problem, &[Constraint { formula, origin }], false);
        }
        let goal = self.install_paths(problem, premises, goal, true);
        let (length, demonstrate) = (Length { min: 0, max }, self.labels_in(goal));
        QueryKind::Reach(Reach {
            length,
            demonstrate,
            bound_is_complete: true,
            ..Reach::to(goal)
        })
    }

    fn reach(&mut self, problem: &mut Problem, premises: &Premises) -> QueryKind {
        let command = self.command;
        let goal = self.state_formula(&command.body, true);
        let goal = self.without_overflow(goal);
        let (goal, length) = (
            self.install_paths(problem, premises, goal, false),
            self.moves_allowed(),
        );
        let moves = self.firing().iter().map(|moves| moves.len()).sum::<usize>();
        if length.min > 0 && self.model.has_transitions() && problem.actions.len() > moves {
            return self.reach_without_stutter(problem, goal, length, moves as u32);
        }
        let estimate = command.guided.as_ref().map(|estimate| {
            let value = self.eval(estimate);
            self.total(&value)
        });
        QueryKind::Reach(Reach {
            length,
            cost: self.cost(),
            estimate,
            ..Reach::to(goal)
        })
    }

    /// As `reach`, where a deadlock repeats for the sake of the goal's labels but must not pad the path.
    fn reach_without_stutter(
        &mut self,
        problem: &mut Problem,
        goal: NodeId,
        length: Length,
        stutter: u32,
    ) -> QueryKind {
        let (flag, stuttered) = self.flag(problem, "stuttered");
        problem
            .every_step
            .updates
            .push((flag, self.g.taken(stutter)));
        let goal = self.g.and_not(goal, stuttered);
        QueryKind::Reach(Reach {
            length,
            cost: self.cost(),
            ..Reach::to(goal)
        })
    }

    /// A Boolean state variable that is false at first.
    pub fn flag(&mut self, problem: &mut Problem, name: &str) -> (VarId, NodeId) {
        let flag = self.g.declare(Var {
            name: name.into(),
            sort: Sort::Bool,
            range: Interval::BIT,
            role: Role::State,
        });
        let (raised, origin) = (
            self.g.var(flag),
            self.site(self.command.span, "the command"),
        );
        problem.state.push(flag);
        problem.init.push(Constraint {
            formula: self.g.not(raised),
            origin,
        });
        (flag, raised)
    }

    fn cost(&mut self) -> Option<Cost> {
        Some(match self.command.counting.as_ref()? {
            Counting::Transitions(counted) => {
                let taken = counted.iter().map(|&id| self.taken(id, None)).collect_vec();
                Cost {
                    first: NodeId::FALSE,
                    step: self.g.or(taken),
                }
            }
            Counting::States(counted) => {
                let first = self.state_formula(counted, true);
                Cost {
                    first,
                    step: self.shifted(first),
                }
            }
        })
    }

    fn bad_prefix(&mut self, problem: &mut Problem, premises: &Premises) -> Option<QueryKind> {
        let (mut wanted, origin) = (
            Parts::default(),
            self.site(self.command.body.span, "the command"),
        );
        let formula = self.assumed(&self.command.body, false);
        self.sort_into(&mut wanted, formula, origin, false);
        let rest = self
            .g
            .and(wanted.temporal.iter().map(|constraint| constraint.formula));
        let goal = self.bad_states(rest).filter(|_| {
            rest != NodeId::TRUE && wanted.states.is_empty() && wanted.steps.is_empty()
        })?;
        if self.g.mentions(formula, Mentions::LABEL) {
            return None;
        }
        let admitted = self.install_prefixes(problem, premises);
        self.install(problem, &wanted, false);
        let goal = self.g.and([goal, admitted]);
        Some(QueryKind::Reach(self.within_bound(goal)))
    }

    fn explore(&mut self, problem: &mut Problem, premises: &Premises) -> QueryKind {
        if let Some(fact) = premises
            .other
            .temporal
            .iter()
            .find(|fact| !is_liveness(&self.g, fact.formula, true))
        {
            let error = Diagnostic::error(
                self.sites[fact.origin.0 as usize].span,
                "states cannot be counted under a fact that spans several steps",
            );
            self.report(error.with_help("state it with a variable that remembers what it needs"));
        }
        self.install_system(problem, premises, false);
        QueryKind::Explore
    }

    /// Adds, for each action that can be at fault, one that takes the faulty step and raises a flag.
    fn fault(&mut self, problem: &mut Problem, premises: &Premises) -> Option<QueryKind> {
        let admitted = self.install_prefixes(problem, premises);
        let faulty = problem
            .actions
            .iter()
            .positions(|action| action.fault != NodeId::FALSE)
            .collect_vec();
        let (flag, raised) = self.flag(problem, "fault");
        for &index in &faulty {
            let action = &mut problem.actions[index];
            let guard = self.g.and([
                admitted,
                std::mem::replace(&mut action.fault, NodeId::FALSE),
            ]);
            let twin = Action {
                guard,
                updates: vec![(flag, NodeId::TRUE)],
                ..action.clone()
            };
            problem.actions.push(twin);
        }
        // Nothing else is asked of a faulty step.
        let at_fault = self.g.next(flag);
        problem
            .every_step
            .constraints
            .iter_mut()
            .for_each(|constraint| constraint.formula = self.g.or([at_fault, constraint.formula]));
        self.twins = faulty;
        (!self.twins.is_empty()).then(|| QueryKind::Reach(self.within_bound(raised)))
    }

    /// "The condition of the property's outer implication holds at some point."
    fn condition_of(&self, property: &Expr) -> Option<Expr> {
        let kind = match &*property.kind {
            ExprKind::Implies(condition, _) => return Some(condition.clone()),
            ExprKind::And(parts) if parts.len() == 1 => return self.condition_of(&parts[0]),
            ExprKind::Temporal(TemporalOp::Always, inner) => {
                ExprKind::Temporal(TemporalOp::Eventually, self.condition_of(inner)?)
            }
            ExprKind::Quantified(Quantifier::All, decls, inner) => {
                ExprKind::Quantified(Quantifier::Some, decls.clone(), self.condition_of(inner)?)
            }
            ExprKind::Let(local, value, inner) => {
                ExprKind::Let(*local, value.clone(), self.condition_of(inner)?)
            }
            _ => return None,
        };
        Some(Expr::new(kind, property.span, 0))
    }
}
