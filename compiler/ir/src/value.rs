//! Concrete values, and what each operator computes on them.

use std::collections::BTreeMap;

use num_bigint::{BigInt, BigUint};
use num_traits::{One, ToPrimitive, Zero};
use serde::{Deserialize, Serialize};

use crate::{Interval, Op, Sort, Var, VarId};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Value {
    Bool(bool),
    Int(i128),
    Bits(BigUint),
    Array(Vec<Value>),
    /// An array without a length: the listed entries, and `otherwise` at every other index.
    Function {
        entries: Vec<(i128, Value)>,
        otherwise: Box<Value>,
    },
}

pub type Assignment = BTreeMap<VarId, Value>;

impl Value {
    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(value) = self {
            Some(*value)
        } else {
            None
        }
    }

    pub fn as_int(&self) -> Option<i128> {
        if let Value::Int(value) = self {
            Some(*value)
        } else {
            None
        }
    }

    pub fn as_bits(&self) -> Option<&BigUint> {
        if let Value::Bits(value) = self {
            Some(value)
        } else {
            None
        }
    }

    /// The cell of an array.
    pub fn at(&self, index: i128) -> Option<&Value> {
        match self {
            Value::Array(cells) => cells.get(usize::try_from(index).ok()?),
            Value::Function { entries, otherwise } => Some(
                entries
                    .iter()
                    .find(|entry| entry.0 == index)
                    .map_or(otherwise, |entry| &entry.1),
            ),
            _ => None,
        }
    }

    /// A value that `var` can take: the nearest to zero.
    pub fn default_for(var: &Var) -> Value {
        Self::nearest_zero(var.sort, var.range)
    }

    fn nearest_zero(sort: Sort, range: Interval) -> Value {
        match sort {
            Sort::Bool => Value::Bool(false),
            Sort::Int => Value::Int(0.clamp(range.lo, range.hi)),
            Sort::Bits(_) => Value::Bits(BigUint::ZERO),
            Sort::Array { element, len } => {
                let cell = Self::nearest_zero(element.into(), range);
                match len {
                    Some(len) => Value::Array(vec![cell; len as usize]),
                    None => Value::Function {
                        entries: Vec::new(),
                        otherwise: Box::new(cell),
                    },
                }
            }
        }
    }

    /// Whether a variable of this sort and range can take the value.
    pub fn fits(&self, sort: Sort, range: Interval) -> bool {
        let cell_fits = |cell: &Value| cell.fits(sort.element().into(), range);
        match (self, sort) {
            (Value::Bool(_), Sort::Bool) => true,
            (Value::Int(value), Sort::Int) => range.contains(*value),
            (Value::Bits(value), Sort::Bits(width)) => value.bits() <= width.into(),
            (Value::Array(cells), Sort::Array { len: Some(len), .. }) => {
                cells.len() == len as usize && cells.iter().all(cell_fits)
            }
            (Value::Function { entries, otherwise }, Sort::Array { len: None, .. }) => {
                cell_fits(otherwise) && entries.iter().all(|entry| cell_fits(&entry.1))
            }
            _ => false,
        }
    }
}

pub(crate) fn all_ones(width: u32) -> BigUint {
    (BigUint::one() << width) - 1u8
}

