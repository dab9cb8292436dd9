//! What expressions reach through calls and definitions, and the checks that need every body read.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Resolver;
use super::typed::formula;
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{
    BinaryOp, Expr, ExprKind, Fact, FieldId, GlobalKind, Model, Mult, Stored, TemporalOp,
};

/// Work that is put off until every body is read.
#[derive(Default)]
pub struct Later {
    /// The facts that hold in every state, by index.
    pub lasting_facts: Vec<usize>,
    /// What must be state formulas, each with the keyword that demands it.
    pub state_formulas: Vec<(&'static str, Expr)>,
    /// The operands that may be missing, each with what it stands beside.
    pub suspects: rustc_hash::FxHashMap<Span, super::missing::Use>,
    /// The commands that `=>` joins to the one before, by index.
    pub links: FxHashSet<usize>,
    pub has_strings: bool,
    /// Whether an `open` failed, so that any name may be declared out of sight.
    pub lost_a_module: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Follow {
    Operands,
    /// Into the functions that are called, but not under `can`, `must`, `force` or `enabled`.
    Calls,
    /// Into functions, transitions, constants and defined fields, but not into pictures' characters.
    Everything,
}

fn successors<'m>(model: &'m Model, expr: &'m Expr, follow: Follow) -> Vec<&'m Expr> {
    use ExprKind::*;
    let mut next = expr.kind.operands();
    match (follow, &*expr.kind) {
        (Follow::Calls, Can(_) | Must(_) | Force { .. }) | (Follow::Everything, Showing(..)) => {
            next.clear()
        }
        (Follow::Calls | Follow::Everything, Call(function, _)) => {
            next.push(&model[*function].body)
        }
        (Follow::Everything, Step(transition, _) | Enabled(transition, _)) => {
            next.push(&model[*transition].body)
        }
        (Follow::Everything, &Stored(self::Stored::Global(id))) => {
            if let GlobalKind::Defined(value) = &model[id].kind {
                next.push(value);
            }
        }
        (Follow::Everything, &Stored(self::Stored::Field(id)))
            if model[id].bound.mult == Mult::Exactly =>
        {
            next.extend(model[id].bound.shape.exprs());
        }
        _ => {}
    }
    next
}

impl Resolver<'_> {
    /// The first expression under `roots` that `wanted` accepts. A shared one is visited once.
    pub(super) fn find<'m>(
        &'m self,
        roots: impl IntoIterator<Item = &'m Expr>,
        follow: Follow,
        mut wanted: impl FnMut(&'m Expr) -> bool,
    ) -> Option<&'m Expr> {
        let (mut pending, mut seen): (Vec<_>, _) =
            (roots.into_iter().collect(), FxHashSet::default());
        while let Some(expr) = pending.pop() {
            if seen.insert(Arc::as_ptr(&expr.kind)) {
                if wanted(expr) {
                    return Some(expr);
                }
                pending.extend(successors(&self.model, expr, follow).into_iter().rev());
            }
        }
        None
    }

    fn changes(&self, expr: &Expr) -> bool {
        match *expr.kind {
            ExprKind::Stored(stored) => self.model.is_variable(stored),
            ExprKind::Deadlock | ExprKind::Enabled(..) | ExprKind::Taken(..) => true,
            ExprKind::Univ
            | ExprKind::Iden
            | ExprKind::Unary(crate::model::UnaryOp::ReflexiveClosure, _) => {
                self.model.sigs.iter().any(|sig| sig.is_var)
            }
            _ => false,
        }
    }

    pub(super) fn check_uses(&mut self) {
        if self.model.variables().next().is_some() {
            for at in std::mem::take(&mut self.later.lasting_facts) {
                let body = self.model.facts[at].body.clone();
                if self
                    .find([&body], Follow::Everything, |expr| self.changes(expr))
                    .is_some()
                {
                    let span = body.span;
                    self.model.facts[at].body =
                        formula(ExprKind::Temporal(TemporalOp::Always, body), span);
                }
            }
            self.reject_changing_constants();
            if !self.model.has_transitions() {
                FieldId::all(&self.model).for_each(|field| self.freeze_if_defined(field));
            }
        }
        self.reject_path_formulas();
        if self.later.has_strings {
            self.gather_strings();
        }
    }

