//! Fields, constants and variables: their values, and the rules that their declarations state.

use std::collections::BTreeMap;

use invar_ir::{Constraint, NodeId, Origin, Role, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::Layout;
use super::limits::Limits;
use super::lowerer::Lowerer;
use super::matrix::concat;
use super::signatures::SigBounds;
use super::value::{AtomId, Val};
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{
    Bound, Expr, ExprKind, FieldId, GlobalId, GlobalKind, LocalId, Mult, Shape, SigId, Stored,
};

#[derive(Default)]
pub struct Storage {
    /// Whether the scope has been inferred. The numbers in it are lowered before that.
    pub has_scope: bool,
    pub values: FxHashMap<Stored, Val>,
    pending: FxHashSet<Stored>,
    pub layouts: BTreeMap<Stored, Layout>,
    pub bounds: FxHashMap<SigId, SigBounds>,
    /// The atoms of each matrix, row by row.
    pub cells: FxHashMap<SigId, Vec<AtomId>>,
    pub coordinates: FxHashMap<(SigId, u8), Val>,
    /// Sets of atoms that nothing in the model tells apart.
    pub classes: Vec<Vec<AtomId>>,
    /// State formulas that the declarations demand of every state.
    pub rules: Vec<Constraint>,
    /// Constants that are no part of an instance, but follow its atoms when those are renamed.
    pub hidden: Vec<Layout>,
    /// The constants that stand for quantified names.
    pub witnesses: Vec<(LocalId, Layout)>,
    /// The names behind bound variables, by their first variable.
    bound: FxHashMap<VarId, (LocalId, Layout)>,
}

impl Storage {
    pub fn note_witness(&mut self, name: LocalId, layout: Layout, role: Role) {
        match (role, layout.vars.first()) {
            (Role::Constant, _) => {
                self.hidden.push(layout.clone());
                self.witnesses.push((name, layout));
            }
            (Role::Bound, Some(&first)) => drop(self.bound.insert(first, (name, layout))),
            _ => {}
        }
    }

    /// Notes that the bound variables `vars` now stand as `copies`.
    pub fn copy_witnesses(&mut self, vars: &[VarId], copies: &[VarId], role: Role) {
        let copy_of = |var: &VarId| {
            vars.iter()
                .position(|other| other == var)
                .map(|at| copies[at])
        };
        for (name, layout) in vars
            .iter()
            .filter_map(|var| self.bound.get(var))
            .filter(|_| role == Role::Constant)
        {
            if let Some(vars) = layout.vars.iter().map(copy_of).collect() {
                self.witnesses.push((
                    *name,
                    Layout {
                        vars,
                        ..layout.clone()
                    },
                ));
            }
        }
    }
}

impl<'a> Lowerer<'a> {
    pub fn stored(&mut self, stored: Stored) -> Val {
        if let Some(known) = self.storage.values.get(&stored) {
            return known.clone();
        }
        let model = self.model;
        if !self.storage.pending.insert(stored) {
            self.fail(format!(
                "`{}` is defined in terms of itself",
                model.name(stored)
            ));
            return self.empty(1);
        }
        let value = self.at(model.span(stored), |this| match stored {
            Stored::Sig(sig) => this.declare_sig(sig),
            Stored::Field(field) => this.declare_field(field),
            Stored::Global(global) => this.declare_global(global),
        });
        self.storage.pending.remove(&stored);
        if self.error.is_none() {
            self.storage.values.insert(stored, value.clone());
        }
        value
    }

    pub fn role_of(&self, stored: Stored) -> Role {
        if self.model.is_variable(stored) {
            Role::State
        } else {
            Role::Constant
        }
    }

    pub fn rule(
        &mut self,
        span: Span,
        description: impl Into<String>,
        parts: Vec<NodeId>,
    ) -> Option<Origin> {
        let formula = self.g.and(parts);
        let origin = (formula != NodeId::TRUE).then(|| self.site(span, description))?;
        self.storage.rules.push(Constraint { formula, origin });
        Some(origin)
    }

    pub fn declaration_rule(&mut self, stored: Stored, parts: Vec<NodeId>) {
        let description = format!("the declaration of `{}`", self.model.name(stored));
        let origin = self.rule(self.model.span(stored), description, parts);
        self.note_declaration(stored, origin);
    }

    /// The expression that a named constant stands for in this command.
    pub fn definition(&self, id: GlobalId) -> Option<&'a Expr> {
        let replaced = self
            .command
            .with
            .iter()
            .find(|setting| setting.0 == id)
            .map(|setting| &setting.1);
        replaced.or(if let GlobalKind::Defined(expr) = &self.model[id].kind {
            Some(expr)
        } else {
            None
        })
    }

    fn declare_global(&mut self, id: GlobalId) -> Val {
        let (global, stored) = (&self.model[id], Stored::Global(id));
        match (self.definition(id), &global.kind) {
            (Some(expr), GlobalKind::Unknown(bound)) => self.defined(id, expr, Some(bound)),
            (Some(expr), _) | (None, GlobalKind::Defined(expr)) => {
                self.defined(id, expr, global.bound.as_ref())
            }
            (None, GlobalKind::Unknown(bound) | GlobalKind::Var(bound)) => {
                let limits = self.limits(bound);
                let role = self.role_of(stored);
                let layout = self.layout_for(&global.name, &limits, role);
                let value = self.layout_value(&layout);
                let parts = vec![self.holds_codes(&layout), self.conforms(&value, &limits)];
                self.declaration_rule(stored, parts);
                self.storage.layouts.insert(stored, layout);
                value
            }
        }
    }

    fn defined(&mut self, id: GlobalId, expr: &Expr, bound: Option<&Bound>) -> Val {
        let value = self.eval(expr);
        if let Some(bound) = bound.filter(|_| self.error.is_none()) {
            // The bound may mention the value.
            self.storage
                .values
                .insert(Stored::Global(id), value.clone());
            let limits = self.limits(bound);
            match self.conforms(&value, &limits) {
                NodeId::FALSE => {
                    let error = Diagnostic::error(
                        expr.span,
                        format!("`{}` cannot have this value", self.model[id].name),
                    );
                    self.report(error.with_label(bound.span, "it is declared to lie here"));
                }
                conforms => self.declaration_rule(Stored::Global(id), vec![conforms]),
            }
        }
        value
    }

    fn declare_field(&mut self, id: FieldId) -> Val {
        let (field, stored) = (&self.model[id], Stored::Field(id));
        let arity = usize::from(field.bound.shape.arity()) + 1;
        let owners = self.stored(Stored::Sig(field.sig));
        let members = self.matrix(&owners);
        let is_function = arity == 2 && matches!(field.bound.mult, Mult::One | Mult::Lone);
        if let (Shape::Within(whole), Some((owner, _)), false) =
            (&field.bound.shape, members.entries.first(), is_function)
        {
            let owner = self.atom(owner[0]);
            let each = self.with_local(field.this, owner, |this| this.product_size(whole));
            self.allows(
                each.saturating_mul(members.entries.len() as u128)
                    .min(u128::MAX - 1),
            );
        }
        let limits: Vec<Limits> = members
            .entries
            .iter()
            .map(|(owner, _)| {
                let owner = self.atom(owner[0]);
                self.with_local(field.this, owner, |this| this.limits(&field.bound))
            })
            .collect();
        let everything = |this: &mut Self| {
            let mut entries = Vec::new();
            for ((owner, member), limits) in members.entries.iter().zip(&limits) {
                let whole = this.whole(limits);
                entries.extend(this.matrix(&whole).entries.iter().map(|(tuple, present)| {
                    (concat(owner, tuple), this.g.and([*member, *present]))
                }));
                if !this.allows(entries.len() as u128) {
                    break;
                }
            }
            this.relation(arity, entries)
        };
        if field.bound.mult == Mult::Exactly {
            return everything(self);
        }
        let role = self.role_of(stored);
        let layout = self
            .function_layout(&field.name, Some(&owners), &limits, role)
            .unwrap_or_else(|| {
                let upper = everything(self);
                self.set_layout(&field.name, &upper, role)
            });
        let value = self.layout_value(&layout);
        let mut parts = vec![self.holds_codes(&layout)];
        for ((owner, member), limits) in members.entries.iter().zip(&limits) {
            let row = self.row(&value, owner);
            let conforms = self.conforms(&row, limits);
            let absent = if *member == NodeId::TRUE {
                conforms
            } else {
                self.is_none(&row)
            };
            parts.push(self.g.ite(*member, conforms, absent));
        }
        self.declaration_rule(stored, parts);
        self.storage.layouts.insert(stored, layout);
        value
    }

    /// The text of a string that must be known at compile time, and where it was written.
    pub fn known_text(&mut self, expr: &Expr) -> (String, Span) {
        let mut source = expr;
        let value = self.eval(expr);
        while let ExprKind::Stored(Stored::Global(id)) = *source.kind
            && let Some(definition) = self.definition(id).filter(|_| self.error.is_none())
        {
            source = definition;
        }
        match self.known_atom(&value).map(|atom| &self.atoms[atom]) {
            Some(crate::instance::Atom::Str(text)) => (text.to_string(), source.span),
            _ => {
                self.report(Diagnostic::error(
                    expr.span,
                    "this must be one string that is known before the search starts",
                ));
                (String::new(), expr.span)
            }
        }
    }
}
