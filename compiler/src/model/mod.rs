//! The typed model: all modules merged, every name resolved, every overload and coercion made explicit.
//!
//! Lowering and the evaluator both read this and share nothing else, so the meaning of each
//! construct is stated here.

mod command;
mod expr;
mod ranges;

pub use command::*;
pub use expr::*;
pub use invar_grammar::ast::Fairness;
pub use ranges::Column;

use std::sync::Arc;

use crate::Span;
use crate::loader::Sources;

macro_rules! ids {
    ($($id:ident => $table:ident: $item:ty,)*) => {$(
        #[doc = concat!("An index into [`Model::", stringify!($table), "`].")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub u32);

        impl $id {
            pub fn index(self) -> usize {
                self.0 as usize
            }

            /// Every id of this kind in `model`.
            pub fn all(model: &Model) -> impl Iterator<Item = Self> + Clone + use<> {
                (0..model.$table.len() as u32).map(Self)
            }
        }

        impl std::ops::Index<$id> for Model {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$table[id.index()]
            }
        }
    )*};
}

ids! {
    SigId => sigs: Sig,
    FieldId => fields: Field,
    GlobalId => globals: Global,
    RecordId => records: Record,
    FunctionId => functions: Function,
    TransitionId => transitions: Transition,
    LocalId => locals: Local,
    CommandId => commands: Command,
}

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub sources: Sources,
    /// Whether the root file is Alloy, whose commands have ten steps unless they say otherwise.
    pub is_alloy: bool,
    /// The declared signatures. `univ`, `Int`, `seq/Int`, `String` and `none` are expressions.
    pub sigs: Vec<Sig>,
    pub fields: Vec<Field>,
    pub globals: Vec<Global>,
    pub records: Vec<Record>,
    pub functions: Vec<Function>,
    pub transitions: Vec<Transition>,
    pub locals: Vec<Local>,
    /// What holds in the first state. Signature facts and `disj` on fields are here too, as
    /// `all this: S | …`, under `always` if the model has a `var`.
    pub facts: Vec<Fact>,
    /// The `init` blocks, which a command's `from` replaces.
    pub inits: Vec<Fact>,
    /// The root file's commands; Alloy's default `run {}` if it has none.
    pub commands: Vec<Command>,
}

impl Model {
    /// Whether steps are taken by `trans` blocks, rather than left free as in Alloy.
    pub fn has_transitions(&self) -> bool {
        self.transitions.iter().any(|transition| transition.fires)
    }

    /// Whether nothing ever changes.
    pub fn is_static(&self) -> bool {
        !self.has_transitions() && self.variables().next().is_none()
    }

    /// Everything declared with `var`.
    pub fn variables(&self) -> impl Iterator<Item = Stored> {
        let sigs = SigId::all(self).map(Stored::Sig);
        let fields = FieldId::all(self).map(Stored::Field);
        let globals = GlobalId::all(self).map(Stored::Global);
        sigs.chain(fields)
            .chain(globals)
            .filter(|&stored| self.is_variable(stored))
    }

    /// Whether `stored` is declared with `var`, and is not defined by an expression.
    pub fn is_variable(&self, stored: Stored) -> bool {
        match stored {
            Stored::Sig(id) => self[id].is_var,
            Stored::Field(id) => self[id].is_var && self[id].bound.mult != Mult::Exactly,
            Stored::Global(id) => matches!(self[id].kind, GlobalKind::Var(_)),
        }
    }

    pub fn name(&self, stored: Stored) -> &str {
        match stored {
            Stored::Sig(id) => &self[id].name,
            Stored::Field(id) => &self[id].name,
            Stored::Global(id) => &self[id].name,
        }
    }

    /// Where `stored` is declared.
    pub fn span(&self, stored: Stored) -> Span {
        match stored {
            Stored::Sig(id) => self[id].span,
            Stored::Field(id) => self[id].span,
            Stored::Global(id) => self[id].span,
        }
    }

