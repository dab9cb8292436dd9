//! The reachable states and all the steps between them, for the searches that go over them more than once.

use std::ops::Range;

use invar_backend::Stop;
use invar_ir::NodeId;

use crate::machine::Runner;
use crate::positions::Stepper;
use crate::store::Index;
use crate::system::{FAULTS, System};
use crate::trace::Path;
use crate::watch::{Lease, Watch};

/// States are numbered in breadth-first order.
pub type Node = u32;
pub type Edge = usize;

/// Stands for no node, rank or component.
pub const NONE: u32 = u32::MAX;

/// Searches of a graph need about this many more bytes for each state and for each step.
const WORKING_BYTES: (usize, usize) = (48, 4);
const CHUNK_STATES: usize = 1 << 12;

pub struct StateGraph<'a> {
    pub states: Index<'a>,
    /// How many of the states are first states.
    pub roots: usize,
    /// Where each expanded state's edges start, and where the last one's end.
    starts: Vec<Edge>,
    targets: Vec<Node>,
    /// For each edge, the number of its marks. Bits `2i` and `2i + 1` are the `when` and the `then`
    /// of a fairness condition. It is empty if there is no condition.
    marked: Vec<u32>,
    marks: Index<'a>,
    pub mark_width: usize,
    width: usize,
    stepper: &'a Stepper,
    /// One for each thread.
    runners: Vec<Runner<'a>>,
    lease: Lease<'a>,
    pub watch: &'a Watch<'a>,
}

/// The kernel that [`StateGraph::new`] needs.
pub fn fair_edges(system: &mut System) -> Result<Stepper, Stop> {
    system.set_marks(
        system
            .problem
            .fairness
            .iter()
            .flat_map(|fairness| [fairness.when, fairness.then])
            .collect(),
    );
    system.edges()
}

impl<'a> StateGraph<'a> {
    /// The first states, with no steps yet.
    pub fn new<'system: 'a>(
        system: &mut System<'system>,
        stepper: &'a Stepper,
    ) -> Result<Self, Stop> {
        let (watch, width, mark_width) = (system.watch, system.width(), system.mark_width());
        let mut states = Index::new(width, watch)?;
        system
            .first_states(NodeId::TRUE)?
            .runner(watch)
            .run(&system.nothing(), &mut |first| {
                states.insert(first, width, 0, |_| ()).map(|()| true)
            })?;
        watch.add_states(states.len());
        Ok(Self {
            roots: states.len(),
            states,
            starts: vec![0],
            targets: Vec::new(),
            marked: Vec::new(),
            marks: Index::new(mark_width, watch)?,
            mark_width,
            width,
            runners: (0..watch.context.settings.threads.max(1))
                .map(|_| stepper.machine.runner(watch))
                .collect(),
            stepper,
            lease: Lease::new(watch),
            watch,
        })
    }

    pub fn len(&self) -> usize {
        self.states.len()
    }

    pub fn edge_count(&self) -> usize {
        self.targets.len()
    }

    fn expanded(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn is_complete(&self) -> bool {
        self.expanded() == self.len()
    }

    pub fn faults(&self) -> u64 {
        self.runners.iter().map(|runner| runner.tally(FAULTS)).sum()
    }

    /// Adds the steps from all the states that it has so far.
    pub fn expand_layer(&mut self, system: &mut System) -> Result<(), Stop> {
        self.stepper.tune(system, self.len() as u64)?;
        let (end, width, mut runners) = (self.len(), self.width, std::mem::take(&mut self.runners));
        while self.expanded() < end {
            let from = self.expanded();
            let states = self.states.states()
                [from * width..end.min(from + CHUNK_STATES * runners.len()) * width]
                .to_vec();
            let chunks: Vec<&[u64]> = states.chunks(CHUNK_STATES * width).collect();
            // Other threads gather the steps of later chunks while this one adds those of the first.
            std::thread::scope(|scope| {
                let ((own, others), watch) = (runners.split_at_mut(1), self.watch);
                let gathering: Vec<_> = others
                    .iter_mut()
                    .zip(&chunks[1..])
                    .map(|(runner, chunk)| {
                        crate::spawn(scope, move || gather(runner, chunk, watch))
                    })
                    .collect();
                own[0].run(chunks[0], &mut |records| {
                    self.add_edges(from, records).map(|()| true)
                })?;
                for (at, thread) in (1..).zip(gathering) {
                    let stride = width + self.mark_width + 1;
                    crate::join(thread?)?
                        .0
                        .chunks(stride << 10)
                        .try_for_each(|records| {
                            self.add_edges(from + at * CHUNK_STATES, records)
                        })?;
                }
                Ok(())
            })?;
            self.starts
                .resize(from + states.len() / width + 1, self.targets.len());
        }
        self.runners = runners;
        self.watch.add_states(self.len() - end);
        Ok(())
    }

    /// The records' positions count from the state `from`.
    fn add_edges(&mut self, from: usize, records: &[u64]) -> Result<(), Stop> {
        let stride = self.width + self.mark_width + 1;
        for (edge, record) in (self.targets.len()..).zip(records.chunks_exact(stride)) {
            self.starts
                .resize(from + record[stride - 1] as usize + 1, edge);
        }
        self.states
            .insert(records, stride, 0, |node| self.targets.push(node))?;
        if self.mark_width > 0 {
            self.marks
                .insert(records, stride, self.width, |marks| self.marked.push(marks))?;
        }
        self.lease.resize(
            (8 + WORKING_BYTES.0) * self.len()
                + (4 + WORKING_BYTES.1) * self.targets.len()
                + 4 * self.marked.len(),
        )
    }

    /// None for a state that is not expanded.
    pub fn edges(&self, node: Node) -> Range<Edge> {
        self.starts
            .get(node as usize + 1)
            .map_or(0..0, |&end| self.starts[node as usize]..end)
    }

    pub fn target(&self, edge: Edge) -> Node {
        self.targets[edge]
    }

    pub fn marks(&self, edge: Edge) -> &[u64] {
        if self.mark_width == 0 {
            &[]
        } else {
            self.marks.get(self.marked[edge])
        }
    }

    pub fn path(&self, walk: &Walk) -> Path {
        let step = |&edge: &Edge| [self.states.get(self.target(edge)), self.marks(edge)].concat();
        Path {
            first: self.states.get(walk.first).to_vec(),
            steps: walk.edges.iter().map(step).collect(),
            loop_to: walk.loop_to,
        }
    }
}

fn gather<'a>(
    runner: &mut Runner,
    states: &[u64],
    watch: &'a Watch<'a>,
) -> Result<(Vec<u64>, Lease<'a>), Stop> {
    let (mut all, mut lease) = (Vec::new(), Lease::new(watch));
    runner.run(states, &mut |records| {
        all.extend_from_slice(records);
        lease.resize(8 * all.len()).map(|()| true)
    })?;
    Ok((all, lease))
}

