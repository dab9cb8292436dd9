//! Values that hold at most one atom, which stay a few words rather than a row of formulas.

use std::sync::Arc;

use invar_ir::{Graph, NodeId};

use super::lowerer::Lowerer;
use super::value::{AtomId, Domain, Key, Table, Val, cell_count};
use crate::instance::Atom;

/// Where a scalar lies in a domain. `index` means nothing unless `inside` holds.
#[derive(Clone, Copy)]
pub struct Position {
    pub index: NodeId,
    pub inside: NodeId,
}

impl Lowerer<'_> {
    /// Whether the atom is a number or a record, which have forms of their own.
    pub fn is_value_atom(&self, atom: AtomId) -> bool {
        matches!(self.atoms[atom], Atom::Int(_) | Atom::Record(..))
    }

    pub fn atom(&mut self, atom: AtomId) -> Val {
        match self.atoms[atom].clone() {
            Atom::Int(value) => self.known_number(value),
            Atom::Record(id, fields) => self.known_record(id, &fields),
            _ => Val::Atom(atom),
        }
    }

    pub fn tuple(&mut self, tuple: &[AtomId]) -> Val {
        match tuple {
            &[atom] => self.atom(atom),
            _ => self.relation(tuple.len(), vec![(tuple.into(), NodeId::TRUE)]),
        }
    }

    /// The atom, if `value` is exactly one known atom.
    pub fn known_atom(&mut self, value: &Val) -> Option<AtomId> {
        match *value {
            Val::Atom(atom) => Some(atom),
            Val::Number {
                present: NodeId::TRUE,
                value,
            } => self
                .g
                .as_int(value)
                .map(|value| self.atoms.id(Atom::Int(value))),
            Val::Record {
                present: NodeId::TRUE,
                ..
            } if self.is_known(value) => self.matrix(value).entries.first().map(|entry| entry.0[0]),
            _ => None,
        }
    }

    /// Whether `value` depends on no variable.
    pub fn is_known(&self, value: &Val) -> bool {
        let known = |node: &NodeId| self.g.is_literal(*node);
        match value {
            Val::Atom(_) | Val::Records(_) => true,
            Val::Formula(node) | Val::Set { bits: node, .. } => known(node),
            Val::Number { present, value } => known(present) && known(value),
            Val::Range { present, lo, hi } => known(present) && known(lo) && hi.iter().all(known),
            Val::Record {
                present, fields, ..
            } => known(present) && fields.iter().all(|field| self.is_known(field)),
            Val::Matrix(matrix) => matrix.is_known,
            Val::Choice { .. } | Val::Tuple(_) | Val::Rows { .. } | Val::Table(_) => false,
        }
    }

    pub fn truth(&mut self, formula: NodeId) -> Val {
        let atoms = [false, true].map(|value| Some(self.atoms.id(Atom::Bool(value))));
        let (zero, one) = (self.g.int(0), self.g.int(1));
        let index = self.g.ite(formula, one, zero);
        self.choice(NodeId::TRUE, index, atoms.to_vec())
    }

    /// `cells[index]`, for formulas or numbers.
    pub fn look_up(&mut self, cells: &[NodeId], index: NodeId) -> NodeId {
        let array = self.g.array(cells);
        self.g.read(array, index)
    }

    /// `numbers[index]`, where a hole may read as anything.
    fn look_up_number(&mut self, numbers: &[Option<i128>], index: NodeId) -> Position {
        let filled = || {
            (0..)
                .zip(numbers)
                .filter_map(|(at, number)| Some((at, (*number)?)))
        };
        let inside: Vec<NodeId> = numbers
            .iter()
            .map(|number| number.is_some().into())
            .collect();
        let inside = self.look_up(&inside, index);
        let (first_at, first) = filled().next().unwrap_or((0, 0));
        if filled().all(|(at, number)| number.checked_sub(first) == Some(at - first_at))
            && filled().nth(1).is_some()
        {
            let last = filled().last().map_or(first, |entry| entry.1);
            let moved = self.g.offset(index, first - first_at);
            return Position {
                index: self.g.clamp(moved, invar_ir::Interval::new(first, last)),
                inside,
            };
        }
        let cells: Vec<NodeId> = numbers
            .iter()
            .map(|number| self.g.int(number.unwrap_or(first)))
            .collect();
        Position {
            index: self.look_up(&cells, index),
            inside,
        }
    }

    /// `atoms[index]` where `guard` holds, in its simplest form.
    pub fn choice(&mut self, guard: NodeId, index: NodeId, mut atoms: Vec<Option<AtomId>>) -> Val {
        let reach = self.g[index].range;
        (0..)
            .zip(&mut atoms)
            .filter(|(code, _)| !reach.contains(*code))
            .for_each(|(_, atom)| *atom = None);
        let mut candidates = atoms.iter().flatten();
        let Some(&first) = candidates.clone().next().filter(|_| guard != NodeId::FALSE) else {
            return self.empty(1);
        };
        if reach.size() == 1 {
            let atom = self.atom(first);
            return self.guarded(guard, &atom);
        }
        if candidates
            .clone()
            .all(|&atom| self.atoms.int(atom).is_some())
        {
            let numbers: Vec<Option<i128>> =
                atoms.iter().map(|atom| self.atoms.int((*atom)?)).collect();
            let Position {
                index: value,
                inside,
            } = self.look_up_number(&numbers, index);
            return Val::Number {
                present: self.g.and([guard, inside]),
                value,
            };
        }
        if candidates.any(|&atom| self.atoms.int(atom).is_some()) {
            let mixed = Val::Choice {
                guard,
                index,
                atoms: self.choices.share(atoms),
                placement: None,
            };
            return Val::Matrix(self.matrix(&mixed));
        }
        Val::Choice {
            guard,
            index,
            atoms: self.choices.share(atoms),
            placement: None,
        }
    }

    /// `rows[index]` where `guard` holds. `index` must lie within the rows there.
    pub fn select(&mut self, guard: NodeId, index: NodeId, rows: Vec<Val>) -> Val {
        let arity = rows[0].arity();
        let atoms: Option<Vec<Option<AtomId>>> = rows
            .iter()
            .map(|row| {
                if row.is_empty() {
                    Some(None)
                } else {
                    self.known_atom(row).map(Some)
                }
            })
            .collect();
        if let Some(atoms) = atoms.filter(|_| arity == 1) {
            return self.choice(guard, index, atoms);
        } else if arity > 0 && rows.iter().all(|row| self.is_known(row)) {
            return Val::Rows {
                guard,
                index,
                rows: self.rows.share(rows),
            };
        }
        let picked = self.merge(&rows, &mut |this, words| this.look_up(words, index));
        self.guarded(guard, &picked)
    }

    /// One of `values`, as `pick` picks among their corresponding words.
    pub fn merge(
        &mut self,
        values: &[Val],
        pick: &mut dyn FnMut(&mut Self, &[NodeId]) -> NodeId,
    ) -> Val {
        let arity = values[0].arity();
        let Some(sample) = values.iter().find(|value| !value.is_empty()) else {
            return values[0].clone();
        };
        if let Some(cell) = self.merge_cells(values, pick) {
            return cell;
        }
        let mut picked = |this: &mut Self, word: &mut dyn FnMut(&mut Self, &Val) -> NodeId| {
            let words: Vec<NodeId> = values.iter().map(|value| word(this, value)).collect();
            pick(this, &words)
        };
        let all = |test: &dyn Fn(&Val) -> bool| {
            values.iter().all(|value| value.is_empty() || test(value))
        };
        match sample {
            Val::Formula(_) => Val::Formula(picked(self, &mut |this, value| this.is_some(value))),
            Val::Number { value: filler, .. }
                if all(&|value| matches!(value, Val::Number { .. })) =>
            {
                Val::Number {
                    present: picked(self, &mut |this, value| this.is_some(value)),
                    value: picked(self, &mut |_, value| {
                        if let Val::Number { value, .. } = value {
                            *value
                        } else {
                            *filler
                        }
                    }),
                }
            }
            Val::Record {
                id, fields: filler, ..
            } if all(&|value| matches!(value, Val::Record { id: other, .. } if other == id)) => {
                let present = picked(self, &mut |this, value| this.is_some(value));
                let field = |value: &Val, at: usize| {
                    if let Val::Record { fields, .. } = value {
                        fields[at].clone()
                    } else {
                        filler[at].clone()
                    }
                };
                let columns = (0..filler.len()).map(|at| {
                    values
                        .iter()
                        .map(|value| field(value, at))
                        .collect::<Vec<_>>()
                });
                Val::Record {
                    id: *id,
                    present,
                    fields: columns.map(|column| self.merge(&column, pick)).collect(),
                }
            }
            _ if all(&Val::is_scalar) => {
                let atoms = values
                    .iter()
                    .flat_map(|value| self.column_domain(value, 0).atoms.clone())
                    .collect();
                let domain = self.domain(atoms);
                let guard = picked(self, &mut |this, value| {
                    this.position(value, &domain).inside
                });
                let index = picked(self, &mut |this, value| this.position(value, &domain).index);
                self.choice(
                    guard,
                    index,
                    domain.atoms.iter().copied().map(Some).collect(),
                )
            }
            Val::Table(table)
                if values.iter().all(
                    |value| matches!(value, Val::Table(other) if other.is_like(table, &self.g)),
                ) =>
            {
                let array = |value: &Val, at: usize| {
                    if let Val::Table(table) = value {
                        table.arrays[at]
                    } else {
                        NodeId::FALSE
                    }
                };
                match values {
                    [_, _] => {
                        let arrays = (0..table.arrays.len())
                            .map(|at| picked(self, &mut |_, value| array(value, at)))
                            .collect();
                        Val::Table(Arc::new(Table {
                            arrays,
                            ..(**table).clone()
                        }))
                    }
                    _ => self.merge_matrices(arity, values, pick),
                }
            }
            _ => match self.common_set_domain(values) {
                Some(domain) => Val::Set {
                    bits: picked(self, &mut |this, value| this.as_bits(value, &domain)),
                    domain,
                },
                None => self.merge_matrices(arity, values, pick),
            },
        }
    }

    fn merge_matrices(
        &mut self,
        arity: usize,
        values: &[Val],
        pick: &mut dyn FnMut(&mut Self, &[NodeId]) -> NodeId,
    ) -> Val {
        let matrices: Vec<_> = values.iter().map(|value| self.matrix(value)).collect();
        let tuples: std::collections::BTreeSet<_> = matrices
            .iter()
            .flat_map(|matrix| matrix.entries.iter().map(|entry| &entry.0))
            .collect();
        let entries = tuples.into_iter().map(|tuple| {
            (
                tuple.clone(),
                pick(
                    self,
                    &matrices
                        .iter()
                        .map(|matrix| matrix.get(tuple))
                        .collect::<Vec<_>>(),
                ),
            )
        });
        let entries = entries.collect();
        self.relation(arity, entries)
    }

    pub fn if_else(&mut self, condition: NodeId, then: Val, otherwise: Val) -> Val {
        match self.g.as_bool(condition) {
            Some(false) => otherwise,
            Some(true) => then,
            None if then == otherwise => then,
            None => self.merge(&[then, otherwise], &mut |this, words| {
                this.g.ite(condition, words[0], words[1])
            }),
        }
    }

    /// `value` where `condition` holds, and otherwise nothing (or false).
    pub fn guarded(&mut self, condition: NodeId, value: &Val) -> Val {
        let mut value = value.clone();
        match &mut value {
            _ if condition == NodeId::TRUE => {}
            Val::Formula(formula) => *formula = self.g.and([condition, *formula]),
            _ if condition == NodeId::FALSE => return self.empty(value.arity()),
            Val::Choice { guard, .. }
            | Val::Rows { guard, .. }
            | Val::Number { present: guard, .. }
            | Val::Record { present: guard, .. }
            | Val::Range { present: guard, .. } => *guard = self.g.and([condition, *guard]),
            Val::Table(table) => Arc::make_mut(table).guard = self.g.and([condition, table.guard]),
            Val::Set { domain, bits } => {
                let nothing = self.g.bits(domain.len(), 0u8);
                *bits = self.g.ite(condition, *bits, nothing);
            }
            _ => return self.filtered(&value, |_, _| condition),
        }
        value
    }

    /// A scalar as it is where it is present, which spares its users the test. Elsewhere it may be anything.
    pub fn presumed(&mut self, scalar: &Val) -> Val {
        let mut scalar = scalar.clone();
        match &mut scalar {
            Val::Choice { guard, .. }
            | Val::Number { present: guard, .. }
            | Val::Record { present: guard, .. } => *guard = NodeId::TRUE,
            Val::Matrix(matrix) if let [(tuple, _)] = &matrix.entries[..] => {
                return self.tuple(tuple);
            }
            _ => {}
        }
        scalar
    }

    /// Where the atom of `value` lies in `domain`. `value` must hold at most one atom of the domain.
    pub fn position(&mut self, value: &Val, domain: &Domain) -> Position {
        if let Some(atom) = self.known_atom(value) {
            let at = domain.position(atom);
            return Position {
                index: self.g.int(at.unwrap_or(0).into()),
                inside: at.is_some().into(),
            };
        }
        match (value, domain.counts_from) {
            (
                Val::Choice {
                    guard,
                    index,
                    atoms,
                    ..
                },
                _,
            ) => {
                let positions: Vec<Option<i128>> = atoms
                    .iter()
                    .map(|atom| domain.position((*atom)?).map(i128::from))
                    .collect();
                let Position { index, inside } = self.look_up_number(&positions, *index);
                Position {
                    index,
                    inside: self.g.and([*guard, inside]),
                }
            }
            (&Val::Number { present, value }, Some(first)) => {
                let index = self.g.offset(value, -first);
                let places = invar_ir::Interval::new(0, i128::from(domain.len()) - 1);
                let inside = self.g.within(index, places);
                Position {
                    index: self.g.clamp(index, places),
                    inside: self.g.and([present, inside]),
                }
            }
            _ => {
                let members: Vec<(i128, NodeId)> = (0..)
                    .zip(&domain.atoms)
                    .map(|(at, &atom)| (at, self.holds_atom(value, atom)))
                    .collect();
                let mut possible = members.iter().filter(|member| member.1 != NodeId::FALSE);
                let first = self.g.int(possible.next().map_or(0, |member| member.0));
                let index = possible.fold(first, |otherwise, &(at, holds)| {
                    let at = self.g.int(at);
                    self.g.ite(holds, at, otherwise)
                });
                Position {
                    index,
                    inside: self.g.or(members.iter().map(|member| member.1)),
                }
            }
        }
    }

    /// Where a scalar lies along one key of a table.
    pub fn key_position(&mut self, value: &Val, key: &Key) -> Position {
        match key {
            Key::Finite(domain) => self.position(value, domain),
            Key::Unbounded(range) => Position {
                index: self.number(value).value,
                inside: self.meets(value, range),
            },
        }
    }

    /// The cell of a table that has these scalars for its keys.
    pub fn cell_position(&mut self, values: &[Val], keys: &[Key]) -> Position {
        let mut cell = Position {
            index: self.g.int(0),
            inside: NodeId::TRUE,
        };
        for (at, value) in values.iter().enumerate() {
            let along = self.key_position(value, &keys[at]);
            let step = self
                .g
                .scale(along.index, cell_count(&keys[at + 1..]) as i128);
            cell = Position {
                index: self.g.add([cell.index, step]),
                inside: self.g.and([cell.inside, along.inside]),
            };
        }
        cell
    }

    /// `key.table`, for a scalar.
    pub fn table_row(&mut self, table: &Table, key: &Val) -> Val {
        let row = self.cell_position(std::slice::from_ref(key), &table.keys);
        let (offset, guard) = (
            self.g.add([table.offset, row.index]),
            self.g.and([table.guard, row.inside]),
        );
        if guard == NodeId::FALSE {
            return self.empty(table.keys.len());
        }
        let rest = Table {
            keys: table.keys[1..].to_vec(),
            offset,
            guard,
            ..table.clone()
        };
        if rest.keys.is_empty() {
            self.table_cell(&rest, 0)
        } else {
            Val::Table(Arc::new(rest))
        }
    }

    pub fn table_cell(&mut self, table: &Table, cell: u32) -> Val {
        let index = self.g.offset(table.offset, cell.into());
        let words: Vec<NodeId> = table
            .arrays
            .iter()
            .map(|&array| self.g.read(array, index))
            .collect();
        let content = self.decode(&table.codec, &words);
        self.guarded(table.guard, &content)
    }
}

impl Table {
    /// Whether the two differ only in what their arrays hold. A first row has longer arrays than a
    /// whole table with the same keys.
    pub fn is_like(&self, other: &Table, graph: &Graph) -> bool {
        let sort = |&array: &NodeId| graph[array].sort;
        (&self.keys, &self.codec, self.offset, self.guard)
            == (&other.keys, &other.codec, other.offset, other.guard)
            && self
                .arrays
                .iter()
                .map(sort)
                .eq(other.arrays.iter().map(sort))
    }
}
