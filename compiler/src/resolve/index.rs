//! What an editor needs: the declarations, the uses of their names, and the types of expressions.

use invar_grammar::ast::Name;
use itertools::Itertools;

use super::Resolver;
use super::context::Lazy;
use super::entities::Entity;
use super::modules::ROOT;
use super::typed::Typed;
use super::types::Type;
use crate::Span;
use crate::model::{SigKind, Stored};

#[derive(Clone, Debug, Default)]
pub struct Index {
    pub definitions: Vec<Definition>,
    pub references: Vec<Reference>,
    /// The type of each expression that is not a formula.
    pub types: Vec<(Span, String)>,
    /// Each alias of the root file, with the places of the names that it can qualify.
    pub aliases: Vec<(String, Vec<Span>)>,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub span: Span,
    pub kind: DefinitionKind,
    /// The declaration in one line.
    pub detail: String,
    /// Where in the root file it can be named without an alias.
    pub extent: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefinitionKind {
    Signature,
    Field,
    Constant,
    Variable,
    Record,
    Function,
    Transition,
    Assertion,
    Macro,
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    pub span: Span,
    pub declaration: Span,
}

impl Resolver<'_> {
    fn is_indexing(&self) -> bool {
        self.index.is_some() && !self.on_trial
    }

    pub(super) fn note_reference(&mut self, span: Span, declaration: Span) {
        if let Some(index) = self
            .index
            .as_mut()
            .filter(|_| !self.on_trial && span != declaration)
        {
            index.references.push(Reference { span, declaration });
        }
    }

    pub(super) fn note_use(&mut self, span: Span, entity: Entity) {
        if let Some(declaration) = self.declaration(entity) {
            self.note_reference(span, declaration);
        }
    }

    pub(super) fn note_type(&mut self, typed: &Typed) {
        if self.is_indexing() && typed.ty.is_relation() && typed.span().file == self.files[0].id {
            let mult = match (
                typed.traits.is_single() && typed.ty.has_tuples(),
                typed.traits.optional,
            ) {
                (true, false) => "one ",
                (true, true) => "lone ",
                (false, _) if typed.expr.arity == 1 && typed.ty.has_tuples() => "set ",
                (false, _) => "",
            };
            let shown = format!("{mult}{}", self.types.show(&typed.ty));
            self.index
                .get_or_insert_default()
                .types
                .push((typed.span(), shown));
        }
    }

    pub(super) fn note_local(&mut self, name: &Name, ty: Option<&Type>, extent: Span) {
        if self.is_indexing() {
            let detail = ty.map_or(name.text.clone(), |ty| {
                format!("{}: {}", name.text, self.types.show(ty))
            });
            let local = Definition {
                name: name.text.clone(),
                span: name.span,
                kind: DefinitionKind::Local,
                detail,
                extent: Some(extent),
            };
            self.index.get_or_insert_default().definitions.push(local);
        }
    }

    fn kind(&self, entity: Entity) -> (DefinitionKind, &'static str) {
        match entity {
            Entity::Sig(sig) if self.dimensions(sig).is_some() => {
                (DefinitionKind::Signature, "matrix")
            }
            Entity::Sig(sig) if self.model[sig].is_enum => (DefinitionKind::Signature, "enum"),
            Entity::BuiltIn(_) | Entity::Sig(_) => (DefinitionKind::Signature, "sig"),
            Entity::Field(_)
            | Entity::Coordinate(..)
            | Entity::RecordField(..)
            | Entity::Meta(_) => (DefinitionKind::Field, "field"),
            Entity::Const(id) => (
                DefinitionKind::Constant,
                if self.globals[id.index()].is_type {
                    "type"
                } else {
                    "const"
                },
            ),
            Entity::Var(_) => (DefinitionKind::Variable, "var"),
            Entity::Record(_) => (DefinitionKind::Record, "record"),
            Entity::Routine(_) if self.transition(entity).is_some() => {
                (DefinitionKind::Transition, "trans")
            }
            Entity::Routine(id) => (
                DefinitionKind::Function,
                if self.routines[id].result.is_some() {
                    "fun"
                } else {
                    "pred"
                },
            ),
            Entity::Assertion(_) => (DefinitionKind::Assertion, "assert"),
            Entity::Macro(_) => (DefinitionKind::Macro, "let"),
        }
    }

