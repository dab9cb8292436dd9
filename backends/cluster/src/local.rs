//! A run on one machine: this process starts the others, and all listen on loopback only.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use invar_backend::{Answer, Context, Settings, Stop};
use invar_ir::Problem;

use crate::meeting::{Seat, listen};
use crate::{MOST_LOCAL_PROCESSES, PROCESSES, member};

/// The only argument of a process that another has started.
const SERVE: &str = "--serve-cluster";
const LOOPBACK: &str = "127.0.0.1:0";

/// Whether this program calls [`serve_if_asked`], so that copies of it can be started.
static CAN_SERVE: AtomicBool = AtomicBool::new(false);

/// A program that is to start local processes calls this first. It never returns in one of those.
pub fn serve_if_asked() {
    CAN_SERVE.store(true, Relaxed);
    if std::env::args_os()
        .nth(1)
        .is_some_and(|first| first == SERVE)
    {
        // The process that started this one reports what went wrong.
        std::process::exit(serve().map_or(3, |()| 0));
    }
}

/// Prints where it listens, reads its work, and does it.
fn serve() -> Option<()> {
    let listener = listen(LOOPBACK).ok()?;
    writeln!(std::io::stdout(), "{}", listener.local_addr().ok()?).ok()?;
    let (index, addresses, settings, problem): (usize, Vec<String>, Settings, Problem) =
        serde_json::from_reader(std::io::stdin().lock()).ok()?;
    member::solve(
        &problem,
        &Context::new(&settings, &AtomicBool::new(false)),
        Seat {
            listener,
            addresses,
            index,
        },
    )
    .ok()
    .map(drop)
}

/// Killed when it is dropped.
struct Servant(Child);

impl Drop for Servant {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub fn solve(problem: &Problem, context: &Context) -> Result<Answer, Stop> {
    let can_serve = CAN_SERVE.load(Relaxed);
    let usual = if can_serve {
        context.settings.threads.clamp(1, MOST_LOCAL_PROCESSES)
    } else {
        1
    };
    let processes = crate::number(context.settings, PROCESSES)?.unwrap_or(usual);
    if !(1..=MOST_LOCAL_PROCESSES).contains(&processes) {
        return Err(Stop::Refused(format!(
            "it starts from 1 to {MOST_LOCAL_PROCESSES} processes"
        )));
    } else if processes > 1 && !can_serve {
        return Err(Stop::Refused(
            "this program cannot start copies of itself; \
             it must call `invar_cluster::serve_if_asked`"
                .into(),
        ));
    }
    let settings = Settings {
        memory: context.settings.memory / processes as u64,
        ..context.settings.clone()
    };
    let listener = listen(LOOPBACK)?;
    let start = || -> std::io::Result<(Vec<Servant>, Vec<String>)> {
        let (mut servants, mut addresses) = (Vec::new(), vec![listener.local_addr()?.to_string()]);
        for _ in 1..processes {
            servants.push(Servant(
                Command::new(std::env::current_exe()?)
                    .arg(SERVE)
                    .stdin(Stdio::piped())
                    .stdout(Stdio::piped())
                    .spawn()?,
            ));
        }
        for output in servants
            .iter_mut()
            .filter_map(|servant| servant.0.stdout.take())
        {
            addresses.push(
                BufReader::new(output)
                    .lines()
                    .next()
                    .ok_or(std::io::ErrorKind::UnexpectedEof)??,
            );
        }
        for (index, mut input) in (1..).zip(
            servants
                .iter_mut()
                .filter_map(|servant| servant.0.stdin.take()),
        ) {
            input.write_all(&serde_json::to_vec(&(
                index, &addresses, &settings, problem,
            ))?)?;
        }
        Ok((servants, addresses))
    };
    let (_servants, addresses) =
        start().map_err(|error| Stop::GaveUp(format!("cannot start another process: {error}")))?;
    member::solve(
        problem,
        &Context {
            settings: &settings,
            ..*context
        },
        Seat {
            listener,
            addresses,
            index: 0,
        },
    )
}
