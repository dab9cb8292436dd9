//! Images and saturation, as recursions over OxiDD's nodes.
//!
//! A relation is a list of parts, sorted by the highest level that each touches. One descent
//! through a set applies every part at its own level, so an image costs about as much as the set is
//! large, however many parts there are. A part spells out which bits it keeps, and the descent ends
//! where all that is left of it is the identity. Saturation (Ciardo, Lüttgen and Siminiceanu, 2001)
//! closes a node's children under the lower parts before it applies a higher one.

use invar_backend::Stop;
use oxidd::bdd::BDDFunction;
use oxidd::util::{AllocResult, OutOfMemory};
use oxidd::{BooleanFunction, Function, InnerNode, Manager, ManagerRef};
use oxidd_core::util::EdgeDropGuard;
use oxidd_core::{ApplyCache, HasApplyCache, LevelView};
use oxidd_rules_bdd::simple::BDDOp;

use super::{Bdd, Edge, Level, Nodes, Store, cofactors, is_false};
use crate::halt;

pub(super) type Held<'a, 'id> = EdgeDropGuard<'a, Nodes<'id>>;

/// The recursions share OxiDD's cache, under the names of operators that are never used here.
const PRODUCT: BDDOp = BDDOp::UniqueAnd;
const SPREAD: BDDOp = BDDOp::UniqueOr;
const SATURATE: BDDOp = BDDOp::UniqueXor;
const SHIFT: BDDOp = BDDOp::UniqueNor;

/// Steps between looks at the context.
const PULSE: u64 = 1 << 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

/// Steps that neither read nor change a bit above `top`.
pub struct Part {
    top: Level,
    relation: Bdd,
    /// Names, in the cache, this part together with those that follow it.
    id: u32,
}

pub(super) fn node<'a, 'id>(
    nodes: &'a Nodes<'id>,
    level: Level,
    [low, high]: [Held<'a, 'id>; 2],
) -> AllocResult<Held<'a, 'id>> {
    if *low == *high {
        return Ok(low);
    }
    let node = InnerNode::new(level, [high.into_edge(), low.into_edge()]);
    Ok(Held::new(nodes, nodes.level(level).get_or_insert(node)?))
}

impl Store<'_> {
    /// `relation` says what becomes of every stored bit from the even level `top` down.
    pub fn part(&self, top: Level, relation: Bdd) -> Part {
        let id = self.parts.replace(self.parts.get() + 1);
        Part { top, relation, id }
    }

    /// The states one step from `set`; with `set` itself if `reflexive`.
    pub fn image(&self, set: &Bdd, parts: &[Part], direction: Direction, reflexive: bool) -> Bdd {
        let image = self.recurse(direction, u64::MAX, |walk| {
            walk.spread(set.0.as_edge(walk.nodes), parts, reflexive)
        });
        image.unwrap_or_else(|| halt(Stop::Memory))
    }

    /// `set`, and the states that steps lead to from it without leaving `within`. `None` if that
    /// takes more than `budget` steps of work.
    pub fn saturate(
        &self,
        set: &Bdd,
        within: &Bdd,
        parts: &[Part],
        direction: Direction,
        budget: u64,
    ) -> Option<Bdd> {
        self.recurse(direction, budget, |walk| {
            walk.saturate(
                set.0.as_edge(walk.nodes),
                within.0.as_edge(walk.nodes),
                parts,
            )
        })
    }

    /// Exchanges now and next in a function of only one of them.
    pub fn shifted(&self, set: &Bdd) -> Bdd {
        self.recurse(Direction::Forward, u64::MAX, |walk| {
            walk.shift(set.0.as_edge(walk.nodes))
        })
        .unwrap_or_else(|| halt(Stop::Memory))
    }

    fn recurse(
        &self,
        direction: Direction,
        budget: u64,
        run: impl for<'a, 'id> FnOnce(&Walk<'a, 'id>) -> AllocResult<Held<'a, 'id>>,
    ) -> Option<Bdd> {
        self.tend();
        let deadline = self.work().saturating_add(budget);
        let result = self.manager.with_manager_shared(|nodes| {
            let edge = run(&Walk {
                nodes,
                store: self,
                direction,
                deadline,
            })?
            .into_edge();
            Ok(Bdd(BDDFunction::from_edge(nodes, edge)))
        });
        self.tend();
        match result {
            Err(OutOfMemory) if self.work() < deadline => halt(Stop::Memory),
            result => result.ok(),
        }
    }
}

/// One operation. It gives up, for whatever reason, as if out of memory.
struct Walk<'a, 'id: 'a> {
    nodes: &'a Nodes<'id>,
    store: &'a Store<'a>,
    direction: Direction,
    deadline: u64,
}

impl<'a, 'id> Walk<'a, 'id> {
    fn hold(&self, edge: Edge<'_, 'id>) -> Held<'a, 'id> {
        Held::new(self.nodes, self.nodes.clone_edge(edge))
    }

    fn none(&self) -> Held<'a, 'id> {
        Held::new(self.nodes, BDDFunction::f_edge(self.nodes))
    }

    fn level(&self, edge: Edge<'_, 'id>) -> Level {
        self.nodes.get_node(edge).level()
    }

    fn or(&self, a: Held<'a, 'id>, b: Held<'a, 'id>) -> AllocResult<Held<'a, 'id>> {
        Ok(
            match (
                is_false(self.nodes, a.borrowed()),
                is_false(self.nodes, b.borrowed()),
            ) {
                (true, _) => b,
                (_, true) => a,
                _ => Held::new(
                    self.nodes,
                    BDDFunction::or_edge(self.nodes, a.borrowed(), b.borrowed())?,
                ),
            },
        )
    }

