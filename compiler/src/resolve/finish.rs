//! The pass down the tree: from a term and the type that is wanted of it to one expression.
//!
//! Each operand is asked for the part of its type that can matter to its parent.

use invar_grammar::ast;

use super::Resolver;
use super::exprs::symbol;
use super::report::{Reported, Res, all};
use super::term::{Node, Term};
use super::typed::{Form, Traits, Typed, combine, formula, union_of};
use super::types::{Basic, Type};
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{BinaryOp, Expr, ExprKind, Stored, UnaryOp};

impl<'a> Resolver<'a> {
    pub(super) fn formula(&mut self, expr: &'a ast::Expr) -> Res<Expr> {
        let term = self.operand(expr)?;
        self.as_formula(&term)
    }

    pub(super) fn relation(&mut self, expr: &'a ast::Expr) -> Res<Typed> {
        let term = self.operand(expr)?;
        self.as_relation(&term)
    }

    /// A formula or a relation.
    pub(super) fn anything(&mut self, expr: &'a ast::Expr) -> Res<Typed> {
        let term = self.operand(expr)?;
        self.finish(&term, &term.ty)
    }

    pub(super) fn as_formula(&mut self, term: &Term) -> Res<Expr> {
        let mut wanted = if term.ty.admits(Basic::BOOL) {
            Type::of(&[Basic::BOOL])
        } else {
            Type::default()
        };
        wanted.formula = true;
        if !term.ty.formula && !wanted.is_relation() {
            return Err(self.not_a_formula(term.labelled()));
        }
        let typed = self.finish(term, &wanted)?;
        self.holds(typed)
    }

    fn holds(&mut self, Typed { expr, ty, .. }: Typed) -> Res<Expr> {
        match &*expr.kind {
            _ if ty.formula => Ok(expr),
            ExprKind::Truth(inner) => Ok(inner.clone()),
            _ if ty.is(Basic::BOOL) => Ok(formula(ExprKind::Holds(expr.clone()), expr.span)),
            _ => Err(self.not_a_formula((expr.span, &ty))),
        }
    }

    fn not_a_formula(&mut self, (span, ty): (Span, &Type)) -> Reported {
        let error = self.with_types(
            Diagnostic::error(span, "a formula is needed here"),
            [(span, ty)],
        );
        let (text, is_number) = (self.excerpt(span, "…"), ty.is(Basic::INT));
        let help = if is_number {
            format!("compare it, as in `{text} > 0`")
        } else {
            format!("to say that it is not empty, write `some {text}`")
        };
        self.fail(error.with_help(help))
    }

    pub(super) fn as_relation(&mut self, term: &Term) -> Res<Typed> {
        self.finish_relation(term, &term.ty.relations())
    }

    /// A relation that is declared to be of the type `like`, which settles what nothing else does.
    pub(super) fn as_relation_like(&mut self, term: &Term, like: &Type) -> Res<Typed> {
        let term = if like.admits(Basic::BOOL) {
            self.truth_value(term.clone())
        } else {
            term.clone()
        };
        let narrowed = self.types.intersection(&term.ty, like);
        let is_list = matches!(&term.node, Node::Choice(choice) if choice.readings.iter().all(|it| it.entity.is_none()));
        if term.is_open
            && narrowed.has_tuples()
            && (is_list || self.trial(&term, &term.ty.relations()).is_err())
        {
            return self.finish_relation(&term, &narrowed);
        }
        self.as_relation(&term)
    }

    pub(super) fn finish_relation(&mut self, term: &Term, wanted: &Type) -> Res<Typed> {
        let typed = if term.ty.is_relation() {
            Some(self.finish(term, wanted)?)
        } else {
            None
        };
        typed.filter(|typed| typed.ty.is_relation()).ok_or_else(|| {
            self.mismatch(
                term.span,
                "a set or a relation is needed here",
                [(term.span, &Type::formula())],
            )
        })
    }

    /// Finishes `term` without recording anything.
    pub(super) fn trial(&mut self, term: &Term, wanted: &Type) -> Res<Typed> {
        let was_on_trial = std::mem::replace(&mut self.on_trial, true);
        let result = self.finish(term, wanted);
        self.on_trial = was_on_trial;
        result
    }

    pub(super) fn finish(&mut self, term: &Term, wanted: &Type) -> Res<Typed> {
        if self.on_trial {
            self.spend(1, term.span)?;
        }
        let typed = self.with_origin(term.origin.clone(), |this| this.finish_node(term, wanted))?;
        self.note_type(&typed);
        Ok(typed)
    }

