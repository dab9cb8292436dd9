//! Shortest and cheapest paths.
//!
//! A search keeps the sets of states within 0, 1, 2… steps, not its frontiers: a step changes few
//! of their nodes, so most of the next image is in the cache. A path is read off them backwards.

use invar_backend::Progress;
use invar_ir::{Step, Witness};

use crate::diagram::Bdd;
use crate::diagram::Direction::{Backward, Forward};
use crate::relation::Relation;
use crate::space::{Point, Space};

/// The work after which a search first tries saturation, to learn whether its goal is reachable.
const FIRST_SATURATION: u64 = 1 << 14;

pub struct Path {
    pub states: Vec<Point>,
    pub steps: Vec<Step>,
    pub loop_to: Option<usize>,
}

impl Path {
    pub fn at(state: Point) -> Self {
        Self {
            states: vec![state],
            steps: Vec::new(),
            loop_to: None,
        }
    }

    pub fn end(&self) -> &Point {
        &self.states[self.states.len() - 1]
    }

    /// Goes on by a path that starts where this one ends.
    pub fn extend(&mut self, rest: Path) {
        self.loop_to = rest.loop_to.map(|index| index + self.steps.len());
        self.states.extend(rest.states.into_iter().skip(1));
        self.steps.extend(rest.steps);
    }

    /// Goes on by one step of `relation` into `target`, which must be possible.
    pub fn step_into(&mut self, target: &Bdd, relation: &Relation) {
        let space = relation.space;
        let next = space.pick(&(relation.image(&space.only(self.end()), Forward) & target));
        self.steps.push(relation.step(self.end(), &next));
        self.states.push(next);
    }

    /// Goes on by a shortest path within `within` to `target`, which must be possible.
    pub fn walk_into(&mut self, target: &Bdd, within: &Bdd, relation: &Relation) {
        let start = relation.space.only(self.end());
        self.extend(
            Search::new(relation, start, within.clone())
                .path_to(target, None)
                .expect("the target is reachable"),
        );
    }

    /// Moves a lasso's loop onwards, step by step, until it has at least this length.
    pub fn unroll(&mut self, length: u64) {
        while let Some(start) = self.loop_to.filter(|_| (self.steps.len() as u64) < length) {
            self.states.push(self.states[start].clone());
            self.steps.push(self.steps[start].clone());
            self.loop_to = Some(start + 1);
        }
    }

    pub fn witness(self, space: &Space) -> Witness {
        let states = self
            .states
            .iter()
            .map(|state| space.values(state, space.netlist.problem.stored()))
            .collect();
        Witness {
            states,
            steps: self.steps,
            loop_to: self.loop_to,
            goal_at: None,
        }
    }
}

/// A breadth-first search, which can go on after each path that it gives.
pub struct Search<'r> {
    relation: &'r Relation<'r>,
    within: Bdd,
    /// The states within each number of steps.
    rings: Vec<Bdd>,
    /// All the states that it will reach, once they are known.
    pub reachable: Option<Bdd>,
}

impl<'r> Search<'r> {
    pub fn new(relation: &'r Relation<'r>, start: Bdd, within: Bdd) -> Self {
        Self {
            relation,
            within,
            rings: vec![start],
            reachable: None,
        }
    }

    fn outermost(&self) -> &Bdd {
        &self.rings[self.rings.len() - 1]
    }

    /// A shortest path to `goal`, of at most `most` steps.
    pub fn path_to(&mut self, goal: &Bdd, most: Option<u64>) -> Option<Path> {
        let store = &self.relation.space.store;
        let begun = store.work();
        let mut patience = FIRST_SATURATION;
        loop {
            if self.reachable.as_ref().is_some_and(|all| !all.meets(goal)) {
                return None;
            } else if self.outermost().meets(goal) {
                return Some(self.traced(goal));
            } else if most.is_some_and(|most| self.rings.len() as u64 > most) {
                return None;
            }
            let next = self.relation.grown(self.outermost(), Forward) & &self.within;
            if next == *self.outermost() {
                self.reachable = Some(next);
                continue;
            }
            store.context.report(Progress {
                depth: Some(self.rings.len() as u64),
                states: None,
            });
            self.rings.push(next);
            if self.reachable.is_none()
                && self.relation.is_local()
                && store.work() - begun > patience
            {
                self.reachable =
                    self.relation
                        .try_closure(&self.rings[0], &self.within, Forward, patience / 2);
                patience *= 4;
            }
        }
    }

    fn traced(&self, goal: &Bdd) -> Path {
        let space = self.relation.space;
        let length = self.rings.partition_point(|ring| !ring.meets(goal));
        let mut states = vec![space.pick(&(&self.rings[length] & goal))];
        for ring in self.rings[..length].iter().rev() {
            let later = space.only(&states[states.len() - 1]);
            states.push(space.pick(&(self.relation.image(&later, Backward) & ring)));
        }
        states.reverse();
        let steps = states
            .windows(2)
            .map(|pair| self.relation.step(&pair[0], &pair[1]))
            .collect();
        Path {
            states,
            steps,
            loop_to: None,
        }
    }
}

/// A search by cost: each tier is closed under the free steps, and a paid step leads to the next.
pub struct Tiers<'r> {
    free: &'r Relation<'r>,
    paid: &'r Relation<'r>,
    /// The first states that cost 0 and 1.
    starts: [Bdd; 2],
    /// The states that cost at most 0, 1, 2…
    tiers: Vec<Bdd>,
}

impl<'r> Tiers<'r> {
    pub fn new(free: &'r Relation<'r>, paid: &'r Relation<'r>, starts: [Bdd; 2]) -> Self {
        let tiers = vec![free.closure(&starts[0], &free.space.store.all, Forward)];
        Self {
            free,
            paid,
            starts,
            tiers,
        }
    }

    /// Where paths of this cost stand just after they have paid it.
    fn entries(&self, cost: usize) -> Bdd {
        match cost {
            0 => self.starts[0].clone(),
            _ => self.paid.image(&self.tiers[cost - 1], Forward) | &self.starts[1],
        }
    }

    pub fn path_to(&mut self, goal: &Bdd) -> Option<Path> {
        let space = self.free.space;
        while !self.tiers[self.tiers.len() - 1].meets(goal) {
            let last = &self.tiers[self.tiers.len() - 1];
            let next = self.free.closure(
                &(self.entries(self.tiers.len()) | last),
                &space.store.all,
                Forward,
            );
            if next == *last {
                return None;
            }
            self.tiers.push(next);
        }
        let mut legs = Vec::new();
        let mut target = goal.clone();
        for cost in (0..=self.tiers.partition_point(|tier| !tier.meets(goal))).rev() {
            let leg = Search::new(self.free, self.entries(cost), space.store.all.clone())
                .path_to(&target, None)?;
            let entry = space.only(&leg.states[0]);
            legs.push(leg);
            if entry.meets(&self.starts[cost.min(1)]) {
                break;
            }
            target = self.paid.image(&entry, Backward) & &self.tiers[cost - 1];
        }
        legs.into_iter().rev().reduce(|mut path, leg| {
            path.step_into(&space.only(&leg.states[0]), self.paid);
            path.extend(leg);
            path
        })
    }
}
