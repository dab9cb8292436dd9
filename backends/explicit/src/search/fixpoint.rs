//! Labels the states of the whole graph with each fixpoint in turn, in time linear in its edges, and
//! then finds a path to the goal. A state's rank, its distance from where a fixpoint starts to hold,
//! gives both the bounds on steps and the demonstrations.

use invar_backend::{Answer, Outcome, Stop};
use invar_ir::{Modality, NodeId, Reach, Witness};

use super::best_first::{self, Labels};
use super::components::FairComponents;
use super::graph::{NONE, Node, StateGraph, Sweep, Walk, fair_edges};
use super::lasso::Lassos;
use crate::layout::Layout;
use crate::system::{System, fault_reachable};
use crate::trace::{Path, Tracer, lost_step};
use crate::watch::Lease;

pub fn search(system: &mut System, reach: &Reach) -> Result<Answer, Stop> {
    let edges = fair_edges(system)?;
    let mut graph = StateGraph::new(system, &edges)?;
    for depth in 1.. {
        if graph.is_complete() {
            break;
        }
        graph.watch.set_depth(depth);
        graph.expand_layer(system)?;
    }
    let labelled = Labeller::new(system, &graph)?.label_all(system, reach)?;
    let faults = fault_reachable(graph.faults(), true);
    if reach.cost.is_some() || system.problem.query.projection.is_some() {
        return Ok(Answer {
            fault_reachable: faults,
            ..best_first::search(system, reach, None, Some(&labelled))?
        });
    }
    let roots: Vec<Node> = (0..graph.roots as Node).collect();
    let outcome = match Sweep::new(&graph).nearest(
        &graph,
        &roots,
        |_| true,
        |node| labelled.goal[node as usize],
    )? {
        None => Outcome::None { complete: true },
        Some(walk)
            if reach
                .length
                .max
                .is_some_and(|max| walk.edges.len() as u64 > max) =>
        {
            Outcome::None {
                complete: reach.bound_is_complete,
            }
        }
        Some(walk) => {
            let path = graph.path(&walk);
            Outcome::Found(labelled.demonstrated(labelled.tracer.witness(&path)?, &path)?)
        }
    };
    Ok(super::answer_after(outcome, graph.len() as u64, faults))
}

/// Where a fixpoint holds, and why.
enum Evidence {
    /// Some step leads to one of these states.
    Step(Vec<bool>),
    /// Each state's rank.
    Descent(Vec<u32>),
    /// A run can stay for ever among the states where the fixpoint holds.
    Lasso(FairComponents),
}

struct Labeller<'a> {
    graph: &'a StateGraph<'a>,
    /// For each node, where its predecessors start; and the predecessors, once for each edge.
    predecessors: (Vec<usize>, Vec<Node>),
    layout: Layout,
    /// The packed labels of each node.
    labels: Vec<u64>,
    /// Whether a fair run starts at each node, once that is needed.
    fair: Option<Vec<bool>>,
    lease: Lease<'a>,
}

impl<'a> Labeller<'a> {
    fn new(system: &System, graph: &'a StateGraph<'a>) -> Result<Self, Stop> {
        let layout = Layout::new(
            &system.problem.graph,
            system
                .problem
                .fixpoints
                .iter()
                .map(|fixpoint| fixpoint.label),
        )?;
        let mut starts = vec![0; graph.len() + 1];
        for edge in 0..graph.edge_count() {
            graph.watch.check_at(edge)?;
            starts[graph.target(edge) as usize] += 1;
        }
        (0..graph.len()).for_each(|node| starts[node + 1] += starts[node]);
        let mut sources = vec![0; graph.edge_count()];
        for node in 0..graph.len() as Node {
            graph.watch.check_at(node as usize)?;
            for edge in graph.edges(node) {
                let start = &mut starts[graph.target(edge) as usize];
                *start -= 1;
                sources[*start] = node;
            }
        }
        Ok(Self {
            graph,
            predecessors: (starts, sources),
            labels: vec![0; graph.len() * layout.width()],
            layout,
            fair: None,
            lease: Lease::new(graph.watch),
        })
    }

