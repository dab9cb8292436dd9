//! Operators on numbers. Few values are combined case by case, which propagates fully; many are
//! combined in binary.

use std::rc::Rc;

use invar_ir::Interval;

use super::ladder;
use super::number::{Number, Shape, constant_bits, signed_width};
use crate::circuit::{Circuit, Lit};

/// An operator is tabulated if its operands have at most this many pairs of values.
const LARGEST_TABLE: u128 = 100;
/// A choice among numbers that are not constants keeps at most this many cases.
const MOST_CASES: u128 = 256;

/// The number that is `value` where both literals of one of the triples hold. Triples of one value
/// with different first literals exclude each other; there are `total` such first literals.
fn gather(circuit: &mut Circuit, mut triples: Vec<(i128, Lit, Lit)>, total: usize) -> Rc<Number> {
    triples.sort_unstable();
    let case = |run: &[(i128, Lit, Lit)]| {
        let by_condition = run.chunk_by(|a, b| a.1 == b.1);
        let pairs: Vec<(Lit, Lit)> = by_condition
            .map(|same| (same[0].1, circuit.or(same.iter().map(|triple| triple.2))))
            .collect();
        let exhaustive = pairs.len() == total;
        (run[0].0, circuit.pick(pairs, exhaustive))
    };
    Number::from_cases(triples.chunk_by(|a, b| a.0 == b.0).map(case).collect())
}

fn tabulate(
    circuit: &mut Circuit,
    a: &Number,
    b: &Number,
    op: impl Fn(i128, i128) -> i128,
) -> Rc<Number> {
    let (left, right) = (a.cases(circuit), b.cases(circuit));
    let op = &op;
    let row = |&(x, first): &(i128, Lit)| {
        right
            .iter()
            .map(move |&(y, second)| (op(x, y), first, second))
    };
    gather(circuit, left.iter().flat_map(row).collect(), left.len())
}

fn map(circuit: &mut Circuit, a: &Number, op: impl Fn(i128) -> i128) -> Rc<Number> {
    tabulate(circuit, &Number::constant(0), a, |_, x| op(x))
}

fn fits_a_table(a: &Number, b: &Number) -> bool {
    a.is_unary()
        && b.is_unary()
        && (a.count() * b.count() <= LARGEST_TABLE || a.count().min(b.count()) == 1)
}

pub(super) fn add(circuit: &mut Circuit, terms: &[Rc<Number>], range: Interval) -> Rc<Number> {
    let open: Vec<&Rc<Number>> = terms
        .iter()
        .filter(|term| term.as_constant().is_none())
        .collect();
    let offset = terms
        .iter()
        .filter_map(|term| term.as_constant())
        .fold(0, i128::wrapping_add);
    if let [only] = open[..]
        && let Some(shifted) = only.shifted(offset)
    {
        return shifted;
    }
    if let Some(tallies) = terms
        .iter()
        .map(|term| term.as_tally())
        .collect::<Option<Vec<_>>>()
    {
        return Number::from_tally(
            terms
                .iter()
                .map(|term| term.range.lo)
                .fold(0, i128::wrapping_add),
            tallies.concat(),
        );
    }
    if let [a, b] = open[..]
        && let Some(sum) = ladder::sum(circuit, a, b).and_then(|sum| sum.shifted(offset))
    {
        return sum;
    }
    // Each partial sum has at most so many values, within so wide a range.
    let small = open.iter().try_fold((1u128, 1u128), |(count, size), term| {
        let (pairs, size) = (
            count.saturating_mul(term.count()),
            size.saturating_add(term.range.size() - 1),
        );
        (term.is_unary() && pairs <= LARGEST_TABLE).then_some((pairs.min(size), size))
    });
    if small.is_some() {
        return open.iter().fold(Number::constant(offset), |sum, term| {
            tabulate(circuit, &sum, term, i128::wrapping_add)
        });
    }
    let width = signed_width(range);
    let rows: Vec<Vec<Lit>> = terms.iter().map(|term| term.bits(circuit, width)).collect();
    Number::from_bits(&circuit.sum(rows.iter().map(Vec::as_slice), width), range)
}

