//! Reads IR values out of a Z3 model.

use invar_ir::Value;
use num_bigint::{BigInt, BigUint};
use z3::Model;
use z3::ast::{BV, Int};

use crate::number::Number;
use crate::term::Term;

/// A function is read at the indices up to this far from 0, and at one beyond for all the rest.
/// Where that is not the whole truth, the replay refuses the witness.
pub type Window = i64;

/// `None` if the model leaves it open, or a number is too large.
pub fn value(model: &Model, term: &Term, window: Window) -> Option<Value> {
    Some(match term {
        Term::Bool(formula) => Value::Bool(model.eval(formula, true)?.as_bool()?),
        Term::Bits(bits) => Value::Bits(word(model, bits)?),
        Term::Number(Number::Integer(number)) => {
            let numeral = model.eval(number, true)?.to_string();
            Value::Int(numeral.replace(['(', ' ', ')'], "").parse().ok()?)
        }
        Term::Number(Number::Word { bits, signed }) => {
            let unsigned = BigInt::from(word(model, bits)?);
            let negative = *signed && unsigned.bit(u64::from(bits.get_size()) - 1);
            Value::Int(
                (unsigned - (BigInt::from(negative) << bits.get_size()))
                    .try_into()
                    .ok()?,
            )
        }
        Term::Cells(cells) => Value::Array(
            cells
                .iter()
                .map(|cell| value(model, cell, window))
                .collect::<Option<_>>()?,
        ),
        Term::Function(function) => {
            let at = |index| value(model, &function.at(&Int::from_i64(index)), window);
            let otherwise = at(window + 1)?;
            let entries = (-window..=window).map(|index| Some((index.into(), at(index)?)));
            let mut entries: Vec<_> = entries.collect::<Option<_>>()?;
            entries.retain(|(_, entry)| *entry != otherwise);
            Value::Function {
                entries,
                otherwise: Box::new(otherwise),
            }
        }
    })
}

fn word(model: &Model, bits: &BV) -> Option<BigUint> {
    let numeral = model.eval(bits, true)?;
    if let Some(small) = numeral.as_u64() {
        return Some(small.into());
    }
    match numeral.to_string().as_bytes() {
        [b'#', b'x', digits @ ..] => BigUint::parse_bytes(digits, 16),
        [b'#', b'b', digits @ ..] => BigUint::parse_bytes(digits, 2),
        _ => None,
    }
}
