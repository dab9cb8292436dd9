//! Cases with steps: counting, paths, costs, fair cycles and fixpoints.

use invar_ir::{
    Constraint, Cost, Element, Fairness, Interval, Length, Modality, NodeId, Op, Origin, QueryKind,
    Reach, Role, Sort,
};

use super::draft::Draft;
use super::{Case, Expected};
use crate::Census;

pub fn cases() -> Vec<Case> {
    [
        marbles(),
        inputs(),
        every_step(),
        costs(),
        cycles(),
        fixpoints(),
        games(),
        endless(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn census(states: u32, depth: u64, deadlocks: u32, fired: &[u32]) -> Expected {
    Expected::Census(Census {
        states: states.into(),
        depth,
        deadlocks: deadlocks.into(),
        fired: fired.iter().map(|&count| count.into()).collect(),
    })
}

fn within(goal: NodeId, min: u64, max: Option<u64>) -> QueryKind {
    QueryKind::Reach(Reach {
        length: Length { min, max },
        ..Reach::to(goal)
    })
}

/// From 1, add one or double, up to 20.
fn marbles() -> Vec<Case> {
    let mut d = Draft::default();
    let m = d.counter(1, 20);
    let (more, double) = (d.offset(m, 1), d.scale(m, 2));
    d.action(NodeId::TRUE, &[(m, more)]);
    d.action(NodeId::TRUE, &[(m, double)]);
    let [zero, one, fifteen, sixteen] = [0, 1, 15, 16].map(|value| d.is(m, value));
    let high = d.among(m, &[0, 18, 19, 20]);
    let misleading = QueryKind::Reach(Reach {
        estimate: Some(m),
        ..Reach::to(sixteen)
    });
    let first_only = Reach {
        length: Length {
            min: 0,
            max: Some(0),
        },
        bound_is_complete: true,
        ..Reach::to(sixteen)
    };
    let mut barren = d.clone();
    barren.init(zero);
    vec![
        d.ask(
            "explore: two actions",
            QueryKind::Explore,
            census(20, 6, 1, &[19, 10]),
        ),
        barren.ask(
            "explore: no first state",
            QueryKind::Explore,
            census(0, 0, 0, &[0, 0]),
        ),
        barren.reach("reach: no first state", NodeId::TRUE, Expected::Proof),
        d.reach("reach: the first state", one, Expected::Steps(0)),
        d.reach("reach: a shortest path", fifteen, Expected::Steps(6)),
        d.reach("reach: an unreachable goal", zero, Expected::Proof),
        d.ask(
            "reach: just within the bound",
            within(fifteen, 0, Some(6)),
            Expected::Steps(6),
        ),
        d.ask(
            "reach: just beyond the bound",
            within(fifteen, 0, Some(5)),
            Expected::NoneWithinBound,
        ),
        d.ask(
            "reach: an exact length",
            within(sixteen, 7, Some(7)),
            Expected::Steps(7),
        ),
        d.ask(
            "reach: a least length",
            within(sixteen, 5, None),
            Expected::Steps(5),
        ),
        d.ask(
            "reach: a bound that is part of the question",
            QueryKind::Reach(first_only),
            Expected::Proof,
        ),
        d.ask(
            "reach: a misleading estimate",
            misleading,
            Expected::Steps(4),
        ),
        d.reach("enumerate: the states reached", high, Expected::Distinct(3))
            .projected_on(&[m]),
    ]
}

/// A step raises any one of three cells to any higher value up to a constant, and marks it.
fn inputs() -> Vec<Case> {
    let mut d = Draft::default();
    let limit = d.number(Role::Constant, 1, 2);
    let row = d.unknown(
        Role::State,
        Sort::Array {
            element: Element::Int,
            len: Some(3),
        },
        Interval::new(0, 2),
    );
    let marks = d.unknown(Role::State, Sort::Bits(3), Interval::BIT);
    let (cell, value) = (d.number(Role::Input, 0, 2), d.number(Role::Input, 0, 2));
    let [zero, two] = [0, 2].map(|value| d.int(value));
    let (empty, full) = (d.array(&[zero; 3]), d.array(&[two; 3]));
    for formula in [d.eq(row, empty), d.is_zero(marks)] {
        d.init(formula);
    }
    let (old, written, mark) = (
        d.read(row, cell),
        d.write(row, cell, value),
        d.one_hot(3, cell),
    );
    let guard = [d.lt(old, value), d.le(value, limit)];
    let (guard, marked) = (d.and(guard), d.bitwise(Op::BitOr, marks, mark));
    d.action(guard, &[(row, written), (marks, marked)]);
    let (is_full, is_low) = (d.eq(row, full), d.is(limit, 1));
    let too_full = d.and([is_full, is_low]);
    vec![
        d.ask(
            "explore: constants, inputs and arrays",
            QueryKind::Explore,
            census(8 + 27, 3, 2, &[12 + 81]),
        ),
        d.reach(
            "reach: constants, inputs and arrays",
            is_full,
            Expected::Steps(3),
        ),
        d.reach("reach: a constant never changes", too_full, Expected::Proof),
    ]
}

/// `x` goes up by 1 or 2 but never lands on 3; a monitor records whether it last went up by 2.
fn every_step() -> Vec<Case> {
    let mut d = Draft::default();
    let (x, leapt) = (d.counter(0, 5), d.counter(0, 1));
    for stride in [1, 2] {
        let further = d.offset(x, stride);
        d.action(NodeId::TRUE, &[(x, further)]);
    }
    let (x_id, leapt_id) = (d.id(x), d.id(leapt));
    let (next, leap) = (d.next(x_id), d.taken(1));
    let (lands, count) = (d.is(next, 3), d.count([leap]));
    let formula = d.not(lands);
    d.problem.every_step.constraints.push(Constraint {
        formula,
        origin: Origin(0),
    });
    d.problem.every_step.updates.push((leapt_id, count));
    let [top, by_leap, by_step] = [d.is(x, 5), d.is(leapt, 1), d.is(leapt, 0)];
    let (top_by_leap, top_by_step) = (d.and([top, by_leap]), d.and([top, by_step]));
    vec![
        d.ask(
            "explore: what every step does",
            QueryKind::Explore,
            census(6, 3, 1, &[3, 3]),
        ),
        d.reach(
            "reach: what every step does",
            top_by_step,
            Expected::Steps(3),
        ),
        d.reach("reach: what no step may do", top_by_leap, Expected::Proof),
    ]
}

fn costs() -> Vec<Case> {
    let (mut d, at) = Draft::of_edges(&[(0, 1), (1, 4), (0, 2), (2, 3), (3, 1), (3, 3)]);
    let tolls = [0, 1].map(|action| d.taken(action));
    let (goal, toll, start) = (d.is(at, 4), d.or(tolls), d.is(at, 0));
    let cheapest = |first, min, max| {
        QueryKind::Reach(Reach {
            cost: Some(Cost { first, step: toll }),
            length: Length { min, max },
            ..Reach::to(goal)
        })
    };
    vec![
        d.ask(
            "cost: a longer path is cheaper",
            cheapest(NodeId::FALSE, 0, None),
            Expected::Cost(1),
        ),
        d.ask(
            "cost: the first state counts",
            cheapest(start, 0, None),
            Expected::Cost(2),
        ),
        d.ask(
            "cost: the bound rules the cheapest out",
            cheapest(NodeId::FALSE, 0, Some(3)),
            Expected::Cost(2),
        ),
        d.ask(
            "cost: an exact length",
            cheapest(NodeId::FALSE, 6, Some(6)),
            Expected::Cost(1),
        ),
    ]
}

/// A loop on 1, a ring through 2, 3 and 4, and a way out of the ring to the dead end 5.
fn ring() -> (Draft, NodeId) {
    Draft::of_edges(&[(0, 1), (1, 1), (1, 2), (2, 3), (3, 4), (4, 2), (3, 5)])
}

fn cycles() -> Vec<Case> {
    let (mut d, at) = ring();
    let [at_1, at_3, at_4] = [1, 3, 4].map(|vertex| d.is(at, vertex));
    let leaves = d.taken(6);
    let fair = |conditions: &[(NodeId, NodeId)]| {
        let mut fair = d.clone();
        fair.problem.fairness = conditions
            .iter()
            .map(|&(when, then)| Fairness { when, then })
            .collect();
        fair
    };
    let lasso = |min, max| QueryKind::Cycle(Length { min, max });
    let (always, never) = (NodeId::TRUE, NodeId::FALSE);
    vec![
        Draft::of_edges(&[(0, 1), (1, 2)]).0.ask(
            "cycle: a dead end does not repeat",
            lasso(0, None),
            Expected::Proof,
        ),
        d.ask(
            "cycle: a shortest lasso",
            lasso(0, Some(10)),
            Expected::Steps(2),
        ),
        d.ask(
            "cycle: a least length",
            lasso(4, Some(10)),
            Expected::Steps(4),
        ),
        fair(&[(always, at_4)]).ask("cycle: fairness", lasso(0, None), Expected::Witness),
        fair(&[(always, at_4)]).ask(
            "cycle: a shortest fair lasso",
            lasso(0, Some(10)),
            Expected::Steps(5),
        ),
        fair(&[(always, at_4)]).ask(
            "cycle: just beyond the bound",
            lasso(0, Some(4)),
            Expected::NoneWithinBound,
        ),
        fair(&[(always, at_4), (always, at_1)]).ask(
            "cycle: conditions met in different loops",
            lasso(0, None),
            Expected::Proof,
        ),
        fair(&[(at_1, never)]).ask("cycle: strong fairness", lasso(0, None), Expected::Witness),
        fair(&[(at_1, never), (at_3, leaves)]).ask(
            "cycle: strong fairness leaves none",
            lasso(0, None),
            Expected::Proof,
        ),
        fair(&[(always, at_4)])
            .ask(
                "enumerate: the starts of lassos",
                lasso(0, None),
                Expected::Distinct(1),
            )
            .projected_on(&[at]),
    ]
}

/// The reachable vertices where a fixpoint holds are exactly the `expected`.
fn exactly(
    name: &str,
    (mut d, at): (Draft, NodeId),
    modality: Modality,
    expected: &[i128],
) -> Case {
    let (label, expected) = (d.label(modality), d.among(at, expected));
    let wrong = d.ne(label, expected);
    d.reach(&format!("fixpoints: {name}"), wrong, Expected::Proof)
}

fn fixpoints() -> Vec<Case> {
    let (mut d, at) = ring();
    let [at_1, at_3, at_4, at_5] = [1, 3, 4, 5].map(|vertex| d.is(at, vertex));
    let (low, off_2) = (d.among(at, &[0, 1, 2]), d.among(at, &[0, 1, 3, 4, 5]));
    let eventually = |goal, within| Modality::Until {
        hold: NodeId::TRUE,
        goal,
        within,
    };
    let mut fair = d.clone();
    fair.problem.fairness.push(Fairness {
        when: NodeId::TRUE,
        then: at_4,
    });
    let plain = || (d.clone(), at);
    let mut cases = vec![
        exactly("next", plain(), Modality::Next(at_1), &[0, 1]),
        exactly(
            "a dead end is on no run",
            plain(),
            eventually(at_5, None),
            &[],
        ),
        exactly(
            "until",
            plain(),
            Modality::Until {
                hold: off_2,
                goal: at_4,
                within: None,
            },
            &[3, 4],
        ),
        exactly(
            "within two steps",
            plain(),
            eventually(at_3, Some(2)),
            &[1, 2, 3, 4],
        ),
        exactly("always", plain(), Modality::Always(low), &[0, 1]),
        exactly(
            "always, on fair runs",
            (fair, at),
            Modality::Always(low),
            &[],
        ),
    ];
    let can_return = d.label(eventually(at_1, None));
    let lost = d.not(can_return);
    cases.push(d.reach(
        "fixpoints: a shortest path to a label",
        lost,
        Expected::Steps(2),
    ));
    let can_lose = d.label(eventually(lost, None));
    let shown = QueryKind::Reach(Reach {
        demonstrate: vec![1],
        ..Reach::to(can_lose)
    });
    cases.push(d.ask(
        "fixpoints: nested, and demonstrated",
        shown,
        Expected::Demonstration {
            goal_at: 0,
            steps: 2,
        },
    ));
    cases
}

/// The player moves at 0, 3 and 6, and wins at 4. The opponent escapes from 1, and is stuck at 5.
fn games() -> Vec<Case> {
    let (mut d, at) = Draft::of_edges(&[
        (0, 1),
        (0, 2),
        (1, 4),
        (1, 5),
        (2, 3),
        (2, 4),
        (3, 4),
        (3, 6),
        (6, 6),
    ]);
    let (mine, goal) = (d.among(at, &[0, 3, 6]), d.is(at, 4));
    vec![
        exactly(
            "a game",
            (d.clone(), at),
            Modality::Force {
                mine,
                goal,
                within: None,
            },
            &[0, 2, 3, 4],
        ),
        exactly(
            "a game won within two steps",
            (d, at),
            Modality::Force {
                mine,
                goal,
                within: Some(2),
            },
            &[2, 3, 4],
        ),
    ]
}

fn endless() -> Vec<Case> {
    let mut d = Draft::default();
    let x = d.counter(0, 1 << 50);
    let (more, end) = (d.offset(x, 1), d.is(x, 1 << 50));
    d.action(NodeId::TRUE, &[(x, more)]);
    vec![d.reach("reach: stops when cancelled", end, Expected::Cancellation)]
}
