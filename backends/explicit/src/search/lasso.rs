//! Fair lassos: some short one, or the shortest.

use invar_backend::Stop;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::components::{FairComponents, WHEN, unanswered};
use super::graph::{Edge, Node, StateGraph, Sweep, Walk};
use crate::trace::lost_step;
use crate::watch::Lease;

type Marks = SmallVec<u64, 2>;

pub struct Lassos<'a> {
    graph: &'a StateGraph<'a>,
    fair: &'a FairComponents,
    sweep: Sweep,
}

impl<'a> Lassos<'a> {
    pub fn new(graph: &'a StateGraph<'a>, fair: &'a FairComponents) -> Self {
        Self {
            graph,
            fair,
            sweep: Sweep::new(graph),
        }
    }

    /// Goes through nodes that are `allowed` to the nearest fair component, and there always to the
    /// nearest step that the loop still needs.
    pub fn greedy(
        &mut self,
        roots: &[Node],
        allowed: impl Fn(Node) -> bool,
    ) -> Result<Option<Walk>, Stop> {
        let (graph, fair) = (self.graph, self.fair);
        if fair.is_empty() {
            return Ok(None);
        }
        let Some(mut walk) = self.sweep.nearest(
            graph,
            roots,
            |edge| allowed(graph.target(edge)),
            |node| fair.contains(node),
        )?
        else {
            return Ok(None);
        };
        let (entry, stem) = (walk.last(graph), walk.edges.len());
        let mut needed = fair.needed(entry).to_vec();
        loop {
            let is_content = needed.iter().all(|&marks| marks == 0);
            if is_content && walk.edges.len() > stem && walk.last(graph) == entry {
                return Ok(Some(Walk {
                    loop_to: Some(stem),
                    ..walk
                }));
            }
            let ends = |edge: Edge| {
                if is_content {
                    graph.target(edge) == entry
                } else {
                    graph
                        .marks(edge)
                        .iter()
                        .zip(&needed)
                        .any(|(marks, needed)| marks & needed != 0)
                }
            };
            let leg = self
                .sweep
                .run(
                    graph,
                    &[walk.last(graph)],
                    |edge| fair.keeps(graph, entry, edge),
                    ends,
                )?
                .ok_or_else(lost_step)?;
            for &edge in &leg.edges {
                needed
                    .iter_mut()
                    .zip(graph.marks(edge))
                    .for_each(|(needed, marks)| *needed &= !marks);
            }
            walk = walk.then(leg);
        }
    }

    /// The shortest lasso of at most `most` steps, or any of at most `enough`. If it uses up its
    /// `effort`, in edges followed, it gives the best so far.
    pub fn shortest(
        &mut self,
        roots: &[Node],
        enough: u64,
        mut most: u64,
        mut effort: u64,
    ) -> Result<Option<Walk>, Stop> {
        self.sweep.run(self.graph, roots, |_| true, |_| false)?;
        // A lasso is entered best at the first of its loop's nodes, so no later search needs that node.
        let (mut best, mut entered) = (None, FxHashSet::default());
        for (position, visit) in self
            .sweep
            .visits
            .iter()
            .enumerate()
            .filter(|(_, visit)| self.fair.contains(visit.node))
        {
            let stem = u64::from(visit.depth);
            if stem >= most || effort == 0 {
                break;
            }
            if let Some(edges) =
                self.shortest_cycle(visit.node, most - stem, &entered, &mut effort)?
            {
                most = stem + edges.len() as u64 - 1;
                best = Some(self.sweep.walk_to(position).then(Walk {
                    first: visit.node,
                    edges,
                    loop_to: Some(0),
                }));
                if most < enough {
                    break;
                }
            }
            entered.insert(visit.node);
        }
        Ok(best)
    }

    /// Searches the pairs of a node and the marks gathered on the way to it.
    fn shortest_cycle(
        &self,
        entry: Node,
        most: u64,
        excluded: &FxHashSet<Node>,
        effort: &mut u64,
    ) -> Result<Option<Vec<Edge>>, Stop> {
        struct Reached {
            node: Node,
            marks: Marks,
            steps: u64,
            by: Option<(usize, Edge)>,
        }
        let (graph, mut lease) = (self.graph, Lease::new(self.graph.watch));
        let mut queue = vec![Reached {
            node: entry,
            marks: smallvec::from_elem(0, graph.mark_width),
            steps: 0,
            by: None,
        }];
        let (mut seen, mut at) = (FxHashSet::default(), 0);
        while at < queue.len() && *effort > 0 {
            graph.watch.check_at(at)?;
            lease.resize(3 * size_of_val(&queue[..]))?;
            for edge in graph
                .edges(queue[at].node)
                .filter(|&edge| self.fair.keeps(graph, entry, edge))
            {
                *effort = effort.saturating_sub(1);
                let (node, steps) = (graph.target(edge), queue[at].steps + 1);
                let joined = queue[at]
                    .marks
                    .iter()
                    .zip(graph.marks(edge))
                    .map(|(old, new)| old | new);
                let marks: Marks = joined
                    .map(|marks| marks & !WHEN | unanswered(marks))
                    .collect();
                if node == entry && marks.iter().all(|marks| marks & WHEN == 0) {
                    let mut edges: Vec<Edge> =
                        std::iter::successors(Some((at, edge)), |&(at, _)| queue[at].by)
                            .map(|by| by.1)
                            .collect();
                    edges.reverse();
                    return Ok(Some(edges));
                }
                if steps < most && !excluded.contains(&node) && seen.insert((node, marks.clone())) {
                    queue.push(Reached {
                        node,
                        marks,
                        steps,
                        by: Some((at, edge)),
                    });
                }
            }
            at += 1;
        }
        Ok(None)
    }
}
