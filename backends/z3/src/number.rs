//! Exact integers as Z3 terms: bit-vectors just wide enough for their intervals, or Z3's integers.
//!
//! A result is known to fit its interval, so sums and products of words are computed modulo the
//! result's width. Comparisons and divisions first widen their operands until both fit.

use std::cmp::Ordering;

use invar_ir::Interval;
use z3::ast::{BV, Bool, Int};

/// How one solver writes every number. The two do not mix well, so a solver never mixes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Words,
    Integers,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Number {
    Word { bits: BV, signed: bool },
    Integer(Int),
}

fn width_of(range: Interval) -> u32 {
    let magnitude = |end: i128| 128 - (if end < 0 { !end } else { end }).leading_zeros();
    (magnitude(range.lo).max(magnitude(range.hi)) + u32::from(range.lo < 0)).max(1)
}

fn word(bits: BV, range: Interval) -> Number {
    Number::Word {
        bits,
        signed: range.lo < 0,
    }
}

/// A decimal numeral modulo 2^width.
pub fn word_literal(value: &impl ToString, width: u32) -> BV {
    BV::from_str(width, &value.to_string()).expect("a numeral has no zero byte")
}

fn integer_literal(value: i128) -> Int {
    value
        .to_string()
        .parse()
        .expect("Z3 reads decimal numerals")
}

pub fn resized(bits: &BV, signed: bool, width: u32) -> BV {
    match width.cmp(&bits.get_size()) {
        Ordering::Equal => bits.clone(),
        Ordering::Less => bits.extract(width - 1, 0),
        Ordering::Greater if signed => bits.sign_ext(width - bits.get_size()),
        Ordering::Greater => bits.zero_ext(width - bits.get_size()),
    }
}

pub fn bit(bits: &BV, index: u32) -> Bool {
    bits.extract(index, index).eq(BV::from_u64(1, 1))
}

impl Arithmetic {
    pub fn literal(self, value: i128) -> Number {
        let range = Interval::point(value);
        match self {
            Self::Words => word(word_literal(&value, width_of(range)), range),
            Self::Integers => Number::Integer(integer_literal(value)),
        }
    }

    /// A new unknown, and the condition that keeps it in `range`.
    pub fn unknown(self, name: String, range: Interval) -> (Number, Bool) {
        let (number, held) = match self {
            Self::Words if range.lo < 0 => (
                word(BV::new_const(name, width_of(range)), range),
                Interval::signed(width_of(range).min(127)),
            ),
            Self::Words => (
                word(BV::new_const(name, width_of(range)), range),
                Interval::new(0, i128::MAX >> (127 - width_of(range))),
            ),
            Self::Integers => (Number::Integer(Int::new_const(name)), Interval::ALL),
        };
        let exact = |end: i128, limit: i128| {
            end == limit && (self == Self::Integers || width_of(range) < 128)
        };
        let above = (!exact(range.lo, held.lo)).then(|| self.literal(range.lo).le(&number));
        let below = (!exact(range.hi, held.hi)).then(|| number.le(&self.literal(range.hi)));
        (
            number,
            crate::term::all(&above.into_iter().chain(below).collect::<Vec<_>>()),
        )
    }

    /// A bit-vector read as unsigned.
    pub fn of_bits(self, bits: &BV) -> Number {
        match self {
            Self::Words => Number::Word {
                bits: bits.clone(),
                signed: false,
            },
            Self::Integers => Number::Integer(bits.to_int(false)),
        }
    }

    /// How many of the formulas hold.
    pub fn count(self, formulas: &[Bool]) -> Number {
        match formulas {
            [] => self.literal(0),
            [only] => Number::ite(only, &self.literal(1), &self.literal(0)),
            _ => {
                let (left, right) = formulas.split_at(formulas.len() / 2);
                self.count(left)
                    .add(&self.count(right), Interval::new(0, formulas.len() as i128))
            }
        }
    }
}

impl Number {
    /// The number modulo 2^width.
    pub fn to_bits(&self, width: u32) -> BV {
        match self {
            Self::Word { bits, signed } => resized(bits, *signed, width),
            Self::Integer(value) => BV::from_int(value, width),
        }
    }

    pub fn to_integer(&self) -> Int {
        match self {
            Self::Word { bits, signed } => bits.to_int(*signed),
            Self::Integer(value) => value.clone(),
        }
    }

    /// The same number, known to lie in `range`, in no more bits than that needs.
    pub fn narrowed(&self, range: Interval) -> Self {
        match self {
            Self::Word { .. } => word(self.to_bits(width_of(range)), range),
            Self::Integer(_) => self.clone(),
        }
    }

