//! Relations as the evaluator holds them: sorted rows of word-sized atoms.

use std::cmp::Ordering;
use std::ops::Range;
use std::rc::Rc;
use std::slice::ChunksExact;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::atoms::Id;

/// Each relation has one representation. Rows are sorted and distinct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Rel {
    Empty,
    One(Id),
    Rows(u8, Rc<Vec<Id>>),
}

impl Rel {
    /// A formula's value: the atom `true`, or nothing.
    pub fn truth(holds: bool) -> Self {
        if holds {
            Rel::One(Id::bool(true))
        } else {
            Rel::Empty
        }
    }

    /// The relation of these rows, laid end to end in any order.
    pub fn new(arity: usize, mut cells: Vec<Id>) -> Self {
        if arity == 1 {
            cells.sort_unstable();
            cells.dedup();
        } else if !cells.chunks_exact(arity).is_sorted_by(|a, b| a < b) {
            cells = cells
                .chunks_exact(arity)
                .sorted_unstable()
                .dedup()
                .flatten()
                .copied()
                .collect();
        }
        Self::sorted(arity, cells)
    }

    fn sorted(arity: usize, cells: Vec<Id>) -> Self {
        match cells[..] {
            [] => Rel::Empty,
            [atom] => Rel::One(atom),
            _ => Rel::Rows(arity as u8, Rc::new(cells)),
        }
    }

    pub fn row(row: &[Id]) -> Self {
        match row {
            [atom] => Rel::One(*atom),
            _ => Self::sorted(row.len(), row.to_vec()),
        }
    }

    pub fn set(atoms: impl IntoIterator<Item = Id>) -> Self {
        Self::new(1, atoms.into_iter().collect())
    }

    /// 1 for the empty relation.
    pub fn arity(&self) -> usize {
        match self {
            Rel::Rows(arity, _) => usize::from(*arity),
            _ => 1,
        }
    }

    /// The rows end to end; for a set, its atoms.
    pub fn cells(&self) -> &[Id] {
        match self {
            Rel::Empty => &[],
            Rel::One(atom) => std::slice::from_ref(atom),
            Rel::Rows(_, cells) => cells,
        }
    }

    pub fn rows(&self) -> ChunksExact<'_, Id> {
        self.cells().chunks_exact(self.arity())
    }

    pub fn len(&self) -> usize {
        self.cells().len() / self.arity()
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Rel::Empty)
    }

    /// The numbers of the rows that begin with `prefix`.
    pub fn starting_with(&self, prefix: &[Id]) -> Range<usize> {
        let (cells, arity, len) = (self.cells(), self.arity(), self.len());
        let order = |row: usize| cells[row * arity..][..prefix.len()].cmp(prefix);
        let (mut start, mut high) = (0, len);
        while start < high {
            let middle = (start + high) / 2;
            if order(middle) == Ordering::Less {
                start = middle + 1;
            } else {
                high = middle;
            }
        }
        let mut end = start;
        while end < len && order(end) == Ordering::Equal {
            end += 1;
        }
        start..end
    }

    /// What follows `prefix` in each row that begins with it.
    fn tails(&self, prefix: &[Id]) -> impl ExactSizeIterator<Item = &[Id]> + use<'_> {
        let (rows, arity, skip) = (self.starting_with(prefix), self.arity(), prefix.len());
        self.cells()[rows.start * arity..rows.end * arity]
            .chunks_exact(arity)
            .map(move |row| &row[skip..])
    }

    /// The relation that `prefix` maps to.
    pub fn after(&self, prefix: &[Id]) -> Rel {
        let mut tails = self.tails(prefix);
        match tails.len() {
            0 => Rel::Empty,
            1 => tails.next().map_or(Rel::Empty, Rel::row),
            _ => Self::sorted(
                self.arity() - prefix.len(),
                tails.flatten().copied().collect(),
            ),
        }
    }

    pub fn contains(&self, row: &[Id]) -> bool {
        match row {
            [atom] => self.cells().binary_search(atom).is_ok(),
            _ => !self.starting_with(row).is_empty(),
        }
    }

    pub fn meets(&self, other: &Rel) -> bool {
        self.rows().any(|row| other.contains(row))
    }

    pub fn filter(&self, mut keep: impl FnMut(&[Id]) -> bool) -> Rel {
        match self {
            Rel::One(atom) if keep(&[*atom]) => self.clone(),
            Rel::Empty | Rel::One(_) => Rel::Empty,
            Rel::Rows(..) => Self::sorted(
                self.arity(),
                self.rows()
                    .filter(|row| keep(row))
                    .flatten()
                    .copied()
                    .collect(),
            ),
        }
    }

    pub fn union(&self, other: &Rel) -> Rel {
        match (self, other) {
            (Rel::Empty, only) | (only, Rel::Empty) => only.clone(),
            _ => Self::sorted(
                self.arity(),
                self.rows()
                    .merge(other.rows())
                    .dedup()
                    .flatten()
                    .copied()
                    .collect(),
            ),
        }
    }

    pub fn intersection(&self, other: &Rel) -> Rel {
        let (small, large) = if self.len() <= other.len() {
            (self, other)
        } else {
            (other, self)
        };
        small.filter(|row| large.contains(row))
    }

    pub fn difference(&self, other: &Rel) -> Rel {
        self.filter(|row| !other.contains(row))
    }

    /// `self ++ other`.
    pub fn overridden(&self, other: &Rel) -> Rel {
        self.filter(|row| other.starting_with(&row[..1]).is_empty())
            .union(other)
    }

    pub fn product(&self, other: &Rel) -> Rel {
        let pairs = self.rows().cartesian_product(other.rows());
        Self::sorted(
            self.arity() + other.arity(),
            pairs
                .flat_map(|(a, b)| a.iter().chain(b))
                .copied()
                .collect(),
        )
    }

    pub fn join(&self, other: &Rel) -> Rel {
        match (self, other) {
            (Rel::Empty, _) | (_, Rel::Empty) => Rel::Empty,
            (Rel::One(atom), _) => other.after(&[*atom]),
            _ => {
                let mut cells = Vec::new();
                for row in self.rows() {
                    let (head, link) = row.split_at(row.len() - 1);
                    for tail in other.tails(link) {
                        cells.extend_from_slice(head);
                        cells.extend_from_slice(tail);
                    }
                }
                Self::new(self.arity() + other.arity() - 2, cells)
            }
        }
    }

    pub fn columns(&self, columns: Range<usize>) -> Rel {
        Self::new(
            columns.len(),
            self.rows()
                .flat_map(|row| &row[columns.clone()])
                .copied()
                .collect(),
        )
    }

    /// The same rows with their last `count` columns moved to the front.
    pub fn rotated(&self, count: usize) -> Rel {
        let mut cells = self.cells().to_vec();
        cells
            .chunks_exact_mut(self.arity())
            .for_each(|row| row.rotate_right(count));
        Self::new(self.arity(), cells)
    }

    /// The atoms one or more steps of this binary relation away from `from`.
    pub fn reachable(&self, from: &[Id]) -> Rel {
        let mut seen = FxHashSet::default();
        let mut open = from.to_vec();
        while let Some(atom) = open.pop() {
            open.extend(
                self.tails(&[atom])
                    .map(|tail| tail[0])
                    .filter(|&next| seen.insert(next)),
            );
        }
        Self::set(seen)
    }
}
