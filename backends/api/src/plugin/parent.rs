//! A plugin as Invar sees it: a [`Backend`] that starts a child process for each problem.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use invar_ir::Problem;

use super::protocol::{LoadError, Manifest, Message, Request, send};
use super::signals::signal_group;
use crate::{Ability, Answer, Backend, Context, Outcome, Progress, Stop, audit};

/// How long a cancelled plugin has to return.
const GRACE: Duration = Duration::from_millis(250);
const LOAD_LIMIT: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(2);
const HEARTBEAT: Duration = Duration::from_millis(25);

/// Starts child processes. The program must give its last argument, which follows these, to
/// [`serve`](super::serve).
#[derive(Clone, Debug)]
pub struct Launcher {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

#[derive(Clone, Debug)]
pub struct Plugin {
    launcher: Launcher,
    path: PathBuf,
    origin: String,
    manifest: Manifest,
}

impl Plugin {
    /// Asks the library at `path` what it is. `origin` says, for people, how it was found.
    pub fn load(launcher: &Launcher, path: &Path, origin: &str) -> Result<Self, LoadError> {
        // An absolute path keeps the system's loader from searching for the name.
        let path = path
            .canonicalize()
            .map_err(|error| LoadError::Unreadable(error.to_string()))?;
        if !path.is_file() {
            return Err(LoadError::NotALibrary("it is not a file".into()));
        }
        let mut process = Process::start(launcher, &path).map_err(LoadError::Broke)?;
        let manifest = match process.next(LOAD_LIMIT).map_err(LoadError::Broke)? {
            Some(Message::Loaded(manifest)) => manifest?,
            _ => return Err(LoadError::Broke("hung".into())),
        };
        Ok(Self {
            launcher: launcher.clone(),
            path,
            origin: origin.into(),
            manifest,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// An error completes the sentence "it …".
    fn converse(&self, problem: &Problem, context: &Context) -> Result<Answer, String> {
        let mut process = Process::start(&self.launcher, &self.path)?;
        let outbox = process.outbox()?;
        let post = |bytes: Vec<u8>| drop(outbox.send(bytes));
        post(
            request(problem, context)
                .map_err(|error| format!("could not be sent its problem: {error}"))?,
        );
        let (mut deadline, mut progress, mut reported) =
            (None, Progress::default(), Instant::now());
        let (mut loaded, mut wanted) = (false, true);
        loop {
            if deadline.is_none() && (!wanted || context.is_cancelled()) {
                post(b"\n".to_vec());
                deadline = Some(Instant::now() + GRACE);
            }
            if !wanted || deadline.is_some() && !loaded {
                return Ok(Outcome::from(Stop::Cancelled).into());
            }
            match process.next(POLL)? {
                Some(Message::Loaded(Ok(manifest))) if manifest == self.manifest => loaded = true,
                Some(Message::Loaded(_)) => return Err("has changed since it was found".into()),
                Some(Message::Progress(latest)) => progress = latest,
                Some(Message::Witness(witness)) => {
                    audit::shape(problem, &witness)
                        .map_err(|why| format!("offered a malformed witness: {why}"))?;
                    wanted = context.offer(witness);
                }
                Some(Message::Answer(answer)) => {
                    audit::answer(problem, &answer)
                        .map_err(|why| format!("gave a malformed answer: {why}"))?;
                    return match answer.outcome {
                        Outcome::Unknown {
                            stop: Stop::Failed(why),
                            ..
                        } => Err(format!("broke down: {why}")),
                        Outcome::Unknown {
                            stop: Stop::Cancelled,
                            ..
                        } if deadline.is_none() => Err("stopped without being cancelled".into()),
                        _ => Ok(answer),
                    };
                }
                None => {}
            }
            if loaded && deadline.is_none() && reported.elapsed() > HEARTBEAT {
                // A caller that shares its cores among back ends pauses one by not returning from this.
                process.signal(libc::SIGSTOP);
                context.report(std::mem::take(&mut progress));
                process.signal(libc::SIGCONT);
                reported = Instant::now();
            }
            if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return Err("ignored cancellation, and was killed".into());
            }
        }
    }
}

fn request(problem: &Problem, context: &Context) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    send(
        &mut bytes,
        &Request {
            settings: context.settings.clone(),
            needs: Ability::needed_by(problem),
            length: audit::length(problem),
        },
    )?;
    send(&mut bytes, problem)?;
    Ok(bytes)
}

impl Backend for Plugin {
    fn name(&self) -> &str {
        &self.manifest.name
    }

