//! Reads IR values out of a Z3 model.

use std::collections::BTreeMap;

use invar_backend::Stop;
use invar_ir::{Graph, Value, VarId};
use num_bigint::{BigInt, BigUint};
use z3::Model;
use z3::ast::{BV, Int};

use crate::encode::Encoder;
use crate::number::Number;
use crate::term::{Function, Shape, Term};

pub fn unwritable() -> Stop {
    Stop::GaveUp("Z3's model cannot be written down".into())
}

/// A variable that the encoder has not met has its default.
pub fn variable(
    model: &Model,
    encoder: &Encoder,
    graph: &Graph,
    var: VarId,
) -> Result<Value, Stop> {
    encoder
        .known(var)
        .map_or_else(
            || Some(Value::default_for(&graph[var])),
            |term| value(model, term),
        )
        .ok_or_else(unwritable)
}

/// `None` if the model leaves it open, or a number is too large.
pub fn value(model: &Model, term: &Term) -> Option<Value> {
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
                .map(|cell| value(model, cell))
                .collect::<Option<_>>()?,
        ),
        Term::Function(function) => {
            let (mut entries, otherwise) = table(model, function)?;
            entries.retain(|_, entry| *entry != otherwise);
            Value::Function {
                entries: entries.into_iter().collect(),
                otherwise: Box::new(otherwise),
            }
        }
    })
}

/// The values at the indices that formulas speak of, and one value for all other indices.
fn table(model: &Model, function: &Function) -> Option<(BTreeMap<i128, Value>, Value)> {
    let number =
        |index: &Int| value(model, &Term::Number(Number::Integer(index.clone())))?.as_int();
    match &function.shape {
        Shape::Constant(everywhere) => Some((BTreeMap::new(), value(model, everywhere)?)),
        Shape::Free(..) | Shape::Bound(..) => {
            let mut indices = function.indices_read();
            indices.extend(indices.is_empty().then(|| Int::from_i64(0)));
            let entries = indices
                .iter()
                .map(|index| Some((number(index)?, value(model, &function.at(index))?)));
            let entries: BTreeMap<i128, Value> = entries.collect::<Option<_>>()?;
            let last = entries.last_key_value()?.1.clone();
            Some((entries, last))
        }
        Shape::Write {
            base,
            index,
            value: written,
        } => {
            let (mut entries, otherwise) = table(model, base.function())?;
            entries.insert(number(index)?, value(model, written)?);
            Some((entries, otherwise))
        }
        Shape::Choice(condition, then, otherwise) => table(
            model,
            if model.eval(condition, true)?.as_bool()? {
                then
            } else {
                otherwise
            }
            .function(),
        ),
    }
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
