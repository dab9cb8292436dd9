//! `invar check --watch`.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, SystemTime};

use invar::compiler::loader::Loader;
use invar::{FileLoader, Status};

use super::args::CheckArgs;
use super::output::{self, Fault};
use super::session::Surroundings;

const POLL: Duration = Duration::from_millis(100);

/// When a file was last written, and its size; `None` if it is missing.
type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// Reads files, and remembers every one that it was asked for.
#[derive(Default)]
struct Watcher(Mutex<BTreeMap<PathBuf, Stamp>>);

impl Loader for Watcher {
    fn read(&self, path: &Path) -> io::Result<String> {
        if let Ok(mut files) = self.0.lock() {
            files.entry(path.into()).or_insert_with(|| stamp(path));
        }
        FileLoader.read(path)
    }
}

impl Watcher {
    fn has_changed(&self) -> bool {
        self.0
            .lock()
            .is_ok_and(|files| files.iter().any(|(path, seen)| stamp(path) != *seen))
    }
}

/// Checks until Ctrl-C. A change cuts short a check that is still running.
pub fn run(args: &CheckArgs, plugins: &[PathBuf]) -> Result<Status, Fault> {
    let quit = Surroundings::usual(plugins).interrupt;
    loop {
        let (watcher, interrupt) = (
            Arc::new(Watcher::default()),
            Arc::new(AtomicBool::new(false)),
        );
        if io::stdout().is_terminal() && !args.output.json {
            _ = console::Term::stdout().clear_screen();
        }
        let status = thread::scope(|scope| {
            scope.spawn(|| {
                while !quit.load(Ordering::Relaxed) && !watcher.has_changed() {
                    thread::sleep(POLL);
                }
                interrupt.store(true, Ordering::Relaxed);
            });
            let surroundings = Surroundings {
                plugins,
                loader: watcher.clone(),
                interrupt: interrupt.clone(),
            };
            let status = super::check::run_in(args, surroundings)
                .unwrap_or_else(|fault| fault.report(args.output.json));
            if !args.output.json {
                output::print(&format!(
                    "{}\n",
                    console::style("Watching for changes; Ctrl-C ends.").dim()
                ));
            }
            status
        });
        if quit.load(Ordering::Relaxed) {
            return Ok(status);
        }
        // An editor may save in several steps.
        thread::sleep(POLL / 2);
    }
}
