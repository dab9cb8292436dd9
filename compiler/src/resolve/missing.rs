//! The warning for a value that may be missing and is compared, or tested with `in`, unguarded.
//!
//! The rule errs towards silence. A guard is any formula that decides whether the test matters: another
//! part of the same `and` or `or`, a condition, or a quantifier's bound. It counts if it tests, counts
//! or compares any part of the value.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Resolver;
use super::typed::Typed;
use super::uses::Follow;
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{BinaryOp, Expr, ExprKind, LocalId};

#[derive(Clone, Copy)]
pub enum Use {
    Compared,
    Member,
}

/// A walk over one formula.
struct Walk<'m, 'a> {
    resolver: &'m Resolver<'a>,
    /// Each group of guards, and which of them, if any, is the way down.
    guards: Vec<(Vec<&'m Expr>, Option<usize>)>,
    values: FxHashMap<LocalId, &'m Expr>,
    seen: FxHashSet<*const ExprKind>,
    warnings: Vec<Diagnostic>,
}

impl Resolver<'_> {
    pub(super) fn suspect(&mut self, value: &Typed, usage: Use) {
        let is_literal = matches!(*value.expr.kind, ExprKind::None);
        if self.is_spec()
            && self.wants_warnings()
            && value.traits.is_single()
            && value.traits.optional
            && !is_literal
        {
            self.later.suspects.insert(value.span(), usage);
        }
    }

    pub(super) fn warn_of_missing_values(&mut self) {
        if self.later.suspects.is_empty() {
            return;
        }
        let model = &self.model;
        let (guards, values, seen, warnings) = Default::default();
        let mut walk = Walk {
            resolver: self,
            guards,
            values,
            seen,
            warnings,
        };
        let facts = model
            .facts
            .iter()
            .chain(&model.inits)
            .map(|fact| &fact.body);
        let routines = model
            .functions
            .iter()
            .map(|it| &it.body)
            .chain(model.transitions.iter().map(|it| &it.body));
        let commands = model
            .commands
            .iter()
            .flat_map(|it| it.from.iter().chain([&it.body]));
        facts
            .chain(routines)
            .chain(commands)
            .for_each(|body| walk.visit(body));
        let warnings = walk.warnings;
        self.diagnostics.extend(warnings);
    }
}

impl<'m> Walk<'m, '_> {
    fn visit(&mut self, expr: &'m Expr) {
        if !self.seen.insert(std::sync::Arc::as_ptr(&expr.kind)) {
            return;
        }
        let operands = expr.kind.operands();
        match &*expr.kind {
            ExprKind::Let(local, value, _) => _ = self.values.insert(*local, value),
            ExprKind::In(value, _) => self.check(value),
            ExprKind::Less(a, b) | ExprKind::LessOrEqual(a, b) => {
                [a, b].into_iter().for_each(|it| self.check(it))
            }
            _ => {}
        }
        let guards = match &*expr.kind {
            ExprKind::And(_) | ExprKind::Or(_) => operands.len(),
            ExprKind::Implies(..) | ExprKind::IfElse(..) => 1,
            ExprKind::Quantified(..) | ExprKind::Comprehension(..) | ExprKind::Sum(..) => {
                operands.len() - 1
            }
            _ => 0,
        };
        let depth = self.guards.len();
        self.guards.push((operands[..guards].to_vec(), None));
        for (at, operand) in operands.into_iter().enumerate() {
            self.guards[depth].1 = Some(at);
            self.visit(operand);
        }
        self.guards.pop();
    }

    /// `expr` and all that it is made of, through `let`s.
    fn parts(&self, expr: &'m Expr) -> Vec<&'m Expr> {
        let (mut parts, mut pending, mut followed) = (Vec::new(), vec![expr], FxHashSet::default());
        while let Some(root) = pending.pop() {
            self.resolver.find([root], Follow::Operands, |part| {
                if let ExprKind::Local(local) = *part.kind
                    && followed.insert(local)
                {
                    pending.extend(self.values.get(&local));
                }
                parts.push(part);
                false
            });
        }
        parts
    }

    fn spelling(&self, span: Span) -> String {
        self.resolver.text(span).split_whitespace().collect()
    }

    fn check(&mut self, value: &'m Expr) {
        let Some(&usage) = self.resolver.later.suspects.get(&value.span) else {
            return;
        };
        let parts = self
            .parts(value)
            .into_iter()
            .filter(|part| !matches!(*part.kind, ExprKind::Int(_)));
        let parts: FxHashSet<_> = parts.map(|part| self.spelling(part.span)).collect();
        let is_part = |expr: &Expr| parts.contains(&self.spelling(expr.span));
        let mentions = |expr: &'m Expr| self.parts(expr).into_iter().any(is_part);
        let protects = |test: &'m Expr| match &*test.kind {
            ExprKind::Size(_, tested) | ExprKind::Count(tested) => mentions(tested),
            ExprKind::Equal(a, b) | ExprKind::Less(a, b) | ExprKind::LessOrEqual(a, b) => {
                is_part(a) || is_part(b)
            }
            ExprKind::In(_, set) => is_part(set),
            ExprKind::Binary(BinaryOp::Join, cell, axis) => {
                matches!(*axis.kind, ExprKind::Coordinate(..)) && is_part(cell)
            }
            ExprKind::Call(_, args) => args.iter().any(is_part),
            _ => false,
        };
        let guards = self.guards.iter().flat_map(|(group, own)| {
            group
                .iter()
                .enumerate()
                .filter(move |(at, _)| Some(*at) != *own)
        });
        let is_bound_on_it = |guard: &'m Expr| {
            !guard.is_formula()
                && self
                    .parts(guard)
                    .into_iter()
                    .any(|it| it.arity > 1 && is_part(it))
        };
        if guards
            .map(|(_, &guard)| guard)
            .any(|guard| is_bound_on_it(guard) || self.parts(guard).into_iter().any(protects))
        {
            return;
        }
        let text = self.resolver.excerpt(value.span, "…");
        let consequence = match usage {
            Use::Compared => "the comparison is false",
            Use::Member => "it is `in` every set",
        };
        let warning = Diagnostic::warning(
            value.span,
            format!("this value may be missing, and then {consequence}"),
        );
        self.warnings.push(warning.with_help(format!(
            "say what is meant: `some {text} and …`, or `no {text} or …`"
        )));
    }
}
