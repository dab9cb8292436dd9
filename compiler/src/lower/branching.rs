//! `can`, `must` and `force`, as labels that the problem's fixpoints define.

use invar_ir::{Fixpoint, Interval, Mentions, Modality, NodeId, Op, Role, Sort, Var};
use itertools::Itertools;

use super::lowerer::Lowerer;
use super::prime::BEYOND_A_STATE;
use crate::model::{Expr, ExprKind, TemporalBinaryOp, TemporalOp};

/// The greatest bound of an `eventually within` that is unrolled.
const MOST_UNROLLED_MOVES: i128 = 10_000;

pub type Fixpoints = Vec<Fixpoint>;

impl Lowerer<'_> {
    pub fn label(&mut self, modality: Modality) -> NodeId {
        let known = self
            .fixpoints
            .iter()
            .find(|fixpoint| fixpoint.modality == modality)
            .map(|fixpoint| fixpoint.label);
        let label = known.unwrap_or_else(|| {
            self.g.declare(Var {
                name: "label".into(),
                sort: Sort::Bool,
                range: Interval::BIT,
                role: Role::Label,
            })
        });
        self.fixpoints
            .extend(known.is_none().then_some(Fixpoint { label, modality }));
        self.g.var(label)
    }

    pub fn unrolled_moves(&mut self, moves: &Expr) -> u64 {
        self.constant(
            moves,
            "a number of moves",
            Interval::new(0, MOST_UNROLLED_MOVES),
        ) as u64
    }

    /// A state formula, or else its negation.
    pub fn state_formula(&mut self, expr: &Expr, holds: bool) -> NodeId {
        let formula = self.formula(expr);
        if self.g.mentions(formula, BEYOND_A_STATE) {
            self.at(expr.span, |this| this.fail("this must speak of one state; put `can` or `must` before each temporal operator in it"));
        }
        self.g.eq(formula, holds.into())
    }

    fn can_until(&mut self, hold: NodeId, goal: NodeId) -> NodeId {
        self.label(Modality::Until {
            hold,
            goal,
            within: None,
        })
    }

    /// Whether `path` holds on some run, or else fails on one.
    pub fn on_some_run(&mut self, path: &Expr, holds: bool) -> NodeId {
        match &*path.kind {
            ExprKind::Temporal(TemporalOp::After, a) => {
                let next = self.state_formula(a, holds);
                self.label(Modality::Next(next))
            }
            ExprKind::Temporal(op @ (TemporalOp::Eventually | TemporalOp::Always), a) => {
                let operand = self.state_formula(a, holds);
                if (*op == TemporalOp::Eventually) == holds {
                    self.can_until(NodeId::TRUE, operand)
                } else {
                    self.label(Modality::Always(operand))
                }
            }
            ExprKind::TemporalBinary(
                op @ (TemporalBinaryOp::Until | TemporalBinaryOp::Releases),
                a,
                b,
            ) => {
                let (a, b) = (self.state_formula(a, holds), self.state_formula(b, holds));
                if (*op == TemporalBinaryOp::Until) == holds {
                    return self.can_until(a, b);
                }
                let released = self.g.and([a, b]);
                let ways = [self.can_until(b, released), self.label(Modality::Always(b))];
                self.g.or(ways)
            }
            ExprKind::Within(moves, goal) if holds => {
                let (within, goal) = (
                    Some(self.quantity(moves, "a number of moves").into()),
                    self.state_formula(goal, true),
                );
                self.label(Modality::Until {
                    hold: NodeId::TRUE,
                    goal,
                    within,
                })
            }
            ExprKind::Within(moves, goal) => {
                let (moves, missed) = (self.unrolled_moves(moves), self.state_formula(goal, false));
                if moves == 0 {
                    // Some run must still go on from here.
                    return self.can_until(NodeId::FALSE, missed);
                }
                (0..moves).fold(missed, |later, _| {
                    let next = self.label(Modality::Next(later));
                    self.g.and([missed, next])
                })
            }
            _ => {
                self.fail("`can` and `must` take one future operator");
                NodeId::FALSE
            }
        }
    }

    pub fn forced(&mut self, mine: &Expr, goal: &Expr) -> NodeId {
        let (reaches, within, goal) = match &*goal.kind {
            ExprKind::Temporal(op @ (TemporalOp::Eventually | TemporalOp::Always), goal) => {
                (*op == TemporalOp::Eventually, None, goal)
            }
            ExprKind::Within(moves, goal) => (
                true,
                Some(self.quantity(moves, "a number of moves").into()),
                goal,
            ),
            _ => {
                self.fail("`force` takes `eventually` or `always`");
                return NodeId::FALSE;
            }
        };
        // One side can keep a condition exactly when the other cannot force its end.
        let (mine, goal) = (
            self.state_formula(mine, reaches),
            self.state_formula(goal, reaches),
        );
        let wins = self.label(Modality::Force { mine, goal, within });
        self.g.eq(wins, reaches.into())
    }

    /// A state formula that says that some run satisfies a temporal formula, if branching time can say so.
    pub fn as_branching(&mut self, formula: NodeId) -> Option<NodeId> {
        if !self.g.mentions(formula, BEYOND_A_STATE) {
            return Some(formula);
        }
        let is_state = |this: &Self, id: NodeId| !this.g.mentions(id, BEYOND_A_STATE);
        let (ways, parts) = (self.g.disjuncts(formula), self.g.conjuncts(formula));
        if ways.len() > 1
            || parts.iter().filter(|&&part| !is_state(self, part)).count() == 1 && parts.len() > 1
        {
            let is_choice = ways.len() > 1;
            let each: Option<Vec<NodeId>> = if is_choice { ways } else { parts }
                .into_iter()
                .map(|part| self.as_branching(part))
                .collect();
            return Some(if is_choice {
                self.g.or(each?)
            } else {
                self.g.and(each?)
            });
        }
        let negated = self.g.not(formula);
        if let Some([hold, goal]) = self
            .g
            .operands(formula, &Op::Until)
            .filter(|args| is_state(self, args[0]))
        {
            let goal = self.as_branching(goal)?;
            Some(self.can_until(hold, goal))
        } else if let Some([NodeId::TRUE, end]) = self
            .g
            .operands(negated, &Op::Until)
            .filter(|args| is_state(self, args[1]))
        {
            let kept = self.g.not(end);
            Some(self.label(Modality::Always(kept)))
        } else {
            let ([next], holds) = self
                .g
                .operands(formula, &Op::After)
                .map(|next| (next, true))
                .or(self
                    .g
                    .operands(negated, &Op::After)
                    .map(|next| (next, false)))?;
            let next = self.g.eq(next, holds.into());
            let next = self.as_branching(next)?;
            Some(self.label(Modality::Next(next)))
        }
    }

    /// The indices of the fixpoints whose labels `formula` reads, the outermost first.
    pub fn labels_in(&self, formula: NodeId) -> Vec<usize> {
        let cone = self
            .g
            .cone_until([formula], |id| !self.g.mentions(id, Mentions::LABEL));
        let reads = |fixpoint: &Fixpoint| {
            cone.iter()
                .any(|&id| self.g[id].op == Op::Var(fixpoint.label))
        };
        self.fixpoints.iter().positions(reads).rev().collect()
    }
}
