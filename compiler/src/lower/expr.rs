//! Lowers each kind of expression.

use invar_ir::{Interval, NodeId};

use super::lowerer::Lowerer;
use super::value::Val;
use crate::instance::Atom;
use crate::model::{
    BinaryOp, Expr, ExprKind, Mult, Quantifier, TemporalBinaryOp, TemporalOp, UnaryOp,
};

impl Lowerer<'_> {
    pub fn eval(&mut self, expr: &Expr) -> Val {
        if let ExprKind::Local(local) = *expr.kind
            && let Some(value) = &self.locals[local.index()]
        {
            return value.clone();
        }
        if !self.has_failed() {
            let value = self.at(expr.span, |this| this.compute(expr));
            if self.error.is_none() {
                return value;
            }
        }
        self.nothing(expr.arity.into())
    }

    /// False, or the empty relation.
    pub fn nothing(&mut self, arity: usize) -> Val {
        if arity == 0 {
            Val::Formula(NodeId::FALSE)
        } else {
            self.empty(arity)
        }
    }

    pub fn formula(&mut self, expr: &Expr) -> NodeId {
        let value = self.eval(expr);
        self.is_some(&value)
    }

    pub fn eval_all(&mut self, exprs: &[Expr]) -> Vec<Val> {
        exprs.iter().map(|expr| self.eval(expr)).collect()
    }

    fn eval_one<T>(&mut self, a: &Expr, then: impl FnOnce(&mut Self, &Val) -> T) -> T {
        let a = self.eval(a);
        then(self, &a)
    }

    fn eval_two<T>(
        &mut self,
        a: &Expr,
        b: &Expr,
        then: impl FnOnce(&mut Self, &Val, &Val) -> T,
    ) -> T {
        let (a, b) = (self.eval(a), self.eval(b));
        then(self, &a, &b)
    }

    fn compute(&mut self, expr: &Expr) -> Val {
        match &*expr.kind {
            ExprKind::Stored(stored) => self.stored(*stored),
            ExprKind::Local(local) => {
                self.fail(format!("`{}` has no value here", self.model[*local].name));
                self.nothing(0)
            }
            ExprKind::Let(local, value, body) => {
                let value = self.eval(value);
                self.with_local(*local, value, |this| this.eval(body))
            }
            ExprKind::Call(function, args) => {
                let args = self.eval_all(args);
                self.call(*function, args)
            }
            ExprKind::IfElse(condition, then, otherwise) => match self.formula(condition) {
                NodeId::TRUE => self.eval(then),
                NodeId::FALSE => self.eval(otherwise),
                condition => self.eval_two(then, otherwise, |this, a, b| {
                    this.if_else(condition, a.clone(), b.clone())
                }),
            },
            ExprKind::Prime(inner) => {
                let value = self.eval_for_next_state(inner);
                self.primed(&value)
            }
            _ if expr.is_formula() => Val::Formula(self.compute_formula(expr)),
            _ => self.compute_relation(expr),
        }
    }

    fn compute_relation(&mut self, expr: &Expr) -> Val {
        let certain = |value| Val::Number {
            present: NodeId::TRUE,
            value,
        };
        match &*expr.kind {
            ExprKind::Univ => self.univ(),
            ExprKind::Iden => self.identity(),
            ExprKind::Ints => self.ints(),
            ExprKind::SeqIndices => self.indices(self.world.scope.longest_seq),
            ExprKind::Strings => self.strings(),
            ExprKind::Str(text) => Val::Atom(self.atoms.id(Atom::Str(text.clone()))),
            ExprKind::Bools => {
                let truths = [false, true].map(|truth| self.atoms.id(Atom::Bool(truth)));
                self.known_set(truths)
            }
            ExprKind::Truth(formula) => {
                let formula = self.formula(formula);
                self.truth(formula)
            }
            ExprKind::Unary(UnaryOp::Transpose, a) => self.eval_one(a, Self::transpose),
            ExprKind::Unary(UnaryOp::Closure, a) => self.eval_one(a, Self::closure),
            ExprKind::Unary(UnaryOp::ReflexiveClosure, a) => {
                let (closure, identity) = (self.eval_one(a, Self::closure), self.identity());
                self.union(&closure, &identity)
            }
            ExprKind::Binary(op, a, b) => {
                let size = if *op == BinaryOp::Product && expr.arity > 2 {
                    self.product_size(expr)
                } else {
                    0
                };
                if self.allows(size) {
                    self.compute_binary(*op, a, b)
                } else {
                    self.empty(expr.arity.into())
                }
            }
            ExprKind::Column(a, at) => self.eval_one(a, |this, a| this.column(a, *at)),
            ExprKind::Comprehension(decls, body) => self.expanded(expr, |this| {
                this.comprehension(decls, body, expr.arity.into())
            }),

            ExprKind::Int(value) => self.known_number(*value),
            ExprKind::Range(lo, hi) => {
                let (lo, hi) = (
                    self.eval_one(lo, Self::number),
                    hi.as_ref().map(|hi| self.eval_one(hi, Self::number)),
                );
                let present = self
                    .g
                    .and([lo.present, hi.map_or(NodeId::TRUE, |hi| hi.present)]);
                let range = Val::Range {
                    present,
                    lo: lo.value,
                    hi: hi.map(|hi| hi.value),
                };
                if self.is_some(&range) == NodeId::FALSE {
                    self.empty(1)
                } else {
                    range
                }
            }
            ExprKind::Words(width) => {
                let width = self.word_width(width);
                self.known_range(Interval::new(0, (1 << width) - 1))
            }
            ExprKind::Count(a) => certain(self.eval_one(a, Self::size)),
            ExprKind::Total(a) => certain(self.eval_one(a, Self::total)),
            ExprKind::Sum(decls, body) => {
                self.expanded(expr, |this| certain(this.sum(decls, body)))
            }
            ExprKind::Min(a) => self.compute_extreme(a, true),
            ExprKind::Max(a) => self.compute_extreme(a, false),
            ExprKind::Arithmetic(op, a, b) => {
                self.eval_two(a, b, |this, a, b| this.arithmetic(*op, a, b))
            }
            ExprKind::Word {
                op,
                width,
                left,
                right,
            } => {
                let width = self.word_width(width);
                self.eval_two(left, right, |this, a, b| {
                    this.word_operation(*op, width, a, b)
                })
            }
            ExprKind::Abs(a) => {
                let number = self.eval_one(a, Self::number);
                let value = self.g.abs(number.value);
                self.maybe_number(number.present, value)
            }
            ExprKind::Wrap(a) => self.eval_one(a, Self::wrapped),
            ExprKind::LeastInt | ExprKind::GreatestInt => {
                let ints = self.ints();
                self.extreme(&ints, matches!(*expr.kind, ExprKind::LeastInt))
            }
            ExprKind::NextInt => self.next_int(),

            ExprKind::Cell(sig, coordinates) => {
                let coordinates = self.eval_all(coordinates);
                self.cells_at(*sig, &coordinates)
            }
            ExprKind::Coordinate(sig, axis) => self.coordinate(*sig, *axis),
            ExprKind::Extent(sig, axis) => self.extent(*sig, *axis),
            ExprKind::Showing(sig, characters) => {
                self.expanded(expr, |this| this.showing(*sig, characters))
            }
            ExprKind::MatrixLiteral {
                sig,
                sizes,
                entries,
            } => self.expanded(expr, |this| {
                this.matrix_literal(*sig, sizes, entries, expr.arity.into())
            }),
            ExprKind::Records(id) => Val::Records(*id),
            ExprKind::NewRecord(id, fields) => {
                let fields = self.eval_all(fields);
                self.new_record(*id, fields.into())
            }
            ExprKind::RecordField(id, at, a) => {
                self.eval_one(a, |this, a| this.record_field(*id, *at, a))
            }
            _ => self.empty(expr.arity.into()),
        }
    }

    /// How many tuples a product may hold, found without building it. A scalar counts as one.
    pub fn product_size(&mut self, expr: &Expr) -> u128 {
        if let ExprKind::Binary(BinaryOp::Product, a, b) = &*expr.kind {
            return self
                .product_size(a)
                .saturating_mul(self.product_size(b))
                .min(u128::MAX - 1);
        }
        match self.eval(expr) {
            Val::Matrix(matrix) => matrix.entries.len() as u128,
            Val::Set { domain, .. } => domain.len().into(),
            range @ Val::Range { .. } => self
                .span_of(&range)
                .filter(|span| span.is_bounded())
                .map_or(1, Interval::size),
            _ => 1,
        }
    }

    fn compute_binary(&mut self, op: BinaryOp, a: &Expr, b: &Expr) -> Val {
        if let (
            BinaryOp::Join,
            1,
            ExprKind::Unary(closure @ (UnaryOp::Closure | UnaryOp::ReflexiveClosure), relation),
        ) = (op, a.arity, &*b.kind)
        {
            return self.eval_two(a, relation, |this, start, relation| {
                let reached = this.reached_from(start, relation);
                if *closure == UnaryOp::Closure {
                    return reached;
                }
                let univ = this.univ();
                let staying = this.binary(BinaryOp::Intersection, start, &univ);
                this.union(&staying, &reached)
            });
        }
        let left = self.eval(a);
        if let (BinaryOp::Join, &ExprKind::Coordinate(sig, axis)) = (op, &*b.kind)
            && let Some(coordinate) = self.coordinate_of(sig, axis, &left)
        {
            return coordinate;
        }
        self.eval_one(b, |this, right| this.binary(op, &left, right))
    }

    fn compute_extreme(&mut self, set: &Expr, least: bool) -> Val {
        let ExprKind::Binary(BinaryOp::Union, a, b) = &*set.kind else {
            return self.eval_one(set, |this, set| this.extreme(set, least));
        };
        let (a, b) = (
            self.compute_extreme(a, least),
            self.compute_extreme(b, least),
        );
        self.extreme_of_two(&a, &b, least)
    }

    fn compute_formula(&mut self, expr: &Expr) -> NodeId {
        match &*expr.kind {
            ExprKind::Bool(value) => (*value).into(),
            ExprKind::Holds(a) => self.eval_one(a, Self::holds_true),
            ExprKind::Not(a) => {
                let holds = self.formula(a);
                self.g.not(holds)
            }
            ExprKind::And(parts) => self.junction(parts, true, Self::formula),
            ExprKind::Or(parts) => self.junction(parts, false, Self::formula),
            ExprKind::Implies(a, b) => match self.formula(a) {
                NodeId::FALSE => NodeId::TRUE,
                condition => {
                    let consequence = self.formula(b);
                    self.g.implies(condition, consequence)
                }
            },
            ExprKind::Iff(a, b) | ExprKind::Equal(a, b) => self.eval_two(a, b, Self::equal),
            ExprKind::In(a, b) => self.eval_two(a, b, Self::subset),
            ExprKind::Conforms(a, bound) => {
                let (value, limits) = (self.eval(a), self.limits(bound));
                self.conforms(&value, &limits)
            }
            ExprKind::Less(a, b) => self.eval_two(a, b, |this, a, b| this.less(a, b, false)),
            ExprKind::LessOrEqual(a, b) => self.eval_two(a, b, |this, a, b| this.less(a, b, true)),
            ExprKind::Size(Quantifier::No | Quantifier::All, a) => self.eval_one(a, Self::is_none),
            ExprKind::Size(Quantifier::Some, a) => self.eval_one(a, Self::is_some),
            ExprKind::Size(Quantifier::Lone, a) => {
                self.eval_one(a, |this, a| this.has_multiplicity(a, Mult::Lone))
            }
            ExprKind::Size(Quantifier::One, a) => {
                self.eval_one(a, |this, a| this.has_multiplicity(a, Mult::One))
            }
            ExprKind::Quantified(quantifier, decls, body) => {
                let value = self.expanded(expr, |this| {
                    Val::Formula(this.quantified(*quantifier, decls, body))
                });
                self.is_some(&value)
            }
            ExprKind::Disjoint(parts) => {
                let parts = self.eval_all(parts);
                let apart: Vec<NodeId> = (0..parts.len())
                    .map(|at| self.is_apart(&parts[at], &parts[..at]))
                    .collect();
                self.g.and(apart)
            }
            ExprKind::TotalOrder {
                elements,
                first,
                next,
            } => {
                let elements = self.eval(elements);
                self.eval_two(first, next, |this, first, next| {
                    this.is_total_order(&elements, first, next)
                })
            }
            ExprKind::Temporal(op, a) => {
                let operand = if *op == TemporalOp::After {
                    self.eval_for_next_state(a)
                } else {
                    self.eval(a)
                };
                let operand = self.is_some(&operand);
                self.temporal(*op, operand)
            }
            ExprKind::TemporalBinary(op, a, b) => {
                let (a, b) = (self.formula(a), self.formula(b));
                self.temporal_binary(*op, a, b)
            }
            ExprKind::Within(moves, goal) => {
                let (moves, goal) = (self.unrolled_moves(moves), self.formula(goal));
                (0..moves).fold(goal, |later, _| {
                    let next = self.g.after(later);
                    self.g.or([goal, next])
                })
            }
            ExprKind::Can(path) => self.on_some_run(path, true),
            ExprKind::Must(path) => {
                let avoidable = self.on_some_run(path, false);
                self.g.not(avoidable)
            }
            ExprKind::Force { mine, goal } => self.forced(mine, goal),
            ExprKind::Enabled(transition, args) => {
                let args = args.as_ref().map(|args| self.eval_all(args));
                self.enabled(*transition, args.as_deref())
            }
            ExprKind::Taken(transition, args) => {
                let args = args.as_ref().map(|args| self.eval_all(args));
                self.taken(*transition, args.as_deref())
            }
            ExprKind::Deadlock => self.deadlock(),
            ExprKind::Step(transition, args) => {
                let args = self.eval_all(args);
                self.step_formula(*transition, args)
            }
            _ => NodeId::FALSE,
        }
    }

    /// The conjunction or else the disjunction of `lower`'s results. It stops at one that decides it,
    /// which is what ends a recursion.
    pub fn junction(
        &mut self,
        parts: &[Expr],
        conjunction: bool,
        mut lower: impl FnMut(&mut Self, &Expr) -> NodeId,
    ) -> NodeId {
        let mut lowered = Vec::with_capacity(parts.len());
        for part in parts {
            match lower(self, part) {
                decisive if decisive == (!conjunction).into() => return decisive,
                node => lowered.push(node),
            }
        }
        if conjunction {
            self.g.and(lowered)
        } else {
            self.g.or(lowered)
        }
    }

    /// Whether `value` shares no tuple with any of `others`.
    pub fn is_apart(&mut self, value: &Val, others: &[Val]) -> NodeId {
        let shared: Vec<NodeId> = others
            .iter()
            .map(|other| {
                if value.is_scalar() {
                    return self.meets(value, other);
                }
                let common = self.binary(BinaryOp::Intersection, value, other);
                self.is_some(&common)
            })
            .collect();
        let overlap = self.g.or(shared);
        self.g.not(overlap)
    }

    pub fn temporal(&mut self, op: TemporalOp, operand: NodeId) -> NodeId {
        match op {
            TemporalOp::After => self.after(operand),
            TemporalOp::Before => self.g.before(operand),
            TemporalOp::Eventually => {
                self.temporal_binary(TemporalBinaryOp::Until, NodeId::TRUE, operand)
            }
            TemporalOp::Always => {
                self.temporal_binary(TemporalBinaryOp::Releases, NodeId::FALSE, operand)
            }
            TemporalOp::Once => {
                self.temporal_binary(TemporalBinaryOp::Since, NodeId::TRUE, operand)
            }
            TemporalOp::Historically => {
                self.temporal_binary(TemporalBinaryOp::Triggered, NodeId::FALSE, operand)
            }
        }
    }

    fn temporal_binary(&mut self, op: TemporalBinaryOp, a: NodeId, b: NodeId) -> NodeId {
        let dual = match op {
            TemporalBinaryOp::Until => return self.g.until(a, b),
            TemporalBinaryOp::Since => return self.g.since(a, b),
            TemporalBinaryOp::Releases => TemporalBinaryOp::Until,
            TemporalBinaryOp::Triggered => TemporalBinaryOp::Since,
        };
        let (not_a, not_b) = (self.g.not(a), self.g.not(b));
        let fails = self.temporal_binary(dual, not_a, not_b);
        self.g.not(fails)
    }
}
