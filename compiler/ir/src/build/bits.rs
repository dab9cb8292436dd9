//! Bit-vectors, as machine words and as sets.

use std::collections::BTreeMap;
use std::sync::Arc;

use num_bigint::BigUint;
use num_traits::{One, Zero};

use crate::value::all_ones;
use crate::{Graph, Interval, NodeId, Op, Sort};

/// `pack` moves this many bits of one word with a shift and a mask rather than singly.
const WORTH_A_SHIFT: usize = 3;

impl Graph {
    pub fn bits(&mut self, width: u32, value: impl Into<BigUint>) -> NodeId {
        let value = Arc::new(value.into() & all_ones(width));
        self.intern(
            Op::Bits { width, value },
            &[],
            Sort::Bits(width),
            Interval::BIT,
        )
    }

    fn word(&mut self, op: Op, args: &[NodeId], width: u32) -> NodeId {
        self.folded(op, args, Sort::Bits(width), Interval::BIT)
    }

    pub fn to_bits(&mut self, width: u32, number: NodeId) -> NodeId {
        match self.operands(number, &Op::ToInt) {
            Some([word]) => self.resize(width, word),
            None => self.word(Op::ToBits(width), &[number], width),
        }
    }

    pub fn to_int(&mut self, word: NodeId) -> NodeId {
        let range = Interval::new(0, (1 << self.width(word)) - 1);
        match self.operands(word, &Op::ToBits(self.width(word))) {
            Some([number]) if range.covers(self[number].range) => number,
            _ => self.folded(Op::ToInt, &[word], Sort::Int, range),
        }
    }

    pub fn resize(&mut self, width: u32, word: NodeId) -> NodeId {
        if self.width(word) == width {
            word
        } else {
            self.word(Op::Resize(width), &[word], width)
        }
    }

    /// The word with only this bit set; 0 if it has no such bit.
    pub fn one_hot(&mut self, width: u32, index: NodeId) -> NodeId {
        let one = self.bits(width, 1u8);
        self.shift(Op::Shl, one, index)
    }

    /// Bits that come from one word at one distance are moved together.
    pub fn pack(&mut self, bits: &[NodeId]) -> NodeId {
        let width = bits.len() as u32;
        let mut moved: BTreeMap<(NodeId, i128), Vec<usize>> = BTreeMap::new();
        for (target, &bit) in bits.iter().enumerate() {
            if let Some((word, Some(source))) = self
                .operands(bit, &Op::Bit)
                .map(|[word, index]| (word, self.as_int(index)))
            {
                moved
                    .entry((word, target as i128 - source))
                    .or_default()
                    .push(target);
            }
        }
        moved.retain(|_, targets| targets.len() >= WORTH_A_SHIFT.min(bits.len()));
        let mut single = bits.to_vec();
        moved
            .values()
            .flatten()
            .for_each(|&target| single[target] = NodeId::FALSE);
        let mut packed = self.word(Op::Pack, &single, width);
        for ((word, distance), targets) in moved {
            let mut mask = BigUint::zero();
            targets
                .iter()
                .for_each(|&target| mask.set_bit(target as u64, true));
            let (mask, amount) = (self.bits(width, mask), self.int(distance.abs()));
            let placed = if distance < 0 {
                let lowered = self.shift(Op::Shr, word, amount);
                self.resize(width, lowered)
            } else {
                let resized = self.resize(width, word);
                self.shift(Op::Shl, resized, amount)
            };
            let masked = self.bitwise(Op::BitAnd, placed, mask);
            packed = self.bitwise(Op::BitOr, packed, masked);
        }
        packed
    }

    pub fn bit(&mut self, word: NodeId, index: NodeId) -> NodeId {
        match self.as_int(index) {
            Some(index) => {
                u32::try_from(index).map_or(NodeId::FALSE, |index| self.bit_at(word, index))
            }
            None if self.as_bits(word).is_some_and(Zero::is_zero) => NodeId::FALSE,
            None => self.formula(Op::Bit, &[word, index]),
        }
    }

    pub fn bit_at(&mut self, word: NodeId, index: u32) -> NodeId {
        const SEARCH_DEPTH: u32 = 4;
        self.bit_within(word, index.into(), SEARCH_DEPTH)
    }

