//! Invar's SAT back end, on CaDiCaL.

use invar_backend::{Ability, Answer, Backend, Context, Outcome, Stop};
use invar_ir::Problem;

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

    fn solve(&self, _problem: &Problem, _context: &Context) -> Answer {
        Outcome::from(Stop::Refused("not written yet".into())).into()
    }
}

/// The problem as CNF.
pub fn dimacs(_problem: &Problem) -> Result<String, String> {
    Err("not written yet".into())
}
