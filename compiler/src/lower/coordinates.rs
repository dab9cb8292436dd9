//! Cells of a matrix that are known by their coordinates.
//!
//! A model that computes with the row and the column of a stored cell, as chess does, is better off
//! storing those than the cell's index: no table stands between the state and the arithmetic. That
//! shows only while lowering, which then starts again with the matrix among [`Coordinates::stored`].

use std::sync::Arc;

use invar_ir::{Interval, NodeId};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::codec::{Codec, Encoded};
use super::lowerer::Lowerer;
use super::value::{AtomId, Placement, Val};
use crate::instance::Atom;
use crate::model::SigId;

#[derive(Default)]
pub struct Coordinates {
    /// The matrices whose cells are stored as coordinates.
    pub stored: FxHashSet<SigId>,
    /// Those that have a cell stored as an index, and no field to use it for.
    indexed: FxHashSet<SigId>,
    /// One of those whose coordinates were asked for.
    pub wanted: Option<SigId>,
}

/// The coordinates of the cell with this index.
pub fn coordinates_at(sizes: &[u32], mut index: u32) -> Vec<u32> {
    let mut along = sizes.to_vec();
    for coordinate in along.iter_mut().rev() {
        (*coordinate, index) = (index % *coordinate, index / *coordinate);
    }
    along
}

impl Lowerer<'_> {
    /// The cell at these coordinates where `guard` holds, which must keep them on the board.
    pub fn placed(&mut self, sig: SigId, guard: NodeId, along: Vec<NodeId>) -> Val {
        let mut index = self.g.int(0);
        for (&coordinate, size) in along.iter().zip(self.sizes(sig)) {
            let outer = self.g.scale(index, size.into());
            index = self.g.add([outer, coordinate]);
        }
        let last = self.cells(sig).len() as i128 - 1;
        let index = self.g.clamp(index, Interval::new(0, last));
        if let Some(index) = self.g.as_int(index) {
            let cell = Val::Atom(self.cells(sig)[index as usize]);
            return self.guarded(guard, &cell);
        }
        let cells = self.cells(sig).iter().copied().map(Some).collect();
        let mut cell = self.choice(guard, index, cells);
        if let Val::Choice { placement, .. } = &mut cell {
            *placement = Some(Arc::new(Placement { sig, along }));
        }
        cell
    }

    fn coordinates_of_atom(&mut self, sig: SigId, atom: AtomId) -> Option<Vec<NodeId>> {
        let Atom::Object { root, index } = self.atoms[atom] else {
            return None;
        };
        let along = (root == sig).then(|| coordinates_at(&self.sizes(sig), index))?;
        Some(along.into_iter().map(|at| self.g.int(at.into())).collect())
    }

    /// The coordinates of a cell of `sig` where it is present, if its form shows them.
    fn coordinates_of(&mut self, sig: SigId, cell: &Val) -> Option<Vec<NodeId>> {
        match cell {
            &Val::Atom(atom) => self.coordinates_of_atom(sig, atom),
            Val::Matrix(matrix) if let [(tuple, _)] = &matrix.entries[..] => {
                self.coordinates_of_atom(sig, *tuple.iter().exactly_one().ok()?)
            }
            _ => cell
                .placement()
                .filter(|placement| placement.sig == sig)
                .map(|placement| placement.along.clone()),
        }
    }

    /// `cell.row` and the like, without a detour through the cell's index.
    pub fn coordinate_of(&mut self, sig: SigId, axis: u8, cell: &Val) -> Option<Val> {
        if !matches!(cell, Val::Choice { .. }) {
            return None;
        }
        let Some(along) = self.coordinates_of(sig, cell) else {
            if self.coordinates.indexed.contains(&sig) {
                self.coordinates.wanted = Some(sig);
                self.fail("lowering starts again");
            }
            return None;
        };
        Some(Val::Number {
            present: self.is_some(cell),
            value: *along.get(usize::from(axis))?,
        })
    }

    /// Whether two scalars are present and one cell, if either is placed and the other's form shows its coordinates.
    pub fn are_one_cell(&mut self, a: &Val, b: &Val) -> Option<NodeId> {
        let sig = a.placement().or(b.placement())?.sig;
        let (first, second) = (self.coordinates_of(sig, a)?, self.coordinates_of(sig, b)?);
        let mut parts = vec![self.is_some(a), self.is_some(b)];
        parts.extend(first.into_iter().zip(second).map(|(x, y)| self.g.eq(x, y)));
        Some(self.g.and(parts))
    }

    /// As [`Lowerer::merge`], if some value is placed and the form of each shows its coordinates.
    pub fn merge_cells(
        &mut self,
        values: &[Val],
        pick: &mut dyn FnMut(&mut Self, &[NodeId]) -> NodeId,
    ) -> Option<Val> {
        let Placement { sig, along: filler } = values.iter().find_map(Val::placement)?.clone();
        let each = values.iter().map(|value| match value.is_empty() {
            true => Some(filler.clone()),
            false => self.coordinates_of(sig, value),
        });
        let each: Vec<Vec<NodeId>> = each.collect::<Option<_>>()?;
        let present = values.iter().map(|value| self.is_some(value)).collect_vec();
        let guard = pick(self, &present);
        let along = (0..filler.len())
            .map(|axis| pick(self, &each.iter().map(|along| along[axis]).collect_vec()))
            .collect();
        Some(self.placed(sig, guard, along))
    }

    /// The codec, with coordinates in place of each index of a cell that is better stored so.
    pub fn with_coordinates(&mut self, codec: Codec) -> Codec {
        match codec {
            Codec::Optional(inner) => Codec::Optional(self.with_coordinates(*inner).into()),
            Codec::Record(id, fields) => Codec::Record(
                id,
                fields
                    .into_iter()
                    .map(|field| self.with_coordinates(field))
                    .collect(),
            ),
            Codec::Atoms { domain, optional } => {
                let mut matrices = self.storage.cells.iter();
                let whole = matrices.find(|(_, cells)| cells.len() > 1 && **cells == domain.atoms);
                match whole.map(|entry| *entry.0) {
                    Some(sig) if self.coordinates.stored.contains(&sig) => {
                        let sizes = self.sizes(sig);
                        Codec::Cell { sig, sizes }.optional_if(optional)
                    }
                    sig => {
                        let fields = &self.model.fields;
                        let is_bare = |sig: &SigId| fields.iter().all(|field| field.sig != *sig);
                        self.coordinates.indexed.extend(sig.filter(is_bare));
                        Codec::Atoms { domain, optional }
                    }
                }
            }
            other => other,
        }
    }

    pub fn encode_coordinates(&mut self, sig: SigId, value: &Val) -> Encoded {
        let (words, fits) = match self.coordinates_of(sig, value) {
            Some(along) => (along, NodeId::TRUE),
            None => {
                let (sizes, cells) = (self.sizes(sig), self.cells(sig).to_vec());
                let domain = self.domain(cells);
                let (position, present) = (self.position(value, &domain), self.is_some(value));
                let along = (0..sizes.len()).map(|axis| {
                    let table = (0..domain.len())
                        .map(|index| self.g.int(coordinates_at(&sizes, index)[axis].into()))
                        .collect_vec();
                    self.look_up(&table, position.index)
                });
                (along.collect(), self.g.implies(present, position.inside))
            }
        };
        Encoded { words, fits }
    }
}
