//! The relational operators. Each tries the word-level forms, and then falls back on matrices.

use std::sync::Arc;

use invar_ir::{NodeId, Op};
use smallvec::SmallVec;

use super::lowerer::{Lowerer, Memo};
use super::matrix::concat;
use super::value::{Domain, Shared, Table, Val, cell_keys};
use crate::model::BinaryOp;

/// With more atoms than this, `x.^r` is found step by step from `x` rather than from all of `^r`.
const LARGEST_SHARED_CLOSURE: usize = 24;

impl Lowerer<'_> {
    pub fn binary(&mut self, op: BinaryOp, a: &Val, b: &Val) -> Val {
        self.remembered(Memo::Binary(op, a.clone(), b.clone()), |this| match op {
            BinaryOp::Union => this.unite(a, b),
            BinaryOp::Intersection => this.intersect(a, b),
            BinaryOp::Difference => this.subtract(a, b),
            BinaryOp::Override => this.overridden(a, b),
            BinaryOp::Join => this.compose(a, b),
            BinaryOp::Product => this.multiply(a, b),
            BinaryOp::RestrictDomain if b.arity() == 1 => this.intersect(a, b),
            BinaryOp::RestrictDomain => {
                this.filtered(b, |this, tuple| this.holds_atom(a, tuple[0]))
            }
            BinaryOp::RestrictRange if a.arity() == 1 => this.intersect(a, b),
            BinaryOp::RestrictRange => {
                this.filtered(a, |this, tuple| this.holds_atom(b, tuple[tuple.len() - 1]))
            }
        })
    }

    pub fn union(&mut self, a: &Val, b: &Val) -> Val {
        self.binary(BinaryOp::Union, a, b)
    }

    pub fn join(&mut self, a: &Val, b: &Val) -> Val {
        self.binary(BinaryOp::Join, a, b)
    }

    pub fn product(&mut self, a: &Val, b: &Val) -> Val {
        self.binary(BinaryOp::Product, a, b)
    }

    pub fn union_of(&mut self, arity: usize, values: &[Val]) -> Val {
        if let [only] = values {
            return only.clone();
        }
        let entries = values
            .iter()
            .flat_map(|value| self.matrix(value).entries.clone())
            .collect();
        self.relation(arity, entries)
    }

    /// The members of `value` that lie in `domain`, as bits.
    pub fn as_bits(&mut self, value: &Val, domain: &Shared<Domain>) -> NodeId {
        let width = domain.len();
        let nothing = self.g.bits(width, 0u8);
        match value {
            Val::Set { domain: own, bits } if own == domain => *bits,
            Val::Rows { guard, index, rows } => {
                let words: Vec<NodeId> = rows.iter().map(|row| self.as_bits(row, domain)).collect();
                let word = self.look_up(&words, *index);
                self.g.ite(*guard, word, nothing)
            }
            _ if value.is_scalar() => {
                let position = self.position(value, domain);
                let word = self.g.one_hot(width, position.index);
                self.g.ite(position.inside, word, nothing)
            }
            _ => {
                let members: Vec<NodeId> = domain
                    .atoms
                    .iter()
                    .map(|&atom| self.holds_atom(value, atom))
                    .collect();
                self.g.pack(&members)
            }
        }
    }

    /// The domain of a bit-set among `values`, if it holds all that they may.
    pub fn common_set_domain(&mut self, values: &[Val]) -> Option<Shared<Domain>> {
        let mut domains = values.iter().filter_map(|value| {
            if let Val::Set { domain, .. } = value {
                Some(domain)
            } else {
                None
            }
        });
        domains
            .find(|domain| values.iter().all(|value| self.lies_within(value, domain)))
            .cloned()
    }

    /// Whether every atom that `value` may hold is in `domain`.
    pub fn lies_within(&mut self, value: &Val, domain: &Domain) -> bool {
        let is_small = self
            .span_of(value)
            .is_none_or(|span| span.size() <= domain.len().into());
        is_small
            && self
                .column_domain(value, 0)
                .atoms
                .iter()
                .all(|&atom| domain.position(atom).is_some())
    }

    fn unite(&mut self, a: &Val, b: &Val) -> Val {
        if a.is_empty() || b.is_empty() || a == b {
            return if a.is_empty() { b } else { a }.clone();
        }
        if let Some(domain) = self.common_set_domain(&[a.clone(), b.clone()]) {
            let (x, y) = (self.as_bits(a, &domain), self.as_bits(b, &domain));
            return Val::Set {
                bits: self.g.bitwise(Op::BitOr, x, y),
                domain,
            };
        }
        let entries = self.pointwise(a, b, |this, x, y| this.g.or([x, y]));
        self.relation(a.arity(), entries)
    }

    fn intersect(&mut self, a: &Val, b: &Val) -> Val {
        match (a, b) {
            (scalar, other) | (other, scalar) if scalar.is_scalar() => {
                self.keep_scalar(scalar, other, true)
            }
            (Val::Set { domain, bits }, other) | (other, Val::Set { domain, bits }) => {
                let other = self.as_bits(other, domain);
                Val::Set {
                    bits: self.g.bitwise(Op::BitAnd, *bits, other),
                    domain: domain.clone(),
                }
            }
            (lazy @ (Val::Range { .. } | Val::Records(_) | Val::Table(_)), listed)
            | (listed, lazy) => self.filtered(listed, |this, tuple| this.holds_tuple(lazy, tuple)),
        }
    }

    fn subtract(&mut self, a: &Val, b: &Val) -> Val {
        let domain = match (a, b) {
            _ if b.is_empty() => return a.clone(),
            _ if a.is_scalar() => return self.keep_scalar(a, b, false),
            (Val::Set { domain, .. }, _) => Some(domain.clone()),
            (_, Val::Set { .. }) => {
                Some(self.column_domain(a, 0)).filter(|domain| domain.len() > 0)
            }
            _ => None,
        };
        if let Some(domain) = domain {
            let (kept, dropped) = (self.as_bits(a, &domain), self.as_bits(b, &domain));
            let others = self.g.bit_not(dropped);
            return Val::Set {
                bits: self.g.bitwise(Op::BitAnd, kept, others),
                domain,
            };
        }
        self.filtered(a, |this, tuple| {
            let dropped = this.holds_tuple(b, tuple);
            this.g.not(dropped)
        })
    }

    /// `scalar`, where its being in `set` is as `wanted`.
    fn keep_scalar(&mut self, scalar: &Val, set: &Val, wanted: bool) -> Val {
        let mut scalar = scalar.clone();
        if let Val::Choice {
            guard,
            index,
            atoms,
            ..
        } = &scalar
        {
            let kept = atoms
                .iter()
                .map(|atom| atom.filter(|&atom| self.holds_atom(set, atom) != (!wanted).into()))
                .collect();
            scalar = self.choice(*guard, *index, kept);
            if self.is_known(set) {
                return scalar;
            }
        }
        let scalar = &scalar;
        let inside = self.meets(scalar, set);
        let keep = self.g.eq(inside, wanted.into());
        self.guarded(keep, scalar)
    }

    fn overridden(&mut self, a: &Val, b: &Val) -> Val {
        if a.arity() == 1 {
            return self.unite(a, b);
        } else if let Some(written) = self.overridden_cell(a, b) {
            return written;
        }
        let replaced = self.first_columns(b, 1);
        let kept = self.filtered(a, |this, tuple| {
            let gone = this.holds_atom(&replaced, tuple[0]);
            this.g.not(gone)
        });
        self.unite(&kept, b)
    }

    /// `table ++ key -> content` as one write, where that is sure to fit.
    fn overridden_cell(&mut self, a: &Val, b: &Val) -> Option<Val> {
        let Val::Table(table) = a else { return None };
        let [key, content] = &self.scalar_parts(b)?[..] else {
            return None;
        };
        let position = self.key_position(key, &table.keys[0]);
        let (encoded, has_key, has_content) = (
            self.encode(&table.codec, content),
            self.is_some(key),
            self.is_some(content),
        );
        if table.guard != NodeId::TRUE || encoded.fits != NodeId::TRUE || position.inside != has_key
        {
            return None;
        }
        let (index, writes) = (
            self.g.add([table.offset, position.index]),
            self.g.and([has_key, has_content]),
        );
        let arrays = table
            .arrays
            .iter()
            .zip(encoded.words)
            .map(|(&array, word)| self.write_if(writes, array, index, word))
            .collect();
        Some(Val::Table(Arc::new(Table {
            arrays,
            ..(**table).clone()
        })))
    }

    pub fn write_if(
        &mut self,
        condition: NodeId,
        array: NodeId,
        index: NodeId,
        word: NodeId,
    ) -> NodeId {
        let old = self.g.read(array, index);
        let new = self.g.ite(condition, word, old);
        self.g.write(array, index, new)
    }

    /// The scalars whose product `value` is, if its form shows them.
    pub fn scalar_parts(&mut self, value: &Val) -> Option<Vec<Val>> {
        match value {
            Val::Tuple(parts) => Some(parts.to_vec()),
            _ if value.is_scalar() => Some(vec![value.clone()]),
            Val::Matrix(matrix) if matrix.is_known && matrix.entries.len() == 1 => Some(
                matrix.entries[0]
                    .0
                    .iter()
                    .map(|&atom| self.atom(atom))
                    .collect(),
            ),
            _ => None,
        }
    }

    fn multiply(&mut self, a: &Val, b: &Val) -> Val {
        if a.is_empty() || b.is_empty() {
            return self.empty(a.arity() + b.arity());
        }
        if !(self.is_known(a) && self.is_known(b))
            && let (Some(left), Some(right)) = (self.scalar_parts(a), self.scalar_parts(b))
        {
            return Val::Tuple([left, right].concat().into());
        }
        let (a, b) = (self.matrix(a), self.matrix(b));
        let entries = self.product_entries(&a, &b);
        self.relation(a.arity + b.arity, entries)
    }

    fn compose(&mut self, a: &Val, b: &Val) -> Val {
        let arity = a.arity() + b.arity() - 2;
        match (a, b) {
            _ if a.is_empty() || b.is_empty() => return self.empty(arity),
            (_, Val::Table(table)) if a.is_scalar() => return self.table_row(table, a),
            (Val::Table(table), _) if b.arity() == 1 && !table.keys[0].atoms().is_empty() => {
                return self.keys_where(table, |this, content| this.meets(content, b));
            }
            (_, Val::Rows { guard, index, rows }) if a.is_scalar() => {
                let rows = rows.iter().map(|row| self.join(a, row)).collect();
                return self.select(*guard, *index, rows);
            }
            (Val::Rows { guard, index, rows }, _) if self.is_known(b) => {
                let rows = rows.iter().map(|row| self.join(row, b)).collect();
                return self.select(*guard, *index, rows);
            }
            (Val::Choice { .. } | Val::Number { .. }, Val::Matrix(known))
                if known.is_known && !self.is_known(a) =>
            {
                return self.pick_row(a, b);
            }
            (Val::Matrix(known), Val::Choice { .. } | Val::Number { .. })
                if known.is_known && !self.is_known(b) =>
            {
                let flipped = self.transpose(a);
                return self.join(b, &flipped);
            }
            (_, Val::Range { .. } | Val::Records(_)) => {
                let kept = self.binary(BinaryOp::RestrictRange, a, b);
                return self.first_columns(&kept, arity);
            }
            (Val::Range { .. } | Val::Records(_) | Val::Number { .. }, _)
                if self.known_atom(a).is_none() =>
            {
                let kept = self.binary(BinaryOp::RestrictDomain, a, b);
                return self.mapped(&kept, arity, |tuple| tuple[1..].into());
            }
            _ => {}
        }
        let (a, b) = (self.matrix(a), self.matrix(b));
        self.join_matrices(&a, &b)
    }

    /// `scalar.relation`, for a known relation.
    fn pick_row(&mut self, scalar: &Val, relation: &Val) -> Val {
        let (guard, index, atoms) = match scalar {
            Val::Choice {
                guard,
                index,
                atoms,
                ..
            } => (*guard, *index, atoms.to_vec()),
            _ => {
                let domain = self.column_domain(relation, 0);
                let position = self.position(scalar, &domain);
                (
                    position.inside,
                    position.index,
                    domain.atoms.iter().copied().map(Some).collect(),
                )
            }
        };
        let nothing = self.empty(relation.arity() - 1);
        let rows = atoms
            .into_iter()
            .map(|atom| atom.map_or(nothing.clone(), |atom| self.row(relation, &[atom])))
            .collect();
        self.select(guard, index, rows)
    }

    /// The keys of the cells whose content passes `test`.
    fn keys_where(
        &mut self,
        table: &Table,
        mut test: impl FnMut(&mut Self, &Val) -> NodeId,
    ) -> Val {
        let entries = (0..).zip(cell_keys(&table.keys)).map(|(cell, key)| {
            let content = self.table_cell(table, cell);
            (key, test(self, &content))
        });
        let entries = entries.collect();
        self.relation(table.keys.len(), entries)
    }

    /// The relation of the first `count` atoms of each tuple.
    pub fn first_columns(&mut self, value: &Val, count: usize) -> Val {
        match value {
            _ if count == value.arity() => value.clone(),
            Val::Table(table) if !table.keys[0].atoms().is_empty() => {
                let keys = self.keys_where(table, Self::is_some);
                self.first_columns(&keys, count)
            }
            _ => self.mapped(value, count, |tuple| tuple[..count].into()),
        }
    }

    /// Scalars that the tuples of a relation may start with, each with what follows it.
    pub fn rows_of(&mut self, relation: &Val) -> Vec<(Val, Val)> {
        let firsts = match relation {
            Val::Tuple(parts) => {
                let rest = self.under_keys(&parts[1..parts.len() - 1], &parts[parts.len() - 1]);
                return vec![(parts[0].clone(), rest)];
            }
            Val::Table(table) => table.keys[0].atoms().to_vec(),
            _ => self.column_domain(relation, 0).atoms.clone(),
        };
        let row = |atom| (self.atom(atom), self.row(relation, &[atom]));
        firsts.into_iter().map(row).collect()
    }

    /// The sets in the last column of `value`, each with the scalars that lead to it from `keys` on.
    pub fn cells_of(&mut self, keys: Vec<Val>, value: &Val) -> Vec<(Vec<Val>, Val)> {
        if value.arity() == 1 {
            return vec![(keys, value.clone())];
        }
        let mut cells = Vec::new();
        for (first, row) in self.rows_of(value) {
            cells.extend(self.cells_of([&keys[..], &[first]].concat(), &row));
        }
        cells
    }

    /// The atoms in one column, counted from 0.
    pub fn column(&mut self, value: &Val, at: u8) -> Val {
        match at {
            0 => self.first_columns(value, 1),
            _ => self.mapped(value, 1, |tuple| tuple[at.into()..][..1].into()),
        }
    }

    /// `keys[0] -> keys[1] -> … -> value`.
    pub fn under_keys(&mut self, keys: &[Val], value: &Val) -> Val {
        keys.iter()
            .rev()
            .fold(value.clone(), |rest, key| self.product(key, &rest))
    }

    /// The relation with its last column moved to the front.
    pub fn transpose(&mut self, value: &Val) -> Val {
        let last = value.arity() - 1;
        self.remembered(Memo::Transpose(value.clone()), |this| {
            this.mapped(value, last + 1, |tuple| {
                concat(&tuple[last..], &tuple[..last])
            })
        })
    }

    pub fn closure(&mut self, value: &Val) -> Val {
        self.remembered(Memo::Closure(value.clone()), |this| {
            this.transitive_closure(value)
        })
    }

    pub fn identity(&mut self) -> Val {
        self.remembered(Memo::Iden, |this| {
            let univ = this.univ();
            this.mapped(&univ, 2, |tuple| SmallVec::from([tuple[0], tuple[0]]))
        })
    }

    /// `start.^relation`.
    pub fn reached_from(&mut self, start: &Val, relation: &Val) -> Val {
        let matrix = self.matrix(relation);
        if matrix.is_known && self.is_known(start) {
            let start = self.matrix(start);
            return self.known_set(Self::reachable(
                &matrix,
                start.entries.iter().map(|entry| entry.0[0]),
            ));
        }
        let inner = Self::inner_atoms(&matrix).len();
        if matrix.is_known || inner <= LARGEST_SHARED_CLOSURE {
            let closure = self.closure(relation);
            return self.join(start, &closure);
        }
        let first = self.join(start, relation);
        (0..inner).fold(first, |reached, _| {
            let further = self.join(&reached, relation);
            self.union(&reached, &further)
        })
    }
}
