//! Z3 behind the solver trait that unrolling and induction are written over.
//!
//! Finite problems go to Z3's finite-domain solver, whose budget is a number of conflicts and which
//! resumes where it stopped. Problems with integers go to its general solver, where quantifiers can
//! run long without a conflict: there the budget is Z3's resource count, and since a search that is
//! cut short at an arbitrary point may leave the solver unsound, the next check starts afresh with
//! twice the budget.

use std::collections::HashMap;

use invar_backend::{Context, Stop};
use invar_ir::{Graph, Mentions, NodeId, Value, VarId};
use invar_symbolic::{Purpose, Solver, Solvers, Verdict};
use z3::ast::Bool;
use z3::{Model, Params, SatResult, StatisticsValue};

use crate::encode::Encoder;
use crate::model;
use crate::number::Arithmetic;
use crate::term::{Term, all};

/// Roughly the resource count of one conflict.
const CONFLICT_COST: u64 = 100;

/// The bounds within which a model's unbounded numbers are sought, so that people can read it and
/// the replay can enumerate it.
const SMALL: [i64; 4] = [4, 16, 128, 2048];
const SMALL_BUDGET: u64 = 2_000_000;

pub struct Z3Solvers<'a> {
    pub context: &'a Context<'a>,
    pub arithmetic: Arithmetic,
}

impl Solvers for Z3Solvers<'_> {
    fn solver(&self, _: Purpose) -> Box<dyn Solver + '_> {
        Box::new(Z3Solver {
            context: self.context,
            encoder: Encoder::new(self.arithmetic, self.arithmetic == Arithmetic::Words),
            solver: None,
            assertions: Vec::new(),
            switches: HashMap::new(),
            assumed: Vec::new(),
            model: None,
            window: None,
            least_budget: 0,
            spent: 0,
        })
    }

    /// Refinement over a finite solver beats Z3's own on quantifiers over sets.
    fn takes_quantifier(&self, graph: &Graph, quantifier: NodeId) -> bool {
        graph.mentions(quantifier, Mentions::UNBOUNDED)
    }
}

struct Z3Solver<'a> {
    context: &'a Context<'a>,
    encoder: Encoder,
    /// With the number of assertions that it holds, and the budget that it is set to.
    solver: Option<(z3::Solver, usize, Option<u64>)>,
    assertions: Vec<Bool>,
    /// For each formula that has been assumed, an unknown that implies it.
    switches: HashMap<NodeId, Bool>,
    /// The last check's assumptions and model.
    assumed: Vec<Bool>,
    model: Option<Model>,
    /// Set once the model has been made small.
    window: Option<model::Window>,
    least_budget: u64,
    spent: u64,
}

