//! Liveness reduced to safety (Biere, Artho and Schuppan).
//!
//! Constants guess the state where the loop starts, and flags record what the loop has seen. A path
//! to the goal has as many steps as its lasso, so the same reduction serves bounded search and proofs.

use invar_ir::{
    Constraint, Graph, Interval, NodeId, Origin, Problem, Role, Sort, Value, VarId, Witness,
};

use crate::unroll::{auxiliary, duplicate};

pub(crate) fn constraint(formula: NodeId) -> Constraint {
    Constraint {
        formula,
        origin: Origin(u32::MAX),
    }
}

/// A new state variable that starts as `first`, and becomes what `update` makes of its value.
pub(crate) fn monitor(
    system: &mut Problem,
    first: NodeId,
    range: Interval,
    update: impl FnOnce(&mut Graph, NodeId) -> NodeId,
) -> VarId {
    let graph = &mut system.graph;
    let var = auxiliary(graph, "monitor", graph[first].sort, range, Role::State);
    let now = graph.var(var);
    system.state.push(var);
    system.init.push(constraint(graph.eq(now, first)));
    system.every_step.updates.push((var, update(graph, now)));
    var
}

/// The number of steps taken, or `most` if that is less.
pub(crate) fn step_counter(system: &mut Problem, most: i128) -> NodeId {
    let (zero, range) = (system.graph.int(0), Interval::new(0, most));
    let steps = monitor(system, zero, range, |graph, now| {
        let more = graph.offset(now, 1);
        graph.clamp(more, range)
    });
    system.graph.var(steps)
}

/// A flag that is set by the first step that satisfies `event`.
fn latch(system: &mut Problem, event: NodeId) -> VarId {
    monitor(system, NodeId::FALSE, Interval::BIT, |graph, now| {
        graph.or([now, event])
    })
}

#[derive(Clone, Copy, Debug)]
pub struct Lasso {
    /// Holds at the end of a path just if the path has closed a fair loop.
    pub goal: NodeId,
    /// True after each step of the loop.
    looping: VarId,
    first_added: VarId,
}

impl Lasso {
    /// Replaces the system's fairness by more variables. Its query is left to the caller.
    pub fn extend(system: &mut Problem) -> Self {
        let first_added = VarId(system.graph.vars().len() as u32);
        let graph = &mut system.graph;
        let mut same = Vec::new();
        for &var in &system.state {
            let guess = duplicate(graph, var, Role::Constant);
            system.constants.push(guess);
            let (now, guess) = (graph.var(var), graph.var(guess));
            same.push(graph.eq(now, guess));
        }
        let (at_start, enter) = (
            graph.and(same),
            auxiliary(graph, "loop", Sort::Bool, Interval::BIT, Role::Input),
        );
        system.every_step.inputs.push(enter);
        let enter = graph.var(enter);
        system
            .every_step
            .constraints
            .push(constraint(graph.implies(enter, at_start)));
        let looping = latch(system, enter);
        let was_looping = system.graph.var(looping);
        let inside = system.graph.or([was_looping, enter]);
        let mut goal = vec![at_start, was_looping];
        for fairness in std::mem::take(&mut system.fairness) {
            let [asked, served] = [fairness.when, fairness.then].map(|event| {
                if event == NodeId::TRUE {
                    return NodeId::TRUE;
                }
                let event = system.graph.and([inside, event]);
                let seen = latch(system, event);
                system.graph.var(seen)
            });
            goal.push(system.graph.implies(asked, served));
        }
        Self {
            goal: system.graph.and(goal),
            looping,
            first_added,
        }
    }

    /// The lasso of the original system, for a path to the goal.
    pub fn fold(&self, mut path: Witness) -> Witness {
        path.loop_to = path.states[1..]
            .iter()
            .position(|state| state.get(&self.looping) == Some(&Value::Bool(true)));
        path.states.pop();
        for values in path
            .states
            .iter_mut()
            .chain(path.steps.iter_mut().map(|step| &mut step.inputs))
        {
            values.split_off(&self.first_added);
        }
        path
    }
}
