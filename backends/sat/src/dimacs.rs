//! A problem as one CNF formula.

use std::sync::atomic::AtomicBool;

use invar_backend::{Context, Settings, Stop};
use invar_ir::{Mentions, Problem};
use invar_symbolic::{Clausal, Purpose};

use crate::engine::Engine;

/// `clauses` ends each clause with 0.
pub(crate) fn cnf_text(variables: i32, clauses: &[i32]) -> String {
    let mut text = format!(
        "p cnf {variables} {}\n",
        clauses.iter().filter(|&&literal| literal == 0).count()
    );
    for literal in clauses {
        text += &literal.to_string();
        text.push(if *literal == 0 { '\n' } else { ' ' });
    }
    text
}

/// CNF that is satisfiable just if the problem has a witness within its bound.
pub fn dimacs(problem: &Problem) -> Result<String, String> {
    if problem.mentions(Mentions::QUANTIFIER) {
        return Err(
            "CNF cannot hold a quantifier over sets or relations that is not skolemised".into(),
        );
    }
    let (settings, cancel) = (Settings::default(), AtomicBool::new(false));
    let context = Context::new(&settings, &cancel);
    let mut solver = Clausal::new(&context, Engine::new(&context, Purpose::Search, None));
    match invar_symbolic::assert_bounded(problem, &mut solver) {
        Ok(_) => Ok(cnf_text(
            solver.encoder.variables(),
            &solver.encoder.clauses,
        )),
        Err(Stop::Refused(why)) => Err(why),
        Err(_) => Err("the formula is too large".into()),
    }
}
