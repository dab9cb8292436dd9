//! Limits on time and memory, kept by a thread that does nothing else.
//!
//! Work runs on its own thread and is asked to stop through a flag. If it does not stop soon it is
//! left behind, so a limit holds even in a phase that never looks at the flag.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::Reason;

/// How often a waiting thread looks at flags and limits.
pub(crate) const TICK: Duration = Duration::from_millis(10);

/// How long work may take to stop before it is left behind.
const GRACE: Duration = Duration::from_millis(600);

/// Three quarters of the memory of the machine or its container.
pub(crate) static DEFAULT_MEMORY: LazyLock<u64> = LazyLock::new(|| {
    let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let Ok(system) = System::new_with_specifics(ram) else {
        return u64::MAX;
    };
    let total = system
        .cgroup_limits()
        .map_or(system.total_memory(), |limits| limits.total_memory);
    if total == 0 { u64::MAX } else { total / 4 * 3 }
});

/// A thread with a stack that is large enough for the compiler and the evaluator.
pub fn big_thread() -> thread::Builder {
    thread::Builder::new().stack_size(invar_grammar::DEEP_STACK)
}

/// Locks a value that stays usable if a thread panics while it holds it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The signal that stops one piece of work, and why it was given.
#[derive(Default)]
pub(crate) struct Halt {
    flag: AtomicBool,
    reason: Mutex<Option<Reason>>,
}

impl Halt {
    pub fn flag(&self) -> &AtomicBool {
        &self.flag
    }

    pub fn reason(&self) -> Option<Reason> {
        lock(&self.reason).clone()
    }

    fn raise(&self, reason: Reason) {
        *lock(&self.reason) = Some(reason);
        self.flag.store(true, Ordering::Relaxed);
    }
}

pub(crate) struct Limits<'a> {
    pub deadline: Option<Instant>,
    pub memory: u64,
    pub interrupt: &'a AtomicBool,
}

impl Limits<'_> {
    fn is_late(&self) -> bool {
        self.deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Runs `work` until it ends or is left behind, calling `tick` now and then.
    pub fn supervise<T: Send + 'static>(
        &self,
        work: impl FnOnce(Arc<Halt>) -> T + Send + 'static,
        mut tick: impl FnMut(),
    ) -> Result<T, Reason> {
        if self.interrupt.load(Ordering::Relaxed) {
            return Err(Reason::Interrupted);
        } else if self.is_late() {
            return Err(Reason::Timeout);
        }
        let halt = Arc::new(Halt::default());
        let (sender, receiver) = mpsc::channel();
        let signal = halt.clone();
        big_thread()
            .spawn(move || sender.send(work(signal)).is_ok())
            .map_err(|_| Reason::Memory)?;
        // An earlier command may have left memory with the allocator, so only growth is an excess.
        let mut least_resident = u64::MAX;
        loop {
            match receiver.recv_timeout(TICK) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Reason::Failed(
                        "Invar broke down; this is a bug in Invar".into(),
                    ));
                }
                Err(RecvTimeoutError::Timeout) => tick(),
            }
            let resident =
                memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64);
            least_resident = least_resident.min(resident);
            let reason = if self.interrupt.load(Ordering::Relaxed) {
                Reason::Interrupted
            } else if self.is_late() {
                Reason::Timeout
            } else if resident > self.memory.max(least_resident + least_resident / 16) {
                Reason::Memory
            } else {
                continue;
            };
            halt.raise(reason.clone());
            return receiver.recv_timeout(GRACE).map_err(|_| reason);
        }
    }
}
