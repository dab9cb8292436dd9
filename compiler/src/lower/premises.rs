//! Sorts formulas about a run by what they constrain, and builds the system that they describe.

use invar_ir::{Action, Constraint, Fairness, Mentions, NodeId, Op, Origin, Problem, Role, Var};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::lowerer::Lowerer;
use super::prime::{BEYOND_A_STATE, TEMPORAL};
use super::tableau::{self, Prefix};
use super::temporal_form::eventually_of;
use crate::diagnostic::Diagnostic;
use crate::model::{Expr, ExprKind, Stored};

/// A conjunction of formulas about a run.
#[derive(Clone, Default)]
pub struct Parts {
    /// About the first state.
    pub first: Vec<Constraint>,
    /// State formulas about every state.
    pub states: Vec<Constraint>,
    /// Step formulas about every step.
    pub steps: Vec<Constraint>,
    /// The rest, which needs monitors.
    pub temporal: Vec<Constraint>,
}

impl Parts {
    pub fn is_about_first_state(&self) -> bool {
        self.states.is_empty() && self.steps.is_empty() && self.temporal.is_empty()
    }

    pub fn extend(&mut self, other: Parts) {
        self.first.extend(other.first);
        self.states.extend(other.states);
        self.steps.extend(other.steps);
        self.temporal.extend(other.temporal);
    }
}

/// What the model says of every run.
#[derive(Default)]
pub struct Premises {
    /// What the transitions' own guards keep true.
    pub guarded: Parts,
    pub other: Parts,
    /// What the lemmas of `using` add.
    pub lemmas: Parts,
}

fn lines(fact: &Expr) -> Vec<&Expr> {
    match &*fact.kind {
        ExprKind::And(parts) => parts.iter().flat_map(lines).collect(),
        _ => vec![fact],
    }
}

