//! The part of the state graph that has been explored, and its fair cycles.

use std::ops::ControlFlow::Continue;
use std::rc::Rc;

use indexmap::IndexMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::env::Meaning;
use super::path::{Move, Snapshot};
use super::rel::Rel;
use super::step::Outcome;
use super::{Eval, Evaluator};
use crate::model::Fairness;

/// A state's number in the [`Graph`].
pub type Node = usize;
pub type Edges = Rc<[(Move, Node)]>;
/// A state, with its edges once they are known.
type Visited = (Rc<Snapshot>, Option<Edges>);

/// The states met so far for one choice of the unchanging values.
#[derive(Default)]
pub struct Graph {
    rigid: u64,
    nodes: IndexMap<Vec<Option<Rel>>, Visited, FxBuildHasher>,
    /// Where each `can`, `must` or `force` is known to reach its goal, or not to.
    pub labels: FxHashMap<Meaning, FxHashMap<Node, bool>>,
    live: FxHashMap<Node, bool>,
}

impl Evaluator<'_> {
    pub(super) fn node(&self, state: &Rc<Snapshot>) -> Node {
        let mut graph = self.graph.borrow_mut();
        if graph.rigid != state.rigid {
            *graph = Graph {
                rigid: state.rigid,
                ..Graph::default()
            };
        }
        let entry = graph.nodes.entry(self.variable_values(state));
        let node = entry.index();
        entry.or_insert_with(|| (state.clone(), None));
        node
    }

    pub(super) fn state_of(&self, node: Node) -> Rc<Snapshot> {
        self.graph.borrow().nodes[node].0.clone()
    }

    /// The steps from a state. A deadlock stutters, unless that breaks a fact.
    pub(super) fn edges(&self, node: Node) -> Eval<Edges> {
        self.tick(1)?;
        if let Some(edges) = &self.graph.borrow().nodes[node].1 {
            return Ok(edges.clone());
        }
        let (mut edges, mut is_deadlock) = (Vec::new(), self.has_transitions);
        let _ = self.each_step(&self.state_of(node), &mut |step, outcome| {
            is_deadlock = false;
            if let Outcome::State(next) = outcome
                && self.may_choose(&self.state_of(node), step, &next)?
            {
                edges.push((step.clone(), self.node(&next)));
            }
            Ok(Continue(()))
        })?;
        if is_deadlock && self.may_repeat(node)? {
            edges.push((Move::Stutter, node));
        }
        Ok(self.graph.borrow_mut().nodes[node]
            .1
            .insert(edges.into())
            .clone())
    }

    fn may_repeat(&self, node: Node) -> Eval<bool> {
        let state = self.state_of(node);
        let rules = self.rules(&state)?;
        let path = self.finite_path(vec![state.clone(); 2], vec![Move::Stutter]);
        Ok(self.none_broken(&rules.every_step, &path, 0)?
            && self.may_choose(&state, &Move::Stutter, &state)?)
    }

    pub(super) fn reachable(&self, from: Node) -> Eval<Vec<Node>> {
        let (mut seen, mut found) = (FxHashSet::from_iter([from]), vec![from]);
        let mut next = 0;
        while let Some(&node) = found.get(next) {
            found.extend(
                self.edges(node)?
                    .iter()
                    .map(|edge| edge.1)
                    .filter(|&to| seen.insert(to)),
            );
            next += 1;
        }
        Ok(found)
    }

    /// The nodes of `nodes` from which a path inside them leads to one of `targets`.
    pub(super) fn leading_to(&self, nodes: &[Node], targets: Vec<Node>) -> Eval<FxHashSet<Node>> {
        let mut sources: FxHashMap<Node, Vec<Node>> = FxHashMap::default();
        for &node in nodes {
            self.edges(node)?
                .iter()
                .for_each(|edge| sources.entry(edge.1).or_default().push(node));
        }
        let mut found = FxHashSet::from_iter(targets.iter().copied());
        let mut open = targets;
        while let Some(node) = open.pop() {
            open.extend(
                sources
                    .get(&node)
                    .into_iter()
                    .flatten()
                    .filter(|&&source| found.insert(source)),
            );
        }
        Ok(found)
    }

    /// Whether every path is sure to go on, if only by repeating a deadlock.
    pub(super) fn never_ends(&self, state: &Rc<Snapshot>) -> Eval<bool> {
        let rules = self.rules(state)?;
        Ok(self.has_transitions
            && rules.every_step.is_empty()
            && rules.every_choice.is_empty()
            && rules.others.is_empty())
    }

    /// Whether an infinite run starts here.
    pub(super) fn is_live(&self, node: Node) -> Eval<bool> {
        if self.never_ends(&self.state_of(node))? {
            return Ok(true);
        }
        if !self.graph.borrow().live.contains_key(&node) {
            let nodes = self.reachable(node)?;
            let live = self.leading_to(&nodes, self.on_fair_cycles(nodes.clone())?)?;
            self.graph
                .borrow_mut()
                .live
                .extend(nodes.iter().map(|node| (*node, live.contains(node))));
        }
        Ok(self.graph.borrow().live[&node])
    }

    pub(super) fn fairness_of(&self, step: &Move) -> Option<Fairness> {
        match step {
            Move::Transition(id, _) => self.model[*id].fairness,
            _ => None,
        }
    }

    /// The nodes that a fair run can keep coming back to without leaving `nodes`.
    pub(super) fn on_fair_cycles(&self, nodes: Vec<Node>) -> Eval<Vec<Node>> {
        let (mut fair, mut open) = (Vec::new(), vec![nodes]);
        while let Some(nodes) = open.pop() {
            for component in self.components(&nodes)? {
                let inside = FxHashSet::from_iter(component.iter().copied());
                let mut taken = FxHashSet::default();
                let mut enabled_in: FxHashMap<Move, FxHashSet<Node>> = FxHashMap::default();
                for &node in &component {
                    for (step, to) in self.edges(node)?.iter() {
                        enabled_in.entry(step.clone()).or_default().insert(node);
                        taken.extend(inside.contains(to).then(|| step.clone()));
                    }
                }
                let mut barred = FxHashSet::default();
                for (step, sources) in enabled_in
                    .into_iter()
                    .filter(|(step, _)| !taken.contains(step))
                {
                    match self.fairness_of(&step) {
                        Some(Fairness::Weak) if sources.len() < component.len() => {}
                        Some(_) => barred.extend(sources),
                        None => {}
                    }
                }
                if !barred.is_empty() {
                    open.push(
                        component
                            .into_iter()
                            .filter(|node| !barred.contains(node))
                            .collect(),
                    );
                } else if !taken.is_empty() {
                    fair.extend(component);
                }
            }
        }
        Ok(fair)
    }

    /// The strongly connected components of the graph on `nodes`.
    fn components(&self, nodes: &[Node]) -> Eval<Vec<Vec<Node>>> {
        let mut graph = DiGraph::<Node, ()>::new();
        let index: FxHashMap<_, _> = nodes
            .iter()
            .map(|&node| (node, graph.add_node(node)))
            .collect();
        for node in nodes {
            graph.extend_with_edges(
                self.edges(*node)?
                    .iter()
                    .filter_map(|(_, to)| Some((index[node], *index.get(to)?))),
            );
        }
        Ok(kosaraju_scc(&graph)
            .iter()
            .map(|component| component.iter().map(|&member| graph[member]).collect())
            .collect())
    }
}
