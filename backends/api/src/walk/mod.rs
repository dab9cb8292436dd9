//! Steps through a finite problem one state at a time, so that a simple back end need not read the IR.

mod solutions;

use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;

use invar_ir::{Assignment, Graph, Interpreter, NodeId, Problem, QueryKind, Step, VarId, Witness};
use rustc_hash::FxHashMap;

use self::solutions::{Visit, beyond, solutions, substitution};
use crate::{Outcome, Stop, audit};

/// States are numbered from 0 as they are first given out.
pub type StateId = u64;

/// The scratch graph is thrown away when it has gained this many nodes.
const SCRATCH_NODES: usize = 1 << 20;

pub struct Walker<'a> {
    /// With `every_step` merged into the actions.
    problem: Problem,
    scratch: Graph,
    cancel: &'a AtomicBool,
    states: Vec<Rc<Assignment>>,
    ids: FxHashMap<Rc<Assignment>, StateId>,
}

impl<'a> Walker<'a> {
    pub fn new(mut problem: Problem, cancel: &'a AtomicBool) -> Self {
        problem.merge_every_step();
        Self {
            scratch: problem.graph.clone(),
            problem,
            cancel,
            states: Vec::new(),
            ids: FxHashMap::default(),
        }
    }

    pub fn state(&self, id: StateId) -> Result<Rc<Assignment>, Stop> {
        let state = usize::try_from(id)
            .ok()
            .and_then(|index| self.states.get(index));
        state
            .cloned()
            .ok_or_else(|| Stop::Failed(format!("it named state {id}, which it was never given")))
    }

    /// At most `limit` of them.
    pub fn first_states(&mut self, limit: usize) -> Result<Vec<StateId>, Stop> {
        let init = self.scratch.and(
            self.problem
                .init
                .iter()
                .map(|constraint| constraint.formula),
        );
        let stored: Vec<VarId> = self.problem.stored().collect();
        let mut found = Vec::new();
        let _ = solutions(
            &mut self.scratch,
            self.cancel,
            init,
            &stored,
            &mut |state| keep(&mut found, state, limit),
        )?;
        Ok(self.numbered(found))
    }

    /// One for each step, and at most `limit`.
    pub fn successors(&mut self, from: StateId, limit: usize) -> Result<Vec<StateId>, Stop> {
        let mut found = Vec::new();
        self.steps(from, &mut |(_, next)| keep(&mut found, next, limit))?;
        Ok(self.numbered(found))
    }

    /// Any first state answers [`QueryKind::Satisfy`].
    pub fn is_goal(&self, id: StateId) -> Result<bool, Stop> {
        match &self.problem.query.kind {
            QueryKind::Reach(reach) => {
                let holds =
                    Interpreter::new(&self.problem.graph, [&*self.state(id)?]).holds(reach.goal);
                holds.ok_or_else(|| beyond("a goal with a quantifier or a fixpoint"))
            }
            kind => Ok(matches!(kind, QueryKind::Satisfy)),
        }
    }

    /// The path through these states.
    pub fn witness(&mut self, path: &[StateId]) -> Result<Witness, Stop> {
        let states = path
            .iter()
            .map(|&id| Ok(Rc::unwrap_or_clone(self.state(id)?)))
            .collect::<Result<Vec<_>, Stop>>()?;
        let mut steps = Vec::new();
        for (index, next) in states.iter().skip(1).enumerate() {
            self.steps(path[index], &mut |(step, reached)| match reached == *next {
                true => keep(&mut steps, step, index + 1),
                false => ControlFlow::Continue(()),
            })?;
            if steps.len() == index {
                return Err(Stop::Failed(format!(
                    "no step leads from state {index} of its path to the next"
                )));
            }
        }
        Ok(Witness {
            states,
            steps,
            ..Witness::default()
        })
    }

    /// The outcome of a search that found no witness of any allowed length.
    pub fn none(&self) -> Outcome {
        let complete = match &self.problem.query.kind {
            QueryKind::Satisfy => true,
            QueryKind::Reach(reach) if reach.bound_is_complete => true,
            _ => audit::length(&self.problem).max.is_none(),
        };
        Outcome::None { complete }
    }

    fn numbered(&mut self, states: Vec<Assignment>) -> Vec<StateId> {
        if self.scratch.node_count() > self.problem.graph.node_count() + SCRATCH_NODES {
            self.scratch = self.problem.graph.clone();
        }
        let mut number = |state| {
            *self.ids.entry(Rc::new(state)).or_insert_with_key(|state| {
                self.states.push(state.clone());
                self.states.len() as StateId - 1
            })
        };
        states.into_iter().map(&mut number).collect()
    }

    fn steps(&mut self, from: StateId, visit: Visit<(Step, Assignment)>) -> Result<(), Stop> {
        let state = self.state(from)?;
        let graph = &self.problem.graph;
        let mut now = Interpreter::new(graph, [&*state]);
        let mut here = None;
        for (index, action) in (0..).zip(&self.problem.actions) {
            let guard = match now.holds(action.guard) {
                Some(false) => continue,
                Some(true) => NodeId::TRUE,
                None => here
                    .get_or_insert_with(|| substitution(&mut self.scratch, &state))
                    .apply(&mut self.scratch, action.guard),
            };
            let mut stuck = false;
            let flow = solutions(
                &mut self.scratch,
                self.cancel,
                guard,
                &action.inputs,
                &mut |inputs| {
                    let mut values = Interpreter::new(graph, [&*state, &inputs]);
                    let mut next = (*state).clone();
                    for &(var, value) in &action.updates {
                        let Some(value) = values.value(value) else {
                            stuck = true;
                            return ControlFlow::Break(());
                        };
                        next.insert(var, value);
                    }
                    visit((
                        Step {
                            action: index,
                            inputs,
                        },
                        next,
                    ))
                },
            )?;
            if flow.is_break() {
                return if stuck {
                    Err(beyond("an update with a quantifier"))
                } else {
                    Ok(())
                };
            }
        }
        Ok(())
    }
}

fn keep<T>(found: &mut Vec<T>, item: T, limit: usize) -> ControlFlow<()> {
    found.extend((found.len() < limit).then_some(item));
    if found.len() < limit {
        ControlFlow::Continue(())
    } else {
        ControlFlow::Break(())
    }
}
