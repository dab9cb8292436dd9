//! A solver of IR formulas, made from a solver of clauses: they are blasted to gates, and those encoded.

mod distinct;
mod encoder;

use invar_backend::{Context, Stop};
use invar_ir::{Cell, Graph, NodeId, Op, Sort, Value, VarId};

use crate::{Blaster, Coding, Gate, Lit, Solver, Verdict};
use distinct::used_values;
pub use encoder::Encoder;

/// An incremental solver of clauses, whose literals are those of DIMACS.
pub trait ClauseSolver {
    /// Takes the encoder's new clauses, and then decides as [`Solver::check`] does.
    fn solve(
        &mut self,
        encoder: &mut Encoder,
        assumptions: &[i32],
        budget: Option<u64>,
    ) -> Result<Verdict, Stop>;

    /// In the last model. A variable that no clause mentions may be either.
    fn value(&mut self, variable: i32) -> bool;

    /// As [`Solver::spent`].
    fn spent(&self) -> u64;
}

pub struct Clausal<'a, S> {
    blaster: Blaster<'a>,
    pub encoder: Encoder,
    solver: S,
    /// The values of the first gates in the last model.
    values: Vec<bool>,
}

fn as_var(graph: &Graph, id: NodeId) -> Option<VarId> {
    if let Op::Var(var) = graph[id].op {
        Some(var)
    } else {
        None
    }
}

fn as_cell(graph: &Graph, id: NodeId) -> Option<Cell> {
    match (&graph[id].op, &graph[id].args[..]) {
        (&Op::Var(var), _) => Some(Cell { var, index: 0 }),
        (Op::Bit | Op::Read, &[whole, index]) => Some(Cell {
            var: as_var(graph, whole)?,
            index: graph.as_int(index)?.try_into().ok()?,
        }),
        _ => None,
    }
}

/// The cell that a fact fixes, and its value.
fn fixed_cell(graph: &Graph, fact: NodeId) -> Option<(Cell, i128)> {
    match (&graph[fact].op, &graph[fact].args[..]) {
        (Op::Not, &[inner]) => Some((as_cell(graph, inner)?, 0)),
        (Op::Eq, &[cell, value]) => Some((as_cell(graph, cell)?, graph.as_int(value)?)),
        _ => Some((as_cell(graph, fact)?, 1)),
    }
}

impl<'a, S> Clausal<'a, S> {
    pub fn new(context: &Context<'a>, solver: S) -> Self {
        Self {
            blaster: Blaster::new(Coding::ByUse, context),
            encoder: Encoder::default(),
            solver,
            values: Vec::new(),
        }
    }

    /// A new variable that the fact equates with a term. A number keeps a code of its own.
    fn defined_by(&self, graph: &Graph, fact: NodeId) -> Option<(VarId, NodeId)> {
        let [a, b] = graph.operands(fact, &Op::Eq)?;
        [(a, b), (b, a)].into_iter().find_map(|(var, value)| {
            let var = as_var(graph, var).filter(|&var| !self.blaster.has_met(var))?;
            (graph.is_literal(value) || matches!(graph[var].sort, Sort::Bool | Sort::Bits(_)))
                .then_some((var, value))
        })
    }

    /// Also asserts that the new variables' inputs spell values.
    fn require(&mut self, lits: impl IntoIterator<Item = Lit>) {
        let domain = self.blaster.take_domain();
        self.encoder
            .assert(&self.blaster.circuit, lits.into_iter().chain(domain));
    }
}

impl<S: ClauseSolver> Solver for Clausal<'_, S> {
    /// Facts that fix a cell or define a variable come first, so that it gets no inputs and the
    /// gates that read it fold.
    fn assert(&mut self, graph: &mut Graph, formula: NodeId) -> Result<(), Stop> {
        let mut facts = graph.conjuncts(formula);
        facts.extend(used_values(graph, &facts));
        for (cell, value) in facts.iter().filter_map(|&fact| fixed_cell(graph, fact)) {
            self.blaster.pin(cell, value);
        }
        let (mut lits, mut others) = (Vec::new(), Vec::new());
        for fact in facts {
            match self.defined_by(graph, fact) {
                Some((var, value)) => {
                    lits.push(self.blaster.define(graph, var, &[(NodeId::TRUE, value)])?)
                }
                None => others.push(fact),
            }
        }
        for fact in others {
            lits.push(self.blaster.formula(graph, fact)?);
        }
        self.require(lits);
        Ok(())
    }

    fn define(
        &mut self,
        graph: &mut Graph,
        var: VarId,
        cases: &[(NodeId, NodeId)],
    ) -> Result<(), Stop> {
        let in_range = self.blaster.define(graph, var, cases)?;
        self.require([in_range]);
        Ok(())
    }

    fn check(
        &mut self,
        graph: &mut Graph,
        assumptions: &[NodeId],
        budget: Option<u64>,
    ) -> Result<Verdict, Stop> {
        let mut pending = assumptions
            .iter()
            .map(|&formula| self.blaster.formula(graph, formula))
            .collect::<Result<Vec<_>, _>>()?;
        self.require([]);
        // A conjunction is assumed part by part, so that it leaves no clauses behind.
        let (circuit, mut literals) = (&self.blaster.circuit, Vec::new());
        while let Some(lit) = pending.pop() {
            match circuit.gate(lit) {
                Gate::And(parts) if !lit.is_negated() && !circuit.is_shared(lit) => {
                    pending.extend(parts)
                }
                _ => literals.push(self.encoder.literal(circuit, lit)),
            }
        }
        self.values.clear();
        self.solver.solve(&mut self.encoder, &literals, budget)
    }

    fn value(&mut self, graph: &Graph, var: VarId) -> Result<Value, Stop> {
        Ok(self
            .blaster
            .decode_with(graph, var, &mut self.values, |input| {
                self.encoder.holds(input, &mut self.solver)
            }))
    }

    fn spent(&self) -> u64 {
        self.solver.spent()
    }
}
