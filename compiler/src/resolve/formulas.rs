//! Connectives, quantifiers and the operators of time.

use invar_grammar::ast::{self, BinaryOp as Op, ExprKind as Syntax, Name, UnaryOp as Prefix};
use itertools::Itertools;

use super::Resolver;
use super::comparisons::negated;
use super::entities::Entity;
use super::report::{Reported, Res, all};
use super::typed::{Traits, Typed, formula};
use super::types::Type;
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{Expr, ExprKind, Mult, Quantifier, TemporalBinaryOp, TemporalOp, TransitionId};

/// The name and arguments of a call of `disj` or `pred/totalOrder`.
pub fn variadic_call(expr: &ast::Expr) -> Option<(&str, Vec<&ast::Expr>)> {
    fn keyword(expr: &ast::Expr) -> Option<&str> {
        let Syntax::Name(name) = &expr.kind else {
            return None;
        };
        Some(name.text.as_str()).filter(|name| ["disj", "pred/totalOrder"].contains(name))
    }
    let (target, args) = if let Syntax::Apply(target, args) = &expr.kind {
        (&**target, &args[..])
    } else {
        (expr, &[][..])
    };
    match &target.kind {
        Syntax::Binary(Op::Join, first, name) => {
            Some((keyword(name)?, [&**first].into_iter().chain(args).collect()))
        }
        _ => Some((keyword(target)?, args.iter().collect())),
    }
}

impl<'a> Resolver<'a> {
    /// Every kind of formula but a quantifier and a call.
    pub(super) fn connective(&mut self, expr: &'a ast::Expr) -> Res<Expr> {
        let span = expr.span;
        let kind = match &expr.kind {
            Syntax::Block(parts) if parts.is_empty() => ExprKind::Bool(true),
            Syntax::Block(parts) => ExprKind::And(self.formulas(parts)?),
            Syntax::Unary(op, inner) => self.prefixed(*op, inner, span)?,
            Syntax::Binary(op @ (Op::And | Op::Or), ..) => {
                let (mut parts, mut rest) = (Vec::new(), expr);
                while let Syntax::Binary(same, left, right) = &rest.kind
                    && same == op
                {
                    parts.push(&**right);
                    rest = left;
                }
                let parts = self.formulas([rest].into_iter().chain(parts.into_iter().rev()))?;
                if *op == Op::And {
                    ExprKind::And(parts)
                } else {
                    ExprKind::Or(parts)
                }
            }
            Syntax::Binary(op @ (Op::In | Op::NotIn), left, right) => {
                self.subset_test(left, right, *op == Op::NotIn, span)?
            }
            Syntax::Binary(op @ (Op::Equal | Op::NotEqual), left, right) => negated(
                self.equality(if *op == Op::Equal { "=" } else { "!=" }, left, right, span)?,
                *op == Op::NotEqual,
                span,
            ),
            Syntax::Binary(op, left, right) => self.infix(*op, left, right, span)?,
            Syntax::Within(moves, goal) => {
                let (moves, goal) = (self.size(moves), self.formula(goal));
                ExprKind::Within(moves?, goal?)
            }
            Syntax::Force(mine, goal) => {
                let (mine, goal) = (self.formula(mine), self.branching("force", goal));
                self.later.state_formulas.push(("force", mine.clone()?));
                ExprKind::Force {
                    mine: mine?,
                    goal: goal?,
                }
            }
            Syntax::Enabled(name, args) => self
                .event(name, args.as_deref(), span)
                .map(|(id, args)| ExprKind::Enabled(id, args))?,
            Syntax::Taken(name, args) => self
                .event(name, args.as_deref(), span)
                .map(|(id, args)| ExprKind::Taken(id, args))?,
            _ => return Err(self.error(span, "a formula is needed here")),
        };
        Ok(formula(kind, span))
    }

    fn formulas(&mut self, parts: impl IntoIterator<Item = &'a ast::Expr>) -> Res<Vec<Expr>> {
        all(parts.into_iter().map(|part| self.formula(part)))
    }

    fn prefixed(&mut self, op: Prefix, inner: &'a ast::Expr, span: Span) -> Res<ExprKind> {
        let size = |this: &mut Self, quantifier| {
            Ok(ExprKind::Size(quantifier, this.relation(inner)?.expr))
        };
        let temporal = |this: &mut Self, op| Ok(ExprKind::Temporal(op, this.formula(inner)?));
        match op {
            Prefix::Not => Ok(ExprKind::Not(self.formula(inner)?)),
            Prefix::No => size(self, Quantifier::No),
            Prefix::Some => size(self, Quantifier::Some),
            Prefix::Lone => size(self, Quantifier::Lone),
            Prefix::One => size(self, Quantifier::One),
            Prefix::Always => temporal(self, TemporalOp::Always),
            Prefix::Eventually => temporal(self, TemporalOp::Eventually),
            Prefix::After => temporal(self, TemporalOp::After),
            Prefix::Historically => temporal(self, TemporalOp::Historically),
            Prefix::Once => temporal(self, TemporalOp::Once),
            Prefix::Before => temporal(self, TemporalOp::Before),
            Prefix::Can => Ok(ExprKind::Can(self.branching("can", inner)?)),
            Prefix::Must => Ok(ExprKind::Must(self.branching("must", inner)?)),
            _ => Err(self.error(span, "a formula is needed here")),
        }
    }

