//! The time and memory of a whole process.
#![allow(unsafe_code)]

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::Result;

pub struct Run {
    /// User and system time, in seconds.
    pub cpu: f64,
    pub wall: f64,
    pub peak_mib: f64,
    pub output: String,
}

/// Runs the command, which must succeed.
pub fn once(command: &mut Command) -> Result<Run> {
    exiting_with(command, &[0])
}

/// Runs the command, which must exit with one of these codes.
pub fn exiting_with(command: &mut Command, codes: &[i32]) -> Result<Run> {
    let started = Instant::now();
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|error| format!("cannot run {command:?}: {error}"))?;
    let (mut output, mut status) = (String::new(), 0);
    child
        .stdout
        .take()
        .ok_or("no output")?
        .read_to_string(&mut output)?;
    // SAFETY: all zeros is a valid `rusage`, and both pointers are to live locals.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        (libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) > 0
            && libc::WIFEXITED(status)
            && codes.contains(&libc::WEXITSTATUS(status)))
        .then_some(usage)
    };
    let usage = usage.ok_or_else(|| format!("{command:?} failed:\n{output}"))?;
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Ok(Run {
        cpu: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        wall: started.elapsed().as_secs_f64(),
        peak_mib: usage.ru_maxrss as f64 / 1024.0,
        output,
    })
}

/// The last of several runs, with the least times of them all.
pub fn best(command: &mut Command, runs: u32) -> Result<Run> {
    (1..runs).try_fold(once(command)?, |best, _| {
        once(command).map(|run| Run {
            cpu: run.cpu.min(best.cpu),
            wall: run.wall.min(best.wall),
            ..run
        })
    })
}
