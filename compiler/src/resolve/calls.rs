//! `a.f` and `f[a]`: a join, an argument of a call or an argument of a macro, as the types allow.

use std::rc::Rc;

use invar_grammar::ast::{self, ExprKind as Syntax};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Resolver;
use super::builtins::Function;
use super::context::Lazy;
use super::entities::Target;
use super::report::{Reported, Res, all, counted};
use super::routines::Signature;
use super::term::{Choice, Meaning, Node, Reading, Term};
use super::typed::{Typed, formula};
use super::types::{Basic, Type};
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::model::{BinaryOp, Expr, ExprKind, LocalId, RecordId, Shape, SigId, UnaryOp};

/// Anything that takes arguments in brackets, but for a macro.
pub struct Callable {
    pub callee: Callee,
    pub params: Vec<Parameter>,
    pub result: Type,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Routine(usize),
    BuiltIn(Function),
    Cell(SigId),
    Showing(SigId),
    NewRecord(RecordId),
    RecordField(RecordId, usize),
}

#[derive(Clone)]
pub struct Parameter {
    pub ty: Type,
    pub is_one_number: bool,
    pub declaration: Option<Span>,
}

impl Parameter {
    pub fn of(ty: Type) -> Self {
        Self {
            ty,
            is_one_number: false,
            declaration: None,
        }
    }

    pub fn like(declared: &Typed) -> Self {
        Self {
            ty: declared.ty.clone(),
            is_one_number: declared.is_single_number(),
            declaration: Some(declared.span()),
        }
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn application(&mut self, expr: &'a ast::Expr) -> Res<Term> {
        if let Some((name, args)) = super::formulas::variadic_call(expr) {
            return self
                .variadic(name, &args, expr.span)
                .map(|it| self.done(Typed::formula(it)));
        }
        let argument = |this: &mut Self, expr: &'a ast::Expr| {
            let before = this.budget.nodes;
            Ok((this.term(expr)?, this.budget.nodes - before))
        };
        let (target, args) = match &expr.kind {
            Syntax::Apply(target, args) => (
                self.term(target),
                all(args.iter().map(|arg| argument(self, arg))),
            ),
            Syntax::Binary(_, left, right) => {
                let left = argument(self, left);
                (self.term(right), left.map(|left| vec![left]))
            }
            _ => return Err(Reported),
        };
        let (target, args) = (target?, args?);
        let count = args.len();
        args.into_iter()
            .zip(1..)
            .try_fold(target, |target, ((arg, nodes), given)| {
                let is_inner = given < count
                    && arg.span.file == expr.span.file
                    && arg.span.end > expr.span.start;
                let span = if is_inner {
                    Span {
                        end: arg.span.end,
                        ..expr.span
                    }
                } else {
                    expr.span
                };
                match &target.node {
                    Node::Macro(id, earlier) => self.expand(
                        *id,
                        earlier.iter().cloned().chain([(arg, nodes)]).collect(),
                        span,
                    ),
                    _ => self.apply(&target, arg, span),
                }
            })
    }

    fn apply(&mut self, target: &Term, arg: Term, span: Span) -> Res<Term> {
        self.require_complete(&arg)?;
        let choice = match &target.node {
            Node::Done(set)
                if matches!(*set.expr.kind, ExprKind::Ints) && arg.ty.admits(Basic::INT) =>
            {
                return Ok(arg);
            }
            Node::Choice(choice) => choice,
            _ => return self.binary_term(BinaryOp::Join, arg, target.clone(), span),
        };
        let readings = choice.readings.iter().filter_map(|reading| {
            let meaning = match &reading.meaning {
                Meaning::Value(value) => {
                    let ty = Some(self.types.join(&arg.ty, &value.ty)).filter(Type::is_relation)?;
                    Meaning::Value(self.make(
                        Node::Binary(BinaryOp::Join, arg.clone(), value.clone()),
                        span,
                        ty,
                    ))
                }
                Meaning::Partial(callable, args) => {
                    let arg = self.fitted(&arg, &callable.params[args.len()])?;
                    self.call(callable, args.iter().cloned().chain([arg]).collect(), span)
                }
            };
            Some(Reading {
                meaning,
                ..reading.clone()
            })
        });
        let readings = readings.collect_vec();
        if readings.is_empty() {
            return Err(self.inapplicable(choice, &arg, span));
        }
        Ok(self.choice(choice.name.clone(), readings, span))
    }

    /// `arg` as an argument for `param`, if it can be one.
    pub(super) fn fitted(&self, arg: &Term, param: &Parameter) -> Option<Term> {
        let arg = if param.ty.admits(Basic::BOOL) {
            self.truth_value(arg.clone())
        } else {
            arg.clone()
        };
        (arg.ty.shares_arity(&param.ty) && !self.types.disjoint(&arg.ty, &param.ty)).then_some(arg)
    }

