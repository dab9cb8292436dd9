//! Exact integers. Sums are kept as a sorted list of scaled terms with the constant last.

use smallvec::SmallVec;

use crate::{Graph, Interval, NodeId, Op, Sort};

/// A sum with more terms than this stays whole inside another, so that chains take linear time.
const FLATTENED_TERMS: usize = 4;

impl Graph {
    pub fn int(&mut self, value: i128) -> NodeId {
        self.intern(Op::Int(value), &[], Sort::Int, Interval::point(value))
    }

    fn number(&mut self, op: Op, args: &[NodeId], range: Interval) -> NodeId {
        self.folded(op, args, Sort::Int, range)
    }

    pub fn add(&mut self, terms: impl IntoIterator<Item = NodeId>) -> NodeId {
        let given: SmallVec<NodeId, 8> = terms.into_iter().collect();
        let args = self.normal_terms(&given).unwrap_or(given);
        match args[..] {
            [] => self.int(0),
            [only] => only,
            _ => {
                let range = args
                    .iter()
                    .fold(Interval::point(0), |sum, &arg| sum.plus(self[arg].range));
                self.number(Op::Add, &args, range)
            }
        }
    }

    /// `None` if a coefficient overflows.
    fn normal_terms(&mut self, given: &[NodeId]) -> Option<SmallVec<NodeId, 8>> {
        let mut scaled: SmallVec<(NodeId, i128), 8> = SmallVec::new();
        let mut offset = 0i128;
        for term in given {
            let node = &self[*term];
            let flatten = node.op == Op::Add && node.args.len() <= FLATTENED_TERMS;
            for &part in if flatten {
                &node.args[..]
            } else {
                std::slice::from_ref(term)
            } {
                match self.as_int(part) {
                    Some(value) => offset = offset.checked_add(value)?,
                    None => scaled.push(self.split_factor(part)),
                }
            }
        }
        scaled.sort_unstable();
        let mut args = SmallVec::new();
        for like in scaled.chunk_by(|a, b| a.0 == b.0) {
            let factor = like
                .iter()
                .try_fold(0i128, |sum, term| sum.checked_add(term.1))?;
            if factor != 0 {
                args.push(self.scale(like[0].0, factor));
            }
        }
        if offset != 0 {
            args.push(self.int(offset));
        }
        Some(args)
    }

    fn split_factor(&self, id: NodeId) -> (NodeId, i128) {
        self.operands(id, &Op::Mul)
            .and_then(|[base, factor]| Some((base, self.as_int(factor)?)))
            .unwrap_or((id, 1))
    }

    /// `x + c` as `x` and `c`, where `c` is small enough to negate and add freely.
    fn split_offset(&mut self, id: NodeId) -> (NodeId, i128) {
        let node = &self[id];
        let is_short_sum = node.op == Op::Add && node.args.len() <= FLATTENED_TERMS;
        let offset = node
            .args
            .last()
            .filter(|_| is_short_sum)
            .and_then(|&last| self.as_int(last));
        match offset.filter(|&offset| i64::try_from(offset).is_ok()) {
            Some(offset) => (self.offset(id, -offset), offset),
            None => (id, 0),
        }
    }

    /// `-id`, if `id` is a short sum whose first term is negative: so `a - b` and `b - a` are compared as one.
    fn negated_if_backwards(&mut self, id: NodeId) -> Option<NodeId> {
        let node = &self[id];
        let first = if node.op == Op::Add && node.args.len() <= FLATTENED_TERMS {
            node.args[0]
        } else {
            id
        };
        (self.split_factor(first).1 < 0 && node.range.is_bounded()).then(|| self.scale(id, -1))
    }

    /// `a + offset`.
    pub fn offset(&mut self, a: NodeId, offset: i128) -> NodeId {
        if offset == 0 {
            return a;
        }
        let offset = self.int(offset);
        self.add([a, offset])
    }

