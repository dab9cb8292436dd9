//! The strongly connected parts of a graph in which a run can stay fairly.
//!
//! Tarjan's algorithm finds the components. One that has a `when` step but no `then` step of some
//! condition loses its `when` steps and is split again (Emerson and Lei). Every fair cycle lies
//! within one of the components that are left.

use invar_backend::Stop;

use super::graph::{Edge, NONE, Node, StateGraph};

/// The bits of a word of marks that stand for a `when`.
pub const WHEN: u64 = 0x5555_5555_5555_5555;

/// The `when` bits without their `then`.
pub fn unanswered(marks: u64) -> u64 {
    marks & WHEN & !(marks >> 1)
}

pub struct FairComponents {
    /// The component of each node.
    of: Vec<u32>,
    /// For each component, the marks that bar an edge from it.
    barred: Vec<Vec<u64>>,
    /// For each component, the `then` marks that make any cycle in it fair.
    needed: Vec<Vec<u64>>,
}

fn is_clear(marks: &[u64], barred: &[u64]) -> bool {
    marks
        .iter()
        .zip(barred)
        .all(|(marks, barred)| marks & barred == 0)
}

impl FairComponents {
    /// Among the nodes that are `allowed`.
    pub fn new(graph: &StateGraph, allowed: impl Fn(Node) -> bool) -> Result<Self, Stop> {
        let mut fair = Self {
            of: vec![NONE; graph.len()],
            barred: Vec::new(),
            needed: Vec::new(),
        };
        let mut tarjan = Tarjan {
            order: vec![DONE; graph.len()],
            ..Tarjan::default()
        };
        let mut pending = vec![(
            (0..graph.len() as Node)
                .filter(|&node| allowed(node))
                .collect::<Vec<_>>(),
            vec![0; graph.mark_width],
        )];
        while let Some((nodes, barred)) = pending.pop() {
            tarjan.run(graph, &nodes, &barred, |members, inner| {
                let (mut somewhere, mut everywhere) =
                    (vec![0; barred.len()], vec![u64::MAX; barred.len()]);
                for edge in inner.take(if barred.is_empty() { 0 } else { usize::MAX }) {
                    for ((somewhere, everywhere), marks) in somewhere
                        .iter_mut()
                        .zip(&mut everywhere)
                        .zip(graph.marks(edge))
                    {
                        (*somewhere, *everywhere) = (*somewhere | marks, *everywhere & marks);
                    }
                }
                let unfair: Vec<u64> = somewhere.iter().map(|&marks| unanswered(marks)).collect();
                if unfair.iter().all(|&marks| marks == 0) {
                    members
                        .iter()
                        .for_each(|&node| fair.of[node as usize] = fair.barred.len() as u32);
                    fair.barred.push(barred.clone());
                    fair.needed
                        .push(somewhere.iter().map(|marks| (marks & WHEN) << 1).collect());
                } else if is_clear(&everywhere, &unfair) {
                    pending.push((
                        members.to_vec(),
                        barred
                            .iter()
                            .zip(unfair)
                            .map(|(old, new)| old | new)
                            .collect(),
                    ));
                }
            })?;
        }
        Ok(fair)
    }

    pub fn is_empty(&self) -> bool {
        self.barred.is_empty()
    }

    pub fn contains(&self, node: Node) -> bool {
        self.of[node as usize] != NONE
    }

    /// Whether an edge that leaves some node of `member`'s component is part of it.
    pub fn keeps(&self, graph: &StateGraph, member: Node, edge: Edge) -> bool {
        let component = self.of[member as usize];
        self.of[graph.target(edge) as usize] == component
            && is_clear(graph.marks(edge), &self.barred[component as usize])
    }

    pub fn needed(&self, member: Node) -> &[u64] {
        &self.needed[self.of[member as usize] as usize]
    }
}

const UNSEEN: u32 = 0;
/// The order of a node that is in a finished component, or outside the search.
const DONE: u32 = u32::MAX;

#[derive(Default)]
struct Tarjan {
    /// For a node on the stack, its position there from 1.
    order: Vec<u32>,
    stack: Vec<Node>,
    /// The nodes being searched, each with its edges to go and the least order that it reaches.
    calls: Vec<(Node, std::ops::Range<Edge>, u32)>,
    steps: usize,
}

impl Tarjan {
    /// Tells the members and the inner edges of each component that has a cycle.
    fn run(
        &mut self,
        graph: &StateGraph,
        nodes: &[Node],
        barred: &[u64],
        mut found: impl FnMut(&[Node], &mut dyn Iterator<Item = Edge>),
    ) -> Result<(), Stop> {
        nodes
            .iter()
            .for_each(|&node| self.order[node as usize] = UNSEEN);
        for &root in nodes {
            if self.order[root as usize] == UNSEEN {
                self.enter(graph, root);
            }
            while let Some((node, edges, low)) = self.calls.last_mut() {
                self.steps += 1;
                graph.watch.check_at(self.steps)?;
                let mut targets = edges
                    .filter(|&edge| is_clear(graph.marks(edge), barred))
                    .map(|edge| graph.target(edge));
                let unseen = targets.find(|&target| {
                    let order = self.order[target as usize];
                    *low = (*low).min(if order == UNSEEN { DONE } else { order });
                    order == UNSEEN
                });
                if let Some(target) = unseen {
                    self.enter(graph, target);
                    continue;
                }
                let (own, low) = (self.order[*node as usize], *low);
                self.calls.pop();
                if let Some(caller) = self.calls.last_mut().filter(|_| low < own) {
                    caller.2 = caller.2.min(low);
                    continue;
                }
                let members = &self.stack[own as usize - 1..];
                // A node that reaches not even itself is on no cycle.
                if low == own {
                    let is_inner = |&edge: &Edge| {
                        self.order[graph.target(edge) as usize] != DONE
                            && is_clear(graph.marks(edge), barred)
                    };
                    found(
                        members,
                        &mut members
                            .iter()
                            .flat_map(|&member| graph.edges(member))
                            .filter(is_inner),
                    );
                }
                self.stack
                    .drain(own as usize - 1..)
                    .for_each(|member| self.order[member as usize] = DONE);
            }
        }
        Ok(())
    }

    fn enter(&mut self, graph: &StateGraph, node: Node) {
        self.stack.push(node);
        self.order[node as usize] = self.stack.len() as u32;
        self.calls.push((node, graph.edges(node), DONE));
    }
}
