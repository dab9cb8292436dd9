//! Finds first states and inputs by backtracking: each cell in turn gets a value, and the builder
//! folds the formula until it is false or nothing is left to choose. It is plain, not fast.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

use invar_ir::{
    Assignment, Graph, Interpreter, Mentions, NodeId, Op, Rewriter, Role, Sort, Value, Var, VarId,
};

use crate::Stop;

/// Takes each solution in turn, and may end the search.
pub type Visit<'v, T> = &'v mut dyn FnMut(T) -> ControlFlow<()>;

pub fn beyond(what: &str) -> Stop {
    Stop::Refused(format!("{what} cannot be walked state by state"))
}

pub fn substitution(graph: &mut Graph, values: &Assignment) -> Rewriter {
    let mut rewriter = Rewriter::new(Mentions::ANYTHING);
    for (&var, value) in values {
        if let Some(literal) = graph.literal(value, graph[var].sort) {
            rewriter.replace(graph.var(var), literal);
        }
    }
    rewriter
}

/// Visits each assignment to `vars` that satisfies `formula`, which reads no others.
pub fn solutions(
    graph: &mut Graph,
    cancel: &AtomicBool,
    formula: NodeId,
    vars: &[VarId],
    visit: Visit<Assignment>,
) -> Result<ControlFlow<()>, Stop> {
    let mut search = Search {
        cancel,
        cells: Vec::new(),
        wholes: Vec::new(),
        visit,
    };
    let mut split = Rewriter::new(Mentions::ANYTHING);
    for &var in vars {
        let whole = search.unknown(graph, graph[var].sort, &graph[var].clone())?;
        search.wholes.push((var, whole));
        split.replace(graph.var(var), whole);
    }
    let formula = split.apply_with(graph, formula, |graph, id, args| {
        (graph[id].op == Op::Eq).then(|| equal_by_cell(graph, args[0], args[1]))
    });
    search.extend(graph, formula, &Assignment::new())
}

/// An equation that is false as soon as one pair of cells differs.
fn equal_by_cell(graph: &mut Graph, a: NodeId, b: NodeId) -> NodeId {
    type CellOf = fn(&mut Graph, NodeId, u32) -> NodeId;
    let (count, cell): (u32, CellOf) = match graph[a].sort {
        Sort::Bits(width) => (width, Graph::bit_at),
        Sort::Array { len: Some(len), .. } => (len, Graph::read_at),
        _ => return graph.eq(a, b),
    };
    let pairs: Vec<[NodeId; 2]> = (0..count)
        .map(|index| [a, b].map(|side| cell(graph, side, index)))
        .collect();
    let equations: Vec<NodeId> = pairs
        .into_iter()
        .map(|[a, b]| equal_by_cell(graph, a, b))
        .collect();
    graph.and(equations)
}

struct Search<'s> {
    cancel: &'s AtomicBool,
    /// Booleans and numbers.
    cells: Vec<VarId>,
    /// Each variable, made of cells.
    wholes: Vec<(VarId, NodeId)>,
    visit: Visit<'s, Assignment>,
}

impl Search<'_> {
    fn unknown(&mut self, graph: &mut Graph, sort: Sort, var: &Var) -> Result<NodeId, Stop> {
        let mut parts = |count: u32, sort: Sort| {
            (0..count)
                .map(|_| self.unknown(graph, sort, var))
                .collect::<Result<Vec<_>, _>>()
        };
        Ok(match sort {
            _ if !var.range.is_bounded() => return Err(beyond("a number without bounds")),
            Sort::Array { len: None, .. } => return Err(beyond("a function on all numbers")),
            Sort::Array {
                element,
                len: Some(len),
            } => parts(len, element.into()).map(|cells| graph.array(&cells))?,
            Sort::Bits(width) => parts(width, Sort::Bool).map(|bits| graph.pack(&bits))?,
            Sort::Bool | Sort::Int => {
                let cell = graph.declare(Var {
                    name: String::new(),
                    sort,
                    range: var.range,
                    role: Role::Input,
                });
                self.cells.push(cell);
                graph.var(cell)
            }
        })
    }

    /// `formula` is what remains to be satisfied, given the `chosen` cells.
    fn extend(
        &mut self,
        graph: &mut Graph,
        formula: NodeId,
        chosen: &Assignment,
    ) -> Result<ControlFlow<()>, Stop> {
        if self.cancel.load(Ordering::Relaxed) {
            return Err(Stop::Cancelled);
        } else if formula == NodeId::FALSE {
            return Ok(ControlFlow::Continue(()));
        }
        let forced: Assignment = graph
            .conjuncts(formula)
            .into_iter()
            .filter_map(|part| forced_by(graph, part))
            .collect();
        if !forced.is_empty() {
            return self.try_with(graph, formula, chosen, forced);
        }
        let Some(&cell) = self.cells.iter().find(|cell| !chosen.contains_key(cell)) else {
            let mut values = Interpreter::new(graph, [chosen]);
            let whole: Option<Assignment> = self
                .wholes
                .iter()
                .map(|&(var, whole)| Some((var, values.value(whole)?)))
                .collect();
            return whole
                .filter(|_| formula == NodeId::TRUE)
                .map(&mut self.visit)
                .ok_or_else(|| beyond("a quantifier"));
        };
        let Var { sort, range, .. } = graph[cell];
        for number in if sort == Sort::Bool {
            0..=1
        } else {
            range.lo..=range.hi
        } {
            let values = Assignment::from([(
                cell,
                if sort == Sort::Bool {
                    Value::Bool(number == 1)
                } else {
                    Value::Int(number)
                },
            )]);
            if self.try_with(graph, formula, chosen, values)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn try_with(
        &mut self,
        graph: &mut Graph,
        formula: NodeId,
        chosen: &Assignment,
        values: Assignment,
    ) -> Result<ControlFlow<()>, Stop> {
        let rest = substitution(graph, &values).apply(graph, formula);
        self.extend(
            graph,
            rest,
            &chosen.clone().into_iter().chain(values).collect(),
        )
    }
}

/// The value that a conjunct leaves a cell.
fn forced_by(graph: &Graph, conjunct: NodeId) -> Option<(VarId, Value)> {
    let var = |id: NodeId| {
        if let Op::Var(var) = graph[id].op {
            Some(var)
        } else {
            None
        }
    };
    match (&graph[conjunct].op, &graph[conjunct].args[..]) {
        (Op::Not, &[cell]) => Some((var(cell)?, Value::Bool(false))),
        (Op::Eq, &[cell, value]) => Some((var(cell)?, graph.as_value(value)?)),
        _ => Some((var(conjunct)?, Value::Bool(true))),
    }
}
