//! What can be declared, and what is kept about each declaration until it is typed.

use std::rc::Rc;

use invar_grammar::ast::{self, Name};

use super::builtins;
use super::context::Lazy;
use super::globals::Replacement;
use super::modules::ModuleId;
use super::routines::Signature;
use super::typed::{Typed, TypedBound};
use super::types::{Basic, Type};
use crate::Span;
use crate::model::{FieldId, FunctionId, GlobalId, RecordId, SigId, TransitionId};

/// The names of a cell's first coordinates.
pub const AXES: [&str; 3] = ["row", "col", "layer"];

/// Something with a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entity {
    BuiltIn(builtins::Set),
    Sig(SigId),
    Field(FieldId),
    Coordinate(SigId, u8),
    Const(GlobalId),
    Var(GlobalId),
    Record(RecordId),
    RecordField(RecordId, usize),
    /// An index into [`super::Resolver::routines`].
    Routine(usize),
    /// The same, for an assertion.
    Assertion(usize),
    /// An index into [`super::Resolver::macros`].
    Macro(usize),
    /// An index into [`super::meta::Meta::relations`].
    Meta(usize),
}

impl Entity {
    /// Whether it may stand where a signature does.
    pub fn is_set(self) -> bool {
        matches!(
            self,
            Self::BuiltIn(_) | Self::Sig(_) | Self::Const(_) | Self::Record(_)
        )
    }

    pub fn is_field(self) -> bool {
        matches!(
            self,
            Self::Field(_) | Self::Coordinate(..) | Self::RecordField(..)
        )
    }
}

pub struct SigDef<'a> {
    pub module: ModuleId,
    pub ancestry: Ancestry<'a>,
    pub fields: Vec<FieldId>,
    pub fact: Option<&'a ast::Expr>,
    pub ty: Lazy<Type>,
    /// Known with the type; a subset has none.
    pub basic: Option<Basic>,
    /// Known with the type.
    pub parents: Vec<SigId>,
}

#[derive(Clone, Copy)]
pub enum Ancestry<'a> {
    None,
    Written(&'a ast::Parent),
    Child(SigId),
    Matrix(&'a ast::Shape),
}

impl Ancestry<'_> {
    /// The number of axes of a matrix.
    pub fn dimensions(self) -> Option<usize> {
        match self {
            Self::Matrix(ast::Shape::Sizes(sizes)) => Some(sizes.len()),
            Self::Matrix(ast::Shape::Picture(_)) => Some(2),
            _ => None,
        }
    }
}

pub struct FieldDef<'a> {
    pub decl: &'a ast::Decl,
    pub value: Lazy<Typed>,
}

pub struct GlobalDef<'a> {
    pub module: ModuleId,
    pub bound: Option<&'a ast::Expr>,
    pub default: Option<&'a ast::Expr>,
    pub is_type: bool,
    pub replacement: Option<Replacement<'a>>,
    pub value: Lazy<Typed>,
}

pub struct RecordDef<'a> {
    pub module: ModuleId,
    pub basic: Basic,
    pub fields: Vec<(&'a Name, &'a ast::Decl, Lazy<TypedBound>)>,
}

/// A function, predicate, transition or assertion.
pub struct RoutineDef<'a> {
    pub module: ModuleId,
    pub name: &'a Name,
    pub span: Span,
    pub receiver: Option<&'a Name>,
    pub params: &'a [ast::Decl],
    pub result: Option<&'a ast::Expr>,
    pub body: &'a ast::Expr,
    pub signature: Lazy<Rc<Signature<'a>>>,
    pub target: Target,
}

/// Where a routine is in the model.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// A library's functions are left out until they are called.
    Unused,
    Function(FunctionId),
    Transition(TransitionId),
}

pub struct MacroDef<'a> {
    pub module: ModuleId,
    pub name: &'a Name,
    pub params: &'a [Name],
    pub body: &'a ast::Expr,
    /// A `type` with multiplicities, whose body is read as a bound.
    pub is_type: bool,
}
