//! Relations that may be too large to list, such as `bits[32]`, but can be asked for a member.

use std::rc::Rc;

use itertools::Itertools;

use super::atoms::{Atoms, Id};
use super::domain::Domain;
use super::env::{At, Env};
use super::rel::Rel;
use super::traits::Traits;
use super::{Eval, Evaluator};
use crate::Span;
use crate::model::{BinaryOp, Expr, ExprKind, RecordId};

#[derive(Clone)]
pub enum Region {
    Listed(Rel),
    /// Both ends are included; `i128::MAX` stands for no end.
    Interval(i128, i128),
    Records(RecordId, Vec<Rc<Domain>>),
    /// With the arity of the left side.
    Product(Box<[Region; 2]>, usize),
    Union(Box<[Region; 2]>),
    Intersection(Box<[Region; 2]>),
    Difference(Box<[Region; 2]>),
}

impl Region {
    pub fn contains(&self, atoms: &Atoms, row: &[Id]) -> bool {
        super::with_stack(|| match self {
            Region::Listed(rel) => rel.contains(row),
            Region::Interval(low, high) => atoms
                .as_number(row[0])
                .is_some_and(|value| (low..=high).contains(&&value)),
            Region::Records(record, domains) => {
                atoms.fields(row[0], *record).is_some_and(|fields| {
                    fields.len() == domains.len()
                        && domains
                            .iter()
                            .zip(&*fields)
                            .all(|(domain, field)| domain.admits(atoms, field))
                })
            }
            Region::Product(sides, split) => {
                sides[0].contains(atoms, &row[..*split]) && sides[1].contains(atoms, &row[*split..])
            }
            Region::Union(sides) => sides.iter().any(|side| side.contains(atoms, row)),
            Region::Intersection(sides) => sides.iter().all(|side| side.contains(atoms, row)),
            Region::Difference(sides) => {
                sides[0].contains(atoms, row) && !sides[1].contains(atoms, row)
            }
        })
    }

    /// No fewer than the number of rows.
    pub fn most(&self) -> u128 {
        super::with_stack(|| match self {
            Region::Listed(rel) => rel.len() as u128,
            Region::Interval(low, high) if low > high => 0,
            Region::Interval(low, high) => high.abs_diff(*low).saturating_add(1),
            Region::Records(_, domains) => {
                domains.iter().map(|domain| domain.most()).product::<f64>() as u128
            }
            Region::Product(sides, _) => sides[0].most().saturating_mul(sides[1].most()),
            Region::Union(sides) => sides[0].most().saturating_add(sides[1].most()),
            Region::Intersection(sides) => sides[0].most().min(sides[1].most()),
            Region::Difference(sides) => sides[0].most(),
        })
    }

    /// The number of rows, if it is known without listing them.
    pub fn size(&self) -> Option<u128> {
        match self {
            Region::Listed(_) | Region::Interval(..) => Some(self.most()),
            Region::Product(sides, _) => Some(sides[0].size()?.saturating_mul(sides[1].size()?)),
            _ => None,
        }
    }
}

impl<'m> Evaluator<'m> {
    /// `expr` as a region, which lists only the parts that are not wide.
    pub(super) fn region(&self, expr: &'m Expr, at: At<'_, 'm>) -> Eval<Region> {
        if self.traits(expr, at.env).contains(Traits::WIDE) {
            super::with_stack(|| self.wide_region(expr, at))
        } else {
            self.value(expr, at).map(Region::Listed)
        }
    }

    pub(super) fn wide_region(&self, expr: &'m Expr, at: At<'_, 'm>) -> Eval<Region> {
        use BinaryOp::{Difference, Intersection, Product, Union};
        Ok(match &*expr.kind {
            ExprKind::Ints => self.ints(),
            ExprKind::Range(low, high) => {
                let high = high
                    .as_ref()
                    .map_or(Ok(Some(i128::MAX)), |high| self.number(high, at))?;
                self.number(low, at)?
                    .zip(high)
                    .map_or(Region::Listed(Rel::Empty), |(low, high)| {
                        Region::Interval(low, high)
                    })
            }
            ExprKind::Words(width) => Region::Interval(0, (1 << self.word_width(width, at)?) - 1),
            ExprKind::Records(record) => {
                let fields = self.model.records[record.index()].fields.iter();
                let domains =
                    fields.map(|field| self.domain(&field.bound, at.with(&Env::default())));
                Region::Records(*record, self.nested(expr.span, || domains.collect())?)
            }
            ExprKind::Binary(op @ (Union | Intersection | Difference | Product), left, right) => {
                match (op, [self.region(left, at)?, self.region(right, at)?]) {
                    (Product, sides) => Region::Product(Box::new(sides), left.arity.into()),
                    (Union, sides) => Region::Union(Box::new(sides)),
                    (Intersection, [Region::Interval(a, b), Region::Interval(c, d)]) => {
                        Region::Interval(a.max(c), b.min(d))
                    }
                    (Intersection, sides) => Region::Intersection(Box::new(sides)),
                    (_, sides) => Region::Difference(Box::new(sides)),
                }
            }
            ExprKind::IfElse(condition, then, otherwise) => self.region(
                if self.holds(condition, at)? {
                    then
                } else {
                    otherwise
                },
                at,
            )?,
            ExprKind::Call(function, _)
                if !self
                    .function_summary(*function)
                    .traits
                    .contains(Traits::WIDE) =>
            {
                Region::Listed(self.value(expr, at)?)
            }
            _ => match self.unfold(expr, at.env) {
                Some((inner, env)) => {
                    self.nested(expr.span, || self.region(inner, at.with(&env)))?
                }
                None => Region::Listed(self.value(expr, at)?),
            },
        })
    }

    /// `Int`.
    pub(super) fn ints(&self) -> Region {
        let (least, greatest) = self.int_range();
        Region::Interval(least, greatest)
    }

    pub(super) fn list(&self, region: &Region, span: Span) -> Eval<Rel> {
        let list = |region| super::with_stack(|| self.list(region, span));
        Ok(match region {
            Region::Listed(rel) => rel.clone(),
            Region::Interval(low, high) => {
                self.reserve(region.most(), span)?;
                Rel::set((*low..=*high).map(|value| self.atoms.number(value)))
            }
            Region::Records(record, domains) => {
                self.reserve(region.most().saturating_mul(16), span)?;
                let values = |domain: &Rc<Domain>| Ok(self.values(domain, span)?.collect_vec());
                let fields: Vec<Vec<Rel>> = domains.iter().map(values).collect::<Eval<_>>()?;
                Rel::set(
                    fields
                        .into_iter()
                        .multi_cartesian_product()
                        .map(|fields| self.atoms.record(*record, fields)),
                )
            }
            Region::Product(..) if region.most() == 0 => Rel::Empty,
            Region::Product(sides, _) => {
                let (left, right) = (list(&sides[0])?, list(&sides[1])?);
                self.reserve(
                    (left.len() * right.len() * (left.arity() + right.arity())) as u128,
                    span,
                )?;
                left.product(&right)
            }
            Region::Union(sides) => list(&sides[0])?.union(&list(&sides[1])?),
            Region::Intersection(sides) => {
                let small = usize::from(sides[1].most() < sides[0].most());
                list(&sides[small])?.filter(|row| sides[1 - small].contains(&self.atoms, row))
            }
            Region::Difference(sides) => {
                list(&sides[0])?.filter(|row| !sides[1].contains(&self.atoms, row))
            }
        })
    }
}
