//! Symbolic values: the forms that a relation takes while it is lowered.
//!
//! Any relation can become a [`Matrix`]. The other forms keep it at word level for as long as the
//! operators allow, so that `board[p]` stays one read.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use invar_ir::NodeId;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::codec::Codec;
use crate::instance::Atom;
use crate::model::{RecordId, SigId};

/// An interned [`Atom`]. The order of ids means nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AtomId(pub u32);

pub type Tuple = SmallVec<AtomId, 4>;

#[derive(Default)]
pub struct Atoms {
    atoms: Vec<Atom>,
    ids: FxHashMap<Atom, AtomId>,
}

impl Atoms {
    pub fn id(&mut self, atom: Atom) -> AtomId {
        *self.ids.entry(atom).or_insert_with_key(|atom| {
            self.atoms.push(atom.clone());
            AtomId(self.atoms.len() as u32 - 1)
        })
    }

    pub fn int(&self, id: AtomId) -> Option<i128> {
        if let Atom::Int(value) = self[id] {
            Some(value)
        } else {
            None
        }
    }
}

impl std::ops::Index<AtomId> for Atoms {
    type Output = Atom;

    fn index(&self, id: AtomId) -> &Atom {
        &self.atoms[id.0 as usize]
    }
}

/// A value from a [`Pool`], which is compared and hashed by its address.
#[derive(Debug)]
pub struct Shared<T>(Arc<T>);

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Eq for Shared<T> {}

impl<T> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

pub struct Pool<T>(FxHashSet<Arc<T>>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(FxHashSet::default())
    }
}

impl<T: Hash + Eq> Pool<T> {
    pub fn share(&mut self, value: T) -> Shared<T> {
        if let Some(known) = self.0.get(&value) {
            return Shared(known.clone());
        }
        let value = Arc::new(value);
        self.0.insert(value.clone());
        Shared(value)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Val {
    Formula(NodeId),
    /// One known atom that is neither a number nor a record.
    Atom(AtomId),
    /// Empty unless `guard` holds; then `atoms[index]`, if that is an atom. No atom is a number.
    Choice {
        guard: NodeId,
        index: NodeId,
        atoms: Shared<Vec<Option<AtomId>>>,
        placement: Option<Arc<Placement>>,
    },
    Number {
        present: NodeId,
        value: NodeId,
    },
    Record {
        id: RecordId,
        present: NodeId,
        fields: Arc<[Val]>,
    },
    /// The product of values that each hold at most one atom.
    Tuple(Arc<[Val]>),
    /// Empty unless `guard` holds; then `rows[index]`. The rows are known relations.
    Rows {
        guard: NodeId,
        index: NodeId,
        rows: Shared<Vec<Val>>,
    },
    /// The numbers between two ends, if `present`.
    Range {
        present: NodeId,
        lo: NodeId,
        hi: Option<NodeId>,
    },
    Records(RecordId),
    /// Bit `i` says whether it holds the domain's atom `i`.
    Set {
        domain: Shared<Domain>,
        bits: NodeId,
    },
    Table(Arc<Table>),
    Matrix(Shared<Matrix>),
}

/// The coordinates of a cell of a matrix. They mean nothing where there is no cell.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Placement {
    pub sig: SigId,
    pub along: Vec<NodeId>,
}

impl Val {
    pub fn placement(&self) -> Option<&Placement> {
        match self {
            Val::Choice { placement, .. } => placement.as_deref(),
            _ => None,
        }
    }

    pub fn arity(&self) -> usize {
        match self {
            Val::Formula(_) => 0,
            Val::Tuple(parts) => parts.len(),
            Val::Rows { rows, .. } => rows[0].arity(),
            Val::Table(table) => table.keys.len() + 1,
            Val::Matrix(matrix) => matrix.arity,
            _ => 1,
        }
    }

    /// Whether its form shows that it holds at most one atom.
    pub fn is_scalar(&self) -> bool {
        match self {
            Val::Atom(_) | Val::Choice { .. } | Val::Number { .. } | Val::Record { .. } => true,
            Val::Matrix(matrix) => matrix.arity == 1 && matrix.entries.len() <= 1,
            _ => false,
        }
    }

