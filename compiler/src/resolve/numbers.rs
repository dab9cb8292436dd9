//! Numbers in both dialects. Alloy sums sets and wraps each result; `.spec` is exact, and reads `+`
//! and `-` on two single numbers as arithmetic.

use std::sync::Arc;

use invar_grammar::ast::{self, BinaryOp as Op, UnaryOp as Prefix};

use super::report::Res;
use super::term::Term;
use super::typed::{Form, Traits, Typed, combine, formula, unary};
use super::types::Type;
use super::{Resolver, library};
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{ArithmeticOp, BinaryOp, Expr, ExprKind, WordOp};

/// The width at which `xor`, `bitor` and `>>>` work on numbers that are not declared as `bits[n]`.
const DEFAULT_WIDTH: i128 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
}

pub fn operator(op: Op) -> Option<Operator> {
    Some(match op {
        Op::Add => Operator::Add,
        Op::Subtract => Operator::Subtract,
        Op::Multiply => Operator::Multiply,
        Op::Divide => Operator::Divide,
        Op::Remainder => Operator::Remainder,
        Op::ShiftLeft => Operator::ShiftLeft,
        Op::ShiftRight => Operator::ShiftRight,
        Op::ShiftRightUnsigned => Operator::ShiftRightUnsigned,
        _ => return None,
    })
}

impl Operator {
    /// The operation in Alloy, and on words.
    fn meanings(self) -> (ArithmeticOp, Option<WordOp>) {
        match self {
            Self::Add => (ArithmeticOp::Add, Some(WordOp::Add)),
            Self::Subtract => (ArithmeticOp::Subtract, Some(WordOp::Subtract)),
            Self::Multiply => (ArithmeticOp::Multiply, Some(WordOp::Multiply)),
            Self::Divide => (ArithmeticOp::AlloyDivide, Some(WordOp::Divide)),
            Self::Remainder => (ArithmeticOp::AlloyRemainder, Some(WordOp::Remainder)),
            Self::Power => (ArithmeticOp::Power, None),
            Self::ShiftLeft => (ArithmeticOp::AlloyShiftLeft, Some(WordOp::ShiftLeft)),
            Self::ShiftRight => (ArithmeticOp::AlloyShiftRight, Some(WordOp::ShiftRight)),
            Self::ShiftRightUnsigned => (
                ArithmeticOp::AlloyShiftRightUnsigned,
                Some(WordOp::ShiftRight),
            ),
        }
    }
}

fn int(value: i128, span: Span) -> Expr {
    unary(ExprKind::Int(value), span)
}

fn exact(op: ArithmeticOp, left: &Expr, right: &Expr, span: Span) -> Expr {
    unary(ExprKind::Arithmetic(op, left.clone(), right.clone()), span)
}

/// The wider of two widths.
fn wider(a: &Option<Expr>, b: &Option<Expr>) -> Option<Expr> {
    let (Some(a), Some(b)) = (a, b) else {
        return a.clone().or(b.clone());
    };
    Some(match (&*a.kind, &*b.kind) {
        _ if Arc::ptr_eq(&a.kind, &b.kind) => a.clone(),
        (ExprKind::Stored(x), ExprKind::Stored(y)) if x == y => a.clone(),
        (ExprKind::Int(x), ExprKind::Int(y)) => int(*x.max(y), a.span),
        _ => unary(
            ExprKind::Max(combine(BinaryOp::Union, a.clone(), b.clone(), a.span)),
            a.span,
        ),
    })
}

impl<'a> Resolver<'a> {
    /// One number, or none.
    pub(super) fn number(&mut self, expr: &'a ast::Expr) -> Res<Typed> {
        let term = self.operand(expr)?;
        let value = self.numbers(&term)?;
        if let Some(confusion) = self.confusion(&value).filter(|_| !value.traits.is_single()) {
            return Err(self.fail(confusion));
        }
        self.reject_set_of_numbers(&value)?;
        Ok(self.summed(value))
    }

    /// A set that may hold numbers.
    fn numbers(&mut self, term: &Term) -> Res<Typed> {
        let fits =
            |this: &Self, ty: &Type| ty.has_arity(1) && !this.types.disjoint(ty, &Type::int());
        let value = if fits(self, &term.ty) {
            Some(self.finish(term, &Type::int())?)
        } else {
            None
        };
        match value {
            Some(value) if fits(self, &value.ty) => Ok(value),
            _ => {
                let ty = value.as_ref().map_or(&term.ty, |value| &value.ty);
                let mut error = self.with_types(
                    Diagnostic::error(term.span, "a number is needed here"),
                    [(term.span, ty)],
                );
                if ty.is_relation() {
                    error =
                        error.with_help(format!("its size is `#{}`", self.excerpt(term.span, "…")));
                }
                Err(self.fail(error))
            }
        }
    }

