//! What a fact about steps says of single states.
//!
//! `always (done implies n = 0 and n' = n)` rules out a state with `done` and `n = 1` whatever follows
//! it. So a step into that state breaks the fact, even at the end of a finite path.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::typed::formula;
use crate::model::{Expr, ExprKind, Fact, FunctionId, LocalId, Model, Quantifier, TemporalOp};

/// How many parts of one fact are looked at.
const MOST_PARTS: usize = 1_000_000;

/// Adds, to a model with transitions, the state facts that its other facts imply by their form.
pub fn add_implied_facts(model: &mut Model) {
    if !model.has_transitions() {
        return;
    }
    let implied = model.facts.iter().filter_map(|fact| {
        let mut weakening = Weakening::new(model);
        let is_about_steps = |kind: &ExprKind| {
            matches!(
                kind,
                ExprKind::Prime(_)
                    | ExprKind::Step(..)
                    | ExprKind::Taken(..)
                    | ExprKind::Enabled(..)
                    | ExprKind::Deadlock
                    | ExprKind::Temporal(TemporalOp::After, _)
            )
        };
        weakening.has(&fact.body, is_about_steps).then_some(())?;
        let body = weakening.at_start(&fact.body)?;
        Some(Fact {
            body,
            ..fact.clone()
        })
    });
    model.facts.extend(implied.collect::<Vec<_>>());
}

struct Weakening<'m> {
    model: &'m Model,
    /// The names that stand for something beyond one state.
    timed_names: Vec<LocalId>,
    open: Vec<FunctionId>,
    parts: usize,
}

/// Gives the weaker form of a part, or `None` if nothing is left of it.
type Visit<'a, 'm> = &'a dyn Fn(&mut Weakening<'m>, &'m Expr) -> Option<Expr>;

impl<'m> Weakening<'m> {
    fn new(model: &'m Model) -> Self {
        Self {
            model,
            timed_names: Vec::new(),
            open: Vec::new(),
            parts: 0,
        }
    }

    /// Whether `expr` speaks of more than the values in one state.
    fn is_timed(&mut self, expr: &'m Expr) -> bool {
        use ExprKind::*;
        self.has(expr, |kind| {
            matches!(
                kind,
                Prime(_)
                    | Temporal(..)
                    | TemporalBinary(..)
                    | Within(..)
                    | Can(_)
                    | Must(_)
                    | Force { .. }
                    | Enabled(..)
                    | Taken(..)
                    | Deadlock
                    | Step(..)
            )
        })
    }

    /// Whether `expr` or a callee has such an operator, or a name for something beyond one state.
    fn has(&mut self, expr: &'m Expr, is_sought: fn(&ExprKind) -> bool) -> bool {
        use ExprKind::{Call, Local};
        let (mut pending, mut seen) = (vec![expr], FxHashSet::default());
        while let Some(expr) = pending.pop() {
            match *expr.kind {
                _ if !seen.insert(Arc::as_ptr(&expr.kind)) => continue,
                _ if is_sought(&expr.kind) => return true,
                Local(name) if self.timed_names.contains(&name) => return true,
                Call(function, _) => pending.push(&self.model[function].body),
                _ => {}
            }
            self.parts += 1;
            pending.extend(expr.kind.operands());
        }
        false
    }

    /// The `always` of state formulas that `expr` implies.
    fn at_start(&mut self, expr: &'m Expr) -> Option<Expr> {
        match &*expr.kind {
            _ if self.parts > MOST_PARTS => None,
            ExprKind::Temporal(TemporalOp::Always, inner) => {
                let inner = self
                    .at_start(inner)
                    .into_iter()
                    .chain(self.relaxed(inner, true));
                let inner = inner.reduce(|a, b| formula(ExprKind::And(vec![a, b]), expr.span))?;
                Some(formula(
                    ExprKind::Temporal(TemporalOp::Always, inner),
                    expr.span,
                ))
            }
            ExprKind::Not(inner)
                if let ExprKind::Temporal(TemporalOp::Eventually, end) = &*inner.kind =>
            {
                let kept = formula(ExprKind::Not(self.relaxed(end, false)?), expr.span);
                Some(formula(
                    ExprKind::Temporal(TemporalOp::Always, kept),
                    expr.span,
                ))
            }
            ExprKind::And(parts) => self.some_of(expr, parts, ExprKind::And, &Self::at_start),
            ExprKind::Quantified(Quantifier::All, ..) | ExprKind::Let(..) | ExprKind::Call(..) => {
                self.within_names(expr, &Self::at_start)
            }
            _ => None,
        }
    }