    /// `a * factor`.
    pub fn scale(&mut self, a: NodeId, factor: i128) -> NodeId {
        let factor = self.int(factor);
        self.mul(a, factor)
    }

    pub fn sub(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let negated = self.scale(b, -1);
        self.add([a, negated])
    }

    pub fn mul(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let (a, b) = self.commuted(a, b);
        if let Some(factor) = self.as_int(b) {
            let (base, inner) = self.split_factor(a);
            if factor == 1 {
                return a;
            } else if let Some(product) = factor.checked_mul(inner).filter(|_| base != a) {
                return self.scale(base, product);
            } else if self[a].op == Op::Add
                && self[a].args.len() <= FLATTENED_TERMS
                && self[a].range.times(self[b].range).is_bounded()
            {
                let terms: Vec<NodeId> = self[a]
                    .args
                    .clone()
                    .into_iter()
                    .map(|term| self.mul(term, b))
                    .collect();
                return self.add(terms);
            }
        }
        self.number(Op::Mul, &[a, b], self[a].range.times(self[b].range))
    }

    pub fn div(&mut self, a: NodeId, b: NodeId) -> NodeId {
        match self.as_int(b) {
            Some(0) => b,
            Some(1) => a,
            _ => self.number(Op::Div, &[a, b], self[a].range.divided_by(self[b].range)),
        }
    }

    pub fn rem(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let (dividend, divisor) = (self[a].range, self[b].range);
        if self.as_int(b) == Some(0) || (dividend.lo >= 0 && dividend.hi < divisor.lo) {
            return a;
        }
        self.number(Op::Rem, &[a, b], dividend.modulo(divisor))
    }

    pub fn min(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let (a, b) = self.commuted(a, b);
        let (x, y) = (self[a].range, self[b].range);
        match () {
            _ if a == b || x.hi <= y.lo => a,
            _ if y.hi <= x.lo => b,
            _ => self.number(
                Op::Min,
                &[a, b],
                Interval::new(x.lo.min(y.lo), x.hi.min(y.hi)),
            ),
        }
    }

    pub fn max(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let (a, b) = self.commuted(a, b);
        let (x, y) = (self[a].range, self[b].range);
        match () {
            _ if a == b || y.hi <= x.lo => a,
            _ if x.hi <= y.lo => b,
            _ => self.number(
                Op::Max,
                &[a, b],
                Interval::new(x.lo.max(y.lo), x.hi.max(y.hi)),
            ),
        }
    }

    pub fn abs(&mut self, a: NodeId) -> NodeId {
        let (negated, zero) = (self.scale(a, -1), self.int(0));
        let larger = self.max(a, negated);
        self.max(larger, zero)
    }

    /// The nearest number to `a` within `range`.
    pub fn clamp(&mut self, mut a: NodeId, range: Interval) -> NodeId {
        if self[a].range.lo < range.lo {
            let lo = self.int(range.lo);
            a = self.max(a, lo);
        }
        if self[a].range.hi > range.hi {
            let hi = self.int(range.hi);
            a = self.min(a, hi);
        }
        a
    }

    /// Whether `a` lies within `range`.
    pub fn within(&mut self, a: NodeId, range: Interval) -> NodeId {
        let mut tests = [NodeId::TRUE; 2];
        if self[a].range.lo < range.lo {
            let lo = self.int(range.lo);
            tests[0] = self.le(lo, a);
        }
        if self[a].range.hi > range.hi {
            let hi = self.int(range.hi);
            tests[1] = self.le(a, hi);
        }
        self.and(tests)
    }

    pub fn count(&mut self, formulas: impl IntoIterator<Item = NodeId>) -> NodeId {
        let mut open: Vec<NodeId> = formulas
            .into_iter()
            .filter(|&formula| formula != NodeId::FALSE)
            .collect();
        let possible = open.len();
        open.retain(|&formula| formula != NodeId::TRUE);
        open.sort_unstable();
        let counted = self.number(Op::Count, &open, Interval::new(0, open.len() as i128));
        self.offset(counted, (possible - open.len()) as i128)
    }

