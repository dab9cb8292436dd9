//! An incremental SAT solver that counts its work, and can certify its refutations.

use cadical_sys::Status;
use invar_backend::{Context, Stop};
use invar_symbolic::{ClauseSolver, Encoder, Purpose, Verdict, pulse};

use crate::cadical::Cadical;
use crate::proof::Certificates;

/// Rough rates of work, for each unit of [`invar_symbolic::Solver::spent`].
const TICKS_PER_UNIT: u64 = 24;
const LITERALS_PER_UNIT: u64 = 8;
const VARIABLES_PER_UNIT: u64 = 32;
const UNITS_PER_CALL: u64 = 4;
/// Clauses are loaded in batches of this many literals, between looks at the context.
const BATCH: usize = 1 << 17;
/// About what a literal of a clause takes in the solver.
const BYTES_PER_LITERAL: u64 = 48;

pub(crate) struct Engine<'a> {
    solver: Cadical<'a>,
    context: Context<'a>,
    /// Where refutations go, with every clause loaded so far.
    certified: Option<(&'a Certificates, Vec<i32>)>,
    loaded_literals: u64,
    /// Higher variables have no value in the last model.
    solved_variables: i32,
    /// The work besides search.
    overhead: u64,
    ticks: u64,
}

fn options(purpose: Purpose) -> &'static [(&'static str, i32)] {
    match purpose {
        // Most problems take well under a second: simplification pays at once, and the stable mode
        // only later. Preferring false gives small instances.
        Purpose::Search | Purpose::Induction | Purpose::Recheck => &[
            ("phase", 0),
            ("lucky", 0),
            ("walk", 0),
            ("chrono", 0),
            ("profile", 0),
            ("elimint", 300),
            ("inprobeint", 20),
            ("stabilizeinit", 3000),
        ],
        Purpose::Enumeration | Purpose::Probe => {
            &[("phase", 0), ("lucky", 0), ("walk", 0), ("profile", 0)]
        }
    }
}

impl<'a> Engine<'a> {
    pub fn new(
        context: &Context<'a>,
        purpose: Purpose,
        certificates: Option<&'a Certificates>,
    ) -> Self {
        Self {
            solver: Cadical::new(context, options(purpose)),
            context: *context,
            certified: certificates.map(|certificates| (certificates, Vec::new())),
            loaded_literals: 0,
            solved_variables: 0,
            overhead: 0,
            ticks: 0,
        }
    }

    /// Takes the encoder's new clauses.
    pub fn load(&mut self, encoder: &mut Encoder) -> Result<(), Stop> {
        let clauses = std::mem::take(&mut encoder.clauses);
        self.loaded_literals += clauses.len() as u64;
        if self.loaded_literals * BYTES_PER_LITERAL > self.context.settings.memory {
            return Err(Stop::Memory);
        }
        if encoder.variables() > self.solved_variables {
            self.solved_variables = encoder.variables();
            self.solver.resize(self.solved_variables);
        }
        for batch in clauses.chunks(BATCH) {
            batch.iter().for_each(|&literal| self.solver.add(literal));
            if batch.len() == BATCH {
                pulse(&self.context)?;
            }
        }
        if let Some((_, all)) = &mut self.certified {
            all.extend(clauses);
        }
        Ok(())
    }

    /// Eliminates what variables it can, but for those of `kept`.
    pub fn simplify(&mut self, kept: &[i32]) {
        kept.iter().for_each(|&literal| self.solver.freeze(literal));
        self.solver.simplify(1);
    }

    /// `clause`, unless it is empty, also holds for this call alone.
    pub fn decide(
        &mut self,
        assumptions: &[i32],
        clause: &[i32],
        budget: Option<u64>,
    ) -> Result<Verdict, Stop> {
        assumptions
            .iter()
            .for_each(|&literal| self.solver.assume(literal));
        if !clause.is_empty() {
            clause
                .iter()
                .chain(&[0])
                .for_each(|&literal| self.solver.constrain(literal));
        }
        if let Some(budget) = budget {
            let units_per_conflict =
                1 + (self.ticks / TICKS_PER_UNIT + 1000) / (self.statistic("conflicts") + 20);
            self.solver.limit(
                "conflicts",
                (budget / units_per_conflict).clamp(100, i32::MAX as u64) as i32,
            );
        }
        let status = self.solver.solve();
        self.ticks = self.statistic("ticks");
        self.overhead += UNITS_PER_CALL
            + (self.solved_variables as u64 + assumptions.len() as u64) / VARIABLES_PER_UNIT;
        match status {
            _ if self.context.is_cancelled() => Err(Stop::Cancelled),
            Status::SATISFIABLE => Ok(Verdict::Sat),
            Status::UNKNOWN => Ok(Verdict::Undecided),
            Status::UNSATISFIABLE => {
                if let Some((certificates, clauses)) = &self.certified {
                    certificates.write(
                        &self.context,
                        self.solved_variables,
                        clauses,
                        assumptions,
                    )?;
                }
                Ok(Verdict::Unsat)
            }
        }
    }

    fn statistic(&self, name: &str) -> u64 {
        self.solver.get_statistic_value(name) as u64
    }

    /// Whether the last refutation used this assumption.
    pub fn failed(&mut self, assumption: i32) -> bool {
        self.solver.failed(assumption)
    }

    /// Whether the clauses are known to make this literal false.
    pub fn refutes(&self, literal: i32) -> bool {
        literal.abs() <= self.solved_variables && self.solver.fixed(literal) < 0
    }
}

impl ClauseSolver for Engine<'_> {
    fn solve(
        &mut self,
        encoder: &mut Encoder,
        assumptions: &[i32],
        budget: Option<u64>,
    ) -> Result<Verdict, Stop> {
        self.load(encoder)?;
        self.decide(assumptions, &[], budget)
    }

    fn value(&mut self, variable: i32) -> bool {
        variable <= self.solved_variables && self.solver.val(variable) > 0
    }

    fn spent(&self) -> u64 {
        self.overhead + self.loaded_literals / LITERALS_PER_UNIT + self.ticks / TICKS_PER_UNIT
    }
}
