//! Copies a system's formulas to each state and step of a path.
//!
//! The first state and the first step use the problem's own variables, so a static problem is never
//! copied. Later states are defined by cases on the action taken.

use std::collections::BTreeMap;

use invar_backend::Stop;
use invar_ir::{
    Assignment, Graph, Interval, Mentions, NodeId, Op, Problem, Rewriter, Role, Sort, Step, Value,
    Var, VarId, Witness,
};
use rustc_hash::FxHashMap;

use crate::Solver;

/// One state, and the step that leaves it.
struct Frame {
    /// Of state variables and inputs. One that is absent stands for itself.
    copies: FxHashMap<VarId, VarId>,
    /// The index of the action taken.
    action: Option<VarId>,
    rewriter: Rewriter,
}

impl Frame {
    fn copy(&self, var: VarId) -> VarId {
        self.copies.get(&var).copied().unwrap_or(var)
    }
}

/// What ties one state to the next.
pub struct Transition {
    /// In the form and the order that [`Solver::define`] needs.
    pub definitions: Vec<(VarId, Vec<(NodeId, NodeId)>)>,
    pub constraint: NodeId,
}

impl From<NodeId> for Transition {
    fn from(constraint: NodeId) -> Self {
        Self {
            definitions: Vec::new(),
            constraint,
        }
    }
}

impl Transition {
    pub fn assert_in(&self, graph: &mut Graph, solver: &mut dyn Solver) -> Result<(), Stop> {
        self.definitions
            .iter()
            .try_for_each(|(var, cases)| solver.define(graph, *var, cases))?;
        solver.assert(graph, self.constraint)
    }
}

pub struct Unrolling {
    pub system: Problem,
    frames: Vec<Frame>,
}

/// A new variable of the search's own.
pub(crate) fn auxiliary(
    graph: &mut Graph,
    name: &str,
    sort: Sort,
    range: Interval,
    role: Role,
) -> VarId {
    graph.declare(Var {
        name: name.into(),
        sort,
        range,
        role,
    })
}

/// A new variable with the name, sort and range of `var`.
pub(crate) fn duplicate(graph: &mut Graph, var: VarId, role: Role) -> VarId {
    graph.declare(Var {
        role,
        ..graph[var].clone()
    })
}

impl Unrolling {
    /// A path of no steps.
    pub fn new(system: Problem) -> Self {
        let rewriter = Rewriter::new(Mentions::NEXT | Mentions::TAKEN);
        Self {
            system,
            frames: vec![Frame {
                copies: FxHashMap::default(),
                action: None,
                rewriter,
            }],
        }
    }

    pub fn steps(&self) -> usize {
        self.frames.len() - 1
    }

    pub fn init(&mut self) -> NodeId {
        self.system
            .graph
            .and(self.system.init.iter().map(|constraint| constraint.formula))
    }

    /// A state formula that holds in every reachable state: the known invariants, and what the
    /// initial condition says about constants alone.
    pub fn background(&mut self) -> NodeId {
        let init = self.init();
        let graph = &mut self.system.graph;
        let mut facts = graph.conjuncts(init);
        facts.retain(|&fact| graph.is_rigid(fact));
        graph.and(
            facts
                .into_iter()
                .chain(self.system.invariants.iter().copied()),
        )
    }

    /// The variable that stands for `var` at this time.
    pub fn copy(&self, time: usize, var: VarId) -> VarId {
        self.frames[time].copy(var)
    }

    /// A state expression at this time, or a step expression on the step that follows it.
    pub fn at(&mut self, time: usize, node: NodeId) -> NodeId {
        let (earlier, later) = self.frames.split_at_mut(time + 1);
        let Frame {
            copies,
            action,
            rewriter,
        } = &mut earlier[time];
        rewriter.apply_with(&mut self.system.graph, node, |graph, id, _| {
            match graph[id].op {
                Op::Var(var) => copies.get(&var).map(|&copy| graph.var(copy)),
                Op::Next(var) => Some(graph.var(later[0].copy(var))),
                Op::Taken(index) => Some(action.map_or(NodeId::TRUE, |action| {
                    let action = graph.var(action);
                    graph.is(action, index.into())
                })),
                _ => None,
            }
        })
    }

    /// Whether the step at this time takes that action.
    pub fn takes(&mut self, time: usize, action: u32) -> NodeId {
        let taken = self.system.graph.taken(action);
        self.at(time, taken)
    }

    /// Adds a step to the path.
    pub fn extend(&mut self) -> Transition {
        let time = self.steps();
        self.declare_inputs(time);
        let mut next = Frame {
            copies: self
                .system
                .state
                .iter()
                .map(|&var| (var, self.copy(time, var)))
                .collect(),
            action: None,
            rewriter: Rewriter::new(
                Mentions::STATE | Mentions::INPUT | Mentions::NEXT | Mentions::TAKEN,
            ),
        };
        let mut definitions = Vec::new();
        for (var, writers) in self.writers() {
            let cases = self.cases(time, var, writers);
            let graph = &mut self.system.graph;
            let copy = match (&cases[..], &graph[cases[0].1].op) {
                ([_], &Op::Var(same)) if graph[var].range.covers(graph[same].range) => same,
                _ => {
                    let copy = duplicate(graph, var, Role::State);
                    definitions.push((copy, cases));
                    copy
                }
            };
            next.copies.insert(var, copy);
        }
        let monitors = self.system.every_step.updates.clone();
        next.copies.extend(
            monitors
                .iter()
                .map(|&(var, _)| (var, duplicate(&mut self.system.graph, var, Role::State))),
        );
        self.frames.push(next);
        for (var, value) in monitors {
            definitions.push((
                self.copy(time + 1, var),
                vec![(NodeId::TRUE, self.at(time, value))],
            ));
        }
        Transition {
            definitions,
            constraint: self.constraint(time),
        }
    }

