//! The work on one command: lowering its questions and putting them to the back ends.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use invar_backend::Settings;
use invar_compiler::diagnostic::Diagnostic;
use invar_compiler::eval::Evaluator;
use invar_compiler::instance::World;
use invar_compiler::lower::{self, Lowered, Purpose};
use invar_compiler::model::{CommandId, TransitionId};

use super::lemmas::Setting;
use crate::limits::{Halt, lock};
use crate::solve::{Finding, Question, Reply, Solver, Tally};
use crate::{Activity, Backends, Instances, Options, Reason, Spec, Verdict};

/// What the jobs of one batch have in common.
pub(super) struct Shared {
    pub options: Arc<Options>,
    pub backends: Backends,
    /// How many commands may be running now.
    pub workers: AtomicUsize,
    /// The transitions that never fire, for each setting where they have been sought.
    pub never_fire: Mutex<HashMap<Setting, Vec<TransitionId>>>,
    /// How often each name has been given to certificates.
    pub proof_names: Mutex<HashMap<String, u32>>,
}

pub(super) struct Job {
    pub spec: Spec,
    pub command: CommandId,
    pub shared: Arc<Shared>,
    pub memory: u64,
    /// Whether the other commands wait for this one.
    pub is_alone: bool,
    pub started: Instant,
    /// How long the command took to lower, as each side question will again.
    pub lowering_time: Duration,
    pub halt: Arc<Halt>,
    pub activity: Arc<Mutex<Activity>>,
    /// What is known so far.
    pub verdict: Verdict,
    /// What stands if the job has to be left behind.
    pub published: Arc<Mutex<Option<Verdict>>>,
}

impl Job {
    pub fn options(&self) -> &Options {
        &self.shared.options
    }

    pub fn publish(&self) {
        *lock(&self.published) = Some(self.verdict.clone());
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        if !self.verdict.diagnostics.contains(&diagnostic) {
            self.verdict.diagnostics.push(diagnostic);
        }
    }

    /// Reports a fault of the model, unless it is only the echo of being stopped.
    pub fn fail(&mut self, diagnostic: Diagnostic) -> Reason {
        self.halt.reason().unwrap_or_else(|| {
            self.report(diagnostic);
            Reason::Error
        })
    }

