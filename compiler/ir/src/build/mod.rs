//! The builder: the only way to make nodes. Each method folds what it can, so its result need not
//! have the operator that the method is named for. Operands must have the sorts that [`Op`] states.

mod arrays;
mod bits;
mod logic;
mod numbers;
#[cfg(test)]
mod tests;

use crate::value::apply;
use crate::{Graph, Interval, NodeId, Op, Sort, Value, VarId};

impl Graph {
    pub fn var(&mut self, var: VarId) -> NodeId {
        self.leaf(Op::Var(var), var)
    }

    pub fn next(&mut self, var: VarId) -> NodeId {
        self.leaf(Op::Next(var), var)
    }

    fn leaf(&mut self, op: Op, var: VarId) -> NodeId {
        let sort = self[var].sort;
        let range = if sort.element() == crate::Element::Int {
            self[var].range
        } else {
            Interval::BIT
        };
        self.intern(op, &[], sort, range)
    }

    pub fn taken(&mut self, action: u32) -> NodeId {
        self.intern(Op::Taken(action), &[], Sort::Bool, Interval::BIT)
    }

    /// The literal for a value of this sort; `None` for a function on all integers.
    pub fn literal(&mut self, value: &Value, sort: Sort) -> Option<NodeId> {
        Some(match (value, sort) {
            (Value::Bool(value), _) => (*value).into(),
            (Value::Int(value), _) => self.int(*value),
            (Value::Bits(value), Sort::Bits(width)) => self.bits(width, value.clone()),
            (Value::Array(cells), _) => {
                let cells: Option<Vec<NodeId>> = cells
                    .iter()
                    .map(|cell| self.literal(cell, sort.element().into()))
                    .collect();
                self.array(&cells?)
            }
            _ => return None,
        })
    }

    /// The node `id` with other operands.
    pub fn with_args(&mut self, id: NodeId, args: &[NodeId]) -> NodeId {
        if self[id].args[..] == *args {
            id
        } else {
            self.make(self[id].op.clone(), args)
        }
    }

    /// Applies any operator.
    pub fn make(&mut self, op: Op, args: &[NodeId]) -> NodeId {
        let all = args.iter().copied();
        match op {
            Op::Bool(value) => value.into(),
            Op::Int(value) => self.int(value),
            Op::Bits { width, value } => self.bits(width, (*value).clone()),
            Op::Var(var) => self.var(var),
            Op::Next(var) => self.next(var),
            Op::Taken(action) => self.taken(action),
            Op::Not => self.not(args[0]),
            Op::And => self.and(all),
            Op::Or => self.or(all),
            Op::Ite => self.ite(args[0], args[1], args[2]),
            Op::Eq => self.eq(args[0], args[1]),
            Op::Le => self.le(args[0], args[1]),
            Op::Add => self.add(all),
            Op::Mul => self.mul(args[0], args[1]),
            Op::Div => self.div(args[0], args[1]),
            Op::Rem => self.rem(args[0], args[1]),
            Op::Min => self.min(args[0], args[1]),
            Op::Max => self.max(args[0], args[1]),
            Op::Count => self.count(all),
            Op::Wrap(width) => self.wrap(width, args[0]),
            Op::ToBits(width) => self.to_bits(width, args[0]),
            Op::ToInt => self.to_int(args[0]),
            Op::Resize(width) => self.resize(width, args[0]),
            Op::Pack => self.pack(args),
            Op::Bit => self.bit(args[0], args[1]),
            Op::PopCount => self.pop_count(args[0]),
            Op::BitNot => self.bit_not(args[0]),
            Op::BitAnd | Op::BitOr | Op::BitXor | Op::BitAdd | Op::BitSub | Op::BitMul => {
                self.bitwise(op, args[0], args[1])
            }
            Op::Shl | Op::Shr => self.shift(op, args[0], args[1]),
            Op::Array => self.array(args),
            Op::Read => self.read(args[0], args[1]),
            Op::Write => self.write(args[0], args[1], args[2]),
            Op::Exists => self.exists(&args[..args.len() - 1], args[args.len() - 1]),
            Op::After => self.after(args[0]),
            Op::Until => self.until(args[0], args[1]),
            Op::Before => self.before(args[0]),
            Op::Since => self.since(args[0], args[1]),
        }
    }

    /// The node as given, unless its operands or its interval make it a literal.
    fn folded(&mut self, op: Op, args: &[NodeId], sort: Sort, range: Interval) -> NodeId {
        if sort == Sort::Int && range.size() == 1 {
            return self.int(range.lo);
        }
        if args.iter().all(|&arg| self.is_literal(arg)) {
            let values: Option<Vec<Value>> = args.iter().map(|&arg| self.as_value(arg)).collect();
            if let Some(literal) =
                values.and_then(|values| self.literal(&apply(&op, sort, &values)?, sort))
            {
                return literal;
            }
        }
        self.intern(op, args, sort, range)
    }

    fn formula(&mut self, op: Op, args: &[NodeId]) -> NodeId {
        self.intern(op, args, Sort::Bool, Interval::BIT)
    }

    /// The operands of `id`, if it is an `op` with `N` of them.
    pub fn operands<const N: usize>(&self, id: NodeId, op: &Op) -> Option<[NodeId; N]> {
        let node = &self[id];
        if node.op == *op {
            node.args[..].try_into().ok()
        } else {
            None
        }
    }

    /// Orders the operands of a commutative operator: a literal last, else the older first.
    fn commuted(&self, a: NodeId, b: NodeId) -> (NodeId, NodeId) {
        if (self.is_literal(a), a) <= (self.is_literal(b), b) {
            (a, b)
        } else {
            (b, a)
        }
    }
}
