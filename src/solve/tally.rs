//! Collecting the instances of an enumeration, each once up to the renaming of atoms.

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use invar_compiler::eval::{Canonical, EvalError, Evaluator, canonical};
use invar_compiler::instance::Trace;
use invar_ir::{QueryKind, Witness};
use rustc_hash::FxHashMap;

use super::{Confirmed, Finding, Question};
use crate::Reason;
use crate::limits::{TICK, lock};

const BATCH: usize = 256;

/// After the first instance, a replay spends only this many steps on searching states and relations.
const LATER_SEARCH_WORK: u64 = 30_000;

/// A count replays this many instances, and from then on one in this many. None of the others is shown.
const SAMPLE: usize = 128;

/// Racing back ends share one tally, since an instance that comes twice counts once.
#[derive(Default)]
pub(crate) struct Tally {
    keeps_all: bool,
    /// The number of instances that ends the search.
    enough: Option<usize>,
    /// Each instance, with its place in `kept`.
    seen: FxHashMap<Canonical, Option<usize>>,
    kept: Vec<Confirmed>,
}

impl Tally {
    pub fn new(keeps_all: bool) -> Self {
        Self {
            keeps_all,
            ..Self::default()
        }
    }

    pub fn until(enough: usize) -> Self {
        Self {
            enough: Some(enough),
            ..Self::new(true)
        }
    }

    pub fn count(&self) -> u64 {
        self.seen.len() as u64
    }

    /// The traces so far, in the order that they came, for a search that was cut short.
    pub fn traces_so_far(&self) -> Vec<Arc<Trace>> {
        let kept = self
            .kept
            .iter()
            .take(if self.keeps_all { usize::MAX } else { 1 });
        kept.map(|instance| instance.trace.clone()).collect()
    }

    /// The instances that were kept: first those where nothing wraps, and among them the shortest.
    pub fn take(&mut self) -> Vec<Confirmed> {
        let mut kept = std::mem::take(&mut self.kept);
        self.seen.values_mut().for_each(|place| *place = None);
        kept.sort_by(|a, b| {
            rank(a)
                .cmp(&rank(b))
                .then_with(|| a.trace.states.cmp(&b.trace.states))
        });
        kept.truncate(if self.keeps_all { usize::MAX } else { 1 });
        kept
    }

    fn has_enough(&self) -> bool {
        self.enough.is_some_and(|enough| self.seen.len() >= enough)
    }

    /// Whether an instance is worth replaying and keeping: it is new, or may be a better way to an old one.
    fn wants(&self, key: &Canonical, trace: &Trace, has_cost: bool) -> bool {
        match self.seen.get(key) {
            None => {
                self.keeps_all
                    || has_cost
                    || self.seen.len() < SAMPLE
                    || self.seen.len().is_multiple_of(SAMPLE)
            }
            Some(place) => place.is_some_and(|place| {
                has_cost || trace.steps.len() < self.kept[place].trace.steps.len()
            }),
        }
    }

    fn keep(&mut self, key: Canonical, instance: Confirmed) {
        match self.seen.entry(key) {
            Entry::Vacant(entry) => {
                entry.insert(Some(self.kept.len()));
                self.kept.push(instance);
            }
            Entry::Occupied(entry) => {
                if let Some(earlier) = entry.get().map(|place| &mut self.kept[place])
                    && rank(&instance) < rank(earlier)
                {
                    *earlier = instance;
                }
            }
        }
    }
}

fn rank(instance: &Confirmed) -> (bool, Option<u64>, usize) {
    (
        !instance.replayed.wrapped.is_empty(),
        instance.replayed.cost,
        instance.trace.steps.len(),
    )
}

/// Takes one back end's witnesses in batches, since an evaluator gets faster as it is used but
/// cannot move between the back end's threads.
pub(super) struct Intake<'a> {
    question: &'a Question,
    backend: &'a str,
    cancel: &'a AtomicBool,
    batch: Vec<Witness>,
    /// When the next witness closes the batch.
    due: Instant,
    rejection: Option<Finding>,
}

impl<'a> Intake<'a> {
    pub fn new(question: &'a Question, backend: &'a str, cancel: &'a AtomicBool) -> Self {
        Self {
            question,
            backend,
            cancel,
            batch: Vec::new(),
            due: Instant::now(),
            rejection: None,
        }
    }

    /// False once a witness has been rejected.
    pub fn offer(&mut self, witness: Witness) -> bool {
        self.batch.push(witness);
        if self.batch.len() >= BATCH || Instant::now() >= self.due {
            self.flush();
        }
        self.rejection.is_none()
    }

    /// Why a witness was rejected, if one was.
    pub fn finish(&mut self) -> Option<Finding> {
        self.flush();
        self.rejection.take()
    }

    fn flush(&mut self) {
        if self.rejection.is_none() && !self.batch.is_empty() {
            let mut evaluator = self.question.evaluator(self.cancel);
            if lock(&self.question.tally).count() > 0 {
                evaluator = evaluator.with_search_budget(LATER_SEARCH_WORK);
            }
            self.rejection = self
                .batch
                .drain(..)
                .try_for_each(|witness| self.question.collect(witness, self.backend, &evaluator))
                .err();
            self.due = Instant::now() + TICK;
        }
    }
}

impl Question {
    /// Takes one witness of an enumeration.
    fn collect(
        &self,
        witness: Witness,
        backend: &str,
        evaluator: &Evaluator,
    ) -> Result<(), Finding> {
        let trace = self.decode(&witness, backend)?;
        let key = self.key(&trace, evaluator).map_err(|error| match error {
            EvalError::Cancelled => Reason::Interrupted.into(),
            EvalError::Model(diagnostic) => Finding::Error(diagnostic),
            error => Reason::GaveUp(format!(
                "the names in `distinct` cannot be evaluated: {error}"
            ))
            .into(),
        })?;
        if lock(&self.tally).has_enough() {
            return Err(Finding::None { complete: false });
        } else if lock(&self.tally).wants(&key, &trace, self.model[self.command].counting.is_some())
        {
            let instance = self.confirm(witness, trace, backend, evaluator)?;
            lock(&self.tally).keep(key, instance);
        } else {
            lock(&self.tally).seen.entry(key).or_default();
        }
        Ok(())
    }

    /// What tells instances apart: the names in `distinct`, or else the state that the query projects.
    fn key(&self, trace: &Trace, evaluator: &Evaluator) -> Result<Canonical, EvalError> {
        if !self.model[self.command].distinct.is_empty() {
            return evaluator.distinct(trace).map(|(_, key)| key);
        }
        if trace.steps.is_empty() {
            return Ok(canonical(&self.model, trace));
        }
        let reached = trace.goal_at.unwrap_or(trace.states.len() - 1);
        let index = if matches!(self.lowered.problem.query.kind, QueryKind::Reach(_)) {
            reached
        } else {
            0
        };
        let states = vec![trace.states[index].clone()];
        Ok(canonical(
            &self.model,
            &Trace {
                world: trace.world.clone(),
                states,
                steps: Vec::new(),
                loop_to: None,
                goal_at: None,
                witnesses: Vec::new(),
            },
        ))
    }
}
