//! Primes. A value is lowered for the current state, and a prime then moves its nodes one state on.

use std::sync::Arc;

use invar_ir::{Mentions, NodeId, Op, Rewriter, Role, Var, VarId};
use rustc_hash::FxHashMap;

use super::lowerer::Lowerer;
use super::value::{Table, Val};

/// Whatever makes a formula more than a state formula.
pub const BEYOND_A_STATE: Mentions = Mentions::NEXT.with(Mentions::TAKEN).with(TEMPORAL);
pub const TEMPORAL: Mentions = Mentions::FUTURE.with(Mentions::PAST);

#[derive(Default)]
pub struct Primes {
    /// Tells the meanings of a prime apart. It is 0 where a primed variable is `Next`.
    pub context: u32,
    contexts: u32,
    /// In a transition's body: the new values of the variables that it writes.
    updates: Option<FxHashMap<VarId, NodeId>>,
    shift: Option<Rewriter>,
    /// For `x''`: pairs of a variable and the one that always holds its next value.
    pub prophecies: Vec<(VarId, VarId)>,
}

impl Lowerer<'_> {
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
        let Primes {
            updates,
            shift,
            prophecies,
            ..
        } = &mut self.primes;
        let rewriter = shift.get_or_insert_with(|| {
            Rewriter::new(Mentions::STATE | Mentions::LABEL | BEYOND_A_STATE)
        });
        let mut is_misplaced = false;
        let result = rewriter.apply_with(&mut self.g, node, |g, id, _| match g[id].op {
            Op::Var(var) if g[var].role == Role::State => Some(match updates {
                Some(updates) => updates.get(&var).copied().unwrap_or(id),
                None => g.next(var),
            }),
            Op::Next(var) => {
                let known = prophecies
                    .iter()
                    .find(|pair| pair.0 == var)
                    .map(|pair| pair.1);
                let prophecy = known.unwrap_or_else(|| {
                    g.declare(Var {
                        name: format!("{}'", g[var].name),
                        ..g[var].clone()
                    })
                });
                prophecies.extend(known.is_none().then_some((var, prophecy)));
                Some(g.next(prophecy))
            }
            Op::After | Op::Until | Op::Before | Op::Since => Some(g.after(id)),
            Op::Var(_) | Op::Taken(_) => {
                is_misplaced = true;
                Some(id)
            }
            _ => None,
        });
        if is_misplaced {
            self.fail("`taken`, `can`, `must` and `force` cannot stand under a prime");
        }
        result
    }

    pub fn after(&mut self, formula: NodeId) -> NodeId {
        if self.g.mentions(formula, BEYOND_A_STATE | Mentions::LABEL) {
            self.g.after(formula)
        } else {
            self.shifted(formula)
        }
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
                index,
                atoms,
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
