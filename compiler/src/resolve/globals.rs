//! `const`, `type` and `var`, and the three ways to give a constant another value.

use invar_grammar::ast::{self, ItemKind, Name};

use super::Resolver;
use super::entities::Entity;
use super::modules::{ModuleId, ROOT};
use super::report::{Reported, Res, closest};
use super::typed::{Form, Traits, Typed, combine, formula, unary};
use super::types::{Basic, Type};
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{BinaryOp, Bound, Expr, ExprKind, GlobalId, GlobalKind, Shape, Stored};

/// One `--set`.
pub struct Setting<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub span: Span,
    pub value: Result<ast::Expr, Diagnostic>,
}

#[derive(Clone, Copy)]
pub enum Replacement<'a> {
    /// `open … with` in this module.
    Opened(ModuleId, &'a ast::Expr),
    Set(&'a Setting<'a>),
}

/// The part of the bound of `whole` that starts at `column`. A value that is given is not stored, so
/// there `Int` admits whatever numbers it has.
fn with_any_number(shape: Shape, whole: &Expr, column: u8) -> Shape {
    fn widened(set: &Expr, whole: &Expr, column: u8) -> Expr {
        match &*set.kind {
            ExprKind::Ints => unary(ExprKind::Column(whole.clone(), column), set.span),
            ExprKind::Binary(BinaryOp::Product, a, b) => combine(
                BinaryOp::Product,
                widened(a, whole, column),
                widened(b, whole, column + a.arity),
                set.span,
            ),
            _ => set.clone(),
        }
    }
    match shape {
        Shape::Within(set) => Shape::Within(widened(&set, whole, column)),
        Shape::Arrow {
            left,
            left_mult,
            right_mult,
            right,
        } => {
            let right = with_any_number(*right, whole, column + left.arity()).into();
            Shape::Arrow {
                left: with_any_number(*left, whole, column).into(),
                left_mult,
                right_mult,
                right,
            }
        }
        Shape::Seq { capacity, element } => Shape::Seq {
            capacity,
            element: with_any_number(*element, whole, column + 1).into(),
        },
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn set_on_opening(&mut self, module: ModuleId, binding: &'a ast::Binding) {
        let mut context = self.context_of(module);
        context.origin = self.context.origin.clone();
        if let Ok(id) = self.within(context, |this| this.constant_named(&binding.name)) {
            let replacement = Replacement::Opened(self.context.module, &binding.value);
            if let Some(Replacement::Opened(_, first)) =
                self.globals[id.index()].replacement.replace(replacement)
                && first.span != binding.value.span
            {
                let error = Diagnostic::error(
                    binding.name.span,
                    format!("`{}` is set twice", binding.name.text),
                );
                self.fail(error.with_label(first.span, "it is set to this too"));
            }
        }
    }

    pub(super) fn constant_named(&mut self, name: &Name) -> Res<GlobalId> {
        match self.one_named(name, "constant", |_, entity| {
            matches!(entity, Entity::Const(_))
        })? {
            Entity::Const(id) => Ok(id),
            _ => Err(Reported),
        }
    }

    pub(super) fn apply_settings(&mut self, settings: &'a [Setting<'a>]) {
        for setting in settings {
            let name = setting.name;
            let found = self.lookup(ROOT, &format!("this/{name}"), |entity| {
                matches!(entity, Entity::Const(_))
            });
            let names = || {
                self.model
                    .globals
                    .iter()
                    .filter(|it| !matches!(it.kind, GlobalKind::Var(_)))
                    .map(|it| it.name.as_str())
            };
            let error = match *found.iter().map(|it| it.entity).collect::<Vec<_>>() {
                [Entity::Const(id)] => {
                    self.globals[id.index()].replacement = Some(Replacement::Set(setting));
                    continue;
                }
                [] => Diagnostic::error(
                    None,
                    format!("`--set {name}`: the model has no `const {name}`"),
                )
                .with_help(
                    match (closest(name, names()), itertools::join(names(), ", ")) {
                        (Some(near), _) => format!("did you mean `{near}`?"),
                        (None, all) if all.is_empty() => "it has no constants".into(),
                        (None, all) => format!("its constants are {all}"),
                    },
                ),
                _ => Diagnostic::error(
                    None,
                    format!("`--set {name}`: several modules have a `const {name}`"),
                )
                .with_help(format!(
                    "put the module's alias in front, as in `--set alias/{name}=…`"
                )),
            };
            self.diagnostics.push(error);
        }
    }

    pub(super) fn resolve_globals(&mut self) {
        GlobalId::all(&self.model).for_each(|global| _ = self.global_value(global));
    }

    /// `None` while the global's own declaration is being read.
    pub(super) fn global_value(&mut self, id: GlobalId) -> Option<Res<Typed>> {
        let (module, span) = (self.globals[id.index()].module, self.model[id].span);
        self.force(
            module,
            |this| &mut this.globals[id.index()].value,
            |this| {
                let like = this.nested(span, |this| this.define_global(id))?;
                this.stored_types
                    .insert(Stored::Global(id), like.ty.clone());
                let form = if matches!(like.traits.form, Form::SetOperation { .. }) {
                    like.traits.form
                } else {
                    Form::Plain
                };
                Ok(Typed::new(
                    ExprKind::Stored(Stored::Global(id)),
                    span,
                    like.ty,
                    like.traits.written(form),
                ))
            },
        )
    }

    /// Fills in the model's global, and returns a value of its type.
    fn define_global(&mut self, id: GlobalId) -> Res<Typed> {
        let def = &self.globals[id.index()];
        let (span, default, replacement, is_type) = (
            self.model[id].span,
            def.default,
            def.replacement,
            def.is_type,
        );
        let bound = def.bound.map(|bound| self.bound(bound)).transpose()?;
        let declared = bound
            .as_ref()
            .map(|bound| bound.value(ExprKind::None, span));
        let mut value = match (default, &declared) {
            (Some(default), Some(declared)) => Some(self.value_for(id, default, declared)?),
            (Some(default), None) if is_type => {
                let set = self.relation(default)?;
                self.reject_arithmetic_set(&set, "a type")?;
                Some(Typed {
                    traits: Traits {
                        width: set.traits.width,
                        ..Traits::plural(set.expr.arity)
                    },
                    ..set
                })
            }
            (Some(default), None) => Some(self.anything(default)?),
            (None, _) => None,
        };
        let mut like = declared.clone().or(value.clone()).ok_or(Reported)?;
        if let Some(replacement) = replacement {
            let new = self.replacement(id, replacement, &like)?;
            if declared.is_none() {
                like = Typed {
                    traits: like.traits.either(&new.traits),
                    ty: self.types.either(&like.ty, &new.ty),
                    ..like
                };
            }
            value = Some(new);
        }
        let (global, bound) = (
            &mut self.model.globals[id.index()],
            bound.map(|bound| bound.bound),
        );
        match (value, bound, &mut global.kind) {
            (Some(value), bound, _) => {
                let whole = Expr::new(ExprKind::Stored(Stored::Global(id)), span, value.expr.arity);
                global.bound = bound.map(|bound| Bound {
                    shape: with_any_number(bound.shape, &whole, 0),
                    ..bound
                });
                global.kind = GlobalKind::Defined(value.expr);
            }
            (None, Some(bound), GlobalKind::Var(slot) | GlobalKind::Unknown(slot)) => *slot = bound,
            (None, ..) => {}
        }
        Ok(like)
    }

    fn replacement(
        &mut self,
        id: GlobalId,
        replacement: Replacement<'a>,
        like: &Typed,
    ) -> Res<Typed> {
        let (module, value) = match replacement {
            Replacement::Opened(opener, value) => (opener, value),
            Replacement::Set(Setting { text, span, .. })
                if like.ty.is(Basic::STRING) && !text.starts_with('"') =>
            {
                return Ok(Typed::new(
                    ExprKind::Str((*text).into()),
                    *span,
                    like.ty.clone(),
                    Traits::single(),
                ));
            }
            Replacement::Set(setting) => (
                ROOT,
                setting
                    .value
                    .as_ref()
                    .map_err(|error| self.fail(error.clone()))?,
            ),
        };
        let mut context = self.context_of(module);
        std::rc::Rc::make_mut(&mut context.origin).dialect = invar_grammar::Dialect::Spec;
        self.within(context, |this| this.value_for(id, value, like))
    }

    /// `expr` as the value of the constant `id`, which is declared to be `like`.
    fn value_for(&mut self, id: GlobalId, expr: &'a ast::Expr, like: &Typed) -> Res<Typed> {
        let term = self.operand(expr)?;
        let value = if like.ty.formula {
            Typed::formula(self.as_formula(&term)?)
        } else {
            self.as_relation_like(&term, &like.ty)?
        };
        let is_declared = self.globals[id.index()].bound.is_some();
        let is_scalar = |ty: &Type| {
            [Basic::INT, Basic::STRING, Basic::BOOL]
                .iter()
                .any(|&basic| ty.is(basic))
        };
        let is_foreign = (is_declared || is_scalar(&like.ty) || is_scalar(&value.ty))
            && self.types.disjoint(&like.ty, &value.ty);
        if value.expr.arity != like.expr.arity || is_foreign {
            let message = format!(
                "this value does not fit the constant `{}`",
                self.model[id].name
            );
            return Err(self.mismatch(
                expr.span,
                message,
                [(expr.span, &value.ty), (self.model[id].span, &like.ty)],
            ));
        }
        if like.is_single_number() {
            self.reject_set_of_numbers(&value)?;
        }
        Ok(value)
    }

    /// One binding of a command's `with`. The model is typed once, so the value must keep the constant's type.
    pub(super) fn rebinding(&mut self, binding: &'a ast::Binding) -> Res<(GlobalId, Expr)> {
        let id = self.constant_named(&binding.name)?;
        let like = self.global_value(id).ok_or(Reported)??;
        Ok((id, self.value_for(id, &binding.value, &like)?.expr))
    }

    /// Adds the fact that `const disj a, b: …` or `var disj a, b: …` stands for.
    pub(super) fn resolve_disjoint_globals(&mut self, item: &ast::Item) {
        let (ItemKind::Unknown(decl) | ItemKind::Var(decl)) = &item.kind else {
            return;
        };
        if decl.disjoint_values {
            self.error(decl.span, "only a field can have `disj` after its colon");
        }
        if decl.disjoint_names {
            let declared = decl
                .names
                .iter()
                .flat_map(|name| self.declared_in(self.context.module, &name.text));
            let ids: Vec<_> = declared
                .filter_map(|it| {
                    if let Entity::Const(id) | Entity::Var(id) = it.entity {
                        Some(id)
                    } else {
                        None
                    }
                })
                .collect();
            let values = ids
                .into_iter()
                .filter_map(|id| Some(self.global_value(id)?.ok()?.expr))
                .collect();
            self.add_lasting_fact(formula(ExprKind::Disjoint(values), decl.span));
        }
    }
}
