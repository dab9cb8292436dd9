//! Bounded model checking (Biere, Cimatti, Clarke and Zhu) with one incremental solver: paths of
//! each length in turn, so that the first found is a shortest.

use invar_backend::{Context, Progress, Stop};
use invar_ir::{Interval, NodeId, Op, Problem, Role, Sort, Value, VarId, Witness};

use super::target::{Found, Target};
use crate::refine::Refiner;
use crate::unroll::{Unrolling, auxiliary};
use crate::{Purpose, Solver, Solvers, Verdict};

/// The work of copying one node to a new step, in the units of [`Solver::spent`].
const NODES_PER_UNIT: u64 = 2;

pub(super) enum Event {
    /// Nothing new, or another length is ruled out.
    Working,
    /// With a cost, each is cheaper than the last; otherwise each has a new projection.
    Witness(Witness),
    /// Every allowed length is ruled out.
    Exhausted,
}

/// What is asked about paths of the present length.
struct Question {
    /// Assumed, unless it is true: no longer path will be tried.
    active: NodeId,
    projection: Vec<VarId>,
    /// The path's cost, and a variable that equals it.
    cost: Option<(NodeId, VarId)>,
}

pub(super) struct Bounded<'a> {
    pub target: Target,
    pub found: Found,
    /// The projection of the last witness.
    pub latest: Vec<Value>,
    path: Unrolling,
    solver: Refiner<'a>,
    /// No witness with fewer steps is left.
    pub length: u64,
    /// Whether a check has outlasted its budget.
    pub is_stalled: bool,
    question: Option<Question>,
    /// The formulas that each add 1 to the cost.
    charges: Vec<NodeId>,
    first_node: usize,
}

impl<'a> Bounded<'a> {
    pub fn new(
        (system, target): (Problem, Target),
        found: Found,
        solvers: &'a dyn Solvers,
    ) -> Result<Self, Stop> {
        let purpose = if target.projection.is_some() {
            Purpose::Enumeration
        } else {
            Purpose::Search
        };
        let (first_node, charges) = (
            system.graph.node_count(),
            target.cost.iter().map(|cost| cost.first).collect(),
        );
        let (mut path, mut solver) = (Unrolling::new(system), Refiner::new(solvers, purpose));
        let init = path.init();
        solver.assert(&mut path.system.graph, init)?;
        Ok(Self {
            length: target.length.min,
            target,
            found,
            latest: Vec::new(),
            path,
            solver,
            is_stalled: false,
            question: None,
            charges,
            first_node,
        })
    }

    pub fn spent(&self) -> u64 {
        self.solver.spent()
            + (self.path.system.graph.node_count() - self.first_node) as u64 / NODES_PER_UNIT
    }

    pub fn has_ruled_out_a_length(&self) -> bool {
        self.length > self.target.length.min
    }

    /// Whether no witness of fewer steps is left, even one below the least length that could be made longer.
    pub fn covers(&self, steps: u64) -> bool {
        steps == 0 || (steps <= self.length && self.has_ruled_out_a_length())
    }

    pub fn advance(&mut self, context: &Context, budget: Option<u64>) -> Result<Event, Stop> {
        if self.target.length.max.is_some_and(|max| self.length > max) || self.found.cost == Some(0)
        {
            return Ok(Event::Exhausted);
        }
        let Some(question) = self.question.take() else {
            context.report(Progress {
                depth: Some(self.path.steps() as u64),
                states: None,
            });
            if (self.path.steps() as u64) < self.length {
                self.extend()?;
            } else {
                self.question = Some(self.ask()?);
            }
            return Ok(Event::Working);
        };
        let assumed = [question.active];
        let assumptions = if question.active == NodeId::TRUE {
            &[][..]
        } else {
            &assumed
        };
        let event = match self
            .solver
            .check(&mut self.path.system.graph, assumptions, budget)?
        {
            Verdict::Sat => Event::Witness(self.take_witness(&question)?),
            Verdict::Unsat => return self.retire(&question).map(|()| Event::Working),
            Verdict::Undecided if budget.is_some() => {
                self.is_stalled = true;
                Event::Working
            }
            undecided => return undecided.decided().map(|_| Event::Working),
        };
        self.question = Some(question);
        Ok(event)
    }

