//! What a name in an expression may mean.

use std::rc::Rc;

use invar_grammar::ast::Name;
use itertools::Itertools;

use super::calls::Callable;
use super::context::{Binding, Place};
use super::entities::Entity;
use super::modules::Declared;
use super::report::{Reported, Res};
use super::term::{Meaning, Node, Reading, Term};
use super::typed::{Traits, Typed};
use super::types::Type;
use super::{Resolver, builtins};
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{BinaryOp, ExprKind, SigId};

/// The meanings of one declaration, each with its penalty; `None` while the declaration is being read.
type Meanings = Option<Res<Vec<(Meaning, u32)>>>;

fn is_expression(entity: Entity) -> bool {
    !matches!(entity, Entity::Assertion(_))
}

impl<'a> Resolver<'a> {
    pub(super) fn is_declared(&self, name: &str) -> bool {
        self.local(name).is_some()
            || !self
                .lookup(self.context.module, name, is_expression)
                .is_empty()
    }

    /// A local hides a macro, which hides everything else. With `at`, a field is not joined to `this`.
    pub(super) fn name(&mut self, name: &Name, at: bool) -> Res<Term> {
        let (text, span) = (name.text.as_str(), name.span);
        if let Some(local) = self.local(text).filter(|_| !at) {
            let (binding, declaration) = (local.binding.clone(), local.span);
            if text != "this" {
                self.note_reference(span, declaration);
            }
            return self.local_term(binding, span);
        }
        if let Some(value) = self.reserved_value(text, span) {
            return Ok(self.done(value));
        }
        if text.contains('$') {
            self.declare_meta();
        }
        let mut found = self.lookup(self.context.module, text, is_expression);
        let macros = found
            .extract_if(.., |it| matches!(it.entity, Entity::Macro(_)))
            .map(|it| it.entity)
            .collect_vec();
        match macros[..] {
            [Entity::Macro(id)] if !at => return self.macro_named(id, span),
            [_, _, ..] if !at => return Err(self.ambiguous(name, &macros)),
            _ => {}
        }
        let hidden = self.hide_from_declaration(&mut found);
        let (mut readings, mut is_circular) = (Vec::new(), false);
        for Declared { entity, module, .. } in found {
            let is_library = self.modules[module].file.library.is_some();
            let meanings = self.meanings(entity, span, at).transpose()?;
            is_circular |= meanings.is_none();
            let reading = |(meaning, penalty)| Reading {
                meaning,
                entity: Some(entity),
                penalty,
                is_library,
            };
            readings.extend(meanings.into_iter().flatten().map(reading));
        }
        if self.is_spec() {
            if readings.is_empty()
                && let Some(value) = builtins::spec_value(text, span)
            {
                return Ok(self.done(value));
            }
            readings.extend(builtins::function(text).map(|callable| Reading {
                meaning: Meaning::Partial(callable.into(), Vec::new()),
                entity: None,
                penalty: 2,
                is_library: true,
            }));
        }
        if !readings.is_empty() {
            return Ok(self.choice(Rc::new(name.clone()), readings, span));
        }
        Err(match hidden {
            Some(entity) => self.hidden_from_declaration(name, entity),
            None if is_circular => self.circular(name),
            None => self
                .unknown(name, "name", &is_expression)
                .map_or(Reported, |error| self.fail(error)),
        })
    }

    fn local_term(&mut self, binding: Binding, span: Span) -> Res<Term> {
        match binding {
            Binding::Value(value) => {
                if let ExprKind::Local(local) = *value.expr.kind {
                    self.used[local.index()] = true;
                }
                Ok(self.done(value.at(span)))
            }
            Binding::Argument(term, nodes) => {
                self.budget.nodes += nodes;
                self.spend(nodes, span).map(|()| term)
            }
            Binding::Broken => Err(Reported),
        }
    }

