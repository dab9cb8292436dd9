//! The root file's commands.

use invar_grammar::ast::{self, ExpectKind, ItemKind, Name, ScopeEnd, ScopeSubject};
use itertools::Itertools;

use super::Resolver;
use super::entities::{Entity, Target};
use super::modules::ROOT;
use super::report::{Reported, Res, all, closest};
use super::typed::formula;
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{
    Command, CommandId, CommandKind, Counting, Expectation, Expr, ExprKind, Extent, Quantifier,
    ScopeClause, ScopeEntry, ScopeTarget, SigKind,
};

fn plain_command(name: String, kind: CommandKind, body: Expr, span: Span) -> Command {
    Command {
        name,
        span,
        kind,
        body,
        scope: ScopeClause::default(),
        strings: Vec::new(),
        steps: None,
        moves: None,
        counting: None,
        guided: None,
        decreases: Vec::new(),
        every: None,
        opening: None,
        lemmas_only: false,
        using: Vec::new(),
        with: Vec::new(),
        from: None,
        distinct: Vec::new(),
        expect: Vec::new(),
    }
}

fn literal(expr: &ast::Expr) -> Option<i128> {
    if let ast::ExprKind::Number(value) = expr.kind {
        Some(value)
    } else {
        None
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn resolve_commands(&mut self) {
        let file = self.modules[ROOT].file;
        let mut written: Vec<(&ast::Command, Span)> = Vec::new();
        for item in &file.module.items {
            if let ItemKind::Command(command) = &item.kind {
                if command.follows {
                    let error =
                        Diagnostic::error(item.span, "commands cannot be chained with `=>`");
                    self.fail(error.with_help("Alloy would build on whichever instance it found first; write separate commands"));
                }
                written.push((command, item.span));
            }
        }
        self.within(self.context_of(ROOT), |this| {
            for (number, &(command, span)) in (1..).zip(&written) {
                let command = this.command(command, number, span);
                this.model.commands.push(command);
            }
            let lemmas = written
                .iter()
                .map(|(command, _)| &command.using[..])
                .collect_vec();
            this.resolve_lemmas(&lemmas);
        });
        if written.is_empty() {
            let span = Span {
                file: file.id,
                start: 0,
                end: 0,
            };
            let anything = formula(ExprKind::Bool(true), span);
            self.model.commands.push(plain_command(
                "Default".into(),
                CommandKind::Run,
                anything,
                span,
            ));
        }
    }

    /// Parts with errors are left out, since the model is then dropped.
    fn command(&mut self, written: &'a ast::Command, number: usize, span: Span) -> Command {
        let keyword = written.kind.keyword();
        let kind = match written.kind {
            ast::CommandKind::Run => CommandKind::Run,
            ast::CommandKind::Check => CommandKind::Check,
            ast::CommandKind::Reach => CommandKind::Reach,
        };
        let (target, body) = match &written.target {
            ast::Target::Named(name) => (Some(name), self.named_body(name, kind)),
            ast::Target::Block(body) => (None, self.formula(body)),
        };
        let name = written
            .label
            .as_ref()
            .or(target)
            .map_or_else(|| format!("{keyword}${number}"), |name| name.text.clone());
        let mut command = plain_command(
            name,
            kind,
            body.unwrap_or_else(|_| formula(ExprKind::Bool(true), span)),
            span,
        );
        command.scope.overall = written
            .overall
            .as_ref()
            .and_then(|size| self.size(size).ok());
        for (at, scope) in written.scopes.iter().enumerate() {
            let is_repeat = |other: &&ast::Scope| {
                other.subject == scope.subject && !matches!(scope.subject, ScopeSubject::Sig(_))
            };
            if let Some(first) = written.scopes[..at].iter().find(is_repeat) {
                self.fail(
                    Diagnostic::error(scope.span, "this scope is given twice")
                        .with_label(first.span, "first given here"),
                );
            }
            _ = self.scope(scope, &mut command);
        }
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
            ("counting", ast::CommandKind::Reach, counting),
            (
                "guided",
                ast::CommandKind::Reach,
                written.guided.as_ref().map(|it| it.span),
            ),
            (
                "decreases",
                ast::CommandKind::Check,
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

    /// Links each command to the checks that it is `using`, and refuses cycles.
    fn resolve_lemmas(&mut self, lemmas: &[&[Name]]) {
        for (user, names) in CommandId::all(&self.model).zip(lemmas) {
            for name in *names {
                let Ok(lemma) = self.lemma(name) else {
                    continue;
                };
                self.note_reference(name.span, self.model[lemma].span);
                if let Some(path) = self.rests_on(lemma, user) {
                    let cycle = [user]
                        .iter()
                        .chain(&path)
                        .map(|&id| format!("`{}`", self.model[id].name))
                        .join(" uses ");
                    let error = Diagnostic::error(name.span, format!("circular proof: {cycle}"));
                    self.fail(
                        error.with_help("a check can only use checks that are proved without it"),
                    );
                } else {
                    self.model.commands[user.index()].using.push(lemma);
                }
            }
        }
    }

    fn lemma(&mut self, name: &Name) -> Res<CommandId> {
        let checks =
            || CommandId::all(&self.model).filter(|&id| self.model[id].kind == CommandKind::Check);
        let error = match checks()
            .filter(|&id| self.model[id].name == name.text)
            .collect_vec()[..]
        {
            [lemma] => return Ok(lemma),
            [] => {
                let error = Diagnostic::error(
                    name.span,
                    format!("there is no `check` named `{}` in this file", name.text),
                );
                match closest(&name.text, checks().map(|id| self.model[id].name.as_str())) {
                    Some(near) => error.with_help(format!("did you mean `{near}`?")),
                    None => error,
                }
            }
            ref several => several.iter().fold(
                Diagnostic::error(
                    name.span,
                    format!("several checks are named `{}`", name.text),
                ),
                |error, &id| error.with_label(self.model[id].span, "it could be this one"),
            ),
        };
        Err(self.fail(error))
    }

    /// A chain of `using`s from `start` to `end`, both included.
    fn rests_on(&self, start: CommandId, end: CommandId) -> Option<Vec<CommandId>> {
        let (mut user_of, mut pending) = (rustc_hash::FxHashMap::default(), vec![start]);
        while let Some(command) = pending.pop() {
            if command == end {
                let mut path =
                    std::iter::successors(Some(end), |id| user_of.get(id).copied()).collect_vec();
                path.reverse();
                return Some(path);
            }
            pending.extend(
                self.model[command]
                    .using
                    .iter()
                    .filter(|&&lemma| user_of.insert(lemma, command).is_none()),
            );
        }
        None
    }
}
