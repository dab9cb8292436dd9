//! Formulas about relations: membership, inclusion, equality and size.

use invar_ir::{NodeId, Op};

use super::lowerer::Lowerer;
use super::value::{AtomId, Key, Table, Val, cell_count, cell_keys, cell_of};
use crate::instance::Atom;
use crate::model::Mult;

impl Lowerer<'_> {
    pub fn holds_atom(&mut self, set: &Val, atom: AtomId) -> NodeId {
        match set {
            Val::Atom(own) => (*own == atom).into(),
            Val::Set { domain, bits } => domain
                .position(atom)
                .map_or(NodeId::FALSE, |bit| self.g.bit_at(*bits, bit)),
            Val::Number { .. } | Val::Range { .. } | Val::Record { .. } | Val::Records(_)
                if !self.is_value_atom(atom) =>
            {
                NodeId::FALSE
            }
            Val::Number { .. } | Val::Range { .. } | Val::Record { .. } | Val::Records(_) => {
                let scalar = self.atom(atom);
                self.meets(&scalar, set)
            }
            _ => self.matrix(set).get(&[atom]),
        }
    }

    pub fn holds_tuple(&mut self, relation: &Val, tuple: &[AtomId]) -> NodeId {
        match (relation, tuple) {
            (_, &[atom]) => self.holds_atom(relation, atom),
            (Val::Table(_) | Val::Tuple(_), _) => {
                let parts: Vec<Val> = tuple.iter().map(|&atom| self.atom(atom)).collect();
                self.holds_scalars(relation, &parts)
            }
            _ => self.matrix(relation).get(tuple),
        }
    }

    /// Whether the scalars are all present and make a tuple of `relation`.
    fn holds_scalars(&mut self, relation: &Val, parts: &[Val]) -> NodeId {
        if let Val::Tuple(own) = relation {
            let same: Vec<NodeId> = parts
                .iter()
                .zip(own.iter())
                .map(|(a, b)| self.meets(a, b))
                .collect();
            return self.g.and(same);
        }
        let (last, keys) = (&parts[parts.len() - 1], &parts[..parts.len() - 1]);
        let row = keys
            .iter()
            .fold(relation.clone(), |row, key| self.join(key, &row));
        self.meets(last, &row)
    }

    /// Whether `scalar` is present and lies in `set`.
    pub fn meets(&mut self, scalar: &Val, set: &Val) -> NodeId {
        let parts = match (scalar, set) {
            _ if scalar.is_empty() || set.is_empty() => return NodeId::FALSE,
            _ if let Some(same) = self.are_one_cell(scalar, set) => return same,
            (&Val::Atom(atom), other) | (other, &Val::Atom(atom)) => {
                return self.holds_atom(other, atom);
            }
            (Val::Matrix(matrix), _) => vec![
                matrix.entries[0].1,
                self.holds_atom(set, matrix.entries[0].0[0]),
            ],
            (
                &Val::Number { present, value },
                &Val::Number {
                    present: other_present,
                    value: other,
                },
            ) => {
                vec![present, other_present, self.g.eq(value, other)]
            }
            (
                &Val::Number { present, value },
                &Val::Range {
                    present: exists,
                    lo,
                    hi,
                },
            ) => {
                vec![
                    present,
                    exists,
                    self.g.le(lo, value),
                    hi.map_or(NodeId::TRUE, |hi| self.g.le(value, hi)),
                ]
            }
            (
                Val::Record {
                    id,
                    present,
                    fields,
                },
                Val::Record {
                    id: other_id,
                    present: other_present,
                    fields: others,
                },
            ) if id == other_id => {
                let same = fields
                    .iter()
                    .zip(others.iter())
                    .map(|(a, b)| self.equal(a, b));
                same.chain([*present, *other_present]).collect()
            }
            (
                Val::Record {
                    id,
                    present,
                    fields,
                },
                Val::Records(other),
            ) if id == other => vec![*present, self.record_conforms(*id, fields)],
            (
                Val::Number { .. } | Val::Record { .. },
                Val::Number { .. } | Val::Range { .. } | Val::Record { .. } | Val::Records(_),
            ) => {
                return NodeId::FALSE;
            }
            (_, Val::Set { domain, bits }) => {
                let position = self.position(scalar, domain);
                vec![position.inside, self.g.bit(*bits, position.index)]
            }
            (Val::Choice { .. }, Val::Choice { .. }) => {
                let domain = self.column_domain(set, 0);
                let (a, b) = (self.position(scalar, &domain), self.position(set, &domain));
                vec![a.inside, b.inside, self.g.eq(a.index, b.index)]
            }
            (
                Val::Choice {
                    guard,
                    index,
                    atoms,
                    ..
                },
                _,
            ) => {
                let members: Vec<NodeId> = atoms
                    .iter()
                    .map(|atom| atom.map_or(NodeId::FALSE, |atom| self.holds_atom(set, atom)))
                    .collect();
                vec![*guard, self.look_up(&members, *index)]
            }
            _ => {
                let matrix = self.matrix(set);
                if let Some(atom) = self.known_atom(scalar) {
                    return matrix.get(&[atom]);
                }
                let hits: Vec<NodeId> = matrix
                    .entries
                    .iter()
                    .map(|(tuple, present)| {
                        let same = self.holds_atom(scalar, tuple[0]);
                        self.g.and([*present, same])
                    })
                    .collect();
                return self.g.or(hits);
            }
        };
        self.g.and(parts)
    }

    /// Whether the relation has a tuple, or the formula holds.
    pub fn is_some(&mut self, value: &Val) -> NodeId {
        let parts = match value {
            Val::Atom(_) => return NodeId::TRUE,
            Val::Formula(present)
            | Val::Number { present, .. }
            | Val::Record { present, .. }
            | Val::Choice {
                guard: present,
                placement: Some(_),
                ..
            } => {
                return *present;
            }
            Val::Range { present, lo, hi } => {
                vec![*present, hi.map_or(NodeId::TRUE, |hi| self.g.le(*lo, hi))]
            }
            Val::Choice {
                guard,
                index,
                atoms,
                ..
            } => {
                let filled: Vec<NodeId> = atoms.iter().map(|atom| atom.is_some().into()).collect();
                vec![*guard, self.look_up(&filled, *index)]
            }
            Val::Tuple(parts) => parts.iter().map(|part| self.is_some(part)).collect(),
            Val::Set { bits, .. } => {
                let nothing = self.g.is_zero(*bits);
                return self.g.not(nothing);
            }
            _ => {
                let members = self.members(value);
                return self.g.or(members);
            }
        };
        self.g.and(parts)
    }

    pub fn is_none(&mut self, value: &Val) -> NodeId {
        let some = self.is_some(value);
        self.g.not(some)
    }

    /// Formulas of which as many hold as the relation has tuples.
    fn members(&mut self, value: &Val) -> Vec<NodeId> {
        match value {
            Val::Table(table) if matches!(table.keys[0], Key::Finite(_)) => {
                let keys = self.first_columns(value, table.keys.len());
                self.members(&keys)
            }
            Val::Atom(_)
            | Val::Choice { .. }
            | Val::Number { .. }
            | Val::Record { .. }
            | Val::Tuple(_) => {
                vec![self.is_some(value)]
            }
            _ => self.matrix(value).formulas().collect(),
        }
    }

    pub fn size(&mut self, value: &Val) -> NodeId {
        match *value {
            Val::Set { bits, .. } => self.g.pop_count(bits),
            Val::Range {
                lo, hi: Some(hi), ..
            } => {
                let (gap, some, zero) = (self.g.sub(hi, lo), self.is_some(value), self.g.int(0));
                let size = self.g.offset(gap, 1);
                self.g.ite(some, size, zero)
            }
            _ => {
                let members = self.members(value);
                self.g.count(members)
            }
        }
    }

    pub fn has_multiplicity(&mut self, value: &Val, mult: Mult) -> NodeId {
        let at_least = if matches!(mult, Mult::One | Mult::Some) {
            self.is_some(value)
        } else {
            NodeId::TRUE
        };
        if !matches!(mult, Mult::One | Mult::Lone) || value.is_scalar() {
            return at_least;
        }
        let (size, one) = (self.size(value), self.g.int(1));
        let at_most = self.g.le(size, one);
        self.g.and([at_least, at_most])
    }

    pub fn subset(&mut self, a: &Val, b: &Val) -> NodeId {
        if a == b || a.is_empty() {
            return NodeId::TRUE;
        } else if let Some(parts) = self.scalar_parts(a) {
            let (present, inside) = (self.is_some(a), self.holds_scalars(b, &parts));
            return self.g.implies(present, inside);
        }
        let domain = match (a, b) {
            (Val::Set { domain, .. }, _) => Some(domain.clone()),
            (
                &Val::Range { lo, hi, .. },
                &Val::Range {
                    present,
                    lo: outer_lo,
                    hi: outer_hi,
                },
            ) => {
                let top = match (hi, outer_hi) {
                    (Some(hi), Some(outer_hi)) => self.g.le(hi, outer_hi),
                    _ => outer_hi.is_none().into(),
                };
                let (some, bottom) = (self.is_some(a), self.g.le(outer_lo, lo));
                let inside = self.g.and([present, bottom, top]);
                return self.g.implies(some, inside);
            }
            (Val::Table(table), _) if matches!(table.keys[0], Key::Finite(_)) => {
                let cells = self.cell_by_cell(table, b, Self::subset);
                return self.g.and(cells);
            }
            _ => self.common_set_domain(&[b.clone(), a.clone()]),
        };
        if let Some(domain) = domain {
            let (x, y) = (self.as_bits(a, &domain), self.as_bits(b, &domain));
            let outside = self.g.bit_not(y);
            let extra = self.g.bitwise(Op::BitAnd, x, outside);
            return self.g.is_zero(extra);
        }
        let matrix = self.matrix(a);
        let inside: Vec<NodeId> = matrix
            .entries
            .iter()
            .map(|(tuple, present)| {
                let there = self.holds_tuple(b, tuple);
                self.g.implies(*present, there)
            })
            .collect();
        self.g.and(inside)
    }

    /// Compares each cell of `table` with what `other` has for the same key.
    fn cell_by_cell(
        &mut self,
        table: &Table,
        other: &Val,
        compare: fn(&mut Self, &Val, &Val) -> NodeId,
    ) -> Vec<NodeId> {
        let cells = (0..).zip(cell_keys(&table.keys)).map(|(cell, key)| {
            let (content, row) = (self.table_cell(table, cell), self.row(other, &key));
            compare(self, &content, &row)
        });
        cells.collect()
    }

    /// The rest of the tuples that start with `prefix`.
    pub fn row(&mut self, relation: &Val, prefix: &[AtomId]) -> Val {
        if let Val::Table(_) = relation {
            return prefix.iter().fold(relation.clone(), |row, &atom| {
                let key = self.atom(atom);
                self.join(&key, &row)
            });
        }
        let matrix = self.matrix(relation);
        let entries = matrix
            .starting_with(prefix)
            .iter()
            .map(|(tuple, present)| (tuple[prefix.len()..].into(), *present))
            .collect();
        self.relation(matrix.arity - prefix.len(), entries)
    }

    /// Whether the relation has a tuple whose first atoms are no key of these.
    pub fn has_other_keys(&mut self, relation: &Val, keys: &[Key]) -> NodeId {
        let own = self.first_columns(relation, keys.len());
        let others = self.filtered(&own, |_, tuple| cell_of(keys, tuple).is_none().into());
        self.is_some(&others)
    }

    pub fn equal(&mut self, a: &Val, b: &Val) -> NodeId {
        let parts = match (a, b) {
            _ if a == b => return NodeId::TRUE,
            (Val::Formula(a), Val::Formula(b)) => return self.g.eq(*a, *b),
            (empty, other) | (other, empty) if empty.is_empty() => return self.is_none(other),
            (
                Val::Choice {
                    guard: NodeId::TRUE,
                    index: x,
                    atoms,
                    placement: None,
                },
                Val::Choice {
                    guard: NodeId::TRUE,
                    index: y,
                    atoms: others,
                    ..
                },
            ) if atoms == others && itertools::Itertools::all_unique(&mut atoms.iter()) => {
                return self.g.eq(*x, *y);
            }
            _ if a.is_scalar() && b.is_scalar() => {
                let (same, no_a, no_b) = (self.meets(a, b), self.is_none(a), self.is_none(b));
                let neither = self.g.and([no_a, no_b]);
                return self.g.or([same, neither]);
            }
            (Val::Table(x), Val::Table(y)) if x.is_like(y, &self.g) && self.is_whole(x) => x
                .arrays
                .iter()
                .zip(&y.arrays)
                .map(|(&x, &y)| self.g.eq(x, y))
                .collect(),
            (Val::Table(table), other) | (other, Val::Table(table))
                if matches!(table.keys[0], Key::Finite(_)) =>
            {
                let mut parts = self.cell_by_cell(table, other, Self::equal);
                let extra = self.has_other_keys(other, &table.keys);
                parts.push(self.g.not(extra));
                parts
            }
            _ if [a, b].iter().any(|value| {
                matches!(
                    value,
                    Val::Number { .. } | Val::Range { .. } | Val::Record { .. }
                )
            }) =>
            {
                vec![self.subset(a, b), self.subset(b, a)]
            }
            _ => match self.common_set_domain(&[a.clone(), b.clone()]) {
                Some(domain) => {
                    let (x, y) = (self.as_bits(a, &domain), self.as_bits(b, &domain));
                    return self.g.eq(x, y);
                }
                None => self
                    .pointwise(a, b, |this, x, y| this.g.eq(x, y))
                    .into_iter()
                    .map(|entry| entry.1)
                    .collect(),
            },
        };
        self.g.and(parts)
    }

    /// Whether the table is all of its arrays.
    pub fn is_whole(&self, table: &Table) -> bool {
        let len = Some(cell_count(&table.keys) as u32);
        let spans = |&array: &NodeId| matches!(self.g[array].sort, invar_ir::Sort::Array { len: own, .. } if own == len);
        table.guard == NodeId::TRUE && table.arrays.iter().all(spans)
    }

    pub fn holds_true(&mut self, value: &Val) -> NodeId {
        let atom = self.atoms.id(Atom::Bool(true));
        self.holds_atom(value, atom)
    }

    /// Whether `next` leads through all of `elements`, once each, from `first`.
    pub fn is_total_order(&mut self, elements: &Val, first: &Val, next: &Val) -> NodeId {
        let (previous, later) = (self.transpose(next), self.reached_from(first, next));
        let (reached, before_first) = (self.union(first, &later), self.join(first, &previous));
        let (sources, one_first, nothing) = (
            self.first_columns(next, 1),
            self.has_multiplicity(first, Mult::One),
            self.is_none(elements),
        );
        let mut parts = vec![
            self.equal(&reached, elements),
            self.is_none(&before_first),
            self.subset(&sources, elements),
            self.g.or([one_first, nothing]),
        ];
        for &atom in &self.column_domain(elements, 0).atoms {
            for relation in [next, &previous] {
                let neighbours = self.row(relation, &[atom]);
                parts.push(self.has_multiplicity(&neighbours, Mult::Lone));
            }
        }
        self.g.and(parts)
    }
}
