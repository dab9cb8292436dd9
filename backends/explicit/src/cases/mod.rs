//! Splits a guarded rule into cases whose inputs are either gone or cheap to loop over.
//!
//! In order of preference: an input that an equation defines is replaced by its definition; a small
//! input is replaced by each of its values; a disjunction whose branches define inputs is split; and
//! arrays and sets are broken into cells, to which all this applies again. What is left is searched
//! by backtracking, in the order that [`order`] picks.

mod assume;
mod cells;
mod define;
mod order;

use invar_backend::Stop;
use invar_ir::{Graph, Mentions, NodeId, Op, Rewriter, Role, Sort, Value, VarId};

pub use assume::{assume_tests, shared_nodes};
pub use cells::{Unpacker, in_cells};
pub use order::nest;

use crate::watch::Watch;

/// Inputs are replaced by their values while that gives a rule no more cases than this.
const MOST_VALUE_CASES: u128 = 128;
/// Disjunctions are split while that gives a rule no more cases than this.
const MOST_BRANCH_CASES: u128 = 8192;
/// A split by value may copy this many nodes.
const MOST_COPIED_NODES: usize = 200_000;
/// All the splits of a kernel may copy this many.
const ALL_COPIED_NODES: usize = 2_000_000;

#[derive(Clone, Debug)]
pub struct Case {
    pub tests: Vec<NodeId>,
    pub outputs: Vec<NodeId>,
    /// How many of the outputs matter. An input that only later ones read takes just one value.
    pub significant: usize,
}

impl Case {
    fn roots(&self) -> impl Iterator<Item = NodeId> {
        self.tests
            .iter()
            .chain(&self.outputs[..self.significant])
            .copied()
    }

    fn rewrite(&mut self, graph: &mut Graph, rewriter: &mut Rewriter) {
        for id in self.tests.iter_mut().chain(&mut self.outputs) {
            *id = rewriter.apply(graph, *id);
        }
    }

    fn substitute(&mut self, graph: &mut Graph, values: impl IntoIterator<Item = (VarId, NodeId)>) {
        let mut rewriter = Rewriter::new(Mentions::INPUT);
        for (var, value) in values {
            rewriter.replace(graph.var(var), value);
        }
        self.rewrite(graph, &mut rewriter);
    }
}

/// The nodes in and below `roots` that mention `what`.
fn cone_of(graph: &Graph, roots: impl IntoIterator<Item = NodeId>, what: Mentions) -> Vec<NodeId> {
    graph.cone_until(roots, |id| !graph.mentions(id, what))
}

/// The logarithm of how many values a variable has.
pub fn entropy(graph: &Graph, var: VarId) -> f64 {
    let var = &graph[var];
    let cells = if let Sort::Array { len: Some(len), .. } = var.sort {
        len
    } else {
        1
    };
    f64::from(cells)
        * match var.sort.element().into() {
            Sort::Int => (var.range.size() as f64).log2(),
            Sort::Bits(width) => width.into(),
            _ => 1.0,
        }
}

pub struct Splitter<'a> {
    watch: &'a Watch<'a>,
    /// Whether a choice of inputs must satisfy at most one case.
    disjoint: bool,
    /// How many more nodes may be copied.
    allowance: usize,
    quantifiers: Rewriter,
}

/// A case in the making.
struct Open {
    case: Case,
    /// The product of the sizes of the splits that led to it.
    share: u128,
    in_cells: bool,
}

impl<'a> Splitter<'a> {
    pub fn new(disjoint: bool, watch: &'a Watch<'a>) -> Self {
        Self {
            watch,
            disjoint,
            allowance: ALL_COPIED_NODES,
            quantifiers: Rewriter::new(Mentions::QUANTIFIER),
        }
    }

