//! The provers that accompany a bounded search, and the share of the work that each gets.

use invar_backend::Stop;
use invar_ir::Problem;

use super::bounded::Bounded;
use super::conserved::{conservation_laws, cross_check};
use super::induction::{Anchor, Induction};
use super::options::{Method, Options};
use super::target::Target;
use crate::expand::expand_quantifiers;
use crate::{Attempt, Prover, Solvers};

/// The shortest turn, in the units of [`crate::Solver::spent`].
const LEAST_TURN: u64 = 20_000;
/// Up to this bound, searching every length is usually quicker than a proof.
const SHORT_BOUND: u64 = 64;

struct Entry<'a> {
    method: Method,
    /// Made on its first turn, and again when another witness changes what is left to prove.
    prover: Option<Box<dyn Prover + 'a>>,
    /// The work of its earlier provers.
    sunk: u64,
    failed: bool,
}

impl Entry<'_> {
    /// Its work, scaled so that it is due a turn when this is less than the search's.
    fn charged(&self) -> u64 {
        let weight = match self.method {
            Method::Ic3 => 1,
            Method::Induction => 2,
            Method::Exhaustion => 8,
        };
        weight * (self.sunk + self.prover.as_ref().map_or(0, |prover| prover.spent()))
    }

    fn reset(&mut self, failed: bool) {
        self.sunk += self.prover.take().map_or(0, |prover| prover.spent());
        self.failed = failed;
    }
}

pub(super) struct Provers<'a> {
    problem: &'a Problem,
    solvers: &'a dyn Solvers,
    symmetry_cells: usize,
    entries: Vec<Entry<'a>>,
    /// The number of projections and the cost that the provers know of.
    known: (usize, Option<i128>),
    has_checked_laws: bool,
    /// A proof that waits for the search to reach its base.
    proof: Option<(u64, String)>,
}

impl<'a> Provers<'a> {
    pub fn new(
        problem: &'a Problem,
        options: &Options,
        target: &Target,
        solvers: &'a dyn Solvers,
    ) -> Self {
        let short = target
            .length
            .max
            .is_some_and(|max| max.saturating_sub(target.length.min) <= SHORT_BOUND);
        let methods = if short { &[] } else { options.methods };
        let entries = methods
            .iter()
            .map(|&method| Entry {
                method,
                prover: None,
                sunk: 0,
                failed: false,
            })
            .collect();
        Self {
            problem,
            solvers,
            symmetry_cells: options.symmetry_cells,
            entries,
            known: (0, None),
            has_checked_laws: false,
            proof: None,
        }
    }

    /// The length of a turn, once the search has spent so much; `None` if it need not take turns.
    pub fn allowance(&self, spent: u64) -> Option<u64> {
        (self.proof.is_none() && self.entries.iter().any(|entry| !entry.failed))
            .then_some(LEAST_TURN.max(spent / 4))
    }

    /// Gives each prover its due. If the search is thereby complete, the result says how.
    pub fn catch_up(&mut self, search: &Bounded) -> Result<Option<String>, Stop> {
        let known = (search.found.projections.len(), search.found.cost);
        if std::mem::replace(&mut self.known, known) != known {
            self.entries.iter_mut().for_each(|entry| entry.reset(false));
            return Ok(None);
        }
        let spent = search.spent();
        if !search.has_ruled_out_a_length() && !search.is_stalled {
            return Ok(None);
        }
        while let Some(budget) = self.allowance(spent).filter(|_| known.1 != Some(0)) {
            let due = (0..self.entries.len())
                .filter(|&at| !self.entries[at].failed && self.entries[at].charged() < spent);
            let Some(at) = due.min_by_key(|&at| self.entries[at].charged()) else {
                break;
            };
            match self.take_turn(at, search, budget / 2) {
                Ok(Attempt::Open) => self.entries[at].sunk += 1,
                Ok(Attempt::Proved { base, method }) => self.proof = Some((base, method)),
                Ok(Attempt::Refuted) => self.entries.iter_mut().for_each(|entry| entry.reset(true)),
                Err(Stop::GaveUp(_) | Stop::Refused(_) | Stop::Memory) => {
                    self.entries[at].reset(true)
                }
                Err(stop) => return Err(stop),
            }
        }
        Ok(self
            .proof
            .take_if(|proof| search.covers(proof.0))
            .map(|proof| proof.1))
    }

    fn take_turn(&mut self, at: usize, search: &Bounded, budget: u64) -> Result<Attempt, Stop> {
        let entry = &mut self.entries[at];
        if entry.prover.is_none() {
            let (mut system, target) = Target::of(self.problem, self.symmetry_cells)?;
            let mut goal = target.remaining(&mut system, &search.found)?;
            let laws = conservation_laws(&mut system);
            if !laws.is_empty() && !std::mem::replace(&mut self.has_checked_laws, true) {
                cross_check(&system, &laws, self.solvers)?;
            }
            system.invariants.extend(laws);
            entry.sunk += system.graph.node_count() as u64 / 4;
            entry.prover = match entry.method {
                Method::Induction => Some(Box::new(Induction::new(
                    Anchor::Goal,
                    system,
                    goal,
                    self.solvers,
                )?)),
                Method::Exhaustion => Some(Box::new(Induction::new(
                    Anchor::FirstState,
                    system,
                    goal,
                    self.solvers,
                )?)),
                Method::Ic3 => {
                    expand_quantifiers(&mut system, &mut goal, self.solvers)?;
                    self.solvers.prover(&system, goal)?
                }
            };
        }
        entry
            .prover
            .as_mut()
            .ok_or_else(|| Stop::Refused("the back end has no such prover".into()))?
            .advance(budget)
    }
}