    /// Removes what the bound at hand may not name, and returns one such thing.
    fn hide_from_declaration(&mut self, found: &mut Vec<Declared>) -> Option<Entity> {
        let is_routine = |it: &Declared| matches!(it.entity, Entity::Routine(_));
        let may_call =
            self.context.place == Place::Body || (self.is_spec() && found.iter().all(is_routine));
        let is_hidden = |it: &mut Declared| match (it.entity, self.context.place) {
            (Entity::Routine(_), _) => !may_call,
            (Entity::Field(other), Place::Field(own)) => {
                let (sig, owner) = (self.model[own].sig, self.model[other].sig);
                let decl = |field: crate::model::FieldId| self.fields[field.index()].decl;
                decl(other).defined
                    || !self.inherits(sig, owner)
                    || (sig == owner && decl(other).span >= decl(own).span)
            }
            (Entity::Meta(_), Place::Field(_)) => true,
            _ => false,
        };
        found.extract_if(.., is_hidden).last().map(|it| it.entity)
    }

    fn hidden_from_declaration(&mut self, name: &Name, entity: Entity) -> Reported {
        let rule = match entity {
            Entity::Routine(_) => "in Alloy, a declaration cannot call a function",
            _ => {
                "a field's declaration can only use earlier fields of its signature, and those that it inherits"
            }
        };
        let error = Diagnostic::error(
            name.span,
            format!("`{}` cannot be used in this declaration", name.text),
        )
        .with_help(rule);
        let declared = self.declaration(entity).into_iter();
        self.fail(declared.fold(error, |error, span| {
            error.with_label(span, "it is declared here")
        }))
    }

    fn circular(&mut self, name: &Name) -> Reported {
        self.error(
            name.span,
            format!("`{}` is declared in terms of itself", name.text),
        )
    }

    /// The value of a signature, a constant, a record or a built-in set.
    pub(super) fn set_value(&mut self, entity: Entity, name: &Name) -> Res<Typed> {
        self.plain_value(entity, name.span)
            .unwrap_or_else(|| Err(self.circular(name)))
    }

    fn plain_value(&mut self, entity: Entity, span: Span) -> Option<Res<Typed>> {
        let value = match entity {
            Entity::BuiltIn(set) => Ok(set.value(span)),
            Entity::Sig(sig) => self.sig_value(sig, span),
            Entity::Field(field) => self.field_value(field)?,
            Entity::Const(id) | Entity::Var(id) => self.global_value(id)?,
            Entity::Meta(at) => Ok(self.meta.as_ref()?.relations[at].clone()),
            Entity::Record(id) => Ok(Typed::relation(
                ExprKind::Records(id),
                span,
                Type::of(&[self.records[id.index()].basic]),
            )),
            Entity::Coordinate(sig, axis) => self.sig_type(sig).map(|cells| {
                Typed::new(
                    ExprKind::Coordinate(sig, axis),
                    span,
                    self.types.product(&cells, &Type::int()),
                    Traits::function(),
                )
            }),
            Entity::RecordField(..)
            | Entity::Routine(_)
            | Entity::Assertion(_)
            | Entity::Macro(_) => return None,
        };
        Some(value.map(|value| value.at(span)))
    }

