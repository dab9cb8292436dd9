//! Typed expressions and what they mean.
//!
//! An expression is a formula or a relation. A number is a relation of one tuple, and a missing
//! number is the empty relation.

use std::sync::Arc;

use super::{FunctionId, LocalId, RecordId, SigId, Stored, TransitionId};
use crate::Span;

/// Cheap to clone.
#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Arc<ExprKind>,
    pub span: Span,
    /// The number of columns; 0 for a formula.
    pub arity: u8,
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span, arity: u8) -> Self {
        Self {
            kind: Arc::new(kind),
            span,
            arity,
        }
    }

    pub fn is_formula(&self) -> bool {
        self.arity == 0
    }
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    // Names and calls: formulas or relations.
    Stored(Stored),
    Local(LocalId),
    /// The value is substituted, so a prime or a temporal operator around the name applies to it.
    Let(LocalId, Expr, Expr),
    /// One argument for each name in the parameter list.
    Call(FunctionId, Vec<Expr>),
    IfElse(Expr, Expr, Expr),
    /// The value in the next state.
    Prime(Expr),

    // Relations.
    /// The empty relation of the expression's arity.
    None,
    /// The atoms of the top-level signatures in this state, with `Int` and `String`.
    Univ,
    Iden,
    /// `Int`: the numbers of the command's bit width.
    Ints,
    /// `seq/Int`: from 0 to below the command's longest sequence.
    SeqIndices,
    /// `String`: the literals that the command can reach, padded to the scope of `String`.
    Strings,
    Str(Arc<str>),
    /// `bool`: both truth values.
    Bools,
    /// The atom `true` or `false`, as the formula holds or not.
    Truth(Expr),
    Unary(UnaryOp, Expr),
    Binary(BinaryOp, Expr, Expr),
    /// The atoms in one column of a relation, counted from 0: `domain[r]` and `range[r]`.
    Column(Expr, u8),
    Comprehension(Vec<Decl>, Expr),

    // Numbers, all exact. An operand that is empty makes the result empty; one that holds several
    // numbers stands for their sum.
    Int(i128),
    /// The numbers from the first to the second, or without end. Empty if an end is missing.
    Range(Expr, Option<Expr>),
    /// `bits[n]`: from 0 to below 2^n, for a constant n of 1 to 64.
    Words(Expr),
    Count(Expr),
    /// The sum of the numbers in a set: 0 if it has none. Alloy reads every set as a number this way.
    Total(Expr),
    /// `sum x: e | n`, where an empty `n` adds nothing.
    Sum(Vec<Decl>, Expr),
    /// The least number in a set, if it has any.
    Min(Expr),
    /// The greatest number in a set, if it has any.
    Max(Expr),
    Abs(Expr),
    Arithmetic(ArithmeticOp, Expr, Expr),
    /// An operation on `bits[width]`. Operands (but for a shift's distance) and the result are taken
    /// modulo 2^width.
    Word {
        op: WordOp,
        width: Expr,
        left: Expr,
        right: Expr,
    },
    /// The number brought into the command's bit width, in two's complement; unchanged under
    /// `--exact-ints`. It stands around each literal, count, sum and operation in an Alloy file.
    Wrap(Expr),
    /// `fun/min`.
    LeastInt,
    /// `fun/max`.
    GreatestInt,
    /// `fun/next`: each number of `Int` but the greatest, with its successor.
    NextInt,

    // Matrices and records.
    /// The cells whose coordinates lie in these sets of numbers, one for each dimension.
    Cell(SigId, Vec<Expr>),
    /// The relation from each cell to its coordinate on this axis.
    Coordinate(SigId, u8),
    /// The number of cells along this axis.
    Extent(SigId, u8),
    /// The cells whose character in the picture occurs in the string.
    Showing(SigId, Expr),
    /// The relation from each cell to its entry, row by row; `None` is `_`. `sizes` must be the matrix's.
    MatrixLiteral {
        sig: SigId,
        sizes: Vec<u32>,
        entries: Vec<Option<Expr>>,
    },
    /// Every value of the record type.
    Records(RecordId),
    /// The record with these fields; empty if one breaks its declared multiplicity. A field may lie
    /// outside its declared set: such a value is not in [`ExprKind::Records`].
    NewRecord(RecordId, Vec<Expr>),
    /// The union of one field over the records in a set.
    RecordField(RecordId, usize, Expr),

    // Formulas.
    Bool(bool),
    /// The set holds the atom `true`.
    Holds(Expr),
    Not(Expr),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Implies(Expr, Expr),
    Iff(Expr, Expr),
    Equal(Expr, Expr),
    In(Expr, Expr),
    /// `e in bound`, where the bound has multiplicities.
    Conforms(Expr, Bound),
    /// False if either number is missing.
    Less(Expr, Expr),
    /// False if either number is missing.
    LessOrEqual(Expr, Expr),
    /// `no e`, `some e`, `lone e` or `one e`.
    Size(Quantifier, Expr),
    Quantified(Quantifier, Vec<Decl>, Expr),
    /// No two of the relations share a tuple.
    Disjoint(Vec<Expr>),
    /// `next` is the successor relation of a total order on `elements` that starts at `first`.
    TotalOrder {
        elements: Expr,
        first: Expr,
        next: Expr,
    },

    // Time. A deadlocked state repeats for ever.
    Temporal(TemporalOp, Expr),
    TemporalBinary(TemporalBinaryOp, Expr, Expr),
    /// `eventually within n p`, for a constant n.
    Within(Expr, Expr),
    /// `can F`, where `F` is one future operator (or `Within`) over state formulas.
    Can(Expr),
    /// `must F`, with `F` as for `Can`.
    Must(Expr),
    /// `force[mine] F`, where `F` is `eventually`, `Within` or `always` over a state formula.
    Force {
        mine: Expr,
        goal: Expr,
    },
    /// The transition has a step from this state, for these arguments or for any.
    Enabled(TransitionId, Option<Vec<Expr>>),
    /// The next step is this transition, with these arguments or with any.
    Taken(TransitionId, Option<Vec<Expr>>),
    Deadlock,
    /// A transition called as a formula: its arguments lie in their bounds, its body holds, and it
    /// keeps the rest of its frame. Inside another transition's body it is expanded like a predicate.
    Step(TransitionId, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Transpose,
    Closure,
    /// `^r + iden`.
    ReflexiveClosure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Union,
    Intersection,
    Difference,
    Override,
    /// `a.b`, and `b[a]`.
    Join,
    Product,
    /// `set <: relation`.
    RestrictDomain,
    /// `relation :> set`.
    RestrictRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArithmeticOp {
    Add,
    Subtract,
    Multiply,
    /// Towards zero; empty for a divisor of 0.
    Divide,
    /// With the sign of the dividend; empty for a divisor of 0.
    Remainder,
    /// Empty for a negative exponent.
    Power,
    /// As `Divide`, but `x / 0` is the negated sign of `x`.
    AlloyDivide,
    /// As `Remainder`, but `x % 0` is `x`.
    AlloyRemainder,
    /// Alloy's `<<`. With w the bit width, all three shifts read only the low ceil(log2 w) bits
    /// of the distance.
    AlloyShiftLeft,
    /// Alloy's `>>`, which keeps the sign.
    AlloyShiftRight,
    /// Alloy's `>>>`, on the w-bit pattern.
    AlloyShiftRightUnsigned,
}

/// `bitnot[a]` is `Xor` with -1. Division by 0 is empty; a shift by a negative distance or by the
/// width or more gives 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    All,
    No,
    Some,
    Lone,
    One,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TemporalOp {
    Always,
    Eventually,
    After,
    Historically,
    Once,
    Before,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TemporalBinaryOp {
    Until,
    Releases,
    Since,
    Triggered,
}

/// `disj a, b: bound`. Each name ranges over the relations that conform to the bound, in the state
/// where the quantifier stands, and then keeps its value through time.
#[derive(Clone, Debug)]
pub struct Decl {
    pub names: Vec<LocalId>,
    pub disjoint: bool,
    pub bound: Bound,
}

/// What follows the colon of a declaration. Alloy's defaults are applied: a bare set has `One`.
#[derive(Clone, Debug)]
pub struct Bound {
    pub mult: Mult,
    pub shape: Shape,
    pub span: Span,
}

impl Bound {
    /// The set or relation, if this bound means "one tuple of it".
    pub fn one_of(&self) -> Option<&Expr> {
        match (&self.shape, self.mult) {
            (Shape::Within(expr), Mult::One) => Some(expr),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Shape {
    /// Any subset of a relation.
    Within(Expr),
    /// `left m -> n right`, used only where some multiplicity inside is not `Set`. Each tuple of
    /// `left` maps to `n` tuples, which have the shape `right`; and the same from the right.
    Arrow {
        left: Box<Shape>,
        left_mult: Mult,
        right_mult: Mult,
        right: Box<Shape>,
    },
    /// A function from the indices 0 to below some length, which is at most the constant
    /// `capacity` or else the command's longest sequence.
    Seq {
        capacity: Option<Expr>,
        element: Box<Shape>,
    },
}

impl Shape {
    pub fn arity(&self) -> u8 {
        match self {
            Shape::Within(expr) => expr.arity,
            Shape::Arrow { left, right, .. } => left.arity() + right.arity(),
            Shape::Seq { element, .. } => 1 + element.arity(),
        }
    }

    /// The expressions in this shape, from left to right.
    pub fn exprs(&self) -> Vec<&Expr> {
        match self {
            Shape::Within(expr) => vec![expr],
            Shape::Arrow { left, right, .. } => [left.exprs(), right.exprs()].concat(),
            Shape::Seq { capacity, element } => capacity.iter().chain(element.exprs()).collect(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mult {
    Set,
    One,
    Lone,
    Some,
    /// `name = e`: the whole of the shape.
    Exactly,
}

impl ExprKind {
    /// The direct operands, with the bounds of any declarations. Bodies of callees are not among them.
    pub fn operands(&self) -> Vec<&Expr> {
        use ExprKind::*;
        match self {
            Stored(_) | Local(_) | None | Univ | Iden | Ints | SeqIndices | Strings | Str(_)
            | Bools | Int(_) | LeastInt | GreatestInt | NextInt | Coordinate(..) | Extent(..)
            | Records(_) | Bool(_) | Deadlock => vec![],
            Prime(a)
            | Truth(a)
            | Unary(_, a)
            | Column(a, _)
            | Words(a)
            | Count(a)
            | Total(a)
            | Min(a)
            | Max(a)
            | Abs(a)
            | Wrap(a)
            | Showing(_, a)
            | RecordField(_, _, a)
            | Holds(a)
            | Not(a)
            | Size(_, a)
            | Temporal(_, a)
            | Can(a)
            | Must(a) => vec![a],
            Let(_, a, b)
            | Binary(_, a, b)
            | Arithmetic(_, a, b)
            | Implies(a, b)
            | Iff(a, b)
            | Equal(a, b)
            | In(a, b)
            | Less(a, b)
            | LessOrEqual(a, b)
            | TemporalBinary(_, a, b)
            | Within(a, b)
            | Force { mine: a, goal: b } => vec![a, b],
            IfElse(a, b, c)
            | Word {
                width: a,
                left: b,
                right: c,
                ..
            }
            | TotalOrder {
                elements: a,
                first: b,
                next: c,
            } => {
                vec![a, b, c]
            }
            Range(low, high) => std::iter::once(low).chain(high).collect(),
            Call(_, all)
            | Cell(_, all)
            | NewRecord(_, all)
            | And(all)
            | Or(all)
            | Disjoint(all)
            | Step(_, all) => all.iter().collect(),
            Enabled(_, args) | Taken(_, args) => args.iter().flatten().collect(),
            MatrixLiteral { entries, .. } => entries.iter().flatten().collect(),
            Conforms(value, bound) => std::iter::once(value).chain(bound.shape.exprs()).collect(),
            Comprehension(decls, body) | Sum(decls, body) | Quantified(_, decls, body) => decls
                .iter()
                .flat_map(|decl| decl.bound.shape.exprs())
                .chain([body])
                .collect(),
        }
    }
}
