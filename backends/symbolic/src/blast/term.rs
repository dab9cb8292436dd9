//! The value of a node as literals, and the operators that take any sort.

use std::rc::Rc;

use invar_ir::{Interval, Value};
use num_bigint::BigUint;

use super::arithmetic;
use super::number::{Number, signed_width};
use crate::circuit::{Circuit, Lit};

#[derive(Clone)]
pub(super) enum Term {
    Bool(Lit),
    Int(Rc<Number>),
    Bits(Rc<[Lit]>),
    Array(Rc<[Term]>),
}

/// The builder makes only well-sorted nodes, so the accessors cannot fail.
impl Term {
    pub fn lit(&self) -> Lit {
        if let Term::Bool(lit) = self {
            *lit
        } else {
            unreachable!("not a Boolean")
        }
    }

    pub fn number(&self) -> &Rc<Number> {
        if let Term::Int(number) = self {
            number
        } else {
            unreachable!("not a number")
        }
    }

    pub fn bits(&self) -> &[Lit] {
        if let Term::Bits(bits) = self {
            bits
        } else {
            unreachable!("not a bit-vector")
        }
    }

    /// The cells of an array, or else the term itself.
    pub fn cells(&self) -> &[Term] {
        if let Term::Array(cells) = self {
            cells
        } else {
            std::slice::from_ref(self)
        }
    }

    /// Terms of one sort with the same identity are equal.
    fn identity(&self) -> usize {
        match self {
            Term::Bool(lit) => lit.index() * 2 + usize::from(lit.is_negated()),
            Term::Int(number) => Rc::as_ptr(number).addr(),
            Term::Bits(bits) => Rc::as_ptr(bits).addr(),
            Term::Array(cells) => Rc::as_ptr(cells).addr(),
        }
    }

    pub fn decode(&self, holds: &mut dyn FnMut(Lit) -> bool) -> Value {
        match self {
            Term::Bool(lit) => Value::Bool(holds(*lit)),
            Term::Int(number) => Value::Int(number.decode(holds)),
            Term::Bits(bits) => {
                let mut value = BigUint::ZERO;
                (0..)
                    .zip(bits.iter())
                    .for_each(|(place, &bit)| value.set_bit(place, holds(bit)));
                Value::Bits(value)
            }
            Term::Array(cells) => {
                Value::Array(cells.iter().map(|cell| cell.decode(holds)).collect())
            }
        }
    }
}

pub(super) fn equal(circuit: &mut Circuit, a: &Term, b: &Term) -> Lit {
    match a {
        _ if a.identity() == b.identity() => Lit::TRUE,
        Term::Bool(lit) => !circuit.xor([*lit, b.lit()]),
        Term::Int(number) => arithmetic::equal(circuit, number, b.number()),
        Term::Bits(bits) => circuit.same(bits, b.bits()),
        Term::Array(cells) => {
            let same: Vec<Lit> = cells
                .iter()
                .zip(b.cells())
                .map(|(x, y)| equal(circuit, x, y))
                .collect();
            circuit.and(same)
        }
    }
}

/// One case for each distinct term, in the order of their first occurrences.
fn merged(circuit: &mut Circuit, cases: Vec<(Lit, Term)>) -> Vec<(Lit, Term)> {
    let mut order: Vec<(usize, usize)> = cases
        .iter()
        .enumerate()
        .map(|(at, case)| (case.1.identity(), at))
        .collect();
    order.sort_unstable();
    let mut groups: Vec<&[(usize, usize)]> = order.chunk_by(|a, b| a.0 == b.0).collect();
    if groups.len() == cases.len() {
        return cases;
    }
    groups.sort_unstable_by_key(|group| group[0].1);
    let case = |group: &[(usize, usize)]| {
        let (identity, first) = group[0];
        let condition = match group.len() * 2 > cases.len() {
            true => !circuit.or(cases
                .iter()
                .filter(|case| case.1.identity() != identity)
                .map(|case| case.0)),
            false => circuit.or(group.iter().map(|member| cases[member.1].0)),
        };
        (condition, cases[first].1.clone())
    };
    groups.into_iter().map(case).collect()
}

