//! A decision-diagram back end for Invar, built as a plugin on the public API alone.
//!
//! The problem is split into local cases and blasted to a circuit (`netlist`), whose structure
//! gives the variable order (`order`). Gates become diagrams (`space`), and cases a partitioned
//! relation (`relation`). `paths`, `cycles` and `fixpoints` compute on those, as `query` directs.

mod census;
mod cycles;
mod diagram;
mod fixpoints;
mod netlist;
mod order;
mod paths;
mod query;
mod reductions;
mod relation;
mod space;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use invar_backend::{Ability, Answer, Backend, Context, Outcome, Progress, Stop};
use invar_ir::{Problem, Witness};

invar_backend::export_backend!(Diagrams);

const CANCEL_POLL: Duration = Duration::from_millis(5);

/// Reserved, not used: operations recurse once for each variable.
const STACK: usize = 1 << 30;

pub struct Diagrams;

enum Event {
    Progress(Progress),
    Witness(Witness),
    Finished(thread::Result<Answer>),
}

impl Backend for Diagrams {
    fn name(&self) -> &str {
        "bdd"
    }

    fn description(&self) -> &str {
        "binary decision diagrams: huge regular state spaces, CTL and games"
    }

    fn abilities(&self) -> Vec<Ability> {
        use Ability::*;
        vec![
            Satisfy,
            Explore,
            Reach,
            Cycle,
            Fixpoints,
            Cost,
            Enumerate,
            Quantifiers,
        ]
    }

    fn options(&self) -> Vec<(String, String)> {
        let help = format!(
            "the most nodes in one part of a conjunctive relation ({} by default)",
            relation::LARGEST_CLUSTER
        );
        vec![(relation::CLUSTER_OPTION.into(), help)]
    }

    /// OxiDD's own operations cannot be interrupted, so the work is done on a thread that is left
    /// behind on cancellation, and ends after its current operation.
    fn solve(&self, problem: &Problem, context: &Context) -> Answer {
        let (events, inbox) = mpsc::sync_channel(16);
        let abandoned = Arc::new(AtomicBool::new(false));
        let (problem, settings, cancel) =
            (problem.clone(), context.settings.clone(), abandoned.clone());
        let work = move || {
            let on_progress = &|progress| drop(events.try_send(Event::Progress(progress)));
            let on_witness = &|witness| events.send(Event::Witness(witness)).is_ok();
            let context = Context {
                settings: &settings,
                cancel: &cancel,
                on_progress,
                on_witness,
            };
            let answer = catch_unwind(AssertUnwindSafe(|| query::answer(&problem, &context)));
            let _ = events.send(Event::Finished(answer));
        };
        if thread::Builder::new()
            .stack_size(STACK)
            .spawn(work)
            .is_err()
        {
            return Outcome::from(Stop::Memory).into();
        }
        let stop = loop {
            match inbox.recv_timeout(CANCEL_POLL) {
                Ok(Event::Finished(Ok(answer))) => return answer,
                Ok(Event::Finished(Err(payload))) => {
                    break *payload
                        .downcast::<Stop>()
                        .unwrap_or_else(|panic| resume_unwind(panic));
                }
                _ if context.is_cancelled() => break Stop::Cancelled,
                Ok(Event::Progress(progress)) => context.report(progress),
                Ok(Event::Witness(witness)) => {
                    if !context.offer(witness) {
                        break Stop::Cancelled;
                    }
                }
                Err(_) => {}
            }
        };
        abandoned.store(true, Ordering::Relaxed);
        Outcome::from(stop).into()
    }
}

/// Ends the search. Any operation on diagrams may run out of memory, so stops unwind to
/// [`Diagrams::solve`] rather than pass through every formula.
fn halt(stop: Stop) -> ! {
    resume_unwind(Box::new(stop))
}

fn or_halt<T>(result: Result<T, Stop>) -> T {
    result.unwrap_or_else(|stop| halt(stop))
}
