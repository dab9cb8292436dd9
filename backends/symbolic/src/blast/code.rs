//! How the values of a variable are spelled with inputs.

use std::rc::Rc;

use invar_ir::{Graph, Interval, NodeId, Op, Sort};

use super::ladder;
use super::number::{Number, constant_bits, signed_width};
use crate::circuit::{Circuit, Lit};

/// Up to this many values, each has an input, and pairs exclude each other.
const MOST_ONE_HOT: u128 = 16;
/// Numbers that are only tested and used as indices are unary up to this many values.
const MOST_UNARY: u128 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coding {
    /// As few inputs as can be: for decision diagrams.
    Binary,
    /// As `Binary`, and always as the excess over the least value: for reading packed states.
    Packed,
    /// Unary, unless a number has many values or is computed with: for clauses.
    ByUse,
}

#[derive(Clone, Copy)]
pub(super) enum Code {
    OneHot,
    /// An input for each value but the least, which says that the number is that or more.
    Ladder,
    /// The number less `base`, unsigned.
    Binary {
        base: i128,
        width: usize,
    },
}

impl Code {
    /// For the numbers of `variable`, a `Var` node.
    pub fn choose(
        coding: Coding,
        graph: &Graph,
        variable: Option<NodeId>,
        range: Interval,
    ) -> Code {
        let computed_with = || variable.is_some_and(|id| is_computed_with(graph, id, 3));
        match (coding, range.size()) {
            (_, ..=2) => Code::Ladder,
            (Coding::ByUse, ..=ladder::MOST_VALUES) if computed_with() => Code::Ladder,
            (Coding::ByUse, ..=MOST_ONE_HOT) => Code::OneHot,
            (Coding::ByUse, ..=MOST_UNARY) if !computed_with() => Code::Ladder,
            _ => {
                let width = range.hi.abs_diff(range.lo).bit_width() as usize;
                let plain =
                    coding != Coding::Packed && range.lo >= 0 && signed_width(range) == width + 1;
                Code::Binary {
                    base: if plain { 0 } else { range.lo },
                    width,
                }
            }
        }
    }

    /// A new number and its inputs. What they must satisfy is added to `domain`.
    pub fn fresh(
        self,
        circuit: &mut Circuit,
        range: Interval,
        domain: &mut Vec<Lit>,
    ) -> (Rc<Number>, Vec<Lit>) {
        let count = match self {
            Code::OneHot => range.size() as usize,
            Code::Ladder => range.size() as usize - 1,
            Code::Binary { width, .. } => width,
        };
        let inputs: Vec<Lit> = (0..count).map(|_| circuit.input()).collect();
        let number = match self {
            Code::OneHot => {
                domain.extend([
                    circuit.or(inputs.iter().copied()),
                    !circuit.some_pair(&inputs),
                ]);
                Number::from_cases((range.lo..).zip(inputs.iter().copied()).collect())
            }
            Code::Ladder => {
                let number = Number::from_ladder(circuit, range.lo, &inputs);
                let cases = number.cases(circuit);
                domain.extend(
                    inputs
                        .windows(2)
                        .map(|pair| circuit.or([pair[0], !pair[1]])),
                );
                // Implied, but it makes each case propagate in both directions.
                domain.push(circuit.or(cases.into_iter().map(|case| case.1)));
                number
            }
            Code::Binary { base, width } => {
                let [least, most] =
                    [range.lo, range.hi].map(|end| constant_bits(end.wrapping_sub(base), width));
                domain.extend([
                    circuit.at_most(&least, &inputs),
                    circuit.at_most(&inputs, &most),
                ]);
                let full = signed_width(range);
                Number::from_bits(
                    &circuit.sum([&inputs[..], &constant_bits(base, full)], full),
                    range,
                )
            }
        };
        (number, inputs)
    }

    /// What the inputs are when they spell `number`.
    pub fn spell(self, circuit: &mut Circuit, range: Interval, number: &Number) -> Vec<Lit> {
        match self {
            Code::OneHot => (range.lo..=range.hi)
                .map(|value| number.equals(circuit, value))
                .collect(),
            Code::Ladder => (range.lo + 1..=range.hi)
                .map(|value| number.at_least(circuit, value))
                .collect(),
            Code::Binary { base, width } => {
                let bits = number.bits(circuit, width);
                circuit.difference(&bits, &constant_bits(base, width))
            }
        }
    }
}

/// Whether the value, within `depth` operators, meets another unknown in arithmetic.
fn is_computed_with(graph: &Graph, id: NodeId, depth: u32) -> bool {
    graph.users(id).any(|user| {
        let args = &graph[user].args;
        let passes_on = || depth > 0 && is_computed_with(graph, user, depth - 1);
        match graph[user].op {
            Op::Add | Op::Mul | Op::Div | Op::Rem => {
                args.iter().filter(|&&arg| !graph.is_literal(arg)).count() > 1
                    && is_used(graph, user, 4)
                    || passes_on()
            }
            Op::ToBits(_) => true,
            Op::Read | Op::Write => args[0] == id && passes_on(),
            Op::Ite | Op::Wrap(_) | Op::Min | Op::Max => passes_on(),
            _ => false,
        }
    })
}

/// The graph also holds the operands of comparisons that the builder has rewritten.
fn is_used(graph: &Graph, id: NodeId, depth: u32) -> bool {
    depth == 0
        || graph
            .users(id)
            .any(|user| graph[user].sort != Sort::Int || is_used(graph, user, depth - 1))
}