/// The term whose condition holds. Exactly one does.
pub(super) fn select(circuit: &mut Circuit, mut cases: Vec<(Lit, Term)>) -> Term {
    let first = cases[0].1.clone();
    cases.retain(|case| case.0 != Lit::FALSE);
    if let Some(certain) = cases.iter().find(|case| case.0 == Lit::TRUE) {
        return certain.1.clone();
    } else if cases
        .iter()
        .all(|case| case.1.identity() == cases[0].1.identity())
    {
        return cases.pop().map_or(first, |case| case.1);
    }
    let cases = merged(circuit, cases);
    let mut part = |of: &dyn Fn(&Term) -> Term| {
        select(
            circuit,
            cases.iter().map(|case| (case.0, of(&case.1))).collect(),
        )
    };
    match &first {
        Term::Bits(bits) => Term::Bits(
            (0..bits.len())
                .map(|at| part(&|word| Term::Bool(word.bits()[at])).lit())
                .collect(),
        ),
        Term::Array(cells) => Term::Array(
            (0..cells.len())
                .map(|at| part(&|array| array.cells()[at].clone()))
                .collect(),
        ),
        Term::Bool(_) => {
            Term::Bool(circuit.pick(cases.iter().map(|case| (case.0, case.1.lit())), true))
        }
        Term::Int(_) => {
            let numbers: Vec<_> = cases
                .iter()
                .map(|case| (case.0, case.1.number().clone()))
                .collect();
            Term::Int(arithmetic::select(circuit, &numbers))
        }
    }
}

pub(super) fn ite(circuit: &mut Circuit, condition: Lit, then: &Term, otherwise: &Term) -> Term {
    match then {
        Term::Bool(lit) => Term::Bool(circuit.ite(condition, *lit, otherwise.lit())),
        Term::Bits(bits) => Term::Bits(circuit.choose(condition, bits, otherwise.bits()).into()),
        _ => select(
            circuit,
            vec![(condition, then.clone()), (!condition, otherwise.clone())],
        ),
    }
}

/// The indices below `len` that the number can be.
pub(super) fn indices(
    circuit: &mut Circuit,
    index: &Number,
    len: usize,
) -> impl Iterator<Item = (usize, Lit)> + use<> {
    let cases = index.cases_within(circuit, Interval::new(0, len as i128 - 1));
    cases.into_iter().map(|(at, lit)| (at as usize, lit))
}

/// Towards the high bits.
pub(super) fn shift(circuit: &mut Circuit, word: &[Lit], distance: &Number) -> Vec<Lit> {
    let width = word.len();
    let live: Vec<usize> = (0..width)
        .filter(|&place| word[place] != Lit::FALSE)
        .collect();
    if live.len() <= 1
        || (distance.is_unary() && distance.count() * live.len() as u128 <= 1 << 12)
        || distance.count() == 1
    {
        let mut sources = vec![Vec::new(); width];
        for (by, condition) in indices(circuit, distance, width) {
            live.iter()
                .filter(|&place| place + by < width)
                .for_each(|&place| sources[place + by].push((condition, word[place])));
        }
        return sources
            .into_iter()
            .map(|cases| circuit.pick(cases, false))
            .collect();
    }
    let inside = [
        distance.at_least(circuit, 0),
        !distance.at_least(circuit, width as i128),
    ];
    let inside = circuit.and(inside);
    let stages = distance.bits(
        circuit,
        signed_width(Interval::point(width as i128 - 1)) - 1,
    );
    let start = word.iter().map(|&bit| circuit.and([bit, inside])).collect();
    stages
        .into_iter()
        .enumerate()
        .fold(start, |word: Vec<Lit>, (stage, moves)| {
            let moved = [&vec![Lit::FALSE; 1 << stage][..], &word].concat();
            circuit.choose(moves, &moved, &word)
        })
}
