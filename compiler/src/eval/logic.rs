//! Three-valued logic, which also tracks whether a truth value rests on a number that wrapped.

use super::{Eval, Evaluator, Stop, Wrapped};

/// An index into the evaluator's list of wrapped numbers.
pub type WrapId = u32;

/// A formula's value. The error, if any, is a doubt: see [`Stop::is_doubt`].
#[derive(Clone, Copy)]
pub struct Judged {
    pub truth: Eval<bool>,
    pub wrapped: Option<WrapId>,
}

impl Judged {
    pub const FALSE: Judged = Judged {
        truth: Ok(false),
        wrapped: None,
    };
    pub const TRUE: Judged = Judged {
        truth: Ok(true),
        wrapped: None,
    };

    /// Whether it has this value, whatever any wrapped number should have been.
    pub fn is_surely(self, value: bool) -> bool {
        self.truth == Ok(value) && self.wrapped.is_none()
    }

    pub fn negated_if(self, negate: bool) -> Judged {
        Judged {
            truth: self.truth.map(|truth| truth != negate),
            ..self
        }
    }

    pub fn or(self, other: Judged) -> Judged {
        match (self.truth, other.truth) {
            _ if other.is_surely(true) => other,
            (Ok(true), _) => self,
            (_, Ok(true)) => other,
            (Ok(false), Ok(false)) => Judged {
                wrapped: self.wrapped.or(other.wrapped),
                ..self
            },
            (Err(Stop::Unchecked(..)), _) | (_, Ok(false)) => self,
            _ => other,
        }
    }

    pub fn and(self, other: Judged) -> Judged {
        self.negated_if(true)
            .or(other.negated_if(true))
            .negated_if(true)
    }
}

impl Evaluator<'_> {
    pub(super) fn record_wrap(&self, wrapped: Wrapped) {
        if self.wrapped.get().is_none() {
            self.wrapped.set(Some(
                self.wraps.borrow_mut().insert_full(wrapped).0 as WrapId,
            ));
        }
    }

    pub(super) fn note_wrap(&self, wrapped: Option<WrapId>) {
        self.wrapped.set(self.wrapped.get().or(wrapped));
    }

    /// Runs `work`, and gives the wrap that its result rests on instead of noting it.
    pub(super) fn watch_wraps<T>(&self, work: impl FnOnce() -> T) -> (T, Option<WrapId>) {
        let outer = self.wrapped.take();
        let result = work();
        (result, self.wrapped.replace(outer))
    }

    pub(super) fn judge(&self, work: impl FnOnce() -> Eval<bool>) -> Eval<Judged> {
        match self.watch_wraps(work) {
            (Err(stop), _) if !stop.is_doubt() => Err(stop),
            (truth, wrapped) => Ok(Judged { truth, wrapped }),
        }
    }

    pub(super) fn accept(&self, judged: Judged) -> Eval<bool> {
        self.note_wrap(judged.wrapped);
        judged.truth
    }

    /// Whether `test` holds of some item. A doubt about one item does not end the search.
    pub(super) fn any<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        mut test: impl FnMut(T) -> Eval<bool>,
    ) -> Eval<bool> {
        let mut found = Judged::FALSE;
        for item in items {
            found = found.or(self.judge(|| test(item))?);
            if found.is_surely(true) {
                break;
            }
        }
        self.accept(found)
    }

    pub(super) fn all<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        mut test: impl FnMut(T) -> Eval<bool>,
    ) -> Eval<bool> {
        Ok(!self.any(items, |item| Ok(!test(item)?))?)
    }
}

/// `None` if the value depends on states that are not there.
pub fn if_known<T>(result: Eval<T>) -> Eval<Option<T>> {
    match result {
        Err(Stop::Open) => Ok(None),
        _ => result.map(Some),
    }
}
