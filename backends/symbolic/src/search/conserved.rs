//! Weighted sums of counters that no action changes, or changes only by multiples of some number,
//! as the place invariants of a Petri net.
//!
//! Induction needs them when a property follows from a conservation law without stating it, and no
//! small set of clauses over bits can express them. They are found by linear algebra: each update
//! is a linear form in which any other term counts as an unknown of its own.

use std::collections::BTreeMap;

use invar_backend::Stop;
use invar_ir::{Element, Graph, Mentions, NodeId, Op, Problem, Sort, VarId};
use num_integer::Integer;

use crate::refine::Refiner;
use crate::unroll::{Transition, Unrolling};
use crate::{Purpose, Solver, Solvers, Verdict};

/// Laws among numbers with fewer values are left to IC3, which they would only slow down.
const FEWEST_VALUES: u128 = 64;
/// In the units of [`Solver::spent`].
const CROSS_CHECK_BUDGET: u64 = 20_000;
const MOST_COUNTERS: usize = 64;
/// How many operators of one update are looked into.
const MOST_OPERATORS: u32 = 256;

/// The coefficient of each term, which counts in one action and where one condition holds.
type Form = BTreeMap<(usize, NodeId, Option<NodeId>), i128>;

struct Counter {
    var: VarId,
    /// Its index, if the variable is an array.
    cell: Option<u32>,
    first: i128,
}

/// Weights of the counters, and how their sum changes.
struct Row {
    weights: BTreeMap<usize, i128>,
    change: Form,
}

impl Counter {
    fn within(&self, graph: &mut Graph, whole: NodeId) -> NodeId {
        self.cell.map_or(whole, |cell| graph.read_at(whole, cell))
    }

    fn node(&self, graph: &mut Graph) -> NodeId {
        let whole = graph.var(self.var);
        self.within(graph, whole)
    }
}

/// The numbers whose first values the initial condition states outright.
fn counters(system: &mut Problem) -> Vec<Counter> {
    let graph = &mut system.graph;
    let init = graph.and(system.init.iter().map(|constraint| constraint.formula));
    let mut counters = Vec::new();
    for fact in graph.conjuncts(init) {
        let Some([place, value]) = graph
            .operands(fact, &Op::Eq)
            .filter(|args| graph.is_literal(args[1]))
        else {
            continue;
        };
        let (whole, cells) = match (graph.operands(place, &Op::Read), graph[place].sort) {
            (Some([array, at]), _) => (
                array,
                graph
                    .as_int(at)
                    .and_then(|at| at.try_into().ok())
                    .map(|at| (Some(at), value))
                    .into_iter()
                    .collect(),
            ),
            (None, Sort::Array { .. }) => (
                place,
                (0..)
                    .map(Some)
                    .zip(graph[value].args.iter().copied())
                    .collect(),
            ),
            (None, _) => (place, vec![(None, value)]),
        };
        if let Op::Var(var) = graph[whole].op
            && graph[var].sort.element() == Element::Int
            && graph.mentions(whole, Mentions::STATE)
            && system
                .every_step
                .updates
                .iter()
                .all(|update| update.0 != var)
        {
            counters.extend(cells.into_iter().filter_map(|(cell, value)| {
                Some(Counter {
                    var,
                    cell,
                    first: graph.as_int(value)?,
                })
            }));
        }
    }
    counters.sort_by_key(|counter| std::cmp::Reverse(graph[counter.var].range.size()));
    counters.truncate(MOST_COUNTERS);
    counters
}

/// Adds `after - before` to the form. `None` if a coefficient overflows.
fn add_change(
    graph: &mut Graph,
    form: &mut Form,
    action: usize,
    before: NodeId,
    after: NodeId,
) -> Option<()> {
    let (mut pending, mut operators) = (
        vec![(NodeId::TRUE, before, -1i128), (NodeId::TRUE, after, 1)],
        0,
    );
    while let Some((condition, term, factor)) = pending.pop() {
        operators += 1;
        let args = graph[term].args.clone();
        match graph[term].op {
            Op::Add if operators < MOST_OPERATORS => {
                pending.extend(args.iter().map(|&arg| (condition, arg, factor)))
            }
            Op::Mul if graph.is_literal(args[1]) => pending.push((
                condition,
                args[0],
                factor.checked_mul(graph.as_int(args[1])?)?,
            )),
            Op::Ite if operators < MOST_OPERATORS => {
                let narrower = graph.and([condition, args[0]]);
                pending.extend([
                    (condition, args[2], factor),
                    (narrower, args[1], factor),
                    (narrower, args[2], factor.checked_neg()?),
                ]);
            }
            _ => {
                let (unknown, amount) = graph
                    .as_int(term)
                    .map_or((Some(term), 1), |value| (None, value));
                let coefficient = form.entry((action, condition, unknown)).or_default();
                *coefficient = coefficient.checked_add(factor.checked_mul(amount)?)?;
            }
        }
    }
    form.retain(|_, coefficient| *coefficient != 0);
    Some(())
}

