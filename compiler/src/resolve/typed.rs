//! A finished expression, with what the declarations say about it.

use super::types::{Basic, Type};
use crate::Span;
use crate::model::{BinaryOp, Bound, Expr, ExprKind, Mult, Shape};

#[derive(Clone, Debug)]
pub struct Typed {
    pub expr: Expr,
    pub ty: Type,
    pub traits: Traits,
    /// Of two readings that both fit, the lighter is meant.
    pub weight: u32,
}

#[derive(Clone, Debug)]
pub struct TypedBound {
    pub bound: Bound,
    pub ty: Type,
    /// The traits of a name declared with this bound.
    pub traits: Traits,
}

/// What follows from multiplicities and `bits[n]`, without looking at any value.
#[derive(Clone, Debug)]
pub struct Traits {
    /// The first `key` columns settle the rest, so 0 means at most one tuple.
    pub key: u8,
    /// The same for the last columns.
    pub back_key: u8,
    /// The value, or for a relation the value at some key, may be empty.
    pub optional: bool,
    /// The last column holds words of this width.
    pub width: Option<Expr>,
    pub form: Form,
}

/// How a number was written, where that matters to its surroundings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Plain,
    /// In Alloy, a count, sum or operation, which makes the other branch of an `else` a sum too.
    Primitive,
    /// In `.spec`, a `+` or `-` read as arithmetic.
    Arithmetic,
    /// In `.spec`, a `+` or `-` on numbers that is read on sets because the operand here is not single.
    SetOperation {
        whole: Span,
        plural: Span,
        is_union: bool,
    },
    /// In `.spec`, braces or a range: plainly a set.
    Enumeration,
}

impl Traits {
    /// Nothing is known.
    pub fn plural(arity: u8) -> Self {
        Self {
            key: arity,
            back_key: arity,
            optional: false,
            width: None,
            form: Form::Plain,
        }
    }

    pub fn single() -> Self {
        Self::plural(0)
    }

    /// Each atom has one image.
    pub fn function() -> Self {
        Self {
            key: 1,
            ..Self::plural(2)
        }
    }

    pub fn optional(self, optional: bool) -> Self {
        Self { optional, ..self }
    }

    pub fn written(self, form: Form) -> Self {
        Self { form, ..self }
    }

    pub fn is_single(&self) -> bool {
        self.key == 0
    }

    /// The traits of a value that is one of the two.
    pub fn either(&self, other: &Self) -> Self {
        let is_confusable = |form: &Form| matches!(form, Form::SetOperation { .. });
        Self {
            key: self.key.max(other.key),
            back_key: self.back_key.max(other.back_key),
            optional: self.optional || other.optional,
            width: self.width.clone().or_else(|| other.width.clone()),
            form: [self.form, other.form]
                .into_iter()
                .find(is_confusable)
                .unwrap_or(Form::Plain),
        }
    }

    /// The traits of `a op b`, where `m` and `n` are the arities of the operands.
    pub fn of_binary(op: BinaryOp, (a, m): (&Self, u8), (b, n): (&Self, u8)) -> Self {
        let plain = |traits: &Self| traits.clone().written(Form::Plain);
        match op {
            BinaryOp::Union => Self {
                width: a.either(b).width,
                ..Self::plural(m).optional(a.optional && b.optional)
            },
            BinaryOp::Intersection => Self {
                key: a.key.min(b.key),
                back_key: a.back_key.min(b.back_key),
                ..plain(&a.either(b)).optional(true)
            },
            BinaryOp::Difference | BinaryOp::RestrictRange => plain(a).optional(true),
            BinaryOp::RestrictDomain => plain(b).optional(true),
            BinaryOp::Override => Self {
                key: a.key.max(b.key).max(1),
                back_key: m,
                ..plain(&a.either(b)).optional(a.optional)
            },
            BinaryOp::Product => Self {
                key: if b.is_single() { a.key } else { m + b.key },
                back_key: if a.is_single() {
                    b.back_key
                } else {
                    n + a.back_key
                },
                ..plain(b).optional(a.optional || b.optional)
            },
            BinaryOp::Join => {
                let key = |first: u8, columns: u8, second: u8| match (first < columns, second) {
                    (false, _) => m + n - 2,
                    (true, ..=1) => first,
                    (true, _) => columns - 1 + second - 1,
                };
                let (key, back_key) = (key(a.key, m, b.key), key(b.back_key, n, a.back_key));
                let (key, back_key) = if key.min(back_key) == 0 {
                    (0, 0)
                } else {
                    (key, back_key)
                };
                let width = b.width.clone().filter(|_| n > 1);
                Self {
                    key,
                    back_key,
                    optional: a.optional || b.optional || n == 1,
                    width,
                    form: Form::Plain,
                }
            }
        }
    }
}

