//! Whether a write is out of range, as `model/ranges.rs` defines it.

use std::sync::Arc;

use invar_ir::NodeId;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::body::{Content, Write};
use super::lowerer::Lowerer;
use super::places::Place;
use super::value::{AtomId, Domain, Shared, Val};
use crate::instance::Atom;
use crate::model::{Column, RecordId, Stored};

/// A [`Column`] with its value in the next state.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Extent {
    atoms: Val,
    /// Whether a number that is not among them is out of range.
    limits_numbers: bool,
    /// For the indices of a sequence.
    capacity: Option<u32>,
}

#[derive(Default)]
pub struct Ranges {
    /// The columns of each variable. A field has one list for each group of owners with equal ones.
    variables: FxHashMap<Stored, Arc<[Vec<Extent>]>>,
    /// The records among some atoms that have a field out of range.
    stray_records: FxHashMap<Shared<Domain>, Vec<AtomId>>,
}

impl Lowerer<'_> {
    /// Works out the columns of the variables, which must be done while they are as declared.
    fn note_ranges(&mut self) {
        if self.system.ranges.variables.is_empty() {
            for variable in self.model.variables() {
                let extents = self.with_updates(None, |this| this.extents_of(variable));
                self.system.ranges.variables.insert(variable, extents);
            }
        }
    }

    fn extents_of(&mut self, variable: Stored) -> Arc<[Vec<Extent>]> {
        let model = self.model;
        let columns = model.columns(variable);
        let Stored::Field(id) = variable else {
            return [self.extents(&columns)].into();
        };
        let (field, owners) = (&model[id], self.stored(Stored::Sig(model[id].sig)));
        let owners = self.primed(&owners);
        let mut exprs = field.bound.shape.exprs().into_iter();
        let mut groups = Vec::new();
        if exprs.any(|expr| self.syntax.summary(model, expr).free.contains(&field.this)) {
            let mut by_extents: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for entry in &self.matrix(&owners).entries {
                let owner = self.atom(entry.0[0]);
                let extents = self.with_local(field.this, owner, |this| this.extents(&columns));
                by_extents.entry(extents).or_default().push(entry.clone());
            }
            for (extents, owners) in by_extents.into_iter().sorted_by_key(|it| it.1[0].0[0]) {
                groups.push((self.relation(1, owners), extents));
            }
        } else {
            groups.push((owners, self.extents(&columns)));
        }
        let with_owners = |(atoms, rest)| {
            let owners = Extent {
                atoms,
                limits_numbers: false,
                capacity: None,
            };
            [vec![owners], rest].concat()
        };
        groups.into_iter().map(with_owners).collect()
    }

    fn extents(&mut self, columns: &[Column]) -> Vec<Extent> {
        let extent = |&column| {
            let (atoms, limits_numbers, capacity) = match column {
                Column::Indices(capacity) => {
                    let capacity = self.capacity(capacity);
                    (self.indices(capacity), true, Some(capacity))
                }
                Column::Range(range) => (self.eval(range), true, None),
                Column::Atoms {
                    of,
                    at,
                    is_constant,
                } => {
                    let relation = self.eval(of);
                    let atoms = self.column(&relation, at);
                    let limits_numbers = is_constant && self.may_hold_numbers(&atoms);
                    (atoms, limits_numbers, None)
                }
            };
            Extent {
                atoms: self.primed(&atoms),
                limits_numbers,
                capacity,
            }
        };
        columns.iter().map(extent).collect()
    }

    fn may_hold_numbers(&mut self, set: &Val) -> bool {
        match set {
            Val::Number { .. } | Val::Range { .. } => true,
            Val::Records(_) | Val::Record { .. } => false,
            _ => {
                let domain = self.column_domain(set, 0);
                let last = domain.atoms.last();
                last.is_some_and(|&atom| self.atoms.int(atom).is_some())
            }
        }
    }

    /// Whether each tuple that `variable` gains is in its columns, or was put there by `writes`.
    pub fn gains_only_declared(&mut self, variable: Stored, writes: &[Write]) -> NodeId {
        let groups = self.with_updates(None, |this| this.extents_of(variable));
        let mut own = writes.iter().filter(|it| it.place.variable == variable);
        let are_known = groups
            .iter()
            .flatten()
            .all(|it| matches!(it.atoms, Val::Records(_)) || self.is_known(&it.atoms));
        if are_known && groups.len() == 1 || !own.any(|it| it.content.is_free()) {
            return NodeId::TRUE;
        }
        let before = self.stored(variable);
        let after = self.with_updates(None, |this| this.primed(&before));
        let gains = self.filtered(&after, |this, tuple| {
            let mut reasons = vec![this.holds_tuple(&before, tuple)];
            for columns in groups.iter() {
                let inside = columns
                    .iter()
                    .zip(tuple)
                    .map(|(it, &atom)| this.holds_atom(&it.atoms, atom));
                let inside = inside.collect_vec();
                reasons.push(this.g.and(inside));
            }
            for write in writes
                .iter()
                .filter(|it| it.place.variable == variable && !it.content.is_free())
            {
                let covered = this.covers(&write.place, tuple);
                reasons.push(this.g.and([write.condition, covered]));
            }
            let is_allowed = this.g.or(reasons);
            this.g.not(is_allowed)
        });
        self.is_none(&gains)
    }

    /// Whether `write`, if it is carried out, is out of range. Its keys are scalars.
    pub fn strays(&mut self, write: &Write) -> NodeId {
        let Place {
            variable,
            keys,
            element,
        } = &write.place;
        let value = match (&write.content, element) {
            (Content::Assigned(value), _) => value,
            (Content::Member(true), Some(value)) if !self.looks_ahead(value) => value,
            _ => return NodeId::FALSE,
        };
        self.note_ranges();
        let groups = self.system.ranges.variables[variable].clone();
        let ways = groups.iter().map(|group| self.leaves(group, keys, value));
        let ways = ways.collect_vec();
        self.g.or(ways)
    }

    fn leaves(&mut self, columns: &[Extent], keys: &[Val], value: &Val) -> NodeId {
        let may_leave =
            !self.model.records.is_empty() || columns.iter().any(|it| it.limits_numbers);
        let Some((column, rest)) = columns.split_first().filter(|_| may_leave) else {
            return NodeId::FALSE;
        };
        if let Some((key, keys)) = keys.split_first() {
            let beyond = column.capacity.map_or(NodeId::FALSE, |capacity| {
                let capacity = self.known_number(capacity.into());
                let mut parts = vec![self.less(&capacity, key, true), self.is_some(value)];
                parts.extend(keys.iter().map(|key| self.is_some(key)));
                self.g.and(parts)
            });
            return self.leaves_after(key, column, beyond, |this| this.leaves(rest, keys, value));
        } else if value.arity() == 1 {
            return self.has_stray(value, column);
        }
        let rows = self.rows_of(value);
        let ways = rows.into_iter().map(|(first, row)| {
            let outside = match self.has_stray(&first, column) {
                NodeId::FALSE => NodeId::FALSE,
                strays => {
                    let is_used = self.is_some(&row);
                    self.g.and([strays, is_used])
                }
            };
            self.leaves_after(&first, column, outside, |this| this.leaves(rest, &[], &row))
        });
        let ways = ways.collect_vec();
        self.g.or(ways)
    }

    /// `inside` if the scalar `atom` is in `column`, and `outside` if not.
    fn leaves_after(
        &mut self,
        atom: &Val,
        column: &Extent,
        outside: NodeId,
        inside: impl FnOnce(&mut Self) -> NodeId,
    ) -> NodeId {
        match self.meets(atom, &column.atoms) {
            NodeId::FALSE => outside,
            is_inside => {
                let inside = inside(self);
                let inside = self.g.and([is_inside, inside]);
                self.g.or([inside, outside])
            }
        }
    }

    /// Whether some atom of `set` is out of range in `column`.
    fn has_stray(&mut self, set: &Val, column: &Extent) -> NodeId {
        match *set {
            Val::Number { .. } | Val::Range { .. } if !column.limits_numbers => NodeId::FALSE,
            Val::Number { .. } | Val::Range { .. } => {
                let is_within = self.subset(set, &column.atoms);
                self.g.not(is_within)
            }
            Val::Record { id, .. } => self.has_stray_field(id, set),
            Val::Records(_) => NodeId::FALSE,
            _ => {
                let domain = self.column_domain(set, 0);
                let records = self.stray_records(&domain);
                let mut ways = records
                    .iter()
                    .map(|&record| self.holds_atom(set, record))
                    .collect_vec();
                if column.limits_numbers {
                    let others = self.filtered(set, |this, tuple| match this.atoms.int(tuple[0]) {
                        Some(_) => {
                            let is_within = this.holds_atom(&column.atoms, tuple[0]);
                            this.g.not(is_within)
                        }
                        None => NodeId::FALSE,
                    });
                    ways.push(self.is_some(&others));
                }
                self.g.or(ways)
            }
        }
    }

    fn has_stray_field(&mut self, id: RecordId, record: &Val) -> NodeId {
        let model = self.model;
        let fields = model[id].fields.iter().enumerate().map(|(at, field)| {
            let columns = self.extents(&model.columns_of_shape(&field.bound.shape));
            let value = self.record_field(id, at, record);
            self.leaves(&columns, &[], &value)
        });
        let fields = fields.collect_vec();
        self.g.or(fields)
    }

    fn stray_records(&mut self, domain: &Shared<Domain>) -> Vec<AtomId> {
        if let Some(known) = self.system.ranges.stray_records.get(domain) {
            return known.clone();
        }
        let mut records = domain.atoms.clone();
        records.retain(|&atom| match self.atoms[atom] {
            Atom::Record(id, _) => {
                let record = self.atom(atom);
                self.has_stray_field(id, &record) == NodeId::TRUE
            }
            _ => false,
        });
        let known = &mut self.system.ranges.stray_records;
        known.insert(domain.clone(), records.clone());
        records
    }
}