    fn declare_inputs(&mut self, time: usize) {
        let (
            Problem {
                graph,
                actions,
                every_step,
                ..
            },
            frame,
        ) = (&mut self.system, &mut self.frames[time]);
        if actions.len() > 1 {
            frame.action = Some(auxiliary(
                graph,
                "action",
                Sort::Int,
                Interval::new(0, actions.len() as i128 - 1),
                Role::Input,
            ));
        }
        if time > 0 {
            for &input in actions
                .iter()
                .flat_map(|action| &action.inputs)
                .chain(&every_step.inputs)
            {
                frame
                    .copies
                    .entry(input)
                    .or_insert_with(|| duplicate(graph, input, Role::Input));
            }
        }
    }

    /// For each variable and each value that it is given, the actions that give it.
    fn writers(&self) -> BTreeMap<VarId, BTreeMap<NodeId, Vec<u32>>> {
        let mut writers: BTreeMap<VarId, BTreeMap<NodeId, Vec<u32>>> = BTreeMap::new();
        for (index, action) in (0..).zip(&self.system.actions) {
            for &(var, value) in &action.updates {
                writers
                    .entry(var)
                    .or_default()
                    .entry(value)
                    .or_default()
                    .push(index);
            }
        }
        writers
    }

    fn cases(
        &mut self,
        time: usize,
        var: VarId,
        writers: BTreeMap<NodeId, Vec<u32>>,
    ) -> Vec<(NodeId, NodeId)> {
        let (mut cases, mut written) = (Vec::new(), Vec::new());
        for (value, actions) in writers {
            let taken: Vec<NodeId> = actions
                .into_iter()
                .map(|action| self.takes(time, action))
                .collect();
            written.extend(&taken);
            cases.push((self.system.graph.or(taken), self.at(time, value)));
        }
        if written.len() < self.system.actions.len() {
            let (kept, graph) = (self.copy(time, var), &mut self.system.graph);
            let written = graph.or(written);
            cases.push((graph.not(written), graph.var(kept)));
        }
        cases
    }

    fn constraint(&mut self, time: usize) -> NodeId {
        let Problem {
            graph,
            actions,
            every_step,
            ..
        } = &mut self.system;
        let mut parts: Vec<NodeId> = every_step
            .constraints
            .iter()
            .map(|constraint| constraint.formula)
            .collect();
        parts.push((!actions.is_empty()).into());
        for (index, action) in (0..).zip(actions) {
            let taken = graph.taken(index);
            parts.push(graph.implies(taken, action.guard));
        }
        let all = graph.and(parts);
        self.at(time, all)
    }

    /// Whether the states at two times are equal.
    pub fn same_state(&mut self, first: usize, second: usize) -> NodeId {
        let graph = &mut self.system.graph;
        let same = |&var: &VarId| {
            let [a, b] = [first, second].map(|time| graph.var(self.frames[time].copy(var)));
            graph.eq(a, b)
        };
        let all: Vec<NodeId> = self.system.state.iter().map(same).collect();
        graph.and(all)
    }

    /// The values of `vars` at this time, in the solver's model.
    pub fn values(
        &self,
        solver: &mut dyn Solver,
        time: usize,
        vars: impl IntoIterator<Item = VarId>,
    ) -> Result<Assignment, Stop> {
        vars.into_iter()
            .map(|var| Ok((var, solver.value(&self.system.graph, self.copy(time, var))?)))
            .collect()
    }

    /// The action that the solver's model takes at this time.
    pub fn action(&self, solver: &mut dyn Solver, time: usize) -> Result<u32, Stop> {
        let Some(action) = self.frames[time].action else {
            return Ok(0);
        };
        Ok(solver
            .value(&self.system.graph, action)?
            .as_int()
            .unwrap_or(0) as u32)
    }

    /// The solver's model, as a path.
    pub fn witness(&self, solver: &mut dyn Solver) -> Result<Witness, Stop> {
        let (problem, mut witness) = (&self.system, Witness::default());
        for time in 0..=self.steps() {
            witness
                .states
                .push(self.values(solver, time, problem.stored())?);
        }
        for time in 0..self.steps() {
            let action = self.action(solver, time)?;
            let inputs = problem.actions[action as usize]
                .inputs
                .iter()
                .chain(&problem.every_step.inputs);
            witness.steps.push(Step {
                action,
                inputs: self.values(solver, time, inputs.copied())?,
            });
        }
        Ok(witness)
    }
}

/// Whether `node` has this value.
pub(crate) fn has_value(graph: &mut Graph, node: NodeId, value: &Value) -> Result<NodeId, Stop> {
    let literal = literal(graph, value, graph[node].sort)?;
    Ok(graph.eq(node, literal))
}

pub(crate) fn literal(graph: &mut Graph, value: &Value, sort: Sort) -> Result<NodeId, Stop> {
    graph
        .literal(value, sort)
        .ok_or_else(|| Stop::Refused("functions on all integers cannot be enumerated".into()))
}
