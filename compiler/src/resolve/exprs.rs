//! The pass up the tree: from syntax to terms. Formulas and numbers are finished on the spot, since
//! nothing around them can change their reading.

use invar_grammar::ast::{self, BinaryOp as Op, ExprKind as Syntax, UnaryOp as Prefix};

use super::report::{Reported, Res, all};
use super::term::{Meaning, Node, Term};
use super::typed::{Traits, Typed};
use super::types::{Basic, MAX_ARITY, Type};
use super::{Resolver, syntax};
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{BinaryOp, ExprKind, Mult, UnaryOp};

fn set_operator(op: Op) -> Option<BinaryOp> {
    Some(match op {
        Op::Plus => BinaryOp::Union,
        Op::Minus => BinaryOp::Difference,
        Op::Override => BinaryOp::Override,
        Op::Intersect => BinaryOp::Intersection,
        Op::DomainRestrict => BinaryOp::RestrictDomain,
        Op::RangeRestrict => BinaryOp::RestrictRange,
        _ => return None,
    })
}

pub fn symbol(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Union => "+",
        BinaryOp::Intersection => "&",
        BinaryOp::Difference => "-",
        BinaryOp::Override => "++",
        BinaryOp::Join => ".",
        BinaryOp::Product => "->",
        BinaryOp::RestrictDomain => "<:",
        BinaryOp::RestrictRange => ":>",
    }
}

impl<'a> Resolver<'a> {
    /// The term for `expr`, which may be a call or a macro that lacks arguments.
    pub(super) fn term(&mut self, expr: &'a ast::Expr) -> Res<Term> {
        self.budget.nodes += 1;
        if self.context.expansions > 0 {
            self.spend(1, expr.span)?;
        }
        self.nested(expr.span, |this| this.read(expr))
    }

    /// The term for `expr`, which must stand by itself.
    pub(super) fn operand(&mut self, expr: &'a ast::Expr) -> Res<Term> {
        let term = self.term(expr)?;
        self.require_complete(&term)?;
        Ok(term)
    }

    pub(super) fn operands(
        &mut self,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
    ) -> Res<(Term, Term)> {
        let (left, right) = (self.operand(left), self.operand(right));
        Ok((left?, right?))
    }

    fn read(&mut self, expr: &'a ast::Expr) -> Res<Term> {
        let span = expr.span;
        match &expr.kind {
            Syntax::Name(name) => self.name(name, false),
            Syntax::At(name) => self.name(name, true),
            Syntax::Unary(Prefix::Prime, inner) => self.prime(expr, inner),
            Syntax::Unary(Prefix::Transpose, inner) => {
                self.unary_term(UnaryOp::Transpose, inner, span)
            }
            Syntax::Unary(Prefix::Closure, inner) => self.unary_term(UnaryOp::Closure, inner, span),
            Syntax::Unary(Prefix::ReflexiveClosure, inner) => {
                self.unary_term(UnaryOp::ReflexiveClosure, inner, span)
            }
            Syntax::Unary(Prefix::Set, inner) => self.multiplicity_term(Mult::Set, inner, span),
            Syntax::Unary(Prefix::Seq, element) => self.sequence_term(None, element, span),
            Syntax::BoundedSeq(capacity, element) => {
                self.sequence_term(Some(capacity), element, span)
            }
            Syntax::Arrow(left, left_mult, right_mult, right) => {
                self.arrow_term(left, (*left_mult, *right_mult), right, span)
            }
            Syntax::Binary(Op::Join, ..) | Syntax::Apply(..) => self.application(expr),
            Syntax::Binary(op, left, right) if let Some(op) = set_operator(*op) => {
                self.set_operation(op, left, right, span)
            }
            Syntax::IfElse(condition, then, otherwise) => {
                self.if_else(condition, then, otherwise, span)
            }
            Syntax::Let(bindings, body) => self.scoped(|this| this.let_term(bindings, body, span)),
            Syntax::Block(parts) if parts.len() == 1 => self.term(&parts[0]),
            Syntax::Set(parts) => self.set_term(parts, span),
            Syntax::List(parts) => self.list(parts, span),
            _ => self.closed(expr).map(|typed| self.done(typed)),
        }
    }

    /// The kinds of expression whose reading does not depend on their surroundings.
    fn closed(&mut self, expr: &'a ast::Expr) -> Res<Typed> {
        let span = expr.span;
        match &expr.kind {
            Syntax::Number(value) => Ok(self.wrapped(Typed::number(ExprKind::Int(*value), span))),
            Syntax::String(text) => {
                self.later.has_strings = true;
                Ok(Typed::new(
                    ExprKind::Str(text.as_str().into()),
                    span,
                    Type::of(&[Basic::STRING]),
                    Traits::single(),
                ))
            }
            Syntax::Unary(op @ (Prefix::Count | Prefix::Sum | Prefix::Negate), inner) => {
                self.numeric_prefix(*op, inner, span)
            }
            Syntax::Binary(Op::Range, low, high) => self.range(low, high, span),
            Syntax::Binary(op, left, right) if let Some(op) = super::numbers::operator(*op) => {
                let (left, right) = (self.number(left), self.number(right));
                Ok(self.primitive(self.arithmetic(op, left?, right?, span)))
            }
            Syntax::Quantified(quantifier, decls, body) => {
                self.binder(Some(*quantifier), decls, body, span)
            }
            Syntax::Comprehension(decls, body) => self.binder(None, decls, body, span),
            Syntax::Blank => Err(self.error(span, "`_` can only be a cell of a matrix literal")),
            _ => self.connective(expr).map(Typed::formula),
        }
    }

