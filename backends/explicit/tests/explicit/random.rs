//! Random values and terms.

use invar_ir::{Element, Graph, Interval, NodeId, Op, Role, Sort, Value, Var, VarId};
use num_bigint::BigUint;

pub struct Random {
    rng: fastrand::Rng,
    pub graph: Graph,
    /// What new terms are made from.
    pub pool: Vec<NodeId>,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: fastrand::Rng::with_seed(seed),
            graph: Graph::default(),
            pool: Vec::new(),
        }
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.rng.usize(0..count)
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn declare(&mut self, role: Role, sort: Sort, range: Interval) -> VarId {
        self.graph.declare(Var {
            name: format!("v{}", self.graph.vars().len()),
            sort,
            range,
            role,
        })
    }

    pub fn expose(&mut self, var: VarId) {
        self.pool.push(self.graph.var(var));
    }

    pub fn value(&mut self, sort: Sort, range: Interval) -> Value {
        match sort {
            Sort::Bool => Value::Bool(self.rng.bool()),
            Sort::Int => {
                let any = self.rng.i128(range.lo..=range.hi);
                Value::Int(self.one_of(&[
                    any,
                    any,
                    any,
                    range.lo,
                    range.hi,
                    any.rem_euclid(70).clamp(range.lo, range.hi),
                ]))
            }
            Sort::Bits(width) => {
                let density = self.one_of(&[0.0, 0.1, 0.5, 0.5, 0.9, 1.0]);
                Value::Bits((0..width).fold(BigUint::ZERO, |bits, _| {
                    bits * 2u8 + u8::from(self.rng.f64() < density)
                }))
            }
            Sort::Array { element, len } => Value::Array(
                (0..len.unwrap())
                    .map(|_| self.value(element.into(), range))
                    .collect(),
            ),
        }
    }

    pub fn literal(&mut self, sort: Sort, range: Interval) -> NodeId {
        let value = self.value(sort, range);
        self.graph.literal(&value, sort).unwrap()
    }

    fn matching(&mut self, wanted: impl Fn(Sort) -> bool) -> Option<NodeId> {
        let found: Vec<NodeId> = self
            .pool
            .iter()
            .copied()
            .filter(|&id| wanted(self.graph[id].sort))
            .collect();
        (!found.is_empty()).then(|| self.one_of(&found))
    }

    pub fn term(&mut self, sort: Sort) -> NodeId {
        let is_literal = sort != Sort::Bool && self.below(5) == 0;
        self.matching(|other| other == sort)
            .filter(|_| !is_literal)
            .unwrap_or_else(|| self.literal(sort, Interval::new(-2, 5)))
    }

    /// A term that a variable can take.
    pub fn fitting(&mut self, var: VarId) -> NodeId {
        let Var { sort, range, .. } = self.graph[var];
        let term = self.term(sort);
        match sort {
            Sort::Int => self.graph.clamp(term, range),
            Sort::Array {
                element: Element::Int,
                ..
            } if !range.covers(self.graph[term].range) => {
                let (array, index, value) = (
                    self.graph.var(var),
                    self.term(Sort::Int),
                    self.term(Sort::Int),
                );
                let value = self.graph.clamp(value, range);
                self.graph.write(array, index, value)
            }
            _ => term,
        }
    }

    pub fn grow(&mut self, terms: usize) {
        for _ in 0..terms {
            let small = |graph: &Graph, id: NodeId| Interval::signed(120).covers(graph[id].range);
            if let Some(term) = self
                .compound()
                .filter(|&id| small(&self.graph, id) && !self.graph.is_literal(id))
            {
                self.pool.push(term);
            }
        }
    }

    fn several(&mut self, sort: Sort, count: usize) -> Vec<NodeId> {
        (0..count).map(|_| self.term(sort)).collect()
    }

    fn compound(&mut self) -> Option<NodeId> {
        let model = self.matching(|_| true)?;
        let sort = self.graph[model].sort;
        let (other, formula, number) =
            (self.term(sort), self.term(Sort::Bool), self.term(Sort::Int));
        let (count, width) = (2 + self.below(4), self.one_of(&[2, 7, 64, 70, 150]));
        let (op, args) = match (sort, self.below(16)) {
            (_, 0..=2) => (Op::Eq, vec![model, other]),
            (_, 3) => (Op::Ite, vec![formula, model, other]),
            (Sort::Array { .. }, 4..=9) => (Op::Read, vec![model, number]),
            (Sort::Array { element, .. }, _) => {
                (Op::Write, vec![model, number, self.term(element.into())])
            }
            (_, 4) => {
                let length = self.one_of(&[2, 5, 12]);
                let is_table = self.below(2) == 0;
                let cells: Vec<NodeId> = (0..length)
                    .map(|_| {
                        if is_table {
                            self.literal(sort, Interval::new(-1, 9))
                        } else {
                            self.term(sort)
                        }
                    })
                    .collect();
                (Op::Read, vec![self.graph.array(&cells), number])
            }
            (Sort::Bool, 5..=7) => (Op::Not, vec![model]),
            (Sort::Bool, 8..=10) => (Op::And, self.several(sort, count)),
            (Sort::Bool, 11..=13) => (Op::Or, self.several(sort, count)),
            (Sort::Bool, 14) => (Op::Count, self.several(sort, count)),
            (Sort::Bool, _) => (Op::Pack, self.several(sort, width as usize)),
            (Sort::Int, 5..=7) => (Op::Le, vec![model, other]),
            (Sort::Int, 8..=9) => (Op::Add, vec![model, other]),
            (Sort::Int, 10) => (Op::Mul, vec![model, other]),
            (Sort::Int, 11..=12)
                if [model, other].iter().all(|&id| {
                    Interval::new(-i128::from(u64::MAX), u64::MAX.into())
                        .covers(self.graph[id].range)
                }) =>
            {
                (
                    [Op::Div, Op::Rem][self.below(2)].clone(),
                    vec![model, other],
                )
            }
            (Sort::Int, 13) => (
                [Op::Min, Op::Max][self.below(2)].clone(),
                vec![model, other],
            ),
            (Sort::Int, 14) => (Op::Wrap(width.min(100)), vec![model]),
            (Sort::Int, _) => (Op::ToBits(width), vec![model]),
            (Sort::Bits(_), 5..=6) => (Op::Bit, vec![model, number]),
            (Sort::Bits(_), 7..=8) => (
                [Op::Shl, Op::Shr][self.below(2)].clone(),
                vec![model, number],
            ),
            (Sort::Bits(own), 9) if own <= 100 => (Op::ToInt, vec![model]),
            (Sort::Bits(_), 9..=11) => (
                [Op::PopCount, Op::BitNot, Op::Resize(width)][self.below(3)].clone(),
                vec![model],
            ),
            (Sort::Bits(_), _) => (
                [
                    Op::BitAnd,
                    Op::BitOr,
                    Op::BitAnd,
                    Op::BitOr,
                    Op::BitXor,
                    Op::BitAdd,
                    Op::BitSub,
                    Op::BitMul,
                ][self.below(8)]
                .clone(),
                vec![model, other],
            ),
        };
        Some(self.graph.make(op, &args))
    }
}
