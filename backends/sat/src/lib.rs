//! Invar's SAT back end: the engines of `invar_symbolic`, and IC3, on CaDiCaL.

mod cadical;
mod dimacs;
mod engine;
mod ic3;
mod proof;

use invar_backend::{Ability, Answer, Backend, Context, Stop};
use invar_ir::{Mentions, NodeId, Problem};
use invar_symbolic::{Clausal, Prover, Purpose, Solver, Solvers};

pub use dimacs::dimacs;
use engine::Engine;
use ic3::Ic3;
use proof::Certificates;

pub struct Sat;

impl Backend for Sat {
    fn name(&self) -> &str {
        "sat"
    }

    fn description(&self) -> &str {
        "bounded model checking, k-induction and IC3 on CaDiCaL"
    }

    fn abilities(&self) -> Vec<Ability> {
        invar_symbolic::abilities()
    }

    fn options(&self) -> Vec<(String, String)> {
        invar_symbolic::options()
    }

    fn solve(&self, problem: &Problem, context: &Context) -> Answer {
        let solvers = SatSolvers {
            context: *context,
            certificates: context.settings.proof.as_deref().map(Certificates::new),
        };
        let mut answer = invar_symbolic::solve(problem, context, &solvers);
        let written = solvers
            .certificates
            .map(|certificates| certificates.count())
            .filter(|&count| count > 0);
        answer
            .notes
            .extend(written.map(|count| format!("refutations written with DRAT proofs: {count}")));
        answer
    }
}

struct SatSolvers<'a> {
    context: Context<'a>,
    certificates: Option<Certificates>,
}

impl Solvers for SatSolvers<'_> {
    fn solver(&self, purpose: Purpose) -> Box<dyn Solver + '_> {
        let certificates = self
            .certificates
            .as_ref()
            .filter(|_| !matches!(purpose, Purpose::Probe | Purpose::Recheck));
        Box::new(Clausal::new(
            &self.context,
            Engine::new(&self.context, purpose, certificates),
        ))
    }

    fn prover(&self, system: &Problem, goal: NodeId) -> Result<Option<Box<dyn Prover + '_>>, Stop> {
        if system.mentions(Mentions::QUANTIFIER)
            || system.graph.mentions(goal, Mentions::QUANTIFIER)
        {
            return Ok(None);
        }
        Ok(Some(Box::new(Ic3::new(
            system,
            goal,
            &self.context,
            self.certificates.as_ref(),
        )?)))
    }
}
