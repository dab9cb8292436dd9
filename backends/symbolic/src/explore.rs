//! Counts the reachable states breadth first, asking a solver for each successor of each state.

use invar_backend::{Census, Context, Progress, Stop};
use invar_ir::{Assignment, NodeId, Problem};
use rustc_hash::FxHashSet;

use crate::refine::Refiner;
use crate::unroll::{Unrolling, has_value};
use crate::{Purpose, Solver, Solvers, Verdict};

/// A solver is replaced after this many states, since it keeps the formulas that name them.
const STATES_PER_SOLVER: usize = 256;
/// About what a variable of a stored state takes.
const BYTES_PER_VALUE: u64 = 256;

struct Stepper<'a> {
    problem: &'a Problem,
    path: Unrolling,
    solver: Refiner<'a>,
}

impl<'a> Stepper<'a> {
    fn new(problem: &'a Problem, solvers: &'a dyn Solvers) -> Self {
        Self {
            problem,
            path: Unrolling::new(problem.clone()),
            solver: Refiner::new(solvers, Purpose::Probe),
        }
    }

    fn is_state(&mut self, time: usize, state: &Assignment) -> Result<Vec<NodeId>, Stop> {
        let has = |(&var, value)| {
            let copy = self.path.system.graph.var(self.path.copy(time, var));
            has_value(&mut self.path.system.graph, copy, value)
        };
        state.iter().map(has).collect()
    }

    /// The path's last state in a model, if there is one.
    fn find(&mut self, assumptions: &[NodeId]) -> Result<Option<Assignment>, Stop> {
        match self
            .solver
            .check(&mut self.path.system.graph, assumptions, None)?
            .decided()?
        {
            Verdict::Sat => self
                .path
                .values(&mut self.solver, self.path.steps(), self.problem.stored())
                .map(Some),
            _ => Ok(None),
        }
    }

    fn first_states(
        mut self,
        mut visit: impl FnMut(Assignment) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let mut wanted = self.path.init();
        loop {
            self.solver.assert(&mut self.path.system.graph, wanted)?;
            let Some(state) = self.find(&[])? else {
                return Ok(());
            };
            let same = self.is_state(0, &state)?;
            let same = self.path.system.graph.and(same);
            wanted = self.path.system.graph.not(same);
            visit(state)?;
        }
    }

    /// Each distinct pair of an action and the state that it leads to.
    fn successors(&mut self, state: &Assignment) -> Result<Vec<(usize, Assignment)>, Stop> {
        let (mut assumptions, mut successors) = (self.is_state(0, state)?, Vec::new());
        while let Some(next) = self.find(&assumptions)? {
            let action = self.path.action(&mut self.solver, 0)?;
            let chooses = !self.problem.actions[action as usize].inputs.is_empty()
                || !self.problem.every_step.inputs.is_empty();
            let mut same = if chooses {
                self.is_state(1, &next)?
            } else {
                Vec::new()
            };
            same.push(self.path.takes(0, action));
            let same = self.path.system.graph.and(same);
            assumptions.push(self.path.system.graph.not(same));
            successors.push((action as usize, next));
        }
        Ok(successors)
    }
}

pub(crate) fn explore(
    problem: &Problem,
    context: &Context,
    solvers: &dyn Solvers,
) -> Result<Census, Stop> {
    let most_states =
        context.settings.memory / BYTES_PER_VALUE / (problem.stored().count() as u64 + 1);
    let mut census = Census {
        fired: vec![0u8.into(); problem.actions.len()],
        ..Census::default()
    };
    let (mut seen, mut layer) = (FxHashSet::default(), Vec::new());
    let mut visit = |state: Assignment, layer: &mut Vec<Assignment>| {
        if seen.insert(state.clone()) {
            layer.push(state);
            context.report(Progress {
                depth: None,
                states: Some(seen.len() as u64),
            });
        }
        if seen.len() as u64 > most_states {
            Err(Stop::Memory)
        } else {
            Ok(())
        }
    };
    Stepper::new(problem, solvers).first_states(|state| visit(state, &mut layer))?;
    while !layer.is_empty() {
        for batch in std::mem::take(&mut layer).chunks(STATES_PER_SOLVER) {
            let mut stepper = Stepper::new(problem, solvers);
            stepper
                .path
                .extend()
                .assert_in(&mut stepper.path.system.graph, &mut stepper.solver)?;
            for state in batch {
                let successors = stepper.successors(state)?;
                census.deadlocks += u8::from(successors.is_empty());
                for (action, next) in successors {
                    census.fired[action] += 1u8;
                    visit(next, &mut layer)?;
                }
            }
        }
        census.depth += u64::from(!layer.is_empty());
    }
    Ok(Census {
        states: seen.len().into(),
        ..census
    })
}