/// `a * x - b * y`.
fn combined<K: Ord + Copy>(
    a: i128,
    x: &BTreeMap<K, i128>,
    b: i128,
    y: &BTreeMap<K, i128>,
) -> Option<BTreeMap<K, i128>> {
    let entry = |key: &K| {
        Some((
            *key,
            a.checked_mul(*x.get(key).unwrap_or(&0))?
                .checked_sub(b.checked_mul(*y.get(key).unwrap_or(&0))?)?,
        ))
    };
    x.keys()
        .chain(y.keys())
        .map(entry)
        .filter(|entry| !matches!(entry, Some((_, 0))))
        .collect()
}

impl Row {
    /// Cancels the pivot's first term.
    fn reduced(self, pivot: &Row) -> Option<Row> {
        let (key, &theirs) = pivot.change.first_key_value()?;
        let Some(&own) = self.change.get(key) else {
            return Some(self);
        };
        let [a, b] = [theirs, own].map(|coefficient| coefficient / theirs.gcd(&own));
        Some(Row {
            weights: combined(a, &self.weights, b, &pivot.weights)?,
            change: combined(a, &self.change, b, &pivot.change)?,
        })
    }

    /// That the weighted sum keeps its first value, or at least its remainder.
    fn law(&self, graph: &mut Graph, counters: &[Counter]) -> Option<NodeId> {
        let modulus = self
            .change
            .values()
            .fold(0, |common, step| step.gcd(&common));
        let is_wide = |&at: &usize| graph[counters[at].var].range.size() >= FEWEST_VALUES;
        if modulus == 1 || !self.weights.keys().any(is_wide) {
            return None;
        }
        let (mut sides, mut total) = ([Vec::new(), Vec::new()], 0i128);
        let sign = self.weights.first_key_value()?.1.signum();
        for (&at, &weight) in &self.weights {
            let (counter, weight) = (counters[at].node(graph), weight.checked_mul(sign)?);
            sides[usize::from(weight < 0)].push(graph.scale(counter, weight.checked_abs()?));
            total = total.checked_add(weight.checked_mul(counters[at].first)?)?;
        }
        sides[1].push(graph.int(total));
        let [left, right] = sides.map(|terms| graph.add(terms));
        let (difference, divisor) = (graph.sub(left, right), graph.int(modulus));
        let remainder = graph.rem(difference, divisor);
        let law = if modulus == 0 {
            graph.eq(left, right)
        } else {
            graph.is(remainder, 0)
        };
        let is_unbounded = |&at: &usize| !graph[counters[at].var].range.is_bounded();
        (graph[difference].range.is_bounded() || self.weights.keys().any(is_unbounded))
            .then_some(law)
    }
}

/// State formulas that hold in every reachable state.
pub(super) fn conservation_laws(system: &mut Problem) -> Vec<NodeId> {
    let counters = counters(system);
    let graph = &mut system.graph;
    let (mut pivots, mut laws) = (Vec::new(), Vec::new());
    for (at, counter) in counters.iter().enumerate() {
        let mut row = Row {
            weights: [(at, 1)].into(),
            change: Form::new(),
        };
        let linear = system
            .actions
            .iter()
            .enumerate()
            .try_for_each(|(index, action)| {
                let Some(update) = action.updates.iter().find(|update| update.0 == counter.var)
                else {
                    return Some(());
                };
                let (before, after) = (counter.node(graph), counter.within(graph, update.1));
                add_change(graph, &mut row.change, index, before, after)
            });
        if linear.is_none() {
            continue;
        }
        laws.extend(row.law(graph, &counters));
        if let Some(row) = pivots.iter().try_fold(row, Row::reduced) {
            laws.extend(row.law(graph, &counters));
            pivots.extend((!row.change.is_empty()).then_some(row));
        }
    }
    laws
}

/// Lets fresh solvers look, for a short while, for a first state or a step that breaks the laws.
/// Sums are hard for them, so their failing to decide is no objection.
pub(super) fn cross_check(
    system: &Problem,
    laws: &[NodeId],
    solvers: &dyn Solvers,
) -> Result<(), Stop> {
    let mut path = Unrolling::new(system.clone());
    let before = path.system.graph.and(laws.iter().copied());
    let (init, background, step) = (path.init(), path.background(), path.extend());
    let after = path.at(1, before);
    let graph = &mut path.system.graph;
    let broken_at_first = graph.and_not(init, before);
    let (holding, broken) = (graph.and([background, before]), graph.not(after));
    for facts in [
        vec![broken_at_first.into()],
        vec![holding.into(), step, broken.into()],
    ] {
        let mut solver = Refiner::new(solvers, Purpose::Recheck);
        facts
            .iter()
            .try_for_each(|fact: &Transition| fact.assert_in(graph, &mut solver))?;
        if solver.check(graph, &[], Some(CROSS_CHECK_BUDGET))? == Verdict::Sat {
            return Err(Stop::Failed(
                "a fresh solver rejected a conservation law".into(),
            ));
        }
    }
    Ok(())
}
