//! The syntax tree: what was written, with byte spans, and nothing resolved.
//!
//! Parentheses leave no node. Built-in values are plain [`Name`]s, so that a model may declare
//! its own: `univ`, `none`, `iden`, `this`, `Int`, `seq/Int`, `String`, `disj`, `pred/totalOrder`,
//! `fun/min`, `fun/max`, `fun/next` and, in `.spec` files, `true`, `false`, `bool`, `inf`,
//! `deadlock`, `bits`, `file`, `min`, `max`, `abs`, `pow`, `xor` and the like.

use crate::Span;

/// Which language a file is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// Alloy 6, in an `.als` or Markdown file.
    Alloy,
    /// Alloy 6 plus matrices, exact numbers and transitions.
    #[default]
    Spec,
}

impl Dialect {
    /// `.als` and `.md` files are Alloy; anything else is `.spec`.
    pub fn of_path(path: &std::path::Path) -> Self {
        let is = |wanted| {
            path.extension()
                .is_some_and(|it| it.eq_ignore_ascii_case(wanted))
        };
        if is("als") || is("md") {
            Self::Alloy
        } else {
            Self::Spec
        }
    }
}

/// One file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    pub dialect: Dialect,
    pub header: Option<Header>,
    pub items: Vec<Item>,
}

/// A name as written, without blanks: `x`, `this/x`, `util/ordering`, `A$`.
///
/// A *declared* name may end in primes (`s'`, always spelt with `'`). A *use* of it is
/// [`UnaryOp::Prime`] directly around the name `s`, except where no expression can stand.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// `module path[exactly A, B]`
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub path: Name,
    pub params: Vec<ModuleParam>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ModuleParam {
    pub name: Name,
    pub exactly: bool,
}

/// A paragraph. `const A = 1, B = 2` and `var a: A, b: B` give one item for each part.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub kind: ItemKind,
    pub private: bool,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ItemKind {
    Open(Open),
    Sig(Sig),
    Enum(Enum),
    Fact(Formula),
    Assert(Formula),
    /// A `fun` or a `pred`.
    Fun(Fun),
    Macro(Macro),
    Command(Box<Command>),
    /// `const N = 8`
    Const(Const),
    /// `const seed: bits[32]`
    Unknown(Decl),
    /// `var turn: Piece`
    Var(Decl),
    /// `type Row = 0..N-1`
    Type(Binding),
    Matrix(Matrix),
    Record(Record),
    /// `init { … }`
    Init(Expr),
    Trans(Trans),
}

/// `open path[args] as alias with N = 3`
#[derive(Clone, Debug, PartialEq)]
pub struct Open {
    pub path: Name,
    pub args: Vec<Name>,
    pub alias: Option<Name>,
    pub with: Vec<Binding>,
}

/// `name = value`
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub name: Name,
    pub value: Expr,
}

/// `var abstract one sig A, B extends C { fields } { fact }`
#[derive(Clone, Debug, PartialEq)]
pub struct Sig {
    pub names: Vec<Name>,
    pub is_abstract: bool,
    pub is_var: bool,
    /// Never [`Mult::Set`].
    pub mult: Option<Mult>,
    pub parent: Option<Parent>,
    pub fields: Vec<Decl>,
    pub fact: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Parent {
    /// `extends A`
    Extends(Name),
    /// `in A + B`
    In(Vec<Name>),
    /// `= A + B`
    Equals(Vec<Name>),
}

/// `enum Piece { X, O }`
#[derive(Clone, Debug, PartialEq)]
pub struct Enum {
    pub name: Name,
    pub variants: Vec<Name>,
}

/// A `fact` or an `assert`. A name given as a string is held without its quotes.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    pub name: Option<Name>,
    pub body: Expr,
}

/// `fun Receiver.name[params]: result { body }`
#[derive(Clone, Debug, PartialEq)]
pub struct Fun {
    pub name: Name,
    pub receiver: Option<Name>,
    pub params: Vec<Decl>,
    /// `None` for a `pred`.
    pub result: Option<Expr>,
    pub body: Expr,
}

