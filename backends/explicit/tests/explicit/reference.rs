//! A small system's whole graph by brute force, and the plainest way to answer each query on it.

use std::collections::{BTreeMap, BTreeSet};

use invar_ir::{
    Assignment, Graph, Interpreter, Interval, Length, Modality, NodeId, Problem, Sort, Value, VarId,
};

pub type States = BTreeSet<usize>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub action: usize,
    /// A bit for each fairness condition.
    when: u8,
    then: u8,
    paid: bool,
}

pub struct Reference<'a> {
    problem: &'a Problem,
    pub states: Vec<Assignment>,
    pub first: States,
    /// One for each choice of inputs.
    pub edges: Vec<Edge>,
    pub has_fault: bool,
}

fn values(sort: Sort, range: Interval) -> Vec<Value> {
    match sort {
        Sort::Bool => vec![Value::Bool(false), Value::Bool(true)],
        Sort::Int => (range.lo..=range.hi).map(Value::Int).collect(),
        Sort::Bits(width) => (0..1u32 << width)
            .map(|bits| Value::Bits(bits.into()))
            .collect(),
        Sort::Array { element, len } => {
            product((0..len.unwrap()).map(|_| values(element.into(), range)))
                .into_iter()
                .map(Value::Array)
                .collect()
        }
    }
}

fn product(factors: impl Iterator<Item = Vec<Value>>) -> Vec<Vec<Value>> {
    factors.fold(vec![Vec::new()], |rows, factor| {
        rows.iter()
            .flat_map(|row| {
                factor
                    .iter()
                    .map(|value| [&row[..], std::slice::from_ref(value)].concat())
            })
            .collect()
    })
}

pub fn assignments(graph: &Graph, vars: &[VarId]) -> Vec<Assignment> {
    let rows = product(
        vars.iter()
            .map(|&var| values(graph[var].sort, graph[var].range)),
    );
    rows.into_iter()
        .map(|row| vars.iter().copied().zip(row).collect())
        .collect()
}

impl<'a> Reference<'a> {
    /// The problem has no constants and no `every_step`.
    pub fn new(problem: &'a Problem, cost: NodeId) -> Self {
        let graph = &problem.graph;
        let mut states = assignments(graph, &problem.state);
        states.retain(|state| {
            problem.init.iter().all(|init| {
                Interpreter::new(graph, [state])
                    .holds(init.formula)
                    .unwrap()
            })
        });
        let mut reference = Self {
            problem,
            first: (0..states.len()).collect(),
            states,
            edges: Vec::new(),
            has_fault: false,
        };
        let mut from = 0;
        while let Some(state) = reference.states.get(from).cloned() {
            for (index, action) in problem.actions.iter().enumerate() {
                for inputs in assignments(graph, &action.inputs) {
                    let mut now = Interpreter::new(graph, [&state, &inputs]);
                    reference.has_fault |= now.holds(action.fault).unwrap();
                    if !now.holds(action.guard).unwrap() {
                        continue;
                    }
                    let mut next = state.clone();
                    next.extend(
                        action
                            .updates
                            .iter()
                            .map(|&(var, value)| (var, now.value(value).unwrap())),
                    );
                    let to = reference
                        .states
                        .iter()
                        .position(|known| *known == next)
                        .unwrap_or(reference.states.len());
                    let mut step =
                        Interpreter::new(graph, [&state, &inputs]).with_step(index as u32, &next);
                    let mut bits = |side: fn(&invar_ir::Fairness) -> NodeId| {
                        problem.fairness.iter().fold(0, |bits, fairness| {
                            2 * bits + u8::from(step.holds(side(fairness)).unwrap())
                        })
                    };
                    let (when, then) = (
                        bits(|fairness| fairness.when),
                        bits(|fairness| fairness.then),
                    );
                    reference.edges.push(Edge {
                        from,
                        to,
                        action: index,
                        when,
                        then,
                        paid: step.holds(cost).unwrap(),
                    });
                    if to == reference.states.len() {
                        reference.states.push(next);
                    }
                }
            }
            from += 1;
        }
        reference
    }

    fn all(&self) -> std::ops::Range<usize> {
        0..self.states.len()
    }

    pub fn satisfying(&self, formula: NodeId) -> States {
        self.all()
            .filter(|&state| {
                Interpreter::new(&self.problem.graph, [&self.states[state]])
                    .holds(formula)
                    .unwrap()
            })
            .collect()
    }

