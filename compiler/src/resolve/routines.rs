//! Functions, predicates, transitions and assertions.

use std::rc::Rc;
use std::sync::Arc;

use invar_grammar::ast::{self};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Resolver;
use super::calls::{Callable, Callee, Parameter};
use super::context::{Binding, Place};
use super::entities::{Entity, Target};
use super::modules::ModuleId;
use super::report::{Reported, Res};
use super::typed::{Traits, Typed, TypedBound, formula};
use super::types::Type;
use super::uses::Follow;
use crate::Span;
use crate::diagnostic::Label;
use crate::model::{Bound, Decl, Expr, ExprKind, Function, FunctionId, Mult, Shape, Stored};

pub struct Signature<'a> {
    pub decls: Vec<Decl>,
    /// Each parameter, as the body sees it.
    pub params: Vec<(&'a str, Typed)>,
    pub result: Option<TypedBound>,
    /// Whether the result's bound mentions a parameter, so that its type depends on the call.
    pub is_generic: bool,
    pub callable: Rc<Callable>,
}

/// A routine whose body is to be read.
pub struct Unread {
    routine: usize,
    /// For a library's function, the way to its first call.
    chain: Vec<Label>,
}

impl<'a> Resolver<'a> {
    /// Only the transitions of modules that are opened without `as` fire.
    pub(super) fn place_transitions(&mut self) {
        for routine in &self.routines {
            if let Target::Transition(id) = routine.target {
                self.model.transitions[id.index()].fires = self.modules[routine.module].is_plain;
            }
        }
    }

    /// Asks for every routine that is not in a library.
    pub(super) fn resolve_routines(&mut self) {
        let mut frames = FxHashMap::default();
        for routine in 0..self.routines.len() {
            let (module, target) = (self.routines[routine].module, self.routines[routine].target);
            if let Target::Transition(id) = target {
                let frame = frames.entry(module).or_insert_with(|| self.frame(module));
                self.model.transitions[id.index()].frame = Arc::clone(frame);
                self.unread.push(Unread {
                    routine,
                    chain: Vec::new(),
                });
            } else if self.modules[module].file.library.is_none() {
                self.function_id(routine, None);
            }
        }
        self.read_bodies();
    }

    /// The variables of `module`, of the modules that it opens, and of the signatures that it is given.
    fn frame(&self, module: ModuleId) -> Arc<[Stored]> {
        let modules = self.reachable(module, |_, _| true);
        let given = self.modules[module]
            .params
            .iter()
            .filter_map(|&(_, argument)| self.argument(argument))
            .collect_vec();
        let declared_in = |stored| match stored {
            Stored::Sig(sig) if given.contains(&Entity::Sig(sig)) => module,
            Stored::Sig(sig) => self.sigs[sig.index()].module,
            Stored::Field(field) => self.sigs[self.model[field].sig.index()].module,
            Stored::Global(global) => self.globals[global.index()].module,
        };
        self.model
            .variables()
            .filter(|&stored| modules.contains(&declared_in(stored)))
            .collect()
    }

    /// The routine's place in the model. Its body is read later.
    pub(super) fn function_id(&mut self, routine: usize, call: Option<Span>) -> FunctionId {
        let def = &mut self.routines[routine];
        let id = FunctionId(self.model.functions.len() as u32);
        match def.target {
            Target::Function(known) => return known,
            _ if self.on_trial => return id,
            _ => def.target = Target::Function(id),
        }
        let body = formula(ExprKind::Bool(true), def.span);
        self.model.functions.push(Function {
            name: def.name.text.clone(),
            span: def.name.span,
            params: Vec::new(),
            body,
        });
        let call = call.map(|span| Label {
            span,
            message: format!("in this call of `{}`", def.name.text),
        });
        let chain = call.map_or_else(Vec::new, |call| {
            self.context
                .origin
                .chain
                .iter()
                .cloned()
                .chain([call])
                .collect()
        });
        self.unread.push(Unread { routine, chain });
        id
    }

