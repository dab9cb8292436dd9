//! Running back ends against each other until one answers.
//!
//! The favourite starts alone, and its head start is counted in states where it counts states, so
//! the answer to a small problem never depends on timing. After that, with threads to spare, all
//! run at once. Otherwise the rivals get turns that grow in length, and one that overtakes the
//! favourite in the layers of states that it has covered gets its share. A back end is paused inside
//! its next report of progress, and loses nothing; one that does not report is started afresh.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use invar_backend::{Backend, Progress, Settings};

use super::plan::Plan;
use super::{Activity, Finding, Question, Reply};
use crate::Reason;
use crate::limits::{Halt, TICK, big_thread, lock};

const HEAD_START: Duration = Duration::from_millis(300);
const HEAD_START_STATES: u64 = 1 << 19;
const SHORTEST_TURN: Duration = Duration::from_millis(40);

/// How long a back end may take to reach its next report, or to stop.
const PATIENCE: Duration = Duration::from_millis(250);

/// The rivals' share of the time starts at a quarter of the leader's, and is a half after this long.
const FULL_SHARE_AFTER: Duration = Duration::from_secs(20);

/// Once a search has filled the memory, the others get this many times as long again, and at least
/// [`LEAST_OVERTIME`]. Without that, a limit on memory would only hand over to a search without end.
const OVERTIME: u32 = 4;
const LEAST_OVERTIME: Duration = Duration::from_secs(3);

/// With this many threads nobody takes turns.
const THREADS_TO_SPARE: usize = 4;

/// The controls of one running back end.
#[derive(Default)]
struct Leash {
    cancel: AtomicBool,
    /// The greatest that it has reported.
    depth: AtomicU64,
    paused: Mutex<bool>,
    resumed: Condvar,
}

impl Leash {
    fn set_paused(&self, paused: bool) {
        *lock(&self.paused) = paused;
        self.resumed.notify_all();
    }

    fn stop(&self) {
        self.cancel.store(true, Ordering::Relaxed);
        self.set_paused(false);
    }
}

struct Runner {
    backend: Arc<dyn Backend>,
    is_reserve: bool,
    is_out: bool,
    /// Whether it was last started as the favourite, with most of the memory.
    has_most_memory: bool,
    leash: Option<Arc<Leash>>,
}

enum Event {
    /// The favourite has used up its head start.
    Milestone,
    Parked(usize),
    Ended(usize, Arc<Leash>, Reply),
}

pub(super) struct Race<'a> {
    question: &'a Arc<Question>,
    settings: &'a Settings,
    halt: &'a Halt,
    started: Instant,
    deadline: Option<Instant>,
    end_of_overtime: Option<Instant>,
    activity: &'a Arc<Mutex<Activity>>,
    runners: Vec<Runner>,
    /// The runner that goes on between the others' turns.
    leader: usize,
    /// Why each runner that is out gave no answer.
    excuses: Vec<Reply>,
    sender: Sender<Event>,
    events: Receiver<Event>,
}

impl<'a> Race<'a> {
    pub fn new(
        plan: Plan,
        question: &'a Arc<Question>,
        settings: &'a Settings,
        halt: &'a Halt,
        deadline: Option<Instant>,
        activity: &'a Arc<Mutex<Activity>>,
    ) -> Self {
        let runner = |is_reserve| {
            move |backend| Runner {
                backend,
                is_reserve,
                is_out: false,
                has_most_memory: false,
                leash: None,
            }
        };
        let runners = plan
            .racers
            .into_iter()
            .map(runner(false))
            .chain(plan.reserves.into_iter().map(runner(true)));
        let (sender, events) = mpsc::channel();
        Self {
            question,
            settings,
            halt,
            started: Instant::now(),
            deadline,
            end_of_overtime: None,
            activity,
            runners: runners.collect(),
            leader: 0,
            excuses: Vec::new(),
            sender,
            events,
        }
    }

