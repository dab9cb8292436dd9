//! Boolean functions on OxiDD, and the store that holds them.
//!
//! Variables come in *slots* of two levels: a bit now, and the same bit after a step.

mod count;
mod image;

use std::cell::Cell;
use std::ops::{BitAnd, BitOr, BitXor, Not, Sub};

use invar_backend::{Context, Stop};
use oxidd::bdd::{BDDFunction, BDDManagerRef};
use oxidd::util::{AllocResult, Ref};
use oxidd::{
    BooleanFunction, BooleanFunctionQuant, BooleanOperator, Function, InnerNode, Manager,
    ManagerRef, Node,
};
use oxidd_core::HasApplyCache;
use oxidd_core::function::EdgeOfFunc;

pub use image::{Direction, Part};

use crate::halt;

type Nodes<'id> = <BDDFunction as Function>::Manager<'id>;
type Edge<'a, 'id> = Ref<'a, EdgeOfFunc<'id, BDDFunction>>;

/// Even for a bit now, odd for the bit after a step. Constants lie at `Level::MAX`.
pub type Level = u32;

/// With its entry in the unique table and its share of the cache.
const BYTES_PER_NODE: u64 = 48;
const MOST_NODES: u64 = 1 << 28;
const FIRST_CACHE: usize = 1 << 14;
const LARGEST_CACHE: usize = 1 << 24;
/// Collecting empties the cache, so it waits for this many nodes.
const FIRST_COLLECTION: usize = 1 << 22;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Bdd(BDDFunction);

fn made(result: AllocResult<BDDFunction>) -> Bdd {
    Bdd(result.unwrap_or_else(|_| halt(Stop::Memory)))
}

macro_rules! operator {
    ($trait:ident, $method:ident, |$a:ident, $b:ident| $result:expr) => {
        impl<B: std::borrow::Borrow<Bdd>> $trait<B> for &Bdd {
            type Output = Bdd;

            fn $method(self, other: B) -> Bdd {
                let ($a, $b) = (&self.0, &other.borrow().0);
                made($result)
            }
        }

        impl<B: std::borrow::Borrow<Bdd>> $trait<B> for Bdd {
            type Output = Bdd;

            fn $method(self, other: B) -> Bdd {
                (&self).$method(other)
            }
        }
    };
}

operator!(BitAnd, bitand, |a, b| a.and(b));
operator!(BitOr, bitor, |a, b| a.or(b));
operator!(BitXor, bitxor, |a, b| a.xor(b));
operator!(Sub, sub, |a, b| b.imp_strict(a));

impl Not for &Bdd {
    type Output = Bdd;

    fn not(self) -> Bdd {
        made(BooleanFunction::not(&self.0))
    }
}

/// What `edge` is where the variable at `level`, which is not below its root, is false and true.
fn cofactors<'a, 'id>(
    nodes: &'a Nodes<'id>,
    edge: Edge<'a, 'id>,
    level: Level,
) -> [Edge<'a, 'id>; 2] {
    match nodes.get_node(edge) {
        node @ Node::Inner(inner) if node.level() == level => [inner.child(1), inner.child(0)],
        _ => [edge; 2],
    }
}

fn inner_level<'id>(nodes: &Nodes<'id>, edge: Edge<'_, 'id>) -> Option<Level> {
    Some(nodes.get_node(edge).level()).filter(|&level| level != Level::MAX)
}

fn is_false<'id>(nodes: &Nodes<'id>, edge: Edge<'_, 'id>) -> bool {
    nodes
        .get_node(edge)
        .is_terminal(&oxidd_rules_bdd::simple::BDDTerminal::False)
}

impl Bdd {
    pub fn is_empty(&self) -> bool {
        !self.0.satisfiable()
    }

    pub fn meets(&self, other: &Bdd) -> bool {
        !(self & other).is_empty()
    }

    pub fn size(&self) -> usize {
        self.0.node_count()
    }