    pub fn at_most_one(&mut self, formulas: impl IntoIterator<Item = NodeId>) -> NodeId {
        let (count, one) = (self.count(formulas), self.int(1));
        self.le(count, one)
    }

    pub fn wrap(&mut self, width: u32, a: NodeId) -> NodeId {
        let range = Interval::signed(width);
        if range.covers(self[a].range) {
            a
        } else {
            self.number(Op::Wrap(width), &[a], range)
        }
    }

    pub fn lt(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let reversed = self.le(b, a);
        self.not(reversed)
    }

    pub fn le(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let (x, y) = (self[a].range, self[b].range);
        if x.hi <= y.lo || y.hi < x.lo {
            return (x.hi <= y.lo).into();
        }
        let ((left, left_offset), (right, right_offset)) =
            (self.split_offset(a), self.split_offset(b));
        if left == right {
            return (left_offset <= right_offset).into();
        }
        if self.is_literal(a) {
            // `c <= x` is `not (x <= c - 1)`, so that a bound has one spelling.
            let below = self.offset(a, -1);
            let smaller = self.le(b, below);
            return self.not(smaller);
        }
        if left_offset != 0 {
            let moved = self.offset(b, -left_offset);
            return self.le(left, moved);
        }
        if let Some(bound) = self.as_int(b) {
            if let Some(negated) = self.negated_if_backwards(a) {
                let least = self.int(-bound);
                return self.le(least, negated);
            } else if let Some(parts) = self
                .operands::<2>(a, &Op::Max)
                .or(self.operands(a, &Op::Min))
                .filter(|parts| self.is_shallow(parts))
            {
                let tests = parts.map(|part| self.le(part, b));
                return if self[a].op == Op::Max {
                    self.and(tests)
                } else {
                    self.or(tests)
                };
            } else if let Some(tabled) = self.map_table(a, |graph, entry| graph.le(entry, b)) {
                return tabled;
            } else if let Some(split) = self.map_choice(a, |graph, branch| graph.le(branch, b)) {
                return split;
            } else if bound == 0 && matches!(self[a].op, Op::Count | Op::PopCount) {
                return self.eq(a, b);
            }
        }
        self.formula(Op::Le, &[a, b])
    }

    /// Whether a test can be pushed through these operands of a `Min` or `Max` without multiplying.
    fn is_shallow(&self, operands: &[NodeId]) -> bool {
        let is_extreme = |id: &NodeId| matches!(self[*id].op, Op::Min | Op::Max);
        let inner = operands
            .iter()
            .filter(|id| is_extreme(id))
            .flat_map(|&id| &self[id].args);
        !inner
            .filter(|id| is_extreme(id))
            .flat_map(|&id| &self[id].args)
            .any(is_extreme)
    }

    /// `a == value`.
    pub fn is(&mut self, a: NodeId, value: i128) -> NodeId {
        if !self[a].range.contains(value) {
            return NodeId::FALSE;
        }
        let value = self.int(value);
        self.eq(a, value)
    }

