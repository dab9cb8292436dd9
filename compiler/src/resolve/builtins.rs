//! The names that no module declares, and the functions that matrices and records bring.

use invar_grammar::Dialect;

use super::Resolver;
use super::calls::{Callable, Callee, Parameter};
use super::finish::truth;
use super::numbers::Operator;
use super::report::{Reported, Res};
use super::typed::{Form, Traits, Typed, TypedBound, combine, formula, unary};
use super::types::{Basic, Type};
use crate::Span;
use crate::model::{BinaryOp, Bound, Decl, Expr, ExprKind, Mult, RecordId, Shape, SigId, WordOp};

/// A built-in set that may stand where a signature does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Set {
    Univ,
    None,
    Int,
    SeqInt,
    String,
    Bool,
}

impl Set {
    const NAMES: [&'static str; 5] = ["univ", "none", "Int", "seq/Int", "String"];

    pub fn named(name: &str, is_spec: bool) -> Option<Self> {
        let reserved = Self::NAMES.into_iter().zip([
            Self::Univ,
            Self::None,
            Self::Int,
            Self::SeqInt,
            Self::String,
        ]);
        reserved
            .chain(is_spec.then_some(("bool", Self::Bool)))
            .find(|&(it, _)| it == name)
            .map(|(_, set)| set)
    }

    pub fn value(self, span: Span) -> Typed {
        let (kind, basic) = match self {
            Self::None => return Typed::none(1, span),
            Self::Univ => (ExprKind::Univ, Basic::UNIV),
            Self::Int => (ExprKind::Ints, Basic::INT),
            Self::SeqInt => (ExprKind::SeqIndices, Basic::INT),
            Self::String => (ExprKind::Strings, Basic::STRING),
            Self::Bool => (ExprKind::Bools, Basic::BOOL),
        };
        Typed::relation(kind, span, Type::of(&[basic]))
    }
}

/// A function of `.spec`. A declaration of the same name that fits is preferred.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Function {
    Min,
    Max,
    Abs,
    Pow,
    Xor,
    BitOr,
    BitNot,
    Bits,
    Domain,
    Range,
    Axis,
    Extent,
    Dimensions,
}

/// The name of each, and its parameters: `n` is a number, `r` a relation and `c` a set of cells.
const FUNCTIONS: [(&str, Function, &str); 13] = [
    ("min", Function::Min, "nn"),
    ("max", Function::Max, "nn"),
    ("abs", Function::Abs, "n"),
    ("pow", Function::Pow, "nn"),
    ("xor", Function::Xor, "nn"),
    ("bitor", Function::BitOr, "nn"),
    ("bitnot", Function::BitNot, "n"),
    ("bits", Function::Bits, "n"),
    ("domain", Function::Domain, "r"),
    ("range", Function::Range, "r"),
    ("axis", Function::Axis, "cn"),
    ("extent", Function::Extent, "cn"),
    ("dimensions", Function::Dimensions, "c"),
];

/// The names that need no declaration in a file of this dialect.
pub fn built_in_names(dialect: Dialect) -> impl Iterator<Item = &'static str> {
    let added = FUNCTIONS
        .iter()
        .map(|it| it.0)
        .chain(["true", "false", "bool", "deadlock"])
        .chain(super::entities::AXES);
    Set::NAMES
        .into_iter()
        .chain(["iden"])
        .chain(added.filter(move |_| dialect == Dialect::Spec))
}

pub fn function(name: &str) -> Option<Callable> {
    let &(_, function, params) = FUNCTIONS.iter().find(|it| it.0 == name)?;
    let param = |letter| match letter {
        'n' => Parameter {
            is_one_number: true,
            ..Parameter::of(Type::int())
        },
        'r' => Parameter::of(Type::any(2)),
        _ => Parameter::of(Type::of(&[Basic::UNIV])),
    };
    Some(Callable {
        callee: Callee::BuiltIn(function),
        params: params.chars().map(param).collect(),
        result: Type::int(),
    })
}

/// A value of `.spec`, which any declaration of the same name hides.
pub fn spec_value(name: &str, span: Span) -> Option<Typed> {
    match name {
        "true" | "false" => Some(truth(formula(ExprKind::Bool(name == "true"), span))),
        "deadlock" => Some(Typed::formula(formula(ExprKind::Deadlock, span))),
        _ => Set::named(name, true).map(|set| set.value(span)),
    }
}

/// Help with a built-in name that means nothing where it stands.
pub fn advice(name: &str, is_spec: bool) -> Option<&'static str> {
    match name {
        "inf" if is_spec => Some("`inf` can only end a range, as in `2..inf`"),
        "file" if is_spec => Some("`file[…]` can only be the picture of a matrix"),
        "row" | "col" | "layer" if is_spec => Some(
            "`row`, `col` and `layer` are the first three coordinates of a matrix that has that many",
        ),
        "true" | "false" => Some(
            "Alloy has no such word: `{}` is true and `not {}` is false, \
             and `util/boolean` has `True` and `False`",
        ),
        "bool" | "deadlock" | "abs" | "pow" | "bits" if !is_spec => {
            Some("it is built in only in `.spec` files")
        }
        _ => None,
    }
}

