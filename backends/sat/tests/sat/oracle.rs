//! Answers small problems by listing every state and step with the IR's interpreter.

use std::collections::BTreeSet;

use invar_ir::*;

pub fn assignments(graph: &Graph, vars: impl IntoIterator<Item = VarId>) -> Vec<Assignment> {
    vars.into_iter()
        .fold(vec![Assignment::new()], |partial, var| {
            let range = graph[var].range;
            let value = |number: i128| {
                if graph[var].sort == Sort::Bool {
                    Value::Bool(number == 1)
                } else {
                    Value::Int(number)
                }
            };
            let extended = |start: &Assignment, number| {
                start
                    .clone()
                    .into_iter()
                    .chain([(var, value(number))])
                    .collect()
            };
            partial
                .iter()
                .flat_map(|start| (range.lo..=range.hi).map(|number| extended(start, number)))
                .collect()
        })
}

/// The formula with each quantifier written out.
pub fn expanded(graph: &mut Graph, formula: NodeId) -> NodeId {
    Rewriter::new(Mentions::QUANTIFIER).apply_with(graph, formula, |graph, id, args| {
        let (Op::Exists, &[bound, body]) = (&graph[id].op, args) else {
            return None;
        };
        let mut instances = Vec::new();
        for value in assignments(graph, graph.support([bound]))
            .into_iter()
            .flat_map(Assignment::into_values)
        {
            let mut rewriter = Rewriter::new(Mentions::BOUND);
            rewriter.replace(bound, graph.literal(&value, graph[bound].sort)?);
            instances.push(rewriter.apply(graph, body));
        }
        Some(graph.or(instances))
    })
}

pub struct Edge {
    pub to: usize,
    pub action: u32,
    /// The truth of each of the step formulas that were asked for, as bits.
    pub marks: u32,
}

pub struct StateGraph {
    pub states: Vec<Assignment>,
    pub first: BTreeSet<usize>,
    pub edges: Vec<Vec<Edge>>,
}

pub fn holds(problem: &Problem, state: &Assignment, formula: NodeId) -> bool {
    Interpreter::new(&problem.graph, [state])
        .holds(formula)
        .unwrap()
}

impl StateGraph {
    pub fn new(problem: &Problem, marked: &[NodeId]) -> Self {
        let mut merged = problem.clone();
        merged.merge_every_step();
        let (graph, states) = (&merged.graph, assignments(&merged.graph, merged.stored()));
        let first = (0..states.len())
            .filter(|&at| {
                merged
                    .init
                    .iter()
                    .all(|fact| holds(&merged, &states[at], fact.formula))
            })
            .collect();
        let leaving = |state: &Assignment| {
            let mut edges = Vec::new();
            for (action, definition) in (0..).zip(&merged.actions) {
                for inputs in assignments(graph, definition.inputs.iter().copied()) {
                    let mut now = Interpreter::new(graph, [state, &inputs]);
                    if now.holds(definition.guard).unwrap() {
                        let mut next = state.clone();
                        next.extend(
                            definition
                                .updates
                                .iter()
                                .map(|&(var, value)| (var, now.value(value).unwrap())),
                        );
                        let mut step =
                            Interpreter::new(graph, [state, &inputs]).with_step(action, &next);
                        let marks = (0..)
                            .zip(marked)
                            .map(|(bit, &mark)| u32::from(step.holds(mark).unwrap()) << bit)
                            .sum();
                        edges.push(Edge {
                            to: states.iter().position(|other| *other == next).unwrap(),
                            action,
                            marks,
                        });
                    }
                }
            }
            edges
        };
        Self {
            edges: states.iter().map(leaving).collect(),
            states,
            first,
        }
    }

    /// For each number of steps, the states reached, each with what `note` makes of the marks on the way.
    pub fn layers(
        &self,
        start: BTreeSet<(usize, u32)>,
        note: impl Fn(u32, u32) -> u32,
    ) -> impl Iterator<Item = BTreeSet<(usize, u32)>> {
        std::iter::successors(Some(start), move |layer| {
            let note = &note;
            Some(
                layer
                    .iter()
                    .flat_map(|&(at, noted)| {
                        self.edges[at]
                            .iter()
                            .map(move |edge| (edge.to, note(noted, edge.marks)))
                    })
                    .collect(),
            )
        })
    }

    /// The states reached after each number of steps.
    pub fn reached(&self) -> impl Iterator<Item = Vec<usize>> {
        let layers = self.layers(self.first.iter().map(|&at| (at, 0)).collect(), |_, _| 0);
        layers.map(|layer| layer.into_iter().map(|entry| entry.0).collect())
    }

    /// The marks are each `when` and then its `then`.
    pub fn shortest_lasso(&self, longest: usize) -> Option<usize> {
        let is_fair = |seen: u32| (0..4).all(|pair| seen >> (2 * pair) & 3 != 1);
        let through = |at: usize| {
            let stem = self
                .reached()
                .take(longest)
                .position(|layer| layer.contains(&at))?;
            let mut rounds = self
                .layers([(at, 0)].into(), |seen, marks| seen | marks)
                .skip(1)
                .take(longest);
            Some(
                stem + 1
                    + rounds.position(|layer| {
                        layer.iter().any(|&(end, seen)| end == at && is_fair(seen))
                    })?,
            )
        };
        (0..self.states.len()).filter_map(through).min()
    }
}
