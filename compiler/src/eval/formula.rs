//! The truth of formulas.

use itertools::Itertools;

use super::atoms::Id;
use super::env::At;
use super::rel::Rel;
use super::{Eval, Evaluator, Stop};
use crate::model::{Expr, ExprKind, Quantifier, Stored};

/// Whether `no`, `some`, `lone` or `one` holds of this many.
pub fn counts(quantifier: Quantifier, count: usize) -> bool {
    match quantifier {
        Quantifier::All => true,
        Quantifier::No => count == 0,
        Quantifier::Some => count > 0,
        Quantifier::Lone => count <= 1,
        Quantifier::One => count == 1,
    }
}

impl<'m> Evaluator<'m> {
    pub(super) fn holds(&self, expr: &'m Expr, at: At<'_, 'm>) -> Eval<bool> {
        self.tick(1)?;
        super::with_stack(|| self.decide(expr, at))
    }

    fn decide(&self, expr: &'m Expr, at: At<'_, 'm>) -> Eval<bool> {
        use ExprKind::*;
        let cached = |decide: &dyn Fn() -> Eval<bool>| {
            Ok(!self
                .cached(expr, at, || decide().map(Rel::truth))?
                .is_empty())
        };
        let compare = |left, right| Ok(self.number(left, at)?.zip(self.number(right, at)?));
        match &*expr.kind {
            Stored(_) | Local(_) | Let(..) | Call(..) | Prime(_) => {
                Ok(!self.value(expr, at)?.is_empty())
            }
            Bool(value) => Ok(*value),
            Holds(set) => Ok(self.value(set, at)?.contains(&[Id::bool(true)])),
            Not(inner) => Ok(!self.holds(inner, at)?),
            And(parts) => self.all(parts, |part| self.holds(part, at)),
            Or(parts) => self.any(parts, |part| self.holds(part, at)),
            Implies(condition, then) => self
                .any([(condition, false), (then, true)], |(part, wanted)| {
                    Ok(self.holds(part, at)? == wanted)
                }),
            Iff(left, right) => Ok(self.holds(left, at)? == self.holds(right, at)?),
            IfElse(condition, then, otherwise) => match self.holds(condition, at) {
                Ok(truth) => self.holds(if truth { then } else { otherwise }, at),
                // Inside a call, taking both branches could recurse without end.
                Err(Stop::Open)
                    if self.call_depth.get() == 0 && self.substitution_depth.get() < 8 =>
                {
                    let truth = self.holds(then, at)?;
                    if truth == self.holds(otherwise, at)? {
                        Ok(truth)
                    } else {
                        Err(Stop::Open)
                    }
                }
                Err(stop) => Err(stop),
            },
            Equal(left, right) => Ok(self.value(left, at)? == self.value(right, at)?),
            In(left, right) => {
                let left = self.value(left, at)?;
                if left.is_empty() {
                    return Ok(true);
                }
                let right = self.region(right, at)?;
                Ok(left.rows().all(|row| right.contains(&self.atoms, row)))
            }
            Conforms(value, bound) => Ok(self
                .domain(bound, at)?
                .admits(&self.atoms, &self.value(value, at)?)),
            Less(left, right) => {
                Ok(compare(left, right)?.is_some_and(|(left, right)| left < right))
            }
            LessOrEqual(left, right) => {
                Ok(compare(left, right)?.is_some_and(|(left, right)| left <= right))
            }
            Size(quantifier, inner) => {
                let region = self.region(inner, at)?;
                let size = match region.size() {
                    Some(size) => size.min(2) as usize,
                    Option::None => self.list(&region, inner.span)?.len(),
                };
                Ok(counts(*quantifier, size))
            }
            Quantified(quantifier, decls, body) => {
                cached(&|| self.quantified(*quantifier, decls, body, at))
            }
            Disjoint(parts) => {
                let parts: Vec<Rel> = parts
                    .iter()
                    .map(|part| self.value(part, at))
                    .collect::<Eval<_>>()?;
                Ok(parts.iter().flat_map(Rel::rows).all_unique())
            }
            TotalOrder {
                elements,
                first,
                next,
            } => {
                let (set, first, next) = (
                    self.value(elements, at)?,
                    self.value(first, at)?,
                    self.value(next, at)?,
                );
                let order = chain(&first, &next, set.len());
                Ok(Rel::set(order.clone()) == set
                    && order_relations(&order) == [first, next]
                    && self
                        .declared_order(elements, at)?
                        .is_none_or(|declared| declared == order))
            }
            Temporal(op, inner) => self.temporal(expr, *op, inner, at),
            TemporalBinary(op, left, right) => self.temporal_binary(expr, *op, left, right, at),
            Within(moves, goal) => self.within(moves, goal, at),
            Can(_) | Must(_) | Force { .. } => self.branching(expr, at),
            Enabled(transition, args) => cached(&|| {
                let args = args
                    .as_ref()
                    .map(|args| self.values_of(args, at))
                    .transpose()?;
                self.is_enabled(
                    expr.span,
                    *transition,
                    args.as_deref(),
                    at.path.state(at.time)?,
                )
            }),
            Deadlock => cached(&|| self.is_deadlock(expr.span, at.path.state(at.time)?)),
            Taken(transition, args) => self.is_taken(*transition, args.as_deref(), at),
            Step(transition, args) => self.called_step(expr, *transition, args, at),
            other => unreachable!("{other:?} is not a formula"),
        }
    }

    /// The only order that `elements` may have, if it is an enum.
    pub(super) fn declared_order(&self, elements: &Expr, at: At<'_, 'm>) -> Eval<Option<Vec<Id>>> {
        match *elements.kind {
            ExprKind::Stored(Stored::Sig(sig)) if self.model[sig].is_enum => {
                let atoms = |&child| Ok(self.read(Stored::Sig(child), at)?.cells().to_vec());
                self.children[sig.index()]
                    .iter()
                    .map(atoms)
                    .flatten_ok()
                    .collect::<Eval<_>>()
                    .map(Some)
            }
            _ => Ok(None),
        }
    }

    pub(super) fn values_of(&self, exprs: &'m [Expr], at: At<'_, 'm>) -> Eval<Vec<Rel>> {
        exprs.iter().map(|expr| self.value(expr, at)).collect()
    }
}

/// The atoms met by following `next` from `first`, for as long as there is exactly one, up to `limit`.
pub fn chain(first: &Rel, next: &Rel, limit: usize) -> Vec<Id> {
    let single = |rel: &Rel| {
        if let Rel::One(atom) = rel {
            Some(*atom)
        } else {
            None
        }
    };
    std::iter::successors(single(first), |&atom| single(&next.after(&[atom])))
        .take(limit)
        .collect()
}

/// The first atom of an order, and its successor relation.
pub fn order_relations(order: &[Id]) -> [Rel; 2] {
    [
        Rel::set(order.first().copied()),
        Rel::new(2, order.windows(2).flatten().copied().collect()),
    ]
}
