//! Operands, and the quantifiers and `let`s that bind names in them.

use super::{Builder, Built, Pair, child, first_part, has, part};
use crate::ast::{Expr, ExprKind, Quantifier, UnaryOp};
use crate::parser::Rule;

impl Builder<'_> {
    pub(super) fn operand(&self, pair: &Pair) -> Built<Expr> {
        let kind = match pair.as_rule() {
            Rule::parenthesised => return self.inner_expr(pair),
            Rule::block => return self.block(pair),
            Rule::name | Rule::DISJ => ExprKind::Name(self.name(pair)),
            Rule::at => ExprKind::At(self.name(&part(pair, Rule::name))),
            Rule::number => ExprKind::Number(self.number(pair)?),
            Rule::negative => ExprKind::Number(-self.number(&part(pair, Rule::number))?),
            Rule::string => ExprKind::String(self.string(pair)?),
            Rule::picture => ExprKind::String(self.picture(pair)?),
            Rule::sum_call => ExprKind::Unary(UnaryOp::Sum, Box::new(self.inner_expr(pair)?)),
            Rule::comprehension => self.comprehension(pair)?,
            Rule::list => self.list(pair)?,
            Rule::transition_test => {
                let name = self.name(&part(pair, Rule::name));
                let args = child(pair, Rule::arguments)
                    .map(|args| self.exprs(&args))
                    .transpose()?;
                if has(pair, Rule::ENABLED) {
                    ExprKind::Enabled(name, args)
                } else {
                    ExprKind::Taken(name, args)
                }
            }
            other => unreachable!("{other:?} is not an operand"),
        };
        Ok(Expr {
            kind,
            span: self.span(pair),
        })
    }

    pub(super) fn block(&self, pair: &Pair) -> Built<Expr> {
        let mut parts = self.exprs(pair)?;
        let kind = match child(pair, Rule::members) {
            None => ExprKind::Block(parts),
            Some(members) => {
                self.spec_only(pair, "sets written with commas").map_err(|error| {
                    error.help("write a union as `a + b`; formulas in a block need nothing between them")
                })?;
                parts.extend(self.exprs(&members)?);
                ExprKind::Set(parts)
            }
        };
        Ok(Expr {
            kind,
            span: self.span(pair),
        })
    }

    fn comprehension(&self, pair: &Pair) -> Built<ExprKind> {
        let body = match (child(pair, Rule::expr), child(pair, Rule::block)) {
            (Some(body), _) => self.expr(body)?,
            (_, Some(body)) => self.block(&body)?,
            _ => Expr {
                kind: ExprKind::Block(Vec::new()),
                span: self.span(pair),
            },
        };
        Ok(ExprKind::Comprehension(
            self.declarations(pair)?,
            Box::new(body),
        ))
    }

    fn list(&self, pair: &Pair) -> Built<ExprKind> {
        self.spec_only(pair, "lists in brackets")?;
        let mut elements = self.exprs(pair)?;
        for element in &mut elements {
            if matches!(&element.kind, ExprKind::Name(name) if name.text == "_") {
                element.kind = ExprKind::Blank;
            }
        }
        Ok(ExprKind::List(elements))
    }

    pub(super) fn bind(&self, binder: &Pair, body: Expr) -> Built<ExprKind> {
        let quantifier = match first_part(binder).as_rule() {
            Rule::LET => return Ok(ExprKind::Let(self.bindings(binder)?, Box::new(body))),
            Rule::ALL => Quantifier::All,
            Rule::NO => Quantifier::No,
            Rule::SOME => Quantifier::Some,
            Rule::LONE => Quantifier::Lone,
            Rule::ONE => Quantifier::One,
            _ => Quantifier::Sum,
        };
        Ok(ExprKind::Quantified(
            quantifier,
            self.declarations(binder)?,
            Box::new(body),
        ))
    }
}
