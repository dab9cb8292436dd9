//! The transition relation, partitioned.
//!
//! It is a disjunction of cases. A case whose conjuncts join into a small diagram becomes a local
//! [`Part`]; parts with one top level are merged while they stay small. A case that is too large
//! stays a list of clusters, and its image hides each variable after the last cluster that reads it.

use std::collections::{BTreeMap, BTreeSet};

use invar_backend::{Settings, Stop};
use invar_ir::Step;
use invar_symbolic::Lit;

use crate::diagram::{Bdd, Direction, Level, Part};
use crate::halt;
use crate::netlist::Case;
use crate::space::{Point, Space};

/// No join of conjuncts, unless the option says otherwise, or of parts grows past this many nodes.
pub const LARGEST_CLUSTER: usize = 1 << 14;
pub const CLUSTER_OPTION: &str = "cluster";
const LARGEST_PART: usize = 1 << 17;

pub struct Relation<'s> {
    pub space: &'s Space<'s>,
    moves: Vec<Move>,
    parts: Vec<Part>,
    products: Vec<Product>,
}

/// One case, over the state, its inputs and the next values of the bits that it writes.
struct Move {
    action: u32,
    clusters: Vec<Bdd>,
    written: BTreeSet<Level>,
}

/// For each direction: the clusters, each with the cube of variables that can be hidden after it.
struct Product([Vec<(Bdd, Bdd)>; 2]);

impl<'s> Relation<'s> {
    /// The steps that satisfy `condition`, which is given for each action.
    pub fn new(space: &'s Space<'s>, condition: impl Fn(u32) -> Lit) -> Self {
        let store = &space.store;
        let possible = space
            .netlist
            .cases
            .iter()
            .filter(|case| condition(case.action) != Lit::FALSE);
        let moves: Vec<Move> = possible
            .filter_map(|case| Move::new(space, case, condition(case.action)))
            .collect();
        let mut by_top: BTreeMap<Level, Vec<Bdd>> = BTreeMap::new();
        let mut products = Vec::new();
        for step in &moves {
            match &step.clusters[..] {
                [whole] => {
                    let (top, relation) = step.localised(space, whole);
                    by_top.entry(top).or_default().push(relation);
                }
                _ => products.push(Product::new(space, step)),
            }
        }
        let parts = by_top.into_iter().flat_map(|(top, relations)| {
            merged(space, &relations)
                .into_iter()
                .map(move |relation| store.part(top, relation))
        });
        Self {
            space,
            parts: parts.collect(),
            moves,
            products,
        }
    }

    pub fn image(&self, set: &Bdd, direction: Direction) -> Bdd {
        self.with_products(
            self.space.store.image(set, &self.parts, direction, false),
            set,
            direction,
        )
    }

    /// `set` and its image.
    pub fn grown(&self, set: &Bdd, direction: Direction) -> Bdd {
        self.with_products(
            self.space.store.image(set, &self.parts, direction, true),
            set,
            direction,
        )
    }

    fn with_products(&self, local: Bdd, set: &Bdd, direction: Direction) -> Bdd {
        self.products.iter().fold(local, |image, product| {
            image | product.image(self.space, set, direction)
        })
    }

    /// Whether all of it is local, so that closing a set under it can beat searching by layers.
    pub fn is_local(&self) -> bool {
        self.products.is_empty()
    }

    /// `set`, and all that steps lead to from it without leaving `within`.
    pub fn closure(&self, set: &Bdd, within: &Bdd, direction: Direction) -> Bdd {
        let mut closed = set.clone();
        loop {
            let saturated = self
                .try_closure(&closed, within, direction, u64::MAX)
                .unwrap_or(closed);
            closed = self
                .products
                .iter()
                .fold(saturated.clone(), |set, product| {
                    (product.image(self.space, &set, direction) & within) | set
                });
            if closed == saturated {
                return closed;
            }
        }
    }

    /// As [`Relation::closure`] for a local relation, if that takes no more than `budget`.
    pub fn try_closure(
        &self,
        set: &Bdd,
        within: &Bdd,
        direction: Direction,
        budget: u64,
    ) -> Option<Bdd> {
        self.space
            .store
            .saturate(set, within, &self.parts, direction, budget)
    }

    /// A step between two states that have one.
    pub fn step(&self, from: &Point, to: &Point) -> Step {
        let space = self.space;
        let changed: Vec<Level> = space
            .stored
            .iter()
            .copied()
            .filter(|&level| from.has(level) != to.has(level))
            .collect();
        let both = space.only_step(from, to);
        let able = self
            .moves
            .iter()
            .filter(|step| changed.iter().all(|level| step.written.contains(level)));
        let mut taken = able.map(|step| {
            (
                step.action,
                step.clusters
                    .iter()
                    .fold(both.clone(), |ways, cluster| ways & cluster),
            )
        });
        let (action, ways) = taken
            .find(|(_, ways)| !ways.is_empty())
            .expect("the states were joined by this relation");
        let inputs = space.netlist.problem.actions[action as usize]
            .inputs
            .iter()
            .copied();
        Step {
            action,
            inputs: space.values(&space.pick(&ways), inputs),
        }
    }
}

