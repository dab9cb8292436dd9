//! Z3 as a solver of clauses, for problems whose numbers are small enough to be unary.

use invar_backend::{Context, Stop};
use invar_symbolic::{ClauseSolver, Encoder, Verdict};
use z3::Model;
use z3::ast::Bool;

use crate::session::Session;

/// This many clauses are loaded between looks at the context.
const BATCH: usize = 1 << 12;

pub struct Clauses<'a> {
    session: Session<'a>,
    /// For each variable from 1: its negation, and itself.
    literals: Vec<[Bool; 2]>,
    model: Option<Model>,
    context: &'a Context<'a>,
}

impl<'a> Clauses<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self {
            session: Session::new(context, true),
            literals: Vec::new(),
            model: None,
            context,
        }
    }

    fn literal(&mut self, literal: i32) -> Bool {
        let index = literal.unsigned_abs() as usize - 1;
        while self.literals.len() <= index {
            let variable = Bool::new_const(self.literals.len() as u32);
            self.literals.push([!&variable, variable]);
        }
        self.literals[index][usize::from(literal > 0)].clone()
    }
}

impl ClauseSolver for Clauses<'_> {
    fn solve(
        &mut self,
        encoder: &mut Encoder,
        assumptions: &[i32],
        budget: Option<u64>,
    ) -> Result<Verdict, Stop> {
        let clauses = std::mem::take(&mut encoder.clauses);
        for (at, clause) in clauses.split_inclusive(|&end| end == 0).enumerate() {
            if at % BATCH == 0 {
                invar_symbolic::pulse(self.context)?;
            }
            let parts = clause.iter().filter(|&&literal| literal != 0);
            let parts: Vec<Bool> = parts.map(|&literal| self.literal(literal)).collect();
            self.session.assertions.push(Bool::or(&parts));
        }
        let assumed: Vec<Bool> = assumptions.iter().map(|&each| self.literal(each)).collect();
        self.session.decide(&assumed, budget, &mut self.model)
    }

    fn value(&mut self, variable: i32) -> bool {
        let variable = self.literal(variable);
        let value = self
            .model
            .as_ref()
            .and_then(|model| model.eval(&variable, true));
        value.and_then(|value| value.as_bool()) == Some(true)
    }

    fn spent(&self) -> u64 {
        self.session.spent
    }
}