    /// Both as words of one width, and whether those are signed; `None` for integers.
    fn aligned(&self, other: &Self, spare_if_signed: u32) -> Option<(BV, BV, bool)> {
        let (
            Self::Word {
                bits: a,
                signed: a_signed,
            },
            Self::Word {
                bits: b,
                signed: b_signed,
            },
        ) = (self, other)
        else {
            return None;
        };
        let signed = *a_signed || *b_signed;
        let needed = |bits: &BV, own: bool| bits.get_size() + u32::from(signed && !own);
        let width = needed(a, *a_signed).max(needed(b, *b_signed))
            + if signed { spare_if_signed } else { 0 };
        Some((self.to_bits(width), other.to_bits(width), signed))
    }

    pub fn le(&self, other: &Self) -> Bool {
        match self.aligned(other, 0) {
            Some((a, b, true)) => a.bvsle(b),
            Some((a, b, false)) => a.bvule(b),
            None => self.to_integer().le(other.to_integer()),
        }
    }

    pub fn equals(&self, other: &Self) -> Bool {
        match self.aligned(other, 0) {
            Some((a, b, _)) => a.eq(b),
            None => self.to_integer().eq(other.to_integer()),
        }
    }

    pub fn ite(condition: &Bool, then: &Self, otherwise: &Self) -> Self {
        match then.aligned(otherwise, 0) {
            Some((a, b, signed)) => Self::Word {
                bits: condition.ite(&a, &b),
                signed,
            },
            None => Self::Integer(condition.ite(&then.to_integer(), &otherwise.to_integer())),
        }
    }

    pub fn min(&self, other: &Self) -> Self {
        Self::ite(&self.le(other), self, other)
    }

    pub fn max(&self, other: &Self) -> Self {
        Self::ite(&self.le(other), other, self)
    }

    /// For words, the sum is right modulo the width of `range`, so partial sums need not fit it.
    pub fn add(&self, other: &Self, range: Interval) -> Self {
        match self {
            Self::Word { .. } => word(
                self.to_bits(width_of(range))
                    .bvadd(other.to_bits(width_of(range))),
                range,
            ),
            Self::Integer(value) => Self::Integer(value + other.to_integer()),
        }
    }

    pub fn mul(&self, other: &Self, range: Interval) -> Self {
        match self {
            Self::Word { .. } => word(
                self.to_bits(width_of(range))
                    .bvmul(other.to_bits(width_of(range))),
                range,
            ),
            Self::Integer(value) => Self::Integer(value * other.to_integer()),
        }
    }

    /// Towards zero, for a divisor that is not 0. `negative` says whether this number can be.
    pub fn div(&self, divisor: &Self, negative: bool) -> Self {
        match self.aligned(divisor, 1) {
            Some((a, b, signed)) => Self::Word {
                bits: if signed { a.bvsdiv(b) } else { a.bvudiv(b) },
                signed,
            },
            None => self.by_magnitude(negative, |dividend| dividend.div(divisor.to_integer())),
        }
    }

    /// With this number's sign, for a divisor that is not 0.
    pub fn rem(&self, divisor: &Self, negative: bool) -> Self {
        match self.aligned(divisor, 0) {
            Some((a, b, signed)) => Self::Word {
                bits: if signed { a.bvsrem(b) } else { a.bvurem(b) },
                signed,
            },
            None => self.by_magnitude(negative, |dividend| dividend.modulo(divisor.to_integer())),
        }
    }

    /// Z3's division is Euclidean, which agrees with ours on dividends that are not negative.
    fn by_magnitude(&self, negative: bool, divide: impl Fn(&Int) -> Int) -> Self {
        let value = self.to_integer();
        Self::Integer(match negative {
            true => value
                .ge(0)
                .ite(&divide(&value), &divide(&value.unary_minus()).unary_minus()),
            false => divide(&value),
        })
    }

    /// In two's complement of a width from 1 to 126.
    pub fn wrapped(&self, width: u32) -> Self {
        match self {
            Self::Word { .. } => Self::Word {
                bits: self.to_bits(width),
                signed: true,
            },
            Self::Integer(value) => {
                let half = integer_literal(1 << (width - 1));
                Self::Integer((value + &half).modulo(integer_literal(1 << width)) - half)
            }
        }
    }

    /// Whether it is at least `boundary`, given that it lies in the aligned block of `2 << level`
    /// numbers whose upper half starts there.
    pub fn is_in_upper_half(&self, level: u32, boundary: i128) -> Bool {
        match self {
            Self::Word { .. } => bit(&self.to_bits(level + 1), level),
            Self::Integer(value) => value.ge(integer_literal(boundary)),
        }
    }
}
