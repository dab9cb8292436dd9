//! Steps through a finite problem one state at a time, so that a simple back end need not read the IR.
//!
//! First states and inputs are found by backtracking: each cell in turn gets a value, and the
//! builder folds the formula until it is false or nothing is left to choose. It is plain, not fast.

use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

use invar_ir::{
    Assignment, Graph, Interpreter, Mentions, NodeId, Op, Problem, QueryKind, Rewriter, Role, Sort,
    Step, Value, Var, VarId, Witness,
};
use rustc_hash::FxHashMap;

use crate::{Outcome, Stop, audit};

/// States are numbered from 0 as they are first given out.
pub type StateId = u64;

/// The scratch graph is thrown away when it has gained this many nodes.
const SCRATCH_NODES: usize = 1 << 20;

pub struct Walker<'a> {
    /// With `every_step` merged into the actions.
    problem: Problem,
    scratch: Graph,
    cancel: &'a AtomicBool,
    states: Vec<Rc<Assignment>>,
    ids: FxHashMap<Rc<Assignment>, StateId>,
}

/// Takes each solution in turn, and may end the search.
type Visit<'v, T> = &'v mut dyn FnMut(T) -> ControlFlow<()>;

fn beyond(what: &str) -> Stop {
    Stop::Refused(format!("{what} cannot be walked state by state"))
}

impl<'a> Walker<'a> {
    pub fn new(mut problem: Problem, cancel: &'a AtomicBool) -> Self {
        problem.merge_every_step();
        Self {
            scratch: problem.graph.clone(),
            problem,
            cancel,
            states: Vec::new(),
            ids: FxHashMap::default(),
        }
    }

    pub fn state(&self, id: StateId) -> Result<Rc<Assignment>, Stop> {
        let state = usize::try_from(id)
            .ok()
            .and_then(|index| self.states.get(index));
        state
            .cloned()
            .ok_or_else(|| Stop::Failed(format!("it named state {id}, which it was never given")))
    }

    /// At most `limit` of them.
    pub fn first_states(&mut self, limit: usize) -> Result<Vec<StateId>, Stop> {
        let init = self.scratch.and(
            self.problem
                .init
                .iter()
                .map(|constraint| constraint.formula),
        );
        let stored: Vec<VarId> = self.problem.stored().collect();
        let mut found = Vec::new();
        let _ = solutions(
            &mut self.scratch,
            self.cancel,
            init,
            &stored,
            &mut |state| keep(&mut found, state, limit),
        )?;
        Ok(self.numbered(found))
    }

    /// One for each step, and at most `limit`.
    pub fn successors(&mut self, from: StateId, limit: usize) -> Result<Vec<StateId>, Stop> {
        let mut found = Vec::new();
        self.steps(from, &mut |(_, next)| keep(&mut found, next, limit))?;
        Ok(self.numbered(found))
    }

    /// Any first state answers [`QueryKind::Satisfy`].
    pub fn is_goal(&self, id: StateId) -> Result<bool, Stop> {
        match &self.problem.query.kind {
            QueryKind::Reach(reach) => {
                let holds =
                    Interpreter::new(&self.problem.graph, [&*self.state(id)?]).holds(reach.goal);
                holds.ok_or_else(|| beyond("a goal with a quantifier or a fixpoint"))
            }
            kind => Ok(matches!(kind, QueryKind::Satisfy)),
        }
    }

    /// The path through these states.
    pub fn witness(&mut self, path: &[StateId]) -> Result<Witness, Stop> {
        let states = path
            .iter()
            .map(|&id| Ok(Rc::unwrap_or_clone(self.state(id)?)))
            .collect::<Result<Vec<_>, Stop>>()?;
        let mut steps = Vec::new();
        for (index, next) in states.iter().skip(1).enumerate() {
            self.steps(path[index], &mut |(step, reached)| match reached == *next {
                true => keep(&mut steps, step, index + 1),
                false => ControlFlow::Continue(()),
            })?;
            if steps.len() == index {
                return Err(Stop::Failed(format!(
                    "no step leads from state {index} of its path to the next"
                )));
            }
        }
        Ok(Witness {
            states,
            steps,
            ..Witness::default()
        })
    }

    /// The outcome of a search that found no witness of any allowed length.
    pub fn none(&self) -> Outcome {
        let complete = match &self.problem.query.kind {
            QueryKind::Satisfy => true,
            QueryKind::Reach(reach) if reach.bound_is_complete => true,
            _ => audit::length(&self.problem).max.is_none(),
        };
        Outcome::None { complete }
    }

    fn numbered(&mut self, states: Vec<Assignment>) -> Vec<StateId> {
        if self.scratch.node_count() > self.problem.graph.node_count() + SCRATCH_NODES {
            self.scratch = self.problem.graph.clone();
        }
        let mut number = |state| {
            *self.ids.entry(Rc::new(state)).or_insert_with_key(|state| {
                self.states.push(state.clone());
                self.states.len() as StateId - 1
            })
        };
        states.into_iter().map(&mut number).collect()
    }

    fn steps(&mut self, from: StateId, visit: Visit<(Step, Assignment)>) -> Result<(), Stop> {
        let state = self.state(from)?;
        let graph = &self.problem.graph;
        let mut now = Interpreter::new(graph, [&*state]);
        let mut here = None;
        for (index, action) in (0..).zip(&self.problem.actions) {
            let guard = match now.holds(action.guard) {
                Some(false) => continue,
                Some(true) => NodeId::TRUE,
                None => here
                    .get_or_insert_with(|| substitution(&mut self.scratch, &state))
                    .apply(&mut self.scratch, action.guard),
            };
            let mut stuck = false;
            let flow = solutions(
                &mut self.scratch,
                self.cancel,
                guard,
                &action.inputs,
                &mut |inputs| {
                    let mut values = Interpreter::new(graph, [&*state, &inputs]);
                    let mut next = (*state).clone();
                    for &(var, value) in &action.updates {
                        let Some(value) = values.value(value) else {
                            stuck = true;
                            return ControlFlow::Break(());
                        };
                        next.insert(var, value);
                    }
                    visit((
                        Step {
                            action: index,
                            inputs,
                        },
                        next,
                    ))
                },
            )?;
            if flow.is_break() {
                return if stuck {
                    Err(beyond("an update with a quantifier"))
                } else {
                    Ok(())
                };
            }
        }
        Ok(())
    }
}

fn keep<T>(found: &mut Vec<T>, item: T, limit: usize) -> ControlFlow<()> {
    found.extend((found.len() < limit).then_some(item));
    if found.len() < limit {
        ControlFlow::Continue(())
    } else {
        ControlFlow::Break(())
    }
}

fn substitution(graph: &mut Graph, values: &Assignment) -> Rewriter {
    let mut rewriter = Rewriter::new(Mentions::ANYTHING);
    for (&var, value) in values {
        if let Some(literal) = graph.literal(value, graph[var].sort) {
            rewriter.replace(graph.var(var), literal);
        }
    }
    rewriter
}

/// Visits each assignment to `vars` that satisfies `formula`, which reads no others.
fn solutions(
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
