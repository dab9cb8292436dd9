//! Z3 at word level, behind the solver trait that unrolling and induction are written over.

use std::collections::HashMap;

use invar_backend::{Context, Stop};
use invar_ir::{Graph, Mentions, NodeId, Value, VarId};
use invar_symbolic::{Clausal, Purpose, Solver, Solvers, Verdict};
use z3::Model;
use z3::ast::Bool;

use crate::clauses::Clauses;
use crate::encode::Encoder;
use crate::instances::{Instances, Lemma};
use crate::model;
use crate::number::Arithmetic;
use crate::session::Session;
use crate::term::{Term, all};

/// Roughly the resource count of one round of instances.
const ROUND_COST: u64 = 5_000;
const FIRST_BUDGET: u64 = 500_000;
const MOST_ROUNDS: usize = 2_000;

/// The bounds within which a model's unbounded numbers are sought, so that people can read it and
/// quantifiers up to them need few instances.
const SMALL: [i128; 6] = [4, 8, 16, 64, 256, 4096];

pub struct Z3Solvers<'a> {
    pub context: &'a Context<'a>,
    pub arithmetic: Arithmetic,
}

/// Solvers that give Z3 clauses.
pub struct UnarySolvers<'a>(pub &'a Context<'a>);

impl Solvers for UnarySolvers<'_> {
    fn solver(&self, _: Purpose) -> Box<dyn Solver + '_> {
        Box::new(Clausal::new(self.0, Clauses::new(self.0)))
    }
}

impl Solvers for Z3Solvers<'_> {
    fn solver(&self, _: Purpose) -> Box<dyn Solver + '_> {
        Box::new(Z3Solver {
            context: self.context,
            encoder: Encoder::new(self.arithmetic, self.arithmetic == Arithmetic::Words),
            instances: Instances::default(),
            session: Session::new(self.context, self.arithmetic == Arithmetic::Words),
            switches: HashMap::new(),
            small_switches: HashMap::new(),
            model: None,
            least_budget: FIRST_BUDGET,
        })
    }

    /// Those over finite domains are left to refinement, so that their problems stay finite.
    fn takes_quantifier(&self, graph: &Graph, quantifier: NodeId) -> bool {
        graph.mentions(quantifier, Mentions::UNBOUNDED)
    }
}

struct Z3Solver<'a> {
    context: &'a Context<'a>,
    encoder: Encoder,
    instances: Instances,
    session: Session<'a>,
    /// For each formula that has been assumed, an unknown that implies it.
    switches: HashMap<NodeId, Bool>,
    /// The same for each bound on each number of unbounded unknowns.
    small_switches: HashMap<(i128, usize), Bool>,
    model: Option<Model>,
    least_budget: u64,
}