impl Lowerer<'_> {
    /// Adds the conjuncts of `formula` to `parts`; with `always`, as holding at every time.
    pub fn sort_into(&mut self, parts: &mut Parts, formula: NodeId, origin: Origin, always: bool) {
        let formula = self.without_overflow(formula);
        for mut part in self.g.conjuncts(formula) {
            let ended = self
                .g
                .operands(part, &Op::Not)
                .and_then(|[inner]| eventually_of(&self.g, inner));
            let list = match ended {
                Some(end) => {
                    let kept = self.g.not(end);
                    self.sort_into(parts, kept, origin, true);
                    continue;
                }
                None if self.g.is_rigid(part) => &mut parts.first,
                None if !self.g.mentions(part, BEYOND_A_STATE) => {
                    if always {
                        &mut parts.states
                    } else {
                        &mut parts.first
                    }
                }
                None if always && !self.g.mentions(part, TEMPORAL) => &mut parts.steps,
                None => {
                    if always {
                        part = self.temporal(crate::model::TemporalOp::Always, part);
                    }
                    &mut parts.temporal
                }
            };
            list.push(Constraint {
                formula: part,
                origin,
            });
        }
    }

    /// Lowers a formula that is to hold (or to fail) at the start of a run.
    pub fn assumed(&mut self, expr: &Expr, holds: bool) -> NodeId {
        if self.skolemises {
            return self.asserted(expr, holds);
        }
        let formula = self.formula(expr);
        self.g.eq(formula, holds.into())
    }

    /// Adds a fact line by line, so that a conflict can name the lines.
    fn add_fact(&mut self, parts: &mut Parts, fact: &Expr, description: &str) {
        for line in lines(fact) {
            self.add_line(parts, line, description);
        }
    }

    fn add_line(&mut self, parts: &mut Parts, fact: &Expr, description: &str) {
        let formula = self.assumed(fact, true);
        if self.g.mentions(formula, Mentions::LABEL) {
            self.report(Diagnostic::error(
                fact.span,
                "`can`, `must` and `force` belong in commands, not in facts or `init`",
            ));
        } else if formula != NodeId::TRUE {
            let origin = self.site(fact.span, description);
            self.sort_into(parts, formula, origin, false);
        }
    }

    /// The declarations, the facts, the `init` blocks and the lemmas.
    pub fn premises(&mut self) -> Premises {
        let (model, mut premises) = (self.model, Premises::default());
        let describe = |name: &Option<String>| {
            name.as_ref()
                .map_or("a fact".to_string(), |name| format!("the fact `{name}`"))
        };
        let (mut facts, mut late) = (Parts::default(), Vec::new());
        for fact in &model.facts {
            let (first, description) = (self.sites.len(), describe(&fact.name));
            for line in lines(&fact.body) {
                let (traits, known) = (self.syntax.summary(model, line).traits, facts.states.len());
                if traits.asks_about_actions {
                    late.push((line, description.clone()));
                    continue;
                }
                self.add_line(&mut facts, line, &description);
                // It is about steps whatever folds away: what it says of single states is a fact of its own.
                if traits.looks_ahead && model.has_transitions() {
                    facts.steps.extend(facts.states.drain(known..));
                }
            }
            self.note_fact(&fact.body, first);
        }
        let states: FxHashSet<NodeId> = facts.states.iter().map(|it| it.formula).collect();
        facts.steps.retain(|it| !states.contains(&it.formula));
        let mut declared = Parts::default();
        for rule in std::mem::take(&mut self.storage.rules) {
            self.sort_into(&mut declared, rule.formula, rule.origin, true);
        }
        let tied = facts
            .states
            .iter()
            .chain(&facts.steps)
            .copied()
            .collect_vec();
        declared.extend(facts);
        if model.has_transitions() {
            (premises.guarded.states, premises.guarded.steps) = (
                std::mem::take(&mut declared.states),
                std::mem::take(&mut declared.steps),
            );
            self.system.invariants = premises.guarded.states.clone();
            self.system.step_facts = premises.guarded.steps.clone();
            self.refuse_unwritten(&tied);
        }
        premises.other = declared;
        for (line, description) in late {
            self.add_line(&mut premises.other, line, &description);
        }
        match &self.command.from {
            Some(from) => self.add_fact(&mut premises.other, from, "the command's `from`"),
            None => model
                .inits
                .iter()
                .for_each(|init| self.add_fact(&mut premises.other, &init.body, "`init`")),
        }
        premises.lemmas = self.lemmas(&premises.other);
        premises
    }

    /// Whether a fact may end a path of transitions where no run goes on.
    pub fn paths_may_end(&mut self, premises: &Premises) -> bool {
        let limits_runs = !premises.other.states.is_empty() || !premises.other.steps.is_empty();
        let forbids_rest = self
            .rules_after(&[])
            .iter()
            .any(|rule| rule.1 != NodeId::TRUE);
        self.model.has_transitions() && (limits_runs || forbids_rest)
    }

    /// What the checks in `using` say. What one says of the first state holds wherever a run could
    /// have started, since the rest of the run from there is a run too.
    fn lemmas(&mut self, start: &Parts) -> Parts {
        let (model, mut parts) = (self.model, Parts::default());
        let first = start
            .first
            .iter()
            .map(|constraint| constraint.formula)
            .filter(|&formula| !self.g.is_rigid(formula))
            .collect_vec();
        let could_start = if model.has_transitions() && start.temporal.is_empty() {
            self.g.and(first)
        } else {
            NodeId::FALSE
        };
        for lemma in self.command.using.iter().map(|&id| &model[id]) {
            if self.syntax.summary(model, &lemma.body).traits.branches {
                continue;
            }
            let (formula, origin) = (
                self.formula(&lemma.body),
                self.site(lemma.span, format!("the lemma `{}`", lemma.name)),
            );
            for part in self
                .g
                .conjuncts(formula)
                .into_iter()
                .filter(|&part| !self.g.mentions(part, Mentions::PAST))
                .collect_vec()
            {
                let negated = self.g.not(part);
                let is_lasting = self.g.is_rigid(part) || eventually_of(&self.g, negated).is_some();
                let lasting = if is_lasting {
                    part
                } else {
                    self.g.implies(could_start, part)
                };
                self.sort_into(&mut parts, lasting, origin, true);
            }
        }
        parts
    }

    /// Refuses a variable that no transition writes but a fact ties to one that changes.
    fn refuse_unwritten(&mut self, facts: &[Constraint]) {
        if facts.is_empty() {
            return;
        }
        self.firing();
        for fact in facts {
            let cone = self.g.cone([fact.formula]).into_iter();
            let vars = cone
                .filter_map(|id| {
                    if let Op::Var(var) | Op::Next(var) = self.g[id].op {
                        Some(var)
                    } else {
                        None
                    }
                })
                .collect_vec();
            let read = self.storage.layouts.iter().filter(|(stored, layout)| {
                self.model.is_variable(**stored) && layout.vars.iter().any(|var| vars.contains(var))
            });
            let (written, kept): (Vec<Stored>, Vec<Stored>) = read
                .map(|entry| *entry.0)
                .partition(|stored| self.system.written.contains(stored));
            if let (Some(&written), Some(&kept)) = (written.first(), kept.first()) {
                let (model, span) = (self.model, self.sites[fact.origin.0 as usize].span);
                let error = Diagnostic::error(
                    span,
                    format!(
                        "no transition writes `{}`, but this ties it to `{}`, which changes",
                        model.name(kept),
                        model.name(written)
                    ),
                );
                self.report(
                    error
                        .with_label(model.span(kept), "this never changes")
                        .with_help("prime it, or make it a `fun`"),
                );
            }
        }
    }

    /// Adds the variables and the actions. With `stutters`, a deadlocked state repeats.
    pub fn install_actions(&mut self, problem: &mut Problem, stutters: bool) {
        if self.model.has_transitions() {
            problem.actions = self
                .firing()
                .iter()
                .flat_map(|moves| moves.iter())
                .map(|each| each.action.clone())
                .collect();
            problem
                .actions
                .extend(stutters.then(|| self.stutter()).flatten());
            problem.fairness.extend(
                stutters
                    .then(|| self.transition_fairness())
                    .into_iter()
                    .flatten(),
            );
        } else {
            self.install_free_steps(problem);
        }
    }

    /// Adds the one action by which any variable may take any value.
    pub fn install_free_steps(&mut self, problem: &mut Problem) {
        self.takes_free_steps = true;
        let mut action = Action {
            name: "step".into(),
            inputs: Vec::new(),
            guard: NodeId::TRUE,
            updates: Vec::new(),
            fault: NodeId::FALSE,
        };
        for var in self.variables(Role::State) {
            let input = self.g.declare(Var {
                name: format!("{}'", self.g[var].name),
                role: Role::Input,
                ..self.g[var].clone()
            });
            action.inputs.push(input);
            action.updates.push((var, self.g.var(input)));
        }
        problem.actions.push(action);
    }

    /// The variables with this role that hold the model's own state, in the order of declaration.
    pub fn variables(&self, role: Role) -> Vec<invar_ir::VarId> {
        let layouts = self.storage.layouts.values().chain(&self.storage.hidden);
        layouts
            .flat_map(|layout| &layout.vars)
            .copied()
            .filter(|&var| self.g[var].role == role)
            .collect()
    }

    /// Makes the problem's first states satisfy `parts`, and its steps too.
    pub fn install(&mut self, problem: &mut Problem, parts: &Parts, with_steps: bool) {
        problem.init.extend(parts.first.iter().chain(&parts.states));
        problem
            .invariants
            .extend(parts.states.iter().map(|constraint| constraint.formula));
        if with_steps {
            for constraint in &parts.states {
                problem.every_step.constraints.push(Constraint {
                    formula: self.shifted(constraint.formula),
                    ..*constraint
                });
            }
            problem.every_step.constraints.extend(&parts.steps);
        }
    }

    /// Adds monitors for temporal formulas.
    pub fn monitor(
        &mut self,
        problem: &mut Problem,
        formulas: &[Constraint],
        is_bounded: bool,
    ) -> Prefix {
        let mut prefixes = Vec::new();
        for &constraint in formulas {
            let span = self.sites[constraint.origin.0 as usize].span;
            if self.g.mentions(constraint.formula, Mentions::LABEL) {
                let error = Diagnostic::error(
                    span,
                    "this mixes `can`, `must` or `force` with a property of single runs",
                );
                self.report(error.with_help("put `can` or `must` before each temporal operator"));
            } else if let Some(then) = self.recurring(constraint.formula) {
                problem.fairness.push(Fairness {
                    when: NodeId::TRUE,
                    then,
                });
                continue;
            }
            let formula =
                self.skolemised(constraint.formula, Role::Constant, &mut problem.constants);
            std::mem::swap(&mut problem.graph, &mut self.g);
            prefixes.push(tableau::reduce(
                problem,
                Constraint {
                    formula,
                    ..constraint
                },
                is_bounded,
            ));
            std::mem::swap(&mut problem.graph, &mut self.g);
            if matches!(prefixes.last(), Some(None)) {
                self.report(Diagnostic::error(span, "a quantifier over relations, or over a range without a bound, cannot have a temporal operator inside it here"));
            }
        }
        Prefix {
            settles: self
                .g
                .and(prefixes.iter().flatten().map(|prefix| prefix.settles)),
            admits: self
                .g
                .and(prefixes.iter().flatten().map(|prefix| prefix.admits)),
        }
    }

    /// The `p` of `always eventually p`, if it is a step formula.
    fn recurring(&mut self, formula: NodeId) -> Option<NodeId> {
        let negated = self.g.not(formula);
        let never_again = eventually_of(&self.g, negated)?;
        let again = self.g.not(never_again);
        eventually_of(&self.g, again).filter(|&goal| !self.g.mentions(goal, TEMPORAL))
    }
}