    fn meanings(&mut self, entity: Entity, span: Span, at: bool) -> Meanings {
        let partial = |callable: Callable| (Meaning::Partial(callable.into(), Vec::new()), 0);
        let value = match entity {
            Entity::Routine(routine) => {
                return Some(
                    self.signature(routine)?
                        .map(|it| self.call_meanings(&it.callable, span)),
                );
            }
            Entity::RecordField(record, index) => {
                return Some(self.record_field(record, index)?.map(|bound| {
                    let relation = self
                        .record_relation(record, index, &bound, span)
                        .map(|it| (Meaning::Value(self.done(it)), 1));
                    [partial(self.record_reader(record, index, &bound))]
                        .into_iter()
                        .chain(relation)
                        .collect()
                }));
            }
            _ => self.plain_value(entity, span)?,
        };
        Some(value.and_then(|value| {
            let mut meanings = match entity {
                Entity::Sig(sig) => self
                    .matrix_callables(sig, &value.ty)
                    .into_iter()
                    .map(partial)
                    .collect(),
                Entity::Record(record) => self
                    .record_builder(record)?
                    .into_iter()
                    .map(partial)
                    .collect(),
                _ => Vec::new(),
            };
            let term = self.done(value);
            meanings.push(match entity {
                Entity::Field(field) => self.field_meaning(self.model[field].sig, term, at)?,
                Entity::Coordinate(sig, _) => self.field_meaning(sig, term, at)?,
                _ => (Meaning::Value(term), 0),
            });
            Ok(meanings)
        }))
    }

    /// Inside a signature, `this`.
    fn implicit_this(&mut self, span: Span) -> Option<Term> {
        let binding = self.context.owner.and(self.local("this"))?.binding.clone();
        self.local_term(binding, span).ok()
    }

    /// Inside a signature its own fields are read from `this`, and are preferred to others.
    fn field_meaning(&mut self, sig: SigId, field: Term, at: bool) -> Res<(Meaning, u32)> {
        let span = field.span;
        Ok(match (self.context.owner, self.implicit_this(span)) {
            (Some(owner), _) if !self.inherits(owner, sig) => (Meaning::Value(field), 1),
            (_, Some(this)) if !at => (
                Meaning::Value(self.binary_term(BinaryOp::Join, this, field, span)?),
                0,
            ),
            _ => (Meaning::Value(field), 0),
        })
    }

    /// Help for one who may have forgotten that the field `name` is read from `this` here.
    pub(super) fn advice_on_this(&self, name: &str) -> Option<String> {
        let owner = self.context.owner?;
        let is_own = |entity| matches!(entity, Entity::Field(field) if self.inherits(owner, self.model[field].sig));
        let is_read_from_this = !self.lookup(self.context.module, name, is_own).is_empty();
        is_read_from_this.then(|| {
            format!(
                "inside its signature, the field `{name}` means `this.{name}`; \
                 write `@{name}` for the whole field"
            )
        })
    }

    /// Inside a signature, `this` may be a call's first argument.
    fn call_meanings(&mut self, callable: &Rc<Callable>, span: Span) -> Vec<(Meaning, u32)> {
        let first = callable.params.first();
        let this = self
            .implicit_this(span)
            .filter(|this| first.is_some_and(|first| self.types.intersects(&first.ty, &this.ty)));
        let with_this = this.map(|this| (self.call(callable, vec![this], span), 1));
        with_this
            .into_iter()
            .chain([(self.call(callable, Vec::new(), span), 0)])
            .collect()
    }

    /// Refuses a call or a macro that lacks arguments.
    pub(super) fn require_complete(&mut self, term: &Term) -> Res<()> {
        match &term.node {
            Node::Macro(id, args) => {
                let (name, wanted) = (self.macros[*id].name, self.macros[*id].params.len());
                Err(self.wrong_count(&name.text, Some(name.span), wanted, args.len(), term.span))
            }
            Node::Choice(choice) if !term.ty.formula && !term.ty.is_relation() => {
                let partials =
                    choice
                        .readings
                        .iter()
                        .filter_map(|reading| match &reading.meaning {
                            Meaning::Partial(callable, args) => {
                                Some((reading, callable.params.len(), args.len()))
                            }
                            Meaning::Value(_) => None,
                        });
                let (reading, wanted, given) = partials
                    .min_by_key(|(it, ..)| (it.is_library, it.penalty))
                    .ok_or(Reported)?;
                let declaration = reading.entity.and_then(|entity| self.declaration(entity));
                Err(self.wrong_count(&choice.name.text, declaration, wanted, given, term.span))
            }
            _ => Ok(()),
        }
    }
}
