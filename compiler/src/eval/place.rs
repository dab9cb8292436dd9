//! The places that a formula writes: variables, cells and elements that it primes directly.

use itertools::Itertools;

use super::atoms::Id;
use super::env::{At, Env};
use super::logic::if_known;
use super::rel::Rel;
use super::traits::Traits;
use super::{Eval, Evaluator, Stop};
use crate::model::{BinaryOp, Expr, ExprKind, Stored};

/// The rows of a variable that begin with one atom from each index, and then with one of the
/// elements if any are given.
#[derive(Clone, PartialEq)]
pub struct Place {
    pub variable: Stored,
    pub indices: Vec<Rel>,
    pub elements: Option<Rel>,
    /// False if an index is not known yet, so that less than this may be written.
    pub is_exact: bool,
}

impl Place {
    pub fn whole(variable: Stored) -> Self {
        Self {
            variable,
            indices: Vec::new(),
            elements: None,
            is_exact: true,
        }
    }

    /// Whether some row that begins with `prefix` may lie in this place.
    pub fn overlaps(&self, prefix: &[Id]) -> bool {
        self.indices
            .iter()
            .zip(prefix)
            .all(|(index, &atom)| index.contains(&[atom]))
    }

    pub fn covers(&self, row: &[Id]) -> bool {
        self.overlaps(row)
            && self
                .elements
                .as_ref()
                .is_none_or(|elements| elements.contains(&row[self.indices.len()..]))
    }

    /// Each list of one atom from each index.
    pub fn prefixes(&self) -> impl Iterator<Item = Vec<Id>> {
        self.indices
            .iter()
            .map(|index| index.cells().iter().copied())
            .multi_cartesian_product()
    }
}

/// Which occurrences of a name are places.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// The primed ones, as in a transition.
    Next,
    /// The bare ones, as in `init`.
    First,
}

impl<'m> Evaluator<'m> {
    pub(super) fn looks_at_next(&self, expr: &'m Expr, env: &Env<'m>) -> bool {
        self.traits(expr, env).contains(Traits::NEXT)
    }

    /// The stored name that `expr` is, after substitution.
    fn stored_name(&self, expr: &'m Expr, env: &Env<'m>) -> Option<Stored> {
        match *expr.kind {
            ExprKind::Stored(stored) => self.definition(stored).is_none().then_some(stored),
            _ => self
                .unfold_name(expr, env)
                .and_then(|(inner, env)| self.stored_name(inner, &env)),
        }
    }

    /// The place that `expr` is, if it is one.
    pub(super) fn place(
        &self,
        expr: &'m Expr,
        target: Target,
        at: At<'_, 'm>,
    ) -> Eval<Option<Place>> {
        Ok(match (&*expr.kind, target) {
            (ExprKind::Prime(inner), Target::Next) => self
                .stored_name(inner, at.env)
                .filter(|&stored| self.model.is_variable(stored))
                .map(Place::whole),
            (ExprKind::Stored(_), Target::First) => {
                self.stored_name(expr, at.env).map(Place::whole)
            }
            (ExprKind::Binary(BinaryOp::Join, index, rest), _) if index.arity == 1 => {
                let Some(mut place) = self.nested(expr.span, || self.place(rest, target, at))?
                else {
                    return Ok(None);
                };
                match if_known(self.value(index, at))? {
                    Some(index) if place.is_exact => place.indices.push(index),
                    _ => place.is_exact = false,
                }
                Some(place)
            }
            (ExprKind::Local(_) | ExprKind::Let(..), _) => match self.unfold_name(expr, at.env) {
                Some((inner, env)) => {
                    self.nested(expr.span, || self.place(inner, target, at.with(&env)))?
                }
                None => None,
            },
            _ => None,
        })
    }

    /// For `element in container`: those elements of the container, if it is a place.
    pub(super) fn element_place(
        &self,
        element: &'m Expr,
        container: &'m Expr,
        target: Target,
        at: At<'_, 'm>,
    ) -> Eval<Option<Place>> {
        let Some(place) = self
            .place(container, target, at)?
            .filter(|place| place.is_exact)
        else {
            return Ok(None);
        };
        Ok(if_known(self.value(element, at))?.map(|elements| Place {
            elements: Some(elements),
            ..place
        }))
    }

    /// Adds every place that `expr` primes directly, whichever way it comes out.
    pub(super) fn primed_places(
        &self,
        expr: &'m Expr,
        at: At<'_, 'm>,
        places: &mut Vec<Place>,
    ) -> Eval<()> {
        if !self.looks_at_next(expr, at.env) {
            return Ok(());
        }
        let found = match &*expr.kind {
            ExprKind::In(element, container) => {
                self.element_place(element, container, Target::Next, at)?
            }
            _ => self.place(expr, Target::Next, at)?,
        };
        if let Some(place) = found {
            places.push(place);
            return match &*expr.kind {
                ExprKind::In(element, _) => self.primed_places(element, at, places),
                _ => Ok(()),
            };
        }
        let mut add =
            |expr, at: At<'_, 'm>| super::with_stack(|| self.primed_places(expr, at, places));
        match &*expr.kind {
            ExprKind::Prime(_)
            | ExprKind::Temporal(..)
            | ExprKind::TemporalBinary(..)
            | ExprKind::Within(..) => Ok(()),
            ExprKind::Implies(_, then) => add(then, at),
            ExprKind::IfElse(_, then, otherwise) if expr.is_formula() => {
                add(then, at).and_then(|()| add(otherwise, at))
            }
            ExprKind::Call(_, args) if !expr.is_formula() => {
                args.iter().try_for_each(|arg| add(arg, at))
            }
            ExprKind::Quantified(_, decls, body)
            | ExprKind::Comprehension(decls, body)
            | ExprKind::Sum(decls, body) => {
                decls
                    .iter()
                    .flat_map(|decl| decl.bound.shape.exprs())
                    .try_for_each(|bound| add(bound, at))?;
                match self.for_each(decls, None, at, |at| add(body, at)) {
                    // The bound names stay unknown, and so do the indices that use them.
                    Err(Stop::Open) => add(body, at),
                    result => result,
                }
            }
            _ => match self.expand(expr, at.env) {
                Some((inner, env)) => self.nested(expr.span, || add(inner, at.with(&env))),
                None => expr
                    .kind
                    .operands()
                    .into_iter()
                    .try_for_each(|operand| add(operand, at)),
            },
        }
    }

    /// As [`Self::unfold`], and transitions called as formulas too.
    pub(super) fn expand(&self, expr: &'m Expr, env: &Env<'m>) -> Option<(&'m Expr, Env<'m>)> {
        match &*expr.kind {
            ExprKind::Step(id, args) => {
                let transition = &self.model.transitions[id.index()];
                Some((
                    &transition.body,
                    self.substitute(&transition.params, args, env),
                ))
            }
            _ => self.unfold(expr, env),
        }
    }
}
