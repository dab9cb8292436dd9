//! Alloy's meta signatures, which exist once a name with `$` is used.
//!
//! Each signature `A` and field `f` has an atom, `A$` or `A$f`, under `sig$` or `field$`. Their
//! relations (`value`, `fields`, `subfields`, `parent`) are not stored: each is an expression.

use std::rc::Rc;

use invar_grammar::ast::{self, Name};
use itertools::Itertools;

use super::Resolver;
use super::context::Binding;
use super::declare::plain_sig;
use super::entities::{Ancestry, Entity};
use super::modules::{ModuleId, ROOT, base};
use super::report::{Res, all};
use super::typed::{Typed, TypedBound, combine, formula, unary, union_of};
use super::types::Type;
use crate::Span;
use crate::model::{BinaryOp, Expr, ExprKind, FieldId, Mult, Quantifier, Sig, SigId, SigKind};

#[derive(Default)]
pub struct Meta {
    /// What [`Entity::Meta`] names.
    pub relations: Vec<Typed>,
    /// `sig$ + field$`.
    ty: Type,
    atoms: Vec<Typed>,
}

impl<'a> Resolver<'a> {
    pub(super) fn declare_meta(&mut self) {
        if self.meta.is_none() {
            self.meta = Some(Meta::default());
            _ = self.add_meta_signatures();
        }
    }

    fn add_meta_signatures(&mut self) -> Res<()> {
        let (sigs, span) = (SigId::all(&self.model), Span::start_of(self.files[0].id));
        let meta_sig = |name: &str| Sig {
            is_meta: true,
            ..plain_sig(name, span)
        };
        let [of_sigs, of_fields] = ["sig$", "field$"].map(|name| {
            let id = self.add_sig(
                ROOT,
                Sig {
                    is_abstract: true,
                    ..meta_sig(name)
                },
                Ancestry::None,
            );
            self.enter(ROOT, name.into(), Entity::Sig(id), false);
            id
        });
        let add_atom = |this: &mut Self,
                        owner: SigId,
                        suffix: &str,
                        parent: SigId,
                        is_private: bool,
                        value: Typed| {
            let (module, name) = (
                this.sigs[owner.index()].module,
                format!("{}${suffix}", this.model[owner].name),
            );
            let id = this.add_sig(
                module,
                Sig {
                    mult: Mult::One,
                    is_private,
                    ..meta_sig(&name)
                },
                Ancestry::Child(parent),
            );
            this.enter(
                module,
                base(&name).to_owned().into(),
                Entity::Sig(id),
                is_private,
            );
            let atom = this.sig_value(id, span)?;
            this.add_meta_relation(module, "value", Some(&atom), &[&value]);
            Ok(atom)
        };
        let (mut sig_atoms, mut field_atoms) = (Vec::new(), Vec::new());
        for sig in sigs.clone() {
            let value = self.sig_value(sig, span)?;
            sig_atoms.push((
                sig,
                add_atom(self, sig, "", of_sigs, self.model[sig].is_private, value)?,
            ));
        }
        for field in FieldId::all(&self.model) {
            let Some(value) = self.field_value(field).transpose()? else {
                continue;
            };
            let crate::model::Field {
                sig,
                name,
                is_private,
                ..
            } = self.model[field].clone();
            field_atoms.push((
                field,
                add_atom(self, sig, &name, of_fields, is_private, value)?,
            ));
        }
        for (sig, atom) in &sig_atoms {
            let extends = |mut child: SigId| loop {
                match self.model[child].kind {
                    _ if child == *sig => break true,
                    SigKind::Extends(parent) => child = parent,
                    _ => break false,
                }
            };
            let fields = |of: &dyn Fn(SigId) -> bool| {
                field_atoms
                    .iter()
                    .filter(|(it, _)| of(self.model[*it].sig))
                    .map(|(_, atom)| atom)
                    .collect_vec()
            };
            let is_parent = |id| matches!(self.model[*sig].kind, SigKind::Extends(it) if it == id);
            let parent = sig_atoms.iter().filter(|(it, _)| is_parent(*it));
            let relations = [
                ("fields", fields(&|it| it == *sig)),
                ("subfields", fields(&extends)),
                ("parent", parent.map(|(_, atom)| atom).collect()),
            ];
            for (name, values) in relations {
                self.add_meta_relation(self.sigs[sig.index()].module, name, Some(atom), &values);
            }
        }
        let atoms = sig_atoms
            .iter()
            .map(|(sig, atom)| (self.model[*sig].is_var, atom));
        let atoms = atoms
            .chain(
                field_atoms
                    .iter()
                    .map(|(field, atom)| (self.model[*field].is_var, atom)),
            )
            .collect_vec();
        for (name, is_var) in [("static$", false), ("var$", true)] {
            self.add_meta_relation(
                ROOT,
                name,
                None,
                &atoms
                    .iter()
                    .filter(|it| it.0 == is_var)
                    .map(|it| it.1)
                    .collect_vec(),
            );
        }
        let mut ty = Type::empty(1);
        for (parent, is_empty) in [
            (of_sigs, sig_atoms.is_empty()),
            (of_fields, field_atoms.is_empty()),
        ] {
            let whole = self.sig_value(parent, span)?;
            ty = self.types.union(&ty, &whole.ty);
            if is_empty {
                self.add_lasting_fact(formula(ExprKind::Size(Quantifier::No, whole.expr), span));
            }
        }
        let meta = self.meta.get_or_insert_default();
        (meta.ty, meta.atoms) = (
            ty,
            atoms.into_iter().map(|(_, atom)| atom.clone()).collect(),
        );
        Ok(())
    }

