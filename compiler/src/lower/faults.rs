//! When a move is a fault of the model.
//!
//! Words lose what does not fit. So a body that may look at a value which is out of range is read
//! again, with room for that value.

use std::collections::{BTreeMap, BTreeSet};

use invar_ir::{Constraint, Mentions, NodeId, Origin, Rewriter, StepView, VarId};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Site;
use super::body::{Content, Write};
use super::lowerer::Lowerer;
use super::quantifiers::Case;
use super::system::Attempt;
use super::widening::Wider;
use crate::model::{Expr, Stored, TransitionId};

/// Where a constraint comes from.
#[derive(Clone)]
pub enum Source {
    Declaration(Stored),
    Fact(Expr),
}

#[derive(Default)]
pub struct Sources {
    of: FxHashMap<Origin, Source>,
    /// The names that each speaks of.
    names: FxHashMap<Origin, BTreeSet<Stored>>,
}

impl Sources {
    /// A declaration that is first needed in the midst of a fact keeps its own source.
    pub fn note(&mut self, origins: impl IntoIterator<Item = Origin>, source: Source) {
        for origin in origins {
            self.of.entry(origin).or_insert_with(|| source.clone());
        }
    }
}

/// The faults of one move, over the declared variables and the inputs.
pub struct Faults {
    pub inputs: Vec<VarId>,
    /// Whether it is a fault.
    pub formula: NodeId,
    /// Whether each write is out of range.
    pub writes: Vec<(NodeId, Site)>,
}

/// An attempt that may go out of range.
struct Trial {
    inputs: Vec<VarId>,
    /// Whether the body holds, and what stays in range fits its words.
    holds: NodeId,
    /// The writes, each with whether it is carried out and out of range.
    writes: Vec<(Write, NodeId)>,
    updates: Vec<(VarId, NodeId)>,
}

