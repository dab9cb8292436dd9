//! Answers a query: bounded search looks for witnesses, and provers take turns with it to show that
//! no more exist. Turns go by counted work, not by time, so a run is reproducible.

mod bounded;
mod conserved;
mod induction;
mod options;
mod provers;
mod scout;
mod target;

use invar_backend::{Answer, Context, Outcome, Stop};
use invar_ir::{NodeId, Problem, QueryKind, Witness};

use crate::explore::explore;
use crate::unroll::Unrolling;
use crate::{Solver, Solvers};
use bounded::{Bounded, Event};
use options::Options;
pub use options::options;
use provers::Provers;
use scout::Scout;
pub(crate) use target::{Found, Target};

/// Answers a problem that needs no more than [`crate::abilities`], and whatever else the solvers take.
pub fn solve(problem: &Problem, context: &Context, solvers: &dyn Solvers) -> Answer {
    if matches!(problem.query.kind, QueryKind::Explore) {
        return explore(problem, context, solvers)
            .map_or_else(Outcome::from, Outcome::Explored)
            .into();
    }
    let options = match Options::read(context.settings, problem) {
        Ok(options) => options,
        Err(stop) => return Outcome::from(stop).into(),
    };
    let mut search = Search {
        problem,
        context,
        solvers,
        options,
        checked: None,
        notes: Vec::new(),
    };
    let outcome = search.run().unwrap_or_else(|stop| Outcome::Unknown {
        stop,
        checked: search.checked,
    });
    Answer {
        notes: search.notes,
        ..outcome.into()
    }
}

struct Search<'a> {
    problem: &'a Problem,
    context: &'a Context<'a>,
    solvers: &'a dyn Solvers,
    options: Options,
    checked: Option<u64>,
    notes: Vec<String>,
}

impl<'a> Search<'a> {
    fn run(&mut self) -> Result<Outcome, Stop> {
        let mut found = Found::default();
        loop {
            let target = Target::of(self.problem, self.options.symmetry_cells)?;
            let mut bounded = Bounded::new(target, found, self.solvers)?;
            match self.take_turns(&mut bounded)? {
                // The cheapest path to one value of the projection says nothing about the next.
                Outcome::Found(witness) if self.problem.query.projection.is_some() => {
                    self.offer(witness)?
                }
                outcome => return Ok(outcome),
            }
            found = Found {
                cost: None,
                ..bounded.found
            };
            found.projections.push(bounded.latest);
        }
    }

    fn offer(&self, witness: Witness) -> Result<(), Stop> {
        if self.context.offer(witness) {
            Ok(())
        } else {
            Err(Stop::Cancelled)
        }
    }

    fn take_turns(&mut self, bounded: &mut Bounded<'a>) -> Result<Outcome, Stop> {
        let mut provers = Provers::new(self.problem, &self.options, &bounded.target, self.solvers);
        let mut scout = Scout::wanted_for(self.problem, &self.options, self.solvers);
        let mut cheapest = None;
        let complete = loop {
            if self.context.is_cancelled() {
                return Err(Stop::Cancelled);
            }
            let event = match &mut scout {
                Some(scout) => scout.advance_with(bounded, self.context)?,
                None => bounded.advance(self.context, provers.allowance(bounded.spent()))?,
            };
            match event {
                Event::Witness(witness) if bounded.target.cost.is_some() => {
                    cheapest = Some(witness)
                }
                Event::Witness(witness) if bounded.target.projection.is_some() => {
                    self.offer(witness)?
                }
                Event::Witness(witness) => return Ok(Outcome::Found(witness)),
                Event::Exhausted => break bounded.target.bound_is_complete,
                Event::Working => {}
            }
            if bounded.has_ruled_out_a_length()
                && cheapest.is_none()
                && bounded.found.projections.is_empty()
            {
                self.checked = Some(bounded.length - 1);
            }
            if let Some(method) = provers.catch_up(bounded)? {
                self.notes = vec![method];
                break true;
            }
        };
        Ok(cheapest.map_or(Outcome::None { complete }, Outcome::Found))
    }
}

/// Asserts what holds just if the problem has a witness within its bound, for writing out as one
/// formula. Costs and projections are left out. The result holds the variables and the graph.
pub fn assert_bounded(problem: &Problem, solver: &mut dyn Solver) -> Result<Unrolling, Stop> {
    let options = Options::read(&Default::default(), problem)?;
    let (mut system, target) = Target::of(problem, options.symmetry_cells)?;
    let Some(max) = target.length.max else {
        return Err(Stop::Refused("one formula covers only runs of bounded length: give the command a number of `moves` or `steps`".into()));
    };
    let goal = target.remaining(&mut system, &Found::default())?;
    let goal = if target.length.min > max {
        NodeId::FALSE
    } else {
        goal
    };
    target::rest_at(&mut system, goal);
    let mut path = Unrolling::new(system);
    let init = path.init();
    solver.assert(&mut path.system.graph, init)?;
    for _ in 0..max {
        path.extend().assert_in(&mut path.system.graph, solver)?;
    }
    let goal = path.at(path.steps(), goal);
    solver.assert(&mut path.system.graph, goal)?;
    Ok(path)
}
