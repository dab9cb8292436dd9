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
/// Nor is any once the copies of one formula would have more nodes than this together.
const MOST_COPIED_NODES: usize = 200_000;
/// Or once making them has visited this many, since copies that share their nodes still take time.
const MOST_VISITS: usize = 4_000_000;

/// The work on one formula and all its copies.
struct Elimination {
    most_nodes: usize,
    visits: usize,
    known: FxHashMap<(Vec<VarId>, NodeId), NodeId>,
}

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

    /// "`formula` holds for some values of `vars`."
    pub fn eliminate(&mut self, vars: &[VarId], formula: NodeId) -> NodeId {
        let mut work = Elimination {
            most_nodes: self.g.node_count() + MOST_COPIED_NODES,
            visits: 0,
            known: FxHashMap::default(),
        };
        self.eliminate_within(vars, formula, &mut work)
    }

    fn eliminate_within(
        &mut self,
        vars: &[VarId],
        mut formula: NodeId,
        work: &mut Elimination,
    ) -> NodeId {
        let (mut left, mut pending) = (Vec::new(), vars.iter().copied().rev().collect::<Vec<_>>());
        while let Some(var) = pending.pop() {
            let parts = self.g.conjuncts(formula);
            let readers = self.readers(&parts, var);
            let (involved, mut rest): (Vec<NodeId>, Vec<NodeId>) =
                parts.into_iter().partition(|part| readers.contains(part));
            if involved.is_empty() {
                continue;
            } else if let Some(solved) = self.solved_for(var, &involved, &readers) {
                rest.push(solved);
            } else if let Some(values) = self.values_to_try(var).filter(|values| {
                work.visits <= MOST_VISITS
                    && self.g.node_count() + readers.len() * values.len() <= work.most_nodes
            }) {
                // One value, such as a branch, often settles the inputs that only these parts read.
                let elsewhere = self.g.inputs(rest.iter().copied());
                let mut inner: Vec<VarId> = pending
                    .extract_if(.., |var| {
                        self.g[*var].role == Role::Input && !elsewhere.contains(var)
                    })
                    .collect();
                inner.reverse();
                let (whole, role) = (self.g.and(involved), self.g[var].role.into());
                let cone = self.g.cone_until([whole], |id| !self.g.mentions(id, role));
                work.visits += cone.len() * values.len();
                let copies: Vec<NodeId> = values
                    .into_iter()
                    .map(|value| {
                        let copy = self.substituted(whole, [(var, value)]);
                        let key = (inner.clone(), copy);
                        let known = work.known.get(&key).copied();
                        let freed =
                            known.unwrap_or_else(|| self.eliminate_within(&inner, copy, work));
                        work.known.insert(key, freed);
                        freed
                    })
                    .collect();
                rest.push(self.g.or(copies));
            } else {
                left.push(var);
                continue;
            }
            formula = self.g.and(rest);
        }
        if left.iter().any(|&var| self.g[var].role != Role::Bound) {
            (left, formula) = self.renamed(&left, formula, Role::Bound);
        }
        let nodes: Vec<NodeId> = left.iter().map(|&var| self.g.var(var)).collect();
        self.g.exists(&nodes, formula)
    }

    /// The conjunction of `parts` for some value of `var`, if one of them says which.
    fn solved_for(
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
        None
    }

    /// Every value of a variable that has few.
    fn values_to_try(&mut self, var: VarId) -> Option<Vec<NodeId>> {
        let Var { sort, range, .. } = self.g[var];
        Some(match sort {
            Sort::Bool => vec![NodeId::FALSE, NodeId::TRUE],
            Sort::Int if range.size() <= MOST_TRIED_VALUES => (range.lo..=range.hi)
                .map(|value| self.g.int(value))
                .collect(),
            Sort::Bits(width) if width <= MOST_TRIED_VALUES.ilog2() => (0..1u32 << width)
                .map(|value| self.g.bits(width, value))
                .collect(),
            _ => return None,
        })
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