    /// A number in a command or a declaration, to which no bit width applies.
    pub(super) fn size(&mut self, expr: &'a ast::Expr) -> Res<Expr> {
        match expr.kind {
            ast::ExprKind::Number(value) => Ok(int(value, expr.span)),
            _ => Ok(self.number(expr)?.expr),
        }
    }

    /// In Alloy, `number` brought into the bit width.
    pub(super) fn wrapped(&self, number: Typed) -> Typed {
        if self.is_spec() {
            number
        } else {
            Typed::number(ExprKind::Wrap(number.expr.clone()), number.span())
        }
    }

    pub(super) fn primitive(&self, number: Typed) -> Typed {
        if self.is_spec() {
            number
        } else {
            number.with_traits(|it| it.written(Form::Primitive))
        }
    }

    /// In Alloy, a set as the sum of its numbers.
    pub(super) fn summed(&self, set: Typed) -> Typed {
        if self.is_spec()
            || matches!(
                *set.expr.kind,
                ExprKind::Wrap(_) | ExprKind::LeastInt | ExprKind::GreatestInt
            )
        {
            return set;
        }
        self.wrapped(Typed::number(ExprKind::Total(set.expr.clone()), set.span()))
    }

    pub(super) fn numeric_prefix(
        &mut self,
        op: Prefix,
        inner: &'a ast::Expr,
        span: Span,
    ) -> Res<Typed> {
        if op == Prefix::Negate {
            let number = self.number(inner)?;
            return Ok(self.arithmetic(
                Operator::Subtract,
                Typed::number(ExprKind::Int(0), span),
                number,
                span,
            ));
        }
        let term = self.operand(inner)?;
        if op == Prefix::Count {
            let counted = self.as_relation(&term)?;
            self.warn_of_arithmetic_set(&counted);
            return Ok(
                self.primitive(self.wrapped(Typed::number(ExprKind::Count(counted.expr), span)))
            );
        }
        let set = self.finish_relation(&term, &self.types.intersection(&term.ty, &Type::int()))?;
        if set.expr.arity != 1 {
            return Err(self.mismatch(
                span,
                "only a set of numbers can be summed",
                [(set.span(), &set.ty)],
            ));
        }
        if self.types.disjoint(&set.ty, &Type::int()) {
            self.warn_of_types(
                span,
                "this sum is always 0, because the set holds no numbers",
                [(set.span(), &set.ty)],
            );
        }
        Ok(self.wrapped(Typed::number(ExprKind::Total(set.expr), span)))
    }

    pub(super) fn range(
        &mut self,
        low: &'a ast::Expr,
        high: &'a ast::Expr,
        span: Span,
    ) -> Res<Typed> {
        let is_endless = matches!(&high.kind, ast::ExprKind::Name(name) if name.text == "inf")
            && !self.is_declared("inf");
        let (low, high) = (
            self.number(low),
            (!is_endless).then(|| self.number(high)).transpose(),
        );
        let kind = ExprKind::Range(low?.expr, high?.map(|high| high.expr));
        Ok(Typed::new(
            kind,
            span,
            Type::int(),
            Traits::plural(1).written(Form::Enumeration),
        ))
    }

