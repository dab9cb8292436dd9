//! Expressions between the two passes: typed from below, with overloaded names still open.

use std::cell::RefCell;
use std::rc::Rc;

use invar_grammar::ast::Name;

use super::Resolver;
use super::calls::Callable;
use super::choice::Decision;
use super::context::Origin;
use super::entities::Entity;
use super::typed::Typed;
use super::types::Type;
use crate::Span;
use crate::model::{BinaryOp, Expr, LocalId, Mult, UnaryOp};

pub type Term = Rc<TermData>;

pub struct TermData {
    pub node: Node,
    pub span: Span,
    /// Covers every reading.
    pub ty: Type,
    /// That of the lightest reading.
    pub weight: u32,
    /// Whether it has several readings, so that the wanted type matters.
    pub is_open: bool,
    pub origin: Rc<Origin>,
}

pub enum Node {
    Done(Typed),
    Choice(Choice),
    Unary(UnaryOp, Term),
    Binary(BinaryOp, Term, Term),
    Prime(Term),
    /// A formula as `true` or `false`.
    Truth(Term),
    /// `{a, b}`, or `{a}` beside `+` or `-`.
    Set(Vec<Term>),
    Call(Rc<Callable>, Vec<Term>),
    IfElse(Expr, Term, Term),
    Let(LocalId, Expr, Term),
    // Only in bounds.
    Mult(Mult, Term),
    Arrow(Term, Mult, Mult, Term),
    Seq(Option<Expr>, Term),
    /// A macro with too few arguments, each with the number of nodes in it.
    Macro(usize, Vec<(Term, usize)>),
}

/// The readings of a name, with the joins and arguments that have been applied to it.
pub struct Choice {
    pub name: Rc<Name>,
    pub readings: Vec<Reading>,
    /// What was decided for each wanted type, which keeps nested choices from multiplying.
    pub decisions: RefCell<Vec<(Type, Decision)>>,
}

#[derive(Clone)]
pub struct Reading {
    pub meaning: Meaning,
    /// `None` for what is built in.
    pub entity: Option<Entity>,
    /// Added to the weight of the meaning.
    pub penalty: u32,
    pub is_library: bool,
}

#[derive(Clone)]
pub enum Meaning {
    Value(Term),
    /// A call with too few arguments.
    Partial(Rc<Callable>, Vec<Term>),
}

impl Reading {
    pub fn value(&self) -> Option<&Term> {
        if let Meaning::Value(term) = &self.meaning {
            Some(term)
        } else {
            None
        }
    }
}

impl TermData {
    pub fn has_multiplicity(&self) -> bool {
        matches!(self.node, Node::Mult(..) | Node::Arrow(..) | Node::Seq(..))
    }

    /// Its place and type, for a label.
    pub fn labelled(&self) -> (Span, &Type) {
        (self.span, &self.ty)
    }
}

impl Resolver<'_> {
    pub(super) fn make(&self, node: Node, span: Span, ty: Type) -> Term {
        let sum = |terms: &mut dyn Iterator<Item = &Term>| {
            terms.fold((0u32, false), |(weight, is_open), term| {
                (weight.saturating_add(term.weight), is_open || term.is_open)
            })
        };
        let (weight, is_open) = match &node {
            Node::Done(typed) => (typed.weight, false),
            Node::Macro(..) => (0, false),
            Node::Choice(choice) => {
                let values = || {
                    choice
                        .readings
                        .iter()
                        .filter_map(|reading| Some((reading.value()?, reading.penalty)))
                };
                let weight = values()
                    .map(|(term, penalty)| term.weight.saturating_add(penalty))
                    .min();
                (
                    weight.unwrap_or(0),
                    values().count() > 1 || values().any(|(term, _)| term.is_open),
                )
            }
            Node::Unary(_, a)
            | Node::Prime(a)
            | Node::Truth(a)
            | Node::Let(_, _, a)
            | Node::Mult(_, a)
            | Node::Seq(_, a) => (a.weight, a.is_open),
            Node::Binary(_, a, b) | Node::IfElse(_, a, b) | Node::Arrow(a, _, _, b) => {
                sum(&mut [a, b].into_iter())
            }
            Node::Set(parts) | Node::Call(_, parts) => sum(&mut parts.iter()),
        };
        Rc::new(TermData {
            node,
            span,
            ty,
            weight,
            is_open,
            origin: self.context.origin.clone(),
        })
    }

    pub(super) fn done(&self, typed: Typed) -> Term {
        let (span, ty) = (typed.span(), typed.ty.clone());
        self.make(Node::Done(typed), span, ty)
    }

    pub(super) fn choice(&self, name: Rc<Name>, readings: Vec<Reading>, span: Span) -> Term {
        let ty = readings
            .iter()
            .filter_map(Reading::value)
            .fold(Type::default(), |ty, term| self.types.either(&ty, &term.ty));
        self.make(
            Node::Choice(Choice {
                name,
                readings,
                decisions: RefCell::default(),
            }),
            span,
            ty,
        )
    }
}
