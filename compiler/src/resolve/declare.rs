//! Enters each module's declarations in the tables, before anything is typed.

use std::borrow::Cow;

use invar_grammar::ast::{self, ItemKind, Name};
use itertools::Itertools;

use super::context::Lazy;
use super::entities::{
    AXES, Ancestry, Entity, FieldDef, GlobalDef, MacroDef, RecordDef, RoutineDef, SigDef, Target,
};
use super::modules::{Declared, ModuleId, ROOT};
use super::typed::{formula, unary};
use super::types::Basic;
use super::{Resolver, builtins, syntax};
use crate::Span;
use crate::model::{
    Bound, ExprKind, Field, FieldId, Global, GlobalId, GlobalKind, MatrixShape, Mult, Record,
    RecordId, Shape, Sig, SigId, SigKind, Transition, TransitionId,
};

/// Stands in the model until the declaration is typed.
fn blank_bound(span: Span) -> Bound {
    Bound {
        mult: Mult::Set,
        shape: Shape::Within(unary(ExprKind::None, span)),
        span,
    }
}

pub fn plain_sig(name: &str, span: Span) -> Sig {
    Sig {
        name: name.into(),
        span,
        kind: SigKind::TopLevel,
        mult: Mult::Set,
        is_abstract: false,
        is_var: false,
        is_private: false,
        is_enum: false,
        is_meta: false,
        forced_exact: false,
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn declare_all(&mut self) {
        let module = &self.modules[self.context.module].file.module;
        let params = module.header.iter().flat_map(|header| &header.params);
        self.reject_repeats(params.clone().map(|param| &param.name));
        if self.context.module == ROOT {
            for ast::ModuleParam { name, exactly } in params {
                self.declare_sig(
                    name,
                    Sig {
                        forced_exact: *exactly,
                        ..plain_sig(&name.text, name.span)
                    },
                    Ancestry::None,
                );
            }
        }
        module.items.iter().for_each(|item| self.declare_item(item));
    }

    fn declare_item(&mut self, item: &'a ast::Item) {
        let (module, is_private) = (self.context.module, item.private);
        let sig = |name: &Name| Sig {
            is_private,
            ..plain_sig(&name.text, name.span)
        };
        let routine = |name, params, body| RoutineDef {
            module,
            name,
            span: item.span,
            receiver: None,
            params,
            result: None,
            body,
            signature: Lazy::Pending,
            target: Target::Unused,
        };
        match &item.kind {
            ItemKind::Open(_) | ItemKind::Fact(_) | ItemKind::Init(_) | ItemKind::Command(_) => {}
            ItemKind::Sig(it) => {
                for name in &it.names {
                    let mult = it.mult.map_or(Mult::Set, super::bounds::multiplicity);
                    let sig = Sig {
                        mult,
                        is_abstract: it.is_abstract,
                        is_var: it.is_var,
                        ..sig(name)
                    };
                    let id = self.declare_sig(
                        name,
                        sig,
                        it.parent.as_ref().map_or(Ancestry::None, Ancestry::Written),
                    );
                    self.declare_members(id, &it.fields, it.fact.as_ref());
                }
            }
            ItemKind::Enum(ast::Enum { name, variants }) => {
                if variants.is_empty() {
                    self.error(name.span, format!("the enum `{}` has no values", name.text));
                }
                let parent = self.declare_sig(
                    name,
                    Sig {
                        is_abstract: true,
                        is_enum: true,
                        ..sig(name)
                    },
                    Ancestry::None,
                );
                for name in variants {
                    self.declare_sig(
                        name,
                        Sig {
                            mult: Mult::One,
                            ..sig(name)
                        },
                        Ancestry::Child(parent),
                    );
                }
            }
            ItemKind::Matrix(ast::Matrix {
                name,
                shape,
                fields,
                fact,
            }) => {
                let (kind, ancestry) = (
                    SigKind::Matrix(MatrixShape::Sizes(Vec::new())),
                    Ancestry::Matrix(shape),
                );
                let id = self.declare_sig(name, Sig { kind, ..sig(name) }, ancestry);
                self.declare_members(id, fields, fact.as_ref());
                for (axis, name) in (0..).zip(AXES).take(ancestry.dimensions().unwrap_or(0)) {
                    self.enter(
                        module,
                        name.into(),
                        Entity::Coordinate(id, axis),
                        is_private,
                    );
                }
            }
            ItemKind::Record(record) => self.declare_record(record, is_private),
            ItemKind::Fun(ast::Fun {
                name,
                receiver,
                params,
                result,
                body,
            }) => {
                self.declare(name, Entity::Routine(self.routines.len()), is_private);
                let (receiver, result) = (receiver.as_ref(), result.as_ref());
                self.routines.push(RoutineDef {
                    receiver,
                    result,
                    ..routine(name, params, body)
                });
            }
            ItemKind::Assert(ast::Formula {
                name: Some(name),
                body,
            }) => {
                self.declare(name, Entity::Assertion(self.routines.len()), false);
                self.routines.push(routine(name, &[], body));
            }
            ItemKind::Assert(_) => {}
            ItemKind::Trans(ast::Trans {
                name,
                fairness,
                params,
                body,
            }) => {
                self.declare(name, Entity::Routine(self.routines.len()), is_private);
                let target = Target::Transition(TransitionId(self.model.transitions.len() as u32));
                self.routines.push(RoutineDef {
                    target,
                    ..routine(name, params, body)
                });
                self.model.transitions.push(Transition {
                    name: name.text.clone(),
                    span: name.span,
                    params: Vec::new(),
                    body: formula(ExprKind::Bool(true), body.span),
                    fairness: *fairness,
                    fires: false,
                    frame: Default::default(),
                });
            }
            ItemKind::Macro(ast::Macro { name, params, body }) => {
                self.reject_repeats(params);
                self.declare(name, Entity::Macro(self.macros.len()), is_private);
                self.macros.push(MacroDef {
                    module,
                    name,
                    params,
                    body,
                    is_type: false,
                });
            }
            ItemKind::Type(ast::Binding { name, value }) if syntax::has_multiplicity(value) => {
                self.declare(name, Entity::Macro(self.macros.len()), is_private);
                self.macros.push(MacroDef {
                    module,
                    name,
                    params: &[],
                    body: value,
                    is_type: true,
                });
            }
            ItemKind::Type(ast::Binding { name, value }) => {
                self.declare_global(item, name, None, Some(value))
            }
            ItemKind::Const(it) => {
                self.declare_global(item, &it.name, it.bound.as_ref(), Some(&it.value))
            }
            ItemKind::Unknown(decl) | ItemKind::Var(decl) => {
                decl.names
                    .iter()
                    .for_each(|name| self.declare_global(item, name, Some(&decl.bound), None));
            }
        }
    }

    fn declare_sig(&mut self, name: &'a Name, sig: Sig, ancestry: Ancestry<'a>) -> SigId {
        let private = sig.is_private;
        let id = self.add_sig(self.context.module, sig, ancestry);
        self.declare(name, Entity::Sig(id), private);
        id
    }

    pub(super) fn add_sig(&mut self, module: ModuleId, sig: Sig, ancestry: Ancestry<'a>) -> SigId {
        let (fields, parents) = Default::default();
        self.sigs.push(SigDef {
            module,
            ancestry,
            fields,
            fact: None,
            ty: Lazy::Pending,
            basic: None,
            parents,
        });
        self.model.sigs.push(sig);
        SigId(self.sigs.len() as u32 - 1)
    }

    fn declare_members(&mut self, sig: SigId, decls: &'a [ast::Decl], fact: Option<&'a ast::Expr>) {
        self.sigs[sig.index()].fact = fact;
        self.reject_repeats(decls.iter().flat_map(|decl| &decl.names));
        for decl in decls {
            for Name { text, span } in &decl.names {
                let (id, this) = (
                    FieldId(self.fields.len() as u32),
                    self.new_local("this", *span),
                );
                let (is_private, is_var) =
                    (decl.private || self.model[sig].is_private, decl.is_var);
                let bound = blank_bound(*span);
                self.model.fields.push(Field {
                    name: text.clone(),
                    span: *span,
                    sig,
                    this,
                    bound,
                    is_var,
                    is_private,
                });
                self.fields.push(FieldDef {
                    decl,
                    value: Lazy::Pending,
                });
                self.sigs[sig.index()].fields.push(id);
                self.enter(
                    self.context.module,
                    text.into(),
                    Entity::Field(id),
                    is_private,
                );
            }
        }
    }

    fn declare_record(&mut self, ast::Record { name, fields }: &'a ast::Record, private: bool) {
        let (id, module) = (RecordId(self.records.len() as u32), self.context.module);
        self.reject_repeats(fields.iter().flat_map(|decl| &decl.names));
        self.declare(name, Entity::Record(id), private);
        let fields = fields
            .iter()
            .flat_map(|decl| {
                decl.names
                    .iter()
                    .map(move |name| (name, decl, Lazy::Pending))
            })
            .collect_vec();
        for (at, &(name, decl, _)) in fields.iter().enumerate() {
            self.enter(
                module,
                (&name.text).into(),
                Entity::RecordField(id, at),
                private || decl.private,
            );
        }
        self.records.push(RecordDef {
            module,
            basic: self.types.add(&name.text, Basic::UNIV),
            fields,
        });
        self.model.records.push(Record {
            name: name.text.clone(),
            span: name.span,
            fields: Vec::new(),
        });
    }

    fn declare_global(
        &mut self,
        item: &ast::Item,
        name: &'a Name,
        bound: Option<&'a ast::Expr>,
        default: Option<&'a ast::Expr>,
    ) {
        let (id, module) = (GlobalId(self.globals.len() as u32), self.context.module);
        let (entity, kind) = match item.kind {
            ItemKind::Var(_) => (Entity::Var(id), GlobalKind::Var(blank_bound(name.span))),
            _ => (
                Entity::Const(id),
                GlobalKind::Unknown(blank_bound(name.span)),
            ),
        };
        self.declare(name, entity, item.private);
        let is_type = matches!(item.kind, ItemKind::Type(_));
        self.globals.push(GlobalDef {
            module,
            bound,
            default,
            is_type,
            replacement: None,
            value: Lazy::Pending,
        });
        self.model.globals.push(Global {
            name: name.text.clone(),
            span: name.span,
            kind,
            bound: None,
        });
    }

    /// Enters a name that must not clash with another of its sort in this module.
    fn declare(&mut self, name: &'a Name, entity: Entity, private: bool) {
        let module = self.context.module;
        let is_value = |entity: Entity| entity.is_set() || matches!(entity, Entity::Var(_));
        let clashes = |old: Entity| match (old, entity) {
            (Entity::Macro(_), Entity::Macro(_)) | (Entity::Assertion(_), Entity::Assertion(_)) => {
                true
            }
            _ => is_value(old) && is_value(entity),
        };
        let header = self.modules[module]
            .file
            .module
            .header
            .iter()
            .filter(|_| module != ROOT && is_value(entity));
        let param = header
            .flat_map(|header| &header.params)
            .find(|param| param.name.text == name.text);
        let old = self
            .declared_in(module, &name.text)
            .find(|old| clashes(old.entity))
            .map(|old| old.entity);
        if let Some(first) = old
            .and_then(|old| self.declaration(old))
            .or(param.map(|param| param.name.span))
        {
            self.duplicate(&name.text, name.span, first);
        } else if builtins::Set::named(&name.text, false).is_some() {
            self.error(
                name.span,
                format!("`{}` is built in, and cannot be declared", name.text),
            );
        } else {
            self.enter(module, (&name.text).into(), entity, private);
        }
    }

    pub(super) fn enter(
        &mut self,
        module: ModuleId,
        name: Cow<'a, str>,
        entity: Entity,
        private: bool,
    ) {
        self.modules[module]
            .names
            .entry(name)
            .or_default()
            .push(Declared {
                entity,
                module,
                private,
            });
    }

    pub(super) fn reject_repeats(&mut self, names: impl IntoIterator<Item = &'a Name>) {
        let mut seen = rustc_hash::FxHashMap::default();
        for name in names {
            if let Some(first) = seen.insert(&name.text, name.span) {
                self.duplicate(&name.text, name.span, first);
            }
        }
    }

    /// Where the name of `entity` is declared.
    pub(super) fn declaration(&self, entity: Entity) -> Option<Span> {
        Some(match entity {
            Entity::BuiltIn(_) | Entity::Meta(_) | Entity::Coordinate(..) => return None,
            Entity::Sig(id) => self.model[id].span,
            Entity::Field(id) => self.model[id].span,
            Entity::Const(id) | Entity::Var(id) => self.model[id].span,
            Entity::Record(id) => self.model[id].span,
            Entity::RecordField(id, at) => self.records[id.index()].fields[at].0.span,
            Entity::Routine(id) | Entity::Assertion(id) => self.routines[id].name.span,
            Entity::Macro(id) => self.macros[id].name.span,
        })
    }

    /// Qualifies the names that users see, unless a name is unique and its module is opened plainly.
    pub(super) fn name_declarations(&mut self) {
        let Self { model, modules, .. } = self;
        let mut names = Vec::new();
        names.extend(
            model
                .sigs
                .iter_mut()
                .zip(&self.sigs)
                .map(|(it, def)| (&mut it.name, def.module, it.is_private)),
        );
        names.extend(
            model
                .globals
                .iter_mut()
                .zip(&self.globals)
                .map(|(it, def)| (&mut it.name, def.module, false)),
        );
        let transitions = self
            .routines
            .iter()
            .filter(|it| matches!(it.target, Target::Transition(_)));
        names.extend(
            model
                .transitions
                .iter_mut()
                .zip(transitions)
                .map(|(it, def)| (&mut it.name, def.module, false)),
        );
        let counts = names.iter().map(|(name, ..)| String::clone(name)).counts();
        for (name, module, private) in names {
            if private || !modules[module].is_plain || counts[name.as_str()] > 1 {
                name.insert_str(0, &modules[module].prefix);
            }
        }
    }
}
