//! Invar's word-level SMT back end, on Z3.
//!
//! The engines are those of `invar-symbolic`; this crate is the solver beneath them. Words stay
//! words. Numbers are bit-vectors sized from their intervals, unless the problem has one without
//! bounds: then all are integers, and quantifiers over functions are instantiated (`instances`).
//! Arithmetic among small numbers is far easier in unary, so such a problem is given as clauses.

mod clauses;
mod encode;
mod instances;
mod model;
mod number;
mod script;
mod session;
mod solver;
mod term;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use invar_backend::{Ability, Answer, Backend, Context, Outcome, Stop};
use invar_ir::{Element, NodeId, Op, Problem, VarId};

use number::Arithmetic;
use solver::{UnarySolvers, Z3Solvers};

const CANCEL_POLL: Duration = Duration::from_millis(10);

/// Reserved, not used: Z3 recurses over deep terms.
const STACK: usize = 1 << 30;

pub struct Z3;

impl Backend for Z3 {
    fn name(&self) -> &str {
        "z3"
    }

    fn description(&self) -> &str {
        "word-level SMT: wide arithmetic, quantifiers and unbounded numbers"
    }

    fn abilities(&self) -> Vec<Ability> {
        invar_symbolic::abilities()
            .into_iter()
            .chain([Ability::Unbounded])
            .collect()
    }

    fn options(&self) -> Vec<(String, String)> {
        let numbers = (
            "numbers".into(),
            "`words` (bit-vectors), `integers` or `unary`; the default suits the problem".into(),
        );
        invar_symbolic::options()
            .into_iter()
            .chain([numbers])
            .collect()
    }

    fn solve(&self, problem: &Problem, context: &Context) -> Answer {
        let with = |arithmetic| {
            invar_symbolic::solve(
                problem,
                context,
                &Z3Solvers {
                    context,
                    arithmetic,
                },
            )
        };
        let in_unary = || invar_symbolic::solve(problem, context, &UnarySolvers(context));
        let solve = || match context.settings.options.get("numbers").map(String::as_str) {
            Some("unary") if arithmetic_for(problem) == Arithmetic::Words => in_unary(),
            None if computes_with_small_numbers(problem) => in_unary(),
            None | Some("words" | "unary") => with(arithmetic_for(problem)),
            Some("integers") => with(Arithmetic::Integers),
            Some(other) => Outcome::from(Stop::Refused(format!(
                "`numbers` is `words`, `integers` or `unary`, not `{other}`"
            )))
            .into(),
        };
        in_own_context(context, solve).unwrap_or_else(|stop| Outcome::from(stop).into())
    }
}

/// Whether it adds unknown numbers, and stores nothing but truth values and small numbers.
fn computes_with_small_numbers(problem: &Problem) -> bool {
    const MOST_VALUES: u128 = 16;
    let graph = &problem.graph;
    let is_small = |var: VarId| {
        graph[var].range.size() <= MOST_VALUES
            && !matches!(graph[var].sort.element(), Element::Bits(_))
    };
    let is_sum = |id: NodeId| graph[id].op == Op::Add && !graph.is_literal(graph[id].args[1]);
    arithmetic_for(problem) == Arithmetic::Words
        && problem.stored().all(is_small)
        && graph.cone(problem.roots()).into_iter().any(is_sum)
}

fn arithmetic_for(problem: &Problem) -> Arithmetic {
    if Ability::needed_by(problem).contains(&Ability::Unbounded) {
        Arithmetic::Integers
    } else {
        Arithmetic::Words
    }
}

/// Runs `work` on a new thread, whose Z3 context is therefore new, and interrupts it on cancellation.
fn in_own_context<T: Send>(context: &Context, work: impl FnOnce() -> T + Send) -> Result<T, Stop> {
    let watched = || {
        let z3 = z3::Context::thread_local();
        let handle = z3.handle();
        let (working, finished) = mpsc::channel::<()>();
        thread::scope(move |scope| {
            let _ends_the_watch = working;
            scope.spawn(move || {
                while finished.recv_timeout(CANCEL_POLL) == Err(RecvTimeoutError::Timeout) {
                    if context.is_cancelled() {
                        handle.interrupt();
                    }
                }
            });
            work()
        })
    };
    thread::scope(|scope| {
        let worker = thread::Builder::new()
            .stack_size(STACK)
            .spawn_scoped(scope, watched)
            .map_err(|_| Stop::Memory)?;
        worker
            .join()
            .map_err(|_| Stop::Failed("a call to Z3 failed".into()))
    })
}

/// An SMT-LIB script that is satisfiable just if the problem has a witness within its bound.
pub fn smtlib(problem: &Problem) -> Result<String, String> {
    let (settings, cancel) = Default::default();
    in_own_context(&Context::new(&settings, &cancel), || script::of(problem))
        .flatten()
        .map_err(|stop| match stop {
            Stop::Refused(why) | Stop::GaveUp(why) | Stop::Failed(why) => why,
            Stop::Cancelled | Stop::Memory => "there is not enough memory".into(),
        })
}
