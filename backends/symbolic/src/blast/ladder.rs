//! Arithmetic on small numbers in the order encoding (Tamura, Taga, Kitagawa and Banbara): each
//! rung of a result is made from rungs of the operands, so bounds propagate through it, and a
//! difference shares its gates with every comparison of the two numbers.

use std::rc::Rc;

use invar_ir::Interval;

use super::number::{Number, Shape};
use crate::circuit::{Circuit, Lit};

/// The most values of a variable that gets a ladder because it is computed with.
pub(super) const MOST_VALUES: u128 = 15;
/// The longest ladder that is made rung by rung.
const LONGEST: u128 = 32;

fn is_short(number: &Number) -> bool {
    matches!(number.shape, Shape::Cases(_)) && number.range.size() <= LONGEST
}

/// The number within `range` that is at least each value where `rung` says so.
fn by_rungs(
    circuit: &mut Circuit,
    range: Interval,
    mut rung: impl FnMut(&mut Circuit, i128) -> Lit,
) -> Rc<Number> {
    let rungs: Vec<Lit> = (range.lo..range.hi)
        .map(|below| rung(circuit, below + 1))
        .collect();
    Number::from_ladder(circuit, range.lo, &rungs)
}

pub(super) fn sum(circuit: &mut Circuit, a: &Number, b: &Number) -> Option<Rc<Number>> {
    let is_cheap =
        is_short(a) && is_short(b) && a.range.size() * b.range.size() <= MOST_VALUES.pow(2);
    let minus_b = is_cheap.then(|| b.negated(circuit))??;
    let range = Interval::new(
        a.range.lo.checked_add(b.range.lo)?,
        a.range.hi.checked_add(b.range.hi)?,
    );
    Some(by_rungs(circuit, range, |circuit, value| {
        exceeds(circuit, a, &minus_b, value)
    }))
}

pub(super) fn extreme(
    circuit: &mut Circuit,
    operands: [&Number; 2],
    greatest: bool,
    range: Interval,
) -> Option<Rc<Number>> {
    let rung = |circuit: &mut Circuit, value| {
        let rungs = operands.map(|operand| operand.at_least(circuit, value).negated_if(greatest));
        circuit.and(rungs).negated_if(greatest)
    };
    are_ladders(&operands, range).then(|| by_rungs(circuit, range, rung))
}

/// The number whose condition holds. Exactly one does.
pub(super) fn select(
    circuit: &mut Circuit,
    cases: &[(Lit, Rc<Number>)],
    range: Interval,
) -> Option<Rc<Number>> {
    let numbers: Vec<&Number> = cases.iter().map(|case| &*case.1).collect();
    let rung = |circuit: &mut Circuit, value| {
        let pairs: Vec<(Lit, Lit)> = cases
            .iter()
            .map(|case| (case.0, case.1.at_least(circuit, value)))
            .collect();
        circuit.pick(pairs, true)
    };
    are_ladders(&numbers, range).then(|| by_rungs(circuit, range, rung))
}

fn are_ladders(operands: &[&Number], result: Interval) -> bool {
    result.size() <= LONGEST
        && operands.iter().all(|operand| is_short(operand))
        && operands.iter().any(|operand| operand.is_ordered)
}

/// `high >= low + gap`.
pub(super) fn exceeds(circuit: &mut Circuit, high: &Number, low: &Number, gap: i128) -> Lit {
    let if_true = as_implications(circuit, high, low, gap);
    let if_false = !as_implications(circuit, low, high, 1 - gap);
    circuit.twin(if_true, if_false)
}

/// `high >= low + gap`, as one implication between ladders for each value of `low`.
fn as_implications(circuit: &mut Circuit, high: &Number, low: &Number, gap: i128) -> Lit {
    let values: Vec<i128> = match &low.shape {
        Shape::Cases(cases) => cases.iter().map(|case| case.0).collect(),
        _ => (low.range.lo..=low.range.hi).collect(),
    };
    let mut rungs = Vec::new();
    for value in values
        .into_iter()
        .filter(|value| value + gap > high.range.lo)
    {
        let implication = [
            !low.at_least(circuit, value),
            high.at_least(circuit, value + gap),
        ];
        rungs.push(circuit.or(implication));
        if value + gap > high.range.hi {
            break;
        }
    }
    circuit.and(rungs)
}