impl Resolver<'_> {
    /// A value that no declaration can hide.
    pub(super) fn reserved_value(&self, name: &str, span: Span) -> Option<Typed> {
        let pair = |kind, basic| {
            Typed::new(
                kind,
                span,
                Type::of(&[basic; 2]),
                Traits {
                    back_key: 1,
                    ..Traits::function()
                },
            )
        };
        match name {
            "iden" => Some(pair(ExprKind::Iden, Basic::UNIV)),
            "fun/next" => Some(pair(ExprKind::NextInt, Basic::INT)),
            "fun/min" => Some(self.primitive(Typed::number(ExprKind::LeastInt, span))),
            "fun/max" => Some(self.primitive(Typed::number(ExprKind::GreatestInt, span))),
            _ => Set::named(name, false).map(|set| set.value(span)),
        }
    }

    /// `Square[r, c]` and `Cell["#"]`, if `sig` is a matrix.
    pub(super) fn matrix_callables(&self, sig: SigId, cells: &Type) -> Vec<Callable> {
        let Some(dimensions @ 1..) = self.dimensions(sig) else {
            return Vec::new();
        };
        let callable = |callee, param, count| Callable {
            callee,
            params: vec![Parameter::of(Type::of(&[param])); count],
            result: cells.clone(),
        };
        vec![
            callable(Callee::Cell(sig), Basic::INT, dimensions),
            callable(Callee::Showing(sig), Basic::STRING, 1),
        ]
    }

    /// `Pos[k, r]`, unless the record has no fields or they are being read.
    pub(super) fn record_builder(&mut self, record: RecordId) -> Res<Option<Callable>> {
        let mut params = Vec::new();
        for at in 0..self.records[record.index()].fields.len() {
            let span = self.records[record.index()].fields[at].0.span;
            let Some(bound) = self.record_field(record, at) else {
                return Err(self.error(
                    span,
                    format!("the record `{}` contains itself", self.model[record].name),
                ));
            };
            params.push(Parameter::like(&bound?.value(ExprKind::None, span)));
        }
        let result = Type::of(&[self.records[record.index()].basic]);
        Ok((!params.is_empty()).then_some(Callable {
            callee: Callee::NewRecord(record),
            params,
            result,
        }))
    }

    /// `p.king`.
    pub(super) fn record_reader(
        &self,
        record: RecordId,
        at: usize,
        bound: &TypedBound,
    ) -> Callable {
        let params = vec![Parameter::of(Type::of(&[
            self.records[record.index()].basic
        ]))];
        Callable {
            callee: Callee::RecordField(record, at),
            params,
            result: bound.ty.clone(),
        }
    }

    /// `king` as a relation from every record to the atoms in that field, if the field is a set.
    pub(super) fn record_relation(
        &mut self,
        record: RecordId,
        at: usize,
        bound: &TypedBound,
        span: Span,
    ) -> Option<Typed> {
        if bound.ty.arity() != 1 {
            return None;
        }
        let (whole, part) = (
            self.new_local("record", span),
            self.new_local("value", span),
        );
        let field = unary(
            ExprKind::RecordField(record, at, unary(ExprKind::Local(whole), span)),
            span,
        );
        let decl = |name, set| Decl {
            names: vec![name],
            disjoint: false,
            bound: Bound {
                mult: Mult::One,
                shape: Shape::Within(set),
                span,
            },
        };
        let decls = vec![
            decl(whole, unary(ExprKind::Records(record), span)),
            decl(part, field),
        ];
        let ty = self
            .types
            .product(&Type::of(&[self.records[record.index()].basic]), &bound.ty);
        let traits = Traits {
            key: 1 + bound.traits.key,
            back_key: 2,
            ..bound.traits.clone()
        };
        Some(Typed::new(
            ExprKind::Comprehension(decls, formula(ExprKind::Bool(true), span)),
            span,
            ty,
            traits,
        ))
    }

    pub(super) fn built_in_call(
        &mut self,
        callee: Callee,
        args: Vec<Typed>,
        ty: Type,
        span: Span,
    ) -> Res<Typed> {
        let exprs = || args.iter().map(|arg| arg.expr.clone()).collect::<Vec<_>>();
        let first = args.first().ok_or(Reported)?;
        Ok(match callee {
            Callee::Routine(_) => return Err(Reported),
            Callee::BuiltIn(function) => return self.function_call(function, &args, ty, span),
            Callee::Cell(sig) => {
                let is_one = args.iter().all(|arg| arg.traits.is_single());
                // An index that is computed may fall off the board.
                let may_miss = args
                    .iter()
                    .any(|arg| arg.traits.optional || arg.traits.form == Form::Arithmetic);
                Typed::new(
                    ExprKind::Cell(sig, exprs()),
                    span,
                    ty,
                    Traits::plural((!is_one).into()).optional(may_miss),
                )
            }
            Callee::Showing(sig) => {
                if !matches!(
                    self.sigs[sig.index()].ancestry,
                    super::entities::Ancestry::Matrix(invar_grammar::ast::Shape::Picture(_))
                ) {
                    return Err(self.error(
                        span,
                        format!(
                            "`{}` has no picture, so its cells show no characters",
                            self.model[sig].name
                        ),
                    ));
                }
                Typed::relation(ExprKind::Showing(sig, first.expr.clone()), span, ty)
            }
            Callee::NewRecord(record) => Typed::new(
                ExprKind::NewRecord(record, exprs()),
                span,
                ty,
                Traits::single(),
            ),
            Callee::RecordField(record, at) => {
                let field = self.record_field(record, at).ok_or(Reported)??.traits;
                let known = if first.traits.is_single() {
                    field.clone()
                } else {
                    Traits {
                        width: field.width,
                        ..Traits::plural(ty.arity())
                    }
                };
                let traits = known.optional(field.optional || first.traits.optional);
                Typed::new(
                    ExprKind::RecordField(record, at, first.expr.clone()),
                    span,
                    ty,
                    traits,
                )
            }
        })
    }

    fn function_call(
        &mut self,
        function: Function,
        args: &[Typed],
        ty: Type,
        span: Span,
    ) -> Res<Typed> {
        let (first, last) = (args[0].clone(), args[args.len() - 1].clone());
        let constant = |value| Typed::number(ExprKind::Int(value), span);
        Ok(match function {
            Function::Min | Function::Max => {
                self.extreme_of_two(function == Function::Min, first, last, span)
            }
            Function::Abs => self.absolute(first, span),
            Function::Pow => self.arithmetic(Operator::Power, first, last, span),
            Function::Xor => self.bitwise(WordOp::Xor, first, last, span),
            Function::BitOr => self.bitwise(WordOp::Or, first, last, span),
            Function::BitNot if first.traits.width.is_none() => {
                return Err(self.error(
                    span,
                    "`bitnot` needs a value declared as `bits[n]`, to know how many bits to flip",
                ));
            }
            Function::BitNot => self.bitwise(WordOp::Xor, first, constant(-1), span),
            Function::Bits => {
                let traits = Traits {
                    width: Some(first.expr.clone()),
                    ..Traits::plural(1)
                };
                Typed::new(ExprKind::Words(first.expr), span, ty, traits)
            }
            Function::Domain | Function::Range => {
                let is_last = function == Function::Range;
                let (column, width) = if is_last {
                    (first.expr.arity - 1, first.traits.width.clone())
                } else {
                    (0, None)
                };
                let traits = Traits {
                    width,
                    ..Traits::plural((!first.traits.is_single()).into())
                        .optional(first.traits.optional)
                };
                Typed::new(ExprKind::Column(first.expr, column), span, ty, traits)
            }
            Function::Dimensions => constant(self.matrix_of(&first)?.1.into()),
            Function::Extent => {
                let (sig, dimensions) = self.matrix_of(&first)?;
                Typed::number(
                    by_axis(&last.expr, dimensions, |axis| {
                        unary(ExprKind::Extent(sig, axis), span)
                    }),
                    span,
                )
            }
            Function::Axis => {
                let (sig, dimensions) = self.matrix_of(&first)?;
                let on = |axis| {
                    combine(
                        BinaryOp::Join,
                        first.expr.clone(),
                        Expr::new(ExprKind::Coordinate(sig, axis), span, 2),
                        span,
                    )
                };
                let traits = Traits::plural((!first.traits.is_single()).into())
                    .optional(first.traits.optional);
                Typed::new(by_axis(&last.expr, dimensions, on), span, ty, traits)
            }
        })
    }

    /// The matrix that `cells` belong to, and its number of axes.
    fn matrix_of(&mut self, cells: &Typed) -> Res<(SigId, u8)> {
        let holds = |sig: &SigId| {
            self.sigs[sig.index()]
                .basic
                .is_some_and(|basic| cells.ty.is(basic))
        };
        let found = SigId::all(&self.model)
            .filter(holds)
            .find_map(|sig| Some((sig, self.dimensions(sig)? as u8)));
        found.ok_or_else(|| {
            self.mismatch(
                cells.span(),
                "cells of one matrix are needed here",
                [(cells.span(), &cells.ty)],
            )
        })
    }
}

/// `value(axis)`, or nothing if there is no such axis.
fn by_axis(axis: &Expr, dimensions: u8, value: impl Fn(u8) -> Expr) -> ExprKind {
    let span = axis.span;
    (0..dimensions)
        .rev()
        .fold(ExprKind::None, |otherwise, this| match *axis.kind {
            ExprKind::Int(known) if known == this.into() => ExprKind::clone(&value(this).kind),
            ExprKind::Int(_) => otherwise,
            _ => {
                let is_this = formula(
                    ExprKind::Equal(axis.clone(), unary(ExprKind::Int(this.into()), span)),
                    span,
                );
                ExprKind::IfElse(is_this, value(this), unary(otherwise, span))
            }
        })
}
