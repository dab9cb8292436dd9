//! The root file's commands.

use invar_grammar::ast::{self, ExpectKind, ItemKind, Name};
use itertools::Itertools;

use super::Resolver;
use super::entities::{Entity, Target};
use super::modules::ROOT;
use super::report::{Reported, Res, all};
use super::syntax::literal;
use super::typed::formula;
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{Command, CommandKind, Counting, Expectation, Expr, ExprKind, Quantifier};

impl<'a> Resolver<'a> {
    pub(super) fn resolve_commands(&mut self) {
        let file = self.modules[ROOT].file;
        let mut written: Vec<(&ast::Command, Span)> = Vec::new();
        for item in &file.module.items {
            if let ItemKind::Command(command) = &item.kind {
                written.push((command, item.span));
            }
        }
        self.within(self.context_of(ROOT), |this| {
            let mut number = 1;
            for &(written, span) in &written {
                let command = this.command(written, number, span);
                if written.follows {
                    this.note_link(&command);
                }
                number += usize::from(!written.follows);
                this.model.commands.push(command);
            }
            let lemmas = written
                .iter()
                .map(|(command, _)| &command.using[..])
                .collect_vec();
            this.resolve_lemmas(&lemmas);
        });
        if written.is_empty() {
            let default = Command::anything("Default".into(), Span::start_of(file.id));
            self.model.commands.push(default);
        }
    }

    /// Parts with errors are left out, since the model is then dropped.
    fn command(&mut self, written: &'a ast::Command, number: usize, span: Span) -> Command {
        let (kind, keyword) = (written.kind, written.kind.keyword());
        let (target, body) = match &written.target {
            ast::Target::Named(name) => (Some(name), self.named_body(name, kind)),
            ast::Target::Block(body) => (None, self.formula(body)),
        };
        let name = written
            .label
            .as_ref()
            .or(target)
            .map_or_else(|| format!("{keyword}${number}"), |name| name.text.clone());
        let mut command = Command::new(
            name,
            kind,
            body.unwrap_or_else(|_| formula(ExprKind::Bool(true), span)),
            span,
        );
        command.scope.overall = written
            .overall
            .as_ref()
            .and_then(|size| self.size(size).ok());
        self.resolve_scopes(&written.scopes, &mut command);
        command.counting = written
            .counting
            .as_ref()
            .and_then(|counting| self.counting(counting).ok());
        command.guided = written
            .guided
            .as_ref()
            .and_then(|estimate| self.number(estimate).ok())
            .map(|it| it.expr);
        command.decreases = written
            .decreases
            .iter()
            .flat_map(|measure| self.measures(measure))
            .collect();
        [command.every, command.opening] = [&written.every, &written.opening]
            .map(|moves| Some(self.number(moves.as_ref()?).ok()?.expr));
        command.lemmas_only = written.lemmas_only && command.kind == CommandKind::Check;
        command.with = written
            .with
            .iter()
            .filter_map(|binding| self.rebinding(binding).ok())
            .collect();
        command.from = written
            .from
            .as_ref()
            .and_then(|start| self.formula(start).ok());
        command.distinct = written
            .distinct
            .iter()
            .filter_map(|it| Some(self.projection(it).ok()?.expr))
            .collect();
        command.expect = written
            .expects
            .iter()
            .filter_map(|expect| self.expectation(expect).ok())
            .collect();
        self.reject_misplaced_clauses(written, &command);
        command
    }

    fn reject_misplaced_clauses(&mut self, written: &ast::Command, command: &Command) {
        let counting = written.counting.as_ref().map(|counting| match counting {
            ast::Counting::Transitions(names) => {
                names.first().map_or(command.span, |name| name.span)
            }
            ast::Counting::States(states) => states.span,
        });
        let clauses = [
            ("counting", CommandKind::Reach, counting),
            (
                "guided",
                CommandKind::Reach,
                written.guided.as_ref().map(|it| it.span),
            ),
            (
                "decreases",
                CommandKind::Check,
                written.decreases.first().map(|it| it.span),
            ),
        ];
        for (clause, kind, span) in clauses {
            if let Some(span) = span.filter(|_| written.kind != kind) {
                self.error(
                    span,
                    format!("`{clause}` belongs with `{}`", kind.keyword()),
                );
            }
        }
        if let Some(repeat) = written
            .with
            .iter()
            .duplicates_by(|binding| &binding.name.text)
            .next()
        {
            self.error(
                repeat.name.span,
                format!("`{}` is set twice", repeat.name.text),
            );
        }
    }

