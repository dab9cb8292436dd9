//! Specialises rules for each value of a position variable, such as a player's cell. All that the
//! position decides is then folded away, and one jump picks the rules that are left.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use invar_backend::Stop;
use invar_ir::{Graph, Mentions, NodeId, Op, Rewriter, Sort, VarId};

use crate::kernel::{Records, Rule};
use crate::machine::{Compile, Machine};
use crate::system::System;
use crate::watch::Watch;

const STORED: Mentions = Mentions::CONSTANT.with(Mentions::STATE);
const MOST_VALUES: u128 = 1024;
const MOST_CANDIDATES: usize = 32;
/// The jump costs about as much as this many nodes.
const JUMP: usize = 40;
/// Rewriting and compiling a node takes as long as running it for this many states.
const STATES_THAT_PAY: u64 = 500;
/// Of a larger program, each state runs only a part.
const NODES_RUN_FOR_A_STATE: usize = 4000;

/// The kernel for a system's steps. It starts plain, and is specialised once a search has shown
/// that it is long enough to pay for that.
pub struct Stepper {
    pub machine: Machine,
    rules: Vec<Rule>,
    records: Records,
    /// It is specialised when this many states are known.
    due: AtomicU64,
}

impl Stepper {
    pub fn new(system: &mut System, rules: Vec<Rule>, records: Records) -> Result<Self, Stop> {
        let due = states_that_pay(&system.problem.graph, &rules).map_or(u64::MAX, |states| {
            if system.compile == Compile::Always {
                0
            } else {
                states
            }
        });
        Ok(Self {
            machine: system.kernel(rules.clone(), records)?,
            rules,
            records,
            due: due.into(),
        })
    }

    /// Runners change to the specialised kernel by themselves.
    pub fn tune(&self, system: &mut System, states: u64) -> Result<(), Stop> {
        if states >= self.due.load(Relaxed) && !self.machine.is_sliced() {
            self.due.store(u64::MAX, Relaxed);
            if let Some(rules) =
                specialised(&mut system.problem.graph, self.rules.clone(), system.watch)?
            {
                self.machine.supersede(system.kernel(rules, self.records)?);
            }
        }
        Ok(())
    }
}

fn cone<'a>(graph: &Graph, rules: impl IntoIterator<Item = &'a Rule>) -> Vec<NodeId> {
    graph.cone_until(rules.into_iter().flat_map(Rule::roots), |id| {
        graph.is_literal(id)
    })
}

/// The small numbers of the state that several nodes use, the most used first.
fn candidates(graph: &Graph, cone: &[NodeId]) -> Vec<VarId> {
    let mut uses: BTreeMap<VarId, usize> = BTreeMap::new();
    for &arg in cone.iter().flat_map(|&id| &graph[id].args) {
        if let (&Op::Var(var), Sort::Int) = (&graph[arg].op, graph[arg].sort)
            && graph.mentions(arg, STORED)
            && (3..=MOST_VALUES).contains(&graph[arg].range.size())
        {
            *uses.entry(var).or_default() += 1;
        }
    }
    let mut vars: Vec<VarId> = uses
        .iter()
        .filter(|(_, uses)| **uses > 3)
        .map(|(&var, _)| var)
        .collect();
    vars.sort_by_key(|var| std::cmp::Reverse(uses[var]));
    vars.truncate(MOST_CANDIDATES);
    vars
}

/// How many states make it worth trying, if the rules have a position at all.
fn states_that_pay(graph: &Graph, rules: &[Rule]) -> Option<u64> {
    let cone = cone(graph, rules);
    let values = graph[*candidates(graph, &cone).first()?].range.size() as u64;
    Some(STATES_THAT_PAY * values.max(32) * cone.len().div_ceil(NODES_RUN_FOR_A_STATE) as u64)
}

/// Rules with the same records, if specialising any of them pays.
fn specialised(
    graph: &mut Graph,
    mut rules: Vec<Rule>,
    watch: &Watch,
) -> Result<Option<Vec<Rule>>, Stop> {
    const MOST_NODES: usize = 60_000;
    let mut special = Vec::new();
    for var in candidates(graph, &cone(graph, &rules)) {
        let (position, range) = (graph.var(var), graph[var].range);
        let mut readers = rustc_hash::FxHashSet::from_iter([position]);
        for id in cone(graph, &rules) {
            if graph[id].args.iter().any(|arg| readers.contains(arg)) {
                readers.insert(id);
            }
        }
        let reads = |rule: &Rule| rule.roots().any(|root| readers.contains(&root));
        let at = |graph: &mut Graph, value: i128| {
            let (mut rewriter, here) = (Rewriter::new(STORED), graph.is(position, value));
            rewriter.replace(position, graph.int(value));
            let placed = rules.iter().filter(|rule| reads(rule)).map(|rule| {
                let rule = rule.rewritten(graph, &mut rewriter);
                Rule {
                    guard: graph.and([here, rule.guard]),
                    ..rule
                }
            });
            watch.check().map(|()| {
                placed
                    .filter(|rule| rule.guard != NodeId::FALSE)
                    .collect::<Vec<Rule>>()
            })
        };
        let before = cone(graph, rules.iter().filter(|rule| reads(rule))).len();
        let mut after = 0;
        for third in 1..=2 {
            let sample = at(graph, range.lo + (range.hi - range.lo) * third / 3)?;
            after += cone(graph, &sample).len() / 2;
        }
        if after + JUMP < before
            && 2 * after < before
            && after * range.size() as usize <= MOST_NODES
        {
            for value in range.lo..=range.hi {
                special.extend(at(graph, value)?);
            }
            rules.retain(|rule| !reads(rule));
        }
    }
    Ok((!special.is_empty()).then(|| [special, rules].concat()))
}
