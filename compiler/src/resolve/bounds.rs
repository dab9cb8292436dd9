//! Bounds and declarations: where multiplicities have a meaning.

use invar_grammar::ast::{self, ExprKind as Syntax, UnaryOp as Prefix};

use super::Resolver;
use super::report::{Res, all};
use super::term::{Node, Term};
use super::typed::{Form, Traits, TypedBound, formula};
use super::types::Type;
use crate::Span;
use crate::model::{BinaryOp, Bound, Decl, Expr, ExprKind, Mult, Shape};

pub fn multiplicity(mult: ast::Mult) -> Mult {
    match mult {
        ast::Mult::Set => Mult::Set,
        ast::Mult::Some => Mult::Some,
        ast::Mult::One => Mult::One,
        ast::Mult::Lone => Mult::Lone,
    }
}

/// The traits of a relation with the traits `whole`, of which `mult` tuples are taken.
fn limited(whole: Traits, mult: Mult) -> Traits {
    let whole = whole.written(Form::Plain);
    match mult {
        Mult::One | Mult::Lone => Traits {
            key: 0,
            back_key: 0,
            ..whole.optional(mult == Mult::Lone)
        },
        Mult::Some => whole.optional(false),
        Mult::Set | Mult::Exactly => whole,
    }
}

impl<'a> Resolver<'a> {
    /// The term for a bound, where `one A` is a multiplicity and not a test.
    pub(super) fn bound_term(&mut self, expr: &'a ast::Expr) -> Res<Term> {
        match &expr.kind {
            Syntax::Unary(Prefix::Some, inner) => {
                self.multiplicity_term(Mult::Some, inner, expr.span)
            }
            Syntax::Unary(Prefix::Lone, inner) => {
                self.multiplicity_term(Mult::Lone, inner, expr.span)
            }
            Syntax::Unary(Prefix::One, inner) => {
                self.multiplicity_term(Mult::One, inner, expr.span)
            }
            _ => self.operand(expr),
        }
    }

    pub(super) fn multiplicity_term(
        &mut self,
        mult: Mult,
        inner: &'a ast::Expr,
        span: Span,
    ) -> Res<Term> {
        let inner = self.operand(inner)?;
        if mult == Mult::Set && inner.has_multiplicity() {
            return Ok(inner);
        }
        let ty = if mult == Mult::Set || self.is_spec() {
            inner.ty.relations()
        } else {
            inner.ty.with_arity(1)
        };
        if !ty.is_relation() {
            return Err(self.mismatch(
                span,
                "this multiplicity needs a set after it",
                [inner.labelled()],
            ));
        }
        Ok(self.make(Node::Mult(mult, inner), span, ty))
    }

    pub(super) fn sequence_term(
        &mut self,
        capacity: Option<&'a ast::Expr>,
        element: &'a ast::Expr,
        span: Span,
    ) -> Res<Term> {
        let (capacity, element) = (
            capacity.map(|it| self.size(it)).transpose(),
            self.operand(element),
        );
        let (capacity, element) = (capacity?, element?);
        let ty = self.checked_binary_type(
            BinaryOp::Product,
            (span, &Type::int()),
            element.labelled(),
            span,
        )?;
        Ok(self.make(Node::Seq(capacity, element), span, ty))
    }

    pub(super) fn arrow_term(
        &mut self,
        left: &'a ast::Expr,
        mults: (ast::Mult, ast::Mult),
        right: &'a ast::Expr,
        span: Span,
    ) -> Res<Term> {
        let (left, right) = self.operands(left, right)?;
        let (left, right) = (self.truth_value(left), self.truth_value(right));
        if mults == (ast::Mult::Set, ast::Mult::Set)
            && !left.has_multiplicity()
            && !right.has_multiplicity()
        {
            return self.binary_term(BinaryOp::Product, left, right, span);
        }
        let ty =
            self.checked_binary_type(BinaryOp::Product, left.labelled(), right.labelled(), span)?;
        Ok(self.make(
            Node::Arrow(left, multiplicity(mults.0), multiplicity(mults.1), right),
            span,
            ty,
        ))
    }

    /// What follows a colon, where a bare set means one of its atoms.
    pub(super) fn bound(&mut self, expr: &'a ast::Expr) -> Res<TypedBound> {
        let term = self.bound_term(expr)?;
        let mut bound = self.finish_bound(
            &term,
            &term.ty.relations(),
            (!is_braced(expr)).then_some("a declaration's bound"),
        )?;
        if bound.ty.arity() == 1 && !term.has_multiplicity() {
            (bound.bound.mult, bound.traits) = (Mult::One, limited(bound.traits, Mult::One));
        }
        Ok(bound)
    }

