//! Signatures, matrices and records, their fields, and the facts that come with them.

use invar_grammar::ast::{self, Name};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Resolver;
use super::context::{Binding, Place};
use super::entities::{AXES, Ancestry, Entity};
use super::report::{Reported, Res, all};
use super::typed::{Traits, Typed, TypedBound, combine, formula, unary, union_of};
use super::types::{Basic, MAX_ARITY, Type};
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{
    BinaryOp, Bound, Decl, Expr, ExprKind, Fact, FieldId, LocalId, MatrixShape, Mult, Quantifier,
    RecordField, RecordId, Shape, SigId, SigKind, Stored,
};

/// The most axes that a matrix may have.
const MAX_DIMENSIONS: usize = 16;

impl<'a> Resolver<'a> {
    pub(super) fn resolve_sigs(&mut self) {
        let sigs = SigId::all(&self.model);
        sigs.clone().for_each(|sig| _ = self.sig_type(sig));
        FieldId::all(&self.model).for_each(|field| _ = self.field_value(field));
        self.reject_field_clashes();
        for sig in sigs {
            if let Ancestry::Matrix(shape) = self.sigs[sig.index()].ancestry
                && let Ok(shape) = self
                    .within(self.context_of(self.sigs[sig.index()].module), |this| {
                        this.matrix_shape(sig, shape)
                    })
            {
                self.model.sigs[sig.index()].kind = SigKind::Matrix(shape);
            }
        }
        for record in RecordId::all(&self.model) {
            for at in 0..self.records[record.index()].fields.len() {
                let Name { text, span } = self.records[record.index()].fields[at].0.clone();
                if let Some(Ok(TypedBound { bound, .. })) = self.record_field(record, at) {
                    self.model.records[record.index()].fields.push(RecordField {
                        name: text,
                        span,
                        bound,
                    });
                }
            }
        }
    }

    pub(super) fn sig_type(&mut self, sig: SigId) -> Res<Type> {
        let (module, span) = (self.sigs[sig.index()].module, self.model[sig].span);
        let ty = self.force(
            module,
            |this| &mut this.sigs[sig.index()].ty,
            |this| {
                let ty = this.nested(span, |this| this.place_in_hierarchy(sig))?;
                this.stored_types.insert(Stored::Sig(sig), ty.clone());
                Ok(ty)
            },
        );
        ty.unwrap_or_else(|| {
            let error = Diagnostic::error(
                span,
                format!("`{}` is its own ancestor", self.model[sig].name),
            );
            Err(self.fail(error.with_help("follow its `extends` or `in`: they lead back to it")))
        })
    }

    pub(super) fn sig_value(&mut self, sig: SigId, span: Span) -> Res<Typed> {
        let traits = match self.model[sig].mult {
            Mult::One => Traits::single(),
            Mult::Lone => Traits::single().optional(true),
            _ => Traits::plural(1),
        };
        Ok(Typed::new(
            ExprKind::Stored(Stored::Sig(sig)),
            span,
            self.sig_type(sig)?,
            traits,
        ))
    }

    fn place_in_hierarchy(&mut self, sig: SigId) -> Res<Type> {
        let (parent, span) = match self.sigs[sig.index()].ancestry {
            Ancestry::None | Ancestry::Matrix(_) => (None, self.model[sig].span),
            Ancestry::Child(parent) => (Some(parent), self.model[sig].span),
            Ancestry::Written(ast::Parent::In(names)) => return self.subset(sig, names, false),
            Ancestry::Written(ast::Parent::Equals(names)) => return self.subset(sig, names, true),
            Ancestry::Written(ast::Parent::Extends(name)) => match self.set_named(name)? {
                Entity::BuiltIn(super::builtins::Set::Univ) => (None, name.span),
                Entity::Sig(parent) => (Some(parent), name.span),
                _ => return Err(self.cannot_extend(sig, name.span, "not a declared signature")),
            },
        };
        let mut above = Basic::UNIV;
        if let Some(parent) = parent {
            self.sig_type(parent)?;
            let is_enum = |sig: &SigId| self.model[*sig].is_enum;
            above = match self.sigs[parent.index()].basic {
                None => return Err(self.cannot_extend(sig, span, "a subset signature")),
                _ if self.dimensions(parent).is_some() => {
                    return Err(self.cannot_extend(sig, span, "a matrix"));
                }
                _ if self.sigs[parent.index()].parents.iter().any(is_enum) => {
                    return Err(self.cannot_extend(sig, span, "a value of an enum"));
                }
                _ if is_enum(&parent) && self.model[sig].mult != Mult::One => {
                    return Err(self.error(span, "only a `one sig` can extend an enum"));
                }
                Some(basic) => basic,
            };
            self.model.sigs[sig.index()].kind = SigKind::Extends(parent);
            self.inherit(sig, parent, span);
            if self.model[sig].is_var && !self.model[parent].is_var && !self.model.has_transitions()
            {
                let (child, parent) = (&self.model[sig].name, &self.model[parent].name);
                let warning = Diagnostic::warning(
                    span,
                    format!("`{child}` can never change, because `{parent}` is not `var`"),
                );
                self.warn(warning.with_help(format!("atoms never move within a signature that is extended; write `var sig {child} in {parent}`")));
            }
        }
        let basic = self.types.add(&self.model[sig].name, above);
        self.sigs[sig.index()].basic = Some(basic);
        // Comparing two values of an enum is no mistake, so they have the enum's type.
        Ok(Type::of(&[
            if parent.is_some_and(|parent| self.model[parent].is_enum) {
                above
            } else {
                basic
            },
        ]))
    }