    fn label_all<'system: 'a>(
        mut self,
        system: &mut System<'system>,
        reach: &Reach,
    ) -> Result<Labelled<'a>, Stop> {
        let mut shown = Vec::new();
        for (index, fixpoint) in system.problem.fixpoints.clone().into_iter().enumerate() {
            self.lease
                .resize(8 * (self.labels.len() + self.graph.len() * (shown.len() + 1)))?;
            let (holds, evidence) = self.solve(system, fixpoint.modality)?;
            let field = self.layout[fixpoint.label];
            for (labels, &holds) in self
                .labels
                .chunks_exact_mut(self.layout.width())
                .zip(&holds)
            {
                labels[field.word] |= u64::from(holds) << field.shift;
            }
            shown.extend(
                reach
                    .demonstrate
                    .iter()
                    .position(|&wanted| wanted == index)
                    .map(|priority| (priority, holds, evidence)),
            );
        }
        shown.sort_by_key(|fixpoint| fixpoint.0);
        Ok(Labelled {
            graph: self.graph,
            tracer: Tracer::new(system)?,
            goal: self.truth(system, reach.goal)?,
            shown: shown
                .into_iter()
                .map(|(_, holds, evidence)| (holds, evidence))
                .collect(),
        })
    }

    /// Where a state formula holds.
    fn truth(&self, system: &mut System, formula: NodeId) -> Result<Vec<bool>, Stop> {
        const CHUNK: usize = 1 << 12;
        if let Some(everywhere) = system.problem.graph.as_bool(formula) {
            return Ok(vec![everywhere; self.graph.len()]);
        }
        let view = system.view(formula, &[], Some(&self.layout))?;
        let (mut viewer, mut truth, mut rows) = (
            view.viewer(self.graph.watch),
            vec![false; self.graph.len()],
            Vec::new(),
        );
        let mut labelled = self
            .graph
            .states
            .states()
            .chunks_exact(system.width())
            .zip(self.labels.chunks_exact(self.layout.width()));
        for truth in truth.chunks_mut(CHUNK) {
            rows.clear();
            labelled
                .by_ref()
                .take(CHUNK)
                .for_each(|(state, labels)| rows.extend(state.iter().chain(labels)));
            viewer.each(&rows, |at, _| {
                truth[at] = true;
                Ok(())
            })?;
        }
        Ok(truth)
    }

    /// Where the formula holds and a fair run starts.
    fn fairly(&mut self, system: &mut System, formula: NodeId) -> Result<Vec<bool>, Stop> {
        let graph = self.graph;
        if self.fair.is_none() {
            let runs_go_on = graph.mark_width == 0
                && (0..graph.len() as Node).all(|node| !graph.edges(node).is_empty());
            let everywhere = vec![true; graph.len()];
            self.fair = Some(if runs_go_on {
                everywhere
            } else {
                self.lasting(&everywhere)?.0
            });
        }
        Ok(self
            .truth(system, formula)?
            .into_iter()
            .zip(self.fair.iter().flatten())
            .map(|(holds, &fair)| holds && fair)
            .collect())
    }

    /// Where a fair run starts that stays among the `allowed` nodes.
    fn lasting(&self, allowed: &[bool]) -> Result<(Vec<bool>, Evidence), Stop> {
        let components = FairComponents::new(self.graph, |node| allowed[node as usize])?;
        let ranks = self.ranks(
            |node| components.contains(node),
            |node| if allowed[node as usize] { 1 } else { NONE },
        )?;
        Ok((ranked_within(&ranks, None), Evidence::Lasso(components)))
    }

    fn solve(
        &mut self,
        system: &mut System,
        modality: Modality,
    ) -> Result<(Vec<bool>, Evidence), Stop> {
        let graph = self.graph;
        Ok(match modality {
            Modality::Next(formula) => {
                let after = self.fairly(system, formula)?;
                let holds = (0..graph.len() as Node).map(|node| {
                    graph
                        .edges(node)
                        .any(|edge| after[graph.target(edge) as usize])
                });
                (holds.collect(), Evidence::Step(after))
            }
            Modality::Always(formula) => self.lasting(&self.truth(system, formula)?)?,
            Modality::Until { hold, goal, within } => {
                let (hold, goal) = (self.truth(system, hold)?, self.fairly(system, goal)?);
                let ranks = self.ranks(
                    |node| goal[node as usize],
                    |node| if hold[node as usize] { 1 } else { NONE },
                )?;
                (ranked_within(&ranks, within), Evidence::Descent(ranks))
            }
            Modality::Force { mine, goal, within } => {
                let (mine, goal) = (self.truth(system, mine)?, self.truth(system, goal)?);
                let ranks = self.ranks(
                    |node| goal[node as usize],
                    |node| {
                        if mine[node as usize] {
                            1
                        } else {
                            graph.edges(node).len() as u32
                        }
                    },
                )?;
                (ranked_within(&ranks, within), Evidence::Descent(ranks))
            }
        })
    }

    /// A goal has rank 0. Another node has one more than the last of the successors that it `needs`.
    fn ranks(
        &self,
        is_goal: impl Fn(Node) -> bool,
        needs: impl Fn(Node) -> u32,
    ) -> Result<Vec<u32>, Stop> {
        let (nodes, (starts, sources)) = (0..self.graph.len() as Node, &self.predecessors);
        let mut missing: Vec<u32> = nodes
            .clone()
            .map(|node| if is_goal(node) { 0 } else { needs(node) })
            .collect();
        let mut queue: Vec<Node> = nodes.filter(|&node| is_goal(node)).collect();
        let (mut ranks, mut at) = (vec![NONE; missing.len()], 0);
        queue.iter().for_each(|&node| ranks[node as usize] = 0);
        while let Some(&node) = queue.get(at) {
            self.graph.watch.check_at(at)?;
            for &source in &sources[starts[node as usize]..starts[node as usize + 1]] {
                let missing = &mut missing[source as usize];
                if *missing == 1 {
                    ranks[source as usize] = ranks[node as usize] + 1;
                    queue.push(source);
                }
                *missing = missing.saturating_sub(1);
            }
            at += 1;
        }
        Ok(ranks)
    }
}

