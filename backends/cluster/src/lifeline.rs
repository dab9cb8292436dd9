//! Notices a process that has stopped, died or gone silent, however busy the search is.
//!
//! A lifeline carries a space now and then, and at most one reason why its sender stopped.

use std::io::{self, BufReader, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use invar_backend::{Context, Stop};
use serde::Deserialize;

const BEAT: Duration = Duration::from_millis(100);

/// Ends this process's search, and keeps the first reason.
#[derive(Default)]
pub struct Alarm {
    pub is_raised: AtomicBool,
    reason: OnceLock<Stop>,
}

impl Alarm {
    pub fn raise(&self, reason: Stop) -> Stop {
        let first = self.reason.get_or_init(|| reason).clone();
        self.is_raised.store(true, Relaxed);
        first
    }

    pub fn check(&self) -> Result<(), Stop> {
        self.reason.get().cloned().map_or(Ok(()), Err)
    }
}

pub fn is_timeout(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut
    )
}

/// Raises the alarm when the line ends, for whatever reason.
pub fn listen(name: &str, line: &TcpStream, patience: Duration, alarm: &Alarm) {
    let told = line
        .set_read_timeout(Some(patience))
        .map_err(serde_json::Error::io);
    let told = told.and_then(|()| {
        Stop::deserialize(&mut serde_json::Deserializer::from_reader(BufReader::new(
            line,
        )))
    });
    alarm.raise(match told.map_err(io::Error::from) {
        Ok(Stop::Cancelled) => Stop::GaveUp(format!("{name} was interrupted")),
        Ok(stop) => stop,
        Err(error) if is_timeout(&error) => Stop::GaveUp(format!(
            "{name} was lost: it has been silent for {} s",
            patience.as_secs()
        )),
        Err(_) => Stop::GaveUp(format!("{name} was lost: its connection closed")),
    });
}

/// Beats on all the lines and passes on the context's cancellation, until `over` is closed. Then it
/// tells the others why this process stops, and hangs up.
pub fn beat(lines: &[&TcpStream], context: &Context, alarm: &Alarm, over: Receiver<()>) {
    // A line that cannot be written to is reported by its listener.
    let tell = |bytes: &[u8]| {
        lines
            .iter()
            .copied()
            .for_each(|mut line| drop(line.write_all(bytes)))
    };
    while over.recv_timeout(BEAT) == Err(RecvTimeoutError::Timeout) {
        if context.is_cancelled() {
            alarm.raise(Stop::Cancelled);
        }
        tell(b" ");
    }
    if let Err(stop) = alarm.check() {
        tell(&serde_json::to_vec(&stop).unwrap_or_default());
    }
    lines
        .iter()
        .for_each(|line| drop(line.shutdown(Shutdown::Both)));
}