fn largest_cluster(settings: &Settings) -> usize {
    let refuse = |text| {
        halt(Stop::Refused(format!(
            "`{CLUSTER_OPTION}` is a number of nodes, not `{text}`"
        )))
    };
    settings
        .options
        .get(CLUSTER_OPTION)
        .map_or(LARGEST_CLUSTER, |text| {
            text.parse().unwrap_or_else(|_| refuse(text))
        })
}

/// Few diagrams with the same union.
fn merged(space: &Space, relations: &[Bdd]) -> Vec<Bdd> {
    if relations.len() < 2 {
        return relations.to_vec();
    }
    space.store.tend();
    let (left, right) = relations.split_at(relations.len() / 2);
    let halves = [merged(space, left), merged(space, right)].concat();
    let union = if let [left, right] = &halves[..] {
        Some(left | right)
    } else {
        None
    };
    union
        .filter(|union| relations.len() < 8 || union.size() <= LARGEST_PART)
        .map_or(halves, |union| vec![union])
}

impl Move {
    /// `None` if it plainly cannot be taken.
    fn new(space: &Space, case: &Case, condition: Lit) -> Option<Self> {
        let store = &space.store;
        let guards = [case.guard, condition]
            .into_iter()
            .flat_map(|formula| space.netlist.conjuncts(formula));
        let mut conjuncts: Vec<Bdd> = guards.map(|conjunct| space.diagram(conjunct)).collect();
        let mut written = BTreeSet::new();
        for &(now, next) in &case.updates {
            let (level, value) = (space.levels[&now], space.diagram(next));
            if value != store.var(level) {
                written.insert(level);
                conjuncts.push(!&(value ^ store.var(level + 1)));
            }
        }
        conjuncts.sort_by_cached_key(|conjunct| std::cmp::Reverse(conjunct.top()));
        let (mut clusters, largest_cluster) = (Vec::new(), largest_cluster(store.context.settings));
        let mut open = store.all.clone();
        for conjunct in conjuncts {
            store.tend();
            let joined = &open & &conjunct;
            if joined.is_empty() {
                return None;
            } else if open != store.all && joined.size() > largest_cluster {
                clusters.push(std::mem::replace(&mut open, conjunct));
            } else {
                open = joined;
            }
        }
        clusters.push(open);
        Some(Self {
            action: case.action,
            clusters,
            written,
        })
    }

    /// The levels of its inputs, but for those that are next values.
    fn inputs(&self, space: &Space) -> Vec<Level> {
        let inputs = &space.netlist.problem.actions[self.action as usize].inputs;
        inputs
            .iter()
            .flat_map(|&var| space.netlist.bits(var))
            .map(|bit| space.levels[bit])
            .filter(|level| level % 2 == 0)
            .collect()
    }

    /// Its top level, and its whole relation from there down.
    fn localised(&self, space: &Space, whole: &Bdd) -> (Level, Bdd) {
        let store = &space.store;
        let relation = whole.and_exists(&store.all, &space.cube_of(self.inputs(space)));
        let top = self
            .written
            .first()
            .copied()
            .unwrap_or(Level::MAX)
            .min(relation.top() & !1)
            .min(space.stored.last().copied().unwrap_or(0));
        (top, self.frame(space, top) & relation)
    }

    /// The stored bits from `top` down that it does not write stay as they are.
    fn frame(&self, space: &Space, top: Level) -> Bdd {
        let below = self.written.last().map_or(top, |last| last + 2);
        let between = &space.stored[space.stored.partition_point(|&level| level < top)
            ..space.stored.partition_point(|&level| level < below)];
        space.store.keeping(
            between
                .iter()
                .copied()
                .filter(|level| !self.written.contains(level)),
            space.store.identity_from(below),
        )
    }
}

impl Product {
    fn new(space: &Space, step: &Move) -> Self {
        let clusters: Vec<Bdd> = step
            .clusters
            .iter()
            .cloned()
            .chain([step.frame(space, 0)])
            .collect();
        let mut last_reader = BTreeMap::new();
        for (index, cluster) in clusters.iter().enumerate() {
            last_reader.extend(cluster.support().into_iter().map(|level| (level, index)));
        }
        let inputs = step.inputs(space);
        Self([0, 1].map(|side| {
            let mut hidden = vec![Vec::new(); clusters.len()];
            for level in space
                .stored
                .iter()
                .map(|level| level + side)
                .chain(inputs.iter().copied())
            {
                hidden[last_reader.get(&level).copied().unwrap_or(0)].push(level);
            }
            clusters
                .iter()
                .cloned()
                .zip(hidden.into_iter().map(|levels| space.cube_of(levels)))
                .collect()
        }))
    }

    fn image(&self, space: &Space, set: &Bdd, direction: Direction) -> Bdd {
        let through = |set: Bdd| {
            self.0[direction as usize]
                .iter()
                .fold(set, |set, (cluster, hidden)| {
                    space.store.tend();
                    set.and_exists(cluster, hidden)
                })
        };
        match direction {
            Direction::Forward => space.store.shifted(&through(set.clone())),
            Direction::Backward => through(space.store.shifted(set)),
        }
    }
}
