//! Counting the reachable states.

use std::collections::BTreeMap;

use invar_compiler::diagnostic::Diagnostic;
use invar_compiler::lower::Purpose;
use invar_compiler::model::TransitionId;
use num_bigint::BigUint;

use super::answer::may_fault;
use super::job::Job;
use crate::solve::Finding;
use crate::{Outcome, Reason, StateSpace};

impl Job {
    pub fn explore(&mut self) -> Result<Option<StateSpace>, Reason> {
        let lowered = self.lower_required(Purpose::Explore, false)?;
        let question = self.question(&self.spec, Purpose::Explore, lowered);
        let reply = self.solve(&question);
        let may_fault = may_fault(&question.lowered.problem, reply.fault_reachable);
        let Finding::Explored(census) = self.accept(reply)? else {
            return Ok(None);
        };
        if may_fault {
            self.rule_out_faults()?;
        }
        let model = &question.model;
        let mut fired: BTreeMap<_, _> = TransitionId::all(model)
            .filter(|&id| model[id].fires)
            .map(|id| (id, BigUint::ZERO))
            .collect();
        for (transition, steps) in question.lowered.transitions.iter().zip(census.fired) {
            if let Some(total) = transition.and_then(|transition| fired.get_mut(&transition)) {
                *total += steps;
            }
        }
        self.verdict.outcome = if census.states == BigUint::ZERO {
            Outcome::None
        } else {
            Outcome::Found
        };
        if self.verdict.outcome == Outcome::None {
            self.report(
                Diagnostic::warning(
                    None,
                    "there is no first state: the facts and `init` allow nothing",
                )
                .with_help("`run {}` shows which of them conflict"),
            );
        }
        (self.verdict.complete, self.verdict.as_hoped) = (true, true);
        self.verdict.never_fire = fired
            .iter()
            .filter(|&(_, steps)| *steps == BigUint::ZERO)
            .map(|(&id, _)| id)
            .collect();
        Ok(Some(StateSpace {
            states: census.states,
            depth: census.depth,
            deadlocks: census.deadlocks,
            fired: fired.into_iter().collect(),
        }))
    }
}