    /// A prime is part of a name where such a name is declared, as it was before Alloy 6.
    fn prime(&mut self, expr: &'a ast::Expr, inner: &'a ast::Expr) -> Res<Term> {
        if let Some((name, at, primes)) = syntax::primed_name(expr) {
            let whole = ast::Name {
                text: format!("{}{}", name.text, "'".repeat(primes)),
                span: expr.span,
            };
            if self.is_declared(&whole.text) {
                return self.name(&whole, at);
            }
        }
        let term = self.term(inner)?;
        if let Node::Choice(choice) = &term.node {
            let name = &choice.name.text;
            let mut entities = choice.readings.iter().map(|reading| reading.entity);
            let is_bare = matches!(inner.kind, Syntax::Name(_));
            if is_bare
                && entities
                    .all(|entity| matches!(entity, Some(super::entities::Entity::RecordField(..))))
            {
                let error = Diagnostic::error(
                    expr.span,
                    format!("`{name}` is a record's field, which never changes"),
                );
                return Err(self.fail(error.with_help(format!(
                    "prime the variable that holds the record: `value'.{name}`, or `value' = …`"
                ))));
            }
            if is_bare
                && choice
                    .readings
                    .iter()
                    .all(|reading| matches!(reading.meaning, Meaning::Partial(..)))
            {
                let error = Diagnostic::error(
                    expr.span,
                    format!("`{name}` takes arguments, so it cannot be primed by itself"),
                );
                return Err(
                    self.fail(error.with_help(format!("prime the whole call: `({name}[…])'`")))
                );
            }
        }
        self.require_complete(&term)?;
        if !self.is_spec() && !term.ty.is_relation() {
            let error = self.with_types(
                Diagnostic::error(expr.span, "a formula cannot be primed"),
                [term.labelled()],
            );
            return Err(self.fail(error.with_help("write `after` in front of it")));
        }
        let ty = term.ty.clone();
        Ok(self.make(Node::Prime(term), expr.span, ty))
    }

    fn unary_term(&mut self, op: UnaryOp, inner: &'a ast::Expr, span: Span) -> Res<Term> {
        let inner = self.operand(inner)?;
        let ty = self.unary_type(op, inner.labelled(), span)?;
        Ok(self.make(Node::Unary(op, inner), span, ty))
    }

    pub(super) fn unary_type(
        &mut self,
        op: UnaryOp,
        operand: (Span, &Type),
        span: Span,
    ) -> Res<Type> {
        let (symbol, ty) = match op {
            UnaryOp::Transpose => ("~", operand.1.transpose()),
            UnaryOp::Closure => ("^", self.types.closure(operand.1)),
            UnaryOp::ReflexiveClosure => ("*", Type::of(&[Basic::UNIV; 2])),
        };
        if operand.1.has_arity(2) {
            Ok(ty)
        } else {
            Err(self.mismatch(
                span,
                format!("`{symbol}` needs a relation of 2 columns"),
                [operand],
            ))
        }
    }