/// The result of `op`, whose node has `sort`. `None` if the operator is a leaf, a quantifier or
/// temporal, or if a number leaves `i128`.
pub(crate) fn apply(op: &Op, sort: Sort, args: &[Value]) -> Option<Value> {
    let int = |i: usize| args[i].as_int();
    let bits = |i: usize| args[i].as_bits();
    let width = if let Sort::Bits(width) = sort {
        width
    } else {
        0
    };
    let word = |value: BigUint| Value::Bits(value & all_ones(width));
    let distance = || {
        Some(
            u32::try_from(int(1)?)
                .ok()
                .filter(|&distance| distance < width),
        )
    };
    let number = |value: Option<i128>| {
        value
            .filter(|&v| Interval::point(v).is_bounded())
            .map(Value::Int)
    };
    let holding = || args.iter().map(|arg| *arg == Value::Bool(true));
    Some(match op {
        Op::Bool(value) => Value::Bool(*value),
        Op::Int(value) => Value::Int(*value),
        Op::Bits { value, .. } => Value::Bits((**value).clone()),
        Op::Not => Value::Bool(!args[0].as_bool()?),
        Op::And => Value::Bool(holding().all(|holds| holds)),
        Op::Or => Value::Bool(holding().any(|holds| holds)),
        Op::Ite => args[if args[0].as_bool()? { 1 } else { 2 }].clone(),
        Op::Eq => Value::Bool(equal(&args[0], &args[1])),
        Op::Le => Value::Bool(int(0)? <= int(1)?),
        Op::Add => number(
            args.iter()
                .try_fold(0i128, |sum, arg| sum.checked_add(arg.as_int()?)),
        )?,
        Op::Mul => number(int(0)?.checked_mul(int(1)?))?,
        Op::Div => Value::Int(int(0)?.checked_div(int(1)?).unwrap_or(0)),
        Op::Rem => Value::Int(int(0)?.checked_rem(int(1)?).unwrap_or(int(0)?)),
        Op::Min => Value::Int(int(0)?.min(int(1)?)),
        Op::Max => Value::Int(int(0)?.max(int(1)?)),
        Op::Count => Value::Int(holding().filter(|&holds| holds).count() as i128),
        Op::Wrap(0) => Value::Int(0),
        Op::Wrap(width) => Value::Int(int(0)? << (128 - width) >> (128 - width)),
        Op::ToBits(_) => {
            Value::Bits((BigInt::from(int(0)?) & BigInt::from(all_ones(width))).to_biguint()?)
        }
        Op::ToInt => Value::Int(bits(0)?.to_i128()?),
        Op::Resize(_) => word(bits(0)?.clone()),
        Op::Pack => {
            let mut packed = BigUint::zero();
            (0..)
                .zip(holding())
                .for_each(|(bit, holds)| packed.set_bit(bit, holds));
            Value::Bits(packed)
        }
        Op::Bit => {
            let value = bits(0)?;
            Value::Bool(u64::try_from(int(1)?).is_ok_and(|bit| value.bit(bit)))
        }
        Op::PopCount => Value::Int(bits(0)?.count_ones().into()),
        Op::BitNot => Value::Bits(bits(0)? ^ all_ones(width)),
        Op::BitAnd => Value::Bits(bits(0)? & bits(1)?),
        Op::BitOr => Value::Bits(bits(0)? | bits(1)?),
        Op::BitXor => Value::Bits(bits(0)? ^ bits(1)?),
        Op::BitAdd => word(bits(0)? + bits(1)?),
        Op::BitSub => word(bits(0)? + (bits(1)? ^ all_ones(width)) + 1u8),
        Op::BitMul => word(bits(0)? * bits(1)?),
        Op::Shl => word(bits(0)? << distance()?.unwrap_or(width)),
        Op::Shr => word(bits(0)? >> distance()?.unwrap_or(width)),
        Op::Array => Value::Array(args.to_vec()),
        Op::Read => args[0].at(int(1)?)?.clone(),
        Op::Write => written(args[0].clone(), int(1)?, args[2].clone())?,
        Op::Var(_)
        | Op::Next(_)
        | Op::Taken(_)
        | Op::Exists
        | Op::After
        | Op::Until
        | Op::Before
        | Op::Since => return None,
    })
}

fn equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (
            Value::Function {
                entries: left,
                otherwise: x,
            },
            Value::Function {
                entries: right,
                otherwise: y,
            },
        ) => {
            x == y
                && left
                    .iter()
                    .chain(right)
                    .all(|(index, _)| a.at(*index) == b.at(*index))
        }
        _ => a == b,
    }
}

fn written(mut array: Value, index: i128, value: Value) -> Option<Value> {
    match &mut array {
        Value::Array(cells) => *cells.get_mut(usize::try_from(index).ok()?)? = value,
        Value::Function { entries, .. } => {
            entries.retain(|entry| entry.0 != index);
            entries.push((index, value));
        }
        _ => return None,
    }
    Some(array)
}
