//! Records: values with fields, equal by content.

use std::sync::Arc;

use invar_ir::NodeId;
use itertools::Itertools;
use smallvec::SmallVec;

use super::lowerer::Lowerer;
use super::matrix::Entries;
use super::value::Val;
use crate::instance::{Atom, Relation};
use crate::model::{Mult, RecordField, RecordId};

impl Lowerer<'_> {
    pub fn known_record(&mut self, id: RecordId, fields: &[Relation]) -> Val {
        let model = self.model;
        let fields = fields
            .iter()
            .zip(&model[id].fields)
            .map(|(relation, field)| {
                let entries = relation
                    .iter()
                    .map(|tuple| {
                        (
                            tuple
                                .iter()
                                .map(|atom| self.atoms.id(atom.clone()))
                                .collect(),
                            NodeId::TRUE,
                        )
                    })
                    .collect();
                self.relation(field.bound.shape.arity().into(), entries)
            });
        Val::Record {
            id,
            present: NodeId::TRUE,
            fields: fields.collect(),
        }
    }

    pub fn new_record(&mut self, id: RecordId, fields: Arc<[Val]>) -> Val {
        let model = self.model;
        let sized: Vec<NodeId> = fields
            .iter()
            .zip(&model[id].fields)
            .map(|(value, field)| self.has_multiplicity(value, field.bound.mult))
            .collect();
        match self.g.and(sized) {
            NodeId::FALSE => self.empty(1),
            present => {
                let is_single = |value: &Val, field: &RecordField| {
                    value.is_scalar() && field.bound.mult == Mult::One
                };
                let fields = fields.iter().zip(&model[id].fields).map(|(value, field)| {
                    if is_single(value, field) {
                        self.presumed(value)
                    } else {
                        value.clone()
                    }
                });
                Val::Record {
                    id,
                    present,
                    fields: fields.collect(),
                }
            }
        }
    }

    pub fn record_field(&mut self, id: RecordId, at: usize, records: &Val) -> Val {
        let arity = self.model[id].fields[at].bound.shape.arity().into();
        let field_of = |this: &mut Self, record: Option<Val>| match record {
            Some(Val::Record {
                id: own,
                present,
                fields,
            }) if own == id => this.guarded(present, &fields[at]),
            _ => this.empty(arity),
        };
        match records {
            Val::Record { .. } => field_of(self, Some(records.clone())),
            Val::Choice {
                guard,
                index,
                atoms,
                ..
            } => {
                let rows = atoms.iter().map(|atom| {
                    let record = atom.map(|atom| self.atom(atom));
                    field_of(self, record)
                });
                let rows = rows.collect();
                self.select(*guard, *index, rows)
            }
            _ => {
                let matrix = self.matrix(records);
                let parts: Vec<Val> = matrix
                    .entries
                    .iter()
                    .map(|(tuple, present)| {
                        let record = self.atom(tuple[0]);
                        let field = field_of(self, Some(record));
                        self.guarded(*present, &field)
                    })
                    .collect();
                self.union_of(arity, &parts)
            }
        }
    }

    pub fn record_conforms(&mut self, id: RecordId, fields: &[Val]) -> NodeId {
        let model = self.model;
        let parts: Vec<NodeId> = fields
            .iter()
            .zip(&model[id].fields)
            .map(|(value, field)| {
                let limits = self.limits(&field.bound);
                self.conforms(value, &limits)
            })
            .collect();
        self.g.and(parts)
    }

    /// The relations that `value` may be, each with the formula that says whether it is.
    fn possible_values(&mut self, value: &Val, at_most_one: bool) -> Vec<(Relation, Val)> {
        let matrix = self.matrix(value);
        let (sure, open): (Entries, Entries) = matrix
            .entries
            .iter()
            .cloned()
            .partition(|entry| entry.1 == NodeId::TRUE);
        let count = if at_most_one {
            open.len() as u128 + 1
        } else {
            2u128.saturating_pow(open.len() as u32).min(u128::MAX - 1)
        };
        if !self.allows(count) {
            return Vec::new();
        }
        let subsets = open.into_iter().powerset().take(count as usize);
        subsets
            .map(|subset| {
                let entries: Entries = sure
                    .iter()
                    .chain(&subset)
                    .map(|entry| (entry.0.clone(), NodeId::TRUE))
                    .collect();
                let relation = entries
                    .iter()
                    .map(|entry| {
                        entry
                            .0
                            .iter()
                            .map(|&atom| self.atoms[atom].clone())
                            .collect()
                    })
                    .collect();
                (relation, self.relation(matrix.arity, entries))
            })
            .collect()
    }

    /// The records made of one choice for each field, where the formulas of the choices hold.
    fn combinations(
        &mut self,
        id: RecordId,
        present: NodeId,
        mut choices: Vec<Vec<(Relation, NodeId)>>,
    ) -> Entries {
        choices
            .iter_mut()
            .for_each(|field| field.retain(|choice| choice.1 != NodeId::FALSE));
        if !self.allows(choices.iter().fold(1u128, |count, field| {
            count.saturating_mul(field.len() as u128)
        })) {
            return Vec::new();
        }
        let records = choices.iter().multi_cartesian_product().map(|fields| {
            let atom = self.atoms.id(Atom::Record(
                id,
                fields.iter().map(|field| field.0.clone()).collect(),
            ));
            (
                SmallVec::from([atom]),
                self.g
                    .and(fields.iter().map(|field| field.1).chain([present])),
            )
        });
        records.collect()
    }

    pub fn record_entries(&mut self, id: RecordId, present: NodeId, fields: &[Val]) -> Entries {
        let choices = fields.iter().map(|field| {
            let values = self.possible_values(field, field.is_scalar());
            values
                .into_iter()
                .map(|(relation, value)| (relation, self.equal(field, &value)))
                .collect()
        });
        let choices = choices.collect();
        self.combinations(id, present, choices)
    }

    pub fn all_records(&mut self, id: RecordId) -> Entries {
        let model = self.model;
        let choices = model[id].fields.iter().map(|field| {
            let limits = self.limits(&field.bound);
            let (_, unknown) = self.fresh(&field.name, &limits, invar_ir::Role::Bound);
            let values = self.possible_values(&unknown, unknown.is_scalar());
            values
                .into_iter()
                .map(|(relation, value)| (relation, self.conforms(&value, &limits)))
                .collect()
        });
        let choices = choices.collect();
        self.combinations(id, NodeId::TRUE, choices)
    }
}
