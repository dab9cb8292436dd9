//! What the form of a temporal formula shows, which decides the kind of query that can answer it.

use invar_ir::{Graph, Mentions, NodeId, Op};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::lowerer::Lowerer;
use super::prime::{BEYOND_A_STATE, TEMPORAL};

/// The most operators that `counts` on one way down from `formula`.
fn nesting(g: &Graph, formula: NodeId, counts: fn(&Op) -> bool) -> u32 {
    let mut depths = FxHashMap::default();
    for id in g.cone_until([formula], |id| !g.mentions(id, BEYOND_A_STATE)) {
        let inner = g[id]
            .args
            .iter()
            .filter_map(|arg| depths.get(arg).copied())
            .max()
            .unwrap_or(0);
        depths.insert(id, inner + u32::from(counts(&g[id].op)));
    }
    depths.get(&formula).copied().unwrap_or(0)
}

pub fn past_depth(g: &Graph, formula: NodeId) -> u32 {
    nesting(g, formula, |op| matches!(op, Op::Before | Op::Since))
}

/// How many steps ahead a formula reads, apart from what `until` puts off.
pub fn look_ahead(g: &Graph, formula: NodeId) -> u64 {
    nesting(g, formula, |op| {
        matches!(op, Op::After | Op::Next(_) | Op::Taken(_))
    })
    .into()
}

/// Whether the formula reads only a fixed number of steps ahead.
pub fn has_horizon(g: &Graph, formula: NodeId) -> bool {
    let cone = g.cone_until([formula], |id| !g.mentions(id, Mentions::FUTURE));
    cone.into_iter().all(|id| g[id].op != Op::Until)
}

/// Whether every run that satisfies the formula has a finite prefix that shows it.
pub fn is_finitely_shown(g: &Graph, formula: NodeId) -> bool {
    let (mut pending, mut seen) = (
        vec![(formula, true, false)],
        rustc_hash::FxHashSet::default(),
    );
    while let Some(item @ (id, holds, in_past)) = pending.pop() {
        let node = &g[id];
        if !seen.insert(item) || !g.mentions(id, TEMPORAL) {
            continue;
        }
        match node.op {
            Op::Until if !holds => return false,
            Op::Until | Op::After if in_past => return false,
            Op::Not | Op::And | Op::Or | Op::After | Op::Until | Op::Before | Op::Since => {
                let in_past = in_past || matches!(node.op, Op::Before | Op::Since);
                pending.extend(
                    node.args
                        .iter()
                        .map(|&arg| (arg, holds != (node.op == Op::Not), in_past)),
                );
            }
            Op::Exists => return false,
            _ => pending.extend(
                node.args
                    .iter()
                    .flat_map(|&arg| [(arg, true, in_past), (arg, false, in_past)]),
            ),
        }
    }
    true
}

/// The `p` of `eventually p`.
pub fn eventually_of(g: &Graph, formula: NodeId) -> Option<NodeId> {
    g.operands(formula, &Op::Until)
        .filter(|args| args[0] == NodeId::TRUE)
        .map(|[_, goal]| goal)
}

/// Whether every finite path can go on so that the formula holds (or else fails), as far as its form shows.
pub fn is_liveness(g: &Graph, formula: NodeId, holds: bool) -> bool {
    let node = &g[formula];
    match node.op {
        Op::Not => is_liveness(g, node.args[0], !holds),
        Op::And | Op::Or if (node.op == Op::And) == holds => {
            node.args.iter().all(|&arg| is_liveness(g, arg, holds))
        }
        Op::And | Op::Or => node.args.iter().any(|&arg| is_liveness(g, arg, holds)),
        _ => eventually_of(g, formula).is_some_and(|goal| holds || is_liveness(g, goal, false)),
    }
}

impl Lowerer<'_> {
    /// The state formula `p`, if `formula` says that `p` holds at some time.
    pub fn bad_states(&mut self, formula: NodeId) -> Option<NodeId> {
        if self.g.is_rigid(formula) {
            return Some(formula);
        } else if let Some(goal) = eventually_of(&self.g, formula) {
            return self.holding_at_some_time(goal);
        }
        self.through_junctions(formula, Self::bad_states)
    }

    /// The state formula `p`, if `eventually formula` says that `p` holds at some time.
    fn holding_at_some_time(&mut self, formula: NodeId) -> Option<NodeId> {
        if !self.g.mentions(formula, BEYOND_A_STATE) {
            return Some(formula);
        }
        self.through_junctions(formula, Self::holding_at_some_time)
            .or_else(|| self.bad_states(eventually_of(&self.g, formula).map(|_| formula)?))
    }

    /// Applies `convert` to the parts of a disjunction, or to the one part of a conjunction that is not rigid.
    fn through_junctions(
        &mut self,
        formula: NodeId,
        convert: fn(&mut Self, NodeId) -> Option<NodeId>,
    ) -> Option<NodeId> {
        let ways = self.g.disjuncts(formula);
        if ways.len() > 1 {
            let ways: Option<Vec<NodeId>> =
                ways.into_iter().map(|way| convert(self, way)).collect();
            return Some(self.g.or(ways?));
        }
        let (rigid, timed): (Vec<NodeId>, Vec<NodeId>) = self
            .g
            .conjuncts(formula)
            .into_iter()
            .partition(|&part| self.g.is_rigid(part));
        let only = timed
            .into_iter()
            .exactly_one()
            .ok()
            .filter(|_| !rigid.is_empty())?;
        let converted = convert(self, only)?;
        Some(self.g.and(rigid.into_iter().chain([converted])))
    }
}
