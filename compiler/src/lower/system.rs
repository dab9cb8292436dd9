//! Transitions as actions.

use std::ops::ControlFlow;
use std::sync::Arc;

use invar_ir::{Action, Constraint, Fairness, NodeId, Role, StepView, VarId};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Site;
use super::faults::Subjects;
use super::lowerer::Lowerer;
use super::quantifiers::{Binding, Case};
use super::ranges::Ranges;
use super::value::Val;
use super::widening::Wider;
use crate::diagnostic::Diagnostic;
use crate::instance::Atom;
use crate::model::{self, Stored, TransitionId};

/// A transition with more combinations of arguments than this takes them as inputs.
const MOST_ACTIONS: usize = 1024;

/// One transition with one value of its arguments.
pub struct Move {
    pub transition: TransitionId,
    pub args: Vec<Val>,
    pub action: Action,
    /// The ways in which it can be at fault.
    pub faults: Vec<(NodeId, Site)>,
}

#[derive(Default)]
pub struct System {
    /// State formulas that hold in every state, so that a step that breaks one is no step.
    pub invariants: Vec<Constraint>,
    /// Step formulas that every step satisfies.
    pub step_facts: Vec<Constraint>,
    pub subjects: Subjects,
    pub ranges: Ranges,
    /// The inputs that bodies share.
    pub inputs: Vec<VarId>,
    /// The variables that some transition writes.
    pub written: FxHashSet<Stored>,
    /// See [`super::Lowered::fault_limit`].
    pub fault_limit: Option<Diagnostic>,
    moves: FxHashMap<TransitionId, Arc<[Move]>>,
    enabled: FxHashMap<NodeId, NodeId>,
    /// The transitions whose bodies are being read.
    open: Vec<TransitionId>,
}

impl System {
    /// False if the transition's body is being read already.
    pub fn enter(&mut self, transition: TransitionId) -> bool {
        let is_new = !self.open.contains(&transition);
        self.open.extend(is_new.then_some(transition));
        is_new
    }

    pub fn leave(&mut self) {
        self.open.pop();
    }
}