impl Typed {
    pub fn new(kind: ExprKind, span: Span, ty: Type, traits: Traits) -> Self {
        Self {
            expr: Expr::new(kind, span, ty.arity()),
            ty,
            traits,
            weight: 0,
        }
    }

    pub fn formula(expr: Expr) -> Self {
        Self {
            expr,
            ty: Type::formula(),
            traits: Traits::single(),
            weight: 0,
        }
    }

    pub fn number(kind: ExprKind, span: Span) -> Self {
        Self::new(kind, span, Type::int(), Traits::single())
    }

    /// A relation with no known multiplicity.
    pub fn relation(kind: ExprKind, span: Span, ty: Type) -> Self {
        let traits = Traits::plural(ty.arity());
        Self::new(kind, span, ty, traits)
    }

    pub fn none(arity: u8, span: Span) -> Self {
        Self::new(
            ExprKind::None,
            span,
            Type::empty(arity),
            Traits::single().optional(true),
        )
    }

    pub fn span(&self) -> Span {
        self.expr.span
    }

    /// The same value, written at another place.
    pub fn at(mut self, span: Span) -> Self {
        self.expr.span = span;
        self
    }

    pub fn with_traits(self, change: impl FnOnce(Traits) -> Traits) -> Self {
        Self {
            traits: change(self.traits),
            ..self
        }
    }

    pub fn is_single_number(&self) -> bool {
        self.ty.is(Basic::INT) && self.traits.is_single()
    }
}

impl TypedBound {
    /// A value that is declared with this bound.
    pub fn value(&self, kind: ExprKind, span: Span) -> Typed {
        Typed::new(kind, span, self.ty.clone(), self.traits.clone())
    }

    /// Whether the bound says more than `in` would.
    pub fn has_multiplicities(&self) -> bool {
        self.bound.mult != Mult::Set || !matches!(self.bound.shape, Shape::Within(_))
    }
}

pub fn formula(kind: ExprKind, span: Span) -> Expr {
    Expr::new(kind, span, 0)
}

pub fn unary(kind: ExprKind, span: Span) -> Expr {
    Expr::new(kind, span, 1)
}

/// A set operation on expressions whose arities fit it.
pub fn combine(op: BinaryOp, left: Expr, right: Expr, span: Span) -> Expr {
    let arity = match op {
        BinaryOp::Join => left.arity + right.arity - 2,
        BinaryOp::Product => left.arity + right.arity,
        BinaryOp::RestrictDomain => right.arity,
        _ => left.arity,
    };
    Expr::new(ExprKind::Binary(op, left, right), span, arity)
}

/// The union of `parts` as a balanced tree.
pub fn union_of(parts: impl IntoIterator<Item = Expr>, arity: u8, span: Span) -> Expr {
    use itertools::Itertools;
    let union = parts
        .into_iter()
        .tree_reduce(|a, b| combine(BinaryOp::Union, a, b, span));
    union.unwrap_or_else(|| Expr::new(ExprKind::None, span, arity))
}
