//! The answer to a command by brute force, with nothing but the evaluator.

mod runs;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use invar::compiler::eval::{Evaluator, ReplayError, Value, canonical};
use invar::compiler::instance::{State, Step, Trace, World};
use invar::compiler::model::*;

const MAX_FIRST_STATES: usize = 1200;
/// The evaluator's work for one model.
const MAX_WORK: u64 = 40_000;
const MAX_STATES: usize = 200;

/// What is known of a command's answer.
#[derive(Debug, Default)]
pub struct Known {
    pub found: Option<bool>,
    /// The moves of a shortest witness.
    pub moves: Option<u64>,
    pub cost: Option<u64>,
    pub count: Option<u64>,
    pub starts: usize,
    /// The facts are known to allow a run.
    pub has_run: bool,
    /// The command looks beyond the first state.
    pub is_about_runs: bool,
    /// The command has a `can`, `must` or `force`.
    pub branches: bool,
    /// Whether a step that is a fault can be reached.
    pub faulty: Option<bool>,
    /// Whether the obligations of its proof hold. Only back ends settle this.
    pub proved: Option<bool>,
    /// The reachable states, their depth and the deadlocks, if no renaming of atoms affects them.
    pub space: Option<(usize, u64, usize)>,
}

struct Brute<'m> {
    model: &'m Model,
    command: &'m Command,
    world: Arc<World>,
    evaluator: Evaluator<'m>,
    /// The first states come first.
    states: Vec<State>,
    starts: usize,
    edges: Vec<Vec<(Step, usize)>>,
    known: Known,
}

pub fn solve(model: &Model, command: CommandId, world: Arc<World>) -> Known {
    let response = runs::Response::of(model, &model[command]);
    let evaluator = Evaluator::new(model, command, world.clone()).with_search_budget(MAX_WORK);
    let mut brute = Brute {
        model,
        command: &model[command],
        world,
        evaluator,
        states: Vec::new(),
        starts: 0,
        edges: Vec::new(),
        known: Known::default(),
    };
    brute.solve(response.as_ref());
    brute.known
}

/// Whether `expr` holds an operator that `matters`, outside any `can`, `must` and `force`.
fn mentions(model: &Model, expr: &Expr, matters: fn(&ExprKind) -> bool) -> bool {
    let (mut open, mut called) = (vec![expr], HashSet::new());
    while let Some(expr) = open.pop() {
        match &*expr.kind {
            kind if matters(kind) => return true,
            ExprKind::Can(_) | ExprKind::Must(_) | ExprKind::Force { .. } => continue,
            ExprKind::Call(function, _) if called.insert(*function) => {
                open.push(&model[*function].body)
            }
            _ => {}
        }
        open.extend(expr.kind.operands());
    }
    false
}

fn spans_runs(kind: &ExprKind) -> bool {
    matches!(
        kind,
        ExprKind::Temporal(..) | ExprKind::TemporalBinary(..) | ExprKind::Within(..)
    )
}

/// Whether a fact with this may say more than which single steps there are.
fn limits_runs(kind: &ExprKind) -> bool {
    fn is_primed(expr: &Expr) -> bool {
        matches!(*expr.kind, ExprKind::Prime(_)) || expr.kind.operands().into_iter().any(is_primed)
    }
    match kind {
        ExprKind::Taken(..) | ExprKind::Enabled(..) | ExprKind::Deadlock => true,
        ExprKind::Let(_, value, _) => is_primed(value),
        _ => false,
    }
}

fn is_temporal(kind: &ExprKind) -> bool {
    spans_runs(kind)
        || matches!(
            kind,
            ExprKind::Prime(_) | ExprKind::Taken(..) | ExprKind::Step(..)
        )
}

/// The `p` of `always p`.
fn under_always(expr: &Expr) -> Option<&Expr> {
    match &*expr.kind {
        ExprKind::And(parts) if parts.len() == 1 => under_always(&parts[0]),
        ExprKind::Temporal(TemporalOp::Always, inner) => Some(inner),
        _ => None,
    }
}