fn ranked_within(ranks: &[u32], steps: Option<u64>) -> Vec<bool> {
    ranks
        .iter()
        .map(|&rank| rank != NONE && steps.is_none_or(|steps| u64::from(rank) <= steps))
        .collect()
}

struct Labelled<'a> {
    graph: &'a StateGraph<'a>,
    tracer: Tracer<'a>,
    goal: Vec<bool>,
    /// The fixpoints to demonstrate, in order of preference.
    shown: Vec<(Vec<bool>, Evidence)>,
}

impl Labelled<'_> {
    fn demonstration(&self, from: Node) -> Result<Option<Walk>, Stop> {
        let graph = self.graph;
        let Some((holds, evidence)) = self.shown.iter().find(|(holds, _)| holds[from as usize])
        else {
            return Ok(None);
        };
        let mut walk = Walk::at(from);
        match evidence {
            Evidence::Step(after) => walk.edges.extend(
                graph
                    .edges(from)
                    .find(|&edge| after[graph.target(edge) as usize]),
            ),
            Evidence::Lasso(components) => {
                return Lassos::new(graph, components).greedy(&[from], |node| holds[node as usize]);
            }
            Evidence::Descent(ranks) => {
                // Best play by either side lowers the rank by exactly one.
                for rank in (0..ranks[from as usize]).rev() {
                    let edge = graph
                        .edges(walk.last(graph))
                        .find(|&edge| ranks[graph.target(edge) as usize] == rank);
                    walk.edges.push(edge.ok_or_else(lost_step)?);
                }
            }
        }
        Ok(Some(walk))
    }
}

impl Labels for Labelled<'_> {
    fn is_goal(&self, state: &[u64]) -> bool {
        self.graph
            .states
            .find(state)
            .is_some_and(|node| self.goal[node as usize])
    }

    fn demonstrated(&self, mut witness: Witness, path: &Path) -> Result<Witness, Stop> {
        let last = &path.steps.last().unwrap_or(&path.first)[..path.first.len()];
        let Some(walk) = self.demonstration(self.graph.states.find(last).ok_or_else(lost_step)?)?
        else {
            return Ok(witness);
        };
        let rest = self.tracer.witness(&self.graph.path(&walk))?;
        let goal_at = witness.steps.len();
        witness.states.extend(rest.states.into_iter().skip(1));
        witness.steps.extend(rest.steps);
        Ok(Witness {
            goal_at: Some(goal_at),
            loop_to: rest.loop_to.map(|before| goal_at + before),
            ..witness
        })
    }
}
