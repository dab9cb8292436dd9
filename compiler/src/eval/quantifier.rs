//! Quantifiers, comprehensions and sums: running through the values of declared names.

use std::ops::ControlFlow::{self, Break, Continue};

use super::atoms::Id;
use super::domain::{Domain, Form};
use super::env::{At, names};
use super::formula::counts;
use super::logic::Judged;
use super::number::fitting;
use super::region::Region;
use super::rel::Rel;
use super::{Eval, Evaluator, Limit, Stop};
use crate::Span;
use crate::model::{Decl, Expr, ExprKind, LocalId, Mult, Quantifier};

/// A domain of at most this many atoms is not worth narrowing.
const NARROW_ABOVE: u128 = 16;

/// Gets each binding of the names, or the doubt that kept some from being made.
pub type Visitor<'a, 'm> = dyn FnMut(Eval<At<'_, 'm>>) -> Eval<ControlFlow<()>> + 'a;

/// Which bindings a walk must make.
#[derive(Clone, Copy, Default)]
pub struct Wanted<'m> {
    /// Those where this is false may be left out.
    pub guard: Option<&'m Expr>,
    /// The trace's witnesses come first, and so some bindings may come twice.
    pub hinted: bool,
}

impl<'m> Wanted<'m> {
    /// For finding a binding that decides a quantifier.
    pub fn deciding(quantifier: Quantifier, body: &'m Expr) -> Self {
        let guard = match (quantifier, &*body.kind) {
            (Quantifier::All, ExprKind::Implies(condition, _)) => Some(condition),
            (Quantifier::All, _) => None,
            _ => Some(body),
        };
        Self {
            guard,
            hinted: !matches!(quantifier, Quantifier::One | Quantifier::Lone),
        }
    }
}

/// One declaration of a walk, and those after it.
struct Level<'a, 'm> {
    decl: &'m Decl,
    rest: &'m [Decl],
    domain: &'a Domain,
    wanted: Wanted<'m>,
}

impl<'m> Evaluator<'m> {
    pub(super) fn each(
        &self,
        decls: &'m [Decl],
        wanted: Wanted<'m>,
        at: At<'_, 'm>,
        visit: &mut Visitor<'_, 'm>,
    ) -> Eval<ControlFlow<()>> {
        let Some((decl, rest)) = decls.split_first() else {
            return visit(Ok(at));
        };
        match self.domain(&decl.bound, at) {
            Ok(domain) => self.each_name(
                &Level {
                    decl,
                    rest,
                    domain: &domain,
                    wanted,
                },
                0,
                at,
                visit,
            ),
            Err(stop) if stop.is_doubt() => visit(Err(stop)),
            Err(stop) => Err(stop),
        }
    }

    /// Visits every binding; a doubt ends the walk.
    pub(super) fn for_each(
        &self,
        decls: &'m [Decl],
        guard: Option<&'m Expr>,
        at: At<'_, 'm>,
        mut visit: impl FnMut(At<'_, 'm>) -> Eval<()>,
    ) -> Eval<()> {
        self.each(
            decls,
            Wanted {
                guard,
                hinted: false,
            },
            at,
            &mut |at| visit(at?).map(Continue),
        )
        .map(drop)
    }

    fn each_name(
        &self,
        level: &Level<'_, 'm>,
        position: usize,
        at: At<'_, 'm>,
        visit: &mut Visitor<'_, 'm>,
    ) -> Eval<ControlFlow<()>> {
        let Level {
            decl,
            rest,
            domain,
            wanted,
        } = *level;
        let Some(&name) = decl.names.get(position) else {
            return super::with_stack(|| self.each(rest, wanted, at, visit));
        };
        let span = decl.bound.span;
        let earlier = if decl.disjoint {
            &decl.names[..position]
        } else {
            &[]
        };
        let earlier: Vec<Rel> = earlier
            .iter()
            .map(|&other| self.local(other, at))
            .collect::<Eval<_>>()?;
        let mut try_all = |values: &mut dyn Iterator<Item = Rel>| {
            for value in values.filter(|value| !earlier.iter().any(|other| other.meets(value))) {
                self.tick(1)?;
                if self
                    .each_name(
                        level,
                        position + 1,
                        at.with(&self.bind(at.env, name, value)),
                        visit,
                    )?
                    .is_break()
                {
                    return Ok(Break(()));
                }
            }
            Ok(Continue(()))
        };
        let hints = if wanted.hinted {
            self.hints.borrow().get(&name).cloned()
        } else {
            None
        };
        if let Some(hints) = hints
            && try_all(
                &mut hints
                    .into_iter()
                    .filter(|hint| domain.admits(&self.atoms, hint)),
            )?
            .is_break()
        {
            return Ok(Break(()));
        }
        let result = if domain.mult == Mult::One && matches!(domain.form, Form::Flat) {
            self.candidates(level, position, at)
                .and_then(|rows| try_all(&mut rows.rows().map(Rel::row)))
        } else if self.can_search(domain.most()) {
            self.search(span, Limit::Relations, || {
                try_all(&mut self.values(domain, span)?)
            })
        } else {
            Err(Stop::Unchecked(span, Limit::Relations))
        };
        match result {
            Err(stop) if stop.is_doubt() => visit(Err(stop)),
            _ => result,
        }
    }

