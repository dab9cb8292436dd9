//! The line that a long run shows on a terminal.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use invar::Activity;
use invar::compiler::model::CommandId;
use invar::report::{counted, grouped};
use itertools::Itertools;

/// A shorter run shows nothing.
const DELAY: Duration = Duration::from_millis(400);

pub struct ProgressLine {
    started: Instant,
    /// What each command last said, and when.
    running: Mutex<BTreeMap<CommandId, (String, Instant)>>,
    bar: OnceLock<ProgressBar>,
}

impl ProgressLine {
    pub fn new() -> Self {
        Self {
            started: Instant::now(),
            running: Mutex::default(),
            bar: OnceLock::new(),
        }
    }

    pub fn update(
        &self,
        command: CommandId,
        name: &str,
        Activity { backend, progress }: &Activity,
    ) {
        let Some(mut running) = self
            .running
            .lock()
            .ok()
            .filter(|_| self.started.elapsed() > DELAY)
        else {
            return;
        };
        let figures = [
            progress
                .depth
                .map(|depth| format!("depth {}", grouped(depth))),
            progress.states.map(|states| counted(states, "state")),
        ];
        let doing = std::iter::once(backend.as_deref().unwrap_or("compiling").to_owned())
            .chain(figures.into_iter().flatten())
            .join(", ");
        running.insert(command, (format!("{name}: {doing}"), Instant::now()));
        running.retain(|_, (_, said)| said.elapsed() < DELAY);
        let bar = self.bar.get_or_init(|| {
            let style = ProgressStyle::with_template("{spinner:.cyan} {elapsed:.dim} {wide_msg}")
                .expect("the template is well formed");
            ProgressBar::new_spinner()
                .with_style(style)
                .with_elapsed(self.started.elapsed())
        });
        bar.set_message(running.values().map(|(text, _)| text).join("  ·  "));
        bar.tick();
    }

    /// Takes the line off the screen while `print` writes.
    pub fn around(&self, print: impl FnOnce()) {
        let _no_updates = self.running.lock();
        match self.bar.get() {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    pub fn finish(&self) {
        self.bar
            .get()
            .into_iter()
            .for_each(ProgressBar::finish_and_clear);
    }
}
