//! Matrix signatures: their cells, coordinates, pictures and literals.

use invar_ir::{Interval, NodeId};
use itertools::Itertools;
use smallvec::SmallVec;

use super::lowerer::Lowerer;
use super::matrix::concat;
use super::picture;
use super::value::{AtomId, Val};
use crate::diagnostic::Diagnostic;
use crate::instance::{Atom, Grid};
use crate::model::{Expr, MatrixShape, SigId, SigKind};

const MOST_CELLS: u128 = 1 << 22;

impl Lowerer<'_> {
    fn read_grid(&mut self, shape: &MatrixShape) -> Grid {
        let name = match shape {
            MatrixShape::Sizes(sizes) => {
                return Grid {
                    sizes: sizes
                        .iter()
                        .map(|size| self.quantity(size, "the size of a matrix"))
                        .collect(),
                    picture: None,
                };
            }
            MatrixShape::Picture(text) => return picture::grid(&self.known_text(text).0),
            MatrixShape::File(name) => name,
        };
        let (relative, written_at) = self.known_text(name);
        let path = self.model.sources[written_at.file]
            .path
            .with_file_name("")
            .join(relative);
        let text = self
            .options
            .loader
            .read(&path)
            .map_err(|error| error.to_string());
        let text = text
            .and_then(|text| picture::in_file(&path, &text))
            .unwrap_or_else(|cause| {
                self.report(Diagnostic::error(
                    written_at,
                    format!("cannot read a picture from {}: {cause}", path.display()),
                ));
                String::new()
            });
        picture::grid(&text)
    }

    /// The atoms of a matrix, row by row.
    pub fn cells(&mut self, sig: SigId) -> &[AtomId] {
        let declared = &self.model[sig];
        if let SigKind::Matrix(shape) = &declared.kind
            && !self.storage.cells.contains_key(&sig)
        {
            self.storage.cells.insert(sig, Vec::new());
            let mut grid = self.read_grid(shape);
            let mut count = grid
                .sizes
                .iter()
                .fold(1u128, |count, &size| count.saturating_mul(size.into()));
            if count > MOST_CELLS {
                self.report(Diagnostic::error(
                    declared.span,
                    format!(
                        "`{}` has {count} cells, and the limit is {MOST_CELLS}",
                        declared.name
                    ),
                ));
                grid.sizes.fill(0);
                count = 0;
            }
            let cells = (0..count as u32)
                .map(|index| self.atoms.id(Atom::Object { root: sig, index }))
                .collect();
            self.storage.cells.insert(sig, cells);
            self.world.grids.insert(sig, grid);
        }
        self.storage.cells.entry(sig).or_default()
    }

    pub fn sizes(&mut self, sig: SigId) -> Vec<u32> {
        self.cells(sig);
        self.world
            .grids
            .get(&sig)
            .map(|grid| grid.sizes.clone())
            .unwrap_or_else(|| {
                self.fail(format!(
                    "the size of `{}` is defined in terms of itself",
                    self.model[sig].name
                ));
                Vec::new()
            })
    }

    pub fn extent(&mut self, sig: SigId, axis: u8) -> Val {
        let size = self.sizes(sig).get(usize::from(axis)).copied();
        self.known_number(size.unwrap_or(1).into())
    }

    pub fn coordinate(&mut self, sig: SigId, axis: u8) -> Val {
        if let Some(known) = self.storage.coordinates.get(&(sig, axis)) {
            return known.clone();
        }
        let (sizes, cells) = (self.sizes(sig), self.cells(sig).to_vec());
        let stride: u32 = sizes.iter().skip(usize::from(axis) + 1).product();
        let size = sizes.get(usize::from(axis)).copied().unwrap_or(1);
        let entries = (0u32..).zip(cells).map(|(index, cell)| {
            (
                SmallVec::from([
                    cell,
                    self.atoms.id(Atom::Int((index / stride % size).into())),
                ]),
                NodeId::TRUE,
            )
        });
        let entries = entries.collect();
        let value = self.relation(2, entries);
        self.storage.coordinates.insert((sig, axis), value.clone());
        value
    }

    pub fn cells_at(&mut self, sig: SigId, coordinates: &[Val]) -> Val {
        let sizes = self.sizes(sig);
        if self.cells(sig).is_empty() {
            return self.empty(1);
        } else if !coordinates.iter().all(Val::is_scalar) {
            return self.cells_within(sig, &sizes, coordinates);
        }
        let (mut on_board, mut along) = (Vec::new(), Vec::new());
        for (coordinate, &size) in coordinates.iter().zip(&sizes) {
            let (number, axis) = (
                self.number(coordinate),
                Interval::new(0, i128::from(size) - 1),
            );
            on_board.extend([number.present, self.g.within(number.value, axis)]);
            along.push(number.value);
        }
        let on_board = self.g.and(on_board);
        self.placed(sig, on_board, along)
    }

    fn cells_within(&mut self, sig: SigId, sizes: &[u32], coordinates: &[Val]) -> Val {
        let mut found = vec![(0, NodeId::TRUE)];
        for (set, &size) in coordinates.iter().zip(sizes) {
            let along = (0..size).map(|at| {
                let atom = self.atoms.id(Atom::Int(at.into()));
                (at, self.holds_atom(set, atom))
            });
            let along = along.filter(|place| place.1 != NodeId::FALSE).collect_vec();
            found = found
                .iter()
                .cartesian_product(&along)
                .map(|(outer, inner)| (outer.0 * size + inner.0, self.g.and([outer.1, inner.1])))
                .collect();
        }
        let cells = self.cells(sig);
        let entries = found
            .into_iter()
            .map(|(index, present)| (SmallVec::from([cells[index as usize]]), present))
            .collect();
        self.relation(1, entries)
    }

    pub fn showing(&mut self, sig: SigId, characters: &Expr) -> Val {
        let ((wanted, _), cells) = (self.known_text(characters), self.cells(sig).to_vec());
        let picture = self
            .world
            .grids
            .get(&sig)
            .and_then(|grid| grid.picture.as_ref());
        let shown = cells
            .into_iter()
            .zip(picture.into_iter().flatten())
            .filter(|cell| wanted.contains(*cell.1))
            .map(|cell| cell.0)
            .collect_vec();
        self.known_set(shown)
    }

    pub fn matrix_literal(
        &mut self,
        sig: SigId,
        sizes: &[u32],
        contents: &[Option<Expr>],
        arity: usize,
    ) -> Val {
        let actual = self.sizes(sig);
        if actual != sizes {
            let (name, text) = (&self.model[sig].name, |sizes: &[u32]| {
                sizes.iter().join(" by ")
            });
            self.fail(format!(
                "this literal is {}, but `{name}` is {}",
                text(sizes),
                text(&actual)
            ));
        }
        let mut entries = Vec::new();
        for (cell, content) in self.cells(sig).to_vec().into_iter().zip(contents) {
            if let Some(content) = content {
                let content = self.eval(content);
                entries.extend(
                    self.matrix(&content)
                        .entries
                        .iter()
                        .map(|(tuple, present)| (concat(&[cell], tuple), *present)),
                );
            }
        }
        self.relation(arity, entries)
    }
}
