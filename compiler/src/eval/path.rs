//! States and paths as the evaluator holds them, and time along a path.

use std::cell::RefCell;
use std::rc::Rc;

use super::rel::Rel;
use super::temporal::Timeline;
use super::{Eval, Evaluator, Stop};
use crate::instance::{State, Step, Trace};
use crate::model::{FieldId, GlobalId, GlobalKind, SigId, SigKind, Stored, TransitionId};

/// One state. While states are being generated, some values are still missing.
pub struct Snapshot {
    /// No other snapshot or path has this number.
    pub serial: u64,
    /// Snapshots with the same number agree on all that never changes.
    pub rigid: u64,
    /// Indexed by [`Evaluator::slot`].
    pub values: Vec<Option<Rel>>,
}

/// A [`Step`] with the evaluator's relations.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Move {
    Transition(TransitionId, Vec<Rel>),
    Stutter,
    Free,
}

/// A position on a path. On a lasso it keeps counting round the loop, as past operators need.
pub type Time = usize;

/// Stands for every position after the end of a finite path.
pub const FAR: Time = Time::MAX;

pub struct Path {
    pub serial: u64,
    pub states: Vec<Rc<Snapshot>>,
    pub moves: Vec<Move>,
    pub loop_to: Option<usize>,
    /// This is one step that a transition's body is being asked about.
    pub in_transition: bool,
    /// This is known to be a fair run of the model, or the start of one.
    pub is_run: bool,
    pub timeline: RefCell<Timeline>,
}

impl Path {
    /// Which state stands at `time`; [`Stop::Open`] after the end of a finite path.
    pub fn index(&self, time: Time) -> Eval<usize> {
        match self.loop_to {
            _ if time < self.states.len() => Ok(time),
            Some(start) => Ok(start + (time - start) % (self.states.len() - start)),
            None => Err(Stop::Open),
        }
    }

    pub fn state(&self, time: Time) -> Eval<&Rc<Snapshot>> {
        Ok(&self.states[self.index(time)?])
    }
}

impl<'m> Evaluator<'m> {
    pub(super) fn serial(&self) -> u64 {
        self.serials.update(|serial| serial + 1);
        self.serials.get()
    }

    pub(super) fn slot(&self, stored: Stored) -> usize {
        match stored {
            Stored::Sig(id) => id.index(),
            Stored::Field(id) => self.model.sigs.len() + id.index(),
            Stored::Global(id) => self.model.sigs.len() + self.model.fields.len() + id.index(),
        }
    }

    /// Every name that a state gives a value.
    pub(super) fn stored_names(&self) -> impl Iterator<Item = Stored> {
        let sigs = SigId::all(self.model).map(Stored::Sig);
        let fields = FieldId::all(self.model).map(Stored::Field);
        let globals = GlobalId::all(self.model).map(Stored::Global);
        sigs.chain(fields)
            .chain(globals)
            .filter(|&stored| self.definition(stored).is_none())
    }

    /// The signatures that own atoms.
    pub(super) fn roots(&self) -> impl Iterator<Item = SigId> {
        SigId::all(self.model)
            .filter(|&sig| matches!(self.model[sig].kind, SigKind::TopLevel | SigKind::Matrix(_)))
    }

    pub(super) fn no_values(&self) -> Vec<Option<Rel>> {
        vec![None; self.model.sigs.len() + self.model.fields.len() + self.model.globals.len()]
    }

    /// `like` is a state with the same unchanging values, if there is one.
    pub(super) fn snapshot(
        &self,
        values: Vec<Option<Rel>>,
        like: Option<&Snapshot>,
    ) -> Rc<Snapshot> {
        let serial = self.serial();
        Rc::new(Snapshot {
            serial,
            rigid: like.map_or(serial, |like| like.rigid),
            values,
        })
    }

    pub(super) fn is_complete(&self, state: &Snapshot) -> bool {
        self.stored_names()
            .all(|stored| state.values[self.slot(stored)].is_some())
    }

    pub(super) fn finite_path(&self, states: Vec<Rc<Snapshot>>, moves: Vec<Move>) -> Path {
        Path {
            serial: self.serial(),
            states,
            moves,
            loop_to: None,
            in_transition: false,
            is_run: false,
            timeline: RefCell::default(),
        }
    }

    /// From which time on every formula repeats with the lasso's loop, and the loop's length.
    pub(super) fn period(&self, path: &Path) -> Option<(Time, usize)> {
        let start = path.loop_to?;
        let length = path.states.len() - start;
        Some((
            start + self.analysis.past_depth.get() as usize * length,
            length,
        ))
    }

    pub(super) fn next_time(&self, path: &Path, time: Time) -> Time {
        match self.period(path) {
            Some((settled, length)) if time + 1 >= settled + length => time + 1 - length,
            _ => time.saturating_add(1),
        }
    }

