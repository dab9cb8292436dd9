//! Cases with one state: constraints, enumeration, quantifiers and unbounded numbers.

use invar_ir::{Element, Interval, NodeId, Op, Role, Sort};

use super::draft::Draft;
use super::{Case, Expected};

pub fn cases() -> Vec<Case> {
    [basics(), queens(), quantifiers(), unbounded()]
        .into_iter()
        .flatten()
        .collect()
}

fn basics() -> Vec<Case> {
    let mut d = Draft::default();
    let mut cases = vec![
        d.satisfy("satisfy: no variables", NodeId::TRUE, Expected::Witness),
        d.satisfy("satisfy: false", NodeId::FALSE, Expected::Proof),
    ];
    let wide = d.unknown(Role::Constant, Sort::Bits(200), Interval::BIT);
    let (x, _unread) = (
        d.number(Role::Constant, -20, -3),
        d.number(Role::State, 5, 7),
    );
    let pattern = d.bits(200, (crate::BigUint::from(5u8) << 190) + 6u8);
    let (square, is_pattern) = (d.mul(x, x), d.eq(wide, pattern));
    let is_root = d.is(square, 49);
    let both = d.and([is_pattern, is_root]);
    cases.push(d.satisfy(
        "satisfy: a wide word, a negative number and an unread variable",
        both,
        Expected::Witness,
    ));

    let mut d = Draft::default();
    let [a, b] = [0; 2].map(|_| d.number(Role::Constant, 2, 1 << 50));
    let product = d.mul(a, b);
    let factors = d.is(product, 1_000_000_000_000_037 * 999_999_999_999_989);
    cases.push(d.satisfy(
        "satisfy: stops when cancelled",
        factors,
        Expected::Cancellation,
    ));
    cases
}

fn queens() -> Vec<Case> {
    let board = |size: u32| {
        let mut d = Draft::default();
        let columns = d.unknown(
            Role::Constant,
            Sort::Array {
                element: Element::Int,
                len: Some(size),
            },
            Interval::new(0, i128::from(size) - 1),
        );
        let mut apart = Vec::new();
        for (a, b) in (0..size).flat_map(|b| (0..b).map(move |a| (a, b))) {
            for slope in [-1, 0, 1] {
                let (first, second) = (d.read_at(columns, a), d.read_at(columns, b));
                let attacked = d.offset(first, slope * i128::from(b - a));
                apart.push(d.ne(attacked, second));
            }
        }
        let peaceful = d.and(apart);
        (d, columns, peaceful)
    };
    let ((three, _, impossible), (mut five, columns, peaceful)) = (board(3), board(5));
    let first = five.read_at(columns, 0);
    let half = five.int(2);
    let parity = five.rem(first, half);
    vec![
        three.satisfy("satisfy: three queens", impossible, Expected::Proof),
        five.satisfy("satisfy: five queens", peaceful, Expected::Witness),
        five.satisfy("enumerate: five queens", peaceful, Expected::Distinct(10))
            .projected_on(&[columns]),
        five.satisfy(
            "enumerate: by an expression",
            peaceful,
            Expected::Distinct(2),
        )
        .projected_on(&[parity]),
        five.satisfy("enumerate: by nothing", peaceful, Expected::Distinct(1))
            .projected_on(&[]),
    ]
}

fn quantifiers() -> Vec<Case> {
    let mut d = Draft::default();
    let set = d.unknown(Role::Constant, Sort::Bits(4), Interval::BIT);
    let other = d.unknown(Role::Bound, Sort::Bits(4), Interval::BIT);
    let union = d.bitwise(Op::BitOr, set, other);
    let covers = d.eq(union, set);
    let covers_all = d.forall(&[other], covers);
    let size = d.pop_count(set);
    let is_short = d.among(size, &[0, 1, 2, 3]);
    let short_cover = d.and([covers_all, is_short]);
    let mut cases = vec![
        d.satisfy(
            "quantifiers: a set that covers every set",
            covers_all,
            Expected::Witness,
        ),
        d.satisfy(
            "quantifiers: no smaller set does",
            short_cover,
            Expected::Proof,
        ),
    ];

    let mut d = Draft::default();
    let (gap, x, y) = (
        d.number(Role::Constant, 1, 3),
        d.number(Role::Bound, 0, 4),
        d.number(Role::Bound, 0, 4),
    );
    let sum = d.add([x, gap]);
    let is_sum = d.eq(y, sum);
    let has_sum = d.exists(&[y], is_sum);
    let closed = d.forall(&[x], has_sum);
    cases.push(d.satisfy(
        "quantifiers: nested, and only within range",
        closed,
        Expected::Proof,
    ));
    cases
}

fn unbounded() -> Vec<Case> {
    let mut d = Draft::default();
    let n = d.unknown(Role::Constant, Sort::Int, Interval::ALL);
    let (three, zero) = (d.int(3), d.int(0));
    let (quotient, remainder) = (d.div(n, three), d.rem(n, three));
    let truncated = [d.is(quotient, -2), d.is(remainder, -1)];
    let truncated = d.and(truncated);
    let mixed = [d.lt(n, zero), d.lt(zero, remainder)];
    let mixed = d.and(mixed);
    let mut cases = vec![
        d.satisfy(
            "unbounded: division truncates",
            truncated,
            Expected::Witness,
        ),
        d.satisfy(
            "unbounded: a remainder has the dividend's sign",
            mixed,
            Expected::Proof,
        ),
    ];

    let function = d.unknown(
        Role::Constant,
        Sort::Array {
            element: Element::Int,
            len: None,
        },
        Interval::new(0, i128::MAX),
    );
    let index = d.unknown(Role::Bound, Sort::Int, Interval::ALL);
    let (at_n, at_index) = (d.read(function, n), d.read(function, index));
    let is_seven = d.is(at_n, 7);
    let low = d.le(at_index, three);
    let always_low = d.forall(&[index], low);
    let clash = d.and([always_low, is_seven]);
    cases.push(d.satisfy("unbounded: a function", is_seven, Expected::Witness));
    cases.push(d.satisfy(
        "unbounded: a quantifier over all numbers",
        clash,
        Expected::Proof,
    ));

    let mut d = Draft::default();
    let (x, y) = (d.counter(0, i128::MAX), d.counter(0, i128::MAX));
    let (next_x, next_y) = (d.offset(x, 1), d.offset(y, 2));
    d.action(NodeId::TRUE, &[(x, next_x), (y, next_y)]);
    let double = d.scale(x, 2);
    let (apart, is_ten) = (d.ne(double, y), d.is(y, 10));
    cases.push(d.reach("unbounded: a path", is_ten, Expected::Steps(5)));
    cases.push(d.reach("unbounded: an inductive invariant", apart, Expected::Proof));
    cases
}