    fn assert(&mut self, formula: NodeId) -> Result<(), Stop> {
        self.solver.assert(&mut self.path.system.graph, formula)
    }

    fn extend(&mut self) -> Result<(), Stop> {
        let time = self.path.steps();
        self.path
            .extend()
            .assert_in(&mut self.path.system.graph, &mut self.solver)?;
        self.charges
            .extend(self.target.cost.map(|cost| self.path.at(time, cost.step)));
        Ok(())
    }

    fn projected_time(&self) -> usize {
        if self.target.projects_goal {
            self.path.steps()
        } else {
            0
        }
    }

    /// A variable that equals the node.
    fn observe(&mut self, node: NodeId) -> Result<VarId, Stop> {
        let graph = &mut self.path.system.graph;
        if let Op::Var(var) = graph[node].op {
            return Ok(var);
        }
        let var = auxiliary(
            graph,
            "observed",
            graph[node].sort,
            graph[node].range,
            Role::Constant,
        );
        self.solver.define(graph, var, &[(NodeId::TRUE, node)])?;
        Ok(var)
    }

    fn ask(&mut self) -> Result<Question, Stop> {
        let goal = self.path.at(self.path.steps(), self.target.goal);
        let graph = &mut self.path.system.graph;
        let mut question = Question {
            active: NodeId::TRUE,
            projection: Vec::new(),
            cost: None,
        };
        if self.target.length.max != Some(self.length) {
            let active = auxiliary(graph, "length", Sort::Bool, Interval::BIT, Role::Constant);
            question.active = graph.var(active);
        }
        let wanted = graph.implies(question.active, goal);
        self.assert(wanted)?;
        for node in self.target.projection.clone().into_iter().flatten() {
            let node = self.path.at(self.projected_time(), node);
            question.projection.push(self.observe(node)?);
        }
        if self.target.cost.is_some() {
            let cost = self.path.system.graph.count(self.charges.iter().copied());
            question.cost = Some((cost, self.observe(cost)?));
        }
        self.rule_out(&question, 0)?;
        Ok(question)
    }

    /// Excludes the best cost so far, and the projections found from this index on.
    fn rule_out(&mut self, question: &Question, from: usize) -> Result<(), Stop> {
        let new = self
            .target
            .is_new(&mut self.path.system.graph, &self.found.projections[from..])?;
        let new = self.path.at(self.projected_time(), new);
        let graph = &mut self.path.system.graph;
        let mut wanted = vec![if self.target.projects_goal {
            graph.implies(question.active, new)
        } else {
            new
        }];
        if let (Some((cost, _)), Some(best)) = (question.cost, self.found.cost) {
            wanted.push(graph.within(cost, Interval::new(i128::MIN, best - 1)));
        }
        let wanted = graph.and(wanted);
        self.assert(wanted)
    }

    fn retire(&mut self, question: &Question) -> Result<(), Stop> {
        self.length += 1;
        if question.active == NodeId::TRUE {
            return Ok(());
        }
        let mut refuted = vec![question.active];
        if self.found.projections.is_empty() && self.found.cost.is_none() {
            refuted.push(self.path.at(self.path.steps(), self.target.goal));
        }
        let graph = &mut self.path.system.graph;
        let any = graph.or(refuted);
        let none = graph.not(any);
        self.assert(none)
    }

    fn take_witness(&mut self, question: &Question) -> Result<Witness, Stop> {
        let path = self.path.witness(&mut self.solver)?;
        let mut value = |var: VarId| self.solver.value(&self.path.system.graph, var);
        self.latest = question
            .projection
            .iter()
            .map(|&var| value(var))
            .collect::<Result<_, _>>()?;
        let known = self.found.projections.len();
        if let Some((_, cost)) = question.cost {
            self.found.cost = value(cost)?.as_int();
        } else if self.target.projection.is_some() {
            self.found.projections.push(self.latest.clone());
        }
        self.rule_out(question, known)?;
        Ok(match self.target.lasso {
            Some(lasso) => lasso.fold(path),
            None => path,
        })
    }
}
