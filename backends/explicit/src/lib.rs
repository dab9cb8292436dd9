//! Explicit state search with successors compiled to machine code.

use invar_backend::{Ability, Answer, Backend, Context, Outcome, Stop};
use invar_ir::Problem;

pub struct Explicit;

impl Backend for Explicit {
    fn name(&self) -> &str {
        "explicit"
    }

    fn description(&self) -> &str {
        "visits every state, with successors compiled to machine code"
    }

    fn abilities(&self) -> Vec<Ability> {
        Vec::new()
    }

    fn solve(&self, _: &Problem, _: &Context) -> Answer {
        Outcome::from(Stop::Refused("it has no search yet".into())).into()
    }
}