impl Lowerer<'_> {
    pub fn faults(&mut self, id: TransitionId, case: &Case, attempt: &Attempt) -> Option<Faults> {
        let strays = self.strays_of(attempt);
        if self.has_failed() || strays.iter().all(|&strays| strays == NodeId::FALSE) {
            return None;
        }
        let mut excused = attempt.effect.clone();
        for (holds, &strays) in excused.holds.iter_mut().zip(&strays) {
            *holds = self.g.or([*holds, strays]);
        }
        let mut trial = Trial {
            inputs: attempt.body.inputs.clone(),
            holds: self.is_met(attempt, &excused),
            writes: attempt.body.writes.iter().cloned().zip(strays).collect(),
            updates: attempt.effect.updates.clone(),
        };
        if attempt.body.reads_next || overlaps(&trial) {
            self.with_room(id, case, &mut trial);
        }
        Some(self.faults_of(trial))
    }

    fn strays_of(&mut self, attempt: &Attempt) -> Vec<NodeId> {
        let mut view = StepView::new(0, &attempt.effect.updates);
        let strays = attempt.body.writes.iter().map(|write| {
            let strays = self.at(write.span, |this| this.strays(write));
            let strays = self.g.and([write.condition, strays]);
            view.apply(&mut self.g, strays)
        });
        strays.collect()
    }

    /// Reads the body again until each variable that goes out of range has room for its value. What
    /// one such value leads to may take another out of range, so each round can settle one more.
    fn with_room(&mut self, id: TransitionId, case: &Case, trial: &mut Trial) {
        let mut wider = Wider::new();
        for _ in 0..=self.model.variables().count() {
            let mut next = wider.clone();
            for variable in straying(trial).into_keys() {
                let own = trial.writes.iter().map(|write| &write.0);
                let own = own.filter(|write| write.place.variable == variable);
                let layout = wider
                    .get(&variable)
                    .unwrap_or(&self.storage.layouts[&variable]);
                let layout = self.room_for(variable, &layout.clone(), &own.cloned().collect_vec());
                next.insert(variable, layout);
            }
            if next == wider || self.has_failed() {
                break;
            }
            wider = next;
            let again = self.widened(wider.clone(), |this| this.wide_trial(id, case));
            *trial = match again {
                Some(again) if self.error.is_none() => again,
                _ => break,
            };
        }
        // What only a value out of range makes too large is no error; the last reading stands.
        self.error = None;
    }

    fn wide_trial(&mut self, id: TransitionId, case: &Case) -> Option<Trial> {
        let attempt = self.attempt(id, case)?;
        let strays = self.strays_of(&attempt);
        let holds = self.is_met(&attempt, &attempt.effect);
        let mut trial = Trial {
            holds,
            writes: attempt.body.writes.into_iter().zip(strays).collect(),
            inputs: attempt.body.inputs,
            updates: attempt.effect.updates,
        };
        let (strays, mut rewriter) = (straying(&trial), Rewriter::new(Mentions::STATE));
        let mut parts = vec![holds];
        for (variable, fits) in attempt.effect.fits_declared {
            let declared = self.widening.declared[&variable].0.clone();
            let wider = self.storage.layouts[&variable].clone();
            let strays = strays.get(&variable).into_iter().flatten().copied();
            parts.push(self.g.or(strays.chain([fits])));
            let words = self.layout_words(&declared);
            let words = self.recoded(&declared, &words, &wider).words;
            for (word, value) in self.layout_words(&wider).into_iter().zip(words) {
                rewriter.replace(word, value);
            }
        }
        let mut view = StepView::new(0, &trial.updates);
        let mut declared = |this: &mut Self, node| {
            let node = view.apply(&mut this.g, node);
            rewriter.apply(&mut this.g, node)
        };
        let holds = self.g.and(parts);
        trial.holds = declared(self, holds);
        for (write, strays) in &mut trial.writes {
            *strays = declared(self, *strays);
            let value = match &mut write.content {
                Content::Assigned(value) => Some(value),
                _ => write.place.element.as_mut(),
            };
            for value in write.place.keys.iter_mut().chain(value) {
                *value = self.map_nodes(value, &mut declared);
            }
        }
        for (_, value) in &mut trial.updates {
            *value = declared(self, *value);
        }
        Some(trial)
    }

    fn faults_of(&mut self, trial: Trial) -> Faults {
        let strays = straying(&trial);
        let some_strays = self.g.or(strays.values().flatten().copied());
        let mut parts = vec![some_strays, trial.holds];
        for (rule, kept) in self.rules_after(&trial.updates) {
            let names = self.names_of(rule);
            let waived = strays.iter().filter(|entry| names.contains(entry.0));
            let waived = waived.flat_map(|entry| entry.1).copied().collect_vec();
            // It cannot matter to a step in which one of these is out of range.
            if self.g.or(waived.iter().copied()) != some_strays {
                parts.push(self.g.or(waived.into_iter().chain([kept])));
            }
        }
        let writes = trial.writes.iter().filter(|it| it.1 != NodeId::FALSE);
        let writes = writes.map(|(write, strays)| {
            let name = self.model.name(write.place.variable);
            let site = Site {
                span: write.span,
                description: format!("`{name}` is set outside its range or capacity"),
            };
            (*strays, site)
        });
        Faults {
            writes: writes.collect(),
            inputs: trial.inputs,
            formula: self.g.and(parts),
        }
    }

    fn names_of(&mut self, rule: Constraint) -> BTreeSet<Stored> {
        let (model, Sources { of, names }) = (self.model, &mut self.system.sources);
        let names = names
            .entry(rule.origin)
            .or_insert_with(|| match of.get(&rule.origin) {
                Some(&Source::Declaration(stored)) => model.names_in_declaration(stored),
                Some(Source::Fact(fact)) => model.names_in([fact]),
                None => BTreeSet::new(),
            });
        names.clone()
    }
}

/// For each variable that may go out of range, the ways in which it does.
fn straying(trial: &Trial) -> BTreeMap<Stored, Vec<NodeId>> {
    let mut ways: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (write, strays) in trial.writes.iter().filter(|it| it.1 != NodeId::FALSE) {
        ways.entry(write.place.variable).or_default().push(*strays);
    }
    ways
}

/// Whether a variable that may go out of range has several writes.
fn overlaps(trial: &Trial) -> bool {
    let counts = trial.writes.iter().counts_by(|it| it.0.place.variable);
    straying(trial).keys().any(|variable| counts[variable] > 1)
}
