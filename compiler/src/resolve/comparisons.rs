//! `=`, `in` and the order on numbers.

use invar_grammar::ast::{self, BinaryOp as Op};

use super::Resolver;
use super::missing::Use;
use super::report::Res;
use super::typed::formula;
use super::types::{Basic, Type};
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{BinaryOp, ExprKind};

pub fn negated(kind: ExprKind, is_negated: bool, span: Span) -> ExprKind {
    if is_negated {
        ExprKind::Not(formula(kind, span))
    } else {
        kind
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn ordering(
        &mut self,
        op: Op,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        span: Span,
    ) -> Res<ExprKind> {
        let (left, right) = (self.number(left), self.number(right));
        let (left, right) = (left?, right?);
        self.suspect(&left, Use::Compared);
        self.suspect(&right, Use::Compared);
        let kind = match op {
            Op::Less | Op::NotLess => ExprKind::Less(left.expr, right.expr),
            Op::LessEqual | Op::NotLessEqual => ExprKind::LessOrEqual(left.expr, right.expr),
            Op::Greater | Op::NotGreater => ExprKind::Less(right.expr, left.expr),
            _ => ExprKind::LessOrEqual(right.expr, left.expr),
        };
        Ok(negated(
            kind,
            matches!(
                op,
                Op::NotLess | Op::NotLessEqual | Op::NotGreater | Op::NotGreaterEqual
            ),
            span,
        ))
    }

    fn require_comparable(
        &mut self,
        symbol: &str,
        sides: [(Span, &Type); 2],
        span: Span,
    ) -> Res<()> {
        match sides.map(|(_, ty)| ty) {
            [a, b] if a.shares_arity(b) => Ok(()),
            [a, b] if a.is_relation() && b.is_relation() => Err(self.mismatch(
                span,
                format!("the two sides of `{symbol}` have different arities"),
                sides,
            )),
            [a, b] => {
                let error = self.with_types(
                    Diagnostic::error(
                        span,
                        format!("`{symbol}` needs sets or relations, not a formula"),
                    ),
                    sides,
                );
                Err(self.fail(if a.formula && b.formula {
                    error.with_help("formulas are compared with `iff`")
                } else {
                    error
                }))
            }
        }
    }

    fn warn_if_settled(&mut self, symbol: &str, sides: [(Span, &Type); 2], span: Span) {
        let [left, right] = sides.map(|(span, _)| self.text(span));
        if self.types.disjoint(sides[0].1, sides[1].1) {
            self.warn_of_types(
                span,
                &format!("the two sides of `{symbol}` never have anything in common"),
                sides,
            );
        } else if left == right
            && sides
                .iter()
                .all(|side| side.0.file == span.file && span.to(side.0) == span)
            && left != "none"
            && left.starts_with(char::is_alphabetic)
        {
            self.warn(Diagnostic::warning(
                span,
                format!("the two sides of `{symbol}` are the same"),
            ));
        }
    }

    pub(super) fn equality(
        &mut self,
        symbol: &str,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        span: Span,
    ) -> Res<ExprKind> {
        let (mut left, mut right) = self.operands(left, right)?;
        if [&left, &right]
            .iter()
            .all(|side| side.ty.formula || side.ty.admits(Basic::BOOL))
        {
            (left, right) = (self.truth_value(left), self.truth_value(right));
        }
        self.require_comparable(symbol, [left.labelled(), right.labelled()], span)?;
        let common = self.types.intersection(&left.ty, &right.ty);
        let [a, b] = [(&left, &right), (&right, &left)].map(|(side, other)| {
            self.finish_relation(
                side,
                &if common.has_tuples() {
                    common.clone()
                } else {
                    side.ty.with_arities_of(&other.ty)
                },
            )
        });
        let (a, b) = (a?, b?);
        let sides = [(a.span(), &a.ty), (b.span(), &b.ty)];
        self.require_comparable(symbol, sides, span)?;
        self.warn_if_settled(symbol, sides, span);
        for (side, other) in [(&a, &b), (&b, &a)] {
            // A bare number may well be all that a set holds.
            if other.is_single_number() {
                self.reject_set_operation(side)?;
            } else if let ExprKind::Arithmetic(_, x, y) = &*side.expr.kind
                && [x, y].iter().all(|it| matches!(*it.kind, ExprKind::Int(_)))
            {
                self.warn_of_arithmetic_set(side);
            }
        }
        Ok(ExprKind::Equal(a.expr, b.expr))
    }

    pub(super) fn subset_test(
        &mut self,
        left: &'a ast::Expr,
        written: &'a ast::Expr,
        is_negated: bool,
        span: Span,
    ) -> Res<ExprKind> {
        let (left, right) = (self.operand(left), self.bound_term(written));
        let (left, right) = (left?, right?);
        let left = if right.ty.admits(Basic::BOOL) {
            self.truth_value(left)
        } else {
            left
        };
        self.require_comparable("in", [left.labelled(), right.labelled()], span)?;
        if is_negated && right.has_multiplicity() {
            return Err(self.misplaced_multiplicity(right.span));
        }
        let (own, common) = (
            left.ty.with_arities_of(&right.ty),
            self.types.intersection(&left.ty, &right.ty),
        );
        let needs_both = self.is_spec() && left.is_open && self.trial(&left, &own).is_err();
        let value = self.finish_relation(&left, if needs_both { &common } else { &own });
        let bound = self.finish_bound(
            &right,
            &common,
            (!super::bounds::is_braced(written)).then_some("the right side of `in`"),
        );
        let (value, bound) = (value?, bound?);
        let sides = [(value.span(), &value.ty), (bound.bound.span, &bound.ty)];
        self.require_comparable("in", sides, span)?;
        self.warn_if_settled("in", sides, span);
        if !bound.has_multiplicities()
            && !matches!(
                *value.expr.kind,
                ExprKind::Binary(BinaryOp::Intersection | BinaryOp::Difference, ..)
            )
        {
            self.suspect(&value, Use::Member);
        }
        Ok(negated(
            ExprKind::clone(&self.conformance(value.expr, &bound, span).kind),
            is_negated,
            span,
        ))
    }
}
