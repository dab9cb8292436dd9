//! Arithmetic on values of several words. Operands have equally many limbs, and so has the result.

use smallvec::SmallVec;

use super::Limbs;
use crate::word::{Binary, Word, Words, low_bits};

impl Words {
    pub(super) fn number(&mut self, value: i128) -> Limbs {
        SmallVec::from([
            self.constant(value as u64),
            self.constant((value >> 64) as u64),
        ])
    }

    /// Cut to `count` limbs, or extended by its sign.
    pub(super) fn resized(&mut self, limbs: &[Word], count: usize) -> Limbs {
        let mut limbs = Limbs::from(limbs);
        let sign = if limbs.len() < count {
            self.with_constant(Binary::SignedShr, limbs[limbs.len() - 1], 63)
        } else {
            Word::ZERO
        };
        limbs.resize(count, sign);
        limbs
    }

    /// Without the bits from `width` up.
    pub(super) fn cut(&mut self, limbs: &[Word], width: u32) -> Limbs {
        (0..)
            .zip(limbs)
            .map(|(at, &limb)| self.masked(limb, low_bits(width - 64 * at)))
            .collect()
    }

    pub(super) fn select_limbs(
        &mut self,
        condition: Word,
        then: &[Word],
        otherwise: &[Word],
    ) -> Limbs {
        then.iter()
            .zip(otherwise)
            .map(|(&then, &otherwise)| self.select(condition, then, otherwise))
            .collect()
    }

    pub(super) fn equal_limbs(&mut self, a: &[Word], b: &[Word]) -> Word {
        let each: Limbs = a
            .iter()
            .zip(b)
            .map(|(&a, &b)| self.binary(Binary::Eq, a, b))
            .collect();
        self.all(each)
    }

    /// `a <= b`, for signed numbers of one or two limbs.
    pub(super) fn at_most(&mut self, a: &[Word], b: &[Word]) -> Word {
        if a.len() == 1 {
            return self.binary(Binary::Le, a[0], b[0]);
        }
        let tied = self.binary(Binary::Eq, a[1], b[1]);
        let (low, high) = (
            self.binary(Binary::AtMost, a[0], b[0]),
            self.binary(Binary::Lt, a[1], b[1]),
        );
        self.select(tied, low, high)
    }

    pub(super) fn add_limbs(&mut self, a: &[Word], b: &[Word]) -> Limbs {
        self.carried(Binary::Add, a, b)
    }

    pub(super) fn subtract_limbs(&mut self, a: &[Word], b: &[Word]) -> Limbs {
        self.carried(Binary::Sub, a, b)
    }

    fn carried(&mut self, op: Binary, a: &[Word], b: &[Word]) -> Limbs {
        let mut carry = Word::ZERO;
        let mut result = Limbs::new();
        for (&x, &y) in a.iter().zip(b) {
            let partial = self.binary(op, x, y);
            let total = self.binary(op, partial, carry);
            result.push(total);
            if result.len() < a.len() {
                let wrapped = [(x, partial), (partial, total)].map(|(before, after)| match op {
                    Binary::Add => self.binary(Binary::Below, after, before),
                    _ => self.binary(Binary::Below, before, after),
                });
                carry = self.any(wrapped);
            }
        }
        result
    }

    pub(super) fn multiply_limbs(&mut self, a: &[Word], b: &[Word]) -> Limbs {
        let mut product: Limbs = smallvec::from_elem(Word::ZERO, a.len());
        for (at, &factor) in b.iter().enumerate() {
            for (op, from) in [(Binary::Mul, at), (Binary::MulHigh, at + 1)] {
                let mut row: Limbs = smallvec::from_elem(Word::ZERO, from);
                row.extend(
                    a[..a.len() - from]
                        .iter()
                        .map(|&limb| self.binary(op, limb, factor)),
                );
                product = self.add_limbs(&product, &row);
            }
        }
        product
    }

    /// Moves the bits up or down by `whole` limbs and by `part`, which is below 64.
    pub(super) fn shift_limbs(
        &mut self,
        limbs: &[Word],
        up: bool,
        whole: Word,
        part: Word,
    ) -> Limbs {
        let (forth, back) = if up {
            (Binary::Shl, Binary::Shr)
        } else {
            (Binary::Shr, Binary::Shl)
        };
        let distances = match self.as_constant(whole) {
            Some(known) => known..=known,
            None => 0..=limbs.len() as u64 - 1,
        };
        let complement = self.with_constant(Binary::Xor, part, 63);
        let mut pieces = vec![Vec::new(); limbs.len()];
        for (at, &limb) in (0i64..).zip(limbs).filter(|(_, limb)| **limb != Word::ZERO) {
            let kept = self.binary(forth, limb, part);
            let spilled = self.with_constant(back, limb, 1);
            let spilled = self.binary(back, spilled, complement);
            for distance in distances.clone() {
                let this_far = self.with_constant(Binary::Eq, whole, distance);
                for (piece, steps) in [(kept, distance as i64), (spilled, distance as i64 + 1)] {
                    let target = usize::try_from(if up { at + steps } else { at - steps });
                    if let Some(target) = target.ok().and_then(|target| pieces.get_mut(target)) {
                        target.push((self.select(this_far, piece, Word::ZERO), 0));
                    }
                }
            }
        }
        pieces
            .into_iter()
            .map(|pieces| self.union(pieces, 0))
            .collect()
    }
}
