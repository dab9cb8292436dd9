//! Signatures and matrices, and their places in the hierarchy of types.

use invar_grammar::ast::{self, Name};
use itertools::Itertools;

use super::Resolver;
use super::entities::{Ancestry, Entity};
use super::report::{Reported, Res, all};
use super::typed::{Traits, Typed, TypedBound, union_of};
use super::types::{Basic, Type};
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{
    Expr, ExprKind, FieldId, MatrixShape, Mult, RecordField, RecordId, SigId, SigKind, Stored,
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
                self.warn(warning.with_help(format!(
                    "atoms never move within a signature that is extended; \
                     write `var sig {child} in {parent}`"
                )));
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
}