    /// An operation on two values from [`Self::number`].
    pub(super) fn arithmetic(&self, op: Operator, left: Typed, right: Typed, span: Span) -> Typed {
        let (alloy, word) = op.meanings();
        let (a, b) = (&left.expr, &right.expr);
        if !self.is_spec() {
            return self.wrapped(Typed::number(
                ExprKind::Arithmetic(alloy, a.clone(), b.clone()),
                span,
            ));
        }
        let width = match op {
            Operator::ShiftRightUnsigned => {
                left.traits.width.clone().or(Some(int(DEFAULT_WIDTH, span)))
            }
            Operator::ShiftLeft | Operator::ShiftRight | Operator::Power => {
                left.traits.width.clone()
            }
            _ => wider(&left.traits.width, &right.traits.width),
        };
        let power_of_two = |exponent| exact(ArithmeticOp::Power, &int(2, span), exponent, span);
        let expr = match (op, word, &width) {
            (_, Some(op), Some(width)) => unary(
                ExprKind::Word {
                    op,
                    width: width.clone(),
                    left: a.clone(),
                    right: b.clone(),
                },
                span,
            ),
            (_, None, Some(width)) => exact(
                ArithmeticOp::Remainder,
                &exact(alloy, a, b, span),
                &power_of_two(width),
                span,
            ),
            (Operator::Divide, ..) => exact(ArithmeticOp::Divide, a, b, span),
            (Operator::Remainder, ..) => exact(ArithmeticOp::Remainder, a, b, span),
            (Operator::ShiftLeft, ..) => exact(ArithmeticOp::Multiply, a, &power_of_two(b), span),
            (Operator::ShiftRight, ..) => {
                // Rounds down: a negative number is first lowered by all but one of the divisor.
                let divisor = power_of_two(b);
                let lowered = exact(
                    ArithmeticOp::Subtract,
                    a,
                    &exact(ArithmeticOp::Subtract, &divisor, &int(1, span), span),
                    span,
                );
                let dividend = ExprKind::IfElse(
                    formula(ExprKind::Less(a.clone(), int(0, span)), span),
                    lowered,
                    a.clone(),
                );
                exact(ArithmeticOp::Divide, &unary(dividend, span), &divisor, span)
            }
            _ => exact(alloy, a, b, span),
        };
        let is_fixed = matches!(*b.kind, ExprKind::Int(n) if n != 0)
            || matches!(*b.kind, ExprKind::Stored(it) if self.is_defined(it));
        let may_divide_by_zero = matches!(op, Operator::Divide | Operator::Remainder) && !is_fixed;
        let optional = left.traits.optional || right.traits.optional || may_divide_by_zero;
        Typed {
            expr,
            ty: Type::int(),
            traits: Traits {
                width,
                ..Traits::single().optional(optional)
            },
            weight: 0,
        }
    }

    fn is_defined(&self, stored: crate::model::Stored) -> bool {
        matches!(stored, crate::model::Stored::Global(id) if self.globals[id.index()].default.is_some())
    }

    pub(super) fn bitwise(&self, op: WordOp, left: Typed, right: Typed, span: Span) -> Typed {
        let declared = wider(&left.traits.width, &right.traits.width);
        let width = declared.clone().unwrap_or_else(|| int(DEFAULT_WIDTH, span));
        let traits = Traits {
            width: declared,
            ..Traits::single().optional(left.traits.optional || right.traits.optional)
        };
        Typed::new(
            ExprKind::Word {
                op,
                width,
                left: left.expr,
                right: right.expr,
            },
            span,
            Type::int(),
            traits,
        )
    }

    /// `body`, given a name for `value`, so that the value stands once in the tree.
    fn naming(
        &mut self,
        value: &Typed,
        span: Span,
        body: impl FnOnce(&mut Self, Expr) -> ExprKind,
    ) -> ExprKind {
        let local = self.new_local("n", value.span());
        let body = body(self, unary(ExprKind::Local(local), value.span()));
        ExprKind::Let(local, value.expr.clone(), unary(body, span))
    }

    /// `min[a, b]` or `max[a, b]`, which is missing if either is.
    pub(super) fn extreme_of_two(
        &mut self,
        is_min: bool,
        left: Typed,
        right: Typed,
        span: Span,
    ) -> Typed {
        let traits = Traits {
            key: 0,
            back_key: 0,
            ..left.traits.either(&right.traits)
        };
        let kind = self.naming(&left, span, |this, a| {
            this.naming(&right, span, |_, b| {
                let (less, greater) = (
                    ExprKind::LessOrEqual(a.clone(), b.clone()),
                    ExprKind::Less(b.clone(), a.clone()),
                );
                let (if_less, if_greater) = if is_min { (a, b) } else { (b, a) };
                let otherwise = match traits.optional {
                    true => unary(
                        ExprKind::IfElse(
                            formula(greater, span),
                            if_greater,
                            unary(ExprKind::None, span),
                        ),
                        span,
                    ),
                    false => if_greater,
                };
                ExprKind::IfElse(formula(less, span), if_less, otherwise)
            })
        });
        Typed::new(kind, span, Type::int(), traits)
    }

    pub(super) fn absolute(&self, number: Typed, span: Span) -> Typed {
        let kind = ExprKind::Abs(number.expr.clone());
        Typed::new(
            kind,
            span,
            Type::int(),
            Traits {
                key: 0,
                back_key: 0,
                ..number.traits.written(Form::Plain)
            },
        )
    }

