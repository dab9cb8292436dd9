//! Arrays are never built as values. They are either asked for one cell, or packed for a field.

use invar_backend::Stop;
use invar_ir::{Element, NodeId, Op, Sort, VarId};
use smallvec::SmallVec;

use super::{Limbs, Lowering, limb_count};
use crate::layout::Codec;
use crate::word::{Binary, Word, low_bits};

impl Lowering<'_> {
    pub(super) fn cell(&mut self, array: NodeId, index: Word) -> Result<Limbs, Stop> {
        if let Some(known) = self.memo(array).cells.get(&(array, index)) {
            return Ok(known.clone());
        }
        let node = &self.graph[array];
        let limbs = limb_count(node.sort, node.range);
        let arg = |at: usize| node.args.get(at).copied().unwrap_or(NodeId::FALSE);
        let (first, second, third) = (arg(0), arg(1), arg(2));
        let cell = match (&node.op, self.words.as_constant(index)) {
            (&Op::Var(var), _) => self.stored_cell(var, index)?,
            (Op::Array, Some(at)) => {
                self.sized(arg(at.min(node.args.len() as u64 - 1) as usize), limbs)?
            }
            (Op::Array, None) => {
                let cells = node
                    .args
                    .clone()
                    .into_iter()
                    .map(|cell| self.sized(cell, limbs))
                    .collect::<Result<Vec<_>, _>>()?;
                (0..limbs)
                    .map(|limb| {
                        self.words.pick(
                            index,
                            &cells.iter().map(|cell| cell[limb]).collect::<Vec<_>>(),
                        )
                    })
                    .collect()
            }
            (Op::Write, _) => {
                let (old, at, new) = (
                    self.sized_cell(first, index, limbs)?,
                    self.word(second)?,
                    self.sized(third, limbs)?,
                );
                let here = self.words.binary(Binary::Eq, at, index);
                self.words.select_limbs(here, &new, &old)
            }
            _ => {
                let condition = self.word(first)?;
                let (then, otherwise) = (
                    self.sized_cell(second, index, limbs)?,
                    self.sized_cell(third, index, limbs)?,
                );
                self.words.select_limbs(condition, &then, &otherwise)
            }
        };
        self.memo(array).cells.insert((array, index), cell.clone());
        Ok(cell)
    }

    fn sized_cell(&mut self, array: NodeId, index: Word, limbs: usize) -> Result<Limbs, Stop> {
        let cell = self.cell(array, index)?;
        Ok(self.words.resized(&cell, limbs))
    }

    /// [`Codec::place`] for a computed index.
    fn place(&mut self, codec: Codec, index: Word) -> (Word, Word) {
        let (per_chunk, words) = (codec.cells_per_chunk() as u64, &mut self.words);
        let group = if codec.cells as u64 <= per_chunk {
            Word::ZERO
        } else {
            let index = words.masked(index, u32::MAX.into());
            words.with_constant(Binary::Div, index, per_chunk)
        };
        let before = words.with_constant(Binary::Mul, group, per_chunk);
        let within = if group != Word::ZERO && per_chunk.is_power_of_two() {
            words.masked(index, per_chunk - 1)
        } else {
            words.binary(Binary::Sub, index, before)
        };
        (
            words.with_constant(Binary::Mul, group, codec.limbs() as u64),
            words.with_constant(Binary::Mul, within, codec.cell_bits.into()),
        )
    }

    pub(super) fn stored_cell(&mut self, var: VarId, index: Word) -> Result<Limbs, Stop> {
        let Some(field) = self.layout.get(var) else {
            return Err(Stop::Failed(format!(
                "`{}` is read where it has no value",
                self.graph[var].name
            )));
        };
        let codec = field.codec;
        let (chunk, shift) = self.place(codec, index);
        let shift = self
            .words
            .with_constant(Binary::Add, shift, field.shift.into());
        let stored = (0..codec.limbs()).map(|limb| {
            let offset = self.words.with_constant(Binary::Add, chunk, limb as u64);
            let word = match self.words.as_constant(offset) {
                Some(offset) => {
                    self.state_word(field.word + (offset as usize).min(codec.chunks() - 1))
                }
                None => self.words.state_at(field.word, codec.chunks(), offset),
            };
            let moved = self.words.binary(Binary::Shr, word, shift);
            self.words.masked(moved, low_bits(codec.limb_bits(limb)))
        });
        let stored = stored.collect();
        self.decoded(var, stored)
    }

    /// What a cell of `var` with these stored bits stands for.
    pub(super) fn decoded(&mut self, var: VarId, stored: Limbs) -> Result<Limbs, Stop> {
        let (sort, range) = (self.graph[var].sort, self.graph[var].range);
        if sort.element() != Element::Int {
            return Ok(stored);
        }
        let (limbs, lowest) = (limb_count(sort, range), self.words.number(range.lo));
        Ok(self
            .words
            .add_limbs(&[stored[0], Word::ZERO][..limbs], &lowest[..limbs]))
    }

    fn encoded(&mut self, cell: &[Word], codec: Codec) -> Limbs {
        if codec.sort.element() != Element::Int {
            return cell.into();
        }
        let stored = self
            .words
            .with_constant(Binary::Sub, cell[0], codec.lowest as u64);
        SmallVec::from([self.words.masked(stored, low_bits(codec.cell_bits))])
    }

    /// The chunks of any value. A number outside the codec's range spoils its own cell only.
    pub fn packed(&mut self, id: NodeId, codec: Codec) -> Result<Limbs, Stop> {
        if !matches!(codec.sort, Sort::Array { .. }) {
            let scalar = self.scalar(id)?;
            return Ok(self.encoded(&scalar, codec));
        }
        if let Some(known) = self.memo(id).chunks.get(&(id, codec)) {
            return Ok(known.clone());
        }
        let node = &self.graph[id];
        let field = if let Op::Var(var) = node.op {
            self.layout.get(var).filter(|field| field.codec == codec)
        } else {
            None
        };
        let chunks = match (field, &node.op, &node.args[..]) {
            (Some(field), ..) => (0..codec.chunks())
                .map(|chunk| {
                    let word = self.state_word(field.word + chunk);
                    self.words.field(word, field.shift, codec.chunk_bits(chunk))
                })
                .collect(),
            (_, Op::Write, &[array, index, value]) => {
                let (chunks, index, value) = (
                    self.packed(array, codec)?,
                    self.word(index)?,
                    self.scalar(value)?,
                );
                self.overwritten(chunks, codec, index, &value)
            }
            (_, Op::Ite, &[condition, then, otherwise]) => {
                let (condition, then, otherwise) = (
                    self.word(condition)?,
                    self.packed(then, codec)?,
                    self.packed(otherwise, codec)?,
                );
                self.words.select_limbs(condition, &then, &otherwise)
            }
            _ => {
                let mut pieces = vec![Vec::new(); codec.chunks()];
                for at in 0..codec.cells {
                    let (index, (chunk, shift)) = (self.words.constant(at as u64), codec.place(at));
                    let cell = self.cell(id, index)?;
                    for (limb, piece) in self.encoded(&cell, codec).into_iter().enumerate() {
                        pieces[chunk + limb].push((piece, shift as i32));
                    }
                }
                pieces
                    .into_iter()
                    .map(|pieces| self.words.union(pieces, 0))
                    .collect()
            }
        };
        self.memo(id)
            .chunks
            .insert((id, codec), Limbs::clone(&chunks));
        Ok(chunks)
    }

    fn overwritten(
        &mut self,
        mut chunks: Limbs,
        codec: Codec,
        index: Word,
        value: &[Word],
    ) -> Limbs {
        let ((first, shift), stored) = (self.place(codec, index), self.encoded(value, codec));
        let words = &mut self.words;
        let known = words.as_constant(first);
        for (at, chunk) in chunks.iter_mut().enumerate() {
            let limb = at % codec.limbs();
            if known.is_some_and(|first| first != (at - limb) as u64) {
                continue;
            }
            let cell = words.constant(low_bits(codec.limb_bits(limb)));
            let (cell, new) = (
                words.binary(Binary::Shl, cell, shift),
                words.binary(Binary::Shl, stored[limb], shift),
            );
            let cleared = words.binary(Binary::AndNot, *chunk, cell);
            let (written, here) = (
                words.binary(Binary::Or, cleared, new),
                words.with_constant(Binary::Eq, first, (at - limb) as u64),
            );
            *chunk = words.select(here, written, *chunk);
        }
        chunks
    }

    pub(super) fn equal_arrays(&mut self, a: NodeId, b: NodeId) -> Result<Word, Stop> {
        let Ok(codec) = Codec::new(
            self.graph[a].sort,
            self.graph[a].range.hull(self.graph[b].range),
        ) else {
            // The numbers are too far apart to pack.
            let same =
                (0..Codec::new(self.graph[a].sort, invar_ir::Interval::BIT)?.cells).map(|at| {
                    let index = self.words.constant(at as u64);
                    let (a, b) = (self.sized_cell(a, index, 2)?, self.sized_cell(b, index, 2)?);
                    Ok(self.words.equal_limbs(&a, &b))
                });
            let same = same.collect::<Result<Vec<_>, Stop>>()?;
            return Ok(self.words.all(same));
        };
        let (a, b) = (self.packed(a, codec)?, self.packed(b, codec)?);
        Ok(self.words.equal_limbs(&a, &b))
    }
}
