//! `[a, b]`: a sequence, or the entries of a matrix, as the type that is wanted decides.

use std::rc::Rc;

use invar_grammar::ast::{self, ExprKind as Syntax, Name};
use itertools::Itertools;

use super::Resolver;
use super::report::{Res, all};
use super::term::{Meaning, Reading, Term};
use super::typed::{Traits, Typed, combine, unary, union_of};
use super::types::{Basic, Type};
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{BinaryOp, Expr, ExprKind, SigId};

fn items(expr: &ast::Expr) -> Option<&[ast::Expr]> {
    if let Syntax::List(parts) = &expr.kind {
        Some(parts)
    } else {
        None
    }
}

/// The relation from the indices of nested lists of these sizes to their entries.
fn indexed(sizes: &[u32], entries: &[Option<Expr>], arity: u8, span: Span) -> Expr {
    let Some((&size, inner)) = sizes.split_first() else {
        return entries[0]
            .clone()
            .unwrap_or_else(|| Expr::new(ExprKind::None, span, arity));
    };
    let parts = (0..)
        .zip(entries.chunks((entries.len() / size.max(1) as usize).max(1)))
        .map(|(index, part)| {
            combine(
                BinaryOp::Product,
                unary(ExprKind::Int(index), span),
                indexed(inner, part, arity, span),
                span,
            )
        });
    union_of(parts, arity + sizes.len() as u8, span)
}

impl<'a> Resolver<'a> {
    pub(super) fn list(&mut self, parts: &'a [ast::Expr], span: Span) -> Res<Term> {
        let (sizes, written) = self.grid(parts)?;
        let values = all(written.iter().map(|entry| {
            if entry.kind == Syntax::Blank {
                return Ok(None);
            }
            let term = self.operand(entry)?;
            self.as_relation(&self.truth_value(term)).map(Some)
        }))?;
        let present = || values.iter().flatten();
        let mut element = self.common_type(
            present().map(|it| (it.span(), &it.ty)),
            "the entries of this literal",
            span,
        )?;
        if values.iter().all(Option::is_none) && !values.is_empty() {
            element = Type::of(&[Basic::UNIV]);
        }
        if sizes.len() + usize::from(element.arity()) > super::types::MAX_ARITY.into() {
            return Err(self.too_wide(span));
        }
        let entry = present()
            .map(|it| it.traits.clone())
            .reduce(|a, b| a.either(&b))
            .unwrap_or(Traits::single());
        let entries = values
            .iter()
            .map(|value| Some(value.as_ref()?.expr.clone()))
            .collect_vec();
        let keyed = |keys: &Type, optional: bool| {
            let ty = self.types.product(keys, &element);
            let traits = Traits {
                key: keys.arity() + entry.key,
                width: entry.width.clone(),
                ..Traits::plural(ty.arity())
            };
            (ty, traits.optional(optional || entry.optional))
        };
        let (is_flat, has_blanks) = (sizes.len() == 1, entries.iter().any(Option::is_none));
        let mut readings = Vec::new();
        for sig in SigId::all(&self.model).filter(|&sig| self.dimensions(sig) == Some(sizes.len()))
        {
            let Some(basic) = self.sigs[sig.index()].basic else {
                continue;
            };
            let (ty, traits) = keyed(&Type::of(&[basic]), has_blanks);
            let kind = ExprKind::MatrixLiteral {
                sig,
                sizes: sizes.clone(),
                entries: entries.clone(),
            };
            readings.push((
                Typed::new(kind, span, ty, traits),
                2 * u32::from(is_flat) + u32::from(!self.may_have_sizes(sig, &sizes)),
            ));
        }
        if !has_blanks || readings.is_empty() {
            let (ty, traits) = keyed(&Type::of(&vec![Basic::INT; sizes.len()]), true);
            let expr = Expr {
                span,
                ..indexed(&sizes, &entries, element.arity(), span)
            };
            readings.push((
                Typed {
                    expr,
                    ty,
                    traits,
                    weight: 0,
                },
                2 * u32::from(!is_flat),
            ));
        }
        let reading = |(value, penalty)| Reading {
            meaning: Meaning::Value(self.done(value)),
            entity: None,
            penalty,
            is_library: false,
        };
        Ok(self.choice(
            Rc::new(Name {
                text: "[…]".into(),
                span,
            }),
            readings.into_iter().map(reading).collect(),
            span,
        ))
    }

    /// False if the matrix is declared with other sizes, written as plain numbers.
    fn may_have_sizes(&self, sig: SigId, sizes: &[u32]) -> bool {
        let super::entities::Ancestry::Matrix(ast::Shape::Sizes(declared)) =
            self.sigs[sig.index()].ancestry
        else {
            return true;
        };
        declared.iter().zip(sizes).all(
            |(declared, &size)| !matches!(declared.kind, Syntax::Number(n) if n != size.into()),
        )
    }

    /// The length at each depth, and the innermost entries in order.
    fn grid(&mut self, parts: &'a [ast::Expr]) -> Res<(Vec<u32>, Vec<&'a ast::Expr>)> {
        let (mut sizes, mut level) = (vec![parts.len() as u32], parts.iter().collect_vec());
        loop {
            let length = |expr: &ast::Expr| items(expr).map(<[_]>::len);
            let Some(&first) = level.first() else {
                return Ok((sizes, level));
            };
            if let Some(odd) = level.iter().find(|it| length(it) != length(first)) {
                let label = |expr| {
                    length(expr).map_or("this is one entry".into(), |n| {
                        format!("this has {n} {}", if n == 1 { "entry" } else { "entries" })
                    })
                };
                let error =
                    Diagnostic::error(odd.span, "the rows of this literal differ in length");
                return Err(self.fail(
                    error
                        .with_label(first.span, label(first))
                        .with_label(odd.span, label(odd)),
                ));
            }
            let Some(size) = length(first) else {
                return Ok((sizes, level));
            };
            sizes.push(size as u32);
            level = level.into_iter().filter_map(items).flatten().collect();
        }
    }
}