    /// Says why no reading of `choice` takes `arg`.
    fn inapplicable(&mut self, choice: &Choice, arg: &Term, span: Span) -> Reported {
        let name = &choice.name.text;
        let own = choice
            .readings
            .iter()
            .min_set_by_key(|reading| reading.is_library);
        if own.iter().map(|reading| reading.entity).unique().count() > 1 {
            let error = self.with_types(
                Diagnostic::error(span, format!("no `{name}` can be applied to this")),
                [arg.labelled()],
            );
            return self.fail(
                self.with_candidates(error, own.iter().filter_map(|reading| reading.entity)),
            );
        }
        let Some(reading) = own
            .into_iter()
            .min_by_key(|it| (it.value().is_some(), it.penalty))
        else {
            return Reported;
        };
        let declaration = reading.entity.and_then(|entity| self.declaration(entity));
        match &reading.meaning {
            Meaning::Partial(callable, args) => {
                self.misfit_argument(name, arg, &callable.params[args.len()])
            }
            Meaning::Value(value) => match &value.node {
                Node::Call(_, args) if value.ty.formula || !args.is_empty() => {
                    self.wrong_count(name, declaration, args.len(), args.len() + 1, span)
                }

                _ => self
                    .checked_binary_type(BinaryOp::Join, arg.labelled(), value.labelled(), span)
                    .err()
                    .unwrap_or(Reported),
            },
        }
    }

    pub(super) fn misfit_argument(
        &mut self,
        name: &str,
        arg: &Term,
        param: &Parameter,
    ) -> Reported {
        let wanted = if param.ty.rows().len() > 8 && !param.ty.has_arity(1) {
            "a relation".into()
        } else {
            self.types.describe(&param.ty)
        };
        let error = self.with_types(
            Diagnostic::error(arg.span, format!("`{name}` needs {wanted} here")),
            [arg.labelled()],
        );
        let declared = param
            .declaration
            .into_iter()
            .filter(|span| !self.model.sources[span.file].built_in);
        self.fail(declared.fold(error, |error, span| {
            error.with_label(span, format!("this is declared as {wanted}"))
        }))
    }

    pub(super) fn wrong_count(
        &mut self,
        name: &str,
        declaration: Option<Span>,
        wanted: usize,
        given: usize,
        span: Span,
    ) -> Reported {
        let given = if given > wanted {
            "more".into()
        } else {
            given.to_string()
        };
        let mut error = Diagnostic::error(
            span,
            format!(
                "`{name}` takes {}, but is given {given}",
                counted(wanted, "argument")
            ),
        );
        if self.model.sources[span.file]
            .text
            .get(span.end as usize..)
            .is_some_and(|rest| rest.trim_start_matches(' ').starts_with('('))
        {
            error = error.with_help(format!("arguments go in square brackets: `{name}[…]`"));
        }
        let declared = declaration
            .into_iter()
            .filter(|span| !self.model.sources[span.file].built_in);
        self.fail(declared.fold(error, |error, span| error.with_label(span, "declared here")))
    }

    /// A call with these arguments, which fit their parameters.
    pub(super) fn call(&self, callable: &Rc<Callable>, args: Vec<Term>, span: Span) -> Meaning {
        if args.len() < callable.params.len() {
            return Meaning::Partial(callable.clone(), args);
        }
        let ty = self.result_type(callable, &args.iter().map(|arg| &arg.ty).collect_vec());
        Meaning::Value(self.make(Node::Call(callable.clone(), args), span, ty))
    }

