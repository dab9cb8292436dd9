//! The fields of signatures, matrices and records.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Resolver;
use super::context::{Binding, Place};
use super::entities::AXES;
use super::report::Res;
use super::typed::{Traits, Typed, TypedBound};
use super::types::{MAX_ARITY, Type};
use crate::diagnostic::Diagnostic;
use crate::model::{BinaryOp, Bound, ExprKind, FieldId, Mult, RecordId, Shape, SigId, Stored};

impl Resolver<'_> {
    /// Makes `this` and the fields of `sig` mean those of the atom `this`.
    pub(super) fn enter_sig(&mut self, sig: SigId, this: ExprKind) -> Res<()> {
        let span = self.model[sig].span;
        let this = Typed::new(this, span, self.sig_type(sig)?, Traits::single());
        self.bind("this", span, Binding::Value(this));
        self.context.owner = Some(sig);
        Ok(())
    }

    /// The field as a relation; `None` while its own bound is being read.
    pub(super) fn field_value(&mut self, field: FieldId) -> Option<Res<Typed>> {
        let (sig, span, decl) = (
            self.model[field].sig,
            self.model[field].span,
            self.fields[field.index()].decl,
        );
        self.force(
            self.sigs[sig.index()].module,
            |this| &mut this.fields[field.index()].value,
            |this| {
                this.enter_sig(sig, ExprKind::Local(this.model[field].this))?;
                let bound = if decl.defined {
                    let Typed {
                        expr, ty, traits, ..
                    } = this.relation(&decl.bound)?;
                    TypedBound {
                        bound: Bound {
                            mult: Mult::Exactly,
                            span: expr.span,
                            shape: Shape::Within(expr),
                        },
                        ty,
                        traits,
                    }
                } else {
                    this.context.place = Place::Field(field);
                    this.bound(&decl.bound)?
                };
                if !bound.ty.has_tuples() {
                    let message = format!(
                        "the field `{}` could never hold anything",
                        this.model[field].name
                    );
                    return Err(this.mismatch(span, message, [(decl.bound.span, &bound.ty)]));
                }
                if bound.ty.arity() >= MAX_ARITY {
                    return Err(this.too_wide(span));
                }
                if this.model[sig].is_var && !decl.is_var && !decl.defined {
                    let (field, sig) = (&this.model[field].name, &this.model[sig].name);
                    this.warn(Diagnostic::warning(
                        span,
                        format!(
                            "`{field}` is not `var`, so an atom that has it can never leave `{sig}`"
                        ),
                    ));
                }
                let (owner, arity) = (this.sig_value(sig, span)?, bound.ty.arity());
                let mut traits = Traits::of_binary(
                    BinaryOp::Product,
                    (&owner.traits, 1),
                    (&bound.traits, arity),
                );
                if !owner.traits.is_single() {
                    traits.back_key = arity + 1;
                }
                let ty = this.types.product(&owner.ty, &bound.ty);
                this.model.fields[field.index()].bound = bound.bound;
                this.stored_types.insert(Stored::Field(field), ty.clone());
                Ok(Typed::new(
                    ExprKind::Stored(Stored::Field(field)),
                    span,
                    ty,
                    traits,
                ))
            },
        )
    }

    /// The bound of a record's field; `None` while it is being read.
    pub(super) fn record_field(&mut self, record: RecordId, at: usize) -> Option<Res<TypedBound>> {
        let (module, decl) = (
            self.records[record.index()].module,
            self.records[record.index()].fields[at].1,
        );
        self.force(
            module,
            |this| &mut this.records[record.index()].fields[at].2,
            |this| {
                if decl.is_var || decl.defined || decl.disjoint_names || decl.disjoint_values {
                    let message = "a record is a plain value: \
                    its fields cannot be `var`, `disj` or defined with `=`";
                    return Err(this.error(decl.span, message));
                }
                this.bound(&decl.bound)
            },
        )
    }

    pub(super) fn reject_field_clashes(&mut self) {
        let mut by_name = FxHashMap::<String, Vec<(FieldId, Type)>>::default();
        for field in FieldId::all(&self.model) {
            let (name, sig, span) = (
                self.model[field].name.clone(),
                self.model[field].sig,
                self.model[field].span,
            );
            let Some(owner) = self.stored_types.get(&Stored::Sig(sig)).cloned() else {
                continue;
            };
            if AXES
                .iter()
                .take(self.dimensions(sig).unwrap_or(0))
                .contains(&name.as_str())
            {
                self.error(
                    span,
                    format!("a matrix has `{name}` already, as a cell's coordinate"),
                );
            }
            let peers = by_name.entry(name.clone()).or_default();
            let clashes = |(other, ty): &&(FieldId, Type)| {
                self.model[*other].sig != sig && self.types.intersects(ty, &owner)
            };
            if let Some(&(other, _)) = peers.iter().find(clashes) {
                let (this, that) = (
                    &self.model[sig].name,
                    &self.model[self.model[other].sig].name,
                );
                let error = Diagnostic::error(
                    span,
                    format!(
                        "`{this}` and `{that}` overlap, so they cannot both have a field `{name}`"
                    ),
                );
                let error = error.with_label(span, format!("the field of `{this}`"));
                self.fail(
                    error.with_label(self.model[other].span, format!("the field of `{that}`")),
                );
            }
            peers.push((field, owner));
        }
    }
}
