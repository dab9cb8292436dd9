//! Answers queries for a fair lasso. The graph is searched each time that it has doubled, so a short
//! lasso is found long before a large graph is whole.

use invar_backend::{Answer, Outcome, Stop};
use invar_ir::{Length, NodeId};

use super::components::FairComponents;
use super::graph::{Node, StateGraph, Walk, fair_edges};
use super::lasso::Lassos;
use crate::store::Index;
use crate::system::{System, fault_reachable};
use crate::trace::Tracer;
use crate::watch::Lease;

/// Without a bound, this many edges are spent on finding a shorter lasso than the first.
const SHORTENING_EFFORT: u64 = 200_000;

pub fn search(system: &mut System, length: Length) -> Result<Answer, Stop> {
    if length.max.is_some_and(|max| max < length.min.max(1)) {
        return Ok(Outcome::None { complete: false }.into());
    }
    let edges = fair_edges(system)?;
    let mut graph = StateGraph::new(system, &edges)?;
    let enumerating = system.problem.query.projection.is_some();
    let roots: Vec<Node> = (0..graph.roots as Node).collect();
    // The graph holds every lasso of up to `layers` steps.
    let (mut layers, mut searched_edges) = (0, 0);
    loop {
        graph.expand_layer(system)?;
        layers += 1;
        graph.watch.set_depth(layers);
        let is_last = graph.is_complete() || length.max == Some(layers);
        if !is_last && (enumerating || graph.edge_count() < 3 * searched_edges) {
            continue;
        }
        searched_edges = graph.edge_count();
        let fair = FairComponents::new(&graph, |_| true)?;
        let mut finder = Finder {
            lassos: Lassos::new(&graph, &fair),
            length,
            is_cut: !graph.is_complete(),
        };
        if !is_last {
            finder.length.max = length.max.map(|_| layers.max(length.min));
        }
        let answer = |outcome: Outcome| {
            super::answer_after(
                outcome,
                graph.len() as u64,
                fault_reachable(graph.faults(), graph.is_complete()),
            )
        };
        if enumerating && !fair.is_empty() {
            let tracer = Tracer::new(system)?;
            for class in classes(system, &graph)? {
                if let Some(walk) = finder.find(&class, &graph)? {
                    super::offer(graph.watch, tracer.witness(&graph.path(&walk))?)?;
                }
            }
        } else if let Some(walk) = finder.find(&roots, &graph)? {
            return Ok(answer(Outcome::Found(
                Tracer::new(system)?.witness(&graph.path(&walk))?,
            )));
        }
        if is_last {
            return Ok(answer(Outcome::None {
                complete: !finder.is_cut,
            }));
        }
        graph.watch.set_checked(layers);
    }
}

struct Finder<'a> {
    lassos: Lassos<'a>,
    length: Length,
    /// Whether there may be a lasso that the bound has kept it from finding.
    is_cut: bool,
}

impl Finder<'_> {
    fn find(&mut self, roots: &[Node], graph: &StateGraph) -> Result<Option<Walk>, Stop> {
        let Some(first) = self.lassos.greedy(roots, |_| true)? else {
            return Ok(None);
        };
        let (Length { min, max }, steps) = (self.length, first.edges.len() as u64);
        let (most, effort) = max.map_or((u64::MAX, SHORTENING_EFFORT), |max| (max, u64::MAX));
        let shorter = if steps <= min {
            None
        } else {
            self.lassos
                .shortest(roots, min, most.min(steps - 1), effort)?
        };
        let Some(mut walk) = shorter.or((steps <= most).then_some(first)) else {
            self.is_cut = true;
            return Ok(None);
        };
        // Going on round the loop makes the same run a longer lasso.
        Lease::new(graph.watch).resize(
            (min as usize)
                .saturating_mul(1 << 10)
                .min(isize::MAX as usize),
        )?;
        while let Some(stem) = walk.loop_to.filter(|_| (walk.edges.len() as u64) < min) {
            walk.edges.push(walk.edges[stem]);
            walk.loop_to = Some(stem + 1);
        }
        Ok(Some(walk))
    }
}

/// The first states, grouped by the value of the projection.
fn classes(system: &mut System, graph: &StateGraph) -> Result<Vec<Vec<Node>>, Stop> {
    let view = system.view(
        NodeId::TRUE,
        &system.problem.query.projection.clone().unwrap_or_default(),
        None,
    )?;
    let (mut values, mut classes) = (
        Index::new(view.width, graph.watch)?,
        Vec::<Vec<Node>>::new(),
    );
    view.viewer(graph.watch).each(
        &graph.states.states()[..graph.roots * system.width()],
        |root, value| {
            values.insert(value, view.width, 0, |class| {
                classes.resize(classes.len().max(class as usize + 1), Vec::new());
                classes[class as usize].push(root as Node);
            })
        },
    )?;
    Ok(classes)
}
