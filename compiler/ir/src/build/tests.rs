//! Whatever the builder folds, a node keeps the value that its operator defines.

use fastrand::Rng;

use crate::value::apply;
use crate::{
    Assignment, Element, Graph, Interpreter, Interval, NodeId, Op, Role, Sort, Value, Var,
};

const WIDTH: u32 = 5;
const WORD: Sort = Sort::Bits(WIDTH);
const ARRAY: Sort = Sort::Array {
    element: Element::Int,
    len: Some(4),
};
const SAMPLES: usize = 6;

/// A node, with the value that it must have under each sample.
#[derive(Clone)]
struct Term {
    node: NodeId,
    sort: Sort,
    values: Vec<Value>,
}

fn any_value(rng: &mut Rng, sort: Sort, range: Interval) -> Value {
    match sort {
        Sort::Bool => Value::Bool(rng.bool()),
        Sort::Int => Value::Int(rng.i128(range.lo..=range.hi)),
        Sort::Bits(width) => Value::Bits(rng.u32(..1 << width).into()),
        Sort::Array { .. } => {
            Value::Array((0..4).map(|_| any_value(rng, Sort::Int, range)).collect())
        }
    }
}

/// Each operator, with the sorts of its operands and of its result.
fn signatures() -> Vec<(Op, Vec<Sort>, Sort)> {
    use Sort::{Bool, Int};
    let mut all = vec![
        (Op::Not, vec![Bool], Bool),
        (Op::Count, vec![Bool; 3], Int),
        (Op::Add, vec![Int; 3], Int),
        (Op::Wrap(3), vec![Int], Int),
        (Op::ToBits(WIDTH), vec![Int], WORD),
        (Op::ToInt, vec![WORD], Int),
        (Op::PopCount, vec![WORD], Int),
        (Op::BitNot, vec![WORD], WORD),
        (Op::Pack, vec![Bool; WIDTH as usize], WORD),
        (Op::Array, vec![Int; 4], ARRAY),
        (Op::Write, vec![ARRAY, Int, Int], ARRAY),
    ];
    for _ in 0..3 {
        all.extend([
            (Op::Le, vec![Int; 2], Bool),
            (Op::Eq, vec![Int; 2], Bool),
            (Op::Bit, vec![WORD, Int], Bool),
            (Op::Read, vec![ARRAY, Int], Int),
        ]);
    }
    all.extend([Op::And, Op::Or].map(|op| (op, vec![Bool; 2], Bool)));
    all.extend(
        [Op::Add, Op::Mul, Op::Div, Op::Rem, Op::Min, Op::Max].map(|op| (op, vec![Int; 2], Int)),
    );
    all.extend(
        [
            Op::BitAnd,
            Op::BitOr,
            Op::BitXor,
            Op::BitAdd,
            Op::BitSub,
            Op::BitMul,
        ]
        .map(|op| (op, vec![WORD; 2], WORD)),
    );
    all.extend([Op::Shl, Op::Shr].map(|op| (op, vec![WORD, Int], WORD)));
    for sort in [Bool, Int, WORD, ARRAY] {
        all.extend([
            (Op::Eq, vec![sort; 2], Bool),
            (Op::Ite, vec![Bool, sort, sort], sort),
        ]);
    }
    all
}

/// Two variables and some literals of each sort.
fn leaves(rng: &mut Rng, graph: &mut Graph, samples: &mut [Assignment]) -> Vec<Term> {
    let mut terms = Vec::new();
    for sort in [Sort::Bool, Sort::Int, WORD, ARRAY] {
        for range in [Interval::new(0, 3), Interval::new(-4, 5)] {
            let var = graph.declare(Var {
                name: "v".into(),
                sort,
                range,
                role: Role::State,
            });
            let values: Vec<Value> = (0..SAMPLES).map(|_| any_value(rng, sort, range)).collect();
            samples
                .iter_mut()
                .zip(&values)
                .for_each(|(sample, value)| drop(sample.insert(var, value.clone())));
            terms.push(Term {
                node: graph.var(var),
                sort,
                values,
            });
            for _ in 0..if sort == Sort::Int { 3 } else { 1 } {
                let value = any_value(rng, sort, range);
                terms.push(Term {
                    node: graph.literal(&value, sort).unwrap(),
                    sort,
                    values: vec![value; SAMPLES],
                });
            }
        }
    }
    terms
}

#[test]
fn folding_keeps_values_and_intervals() {
    let signatures = signatures();
    for seed in 0..400 {
        let (mut rng, mut graph) = (Rng::with_seed(seed), Graph::default());
        let mut samples = vec![Assignment::new(); SAMPLES];
        let mut terms = leaves(&mut rng, &mut graph, &mut samples);
        for _ in 0..120 {
            let (op, sorts, sort) = rng.choice(&signatures).unwrap().clone();
            let pick = |sort: &Sort| {
                rng.choice(
                    terms
                        .iter()
                        .filter(|term| term.sort == *sort)
                        .collect::<Vec<_>>(),
                )
                .unwrap()
            };
            let args: Vec<&Term> = sorts.iter().map(pick).collect();
            let values = (0..SAMPLES).map(|sample| {
                let mut values: Vec<Value> =
                    args.iter().map(|arg| arg.values[sample].clone()).collect();
                if let (Op::Read | Op::Write, Some(Value::Int(index))) = (&op, values.get_mut(1)) {
                    *index = (*index).clamp(0, 3);
                }
                apply(&op, sort, &values)
            });
            let Some(values) = values.collect() else {
                continue;
            };
            let node = graph.make(op, &args.iter().map(|arg| arg.node).collect::<Vec<_>>());
            terms.push(Term { node, sort, values });
        }
        for (at, sample) in samples.iter().enumerate() {
            let mut interpreter = Interpreter::new(&graph, [sample]);
            for term in &terms {
                let node = &graph[term.node];
                assert_eq!(
                    interpreter.value(term.node).as_ref(),
                    Some(&term.values[at]),
                    "seed {seed}: {node:?}"
                );
                assert!(
                    term.values[at].fits(node.sort, node.range),
                    "seed {seed}: {node:?}"
                );
            }
        }
    }
}

#[test]
fn intervals_do_not_overflow() {
    let mut graph = Graph::default();
    let huge = graph.int(i128::MAX / 2);
    let product = graph.mul(huge, huge);
    assert!(!graph.is_literal(product));
    assert_eq!(graph[product].range, Interval::ALL);
}
