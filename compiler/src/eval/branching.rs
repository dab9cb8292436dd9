//! `can`, `must` and `force`, by exploring the states ahead.
//!
//! Each is a game: one player tries to reach a goal through states that hold, and picks the step
//! everywhere (`can`), nowhere (`must`) or where a formula says (`force`). Keeping `always p` is
//! the other player's failing to reach `not p`.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::env::{At, Env};
use super::graph::Node;
use super::temporal::Scan;
use super::{Eval, Evaluator, Limit, Stop};
use crate::model::{Expr, ExprKind, TemporalOp};

/// Where the player who seeks the goal picks the step.
#[derive(Clone, Copy)]
enum Turn<'m> {
    Always,
    Never,
    /// Where the formula has this value.
    Where(&'m Expr, bool),
}

struct Game<'a, 'm> {
    whole: &'m Expr,
    scan: Scan<'m>,
    within: Option<i128>,
    turn: Turn<'m>,
    env: &'a Env<'m>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Won,
    Lost,
    /// With whether the player picks the step.
    Playing(bool),
}

/// The states explored for one game, in breadth-first order, with their depths.
type Board = IndexMap<Node, (i128, Status), FxBuildHasher>;

impl<'m> Evaluator<'m> {
    pub(super) fn branching(&self, whole: &'m Expr, at: At<'_, 'm>) -> Eval<bool> {
        let (formula, turn) = match &*whole.kind {
            ExprKind::Can(formula) => (formula, Turn::Always),
            ExprKind::Force { mine, goal } => (goal, Turn::Where(mine, true)),
            _ => (whole.kind.operands()[0], Turn::Never),
        };
        let state = at.path.state(at.time)?;
        if !self.is_complete(state) {
            return Err(Stop::Open);
        }
        // The run at hand may be the example that settles it.
        let example = matches!(turn, Turn::Always);
        if at.path.is_run
            && !matches!(turn, Turn::Where(..))
            && self.judge(|| self.holds(formula, at))?.is_surely(example)
        {
            return Ok(example);
        }
        if !self.rules(state)?.others.is_empty() || self.has_changing_hierarchy() {
            return Err(Stop::Unchecked(whole.span, Limit::History));
        }
        let root = self.node(state);
        self.search(whole.span, Limit::States, || {
            self.nested(whole.span, || self.play(whole, formula, turn, root, at))
        })
    }

    fn play(
        &self,
        whole: &'m Expr,
        formula: &'m Expr,
        turn: Turn<'m>,
        root: Node,
        at: At<'_, 'm>,
    ) -> Eval<bool> {
        let (scan, within) = match &*formula.kind {
            ExprKind::Temporal(TemporalOp::After, goal) => {
                let some = matches!(turn, Turn::Always);
                let sought = |&next: &Node| Ok(self.holds_in(goal, next, at.env)? == some);
                return Ok(self.any(&self.next_nodes(root, turn)?, sought)? == some);
            }
            ExprKind::Temporal(op, goal) => (Scan::unary(*op, goal), None),
            ExprKind::TemporalBinary(op, hold, goal) => (Some(Scan::binary(*op, hold, goal)), None),
            ExprKind::Within(moves, goal) => (
                Scan::unary(TemporalOp::Eventually, goal),
                Some(self.number(moves, at)?.unwrap_or(-1)),
            ),
            _ => (None, None),
        };
        let scan = scan
            .filter(|scan| scan.forwards)
            .ok_or(Stop::Unchecked(whole.span, Limit::History))?;
        if !matches!(turn, Turn::Where(..)) && !self.is_live(root)? {
            return Ok(matches!(turn, Turn::Never));
        }
        let turn = match turn {
            _ if !scan.dual => turn,
            Turn::Always => Turn::Never,
            Turn::Never => Turn::Always,
            Turn::Where(mine, value) => Turn::Where(mine, !value),
        };
        Ok(self.wins(
            &Game {
                whole,
                scan,
                within,
                turn,
                env: at.env,
            },
            root,
        )? != scan.dual)
    }

    fn holds_in(&self, formula: &'m Expr, node: Node, env: &Env<'m>) -> Eval<bool> {
        self.holds(
            formula,
            At {
                path: &self.finite_path(vec![self.state_of(node)], Vec::new()),
                time: 0,
                env,
            },
        )
    }