    #[inline(always)]
    fn cached(
        &self,
        operator: BDDOp,
        key: (&[Edge<'_, 'id>], &[u32]),
        compute: impl FnOnce() -> AllocResult<Held<'a, 'id>>,
    ) -> AllocResult<Held<'a, 'id>> {
        if let Some(([known], [])) = self
            .nodes
            .apply_cache()
            .get_extended(self.nodes, operator, key)
        {
            return Ok(Held::new(self.nodes, known));
        }
        self.count_step()?;
        let result = compute()?;
        self.nodes.apply_cache().add_extended(
            self.nodes,
            operator,
            key,
            (&[result.borrowed()], &[]),
        );
        Ok(result)
    }

    fn count_step(&self) -> AllocResult<()> {
        let work = self.store.work() + 1;
        self.store.work.set(work);
        if work.is_multiple_of(PULSE) {
            if work >= self.deadline || self.store.context.is_cancelled() {
                return Err(OutOfMemory);
            }
            self.store.collect(self.nodes);
        }
        Ok(())
    }

    fn tag(&self, part: &Part) -> u32 {
        part.id << 1 | self.direction as u32
    }

    /// The image of `set` under `relation`, which speaks of every stored bit from the root of `set` down.
    fn product(&self, set: Edge<'_, 'id>, relation: Edge<'_, 'id>) -> AllocResult<Held<'a, 'id>> {
        let nodes = self.nodes;
        if is_false(nodes, set) || is_false(nodes, relation) {
            return Ok(self.none());
        }
        let (set_level, relation_level) = (self.level(set), self.level(relation));
        if relation_level == Level::MAX {
            return Ok(self.hold(relation));
        }
        let level = set_level.min(relation_level & !1);
        if relation == self.store.identity_from(level).0.as_edge(nodes) {
            return Ok(self.hold(set));
        }
        self.cached(
            PRODUCT,
            (&[set, relation], &[self.direction as u32]),
            || {
                let from = cofactors(nodes, set, level);
                let moves =
                    cofactors(nodes, relation, level).map(|half| cofactors(nodes, half, level + 1));
                let towards = |to: usize| {
                    let via = |at: usize| {
                        if self.direction == Direction::Forward {
                            moves[at][to]
                        } else {
                            moves[to][at]
                        }
                    };
                    self.or(
                        self.product(from[0], via(0))?,
                        self.product(from[1], via(1))?,
                    )
                };
                node(nodes, level, [towards(0)?, towards(1)?])
            },
        )
    }

    fn spread(
        &self,
        set: Edge<'_, 'id>,
        parts: &[Part],
        reflexive: bool,
    ) -> AllocResult<Held<'a, 'id>> {
        let Some((first, rest)) = parts.split_first().filter(|_| !is_false(self.nodes, set)) else {
            return Ok(if reflexive {
                self.hold(set)
            } else {
                self.none()
            });
        };
        self.cached(
            SPREAD,
            (&[set], &[self.tag(first), reflexive.into()]),
            || {
                let level = self.level(set);
                if level < first.top {
                    let [low, high] = cofactors(self.nodes, set, level);
                    return node(
                        self.nodes,
                        level,
                        [
                            self.spread(low, parts, reflexive)?,
                            self.spread(high, parts, reflexive)?,
                        ],
                    );
                }
                self.or(
                    self.product(set, first.relation.0.as_edge(self.nodes))?,
                    self.spread(set, rest, reflexive)?,
                )
            },
        )
    }

    fn saturate(
        &self,
        set: Edge<'_, 'id>,
        within: Edge<'_, 'id>,
        parts: &[Part],
    ) -> AllocResult<Held<'a, 'id>> {
        let nodes = self.nodes;
        if parts.is_empty() || self.level(set) == Level::MAX || is_false(nodes, within) {
            return Ok(self.hold(set));
        }
        self.cached(SATURATE, (&[set, within], &[self.tag(&parts[0])]), || {
            let level = self.level(set).min(self.level(within));
            if level < parts[0].top {
                let (sets, bounds) = (
                    cofactors(nodes, set, level),
                    cofactors(nodes, within, level),
                );
                return node(
                    nodes,
                    level,
                    [
                        self.saturate(sets[0], bounds[0], parts)?,
                        self.saturate(sets[1], bounds[1], parts)?,
                    ],
                );
            }
            let (here, below) =
                parts.split_at(parts.partition_point(|part| part.top == parts[0].top));
            let mut closed = self.hold(set);
            loop {
                self.count_step()?;
                closed = self.saturate(closed.borrowed(), within, below)?;
                let before = self.hold(closed.borrowed());
                for part in here {
                    let moved = self.product(closed.borrowed(), part.relation.0.as_edge(nodes))?;
                    closed = self.or(
                        closed,
                        Held::new(
                            nodes,
                            BDDFunction::and_edge(nodes, moved.borrowed(), within)?,
                        ),
                    )?;
                }
                if *closed == *before {
                    return Ok(closed);
                }
            }
        })
    }

    fn shift(&self, set: Edge<'_, 'id>) -> AllocResult<Held<'a, 'id>> {
        let level = self.level(set);
        if level == Level::MAX {
            return Ok(self.hold(set));
        }
        self.cached(SHIFT, (&[set], &[]), || {
            let [low, high] = cofactors(self.nodes, set, level);
            node(self.nodes, level ^ 1, [self.shift(low)?, self.shift(high)?])
        })
    }
}