    fn finish_node(&mut self, term: &Term, wanted: &Type) -> Res<Typed> {
        let span = term.span;
        match &term.node {
            Node::Done(typed) => Ok(typed.clone()),
            Node::Choice(choice) => self.finish_choice(choice, wanted, span),
            Node::Unary(op, inner) => self.finish_unary(*op, inner, wanted, span),
            Node::Binary(op, left, right) => self.finish_binary(*op, left, right, wanted, span),
            Node::Call(callable, args) => self.finish_call(callable, args, span),
            Node::IfElse(condition, then, otherwise) => {
                self.finish_if_else(condition, then, otherwise, wanted, span)
            }
            Node::Set(parts) => self.finish_set(parts, wanted, span),
            Node::Prime(inner) => self
                .finish(inner, wanted)
                .map(|it| around(it, span, ExprKind::Prime)),
            Node::Let(local, value, body) => self
                .finish(body, wanted)
                .map(|it| around(it, span, |body| ExprKind::Let(*local, value.clone(), body))),
            Node::Truth(inner) => self.as_formula(inner).map(truth),
            Node::Mult(..) | Node::Arrow(..) | Node::Seq(..) => {
                Err(self.misplaced_multiplicity(span))
            }
            Node::Macro(..) => self.require_complete(term).and(Err(Reported)),
        }
    }

    pub(super) fn misplaced_multiplicity(&mut self, span: Span) -> Reported {
        let error = Diagnostic::error(span, "a multiplicity cannot stand here");
        self.fail(error.with_help(
            "multiplicities belong in a declaration or to the right of `in`; \
             for the opposite, write `not (a in …)`",
        ))
    }

    fn finish_unary(&mut self, op: UnaryOp, inner: &Term, wanted: &Type, span: Span) -> Res<Typed> {
        let wanted = match op {
            _ if !inner.is_open => Type::default(),
            UnaryOp::Transpose => self.types.intersection(&inner.ty, &wanted.transpose()),
            _ => self.types.closure_operand(&inner.ty, wanted),
        };
        let Typed {
            expr,
            ty: operand,
            traits,
            weight,
        } = self.finish(inner, &wanted)?;
        let ty = self.unary_type(op, (expr.span, &operand), span)?;
        let traits = match op {
            UnaryOp::Transpose => Traits {
                key: traits.back_key,
                back_key: traits.key,
                ..Traits::plural(2).optional(true)
            },
            _ => Traits::plural(2),
        };
        if op == UnaryOp::Closure
            && operand.has_tuples()
            && !self.types.join(&operand, &operand).has_tuples()
        {
            self.warn_of_types(
                span,
                "`^` adds nothing, because no path has two steps",
                [(expr.span, &operand)],
            );
        }
        Ok(Typed {
            weight,
            ..Typed::new(ExprKind::Unary(op, expr), span, ty, traits)
        })
    }

    fn wanted_of_operands(
        &self,
        op: BinaryOp,
        left: &Type,
        right: &Type,
        wanted: &Type,
    ) -> (Type, Type) {
        let restricted = |set: &Type, relation: &Type, last| {
            let kept = self
                .types
                .intersection(&self.types.restriction(set, relation, last), wanted);
            if kept.has_tuples() {
                (self.types.column(&kept, last), kept)
            } else {
                (set.with_arity(1), relation.with_arities_of(wanted))
            }
        };
        match op {
            BinaryOp::Union | BinaryOp::Override | BinaryOp::Intersection => (
                self.types.intersection(left, wanted),
                self.types.intersection(right, wanted),
            ),
            BinaryOp::Difference => (wanted.relations(), self.types.intersection(right, wanted)),
            BinaryOp::Join => self.types.join_operands(left, right, wanted),
            BinaryOp::Product => self.types.product_operands(left, right, wanted),
            BinaryOp::RestrictDomain => restricted(left, right, false),
            BinaryOp::RestrictRange => {
                let (set, relation) = restricted(right, left, true);
                (relation, set)
            }
        }
    }

    fn finish_binary(
        &mut self,
        op: BinaryOp,
        left: &Term,
        right: &Term,
        wanted: &Type,
        span: Span,
    ) -> Res<Typed> {
        let is_open = left.is_open || right.is_open;
        let wanted = if is_open {
            self.wanted_of_operands(op, &left.ty, &right.ty, wanted)
        } else {
            Default::default()
        };
        let (left, right) = (self.finish(left, &wanted.0), self.finish(right, &wanted.1));
        let (left, right) = (left?, right?);
        let weight = left.weight.saturating_add(right.weight);
        Ok(Typed {
            weight,
            ..self.apply_binary(op, left, right, span)?
        })
    }