    /// The states after `node`. Only `force` counts those where no run goes on.
    fn next_nodes(&self, node: Node, turn: Turn) -> Eval<Vec<Node>> {
        let mut next = Vec::new();
        for &(_, to) in self.edges(node)?.iter() {
            next.extend((matches!(turn, Turn::Where(..)) || self.is_live(to)?).then_some(to));
        }
        next.sort_unstable();
        next.dedup();
        Ok(next)
    }

    fn status(&self, game: &Game<'_, 'm>, node: Node, depth: i128) -> Eval<Status> {
        let operand = |formula| Ok(self.holds_in(formula, node, game.env)? != game.scan.dual);
        Ok(if operand(game.scan.goal)? {
            Status::Won
        } else if game.within == Some(depth) || !game.scan.hold.map_or(Ok(true), operand)? {
            Status::Lost
        } else {
            Status::Playing(match game.turn {
                Turn::Always => true,
                Turn::Never => false,
                Turn::Where(mine, value) => self.holds_in(mine, node, game.env)? == value,
            })
        })
    }

    fn wins(&self, game: &Game<'_, 'm>, root: Node) -> Eval<bool> {
        if game.within.is_some_and(|moves| moves < 0) {
            return Ok(false);
        }
        let meaning = self.meaning(game.whole, game.env);
        let label = |node| {
            self.graph
                .borrow()
                .labels
                .get(&meaning)?
                .get(&node)
                .copied()
        };
        let mut board = Board::from_iter([(root, (0, Status::Lost))]);
        let mut index = 0;
        while let Some((&node, &(depth, _))) = board.get_index(index) {
            let status = match label(node) {
                Some(won) => {
                    if won {
                        Status::Won
                    } else {
                        Status::Lost
                    }
                }
                None => self.status(game, node, depth)?,
            };
            match (status, game.turn) {
                (Status::Won, Turn::Always) => return Ok(true),
                (Status::Lost, Turn::Never) => return Ok(false),
                (Status::Playing(_), _) => {
                    for next in self.next_nodes(node, game.turn)? {
                        board.entry(next).or_insert((depth + 1, Status::Lost));
                    }
                }
                _ => {}
            }
            board[index].1 = status;
            index += 1;
        }
        let won = if matches!(game.turn, Turn::Never) && game.within.is_none() {
            // No state is lost, so only a fair cycle avoids the goal.
            let playing: Vec<Node> = board
                .iter()
                .filter(|(_, (_, status))| *status != Status::Won)
                .map(|(&node, _)| node)
                .collect();
            let lost = self.leading_to(&playing, self.on_fair_cycles(playing.clone())?)?;
            board
                .keys()
                .copied()
                .filter(|node| !lost.contains(node))
                .collect()
        } else {
            self.attractor(game, &board)?
        };
        if game.within.is_none() {
            let labels = board.keys().map(|node| (*node, won.contains(node)));
            self.graph
                .borrow_mut()
                .labels
                .entry(meaning)
                .or_default()
                .extend(labels);
        }
        Ok(won.contains(&root))
    }

    /// The states from which the player wins in time, found backwards from the goal move by move.
    fn attractor(&self, game: &Game<'_, 'm>, board: &Board) -> Eval<FxHashSet<Node>> {
        let mut sources: FxHashMap<Node, Vec<Node>> = FxHashMap::default();
        let mut needed = FxHashMap::default();
        let mut layer = Vec::new();
        for (&node, &(_, status)) in board {
            match status {
                Status::Won => layer.push(node),
                Status::Lost => {}
                Status::Playing(picks) => {
                    let next = self.next_nodes(node, game.turn)?;
                    needed.insert(node, if picks { 1 } else { next.len() as isize });
                    next.into_iter()
                        .for_each(|to| sources.entry(to).or_default().push(node));
                }
            }
        }
        let mut won = FxHashSet::default();
        let mut moves = 0;
        while !layer.is_empty() && game.within.is_none_or(|within| moves <= within) {
            won.extend(&layer);
            let earlier = layer
                .iter()
                .filter_map(|node| sources.get(node))
                .flatten()
                .copied();
            layer = earlier
                .filter(|node| {
                    needed
                        .get_mut(node)
                        .is_some_and(|count| std::mem::replace(count, *count - 1) == 1)
                })
                .collect();
            moves += 1;
        }
        Ok(won)
    }
}