pub(super) fn multiply(
    circuit: &mut Circuit,
    a: &Number,
    b: &Number,
    range: Interval,
) -> Rc<Number> {
    if let (Some(lits), Some(-1)) = (a.as_tally(), b.as_constant()) {
        return Number::from_tally(-a.range.hi, lits.into_iter().map(|lit| !lit).collect());
    }
    if b.as_constant() == Some(-1)
        && let Some(negated) = a.negated(circuit)
    {
        return negated;
    }
    if fits_a_table(a, b) {
        return tabulate(circuit, a, b, |x, y| x * y);
    }
    let [x, y] = [a, b].map(|number| number.bits(circuit, signed_width(range)));
    Number::from_bits(&circuit.product(&x, &y), range)
}

/// The sign, and the bits of the absolute value.
fn magnitude(circuit: &mut Circuit, a: &Number) -> (Lit, Vec<Lit>) {
    let bits = a.bits(circuit, signed_width(a.range));
    let sign = bits[bits.len() - 1];
    (sign, circuit.negative_if(sign, &bits))
}

pub(super) fn divide(
    circuit: &mut Circuit,
    a: &Number,
    b: &Number,
    remainder: bool,
    range: Interval,
) -> Rc<Number> {
    if fits_a_table(a, b) || a.count().saturating_mul(b.count()) <= LARGEST_TABLE {
        let op = |x: i128, y: i128| {
            if remainder {
                x.checked_rem(y).unwrap_or(x)
            } else {
                x.checked_div(y).unwrap_or(0)
            }
        };
        return tabulate(circuit, a, b, op);
    }
    let width = signed_width(range);
    let ((a_sign, dividend), (b_sign, divisor)) = (magnitude(circuit, a), magnitude(circuit, b));
    let (quotient, rest) = circuit.division(&dividend, &divisor);
    let (mut result, sign, by_zero) = match remainder {
        true => (rest, a_sign, a.bits(circuit, width)),
        false => (
            quotient,
            circuit.xor([a_sign, b_sign]),
            constant_bits(0, width),
        ),
    };
    result.resize(width, Lit::FALSE);
    let (signed, zero) = (circuit.negative_if(sign, &result), b.equals(circuit, 0));
    Number::from_bits(&circuit.choose(zero, &by_zero, &signed), range)
}

pub(super) fn extreme(
    circuit: &mut Circuit,
    a: &Rc<Number>,
    b: &Rc<Number>,
    greatest: bool,
    range: Interval,
) -> Rc<Number> {
    if let Some(extreme) = ladder::extreme(circuit, [a, b], greatest, range) {
        return extreme;
    }
    if fits_a_table(a, b) && a.count().min(b.count()) == 1 {
        return tabulate(circuit, a, b, if greatest { i128::max } else { i128::min });
    }
    let first = at_most(circuit, a, b).negated_if(greatest);
    let chosen = select(circuit, &[(first, a.clone()), (!first, b.clone())]);
    narrow(circuit, &chosen, range)
}

/// The number where it lies within `range`; elsewhere anything.
pub(super) fn narrow(circuit: &mut Circuit, a: &Rc<Number>, range: Interval) -> Rc<Number> {
    match a.range.intersection(range) {
        None => Number::constant(range.lo),
        Some(common) if common == a.range => a.clone(),
        Some(common) if a.is_unary() => map(circuit, a, |x| x.clamp(common.lo, common.hi)),
        Some(common) => Number::from_bits(&a.bits(circuit, signed_width(common)), common),
    }
}

pub(super) fn wrap(circuit: &mut Circuit, a: &Rc<Number>, width: u32) -> Rc<Number> {
    let range = Interval::signed(width);
    match width {
        0 => Number::constant(0),
        _ if range.covers(a.range) => a.clone(),
        _ if a.is_unary() => map(circuit, a, |x| x << (128 - width) >> (128 - width)),
        _ => Number::from_bits(&a.bits(circuit, width as usize), range),
    }
}

