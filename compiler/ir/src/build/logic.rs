//! Connectives, equality, quantifiers and the temporal operators.

use smallvec::SmallVec;

use crate::{Graph, Mentions, NodeId, Op, Sort};

const FALSE: NodeId = NodeId::FALSE;
const TRUE: NodeId = NodeId::TRUE;

impl Graph {
    pub fn bool(&self, value: bool) -> NodeId {
        value.into()
    }

    pub fn not(&mut self, a: NodeId) -> NodeId {
        match (self.as_bool(a), self.operands(a, &Op::Not)) {
            (Some(value), _) => (!value).into(),
            (_, Some([inner])) => inner,
            _ => self.formula(Op::Not, &[a]),
        }
    }

    pub fn and(&mut self, parts: impl IntoIterator<Item = NodeId>) -> NodeId {
        self.junction(Op::And, TRUE, FALSE, parts)
    }

    pub fn or(&mut self, parts: impl IntoIterator<Item = NodeId>) -> NodeId {
        self.junction(Op::Or, FALSE, TRUE, parts)
    }

    fn junction(
        &mut self,
        op: Op,
        neutral: NodeId,
        decisive: NodeId,
        parts: impl IntoIterator<Item = NodeId>,
    ) -> NodeId {
        let mut args: SmallVec<NodeId, 8> = SmallVec::new();
        for part in parts {
            if part == decisive {
                return decisive;
            } else if part != neutral {
                args.push(part);
            }
        }
        args.sort_unstable();
        args.dedup();
        match args[..] {
            [] => return neutral,
            [only] => return only,
            [older, newer] => {
                let inner = &self[newer];
                if matches!(inner.op, Op::And | Op::Or) && inner.args.binary_search(&older).is_ok()
                {
                    return if inner.op == op { newer } else { older };
                }
            }
            _ => {}
        }
        let has_opposite = |&arg: &NodeId| {
            self.operands(arg, &Op::Not)
                .is_some_and(|[inner]| args.binary_search(&inner).is_ok())
        };
        if args.iter().any(has_opposite) {
            decisive
        } else {
            self.formula(op, &args)
        }
    }

    pub fn implies(&mut self, a: NodeId, b: NodeId) -> NodeId {
        if b == TRUE {
            return TRUE;
        }
        let not_a = self.not(a);
        self.or([not_a, b])
    }

    pub fn and_not(&mut self, a: NodeId, b: NodeId) -> NodeId {
        if a == FALSE {
            return FALSE;
        }
        let not_b = self.not(b);
        self.and([a, not_b])
    }

    pub fn ite(&mut self, condition: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        if let Some(holds) = self.as_bool(condition) {
            return if holds { then } else { otherwise };
        }
        if let Some([inner]) = self.operands(condition, &Op::Not) {
            return self.ite(inner, otherwise, then);
        }
        let branch = |id: NodeId, side: usize| match self.operands::<3>(id, &Op::Ite) {
            Some(args) if args[0] == condition => args[side],
            _ if id == condition => (side == 1).into(),
            _ => id,
        };
        match (branch(then, 1), branch(otherwise, 2)) {
            (then, otherwise) if then == otherwise => then,
            (TRUE, otherwise) => self.or([condition, otherwise]),
            (FALSE, otherwise) => self.and_not(otherwise, condition),
            (then, TRUE) => self.implies(condition, then),
            (then, FALSE) => self.and([condition, then]),
            (then, otherwise) => {
                let range = self[then].range.hull(self[otherwise].range);
                self.intern(
                    Op::Ite,
                    &[condition, then, otherwise],
                    self[then].sort,
                    range,
                )
            }
        }
    }

    /// The value of the first of one or more cases whose condition holds, or else that of the last.
    pub fn cases(&mut self, cases: &[(NodeId, NodeId)]) -> NodeId {
        let (others, last) = (&cases[..cases.len() - 1], cases[cases.len() - 1].1);
        others.iter().rfold(last, |otherwise, &(condition, value)| {
            self.ite(condition, value, otherwise)
        })
    }

    pub fn eq(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let (a, b) = self.commuted(a, b);
        if a == b || self.is_literal(a) {
            return (a == b).into();
        }
        match self[a].sort {
            Sort::Bool => self.iff(a, b),
            Sort::Int => self.equal_numbers(a, b),
            Sort::Bits(_) => self.equal_bits(a, b),
            Sort::Array { len: Some(len), .. }
                if self[a].op == Op::Array || self[b].op == Op::Array =>
            {
                let cells: Vec<NodeId> = (0..len)
                    .map(|index| {
                        let (x, y) = (self.read_at(a, index), self.read_at(b, index));
                        self.eq(x, y)
                    })
                    .collect();
                self.and(cells)
            }
            Sort::Array { .. } => {
                debug_assert_eq!(self[a].sort, self[b].sort);
                self.formula(Op::Eq, &[a, b])
            }
        }
    }

    pub fn ne(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let equal = self.eq(a, b);
        self.not(equal)
    }

    fn iff(&mut self, a: NodeId, b: NodeId) -> NodeId {
        match (b, self.operands(a, &Op::Not), self.operands(b, &Op::Not)) {
            (TRUE, ..) => a,
            (FALSE, ..) => self.not(a),
            (_, Some([inner]), _) => self.ne(inner, b),
            (_, _, Some([inner])) => self.ne(a, inner),
            _ => self.formula(Op::Eq, &[a, b]),
        }
    }

    /// `vars` are `Var` nodes of bound variables; anything else among them is dropped.
    pub fn exists(&mut self, vars: &[NodeId], body: NodeId) -> NodeId {
        let is_bound = |&var: &NodeId| {
            matches!(self[var].op, Op::Var(_)) && self.mentions(var, Mentions::BOUND)
        };
        let mut args: Vec<NodeId> = vars.iter().copied().filter(is_bound).collect();
        if args.is_empty() || !self.mentions(body, Mentions::BOUND) {
            return body;
        }
        args.push(body);
        self.formula(Op::Exists, &args)
    }

    pub fn forall(&mut self, vars: &[NodeId], body: NodeId) -> NodeId {
        let fails = self.not(body);
        let somewhere = self.exists(vars, fails);
        self.not(somewhere)
    }

    /// Whether the node has the same value at every time.
    pub fn is_rigid(&self, id: NodeId) -> bool {
        let moving =
            Mentions::STATE | Mentions::INPUT | Mentions::LABEL | Mentions::NEXT | Mentions::TAKEN;
        !self.mentions(id, moving | Mentions::FUTURE | Mentions::PAST)
    }

    pub fn after(&mut self, a: NodeId) -> NodeId {
        if self.is_rigid(a) {
            a
        } else {
            self.formula(Op::After, &[a])
        }
    }

    pub fn until(&mut self, hold: NodeId, goal: NodeId) -> NodeId {
        if self.is_rigid(goal) || hold == FALSE {
            goal
        } else {
            self.formula(Op::Until, &[hold, goal])
        }
    }

    /// False in the first state.
    pub fn before(&mut self, a: NodeId) -> NodeId {
        if a == FALSE {
            a
        } else {
            self.formula(Op::Before, &[a])
        }
    }

    pub fn since(&mut self, hold: NodeId, start: NodeId) -> NodeId {
        if self.is_rigid(start) || hold == FALSE {
            start
        } else {
            self.formula(Op::Since, &[hold, start])
        }
    }
}
