//! What can be read off an expression without lowering it.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{
    Expr, ExprKind, FunctionId, LocalId, Model, Quantifier, TemporalBinaryOp, TemporalOp,
};

/// What an expression contains, itself or through its callees.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    pub looks_ahead: bool,
    /// Whether a prime stands right on a name, as it does in every write.
    pub primes_a_name: bool,
    /// Whether it may read a bound name in another state than the one where that was bound.
    pub moves_names: bool,
    /// `enabled`, `taken` or `deadlock`.
    pub asks_about_actions: bool,
    /// `can`, `must` or `force`.
    pub branches: bool,
}

impl Traits {
    fn of(kind: &ExprKind) -> Self {
        use ExprKind::*;
        Self {
            looks_ahead: matches!(kind, Prime(_) | Step(..) | Temporal(TemporalOp::After, _)),
            primes_a_name: match kind {
                Prime(inner) => matches!(*inner.kind, Stored(_) | Local(_)),
                _ => matches!(kind, Step(..)),
            },
            moves_names: match kind {
                Prime(inner) => !matches!(*inner.kind, Stored(_)),
                _ => matches!(
                    kind,
                    Temporal(..)
                        | TemporalBinary(..)
                        | Within { .. }
                        | Step(..)
                        | Can(_)
                        | Must(_)
                        | Force { .. }
                ),
            },
            asks_about_actions: matches!(kind, Enabled(..) | Taken(..) | Deadlock),
            branches: matches!(kind, Can(_) | Must(_) | Force { .. }),
        }
    }

    fn absorb(&mut self, other: Self) {
        self.looks_ahead |= other.looks_ahead;
        self.primes_a_name |= other.primes_a_name;
        self.asks_about_actions |= other.asks_about_actions;
        self.moves_names |= other.moves_names;
        self.branches |= other.branches;
    }
}

pub struct Summary {
    pub traits: Traits,
    pub free: Vec<LocalId>,
    /// Keeps the expression's address, which is its key, from being used again.
    _expr: Expr,
}

#[derive(Clone, Copy)]
pub struct FunctionSummary {
    pub traits: Traits,
    pub is_recursive: bool,
}

#[derive(Default)]
pub struct Syntax {
    exprs: FxHashMap<usize, Arc<Summary>>,
    functions: FxHashMap<FunctionId, FunctionSummary>,
}

pub fn address(expr: &Expr) -> usize {
    Arc::as_ptr(&expr.kind) as usize
}

/// Whether it may take a whole run to show that `formula` has the value `truth`, as for a true `always`.
pub fn needs_whole_run(model: &Model, formula: &Expr, truth: bool) -> bool {
    use ExprKind::*;
    let (mut pending, mut seen) = (vec![(formula, truth)], FxHashSet::default());
    while let Some((expr, truth)) = pending.pop() {
        let operands = expr.kind.operands().into_iter();
        match (&*expr.kind, truth) {
            _ if !seen.insert((address(expr), truth)) => {}
            (
                Temporal(TemporalOp::Always, _) | TemporalBinary(TemporalBinaryOp::Releases, ..),
                true,
            )
            | (
                Temporal(TemporalOp::Eventually, _) | TemporalBinary(TemporalBinaryOp::Until, ..),
                false,
            ) => return true,
            (Not(inner) | Quantified(Quantifier::No, _, inner), _) => pending.push((inner, !truth)),
            (Implies(test, then), _) => pending.extend([(test, !truth), (then, truth)]),
            (Call(function, _), _) => pending.push((&model[*function].body, truth)),
            _ => pending.extend(operands.map(|operand| (operand, truth))),
        }
    }
    false
}

impl Syntax {
    pub fn summary(&mut self, model: &Model, expr: &Expr) -> Arc<Summary> {
        if let Some(known) = self.exprs.get(&address(expr)) {
            return known.clone();
        }
        let (mut traits, mut free) = (Traits::of(&expr.kind), Vec::new());
        for operand in expr.kind.operands() {
            let inner = self.summary(model, operand);
            traits.absorb(inner.traits);
            free.extend(&inner.free);
        }
        match &*expr.kind {
            ExprKind::Local(local) => free.push(*local),
            ExprKind::Call(function, _) => traits.absorb(self.function(model, *function).traits),
            ExprKind::Let(local, value, _) => {
                free.retain(|other| other != local);
                free.extend(&self.summary(model, value).free);
            }
            ExprKind::Comprehension(decls, _)
            | ExprKind::Sum(decls, _)
            | ExprKind::Quantified(_, decls, _) => {
                free.retain(|local| !decls.iter().any(|decl| decl.names.contains(local)));
            }
            _ => {}
        }
        free.sort_unstable();
        free.dedup();
        let summary = Arc::new(Summary {
            traits,
            free,
            _expr: expr.clone(),
        });
        self.exprs.insert(address(expr), summary.clone());
        summary
    }

    pub fn function(&mut self, model: &Model, id: FunctionId) -> FunctionSummary {
        *self.functions.entry(id).or_insert_with(|| {
            let (mut traits, mut callees, mut seen) = (
                Traits::default(),
                FxHashSet::default(),
                FxHashSet::default(),
            );
            let mut pending = vec![&model[id].body];
            while let Some(expr) = pending.pop() {
                traits.absorb(Traits::of(&expr.kind));
                pending.extend(
                    expr.kind
                        .operands()
                        .into_iter()
                        .filter(|operand| seen.insert(address(operand))),
                );
                if let ExprKind::Call(callee, _) = *expr.kind
                    && callees.insert(callee)
                {
                    pending.push(&model[callee].body);
                }
            }
            FunctionSummary {
                traits,
                is_recursive: callees.contains(&id),
            }
        })
    }
}
