//! Temporal induction (Sheeran, Singh and Stålmarck; Eén and Sörensson).
//!
//! A shortest path to the goal repeats no state and meets the goal only at its end. If no such
//! stretch of k steps starts in a first state, or none ends in the goal, then no witness has k steps
//! or more. States are required to differ only where a model repeats one. A fresh solver confirms
//! the last refutation.

use invar_backend::Stop;
use invar_ir::{NodeId, Problem};
use rustc_hash::FxHashMap;

use crate::refine::Refiner;
use crate::unroll::{Transition, Unrolling};
use crate::{Attempt, Prover, Purpose, Solver, Solvers, Verdict};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Anchor {
    FirstState,
    Goal,
}

pub(super) struct Induction<'a> {
    anchor: Anchor,
    goal: NodeId,
    /// Assumed of each state.
    background: NodeId,
    path: Unrolling,
    solver: Refiner<'a>,
    solvers: &'a dyn Solvers,
    /// All that the solver has been told.
    told: Vec<Transition>,
    overhead: u64,
}

impl<'a> Induction<'a> {
    pub fn new(
        anchor: Anchor,
        system: Problem,
        goal: NodeId,
        solvers: &'a dyn Solvers,
    ) -> Result<Self, Stop> {
        let (mut path, solver) = (
            Unrolling::new(system),
            Refiner::new(solvers, Purpose::Induction),
        );
        let background = if anchor == Anchor::Goal {
            path.background()
        } else {
            NodeId::TRUE
        };
        let start = if anchor == Anchor::Goal {
            background
        } else {
            path.init()
        };
        let mut induction = Self {
            anchor,
            goal,
            background,
            path,
            solver,
            solvers,
            told: Vec::new(),
            overhead: 0,
        };
        induction.tell(start.into())?;
        Ok(induction)
    }

    fn tell(&mut self, fact: Transition) -> Result<(), Stop> {
        fact.assert_in(&mut self.path.system.graph, &mut self.solver)?;
        self.told.push(fact);
        Ok(())
    }

    /// Has a fresh solver refute the same stretch.
    fn confirm(&mut self, goal: &[NodeId]) -> Result<(), Stop> {
        let (mut fresh, graph) = (
            Refiner::new(self.solvers, Purpose::Recheck),
            &mut self.path.system.graph,
        );
        for fact in &self.told {
            fact.assert_in(graph, &mut fresh)?;
        }
        goal.iter()
            .try_for_each(|&goal| fresh.assert(graph, goal))?;
        match fresh.check(graph, &[], None)?.decided()? {
            Verdict::Unsat => Ok(()),
            _ => Err(Stop::Failed(
                "a fresh solver rejected the step of an induction".into(),
            )),
        }
    }

    /// Rules out the model, by forbidding its repeats or else by asking for a longer path.
    fn strengthen(&mut self) -> Result<(), Stop> {
        let (steps, nodes) = (self.path.steps(), self.path.system.graph.node_count());
        let (mut seen, mut repeats) = (FxHashMap::default(), Vec::new());
        for time in 0..=steps {
            let state = self.path.values(
                &mut self.solver,
                time,
                self.path.system.state.iter().copied(),
            )?;
            repeats.extend(
                seen.insert(state, time)
                    .map(|earlier| self.path.same_state(earlier, time)),
            );
        }
        let mut holding = NodeId::TRUE;
        if repeats.is_empty() {
            repeats.push(self.path.at(steps, self.goal));
            let step = self.path.extend();
            self.tell(step)?;
            holding = self.path.at(steps + 1, self.background);
        }
        let graph = &mut self.path.system.graph;
        let forbidden = graph.or(repeats);
        let wanted = graph.and_not(holding, forbidden);
        self.overhead +=
            (graph.node_count() - nodes + steps * (self.path.system.state.len() + 1)) as u64;
        self.tell(wanted.into())
    }
}

impl Prover for Induction<'_> {
    fn advance(&mut self, budget: u64) -> Result<Attempt, Stop> {
        let steps = self.path.steps();
        let goal = (self.anchor == Anchor::Goal).then(|| self.path.at(steps, self.goal));
        match self
            .solver
            .check(&mut self.path.system.graph, goal.as_slice(), Some(budget))?
        {
            Verdict::Undecided => Ok(Attempt::Open),
            Verdict::Sat => self.strengthen().map(|()| Attempt::Open),
            Verdict::Unsat => self.confirm(goal.as_slice()).map(|()| Attempt::Proved {
                base: steps as u64,
                method: match (self.anchor, steps) {
                    (Anchor::FirstState, _) => {
                        format!("no path of {steps} steps is without a repeat")
                    }
                    (Anchor::Goal, 0) if self.background == NodeId::TRUE => "in every state".into(),
                    (Anchor::Goal, 0) => {
                        "from facts and laws that hold in every reachable state".into()
                    }
                    (Anchor::Goal, _) => format!("by {steps}-induction"),
                },
            }),
        }
    }

    fn spent(&self) -> u64 {
        self.solver.spent() + self.overhead
    }
}
