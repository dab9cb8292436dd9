//! Transitions as actions, and the formulas that speak of them.

use std::ops::ControlFlow;
use std::sync::Arc;

use invar_ir::{Action, Fairness, Mentions, NodeId, Role, StepView, VarId};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Site;
use super::body::{Body, Demand};
use super::calls::names;
use super::lowerer::Lowerer;
use super::prime::TEMPORAL;
use super::quantifiers::{Binding, Case};
use super::value::Val;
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

#[derive(Default)]
pub struct System {
    /// State formulas that hold in every state, so that a step that breaks one is no step.
    pub invariants: Vec<NodeId>,
    /// Step formulas that every step satisfies.
    pub step_facts: Vec<NodeId>,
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
        let transition = &self.model[id];
        let cases = self.at(transition.span, |this| this.argument_cases(id));
        let moves = cases.into_iter().filter_map(|case| {
            let mut found = self.build_move(id, case)?;
            self.keep_facts(&mut found.action);
            (found.action.guard != NodeId::FALSE || found.action.fault != NodeId::FALSE)
                .then_some(found)
        });
        let moves: Arc<[Move]> = moves.collect();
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

    fn build_move(&mut self, id: TransitionId, case: Case) -> Option<Move> {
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
        let (demand, effect) = self.with_updates(None, |this| {
            let demand = this
                .with_locals(names(&transition.params).zip(case.values.clone()), |this| {
                    this.read_body(&transition.body, NodeId::TRUE, &mut body)
                });
            (demand, this.carry_out(&mut body))
        });
        let overflow = self.overflow_of(&body.writes, &effect);
        let outer = std::mem::replace(&mut self.primes.overflow, overflow);
        let demanded = self.with_updates(Some(&effect.updates), |this| {
            this.demanded(&demand, &effect)
        });
        self.primes.overflow = outer;
        self.system.leave();
        self.system
            .written
            .extend(body.writes.iter().map(|write| write.place.variable));
        let mut view = StepView::new(0, &effect.updates);
        let attempted = self
            .g
            .and(body.pins.iter().copied().chain([case.condition, demanded]));
        let mut parts = effect
            .updates
            .iter()
            .map(|update| update.1)
            .chain([attempted]);
        if parts.any(|part| {
            self.g
                .mentions(part, TEMPORAL | Mentions::LABEL | Mentions::TAKEN)
        }) {
            self.report(Diagnostic::error(
                transition.span,
                format!(
                    "`{}` may speak only of the state and the next state",
                    transition.name
                ),
            ));
        }
        let attempted = view.apply(&mut self.g, attempted);
        let mut faults = Vec::new();
        for (write, outcome) in body
            .writes
            .iter()
            .zip(&effect.outcomes)
            .filter(|pair| pair.1.strays != NodeId::FALSE)
        {
            let strays = self.g.and([write.condition, outcome.strays]);
            let name = self.model.name(write.place.variable);
            let description = match self.storage.layouts[&write.place.variable].is_sequence {
                true => format!("`{name}` is set past its capacity or outside its range"),
                false => format!("`{name}` is set outside its range"),
            };
            faults.push((
                view.apply(&mut self.g, strays),
                Site {
                    span: write.span,
                    description,
                },
            ));
        }
        let strays = self.g.or(faults.iter().map(|fault| fault.0));
        let (guard, fault) = (
            self.g.and_not(attempted, strays),
            self.g.and([attempted, strays]),
        );
        let name = self.action_name(id, &case.values);
        let action = Action {
            name,
            inputs: body.inputs,
            guard,
            updates: effect.updates,
            fault,
        };
        self.error.is_none().then_some(Move {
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

    fn demanded(&mut self, demand: &Demand, effect: &Effect) -> NodeId {
        match demand {
            Demand::Known(formula) => *formula,
            Demand::Test(expr, bindings) => {
                self.with_locals(bindings.clone(), |this| this.formula(expr))
            }
            Demand::Assignment(write) => effect.outcomes[*write].holds,
            Demand::UnlessStray(demand, write) => {
                let met = self.demanded(demand, effect);
                self.g.or([met, effect.outcomes[*write].strays])
            }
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
        let mut view = StepView::new(0, &action.updates);
        let mut parts = vec![action.guard];
        for invariant in self.system.invariants.clone() {
            let later = self.with_updates(None, |this| this.shifted(invariant));
            parts.extend(Some(view.apply(&mut self.g, later)).filter(|&later| later != invariant));
        }
        parts.extend(
            self.system
                .step_facts
                .iter()
                .map(|&fact| view.apply(&mut self.g, fact)),
        );
        action.guard = self.g.and(parts);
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

    fn has_arguments(&mut self, candidate: &Move, args: Option<&[Val]>) -> NodeId {
        let same = candidate
            .args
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
            .map(|candidate| match self.has_arguments(candidate, args) {
                NodeId::FALSE => NodeId::FALSE,
                wanted => self.has_step(&candidate.action, wanted),
            })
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
                let both = [self.g.taken(index), self.has_arguments(candidate, args)];
                self.g.and(both)
            })
            .collect_vec();
        self.g.or(ways)
    }

    /// A transition called as a formula over the state and the next state.
    pub fn step_formula(&mut self, id: TransitionId, args: Vec<Val>) -> NodeId {
        let transition = &self.model[id];
        let condition = self.arguments_conform(&transition.params, &args);
        let Some(Move { action, .. }) = self.build_move(
            id,
            Case {
                values: args,
                condition,
                vars: Vec::new(),
            },
        ) else {
            return NodeId::FALSE;
        };
        let framed = transition
            .frame
            .iter()
            .filter_map(|stored| self.storage.layouts.get(stored))
            .flat_map(|layout| layout.vars.clone());
        let vars = framed
            .chain(action.updates.iter().map(|update| update.0))
            .unique()
            .collect_vec();
        let mut parts = vec![action.guard];
        for var in vars {
            let now = self.g.var(var);
            let (next, update) = (
                self.shifted(now),
                action.updates.iter().find(|update| update.0 == var),
            );
            parts.push(self.g.eq(next, update.map_or(now, |update| update.1)));
        }
        let step = self.g.and(parts);
        self.eliminate(&action.inputs, step)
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
