//! Leaves out states that differ from others only in the names of atoms.

use std::collections::BTreeMap;

use invar_ir::{Cell, Element, Graph, NodeId, Problem, Sort, Swap, VarId};
use rustc_hash::FxHashMap;

use crate::layout::Layout;
use crate::word::low_bits;

/// State formulas which say that no swap makes the state smaller, judging by its first cells.
pub fn least_images(problem: &mut Problem) -> Vec<NodeId> {
    const COMPARED_CELLS: usize = 24;
    let order: FxHashMap<VarId, usize> = problem.stored().zip(0..).collect();
    let (graph, mut tests) = (&mut problem.graph, Vec::new());
    for swap in problem.symmetries.iter().flat_map(|class| &class.swaps) {
        let mut sources: BTreeMap<(usize, Cell), Cell> = BTreeMap::new();
        for &(var, ..) in &swap.values {
            let cells = if let Sort::Array { len: Some(len), .. } = graph[var].sort {
                len
            } else {
                1
            };
            sources.extend(
                (0..cells)
                    .map(|index| Cell { var, index })
                    .map(|cell| ((order[&var], cell), cell)),
            );
        }
        sources.extend(
            swap.cells
                .iter()
                .flat_map(|&(a, b)| [((order[&a.var], a), b), ((order[&b.var], b), a)]),
        );
        let mut differs_earlier = NodeId::FALSE;
        for ((_, cell), source) in sources.into_iter().take(COMPARED_CELLS) {
            let (own, moved) = (cell_value(graph, cell), cell_value(graph, source));
            let image = swap
                .values
                .iter()
                .filter(|values| values.0 == cell.var)
                .fold(moved, |image, &(_, a, b)| {
                    [(a, b), (b, a)]
                        .into_iter()
                        .fold(image, |otherwise, (from, to)| {
                            let (is_from, to) = (graph.is(moved, from), graph.int(to));
                            graph.ite(is_from, to, otherwise)
                        })
                });
            let not_larger = match graph[own].sort {
                Sort::Bool => graph.implies(own, image),
                Sort::Int => graph.le(own, image),
                _ => break,
            };
            let differs = graph.ne(own, image);
            tests.push(graph.or([differs_earlier, not_larger]));
            differs_earlier = graph.or([differs_earlier, differs]);
        }
    }
    tests
}

fn cell_value(graph: &mut Graph, cell: Cell) -> NodeId {
    let whole = graph.var(cell.var);
    match graph[whole].sort {
        Sort::Bits(_) => graph.bit_at(whole, cell.index),
        Sort::Array { .. } => graph.read_at(whole, cell.index),
        _ => whole,
    }
}

/// Exchanges the bits of two words that are under `mask` once each is moved down by its shift.
struct Exchange {
    words: [usize; 2],
    shifts: [u32; 2],
    mask: u64,
}

/// Exchanges two values in all the cells of one word.
struct Renaming {
    word: usize,
    /// The lowest bit of each cell.
    starts: u64,
    cell_bits: u32,
    values: [u64; 2],
}

/// A swap of packed states.
struct PackedSwap {
    exchanges: Vec<Exchange>,
    renamings: Vec<Renaming>,
}

impl PackedSwap {
    /// `None` if cells that it exchanges are stored in different ways.
    fn new(swap: &Swap, layout: &Layout) -> Option<Self> {
        let locate = |cell: Cell| {
            let field = layout[cell.var];
            match field.codec.sort {
                Sort::Bits(_) => (
                    (
                        field.word + cell.index as usize / 64,
                        field.shift + cell.index % 64,
                    ),
                    (1, 0),
                ),
                _ => (
                    field.place(cell.index as usize),
                    (field.codec.cell_bits, field.codec.lowest),
                ),
            }
        };
        let mut masks: BTreeMap<([usize; 2], [u32; 2]), u64> = BTreeMap::new();
        for &(a, b) in &swap.cells {
            let ((a, coding), (b, other_coding)) = (locate(a), locate(b));
            if coding != other_coding || coding.0 > 64 {
                return None;
            }
            let common = a.1.min(b.1);
            *masks
                .entry(([a.0, b.0], [a.1 - common, b.1 - common]))
                .or_default() |= low_bits(coding.0) << common;
        }
        let mut renamings = Vec::new();
        for &(var, a, b) in &swap.values {
            let (field, codec) = (layout[var], layout[var].codec);
            let stored = |value: i128| {
                u64::try_from(value - codec.lowest).ok().filter(|&code| {
                    code <= low_bits(codec.cell_bits) && codec.sort.element() == Element::Int
                })
            };
            let (values, mut starts) = ([stored(a)?, stored(b)?], BTreeMap::new());
            (0..codec.cells)
                .map(|cell| field.place(cell))
                .for_each(|(word, shift)| *starts.entry(word).or_default() |= 1 << shift);
            renamings.extend(starts.into_iter().map(|(word, starts)| Renaming {
                word,
                starts,
                cell_bits: codec.cell_bits,
                values,
            }));
        }
        Some(Self {
            exchanges: masks
                .into_iter()
                .map(|((words, shifts), mask)| Exchange {
                    words,
                    shifts,
                    mask,
                })
                .collect(),
            renamings,
        })
    }