    pub(super) fn arity(&self, stored: Stored) -> usize {
        match stored {
            Stored::Sig(_) => 1,
            Stored::Field(id) => 1 + usize::from(self.model[id].bound.shape.arity()),
            Stored::Global(id) => usize::from(match &self.model[id].kind {
                GlobalKind::Defined(expr) => expr.arity,
                GlobalKind::Unknown(bound) | GlobalKind::Var(bound) => bound.shape.arity(),
            }),
        }
    }

    /// Reads a state, sharing what it can with the one before. The error says how it is malformed.
    pub(super) fn import_state(
        &self,
        state: &State,
        before: Option<(&State, &Snapshot)>,
    ) -> Result<Rc<Snapshot>, String> {
        let mut values = self.no_values();
        for stored in self.stored_names() {
            let (slot, name) = (self.slot(stored), self.model.name(stored));
            let relation = state
                .get(&stored)
                .ok_or_else(|| format!("`{name}` has no value"))?;
            values[slot] = match before {
                Some((state, snapshot)) if state.get(&stored) == Some(relation) => {
                    snapshot.values[slot].clone()
                }
                Some(_) if !self.model.is_variable(stored) => {
                    return Err(format!("`{name}` changes, but is not `var`"));
                }
                _ => {
                    let rel = self
                        .atoms
                        .import(relation)
                        .filter(|rel| rel.is_empty() || rel.arity() == self.arity(stored));
                    Some(rel.ok_or_else(|| format!("`{name}` has the wrong number of columns"))?)
                }
            };
        }
        let last = self.last_imported.take();
        let agrees = |other: &&Snapshot| {
            let same = |stored| values[self.slot(stored)] == other.values[self.slot(stored)];
            self.stored_names()
                .all(|stored| self.model.is_variable(stored) || same(stored))
        };
        let like = before
            .map(|(_, snapshot)| snapshot)
            .or_else(|| last.as_deref().filter(agrees));
        let snapshot = self.snapshot(values, like);
        self.last_imported.replace(Some(snapshot.clone()));
        Ok(snapshot)
    }

    pub(super) fn export_state(&self, state: &Snapshot) -> State {
        let value = |stored| {
            Some((
                stored,
                self.atoms
                    .export(state.values[self.slot(stored)].as_ref()?)
                    .into(),
            ))
        };
        self.stored_names().filter_map(value).collect()
    }

    fn import_step(&self, step: &Step) -> Option<Move> {
        Some(match step {
            Step::Stutter => Move::Stutter,
            Step::Free => Move::Free,
            Step::Transition(id, args) => {
                let params = &self.model.transitions.get(id.index())?.params;
                let arities = params
                    .iter()
                    .flat_map(|decl| decl.names.iter().map(|_| decl.bound.shape.arity()));
                let args: Vec<Rel> = args
                    .iter()
                    .map(|arg| self.atoms.import(arg))
                    .collect::<Option<_>>()?;
                let fits =
                    |(arg, arity): (&Rel, u8)| arg.is_empty() || arg.arity() == usize::from(arity);
                (args.len() == arities.clone().count() && args.iter().zip(arities).all(fits))
                    .then_some(Move::Transition(*id, args))?
            }
        })
    }

    pub(super) fn export_step(&self, step: &Move) -> Step {
        match step {
            Move::Stutter => Step::Stutter,
            Move::Free => Step::Free,
            Move::Transition(id, args) => {
                Step::Transition(*id, args.iter().map(|arg| self.atoms.export(arg)).collect())
            }
        }
    }

    /// Reads the first `length` states of a trace, with all its steps and witnesses.
    pub(super) fn import_trace(&self, trace: &Trace, length: usize) -> Result<Path, String> {
        let count = trace.states.len();
        if length == 0
            || trace.steps.len() + 1 != count + usize::from(trace.loop_to.is_some())
            || trace
                .loop_to
                .iter()
                .chain(&trace.goal_at)
                .any(|&index| index >= length)
        {
            return Err("its states, steps and loop do not fit together".into());
        }
        let mut states: Vec<Rc<Snapshot>> = Vec::with_capacity(length);
        for (index, state) in trace.states[..length].iter().enumerate() {
            let before = states
                .last()
                .map(|snapshot| (&trace.states[index - 1], &**snapshot));
            states.push(self.import_state(state, before)?);
        }
        let moves = trace
            .steps
            .iter()
            .map(|step| self.import_step(step))
            .collect::<Option<_>>();
        let mut path = self.finite_path(states, moves.ok_or("a step has the wrong arguments")?);
        path.loop_to = trace.loop_to;
        if self.is_static && trace.steps.is_empty() {
            path.moves.push(Move::Free);
            path.loop_to = Some(0);
        }
        let mut hints = self.hints.borrow_mut();
        hints.clear();
        for (local, value) in &trace.witnesses {
            hints
                .entry(*local)
                .or_default()
                .extend(self.atoms.import(value));
        }
        Ok(path)
    }
}
