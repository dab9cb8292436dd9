//! The formulas that speak of transitions: `enabled`, `taken`, `deadlock`, and a call of one.

use std::ops::ControlFlow;

use invar_ir::{NodeId, Role};
use itertools::Itertools;

use super::calls::names;
use super::lowerer::Lowerer;
use super::quantifiers::{Binding, Case};
use super::value::Val;
use crate::model::{Decl, TransitionId};

impl Lowerer<'_> {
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
}