    fn cannot_extend(&mut self, sig: SigId, span: Span, what: &str) -> Reported {
        let (child, parent) = (super::modules::base(&self.model[sig].name), self.text(span));
        let error = Diagnostic::error(
            span,
            format!("`{parent}` is {what}, so it cannot be extended"),
        );
        self.fail(error.with_help(format!("a subset is written `sig {child} in {parent}`")))
    }

    fn inherit(&mut self, sig: SigId, parent: SigId, span: Span) {
        self.sigs[sig.index()].parents.push(parent);
        if self.model[parent].is_var && !self.model[sig].is_var {
            let (child, parent) = (&self.model[sig].name, &self.model[parent].name);
            self.warn(Diagnostic::warning(
                span,
                format!("`{child}` is not `var`, so its atoms can never leave `{parent}`"),
            ));
        }
    }

    fn subset(&mut self, sig: SigId, names: &[Name], exact: bool) -> Res<Type> {
        let parents = all(names.iter().map(|name| {
            let entity = self.set_named(name)?;
            let parent = self.set_value(entity, name)?;
            if let Entity::Sig(parent) = entity {
                self.inherit(sig, parent, name.span);
            }
            if parent.expr.arity != 1 {
                return Err(self.mismatch(
                    name.span,
                    "a signature can only lie in a set",
                    [(name.span, &parent.ty)],
                ));
            }
            Ok(parent)
        }))?;
        let ty = parents.iter().fold(Type::empty(1), |ty, parent| {
            self.types.union(&ty, &parent.ty)
        });
        let span = names
            .iter()
            .map(|name| name.span)
            .reduce(Span::to)
            .unwrap_or(self.model[sig].span);
        if !ty.has_tuples() {
            return Err(self.error(span, "a signature cannot lie in `none`"));
        }
        let parents = union_of(parents.into_iter().map(|parent| parent.expr), 1, span);
        self.model.sigs[sig.index()].kind = SigKind::Subset { parents, exact };
        Ok(ty)
    }

    /// Whether `sig` is `ancestor`, or extends it or lies in it, however indirectly.
    pub(super) fn inherits(&self, sig: SigId, ancestor: SigId) -> bool {
        let mut line = vec![sig];
        let mut next = 0;
        while let Some(&sig) = line.get(next).filter(|&&sig| sig != ancestor) {
            let parents = self.sigs[sig.index()]
                .parents
                .iter()
                .filter(|parent| !line.contains(parent));
            line.extend(parents.collect_vec());
            next += 1;
        }
        next < line.len()
    }

    /// The number of axes, if `sig` is a matrix.
    pub(super) fn dimensions(&self, sig: SigId) -> Option<usize> {
        self.sigs[sig.index()].ancestry.dimensions()
    }

