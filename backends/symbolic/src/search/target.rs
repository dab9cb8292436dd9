//! Turns every query into a search for a path to a goal.

use invar_backend::Stop;
use invar_ir::{Action, Cost, Graph, Interval, Length, NodeId, Problem, QueryKind, Value};

use crate::liveness::{Lasso, constraint, monitor, step_counter};
use crate::symmetry::lex_leader;
use crate::unroll::has_value;

/// What a path of the extended system must do.
#[derive(Clone)]
pub(crate) struct Target {
    pub goal: NodeId,
    pub length: Length,
    pub bound_is_complete: bool,
    pub cost: Option<Cost>,
    pub lasso: Option<Lasso>,
    pub projection: Option<Vec<NodeId>>,
    /// Whether the projection is of the last state rather than the first.
    pub projects_goal: bool,
}

/// What the witnesses found so far rule out.
#[derive(Clone, Default)]
pub(crate) struct Found {
    pub projections: Vec<Vec<Value>>,
    pub cost: Option<i128>,
}

impl Target {
    /// The problem's system, extended as the target needs, with symmetry broken on `symmetry` cells of each swap.
    pub fn of(problem: &Problem, symmetry: usize) -> Result<(Problem, Target), Stop> {
        if !problem.fixpoints.is_empty() {
            return Err(Stop::Refused(
                "`can`, `must` and `force` are not about single paths".into(),
            ));
        }
        let mut system = problem.clone();
        let leader = lex_leader(&mut system, symmetry);
        system.init.push(constraint(leader));
        let first_state = Target {
            goal: NodeId::TRUE,
            length: Length {
                min: 0,
                max: Some(0),
            },
            bound_is_complete: true,
            cost: None,
            lasso: None,
            projection: problem.query.projection.clone(),
            projects_goal: false,
        };
        let target = match &problem.query.kind {
            QueryKind::Satisfy => first_state,
            QueryKind::Explore => Target {
                goal: NodeId::FALSE,
                length: Length::default(),
                ..first_state
            },
            QueryKind::Reach(reach) => Target {
                goal: reach.goal,
                length: reach.length,
                bound_is_complete: reach.bound_is_complete,
                cost: reach.cost,
                projects_goal: true,
                ..first_state
            },
            QueryKind::Cycle(length) => {
                let lasso = Lasso::extend(&mut system);
                Target {
                    goal: lasso.goal,
                    length: *length,
                    bound_is_complete: false,
                    lasso: Some(lasso),
                    ..first_state
                }
            }
        };
        Ok((system, target))
    }

    /// Whether the projection differs from each of these values of it.
    pub fn is_new(&self, graph: &mut Graph, projections: &[Vec<Value>]) -> Result<NodeId, Stop> {
        let mut differs = Vec::new();
        for values in projections {
            let pairs = self.projection.iter().flatten().zip(values);
            let same = pairs
                .map(|(&node, value)| has_value(graph, node, value))
                .collect::<Result<Vec<_>, _>>()?;
            let same = graph.and(same);
            differs.push(graph.not(same));
        }
        Ok(graph.and(differs))
    }

    /// A goal that the system, extended further, reaches just if it has a witness that `found` does
    /// not rule out. The greatest length is ignored.
    pub fn remaining(&self, system: &mut Problem, found: &Found) -> Result<NodeId, Stop> {
        let mut goal = vec![self.goal];
        let new = self.is_new(&mut system.graph, &found.projections)?;
        if self.projects_goal {
            goal.push(new)
        } else {
            system.init.push(constraint(new))
        }
        // A lasso can always be made longer, so its least length needs no counter.
        if self.length.min > 0 && self.lasso.is_none() {
            let steps = step_counter(system, self.length.min.into());
            goal.push(system.graph.is(steps, self.length.min.into()));
        }
        if let (Some(cost), Some(best)) = (self.cost, found.cost) {
            let (first, range) = (system.graph.count([cost.first]), Interval::new(0, best - 1));
            let mut affordable = NodeId::TRUE;
            monitor(system, first, range, |graph, now| {
                let price = graph.count([cost.step]);
                let total = graph.add([now, price]);
                affordable = graph.within(total, range);
                graph.clamp(total, range)
            });
            system.every_step.constraints.push(constraint(affordable));
        }
        Ok(system.graph.and(goal))
    }
}

/// Adds an action that does nothing where the goal holds, so that any path to it can be made longer.
pub(super) fn rest_at(system: &mut Problem, goal: NodeId) {
    let graph = &mut system.graph;
    let resting = graph.taken(system.actions.len() as u32);
    system.actions.push(Action {
        name: "rest".into(),
        inputs: Vec::new(),
        guard: goal,
        updates: Vec::new(),
        fault: NodeId::FALSE,
    });
    for constraint in &mut system.every_step.constraints {
        constraint.formula = graph.or([resting, constraint.formula]);
    }
    for (var, value) in &mut system.every_step.updates {
        let kept = graph.var(*var);
        *value = graph.ite(resting, kept, *value);
    }
}