    pub fn evaluator(&self, world: &Arc<World>) -> Evaluator<'_> {
        Evaluator::new(&self.spec.model, self.command, world.clone()).cancelled_by(self.halt.flag())
    }

    pub fn lower_in(
        &self,
        spec: &Spec,
        purpose: Purpose,
        enumerate: bool,
    ) -> Result<Option<Lowered>, Diagnostic> {
        let Options {
            exact_ints,
            symmetry,
            ..
        } = *self.options();
        let options = lower::Options {
            loader: spec.loader.as_ref(),
            exact_ints,
            // A condition nearly always can hold, and breaking symmetry only makes that harder to show.
            symmetry: symmetry && purpose != Purpose::Condition,
            enumerate,
            cancel: self.halt.flag(),
        };
        lower::lower(&spec.model, self.command, purpose, options)
    }

    /// Lowers a question that the verdict depends on.
    pub fn lower(&mut self, purpose: Purpose, enumerate: bool) -> Result<Option<Lowered>, Reason> {
        let started = Instant::now();
        let lowered = self
            .lower_in(&self.spec, purpose, enumerate)
            .map_err(|error| self.fail(error))?;
        self.lowering_time = self.lowering_time.max(started.elapsed());
        if let Some(lowered) = &lowered {
            self.verdict
                .world
                .get_or_insert_with(|| lowered.world.clone());
        }
        Ok(lowered)
    }

    pub fn lower_required(&mut self, purpose: Purpose, enumerate: bool) -> Result<Lowered, Reason> {
        let span = self.spec.model[self.command].span;
        self.lower(purpose, enumerate)?.ok_or_else(|| {
            self.fail(Diagnostic::error(
                span,
                "this command cannot be asked in this way",
            ))
        })
    }

    pub fn question(&self, spec: &Spec, purpose: Purpose, lowered: Lowered) -> Arc<Question> {
        let tally = match self.options().instances {
            Instances::AtLeast(enough) => Tally::until(enough),
            instances => Tally::new(instances == Instances::All || self.lists_distinct()),
        };
        Arc::new(Question {
            model: spec.model.clone(),
            command: self.command,
            purpose,
            lowered,
            tally: Mutex::new(tally),
        })
    }

    fn lists_distinct(&self) -> bool {
        self.options().instances == Instances::First
            && !self.spec.model[self.command].distinct.is_empty()
    }

    /// What the names of a question's certificates start with. A later stage of a command gets a number.
    fn proof_name(&self, purpose: Purpose) -> String {
        let name = self.spec.model[self.command]
            .name
            .replace(|c: char| !c.is_alphanumeric(), "_");
        let mut name = format!("{}-{name}", self.command.0);
        if purpose != Purpose::Answer {
            name += &format!("-{purpose:?}").to_lowercase();
        }
        let mut taken = lock(&self.shared.proof_names);
        let uses = taken.entry(name.clone()).or_default();
        *uses += 1;
        if *uses > 1 {
            format!("{name}-stage{uses}")
        } else {
            name
        }
    }

    /// Solves a question that the verdict depends on.
    pub fn solve(&mut self, question: &Arc<Question>) -> Reply {
        let mut solver = self.solver(None, self.activity.clone());
        solver.settings.proof = self
            .options()
            .proof
            .as_ref()
            .map(|folder| folder.join(self.proof_name(question.purpose)));
        let reply = solver.solve(question);
        for breakdown in &reply.breakdowns {
            let span = self.spec.model[self.command].span;
            self.report(match reply.finding {
                Finding::Unknown { .. } => Diagnostic::error(span, breakdown),
                _ => Diagnostic::warning(span, breakdown),
            });
        }
        reply
    }

    /// Solves a question that only explains the verdict.
    pub fn solve_aside(&self, question: &Arc<Question>, deadline: Option<Instant>) -> Finding {
        self.solver(deadline, Arc::default())
            .solve(question)
            .finding
    }

    /// Whether one more question could be lowered before `deadline`.
    pub fn has_time(&self, deadline: Option<Instant>) -> bool {
        self.halt.reason().is_none()
            && deadline.is_none_or(|deadline| Instant::now() + self.lowering_time < deadline)
    }

    /// When a side question must end: after `patience` times the least time for advice, or after
    /// this `share` of the time spent so far if that is more.
    pub fn deadline(&self, patience: f64, share: f64) -> Option<Instant> {
        let least = self
            .options()
            .advice
            .unwrap_or(Duration::ZERO)
            .mul_f64(patience);
        (!self.options().explain)
            .then(|| Instant::now() + least.max(self.started.elapsed().mul_f64(share)))
    }

    fn solver(&self, deadline: Option<Instant>, activity: Arc<Mutex<Activity>>) -> Solver<'_> {
        let options = self.options();
        let sharers = if self.is_alone {
            1
        } else {
            self.shared.workers.load(Ordering::Relaxed).max(1)
        };
        let settings = Settings {
            // Most commands end soon, so each may take up to twice its share.
            threads: (2 * options.threads / sharers).clamp(1, options.threads.max(1)),
            // A back end that stops by itself can say how far it came, so it should meet its limit first.
            memory: (self.memory - (self.memory / 8).min(256 << 20)) / sharers as u64,
            options: options.backend_options.clone(),
            proof: None,
        };
        Solver {
            backends: &self.shared.backends,
            named: options.backend.as_deref(),
            settings,
            halt: &self.halt,
            deadline,
            activity,
        }
    }

    /// Notes who answered and how. A finding that is no answer becomes the error.
    pub fn accept(&mut self, reply: Reply) -> Result<Finding, Reason> {
        self.verdict.backend = reply.backend;
        self.verdict.notes = reply.notes;
        self.definite(reply.finding)
    }

    pub fn definite(&mut self, finding: Finding) -> Result<Finding, Reason> {
        match finding {
            Finding::Error(diagnostic) => Err(self.fail(diagnostic)),
            Finding::Unknown { reason, checked } => {
                self.verdict.checked = checked;
                Err(reason)
            }
            finding => Ok(finding),
        }
    }
}
