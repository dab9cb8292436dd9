//! Writes a problem as an SMT-LIB script.

use invar_backend::Stop;
use invar_ir::{Graph, NodeId, Problem, Value, VarId};
use invar_symbolic::{Solver, Verdict};

use crate::encode::Encoder;

/// A solver that only listens.
struct Recorder {
    encoder: Encoder,
    assertions: z3::Solver,
}

pub fn of(problem: &Problem) -> Result<String, Stop> {
    let mut recorder = Recorder {
        encoder: Encoder::new(crate::arithmetic_for(problem), false),
        assertions: z3::Solver::new(),
    };
    invar_symbolic::assert_bounded(problem, &mut recorder)?;
    Ok(recorder.assertions.to_smt2())
}

impl Solver for Recorder {
    fn assert(&mut self, graph: &mut Graph, formula: NodeId) -> Result<(), Stop> {
        let term = self.encoder.term(graph, formula, &|| false)?;
        self.encoder
            .domain
            .drain(..)
            .for_each(|in_range| self.assertions.assert(in_range));
        self.assertions.assert(term.formula());
        Ok(())
    }

    fn check(&mut self, _: &mut Graph, _: &[NodeId], _: Option<u64>) -> Result<Verdict, Stop> {
        Ok(Verdict::Undecided)
    }

    fn value(&mut self, graph: &Graph, var: VarId) -> Result<Value, Stop> {
        Ok(Value::default_for(&graph[var]))
    }

    fn spent(&self) -> u64 {
        0
    }
}