impl<'m> Brute<'m> {
    /// Stops, with what is known so far, at the first thing that is too much work.
    fn solve(&mut self, response: Option<&'m runs::Response>) -> Option<()> {
        let (model, body) = (self.model, &self.command.body);
        self.states = self
            .evaluator
            .first_states(MAX_FIRST_STATES)
            .ok()
            .filter(|states| states.len() < MAX_FIRST_STATES)?;
        self.starts = self.states.len();
        self.known.starts = self.starts;
        self.known.is_about_runs =
            self.command.kind == CommandKind::Reach || mentions(model, body, is_temporal);
        self.known.branches = mentions(model, body, |kind| {
            matches!(
                kind,
                ExprKind::Can(_) | ExprKind::Must(_) | ExprKind::Force { .. }
            )
        });
        if !model.has_transitions() && model.variables().next().is_none() {
            self.known.has_run = self.starts > 0;
            return self.instances();
        }
        self.explore()?;
        let is_simple = |fact: &Fact| match under_always(&fact.body) {
            Some(inner) => {
                !mentions(model, inner, spans_runs) && !mentions(model, inner, limits_runs)
            }
            None => !mentions(model, &fact.body, is_temporal),
        };
        if !model.facts.iter().all(is_simple) {
            (self.known.faulty, self.known.space) =
                (self.known.faulty.filter(|faulty| !faulty), None);
            return self.lassos();
        }
        self.known.has_run = self.starts > 0 && model.has_transitions() && model.facts.is_empty();
        let is_state = |expr| model.has_transitions() && !mentions(model, expr, is_temporal);
        match (self.command.kind, under_always(body)) {
            (CommandKind::Reach, _) if is_state(body) => self.reach(body, true),
            (CommandKind::Check, Some(inner)) if is_state(inner) => self.reach(inner, false),
            (kind, _) if is_state(body) => {
                let values: Vec<bool> = (0..self.starts)
                    .map(|state| self.holds(body, state))
                    .collect::<Option<_>>()?;
                self.known.found = Some(values.contains(&(kind == CommandKind::Run)));
                Some(())
            }
            _ => {
                self.known.found = self.over_all_runs(response);
                self.known.found.map(drop).or_else(|| self.lassos())
            }
        }
    }

    fn has_time(&self) -> Option<()> {
        (self.evaluator.work_done() < MAX_WORK).then_some(())
    }

    fn trace(&self, states: &[usize], steps: &[Step], loop_to: Option<usize>) -> Trace {
        let states = states
            .iter()
            .map(|&state| self.states[state].clone())
            .collect();
        Trace {
            world: self.world.clone(),
            states,
            steps: steps.to_vec(),
            loop_to,
            goal_at: None,
            witnesses: Vec::new(),
        }
    }

    fn holds(&self, formula: &'m Expr, state: usize) -> Option<bool> {
        self.has_time()?;
        Some(
            self.evaluator
                .evaluate(formula, &self.trace(&[state], &[], None), 0)
                .ok()?
                == Value::Truth(true),
        )
    }

    fn is_answer(&self, trace: &Trace) -> Option<bool> {
        self.has_time()?;
        match self.evaluator.replay_own(trace) {
            Ok(replayed) => replayed.unchecked.is_empty().then_some(true),
            Err(error) => matches!(error, ReplayError::Invalid { .. }).then_some(false),
        }
    }

    fn instances(&mut self) -> Option<()> {
        let mut forms = HashSet::new();
        for trace in (0..self.starts).map(|state| self.trace(&[state], &[], None)) {
            if self.is_answer(&trace)? {
                let is_whole = self.command.distinct.is_empty();
                forms.insert(if is_whole {
                    canonical(self.model, &trace)
                } else {
                    self.evaluator.distinct(&trace).ok()?.1
                });
            }
        }
        (self.known.found, self.known.count) = (Some(!forms.is_empty()), Some(forms.len() as u64));
        Some(())
    }

    /// Gives up on a state that a fact lets no run stay in. Lowering may fold such a fact, say
    /// `always x' != x'`, into one that rules the state out even at the end of a finite path.
    fn may_repeat(&self, state: usize) -> Option<()> {
        let lasso = self.trace(&[state], &[Step::Stutter], Some(0));
        let mut facts = self
            .model
            .facts
            .iter()
            .filter(|fact| under_always(&fact.body).is_some());
        facts
            .all(|fact| self.evaluator.evaluate(&fact.body, &lasso, 0) == Ok(Value::Truth(true)))
            .then_some(())
    }