    /// A state formula that has the value `truth` wherever `expr` may.
    fn relaxed(&mut self, expr: &'m Expr, truth: bool) -> Option<Expr> {
        let same = |this: &mut Self, part| this.relaxed(part, truth);
        let certain = || formula(ExprKind::Bool(truth), expr.span);
        let kind = match &*expr.kind {
            _ if self.parts > MOST_PARTS => return None,
            _ if !self.is_timed(expr) => return Some(expr.clone()),
            ExprKind::And(parts) if truth => {
                return self.some_of(expr, parts, ExprKind::And, &same);
            }
            ExprKind::Or(parts) if !truth => return self.some_of(expr, parts, ExprKind::Or, &same),
            ExprKind::And(parts) => ExprKind::And(self.all_of(parts, &same)?),
            ExprKind::Or(parts) => ExprKind::Or(self.all_of(parts, &same)?),
            ExprKind::Not(inner) => ExprKind::Not(self.relaxed(inner, !truth)?),
            ExprKind::Implies(test, then) => match (self.relaxed(test, !truth), same(self, then)) {
                (Some(test), Some(then)) => ExprKind::Implies(test, then),
                (Some(test), None) if !truth => ExprKind::Not(test),
                (None, then) if !truth => return then,
                _ => return None,
            },
            ExprKind::IfElse(test, then, otherwise) if !self.is_timed(test) => {
                let (then, otherwise) = (same(self, then), same(self, otherwise));
                then.as_ref().or(otherwise.as_ref())?;
                let [then, otherwise] = [then, otherwise].map(|it| it.unwrap_or_else(certain));
                ExprKind::IfElse(test.clone(), then, otherwise)
            }
            ExprKind::Quantified(Quantifier::No, ..) => {
                return self.within_names(expr, &|this, body| this.relaxed(body, !truth));
            }
            ExprKind::Quantified(Quantifier::All | Quantifier::Some, ..)
            | ExprKind::Let(..)
            | ExprKind::Call(..) => return self.within_names(expr, &same),
            _ => return None,
        };
        Some(formula(kind, expr.span))
    }

    fn all_of(&mut self, parts: &'m [Expr], visit: Visit<'_, 'm>) -> Option<Vec<Expr>> {
        parts.iter().map(|part| visit(self, part)).collect()
    }

    fn some_of(
        &mut self,
        whole: &Expr,
        parts: &'m [Expr],
        join: fn(Vec<Expr>) -> ExprKind,
        visit: Visit<'_, 'm>,
    ) -> Option<Expr> {
        let parts: Vec<Expr> = parts.iter().filter_map(|part| visit(self, part)).collect();
        (!parts.is_empty()).then(|| formula(join(parts), whole.span))
    }

    /// A quantifier, a `let` or a call, with `visit` applied to its body.
    fn within_names(&mut self, expr: &'m Expr, visit: Visit<'_, 'm>) -> Option<Expr> {
        match &*expr.kind {
            ExprKind::Quantified(quantifier, decls, body) => {
                let mut bounds = decls.iter().flat_map(|decl| decl.bound.shape.exprs());
                if bounds.any(|bound| self.is_timed(bound)) {
                    return None;
                }
                let kind = ExprKind::Quantified(*quantifier, decls.clone(), visit(self, body)?);
                Some(formula(kind, expr.span))
            }
            ExprKind::Let(name, value, body) => self.with_values(vec![(*name, value)], body, visit),
            ExprKind::Call(function, args) if !self.open.contains(function) => {
                let called = &self.model[*function];
                let names = called
                    .params
                    .iter()
                    .flat_map(|decl| decl.names.iter().copied());
                self.open.push(*function);
                let inner = self.with_values(names.zip(args).collect(), &called.body, visit);
                self.open.pop();
                inner
            }
            _ => None,
        }
    }

    fn with_values(
        &mut self,
        mut values: Vec<(LocalId, &'m Expr)>,
        body: &'m Expr,
        visit: Visit<'_, 'm>,
    ) -> Option<Expr> {
        let timed: Vec<_> = values.extract_if(.., |it| self.is_timed(it.1)).collect();
        let outer = self.timed_names.len();
        self.timed_names.extend(timed.iter().map(|it| it.0));
        let inner = visit(self, body);
        self.timed_names.truncate(outer);
        Some(values.into_iter().fold(inner?, |inner, (name, value)| {
            formula(ExprKind::Let(name, value.clone(), inner), body.span)
        }))
    }
}