    fn infix(
        &mut self,
        op: Op,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        span: Span,
    ) -> Res<ExprKind> {
        let temporal = |op| move |a, b| ExprKind::TemporalBinary(op, a, b);
        let connect: &dyn Fn(Expr, Expr) -> ExprKind = match op {
            Op::Implies => &ExprKind::Implies,
            Op::Iff => &ExprKind::Iff,
            Op::Then => &|a, b| {
                ExprKind::And(vec![
                    a,
                    formula(ExprKind::Temporal(TemporalOp::After, b), right.span),
                ])
            },
            Op::Until => &temporal(TemporalBinaryOp::Until),
            Op::Releases => &temporal(TemporalBinaryOp::Releases),
            Op::Since => &temporal(TemporalBinaryOp::Since),
            Op::Triggered => &temporal(TemporalBinaryOp::Triggered),
            _ => return self.ordering(op, left, right, span),
        };
        let (left, right) = (self.formula(left), self.formula(right));
        Ok(connect(left?, right?))
    }

    pub(super) fn variadic(&mut self, name: &str, args: &[&'a ast::Expr], span: Span) -> Res<Expr> {
        let args = all(args.iter().map(|arg| self.operand(arg)))?;
        if name == "disj" {
            if args.len() < 2 {
                return Err(self.error(span, "`disj` takes two arguments or more"));
            }
            let wanted = self.common_type(
                args.iter().map(|arg| arg.labelled()),
                "the arguments of `disj`",
                span,
            )?;
            let args = all(args.iter().map(|arg| self.finish_relation(arg, &wanted)))?;
            self.common_type(
                args.iter().map(|arg| (arg.span(), &arg.ty)),
                "the arguments of `disj`",
                span,
            )?;
            return Ok(formula(
                ExprKind::Disjoint(args.into_iter().map(|arg| arg.expr).collect()),
                span,
            ));
        }
        let [elements, first, next] = &args[..] else {
            return Err(self.wrong_count(name, None, 3, args.len(), span));
        };
        let set = self
            .types
            .either(&elements.ty.with_arity(1), &Type::empty(1));
        let pairs = self.types.product(&set, &set);
        let [elements, first, next] =
            [(elements, set.clone()), (first, set), (next, pairs)].map(|(arg, ty)| {
                Ok(self
                    .argument_value(arg, &super::calls::Parameter::of(ty))?
                    .expr)
            });
        Ok(formula(
            ExprKind::TotalOrder {
                elements: elements?,
                first: first?,
                next: next?,
            },
            span,
        ))
    }

    /// A quantified formula, a sum or, with no quantifier, a comprehension.
    pub(super) fn binder(
        &mut self,
        quantifier: Option<ast::Quantifier>,
        decls: &'a [ast::Decl],
        body: &'a ast::Expr,
        span: Span,
    ) -> Res<Typed> {
        let (first, rest) = decls
            .split_first()
            .ok_or_else(|| self.error(span, "a variable must be declared here"))?;
        let bound = self.local_bound(first);
        if let (Ok(bound), [name], []) = (&bound, &first.names[..], rest)
            && let Some(expanded) = self.over_meta_atoms(quantifier, name, bound, body, span)
        {
            return expanded;
        }
        let is_sum = quantifier == Some(ast::Quantifier::Sum);
        let (first, rest, body) = self.scoped(|this| {
            let (first, rest) = (
                this.declare_locals(first, bound, span),
                this.decls(rest, span),
            );
            (
                first,
                rest,
                if is_sum {
                    this.number(body).map(|it| it.expr)
                } else {
                    this.formula(body)
                },
            )
        });
        let ((decls, types), body): ((Vec<_>, Vec<_>), _) =
            ([first?].into_iter().chain(rest?).unzip(), body?);
        if quantifier.is_some() {
            decls
                .iter()
                .filter(|decl| !decl.disjoint)
                .flat_map(|decl| &decl.names)
                .for_each(|&local| self.warn_if_unused(local));
        }
        let is_higher_order = |(decl, ty): &(&crate::model::Decl, &Type)| {
            decl.bound.mult != Mult::One || ty.arity() != 1
        };
        if let Some((decl, _)) = decls
            .iter()
            .zip(&types)
            .find(is_higher_order)
            .filter(|_| is_sum || quantifier.is_none())
        {
            let what = if is_sum { "a sum" } else { "a comprehension" };
            let error = Diagnostic::error(
                decl.bound.span,
                format!("the variables of {what} range over single atoms"),
            );
            return Err(
                self.fail(error.with_help("give each variable a plain set, as in `x: A, y: B`"))
            );
        }
        let quantifier = match quantifier {
            Some(ast::Quantifier::All) => Quantifier::All,
            Some(ast::Quantifier::No) => Quantifier::No,
            Some(ast::Quantifier::Some) => Quantifier::Some,
            Some(ast::Quantifier::Lone) => Quantifier::Lone,
            Some(ast::Quantifier::One) => Quantifier::One,
            Some(ast::Quantifier::Sum) => {
                return Ok(
                    self.primitive(self.wrapped(Typed::number(ExprKind::Sum(decls, body), span)))
                );
            }
            None => {
                let columns = decls
                    .iter()
                    .zip(types)
                    .flat_map(|(decl, ty)| std::iter::repeat_n(ty, decl.names.len()));
                let ty = columns
                    .reduce(|a, b| self.types.product(&a, &b))
                    .filter(Type::is_relation)
                    .ok_or_else(|| self.too_wide(span))?;
                let traits = Traits::plural(ty.arity()).optional(true);
                return Ok(Typed::new(
                    ExprKind::Comprehension(decls, body),
                    span,
                    ty,
                    traits,
                ));
            }
        };
        Ok(Typed::formula(formula(
            ExprKind::Quantified(quantifier, decls, body),
            span,
        )))
    }

    /// The operand of `can`, `must` or `force`: one future operator over state formulas.
    fn branching(&mut self, keyword: &'static str, operand: &'a ast::Expr) -> Res<Expr> {
        let path = self.formula(operand)?;
        let is_game = keyword == "force";
        let states = match &*path.kind {
            ExprKind::Temporal(TemporalOp::Always | TemporalOp::Eventually, state)
            | ExprKind::Within(_, state) => vec![state],
            ExprKind::Temporal(TemporalOp::After, state) if !is_game => vec![state],
            ExprKind::TemporalBinary(
                TemporalBinaryOp::Until | TemporalBinaryOp::Releases,
                a,
                b,
            ) if !is_game => vec![a, b],
            _ => {
                let operators = if is_game {
                    "`eventually` or `always`"
                } else {
                    "`eventually`, `always`, `after`, `until` or `releases`"
                };
                let example = if is_game {
                    "`force[mine] eventually won`".into()
                } else {
                    format!("`{keyword} eventually p` or `{keyword} (p until q)`")
                };
                let error = Diagnostic::error(
                    operand.span,
                    format!("`{keyword}` must be followed by {operators}"),
                );
                return Err(self.fail(error.with_help(format!("write, for example, {example}"))));
            }
        };
        self.later
            .state_formulas
            .extend(states.into_iter().map(|state| (keyword, state.clone())));
        Ok(path)
    }

    /// The transition's place among the routines, and in the model.
    pub(super) fn transition_named(&mut self, name: &Name) -> Res<(usize, TransitionId)> {
        let entity = self.one_named(name, "transition", |this, entity| {
            this.transition(entity).is_some()
        })?;
        let Entity::Routine(routine) = entity else {
            return Err(Reported);
        };
        Ok((routine, self.transition(entity).ok_or(Reported)?))
    }

    /// What follows `enabled` or `taken`.
    fn event(
        &mut self,
        name: &Name,
        args: Option<&'a [ast::Expr]>,
        span: Span,
    ) -> Res<(TransitionId, Option<Vec<Expr>>)> {
        let (routine, id) = self.transition_named(name)?;
        let Some(args) = args else {
            return Ok((id, None));
        };
        let signature = self.signature(routine).unwrap_or_else(|| {
            Err(self.error(span, "a transition's parameters cannot depend on it"))
        })?;
        let params = &signature.callable.params;
        if args.len() != params.len() {
            return Err(self.wrong_count(
                &name.text,
                Some(self.model[id].span),
                params.len(),
                args.len(),
                span,
            ));
        }
        let args = all(args.iter().zip_eq(params).map(|(arg, param)| {
            let arg = self.operand(arg)?;
            let arg = self
                .fitted(&arg, param)
                .ok_or_else(|| self.misfit_argument(&name.text, &arg, param))?;
            Ok(self.argument_value(&arg, param)?.expr)
        }))?;
        Ok((id, Some(args)))
    }
}
