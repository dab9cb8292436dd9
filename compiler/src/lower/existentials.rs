//! Getting rid of "for some value of these variables": by solving for them, by trying each value,
//! or by leaving the choice to the back end (skolemisation).

use std::ops::ControlFlow;

use invar_ir::{Mentions, NodeId, Op, Rewriter, Role, Sort, Var, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lowerer::Lowerer;
use super::quantifiers::Binding;
use crate::model::{Expr, ExprKind, Quantifier};

/// A variable with more values than this is not tried value by value.
const MOST_TRIED_VALUES: u128 = 64;
/// Nor is one whose copies of the formula would have more nodes than this together.
const MOST_COPIED_NODES: usize = 200_000;

impl Lowerer<'_> {
    fn substituted(
        &mut self,
        formula: NodeId,
        replacements: impl IntoIterator<Item = (VarId, NodeId)>,
    ) -> NodeId {
        let replacements: Vec<(VarId, NodeId)> = replacements.into_iter().collect();
        let mut rewriter = Rewriter::new(
            replacements
                .iter()
                .fold(Mentions::NOTHING, |roles, (var, _)| {
                    roles | self.g[*var].role.into()
                }),
        );
        replacements
            .into_iter()
            .for_each(|(var, value)| rewriter.replace(self.g.var(var), value));
        rewriter.apply(&mut self.g, formula)
    }

    /// Copies of `vars` with another role, and the formula over them.
    pub fn renamed(&mut self, vars: &[VarId], formula: NodeId, role: Role) -> (Vec<VarId>, NodeId) {
        let copies: Vec<VarId> = vars
            .iter()
            .map(|&var| {
                self.g.declare(Var {
                    role,
                    ..self.g[var].clone()
                })
            })
            .collect();
        let nodes: Vec<NodeId> = copies.iter().map(|&copy| self.g.var(copy)).collect();
        let formula = self.substituted(formula, vars.iter().copied().zip(nodes));
        (copies, formula)
    }

    /// The nodes in and below `roots` that read `var`.
    fn readers(&mut self, roots: &[NodeId], var: VarId) -> FxHashSet<NodeId> {
        let (role, node) = (self.g[var].role.into(), self.g.var(var));
        let mut readers = FxHashSet::default();
        for id in self.g.cone_until(roots.iter().copied(), |id| {
            id < node || !self.g.mentions(id, role)
        }) {
            if id == node || self.g[id].args.iter().any(|arg| readers.contains(arg)) {
                readers.insert(id);
            }
        }
        readers
    }

    /// "`formula` holds for some values of `vars`." Those that little depends on go first, so that
    /// the copies made for the others stay small.
    pub fn eliminate(&mut self, vars: &[VarId], mut formula: NodeId) -> NodeId {
        let (mut left, mut ordered) = (Vec::new(), vars.to_vec());
        ordered.sort_by_cached_key(|&var| self.readers(&[formula], var).len());
        for var in ordered {
            let parts = self.g.conjuncts(formula);
            let readers = self.readers(&parts, var);
            let (involved, mut rest): (Vec<NodeId>, Vec<NodeId>) =
                parts.into_iter().partition(|part| readers.contains(part));
            match self.without(var, &involved, &readers) {
                Some(freed) => {
                    rest.push(freed);
                    formula = self.g.and(rest);
                }
                None => left.push(var),
            }
        }
        left.sort_unstable();
        if left.iter().any(|&var| self.g[var].role != Role::Bound) {
            (left, formula) = self.renamed(&left, formula, Role::Bound);
        }
        let nodes: Vec<NodeId> = left.iter().map(|&var| self.g.var(var)).collect();
        self.g.exists(&nodes, formula)
    }

    /// The conjunction of `parts` for some value of `var`, if that is cheap to say without it.
    fn without(
        &mut self,
        var: VarId,
        parts: &[NodeId],
        readers: &FxHashSet<NodeId>,
    ) -> Option<NodeId> {
        let (whole, node, Var { sort, range, .. }) = (
            self.g.and(parts.iter().copied()),
            self.g.var(var),
            self.g[var].clone(),
        );
        if parts.is_empty() {
            return Some(whole);
        }
        let definitions: Vec<NodeId> = parts
            .iter()
            .filter_map(|&part| match self.g.operands(part, &Op::Eq)? {
                [a, other] | [other, a] if a == node => Some(other),
                _ => None,
            })
            .collect();
        let usable = |this: &mut Self, value: NodeId| {
            !readers.contains(&value) && (sort == Sort::Int || range.covers(this.g[value].range))
        };
        if !self.g.mentions(whole, Mentions::FUTURE | Mentions::PAST)
            && let Some(value) = definitions.into_iter().find(|&value| usable(self, value))
        {
            let fits = if sort == Sort::Int {
                self.g.within(value, range)
            } else {
                NodeId::TRUE
            };
            let solved = self.substituted(whole, [(var, value)]);
            return Some(self.g.and([fits, solved]));
        }
        let values: Vec<NodeId> = match sort {
            Sort::Bool => vec![NodeId::FALSE, NodeId::TRUE],
            Sort::Int if range.size() <= MOST_TRIED_VALUES => (range.lo..=range.hi)
                .map(|value| self.g.int(value))
                .collect(),
            Sort::Bits(width) if width <= MOST_TRIED_VALUES.ilog2() => (0..1u32 << width)
                .map(|value| self.g.bits(width, value))
                .collect(),
            _ => return None,
        };
        if readers.len() * values.len() > MOST_COPIED_NODES {
            return None;
        }
        let copies: Vec<NodeId> = values
            .into_iter()
            .map(|value| self.substituted(whole, [(var, value)]))
            .collect();
        Some(self.g.or(copies))
    }

    /// Lowers a formula that is to hold (or to fail), with a new constant for each name that only
    /// has to exist for that.
    pub fn asserted(&mut self, expr: &Expr, holds: bool) -> NodeId {
        if self.has_failed() {
            return NodeId::FALSE;
        }
        self.at(expr.span, |this| match &*expr.kind {
            ExprKind::Not(inner) => this.asserted(inner, !holds),
            ExprKind::And(parts) => {
                this.junction(parts, holds, |this, part| this.asserted(part, holds))
            }
            ExprKind::Or(parts) => {
                this.junction(parts, !holds, |this, part| this.asserted(part, holds))
            }
            ExprKind::Implies(condition, consequence) => {
                let mut wanted = [!holds, holds].into_iter();
                this.junction(
                    &[condition.clone(), consequence.clone()],
                    !holds,
                    |this, part| this.asserted(part, wanted.next() == Some(true)),
                )
            }
            ExprKind::Let(local, value, body) => {
                let value = this.eval(value);
                this.with_local(*local, value, |this| this.asserted(body, holds))
            }
            ExprKind::Call(function, args)
                if !this.syntax.function(this.model, *function).is_recursive =>
            {
                let args = this.eval_all(args);
                this.in_call(*function, args, |this, body| this.asserted(body, holds))
            }
            ExprKind::Quantified(quantifier, decls, body)
                if matches!(
                    (quantifier, holds),
                    (Quantifier::Some, true) | (Quantifier::All | Quantifier::No, false)
                ) =>
            {
                let mut witnessed = NodeId::FALSE;
                this.each_case(
                    decls,
                    body,
                    Binding::Choose(Role::Constant),
                    &mut |this, case| {
                        let body = this.asserted(body, *quantifier != Quantifier::All);
                        witnessed = this.g.and([case.condition, body]);
                        ControlFlow::Break(())
                    },
                );
                witnessed
            }
            _ => {
                let formula = this.formula(expr);
                this.g.eq(formula, holds.into())
            }
        })
    }

    /// Frees the variables of each `Exists` that only has to hold for `formula` to hold. They get
    /// `role`, and are added to `freed`.
    pub fn skolemised(&mut self, formula: NodeId, role: Role, freed: &mut Vec<VarId>) -> NodeId {
        self.skolemise(formula, true, role, freed, &mut FxHashMap::default())
    }

    fn skolemise(
        &mut self,
        id: NodeId,
        holds: bool,
        role: Role,
        freed: &mut Vec<VarId>,
        done: &mut FxHashMap<(NodeId, bool), NodeId>,
    ) -> NodeId {
        if !self.g.mentions(id, Mentions::QUANTIFIER) {
            return id;
        } else if let Some(&known) = done.get(&(id, holds)) {
            return known;
        }
        let (op, mut args) = (self.g[id].op.clone(), self.g[id].args.clone());
        let result = match op {
            Op::Exists if holds => {
                let body = args.pop().unwrap_or(id);
                let vars = self.g.support(args);
                let (copies, body) = self.renamed(&vars, body, role);
                self.storage.copy_witnesses(&vars, &copies, role);
                freed.extend(copies);
                self.skolemise(body, true, role, freed, done)
            }
            Op::Not | Op::And | Op::Or | Op::Ite => {
                for arg in args.iter_mut().skip(usize::from(op == Op::Ite)) {
                    *arg = self.skolemise(*arg, holds != (op == Op::Not), role, freed, done);
                }
                self.g.with_args(id, &args)
            }
            _ => id,
        };
        done.insert((id, holds), result);
        result
    }
}
