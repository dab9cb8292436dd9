//! Interval arithmetic. The ends of `i128` stand for the infinities, so nothing here overflows.

use serde::{Deserialize, Serialize};

/// The numbers from `lo` to `hi`, both included. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Interval {
    pub lo: i128,
    pub hi: i128,
}

fn is_infinite(end: i128) -> bool {
    end == i128::MIN || end == i128::MAX
}

impl Interval {
    pub const ALL: Self = Self::new(i128::MIN, i128::MAX);
    pub const BIT: Self = Self::new(0, 1);

    pub const fn new(lo: i128, hi: i128) -> Self {
        Self { lo, hi }
    }

    pub const fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    /// The numbers that two's complement of `width` bits can hold; just 0 for no bits.
    pub fn signed(width: u32) -> Self {
        match width {
            0 => Self::point(0),
            _ => Self::new(-(1 << (width - 1)), (1 << (width - 1)) - 1),
        }
    }

    pub fn is_bounded(self) -> bool {
        !is_infinite(self.lo) && !is_infinite(self.hi)
    }

    /// How many numbers it holds, saturating.
    pub fn size(self) -> u128 {
        if self.is_bounded() {
            self.hi.abs_diff(self.lo) + 1
        } else {
            u128::MAX
        }
    }

    pub fn contains(self, value: i128) -> bool {
        self.lo <= value && value <= self.hi
    }

    pub fn covers(self, other: Self) -> bool {
        self.lo <= other.lo && other.hi <= self.hi
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.lo.min(other.lo), self.hi.max(other.hi))
    }

    pub fn intersection(self, other: Self) -> Option<Self> {
        let common = Self::new(self.lo.max(other.lo), self.hi.min(other.hi));
        (common.lo <= common.hi).then_some(common)
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        let end = |a: i128, b: i128, infinity| match a.checked_add(b) {
            Some(sum) if !is_infinite(a) && !is_infinite(b) && !is_infinite(sum) => sum,
            _ => infinity,
        };
        Self::new(
            end(self.lo, other.lo, i128::MIN),
            end(self.hi, other.hi, i128::MAX),
        )
    }

    pub(crate) fn times(self, other: Self) -> Self {
        let product =
            |a: i128, b: i128| match (a.signum() * b.signum(), is_infinite(a) || is_infinite(b)) {
                (1, true) => i128::MAX,
                (-1, true) => i128::MIN,
                _ => a.saturating_mul(b),
            };
        let corners = [self.lo, self.hi]
            .map(|a| Self::point(product(a, other.lo)).hull(Self::point(product(a, other.hi))));
        let hull = corners[0].hull(corners[1]);
        if hull.lo == i128::MAX || hull.hi == i128::MIN {
            Self::ALL
        } else {
            hull
        }
    }

    pub(crate) fn divided_by(self, divisor: Self) -> Self {
        if divisor.lo > 0 && self.is_bounded() {
            let by = |d: i128| Self::new(self.lo / d, self.hi / d);
            by(divisor.lo).hull(by(divisor.hi))
        } else if divisor.lo >= 0 {
            self.hull(Self::point(0))
        } else {
            self.hull(self.times(Self::point(-1)))
        }
    }

    pub(crate) fn modulo(self, divisor: Self) -> Self {
        let shrunk = self.hull(Self::point(0));
        if divisor.contains(0) || !divisor.is_bounded() {
            return shrunk;
        }
        let largest = divisor.lo.abs().max(divisor.hi.abs()) - 1;
        Self::new(shrunk.lo.max(-largest), shrunk.hi.min(largest))
    }
}

impl std::fmt::Display for Interval {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let end = |end: i128| match end {
            i128::MIN => "-inf".to_string(),
            i128::MAX => "inf".to_string(),
            _ => end.to_string(),
        };
        write!(f, "{}..{}", end(self.lo), end(self.hi))
    }
}