    fn matrix_shape(&mut self, sig: SigId, shape: &'a ast::Shape) -> Res<MatrixShape> {
        let picture = match shape {
            ast::Shape::Sizes(sizes) if (1..=MAX_DIMENSIONS).contains(&sizes.len()) => {
                return Ok(MatrixShape::Sizes(all(sizes
                    .iter()
                    .map(|size| self.size(size)))?));
            }
            ast::Shape::Sizes(_) => {
                return Err(self.error(
                    self.model[sig].span,
                    format!("a matrix has from 1 to {MAX_DIMENSIONS} sizes"),
                ));
            }
            ast::Shape::Picture(picture) => picture,
        };
        match &picture.kind {
            ast::ExprKind::Apply(target, args)
                if args.len() == 1
                    && matches!(&target.kind, ast::ExprKind::Name(name) if name.text == "file") =>
            {
                Ok(MatrixShape::File(self.string(&args[0])?))
            }
            _ => Ok(MatrixShape::Picture(self.string(picture)?)),
        }
    }

    fn string(&mut self, expr: &'a ast::Expr) -> Res<Expr> {
        let value = self.anything(expr)?;
        if !value.ty.is(Basic::STRING) {
            return Err(self.mismatch(
                expr.span,
                "a picture or the name of its file must be a string",
                [(expr.span, &value.ty)],
            ));
        }
        Ok(value.expr)
    }

    /// Makes `this` and the fields of `sig` mean those of the atom `this`.
    fn enter_sig(&mut self, sig: SigId, this: ExprKind) -> Res<()> {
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
        self.force(module, |this| &mut this.records[record.index()].fields[at].2, |this| {
            if decl.is_var || decl.defined || decl.disjoint_names || decl.disjoint_values {
                return Err(this.error(decl.span, "a record is a plain value: its fields cannot be `var`, `disj` or defined with `=`"));
            }
            this.bound(&decl.bound)
        })
    }

    fn reject_field_clashes(&mut self) {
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

    /// Adds the fact that follows `sig`, and those that `disj` on its fields stands for.
    pub(super) fn resolve_sig_facts(&mut self, sig: SigId) {
        let (span, is_one) = (self.model[sig].span, self.model[sig].mult == Mult::One);
        let whole = unary(ExprKind::Stored(Stored::Sig(sig)), span);
        let for_all = |names: Vec<LocalId>, body: Expr| {
            let (bound, span) = (
                Bound {
                    mult: Mult::One,
                    shape: Shape::Within(whole.clone()),
                    span,
                },
                body.span,
            );
            formula(
                ExprKind::Quantified(
                    Quantifier::All,
                    vec![Decl {
                        disjoint: names.len() > 1,
                        names,
                        bound,
                    }],
                    body,
                ),
                span,
            )
        };
        let fields = self.sigs[sig.index()].fields.clone().into_iter();
        let fields = fields.filter_map(|field| {
            Some((
                self.fields[field.index()].decl,
                self.field_value(field)?.ok()?.expr,
            ))
        });
        for group in fields
            .collect_vec()
            .chunk_by(|(a, _), (b, _)| std::ptr::eq(*a, *b))
        {
            let (decl, fields) = (
                group[0].0,
                group.iter().map(|(_, field)| field.clone()).collect_vec(),
            );
            for field in fields.iter().filter(|_| decl.disjoint_values && !is_one) {
                let atoms = ["this", "that"].map(|name| self.new_local(name, span));
                let value = |atom| {
                    combine(
                        BinaryOp::Join,
                        unary(ExprKind::Local(atom), decl.span),
                        field.clone(),
                        decl.span,
                    )
                };
                let apart = formula(ExprKind::Disjoint(atoms.map(value).into()), decl.span);
                self.add_lasting_fact(for_all(atoms.into(), apart));
            }
            if decl.disjoint_names && fields.len() > 1 {
                self.add_lasting_fact(formula(ExprKind::Disjoint(fields), decl.span));
            }
        }
        let Some(fact) = self.sigs[sig.index()].fact else {
            return;
        };
        let atom = (!is_one).then(|| self.new_local("this", span));
        let body = self.within(self.context_of(self.sigs[sig.index()].module), |this| {
            this.enter_sig(
                sig,
                atom.map_or(ExprKind::Stored(Stored::Sig(sig)), ExprKind::Local),
            )?;
            this.formula(fact)
        });
        if let Ok(body) = body {
            self.add_lasting_fact(
                atom.into_iter()
                    .fold(body, |body, atom| for_all(vec![atom], body)),
            );
        }
    }

    /// Adds a fact that holds in every state.
    pub(super) fn add_lasting_fact(&mut self, body: Expr) {
        self.later.lasting_facts.push(self.model.facts.len());
        self.model.facts.push(Fact {
            name: None,
            span: body.span,
            body,
        });
    }
}
