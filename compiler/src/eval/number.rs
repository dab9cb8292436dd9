//! Exact numbers, machine words, and Alloy's wrapping integers.

use itertools::Itertools;

use super::env::At;
use super::region::Region;
use super::rel::Rel;
use super::{Eval, Evaluator, Limit, Stop, Wrapped};
use crate::Span;
use crate::model::{ArithmeticOp, Expr, ExprKind, WordOp};

pub fn fitting(value: Option<i128>, span: Span) -> Eval<i128> {
    value.ok_or(Stop::Unchecked(span, Limit::Magnitude))
}

impl<'m> Evaluator<'m> {
    /// The least and greatest number of `Int`.
    pub(super) fn int_range(&self) -> (i128, i128) {
        match self.world.scope.bit_width.min(127) {
            0 => (0, -1),
            width => (-(1 << (width - 1)), (1 << (width - 1)) - 1),
        }
    }

    /// `value` in two's complement, on the command's bit width.
    fn wrap(&self, value: i128) -> i128 {
        match self.world.scope.bit_width.min(127) {
            0 => 0,
            width => value << (128 - width) >> (128 - width),
        }
    }

    /// A set read as a number: the sum of those that it holds, if it holds any.
    pub(super) fn number(&self, expr: &'m Expr, at: At<'_, 'm>) -> Eval<Option<i128>> {
        let operand = |operand| super::with_stack(|| self.number(operand, at));
        Ok(match &*expr.kind {
            ExprKind::Int(value) => Some(*value),
            ExprKind::LeastInt => Some(self.int_range().0),
            ExprKind::GreatestInt => Some(self.int_range().1),
            ExprKind::Extent(sig, axis) => self
                .sizes(*sig)
                .get(usize::from(*axis))
                .map(|&size| size.into()),
            ExprKind::Total(set) => Some(operand(set)?.unwrap_or(0)),
            ExprKind::Wrap(inner) if self.world.exact_ints => operand(inner)?,
            ExprKind::Wrap(inner) => operand(inner)?.map(|exact| {
                let result = self.wrap(exact);
                if result != exact {
                    self.record_wrap(Wrapped {
                        span: expr.span,
                        exact,
                        result,
                    });
                }
                result
            }),
            ExprKind::Abs(inner) => match operand(inner)? {
                Some(negative @ ..0) => {
                    self.arithmetic(ArithmeticOp::Subtract, 0, negative, expr.span)?
                }
                other => other,
            },
            ExprKind::Arithmetic(op, left, right) => match operand(left)?.zip(operand(right)?) {
                Some((left, right)) => self.arithmetic(*op, left, right, expr.span)?,
                None => None,
            },
            ExprKind::Word {
                op,
                width,
                left,
                right,
            } => {
                let width = self.word_width(width, at)?;
                operand(left)?
                    .zip(operand(right)?)
                    .and_then(|(left, right)| word(*op, width, left, right))
            }
            _ => self.total(&self.value(expr, at)?, expr.span)?,
        })
    }

    fn total(&self, set: &Rel, span: Span) -> Eval<Option<i128>> {
        let mut numbers = set
            .cells()
            .iter()
            .filter_map(|&id| self.atoms.as_number(id));
        numbers
            .next()
            .map(|first| fitting(numbers.try_fold(first, i128::checked_add), span))
            .transpose()
    }

    pub(super) fn word_width(&self, width: &'m Expr, at: At<'_, 'm>) -> Eval<u32> {
        Ok(self.number(width, at)?.unwrap_or(0).clamp(0, 64) as u32)
    }

    pub(super) fn count(&self, expr: &'m Expr, at: At<'_, 'm>) -> Eval<i128> {
        let region = self.region(expr, at)?;
        match region.size() {
            Some(size) if size >= 1 << 126 => Err(Stop::Unchecked(expr.span, Limit::Size)),
            Some(size) => Ok(size as i128),
            None => Ok(self.list(&region, expr.span)?.len() as i128),
        }
    }

    /// The least and the greatest number in a set.
    pub(super) fn extremes(&self, expr: &'m Expr, at: At<'_, 'm>) -> Eval<Option<(i128, i128)>> {
        Ok(match self.region(expr, at)? {
            Region::Interval(low, high) => (low <= high).then_some((low, high)),
            region => {
                let set = self.list(&region, expr.span)?;
                set.cells()
                    .iter()
                    .filter_map(|&id| self.atoms.as_number(id))
                    .minmax()
                    .into_option()
            }
        })
    }

    fn arithmetic(
        &self,
        op: ArithmeticOp,
        left: i128,
        right: i128,
        span: Span,
    ) -> Eval<Option<i128>> {
        use ArithmeticOp::*;
        let width = self.world.scope.bit_width.min(126);
        let distance = || right as u32 & (width.next_power_of_two() - 1);
        let result = match op {
            Divide | Remainder if right == 0 => return Ok(None),
            Power if right < 0 => return Ok(None),
            AlloyDivide if right == 0 => Some(-left.signum()),
            AlloyRemainder if right == 0 => Some(left),
            Add => left.checked_add(right),
            Subtract => left.checked_sub(right),
            Multiply => left.checked_mul(right),
            Divide | AlloyDivide => left.checked_div(right),
            Remainder | AlloyRemainder => left.checked_rem(right),
            // Past 128 only a base of -1, 0 or 1 fits, and then only the exponent's parity matters.
            Power => left.checked_pow(right.min(128 + right % 2) as u32),
            AlloyShiftLeft => 2i128
                .checked_pow(distance())
                .and_then(|factor| left.checked_mul(factor)),
            AlloyShiftRight => Some(left >> distance()),
            AlloyShiftRightUnsigned => Some(self.wrap(left.rem_euclid(1 << width) >> distance())),
        };
        fitting(result, span).map(Some)
    }
}

fn word(op: WordOp, width: u32, left: i128, right: i128) -> Option<i128> {
    let mask = (1u128 << width) - 1;
    let (a, b) = (left as u128 & mask, right as u128 & mask);
    let result = match op {
        WordOp::Add => a + b,
        WordOp::Subtract => a.wrapping_sub(b),
        WordOp::Multiply => a * b,
        WordOp::Divide => a.checked_div(b)?,
        WordOp::Remainder => a.checked_rem(b)?,
        WordOp::And => a & b,
        WordOp::Or => a | b,
        WordOp::Xor => a ^ b,
        WordOp::ShiftLeft | WordOp::ShiftRight if !(0..width.into()).contains(&right) => 0,
        WordOp::ShiftLeft => a << right,
        WordOp::ShiftRight => a >> right,
    };
    Some((result & mask) as i128)
}
