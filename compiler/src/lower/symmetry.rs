//! States how swapping two interchangeable atoms acts on the problem's variables.

use invar_ir::{Cell, Swap, Symmetry, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::codec::Codec;
use super::layout::Layout;
use super::lowerer::Lowerer;
use super::value::{AtomId, Key, Tuple, cell_keys, cell_of};
use crate::instance::Atom;

/// Larger classes get swaps for only their first atoms, which is sound and costs less.
const MOST_SWAPS: usize = 64;

fn renamed(atom: &Atom, a: &Atom, b: &Atom) -> Atom {
    match atom {
        Atom::Record(id, fields) => {
            let fields = fields.iter().map(|field| {
                field
                    .iter()
                    .map(|tuple| tuple.iter().map(|atom| renamed(atom, a, b)).collect())
                    .collect()
            });
            Atom::Record(*id, fields.collect())
        }
        _ if atom == a => b.clone(),
        _ if atom == b => a.clone(),
        _ => atom.clone(),
    }
}

impl Lowerer<'_> {
    pub fn symmetries(&mut self, preserves_steps: bool) -> Vec<Symmetry> {
        let layouts = self.storage.layouts.values().chain(&self.storage.hidden);
        let layouts: Vec<_> = layouts
            .map(|layout| (layout.clone(), self.atoms_in(layout)))
            .collect();
        let classes = self
            .storage
            .classes
            .clone()
            .into_iter()
            .filter_map(|class| {
                let layouts: Vec<&Layout> = layouts
                    .iter()
                    .filter(|(_, atoms)| {
                        atoms
                            .as_ref()
                            .is_none_or(|atoms| class.iter().any(|atom| atoms.contains(atom)))
                    })
                    .map(|entry| &entry.0)
                    .collect();
                let swaps: Option<Vec<Swap>> = class
                    .windows(2)
                    .take(MOST_SWAPS)
                    .map(|pair| self.swap(&layouts, [pair[0], pair[1]]))
                    .collect();
                let acts = |swap: &Swap| !swap.cells.is_empty() || !swap.values.is_empty();
                swaps
                    .filter(|swaps| swaps.iter().any(acts))
                    .map(|swaps| Symmetry {
                        swaps,
                        preserves_steps,
                    })
            });
        classes.collect()
    }

    /// The atoms that a layout can hold, unless some lie inside records.
    fn atoms_in(&self, layout: &Layout) -> Option<FxHashSet<AtomId>> {
        let mut atoms: FxHashSet<AtomId> = match &*layout.codec {
            Codec::Atoms { domain, .. } => domain.atoms.iter().copied().collect(),
            Codec::Record(..) | Codec::Optional(_) => return None,
            codec => codec.bit_tuples().into_iter().flatten().copied().collect(),
        };
        atoms.extend(layout.keys.iter().flat_map(Key::atoms));
        let is_record = |atom: &AtomId| matches!(self.atoms[*atom], Atom::Record(..));
        (!atoms.iter().any(is_record)).then_some(atoms)
    }

    fn image(&mut self, atom: AtomId, [a, b]: [AtomId; 2]) -> AtomId {
        match &self.atoms[atom] {
            record @ Atom::Record(..) => {
                let image = renamed(record, &self.atoms[a], &self.atoms[b]);
                self.atoms.id(image)
            }
            _ if atom == a => b,
            _ if atom == b => a,
            _ => atom,
        }
    }

    /// `None` if the IR cannot express it.
    fn swap(&mut self, layouts: &[&Layout], pair: [AtomId; 2]) -> Option<Swap> {
        let mut swap = Swap::default();
        for layout in layouts {
            for (index, key) in (0..)
                .zip(cell_keys(&layout.keys))
                .filter(|_| !layout.keys.is_empty())
            {
                let image: Tuple = key.iter().map(|&atom| self.image(atom, pair)).collect();
                let other = cell_of(&layout.keys, &image)?;
                swap.cells.extend(
                    layout
                        .vars
                        .iter()
                        .filter(|_| index < other)
                        .map(|&var| (Cell { var, index }, Cell { var, index: other })),
                );
            }
            self.swap_contents(
                &layout.codec,
                &layout.vars,
                !layout.keys.is_empty(),
                pair,
                &mut swap,
            )?;
        }
        Some(swap)
    }

    fn swap_contents(
        &mut self,
        codec: &Codec,
        vars: &[VarId],
        in_array: bool,
        pair: [AtomId; 2],
        swap: &mut Swap,
    ) -> Option<()> {
        match codec {
            Codec::Bool | Codec::Number { .. } | Codec::Word(_) | Codec::Cell { .. } => {}
            Codec::Atoms { domain, .. } => {
                let before = swap.values.len();
                for (code, &atom) in (0..).zip(&domain.atoms) {
                    let other = domain.position(self.image(atom, pair))?;
                    swap.values.extend((code < other).then_some((
                        vars[0],
                        code.into(),
                        other.into(),
                    )));
                }
                (swap.values.len() <= before + 1).then_some(())?;
            }
            Codec::Record(_, fields) => {
                Codec::split(fields, vars).try_for_each(|(field, vars)| {
                    self.swap_contents(field, vars, in_array, pair, swap)
                })?
            }
            Codec::Optional(inner) => {
                // The blank words of a missing value must stay blank.
                let before = swap.values.len();
                self.swap_contents(inner, &vars[1..], in_array, pair, swap)?;
                swap.values[before..]
                    .iter()
                    .all(|values| values.1 != 0)
                    .then_some(())?;
            }
            Codec::Set { .. } => {
                let tuples = codec.bit_tuples();
                let mut bits: Option<FxHashMap<&[AtomId], u32>> = None;
                for (index, tuple) in (0..).zip(&tuples) {
                    let image: Tuple = tuple.iter().map(|&atom| self.image(atom, pair)).collect();
                    if image[..] != **tuple {
                        let other = *bits
                            .get_or_insert_with(|| tuples.iter().copied().zip(0..).collect())
                            .get(&image[..])
                            .filter(|_| !in_array)?;
                        swap.cells.extend((index < other).then_some((
                            Cell {
                                var: vars[0],
                                index,
                            },
                            Cell {
                                var: vars[0],
                                index: other,
                            },
                        )));
                    }
                }
            }
        }
        Some(())
    }
}
