//! CTL and games on the reachable states, and the paths that demonstrate them.

use invar_ir::{Modality, NodeId};

use crate::cycles::Runs;
use crate::diagram::Bdd;
use crate::diagram::Direction::Backward;
use crate::paths::Path;

pub struct Labeller<'r> {
    runs: &'r Runs<'r>,
    reachable: Bdd,
    /// The states that start a fair run.
    live: Bdd,
    /// The diagram of a state formula.
    states: &'r dyn Fn(NodeId) -> Bdd,
}

impl<'r> Labeller<'r> {
    pub fn new(runs: &'r Runs<'r>, reachable: Bdd, states: &'r dyn Fn(NodeId) -> Bdd) -> Self {
        Self {
            runs,
            live: runs.staying_in(&reachable),
            reachable,
            states,
        }
    }

    fn reachable(&self, formula: NodeId) -> Bdd {
        (self.states)(formula) & &self.reachable
    }

    fn live(&self, formula: NodeId) -> Bdd {
        (self.states)(formula) & &self.live
    }

    fn before(&self, set: &Bdd) -> Bdd {
        self.runs.steps.image(set, Backward) & &self.reachable
    }

    pub fn label(&self, modality: Modality) -> Bdd {
        match modality {
            Modality::Next(then) => self.before(&self.live(then)),
            Modality::Always(hold) => self.runs.staying_in(&self.reachable(hold)),
            Modality::Until {
                hold,
                goal,
                within: None,
            } => self
                .runs
                .steps
                .closure(&self.live(goal), &self.reachable(hold), Backward),
            Modality::Until { hold, goal, within } => {
                let hold = self.reachable(hold);
                outermost(rings(self.live(goal), within, |won| {
                    self.before(won) & &hold
                }))
            }
            Modality::Force { mine, goal, within } => outermost(self.attractor(mine, goal, within)),
        }
    }

    /// The states that are won within 0, 1, 2… steps.
    fn attractor(&self, mine: NodeId, goal: NodeId, within: Option<u64>) -> Vec<Bdd> {
        let theirs = &self.reachable - (self.states)(mine);
        rings(self.reachable(goal), within, |won| {
            self.before(won) - (self.before(&(&self.reachable - won)) & &theirs)
        })
    }

    /// Extends a path that ends where the modality holds.
    pub fn demonstrate(&self, modality: Modality, path: &mut Path) {
        let steps = self.runs.steps;
        match modality {
            Modality::Next(then) => path.step_into(&self.live(then), steps),
            Modality::Until { hold, goal, .. } => path.walk_into(
                &self.live(goal),
                &(self.reachable(hold) | self.live(goal)),
                steps,
            ),
            Modality::Always(hold) => {
                let (within, hull) = (self.reachable(hold), self.runs.hull(&self.reachable(hold)));
                path.walk_into(&hull, &within, steps);
                self.runs.close(path, &hull);
            }
            Modality::Force { mine, goal, within } => {
                // With best play on both sides, each step brings the win exactly one step nearer.
                let rings = self.attractor(mine, goal, within);
                let here = steps.space.only(path.end());
                for rank in (0..rings.partition_point(|ring| !ring.meets(&here))).rev() {
                    let nearer = rank
                        .checked_sub(1)
                        .map_or(&steps.space.store.none, |nearer| &rings[nearer]);
                    path.step_into(&(&rings[rank] - nearer), steps);
                }
            }
        }
    }
}

/// `start`, grown by `gained` until nothing changes, or `most` times.
fn rings(start: Bdd, most: Option<u64>, gained: impl Fn(&Bdd) -> Bdd) -> Vec<Bdd> {
    let grown = std::iter::successors(Some(start), |last| {
        Some(gained(last) | last).filter(|next| next != last)
    });
    grown
        .take(most.map_or(usize::MAX, |most| (most as usize).saturating_add(1)))
        .collect()
}

fn outermost(mut rings: Vec<Bdd>) -> Bdd {
    rings.swap_remove(rings.len() - 1)
}
