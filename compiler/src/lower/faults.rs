//! When a move is a fault of the model.
//!
//! Words lose what does not fit. So a body that may look at a value which is out of range is read
//! again, with room for that value. Where there cannot be room enough, the step is suspected, and the
//! evaluator has the last word.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use invar_ir::{NodeId, Origin, StepView, VarId};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Site;
use super::attempt::Attempt;
use super::body::{Content, Write};
use super::codec::Codec;
use super::lowerer::Lowerer;
use super::quantifiers::Case;
use super::widening::{Wider, outgrows};
use crate::diagnostic::Diagnostic;
use crate::model::{Expr, Mult, Stored, TransitionId};

/// The names that the declarations and facts speak of.
#[derive(Default)]
pub struct Subjects {
    pub of_rule: FxHashMap<Origin, Arc<BTreeSet<Stored>>>,
    pub of_declaration: FxHashMap<Stored, Arc<BTreeSet<Stored>>>,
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
    circular: BTreeSet<Stored>,
    /// Whether a value is too large even for the room that it has, so that `holds` may be wrong.
    outgrown: NodeId,
}

impl Lowerer<'_> {
    pub fn faults(&mut self, id: TransitionId, case: &Case, attempt: &Attempt) -> Option<Faults> {
        let strays = self.strays_of(attempt);
        let mut overfull = self.overfull_dependants(attempt);
        overfull.extend(self.hidden_circles(attempt, &strays));
        if self.has_failed()
            || overfull.is_empty() && strays.iter().all(|&strays| strays == NodeId::FALSE)
        {
            return None;
        }
        let mut trial = Trial::new(attempt, strays);
        let (unbound, mut excused) = (self.unbound(&trial), attempt.effect.clone());
        for (fits, write) in excused.fits.iter_mut().zip(&attempt.body.writes) {
            if let Some(ways) = unbound.get(&write.place.variable)
                && !matches!(write.content, Content::Member(false))
            {
                *fits = self.g.or(ways.iter().copied().chain([*fits]));
            }
        }
        trial.holds = self.is_met(attempt, &excused);
        if attempt.body.reads_next
            || !unbound
                .iter()
                .all(|(&variable, ways)| self.needs_no_room(variable, ways, &trial))
        {
            self.with_room(id, case, &overfull, &mut trial);
        }
        // What only a value out of range makes too large is no error until such a value is reached.
        Some(match self.error.take() {
            None => self.faults_of(trial),
            Some(limit) => {
                self.system.fault_limit.get_or_insert(limit);
                self.suspected_faults(attempt, &overfull)
            }
        })
    }

    /// Whether the writes of `variable` hold just if they go out of range or fit: they are one
    /// assignment, or elements of a set that do not meet out of range.
    fn needs_no_room(&mut self, variable: Stored, ways: &[NodeId], trial: &Trial) -> bool {
        let own = trial
            .writes
            .iter()
            .filter(|it| it.0.place.variable == variable)
            .collect_vec();
        let is_set = matches!(*self.storage.layouts[&variable].codec, Codec::Set { .. });
        let is_plain = |this: &mut Self, write: &Write| match &write.content {
            Content::Assigned(value) if own.len() == 1 => {
                let cells = if is_set {
                    Vec::new()
                } else {
                    this.cells_of(Vec::new(), value)
                };
                cells
                    .iter()
                    .all(|cell| this.has_multiplicity(&cell.1, Mult::Lone) == NodeId::TRUE)
            }
            Content::Member(true) => {
                is_set
                    && write
                        .place
                        .keys
                        .iter()
                        .all(|key| this.is_some(key) == NodeId::TRUE)
            }
            Content::Member(false) => {
                let added = Write {
                    content: Content::Member(true),
                    ..write.clone()
                };
                is_set && this.strays(&added) == NodeId::FALSE
            }
            _ => false,
        };
        own.iter().filter(|it| it.1 != NodeId::FALSE).count() == ways.len()
            && own.iter().all(|it| is_plain(self, &it.0))
    }

    /// The variables that may be given more than their words hold, and may pass that on to a
    /// variable which their declaration speaks of.
    fn overfull_dependants(&self, Attempt { body, effect, .. }: &Attempt) -> Vec<Stored> {
        let written = || body.writes.iter().map(|write| write.place.variable);
        let passes_on = |own: &Stored| {
            let names = &self.system.subjects.of_declaration[own];
            written().any(|other| other != *own && names.contains(&other))
        };
        let overfull = written()
            .zip(&effect.fits)
            .filter(|it| body.reads_next && *it.1 != NodeId::TRUE);
        overfull.map(|it| it.0).unique().filter(passes_on).collect()
    }

    /// The variables that some next state would take out of range, though the computed one never does.
    /// They may lie on a circle that folded away, as one through a variable with a single value does.
    fn hidden_circles(&mut self, attempt: &Attempt, strays: &[NodeId]) -> Vec<Stored> {
        let writes = attempt.body.writes.iter().zip(strays);
        let hidden = writes.filter(|&(write, &strays)| {
            strays == NodeId::FALSE
                && matches!(&write.content, Content::Assigned(value) if self.looks_ahead(value))
                && self.at(write.span, |this| this.strays(write)) != NodeId::FALSE
        });
        hidden.map(|it| it.0.place.variable).unique().collect()
    }

    /// For each write and equation, whether it is carried out and out of range.
    pub fn strays_of(&mut self, attempt: &Attempt) -> Vec<NodeId> {
        let mut view = StepView::new(0, &attempt.effect.updates);
        let strays = attempt.body.writes_and_equations().map(|write| {
            let strays = self.at(write.span, |this| this.strays(write));
            let strays = self.g.and([write.condition, strays]);
            view.apply(&mut self.g, strays)
        });
        strays.collect()
    }

    /// Reads the body again until each variable that goes out of range has room for its value. What
    /// one such value leads to may take another out of range, so each round can settle one more.
    fn with_room(&mut self, id: TransitionId, case: &Case, overfull: &[Stored], trial: &mut Trial) {
        let (mut wider, mut writes) = (Wider::new(), Vec::new());
        for round in 0.. {
            writes.extend(trial.writes.iter().map(|write| write.0.clone()));
            let (mut next, mut cramped) = (wider.clone(), None);
            for variable in self
                .unbound(trial)
                .into_keys()
                .chain(overfull.iter().copied())
            {
                let own = writes
                    .iter()
                    .filter(|write| write.place.variable == variable);
                let room = self.room_for(variable, &own.cloned().collect_vec());
                // The sum of a set, put back in that set, would square its room in each round.
                let runs_away = wider.contains_key(&variable)
                    && trial.circular.contains(&variable)
                    && outgrows(&room, &wider);
                // A single value that feeds on itself needs no more: only it would ask for itself.
                let is_chain = self.storage.values[&variable].arity() > 1
                    || matches!(*room.codec, Codec::Record(..))
                    || runs_away && trial.circular.len() > 1;
                if is_chain && wider.get(&variable) != Some(&room) {
                    cramped = Some(variable);
                }
                if !runs_away {
                    next.insert(variable, room);
                }
            }
            // A value that feeds on itself would ask for more room for ever.
            if next == wider || round > 2 * next.len() || self.has_failed() {
                match cramped.filter(|_| trial.outgrown != NodeId::FALSE) {
                    Some(variable) => self.note_cramped(id, variable),
                    None => trial.outgrown = NodeId::FALSE,
                }
                break;
            }
            wider = next;
            let again = self.widened(wider.clone(), |this| this.wide_trial(id, case));
            *trial = match again {
                Some(again) if self.error.is_none() => again,
                _ => break,
            };
        }
    }

    fn note_cramped(&mut self, id: TransitionId, variable: Stored) {
        let message = format!(
            "`{}` is computed from its own next value, and grows too far out of range to follow",
            self.model.name(variable)
        );
        let limit = Diagnostic::error(self.model[id].span, message);
        self.system.fault_limit.get_or_insert(limit);
    }

    fn wide_trial(&mut self, id: TransitionId, case: &Case) -> Option<Trial> {
        let attempt = self.attempt(id, case)?;
        let strays = self.strays_of(&attempt);
        let mut parts = vec![self.is_met(&attempt, &attempt.effect)];
        for variable in self.widening.declared.keys().copied().collect_vec() {
            parts.push(self.gains_only_declared(variable, &attempt.body.writes));
        }
        let outgrown = strays.iter().zip(&attempt.effect.fits);
        let outgrown = outgrown.map(|(&strays, &fits)| self.g.and_not(strays, fits));
        let outgrown = outgrown.collect_vec();
        let outgrown = self.g.or(outgrown);
        let allowed = self.may_be_met(&attempt, &mut |_, _, _| NodeId::TRUE);
        let outgrown = self.g.and([outgrown, allowed]);
        let mut trial = Trial::new(&attempt, strays);
        let (strays, mut rewriter) = (self.unbound(&trial), self.narrowing());
        for (variable, fits) in attempt.effect.fits_declared {
            let strays = strays.get(&variable).into_iter().flatten().copied();
            parts.push(self.g.or(strays.chain([fits])));
        }
        let mut view = StepView::new(0, &trial.updates);
        let mut declared = |this: &mut Self, node| {
            let node = view.apply(&mut this.g, node);
            rewriter.apply(&mut this.g, node)
        };
        let holds = self.g.and(parts);
        trial.holds = declared(self, holds);
        trial.outgrown = declared(self, outgrown);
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
        let some_strays = self.g.or(trial.straying().map(|it| it.1));
        let mut parts = vec![some_strays, trial.holds];
        for (rule, kept) in self.rules_after(&trial.updates) {
            let names = self.system.subjects.of_rule.get(&rule.origin);
            let waived = names.map_or(Vec::new(), |names| trial.strays_in(names));
            // A rule that every fault sets aside need not be built.
            if self.g.or(waived.iter().copied()) != some_strays {
                parts.push(self.g.or(waived.into_iter().chain([kept])));
            }
        }
        let writes = trial.straying().map(|(write, strays)| {
            let name = self.model.name(write.place.variable);
            let site = Site {
                span: write.span,
                description: format!("`{name}` is set outside its range or capacity"),
            };
            (*strays, site)
        });
        let certain = self.g.and(parts);
        Faults {
            writes: writes.collect(),
            inputs: trial.inputs,
            formula: self.g.or([certain, trial.outgrown]),
        }
    }

    /// Notes what the declaration of `stored` speaks of, and that it stands at `origin`.
    pub fn note_declaration(&mut self, stored: Stored, origin: Option<Origin>) {
        if self.model.has_transitions() {
            let (names, subjects) = (
                Arc::new(self.model.names_in_declaration(stored)),
                &mut self.system.subjects,
            );
            subjects
                .of_rule
                .extend(origin.map(|origin| (origin, names.clone())));
            subjects.of_declaration.insert(stored, names);
        }
    }

    /// Notes what `fact` speaks of. It has the sites from `first` on, but for those of declarations.
    pub fn note_fact(&mut self, fact: &Expr, first: usize) {
        if !self.model.has_transitions() {
            return;
        }
        let names = Arc::new(self.model.names_in([fact]));
        for site in first..self.sites.len() {
            let known = self.system.subjects.of_rule.entry(Origin(site as u32));
            known.or_insert_with(|| names.clone());
        }
    }

    /// For each written variable whose declaration may be set aside, the writes that do that.
    fn unbound(&self, trial: &Trial) -> BTreeMap<Stored, Vec<NodeId>> {
        let written = trial.writes.iter().map(|it| it.0.place.variable).unique();
        let ways = |it| {
            (
                it,
                trial.strays_in(&self.system.subjects.of_declaration[&it]),
            )
        };
        written.map(ways).filter(|it| !it.1.is_empty()).collect()
    }
}

impl Trial {
    /// `strays` has a formula for each write and equation. The caller sets `holds`.
    fn new(Attempt { body, effect, .. }: &Attempt, strays: Vec<NodeId>) -> Self {
        Self {
            inputs: body.inputs.clone(),
            holds: NodeId::TRUE,
            writes: body.writes_and_equations().cloned().zip(strays).collect(),
            updates: effect.updates.clone(),
            circular: body.circular.clone(),
            outgrown: NodeId::FALSE,
        }
    }

    fn straying(&self) -> impl Iterator<Item = &(Write, NodeId)> {
        self.writes.iter().filter(|it| it.1 != NodeId::FALSE)
    }

    /// The ways in which one of `names` goes out of range.
    fn strays_in(&self, names: &BTreeSet<Stored>) -> Vec<NodeId> {
        let own = self
            .straying()
            .filter(|it| names.contains(&it.0.place.variable));
        own.map(|it| it.1).collect()
    }
}
