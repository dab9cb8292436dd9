//! Relations as sparse Boolean matrices, as in Kodkod: the form that every operator can fall back on.

use invar_ir::NodeId;
use itertools::{EitherOrBoth, Itertools};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::lowerer::Lowerer;
use super::value::{AtomId, Domain, Key, Matrix, Shared, Tuple, Val, cell_count, cell_keys};
use crate::instance::Atom;

pub type Entries = Vec<(Tuple, NodeId)>;

pub fn concat(left: &[AtomId], right: &[AtomId]) -> Tuple {
    left.iter().chain(right).copied().collect()
}

impl Lowerer<'_> {
    /// The matrix of these entries, in any order. A tuple that occurs twice is there if either formula holds.
    pub fn matrix_of(&mut self, arity: usize, mut entries: Entries) -> Shared<Matrix> {
        entries.retain(|entry| entry.1 != NodeId::FALSE);
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            entries.sort_unstable();
            let merged = entries.chunk_by(|a, b| a.0 == b.0).map(|same| {
                (
                    same[0].0.clone(),
                    self.g.or(same.iter().map(|entry| entry.1)),
                )
            });
            entries = merged.collect();
        }
        let is_known = entries.iter().all(|entry| entry.1 == NodeId::TRUE);
        self.matrices.share(Matrix {
            arity,
            entries,
            is_known,
        })
    }

    pub fn relation(&mut self, arity: usize, entries: Entries) -> Val {
        let matrix = self.matrix_of(arity, entries);
        match &matrix.entries[..] {
            [(tuple, present)]
                if arity == 1 && (matrix.is_known || self.is_value_atom(tuple[0])) =>
            {
                let atom = self.atom(tuple[0]);
                self.guarded(*present, &atom)
            }
            _ => Val::Matrix(matrix),
        }
    }

    pub fn empty(&mut self, arity: usize) -> Val {
        self.relation(arity, Vec::new())
    }

    pub fn known_set(&mut self, atoms: impl IntoIterator<Item = AtomId>) -> Val {
        self.relation(
            1,
            atoms
                .into_iter()
                .map(|atom| (SmallVec::from([atom]), NodeId::TRUE))
                .collect(),
        )
    }

    pub fn domain(&mut self, atoms: Vec<AtomId>) -> Shared<Domain> {
        self.domains.share(Domain::new(atoms, &self.atoms))
    }

    /// The atoms that a column of `value` may hold.
    pub fn column_domain(&mut self, value: &Val, column: usize) -> Shared<Domain> {
        let atoms = match value {
            Val::Set { domain, .. } => return domain.clone(),
            Val::Choice { atoms, .. } => atoms.iter().flatten().copied().collect(),
            _ => self
                .matrix(value)
                .entries
                .iter()
                .map(|entry| entry.0[column])
                .collect(),
        };
        self.domain(atoms)
    }

    pub fn matrix(&mut self, value: &Val) -> Shared<Matrix> {
        if let Val::Matrix(matrix) = value {
            return matrix.clone();
        } else if let Some(known) = self.as_matrix.get(value) {
            return known.clone();
        }
        let entries = self.entries(value);
        let matrix = self.matrix_of(value.arity(), entries);
        if self.error.is_none() {
            self.as_matrix.insert(value.clone(), matrix.clone());
        }
        matrix
    }

    fn entries(&mut self, value: &Val) -> Entries {
        match value {
            Val::Formula(_) => Vec::new(),
            Val::Matrix(matrix) => matrix.entries.clone(),
            &Val::Atom(atom) => vec![(SmallVec::from([atom]), NodeId::TRUE)],
            Val::Choice {
                atoms,
                placement: Some(_),
                ..
            } => atoms
                .iter()
                .flatten()
                .map(|&atom| (SmallVec::from([atom]), self.meets(value, &Val::Atom(atom))))
                .collect(),
            Val::Choice {
                guard,
                index,
                atoms,
                ..
            } => {
                let present = (0..)
                    .zip(atoms.iter())
                    .filter_map(|(code, atom)| Some((code, (*atom)?)));
                present
                    .map(|(code, atom)| (SmallVec::from([atom]), self.picks(*guard, *index, code)))
                    .collect()
            }
            Val::Rows { guard, index, rows } => {
                let mut entries = Vec::new();
                for (code, row) in (0..).zip(rows.iter()) {
                    let picked = self.picks(*guard, *index, code);
                    entries.extend(
                        self.matrix(row)
                            .entries
                            .iter()
                            .map(|entry| (entry.0.clone(), picked)),
                    );
                }
                entries
            }
            Val::Number { .. } | Val::Range { .. } => {
                let Some(span) = self.span_of(value).filter(|span| self.allows(span.size())) else {
                    return Vec::new();
                };
                (span.lo..=span.hi)
                    .map(|number| {
                        let atom = self.atoms.id(Atom::Int(number));
                        (SmallVec::from([atom]), self.holds_atom(value, atom))
                    })
                    .collect()
            }
            Val::Record {
                id,
                present,
                fields,
            } => self.record_entries(*id, *present, fields),
            &Val::Records(id) => self.all_records(id),
            Val::Tuple(parts) => {
                let first = self.matrix(&parts[0]);
                let whole = parts[1..].iter().fold(first, |left, part| {
                    let right = self.matrix(part);
                    let entries = self.product_entries(&left, &right);
                    self.matrix_of(left.arity + 1, entries)
                });
                whole.entries.clone()
            }
            Val::Set { domain, bits } => (0..)
                .zip(&domain.atoms)
                .map(|(bit, &atom)| (SmallVec::from([atom]), self.g.bit_at(*bits, bit)))
                .collect(),
            Val::Table(table) => {
                let is_finite = table.keys.iter().all(|key| matches!(key, Key::Finite(_)));
                let mut entries = Vec::new();
                for (cell, key) in (0..).zip(cell_keys(&table.keys)) {
                    let content = self.table_cell(table, cell);
                    let content = self.matrix(&content);
                    if !self.allows(content.entries.len() as u128 * cell_count(&table.keys) as u128)
                    {
                        break;
                    }
                    entries.extend(
                        content
                            .entries
                            .iter()
                            .map(|(atom, present)| (concat(&key, atom), *present)),
                    );
                }
                self.allows(if is_finite { 0 } else { u128::MAX });
                entries
            }
        }
    }

    fn picks(&mut self, guard: NodeId, index: NodeId, code: i128) -> NodeId {
        let picked = self.g.is(index, code);
        self.g.and([guard, picked])
    }

    /// Combines the formulas of each tuple that either matrix may hold.
    pub fn pointwise(
        &mut self,
        a: &Val,
        b: &Val,
        mut combine: impl FnMut(&mut Self, NodeId, NodeId) -> NodeId,
    ) -> Entries {
        let (a, b) = (self.matrix(a), self.matrix(b));
        let pairs = a
            .entries
            .iter()
            .merge_join_by(&b.entries, |x, y| x.0.cmp(&y.0));
        pairs
            .map(|pair| match pair {
                EitherOrBoth::Both(x, y) => (x.0.clone(), combine(self, x.1, y.1)),
                EitherOrBoth::Left(x) => (x.0.clone(), combine(self, x.1, NodeId::FALSE)),
                EitherOrBoth::Right(y) => (y.0.clone(), combine(self, NodeId::FALSE, y.1)),
            })
            .collect()
    }

    /// Keeps each tuple of `value` where `keep` holds for it.
    pub fn filtered(
        &mut self,
        value: &Val,
        mut keep: impl FnMut(&mut Self, &[AtomId]) -> NodeId,
    ) -> Val {
        let matrix = self.matrix(value);
        let kept = matrix.entries.iter().map(|(tuple, present)| {
            let wanted = keep(self, tuple);
            (tuple.clone(), self.g.and([*present, wanted]))
        });
        let entries = kept.collect();
        self.relation(matrix.arity, entries)
    }

    /// The relation of each tuple's image under `map`.
    pub fn mapped(&mut self, value: &Val, arity: usize, map: impl Fn(&[AtomId]) -> Tuple) -> Val {
        let entries = self
            .matrix(value)
            .entries
            .iter()
            .map(|(tuple, present)| (map(tuple), *present))
            .collect();
        self.relation(arity, entries)
    }

    pub fn product_entries(&mut self, a: &Matrix, b: &Matrix) -> Entries {
        if !self.allows(a.entries.len() as u128 * b.entries.len() as u128) {
            return Vec::new();
        }
        let pairs = a.entries.iter().cartesian_product(&b.entries);
        pairs
            .map(|(x, y)| (concat(&x.0, &y.0), self.g.and([x.1, y.1])))
            .collect()
    }

    pub fn join_matrices(&mut self, a: &Matrix, b: &Matrix) -> Val {
        let mut entries = Vec::new();
        for (left, x) in &a.entries {
            let (head, last) = left.split_at(a.arity - 1);
            let matching = b.starting_with(last);
            entries.extend(
                matching
                    .iter()
                    .map(|(right, y)| (concat(head, &right[1..]), self.g.and([*x, *y]))),
            );
            if !self.allows(entries.len() as u128) {
                break;
            }
        }
        self.relation(a.arity + b.arity - 2, entries)
    }

    /// The atoms that lie on both sides of a binary relation: those that a path can pass through.
    pub fn inner_atoms(matrix: &Matrix) -> Vec<AtomId> {
        let targets = matrix
            .entries
            .iter()
            .map(|entry| entry.0[1])
            .sorted_unstable()
            .dedup();
        targets
            .filter(|&atom| !matrix.starting_with(&[atom]).is_empty())
            .collect()
    }

    /// The atoms that a known relation leads to from `start`, in one step or more.
    pub fn reachable(matrix: &Matrix, start: impl IntoIterator<Item = AtomId>) -> Vec<AtomId> {
        let mut seen = FxHashSet::default();
        let mut pending: Vec<AtomId> = start.into_iter().collect();
        while let Some(atom) = pending.pop() {
            pending.extend(
                matrix
                    .starting_with(&[atom])
                    .iter()
                    .map(|entry| entry.0[1])
                    .filter(|&next| seen.insert(next)),
            );
        }
        seen.into_iter().collect()
    }

    pub fn transitive_closure(&mut self, value: &Val) -> Val {
        let matrix = self.matrix(value);
        if matrix.is_known {
            let mut entries = Entries::new();
            for start in matrix.entries.iter().map(|entry| entry.0[0]).dedup() {
                entries.extend(
                    Self::reachable(&matrix, [start])
                        .into_iter()
                        .map(|end| (SmallVec::from([start, end]), NodeId::TRUE)),
                );
                if !self.allows(entries.len() as u128) {
                    break;
                }
            }
            return self.relation(2, entries);
        }
        // Squaring doubles the length of the paths covered. No shortest path repeats an inner atom.
        let inner = Self::inner_atoms(&matrix).len();
        let has_outer = matrix
            .entries
            .iter()
            .flat_map(|entry| &entry.0)
            .unique()
            .count()
            > inner;
        let (mut closure, mut covered) = (Val::Matrix(matrix), 1);
        while covered < inner + usize::from(has_outer) {
            let doubled = self.join(&closure, &closure);
            closure = self.union(&closure, &doubled);
            covered *= 2;
        }
        closure
    }
}
