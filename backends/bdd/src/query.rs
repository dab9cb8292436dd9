//! Answers each kind of query.

use invar_backend::{Answer, Context, Outcome, Stop};
use invar_ir::{Length, Mentions, Modality, NodeId, Problem, QueryKind, Reach, VarId, Witness};
use invar_symbolic::Lit;
use rustc_hash::FxHashMap;

use crate::cycles::Runs;
use crate::diagram::Bdd;
use crate::diagram::Direction::Forward;
use crate::fixpoints::Labeller;
use crate::netlist::Netlist;
use crate::paths::{Path, Search, Tiers};
use crate::relation::Relation;
use crate::space::{Point, Space};
use crate::{census, halt, reductions};

pub fn answer(original: &Problem, context: &Context) -> Answer {
    let mut problem = original.clone();
    if matches!(problem.query.kind, QueryKind::Satisfy) {
        problem.actions.clear();
    }
    let counter = reductions::count_steps(&mut problem);
    let asked = Asked::new(problem, counter, context);
    let (outcome, reachable) = match &asked.problem().query.kind {
        QueryKind::Satisfy => (asked.satisfy(), None),
        QueryKind::Explore => {
            let (census, reachable) = census::take(&asked.steps(), asked.init());
            (Outcome::Explored(census), Some(reachable))
        }
        QueryKind::Reach(reach) => asked.reach(reach),
        QueryKind::Cycle(length) => asked.cycle(original, *length),
    };
    let is_faulty = |reachable: Bdd| {
        asked
            .faults
            .iter()
            .any(|&fault| reachable.meets(&asked.space.diagram(fault)))
    };
    Answer {
        fault_reachable: reachable.map(is_faulty),
        ..outcome.into()
    }
}

/// A problem, with every formula that its query needs in the circuit.
struct Asked<'a> {
    space: Space<'a>,
    init: Lit,
    /// State formulas.
    formulas: FxHashMap<NodeId, Lit>,
    /// Step formulas, for each action.
    step_formulas: FxHashMap<NodeId, Vec<Lit>>,
    /// The input that stands for each fixpoint.
    labels: Vec<Lit>,
    faults: Vec<Lit>,
    projection: Option<Vec<Lit>>,
    /// No part of a witness.
    counter: Option<VarId>,
}

impl<'a> Asked<'a> {
    fn new(problem: Problem, counter: Option<VarId>, context: &'a Context<'a>) -> Self {
        let mut netlist = Netlist::new(problem, context);
        let Problem {
            graph,
            fairness,
            fixpoints,
            query,
            ..
        } = &mut netlist.problem;
        let (mut of_states, mut of_steps, mut labels) = (Vec::new(), Vec::new(), Vec::new());
        if matches!(query.kind, QueryKind::Cycle(_)) || !fixpoints.is_empty() {
            if fairness.iter().any(|fair| {
                graph.mentions(
                    fair.when,
                    Mentions::INPUT | Mentions::NEXT | Mentions::TAKEN,
                )
            }) {
                halt(Stop::Refused(
                    "the premise of a strong fairness condition speaks of a step".into(),
                ));
            }
            (of_states, of_steps) = fairness.iter().map(|fair| (fair.when, fair.then)).unzip();
        }
        for fixpoint in fixpoints {
            labels.push(graph.var(fixpoint.label));
            of_states.extend(match fixpoint.modality {
                Modality::Next(a) | Modality::Always(a) => [a, a],
                Modality::Until {
                    hold: a, goal: b, ..
                }
                | Modality::Force {
                    mine: a, goal: b, ..
                } => [a, b],
            });
        }
        if let QueryKind::Reach(reach) = &query.kind {
            of_states.extend(
                reach
                    .cost
                    .map(|cost| cost.first)
                    .into_iter()
                    .chain([reach.goal]),
            );
            of_steps.extend(reach.cost.map(|cost| cost.step));
        }
        let projection = query.projection.clone().map(|all| {
            all.into_iter()
                .flat_map(|expression| netlist.spelling(expression))
                .collect()
        });
        let labels = labels
            .into_iter()
            .map(|label| netlist.formula(label))
            .collect();
        let formulas = of_states
            .into_iter()
            .map(|formula| (formula, netlist.formula(formula)))
            .collect();
        let step_formulas = of_steps
            .into_iter()
            .map(|formula| (formula, netlist.step_formula(formula)))
            .collect();
        let faulty: Vec<_> = netlist
            .problem
            .actions
            .iter()
            .filter(|action| action.fault != NodeId::FALSE)
            .cloned()
            .collect();
        let faults = faulty
            .iter()
            .map(|action| netlist.for_values_of(&action.inputs, action.fault))
            .collect();
        let (init, stored): (Vec<_>, Vec<_>) = (
            netlist
                .problem
                .init
                .iter()
                .map(|init| init.formula)
                .collect(),
            netlist.problem.stored().collect(),
        );
        let init = netlist.graph().and(init);
        let init = netlist.for_values_of(&stored, init);
        Self {
            space: Space::new(netlist, context),
            init,
            formulas,
            step_formulas,
            labels,
            faults,
            projection,
            counter,
        }
    }

    fn problem(&self) -> &Problem {
        &self.space.netlist.problem
    }

    fn init(&self) -> Bdd {
        self.space.diagram(self.init)
    }

    fn states(&self, formula: NodeId) -> Bdd {
        self.space.diagram(self.formulas[&formula])
    }

