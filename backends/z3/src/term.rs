//! The Z3 form of a value of any IR sort.
//!
//! An array with a length is its cells. One without is an uninterpreted function under a chain of
//! writes and choices, which each read resolves: a model of it is then a finite table.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use invar_ir::{Element, Interval};
use z3::FuncDecl;
use z3::ast::{Array, BV, Bool, Dynamic, Int, forall_const};

use crate::number::{Arithmetic, Number};

#[derive(Clone)]
pub enum Term {
    Bool(Bool),
    Number(Number),
    Bits(BV),
    Cells(Rc<[Term]>),
    Function(Rc<Function>),
}

pub struct Function {
    pub shape: Shape,
    reads: RefCell<HashMap<Int, Term>>,
}

pub enum Shape {
    Constant(Term),
    /// Its numbers are clamped to the interval, which spares a quantified axiom.
    Free(FuncDecl, Interval),
    /// Only an array can be quantified.
    Bound(Array, Interval),
    Write {
        base: Term,
        index: Int,
        value: Term,
    },
    Choice(Bool, Term, Term),
}

pub fn all(formulas: &[Bool]) -> Bool {
    match formulas {
        [] => Bool::from_bool(true),
        [only] => only.clone(),
        _ => Bool::and(formulas),
    }
}

pub fn z3_sort(element: Element) -> z3::Sort {
    match element {
        Element::Bool => z3::Sort::bool(),
        Element::Int => z3::Sort::int(),
        Element::Bits(width) => z3::Sort::bitvector(width),
    }
}

impl From<Shape> for Term {
    fn from(shape: Shape) -> Self {
        Term::Function(Rc::new(Function {
            shape,
            reads: RefCell::default(),
        }))
    }
}

impl Function {
    pub fn indices_read(&self) -> Vec<Int> {
        self.reads.borrow().keys().cloned().collect()
    }

    pub fn at(&self, index: &Int) -> Term {
        if let Some(known) = self.reads.borrow().get(index) {
            return known.clone();
        }
        let value = match &self.shape {
            Shape::Constant(value) => value.clone(),
            Shape::Free(function, range) => Term::clamped(&function.apply(&[index]), *range),
            Shape::Bound(array, range) => Term::clamped(&array.select(index), *range),
            Shape::Write {
                base,
                index: written,
                value,
            } => Term::ite(&index.eq(written), value, &base.function().at(index)),
            Shape::Choice(condition, then, otherwise) => Term::ite(
                condition,
                &then.function().at(index),
                &otherwise.function().at(index),
            ),
        };
        self.reads.borrow_mut().insert(index.clone(), value.clone());
        value
    }
}

/// Accessors for the sort that the IR guarantees.
macro_rules! accessors {
    ($($name:ident: $variant:ident($type:ty)),*) => {$(
        pub fn $name(&self) -> &$type {
            match self {
                Term::$variant(inner) => inner,
                _ => unreachable!("an IR node is well sorted"),
            }
        }
    )*};
}

impl Term {
    accessors!(formula: Bool(Bool), number: Number(Number), bits: Bits(BV), function: Function(Function));

    fn clamped(value: &Dynamic, range: Interval) -> Term {
        let Some(integer) = value.as_int() else {
            return value
                .as_bv()
                .map(Term::Bits)
                .or(value.as_bool().map(Term::Bool))
                .expect("the sort is an element's");
        };
        let mut number = Number::Integer(integer);
        if range.lo != Interval::ALL.lo {
            number = number.max(&Arithmetic::Integers.literal(range.lo));
        }
        if range.hi != Interval::ALL.hi {
            number = number.min(&Arithmetic::Integers.literal(range.hi));
        }
        Term::Number(number)
    }

    pub fn ite(condition: &Bool, then: &Term, otherwise: &Term) -> Term {
        match (then, otherwise) {
            (Term::Bool(a), Term::Bool(b)) if a == b => then.clone(),
            (Term::Number(a), Term::Number(b)) if a == b => then.clone(),
            (Term::Bits(a), Term::Bits(b)) if a == b => then.clone(),
            (Term::Bool(a), _) => Term::Bool(condition.ite(a, otherwise.formula())),
            (Term::Number(a), _) => Term::Number(Number::ite(condition, a, otherwise.number())),
            (Term::Bits(a), _) => Term::Bits(condition.ite(a, otherwise.bits())),
            (Term::Cells(a), Term::Cells(b)) => Term::Cells(
                a.iter()
                    .zip(b.iter())
                    .map(|(a, b)| Term::ite(condition, a, b))
                    .collect(),
            ),
            _ => Shape::Choice(condition.clone(), then.clone(), otherwise.clone()).into(),
        }
    }

    pub fn equals(&self, other: &Term) -> Bool {
        match (self, other) {
            (Term::Bool(a), _) => a.iff(other.formula()),
            (Term::Number(a), _) => a.equals(other.number()),
            (Term::Bits(a), _) => a.eq(other.bits()),
            (Term::Cells(a), Term::Cells(b)) => all(&a
                .iter()
                .zip(b.iter())
                .map(|(a, b)| a.equals(b))
                .collect::<Vec<_>>()),
            _ => {
                let index = Int::fresh_const("index");
                forall_const(
                    &[&index],
                    &[],
                    &self
                        .function()
                        .at(&index)
                        .equals(&other.function().at(&index)),
                )
            }
        }
    }

    /// `option(index)`, for an index within `range`, whose ends are from 0 and below 2^32.
    pub fn chosen(index: &Number, range: Interval, option: &impl Fn(u32) -> Term) -> Term {
        if range.lo == range.hi {
            return option(range.lo as u32);
        }
        let level = (range.lo ^ range.hi).ilog2();
        let boundary = range.hi >> level << level;
        let upper = Term::chosen(index, Interval::new(boundary, range.hi), option);
        let lower = Term::chosen(index, Interval::new(range.lo, boundary - 1), option);
        Term::ite(&index.is_in_upper_half(level, boundary), &upper, &lower)
    }
}
