//! Nodes and variables, with the meaning of each operator.

use std::sync::Arc;

use num_bigint::BigUint;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::Interval;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NodeId(pub u32);

impl NodeId {
    pub const FALSE: NodeId = NodeId(0);
    pub const TRUE: NodeId = NodeId(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<bool> for NodeId {
    fn from(value: bool) -> Self {
        NodeId(value.into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct VarId(pub u32);

impl VarId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sort {
    Bool,
    /// A mathematical integer within the node's interval.
    Int,
    /// A bit-vector of any width from 1: a machine word, or a set.
    Bits(u32),
    /// Indexed from 0 to below `len`. Without a length it is a function on all integers.
    Array {
        element: Element,
        len: Option<u32>,
    },
}

/// What an array can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Element {
    Bool,
    Int,
    Bits(u32),
}

impl From<Element> for Sort {
    fn from(element: Element) -> Sort {
        match element {
            Element::Bool => Sort::Bool,
            Element::Int => Sort::Int,
            Element::Bits(width) => Sort::Bits(width),
        }
    }
}

impl Sort {
    /// The sort of an array's cells, or else this sort itself.
    pub fn element(self) -> Element {
        match self {
            Sort::Bool => Element::Bool,
            Sort::Int => Element::Int,
            Sort::Bits(width) => Element::Bits(width),
            Sort::Array { element, .. } => element,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// Chosen with the first state, and then fixed.
    Constant,
    State,
    /// Chosen anew in each step.
    Input,
    /// Bound by a quantifier.
    Bound,
    /// The truth of one of the problem's fixpoints in the current state.
    Label,
}

/// A variable takes only values of its sort; a number, or each number of an array, lies in `range`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Var {
    /// For people. It need not be unique, and may hold any character.
    pub name: String,
    pub sort: Sort,
    pub range: Interval,
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    Bool(bool),
    Int(i128),
    Bits {
        width: u32,
        value: Arc<BigUint>,
    },
    Var(VarId),
    /// A state variable after the step. Only in step formulas.
    Next(VarId),
    /// The step takes the action with this index. Only in step formulas.
    Taken(u32),

    Not,
    /// Two or more operands.
    And,
    /// Two or more operands.
    Or,
    /// `[condition, then, else]`, of any sort.
    Ite,
    /// Two operands of one sort.
    Eq,

    /// `a <= b`.
    Le,
    /// Two or more operands.
    Add,
    /// `a * b`. A constant factor comes second.
    Mul,
    /// Towards zero; `a / 0` is 0.
    Div,
    /// With the sign of the dividend; `a % 0` is `a`.
    Rem,
    Min,
    Max,
    /// How many of the Boolean operands hold.
    Count,
    /// The number in two's complement of this width, read as signed.
    Wrap(u32),

    /// A number modulo 2^width.
    ToBits(u32),
    /// A bit-vector of at most 126 bits, read as unsigned.
    ToInt,
    /// Cut to this width, or extended with zeros.
    Resize(u32),
    /// The Boolean operands as bits, the least significant first.
    Pack,
    /// `[bits, number]`: that bit; false if there is no such bit.
    Bit,
    /// How many bits are set.
    PopCount,
    BitNot,
    BitAnd,
    BitOr,
    BitXor,
    BitAdd,
    BitSub,
    BitMul,
    /// `[bits, number]`; 0 if the distance is negative or at least the width.
    Shl,
    /// As `Shl`, towards the low bits.
    Shr,

    /// The array of the operands. If all are constants it is a table.
    Array,
    /// `[array, index]`. The index's interval lies within the array.
    Read,
    /// `[array, index, value]`. The index's interval lies within the array.
    Write,

    /// `[variables…, body]`: the body holds for some values of these `Var` nodes.
    Exists,

    /// Temporal operators exist only inside the compiler. No problem that it hands out reaches one.
    After,
    Until,
    Before,
    Since,
}

/// The kinds of leaf and operator that occur in or below a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mentions(u16);

impl Mentions {
    pub const NOTHING: Self = Self(0);
    pub const CONSTANT: Self = Self(1);
    pub const STATE: Self = Self(1 << 1);
    pub const INPUT: Self = Self(1 << 2);
    pub const BOUND: Self = Self(1 << 3);
    pub const LABEL: Self = Self(1 << 4);
    pub const NEXT: Self = Self(1 << 5);
    pub const TAKEN: Self = Self(1 << 6);
    pub const QUANTIFIER: Self = Self(1 << 7);
    pub const FUTURE: Self = Self(1 << 8);
    pub const PAST: Self = Self(1 << 9);
    /// A number without finite bounds, or an array without a length.
    pub const UNBOUNDED: Self = Self(1 << 10);
    pub const ANYTHING: Self = Self(u16::MAX);

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl std::ops::BitOr for Mentions {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.with(other)
    }
}

impl From<Role> for Mentions {
    fn from(role: Role) -> Self {
        match role {
            Role::Constant => Self::CONSTANT,
            Role::State => Self::STATE,
            Role::Input => Self::INPUT,
            Role::Bound => Self::BOUND,
            Role::Label => Self::LABEL,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub args: SmallVec<NodeId, 4>,
    pub sort: Sort,
    /// Holds every value of a number, or of an array's numbers. Other sorts have `0..=1`.
    pub range: Interval,
    pub mentions: Mentions,
}
