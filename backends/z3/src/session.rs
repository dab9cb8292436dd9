//! Calls of Z3 on a growing list of assertions, each within a budget.
//!
//! Finite problems go to Z3's finite-domain solver, whose budget is a number of conflicts and which
//! resumes where it stopped. Problems with integers go to its general solver, which can run long
//! without a conflict: there the budget is Z3's resource count, and since a search that is cut
//! short at an arbitrary point may leave the solver unsound, the next check starts afresh with
//! twice the budget.

use invar_backend::{Context, Stop};
use invar_symbolic::Verdict;
use z3::ast::Bool;
use z3::{Model, Params, SatResult, StatisticsValue};

/// Roughly the resource count of one conflict.
const CONFLICT_COST: u64 = 100;

struct Loaded {
    solver: z3::Solver,
    /// How many of the assertions it holds.
    held: usize,
    budget: Option<u64>,
}

pub struct Session<'a> {
    context: &'a Context<'a>,
    is_finite: bool,
    loaded: Option<Loaded>,
    pub assertions: Vec<Bool>,
    pub spent: u64,
}

impl<'a> Session<'a> {
    pub fn new(context: &'a Context<'a>, is_finite: bool) -> Self {
        Self {
            context,
            is_finite,
            loaded: None,
            assertions: Vec::new(),
            spent: 0,
        }
    }

    fn configured(
        &self,
        solver: z3::Solver,
        held: usize,
        budget: Option<u64>,
    ) -> Result<Loaded, Stop> {
        let clamped = |amount: u64| u32::try_from(amount).unwrap_or(u32::MAX).max(1);
        let mut params = Params::new();
        params.set_u32("max_memory", clamped(self.context.settings.memory >> 20));
        match self.is_finite {
            true => params.set_u32(
                "max_conflicts",
                budget.map_or(u32::MAX, |budget| clamped(budget / CONFLICT_COST)),
            ),
            false => params.set_u32("rlimit", budget.map_or(0, clamped)),
        }
        configure(&solver, params)?;
        Ok(Loaded {
            solver,
            held,
            budget,
        })
    }

    /// One call of Z3, which sets `model` if there is one.
    pub fn decide(
        &mut self,
        assumptions: &[Bool],
        budget: Option<u64>,
        model: &mut Option<Model>,
    ) -> Result<Verdict, Stop> {
        let mut loaded = match self.loaded.take() {
            Some(loaded) if loaded.budget == budget => loaded,
            Some(loaded) => self.configured(loaded.solver, loaded.held, budget)?,
            None if self.is_finite => self.configured(
                z3::Solver::new_for_logic("QF_FD").unwrap_or_default(),
                0,
                budget,
            )?,
            None => self.configured(z3::Solver::new(), 0, budget)?,
        };
        let solver = &loaded.solver;
        self.assertions[loaded.held..]
            .iter()
            .for_each(|assertion| solver.assert(assertion));
        loaded.held = self.assertions.len();
        let before = resource_count(solver);
        let result = solver.check_assumptions(assumptions);
        let used = resource_count(solver).saturating_sub(before);
        self.spent += used.max(CONFLICT_COST);
        invar_symbolic::pulse(self.context)?;
        let verdict = match result {
            SatResult::Unsat => Verdict::Unsat,
            SatResult::Sat => {
                *model = solver.get_model();
                Verdict::Sat
            }
            SatResult::Unknown => match solver.get_reason_unknown().unwrap_or_default() {
                reason if reason.contains("memory") => return Err(Stop::Memory),
                reason if reason.contains("conflicts") => Verdict::Undecided,
                _ if !self.is_finite
                    && budget.is_some_and(|budget| used >= budget.min(u32::MAX.into())) =>
                {
                    return Ok(Verdict::Undecided);
                }
                reason => {
                    return Err(Stop::GaveUp(format!(
                        "Z3 could not decide it: {}",
                        reason.trim_matches(['(', ')'])
                    )));
                }
            },
        };
        self.loaded = Some(loaded);
        Ok(verdict)
    }
}

/// Sets `params`, and leaves Ctrl-C to Invar.
pub fn configure(solver: &z3::Solver, mut params: Params) -> Result<(), Stop> {
    params.set_bool("ctrl_c", false);
    solver
        .set_params(&params)
        .map_err(|error| Stop::Failed(format!("Z3 did not take its limits: {error}")))
}

/// The count belongs to Z3's context, so it includes the work of other solvers.
fn resource_count(solver: &z3::Solver) -> u64 {
    match solver.get_statistics().value("rlimit count") {
        Some(StatisticsValue::UInt(count)) => count.into(),
        Some(StatisticsValue::Double(count)) => count as u64,
        None => 0,
    }
}