    fn is_in_integer_library(&self, routine: usize) -> bool {
        self.modules[self.routines[routine].module].file.library == Some(library::INTEGER)
    }

    /// The arithmetic of `util/integer` stands in the caller's text, so that an overflow is shown there.
    pub(super) fn integer_call(
        &mut self,
        routine: usize,
        args: &[Typed],
        span: Span,
    ) -> Option<Typed> {
        if !self.is_in_integer_library(routine) {
            return None;
        }
        let zero = || self.wrapped(Typed::number(ExprKind::Int(0), span));
        let (op, left, right) = match (self.routines[routine].name.text.as_str(), args) {
            ("plus" | "add", [a, b]) => (Operator::Add, a.clone(), b),
            ("minus" | "sub", [a, b]) => (Operator::Subtract, a.clone(), b),
            ("mul", [a, b]) => (Operator::Multiply, a.clone(), b),
            ("div", [a, b]) => (Operator::Divide, a.clone(), b),
            ("rem", [a, b]) => (Operator::Remainder, a.clone(), b),
            ("negate", [a]) => (Operator::Subtract, zero(), a),
            (name @ ("smaller" | "larger"), [a, b]) if self.is_spec() => {
                return Some(self.extreme_of_two(name == "smaller", a.clone(), b.clone(), span));
            }
            (name @ ("min" | "max"), [set]) if self.is_spec() => {
                self.warn_of_arithmetic_set(set);
                let kind = if name == "min" {
                    ExprKind::Min
                } else {
                    ExprKind::Max
                };
                let traits = Traits {
                    key: 0,
                    back_key: 0,
                    ..set.traits.clone().written(Form::Plain)
                };
                return Some(Typed::new(
                    kind(set.expr.clone()),
                    span,
                    Type::int(),
                    traits,
                ));
            }
            _ => return None,
        };
        Some(self.arithmetic(op, self.summed(left), self.summed(right.clone()), span))
    }

    /// The set operation `left op right` as arithmetic, where `.spec` reads it so.
    pub(super) fn as_arithmetic(
        &self,
        op: BinaryOp,
        left: &Typed,
        right: &Typed,
        span: Span,
    ) -> Option<Typed> {
        if !self.is_spec() || !left.is_single_number() {
            return None;
        }
        let (operator, right) = match (op, &*right.expr.kind) {
            // The neighbours of a number are not confined to `Int`.
            (BinaryOp::Join, ExprKind::Call(function, args))
                if args.is_empty() && !self.on_trial =>
            {
                let target = super::entities::Target::Function(*function);
                let routine = self
                    .routines
                    .iter()
                    .position(|it| it.target == target)
                    .filter(|&it| self.is_in_integer_library(it))?;
                let step = if self.routines[routine].name.text == "next" {
                    1
                } else {
                    -1
                };
                return Some(self.arithmetic(
                    Operator::Add,
                    left.clone(),
                    Typed::number(ExprKind::Int(step), span),
                    span,
                ));
            }
            _ if !right.is_single_number() => return None,
            (BinaryOp::Intersection, _)
                if left.traits.width.is_some() || right.traits.width.is_some() =>
            {
                return Some(self.bitwise(WordOp::And, left.clone(), right.clone(), span));
            }
            (BinaryOp::Union, _) => (Operator::Add, right),
            (BinaryOp::Difference, _) => (Operator::Subtract, right),
            _ => return None,
        };
        Some(
            self.arithmetic(operator, left.clone(), right.clone(), span)
                .with_traits(|it| it.written(Form::Arithmetic)),
        )
    }

    /// Alloy reads `0 - 8` as the least number when that is -8, and otherwise as a difference.
    pub(super) fn zero_minus(&mut self, subtrahend: i128, difference: &Term) -> Res<Term> {
        if subtrahend.count_ones() != 1 || subtrahend < 0 {
            return Ok(difference.clone());
        }
        let (span, otherwise) = (difference.span, self.as_relation(difference)?.expr);
        let least = unary(ExprKind::LeastInt, span);
        let is_least = formula(ExprKind::Equal(least.clone(), int(-subtrahend, span)), span);
        Ok(self.done(Typed::relation(
            ExprKind::IfElse(is_least, least, otherwise),
            span,
            Type::int(),
        )))
    }
}