impl Lowerer<'_> {
    /// The moves of the transitions that fire, in the order of the problem's actions.
    pub fn firing(&mut self) -> Vec<Arc<[Move]>> {
        let model = self.model;
        TransitionId::all(model)
            .filter(|&id| model[id].fires)
            .map(|id| self.moves(id))
            .collect()
    }

    pub fn moves(&mut self, id: TransitionId) -> Arc<[Move]> {
        if let Some(known) = self.system.moves.get(&id) {
            return known.clone();
        }
        let moves: Arc<[Move]> = self.widened(Wider::new(), |this| {
            let cases = this.at(this.model[id].span, |this| this.argument_cases(id));
            let moves = cases
                .into_iter()
                .filter_map(|case| this.build_move(id, case));
            moves.collect()
        });
        self.system.moves.insert(id, moves.clone());
        moves
    }

    fn argument_cases(&mut self, id: TransitionId) -> Vec<Case> {
        let transition = &self.model[id];
        let mut cases = Vec::new();
        if transition.fairness.is_some() {
            self.each_finite_case(
                &transition.params,
                &transition.body,
                Binding::Enumerate(Role::Input),
                "a fair transition",
                |_, case| cases.push(case.clone()),
            );
            return cases;
        }
        for binding in [Binding::Expand(Role::Input), Binding::Choose(Role::Input)] {
            cases.clear();
            self.each_case(
                &transition.params,
                &transition.body,
                binding,
                &mut |_, case| {
                    cases.push(case.clone());
                    if cases.len() > MOST_ACTIONS {
                        ControlFlow::Break(())
                    } else {
                        ControlFlow::Continue(())
                    }
                },
            );
            if cases.len() <= MOST_ACTIONS {
                break;
            }
        }
        cases
    }

    /// `None` if it can be neither taken nor at fault.
    fn build_move(&mut self, id: TransitionId, case: Case) -> Option<Move> {
        let attempt = self.attempt(id, &case)?;
        let mut action = Action {
            name: self.action_name(id, &case.values),
            inputs: attempt.body.inputs.clone(),
            guard: self.checked_guard(id, &attempt),
            updates: attempt.effect.updates.clone(),
            fault: NodeId::FALSE,
        };
        self.keep_facts(&mut action);
        let mut faults = Vec::new();
        if let Some(found) = self
            .faults(id, &case, &attempt)
            .filter(|found| found.formula != NodeId::FALSE)
        {
            for input in found.inputs {
                if !action.inputs.contains(&input) {
                    let is_unused = self.is_blank(input);
                    action.guard = self.g.and([action.guard, is_unused]);
                    action.inputs.push(input);
                }
            }
            (action.fault, faults) = (found.formula, found.writes);
        }
        let matters = action.guard != NodeId::FALSE || action.fault != NodeId::FALSE;
        (matters && self.error.is_none()).then_some(Move {
            transition: id,
            args: case.values,
            action,
            faults,
        })
    }

    fn action_name(&mut self, id: TransitionId, args: &[Val]) -> String {
        let model = self.model;
        let mut shown =
            args.iter().map(
                |arg| match self.known_atom(arg).map(|atom| &self.atoms[atom]) {
                    Some(Atom::Object { root, index }) => format!("{}${index}", model[*root].name),
                    Some(Atom::Int(value)) => value.to_string(),
                    _ => "_".into(),
                },
            );
        if args.is_empty() {
            model[id].name.clone()
        } else {
            format!("{}[{}]", model[id].name, shown.join(", "))
        }
    }

    /// Lets the action take only the steps that the declarations and the `always` facts allow.
    fn keep_facts(&mut self, action: &mut Action) {
        let kept = self
            .rules_after(&action.updates)
            .into_iter()
            .map(|rule| rule.1);
        action.guard = self.g.and([action.guard].into_iter().chain(kept));
    }

    /// The declarations and `always` facts that `updates` could break, each with whether it is kept.
    pub fn rules_after(&mut self, updates: &[(VarId, NodeId)]) -> Vec<(Constraint, NodeId)> {
        let (mut view, mut rules) = (StepView::new(0, updates), Vec::new());
        for rule in self.system.invariants.clone() {
            let later = self.with_updates(None, |this| this.shifted(rule.formula));
            let later = view.apply(&mut self.g, later);
            rules.extend((later != rule.formula).then_some((rule, later)));
        }
        for &rule in &self.system.step_facts {
            rules.push((rule, view.apply(&mut self.g, rule.formula)));
        }
        rules
    }

    /// Whether the action has a step that satisfies `wanted`. A faulty step counts, so that a fault
    /// is reported as one and not as a deadlock.
    pub fn has_step(&mut self, action: &Action, wanted: NodeId) -> NodeId {
        let attempted = self.g.or([action.guard, action.fault]);
        let step = self.g.and([attempted, wanted]);
        if let Some(&known) = self.system.enabled.get(&step) {
            return known;
        }
        let possible = self.eliminate(&action.inputs, step);
        self.system.enabled.insert(step, possible);
        possible
    }

    /// The action by which a deadlocked state repeats, unless there is no such state.
    pub fn stutter(&mut self) -> Option<Action> {
        let mut action = Action {
            name: "deadlock".into(),
            inputs: Vec::new(),
            guard: self.deadlock(),
            updates: Vec::new(),
            fault: NodeId::FALSE,
        };
        self.keep_facts(&mut action);
        (action.guard != NodeId::FALSE).then_some(action)
    }

    pub fn transition_fairness(&mut self) -> Vec<Fairness> {
        let (model, firing) = (self.model, self.firing());
        let fair = (0..)
            .zip(firing.iter().flat_map(|moves| moves.iter()))
            .filter_map(|(index, candidate)| {
                let strength = model[candidate.transition].fairness?;
                let (enabled, taken) = (
                    self.has_step(&candidate.action, NodeId::TRUE),
                    self.g.taken(index),
                );
                Some(match strength {
                    model::Fairness::Weak => Fairness {
                        when: NodeId::TRUE,
                        then: self.g.implies(enabled, taken),
                    },
                    model::Fairness::Strong => Fairness {
                        when: enabled,
                        then: taken,
                    },
                })
            });
        fair.collect()
    }
}
