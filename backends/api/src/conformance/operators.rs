//! One case for each operator: on no operands does it differ from the IR's interpreter.

use invar_ir::{Assignment, Element, Interpreter, Interval, NodeId, Op, Role, Sort, Value};

use super::draft::Draft;
use super::{Case, Expected};

#[derive(Clone, Copy)]
enum Operand {
    Flag,
    Number(i128, i128),
    Word(u32),
    /// An array of three numbers.
    Row,
}

impl Operand {
    fn declare(self, draft: &mut Draft) -> (NodeId, Vec<Value>) {
        let numbers = |lo, hi| (lo..=hi).map(Value::Int);
        let (sort, range, values) = match self {
            Self::Flag => (
                Sort::Bool,
                Interval::BIT,
                vec![Value::Bool(false), Value::Bool(true)],
            ),
            Self::Number(lo, hi) => (Sort::Int, Interval::new(lo, hi), numbers(lo, hi).collect()),
            Self::Word(width) => (
                Sort::Bits(width),
                Interval::BIT,
                (0..1u32 << width)
                    .map(|word| Value::Bits(word.into()))
                    .collect(),
            ),
            Self::Row => {
                let row = |code: i128| {
                    Value::Array(
                        [1, 3, 9]
                            .map(|place| Value::Int(code / place % 3 - 1))
                            .into(),
                    )
                };
                (
                    Sort::Array {
                        element: Element::Int,
                        len: Some(3),
                    },
                    Interval::new(-1, 1),
                    (0..27).map(row).collect(),
                )
            }
        };
        (draft.unknown(Role::Constant, sort, range), values)
    }
}

pub fn cases() -> Vec<Case> {
    use Operand::{Flag, Number, Row, Word};
    let (signed, unsigned, far) = (
        Number(-4, 3),
        Number(0, 5),
        Number((1 << 70) - 2, (1 << 70) + 1),
    );
    let mut table: Vec<(Op, Vec<Operand>)> = vec![
        (Op::Ite, vec![Flag, signed, Number(6, 9)]),
        (Op::Count, vec![Flag; 5]),
        (Op::Pack, vec![Flag; 3]),
        (Op::Wrap(3), vec![Number(-9, 12)]),
        (Op::ToBits(3), vec![Number(-9, 12)]),
        (Op::ToBits(80), vec![signed]),
        (Op::Resize(2), vec![Word(4)]),
        (Op::Resize(6), vec![Word(4)]),
        (Op::Array, vec![signed, unsigned]),
        (Op::Read, vec![Row, Number(0, 2)]),
        (Op::Write, vec![Row, Number(1, 2), Number(-1, 0)]),
    ];
    table.extend(
        [
            Op::Eq,
            Op::Le,
            Op::Add,
            Op::Mul,
            Op::Div,
            Op::Rem,
            Op::Min,
            Op::Max,
        ]
        .into_iter()
        .flat_map(|op| {
            [[signed, signed], [unsigned, signed], [unsigned, unsigned]]
                .map(|operands| (op.clone(), operands.into()))
        }),
    );
    table.extend([Op::Add, Op::Mul, Op::Max].map(|op| (op, vec![far, signed])));
    table.extend([Op::ToInt, Op::PopCount, Op::BitNot].map(|op| (op, vec![Word(5)])));
    table.extend(
        [
            Op::BitAnd,
            Op::BitOr,
            Op::BitXor,
            Op::BitAdd,
            Op::BitSub,
            Op::BitMul,
        ]
        .map(|op| (op, vec![Word(3); 2])),
    );
    table.extend([Op::Bit, Op::Shl, Op::Shr].map(|op| (op, vec![Word(3), Number(-2, 9)])));
    table
        .into_iter()
        .flat_map(|(op, operands)| cases_for(op, &operands))
        .collect()
}

/// The question is put twice, for back ends that only satisfy and for those that only reach.
fn cases_for(op: Op, operands: &[Operand]) -> [Case; 2] {
    let mut draft = Draft::default();
    let (args, domains): (Vec<NodeId>, Vec<Vec<Value>>) = operands
        .iter()
        .map(|operand| operand.declare(&mut draft))
        .unzip();
    let shown = |&arg: &NodeId| match draft.problem.graph[arg].sort {
        Sort::Int => draft.problem.graph[arg].range.to_string(),
        Sort::Array { .. } => "array".into(),
        sort => format!("{sort:?}"),
    };
    let name = format!(
        "{op:?} of {}",
        args.iter().map(shown).collect::<Vec<_>>().join(", ")
    );
    let result = draft.make(op, &args);
    let mut rows = vec![Assignment::new()];
    for (&arg, domain) in args.iter().zip(domains) {
        let with = |row: &Assignment, value: &Value| {
            row.clone()
                .into_iter()
                .chain([(draft.id(arg), value.clone())])
                .collect()
        };
        rows = rows
            .iter()
            .flat_map(|row| domain.iter().map(|value| with(row, value)))
            .collect();
    }
    let graph = &mut draft.problem.graph;
    let mut right = Vec::new();
    for row in rows {
        let mut values = Interpreter::new(graph, [&row]);
        let facts: Vec<(NodeId, Value)> = args
            .iter()
            .chain([&result])
            .filter_map(|&node| Some((node, values.value(node)?)))
            .collect();
        let mut equation = |(node, value): (NodeId, Value)| {
            graph
                .literal(&value, graph[node].sort)
                .map(|literal| graph.eq(node, literal))
        };
        let equations: Vec<NodeId> = facts.into_iter().filter_map(&mut equation).collect();
        right.push(graph.and(equations));
    }
    let right = graph.or(right);
    let wrong = graph.not(right);
    [
        draft.satisfy(&format!("satisfy: {name}"), wrong, Expected::Proof),
        draft.reach(&format!("reach: {name}"), wrong, Expected::Proof),
    ]
}
