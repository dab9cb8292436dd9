//! Numbers: exact arithmetic, machine words, and Alloy's wrapping integers.

use invar_ir::{Interval, NodeId, Op};

use super::lowerer::Lowerer;
use super::value::Val;
use crate::diagnostic::Diagnostic;
use crate::instance::Atom;
use crate::model::{ArithmeticOp, Expr, WordOp};

/// The most values that an unknown exponent or shift distance may have.
const MOST_EXPONENTS: u128 = 128;

/// A number that may be missing. `value` means nothing unless `present` holds.
#[derive(Clone, Copy)]
pub struct Number {
    pub present: NodeId,
    pub value: NodeId,
}

impl Lowerer<'_> {
    pub fn known_number(&mut self, value: i128) -> Val {
        Val::Number {
            present: NodeId::TRUE,
            value: self.g.int(value),
        }
    }

    pub fn maybe_number(&mut self, present: NodeId, value: NodeId) -> Val {
        let is_known = self.g[value].args.iter().all(|&arg| self.g.is_literal(arg))
            && !self.g[value].args.is_empty();
        if is_known && self.g[value].op != Op::ToInt {
            self.fail("this number needs more than 127 bits");
        }
        if present == NodeId::FALSE {
            self.empty(1)
        } else {
            Val::Number { present, value }
        }
    }

    pub fn known_range(&mut self, range: Interval) -> Val {
        Val::Range {
            present: NodeId::TRUE,
            lo: self.g.int(range.lo),
            hi: Some(self.g.int(range.hi)),
        }
    }

    /// The numbers that a number or a range may hold; `None` for other forms, and if there are none.
    pub fn span_of(&self, value: &Val) -> Option<Interval> {
        match *value {
            Val::Number { value, .. } => Some(self.g[value].range),
            Val::Range { lo, hi, .. } => {
                let span = Interval::new(
                    self.g[lo].range.lo,
                    hi.map_or(i128::MAX, |hi| self.g[hi].range.hi),
                );
                (span.lo <= span.hi).then_some(span)
            }
            _ => None,
        }
    }

    /// The numbers that `set` may hold, in order, each with the formula that says whether it does.
    fn numbers_in(&mut self, set: &Val) -> Vec<(i128, NodeId)> {
        let matrix = self.matrix(set);
        let mut numbers: Vec<_> = matrix
            .entries
            .iter()
            .filter_map(|(tuple, present)| Some((self.atoms.int(tuple[0])?, *present)))
            .collect();
        numbers.sort_unstable();
        numbers
    }

    /// A set as an operand: the sum of its numbers, missing if it has none.
    pub fn number(&mut self, set: &Val) -> Number {
        if let Val::Number { present, value } = *set {
            return Number { present, value };
        }
        let numbers = self.numbers_in(set);
        let terms: Vec<NodeId> = numbers
            .iter()
            .map(|&(number, present)| {
                let number = self.g.int(number);
                self.or_zero(Number {
                    present,
                    value: number,
                })
            })
            .collect();
        Number {
            present: self.g.or(numbers.iter().map(|number| number.1)),
            value: self.g.add(terms),
        }
    }

    pub fn or_zero(&mut self, number: Number) -> NodeId {
        let zero = self.g.int(0);
        self.g.ite(number.present, number.value, zero)
    }

    pub fn total(&mut self, set: &Val) -> NodeId {
        let number = self.number(set);
        if let Val::Number { .. } = set {
            self.or_zero(number)
        } else {
            number.value
        }
    }

    /// The least number of a set, or else the greatest.
    pub fn extreme(&mut self, set: &Val, least: bool) -> Val {
        match *set {
            Val::Number { .. } => return set.clone(),
            Val::Range { lo, hi, .. } => {
                let present = self.is_some(set);
                return match if least { Some(lo) } else { hi } {
                    Some(end) => self.maybe_number(present, end),
                    None => self.empty(1),
                };
            }
            _ => {}
        }
        let mut numbers = self.numbers_in(set);
        if least {
            numbers.reverse();
        }
        let worst = self.g.int(numbers.first().map_or(0, |number| number.0));
        let value = numbers.iter().fold(worst, |otherwise, &(number, present)| {
            let number = self.g.int(number);
            self.g.ite(present, number, otherwise)
        });
        let present = self.g.or(numbers.iter().map(|number| number.1));
        self.maybe_number(present, value)
    }

    /// The extreme of two sets' extremes, which keeps `max[{a, b}]` one operation.
    pub fn extreme_of_two(&mut self, a: &Val, b: &Val, least: bool) -> Val {
        let (a, b) = (self.number(a), self.number(b));
        let both = if least {
            self.g.min(a.value, b.value)
        } else {
            self.g.max(a.value, b.value)
        };
        let with_a = self.g.ite(b.present, both, a.value);
        let (value, present) = (
            self.g.ite(a.present, with_a, b.value),
            self.g.or([a.present, b.present]),
        );
        self.maybe_number(present, value)
    }

    pub fn less(&mut self, a: &Val, b: &Val, or_equal: bool) -> NodeId {
        let (a, b) = (self.number(a), self.number(b));
        let ordered = if or_equal {
            self.g.le(a.value, b.value)
        } else {
            self.g.lt(a.value, b.value)
        };
        self.g.and([a.present, b.present, ordered])
    }

    pub fn arithmetic(&mut self, op: ArithmeticOp, a: &Val, b: &Val) -> Val {
        let (a, b) = (self.number(a), self.number(b));
        let (x, y, zero) = (a.value, b.value, self.g.int(0));
        let defined = match op {
            ArithmeticOp::Divide | ArithmeticOp::Remainder => self.g.ne(y, zero),
            ArithmeticOp::Power => self.g.le(zero, y),
            _ => NodeId::TRUE,
        };
        let value = match op {
            ArithmeticOp::Add => self.g.add([x, y]),
            ArithmeticOp::Subtract => self.g.sub(x, y),
            ArithmeticOp::Multiply => self.g.mul(x, y),
            ArithmeticOp::Divide => self.g.div(x, y),
            ArithmeticOp::Remainder | ArithmeticOp::AlloyRemainder => self.g.rem(x, y),
            ArithmeticOp::Power => {
                self.for_each_exponent(y, |this, exponent| this.power(x, exponent))
            }
            ArithmeticOp::AlloyDivide => {
                let (sign, by_zero, quotient) = (
                    self.g.clamp(x, Interval::new(-1, 1)),
                    self.g.eq(y, zero),
                    self.g.div(x, y),
                );
                let opposite = self.g.scale(sign, -1);
                self.g.ite(by_zero, opposite, quotient)
            }
            ArithmeticOp::AlloyShiftLeft
            | ArithmeticOp::AlloyShiftRight
            | ArithmeticOp::AlloyShiftRightUnsigned => self.alloy_shift(op, x, y),
        };
        let present = self.g.and([a.present, b.present, defined]);
        self.maybe_number(present, value)
    }

    fn power(&mut self, base: NodeId, exponent: u128) -> NodeId {
        if exponent == 0 {
            return self.g.int(1);
        }
        let half = self.power(base, exponent / 2);
        let square = self.g.mul(half, half);
        if exponent % 2 == 1 {
            self.g.mul(square, base)
        } else {
            square
        }
    }

    /// `result(exponent)`, where a negative exponent may give anything.
    fn for_each_exponent(
        &mut self,
        exponent: NodeId,
        mut result: impl FnMut(&mut Self, u128) -> NodeId,
    ) -> NodeId {
        let range = self.g[exponent].range;
        let range = Interval::new(range.lo.max(0), range.hi.max(0));
        if range.size() > MOST_EXPONENTS {
            self.fail(format!(
                "an exponent may take at most {MOST_EXPONENTS} values, and this one lies in {range}"
            ));
            return exponent;
        }
        let results: Vec<NodeId> = (range.lo..=range.hi)
            .map(|value| result(self, value as u128))
            .collect();
        let index = self.g.offset(exponent, -range.lo);
        self.look_up(&results, index)
    }

    fn low_bits(&mut self, width: u32, number: NodeId) -> NodeId {
        if width == 0 {
            return self.g.int(0);
        }
        let word = self.g.to_bits(width, number);
        self.g.to_int(word)
    }

    fn alloy_shift(&mut self, op: ArithmeticOp, number: NodeId, distance: NodeId) -> NodeId {
        let width = self.world.scope.bit_width;
        let distance = self.low_bits(width.next_power_of_two().trailing_zeros(), distance);
        let number = if op == ArithmeticOp::AlloyShiftRightUnsigned {
            self.low_bits(width, number)
        } else {
            number
        };
        self.for_each_exponent(distance, |this, distance| {
            if op == ArithmeticOp::AlloyShiftLeft {
                return this.g.scale(number, 1 << distance);
            }
            let (dropped, divisor) = (
                this.low_bits(distance as u32, number),
                this.g.int(1 << distance),
            );
            let multiple = this.g.sub(number, dropped);
            this.g.div(multiple, divisor)
        })
    }

    pub fn word_operation(&mut self, op: WordOp, width: u32, a: &Val, b: &Val) -> Val {
        let (a, b) = (self.number(a), self.number(b));
        let (x, y) = (
            self.g.to_bits(width, a.value),
            self.g.to_bits(width, b.value),
        );
        let present = self.g.and([a.present, b.present]);
        let word = match op {
            WordOp::Add => self.g.bitwise(Op::BitAdd, x, y),
            WordOp::Subtract => self.g.bitwise(Op::BitSub, x, y),
            WordOp::Multiply => self.g.bitwise(Op::BitMul, x, y),
            WordOp::And => self.g.bitwise(Op::BitAnd, x, y),
            WordOp::Or => self.g.bitwise(Op::BitOr, x, y),
            WordOp::Xor => self.g.bitwise(Op::BitXor, x, y),
            WordOp::ShiftLeft => self.g.shift(Op::Shl, x, b.value),
            WordOp::ShiftRight => self.g.shift(Op::Shr, x, b.value),
            WordOp::Divide | WordOp::Remainder => {
                let [x, y] = [x, y].map(|word| Val::Number {
                    present,
                    value: self.g.to_int(word),
                });
                return self.arithmetic(
                    if op == WordOp::Divide {
                        ArithmeticOp::Divide
                    } else {
                        ArithmeticOp::Remainder
                    },
                    &x,
                    &y,
                );
            }
        };
        let value = self.g.to_int(word);
        self.maybe_number(present, value)
    }

    pub fn wrapped(&mut self, number: &Val) -> Val {
        if self.options.exact_ints || !self.storage.has_scope {
            return number.clone();
        }
        let (Number { present, value }, width) = (self.number(number), self.world.scope.bit_width);
        let mut result = self.g.wrap(width, value);
        if let Some(poison) = self.overflow.poison {
            let fits = self.g.within(value, Interval::signed(width));
            result = self.g.ite(fits, result, poison);
        }
        // With a width of 0 there are no integers at all.
        self.maybe_number(if width == 0 { NodeId::FALSE } else { present }, result)
    }

    /// `Int`.
    pub fn ints(&mut self) -> Val {
        match self.world.scope.bit_width {
            0 => self.empty(1),
            width => self.known_range(Interval::signed(width)),
        }
    }

    pub fn next_int(&mut self) -> Val {
        let ints = Interval::signed(self.world.scope.bit_width);
        let count = if self.allows(ints.size()) {
            ints.size() as usize - 1
        } else {
            0
        };
        let pairs = (ints.lo..).take(count).map(|number| {
            (
                [number, number + 1].map(|end| self.atoms.id(Atom::Int(end)))[..].into(),
                NodeId::TRUE,
            )
        });
        let entries = pairs.collect();
        self.relation(2, entries)
    }

    /// The value of a number that must be known at compile time and lie in `allowed`.
    pub fn constant(&mut self, expr: &Expr, what: &str, allowed: Interval) -> i128 {
        let value = self.eval(expr);
        let number = self.number(&value);
        let problem = match self
            .g
            .as_int(number.value)
            .filter(|_| number.present == NodeId::TRUE)
        {
            Some(value) if allowed.contains(value) => return value,
            Some(value) => format!("{what} must lie in {allowed}, and this is {value}"),
            None if number.present == NodeId::FALSE => format!("{what} has no value"),
            None => format!("{what} must be known before the search starts"),
        };
        self.report(Diagnostic::error(expr.span, problem));
        allowed.lo
    }

    pub fn word_width(&mut self, expr: &Expr) -> u32 {
        self.constant(expr, "the width of a word", Interval::new(1, 64)) as u32
    }

    /// A constant that counts something.
    pub fn quantity(&mut self, expr: &Expr, what: &str) -> u32 {
        self.constant(expr, what, Interval::new(0, i32::MAX.into())) as u32
    }
}
