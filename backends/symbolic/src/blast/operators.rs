//! The gates of each operator.

use invar_backend::Stop;
use invar_ir::{Node, NodeId, Op};

use super::arithmetic;
use super::number::Number;
use super::term::{self, Term};
use crate::circuit::{Circuit, Lit};

/// `terms` holds the node's operands, by their ids.
pub(super) fn apply(
    circuit: &mut Circuit,
    node: &Node,
    terms: &[Option<Term>],
) -> Result<Term, Stop> {
    let term_of = |id: &NodeId| {
        terms[id.index()]
            .as_ref()
            .expect("operands are blasted first")
    };
    let arg = |at: usize| term_of(&node.args[at]);
    let args = || node.args.iter().map(term_of);
    let lits = || args().map(Term::lit);
    let (number, bits) = (|at: usize| arg(at).number(), |at: usize| arg(at).bits());
    let pairs = || bits(0).iter().zip(bits(1)).map(|(&a, &b)| [a, b]);
    let word = |bits: Vec<Lit>| Term::Bits(bits.into());
    let resized = |width: usize| {
        bits(0)
            .iter()
            .copied()
            .chain(std::iter::repeat(Lit::FALSE))
            .take(width)
            .collect::<Vec<_>>()
    };
    Ok(match &node.op {
        Op::Bool(value) => Term::Bool((*value).into()),
        Op::Int(value) => Term::Int(Number::constant(*value)),
        Op::Bits { width, value } => Term::Bits(
            (0..*width)
                .map(|place| value.bit(place.into()).into())
                .collect(),
        ),

        Op::Not => Term::Bool(!arg(0).lit()),
        Op::And => Term::Bool(circuit.and(lits())),
        Op::Or => Term::Bool(circuit.or(lits())),
        Op::Ite => term::ite(circuit, arg(0).lit(), arg(1), arg(2)),
        Op::Eq => Term::Bool(term::equal(circuit, arg(0), arg(1))),

        Op::Le => Term::Bool(arithmetic::at_most(circuit, number(0), number(1))),
        Op::Add => Term::Int(arithmetic::add(
            circuit,
            &args().map(|term| term.number().clone()).collect::<Vec<_>>(),
            node.range,
        )),
        Op::Mul => Term::Int(arithmetic::multiply(
            circuit,
            number(0),
            number(1),
            node.range,
        )),
        Op::Div | Op::Rem => Term::Int(arithmetic::divide(
            circuit,
            number(0),
            number(1),
            node.op == Op::Rem,
            node.range,
        )),
        Op::Min | Op::Max => Term::Int(arithmetic::extreme(
            circuit,
            number(0),
            number(1),
            node.op == Op::Max,
            node.range,
        )),
        Op::Count => Term::Int(Number::from_tally(0, lits().collect())),
        Op::Wrap(width) => Term::Int(arithmetic::wrap(circuit, number(0), *width)),

        Op::ToBits(width) => word(number(0).bits(circuit, *width as usize)),
        Op::ToInt => Term::Int(Number::from_bits(&resized(bits(0).len() + 1), node.range)),
        Op::Resize(width) => word(resized(*width as usize)),
        Op::Pack => Term::Bits(lits().collect()),
        Op::Bit => Term::Bool(match number(1).as_constant() {
            Some(at) => usize::try_from(at)
                .ok()
                .and_then(|at| bits(0).get(at).copied())
                .unwrap_or(Lit::FALSE),
            None => {
                let cases: Vec<_> = term::indices(circuit, number(1), bits(0).len())
                    .map(|(at, lit)| (lit, bits(0)[at]))
                    .collect();
                let exhaustive = cases.len() as u128 == number(1).count();
                circuit.pick(cases, exhaustive)
            }
        }),
        Op::PopCount => Term::Int(Number::from_tally(0, bits(0).to_vec())),
        Op::BitNot => Term::Bits(bits(0).iter().map(|&bit| !bit).collect()),
        Op::BitAnd => Term::Bits(pairs().map(|pair| circuit.and(pair)).collect()),
        Op::BitOr => Term::Bits(pairs().map(|pair| circuit.or(pair)).collect()),
        Op::BitXor => Term::Bits(pairs().map(|pair| circuit.xor(pair)).collect()),
        Op::BitAdd => word(circuit.sum([bits(0), bits(1)], bits(0).len())),
        Op::BitSub => word(circuit.difference(bits(0), bits(1))),
        Op::BitMul => word(circuit.product(bits(0), bits(1))),
        Op::Shl => word(term::shift(circuit, bits(0), number(1))),
        Op::Shr => {
            let mirrored: Vec<Lit> = bits(0).iter().rev().copied().collect();
            Term::Bits(
                term::shift(circuit, &mirrored, number(1))
                    .into_iter()
                    .rev()
                    .collect(),
            )
        }

        Op::Array => Term::Array(args().cloned().collect()),
        Op::Read => {
            let cells = arg(0).cells();
            let cases = term::indices(circuit, number(1), cells.len())
                .map(|(at, lit)| (lit, cells[at].clone()))
                .collect();
            term::select(circuit, cases)
        }
        Op::Write => {
            let mut cells = arg(0).cells().to_vec();
            for (at, here) in term::indices(circuit, number(1), cells.len()) {
                cells[at] = term::ite(circuit, here, arg(2), &cells[at]);
            }
            Term::Array(cells.into())
        }

        Op::Var(_)
        | Op::Next(_)
        | Op::Taken(_)
        | Op::Exists
        | Op::After
        | Op::Until
        | Op::Before
        | Op::Since => {
            return Err(Stop::Refused(format!(
                "{:?} cannot be blasted to gates",
                node.op
            )));
        }
    })
}
