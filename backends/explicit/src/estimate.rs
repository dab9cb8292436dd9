//! Proves that an estimate is consistent: not positive at the goal, and lowered by at most 1 in any step.
//!
//! Looking at the states that A* visits would not do, since a wrong estimate hides the very states
//! that show it up. So the proof is about all states. Once the variables that serve as indices are
//! fixed, a step changes few terms of a sum; the others cancel, and the cells that are left are few
//! enough to try. It may assume facts of the form "this index points at that value", which it
//! guesses from a first state and proves by induction in the same way.

use std::collections::BTreeMap;

use invar_backend::Stop;
use invar_ir::{
    Action, Graph, Interpreter, Interval, Mentions, NodeId, Op, Rewriter, Role, Sort, Var, VarId,
};

use crate::cases::{Case, Splitter, Unpacker, entropy, in_cells};
use crate::kernel::{Records, Rule};
use crate::system::System;

/// The logarithms of how many values of the indices, and then of the cells left, are tried.
const MOST_INDEX_BITS: f64 = 12.0;
const MOST_CELL_BITS: f64 = 22.0;
const MOST_GUESSES: usize = 16;

const STORED: Mentions = Mentions::CONSTANT.with(Mentions::STATE);

/// The estimate as a natural number of 31 bits, if it can be shown to be consistent.
pub fn consistent(
    system: &mut System,
    estimate: NodeId,
    goal: NodeId,
) -> Result<Option<NodeId>, Stop> {
    let actions = system.problem.actions.clone();
    let accesses = accesses(&system.problem.graph, &actions);
    let mut prover = Prover::new(system, &accesses);
    let facts = prover.invariants(&actions, &accesses)?;
    let graph = &mut prover.system.problem.graph;
    let (at_goal, zero) = (graph.and(facts.iter().copied().chain([goal])), graph.int(0));
    let mut claims = vec![Claim {
        given: at_goal,
        larger: estimate,
        smaller: zero,
        by: 0,
    }];
    for part in extremes(graph, estimate) {
        for action in &actions {
            let given = graph.and(facts.iter().copied().chain([action.guard]));
            claims.push(Claim {
                given,
                larger: part,
                smaller: after(graph, action, part),
                by: 1,
            });
        }
    }
    let natural = graph.clamp(estimate, Interval::new(0, i32::MAX.into()));
    Ok(prover.proves(&claims)?.then_some(natural))
}

/// Where `given` holds, one number exceeds another `by` no more than this.
struct Claim {
    given: NodeId,
    larger: NodeId,
    smaller: NodeId,
    by: i128,
}

/// The numbers that `number` is the least or the greatest of. It is consistent if they all are.
fn extremes(graph: &Graph, number: NodeId) -> Vec<NodeId> {
    let is_extreme = |id: NodeId| matches!(graph[id].op, Op::Min | Op::Max);
    let operands = graph
        .cone_until([number], |id| !is_extreme(id))
        .into_iter()
        .flat_map(|id| graph[id].args.clone());
    operands
        .chain([number])
        .filter(|&id| !is_extreme(id))
        .collect()
}

/// The value of a state expression after the action.
fn after(graph: &mut Graph, action: &Action, expression: NodeId) -> NodeId {
    let mut rewriter = Rewriter::new(STORED);
    action
        .updates
        .iter()
        .for_each(|&(var, value)| rewriter.replace(graph.var(var), value));
    rewriter.apply(graph, expression)
}

/// The arrays and sets that the actions reach into at a computed place, each with that place.
fn accesses(graph: &Graph, actions: &[Action]) -> Vec<(NodeId, NodeId)> {
    let roots = actions.iter().flat_map(|action| {
        action
            .updates
            .iter()
            .map(|update| update.1)
            .chain([action.guard])
    });
    let nodes = graph.cone(roots).into_iter().map(|id| &graph[id]);
    let accesses = nodes
        .filter(|node| matches!(node.op, Op::Read | Op::Write | Op::Bit | Op::Shl))
        .map(|node| (node.args[0], node.args[1]));
    accesses
        .filter(|&(_, index)| graph.mentions(index, STORED))
        .collect()
}

/// Adds `factor` times the number to a sum of terms that are not sums.
fn add_terms(
    graph: &mut Graph,
    number: NodeId,
    factor: i128,
    sum: &mut BTreeMap<NodeId, i128>,
    effort: &mut usize,
) {
    *effort = effort.saturating_sub(1);
    let node = graph[number].clone();
    let scaled = graph.operands(number, &Op::Mul).and_then(|[base, by]| {
        Some((
            base,
            i128::from(i32::try_from(graph.as_int(by)?.checked_mul(factor)?).ok()?),
        ))
    });
    match (node.op, scaled) {
        (Op::Add, _) if *effort > 0 => node
            .args
            .into_iter()
            .for_each(|term| add_terms(graph, term, factor, sum, effort)),
        (Op::Count, _) => node
            .args
            .into_iter()
            .for_each(|formula| *sum.entry(graph.count([formula])).or_default() += factor),
        (_, Some((base, factor))) => add_terms(graph, base, factor, sum, effort),
        _ => *sum.entry(number).or_default() += factor,
    }
}

struct Prover<'a, 'system> {
    system: &'a mut System<'system>,
    /// For each value of the indices: puts that in, and new inputs for the other cells of the state.
    positions: Vec<Rewriter>,
}