    fn steps(&self) -> Relation<'_> {
        Relation::new(&self.space, |_| Lit::TRUE)
    }

    fn steps_where(&self, formula: NodeId, holds: bool) -> Relation<'_> {
        Relation::new(&self.space, |action| {
            self.step_formulas[&formula][action as usize].negated_if(!holds)
        })
    }

    fn runs<'r>(&'r self, steps: &'r Relation<'r>) -> Runs<'r> {
        let fairness = self
            .problem()
            .fairness
            .iter()
            .map(|fair| (self.states(fair.when), self.steps_where(fair.then, true)));
        Runs {
            steps,
            fairness: fairness.collect(),
        }
    }

    /// The first witness, or each in turn if there is a projection; `None` when there are no more.
    /// `find` gives one whose projected state is in a set, and that state.
    fn witnesses(
        &self,
        mut wanted: Bdd,
        mut find: impl FnMut(&Bdd) -> Option<(Point, Witness)>,
    ) -> Option<Outcome> {
        let space = &self.space;
        loop {
            let (state, mut witness) = find(&wanted)?;
            witness
                .states
                .iter_mut()
                .for_each(|state| state.retain(|&var, _| Some(var) != self.counter));
            let Some(projection) = &self.projection else {
                return Some(Outcome::Found(witness));
            };
            if !space.store.context.offer(witness) {
                halt(Stop::Cancelled);
            }
            let bits = projection.iter().map(|&bit| space.diagram(bit));
            wanted = wanted
                - space.store.conjunction(
                    bits.map(|bit| {
                        if bit.holds_at(|level| state.has(level)) {
                            bit
                        } else {
                            !&bit
                        }
                    })
                    .collect(),
                );
        }
    }

    fn satisfy(&self) -> Outcome {
        let first = |states: &Bdd| {
            let state = (!states.is_empty()).then(|| self.space.pick(states))?;
            Some((state.clone(), Path::at(state).witness(&self.space)))
        };
        self.witnesses(self.init(), first)
            .unwrap_or(Outcome::None { complete: true })
    }

    /// Also gives the reachable states, if it came to know them.
    fn reach(&self, reach: &Reach) -> (Outcome, Option<Bdd>) {
        let (space, fixpoints) = (&self.space, &self.problem().fixpoints);
        let (steps, everywhere) = (self.steps(), space.store.all.clone());
        let mut search = Search::new(&steps, self.init(), everywhere.clone());
        let states = |formula| self.states(formula);
        let runs = (!fixpoints.is_empty()).then(|| self.runs(&steps));
        let labeller = runs.as_ref().map(|runs| {
            let reachable =
                search
                    .reachable
                    .insert(steps.closure(&self.init(), &everywhere, Forward));
            Labeller::new(runs, reachable.clone(), &states)
        });
        let mut labels = Vec::new();
        for (fixpoint, labeller) in fixpoints.iter().zip(labeller.iter().cycle()) {
            labels.push(labeller.label(fixpoint.modality));
            space.define(
                self.labels[labels.len() - 1],
                labels[labels.len() - 1].clone(),
            );
        }
        let priced = reach.cost.map(|cost| {
            (
                [false, true].map(|paid| self.steps_where(cost.step, paid)),
                self.states(cost.first),
            )
        });
        let mut tiers = priced.as_ref().map(|([free, paid], dear)| {
            Tiers::new(free, paid, [self.init() - dear, self.init() & dear])
        });
        let goal = self.states(reach.goal);
        let found = self.witnesses(goal.clone(), |goal| {
            let mut path = match &mut tiers {
                Some(tiers) => tiers.path_to(goal)?,
                None => search.path_to(goal, reach.length.max)?,
            };
            let (end, goal_at) = (path.end().clone(), path.steps.len());
            let shown = reach
                .demonstrate
                .iter()
                .find(|&&index| labels[index].holds_at(|level| end.has(level)))
                .zip(labeller.as_ref());
            let goal_at = shown.map(|(&index, labeller)| {
                labeller.demonstrate(fixpoints[index].modality, &mut path);
                goal_at
            });
            Some((
                end,
                Witness {
                    goal_at,
                    ..path.witness(space)
                },
            ))
        });
        let is_proved = self.counter.is_none()
            && search
                .reachable
                .as_ref()
                .is_some_and(|reachable| !reachable.meets(&goal));
        let complete = reach.length.max.is_none() || reach.bound_is_complete || is_proved;
        (
            found.unwrap_or(Outcome::None { complete }),
            search.reachable,
        )
    }

    fn cycle(&self, original: &Problem, length: Length) -> (Outcome, Option<Bdd>) {
        let (steps, everywhere) = (self.steps(), &self.space.store.all);
        let (runs, reachable) = (
            self.runs(&steps),
            steps.closure(&self.init(), everywhere, Forward),
        );
        let hull = runs.hull(&reachable);
        if length.max.is_some() && !hull.is_empty() {
            return (
                reductions::shortest_lasso(original, length, self.space.store.context),
                Some(reachable),
            );
        }
        let found = self.witnesses(self.init(), |starts| {
            let mut path = Search::new(&steps, starts.clone(), everywhere.clone())
                .path_to(Some(&hull).filter(|hull| !hull.is_empty())?, None)?;
            runs.close(&mut path, &hull);
            path.unroll(length.min);
            Some((path.states[0].clone(), path.witness(&self.space)))
        });
        (
            found.unwrap_or(Outcome::None { complete: true }),
            Some(reachable),
        )
    }
}