    #[inline(always)]
    fn apply(&self, state: &mut [u64]) {
        for &Exchange {
            words,
            shifts,
            mask,
        } in &self.exchanges
        {
            let difference = (state[words[0]] >> shifts[0] ^ state[words[1]] >> shifts[1]) & mask;
            state[words[0]] ^= difference << shifts[0];
            state[words[1]] ^= difference << shifts[1];
        }
        for &Renaming {
            word,
            starts,
            cell_bits,
            values,
        } in &self.renamings
        {
            let tops = starts << (cell_bits - 1);
            let holding = |value: u64| {
                let difference = state[word] ^ (starts * value);
                !(((difference & (tops - starts)) + (tops - starts)) | difference) & tops
            };
            state[word] ^= ((holding(values[0]) | holding(values[1])) >> (cell_bits - 1))
                * (values[0] ^ values[1]);
        }
    }
}

/// Replaces a state by an image, sorting its atoms as by insertion. That is nearly always the least
/// one; where it is not, the search only keeps more states than it needs.
pub struct Reducer {
    swaps: Vec<PackedSwap>,
    width: usize,
}

impl Reducer {
    pub fn none(width: usize) -> Self {
        Self {
            swaps: Vec::new(),
            width,
        }
    }

    pub fn new(problem: &Problem, layout: &Layout) -> Self {
        let swaps = problem
            .symmetries
            .iter()
            .filter(|class| class.preserves_steps)
            .flat_map(|class| &class.swaps);
        Self {
            swaps: swaps
                .filter_map(|swap| PackedSwap::new(swap, layout))
                .collect(),
            width: layout.width(),
        }
    }

    pub fn is_active(&self) -> bool {
        !self.swaps.is_empty()
    }

    pub fn reduce(&self, states: &mut [u64]) {
        match self.width {
            _ if !self.is_active() => {}
            1 => self.reduce_each(states, &mut [0; 1]),
            2 => self.reduce_each(states, &mut [0; 2]),
            width => self.reduce_each(states, &mut vec![0; width]),
        }
    }

    /// Inlined, so that short states stay in registers.
    #[inline(always)]
    fn reduce_each(&self, states: &mut [u64], image: &mut [u64]) {
        for state in states.chunks_exact_mut(image.len()) {
            self.descend(state, image, |_| ());
        }
    }

    /// The image that [`Reducer::reduce`] gives, and the swaps that lead to it.
    pub fn image(&self, state: &[u64]) -> (Vec<u64>, Vec<usize>) {
        let (mut least, mut swaps) = (state.to_vec(), Vec::new());
        self.descend(&mut least, &mut state.to_vec(), |swap| swaps.push(swap));
        (least, swaps)
    }

    pub fn undo(&self, swaps: &[usize], state: &mut [u64]) {
        swaps
            .iter()
            .rev()
            .for_each(|&swap| self.swaps[swap].apply(state));
    }

    #[inline(always)]
    fn descend(&self, state: &mut [u64], image: &mut [u64], mut applied: impl FnMut(usize)) {
        // Every swap before `next` has been tried since its neighbours last changed anything.
        let mut next = 0;
        while let Some(swap) = self.swaps.get(next) {
            image
                .iter_mut()
                .zip(&*state)
                .for_each(|(to, from)| *to = *from);
            swap.apply(image);
            if image.iter().lt(state.iter()) {
                state
                    .iter_mut()
                    .zip(&*image)
                    .for_each(|(to, from)| *to = *from);
                applied(next);
                next = next.saturating_sub(1);
            } else {
                next += 1;
            }
        }
    }
}
