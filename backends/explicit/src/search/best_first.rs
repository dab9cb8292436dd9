//! Dijkstra's search on cost and then steps, or A* on steps, a whole tie of paths at a time.
//!
//! Under a bound on the steps, a state is expanded again if a dearer path reaches it sooner. Each
//! path knows the one that it extends, so many witnesses are cheap.

use std::collections::BTreeMap;

use invar_backend::{Answer, Outcome, Stop};
use invar_ir::{NodeId, Reach, Witness};

use crate::store::Index;
use crate::system::{FAULTS, System, Viewer, fault_reachable};
use crate::trace::{Path, Tracer};
use crate::watch::{Lease, Watch};

const NONE: u32 = u32::MAX;
/// A tie is expanded in pieces of this many paths, so that A* can go on from the first that gains.
const PIECE: usize = 2048;

/// The last step of a path.
#[derive(Clone, Copy)]
struct Tip {
    state: u32,
    /// The number of the expanded path that it extends.
    extends: u32,
    paid: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Price {
    cost: u32,
    steps: u32,
}

#[derive(Clone, Copy)]
struct Known {
    /// The least price that it was queued at.
    offered: Price,
    /// The fewest steps that it was expanded at.
    expanded_at: u32,
    estimate: u32,
}

struct Frontier<'a> {
    states: Index<'a>,
    known: Vec<Known>,
    /// By cost, by steps plus estimate, and by estimate.
    queue: BTreeMap<(u32, u64, u32), Vec<Tip>>,
    queued: usize,
    expanded: Vec<Tip>,
    most_steps: Option<u64>,
    estimate: Option<Viewer<'a>>,
    lease: Lease<'a>,
}

impl Frontier<'_> {
    /// The numbers of the states that the records start with.
    fn number(&mut self, records: &[u64], stride: usize, watch: &Watch) -> Result<Vec<u32>, Stop> {
        let (mut numbers, old, old_words) =
            (Vec::new(), self.states.len(), self.states.states().len());
        self.states
            .insert(records, stride, 0, |number| numbers.push(number))?;
        self.known.resize(
            self.states.len(),
            Known {
                offered: Price {
                    cost: NONE,
                    steps: NONE,
                },
                expanded_at: NONE,
                estimate: 0,
            },
        );
        if let Some(estimate) = &mut self.estimate {
            estimate.each(&self.states.states()[old_words..], |at, value| {
                self.known[old + at].estimate = value[0] as u32;
                Ok(())
            })?;
        }
        watch.add_states(self.states.len() - old);
        self.lease.resize(
            size_of_val(&self.known[..]) + size_of::<Tip>() * (self.queued + self.expanded.len()),
        )?;
        if self.expanded.len() + self.queued >= NONE as usize / 2 {
            Err(Stop::Memory)
        } else {
            Ok(numbers)
        }
    }

    fn offer(&mut self, tip: Tip, price: Price) {
        let known = &mut self.known[tip.state as usize];
        let is_worth = match self.most_steps {
            None => price < known.offered,
            Some(most) => {
                u64::from(price.steps) + u64::from(known.estimate) <= most
                    && price.steps < known.expanded_at
                    && (price.cost < known.offered.cost || price.steps < known.offered.steps)
            }
        };
        if is_worth {
            known.offered = known.offered.min(price);
            self.queue
                .entry((
                    price.cost,
                    u64::from(price.steps) + u64::from(known.estimate),
                    known.estimate,
                ))
                .or_default()
                .push(tip);
            self.queued += 1;
        }
    }

    /// Moves some of the best paths to the expanded ones. Gives their price and their last states.
    fn take(&mut self) -> Option<(Price, Vec<u64>)> {
        let mut tie = self.queue.first_entry()?;
        let (cost, total, estimate) = *tie.key();
        let (price, mut states) = (
            Price {
                cost,
                steps: (total - u64::from(estimate)) as u32,
            },
            Vec::new(),
        );
        let rest = tie.get().len().saturating_sub(PIECE);
        for tip in tie.get_mut().drain(rest..) {
            self.queued -= 1;
            let known = &mut self.known[tip.state as usize];
            if known.expanded_at == NONE
                || (self.most_steps.is_some() && price.steps < known.expanded_at)
            {
                known.expanded_at = price.steps;
                self.expanded.push(tip);
                states.extend(self.states.get(tip.state));
            }
        }
        if rest == 0 {
            tie.remove();
        }
        Some((price, states))
    }

    fn path(&self, last: usize, marked: bool) -> Path {
        let earlier = |tip: &Tip| self.expanded.get(tip.extends as usize).copied();
        let tips: Vec<Tip> = std::iter::successors(Some(self.expanded[last]), earlier).collect();
        let step = |tip: &Tip| {
            self.states
                .get(tip.state)
                .iter()
                .copied()
                .chain(marked.then_some(tip.paid.into()))
                .collect()
        };
        Path {
            first: self.states.get(tips[tips.len() - 1].state).to_vec(),
            steps: tips.iter().rev().skip(1).map(step).collect(),
            loop_to: None,
        }
    }
}