/// A path in a graph.
#[derive(Clone, Debug)]
pub struct Walk {
    pub first: Node,
    pub edges: Vec<Edge>,
    /// How many edges come before the loop.
    pub loop_to: Option<usize>,
}

impl Walk {
    pub fn at(first: Node) -> Self {
        Self {
            first,
            edges: Vec::new(),
            loop_to: None,
        }
    }

    pub fn last(&self, graph: &StateGraph) -> Node {
        self.edges
            .last()
            .map_or(self.first, |&edge| graph.target(edge))
    }

    /// Goes on with a walk from its last node.
    pub fn then(mut self, rest: Walk) -> Self {
        self.loop_to = rest.loop_to.map(|before| self.edges.len() + before);
        self.edges.extend(rest.edges);
        self
    }
}

/// A breadth-first search that can be run many times, each at the cost of what it visits.
pub struct Sweep {
    /// Each visited node, with the position of its parent and the edge from there.
    pub visits: Vec<Visit>,
    is_visited: Vec<bool>,
}

#[derive(Clone, Copy)]
pub struct Visit {
    pub node: Node,
    pub depth: u32,
    parent: u32,
    edge: Edge,
}

impl Sweep {
    pub fn new(graph: &StateGraph) -> Self {
        Self {
            visits: Vec::new(),
            is_visited: vec![false; graph.len()],
        }
    }

    /// Visits nodes along the edges that it may `follow` until it takes one that `ends` the walk.
    pub fn run(
        &mut self,
        graph: &StateGraph,
        roots: &[Node],
        follow: impl Fn(Edge) -> bool,
        ends: impl Fn(Edge) -> bool,
    ) -> Result<Option<Walk>, Stop> {
        self.visits
            .drain(..)
            .for_each(|visit| self.is_visited[visit.node as usize] = false);
        roots
            .iter()
            .for_each(|&node| self.is_visited[node as usize] = true);
        self.visits.extend(roots.iter().map(|&node| Visit {
            node,
            depth: 0,
            parent: NONE,
            edge: 0,
        }));
        let mut at = 0;
        while let Some(&Visit { node, depth, .. }) = self.visits.get(at) {
            graph.watch.check_at(at)?;
            for edge in graph.edges(node).filter(|&edge| follow(edge)) {
                if ends(edge) {
                    let mut walk = self.walk_to(at);
                    walk.edges.push(edge);
                    return Ok(Some(walk));
                }
                let node = graph.target(edge);
                if !std::mem::replace(&mut self.is_visited[node as usize], true) {
                    self.visits.push(Visit {
                        node,
                        depth: depth + 1,
                        parent: at as u32,
                        edge,
                    });
                }
            }
            at += 1;
        }
        Ok(None)
    }

    /// A shortest walk to a node that is `wanted`.
    pub fn nearest(
        &mut self,
        graph: &StateGraph,
        roots: &[Node],
        follow: impl Fn(Edge) -> bool,
        wanted: impl Fn(Node) -> bool,
    ) -> Result<Option<Walk>, Stop> {
        match roots.iter().find(|&&root| wanted(root)) {
            Some(&root) => Ok(Some(Walk::at(root))),
            None => self.run(graph, roots, follow, |edge| wanted(graph.target(edge))),
        }
    }

    /// The walk to the node that was visited at this position.
    pub fn walk_to(&self, position: usize) -> Walk {
        let mut visits: Vec<&Visit> = std::iter::successors(self.visits.get(position), |visit| {
            self.visits.get(visit.parent as usize)
        })
        .collect();
        let first = visits.pop().map_or(NONE, |visit| visit.node);
        Walk {
            first,
            edges: visits.iter().rev().map(|visit| visit.edge).collect(),
            loop_to: None,
        }
    }
}
