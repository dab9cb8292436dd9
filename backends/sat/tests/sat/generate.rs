//! Seeded random terms and systems.

use fastrand::Rng;
use invar_ir::*;

pub struct Generator {
    pub rng: Rng,
    pub problem: Problem,
    /// What terms may read.
    pub leaves: Vec<NodeId>,
    /// How far from 0 a literal number may be.
    pub spread: i128,
    pub quantifiers: bool,
}

pub const WORD: Sort = Sort::Bits(5);

pub fn constraint(formula: NodeId) -> Constraint {
    Constraint {
        formula,
        origin: Origin(0),
    }
}

impl Generator {
    pub fn new(seed: u64, spread: i128) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            problem: Problem::default(),
            leaves: Vec::new(),
            spread,
            quantifiers: false,
        }
    }

    pub fn declare(&mut self, role: Role, sort: Sort, lo: i128, hi: i128) -> VarId {
        let var = self.problem.graph.declare(Var {
            name: "v".into(),
            sort,
            range: Interval::new(lo, hi),
            role,
        });
        self.leaves.push(self.problem.graph.var(var));
        match role {
            Role::Constant => self.problem.constants.push(var),
            Role::State => self.problem.state.push(var),
            _ => {}
        }
        var
    }

    fn leaf(&mut self, fits: impl Fn(Sort) -> bool) -> Option<NodeId> {
        let fitting: Vec<NodeId> = self
            .leaves
            .iter()
            .copied()
            .filter(|&leaf| fits(self.problem.graph[leaf].sort))
            .collect();
        self.rng.choice(fitting)
    }

    fn apply(
        &mut self,
        ops: &[Op],
        operands: &[fn(&mut Self, u32) -> NodeId],
        depth: u32,
    ) -> NodeId {
        let args: Vec<NodeId> = operands
            .iter()
            .map(|operand| operand(self, depth - 1))
            .collect();
        let op = ops[self.rng.usize(..ops.len())].clone();
        self.problem.graph.make(op, &args)
    }

    pub fn formula(&mut self, depth: u32) -> NodeId {
        let (formula, number, word) = (Self::formula as _, Self::number as _, Self::word as _);
        if depth == 0 {
            return match self
                .leaf(|sort| sort == Sort::Bool)
                .filter(|_| self.rng.u8(..3) == 0)
            {
                Some(leaf) => leaf,
                None => self.apply(&[Op::Eq, Op::Le], &[number, number], 1),
            };
        }
        match self.rng.u8(..12) {
            0 => self.apply(&[Op::Not], &[formula], depth),
            1..=3 => self.apply(&[Op::And, Op::Or, Op::Eq], &[formula, formula], depth),
            4 => self.apply(
                &[Op::And, Op::Or, Op::Ite],
                &[formula, formula, formula],
                depth,
            ),
            5 => self.apply(&[Op::Bit], &[word, number], depth),
            6 => self.apply(&[Op::Eq], &[word, word], depth),
            7 | 8 if self.quantifiers => self.quantifier(depth),
            _ => self.apply(&[Op::Eq, Op::Le], &[number, number], depth),
        }
    }

    fn quantifier(&mut self, depth: u32) -> NodeId {
        let sort = if self.rng.bool() {
            Sort::Int
        } else {
            Sort::Bool
        };
        let var = self.declare(Role::Bound, sort, 0, if sort == Sort::Int { 2 } else { 1 });
        let (body, var) = (self.formula(depth - 1), self.problem.graph.var(var));
        self.leaves.pop();
        if self.rng.bool() {
            self.problem.graph.exists(&[var], body)
        } else {
            self.problem.graph.forall(&[var], body)
        }
    }

    pub fn number(&mut self, depth: u32) -> NodeId {
        let (formula, number, word) = (Self::formula as _, Self::number as _, Self::word as _);
        if depth == 0 || self.rng.u8(..5) == 0 {
            let literal = self
                .problem
                .graph
                .int(self.rng.i128(-self.spread / 2..=self.spread));
            return self
                .leaf(|sort| sort == Sort::Int)
                .filter(|_| self.rng.u8(..3) > 0)
                .unwrap_or(literal);
        }
        let width = self.rng.u32(..7);
        match self.rng.u8(..11) {
            0..=3 => self.apply(
                &[Op::Add, Op::Mul, Op::Div, Op::Rem, Op::Min, Op::Max],
                &[number, number],
                depth,
            ),
            4 => self.apply(&[Op::Add], &[number, number, number], depth),
            5 => self.apply(&[Op::Ite], &[formula, number, number], depth),
            6 => self.apply(&[Op::Wrap(width)], &[number], depth),
            7 => self.apply(&[Op::Count], &vec![formula; 2 * width as usize + 1], 1),
            8 => self.apply(&[Op::ToInt, Op::PopCount], &[word], depth),
            _ => self.apply(&[Op::Read], &[Self::array, number], depth),
        }
    }

    pub fn array(&mut self, depth: u32) -> NodeId {
        let number = Self::number as _;
        match self.leaf(|sort| matches!(sort, Sort::Array { .. })) {
            _ if depth > 0 && self.rng.bool() => {
                self.apply(&[Op::Write], &[Self::array, number, number], depth)
            }
            Some(leaf) if self.rng.bool() => leaf,
            _ => self.apply(&[Op::Array], &[number; 4], 1),
        }
    }

    pub fn word(&mut self, depth: u32) -> NodeId {
        let (formula, number, word) = (Self::formula as _, Self::number as _, Self::word as _);
        if depth == 0 {
            let literal = self.problem.graph.bits(5, self.rng.u8(..));
            return self
                .leaf(|sort| sort == WORD)
                .filter(|_| self.rng.u8(..3) > 0)
                .unwrap_or(literal);
        }
        match self.rng.u8(..8) {
            0 => self.apply(&[Op::BitNot], &[word], depth),
            1 => self.apply(&[Op::ToBits(5)], &[number], depth),
            2 => self.apply(&[Op::Shl, Op::Shr], &[word, number], depth),
            3 => self.apply(&[Op::Pack], &[formula; 5], 1),
            4 => self.apply(&[Op::Ite], &[formula, word, word], depth),
            _ => self.apply(
                &[
                    Op::BitAnd,
                    Op::BitOr,
                    Op::BitXor,
                    Op::BitAdd,
                    Op::BitSub,
                    Op::BitMul,
                ],
                &[word, word],
                depth,
            ),
        }
    }

    pub fn value(&mut self, sort: Sort, range: Interval) -> Value {
        match sort {
            Sort::Bool => Value::Bool(self.rng.bool()),
            Sort::Int => Value::Int(self.rng.i128(range.lo..=range.hi)),
            Sort::Bits(width) => Value::Bits(self.rng.u64(..1 << width).into()),
            Sort::Array { element, len } => Value::Array(
                (0..len.unwrap())
                    .map(|_| self.value(element.into(), range))
                    .collect(),
            ),
        }
    }

    /// Declares a system of at most 48 states, and its steps.
    pub fn system(&mut self) {
        let top = self.rng.i128(2..=5);
        let numbers = [
            self.declare(Role::State, Sort::Int, 0, top),
            self.declare(Role::State, Sort::Int, -1, 0),
        ];
        let flag = self.declare(Role::State, Sort::Bool, 0, 1);
        self.declare(Role::Constant, Sort::Bool, 0, 1);
        let (init, counter) = (self.formula(0), self.problem.graph.var(numbers[0]));
        let at_start = self.problem.graph.is(counter, 0);
        self.problem.init = [init, at_start].map(constraint).into();
        for _ in 0..self.rng.usize(1..=3) {
            self.action(numbers);
        }
        let taken = self.problem.graph.taken(0);
        let next = self.problem.graph.next(numbers[0]);
        self.leaves.extend([taken, next]);
        let update = self.formula(1);
        self.problem.every_step.updates.push((flag, update));
        let allowed = [self.formula(1), self.formula(0), self.formula(0)];
        let allowed = self.problem.graph.or(allowed);
        self.problem
            .every_step
            .constraints
            .push(constraint(allowed));
        for _ in 0..self.rng.usize(..3) {
            let when = if self.rng.bool() {
                NodeId::TRUE
            } else {
                self.formula(0)
            };
            let then = self.formula(0);
            self.problem.fairness.push(Fairness { when, then });
        }
        self.leaves.truncate(self.leaves.len() - 2);
    }

    fn action(&mut self, numbers: [VarId; 2]) {
        let inputs: Vec<VarId> = (0..self.rng.usize(..2))
            .map(|_| self.declare(Role::Input, Sort::Int, 0, 1))
            .collect();
        let either = [self.formula(1), self.formula(0)];
        let (mut guard, mut updates) = (vec![self.problem.graph.or(either)], Vec::new());
        for var in numbers {
            let (now, other) = (self.problem.graph.var(var), self.number(1));
            let graph = &mut self.problem.graph;
            let value = match self.rng.u8(..4) {
                0 => continue,
                1 => other,
                _ if var == numbers[0] => graph.offset(now, 1),
                _ => graph.clamp(other, graph[var].range),
            };
            guard.push(graph.within(value, graph[var].range));
            updates.push((var, value));
        }
        self.leaves.truncate(self.leaves.len() - inputs.len());
        let guard = self.problem.graph.and(guard);
        self.problem.actions.push(Action {
            name: "a".into(),
            inputs,
            guard,
            updates,
            fault: NodeId::FALSE,
        });
    }
}