    pub fn run(mut self) -> Reply {
        let mut is_first_round = true;
        let mut reply = loop {
            if let Break(reply) = self.round(std::mem::take(&mut is_first_round)) {
                break reply;
            }
        };
        self.leashes().for_each(|leash| leash.stop());
        reply.breakdowns.extend(
            self.excuses
                .into_iter()
                .flat_map(|excuse| excuse.breakdowns),
        );
        reply
    }

    fn round(&mut self, is_first: bool) -> ControlFlow<Reply> {
        let field = self.field();
        let Some((&favourite, rivals)) = field.split_first() else {
            return Break(self.best_excuse());
        };
        let threads = self.settings.threads;
        let uses_one_thread = self.runners[favourite].backend.name() == "sat";
        if rivals.is_empty() && is_first && uses_one_thread {
            self.run_here(favourite)?;
        } else if rivals.is_empty() {
            self.resume(favourite);
            self.wait(None, |_| false)?;
        } else if is_first {
            self.resume(favourite);
            self.wait(Some(HEAD_START), |event| matches!(event, Event::Milestone))?;
        } else if threads >= THREADS_TO_SPARE || (threads > 1 && uses_one_thread) {
            field.iter().for_each(|&runner| self.resume(runner));
            self.wait(None, |_| false)?;
        } else {
            self.take_turns(&field)?;
        }
        Continue(())
    }

    fn take_turns(&mut self, field: &[usize]) -> ControlFlow<Reply> {
        let elapsed = self.started.elapsed();
        let share = (0.25 + 0.25 * elapsed.div_duration_f64(FULL_SHARE_AFTER)).min(0.5);
        let (turn, leader) = ((elapsed / 2).max(SHORTEST_TURN), self.deepest(field));
        let previous = std::mem::replace(&mut self.leader, leader);
        if self.settings.threads == 1 || previous != leader {
            self.suspend(previous)?;
        }
        for &rival in field.iter().filter(|&&runner| runner != leader) {
            self.resume(rival);
            self.wait(Some(turn.mul_f64(share) / (field.len() as u32 - 1)), |_| {
                false
            })?;
            self.suspend(rival)?;
        }
        if !self.runners[leader].is_out {
            self.resume(leader);
            self.wait(Some(turn), |_| false)?;
        }
        Continue(())
    }

    /// The favourite, or a rival that has covered more layers of states. The depth of a solver says
    /// little about how near its end is.
    fn deepest(&self, field: &[usize]) -> usize {
        let depth = |runner: usize| {
            let Runner { backend, leash, .. } = &self.runners[runner];
            let leash = leash.as_ref().filter(|_| backend.name() != "sat");
            leash.map(|leash| leash.depth.load(Ordering::Relaxed))
        };
        let deepest = field
            .iter()
            .copied()
            .rev()
            .max_by_key(|&runner| depth(runner));
        deepest
            .filter(|_| depth(field[0]).is_some())
            .unwrap_or(field[0])
    }

    /// The racers that are still in, or else the next reserve.
    fn field(&self) -> Vec<usize> {
        let still_in = || (0..self.runners.len()).filter(|&runner| !self.runners[runner].is_out);
        let racers: Vec<usize> = still_in()
            .filter(|&runner| !self.runners[runner].is_reserve)
            .collect();
        if racers.is_empty() {
            still_in().take(1).collect()
        } else {
            racers
        }
    }

    fn leashes(&self) -> impl Iterator<Item = &Arc<Leash>> {
        self.runners
            .iter()
            .filter_map(|runner| runner.leash.as_ref())
    }

