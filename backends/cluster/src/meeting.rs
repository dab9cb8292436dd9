//! Connects every pair of processes, and has them confirm that they are about the same work.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use invar_backend::{Context, Stop};
use invar_ir::Problem;
use serde::{Deserialize, Serialize};

const RETRY: Duration = Duration::from_millis(2);
/// One attempt to connect, or to hear a greeting, takes at most this long.
const ATTEMPT: Duration = Duration::from_millis(500);
const LONGEST_GREETING: u64 = 1 << 10;

/// One process's place in a run.
pub struct Seat {
    pub listener: TcpListener,
    pub addresses: Vec<String>,
    pub index: usize,
}

/// Another process of the run.
pub struct Peer {
    /// As messages name it.
    pub name: String,
    pub data: TcpStream,
    pub lifeline: TcpStream,
}

#[derive(Clone, Serialize, Deserialize)]
struct Greeting {
    version: String,
    /// A hash of the problem.
    problem: u64,
    processes: usize,
    index: usize,
    is_lifeline: bool,
}

pub fn listen(address: &str) -> Result<TcpListener, Stop> {
    let listener = TcpListener::bind(address)
        .and_then(|listener| listener.set_nonblocking(true).map(|()| listener));
    listener.map_err(|error| Stop::GaveUp(format!("cannot listen on {address}: {error}")))
}

impl Seat {
    fn name(&self, index: usize) -> String {
        format!("process {index} ({})", self.addresses[index])
    }

    /// The other processes by number, with `None` for this one. It calls those before it, and is
    /// called by those after it.
    pub fn meet(
        self,
        problem: &Problem,
        context: &Context,
        patience: Duration,
    ) -> Result<Vec<Option<Peer>>, Stop> {
        let mut hasher = DefaultHasher::new();
        serde_json::to_vec(problem)
            .map_err(|error| Stop::Failed(error.to_string()))?
            .hash(&mut hasher);
        let (processes, deadline) = (self.addresses.len(), Instant::now() + patience);
        let own = Greeting {
            version: env!("CARGO_PKG_VERSION").into(),
            problem: hasher.finish(),
            processes,
            index: self.index,
            is_lifeline: false,
        };
        let mut lines: Vec<[Option<TcpStream>; 2]> =
            self.addresses.iter().map(|_| [None, None]).collect();
        let (mut disagreement, mut last_error) = (None, String::new());
        let missing = |lines: &[[Option<TcpStream>; 2]]| {
            (0..processes)
                .find(|&other| other != self.index && lines[other].iter().any(Option::is_none))
        };
        // Even after a disagreement it meets the rest, so that they hear of it too.
        while let Some(other) = missing(&lines) {
            if context.is_cancelled() {
                return Err(Stop::Cancelled);
            } else if Instant::now() > deadline {
                let absent = format!(
                    "{} did not join within {} s{last_error}",
                    self.name(other),
                    patience.as_secs()
                );
                return Err(Stop::GaveUp(disagreement.unwrap_or(absent)));
            }
            let is_caller = other < self.index;
            let own = Greeting {
                is_lifeline: lines[other][0].is_some(),
                ..own.clone()
            };
            let met = if is_caller {
                call(&self.addresses[other])
            } else {
                self.listener.accept().map(|accepted| accepted.0)
            };
            let wait = Wait {
                context,
                deadline: if is_caller {
                    deadline
                } else {
                    Instant::now() + 4 * ATTEMPT
                },
            };
            match met.and_then(|line| Ok((greet(&line, &own, wait)?, line))) {
                Ok((theirs, line)) => {
                    let expected = if is_caller {
                        other..other + 1
                    } else {
                        self.index + 1..processes
                    };
                    if theirs.processes != processes || !expected.contains(&theirs.index) {
                        return Err(Stop::GaveUp(format!(
                            "a process that calls itself number {} of {} has another hosts file",
                            theirs.index, theirs.processes
                        )));
                    } else if theirs.version != own.version {
                        disagreement = Some(format!(
                            "{} runs version {} and this one {}",
                            self.name(theirs.index),
                            theirs.version,
                            own.version
                        ));
                    } else if theirs.problem != own.problem {
                        disagreement = Some(format!(
                            "{} has a different problem: another model, command or setting",
                            self.name(theirs.index)
                        ));
                    }
                    lines[theirs.index][usize::from(if is_caller {
                        own.is_lifeline
                    } else {
                        theirs.is_lifeline
                    })] = Some(line);
                }
                Err(error) => {
                    last_error = if is_caller {
                        format!(": {error}")
                    } else {
                        String::new()
                    };
                    std::thread::sleep(if is_caller { 10 * RETRY } else { RETRY });
                }
            }
        }
        let peer = |(index, [data, lifeline]): (usize, [Option<TcpStream>; 2])| {
            Some(Peer {
                name: self.name(index),
                data: data?,
                lifeline: lifeline?,
            })
        };
        disagreement.map_or_else(
            || Ok(lines.into_iter().enumerate().map(peer).collect()),
            |reason| Err(Stop::GaveUp(reason)),
        )
    }
}

fn call(address: &str) -> io::Result<TcpStream> {
    let attempts = address
        .to_socket_addrs()?
        .map(|address| TcpStream::connect_timeout(&address, ATTEMPT));
    attempts
        .reduce(Result::or)
        .unwrap_or_else(|| Err(io::ErrorKind::AddrNotAvailable.into()))
}

#[derive(Clone, Copy)]
struct Wait<'a> {
    context: &'a Context<'a>,
    deadline: Instant,
}

/// Reads through the socket's own timeouts, until the wait is over.
struct Patient<'a>(&'a TcpStream, Wait<'a>);

impl Read for Patient<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.0.read(buffer) {
                Err(error)
                    if crate::lifeline::is_timeout(&error)
                        && !self.1.context.is_cancelled()
                        && Instant::now() < self.1.deadline => {}
                result => return result,
            }
        }
    }
}

/// Sends a greeting, and reads no further than the end of theirs.
fn greet(mut line: &TcpStream, own: &Greeting, wait: Wait) -> io::Result<Greeting> {
    line.set_nonblocking(false)?;
    line.set_nodelay(true)?;
    line.set_read_timeout(Some(ATTEMPT))?;
    line.write_all(&serde_json::to_vec(own)?)?;
    let theirs = Greeting::deserialize(&mut serde_json::Deserializer::from_reader(
        Patient(line, wait).take(LONGEST_GREETING),
    ))?;
    line.set_read_timeout(None)?;
    Ok(theirs)
}