    /// Whether its form shows that it is empty.
    pub fn is_empty(&self) -> bool {
        matches!(self, Val::Matrix(matrix) if matrix.entries.is_empty())
    }
}

/// The tuples that a relation may hold, sorted, each with the formula that says whether it does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Matrix {
    pub arity: usize,
    pub entries: Vec<(Tuple, NodeId)>,
    /// Whether every formula is true.
    pub is_known: bool,
}

impl Matrix {
    pub fn get(&self, tuple: &[AtomId]) -> NodeId {
        self.entries
            .binary_search_by(|entry| entry.0[..].cmp(tuple))
            .map_or(NodeId::FALSE, |at| self.entries[at].1)
    }

    /// The entries that start with `prefix`.
    pub fn starting_with(&self, prefix: &[AtomId]) -> &[(Tuple, NodeId)] {
        let rest = &self.entries[self
            .entries
            .partition_point(|entry| entry.0[..prefix.len()] < *prefix)..];
        &rest[..rest.partition_point(|entry| entry.0[..prefix.len()] == *prefix)]
    }

    pub fn formulas(&self) -> impl Iterator<Item = NodeId> {
        self.entries.iter().map(|entry| entry.1)
    }
}

/// Atoms numbered from 0: numbers in their own order, and any others by id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Domain {
    pub atoms: Vec<AtomId>,
    /// Each atom with its number, sorted by id.
    by_id: Vec<(AtomId, u32)>,
    /// The first atom, if the atoms are consecutive numbers.
    pub counts_from: Option<i128>,
    pub is_numeric: bool,
}

impl Domain {
    pub fn new(mut ids: Vec<AtomId>, atoms: &Atoms) -> Self {
        ids.sort_unstable_by_key(|&id| (atoms.int(id), id));
        ids.dedup();
        let mut by_id: Vec<(AtomId, u32)> = ids.iter().copied().zip(0..).collect();
        by_id.sort_unstable();
        let first = ids.first().and_then(|&id| atoms.int(id));
        let counts_from = first.filter(|first| {
            atoms.int(ids[ids.len() - 1]) == first.checked_add(ids.len() as i128 - 1)
        });
        Self {
            atoms: ids,
            by_id,
            counts_from,
            is_numeric: first.is_some(),
        }
    }

    pub fn position(&self, atom: AtomId) -> Option<u32> {
        self.by_id
            .binary_search_by_key(&atom, |entry| entry.0)
            .ok()
            .map(|at| self.by_id[at].1)
    }

    pub fn len(&self) -> u32 {
        self.atoms.len() as u32
    }
}

/// What one index of a table ranges over.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Finite(Shared<Domain>),
    /// A [`Val::Range`] without finite bounds. It is a table's only key.
    Unbounded(Val),
}

impl Key {
    pub fn atoms(&self) -> &[AtomId] {
        match self {
            Key::Finite(domain) => &domain.atoms,
            Key::Unbounded(_) => &[],
        }
    }
}

/// A function to at most one atom, held in arrays: one for each word of its codec.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Table {
    pub keys: Vec<Key>,
    pub codec: Arc<Codec>,
    pub arrays: Vec<NodeId>,
    /// Where its cells start in the arrays, since it may be one row of a larger table.
    pub offset: NodeId,
    /// It is empty unless this holds.
    pub guard: NodeId,
}

/// How many cells a table with these keys has.
pub fn cell_count(keys: &[Key]) -> usize {
    keys.iter()
        .fold(1, |count, key| count.saturating_mul(key.atoms().len()))
}

/// The key of each cell, in order.
pub fn cell_keys(keys: &[Key]) -> impl Iterator<Item = Tuple> {
    (0..cell_count(keys)).map(move |mut cell| {
        let mut tuple: Tuple = keys
            .iter()
            .rev()
            .map(|key| {
                let atoms = key.atoms();
                let atom = atoms[cell % atoms.len()];
                cell /= atoms.len();
                atom
            })
            .collect();
        tuple.reverse();
        tuple
    })
}

/// The cell that has this key.
pub fn cell_of(keys: &[Key], tuple: &[AtomId]) -> Option<u32> {
    keys.iter()
        .zip(tuple)
        .try_fold(0, |cell, (key, &atom)| match key {
            Key::Finite(domain) => Some(cell * domain.len() + domain.position(atom)?),
            Key::Unbounded(_) => None,
        })
}
