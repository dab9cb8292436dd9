//! The child process that holds a plugin. Its standard input is a socket to its parent.

use std::ffi::CString;
use std::io::{BufRead, BufReader};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use super::host;
use super::library::Library;
use super::protocol::{Message, Request, send};
use super::signals::{end_process, wake_when_orphaned};
use crate::{Answer, Outcome, Stop};

const MEMORY_POLL: Duration = Duration::from_millis(20);

/// Reserved, not used: plugins may recurse as deep as a model nests.
const SOLVER_STACK: usize = 1 << 30;

pub static CANCELLED: AtomicBool = AtomicBool::new(false);

static PARENT: Mutex<Option<UnixStream>> = Mutex::new(None);

pub fn tell(message: &Message) {
    let parent = PARENT.lock().unwrap_or_else(PoisonError::into_inner);
    if parent
        .as_ref()
        .is_none_or(|parent| send(parent, message).is_err())
    {
        end_process();
    }
}

pub fn finish(answer: impl Into<Answer>) -> ! {
    tell(&Message::Answer(answer.into()));
    end_process()
}

/// What the program of a [`Launcher`](super::Launcher) must do with its last argument.
pub fn serve(library: &Path) -> ! {
    wake_when_orphaned();
    let socket = || {
        std::io::stdin()
            .as_fd()
            .try_clone_to_owned()
            .map(UnixStream::from)
            .unwrap_or_else(|_| end_process())
    };
    *PARENT.lock().unwrap_or_else(PoisonError::into_inner) = Some(socket());
    let (sender, lines) = mpsc::channel();
    let library = library.to_owned();
    if thread::Builder::new()
        .name("plugin".into())
        .stack_size(SOLVER_STACK)
        .spawn(move || work(&library, &lines))
        .is_ok()
    {
        // This thread runs no code of the plugin's, so it always sees the parent hang up.
        for line in BufReader::new(socket()).split(b'\n').map_while(Result::ok) {
            if line.is_empty() {
                CANCELLED.store(true, Ordering::Relaxed);
            } else if sender.send(line).is_err() {
                break;
            }
        }
    }
    end_process()
}

fn work(path: &Path, lines: &mpsc::Receiver<Vec<u8>>) {
    let library = Library::open(path);
    tell(&Message::Loaded(
        library
            .as_ref()
            .map(|library| library.manifest.clone())
            .map_err(Clone::clone),
    ));
    let request = lines
        .recv()
        .ok()
        .and_then(|line| serde_json::from_slice::<Request>(&line).ok());
    let problem = lines.recv().ok().and_then(|line| CString::new(line).ok());
    let (Ok(library), Some(request), Some(problem)) = (library, request, problem) else {
        end_process()
    };
    let limit = request.settings.memory;
    thread::spawn(move || hold_memory_below(limit));
    host::solve(&library, &request, &problem);
    let cancelled = CANCELLED.load(Ordering::Relaxed);
    finish(Outcome::from(if cancelled {
        Stop::Cancelled
    } else {
        Stop::Failed("it returned without an answer".into())
    }))
}

fn hold_memory_below(limit: u64) {
    loop {
        thread::sleep(MEMORY_POLL);
        if memory_stats::memory_stats().is_some_and(|usage| usage.physical_mem as u64 > limit) {
            finish(Outcome::from(Stop::Memory));
        }
    }
}