    /// In Alloy a defined field is not `var`, so what defines it cannot change. The exception is a
    /// field of a `one sig` that only adds, joins and multiplies signatures and whole fields.
    fn freeze_if_defined(&mut self, id: FieldId) {
        use BinaryOp::{Join, Product, Union};
        let (field, sig) = (&self.model[id], &self.model[self.model[id].sig]);
        if field.bound.mult != Mult::Exactly || field.is_var {
            return;
        }
        let is_simple = |it: &Expr| {
            matches!(
                *it.kind,
                ExprKind::Stored(_)
                    | ExprKind::None
                    | ExprKind::Ints
                    | ExprKind::Binary(Union | Join | Product, ..)
            )
        };
        let is_alias = sig.mult == Mult::One
            && self
                .find(field.bound.shape.exprs(), Follow::Operands, |it| {
                    !is_simple(it)
                })
                .is_none();
        let variable = self.find(field.bound.shape.exprs(), Follow::Everything, |it| {
            self.changes(it)
        });
        if is_alias || (variable.is_none() && !sig.is_var) {
            return;
        }
        let (span, arity) = (field.span, 1 + field.bound.shape.arity());
        let warning = Diagnostic::warning(
            span,
            format!(
                "`{}` is a field that is not `var`, so its definition is never allowed to change",
                field.name
            ),
        );
        let warning = variable.into_iter().fold(warning, |warning, it| {
            warning.with_label(it.span, "this could change")
        });
        self.diagnostics.push(warning.with_help("make it a `fun`"));
        let now = Expr::new(ExprKind::Stored(Stored::Field(id)), span, arity);
        let stays = formula(
            ExprKind::Equal(Expr::new(ExprKind::Prime(now.clone()), span, arity), now),
            span,
        );
        self.model.facts.push(Fact {
            name: None,
            span,
            body: formula(ExprKind::Temporal(TemporalOp::Always, stays), span),
        });
    }

    fn reject_changing_constants(&mut self) {
        let defined = self
            .model
            .globals
            .iter()
            .filter_map(|global| match &global.kind {
                GlobalKind::Defined(value) => Some((global, value)),
                _ => None,
            });
        let rebound = self
            .model
            .commands
            .iter()
            .flat_map(|command| &command.with)
            .map(|(id, value)| (&self.model[*id], value));
        let errors = defined.chain(rebound).filter_map(|(global, value)| {
            let is_state = |expr: &Expr| {
                matches!(
                    *expr.kind,
                    ExprKind::Stored(_) | ExprKind::Deadlock | ExprKind::Enabled(..)
                )
            };
            let variable = self.find([value], Follow::Calls, |expr| {
                is_state(expr) && self.changes(expr)
            })?;
            let error = Diagnostic::error(
                value.span,
                format!("the constant `{}` depends on the state", global.name),
            );
            Some(
                error
                    .with_label(variable.span, "this changes from state to state")
                    .with_help("make it a `fun`"),
            )
        });
        self.diagnostics.extend(errors.collect::<Vec<_>>());
    }

    fn reject_path_formulas(&mut self) {
        use ExprKind::*;
        for (keyword, operand) in std::mem::take(&mut self.later.state_formulas) {
            let looks_along_a_path = |expr: &Expr| {
                matches!(
                    *expr.kind,
                    Temporal(..)
                        | TemporalBinary(..)
                        | Within(..)
                        | Prime(_)
                        | Taken(..)
                        | Step(..)
                )
            };
            if let Some(inner) = self.find([&operand], Follow::Calls, looks_along_a_path) {
                let error = Diagnostic::error(
                    operand.span,
                    format!(
                        "under `{keyword}` and its operator, \
                         a formula can speak of one state only"
                    ),
                )
                .with_label(inner.span, "this speaks of another state")
                .with_help(
                    "give each future operator its own `can` or `must`, \
                     as in `can eventually must always p`",
                );
                self.diagnostics.push(error);
            }
        }
    }
}