    /// Names the union of `values`, with `atom` in front of it.
    fn add_meta_relation(
        &mut self,
        module: ModuleId,
        name: &'static str,
        atom: Option<&Typed>,
        values: &[&Typed],
    ) {
        let span = Span::start_of(self.files[0].id);
        let mut ty = values
            .iter()
            .map(|it| it.ty.clone())
            .reduce(|a, b| self.types.union(&a, &b))
            .unwrap_or(Type::empty(1));
        let mut expr = union_of(values.iter().map(|it| it.expr.clone()), 1, span);
        if let Some(atom) = atom {
            (ty, expr) = (
                self.types.product(&atom.ty, &ty),
                combine(BinaryOp::Product, atom.expr.clone(), expr, span),
            );
        }
        let relations = &mut self.meta.get_or_insert_default().relations;
        relations.push(Typed::relation(ExprKind::clone(&expr.kind), span, ty));
        let entity = Entity::Meta(relations.len() - 1);
        self.enter(module, name.into(), entity, false);
    }

    /// `all`, `some` and a comprehension over meta atoms are spelt out, since each atom's `value`
    /// has its own type.
    pub(super) fn over_meta_atoms(
        &mut self,
        quantifier: Option<ast::Quantifier>,
        name: &'a Name,
        bound: &TypedBound,
        body: &'a ast::Expr,
        span: Span,
    ) -> Option<Res<Typed>> {
        let (meta, set) = (self.meta.as_ref()?, bound.bound.one_of()?);
        let is_meta = bound.ty.has_tuples() && self.types.within(&bound.ty, &meta.ty);
        if !is_meta
            || !matches!(
                quantifier,
                None | Some(ast::Quantifier::All | ast::Quantifier::Some)
            )
        {
            return None;
        }
        let atoms = meta
            .atoms
            .iter()
            .filter(|atom| self.types.intersects(&atom.ty, &bound.ty))
            .cloned()
            .collect_vec();
        let mut origin = self.context.origin.clone();
        Rc::make_mut(&mut origin).is_quiet = true;
        self.context.expansions += 1;
        let cases: Res<Vec<(Expr, Expr, Expr)>> = all(atoms.into_iter().map(|atom| {
            let is_member = formula(ExprKind::In(atom.expr.clone(), set.clone()), span);
            let holds = self.with_origin(origin.clone(), |this| {
                this.scoped(|this| {
                    this.bind(&name.text, name.span, Binding::Value(atom.clone()));
                    this.formula(body)
                })
            })?;
            Ok((atom.expr, is_member, holds))
        }));
        self.context.expansions -= 1;
        let both = |is_member, holds| formula(ExprKind::And(vec![is_member, holds]), span);
        Some(cases.map(Vec::into_iter).map(|cases| {
            match quantifier {
                Some(ast::Quantifier::All) => Typed::formula(formula(
                    ExprKind::And(
                        cases
                            .map(|(_, a, b)| formula(ExprKind::Implies(a, b), span))
                            .collect(),
                    ),
                    span,
                )),
                Some(_) => Typed::formula(formula(
                    ExprKind::Or(cases.map(|(_, a, b)| both(a, b)).collect()),
                    span,
                )),
                None => {
                    let kept = cases.map(|(atom, a, b)| {
                        unary(
                            ExprKind::IfElse(both(a, b), atom, unary(ExprKind::None, span)),
                            span,
                        )
                    });
                    Typed::relation(
                        ExprKind::clone(&union_of(kept, 1, span).kind),
                        span,
                        bound.ty.clone(),
                    )
                }
            }
        }))
    }
}