    pub(super) fn apply_binary(
        &mut self,
        op: BinaryOp,
        left: Typed,
        right: Typed,
        span: Span,
    ) -> Res<Typed> {
        let operands = [(left.span(), &left.ty), (right.span(), &right.ty)];
        let ty = self.checked_binary_type(op, operands[0], operands[1], span)?;
        if let Some(number) = self.as_arithmetic(op, &left, &right, span) {
            return Ok(number);
        }
        // `A <: f` only says which `f` is meant, so that it can be written like `f`.
        if let (
            BinaryOp::RestrictDomain,
            ExprKind::Stored(Stored::Sig(sig)),
            ExprKind::Stored(Stored::Field(field)),
        ) = (op, &*left.expr.kind, &*right.expr.kind)
            && self.model[*field].sig == *sig
        {
            return Ok(right.at(span));
        }
        if left.ty.has_tuples() && right.ty.has_tuples() {
            if !ty.has_tuples() {
                let what = if op == BinaryOp::Join {
                    "this join".into()
                } else {
                    format!("this `{}`", symbol(op))
                };
                let mut warning = self.with_types(
                    Diagnostic::warning(span, format!("{what} is always empty")),
                    operands,
                );
                warning.help = self.advice_on_this(self.text(right.span()));
                self.warn(warning);
            } else if op == BinaryOp::Difference && self.types.disjoint(&left.ty, &right.ty) {
                self.warn_of_types(span, "this `-` never removes anything", operands);
            }
        }
        let traits = Traits::of_binary(
            op,
            (&left.traits, left.expr.arity),
            (&right.traits, right.expr.arity),
        );
        let traits = traits.written(self.form_of_set_operation(op, &left, &right, span));
        Ok(Typed {
            expr: combine(op, left.expr, right.expr, span),
            ty,
            traits,
            weight: 0,
        })
    }

    fn finish_set(&mut self, parts: &[Term], wanted: &Type, span: Span) -> Res<Typed> {
        let parts = all(parts
            .iter()
            .map(|part| self.finish_relation(part, &self.types.intersection(&part.ty, wanted))))?;
        let ty = self.common_type(
            parts.iter().map(|part| (part.span(), &part.ty)),
            "the parts of this set",
            span,
        )?;
        let traits = Traits {
            optional: parts.iter().all(|part| part.traits.optional),
            width: parts.iter().find_map(|part| part.traits.width.clone()),
            ..Traits::plural(ty.arity()).written(Form::Enumeration)
        };
        Ok(Typed {
            expr: union_of(parts.into_iter().map(|part| part.expr), ty.arity(), span),
            ty,
            traits,
            weight: 0,
        })
    }

    fn finish_if_else(
        &mut self,
        condition: &Expr,
        then: &Term,
        otherwise: &Term,
        wanted: &Type,
        span: Span,
    ) -> Res<Typed> {
        let [then, otherwise] = [then, otherwise].map(|branch| {
            let mut narrowed = self.types.intersection(&branch.ty, wanted);
            narrowed.formula = wanted.formula;
            self.finish(
                branch,
                if narrowed.is_relation() || branch.ty.formula {
                    &narrowed
                } else {
                    &branch.ty
                },
            )
        });
        let (then, mut otherwise) = (then?, otherwise?);
        let ty = self.branches_type(
            (then.span(), &then.ty),
            (otherwise.span(), &otherwise.ty),
            span,
        )?;
        if ty.formula {
            let kind =
                ExprKind::IfElse(condition.clone(), self.holds(then)?, self.holds(otherwise)?);
            return Ok(Typed::formula(formula(kind, span)));
        }
        let mut traits = then.traits.either(&otherwise.traits);
        if then.traits.form == Form::Primitive && !self.is_spec() {
            (otherwise, traits.form) = (self.summed(otherwise), Form::Primitive);
        }
        let weight = then.weight.saturating_add(otherwise.weight);
        Ok(Typed {
            weight,
            ..Typed::new(
                ExprKind::IfElse(condition.clone(), then.expr, otherwise.expr),
                span,
                ty,
                traits,
            )
        })
    }
}

/// `inner` in a node that has its type.
fn around(inner: Typed, span: Span, node: impl FnOnce(Expr) -> ExprKind) -> Typed {
    let arity = inner.expr.arity;
    Typed {
        expr: Expr::new(node(inner.expr), span, arity),
        ..inner
    }
}

/// `true` or `false`, as the formula holds or not.
pub fn truth(formula: Expr) -> Typed {
    let span = formula.span;
    Typed::new(
        ExprKind::Truth(formula),
        span,
        Type::of(&[Basic::BOOL]),
        Traits::single(),
    )
}
