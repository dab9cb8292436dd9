//! The steps that may be faults, where a body cannot be read with room for what is out of range.
//! They include every fault, so a model that reaches none of them has none.

use std::collections::BTreeSet;

use invar_ir::{Mentions, NodeId, StepView};
use itertools::Itertools;

use super::attempt::Attempt;
use super::body::{Content, Write};
use super::faults::Faults;
use super::lowerer::Lowerer;
use super::widening::Wider;
use crate::model::Stored;

impl Lowerer<'_> {
    /// The steps that go out of range, and pass the tests that can still be read.
    pub fn suspected_faults(&mut self, attempt: &Attempt, overfull: &[Stored]) -> Faults {
        let mut ways = self.strays_of(attempt);
        let mut view = StepView::new(0, &attempt.effect.updates);
        for (write, &fits) in attempt.body.writes.iter().zip(&attempt.effect.fits) {
            if overfull.contains(&write.place.variable) {
                let overflows = self.g.and_not(write.condition, fits);
                ways.push(view.apply(&mut self.g, overflows));
            }
        }
        let both = [self.g.or(ways), self.passes_plain_tests(attempt)];
        Faults {
            inputs: attempt.body.inputs.clone(),
            formula: self.g.and(both),
            writes: Vec::new(),
        }
    }

    /// Whether the body may hold, going by the present state and the next values of plain numbers.
    fn passes_plain_tests(&mut self, attempt: &Attempt) -> NodeId {
        let (mut plain, mut others, mut updates) = (Wider::new(), BTreeSet::new(), Vec::new());
        let writes = attempt.body.writes_and_equations().cloned();
        let writes = writes.sorted_by_key(|it| it.place.variable).collect_vec();
        for own in writes.chunk_by(|a, b| a.place.variable == b.place.variable) {
            let variable = own[0].place.variable;
            let declared = self.storage.layouts[&variable].clone();
            let is_known = declared.keys.is_empty()
                && declared.is_plain()
                && own.iter().all(|it| self.follows_from_the_present(it));
            match is_known.then(|| self.room_for(variable, own)) {
                Some(room) if room.is_plain() => {
                    let own = attempt.effect.updates.iter();
                    let own = own.filter(|update| update.0 == declared.vars[0]);
                    updates.extend(own.map(|update| (room.vars[0], update.1)));
                    plain.insert(variable, room);
                }
                _ => others.extend([variable]),
            }
        }
        self.widened(plain, |this| {
            let (mut view, mut narrowing) = (StepView::new(0, &updates), this.narrowing());
            this.may_be_met(attempt, &mut |this, expr, bindings| {
                if !this.model.names_in([expr]).is_disjoint(&others)
                    || bindings.iter().any(|it| this.looks_ahead(&it.1))
                {
                    return NodeId::TRUE;
                }
                let passes = this.with_updates(Some(&updates), |this| {
                    this.with_locals(bindings.to_vec(), |this| this.formula(expr))
                });
                if this.error.take().is_some() {
                    return NodeId::TRUE;
                }
                let passes = view.apply(&mut this.g, passes);
                narrowing.apply(&mut this.g, passes)
            })
        })
    }

    fn follows_from_the_present(&mut self, write: &Write) -> bool {
        let is_known = match &write.content {
            Content::Assigned(value) => !self.looks_ahead(value),
            content => content.is_free(),
        };
        is_known && !self.g.mentions(write.condition, Mentions::NEXT)
    }
}