    fn leaving(&self, state: usize) -> impl Iterator<Item = &Edge> + Clone {
        let start = self.edges.partition_point(|edge| edge.from < state);
        self.edges[start..]
            .iter()
            .take_while(move |edge| edge.from == state)
    }

    /// The least cost and then steps of a path to the goal.
    pub fn best(
        &self,
        goal: &States,
        length: Length,
        dear_first: Option<&States>,
    ) -> Option<(u64, u64)> {
        let mut layer: BTreeMap<usize, u64> = self
            .first
            .iter()
            .map(|&state| {
                (
                    state,
                    dear_first.is_some_and(|dear| dear.contains(&state)).into(),
                )
            })
            .collect();
        let mut found = BTreeSet::new();
        for steps in 0..=length.max.unwrap_or(length.min + self.states.len() as u64) {
            found.extend(
                layer
                    .iter()
                    .filter(|(state, _)| steps >= length.min && goal.contains(state))
                    .map(|(_, &cost)| (cost, steps)),
            );
            for (state, cost) in std::mem::take(&mut layer) {
                for edge in self.leaving(state) {
                    let least = layer.entry(edge.to).or_insert(u64::MAX);
                    *least = (cost + u64::from(edge.paid && dear_first.is_some())).min(*least);
                }
            }
        }
        found.pop_first()
    }

    pub fn distance(&self, state: usize) -> u64 {
        self.best(&[state].into(), Length::default(), None)
            .unwrap()
            .1
    }

    fn shortest_fair_cycle(&self, start: usize, among: &States) -> Option<u64> {
        let (mut layer, mut seen) = (vec![(start, 0, 0)], BTreeSet::new());
        for steps in 1.. {
            layer = layer
                .iter()
                .flat_map(|&(state, when, then)| {
                    self.leaving(state)
                        .map(move |edge| (edge.to, when | edge.when, then | edge.then))
                })
                .collect();
            layer.retain(|&reached| among.contains(&reached.0) && seen.insert(reached));
            if layer.is_empty() {
                break;
            } else if layer
                .iter()
                .any(|&(state, when, then)| state == start && when & !then == 0)
            {
                return Some(steps);
            }
        }
        None
    }

    pub fn shortest_lasso(&self) -> Option<u64> {
        self.all()
            .filter_map(|state| {
                Some(self.shortest_fair_cycle(state, &self.all().collect())? + self.distance(state))
            })
            .min()
    }

    fn closure(
        &self,
        mut found: States,
        rounds: Option<u64>,
        joins: impl Fn(usize, &States) -> bool,
    ) -> States {
        for _ in 0..rounds.unwrap_or(self.states.len() as u64) {
            found = self
                .all()
                .filter(|&state| found.contains(&state) || joins(state, &found))
                .collect();
        }
        found
    }

    fn until(&self, hold: &States, goal: States, within: Option<u64>) -> States {
        self.closure(goal, within, |state, found| {
            hold.contains(&state) && self.leaving(state).any(|edge| found.contains(&edge.to))
        })
    }

    fn lasting(&self, among: &States) -> States {
        self.until(
            among,
            among
                .iter()
                .copied()
                .filter(|&state| self.shortest_fair_cycle(state, among).is_some())
                .collect(),
            None,
        )
    }

    pub fn labelled(&self, modality: Modality) -> States {
        let fairly =
            |formula: NodeId| &self.satisfying(formula) & &self.lasting(&self.all().collect());
        match modality {
            Modality::Next(formula) => {
                let after = fairly(formula);
                self.edges
                    .iter()
                    .filter(|edge| after.contains(&edge.to))
                    .map(|edge| edge.from)
                    .collect()
            }
            Modality::Until { hold, goal, within } => {
                self.until(&self.satisfying(hold), fairly(goal), within)
            }
            Modality::Always(formula) => self.lasting(&self.satisfying(formula)),
            Modality::Force { mine, goal, within } => {
                let mine = self.satisfying(mine);
                self.closure(self.satisfying(goal), within, |state, found| {
                    let mut wins = self.leaving(state).map(|edge| found.contains(&edge.to));
                    wins.clone().any(|wins| wins)
                        && (mine.contains(&state) || wins.all(|wins| wins))
                })
            }
        }
    }
}
