//! Cancellation, progress and the memory limit of one search, shared by its threads.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use invar_backend::{Context, Outcome, Progress, Stop};

const MILLISECONDS_BETWEEN_REPORTS: u64 = 20;

pub struct Watch<'a> {
    pub context: &'a Context<'a>,
    started: Instant,
    /// In milliseconds from the start.
    next_report: AtomicU64,
    depth: AtomicU64,
    states: AtomicU64,
    /// No witness has fewer steps than this.
    cleared: AtomicU64,
    bytes: AtomicU64,
}

impl<'a> Watch<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self {
            context,
            started: Instant::now(),
            next_report: 0.into(),
            depth: 0.into(),
            states: 0.into(),
            cleared: 0.into(),
            bytes: 0.into(),
        }
    }

    /// Every loop that can run long calls this.
    pub fn check(&self) -> Result<(), Stop> {
        if self.milliseconds() >= self.next_report.load(Relaxed) {
            self.context.report(Progress {
                depth: Some(self.depth.load(Relaxed)),
                states: Some(self.states.load(Relaxed)),
            });
            self.next_report
                .store(self.milliseconds() + MILLISECONDS_BETWEEN_REPORTS, Relaxed);
        }
        if self.context.is_cancelled() {
            Err(Stop::Cancelled)
        } else {
            Ok(())
        }
    }

    /// As [`Watch::check`], for one in thousands of the steps of a tight loop.
    pub fn check_at(&self, step: usize) -> Result<(), Stop> {
        if step.is_multiple_of(4096) {
            self.check()
        } else {
            Ok(())
        }
    }

    fn milliseconds(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }

    pub fn set_depth(&self, depth: u64) {
        self.depth.store(depth, Relaxed);
    }

    pub fn add_states(&self, count: usize) {
        self.states.fetch_add(count as u64, Relaxed);
    }

    /// Records that no witness has this many steps or fewer.
    pub fn set_checked(&self, steps: u64) {
        self.cleared.store(steps + 1, Relaxed);
    }

    /// The outcome of a search that ended for this reason.
    pub fn unknown(&self, stop: Stop) -> Outcome {
        Outcome::Unknown {
            stop,
            checked: self.cleared.load(Relaxed).checked_sub(1),
        }
    }
}

/// A share of the memory limit, which is given back when it is dropped.
pub struct Lease<'a> {
    pub watch: &'a Watch<'a>,
    bytes: u64,
}

impl<'a> Lease<'a> {
    pub fn new(watch: &'a Watch<'a>) -> Self {
        Self { watch, bytes: 0 }
    }

    /// Makes the share this large. If that passes the limit, the search must end.
    pub fn resize(&mut self, bytes: usize) -> Result<(), Stop> {
        let change = (bytes as u64).wrapping_sub(std::mem::replace(&mut self.bytes, bytes as u64));
        let total = self
            .watch
            .bytes
            .fetch_add(change, Relaxed)
            .wrapping_add(change);
        if total > self.watch.context.settings.memory {
            Err(Stop::Memory)
        } else {
            Ok(())
        }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.watch.bytes.fetch_sub(self.bytes, Relaxed);
    }
}