/// Decides a goal that reads labels.
pub trait Labels {
    fn is_goal(&self, state: &[u64]) -> bool;

    /// The witness of a path to the goal, continued to demonstrate a fixpoint there.
    fn demonstrated(&self, witness: Witness, path: &Path) -> Result<Witness, Stop>;
}

/// The `estimate` is from 0 to below 2^32, is 0 at the goal, and falls by at most 1 in a step.
pub fn search(
    system: &mut System,
    reach: &Reach,
    estimate: Option<NodeId>,
    labels: Option<&dyn Labels>,
) -> Result<Answer, Stop> {
    system.set_marks(reach.cost.iter().map(|cost| cost.step).collect());
    let (watch, width, stride, marked) = (
        system.watch,
        system.width(),
        system.edge_width(),
        reach.cost.is_some(),
    );
    let projection = system.problem.query.projection.clone();
    let goal = system.view(
        if labels.is_some() {
            NodeId::TRUE
        } else {
            reach.goal
        },
        projection.as_deref().unwrap_or_default(),
        None,
    )?;
    let dear = system.view(
        reach.cost.map_or(NodeId::FALSE, |cost| cost.first),
        &[],
        None,
    )?;
    let estimate = estimate
        .map(|estimate| system.view(NodeId::TRUE, &[estimate], None))
        .transpose()?;
    let (first, stepper) = (system.first_states(NodeId::TRUE)?, system.edges()?);
    let mut frontier = Frontier {
        states: Index::new(width, watch)?,
        known: Vec::new(),
        queue: BTreeMap::new(),
        queued: 0,
        expanded: Vec::new(),
        most_steps: reach.length.max,
        estimate: estimate.as_ref().map(|estimate| estimate.viewer(watch)),
        lease: Lease::new(watch),
    };
    let mut dear = dear.viewer(watch);
    first.runner(watch).run(&system.nothing(), &mut |states| {
        let mut costs = vec![0; states.len() / width];
        dear.each(states, |at, _| {
            costs[at] = 1;
            Ok(())
        })?;
        for (state, cost) in frontier
            .number(states, width, watch)?
            .into_iter()
            .zip(costs)
        {
            frontier.offer(
                Tip {
                    state,
                    extends: NONE,
                    paid: false,
                },
                Price { cost, steps: 0 },
            );
        }
        Ok(true)
    })?;
    let (mut seen, mut goal, mut edges) = (
        Index::new(goal.width, watch)?,
        goal.viewer(watch),
        stepper.machine.runner(watch),
    );
    let mut tracer = None;
    while let Some((price, states)) = frontier.take() {
        let (base, mut reached) = (frontier.expanded.len() - states.len() / width, Vec::new());
        watch.set_depth(price.steps.into());
        goal.each(&states, |at, values| {
            if labels.is_none_or(|labels| labels.is_goal(&states[at * width..][..width]))
                && seen.add(values)?
            {
                reached.push(base + at);
            }
            Ok(())
        })?;
        for last in reached {
            let path = frontier.path(last, marked);
            let mut witness = match &mut tracer {
                Some(tracer) => Tracer::witness(tracer, &path)?,
                unmade => unmade.insert(Tracer::new(system)?).witness(&path)?,
            };
            if let Some(labels) = labels {
                witness = labels.demonstrated(witness, &path)?;
            }
            if projection.is_none() {
                return Ok(super::answer_after(
                    Outcome::Found(witness),
                    frontier.states.len() as u64,
                    fault_reachable(edges.tally(FAULTS), false),
                ));
            }
            super::offer(watch, witness)?;
        }
        stepper.tune(system, frontier.expanded.len() as u64)?;
        edges.run(&states, &mut |records| {
            for (state, record) in frontier
                .number(records, stride, watch)?
                .into_iter()
                .zip(records.chunks_exact(stride))
            {
                let paid = marked && record[width] != 0;
                let tip = Tip {
                    state,
                    extends: (base as u64 + record[stride - 1]) as u32,
                    paid,
                };
                frontier.offer(
                    tip,
                    Price {
                        cost: price.cost + u32::from(paid),
                        steps: price.steps + 1,
                    },
                );
            }
            Ok(true)
        })?;
    }
    let exhausted = frontier.known.iter().all(|known| known.expanded_at != NONE);
    let outcome = Outcome::None {
        complete: exhausted || reach.bound_is_complete,
    };
    Ok(super::answer_after(
        outcome,
        frontier.states.len() as u64,
        fault_reachable(edges.tally(FAULTS), exhausted),
    ))
}
