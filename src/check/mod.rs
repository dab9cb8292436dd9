//! Checking commands: alone or in parallel, each under its limits.

mod answer;
mod conflict;
mod expect;
mod explore;
mod job;
mod lemmas;
mod shrink;
mod stages;
mod vacuity;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock, mpsc};
use std::time::{Duration, Instant};

use invar_compiler::diagnostic::Diagnostic;
use invar_compiler::lower::{Lowered, Purpose};
use invar_compiler::model::{CommandId, Model};

use crate::limits::{DEFAULT_MEMORY, Limits, lock};
use crate::report::MOST_SO_FAR;
use crate::{Activity, Backends, Exploration, Lemma, Options, Outcome, Reason, Spec, Verdict};
pub(crate) use answer::moves;
use job::{Job, Shared};

type OnProgress = dyn Fn(CommandId, &Activity) + Send + Sync;

/// Answers the commands of a [`Spec`]. It prints nothing.
pub struct Checker {
    options: Arc<Options>,
    backends: Backends,
    interrupt: Arc<AtomicBool>,
    on_progress: Box<OnProgress>,
}

/// The commands of one file that are checked together.
struct Batch<'a> {
    checker: &'a Checker,
    spec: &'a Spec,
    /// A lemma is checked once, however many commands use it.
    verdicts: Vec<OnceLock<Verdict>>,
    /// Held for writing by a command that needs all of the memory.
    room: RwLock<()>,
    shared: Arc<Shared>,
}

impl Checker {
    /// A checker with the built-in back ends.
    pub fn new(options: Options) -> Self {
        Self {
            options: Arc::new(options),
            backends: Backends::default(),
            interrupt: Arc::default(),
            on_progress: Box::new(|_, _| ()),
        }
    }

    /// Looks for this many instances from now on.
    pub fn set_instances(&mut self, instances: crate::Instances) {
        Arc::make_mut(&mut self.options).instances = instances;
    }

    /// Uses these back ends instead.
    #[must_use]
    pub fn with_backends(self, backends: Backends) -> Self {
        Self { backends, ..self }
    }

    /// Once `flag` is set, every command that has no answer yet ends as unknown.
    #[must_use]
    pub fn interrupted_by(self, flag: Arc<AtomicBool>) -> Self {
        Self {
            interrupt: flag,
            ..self
        }
    }

    /// Calls `report` many times a second for each command that is running.
    #[must_use]
    pub fn on_progress(
        self,
        report: impl Fn(CommandId, &Activity) + Send + Sync + 'static,
    ) -> Self {
        Self {
            on_progress: Box::new(report),
            ..self
        }
    }

    /// Answers one command, after the lemmas that it uses.
    pub fn check(&self, spec: &Spec, command: CommandId) -> Verdict {
        Batch::new(self, spec, 1).verdict(command).clone()
    }

    /// Answers every command of the file.
    pub fn check_all(&self, spec: &Spec) -> Vec<Verdict> {
        let mut verdicts = Vec::new();
        self.check_each(spec, &spec.commands(), |verdict| {
            verdicts.push(verdict.clone())
        });
        verdicts
    }

    /// Answers `commands` in parallel, and hands over their verdicts in order as they come.
    pub fn check_each(
        &self,
        spec: &Spec,
        commands: &[CommandId],
        mut on_verdict: impl FnMut(&Verdict),
    ) {
        let workers = self.options.threads.min(commands.len());
        let batch = Batch::new(self, spec, workers);
        if workers <= 1 {
            return commands
                .iter()
                .for_each(|&command| on_verdict(batch.verdict(command)));
        }
        let next = AtomicUsize::new(0);
        let (sender, finished) = mpsc::channel();
        std::thread::scope(|scope| {
            for sender in vec![sender; workers] {
                let (batch, next) = (&batch, &next);
                scope.spawn(move || {
                    let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                    for index in indices.take_while(|&index| index < commands.len()) {
                        _ = sender.send((index, batch.verdict(commands[index])));
                    }
                    batch.shared.workers.fetch_sub(1, Ordering::Relaxed);
                });
            }
            let (mut waiting, mut due) = (BTreeMap::new(), 0);
            for (index, verdict) in finished {
                waiting.insert(index, verdict);
                while let Some(verdict) = waiting.remove(&due) {
                    on_verdict(verdict);
                    due += 1;
                }
            }
        });
    }

    /// Counts the reachable states, in the scope of `command`.
    pub fn explore(&self, spec: &Spec, command: CommandId) -> Exploration {
        // All states count, so a fault past the command's bound matters, and no lemma is assumed.
        let mut model = Model::clone(&spec.model);
        let plain = &mut model.commands[command.index()];
        (plain.moves, plain.steps, plain.using) = (None, None, Vec::new());
        let spec = &spec.with_model(model);
        let (verdict, space) =
            Batch::new(self, spec, 1).run(command, Instant::now(), false, |job| job.explore());
        Exploration {
            space: space.flatten(),
            verdict,
        }
    }