    fn set_operation(
        &mut self,
        op: BinaryOp,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        span: Span,
    ) -> Res<Term> {
        let mut operand = |expr: &'a ast::Expr| match &expr.kind {
            Syntax::Block(parts) if parts.len() == 1 && self.is_spec() => {
                self.set_term(parts, expr.span)
            }
            _ => self.operand(expr),
        };
        let (a, b) = (operand(left), operand(right));
        let term = self.binary_term(op, a?, b?, span)?;
        match (op, &left.kind, &right.kind) {
            (BinaryOp::Difference, Syntax::Number(0), &Syntax::Number(n)) if !self.is_spec() => {
                self.zero_minus(n, &term)
            }
            _ => Ok(term),
        }
    }

    pub(super) fn binary_term(
        &mut self,
        op: BinaryOp,
        left: Term,
        right: Term,
        span: Span,
    ) -> Res<Term> {
        let ty = self.checked_binary_type(op, left.labelled(), right.labelled(), span)?;
        Ok(self.make(Node::Binary(op, left, right), span, ty))
    }

    /// Has no arity if the operands do not fit.
    pub(super) fn binary_type(&self, op: BinaryOp, left: &Type, right: &Type) -> Type {
        match op {
            BinaryOp::Union | BinaryOp::Override => self.types.union(left, right),
            BinaryOp::Intersection => self.types.intersection(left, right),
            BinaryOp::Difference => left.with_arities_of(right),
            BinaryOp::Join => self.types.join(left, right),
            BinaryOp::Product => self.types.product(left, right),
            BinaryOp::RestrictDomain => self.types.restriction(left, right, false),
            BinaryOp::RestrictRange => self.types.restriction(right, left, true),
        }
    }

    pub(super) fn checked_binary_type(
        &mut self,
        op: BinaryOp,
        left: (Span, &Type),
        right: (Span, &Type),
        span: Span,
    ) -> Res<Type> {
        let (ty, symbol) = (self.binary_type(op, left.1, right.1), symbol(op));
        let message = match op {
            _ if ty.is_relation() => return Ok(ty),
            _ if !left.1.is_relation() || !right.1.is_relation() => {
                format!("`{symbol}` needs sets or relations, not a formula")
            }
            BinaryOp::Join if left.1.is(Basic::INT) && right.1.is(Basic::INT) => {
                "two numbers cannot be joined, and there are no fractions".into()
            }
            BinaryOp::Join if left.1.arity() + right.1.arity() == 2 => {
                "two sets cannot be joined: one side must be a relation".into()
            }
            BinaryOp::Join | BinaryOp::Product => return Err(self.too_wide(span)),
            BinaryOp::RestrictDomain => "`<:` needs a set on its left".into(),
            BinaryOp::RestrictRange => "`:>` needs a set on its right".into(),
            _ => format!("the two sides of `{symbol}` have different arities"),
        };
        let mut error = self.with_types(Diagnostic::error(span, message), [left, right]);
        error.help = self.advice_on_this(self.text(right.0));
        Err(self.fail(error))
    }

    pub(super) fn too_wide(&mut self, span: Span) -> Reported {
        self.error(
            span,
            format!("a relation can have at most {MAX_ARITY} columns"),
        )
    }

    fn set_term(&mut self, parts: &'a [ast::Expr], span: Span) -> Res<Term> {
        let parts = all(parts
            .iter()
            .map(|part| self.operand(part).map(|part| self.truth_value(part))))?;
        let ty = self.common_type(
            parts.iter().map(|part| part.labelled()),
            "the parts of this set",
            span,
        )?;
        Ok(self.make(Node::Set(parts), span, ty))
    }

    /// The union of relations that must have one arity.
    pub(super) fn common_type<'t>(
        &mut self,
        parts: impl IntoIterator<Item = (Span, &'t Type)>,
        what: &str,
        span: Span,
    ) -> Res<Type> {
        let mut parts = parts.into_iter();
        let Some(first) = parts.next() else {
            return Ok(Type::empty(1));
        };
        parts.try_fold(first.1.relations(), |ty, part| {
            Some(self.types.union(&ty, part.1))
                .filter(Type::is_relation)
                .ok_or_else(|| {
                    self.mismatch(
                        span,
                        format!("{what} must be relations of one arity"),
                        [first, part],
                    )
                })
        })
    }

    /// In `.spec`, a formula where a value is wanted stands for `true` or `false`.
    pub(super) fn truth_value(&self, term: Term) -> Term {
        if term.ty.is_relation() || !term.ty.formula || !self.is_spec() {
            return term;
        }
        let span = term.span;
        self.make(Node::Truth(term), span, Type::of(&[Basic::BOOL]))
    }

    fn if_else(
        &mut self,
        condition: &'a ast::Expr,
        then: &'a ast::Expr,
        otherwise: &'a ast::Expr,
        span: Span,
    ) -> Res<Term> {
        let (condition, branches) = (self.formula(condition), self.operands(then, otherwise));
        let (condition, (then, otherwise)) = (condition?, branches?);
        let ty = self.branches_type(then.labelled(), otherwise.labelled(), span)?;
        Ok(self.make(Node::IfElse(condition, then, otherwise), span, ty))
    }

    pub(super) fn branches_type(
        &mut self,
        then: (Span, &Type),
        otherwise: (Span, &Type),
        span: Span,
    ) -> Res<Type> {
        let mut ty = self.types.union(then.1, otherwise.1);
        let holds = |ty: &Type| ty.formula || ty.admits(Basic::BOOL);
        ty.formula =
            (then.1.formula && holds(otherwise.1)) || (otherwise.1.formula && holds(then.1));
        if ty.formula || ty.is_relation() {
            return Ok(ty);
        }
        Err(self.mismatch(
            span,
            "the two branches must both be formulas, or relations of one arity",
            [then, otherwise],
        ))
    }

    fn let_term(
        &mut self,
        bindings: &'a [ast::Binding],
        body: &'a ast::Expr,
        span: Span,
    ) -> Res<Term> {
        let values = all(bindings.iter().map(|binding| {
            let value = self.anything(&binding.value);
            let local = self.declare_local(&binding.name, value.as_ref().map_err(|&it| it), span);
            Ok((local, value?.expr))
        }));
        let body = self.operand(body);
        let (values, body) = (values?, body?);
        Ok(values.into_iter().rev().fold(body, |body, (local, value)| {
            self.warn_if_unused(local);
            let ty = body.ty.clone();
            self.make(Node::Let(local, value, body), span, ty)
        }))
    }
}