    /// The signatures that extend `parent` directly.
    pub fn children(&self, parent: SigId) -> impl Iterator<Item = SigId> {
        SigId::all(self)
            .filter(move |&id| matches!(self[id].kind, SigKind::Extends(p) if p == parent))
    }
}

/// A name that has a value in a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Stored {
    Sig(SigId),
    Field(FieldId),
    Global(GlobalId),
}

#[derive(Clone, Debug)]
pub struct Sig {
    /// As users see it: bare in the root module, else with the module's alias (`ord/Ord`).
    pub name: String,
    pub span: Span,
    pub kind: SigKind,
    /// `Set`, `One`, `Lone` or `Some`; it holds in every state.
    pub mult: Mult,
    pub is_abstract: bool,
    pub is_var: bool,
    pub is_private: bool,
    pub is_enum: bool,
    /// Made for `$` names.
    pub is_meta: bool,
    /// Passed to a module parameter marked `exactly`, so that its scope is exact.
    pub forced_exact: bool,
}

#[derive(Clone, Debug)]
pub enum SigKind {
    TopLevel,
    Extends(SigId),
    /// `in A + B`, or `= A + B` if `exact`. `parents` is that union.
    Subset {
        parents: Expr,
        exact: bool,
    },
    /// A top-level signature with exactly one atom for each cell, numbered row by row.
    Matrix(MatrixShape),
}

/// Each expression is constant, and is evaluated for each command.
#[derive(Clone, Debug)]
pub enum MatrixShape {
    Sizes(Vec<Expr>),
    /// A string that shows the matrix.
    Picture(Expr),
    /// A string that names a file with a picture, relative to the source of the string literal.
    File(Expr),
}

/// In every state, `this.field` lies in `bound` for each `this` in `sig`, and the field has no
/// other tuples. With [`Mult::Exactly`] the field is defined as that value.
#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub span: Span,
    pub sig: SigId,
    pub this: LocalId,
    pub bound: Bound,
    pub is_var: bool,
    pub is_private: bool,
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: String,
    pub span: Span,
    pub kind: GlobalKind,
    /// For `const N: bound = value`: a value outside the bound is an error. The bound may
    /// mention the global itself.
    pub bound: Option<Bound>,
}

#[derive(Clone, Debug)]
pub enum GlobalKind {
    /// `const N = e` or `type T = e`, after `--set` and `open … with`. A command's `with` may
    /// replace it. It may be a formula, and may mention unknowns, but no `var`.
    Defined(Expr),
    /// `const x: bound`.
    Unknown(Bound),
    /// `var x: bound`.
    Var(Bound),
}

#[derive(Clone, Debug)]
pub struct Record {
    pub name: String,
    pub span: Span,
    pub fields: Vec<RecordField>,
}

#[derive(Clone, Debug)]
pub struct RecordField {
    pub name: String,
    pub span: Span,
    /// A constant bound.
    pub bound: Bound,
}

/// A function, a predicate or an assertion. A call substitutes its arguments and ignores the
/// declared bounds, so a prime on a parameter primes the argument.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub span: Span,
    pub params: Vec<Decl>,
    pub body: Expr,
}

#[derive(Clone, Debug)]
pub struct Transition {
    pub name: String,
    pub span: Span,
    pub params: Vec<Decl>,
    pub body: Expr,
    pub fairness: Option<Fairness>,
    /// False in a module opened with `as`.
    pub fires: bool,
    /// The variables that [`ExprKind::Step`] keeps where the body does not write them: those that
    /// the transition's module can see.
    pub frame: Arc<[Stored]>,
}

/// A parameter, or a name bound by a quantifier or `let`.
#[derive(Clone, Debug)]
pub struct Local {
    pub name: Arc<str>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Fact {
    pub name: Option<String>,
    pub span: Span,
    pub body: Expr,
}