impl Z3Solver<'_> {
    fn term(&mut self, graph: &mut Graph, lemma: Lemma) -> Result<Term, Stop> {
        self.instances.adopt(graph, &mut self.encoder, lemma);
        let term = self
            .encoder
            .term(graph, lemma.0, &|| self.context.is_cancelled());
        self.session.assertions.append(&mut self.encoder.domain);
        term
    }

    fn is_finite(&self) -> bool {
        self.encoder.arithmetic == Arithmetic::Words
    }

    fn decide(&mut self, assumptions: &[Bool], budget: Option<u64>) -> Result<Verdict, Stop> {
        self.session.decide(assumptions, budget, &mut self.model)
    }

    /// Looks for a model in which the unbounded numbers are small, and drops the `limits` that
    /// prove too tight.
    fn find_small_model(&mut self, assumed: &[Bool], limits: &mut &[i128]) -> Result<bool, Stop> {
        while let Some(&limit) = limits
            .first()
            .filter(|_| !self.encoder.unbounded.is_empty())
        {
            let key = (limit, self.encoder.unbounded.len());
            if !self.small_switches.contains_key(&key) {
                let [lo, hi] = [-limit, limit].map(|end| self.encoder.arithmetic.literal(end));
                let bounds: Vec<Bool> = self
                    .encoder
                    .unbounded
                    .iter()
                    .flat_map(|number| [lo.le(number), number.le(&hi)])
                    .collect();
                let switch = self.switch_for(&all(&bounds));
                self.small_switches.insert(key, switch);
            }
            let assumptions = [assumed, std::slice::from_ref(&self.small_switches[&key])].concat();
            match self.decide(&assumptions, Some(self.least_budget)) {
                Ok(Verdict::Sat) => return Ok(true),
                Ok(Verdict::Unsat) => *limits = &limits[1..],
                Ok(Verdict::Undecided) | Err(Stop::GaveUp(_)) => *limits = &[],
                Err(stop) => return Err(stop),
            }
        }
        Ok(false)
    }

    fn check_integers(
        &mut self,
        graph: &mut Graph,
        assumed: &[Bool],
        budget: Option<u64>,
    ) -> Result<Verdict, Stop> {
        let (deadline, mut limits) = (
            budget.map(|budget| self.session.spent.saturating_add(budget)),
            &SMALL[..],
        );
        for _ in 0..MOST_ROUNDS {
            let verdict = self.decide(assumed, Some(self.least_budget));
            if matches!(
                verdict,
                Ok(Verdict::Unsat) | Err(Stop::Cancelled | Stop::Memory)
            ) {
                return verdict;
            }
            // Bounds also let Z3 finish many a model that it cannot finish without them.
            if !self.find_small_model(assumed, &mut limits)? && verdict? == Verdict::Undecided {
                self.least_budget = self.least_budget.saturating_mul(2);
            } else if !self.correct(graph)? {
                return Ok(Verdict::Sat);
            }
            if deadline.is_some_and(|deadline| self.session.spent > deadline) {
                return Ok(Verdict::Undecided);
            }
        }
        Err(Stop::GaveUp(format!(
            "{MOST_ROUNDS} rounds of instances did not settle its quantifiers"
        )))
    }

    /// Rules the model out if it is wrong about a quantifier.
    fn correct(&mut self, graph: &mut Graph) -> Result<bool, Stop> {
        let model = self.model.as_ref().ok_or_else(model::unwritable)?;
        let corrections = self.instances.corrections(graph, &mut self.encoder, model);
        invar_symbolic::pulse(self.context)?;
        let corrections = corrections?;
        self.session.spent += ROUND_COST * corrections.len() as u64;
        for (lemma, truth, consequence) in &corrections {
            let formula = self.term(graph, *lemma)?.formula().clone();
            self.session
                .assertions
                .push(if *truth { formula } else { !formula }.implies(consequence));
        }
        Ok(!corrections.is_empty())
    }

    fn switch_for(&mut self, formula: &Bool) -> Bool {
        let switch = Bool::fresh_const("assumed");
        self.session.assertions.push(switch.implies(formula));
        switch
    }
}

impl Solver for Z3Solver<'_> {
    fn assert(&mut self, graph: &mut Graph, formula: NodeId) -> Result<(), Stop> {
        let term = self.term(graph, (formula, 0))?;
        self.session.assertions.push(term.formula().clone());
        Ok(())
    }

    fn define(
        &mut self,
        graph: &mut Graph,
        var: VarId,
        cases: &[(NodeId, NodeId)],
    ) -> Result<(), Stop> {
        let value = graph.cases(cases);
        if let function @ Term::Function(_) = self.term(graph, (value, 0))? {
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
                let term = self.term(graph, (formula, 0))?;
                let switch = self.switch_for(term.formula());
                self.switches.insert(formula, switch);
            }
        }
        let assumed: Vec<Bool> = assumptions
            .iter()
            .map(|formula| self.switches[formula].clone())
            .collect();
        self.model = None;
        if self.is_finite() {
            self.decide(&assumed, budget)
        } else {
            self.check_integers(graph, &assumed, budget)
        }
    }

    fn value(&mut self, graph: &Graph, var: VarId) -> Result<Value, Stop> {
        let value = model::variable(
            self.model.as_ref().ok_or_else(model::unwritable)?,
            &self.encoder,
            graph,
            var,
        );
        if self.context.is_cancelled() {
            Err(Stop::Cancelled)
        } else {
            value
        }
    }

    fn spent(&self) -> u64 {
        self.session.spent
    }
}
