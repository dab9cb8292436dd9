//! The machine's operations on two words.

use super::{Term, Word, Words, bits_up_to};

/// Arithmetic wraps, a shift takes its distance modulo 64, and a comparison gives 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// The high word of the unsigned product.
    MulHigh,
    /// Unsigned; a divisor of 0 counts as 1.
    Div,
    And,
    /// `a & !b`.
    AndNot,
    Or,
    Xor,
    Shl,
    Shr,
    SignedShr,
    Eq,
    Ne,
    /// Signed, as are `Lt`, `Min` and `Max`.
    Le,
    Lt,
    Min,
    Max,
    /// Unsigned `<`.
    Below,
    /// Unsigned `<=`.
    AtMost,
}

impl Binary {
    pub fn apply(self, a: u64, b: u64) -> u64 {
        let (x, y) = (a as i64, b as i64);
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::MulHigh => ((u128::from(a) * u128::from(b)) >> 64) as u64,
            Self::Div => a / b.max(1),
            Self::And => a & b,
            Self::AndNot => a & !b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a << (b % 64),
            Self::Shr => a >> (b % 64),
            Self::SignedShr => (x >> (b % 64)) as u64,
            Self::Eq => (a == b).into(),
            Self::Ne => (a != b).into(),
            Self::Le => (x <= y).into(),
            Self::Lt => (x < y).into(),
            Self::Min => x.min(y) as u64,
            Self::Max => x.max(y) as u64,
            Self::Below => (a < b).into(),
            Self::AtMost => (a <= b).into(),
        }
    }

    fn commutes(self) -> bool {
        use Binary::*;
        matches!(
            self,
            Add | Mul | MulHigh | And | Or | Xor | Eq | Ne | Min | Max
        )
    }

    /// The bits that the result can have, from those that the operands can.
    fn possible(self, a: u64, b: u64) -> u64 {
        let natural = |bits: u64| bits as i64 >= 0;
        let over_distances = |shift: fn(u64, u64) -> u64| {
            (0..64)
                .filter(|distance| distance & !b == 0)
                .fold(0, |all, distance| all | shift(a, distance))
        };
        match self {
            Self::Add => bits_up_to(a.saturating_add(b)),
            Self::Mul => bits_up_to(a.saturating_mul(b)),
            Self::MulHigh => bits_up_to(self.apply(a, b)),
            Self::Div => bits_up_to(a),
            Self::And => a & b,
            Self::AndNot => a,
            Self::Shl => over_distances(|bits, distance| bits << distance),
            Self::Shr => over_distances(|bits, distance| bits >> distance),
            Self::Min if natural(a | b) => bits_up_to(a.min(b)),
            Self::Or | Self::Xor | Self::Min | Self::Max => a | b,
            Self::Sub | Self::SignedShr => u64::MAX,
            Self::Eq | Self::Ne | Self::Le | Self::Lt | Self::Below | Self::AtMost => 1,
        }
    }
}

impl Words {
    pub fn with_constant(&mut self, op: Binary, a: Word, b: u64) -> Word {
        let b = self.constant(b);
        self.binary(op, a, b)
    }

    pub fn binary(&mut self, op: Binary, a: Word, b: Word) -> Word {
        let rank = |word: Word| (self.as_constant(word).is_some(), word);
        let (a, b) = if op.commutes() && rank(b) < rank(a) {
            (b, a)
        } else {
            (a, b)
        };
        let simpler = match (self.as_constant(a), self.as_constant(b)) {
            (Some(x), Some(y)) => Some(self.constant(op.apply(x, y))),
            (_, Some(y)) => self
                .fold_constant(op, a, y)
                .or_else(|| self.map_lookup(a, |x| op.apply(x, y))),
            (Some(x), _) => self.map_lookup(b, |y| op.apply(x, y)),
            _ => self.fold_variables(op, a, b),
        };
        simpler.unwrap_or_else(|| self.plain(op, a, b))
    }

    pub(super) fn plain(&mut self, op: Binary, a: Word, b: Word) -> Word {
        self.intern(
            Term::Binary(op),
            &[a, b],
            op.possible(self[a].possible, self[b].possible),
        )
    }

    /// `x` and `c`, if `word` is `x op c`.
    pub(super) fn split_constant(&self, word: Word, op: Binary) -> Option<(Word, u64)> {
        let entry = &self[word];
        if entry.term == Term::Binary(op) {
            Some((entry.args[0], self.as_constant(entry.args[1])?))
        } else {
            None
        }
    }

    fn fold_constant(&mut self, op: Binary, a: Word, value: u64) -> Option<Word> {
        use Binary::*;
        let possible = self[a].possible;
        let natural = possible as i64 >= 0;
        Some(match op {
            Add | Xor if value == 0 => a,
            Add | Xor => {
                let (base, inner) = self.split_constant(a, op)?;
                self.with_constant(op, base, op.apply(inner, value))
            }
            Sub => self.with_constant(Add, a, value.wrapping_neg()),
            Mul if value.is_power_of_two() => self.with_constant(Shl, a, value.ilog2().into()),
            Mul if value == u64::MAX => self.binary(Sub, Word::ZERO, a),
            Div if value.is_power_of_two() => self.with_constant(Shr, a, value.ilog2().into()),
            Div if value > 1 && (possible | value) <= u32::MAX.into() => {
                // Lemire, Kaser and Kurz, "Faster remainder by direct computation".
                self.with_constant(MulHigh, a, u64::MAX / value + 1)
            }
            And => self.masked(a, value),
            AndNot => self.masked(a, !value),
            Or => self.union([(a, 0)], value),
            Shl => self.union([(a, (value % 64) as i32)], 0),
            Shr => self.union([(a, -((value % 64) as i32))], 0),
            SignedShr if natural => self.with_constant(Shr, a, value),
            Eq => self.equals(a, value),
            Ne => {
                let equal = self.equals(a, value);
                self.not(equal)
            }
            Min if natural && possible as i64 <= value as i64 => a,
            Max if natural && value as i64 <= 0 => a,
            Below if possible < value => Word::ONE,
            Below if value == 0 => Word::ZERO,
            _ => return None,
        })
    }

    fn fold_variables(&mut self, op: Binary, a: Word, b: Word) -> Option<Word> {
        use Binary::*;
        match op {
            Or => Some(self.union([(a, 0), (b, 0)], 0)),
            Eq | Le | AtMost if a == b => Some(Word::ONE),
            Ne | Lt | Below | Xor | Sub | AndNot if a == b => Some(Word::ZERO),
            And if a == b => Some(a),
            And => [(a, b), (b, a)].into_iter().find_map(|(kept, inverted)| {
                let (removed, _) = self
                    .split_constant(inverted, Xor)
                    .filter(|(_, flipped)| self[kept].possible & !flipped == 0)?;
                Some(self.binary(AndNot, kept, removed))
            }),
            Add => [(a, b), (b, a)].into_iter().find_map(|(kept, negated)| {
                let entry = &self[negated];
                let taken = (entry.term == Term::Binary(Sub) && entry.args[0] == Word::ZERO)
                    .then(|| entry.args[1])?;
                Some(self.binary(Sub, kept, taken))
            }),
            _ => None,
        }
    }
}
