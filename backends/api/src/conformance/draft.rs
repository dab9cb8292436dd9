//! Shorthand for writing the suite's problems.

use invar_ir::{
    Action, Constraint, Fixpoint, Graph, Interval, Modality, NodeId, Op, Origin, Problem, Query,
    QueryKind, Reach, Role, Sort, Var, VarId,
};

use super::{Case, Expected};

#[derive(Clone, Default)]
pub struct Draft {
    pub problem: Problem,
}

impl std::ops::Deref for Draft {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        &self.problem.graph
    }
}

impl std::ops::DerefMut for Draft {
    fn deref_mut(&mut self) -> &mut Graph {
        &mut self.problem.graph
    }
}

impl Draft {
    pub fn unknown(&mut self, role: Role, sort: Sort, range: Interval) -> NodeId {
        let name = format!("v{}", self.vars().len());
        let var = self.declare(Var {
            name,
            sort,
            range,
            role,
        });
        match role {
            Role::Constant => self.problem.constants.push(var),
            Role::State => self.problem.state.push(var),
            _ => {}
        }
        self.var(var)
    }

    pub fn number(&mut self, role: Role, lo: i128, hi: i128) -> NodeId {
        self.unknown(role, Sort::Int, Interval::new(lo, hi))
    }

    /// A state variable from 0 to `hi`, which starts at `first`.
    pub fn counter(&mut self, first: i128, hi: i128) -> NodeId {
        let counter = self.number(Role::State, 0, hi);
        let starts = self.is(counter, first);
        self.init(starts);
        counter
    }

    pub fn id(&self, var: NodeId) -> VarId {
        let Op::Var(id) = self.problem.graph[var].op else {
            unreachable!("the suite names only variables")
        };
        id
    }

    pub fn init(&mut self, formula: NodeId) {
        self.problem.init.push(Constraint {
            formula,
            origin: Origin(0),
        });
    }

    /// Its inputs are those that it reads. It can be taken only where the updates stay in range.
    pub fn action(&mut self, guard: NodeId, updates: &[(NodeId, NodeId)]) {
        let graph = &mut self.problem.graph;
        let fits: Vec<NodeId> = updates
            .iter()
            .map(|&(var, value)| match graph[var].sort {
                Sort::Int => graph.within(value, graph[var].range),
                _ => NodeId::TRUE,
            })
            .collect();
        let guard = graph.and(fits.into_iter().chain([guard]));
        let mut inputs = graph.support(updates.iter().map(|update| update.1).chain([guard]));
        inputs.retain(|&var| graph[var].role == Role::Input);
        let updates = updates
            .iter()
            .map(|&(var, value)| (self.id(var), value))
            .collect();
        let name = format!("a{}", self.problem.actions.len());
        self.problem.actions.push(Action {
            name,
            inputs,
            guard,
            updates,
            fault: NodeId::FALSE,
        });
    }

    /// A system whose one variable is a vertex, starting at 0, with an action for each edge.
    pub fn of_edges(edges: &[(i128, i128)]) -> (Self, NodeId) {
        let mut draft = Self::default();
        let at = draft.counter(
            0,
            edges
                .iter()
                .map(|edge| edge.0.max(edge.1))
                .max()
                .unwrap_or(1),
        );
        for &(from, to) in edges {
            let (here, there) = (draft.is(at, from), draft.int(to));
            draft.action(here, &[(at, there)]);
        }
        (draft, at)
    }

    pub fn among(&mut self, number: NodeId, values: &[i128]) -> NodeId {
        let tests: Vec<NodeId> = values.iter().map(|&value| self.is(number, value)).collect();
        self.or(tests)
    }

    pub fn label(&mut self, modality: Modality) -> NodeId {
        let label = self.unknown(Role::Label, Sort::Bool, Interval::BIT);
        self.problem.fixpoints.push(Fixpoint {
            label: self.id(label),
            modality,
        });
        label
    }

    pub fn ask(&self, name: &str, kind: QueryKind, expected: Expected) -> Case {
        Case {
            name: name.into(),
            problem: Problem {
                query: Query {
                    kind,
                    projection: None,
                },
                ..self.problem.clone()
            },
            expected,
        }
    }

    pub fn reach(&self, name: &str, goal: NodeId, expected: Expected) -> Case {
        self.ask(name, QueryKind::Reach(Reach::to(goal)), expected)
    }

    pub fn satisfy(&self, name: &str, formula: NodeId, expected: Expected) -> Case {
        let mut draft = self.clone();
        draft.init(formula);
        draft.ask(name, QueryKind::Satisfy, expected)
    }
}

impl Case {
    pub(super) fn projected_on(mut self, expressions: &[NodeId]) -> Self {
        self.problem.query.projection = Some(expressions.to_vec());
        self
    }
}