    fn resume(&mut self, index: usize) {
        let field = self.field();
        let runner = &mut self.runners[index];
        if let Some(leash) = &runner.leash {
            return leash.set_paused(false);
        } else if runner.is_out {
            return;
        }
        let is_favourite = field.first() == Some(&index);
        runner.has_most_memory = is_favourite;
        let mut settings = self.settings.clone();
        let rivals_memory = (settings.memory / 8).min(2 << 30);
        if is_favourite {
            settings.memory -= rivals_memory * (field.len() as u64 - 1);
        } else if runner.backend.name() != "explicit" {
            (settings.threads, settings.memory) = (1, rivals_memory);
        } else {
            (settings.threads, settings.memory) = (
                settings.threads.saturating_sub(field.len() - 1).max(1),
                settings.memory / 2,
            );
        }
        let leash = runner.leash.insert(Arc::default()).clone();
        let (backend, question) = (runner.backend.clone(), self.question.clone());
        let (sender, activity) = (self.sender.clone(), self.activity.clone());
        // What a search that filled the memory had reached says more than the first steps of the next.
        let is_followed = is_favourite && self.end_of_overtime.is_none();
        if is_followed {
            *lock(&activity) = Activity {
                backend: Some(backend.name().into()),
                progress: Progress::default(),
            };
        }
        let ticket = leash.clone();
        let spawned = big_thread().spawn(move || {
            let is_past_milestone = AtomicBool::new(!is_favourite);
            let on_progress = |progress: Progress| {
                leash
                    .depth
                    .fetch_max(progress.depth.unwrap_or(0), Ordering::Relaxed);
                if progress.states >= Some(HEAD_START_STATES)
                    && !is_past_milestone.swap(true, Ordering::Relaxed)
                {
                    _ = sender.send(Event::Milestone);
                }
                if is_followed
                    && progress != Progress::default()
                    && !leash.cancel.load(Ordering::Relaxed)
                {
                    lock(&activity).progress = progress;
                }
                let paused = lock(&leash.paused);
                if *paused {
                    _ = sender.send(Event::Parked(index));
                    drop(leash.resumed.wait_while(paused, |paused| *paused));
                }
            };
            let reply = question.put_to(backend.as_ref(), &settings, &leash.cancel, &on_progress);
            _ = sender.send(Event::Ended(index, leash, reply));
        });
        if spawned.is_err() {
            _ = self.sender.send(Event::Ended(
                index,
                ticket,
                Reply::unknown(None, Reason::Memory),
            ));
        }
    }

    /// Runs a built-in back end that has no rival on this thread, which a small problem notices.
    fn run_here(&mut self, index: usize) -> ControlFlow<Reply> {
        let backend = self.runners[index].backend.clone();
        self.runners[index].has_most_memory = true;
        *lock(self.activity) = Activity {
            backend: Some(backend.name().into()),
            progress: Progress::default(),
        };
        let (activity, halt, deadline, is_over) = (
            self.activity,
            self.halt.flag(),
            self.deadline,
            AtomicBool::new(false),
        );
        let on_progress = |progress: Progress| {
            if progress != Progress::default() {
                lock(activity).progress = progress;
            }
            let is_late = deadline.is_some_and(|deadline| Instant::now() >= deadline);
            is_over.store(is_late || halt.load(Ordering::Relaxed), Ordering::Relaxed);
        };
        let cancel = if deadline.is_some() { &is_over } else { halt };
        let reply = self
            .question
            .put_to(backend.as_ref(), self.settings, cancel, &on_progress);
        if !matches!(reply.finding, Finding::Unknown { .. }) {
            return Break(reply);
        }
        self.retire(index, reply);
        self.wait(Some(Duration::ZERO), |_| false)
            .map_continue(drop)
    }

    fn suspend(&mut self, index: usize) -> ControlFlow<Reply> {
        let leash = self.runners[index].leash.clone();
        let Some(leash) = leash.filter(|leash| !*lock(&leash.paused)) else {
            return Continue(());
        };
        leash.set_paused(true);
        let is_parked = self.wait(
            Some(PATIENCE),
            |event| matches!(event, Event::Parked(runner) if *runner == index),
        )?;
        if !is_parked {
            leash.stop();
            self.runners[index].leash = None;
        }
        Continue(())
    }