    pub fn top(&self) -> Level {
        self.0
            .with_manager_shared(|nodes, edge| nodes.get_node(edge).level())
    }

    pub fn ite(&self, then: &Bdd, otherwise: &Bdd) -> Bdd {
        made(self.0.ite(&then.0, &otherwise.0))
    }

    /// `self & other`, for some values of the variables of the cube `hidden`.
    pub fn and_exists(&self, other: &Bdd, hidden: &Bdd) -> Bdd {
        made(
            self.0
                .apply_exists(BooleanOperator::And, &other.0, &hidden.0),
        )
    }

    pub fn holds_at(&self, is_set: impl Fn(Level) -> bool) -> bool {
        self.0.with_manager_shared(|nodes, root| {
            let mut edge = root;
            while let Some(level) = inner_level(nodes, edge) {
                edge = cofactors(nodes, edge, level)[usize::from(is_set(level))];
            }
            !is_false(nodes, edge)
        })
    }

    /// The levels that are true in the least assignment that satisfies it; it must have one.
    pub fn least(&self) -> Vec<Level> {
        self.0.with_manager_shared(|nodes, root| {
            let mut edge = root;
            let mut set = Vec::new();
            while let Some(level) = inner_level(nodes, edge) {
                let [low, high] = cofactors(nodes, edge, level);
                set.extend(is_false(nodes, low).then_some(level));
                edge = if is_false(nodes, low) { high } else { low };
            }
            set
        })
    }

    /// The levels that it depends on, in no order and with repeats.
    pub fn support(&self) -> Vec<Level> {
        self.0.with_manager_shared(|nodes, root| {
            let (mut seen, mut pending, mut levels) =
                (rustc_hash::FxHashSet::default(), vec![root], Vec::new());
            while let Some(edge) = pending.pop() {
                if let Some(level) = inner_level(nodes, edge) {
                    levels.push(level);
                    pending.extend(
                        cofactors(nodes, edge, level)
                            .into_iter()
                            .filter(|child| seen.insert(child.node_id())),
                    );
                }
            }
            levels
        })
    }
}

pub struct Store<'a> {
    manager: BDDManagerRef,
    pub context: &'a Context<'a>,
    pub none: Bdd,
    pub all: Bdd,
    /// For each slot and one more: the relation that keeps every stored bit from there down.
    identities: Vec<Bdd>,
    /// The steps of the recursions in `image` so far.
    work: Cell<u64>,
    parts: Cell<u32>,
    cache: Cell<usize>,
    next_collection: Cell<usize>,
}

impl<'a> Store<'a> {
    /// `stored` says of each slot whether it is part of a state.
    pub fn new(stored: &[bool], context: &'a Context<'a>) -> Self {
        let capacity = (context.settings.memory / BYTES_PER_NODE).min(MOST_NODES) as usize;
        let manager = oxidd::bdd::new_manager(capacity, FIRST_CACHE, 1);
        let (none, all) = manager.with_manager_exclusive(|nodes| {
            nodes.add_vars(2 * stored.len() as Level);
            (Bdd(BDDFunction::f(nodes)), Bdd(BDDFunction::t(nodes)))
        });
        let mut identities = vec![all.clone(); stored.len() + 1];
        let mut store = Self {
            manager,
            context,
            none,
            all,
            identities: Vec::new(),
            work: Cell::new(0),
            parts: Cell::new(0),
            cache: Cell::new(FIRST_CACHE),
            next_collection: Cell::new(FIRST_COLLECTION.min(capacity / 2)),
        };
        for slot in (0..stored.len()).rev() {
            identities[slot] = store.keeping(
                stored[slot].then_some(2 * slot as Level).into_iter(),
                &identities[slot + 1],
            );
        }
        store.identities = identities;
        store
    }

    pub fn var(&self, level: Level) -> Bdd {
        made(
            self.manager
                .with_manager_shared(|nodes| BDDFunction::var(nodes, level)),
        )
    }