    /// Cases that together give the outputs of `case`. Their inputs and bound variables fit a word.
    pub fn split(&mut self, graph: &mut Graph, mut case: Case) -> Result<Vec<Case>, Stop> {
        for id in case.tests.iter_mut().chain(&mut case.outputs) {
            *id = self.quantifiers.apply_with(graph, *id, |graph, id, args| {
                let (&body, vars) = args.split_last().filter(|_| graph[id].op == Op::Exists)?;
                Some(cells::nested_exists(graph, vars, body))
            });
        }
        let (mut done, mut pending) = (
            Vec::new(),
            vec![Open {
                case,
                share: 1,
                in_cells: false,
            }],
        );
        while let Some(Open {
            mut case,
            share,
            in_cells,
        }) = pending.pop()
        {
            self.watch.check()?;
            let guard = graph.and(case.tests.iter().copied());
            case.tests = graph.conjuncts(guard);
            if case.tests.contains(&NodeId::FALSE) {
                continue;
            }
            if define::solve_equations(graph, &mut case) {
                pending.push(Open {
                    case,
                    share,
                    in_cells,
                });
                continue;
            }
            let cone = cone_of(graph, case.roots(), Mentions::INPUT);
            let inputs = graph.variables_in(&cone);
            let affordable = |parts: u128, most: u128| {
                share.saturating_mul(parts) <= most
                    && parts as usize * cone.len() <= MOST_COPIED_NODES
            };
            let has_room = !inputs.is_empty() && cone.len() < self.allowance;
            let mut parts = None;
            if has_room && !in_cells {
                parts = by_value(graph, &case, &inputs, |parts| {
                    affordable(parts, MOST_VALUE_CASES)
                });
            }
            if has_room && parts.is_none() {
                parts = define::by_branch(graph, &case, self.disjoint, |parts| {
                    share.saturating_mul(parts) <= MOST_BRANCH_CASES
                });
            }
            let copied = parts.as_ref().map_or(0, |parts| {
                parts.len()
                    * cone_of(
                        graph,
                        parts[parts.len() / 2].tests.iter().copied(),
                        Mentions::INPUT,
                    )
                    .len()
            });
            if let Some(parts) = parts.filter(|_| copied <= self.allowance) {
                self.allowance -= copied;
                let share = share * parts.len() as u128;
                pending.extend(parts.into_iter().rev().map(|case| Open {
                    case,
                    share,
                    in_cells,
                }));
            } else if !in_cells && !inputs.is_empty() {
                cells::break_up(graph, &mut case, &inputs, &cone);
                pending.push(Open {
                    case,
                    share,
                    in_cells: true,
                });
            } else {
                fix_unread(graph, &mut case, &inputs);
                done.push(case);
            }
        }
        Ok(done)
    }
}

/// One case for each value of the first input, if that is cheap. It pays if there are few choices
/// in all, or if the input picks between branches that have inputs of their own.
fn by_value(
    graph: &mut Graph,
    case: &Case,
    inputs: &[VarId],
    affordable: impl Fn(u128) -> bool,
) -> Option<Vec<Case>> {
    let choices = inputs
        .iter()
        .map(|&var| entropy(graph, var))
        .sum::<f64>()
        .exp2()
        .round() as u128;
    let few = affordable(choices);
    inputs.iter().take(3).find_map(|&var| {
        let values: Vec<NodeId> = match (graph[var].sort, graph[var].range) {
            (Sort::Bool, _) if affordable(2) => vec![NodeId::FALSE, NodeId::TRUE],
            (Sort::Int, range) if affordable(range.size()) => (range.lo..=range.hi)
                .map(|value| graph.int(value))
                .collect(),
            _ => return None,
        };
        let with_value = |graph: &mut Graph, value: NodeId| {
            let mut case = case.clone();
            case.substitute(graph, [(var, value)]);
            case
        };
        let frees_another = |graph: &mut Graph, value: NodeId| {
            let mut case = with_value(graph, value);
            let guard = graph.and(case.tests.iter().copied());
            case.tests = graph.conjuncts(guard);
            guard != NodeId::FALSE
                && (define::solve_equations(graph, &mut case)
                    || graph.inputs(case.roots()).len() + 1 < inputs.len())
        };
        let pays = few
            || frees_another(graph, values[0])
            || frees_another(graph, values[values.len() - 1]);
        pays.then(|| {
            values
                .iter()
                .map(|&value| with_value(graph, value))
                .collect()
        })
    })
}

/// Gives one value to each input that is not among the `read` ones.
fn fix_unread(graph: &mut Graph, case: &mut Case, read: &[VarId]) {
    let mut unread = graph.inputs(case.outputs[case.significant..].iter().copied());
    unread.retain(|var| !read.contains(var));
    let values: Vec<_> = unread
        .into_iter()
        .filter_map(|var| {
            Some((
                var,
                graph.literal(&Value::default_for(&graph[var]), graph[var].sort)?,
            ))
        })
        .collect();
    if !values.is_empty() {
        case.substitute(graph, values);
    }
}

/// A new variable like `var`, in another role.
pub fn copy_of(graph: &mut Graph, var: VarId, role: Role) -> VarId {
    graph.declare(invar_ir::Var {
        role,
        ..graph[var].clone()
    })
}