    pub(super) fn equal_numbers(&mut self, a: NodeId, b: NodeId) -> NodeId {
        if self[a].range.intersection(self[b].range).is_none() {
            return NodeId::FALSE;
        }
        let ((left, left_offset), (right, right_offset)) =
            (self.split_offset(a), self.split_offset(b));
        if left == right {
            return (left_offset == right_offset).into();
        }
        let Some(value) = self.as_int(b) else {
            if let (Some([x]), Some([y])) =
                (self.operands(a, &Op::ToInt), self.operands(b, &Op::ToInt))
                && self.width(x) == self.width(y)
            {
                return self.eq(x, y);
            } else if left_offset == 0 && right_offset == 0 {
                return self.formula(Op::Eq, &[a, b]);
            } else if left_offset == right_offset {
                return self.eq(left, right);
            }
            let (older, newer, gap) = match left < right {
                true => (left, right, right_offset - left_offset),
                false => (right, left, left_offset - right_offset),
            };
            let moved = self.offset(newer, gap);
            return self.formula(Op::Eq, &[older, moved]);
        };
        if left_offset != 0 {
            let moved = self.offset(b, -left_offset);
            return self.eq(left, moved);
        }
        if let Some(negated) = self.negated_if_backwards(a) {
            return self.is(negated, -value);
        } else if let Some(tabled) = self.map_table(a, |graph, entry| graph.eq(entry, b)) {
            return tabled;
        } else if let Some(split) = self.map_choice(a, |graph, branch| graph.eq(branch, b)) {
            return split;
        } else if let Some(compared) = self.equal_difference(a, value) {
            return compared;
        }
        match self[a].op {
            Op::Count if value == 0 => {
                let any = self.or(self[a].args.clone());
                self.not(any)
            }
            Op::Count if value == self[a].range.hi => self.and(self[a].args.clone()),
            Op::PopCount if value == 0 => self.is_zero(self[a].args[0]),
            Op::Max
                if self.operands(a, &Op::Max).is_some_and(|[_, floor]| {
                    self.as_int(floor).is_some_and(|floor| floor < value)
                }) =>
            {
                self.eq(self[a].args[0], b)
            }
            Op::Min
                if self.operands(a, &Op::Min).is_some_and(|[_, ceiling]| {
                    self.as_int(ceiling).is_some_and(|ceiling| ceiling > value)
                }) =>
            {
                self.eq(self[a].args[0], b)
            }
            Op::ToInt => {
                let word = self[a].args[0];
                let wanted = self.to_bits(self.width(word), b);
                self.eq(word, wanted)
            }
            _ => self.formula(Op::Eq, &[a, b]),
        }
    }

    /// `x - y = value` and `abs(x - y) = value` as tests of `x` against `y`, so that wide numbers
    /// that are only compared need no subtraction.
    fn equal_difference(&mut self, id: NodeId, value: i128) -> Option<NodeId> {
        const NARROW: u128 = 32;
        let is_wide =
            |id: NodeId| (NARROW + 1..u128::from(u32::MAX)).contains(&self[id].range.size());
        let is_difference = |id: NodeId| {
            self.operands(id, &Op::Add).is_some_and(|[x, y]| {
                self.split_factor(x).1.checked_mul(self.split_factor(y).1) == Some(-1)
            })
        };
        if let Some([x, y]) = self.operands(id, &Op::Max) {
            (value >= 0 && is_wide(x) && is_difference(x) && self.scale(x, -1) == y)
                .then_some(())?;
            let either = [self.is(x, value), self.is(y, value)];
            return Some(self.or(either));
        }
        let [x, y] = self
            .operands(id, &Op::Add)
            .filter(|_| is_wide(id) && is_difference(id))?;
        let negated = self.scale(y, -1);
        let moved = self.offset(negated, value);
        Some(self.eq(x, moved))
    }

    /// Applies `map` to both branches of an if-then-else that has a literal branch.
    fn map_choice(
        &mut self,
        id: NodeId,
        mut map: impl FnMut(&mut Self, NodeId) -> NodeId,
    ) -> Option<NodeId> {
        const LONGEST_CHAIN: usize = 64;
        let open_branch = |&id: &NodeId| {
            let [_, then, otherwise] = self.operands(id, &Op::Ite)?;
            [(then, otherwise), (otherwise, then)]
                .into_iter()
                .find(|pair| self.is_literal(pair.0))
                .map(|pair| pair.1)
        };
        let chain = std::iter::successors(open_branch(&id), open_branch)
            .take(LONGEST_CHAIN)
            .count();
        let [condition, then, otherwise] = self
            .operands(id, &Op::Ite)
            .filter(|_| (1..LONGEST_CHAIN).contains(&chain))?;
        let (then, otherwise) = (map(self, then), map(self, otherwise));
        Some(self.ite(condition, then, otherwise))
    }
}
