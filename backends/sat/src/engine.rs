//! An incremental SAT solver over the literals of a circuit.

use cadical_sys::Status;
use invar_backend::{Context, Stop};
use invar_symbolic::{Circuit, Lit, Purpose, Verdict, pulse};

use crate::cadical::Cadical;
use crate::clauses::Encoder;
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
    pub encoder: Encoder,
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
        Purpose::Search | Purpose::Induction => &[
            ("phase", 0),
            ("lucky", 0),
            ("walk", 0),
            ("chrono", 0),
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
            encoder: Encoder::default(),
            solver: Cadical::new(context, options(purpose)),
            context: *context,
            certified: certificates.map(|certificates| (certificates, Vec::new())),
            loaded_literals: 0,
            solved_variables: 0,
            overhead: 0,
            ticks: 0,
        }
    }

    pub fn spent(&self) -> u64 {
        self.overhead + self.loaded_literals / LITERALS_PER_UNIT + self.ticks / TICKS_PER_UNIT
    }

    pub fn literals(&mut self, circuit: &Circuit, lits: impl IntoIterator<Item = Lit>) -> Vec<i32> {
        lits.into_iter()
            .map(|lit| self.encoder.literal(circuit, lit))
            .collect()
    }

    pub fn add_clause(&mut self, literals: impl IntoIterator<Item = i32>) {
        self.encoder.clauses.extend(literals.into_iter().chain([0]));
    }

    fn load(&mut self) -> Result<(), Stop> {
        let clauses = std::mem::take(&mut self.encoder.clauses);
        self.loaded_literals += clauses.len() as u64;
        if self.loaded_literals * BYTES_PER_LITERAL > self.context.settings.memory {
            return Err(Stop::Memory);
        }
        if self.encoder.variables() > self.solved_variables {
            self.solved_variables = self.encoder.variables();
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
    pub fn simplify(&mut self, kept: &[i32]) -> Result<(), Stop> {
        self.load()?;
        kept.iter().for_each(|&literal| self.solver.freeze(literal));
        self.solver.simplify(1);
        Ok(())
    }

    /// `clause`, unless it is empty, also holds for this call alone.
    pub fn solve(
        &mut self,
        assumptions: &[i32],
        clause: &[i32],
        budget: Option<u64>,
    ) -> Result<Verdict, Stop> {
        self.load()?;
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

    /// The value in the last model of an input, or of a gate that has literals both ways. One that no clause mentions is false.
    pub fn holds(&mut self, input: Lit) -> bool {
        match self
            .encoder
            .existing(input)
            .filter(|literal| literal.abs() <= self.solved_variables)
        {
            Some(literal) => (self.solver.val(literal.abs()) > 0) == (literal > 0),
            None => input.is_negated(),
        }
    }

    /// Whether the last refutation used this assumption.
    pub fn failed(&mut self, assumption: i32) -> bool {
        self.solver.failed(assumption)
    }

    /// Whether the clauses are known to make this input false.
    pub fn refutes(&self, input: Lit) -> bool {
        self.encoder.existing(input).is_some_and(|literal| {
            literal.abs() <= self.solved_variables && self.solver.fixed(literal) < 0
        })
    }
}
