//! Atoms as single words, and the way to and from the atoms of an instance.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::rel::Rel;
use crate::instance::{Atom, Relation};
use crate::model::{RecordId, SigId};

/// Two bits of kind, then the atom. Objects sort by index and small numbers by value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(u64);

const KIND_SHIFT: u32 = 62;
const OBJECT: u64 = 0;
const SMALL_NUMBER: u64 = 1;
const BOOL: u64 = 2;
const INTERNED: u64 = 3;
const NUMBER_BIAS: i128 = 1 << (KIND_SHIFT - 1);

impl Id {
    fn new(kind: u64, payload: u64) -> Self {
        Id(kind << KIND_SHIFT | payload)
    }

    fn parts(self) -> (u64, u64) {
        (self.0 >> KIND_SHIFT, self.0 & ((1 << KIND_SHIFT) - 1))
    }

    pub fn object(root: SigId, index: u32) -> Self {
        Self::new(OBJECT, u64::from(root.0) << 32 | u64::from(index))
    }

    pub fn bool(value: bool) -> Self {
        Self::new(BOOL, value.into())
    }

    pub fn as_object(self) -> Option<(SigId, u32)> {
        let (kind, payload) = self.parts();
        (kind == OBJECT).then_some((SigId((payload >> 32) as u32), payload as u32))
    }
}

/// An atom that does not fit in a word.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Large {
    Number(i128),
    Str(Arc<str>),
    Record(RecordId, Rc<[Rel]>),
}

#[derive(Default)]
pub struct Atoms {
    large: RefCell<Vec<Large>>,
    ids: RefCell<FxHashMap<Large, Id>>,
}

impl Atoms {
    fn intern(&self, atom: Large) -> Id {
        *self
            .ids
            .borrow_mut()
            .entry(atom)
            .or_insert_with_key(|atom| {
                let mut large = self.large.borrow_mut();
                large.push(atom.clone());
                Id::new(INTERNED, large.len() as u64 - 1)
            })
    }

    fn large(&self, id: Id) -> Option<Large> {
        let (kind, payload) = id.parts();
        (kind == INTERNED).then(|| self.large.borrow()[payload as usize].clone())
    }

    pub fn number(&self, value: i128) -> Id {
        if (-NUMBER_BIAS..NUMBER_BIAS).contains(&value) {
            Id::new(SMALL_NUMBER, (value + NUMBER_BIAS) as u64)
        } else {
            self.intern(Large::Number(value))
        }
    }

    pub fn string(&self, text: &Arc<str>) -> Id {
        self.intern(Large::Str(text.clone()))
    }

    pub fn record(&self, record: RecordId, fields: Vec<Rel>) -> Id {
        self.intern(Large::Record(record, fields.into()))
    }

    pub fn as_number(&self, id: Id) -> Option<i128> {
        match id.parts() {
            (SMALL_NUMBER, payload) => Some(i128::from(payload) - NUMBER_BIAS),
            _ => match self.large(id)? {
                Large::Number(value) => Some(value),
                _ => None,
            },
        }
    }

    pub fn as_string(&self, id: Id) -> Option<Arc<str>> {
        match self.large(id)? {
            Large::Str(text) => Some(text),
            _ => None,
        }
    }

    /// The fields of `id`, if it is a value of this record type.
    pub fn fields(&self, id: Id, record: RecordId) -> Option<Rc<[Rel]>> {
        match self.large(id)? {
            Large::Record(found, fields) if found == record => Some(fields),
            _ => None,
        }
    }

    /// `None` if the tuples differ in length.
    pub fn import(&self, relation: &Relation) -> Option<Rel> {
        let arity = relation.first().map_or(1, |tuple| tuple.len());
        let mut cells = Vec::with_capacity(relation.len() * arity);
        for tuple in relation {
            if tuple.len() != arity || arity == 0 {
                return None;
            }
            for atom in tuple {
                cells.push(self.import_atom(atom)?);
            }
        }
        Some(Rel::new(arity, cells))
    }

    fn import_atom(&self, atom: &Atom) -> Option<Id> {
        Some(match atom {
            Atom::Object { root, index } => Id::object(*root, *index),
            Atom::Int(value) => self.number(*value),
            Atom::Bool(value) => Id::bool(*value),
            Atom::Str(text) => self.string(text),
            Atom::Record(record, fields) => self.record(
                *record,
                fields
                    .iter()
                    .map(|field| self.import(field))
                    .collect::<Option<_>>()?,
            ),
        })
    }

    pub fn export(&self, rel: &Rel) -> Relation {
        rel.rows()
            .map(|row| row.iter().map(|&id| self.export_atom(id)).collect())
            .collect()
    }

    pub fn export_atom(&self, id: Id) -> Atom {
        match self.large(id) {
            Some(Large::Str(text)) => Atom::Str(text),
            Some(Large::Record(record, fields)) => Atom::Record(
                record,
                fields.iter().map(|field| self.export(field)).collect(),
            ),
            _ => match (id.as_object(), self.as_number(id)) {
                (Some((root, index)), _) => Atom::Object { root, index },
                (_, Some(value)) => Atom::Int(value),
                _ => Atom::Bool(id == Id::bool(true)),
            },
        }
    }
}
