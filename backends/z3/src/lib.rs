//! Invar's word-level SMT back end, on Z3.

use invar_backend::{Ability, Answer, Backend, Context, Outcome, Stop};
use invar_ir::Problem;

pub struct Z3;

impl Backend for Z3 {
    fn name(&self) -> &str {
        "z3"
    }

    fn description(&self) -> &str {
        "word-level SMT: wide arithmetic, quantifiers and unbounded numbers"
    }

    fn abilities(&self) -> Vec<Ability> {
        Vec::new()
    }

    fn solve(&self, _: &Problem, _: &Context) -> Answer {
        Outcome::from(Stop::Refused("it has no abilities".into())).into()
    }
}

/// The problem as an SMT-LIB script.
pub fn smtlib(_: &Problem) -> Result<String, String> {
    Err("SMT-LIB is not available".into())
}