    fn known_signature(&self, routine: usize) -> Res<&Rc<Signature<'a>>> {
        if let Lazy::Done(Ok(signature)) = &self.routines[routine].signature {
            Ok(signature)
        } else {
            Err(Reported)
        }
    }

    pub(super) fn result_type(&self, callable: &Callable, args: &[&Type]) -> Type {
        let deduced = match callable.callee {
            Callee::BuiltIn(Function::Domain) => Some(self.types.column(args[0], false)),
            Callee::BuiltIn(Function::Range) => Some(self.types.column(args[0], true)),
            Callee::Routine(routine) => self
                .known_signature(routine)
                .ok()
                .filter(|it| it.is_generic)
                .and_then(|signature| {
                    let locals = signature.decls.iter().flat_map(|decl| &decl.names);
                    let types = args
                        .iter()
                        .zip(&callable.params)
                        .map(|(arg, param)| arg.with_arities_of(&param.ty));
                    self.shape_type(
                        &signature.result.as_ref()?.bound.shape,
                        &locals.copied().zip(types).collect(),
                    )
                }),
            _ => None,
        };
        // Alloy keeps the declared type where the deduced one is a set of numbers.
        deduced
            .filter(|ty| {
                ty.arity() == callable.result.arity() && (self.is_spec() || !ty.admits(Basic::INT))
            })
            .unwrap_or_else(|| callable.result.clone())
    }

    fn shape_type(&self, shape: &Shape, locals: &FxHashMap<LocalId, Type>) -> Option<Type> {
        match shape {
            Shape::Within(expr) => self.retyped(expr, locals),
            Shape::Arrow { left, right, .. } => Some(self.types.product(
                &self.shape_type(left, locals)?,
                &self.shape_type(right, locals)?,
            )),
            Shape::Seq { element, .. } => Some(
                self.types
                    .product(&Type::int(), &self.shape_type(element, locals)?),
            ),
        }
    }

    /// The type of a result's bound when the parameters have the types of one call's arguments.
    fn retyped(&self, expr: &Expr, locals: &FxHashMap<LocalId, Type>) -> Option<Type> {
        Some(match &*expr.kind {
            ExprKind::Local(local) => locals.get(local)?.clone(),
            ExprKind::Stored(stored) => self.stored_types.get(stored)?.clone(),
            ExprKind::Binary(op, a, b) => {
                self.binary_type(*op, &self.retyped(a, locals)?, &self.retyped(b, locals)?)
            }
            ExprKind::Unary(UnaryOp::Transpose, a) => self.retyped(a, locals)?.transpose(),
            ExprKind::Unary(UnaryOp::Closure, a) => self.types.closure(&self.retyped(a, locals)?),
            ExprKind::Column(a, column) => {
                self.types.column(&self.retyped(a, locals)?, *column > 0)
            }
            ExprKind::Univ | ExprKind::Iden | ExprKind::Unary(..) => {
                Type::of(&vec![Basic::UNIV; expr.arity.into()])
            }
            ExprKind::Ints | ExprKind::SeqIndices | ExprKind::Range(..) | ExprKind::Words(_) => {
                Type::int()
            }
            _ => return None,
        })
    }

    pub(super) fn argument_value(&mut self, arg: &Term, param: &Parameter) -> Res<Typed> {
        let value = self.finish_relation(arg, &param.ty)?;
        if !value.ty.shares_arity(&param.ty) {
            let message = format!("this argument must be {}", self.types.describe(&param.ty));
            return Err(self.mismatch(arg.span, message, [(arg.span, &value.ty)]));
        }
        if param.is_one_number {
            self.reject_set_of_numbers(&value)?;
        }
        Ok(value)
    }

    pub(super) fn finish_call(
        &mut self,
        callable: &Callable,
        args: &[Term],
        span: Span,
    ) -> Res<Typed> {
        let args = all(args
            .iter()
            .zip(&callable.params)
            .map(|(arg, param)| self.argument_value(arg, param)))?;
        let weight = args
            .iter()
            .fold(0u32, |sum, arg| sum.saturating_add(arg.weight));
        let ty = self.result_type(callable, &args.iter().map(|arg| &arg.ty).collect_vec());
        let value = match callable.callee {
            Callee::Routine(routine) => self.routine_call(routine, args, ty, span)?,
            callee => self.built_in_call(callee, args, ty, span)?,
        };
        Ok(Typed { weight, ..value })
    }

    fn routine_call(
        &mut self,
        routine: usize,
        args: Vec<Typed>,
        ty: Type,
        span: Span,
    ) -> Res<Typed> {
        if let Some(inlined) = self.integer_call(routine, &args, span) {
            return Ok(inlined);
        }
        let signature = self.known_signature(routine)?.clone();
        let width = args
            .iter()
            .find_map(|arg| arg.traits.width.clone())
            .filter(|_| signature.is_generic);
        let args = args.into_iter().map(|arg| arg.expr).collect();
        let kind = match self.routines[routine].target {
            Target::Transition(id) => ExprKind::Step(id, args),
            _ => ExprKind::Call(self.function_id(routine, Some(span)), args),
        };
        let Some(result) = &signature.result else {
            return Ok(Typed::formula(formula(kind, span)));
        };
        let mut traits = result.traits.clone();
        // The width of `bits[n]` cannot leave the scope of a parameter `n`.
        let is_local = |width: &Expr| {
            self.find([width], super::uses::Follow::Operands, |it| {
                matches!(*it.kind, ExprKind::Local(_))
            })
            .is_some()
        };
        traits.width = traits.width.filter(|width| !is_local(width)).or(width);
        Ok(Typed::new(kind, span, ty, traits))
    }
}
