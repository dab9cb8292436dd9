//! CaDiCaL, asked about the gates of a circuit.

use invar_backend::Stop;
use invar_symbolic::{Circuit, Encoder, Lit, Verdict};

use crate::engine::Engine;

pub(super) struct GateSolver<'a> {
    pub encoder: Encoder,
    pub engine: Engine<'a>,
}

impl GateSolver<'_> {
    pub fn literals(&mut self, circuit: &Circuit, lits: impl IntoIterator<Item = Lit>) -> Vec<i32> {
        lits.into_iter()
            .map(|lit| self.encoder.literal(circuit, lit))
            .collect()
    }

    pub fn add_clause(&mut self, literals: impl IntoIterator<Item = i32>) {
        self.encoder.clauses.extend(literals.into_iter().chain([0]));
    }

    fn load(&mut self) -> Result<(), Stop> {
        self.engine.load(&mut self.encoder)
    }

    /// Eliminates what variables it can, but for those of `kept`.
    pub fn simplify(&mut self, kept: &[i32]) -> Result<(), Stop> {
        self.load().map(|()| self.engine.simplify(kept))
    }

    /// As [`Engine::decide`].
    pub fn solve(
        &mut self,
        assumptions: &[i32],
        clause: &[i32],
        budget: Option<u64>,
    ) -> Result<Verdict, Stop> {
        self.load()?;
        self.engine.decide(assumptions, clause, budget)
    }

    pub fn holds(&mut self, lit: Lit) -> bool {
        self.encoder.holds(lit, &mut self.engine)
    }

    /// Whether the clauses are known to make this input false.
    pub fn refutes(&self, input: Lit) -> bool {
        let literal = self.encoder.existing(input);
        literal.is_some_and(|literal| self.engine.refutes(literal))
    }
}