    fn named_body(&mut self, name: &Name, kind: CommandKind) -> Res<Expr> {
        let is_assertion = |entity| matches!(entity, Entity::Assertion(_));
        let checks_a_predicate =
            self.is_spec() && self.lookup(ROOT, &name.text, is_assertion).is_empty();
        let is_function = |this: &Self, entity| {
            matches!(entity, Entity::Routine(_)) && this.transition(entity).is_none()
        };
        let entity = match kind {
            CommandKind::Check if checks_a_predicate => {
                self.one_named(name, "assertion", |this, entity| {
                    is_assertion(entity) || is_function(this, entity)
                })?
            }
            CommandKind::Check => {
                self.one_named(name, "assertion", |_, entity| is_assertion(entity))?
            }
            _ => self.one_named(name, "predicate or function", is_function)?,
        };
        let (Entity::Routine(routine) | Entity::Assertion(routine)) = entity else {
            return Err(Reported);
        };
        let (signature, function) = (
            self.signature(routine).ok_or(Reported)??,
            self.function_id(routine, Some(name.span)),
        );
        if is_assertion(entity) {
            self.read_bodies();
            return Ok(self.model[function].body.clone());
        }
        let call = ExprKind::Call(
            function,
            signature
                .params
                .iter()
                .map(|(_, value)| value.expr.clone())
                .collect(),
        );
        let body = match &signature.result {
            None => formula(call, name.span),
            Some(result) if kind == CommandKind::Run => {
                self.conformance(result.value(call, name.span).expr, result, name.span)
            }
            Some(_) => {
                return Err(self.error(
                    name.span,
                    format!(
                        "`{}` is a function, and a formula is needed here",
                        name.text
                    ),
                ));
            }
        };
        let quantifier = if kind == CommandKind::Check {
            Quantifier::All
        } else {
            Quantifier::Some
        };
        Ok(if signature.decls.is_empty() {
            body
        } else {
            formula(
                ExprKind::Quantified(quantifier, signature.decls.clone(), body),
                name.span,
            )
        })
    }

    pub(super) fn transition(&self, entity: Entity) -> Option<crate::model::TransitionId> {
        let Entity::Routine(routine) = entity else {
            return None;
        };
        if let Target::Transition(id) = self.routines[routine].target {
            Some(id)
        } else {
            None
        }
    }

    fn counting(&mut self, counting: &'a ast::Counting) -> Res<Counting> {
        Ok(match counting {
            ast::Counting::States(states) => Counting::States(self.formula(states)?),
            ast::Counting::Transitions(names) => Counting::Transitions(all(names
                .iter()
                .map(|name| Ok(self.transition_named(name)?.1)))?),
        })
    }

    /// One measure, or those in `[a, b]`.
    fn measures(&mut self, written: &'a ast::Expr) -> Vec<Expr> {
        let parts = if let ast::ExprKind::List(parts) = &written.kind {
            parts
        } else {
            std::slice::from_ref(written)
        };
        parts
            .iter()
            .filter_map(|part| Some(self.number(part).ok()?.expr))
            .collect()
    }

    /// A value, or a formula as its truth value.
    fn projection(&mut self, expr: &'a ast::Expr) -> Res<super::typed::Typed> {
        let term = self.operand(expr)?;
        self.as_relation(&self.truth_value(term))
    }

    fn expectation(&mut self, expect: &'a ast::Expect) -> Res<Expectation> {
        Ok(match expect.kind {
            ExpectKind::Outcome => match literal(&expect.value) {
                Some(value @ 0..) if value <= 1 || !self.is_spec() => Expectation::Found(value > 0),
                _ => {
                    let error = Diagnostic::error(expect.span, "a bare `expect` takes 0 or 1");
                    return Err(self.fail(error.with_help(
                        "write `expect 12 moves`, `expect 12 instances` or `expect cost 12`",
                    )));
                }
            },
            ExpectKind::Moves => Expectation::Moves(self.size(&expect.value)?),
            ExpectKind::Cost => Expectation::Cost(self.size(&expect.value)?),
            ExpectKind::Instances => Expectation::Instances(self.size(&expect.value)?),
        })
    }
}
