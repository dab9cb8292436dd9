//! Linear time, with past, on lassos and on finite paths.
//!
//! Every unbounded operator is a scan for a goal, forwards or backwards. A formula whose past
//! operators nest d deep repeats from the loop's d-th round on, so a lasso is unrolled that far.
//! After the end of a finite path variables are unknown, and so is whatever rests on them.

use rustc_hash::FxHashMap;

use super::env::{At, Meaning};
use super::logic::Judged;
use super::path::{FAR, Move, Path, Time};
use super::{Eval, Evaluator, Stop};
use crate::model::{Expr, TemporalBinaryOp, TemporalOp, TransitionId};

/// The known values of temporal formulas on one path.
#[derive(Default)]
pub struct Timeline {
    formulas: FxHashMap<Meaning, usize>,
    values: FxHashMap<(usize, Time), Judged>,
}

/// `hold until goal` or `hold since goal`; with `dual`, the negation of that over negated operands.
#[derive(Clone, Copy)]
pub struct Scan<'m> {
    pub hold: Option<&'m Expr>,
    pub goal: &'m Expr,
    pub forwards: bool,
    pub dual: bool,
}

impl<'m> Scan<'m> {
    /// `None` for `after` and `before`.
    pub fn unary(op: TemporalOp, goal: &'m Expr) -> Option<Self> {
        use TemporalOp::*;
        let scan = Self {
            hold: None,
            goal,
            forwards: matches!(op, Always | Eventually),
            dual: matches!(op, Always | Historically),
        };
        (!matches!(op, After | Before)).then_some(scan)
    }

    pub fn binary(op: TemporalBinaryOp, hold: &'m Expr, goal: &'m Expr) -> Self {
        use TemporalBinaryOp::*;
        Self {
            hold: Some(hold),
            goal,
            forwards: matches!(op, Until | Releases),
            dual: matches!(op, Releases | Triggered),
        }
    }
}

impl<'m> Evaluator<'m> {
    pub(super) fn temporal(
        &self,
        whole: &'m Expr,
        op: TemporalOp,
        inner: &'m Expr,
        at: At<'_, 'm>,
    ) -> Eval<bool> {
        match (Scan::unary(op, inner), op, at.time) {
            (Some(scan), ..) => self.scan_for(whole, scan, at),
            (_, TemporalOp::After, _) => {
                self.holds(inner, at.when(self.next_time(at.path, at.time)))
            }
            (_, _, 0) => Ok(false),
            (_, _, FAR) => Err(Stop::Open),
            _ => self.holds(inner, at.when(at.time - 1)),
        }
    }

    pub(super) fn temporal_binary(
        &self,
        whole: &'m Expr,
        op: TemporalBinaryOp,
        left: &'m Expr,
        right: &'m Expr,
        at: At<'_, 'm>,
    ) -> Eval<bool> {
        self.scan_for(whole, Scan::binary(op, left, right), at)
    }

    /// The positions from `time` on, until they repeat or the path ends.
    pub(super) fn positions(
        &self,
        path: &Path,
        time: Time,
        forwards: bool,
    ) -> Box<dyn Iterator<Item = Time>> {
        match self.period(path) {
            _ if !forwards => Box::new((0..=time).rev()),
            Some((settled, length)) => Box::new((time..settled + length).chain(settled..time)),
            None => Box::new((time..path.states.len()).chain([FAR])),
        }
    }

    fn scan_for(&self, whole: &'m Expr, scan: Scan<'m>, at: At<'_, 'm>) -> Eval<bool> {
        if !scan.forwards && at.time == FAR {
            return Err(Stop::Open);
        }
        let meaning = self.meaning(whole, at.env);
        let formula = {
            let formulas = &mut at.path.timeline.borrow_mut().formulas;
            let fresh = formulas.len();
            *formulas.entry(meaning).or_insert(fresh)
        };
        let operand = |expr, time| {
            Ok(self
                .judge(|| self.holds(expr, at.when(time)))?
                .negated_if(scan.dual))
        };
        let mut seen = Vec::new();
        let mut rest = None;
        for time in self.positions(at.path, at.time, scan.forwards) {
            rest = at
                .path
                .timeline
                .borrow()
                .values
                .get(&(formula, time))
                .copied();
            if rest.is_some() {
                break;
            }
            let goal = operand(scan.goal, time)?;
            let hold = match scan.hold {
                Some(hold) if !goal.is_surely(true) => operand(hold, time)?,
                _ => Judged::TRUE,
            };
            seen.push((time, goal, hold));
            if goal.is_surely(true) || hold.is_surely(false) {
                rest = Some(Judged::FALSE);
                break;
            }
        }
        let mut result = rest.unwrap_or(Judged::FALSE);
        // A scan that went right round a loop saw it all only from where it entered.
        if rest.is_none()
            && scan.forwards
            && let Some((_, length)) = self.period(at.path)
        {
            result = seen
                .iter()
                .rev()
                .take(length)
                .fold(result, |later, (_, goal, hold)| goal.or(hold.and(later)));
        }
        let mut timeline = at.path.timeline.borrow_mut();
        for (time, goal, hold) in seen.into_iter().rev() {
            result = goal.or(hold.and(result));
            timeline.values.insert((formula, time), result);
        }
        self.accept(result.negated_if(scan.dual))
    }

    /// The positions that `eventually within moves` looks at.
    pub(super) fn window(
        &self,
        moves: &'m Expr,
        at: At<'_, 'm>,
    ) -> Eval<impl Iterator<Item = Time> + use<>> {
        let count = self
            .number(moves, at)?
            .map_or(0, |moves| moves.clamp(-1, u32::MAX.into()) + 1);
        Ok(self.positions(at.path, at.time, true).take(count as usize))
    }

    pub(super) fn within(&self, moves: &'m Expr, goal: &'m Expr, at: At<'_, 'm>) -> Eval<bool> {
        self.any(self.window(moves, at)?, |time| {
            self.holds(goal, at.when(time))
        })
    }

    pub(super) fn is_taken(
        &self,
        transition: TransitionId,
        args: Option<&'m [Expr]>,
        at: At<'_, 'm>,
    ) -> Eval<bool> {
        match at
            .path
            .moves
            .get(at.path.index(at.time)?)
            .ok_or(Stop::Open)?
        {
            Move::Transition(taken, values) if *taken == transition => {
                args.map_or(Ok(true), |args| Ok(self.values_of(args, at)? == *values))
            }
            _ => Ok(false),
        }
    }
}
