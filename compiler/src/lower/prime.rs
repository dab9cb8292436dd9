//! Primes. A value is lowered for the current state, and a prime then moves its nodes one state on.

use std::sync::Arc;

use invar_ir::{Mentions, NodeId, Op, Rewriter, Sort, VarId};
use rustc_hash::FxHashMap;

use super::lowerer::Lowerer;
use super::syntax::Traits;
use super::value::{Table, Val};
use crate::model::Expr;

/// Whatever makes a formula more than a state formula.
pub const BEYOND_A_STATE: Mentions = Mentions::NEXT.with(Mentions::TAKEN).with(TEMPORAL);
pub const TEMPORAL: Mentions = Mentions::FUTURE.with(Mentions::PAST);

#[derive(Default)]
pub struct Primes {
    /// Tells the meanings of a prime apart. It is 0 where a primed variable is `Next`.
    context: u32,
    contexts: u32,
    /// In a transition's body: the new values of the variables that it writes.
    updates: Option<FxHashMap<VarId, NodeId>>,
    shift: Option<Rewriter>,
    /// The results for nodes that already look beyond one state.
    further: FxHashMap<NodeId, NodeId>,
}

impl Lowerer<'_> {
    /// What, besides its names, the value of an expression with these traits depends on.
    pub fn context_for(&self, traits: Traits) -> [u32; 2] {
        let primes = if traits.looks_ahead {
            self.primes.context
        } else {
            0
        };
        [primes, self.widening.id]
    }

    /// Runs `body` with each primed variable standing for its update, or for `Next` if there are none.
    pub fn with_updates<T>(
        &mut self,
        updates: Option<&[(VarId, NodeId)]>,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.primes.contexts += 1;
        let context = if updates.is_some() {
            self.primes.contexts
        } else {
            0
        };
        let updates = updates.map(|updates| updates.iter().copied().collect());
        let primes = &mut self.primes;
        let outer = (
            std::mem::replace(&mut primes.context, context),
            std::mem::replace(&mut primes.updates, updates),
            primes.shift.take(),
        );
        let result = body(self);
        (self.primes.context, self.primes.updates, self.primes.shift) = outer;
        result
    }

    /// The node's value in the next state.
    pub fn shifted(&mut self, node: NodeId) -> NodeId {
        if self.g.mentions(node, Mentions::LABEL) {
            self.fail("`can`, `must` and `force` cannot stand under a prime");
            return node;
        } else if self.g.mentions(node, BEYOND_A_STATE) {
            let further = self
                .primes
                .further
                .get(&node)
                .copied()
                .unwrap_or_else(|| self.shifted_further(node));
            self.primes.further.insert(node, further);
            return further;
        }
        let Primes { updates, shift, .. } = &mut self.primes;
        let rewriter = shift.get_or_insert_with(|| Rewriter::new(Mentions::STATE));
        rewriter.apply_with(&mut self.g, node, |g, id, _| match (&g[id].op, &updates) {
            (&Op::Var(var), Some(updates)) => Some(updates.get(&var).copied().unwrap_or(id)),
            (&Op::Var(var), None) => Some(g.next(var)),
            _ => None,
        })
    }

    /// For `x''` and the like: the value rebuilt from `after` of each of its bits.
    fn shifted_further(&mut self, node: NodeId) -> NodeId {
        let (sort, range) = (self.g[node].sort, self.g[node].range);
        match sort {
            Sort::Bool => self.g.after(node),
            _ if self.g.mentions(node, TEMPORAL) => {
                let args: Vec<NodeId> = self.g[node]
                    .args
                    .clone()
                    .into_iter()
                    .map(|arg| self.shifted(arg))
                    .collect();
                self.g.with_args(node, &args)
            }
            Sort::Bits(width) => {
                let bits: Vec<NodeId> = (0..width).map(|at| self.g.bit_at(node, at)).collect();
                let bits: Vec<NodeId> = bits.into_iter().map(|bit| self.g.after(bit)).collect();
                self.g.pack(&bits)
            }
            Sort::Int if range.size() < 1 << 126 => {
                let above_least = self.g.offset(node, -range.lo);
                let word = self
                    .g
                    .to_bits((range.size() - 1).max(1).bit_width(), above_least);
                let later = self.shifted(word);
                let later = self.g.to_int(later);
                let later = self.g.offset(later, range.lo);
                self.g.clamp(later, range)
            }
            Sort::Array { len: Some(len), .. } => {
                let cells: Vec<NodeId> = (0..len).map(|at| self.g.read_at(node, at)).collect();
                let cells: Vec<NodeId> = cells.into_iter().map(|cell| self.shifted(cell)).collect();
                self.g.array(&cells)
            }
            _ => {
                self.fail("a number without a bound can be primed only once");
                node
            }
        }
    }

    pub fn after(&mut self, formula: NodeId) -> NodeId {
        if self.g.mentions(formula, Mentions::LABEL) {
            self.g.after(formula)
        } else {
            self.shifted(formula)
        }
    }

    /// Lowers the operand of a prime or of `after`, which in a transition's body must speak of one state.
    pub fn eval_for_next_state(&mut self, operand: &Expr) -> Val {
        if self.primes.updates.is_some()
            && self.syntax.summary(self.model, operand).traits.looks_ahead
        {
            self.fail("a transition may speak only of the state and the next state");
        }
        self.eval(operand)
    }

    pub fn primed(&mut self, value: &Val) -> Val {
        self.map_nodes(value, &mut Self::shifted)
    }

    /// The value with each of its nodes replaced.
    pub fn map_nodes(
        &mut self,
        value: &Val,
        map: &mut dyn FnMut(&mut Self, NodeId) -> NodeId,
    ) -> Val {
        match value {
            _ if self.is_known(value) => value.clone(),
            Val::Atom(_) | Val::Records(_) => value.clone(),
            Val::Formula(formula) => Val::Formula(map(self, *formula)),
            Val::Choice {
                guard,
                placement: Some(placement),
                ..
            } => {
                let along = placement.along.iter().map(|&at| map(self, at)).collect();
                let guard = map(self, *guard);
                self.placed(placement.sig, guard, along)
            }
            Val::Choice {
                guard,
                index,
                atoms,
                placement: None,
            } => {
                let (guard, index) = (map(self, *guard), map(self, *index));
                self.choice(guard, index, atoms.to_vec())
            }
            Val::Rows { guard, index, rows } => Val::Rows {
                guard: map(self, *guard),
                index: map(self, *index),
                rows: rows.clone(),
            },
            Val::Number { present, value } => Val::Number {
                present: map(self, *present),
                value: map(self, *value),
            },
            Val::Range { present, lo, hi } => Val::Range {
                present: map(self, *present),
                lo: map(self, *lo),
                hi: hi.map(|hi| map(self, hi)),
            },
            Val::Record {
                id,
                present,
                fields,
            } => Val::Record {
                id: *id,
                present: map(self, *present),
                fields: fields
                    .iter()
                    .map(|field| self.map_nodes(field, map))
                    .collect(),
            },
            Val::Tuple(parts) => {
                Val::Tuple(parts.iter().map(|part| self.map_nodes(part, map)).collect())
            }
            Val::Set { domain, bits } => Val::Set {
                domain: domain.clone(),
                bits: map(self, *bits),
            },
            Val::Table(table) => {
                let arrays = table.arrays.iter().map(|&array| map(self, array)).collect();
                Val::Table(Arc::new(Table {
                    arrays,
                    offset: map(self, table.offset),
                    guard: map(self, table.guard),
                    ..(**table).clone()
                }))
            }
            Val::Matrix(matrix) => {
                let entries = matrix
                    .entries
                    .iter()
                    .map(|(tuple, present)| (tuple.clone(), map(self, *present)))
                    .collect();
                self.relation(matrix.arity, entries)
            }
        }
    }

    /// Whether `nodes` read the next value of a variable that `is_meant`.
    pub fn read_next_of(
        &self,
        nodes: impl IntoIterator<Item = NodeId>,
        is_meant: impl Fn(VarId) -> bool,
    ) -> bool {
        let cone = self
            .g
            .cone_until(nodes, |id| !self.g.mentions(id, Mentions::NEXT));
        cone.into_iter()
            .any(|id| matches!(self.g[id].op, Op::Next(var) if is_meant(var)))
    }

    /// Whether the value depends on the next state.
    pub fn looks_ahead(&mut self, value: &Val) -> bool {
        let mut nodes = self.nodes_of(value).into_iter();
        nodes.any(|node| self.g.mentions(node, Mentions::NEXT))
    }

    /// The nodes that the value is made of.
    pub fn nodes_of(&mut self, value: &Val) -> Vec<NodeId> {
        let mut nodes = Vec::new();
        self.map_nodes(value, &mut |_, node| {
            nodes.push(node);
            node
        });
        nodes
    }
}