    fn description(&self) -> &str {
        &self.manifest.description
    }

    fn abilities(&self) -> Vec<Ability> {
        self.manifest.abilities.clone()
    }

    fn options(&self) -> Vec<(String, String)> {
        self.manifest.options.clone()
    }

    fn solve(&self, problem: &Problem, context: &Context) -> Answer {
        self.converse(problem, context).unwrap_or_else(|how| {
            Outcome::from(Stop::Failed(format!(
                "the plugin {} {how}",
                self.path.display()
            )))
            .into()
        })
    }
}

/// A running child. Dropping it ends the child.
struct Process {
    /// None once it has been waited for.
    child: Option<Child>,
    socket: UnixStream,
    inbox: Receiver<serde_json::Result<Message>>,
}

impl Process {
    fn start(launcher: &Launcher, library: &Path) -> Result<Self, String> {
        let start = || -> io::Result<Self> {
            let (socket, theirs) = UnixStream::pair()?;
            let lines = BufReader::new(socket.try_clone()?)
                .split(b'\n')
                .map_while(Result::ok);
            let (sender, inbox) = mpsc::sync_channel(64);
            // What a plugin prints must not mix with a report, and Ctrl-C must reach it as a cancellation.
            let child = Command::new(&launcher.program)
                .args(&launcher.arguments)
                .arg(library)
                .stdin(OwnedFd::from(theirs))
                .stdout(io::stderr())
                .process_group(0)
                .spawn()?;
            thread::spawn(move || {
                lines
                    .into_iter()
                    .try_for_each(|line| sender.send(serde_json::from_slice(&line)).ok())
            });
            Ok(Self {
                child: Some(child),
                socket,
                inbox,
            })
        };
        start().map_err(|error| format!("could not be given a process: {error}"))
    }

    /// Sends without ever waiting for the child to read.
    fn outbox(&self) -> Result<mpsc::Sender<Vec<u8>>, String> {
        let mut socket = self
            .socket
            .try_clone()
            .map_err(|error| format!("could not be reached: {error}"))?;
        let (outbox, pending) = mpsc::channel::<Vec<u8>>();
        thread::spawn(move || {
            pending
                .iter()
                .try_for_each(|bytes| socket.write_all(&bytes))
        });
        Ok(outbox)
    }

    /// The next message, if one comes in time.
    fn next(&mut self, patience: Duration) -> Result<Option<Message>, String> {
        match self.inbox.recv_timeout(patience) {
            Ok(Ok(message)) => Ok(Some(message)),
            Ok(Err(error)) => Err(format!("sent a garbled message: {error}")),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(self.end()),
        }
    }

    fn signal(&self, signal: i32) {
        self.child
            .iter()
            .for_each(|child| signal_group(child.id(), signal));
    }

    /// Kills the child and all that it started, and says how it ended.
    fn end(&mut self) -> String {
        let Some(mut child) = self.child.take() else {
            return "had ended".into();
        };
        signal_group(child.id(), libc::SIGKILL);
        match child.wait() {
            Ok(status) if status.signal().is_some() => format!("crashed ({status})"),
            Ok(status) => format!("exited unasked ({status})"),
            Err(error) => format!("was lost ({error})"),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
        // Wakes the threads that read and write. It fails only if the other end has gone already.
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}
