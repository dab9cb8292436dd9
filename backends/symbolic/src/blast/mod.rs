//! Blasts word-level nodes to a [`Circuit`].
//!
//! A number is a list of cases, a binary word or a tally of literals, whichever its operands make
//! cheapest. Gates cost little until something needs their clauses or diagrams, so bits that no
//! formula reads are simply never walked.

mod arithmetic;
mod code;
mod ladder;
mod number;
mod operators;
mod term;

use invar_backend::{Context, Stop};
use invar_ir::{Cell, Element, Graph, Interval, NodeId, Op, Sort, Value, VarId};
use rustc_hash::FxHashMap;

use crate::circuit::{Circuit, Lit};
use code::Code;
pub use code::Coding;
use number::Number;
use term::Term;

/// The circuit grows by this much between looks at the context.
const PULSE_INTERVAL: usize = 1 << 16;
/// About what a gate or wire takes, with its clauses in a solver.
const BYTES_PER_WIRE: u64 = 64;
/// Indices of wires stay well within 32 bits.
const LARGEST_CIRCUIT: usize = 1 << 30;

struct Variable {
    term: Term,
    code: Code,
    /// Of each cell. A variable that was defined has none.
    inputs: Vec<Vec<Lit>>,
}

pub struct Blaster<'a> {
    pub circuit: Circuit,
    coding: Coding,
    context: Context<'a>,
    terms: Vec<Option<Term>>,
    variables: FxHashMap<VarId, Variable>,
    pinned: FxHashMap<Cell, i128>,
    domain: Vec<Lit>,
    next_pulse: usize,
}

fn unbounded() -> Stop {
    Stop::Refused("a number has no bounds, or may need more than 127 bits".into())
}

impl<'a> Blaster<'a> {
    pub fn new(coding: Coding, context: &Context<'a>) -> Self {
        Self {
            circuit: Circuit::default(),
            coding,
            context: *context,
            terms: Vec::new(),
            variables: FxHashMap::default(),
            pinned: FxHashMap::default(),
            domain: Vec::new(),
            next_pulse: PULSE_INTERVAL,
        }
    }

    /// It must not reach `Next`, `Taken`, or an `Exists` that was not given to [`Blaster::bind`].
    pub fn formula(&mut self, graph: &Graph, formula: NodeId) -> Result<Lit, Stop> {
        Ok(self.term(graph, formula)?.lit())
    }

    /// Blasts a node of any sort. Meeting a `Var` node fixes its variable's code.
    pub fn meet(&mut self, graph: &Graph, node: NodeId) -> Result<(), Stop> {
        self.term(graph, node).map(drop)
    }

    /// Lets `lit` stand for a formula that has not been met.
    pub fn bind(&mut self, formula: NodeId, lit: Lit) {
        self.terms
            .resize(self.terms.len().max(formula.index() + 1), None);
        self.terms[formula.index()] = Some(Term::Bool(lit));
    }

    /// What the inputs made since the last call must satisfy to spell values. Other gates mean
    /// nothing where it does not hold.
    pub fn take_domain(&mut self) -> Vec<Lit> {
        std::mem::take(&mut self.domain)
    }

    pub fn has_met(&self, var: VarId) -> bool {
        self.variables.contains_key(&var)
    }

    /// The inputs that spell each cell of a bounded variable; a bit-vector is one cell.
    pub fn code(&mut self, graph: &Graph, var: VarId) -> Vec<Vec<Lit>> {
        self.variable(graph, var, None).inputs.clone()
    }

    /// What the inputs of [`Blaster::code`] are when the variable equals `value`.
    pub fn encode(
        &mut self,
        graph: &Graph,
        var: VarId,
        value: NodeId,
    ) -> Result<Vec<Vec<Lit>>, Stop> {
        let (code, term) = (
            self.variable(graph, var, None).code,
            self.term(graph, value)?,
        );
        let spell = |cell: &Term| match cell {
            Term::Bool(lit) => vec![*lit],
            Term::Int(number) => code.spell(&mut self.circuit, graph[var].range, number),
            _ => cell.bits().to_vec(),
        };
        Ok(term.cells().iter().map(spell).collect())
    }

    /// The variable's value, given those of inputs; `holds` is asked about nothing else.
    pub fn decode(&self, graph: &Graph, var: VarId, holds: impl FnMut(Lit) -> bool) -> Value {
        self.decode_with(graph, var, &mut Vec::new(), holds)
    }

    /// As [`Blaster::decode`], with the `values` of [`Circuit::evaluate`] kept from call to call.
    pub fn decode_with(
        &self,
        graph: &Graph,
        var: VarId,
        values: &mut Vec<bool>,
        mut holds: impl FnMut(Lit) -> bool,
    ) -> Value {
        match self.variables.get(&var) {
            Some(variable) => variable
                .term
                .decode(&mut |lit| self.circuit.evaluate(lit, values, &mut holds)),
            None => Value::default_for(&graph[var]),
        }
    }