    /// Waits for an answer, at most for `time`. It returns true sooner, at an event that is
    /// `awaited` or when a runner drops out.
    fn wait(
        &mut self,
        time: Option<Duration>,
        awaited: impl Fn(&Event) -> bool,
    ) -> ControlFlow<Reply, bool> {
        let until = time.map(|time| Instant::now() + time);
        loop {
            let now = Instant::now();
            if let Some(reason) = self.halt.reason() {
                return Break(self.wind_down(reason));
            } else if self.deadline.is_some_and(|deadline| now >= deadline) {
                return Break(Reply::unknown(None, Reason::Timeout));
            } else if self.end_of_overtime.is_some_and(|end| now >= end) {
                return Break(self.wind_down(Reason::Memory));
            } else if until.is_some_and(|until| now >= until) {
                return Continue(false);
            }
            match self
                .events
                .recv_timeout(until.map_or(TICK, |until| TICK.min(until - now)))
            {
                Ok(Event::Ended(_, _, reply))
                    if !matches!(reply.finding, Finding::Unknown { .. }) =>
                {
                    return Break(reply);
                }
                Ok(Event::Ended(index, leash, reply)) => {
                    let runner = &mut self.runners[index];
                    if runner
                        .leash
                        .take_if(|current| Arc::ptr_eq(current, &leash))
                        .is_some()
                    {
                        self.retire(index, reply);
                        return Continue(true);
                    }
                }
                Ok(event) if awaited(&event) => return Continue(true),
                _ => {}
            }
        }
    }

    fn retire(&mut self, index: usize, excuse: Reply) {
        let runner = &mut self.runners[index];
        let lacks_memory = matches!(
            excuse.finding,
            Finding::Unknown {
                reason: Reason::Memory,
                ..
            }
        );
        if lacks_memory && !runner.has_most_memory {
            runner.is_reserve = true;
        } else {
            runner.is_out = true;
        }
        if lacks_memory && runner.is_out {
            self.end_of_overtime.get_or_insert(
                Instant::now() + (self.started.elapsed() * OVERTIME).max(LEAST_OVERTIME),
            );
        }
        self.excuses.push(excuse);
    }

    /// Stops everyone, and learns how far they had come.
    fn wind_down(&mut self, reason: Reason) -> Reply {
        self.leashes().for_each(|leash| leash.stop());
        // A plugin that ignores cancellation is killed, and so named, only after a patience of its own.
        let until = Instant::now() + 2 * PATIENCE;
        for _ in 0..self.leashes().count() {
            while let Ok(event) = self
                .events
                .recv_timeout(until.saturating_duration_since(Instant::now()))
            {
                if let Event::Ended(_, _, reply) = event {
                    if !matches!(reply.finding, Finding::Unknown { .. }) {
                        return reply;
                    }
                    self.excuses.push(reply);
                    break;
                }
            }
        }
        let finding = Finding::Unknown {
            reason,
            checked: self.checked(),
        };
        Reply {
            finding,
            ..Reply::unknown(lock(self.activity).backend.as_deref(), Reason::Interrupted)
        }
    }

    fn checked(&self) -> Option<u64> {
        let checked = |reply: &Reply| {
            if let Finding::Unknown { checked, .. } = reply.finding {
                checked
            } else {
                None
            }
        };
        self.excuses.iter().filter_map(checked).max()
    }

    /// The most telling reason why nobody answered.
    fn best_excuse(&mut self) -> Reply {
        let checked = self.checked();
        let rank = |reply: &Reply| match reply.finding {
            Finding::Unknown {
                reason: Reason::Failed(_),
                ..
            } => 0,
            Finding::Unknown {
                reason: Reason::Memory,
                ..
            } => 1,
            Finding::Unknown {
                reason: Reason::Refused(_),
                ..
            } => 3,
            _ => 2,
        };
        self.excuses.sort_by_key(rank);
        let mut reply = self.excuses.remove(0);
        if let Finding::Unknown {
            checked: deepest, ..
        } = &mut reply.finding
        {
            *deepest = checked;
        }
        reply
    }
}