/// The number whose condition holds. Exactly one does.
pub(super) fn select(circuit: &mut Circuit, cases: &[(Lit, Rc<Number>)]) -> Rc<Number> {
    let range = cases
        .iter()
        .fold(cases[0].1.range, |hull, case| hull.hull(case.1.range));
    let widest = cases.iter().map(|case| case.1.count()).max().unwrap_or(1);
    let values = || {
        cases
            .iter()
            .map(|case| case.1.count())
            .sum::<u128>()
            .min(range.size())
    };
    if let Some(selected) = ladder::select(circuit, cases, range) {
        return selected;
    }
    if cases.iter().all(|case| case.1.is_unary()) && (widest == 1 || values() <= MOST_CASES) {
        let mut triples = Vec::new();
        for (condition, number) in cases {
            triples.extend(
                number
                    .cases(circuit)
                    .into_iter()
                    .map(|(value, lit)| (value, *condition, lit)),
            );
        }
        return gather(circuit, triples, cases.len());
    }
    let width = signed_width(range);
    let rows: Vec<Vec<Lit>> = cases
        .iter()
        .map(|case| case.1.bits(circuit, width))
        .collect();
    let bit = |place: usize| {
        circuit.pick(
            cases
                .iter()
                .zip(&rows)
                .map(|(case, row)| (case.0, row[place])),
            true,
        )
    };
    Number::from_bits(&(0..width).map(bit).collect::<Vec<_>>(), range)
}

/// Whether each value where the two ranges meet can be given its own gates.
fn comparable_in_unary(a: &Number, b: &Number, common: Interval) -> bool {
    let unary = |number: &Number| match number.shape {
        Shape::Cases(_) => true,
        Shape::Binary(_) => false,
        Shape::Tally(_) => {
            number
                .count()
                .saturating_mul(common.hi.abs_diff(number.range.lo))
                <= 1 << 12
        }
    };
    unary(a) && unary(b)
}

pub(super) fn at_most(circuit: &mut Circuit, a: &Number, b: &Number) -> Lit {
    let Some(common) = a.range.intersection(b.range) else {
        return Lit::from(a.range.hi < b.range.lo);
    };
    if let Some(value) = a.as_constant() {
        return b.at_least(circuit, value);
    } else if let Some(value) = b.as_constant() {
        return !a.at_least(circuit, value + 1);
    } else if !comparable_in_unary(a, b, common) {
        return a.at_most_in_binary(circuit, b);
    }
    ladder::exceeds(circuit, b, a, 0)
}

pub(super) fn equal(circuit: &mut Circuit, a: &Number, b: &Number) -> Lit {
    let Some(common) = a.range.intersection(b.range) else {
        return Lit::FALSE;
    };
    let has_cases = |number: &Number| number.is_unary();
    let (a, b) = if (has_cases(b), a.count()) > (has_cases(a), b.count()) {
        (b, a)
    } else {
        (a, b)
    };
    if std::ptr::eq(a, b) {
        return Lit::TRUE;
    } else if let Some(value) = a.as_constant() {
        return b.equals(circuit, value);
    } else if has_cases(a) && (has_cases(b) || a.count() <= MOST_CASES) {
        let shared = a.cases_within(circuit, common);
        let pairs: Vec<(Lit, Lit)> = shared
            .into_iter()
            .map(|(value, lit)| (lit, b.equals(circuit, value)))
            .collect();
        if pairs.iter().all(|pair| pair.0 == pair.1) && pairs.len() as u128 == a.count() {
            return Lit::TRUE;
        }
        let forward = circuit.pick(pairs.iter().copied(), pairs.len() as u128 == a.count());
        if pairs.len() <= 2 {
            return forward;
        }
        let backward = circuit.pick(
            pairs.iter().map(|&(x, y)| (y, x)),
            pairs.len() as u128 == b.count() && has_cases(b),
        );
        let both = circuit.and([forward, backward]);
        return circuit.twin(both, forward);
    } else if comparable_in_unary(a, b, common) {
        let bounds = [at_most(circuit, a, b), at_most(circuit, b, a)];
        return circuit.and(bounds);
    }
    let [x, y] = [a, b].map(|number| number.bits(circuit, signed_width(a.range.hull(b.range))));
    circuit.same(&x, &y)
}