    /// Lowers a command to the IR and hands it to `then`, all under the limits.
    pub fn lower<T: Send + 'static>(
        &self,
        spec: &Spec,
        command: CommandId,
        then: impl FnOnce(Lowered) -> T + Send + 'static,
    ) -> Result<Result<T, Diagnostic>, Reason> {
        let (verdict, result) =
            Batch::new(self, spec, 1).run(command, Instant::now(), false, |job| {
                let purpose = if job.spec.model[job.command].has_obligations() {
                    Purpose::Measure
                } else {
                    Purpose::Answer
                };
                job.lower_required(purpose, false).map(then)
            });
        match (result, verdict.outcome) {
            (Some(result), _) => Ok(Ok(result)),
            (None, Outcome::Unknown(reason)) => verdict
                .diagnostics
                .into_iter()
                .next_back()
                .map(Err)
                .ok_or(reason),
            (None, _) => Err(Reason::Interrupted),
        }
    }

    /// Does other work, such as reading a model, under the limits of one command.
    pub fn limited<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Reason> {
        self.limits(Instant::now()).supervise(|_| work(), || ())
    }

    /// Makes a report of `verdict` in what is left of its limits. If they end before a long list of
    /// instances does, the verdict becomes that of a search that was cut short, and is reported so.
    pub fn reported<T: Send + 'static>(
        &self,
        verdict: &mut Verdict,
        report: impl Fn(&Verdict) -> T + Clone + Send + 'static,
    ) -> T {
        if verdict.outcome == Outcome::Found && verdict.traces.len() > MOST_SO_FAR {
            let (whole, report) = (verdict.clone(), report.clone());
            let limits = self.limits(Instant::now() - verdict.elapsed);
            match limits.supervise(move |_| report(&whole), || ()) {
                Ok(done) => return done,
                Err(reason) => {
                    (verdict.outcome, verdict.complete) = (Outcome::Unknown(reason), false);
                    verdict.count_so_far = verdict.count.take();
                    verdict.unmet.clear();
                }
            }
        }
        report(verdict)
    }

    fn limits(&self, started: Instant) -> Limits<'_> {
        Limits {
            deadline: self
                .options
                .timeout
                .and_then(|timeout| started.checked_add(timeout)),
            memory: self.options.memory.unwrap_or_else(|| *DEFAULT_MEMORY),
            interrupt: &self.interrupt,
        }
    }
}

impl<'a> Batch<'a> {
    fn new(checker: &'a Checker, spec: &'a Spec, workers: usize) -> Self {
        let shared = Shared {
            options: checker.options.clone(),
            backends: checker.backends.clone(),
            workers: AtomicUsize::new(workers),
            never_fire: Mutex::default(),
            proof_names: Mutex::default(),
        };
        let verdicts = vec![OnceLock::new(); spec.model.commands.len()];
        Self {
            checker,
            spec,
            verdicts,
            room: RwLock::default(),
            shared: Arc::new(shared),
        }
    }

    fn verdict(&self, command: CommandId) -> &Verdict {
        self.verdicts[command.index()].get_or_init(|| {
            let lemmas: Vec<Verdict> = self.spec.model[command]
                .using
                .iter()
                .map(|&lemma| self.verdict(lemma).clone())
                .collect();
            let attempt = |started, is_alone| {
                self.by_stages(command, |batch| {
                    let lemmas = lemmas.clone();
                    batch
                        .run(command, started, is_alone, move |job| job.answer(&lemmas))
                        .0
                })
            };
            let shared_room = self.room.read().unwrap_or_else(PoisonError::into_inner);
            let had_company = self.shared.workers.load(Ordering::Relaxed) > 1;
            let mut verdict = attempt(Instant::now(), false);
            drop(shared_room);
            if had_company && verdict.outcome == Outcome::Unknown(Reason::Memory) {
                let _whole_room = self.room.write().unwrap_or_else(PoisonError::into_inner);
                verdict = attempt(Instant::now() - verdict.elapsed, true);
            }
            verdict
        })
    }

    /// Runs `work` under the limits. If it has to be left behind, the verdict is the last that it published.
    fn run<T: Send + 'static>(
        &self,
        command: CommandId,
        started: Instant,
        is_alone: bool,
        work: impl FnOnce(&mut Job) -> Result<T, Reason> + Send + 'static,
    ) -> (Verdict, Option<T>) {
        let limits = self.checker.limits(started);
        let (published, activity) = (
            Arc::new(Mutex::new(None)),
            Arc::new(Mutex::new(Activity::default())),
        );
        let mut job = Job {
            spec: self.spec.clone(),
            command,
            shared: self.shared.clone(),
            memory: limits.memory,
            is_alone,
            started: Instant::now(),
            lowering_time: Duration::ZERO,
            halt: Arc::default(),
            activity: activity.clone(),
            verdict: Verdict::unknown(command, Reason::Interrupted),
            published: published.clone(),
        };
        let supervised = limits.supervise(
            move |halt| {
                job.halt = halt;
                let result =
                    work(&mut job).map_err(|reason| job.verdict.outcome = Outcome::Unknown(reason));
                (job.verdict, result.ok())
            },
            || (self.checker.on_progress)(command, &lock(&activity).clone()),
        );
        let (mut verdict, result) = supervised.unwrap_or_else(|reason| {
            let stopped = || Verdict {
                backend: lock(&activity).backend.clone(),
                ..Verdict::unknown(command, reason)
            };
            (lock(&published).take().unwrap_or_else(stopped), None)
        });
        verdict.progress = lock(&activity).progress.clone();
        verdict.elapsed = started.elapsed();
        (verdict, result)
    }
}

impl From<&Verdict> for Lemma {
    fn from(verdict: &Verdict) -> Self {
        let proved =
            verdict.outcome == Outcome::None && verdict.complete && verdict.evidence.is_none();
        Self {
            command: verdict.command,
            proved,
            rests_on: verdict.lemmas.as_slice().into(),
        }
    }
}