    fn explore(&mut self) -> Option<()> {
        let mut numbers: BTreeMap<State, usize> = self.states.iter().cloned().zip(0..).collect();
        let mut depths = vec![0; self.starts];
        let (mut faulty, mut deadlocks) = (false, 0);
        while let Some(state) = self.states.get(self.edges.len()) {
            let from = self.edges.len();
            let successors = self
                .evaluator
                .successors(state)
                .ok()
                .filter(|_| self.states.len() <= MAX_STATES)?;
            self.has_time()?;
            if successors.steps.is_empty() && self.model.has_transitions() {
                self.may_repeat(from)?;
            }
            faulty |= !successors.faults.is_empty();
            let mut edges = Vec::new();
            for (step, next) in successors.steps {
                edges.push((
                    step,
                    *numbers.entry(next).or_insert_with_key(|next| {
                        self.states.push(next.clone());
                        depths.push(depths[from] + 1);
                        depths.len() - 1
                    }),
                ));
            }
            if edges.is_empty() && successors.faults.is_empty() && self.model.has_transitions() {
                deadlocks += 1;
                edges.push((Step::Stutter, from));
            }
            self.edges.push(edges);
        }
        self.known.faulty = Some(faulty);
        let is_fixed = |sig: &Sig| {
            sig.is_enum || sig.mult == Mult::One || matches!(sig.kind, SigKind::Matrix(_))
        };
        if self.model.has_transitions() && self.model.sigs.iter().all(is_fixed) {
            self.known.space = Some((
                self.states.len(),
                depths.last().copied().unwrap_or(0),
                deadlocks,
            ));
        }
        Some(())
    }

    /// The ends of `moves`, or of `steps`.
    fn bounds(&self, extent: &'m Option<Extent>) -> (usize, Option<usize>) {
        let end = |end: &'m Option<Expr>| {
            end.as_ref()
                .and_then(|end| self.evaluator.constant(end).ok()?.try_into().ok())
        };
        extent.as_ref().map_or((0, None), |extent| {
            (end(&extent.min).unwrap_or(0), end(&extent.max))
        })
    }

    /// Works out, move by move, the least cost of a path of just that length to each state.
    fn reach(&mut self, goal: &'m Expr, wanted: bool) -> Option<()> {
        let all = 0..self.states.len();
        let is_goal: Vec<bool> = all
            .clone()
            .map(|state| Some(self.holds(goal, state)? == wanted))
            .collect::<Option<_>>()?;
        let state_cost = |state| match &self.command.counting {
            Some(Counting::States(formula)) => self.holds(formula, state).map(u64::from),
            _ => Some(0),
        };
        let state_costs: Vec<u64> = all.map(state_cost).collect::<Option<_>>()?;
        let step_cost = |step: &Step| match (&self.command.counting, step) {
            (Some(Counting::Transitions(counted)), Step::Transition(id, _)) => {
                u64::from(counted.contains(id))
            }
            _ => 0,
        };
        let (least, most) = self.bounds(&self.command.moves);
        let mut layer: BTreeMap<usize, u64> = (0..self.starts)
            .map(|state| (state, state_costs[state]))
            .collect();
        let mut settled: BTreeMap<usize, u64> = BTreeMap::new();
        let (mut best, mut goals) = (None, BTreeSet::new());
        for moves in 0..=most.unwrap_or(usize::MAX) {
            if moves >= least {
                layer.retain(|state, cost| settled.get(state).is_none_or(|old| *cost < *old));
                settled.extend(&layer);
                for (&state, &cost) in layer.iter().filter(|(state, _)| is_goal[**state]) {
                    goals.insert(state);
                    best = best.into_iter().chain([(cost, moves as u64)]).min();
                }
            }
            let mut next = BTreeMap::new();
            for (&state, &cost) in &layer {
                for (step, to) in self.edges[state]
                    .iter()
                    .filter(|(step, _)| *step != Step::Stutter)
                {
                    let cost = cost + step_cost(step) + state_costs[*to];
                    next.entry(*to)
                        .and_modify(|old: &mut u64| *old = cost.min(*old))
                        .or_insert(cost);
                }
            }
            layer = next;
            if layer.is_empty() {
                break;
            }
        }
        self.known.found = Some(best.is_some());
        match self.command.counting {
            Some(_) => self.known.cost = best.map(|(cost, _)| cost),
            None => self.known.moves = best.map(|(_, moves)| moves),
        }
        if !self.command.distinct.is_empty() {
            let form = |&state| {
                Some(
                    self.evaluator
                        .distinct(&self.trace(&[state], &[], None))
                        .ok()?
                        .1,
                )
            };
            self.known.count = Some(
                goals
                    .iter()
                    .map(form)
                    .collect::<Option<HashSet<_>>>()?
                    .len() as u64,
            );
        }
        Some(())
    }
}
