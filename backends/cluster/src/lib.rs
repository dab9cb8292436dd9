//! Explicit state search over several processes or machines.
//!
//! Each process holds one shard of the explicit back end's breadth-first search and runs the same
//! loop over it. Timely dataflow carries the states to their owners and tells when a round of them
//! has arrived. Beside it, each pair of processes keeps a line that shows that both are alive.

mod dataflow;
mod hosts;
mod lifeline;
mod local;
mod meeting;
mod member;

use std::path::Path;
use std::time::Duration;

use invar_backend::{Ability, Answer, Backend, Context, Outcome, Settings, Stop};
use invar_explicit::Explicit;
use invar_ir::{Problem, QueryKind};

pub use hosts::read_hosts;
pub use local::serve_if_asked;

/// The keys of its options.
pub const PROCESSES: &str = "processes";
pub const HOSTS: &str = "hosts";
pub const PROCESS: &str = "process";
const PATIENCE: &str = "patience";

/// The most processes that it starts on one machine.
pub const MOST_LOCAL_PROCESSES: usize = 256;

pub struct Cluster;

impl Backend for Cluster {
    fn name(&self) -> &str {
        "cluster"
    }

    fn description(&self) -> &str {
        "visits every state, shared out among processes or machines"
    }

    fn abilities(&self) -> Vec<Ability> {
        use Ability::*;
        vec![Satisfy, Explore, Reach, Quantifiers]
    }

    fn options(&self) -> Vec<(String, String)> {
        let options = [
            (
                PROCESSES,
                "how many processes to start on this machine (one for each thread)",
            ),
            (
                HOSTS,
                "a file with the `host:port` of each process of a run on several machines",
            ),
            (PROCESS, "this process's line in that file, from 0"),
            (
                PATIENCE,
                "the seconds to wait for a process that is absent or silent (10)",
            ),
        ];
        options.map(|(key, help)| (key.into(), help.into())).into()
    }

    fn solve(&self, problem: &Problem, context: &Context) -> Answer {
        // An invariant can fold to a question about the first state, which leaves nothing to share.
        if matches!(problem.query.kind, QueryKind::Satisfy) {
            return Explicit.solve(problem, context);
        }
        let answer = match context.settings.options.get(HOSTS) {
            Some(hosts) => join(Path::new(hosts), problem, context),
            None => local::solve(problem, context),
        };
        answer.unwrap_or_else(|stop| Outcome::from(stop).into())
    }
}

fn join(hosts: &Path, problem: &Problem, context: &Context) -> Result<Answer, Stop> {
    let index = number(context.settings, PROCESS)?.ok_or_else(|| {
        Stop::Refused("a run on several machines needs this process's number".into())
    })?;
    let addresses = read_hosts(hosts, index).map_err(Stop::Refused)?;
    let listener = meeting::listen(&addresses[index])?;
    member::solve(
        problem,
        context,
        meeting::Seat {
            listener,
            addresses,
            index,
        },
    )
}

fn number(settings: &Settings, key: &str) -> Result<Option<usize>, Stop> {
    let parse = |text: &String| {
        text.parse::<u32>()
            .map(|number| number as usize)
            .map_err(|_| Stop::Refused(format!("`{key}` is a whole number, not `{text}`")))
    };
    settings.options.get(key).map(parse).transpose()
}

fn patience(settings: &Settings) -> Result<Duration, Stop> {
    Ok(Duration::from_secs(
        number(settings, PATIENCE)?.unwrap_or(10).max(1) as u64,
    ))
}
