//! One worker's part of a breadth-first search: the states that hash to it, in layers.

use invar_backend::Stop;

use super::breadth::{Layer, Plan, Tallies};
use crate::machine::Runner;
use crate::store::{StateSet, owner};
use crate::system::{FAULTS, FIRST_ACTION, Viewer};

/// States are expanded this many words at a time.
const CHUNK_WORDS: usize = 1 << 12;

/// The states that a shard has seen.
pub struct Visited<'a> {
    plan: &'a Plan<'a>,
    set: StateSet<'a>,
    /// Where each finished layer ends in the list of states.
    ends: Vec<usize>,
    goal: Option<Viewer<'a>>,
    found: Option<Vec<u64>>,
    probing: bool,
}

impl Visited<'_> {
    fn list(&self) -> &[u64] {
        self.set.list()
    }

    /// Where a layer starts in the list of states.
    fn start(&self, layer: usize) -> usize {
        layer.checked_sub(1).map_or(0, |before| self.ends[before])
    }

    /// Whether the layer in the making has a state that the search is after.
    pub fn has_found(&self) -> bool {
        self.found.is_some()
    }

    /// Adds to the layer in the making those of the states that are new. False once it has found one
    /// that the search is after.
    pub fn absorb(&mut self, states: &[u64]) -> Result<bool, Stop> {
        let (width, before) = (self.plan.width, self.list().len());
        self.set.insert(states)?;
        let new = &self.set.list()[before..];
        if let Some(goal) = self
            .goal
            .as_mut()
            .filter(|_| self.found.is_none() && !new.is_empty())
        {
            let at = if self.probing {
                Some(0)
            } else {
                goal.first(new)?
            };
            self.found = at.map(|at| new[at * width..][..width].to_vec());
        }
        Ok(self.found.is_none())
    }
}

pub struct Shard<'a> {
    pub visited: Visited<'a>,
    successors: Runner<'a>,
    chunk: Vec<u64>,
}

impl<'a> Shard<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Result<Self, Stop> {
        let set = StateSet::new(plan.state_bits, plan.watch)?;
        let goal = plan.goal.as_ref().map(|goal| goal.1.viewer(plan.watch));
        let visited = Visited {
            plan,
            set,
            ends: Vec::new(),
            goal,
            found: None,
            probing: false,
        };
        Ok(Self {
            visited,
            successors: plan.successors.machine.runner(plan.watch),
            chunk: Vec::new(),
        })
    }

    /// How many layers are finished.
    pub(super) fn depth(&self) -> usize {
        self.visited.ends.len()
    }

    pub(super) fn layer(&self, depth: usize) -> &[u64] {
        &self.visited.list()[self.visited.start(depth)..self.visited.ends[depth]]
    }

    /// Hands the successors of the last finished layer to `route` in batches, for as long as it wants more.
    pub fn expand(
        &mut self,
        probing: bool,
        mut route: impl FnMut(&mut Visited<'a>, &[u64]) -> Result<bool, Stop>,
    ) -> Result<(), Stop> {
        let (plan, last) = (self.visited.plan, self.depth() - 1);
        let (end, step) = (
            self.visited.ends[last],
            CHUNK_WORDS.next_multiple_of(plan.width),
        );
        self.visited.probing = probing;
        for start in (self.visited.start(last)..end).step_by(step) {
            // The list can move while it grows.
            self.chunk.clear();
            self.chunk
                .extend(&self.visited.list()[start..end.min(start + step)]);
            let known = self.visited.list().len();
            let mut sink = |states: &mut [u64]| {
                plan.reducer.reduce(states);
                route(&mut self.visited, states)
            };
            let wants_more = self.successors.run(&self.chunk, &mut sink)?;
            plan.watch
                .add_states((self.visited.list().len() - known) / plan.width);
            if !wants_more {
                break;
            }
        }
        Ok(())
    }

    /// Finishes the layer in the making.
    pub fn finish_layer(&mut self) -> Layer {
        let (start, end) = (self.visited.start(self.depth()), self.visited.list().len());
        self.visited.ends.push(end);
        Layer {
            states: ((end - start) / self.visited.plan.width) as u64,
            found: self.visited.found.take(),
        }
    }

    /// Frees what it can of the layers before the last, if the search needs no path.
    pub fn forget_layers(&mut self) {
        let visited = &mut self.visited;
        let start = visited.start(visited.ends.len() - 1);
        if visited.goal.is_none() && visited.set.try_forget(start) {
            visited.ends = vec![visited.list().len()];
        }
    }

    /// One of its states at this depth with a step to `child`.
    pub fn parent(&mut self, depth: usize, child: &[u64]) -> Result<Option<Vec<u64>>, Stop> {
        let plan = self.visited.plan;
        let mut suspects =
            &self.visited.list()[self.visited.start(depth)..self.visited.ends[depth]];
        'narrowing: for states in [4096, 64, 1] {
            for chunk in suspects.chunks(states * plan.width) {
                let mut is_absent = |states: &mut [u64]| {
                    plan.reducer.reduce(states);
                    Ok(!states
                        .chunks_exact(plan.width)
                        .any(|state| state[0] == child[0] && state == child))
                };
                if (suspects.len() == chunk.len() && states > 1)
                    || !self.successors.run(chunk, &mut is_absent)?
                {
                    suspects = chunk;
                    continue 'narrowing;
                }
            }
            return Ok(None);
        }
        Ok(Some(suspects.to_vec()))
    }

    pub fn tallies(&self) -> Tallies {
        let actions = if self.visited.goal.is_none() {
            self.visited.plan.actions
        } else {
            0
        };
        let fired = (0..actions)
            .map(|action| self.successors.tally(FIRST_ACTION + action))
            .collect();
        Tallies {
            faults: self.successors.tally(FAULTS),
            deadlocks: self.successors.barren_states(),
            fired,
        }
    }
}

/// Appends each state to the list of the shard that owns it.
pub fn distribute(states: &[u64], width: usize, lists: &mut [Vec<u64>]) {
    if let (1, [first, second]) = (width, &mut *lists) {
        let (mut firsts, mut seconds) = (first.len(), second.len());
        first.resize(firsts + states.len(), 0);
        second.resize(seconds + states.len(), 0);
        for &state in states {
            let owner = owner(&[state], 2);
            (first[firsts], second[seconds]) = (state, state);
            (firsts, seconds) = (firsts + 1 - owner, seconds + owner);
        }
        first.truncate(firsts);
        second.truncate(seconds);
    } else if width == 1 {
        states
            .iter()
            .for_each(|&state| lists[owner(&[state], lists.len())].push(state));
    } else {
        states
            .chunks_exact(width)
            .for_each(|state| lists[owner(state, lists.len())].extend_from_slice(state));
    }
}
