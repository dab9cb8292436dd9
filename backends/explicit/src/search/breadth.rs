//! Breadth-first search, layer by layer, over states that are shared out among shards by hash.
//!
//! No state knows its parent. A path is found again backwards, by expanding each layer until the
//! state after it turns up.

use std::sync::{Mutex, MutexGuard, PoisonError};

use invar_backend::{Answer, Census, Outcome, Stop};
use invar_ir::{NodeId, Problem, QueryKind, Reach, Witness};
use serde::{Deserialize, Serialize};

use crate::machine::{Machine, Sink};
use crate::positions::Stepper;
use crate::symmetry::Reducer;
use crate::system::{System, View, fault_reachable};
use crate::trace::{Path, Tracer, lost_step};
use crate::watch::Watch;

/// What all the shards of a search share.
pub struct Plan<'a> {
    system: Mutex<System<'a>>,
    first: Machine,
    pub(super) successors: Stepper,
    /// Without a goal the search is a census.
    pub(super) goal: Option<(Reach, View)>,
    pub(super) reducer: Reducer,
    pub(super) actions: usize,
    pub(super) state_bits: usize,
    /// The words in a state.
    pub width: usize,
    pub watch: &'a Watch<'a>,
}

/// The states at one distance from the first ones.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Layer {
    pub states: u64,
    /// One that the search is after. If there is one, the layer may be unfinished.
    pub found: Option<Vec<u64>>,
}

/// What was counted in the states expanded so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tallies {
    pub faults: u64,
    pub deadlocks: u64,
    /// For each action, in a census.
    pub fired: Vec<u64>,
}

impl std::iter::Sum for Layer {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |all, part| Self {
            states: all.states + part.states,
            found: all.found.or(part.found),
        })
    }
}

impl std::iter::Sum for Tallies {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |all, mut part| {
            part.fired
                .iter_mut()
                .zip(all.fired)
                .for_each(|(own, others)| *own += others);
            Self {
                faults: all.faults + part.faults,
                deadlocks: all.deadlocks + part.deadlocks,
                fired: part.fired,
            }
        })
    }
}

/// All the shards of a search, wherever they are.
pub trait Shards {
    /// Makes the layer of first states.
    fn seed(&mut self) -> Result<Layer, Stop>;

    /// Makes the next layer. When `probing`, any new state counts as found.
    fn advance(&mut self, probing: bool) -> Result<Layer, Stop>;

    /// A state at this depth with a step to `child`.
    fn parent(&mut self, depth: usize, child: &[u64]) -> Result<Option<Vec<u64>>, Stop>;

    fn tallies(&mut self) -> Result<Tallies, Stop>;
}

impl<'a> Plan<'a> {
    /// For a census, or a path without cost, labels or projection.
    pub fn new(problem: &Problem, watch: &'a Watch<'a>) -> Result<Self, Stop> {
        Self::for_system(System::new(problem, watch)?)
    }

    pub(super) fn for_system(mut system: System<'a>) -> Result<Self, Stop> {
        let (goal, reducer) = match system.problem.query.kind.clone() {
            QueryKind::Reach(reach) => {
                let view = system.view(reach.goal, &[], None)?;
                (
                    Some((reach, view)),
                    Reducer::new(&system.problem, &system.layout),
                )
            }
            _ => (None, Reducer::none(system.width())),
        };
        let (first, successors) = (system.first_states(NodeId::TRUE)?, system.successors()?);
        let (actions, width, watch) = (system.problem.actions.len(), system.width(), system.watch);
        Ok(Self {
            state_bits: system.layout.bits(),
            system: Mutex::new(system),
            first,
            successors,
            goal,
            reducer,
            actions,
            width,
            watch,
        })
    }

    fn system(&self) -> MutexGuard<'_, System<'a>> {
        self.system.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Hands over the first states in batches, for as long as the sink wants more.
    pub fn first_states(&self, sink: &mut Sink) -> Result<(), Stop> {
        let mut reduced = |states: &mut [u64]| {
            self.reducer.reduce(states);
            sink(states)
        };
        self.first
            .runner(self.watch)
            .run(&vec![0; self.width], &mut reduced)
            .map(drop)
    }

    pub fn search(&self, shards: &mut impl Shards) -> Result<Answer, Stop> {
        let reach = self.goal.as_ref().map(|goal| &goal.0);
        let (mut layer, mut depth, mut states) = (shards.seed()?, 0, 0);
        let exhausted = loop {
            states += layer.states;
            if let Some(found) = layer.found {
                let witness = self.witness(shards, depth as usize, found)?;
                return Ok(super::answer_after(
                    Outcome::Found(witness),
                    states,
                    fault_reachable(shards.tallies()?.faults, false),
                ));
            }
            if layer.states == 0 {
                break true;
            }
            self.watch.set_checked(depth);
            if let Some(reach) = reach.filter(|reach| reach.length.max == Some(depth)) {
                break !reach.bound_is_complete
                    && match shards.advance(true) {
                        Err(Stop::Memory) => false,
                        beyond => beyond?.found.is_none(),
                    };
            }
            depth += 1;
            self.watch.set_depth(depth);
            self.successors.tune(&mut self.system(), states)?;
            layer = shards.advance(false)?;
        };
        let tallies = shards.tallies()?;
        let faults = fault_reachable(tallies.faults, exhausted);
        let Some(reach) = reach else {
            let fired = tallies.fired.into_iter().map(Into::into).collect();
            let census = Census {
                states: states.into(),
                depth: depth.saturating_sub(1),
                deadlocks: tallies.deadlocks.into(),
                fired,
            };
            return Ok(Answer {
                fault_reachable: faults,
                ..Outcome::Explored(census).into()
            });
        };
        let mut answer = super::answer_after(
            Outcome::None {
                complete: exhausted || reach.bound_is_complete,
            },
            states,
            faults,
        );
        if self.reducer.is_active() {
            answer.notes[0].push_str(", up to symmetry");
        }
        Ok(answer)
    }

    fn witness(
        &self,
        shards: &mut impl Shards,
        depth: usize,
        found: Vec<u64>,
    ) -> Result<Witness, Stop> {
        let mut states = vec![found];
        for depth in (0..depth).rev() {
            states.push(
                shards
                    .parent(depth, &states[states.len() - 1])?
                    .ok_or_else(lost_step)?,
            );
        }
        states.reverse();
        if self.reducer.is_active() {
            states = self.unreduced(&states)?;
        }
        let path = Path {
            first: states.remove(0),
            steps: states,
            loop_to: None,
        };
        Tracer::new(&mut self.system())?.witness(&path)
    }

    /// A real path, from one where each state stands for the image that the step before it gave.
    fn unreduced(&self, images: &[Vec<u64>]) -> Result<Vec<Vec<u64>>, Stop> {
        let (mut path, mut swaps) = (Vec::new(), Vec::new());
        let (mut runner, mut previous) = (self.first.runner(self.watch), &vec![0; self.width]);
        for image in images {
            let mut state = runner
                .find(previous, self.width, |state| {
                    self.reducer.image(state).0 == *image
                })?
                .ok_or_else(lost_step)?;
            let more = self.reducer.image(&state).1;
            self.reducer.undo(&swaps, &mut state);
            swaps.extend(more);
            path.push(state);
            (runner, previous) = (self.successors.machine.runner(self.watch), image);
        }
        Ok(path)
    }
}
