//! A command's scopes, and its bounds on steps and moves.

use std::iter::StepBy;
use std::ops::RangeInclusive;

use invar_grammar::ast::{self, ScopeEnd, ScopeSubject};

use super::Resolver;
use super::entities::Entity;
use super::report::Res;
use super::syntax::literal;
use crate::diagnostic::Diagnostic;
use crate::model::{Command, CommandKind, Extent, Growth, ScopeEntry, ScopeTarget, SigKind};

/// The sizes that a growing scope takes, if its numbers are literals and it has any.
fn growing_sizes(scope: &ast::Scope) -> Option<StepBy<RangeInclusive<u32>>> {
    let number = |expr| u32::try_from(literal(expr)?).ok();
    let last = match &scope.end {
        ScopeEnd::At(end) => number(end)?,
        ScopeEnd::Same | ScopeEnd::Open => u32::MAX,
    };
    let (first, step) = (
        number(&scope.start)?,
        scope.increment.as_ref().map_or(Some(1), number)?,
    );
    (first <= last && step > 0).then(|| (first..=last).step_by(step as usize))
}

impl<'a> Resolver<'a> {
    pub(super) fn resolve_scopes(&mut self, scopes: &'a [ast::Scope], command: &mut Command) {
        for (at, scope) in scopes.iter().enumerate() {
            let is_repeat = |other: &&ast::Scope| {
                other.subject == scope.subject && !matches!(scope.subject, ScopeSubject::Sig(_))
            };
            if let Some(first) = scopes[..at].iter().find(is_repeat) {
                self.fail(
                    Diagnostic::error(scope.span, "this scope is given twice")
                        .with_label(first.span, "first given here"),
                );
            }
            _ = self.scope(scope, command);
        }
    }

    fn scope(&mut self, scope: &'a ast::Scope, command: &mut Command) -> Res<()> {
        let span = scope.span;
        let target = match &scope.subject {
            ScopeSubject::Steps => {
                return self
                    .extent(scope)
                    .map(|extent| command.steps = Some(extent));
            }
            ScopeSubject::Moves => {
                return self
                    .extent(scope)
                    .map(|extent| command.moves = Some(extent));
            }
            ScopeSubject::Int => ScopeTarget::Int,
            ScopeSubject::Seq => ScopeTarget::Seq,
            ScopeSubject::String => ScopeTarget::String,
            ScopeSubject::Sig(name) => match self.set_named(name)? {
                Entity::Sig(sig) => ScopeTarget::Sig(sig),
                _ => {
                    return Err(self.error(
                        span,
                        format!(
                            "`{}` is not a declared signature, so it takes no scope",
                            name.text
                        ),
                    ));
                }
            },
        };
        let is_point = matches!(&scope.end, ScopeEnd::At(end) if literal(end).is_some() && literal(end) == literal(&scope.start));
        let exactly = scope.exactly || is_point;
        let is_ordered = matches!(target, ScopeTarget::Sig(sig) if self.model[sig].forced_exact);
        let size = match (&scope.end, &scope.increment) {
            (ScopeEnd::Same, None) => &scope.start,
            _ if matches!(target, ScopeTarget::Int | ScopeTarget::Seq) && !is_point => {
                return Err(self.error(span, "this scope must be one number"));
            }
            // Alloy grows a `run` only once it has an instance, so the low end decides.
            _ if is_point || command.kind != CommandKind::Check => &scope.start,
            (end, _) if let Some(sizes) = growing_sizes(scope) => {
                let entry = command.scope.entries.len();
                command.growth.push(Growth { entry, sizes });
                if let ScopeEnd::At(end) = end {
                    end
                } else {
                    &scope.start
                }
            }
            // The largest scope holds the smaller ones.
            (ScopeEnd::At(end), None)
                if !exactly && !is_ordered && literal(end).zip(literal(&scope.start)).is_none() =>
            {
                end
            }
            _ => {
                return Err(self.error(
                    span,
                    "this scope must grow upwards, and be written in plain numbers",
                ));
            }
        };
        if let ScopeTarget::Sig(sig) = target
            && self.model[sig].is_var
            && (exactly || !matches!(self.model[sig].kind, SigKind::TopLevel))
        {
            let what = if exactly {
                "cannot have an exact scope"
            } else {
                "takes its atoms from its parent's scope"
            };
            return Err(self.error(
                span,
                format!("`{}` is `var`, so it {what}", self.model[sig].name),
            ));
        }
        let size = self.size(size)?;
        command.scope.entries.push(ScopeEntry {
            target,
            size,
            exactly,
            span,
        });
        Ok(())
    }

    fn extent(&mut self, scope: &'a ast::Scope) -> Res<Extent> {
        if let Some(increment) = scope.increment.as_ref().filter(|it| literal(it) != Some(1)) {
            return Err(self.error(increment.span, "the length of a trace grows by 1"));
        }
        if scope.subject == ScopeSubject::Steps
            && literal(&scope.start).is_some_and(|steps| steps < 1)
        {
            return Err(self.error(scope.span, "a trace has at least one step"));
        }
        let start = self.size(&scope.start)?;
        let (min, max) = match &scope.end {
            _ if scope.exactly => (Some(start.clone()), Some(start)),
            ScopeEnd::Same => (None, Some(start)),
            ScopeEnd::At(end) => (Some(start), Some(self.size(end)?)),
            ScopeEnd::Open => (Some(start), None),
        };
        Ok(Extent {
            min,
            max,
            span: scope.span,
        })
    }
}
