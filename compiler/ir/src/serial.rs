//! The graph's serial form: its variables, and its nodes in order.
//!
//! Reading checks every node's operands and sorts, so that a malformed graph is an error and not a
//! panic. Sorts and intervals are written for readers that have no builder, and are taken as given
//! once they are consistent.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Element, Graph, Interval, NodeId, Op, Sort, Var, VarId};

#[derive(Serialize, Deserialize)]
struct SerialGraph {
    vars: Vec<Var>,
    nodes: Vec<SerialNode>,
}

#[derive(Serialize, Deserialize)]
struct SerialNode {
    op: Op,
    args: Vec<NodeId>,
    sort: Sort,
    range: Interval,
}

impl Serialize for Graph {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let nodes = (0..self.node_count() as u32).map(|id| {
            let node = &self[NodeId(id)];
            SerialNode {
                op: node.op.clone(),
                args: node.args.to_vec(),
                sort: node.sort,
                range: node.range,
            }
        });
        SerialGraph {
            vars: self.vars().to_vec(),
            nodes: nodes.collect(),
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Graph {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let SerialGraph { vars, nodes } = SerialGraph::deserialize(deserializer)?;
        let mut graph = Graph::default();
        for var in vars {
            if !is_inhabited(var.sort, var.range) {
                return Err(D::Error::custom(format!(
                    "variable `{}` can take no value",
                    var.name
                )));
            }
            graph.declare(var);
        }
        for (
            index,
            SerialNode {
                op,
                args,
                sort,
                range,
            },
        ) in nodes.into_iter().enumerate()
        {
            let well_formed = args.iter().all(|arg| arg.index() < index)
                && is_inhabited(sort, range)
                && graph.result_sort(&op, &args) == Some(sort);
            if !well_formed || graph.intern(op, &args, sort, range).index() != index {
                return Err(D::Error::custom(format!(
                    "node {index} is malformed or repeated"
                )));
            }
        }
        Ok(graph)
    }
}

fn is_inhabited(sort: Sort, range: Interval) -> bool {
    range.lo <= range.hi
        && sort.element() != Element::Bits(0)
        && !matches!(sort, Sort::Array { len: Some(0), .. })
}

impl Graph {
    /// The sort of `op` on these operands, if it can take them.
    fn result_sort(&self, op: &Op, args: &[NodeId]) -> Option<Sort> {
        use Sort::{Array, Bits, Bool, Int};
        let sorts: Vec<Sort> = args.iter().map(|&arg| self[arg].sort).collect();
        let all = |sort: Sort| sorts.iter().all(|&other| other == sort);
        let var_sort = |var: &VarId| self.vars().get(var.index()).map(|var| var.sort);
        let inside = |len: Option<u32>| {
            len.is_none_or(|len| Interval::new(0, i128::from(len) - 1).covers(self[args[1]].range))
        };
        Some(match (op, &sorts[..]) {
            (Op::Bool(_) | Op::Taken(_), []) | (Op::Not | Op::After | Op::Before, [Bool]) => Bool,
            (Op::Until | Op::Since, [Bool, Bool])
            | (Op::Le, [Int, Int])
            | (Op::Bit, [Bits(_), Int]) => Bool,
            (Op::And | Op::Or, [_, _, ..]) if all(Bool) => Bool,
            (Op::Eq, [a, b]) if a == b => Bool,
            (Op::Exists, [vars @ .., Bool])
                if args[..vars.len()]
                    .iter()
                    .all(|&var| matches!(self[var].op, Op::Var(_))) =>
            {
                Bool
            }
            (Op::Var(var) | Op::Next(var), []) => var_sort(var)?,
            (Op::Ite, [Bool, a, b]) if a == b => *a,
            (Op::Int(_), []) | (Op::Mul | Op::Div | Op::Rem | Op::Min | Op::Max, [Int, Int]) => Int,
            (Op::Wrap(0..=126), [Int])
            | (Op::ToInt, [Bits(..=126)])
            | (Op::PopCount, [Bits(_)]) => Int,
            (Op::Add, [_, _, ..]) if all(Int) => Int,
            (Op::Count, [_, ..]) if all(Bool) => Int,
            (Op::Bits { width, value }, []) if value.bits() <= u64::from(*width) => Bits(*width),
            (Op::ToBits(width), [Int])
            | (Op::Resize(width), [Bits(_)])
            | (Op::BitNot, [Bits(width)]) => Bits(*width),
            (Op::Shl | Op::Shr, [Bits(width), Int]) => Bits(*width),
            (
                Op::BitAnd | Op::BitOr | Op::BitXor | Op::BitAdd | Op::BitSub | Op::BitMul,
                [a @ Bits(_), b],
            ) if a == b => *a,
            (Op::Pack, _) if all(Bool) => Bits(sorts.len() as u32),
            (Op::Array, [first, ..]) if all(first.element().into()) => Array {
                element: first.element(),
                len: Some(sorts.len() as u32),
            },
            (Op::Read, [Array { element, len }, Int]) if inside(*len) => (*element).into(),
            (Op::Write, [array @ Array { element, len }, Int, value])
                if inside(*len) && *value == (*element).into() =>
            {
                *array
            }
            _ => return None,
        })
    }
}