    /// `place` names where the bound stands, if arithmetic would be a mistake there.
    pub(super) fn finish_bound(
        &mut self,
        term: &Term,
        wanted: &Type,
        place: Option<&str>,
    ) -> Res<TypedBound> {
        let (mult, inner) = if let Node::Mult(mult, inner) = &term.node {
            (*mult, inner)
        } else {
            (Mult::Set, term)
        };
        let wanted = if mult == Mult::Set {
            wanted.clone()
        } else {
            wanted.with_arities_of(&term.ty)
        };
        let (shape, ty, traits) = self.finish_shape(inner, &wanted, place)?;
        Ok(TypedBound {
            bound: Bound {
                mult,
                shape,
                span: term.span,
            },
            ty,
            traits: limited(traits, mult),
        })
    }

    fn finish_shape(
        &mut self,
        term: &Term,
        wanted: &Type,
        place: Option<&str>,
    ) -> Res<(Shape, Type, Traits)> {
        match &term.node {
            Node::Arrow(left, left_mult, right_mult, right) => {
                let wanted = self.types.product_operands(&left.ty, &right.ty, wanted);
                let (left, right) = (
                    self.finish_shape(left, &wanted.0, place),
                    self.finish_shape(right, &wanted.1, place),
                );
                let ((left, left_ty, left_traits), (right, right_ty, right_traits)) =
                    (left?, right?);
                let (back, forth) = (
                    limited(left_traits, *left_mult),
                    limited(right_traits, *right_mult),
                );
                let traits = Traits {
                    key: left.arity() + forth.key,
                    back_key: right.arity() + back.back_key,
                    ..forth
                };
                let shape = Shape::Arrow {
                    left: left.into(),
                    left_mult: *left_mult,
                    right_mult: *right_mult,
                    right: right.into(),
                };
                Ok((
                    shape,
                    self.checked_binary_type(
                        BinaryOp::Product,
                        (term.span, &left_ty),
                        (term.span, &right_ty),
                        term.span,
                    )?,
                    traits,
                ))
            }
            Node::Seq(capacity, element) => {
                let wanted = self
                    .types
                    .product_operands(&Type::int(), &element.ty, wanted)
                    .1;
                let (element, ty, traits) = self.finish_shape(element, &wanted, place)?;
                let traits = Traits {
                    key: 1,
                    back_key: 1 + element.arity(),
                    ..traits
                };
                let ty = self.checked_binary_type(
                    BinaryOp::Product,
                    (term.span, &Type::int()),
                    (term.span, &ty),
                    term.span,
                )?;
                Ok((
                    Shape::Seq {
                        capacity: capacity.clone(),
                        element: element.into(),
                    },
                    ty,
                    traits.optional(true),
                ))
            }
            _ => {
                let value = self.finish_relation(term, wanted)?;
                place.map_or(Ok(()), |place| self.reject_arithmetic_set(&value, place))?;
                let arity = value.expr.arity;
                Ok((
                    Shape::Within(value.expr),
                    value.ty,
                    Traits {
                        width: value.traits.width,
                        ..Traits::plural(arity).optional(true)
                    },
                ))
            }
        }
    }

    /// `value in bound`.
    pub(super) fn conformance(&self, value: Expr, bound: &TypedBound, span: Span) -> Expr {
        match &bound.bound.shape {
            Shape::Within(set) if !bound.has_multiplicities() => {
                formula(ExprKind::In(value, set.clone()), span)
            }
            _ => formula(ExprKind::Conforms(value, bound.bound.clone()), span),
        }
    }

    /// Declares locals, which are visible within `extent`. The caller ends their scope.
    pub(super) fn decls(&mut self, decls: &'a [ast::Decl], extent: Span) -> Res<Vec<(Decl, Type)>> {
        all(decls.iter().map(|decl| {
            let bound = self.local_bound(decl);
            self.declare_locals(decl, bound, extent)
        }))
    }

    pub(super) fn local_bound(&mut self, decl: &'a ast::Decl) -> Res<TypedBound> {
        let refused = [
            (decl.is_var, "`var`"),
            (decl.private, "`private`"),
            (decl.disjoint_values, "`disj` after its colon"),
            (decl.defined, "`=` in place of its colon"),
        ];
        match refused.iter().find(|(is_written, _)| *is_written) {
            Some((_, what)) => Err(self.error(
                decl.span,
                format!("only a field can be declared with {what}"),
            )),
            None => self.bound(&decl.bound),
        }
    }

    pub(super) fn declare_locals(
        &mut self,
        decl: &'a ast::Decl,
        bound: Res<TypedBound>,
        extent: Span,
    ) -> Res<(Decl, Type)> {
        let like = bound
            .as_ref()
            .map(|bound| bound.value(ExprKind::None, decl.span))
            .map_err(|&it| it);
        let names = decl
            .names
            .iter()
            .map(|name| self.declare_local(name, like.as_ref().map_err(|&it| it), extent))
            .collect();
        bound.map(|TypedBound { bound, ty, .. }| {
            (
                Decl {
                    names,
                    disjoint: decl.disjoint_names && decl.names.len() > 1,
                    bound,
                },
                ty,
            )
        })
    }
}

/// Whether `expr` is written in braces, which say that a set is meant.
pub fn is_braced(expr: &ast::Expr) -> bool {
    matches!(expr.kind, Syntax::Block(_))
}
