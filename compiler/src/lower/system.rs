//! Transitions as actions, and the formulas that speak of them.

use std::ops::ControlFlow;
use std::sync::Arc;

use invar_ir::{Action, Constraint, Fairness, Mentions, NodeId, Role, StepView, VarId};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Site;
use super::body::{Body, Demand};
use super::calls::names;
use super::faults::Subjects;
use super::lowerer::Lowerer;
use super::prime::TEMPORAL;
use super::quantifiers::{Binding, Case};
use super::ranges::Ranges;
use super::value::Val;
use super::widening::Wider;
use super::writes::Effect;
use crate::diagnostic::Diagnostic;
use crate::instance::Atom;
use crate::model::{self, Decl, Stored, TransitionId};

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

/// A transition's body as it was read for one value of its arguments, and what it does.
pub struct Attempt {
    pub body: Body,
    demand: Demand,
    pub effect: Effect,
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

    fn moves(&mut self, id: TransitionId) -> Arc<[Move]> {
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

    pub fn attempt(&mut self, id: TransitionId, case: &Case) -> Option<Attempt> {
        let transition = &self.model[id];
        if !self.system.enter(id) {
            self.fail(format!(
                "whether `{}` can be taken depends on itself",
                transition.name
            ));
            return None;
        }
        let mut body = Body::default();
        body.inputs.clone_from(&case.vars);
        body.pins.push(case.condition);
        let (demand, effect) = self.with_updates(None, |this| {
            let demand = this
                .with_locals(names(&transition.params).zip(case.values.clone()), |this| {
                    this.read_body(&transition.body, NodeId::TRUE, &mut body)
                });
            (demand, this.carry_out(&mut body))
        });
        let demand = self.with_updates(Some(&effect.updates), |this| this.tested(demand));
        self.system.leave();
        let written = body.writes.iter().map(|write| write.place.variable);
        self.system.written.extend(written);
        Some(Attempt {
            body,
            demand,
            effect,
        })
    }

    /// Whether the body holds, if its writes come out as in `effect`.
    pub fn is_met(&mut self, attempt: &Attempt, effect: &Effect) -> NodeId {
        let demanded = self.demanded(&attempt.demand, effect);
        let met = self
            .g
            .and(attempt.body.pins.iter().copied().chain([demanded]));
        StepView::new(0, &effect.updates).apply(&mut self.g, met)
    }

    /// Whether the body holds. It reports one that looks too far.
    fn checked_guard(&mut self, id: TransitionId, attempt: &Attempt) -> NodeId {
        let demanded = self.demanded(&attempt.demand, &attempt.effect);
        let updates = attempt.effect.updates.iter().map(|update| update.1);
        let mut parts = updates
            .chain(attempt.body.pins.iter().copied())
            .chain([demanded]);
        if parts.any(|part| {
            self.g
                .mentions(part, TEMPORAL | Mentions::LABEL | Mentions::TAKEN)
        }) {
            let transition = &self.model[id];
            let message = format!(
                "`{}` may speak only of the state and the next state",
                transition.name
            );
            self.report(Diagnostic::error(transition.span, message));
        }
        self.is_met(attempt, &attempt.effect)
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

    /// The same demand with its tests lowered.
    fn tested(&mut self, demand: Demand) -> Demand {
        let mut all =
            |parts: Vec<Demand>| parts.into_iter().map(|part| self.tested(part)).collect();
        match demand {
            Demand::Known(_) | Demand::Assignment(_) => demand,
            Demand::All(parts) => Demand::All(all(parts)),
            Demand::Branch(picked, branches) => Demand::Branch(picked, all(branches)),
            Demand::If(test, then, otherwise) => Demand::If(
                test,
                self.tested(*then).into(),
                self.tested(*otherwise).into(),
            ),
            Demand::Test(expr, bindings) => {
                Demand::Known(self.with_locals(bindings, |this| this.formula(&expr)))
            }
        }
    }

    fn demanded(&mut self, demand: &Demand, effect: &Effect) -> NodeId {
        match demand {
            Demand::Known(formula) => *formula,
            Demand::Test(..) => unreachable!("an attempt's tests are lowered"),
            Demand::Assignment(write) => self.g.and([effect.fits[*write], effect.kept[*write]]),
            Demand::All(parts) => {
                let parts = parts
                    .iter()
                    .map(|part| self.demanded(part, effect))
                    .collect_vec();
                self.g.and(parts)
            }
            Demand::Branch(picked, branches) => {
                let branches = (0..)
                    .zip(branches)
                    .map(|(at, branch)| [self.g.is(*picked, at), self.demanded(branch, effect)])
                    .collect_vec();
                let branches = branches
                    .into_iter()
                    .map(|both| self.g.and(both))
                    .collect_vec();
                self.g.or(branches)
            }
            Demand::If(test, then, otherwise) => {
                let (then, otherwise) = (
                    self.demanded(then, effect),
                    self.demanded(otherwise, effect),
                );
                self.g.ite(*test, then, otherwise)
            }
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

    pub fn arguments_conform(&mut self, params: &[Decl], args: &[Val]) -> NodeId {
        self.with_locals(names(params).zip(args.iter().cloned()), |this| {
            let (mut parts, mut rest) = (Vec::new(), args);
            for decl in params {
                let (limits, own) = (
                    this.limits(&decl.bound),
                    rest.split_off(..decl.names.len()).unwrap_or_default(),
                );
                for (at, arg) in own.iter().enumerate() {
                    parts.push(this.conforms(arg, &limits));
                    parts.extend(decl.disjoint.then(|| this.is_apart(arg, &own[..at])));
                }
            }
            this.g.and(parts)
        })
    }

    fn has_arguments(&mut self, own: &[Val], args: Option<&[Val]>) -> NodeId {
        let same = own
            .iter()
            .zip(args.unwrap_or_default())
            .map(|(own, wanted)| self.equal(own, wanted))
            .collect_vec();
        self.g.and(same)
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

    pub fn enabled(&mut self, id: TransitionId, args: Option<&[Val]>) -> NodeId {
        let possible = self
            .moves(id)
            .iter()
            .map(
                |candidate| match self.has_arguments(&candidate.args, args) {
                    NodeId::FALSE => NodeId::FALSE,
                    wanted => self.has_step(&candidate.action, wanted),
                },
            )
            .collect_vec();
        self.g.or(possible)
    }

    pub fn deadlock(&mut self) -> NodeId {
        let model = self.model;
        if !model.has_transitions() {
            self.fail("`deadlock` needs a model with a `trans`");
        }
        let possible = TransitionId::all(model)
            .filter(|&id| model[id].fires)
            .map(|id| self.enabled(id, None))
            .collect_vec();
        let some = self.g.or(possible);
        self.g.not(some)
    }

    pub fn taken(&mut self, id: TransitionId, args: Option<&[Val]>) -> NodeId {
        let firing = self.firing();
        let own = (0..)
            .zip(firing.iter().flat_map(|moves| moves.iter()))
            .filter(|(_, candidate)| candidate.transition == id);
        let ways = own
            .map(|(index, candidate)| {
                let both = [
                    self.g.taken(index),
                    self.has_arguments(&candidate.args, args),
                ];
                self.g.and(both)
            })
            .collect_vec();
        self.g.or(ways)
    }

    /// A transition called as a formula over the state and the next state.
    pub fn step_formula(&mut self, id: TransitionId, args: Vec<Val>) -> NodeId {
        let transition = &self.model[id];
        let nodes = args.iter().flat_map(|arg| self.nodes_of(arg)).collect_vec();
        let are_rigid = nodes.into_iter().all(|node| self.g.is_rigid(node));
        if are_rigid
            || !self
                .syntax
                .summary(self.model, &transition.body)
                .traits
                .moves_names
        {
            let condition = self.arguments_conform(&transition.params, &args);
            return self.step_in_case(
                id,
                Case {
                    values: args,
                    condition,
                    vars: Vec::new(),
                },
            );
        }
        // An argument keeps its value under a prime, so an input stands in for it.
        let mut cases = Vec::new();
        self.each_case(
            &transition.params,
            &transition.body,
            Binding::Choose(Role::Input),
            &mut |_, case| {
                cases.push(case.clone());
                ControlFlow::Continue(())
            },
        );
        let ways = cases.into_iter().map(|mut case| {
            let same = self.has_arguments(&case.values, Some(&args));
            case.condition = self.g.and([case.condition, same]);
            self.step_in_case(id, case)
        });
        let ways = ways.collect_vec();
        self.g.or(ways)
    }

    fn step_in_case(&mut self, id: TransitionId, case: Case) -> NodeId {
        let transition = &self.model[id];
        let Some(attempt) = self.attempt(id, &case) else {
            return NodeId::FALSE;
        };
        let (guard, updates) = (self.checked_guard(id, &attempt), attempt.effect.updates);
        let framed = transition
            .frame
            .iter()
            .filter_map(|stored| self.storage.layouts.get(stored))
            .flat_map(|layout| layout.vars.clone());
        let vars = framed
            .chain(updates.iter().map(|update| update.0))
            .unique()
            .collect_vec();
        let mut parts = vec![guard];
        for var in vars {
            let now = self.g.var(var);
            let (next, update) = (
                self.shifted(now),
                updates.iter().find(|update| update.0 == var),
            );
            parts.push(self.g.eq(next, update.map_or(now, |update| update.1)));
        }
        let step = self.g.and(parts);
        self.eliminate(&attempt.body.inputs, step)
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
