//! What checking a command comes to.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use invar_backend::Progress;
use invar_compiler::diagnostic::Diagnostic;
use invar_compiler::instance::{Trace, World};
use invar_compiler::model::{CommandId, TransitionId};
use num_bigint::BigUint;

/// The answer to a command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// There is an instance, a path or a counterexample.
    Found,
    /// There is none, as far as [`Verdict::complete`] says.
    None,
    /// There is no answer, for this reason.
    Unknown(Reason),
}

impl Outcome {
    /// `found`, `none` or `unknown`.
    pub fn name(&self) -> &'static str {
        match self {
            Outcome::Found => "found",
            Outcome::None => "none",
            Outcome::Unknown(_) => "unknown",
        }
    }
}

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The time ran out.
    Timeout,
    /// The memory ran out.
    Memory,
    /// The caller asked to stop.
    Interrupted,
    /// No back end that may be used takes this problem.
    Refused(String),
    /// An incomplete method ran out of things to try.
    GaveUp(String),
    /// A back end, or Invar itself, broke down or gave a false witness.
    Failed(String),
    /// A check in `using` cannot be assumed.
    Lemma(String),
    /// The measure in `decreases` does not prove the property.
    Obligation,
    /// The model is at fault, as the diagnostics say.
    Error,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Reason::Timeout => "the time ran out",
            Reason::Memory => "the memory ran out",
            Reason::Interrupted => "interrupted",
            Reason::Obligation => "an obligation of its proof fails",
            Reason::Error => "the model has a fault",
            Reason::Refused(why)
            | Reason::GaveUp(why)
            | Reason::Failed(why)
            | Reason::Lemma(why) => why,
        })
    }
}

/// How a command came out against what was hoped. The greatest of several decides the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// As its `expect` says; without one, a check holds, and a run or reach finds something.
    Passed,
    /// It has no answer.
    Unknown,
    /// Not as hoped.
    Failed,
    /// The input or the call is at fault.
    Error,
}

impl Status {
    /// The exit status of the command line.
    pub fn exit_code(self) -> u8 {
        match self {
            Status::Passed => 0,
            Status::Failed => 1,
            Status::Error => 2,
            Status::Unknown => 3,
        }
    }

    fn of_unknown(reason: &Reason) -> Self {
        if *reason == Reason::Error {
            Status::Error
        } else {
            Status::Unknown
        }
    }
}

/// A trace that is not the command's answer, but bears on it.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// What the trace shows.
    pub kind: EvidenceKind,
    /// The trace.
    pub trace: Arc<Trace>,
}

/// What a piece of [`Evidence`] shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EvidenceKind {
    /// The property is broken within the bound, though no loop fits in it.
    BadPrefix,
    /// The last step sets a number out of range or overfills a sequence.
    Fault,
    /// The measure fails here.
    Obligation,
}

/// A check that a verdict assumes.
#[derive(Clone, Debug)]
pub struct Lemma {
    /// The check.
    pub command: CommandId,
    /// Whether it was proved completely, for the same scope and constants.
    pub proved: bool,
    /// What it assumes in turn.
    pub rests_on: Arc<[Lemma]>,
}

/// Everything that was found out about one command.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The command.
    pub command: CommandId,
    /// The answer.
    pub outcome: Outcome,
    /// False when a "none" or a count holds only up to [`Verdict::bound`], or the search was cut short.
    pub complete: bool,
    /// The back end that vouches for the answer, or that was working on it.
    pub backend: Option<String>,
    /// The instances, paths or counterexamples, shortest first. The evaluator has replayed each.
    pub traces: Vec<Arc<Trace>>,
    /// How many instances there are, if all were asked for and the search ended.
    pub count: Option<u64>,
    /// How many instances had been found when a search for all was cut short.
    pub count_so_far: Option<u64>,
    /// The transitions in the first trace; `None` in a model where nothing changes.
    pub moves: Option<u64>,
    /// What the command's `counting` counts in the first trace.
    pub cost: Option<u64>,
    /// The command's greatest number of steps or moves.
    pub bound: Option<u64>,
    /// With an unknown outcome: no witness has this many moves or fewer.
    pub checked: Option<u64>,
    /// How far the search was when it last said.
    pub progress: Progress,
    /// A trace that is shown beside the answer, or in its place.
    pub evidence: Option<Evidence>,
    /// Whether a check holds only because the facts and `init` allow nothing.
    pub vacuous: bool,
    /// Whether every instance needs a number to wrap around.
    pub needs_overflow: bool,
    /// Transitions that were shown never to fire.
    pub never_fire: Vec<TransitionId>,
    /// The checks in `using`.
    pub lemmas: Vec<Lemma>,
    /// The part of the property that a counterexample breaks, or the facts that conflict.
    pub explanation: Option<Diagnostic>,
    /// Errors and warnings about this command.
    pub diagnostics: Vec<Diagnostic>,
    /// How the answer was reached.
    pub notes: Vec<String>,
    /// Whether the answer is what the command's `expect` says or, without one, what is hoped.
    pub as_hoped: bool,
    /// The clauses of `expect` that the answer does not meet.
    pub unmet: Vec<String>,
    /// The scope that the answer is about.
    pub world: Option<Arc<World>>,
    /// The time that it took.
    pub elapsed: Duration,
}

impl Verdict {
    pub(crate) fn unknown(command: CommandId, reason: Reason) -> Self {
        Self {
            command,
            outcome: Outcome::Unknown(reason),
            complete: false,
            backend: None,
            traces: Vec::new(),
            count: None,
            count_so_far: None,
            moves: None,
            cost: None,
            bound: None,
            checked: None,
            progress: Progress::default(),
            evidence: None,
            vacuous: false,
            needs_overflow: false,
            never_fire: Vec::new(),
            lemmas: Vec::new(),
            explanation: None,
            diagnostics: Vec::new(),
            notes: Vec::new(),
            as_hoped: false,
            unmet: Vec::new(),
            world: None,
            elapsed: Duration::ZERO,
        }
    }

    /// How the command came out against what was hoped.
    pub fn status(&self) -> Status {
        match &self.outcome {
            Outcome::Unknown(reason) => Status::of_unknown(reason),
            _ if self.as_hoped && !self.vacuous => Status::Passed,
            _ => Status::Failed,
        }
    }

    /// The first trace of the answer, or else that of the evidence.
    pub fn trace(&self) -> Option<&Arc<Trace>> {
        self.traces
            .first()
            .or(self.evidence.as_ref().map(|evidence| &evidence.trace))
    }
}

/// The reachable states of a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateSpace {
    /// How many there are, with no reduction.
    pub states: BigUint,
    /// The most moves on a shortest path from a first state.
    pub depth: u64,
    /// The states where no transition can be taken.
    pub deadlocks: BigUint,
    /// How many steps from reachable states take each transition.
    pub fired: Vec<(TransitionId, BigUint)>,
}

/// What exploring a model comes to.
#[derive(Clone, Debug)]
pub struct Exploration {
    /// The states, unless the search was cut short or the model has a fault.
    pub space: Option<StateSpace>,
    /// The back end, the notes, and the reason or the fault if there is no answer.
    pub verdict: Verdict,
}