    /// Gives a variable that has not been met the value of the one case that holds, so that it
    /// needs no inputs. The result says that this value is in range.
    pub fn define(
        &mut self,
        graph: &Graph,
        var: VarId,
        cases: &[(NodeId, NodeId)],
    ) -> Result<Lit, Stop> {
        let blast = |&(condition, value): &(NodeId, NodeId)| {
            Ok((self.formula(graph, condition)?, self.term(graph, value)?))
        };
        let cases = cases.iter().map(blast).collect::<Result<_, Stop>>()?;
        let value = term::select(&mut self.circuit, cases);
        if let Some(variable) = self.variables.get(&var) {
            return Ok(term::equal(&mut self.circuit, &variable.term, &value));
        }
        let (range, circuit) = (graph[var].range, &mut self.circuit);
        let mut in_range = Vec::new();
        let narrow = |cell: &Term| match cell {
            Term::Int(number) => {
                in_range.extend([
                    number.at_least(circuit, range.lo),
                    !number.at_least(circuit, range.hi.saturating_add(1)),
                ]);
                Term::Int(arithmetic::narrow(circuit, number, range))
            }
            _ => cell.clone(),
        };
        let term = assemble(graph[var].sort, value.cells().iter().map(narrow).collect());
        self.variables.insert(
            var,
            Variable {
                term,
                code: Code::Ladder,
                inputs: Vec::new(),
            },
        );
        Ok(self.circuit.and(in_range))
    }

    /// Promises that a cell of a variable that has not been met has this value (0 or 1 for a
    /// Boolean), so that it needs no inputs.
    pub fn pin(&mut self, cell: Cell, value: i128) {
        self.pinned.insert(cell, value);
    }

    fn variable(&mut self, graph: &Graph, var: VarId, node: Option<NodeId>) -> &Variable {
        if !self.has_met(var) {
            let (sort, range) = (graph[var].sort, graph[var].range);
            let code = Code::choose(self.coding, graph, node, range);
            let (cells, inputs) = match sort {
                Sort::Bits(width) => {
                    let bits: Vec<Lit> = (0..width)
                        .map(|index| self.fresh_bit(Cell { var, index }))
                        .collect();
                    (vec![Term::Bits(bits[..].into())], vec![bits])
                }
                _ => {
                    let len = if let Sort::Array { len: Some(len), .. } = sort {
                        len
                    } else {
                        1
                    };
                    (0..len)
                        .map(|index| {
                            self.fresh_cell(Cell { var, index }, sort.element(), code, range)
                        })
                        .unzip()
                }
            };
            self.variables.insert(
                var,
                Variable {
                    term: assemble(sort, cells),
                    code,
                    inputs,
                },
            );
        }
        &self.variables[&var]
    }

    fn fresh_bit(&mut self, cell: Cell) -> Lit {
        self.pinned
            .get(&cell)
            .map_or_else(|| self.circuit.input(), |&value| Lit::from(value == 1))
    }

    fn fresh_cell(
        &mut self,
        cell: Cell,
        element: Element,
        code: Code,
        range: Interval,
    ) -> (Term, Vec<Lit>) {
        match (element, self.pinned.get(&cell)) {
            (Element::Bool, _) => {
                let lit = self.fresh_bit(cell);
                (Term::Bool(lit), vec![lit])
            }
            (Element::Bits(width), _) => {
                let bits: Vec<Lit> = (0..width).map(|_| self.circuit.input()).collect();
                (Term::Bits(bits[..].into()), bits)
            }
            (Element::Int, Some(&value)) if range.contains(value) => {
                (Term::Int(Number::constant(value)), Vec::new())
            }
            (Element::Int, _) => {
                let (number, inputs) = code.fresh(&mut self.circuit, range, &mut self.domain);
                (Term::Int(number), inputs)
            }
        }
    }

    fn term(&mut self, graph: &Graph, root: NodeId) -> Result<Term, Stop> {
        self.terms
            .resize(self.terms.len().max(graph.node_count()), None);
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            let node = &graph[id];
            if self.terms[id.index()].is_some() {
                pending.pop();
                continue;
            } else if !node.range.is_bounded() || matches!(node.sort, Sort::Array { len: None, .. })
            {
                return Err(unbounded());
            }
            let waiting = pending.len();
            pending.extend(
                node.args
                    .iter()
                    .rev()
                    .filter(|arg| self.terms[arg.index()].is_none()),
            );
            if pending.len() == waiting {
                self.terms[id.index()] = Some(match node.op {
                    Op::Var(var) => self.variable(graph, var, Some(id)).term.clone(),
                    _ => operators::apply(&mut self.circuit, node, &self.terms)?,
                });
                self.pulse()?;
            }
        }
        self.terms[root.index()].clone().ok_or_else(unbounded)
    }

    fn pulse(&mut self) -> Result<(), Stop> {
        let size = self.circuit.size();
        if size < self.next_pulse {
            return Ok(());
        } else if size > LARGEST_CIRCUIT
            || size as u64 * BYTES_PER_WIRE > self.context.settings.memory
        {
            return Err(Stop::Memory);
        }
        self.next_pulse = size + PULSE_INTERVAL;
        crate::pulse(&self.context)
    }
}

fn assemble(sort: Sort, mut cells: Vec<Term>) -> Term {
    if matches!(sort, Sort::Array { .. }) {
        Term::Array(cells.into())
    } else {
        cells.swap_remove(0)
    }
}