    /// The rows to try for one name: where the guard says `name = e` or `name in e`, only those of `e`.
    fn candidates(&self, level: &Level<'_, 'm>, position: usize, at: At<'_, 'm>) -> Eval<Rel> {
        let (rows, span) = (&level.domain.rows, level.decl.bound.span);
        let name = level.decl.names[position];
        let is_name = |expr: &Expr| matches!(*expr.kind, ExprKind::Local(local) if local == name);
        let unbound = level.decl.names[position..]
            .iter()
            .copied()
            .chain(names(level.rest));
        let is_ready = |expr| {
            !unbound
                .clone()
                .any(|name: LocalId| self.info(expr).free.contains(&name))
        };
        let mut parts = Vec::from_iter(level.wanted.guard.filter(|_| rows.most() > NARROW_ABOVE));
        while let Some(part) = parts.pop() {
            let limit = match &*part.kind {
                ExprKind::And(inner) => {
                    parts.extend(inner.iter().rev());
                    continue;
                }
                ExprKind::Equal(left, right) | ExprKind::In(left, right) if is_name(left) => right,
                ExprKind::Equal(left, right) if is_name(right) => left,
                _ => continue,
            };
            if is_ready(limit)
                && let Ok(limit) = self.region(limit, at)
            {
                return self.list(&Region::Intersection(Box::new([limit, rows.clone()])), span);
            }
        }
        self.list(rows, span)
    }

    pub(super) fn quantified(
        &self,
        quantifier: Quantifier,
        decls: &'m [Decl],
        body: &'m Expr,
        at: At<'_, 'm>,
    ) -> Eval<bool> {
        let wanted = Wanted::deciding(quantifier, body);
        let sought = quantifier != Quantifier::All;
        // Whether at least one, and at least two, bindings are of the sort sought.
        let (mut one, mut two) = (Judged::FALSE, Judged::FALSE);
        let _ = self.each(decls, wanted, at, &mut |at| {
            let found = self.judge(|| Ok(self.holds(body, at?)? == sought))?;
            if !wanted.hinted {
                two = two.or(if at.is_ok() { one.and(found) } else { found });
            }
            one = one.or(found);
            Ok(if (if wanted.hinted { one } else { two }).is_surely(true) {
                Break(())
            } else {
                Continue(())
            })
        })?;
        self.accept(match quantifier {
            Quantifier::All => one.negated_if(true),
            Quantifier::No | Quantifier::Some => one.negated_if(counts(quantifier, 0)),
            Quantifier::Lone => two.negated_if(true),
            Quantifier::One => one.and(two.negated_if(true)),
        })
    }

    pub(super) fn comprehension(
        &self,
        whole: &Expr,
        decls: &'m [Decl],
        body: &'m Expr,
        at: At<'_, 'm>,
    ) -> Eval<Rel> {
        let mut cells: Vec<Id> = Vec::new();
        self.for_each(decls, Some(body), at, |at| {
            if self.holds(body, at)? {
                for name in names(decls) {
                    cells.extend(self.local(name, at)?.cells());
                }
            }
            self.check_size(cells.len() as u128, whole.span)
        })?;
        Ok(Rel::new(whole.arity.into(), cells))
    }

    pub(super) fn sum(
        &self,
        span: Span,
        decls: &'m [Decl],
        body: &'m Expr,
        at: At<'_, 'm>,
    ) -> Eval<i128> {
        let mut sum: i128 = 0;
        self.for_each(decls, None, at, |at| {
            sum = fitting(sum.checked_add(self.number(body, at)?.unwrap_or(0)), span)?;
            Ok(())
        })?;
        Ok(sum)
    }

    /// Whether each argument lies in its parameter's bound.
    pub(super) fn fit_params(
        &self,
        params: &'m [Decl],
        args: &[Rel],
        at: At<'_, 'm>,
    ) -> Eval<bool> {
        let env = self.bind_params(params, args);
        let mut rest = args;
        for decl in params {
            let domain = self.domain(&decl.bound, at.with(&env))?;
            let (own, later) = rest.split_at(decl.names.len());
            let overlaps =
                |(index, arg): (usize, &Rel)| own[..index].iter().any(|other| other.meets(arg));
            if !own.iter().all(|arg| domain.admits(&self.atoms, arg))
                || (decl.disjoint && own.iter().enumerate().any(overlaps))
            {
                return Ok(false);
            }
            rest = later;
        }
        Ok(true)
    }
}