    /// Looks through up to `depth` operators for the source of a bit.
    fn bit_within(&mut self, word: NodeId, index: i128, depth: u32) -> NodeId {
        if !(0..self.width(word).into()).contains(&index) {
            return NodeId::FALSE;
        }
        let node = &self[word];
        let (op, first, second) = (
            node.op.clone(),
            node.args.first().copied(),
            node.args.get(1).copied(),
        );
        match (op, first, second) {
            (Op::Bits { value, .. }, ..) => value.bit(index as u64).into(),
            (Op::Pack, ..) => self[word].args[index as usize],
            (Op::Resize(_), Some(inner), _) => self.bit_within(inner, index, depth),
            (Op::BitNot, Some(inner), _) => {
                let bit = self.bit_within(inner, index, depth);
                self.not(bit)
            }
            (Op::Shl, Some(one), Some(distance)) if self.as_bits(one).is_some_and(One::is_one) => {
                self.is(distance, index)
            }
            (op @ (Op::Shl | Op::Shr), Some(inner), Some(distance))
                if self.is_literal(distance) && depth > 0 =>
            {
                let distance = self[distance].range.lo;
                self.bit_within(
                    inner,
                    if op == Op::Shl {
                        index - distance
                    } else {
                        index + distance
                    },
                    depth - 1,
                )
            }
            (op @ (Op::BitAnd | Op::BitOr), Some(a), Some(b)) if depth > 0 => {
                let bits = [
                    self.bit_within(a, index, depth - 1),
                    self.bit_within(b, index, depth - 1),
                ];
                if op == Op::BitAnd {
                    self.and(bits)
                } else {
                    self.or(bits)
                }
            }
            _ => {
                let index = self.int(index);
                self.formula(Op::Bit, &[word, index])
            }
        }
    }

    pub fn pop_count(&mut self, word: NodeId) -> NodeId {
        match self[word].op {
            Op::Pack => self.count(self[word].args.clone()),
            _ => self.folded(
                Op::PopCount,
                &[word],
                Sort::Int,
                Interval::new(0, self.width(word).into()),
            ),
        }
    }

    pub fn is_zero(&mut self, word: NodeId) -> NodeId {
        let zero = self.bits(self.width(word), 0u8);
        self.eq(word, zero)
    }

    pub(super) fn equal_bits(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let unpacked = |id: NodeId| self[id].op == Op::Pack || self.is_literal(id);
        if !(unpacked(a) && unpacked(b)) {
            return self.formula(Op::Eq, &[a, b]);
        }
        let same: Vec<NodeId> = (0..self.width(a))
            .map(|index| {
                let (x, y) = (self.bit_at(a, index), self.bit_at(b, index));
                self.eq(x, y)
            })
            .collect();
        self.and(same)
    }

    pub fn bit_not(&mut self, word: NodeId) -> NodeId {
        match self.operands(word, &Op::BitNot) {
            Some([inner]) => inner,
            None => self.word(Op::BitNot, &[word], self.width(word)),
        }
    }

    /// `op` is one of `BitAnd`, `BitOr`, `BitXor`, `BitAdd`, `BitSub` and `BitMul`.
    pub fn bitwise(&mut self, op: Op, a: NodeId, b: NodeId) -> NodeId {
        let width = self.width(a);
        let (a, b) = if op == Op::BitSub {
            (a, b)
        } else {
            self.commuted(a, b)
        };
        let ones = self.as_bits(b).map(BigUint::count_ones);
        let (zero, full) = (ones == Some(0), ones == Some(width.into()));
        let opposite = self.operands(b, &Op::BitNot) == Some([a]);
        match op {
            Op::BitAnd | Op::BitMul if zero => return b,
            _ if zero => return a,
            Op::BitAnd if full || a == b => return a,
            Op::BitOr if full || a == b => return b,
            Op::BitXor if full => return self.bit_not(a),
            Op::BitXor | Op::BitSub if a == b => return self.bits(width, 0u8),
            Op::BitAnd if opposite => return self.bits(width, 0u8),
            Op::BitMul if self.as_bits(b).is_some_and(One::is_one) => return a,
            _ => {}
        }
        if self.is_literal(b) && op != Op::BitSub {
            let with_literal = |inner: &Op| {
                self.operands(a, inner)
                    .filter(|&[_, last]| self.is_literal(last))
            };
            if let Some([base, other]) = with_literal(&op) {
                let both = self.bitwise(op.clone(), other, b);
                return self.bitwise(op, base, both);
            } else if let Some([base, offset]) =
                with_literal(&Op::BitAdd).filter(|_| op == Op::BitMul)
            {
                let (scaled, offset) = (
                    self.bitwise(Op::BitMul, base, b),
                    self.bitwise(Op::BitMul, offset, b),
                );
                return self.bitwise(Op::BitAdd, scaled, offset);
            }
        }
        self.word(op, &[a, b], width)
    }

    /// `op` is `Shl` or `Shr`.
    pub fn shift(&mut self, op: Op, word: NodeId, distance: NodeId) -> NodeId {
        let width = self.width(word);
        if self[distance]
            .range
            .intersection(Interval::new(0, i128::from(width) - 1))
            .is_none()
        {
            self.bits(width, 0u8)
        } else if self.as_int(distance) == Some(0) || self.as_bits(word).is_some_and(Zero::is_zero)
        {
            word
        } else {
            self.word(op, &[word, distance], width)
        }
    }
}
