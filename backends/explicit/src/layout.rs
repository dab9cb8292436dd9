//! Where each variable lies in a packed state.

use invar_backend::Stop;
use invar_ir::{Assignment, Element, Graph, Interval, Sort, Value, VarId};
use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use crate::word::low_bits;

/// How the cells of a value are packed into chunks of at most one word. No cell straddles two
/// chunks unless it is longer than a word. A value that is not an array has one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Codec {
    pub sort: Sort,
    pub cell_bits: u32,
    /// What a stored 0 stands for.
    pub lowest: i128,
    pub cells: usize,
}

impl Codec {
    pub fn new(sort: Sort, range: Interval) -> Result<Self, Stop> {
        let (cell_bits, lowest) = match sort.element() {
            Element::Bool => (1, 0),
            Element::Bits(width) => (width, 0),
            Element::Int if range.size() > 1 << 64 => {
                return Err(Stop::Refused(format!(
                    "the range {range} has more than 2^64 values"
                )));
            }
            Element::Int => ((range.size() - 1).max(1).bit_width(), range.lo),
        };
        let cells = match sort {
            Sort::Array { len, .. } => len
                .ok_or_else(|| Stop::Refused("a function has no bounded domain".into()))?
                as usize,
            _ => 1,
        };
        Ok(Self {
            sort,
            cell_bits,
            lowest,
            cells,
        })
    }

    /// The words that one cell spans.
    pub fn limbs(self) -> usize {
        self.cell_bits.div_ceil(64) as usize
    }

    pub fn cells_per_chunk(self) -> usize {
        (64 / self.cell_bits as usize).max(1)
    }

    pub fn chunks(self) -> usize {
        self.cells.div_ceil(self.cells_per_chunk()) * self.limbs()
    }

    /// The bits in this limb of a cell.
    pub fn limb_bits(self, limb: usize) -> u32 {
        (self.cell_bits - 64 * limb as u32).min(64)
    }

    pub fn chunk_bits(self, chunk: usize) -> u32 {
        let cells_left = self.cells - chunk / self.limbs() * self.cells_per_chunk();
        cells_left.min(self.cells_per_chunk()) as u32 * self.limb_bits(chunk % self.limbs())
    }

    /// The first chunk of a cell, and the cell's distance from the low end of it.
    pub fn place(self, cell: usize) -> (usize, u32) {
        (
            cell / self.cells_per_chunk() * self.limbs(),
            (cell % self.cells_per_chunk()) as u32 * self.cell_bits,
        )
    }
}

/// A value whose chunks lie in consecutive words. Only a single chunk can have a shift.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub codec: Codec,
    pub word: usize,
    pub shift: u32,
}

impl Field {
    /// The first word of a cell, and the cell's distance from the low end of it.
    pub fn place(self, cell: usize) -> (usize, u32) {
        let (chunk, shift) = self.codec.place(cell);
        (self.word + chunk, self.shift + shift)
    }

    pub fn decode(self, words: &[u64]) -> Value {
        let codec = self.codec;
        let cell = |index: usize| {
            let (word, shift) = self.place(index);
            let limb = |limb: usize| words[word + limb] >> shift & low_bits(codec.limb_bits(limb));
            match codec.sort.element() {
                Element::Bool => Value::Bool(limb(0) != 0),
                Element::Int => Value::Int(codec.lowest + i128::from(limb(0))),
                Element::Bits(_) => {
                    Value::Bits((0..codec.limbs()).rev().fold(BigUint::ZERO, |high, at| {
                        high << 64u8 | BigUint::from(limb(at))
                    }))
                }
            }
        };
        if let Sort::Array { .. } = codec.sort {
            Value::Array((0..codec.cells).map(cell).collect())
        } else {
            cell(0)
        }
    }
}

/// Fields packed into at least one word. The bits outside them are 0.
#[derive(Clone, Debug)]
pub struct Layout {
    fields: FxHashMap<VarId, Field>,
    /// How many of the low bits of each word are taken.
    taken: Vec<u32>,
}

impl Layout {
    /// Places the longest first, each in the first word that has room.
    pub fn new(graph: &Graph, vars: impl IntoIterator<Item = VarId>) -> Result<Self, Stop> {
        let mut coded = vars
            .into_iter()
            .map(|var| Ok((var, Codec::new(graph[var].sort, graph[var].range)?)))
            .collect::<Result<Vec<_>, Stop>>()?;
        coded.sort_by_key(|(_, codec)| std::cmp::Reverse((codec.chunks(), codec.chunk_bits(0))));
        let mut layout = Self {
            fields: FxHashMap::default(),
            taken: Vec::new(),
        };
        for (var, codec) in coded {
            let bits = codec.chunk_bits(0);
            let field = match layout
                .taken
                .iter()
                .position(|taken| taken + bits <= 64)
                .filter(|_| codec.chunks() == 1)
            {
                Some(word) => {
                    layout.taken[word] += bits;
                    Field {
                        codec,
                        word,
                        shift: layout.taken[word] - bits,
                    }
                }
                None => layout.append(codec),
            };
            layout.fields.insert(var, field);
        }
        if layout.taken.is_empty() {
            layout.taken.push(0);
        }
        Ok(layout)
    }

    fn append(&mut self, codec: Codec) -> Field {
        let word = self.taken.len();
        self.taken
            .extend((0..codec.chunks()).map(|chunk| codec.chunk_bits(chunk)));
        Field {
            codec,
            word,
            shift: 0,
        }
    }

    /// This layout's words, and then the other's.
    pub fn followed_by(&self, other: &Layout) -> Layout {
        let mut both = self.clone();
        both.fields.extend(other.fields.iter().map(|(&var, field)| {
            (
                var,
                Field {
                    word: field.word + self.width(),
                    ..*field
                },
            )
        }));
        both.taken.extend(&other.taken);
        both
    }

    /// In words.
    pub fn width(&self) -> usize {
        self.taken.len()
    }

    /// Up to the end of the last field.
    pub fn bits(&self) -> usize {
        64 * (self.width() - 1) + self.taken[self.width() - 1] as usize
    }

    /// The bits of a word that belong to fields.
    pub fn used(&self, word: usize) -> u64 {
        low_bits(self.taken[word])
    }

    pub fn get(&self, var: VarId) -> Option<Field> {
        self.fields.get(&var).copied()
    }

    pub fn decode(&self, vars: impl IntoIterator<Item = VarId>, words: &[u64]) -> Assignment {
        vars.into_iter()
            .map(|var| (var, self[var].decode(words)))
            .collect()
    }
}

impl std::ops::Index<VarId> for Layout {
    type Output = Field;

    fn index(&self, var: VarId) -> &Field {
        &self.fields[&var]
    }
}
