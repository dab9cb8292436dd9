//! Limits on work. They count steps of evaluation, so a replay gives the same result on any machine.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Eval, Evaluator, Limit, Stop};
use crate::Span;

/// The work allowed for one fact, goal or step: some tens of seconds.
const PLAIN_WORK: u64 = 300_000_000;
/// The work allowed for all the searches in one replay: some tenths of a second.
const SEARCH_WORK: u64 = 1_000_000;
/// The most atoms that one listed relation may have.
const MAX_CELLS: u128 = 1 << 24;

pub struct Budget<'m> {
    spent: Cell<u64>,
    deadline: Cell<u64>,
    search_left: Cell<u64>,
    pub search_work: u64,
    pub cancel: Option<&'m AtomicBool>,
}

impl Budget<'_> {
    pub fn new() -> Self {
        Self {
            spent: Cell::new(0),
            deadline: Cell::new(u64::MAX),
            search_left: Cell::new(SEARCH_WORK),
            search_work: SEARCH_WORK,
            cancel: None,
        }
    }

    pub fn renew(&self) {
        self.search_left.set(self.search_work);
    }
}

impl Evaluator<'_> {
    /// The steps of evaluation taken so far.
    pub fn work_done(&self) -> u64 {
        self.budget.spent.get()
    }

    pub(super) fn tick(&self, work: u64) -> Eval<()> {
        let budget = &self.budget;
        budget.spent.update(|spent| spent + work);
        if budget.spent.get() > budget.deadline.get() {
            Err(Stop::Exhausted)
        } else if budget
            .cancel
            .is_some_and(|cancel| cancel.load(Ordering::Relaxed))
        {
            Err(Stop::Cancelled)
        } else {
            Ok(())
        }
    }

    pub(super) fn check_size(&self, cells: u128, span: Span) -> Eval<()> {
        if cells > MAX_CELLS {
            Err(Stop::Unchecked(span, Limit::Size))
        } else {
            Ok(())
        }
    }

    /// Charges for listing this many atoms, or refuses to.
    pub(super) fn reserve(&self, cells: u128, span: Span) -> Eval<()> {
        self.check_size(cells, span)?;
        self.tick(cells as u64 / 8)
    }

    fn limited<T>(&self, allowed: u64, stop: Stop, work: impl FnOnce() -> Eval<T>) -> Eval<T> {
        let budget = &self.budget;
        let outer = budget.deadline.get();
        budget
            .deadline
            .set(outer.min(budget.spent.get().saturating_add(allowed)));
        let result = work();
        budget.deadline.set(outer);
        match result {
            Err(Stop::Exhausted) if budget.spent.get() <= outer => Err(stop),
            _ => result,
        }
    }

    pub(super) fn plainly<T>(&self, span: Span, work: impl FnOnce() -> Eval<T>) -> Eval<T> {
        self.limited(PLAIN_WORK, Stop::Unchecked(span, Limit::Work), work)
    }

    pub(super) fn can_search(&self, candidates: f64) -> bool {
        candidates <= self.budget.search_left.get() as f64
    }

    /// Runs a search on what is left of the budget that all searches share.
    pub(super) fn search<T>(
        &self,
        span: Span,
        limit: Limit,
        work: impl FnOnce() -> Eval<T>,
    ) -> Eval<T> {
        let budget = &self.budget;
        let (left, spent) = (budget.search_left.get(), budget.spent.get());
        let result = self.limited(left, Stop::Unchecked(span, limit), work);
        budget
            .search_left
            .set(left.saturating_sub(budget.spent.get() - spent));
        result
    }

    /// A search for one state's steps, which is charged only if it fails, since a long trace needs many.
    pub(super) fn look_ahead<T>(&self, span: Span, work: impl FnOnce() -> Eval<T>) -> Eval<T> {
        const ALWAYS_ALLOWED: u64 = 10_000;
        let left = self.budget.search_left.get();
        let result = self.limited(
            left.max(ALWAYS_ALLOWED),
            Stop::Unchecked(span, Limit::Steps),
            work,
        );
        if matches!(result, Err(Stop::Unchecked(_, Limit::Steps))) {
            self.budget.search_left.set(0);
        }
        result
    }
}
