//! A command's scopes, and its bounds on steps and moves.

use invar_grammar::ast::{self, ScopeEnd, ScopeSubject};

use super::Resolver;
use super::entities::Entity;
use super::report::Res;
use super::syntax::literal;
use crate::diagnostic::Diagnostic;
use crate::model::{Command, CommandKind, Extent, ScopeEntry, ScopeTarget, SigKind};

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
        // Alloy tries a growing scope from its low end, until a `run` fails or a `check` does.
        let size = match (&scope.end, &scope.increment) {
            (ScopeEnd::Same, None) => &scope.start,
            _ if matches!(target, ScopeTarget::Int | ScopeTarget::Seq) && !is_point => {
                return Err(self.error(span, "this scope must be one number"));
            }
            _ if is_point || command.kind != CommandKind::Check => &scope.start,
            (ScopeEnd::At(end), _) if !exactly => end,
            _ => {
                return Err(self.error(
                    span,
                    "a `check` takes one exact scope, or a range of scopes with an end",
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