/// `let name[params] = body`, as a paragraph.
#[derive(Clone, Debug, PartialEq)]
pub struct Macro {
    pub name: Name,
    pub params: Vec<Name>,
    pub body: Expr,
}

/// `const name = value` or `const name: bound = value`
#[derive(Clone, Debug, PartialEq)]
pub struct Const {
    pub name: Name,
    pub bound: Option<Expr>,
    pub value: Expr,
}

/// `matrix Square[3, 3] { fields } { fact }`
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    pub name: Name,
    pub shape: Shape,
    pub fields: Vec<Decl>,
    pub fact: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// `[3, 3]`
    Sizes(Vec<Expr>),
    /// `= """…"""`, `= file[LEVEL]` or `= NAME`: an expression whose value is the picture's text.
    Picture(Expr),
}

/// `record Pos { king, rook: Square }`
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub name: Name,
    pub fields: Vec<Decl>,
}

/// `strong fair trans name[params] { body }`
#[derive(Clone, Debug, PartialEq)]
pub struct Trans {
    pub name: Name,
    pub fairness: Option<Fairness>,
    pub params: Vec<Decl>,
    pub body: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fairness {
    Weak,
    Strong,
}

/// `var private disj a, b: disj bound`, or the defined field `a = bound`.
///
/// A multiplicity is part of the bound: `lone A` is [`UnaryOp::Lone`] around `A`.
#[derive(Clone, Debug, PartialEq)]
pub struct Decl {
    pub names: Vec<Name>,
    pub bound: Expr,
    pub is_var: bool,
    pub private: bool,
    /// `disj` before the names.
    pub disjoint_names: bool,
    /// `disj` after the colon.
    pub disjoint_values: bool,
    /// Written with `=` in place of the colon.
    pub defined: bool,
    pub span: Span,
}

/// A `run`, `check` or `reach`. Its numbers are literals in Alloy, and constant expressions in `.spec`.
#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub kind: CommandKind,
    /// From `label: run …`, `run label { … }` or `run label target`.
    pub label: Option<Name>,
    pub target: Target,
    /// Joined to the command before it by `=>`.
    pub follows: bool,
    /// The `3` of `for 3` and `for 3 but …`.
    pub overall: Option<Expr>,
    pub scopes: Vec<Scope>,
    pub counting: Option<Counting>,
    pub guided: Option<Expr>,
    pub decreases: Vec<Expr>,
    /// The `n` and `m` of `decreases … every n moves after m moves`.
    pub every: Option<Expr>,
    pub opening: Option<Expr>,
    pub using: Vec<Name>,
    /// Written `using only`.
    pub lemmas_only: bool,
    pub with: Vec<Binding>,
    pub from: Option<Expr>,
    pub distinct: Vec<Expr>,
    pub expects: Vec<Expect>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CommandKind {
    Run,
    Check,
    Reach,
}

impl CommandKind {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Check => "check",
            Self::Reach => "reach",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// A predicate, function or assertion.
    Named(Name),
    Block(Expr),
}

/// `exactly 3 A`, `1..10 steps`, `2..8:2 A`, `12 moves`
#[derive(Clone, Debug, PartialEq)]
pub struct Scope {
    pub subject: ScopeSubject,
    /// Written with `exactly`. (Alloy also takes `n..n` as exact.)
    pub exactly: bool,
    pub start: Expr,
    pub end: ScopeEnd,
    pub increment: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ScopeEnd {
    /// `3 A`
    Same,
    /// `1..10 steps`
    At(Expr),
    /// `1.. steps`
    Open,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ScopeSubject {
    Sig(Name),
    /// `Int` or `int`: the bit width.
    Int,
    Seq,
    String,
    Steps,
    Moves,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Counting {
    /// `counting push, pull`
    Transitions(Vec<Name>),
    /// `counting { at = A }`
    States(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expect {
    pub kind: ExpectKind,
    pub value: Expr,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExpectKind {
    /// `expect 0`, `expect 1`
    Outcome,
    /// `expect 167 moves`
    Moves,
    /// `expect cost 17`
    Cost,
    /// `expect 22 instances`
    Instances,
}

/// An expression or a formula. No tree is deeper than [`crate::MAX_DEPTH`].
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// `-3` is one literal.
    Number(i128),
    /// The text between the quotes, unescaped. A `"""` picture has `\n` between its lines, no first
    /// or last blank line, and no indentation common to all lines.
    String(String),
    /// In `.spec`, `a/b` is a name only if `a` names a module that this file opens.
    Name(Name),
    /// `@field`
    At(Name),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `left m -> n right`; no multiplicity is [`Mult::Set`].
    Arrow(Box<Expr>, Mult, Mult, Box<Expr>),
    /// `target[args]`: a box join or a call. `a.f[b]` has the target `a.f`.
    Apply(Box<Expr>, Vec<Expr>),
    /// `condition implies then else otherwise`
    IfElse(Box<Expr>, Box<Expr>, Box<Expr>),
    /// `let a = x, b = y | body`; each binding sees those before it.
    Let(Vec<Binding>, Box<Expr>),
    Quantified(Quantifier, Vec<Decl>, Box<Expr>),
    /// `{ decls | body }`; with no body, the body is an empty block.
    Comprehension(Vec<Decl>, Box<Expr>),
    /// `{ a b c }`: a conjunction, or with one part that part, whatever its type.
    Block(Vec<Expr>),
    /// `{a, b}`: the union of two or more parts.
    Set(Vec<Expr>),
    /// `[a, b]`; a matrix literal is a list of lists.
    List(Vec<Expr>),
    /// `_` as an element of a list.
    Blank,
    /// `seq[capacity] element`
    BoundedSeq(Box<Expr>, Box<Expr>),
    /// `enabled name` or `enabled name[args]`
    Enabled(Name, Option<Vec<Expr>>),
    /// `taken name` or `taken name[args]`
    Taken(Name, Option<Vec<Expr>>),
    /// `force[mine] goal`
    Force(Box<Expr>, Box<Expr>),
    /// `eventually within moves goal`
    Within(Box<Expr>, Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mult {
    Set,
    Some,
    One,
    Lone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    All,
    No,
    Some,
    Lone,
    One,
    Sum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Not,
    No,
    /// A test, or a multiplicity in a bound and to the right of `in`; so too `Lone` and `One`.
    Some,
    Lone,
    One,
    Set,
    Seq,
    /// `~`
    Transpose,
    /// `^`
    Closure,
    /// `*`
    ReflexiveClosure,
    /// `#`
    Count,
    /// `sum e`, `int e`, `sum[e]`, `int[e]`, `e.sum`, `e.int`
    Sum,
    /// `-e`, in `.spec`
    Negate,
    /// `e'`
    Prime,
    Always,
    Eventually,
    After,
    Historically,
    Once,
    Before,
    Can,
    Must,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// `a ; b`, which means `a and after b`
    Then,
    Or,
    Iff,
    Implies,
    And,
    Until,
    Releases,
    Since,
    Triggered,
    In,
    NotIn,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    /// `!<`; it differs from `>=` when an operand is missing.
    NotLess,
    NotLessEqual,
    NotGreater,
    NotGreaterEqual,
    /// `<<`
    ShiftLeft,
    /// `>>`
    ShiftRight,
    /// `>>>`
    ShiftRightUnsigned,
    /// `+`: union, or in `.spec` the sum of two single numbers
    Plus,
    /// `-`
    Minus,
    /// `fun/add`
    Add,
    /// `fun/sub`
    Subtract,
    /// `fun/mul`, or `*` in `.spec`
    Multiply,
    /// `fun/div`, or `/` in `.spec`
    Divide,
    /// `fun/rem`, or `%` in `.spec`
    Remainder,
    /// `++`
    Override,
    /// `&`
    Intersect,
    /// `<:`
    DomainRestrict,
    /// `:>`
    RangeRestrict,
    /// `.`
    Join,
    /// `low..high`, in `.spec`
    Range,
}