impl<'a, 'system> Prover<'a, 'system> {
    fn new(system: &'a mut System<'system>, accesses: &[(NodeId, NodeId)]) -> Self {
        let stored: Vec<VarId> = system.problem.stored().collect();
        let graph = &mut system.problem.graph;
        let indices = graph.support(accesses.iter().map(|access| access.1));
        let mut positions = vec![Rewriter::new(STORED)];
        for var in stored {
            let (node, unknown) = (
                graph.var(var),
                Var {
                    role: Role::Input,
                    ..graph[var].clone()
                },
            );
            let is_index = unknown.sort == Sort::Int
                && indices.contains(&var)
                && (positions.len() as f64).log2() + entropy(graph, var) <= MOST_INDEX_BITS;
            let values = match is_index {
                true => (unknown.range.lo..=unknown.range.hi)
                    .map(|value| graph.int(value))
                    .collect(),
                false => vec![in_cells(graph, &unknown, false, &mut Vec::new())],
            };
            let with = |(mut position, value): (Rewriter, NodeId)| {
                position.replace(node, value);
                position
            };
            positions = positions
                .into_iter()
                .flat_map(|position| {
                    std::iter::repeat_n(position, values.len()).zip(values.iter().copied())
                })
                .map(with)
                .collect();
        }
        Self { system, positions }
    }

    /// State formulas that hold in every reachable state.
    fn invariants(
        &mut self,
        actions: &[Action],
        accesses: &[(NodeId, NodeId)],
    ) -> Result<Vec<NodeId>, Stop> {
        let mut facts = self.system.problem.invariants.clone();
        let Some(first) = self.first_state(NodeId::TRUE)? else {
            return Ok(facts);
        };
        let first = self
            .system
            .layout
            .decode(self.system.problem.stored(), &first);
        let graph = &mut self.system.problem.graph;
        let mut guesses = Vec::new();
        for &(whole, index) in accesses {
            for var in graph
                .support([whole])
                .into_iter()
                .filter(|var| first.contains_key(var))
            {
                let whole = graph.var(var);
                let cell = match graph[var].sort {
                    Sort::Array { .. } => graph.read(whole, index),
                    Sort::Bits(_) => graph.bit(whole, index),
                    _ => continue,
                };
                let value = Interpreter::new(graph, [&first])
                    .value(cell)
                    .filter(|_| !graph.mentions(cell, Mentions::INPUT));
                guesses.extend(
                    value
                        .and_then(|value| graph.literal(&value, graph[cell].sort))
                        .map(|value| graph.eq(cell, value)),
                );
            }
        }
        guesses.sort_unstable();
        guesses.dedup();
        for guess in guesses.into_iter().take(MOST_GUESSES) {
            let graph = &mut self.system.problem.graph;
            let (fails, zero) = (graph.not(guess), graph.int(0));
            let kept = actions.iter().map(|action| {
                let fails = after(graph, action, fails);
                Claim {
                    given: graph.and(facts.iter().copied().chain([guess, action.guard])),
                    larger: graph.count([fails]),
                    smaller: zero,
                    by: 0,
                }
            });
            let kept: Vec<Claim> = kept.collect();
            if self.proves(&kept)? && self.first_state(fails)?.is_none() {
                facts.push(guess);
            }
        }
        Ok(facts)
    }

    fn first_state(&mut self, also: NodeId) -> Result<Option<Vec<u64>>, Stop> {
        let system = &mut *self.system;
        system.first_states(also)?.runner(system.watch).find(
            &system.nothing(),
            system.width(),
            |_| true,
        )
    }

    fn proves(&mut self, claims: &[Claim]) -> Result<bool, Stop> {
        let watch = self.system.watch;
        let graph = &mut self.system.problem.graph;
        let (mut splitter, mut unpacker) = (
            Splitter::new(false, watch),
            Unpacker::new(Mentions::INPUT, false),
        );
        let mut refutations = Vec::new();
        for claim in claims {
            for position in &mut self.positions {
                let [given, larger, smaller] =
                    [claim.given, claim.larger, claim.smaller].map(|id| {
                        let placed = position.apply(graph, id);
                        unpacker.apply(graph, placed)
                    });
                let (mut sum, mut effort) = (BTreeMap::new(), 100_000);
                add_terms(graph, larger, 1, &mut sum, &mut effort);
                add_terms(graph, smaller, -1, &mut sum, &mut effort);
                let terms: Vec<NodeId> = sum
                    .into_iter()
                    .map(|(term, factor)| graph.scale(term, factor))
                    .collect();
                let (excess, allowed) = (graph.add(terms), graph.int(claim.by));
                let broken = graph.lt(allowed, excess);
                // Assuming less is sound, and leaves fewer cells to try.
                let (cells, mut tests) = (graph.inputs([broken]), graph.conjuncts(given));
                tests.retain(|&test| graph.inputs([test]).iter().all(|cell| cells.contains(cell)));
                tests.push(broken);
                for case in splitter.split(
                    graph,
                    Case {
                        tests,
                        outputs: Vec::new(),
                        significant: 0,
                    },
                )? {
                    let bits: f64 = graph
                        .inputs(case.tests.iter().copied())
                        .into_iter()
                        .map(|cell| entropy(graph, cell))
                        .sum();
                    if case.tests.is_empty() || bits > MOST_CELL_BITS {
                        return Ok(false);
                    }
                    refutations.push(Rule::new(graph.and(case.tests), Vec::new()));
                }
            }
        }
        let search = self.system.kernel(
            refutations,
            Records {
                width: 1,
                ..Records::default()
            },
        )?;
        Ok(search
            .runner(watch)
            .find(&self.system.nothing(), 1, |_| true)?
            .is_none())
    }
}
