//! Instances in which nothing wraps.
//!
//! A number that would wrap becomes one unknown, the *poison*. A formula is then replaced by one that
//! says that it holds whatever the poison is, by three-valued logic: so an overflow in a branch that
//! decides nothing does no harm.

use invar_ir::{Interval, NodeId, Op, Role, Sort, Var};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::lowerer::Lowerer;

#[derive(Default)]
pub struct Overflow {
    pub poison: Option<NodeId>,
    /// Whether any formula so far can wrap.
    pub is_possible: bool,
}

/// For each node that reads the poison.
#[derive(Clone, Copy)]
struct Rails {
    holds: NodeId,
    fails: NodeId,
    is_poisoned: NodeId,
}

impl Lowerer<'_> {
    pub fn declare_poison(&mut self) {
        let range = Interval::signed(self.world.scope.bit_width);
        let poison = self.g.declare(Var {
            name: "overflow".into(),
            sort: Sort::Int,
            range,
            role: Role::Constant,
        });
        self.overflow.poison = Some(self.g.var(poison));
    }

    /// A formula that implies `formula`, and that nothing in it that matters wraps.
    pub fn without_overflow(&mut self, formula: NodeId) -> NodeId {
        let Some(poison) = self.overflow.poison else {
            return formula;
        };
        let mut rails = FxHashMap::default();
        rails.insert(
            poison,
            Rails {
                holds: NodeId::FALSE,
                fails: NodeId::FALSE,
                is_poisoned: NodeId::TRUE,
            },
        );
        let zero = self.g.int(0);
        let mut cured = invar_ir::Rewriter::new(invar_ir::Mentions::CONSTANT);
        cured.replace(poison, zero);
        for id in self.g.cone_until([formula], |id| id <= poison) {
            if self.g[id].args.iter().any(|arg| rails.contains_key(arg)) {
                let value = cured.apply(&mut self.g, id);
                let own = self.rails(id, value, &rails);
                rails.insert(id, own);
            }
        }
        self.overflow.is_possible |= rails.contains_key(&formula);
        rails.get(&formula).map_or(formula, |rails| rails.holds)
    }

    /// `value` is the node with some number for the poison.
    fn rails(&mut self, id: NodeId, value: NodeId, known: &FxHashMap<NodeId, Rails>) -> Rails {
        let (op, args, is_formula) = (
            self.g[id].op.clone(),
            self.g[id].args.clone(),
            self.g[id].sort == Sort::Bool,
        );
        let g = &mut self.g;
        let of = args
            .iter()
            .map(|&arg| {
                let fails = if g[arg].sort == Sort::Bool {
                    g.not(arg)
                } else {
                    arg
                };
                known.get(&arg).copied().unwrap_or(Rails {
                    holds: arg,
                    fails,
                    is_poisoned: NodeId::FALSE,
                })
            })
            .collect_vec();
        let (holds, fails) = (
            of.iter().map(|rails| rails.holds).collect_vec(),
            of.iter().map(|rails| rails.fails).collect_vec(),
        );
        let (holds, fails) = match op {
            Op::Not => (fails[0], holds[0]),
            Op::And => (g.and(holds), g.or(fails)),
            Op::Or => (g.or(holds), g.and(fails)),
            // These grow with their operands: they may hold if their operands may.
            Op::After | Op::Until | Op::Before | Op::Since | Op::Exists => {
                let possible = fails
                    .into_iter()
                    .zip(&args)
                    .map(|(fails, arg)| {
                        if known.contains_key(arg) {
                            g.not(fails)
                        } else {
                            *arg
                        }
                    })
                    .collect_vec();
                let possible = g.with_args(id, &possible);
                (g.with_args(id, &holds), g.not(possible))
            }
            _ => {
                let is_poisoned = match op {
                    Op::Ite => {
                        let branch = g.ite(holds[0], of[1].is_poisoned, of[2].is_poisoned);
                        g.or([of[0].is_poisoned, branch])
                    }
                    _ => g.or(of.iter().map(|rails| rails.is_poisoned)),
                };
                if !is_formula {
                    return Rails {
                        holds: value,
                        fails: value,
                        is_poisoned,
                    };
                }
                let fails = g.not(value);
                return Rails {
                    holds: g.and_not(value, is_poisoned),
                    fails: g.and_not(fails, is_poisoned),
                    is_poisoned,
                };
            }
        };
        let decided = g.or([holds, fails]);
        Rails {
            holds,
            fails,
            is_poisoned: g.not(decided),
        }
    }
}