impl Z3Solver<'_> {
    fn term(&mut self, graph: &Graph, node: NodeId) -> Result<Term, Stop> {
        let term = self
            .encoder
            .term(graph, node, &|| self.context.is_cancelled());
        self.assertions.append(&mut self.encoder.domain);
        term
    }

    fn is_finite(&self) -> bool {
        self.encoder.arithmetic == Arithmetic::Words
    }

    fn configure(&self, solver: &z3::Solver, budget: Option<u64>) {
        let clamped = |amount: u64| u32::try_from(amount).unwrap_or(u32::MAX).max(1);
        let mut params = Params::new();
        params.set_bool("ctrl_c", false);
        params.set_u32("max_memory", clamped(self.context.settings.memory >> 20));
        match self.is_finite() {
            true => params.set_u32(
                "max_conflicts",
                budget.map_or(u32::MAX, |budget| clamped(budget / CONFLICT_COST)),
            ),
            false => params.set_u32("rlimit", budget.map_or(0, clamped)),
        }
        solver.set_params(&params);
    }

    /// One call of Z3, which keeps the model if there is one.
    fn decide(&mut self, assumptions: &[Bool], budget: Option<u64>) -> Result<Verdict, Stop> {
        let solver = match self.solver.take() {
            Some(solver) => solver,
            None => {
                let special = self
                    .is_finite()
                    .then(|| z3::Solver::new_for_logic("QF_FD"))
                    .flatten();
                let solver = special.unwrap_or_default();
                self.configure(&solver, budget);
                (solver, 0, budget)
            }
        };
        let (solver, held, configured) = solver;
        if configured != budget {
            self.configure(&solver, budget);
        }
        self.assertions[held..]
            .iter()
            .for_each(|assertion| solver.assert(assertion));
        let before = resource_count(&solver);
        let result = solver.check_assumptions(assumptions);
        let used = resource_count(&solver).saturating_sub(before);
        self.spent += used.max(CONFLICT_COST);
        if self.context.is_cancelled() {
            return Err(Stop::Cancelled);
        }
        let verdict = match result {
            SatResult::Unsat => Verdict::Unsat,
            SatResult::Sat => {
                self.model = solver.get_model();
                Verdict::Sat
            }
            SatResult::Unknown => match solver.get_reason_unknown().unwrap_or_default() {
                reason if reason.contains("memory") => return Err(Stop::Memory),
                reason if reason.contains("conflicts") => Verdict::Undecided,
                _ if !self.is_finite()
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
        self.solver = Some((solver, self.assertions.len(), budget));
        Ok(verdict)
    }

    /// Looks for a model of the last check in which the unbounded numbers are small.
    fn find_small_model(&mut self, budget: u64) -> Result<bool, Stop> {
        if self.encoder.unbounded.is_empty() {
            return Ok(false);
        }
        for limit in SMALL {
            let (lo, hi) = (
                self.encoder.arithmetic.literal((-limit).into()),
                self.encoder.arithmetic.literal(limit.into()),
            );
            let bounds: Vec<Bool> = self
                .encoder
                .unbounded
                .iter()
                .flat_map(|number| [lo.le(number), number.le(&hi)])
                .collect();
            let small = self.switch_for(&all(&bounds));
            let assumptions: Vec<Bool> = self.assumed.iter().cloned().chain([small]).collect();
            match self.decide(&assumptions, Some(budget)) {
                Ok(Verdict::Sat) => {
                    self.window = Some(2 * limit + SMALL[2]);
                    return Ok(true);
                }
                Ok(Verdict::Unsat) => {}
                Ok(Verdict::Undecided) | Err(Stop::GaveUp(_)) => break,
                Err(stop) => return Err(stop),
            }
        }
        Ok(false)
    }

    fn switch_for(&mut self, formula: &Bool) -> Bool {
        let switch = Bool::fresh_const("assumed");
        self.assertions.push(switch.implies(formula));
        switch
    }
}

impl Solver for Z3Solver<'_> {
    fn assert(&mut self, graph: &mut Graph, formula: NodeId) -> Result<(), Stop> {
        let term = self.term(graph, formula)?;
        self.assertions.push(term.formula().clone());
        Ok(())
    }

    fn define(
        &mut self,
        graph: &mut Graph,
        var: VarId,
        cases: &[(NodeId, NodeId)],
    ) -> Result<(), Stop> {
        let Some((&(_, last), others)) = cases.split_last() else {
            return Ok(());
        };
        let value = others.iter().rfold(last, |otherwise, &(condition, value)| {
            graph.ite(condition, value, otherwise)
        });
        if let function @ Term::Function(_) = self.term(graph, value)? {
            // An equation of functions would need a quantifier.
            self.encoder.alias(var, function);
            return Ok(());
        }
        let var = graph.var(var);
        let definition = graph.eq(var, value);
        self.assert(graph, definition)
    }

    fn check(
        &mut self,
        graph: &mut Graph,
        assumptions: &[NodeId],
        budget: Option<u64>,
    ) -> Result<Verdict, Stop> {
        for &formula in assumptions {
            if !self.switches.contains_key(&formula) {
                let term = self.term(graph, formula)?;
                let switch = self.switch_for(term.formula());
                self.switches.insert(formula, switch);
            }
        }
        self.assumed = assumptions
            .iter()
            .map(|formula| self.switches[formula].clone())
            .collect();
        (self.model, self.window) = (None, None);
        if self.is_finite() {
            return self.decide(&self.assumed.clone(), budget);
        }
        loop {
            let allowed = budget
                .unwrap_or(0)
                .max(self.least_budget)
                .max(SMALL_BUDGET / 8);
            let verdict = self.decide(&self.assumed.clone(), Some(allowed));
            // Bounds often let Z3 finish a model that it cannot finish without them.
            if matches!(verdict, Ok(Verdict::Undecided) | Err(Stop::GaveUp(_)))
                && self.find_small_model(allowed)?
            {
                return Ok(Verdict::Sat);
            }
            if verdict != Ok(Verdict::Undecided) {
                return verdict;
            }
            self.least_budget = allowed.saturating_mul(2);
            if budget.is_some() {
                return verdict;
            }
        }
    }

    fn value(&mut self, graph: &Graph, var: VarId) -> Result<Value, Stop> {
        if self.window.is_none() && !self.find_small_model(SMALL_BUDGET)? {
            self.window = Some(SMALL[3]);
        }
        let Some(term) = self.encoder.known(var) else {
            return Ok(Value::default_for(&graph[var]));
        };
        let value = self
            .model
            .as_ref()
            .zip(self.window)
            .and_then(|(model, window)| model::value(model, term, window));
        value.ok_or_else(|| match self.context.is_cancelled() {
            true => Stop::Cancelled,
            false => Stop::GaveUp(format!(
                "Z3's value for `{}` cannot be written down",
                graph[var].name
            )),
        })
    }

    fn spent(&self) -> u64 {
        self.spent
    }
}

/// The count belongs to Z3's context, so it includes the work of other solvers.
fn resource_count(solver: &z3::Solver) -> u64 {
    match solver.get_statistics().value("rlimit count") {
        Some(StatisticsValue::UInt(count)) => count.into(),
        Some(StatisticsValue::Double(count)) => count as u64,
        None => 0,
    }
}