    /// `rest`, where the bits at these even levels, which ascend and lie above it, do not change.
    pub fn keeping(&self, levels: impl DoubleEndedIterator<Item = Level>, rest: &Bdd) -> Bdd {
        made(self.manager.with_manager_shared(|nodes| {
            let hold = |edge| image::Held::new(nodes, edge);
            let mut kept = hold(nodes.clone_edge(rest.0.as_edge(nodes)));
            for level in levels.rev() {
                let clear = image::node(
                    nodes,
                    level + 1,
                    [
                        hold(nodes.clone_edge(kept.borrowed())),
                        hold(BDDFunction::f_edge(nodes)),
                    ],
                )?;
                let set = image::node(nodes, level + 1, [hold(BDDFunction::f_edge(nodes)), kept])?;
                kept = image::node(nodes, level, [clear, set])?;
            }
            Ok(BDDFunction::from_edge(nodes, kept.into_edge()))
        }))
    }

    /// No stored bit at this even level or below changes.
    pub fn identity_from(&self, level: Level) -> &Bdd {
        &self.identities[level as usize / 2]
    }

    /// The levels, which ascend, each with a value.
    pub fn cube(&self, literals: impl DoubleEndedIterator<Item = (Level, bool)>) -> Bdd {
        made(self.manager.with_manager_shared(|nodes| {
            let mut cube = image::Held::new(nodes, BDDFunction::t_edge(nodes));
            for (level, value) in literals.rev() {
                let none = image::Held::new(nodes, BDDFunction::f_edge(nodes));
                cube = image::node(
                    nodes,
                    level,
                    if value { [none, cube] } else { [cube, none] },
                )?;
            }
            Ok(BDDFunction::from_edge(nodes, cube.into_edge()))
        }))
    }

    /// Joins the lowest first, which keeps the partial results small.
    pub fn fold(&self, mut parts: Vec<Bdd>, unit: &Bdd, join: impl Fn(&Bdd, &Bdd) -> Bdd) -> Bdd {
        parts.sort_by_cached_key(|part| std::cmp::Reverse(part.top()));
        parts.iter().fold(unit.clone(), |joined, part| {
            self.tend();
            join(&joined, part)
        })
    }

    pub fn conjunction(&self, parts: Vec<Bdd>) -> Bdd {
        self.fold(parts, &self.all, |a, b| a & b)
    }

    pub fn work(&self) -> u64 {
        self.work.get()
    }

    /// Stops if cancelled, and keeps the store in trim. Every loop calls it.
    pub fn tend(&self) {
        if self.context.is_cancelled() {
            halt(Stop::Cancelled);
        }
        let count = self
            .manager
            .with_manager_shared(|nodes| self.collect(nodes));
        let wanted = count
            .max(self.work() as usize / 16)
            .min(count.saturating_mul(8).max(1 << 18))
            .min(LARGEST_CACHE);
        if wanted > self.cache.get() {
            self.grow_cache((2 * wanted).next_power_of_two().min(LARGEST_CACHE));
        }
    }

    /// Frees unused nodes if there are many, and says about how many nodes there are.
    fn collect(&self, nodes: &Nodes) -> usize {
        let count = nodes.approx_num_inner_nodes();
        if count > self.next_collection.get() {
            nodes.gc();
            self.next_collection
                .set(self.next_collection.get().max(2 * nodes.num_inner_nodes()));
        }
        count
    }

    /// Filling a large cache takes longer than a small problem does, so it starts small.
    #[allow(unsafe_code)]
    fn grow_cache(&self, entries: usize) {
        self.cache.set(entries);
        self.manager.with_manager_exclusive(|nodes| {
            // SAFETY: it takes the place of the manager's own cache, and so hears of each collection.
            *nodes.apply_cache_mut() =
                unsafe { oxidd_cache::direct::DMApplyCache::with_capacity(entries) };
        });
    }
}
