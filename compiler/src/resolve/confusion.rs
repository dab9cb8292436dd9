//! Where the two readings of `+` and `-` in `.spec`, on numbers and on sets, could be confused.

use super::Resolver;
use super::report::Res;
use super::typed::{Form, Traits, Typed};
use super::types::{Basic, Type};
use crate::Span;
use crate::diagnostic::{Diagnostic, Severity};
use crate::model::{ArithmeticOp, BinaryOp, ExprKind, WordOp};

impl Resolver<'_> {
    /// Marks a union or difference that could be taken for arithmetic.
    pub(super) fn form_of_set_operation(
        &self,
        op: BinaryOp,
        left: &Typed,
        right: &Typed,
        span: Span,
    ) -> Form {
        let operands = [left, right];
        let is_numeric = operands.iter().any(|it| it.ty.is(Basic::INT))
            && operands
                .iter()
                .all(|it| self.types.intersects(&it.ty, &Type::int()));
        if !self.is_spec() || !matches!(op, BinaryOp::Union | BinaryOp::Difference) || !is_numeric {
            return Form::Plain;
        }
        let is_union = op == BinaryOp::Union
            || matches!(left.traits.form, Form::SetOperation { is_union: true, .. });
        let is_plain = operands
            .iter()
            .any(|it| it.traits.form == Form::Enumeration);
        match operands.iter().find(|it| !it.is_single_number()) {
            _ if is_plain && op == BinaryOp::Union => Form::Enumeration,
            _ if is_plain => Form::Plain,
            Some(Typed {
                traits:
                    Traits {
                        form: Form::SetOperation { plural, .. },
                        ..
                    },
                ..
            }) => Form::SetOperation {
                whole: span,
                plural: *plural,
                is_union,
            },
            Some(operand) => Form::SetOperation {
                whole: span,
                plural: operand.span(),
                is_union,
            },
            None => Form::Plain,
        }
    }

    /// Refuses a union of numbers where one number is needed.
    pub(super) fn reject_set_of_numbers(&mut self, value: &Typed) -> Res<()> {
        if value.traits.form == Form::Enumeration
            && !value.traits.is_single()
            && value.ty.is(Basic::INT)
        {
            let error = Diagnostic::error(
                value.span(),
                "one number is needed here, and this is a set of them",
            );
            return Err(self.fail(error.with_help(
                "`a + b` adds two numbers and `{a, b}` is the set of both; \
                 `sum`, `min` and `max` make one number of a set",
            )));
        }
        self.reject_set_operation(value)
    }

    /// A difference may well leave one number, so it gets a warning, and none if the set is a bare
    /// name, as in `Proc - p`.
    pub(super) fn reject_set_operation(&mut self, value: &Typed) -> Res<()> {
        let Some(confusion) = self.confusion(value) else {
            return Ok(());
        };
        let Form::SetOperation {
            is_union: false,
            plural,
            ..
        } = value.traits.form
        else {
            return Err(self.fail(confusion));
        };
        if !self
            .text(plural)
            .chars()
            .all(|it| it.is_alphanumeric() || it == '_')
        {
            self.warn(Diagnostic {
                severity: Severity::Warning,
                ..confusion
            });
        }
        Ok(())
    }

    /// The error for a union or difference that could be taken for arithmetic.
    pub(super) fn confusion(&self, value: &Typed) -> Option<Diagnostic> {
        let Form::SetOperation {
            whole,
            plural,
            is_union,
        } = value.traits.form
        else {
            return None;
        };
        let (a, b, _) = self.spellings(value);
        let total = |text: &str| {
            if text == self.text(plural) {
                format!("(sum {text})")
            } else {
                text.into()
            }
        };
        let (noun, sign, as_set) = if is_union {
            ("union", '+', format!("{{{a}, {b}}}"))
        } else {
            ("difference", '-', format!("{a} - {{{b}}}"))
        };
        let help = format!(
            "for arithmetic write `{} {sign} {}`, or declare it `one` or `lone`; for the set write `{as_set}`",
            total(a),
            total(b)
        );
        let error = Diagnostic::error(
            whole,
            format!("this is a {noun} of sets of numbers, but one number is needed"),
        )
        .with_label(plural, "this is not declared to be a single number")
        .with_help(help);
        Some(error)
    }

    /// Refuses arithmetic where a set is expected.
    pub(super) fn reject_arithmetic_set(&mut self, value: &Typed, place: &str) -> Res<()> {
        if value.traits.form != Form::Arithmetic
            || !matches!(
                *value.expr.kind,
                ExprKind::Arithmetic(..) | ExprKind::Word { .. }
            )
        {
            return Ok(());
        }
        let (a, b, is_sum) = self.spellings(value);
        let (sign, as_set) = if is_sum {
            ('+', format!("{{{a}, {b}}}"))
        } else {
            ('-', format!("{a} - {{{b}}}"))
        };
        let error = Diagnostic::error(
            value.span(),
            format!("`{sign}` on two single numbers is arithmetic, but {place} is a set"),
        );
        Err(self.fail(error.with_help(format!(
            "for the set write `{as_set}`; for the one number \
             write `= {a} {sign} {b}` or `{{{a} {sign} {b}}}`"
        ))))
    }

    pub(super) fn warn_of_arithmetic_set(&mut self, value: &Typed) {
        if value.traits.form == Form::Arithmetic
            && matches!(
                *value.expr.kind,
                ExprKind::Arithmetic(ArithmeticOp::Add, ..)
            )
        {
            let (a, b, _) = self.spellings(value);
            let warning = Diagnostic::warning(value.span(), "this is a sum, so it is one number");
            self.warn(warning.with_help(format!("the set of both is `{{{a}, {b}}}`")));
        }
    }

    /// The operands of a `+` or `-` as they are written, and whether it is `+`.
    fn spellings(&self, value: &Typed) -> (&str, &str, bool) {
        let (a, b, is_plus) = match &*value.expr.kind {
            ExprKind::Binary(op, a, b) => (a, b, *op == BinaryOp::Union),
            ExprKind::Arithmetic(op, a, b) => (a, b, *op == ArithmeticOp::Add),
            ExprKind::Word {
                op, left, right, ..
            } => (left, right, *op == WordOp::Add),
            _ => return ("a", "b", true),
        };
        (
            self.excerpt(a.span, "a"),
            self.excerpt(b.span, "b"),
            is_plus,
        )
    }
}