    /// `None` while the routine's own parameters and result are being read.
    pub(super) fn signature(&mut self, routine: usize) -> Option<Res<Rc<Signature<'a>>>> {
        let def = &self.routines[routine];
        let (module, span, receiver, params, result) =
            (def.module, def.span, def.receiver, def.params, def.result);
        self.force(
            module,
            |this| &mut this.routines[routine].signature,
            |this| {
                this.context.place = Place::Signature;
                this.reject_repeats(params.iter().flat_map(|decl| &decl.names));
                let receiver = receiver.map(|name| this.receiver(name)).transpose()?;
                let decls = this.decls(params, span);
                let result = result.map(|result| this.bound(result)).transpose();
                let (decls, result) = (
                    receiver
                        .into_iter()
                        .chain(decls?.into_iter().map(|(decl, _)| decl))
                        .collect(),
                    result?,
                );
                let params = this
                    .context
                    .locals
                    .iter()
                    .filter_map(|local| match &local.binding {
                        Binding::Value(value) => Some((local.name, value.clone())),
                        _ => None,
                    });
                let params = params.collect_vec();
                let exprs = result.iter().flat_map(|result| result.bound.shape.exprs());
                let is_generic = this
                    .find(exprs, Follow::Operands, |expr| {
                        matches!(*expr.kind, ExprKind::Local(_))
                    })
                    .is_some();
                let callable = Callable {
                    callee: Callee::Routine(routine),
                    params: params
                        .iter()
                        .map(|(_, value)| Parameter::like(value))
                        .collect(),
                    result: result
                        .as_ref()
                        .map_or(Type::formula(), |result| result.ty.clone()),
                };
                Ok(Rc::new(Signature {
                    decls,
                    params,
                    result,
                    is_generic,
                    callable: callable.into(),
                }))
            },
        )
    }

    fn receiver(&mut self, name: &'a ast::Name) -> Res<Decl> {
        let entity = self.set_named(name)?;
        let (set, local) = (
            self.set_value(entity, name)?,
            self.new_local("this", name.span),
        );
        let mult = if set.expr.arity == 1 {
            Mult::One
        } else {
            Mult::Set
        };
        let traits = if mult == Mult::One {
            Traits {
                width: set.traits.width,
                ..Traits::single()
            }
        } else {
            set.traits
        };
        self.bind(
            "this",
            name.span,
            Binding::Value(Typed::new(
                ExprKind::Local(local),
                name.span,
                set.ty,
                traits,
            )),
        );
        Ok(Decl {
            names: vec![local],
            disjoint: false,
            bound: Bound {
                mult,
                shape: Shape::Within(set.expr),
                span: name.span,
            },
        })
    }

    pub(super) fn read_bodies(&mut self) {
        while !self.unread.is_empty() {
            for Unread { routine, chain } in std::mem::take(&mut self.unread) {
                let mut context = self.context_of(self.routines[routine].module);
                if !chain.is_empty() {
                    Rc::make_mut(&mut context.origin).chain = chain;
                }
                let Ok((params, body)) = self.within(context, |this| this.read_body(routine))
                else {
                    continue;
                };
                match self.routines[routine].target {
                    Target::Function(id) => {
                        let function = &mut self.model.functions[id.index()];
                        (function.params, function.body) = (params, body);
                    }
                    Target::Transition(id) => {
                        let transition = &mut self.model.transitions[id.index()];
                        (transition.params, transition.body) = (params, body);
                    }
                    Target::Unused => {}
                }
            }
        }
    }

    fn read_body(&mut self, routine: usize) -> Res<(Vec<Decl>, Expr)> {
        let (signature, body) = (
            self.signature(routine).ok_or(Reported)??,
            self.routines[routine].body,
        );
        for (name, value) in &signature.params {
            self.bind(name, value.span(), Binding::Value(value.clone()));
        }
        let Some(result) = &signature.result else {
            return Ok((signature.decls.clone(), self.formula(body)?));
        };
        let term = self.operand(body)?;
        let value = self.as_relation_like(&term, &result.ty)?;
        let (name, types) = (
            &self.routines[routine].name.text,
            [(value.span(), &value.ty), (result.bound.span, &result.ty)],
        );
        if value.expr.arity != result.ty.arity() {
            return Err(self.mismatch(
                value.span(),
                format!("the body of `{name}` does not have the arity of its result"),
                types,
            ));
        }
        if self.types.disjoint(&value.ty, &result.ty) {
            self.warn_of_types(
                value.span(),
                &format!("the body of `{name}` never lies in its declared result"),
                types,
            );
        }
        if result.value(ExprKind::None, body.span).is_single_number() {
            self.reject_set_of_numbers(&value)?;
        }
        Ok((signature.decls.clone(), value.expr))
    }
}