    /// The declaration of `entity` in one line.
    fn summary(&self, entity: Entity) -> String {
        let (keyword, name) = (
            self.kind(entity).1,
            self.declaration(entity).map_or("", |span| self.text(span)),
        );
        let typed = |stored| {
            self.stored_types
                .get(&stored)
                .map_or(String::new(), |ty| format!(": {}", self.types.show(ty)))
        };
        let written = |span: Span| self.text(span).split_whitespace().join(" ");
        match entity {
            Entity::Sig(sig) => match self.model[sig].kind {
                SigKind::Extends(parent) => format!(
                    "sig {} extends {}",
                    self.model[sig].name, self.model[parent].name
                ),
                SigKind::Subset { ref parents, .. } => {
                    format!("sig {} in {}", self.model[sig].name, written(parents.span))
                }
                _ => format!("{keyword} {}", self.model[sig].name),
            },
            Entity::Field(field) => format!("field {name}{}", typed(Stored::Field(field))),
            Entity::Coordinate(sig, axis) => format!(
                "field {}: {} -> Int",
                super::entities::AXES[usize::from(axis)],
                self.model[sig].name
            ),
            Entity::RecordField(record, at) => {
                format!(
                    "field {name}: {} -> {}",
                    self.model[record].name,
                    written(self.records[record.index()].fields[at].1.bound.span)
                )
            }
            Entity::Const(id) | Entity::Var(id) => match self.globals[id.index()].bound {
                Some(bound) => format!("{keyword} {name}: {}", written(bound.span)),
                None => format!("{keyword} {name}{}", typed(Stored::Global(id))),
            },
            Entity::Routine(id) => {
                let def = &self.routines[id];
                let params = def.params.iter().map(|decl| written(decl.span)).join(", ");
                let params = if params.is_empty() {
                    params
                } else {
                    format!("[{params}]")
                };
                let result = match (&def.signature, def.result) {
                    (Lazy::Done(Ok(it)), Some(_))
                        if !self.modules[def.module].params.is_empty() =>
                    {
                        format!(": {}", self.types.show(&it.callable.result))
                    }
                    (_, Some(result)) => format!(": {}", written(result.span)),
                    (_, None) => String::new(),
                };
                let receiver = def
                    .receiver
                    .map_or(String::new(), |it| format!("{}.", it.text));
                format!(
                    "{keyword} {}{receiver}{name}{params}{result}",
                    self.modules[def.module].prefix
                )
            }
            _ => format!("{keyword} {name}").trim_end().into(),
        }
    }

    /// `entity` as a phrase.
    pub(super) fn describe(&self, entity: Entity) -> String {
        format!("`{}`", self.summary(entity))
    }

    pub(super) fn finish_index(&mut self) -> Index {
        let Some(mut index) = self.index.take() else {
            return Index::default();
        };
        let (visible, root) = (self.visible(ROOT), self.files[0].id);
        let whole = Span {
            file: root,
            start: 0,
            end: u32::MAX,
        };
        for (at, module) in self.modules.iter().enumerate() {
            let declared = module
                .names
                .iter()
                .flat_map(|(name, all)| all.iter().map(move |it| (name, it)));
            index
                .definitions
                .extend(declared.filter_map(|(name, declared)| {
                    Some(Definition {
                        name: name.to_string(),
                        span: self
                            .declaration(declared.entity)
                            .filter(|span| span.start < span.end)?,
                        kind: self.kind(declared.entity).0,
                        detail: self.summary(declared.entity),
                        extent: (at == ROOT || (visible.contains(&at) && !declared.private))
                            .then_some(whole),
                    })
                }));
        }
        for opened in &self.modules[ROOT].opens {
            let public = self.modules[opened.module]
                .names
                .values()
                .flatten()
                .filter(|it| !it.private);
            index.aliases.extend(opened.alias.map(|alias| {
                (
                    alias.into(),
                    public
                        .filter_map(|it| self.declaration(it.entity))
                        .collect(),
                )
            }));
        }
        index.definitions.sort_by_key(|definition| definition.span);
        index.references = index.references.into_iter().unique().collect();
        index
    }
}
