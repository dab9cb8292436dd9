//! Breaks unknown arrays and sets into cells, and tests on them into tests that read few cells.

use invar_ir::{Graph, Mentions, NodeId, Op, Rewriter, Sort, Var, VarId};
use rustc_hash::FxHashMap;

use super::{Case, cone_of, order};

/// The value of `var` made of new variables, which are added to `cells`. A bit-vector that fits a
/// word stays whole if it is a `number`.
pub fn in_cells(graph: &mut Graph, var: &Var, number: bool, cells: &mut Vec<VarId>) -> NodeId {
    let mut parts = |graph: &mut Graph, sort: Sort, count: u32| -> Vec<NodeId> {
        (0..count)
            .map(|_| {
                in_cells(
                    graph,
                    &Var {
                        sort,
                        ..var.clone()
                    },
                    number,
                    cells,
                )
            })
            .collect()
    };
    match var.sort {
        Sort::Array {
            element,
            len: Some(len),
        } => {
            let parts = parts(graph, element.into(), len);
            graph.array(&parts)
        }
        Sort::Bits(width) if width > 64 || !number => {
            let parts = parts(graph, Sort::Bool, width);
            graph.pack(&parts)
        }
        _ => {
            let cell = graph.declare(var.clone());
            cells.push(cell);
            graph.var(cell)
        }
    }
}

fn does_word_arithmetic(graph: &Graph, cone: &[NodeId]) -> bool {
    cone.iter().any(|&id| {
        matches!(
            graph[id].op,
            Op::BitAdd | Op::BitSub | Op::BitMul | Op::BitXor | Op::ToInt
        )
    })
}

/// `cone` holds the nodes of the case that mention its `inputs`.
pub fn break_up(graph: &mut Graph, case: &mut Case, inputs: &[VarId], cone: &[NodeId]) {
    let number = does_word_arithmetic(graph, cone);
    let values: Vec<_> = inputs
        .iter()
        .map(|&var| {
            (
                var,
                in_cells(graph, &graph[var].clone(), number, &mut Vec::new()),
            )
        })
        .collect();
    case.substitute(graph, values);
    case.tests = fine_tests(graph, &case.tests, Mentions::INPUT, number);
}

/// `Exists` as a nest of quantifiers over one new cell each, with each test as far out as it can go.
pub fn nested_exists(graph: &mut Graph, vars: &[NodeId], body: NodeId) -> NodeId {
    let number = does_word_arithmetic(graph, &cone_of(graph, [body], Mentions::BOUND));
    let (mut rewriter, mut cells) = (Rewriter::new(Mentions::BOUND), Vec::new());
    for var in graph.support(vars.iter().copied()) {
        let value = in_cells(graph, &graph[var].clone(), number, &mut cells);
        rewriter.replace(graph.var(var), value);
    }
    let body = rewriter.apply(graph, body);
    let tests = fine_tests(graph, &[body], Mentions::BOUND, number);
    let nest = order::nest(graph, &tests, &cells, Mentions::BOUND);
    let inner = nest
        .loops
        .into_iter()
        .rev()
        .fold(NodeId::TRUE, |inner, (cell, tests)| {
            let (cell, body) = (graph.var(cell), graph.and(tests.into_iter().chain([inner])));
            graph.exists(&[cell], body)
        });
    graph.and(nest.before.into_iter().chain([inner]))
}

/// Formulas with the same conjunction as `tests`.
fn fine_tests(graph: &mut Graph, tests: &[NodeId], unknown: Mentions, number: bool) -> Vec<NodeId> {
    let (mut unpacker, mut fine) = (Unpacker::new(unknown, number), Vec::new());
    for &test in tests {
        let test = unpacker.apply(graph, test);
        distribute(graph, test, NodeId::FALSE, 3, unknown, &mut fine);
    }
    fine
}

/// Rewrites comparisons and counts of whole arrays and sets in terms of their cells.
pub struct Unpacker {
    rewriter: Rewriter,
    bits: Bits,
    /// Whether bit-vectors that fit a word stay whole.
    number: bool,
}

impl Unpacker {
    pub fn new(unknown: Mentions, number: bool) -> Self {
        Self {
            rewriter: Rewriter::new(unknown),
            bits: Bits {
                unknown,
                known: FxHashMap::default(),
            },
            number,
        }
    }

    pub fn apply(&mut self, graph: &mut Graph, root: NodeId) -> NodeId {
        let (bits, number) = (&mut self.bits, self.number);
        self.rewriter.apply_with(graph, root, |graph, id, args| {
            match (&graph[id].op, graph[*args.first()?].sort) {
                (Op::Eq, Sort::Array { len, .. }) => {
                    let same = (0..len?).map(|index| {
                        let (a, b) = (graph.read_at(args[0], index), graph.read_at(args[1], index));
                        if number || graph.width(a) == 0 {
                            graph.eq(a, b)
                        } else {
                            bits.equal(graph, a, b)
                        }
                    });
                    let same: Vec<NodeId> = same.collect();
                    Some(graph.and(same))
                }
                (_, Sort::Bits(width)) if number && width <= 64 => None,
                (Op::Eq, Sort::Bits(_)) => Some(bits.equal(graph, args[0], args[1])),
                (Op::Bit, _) => Some(bits.get(graph, args[0], graph.as_int(args[1])?)),
                (Op::PopCount, Sort::Bits(width)) => {
                    let each: Vec<NodeId> = (0..width)
                        .map(|index| bits.get(graph, args[0], index.into()))
                        .collect();
                    Some(graph.count(each))
                }
                _ => None,
            }
        })
    }
}

/// Adds formulas whose conjunction is `excuse or formula`, looking into `depth` implications.
fn distribute(
    graph: &mut Graph,
    formula: NodeId,
    excuse: NodeId,
    depth: u32,
    unknown: Mentions,
    tests: &mut Vec<NodeId>,
) {
    for test in graph.conjuncts(formula) {
        if depth > 0 && graph.mentions(test, unknown) {
            if let Some([condition, then, otherwise]) = graph.operands(test, &Op::Ite) {
                for (branch, skipped) in [(then, graph.not(condition)), (otherwise, condition)] {
                    let excuse = graph.or([excuse, skipped]);
                    distribute(graph, branch, excuse, depth - 1, unknown, tests);
                }
                continue;
            }
            let (compound, simple): (Vec<NodeId>, Vec<NodeId>) =
                graph.disjuncts(test).into_iter().partition(|&part| {
                    graph.mentions(part, unknown) && graph.conjuncts(part).len() > 1
                });
            if let [only] = compound[..] {
                let excuse = graph.or(simple.into_iter().chain([excuse]));
                distribute(graph, only, excuse, depth - 1, unknown, tests);
                continue;
            }
        }
        for implied in partial_counts(graph, test, unknown)
            .into_iter()
            .chain([test])
        {
            tests.push(graph.or([excuse, implied]));
        }
    }
}

/// If `test` limits a count: the same limit on the first few of the counted formulas, which can
/// fail before the others are known.
fn partial_counts(graph: &mut Graph, test: NodeId, unknown: Mentions) -> Vec<NodeId> {
    const MOST_PARTS: usize = 32;
    let limited = graph
        .operands(test, &Op::Le)
        .or(graph.operands(test, &Op::Eq));
    let Some([count, limit]) = limited.filter(|&[count, limit]| {
        graph[count].op == Op::Count && graph.mentions(count, unknown) && graph.is_literal(limit)
    }) else {
        return Vec::new();
    };
    let counted = graph[count].args.clone();
    let lengths = (2..counted.len()).step_by(counted.len().div_ceil(MOST_PARTS));
    lengths
        .map(|length| {
            let partial = graph.count(counted[..length].iter().copied());
            graph.le(partial, limit)
        })
        .collect()
}

/// Single bits of set expressions, in terms of single bits of their operands.
struct Bits {
    unknown: Mentions,
    known: FxHashMap<(NodeId, i128), NodeId>,
}

impl Bits {
    fn equal(&mut self, graph: &mut Graph, a: NodeId, b: NodeId) -> NodeId {
        let same = (0..graph.width(a).into()).map(|index| {
            let (a, b) = (self.get(graph, a, index), self.get(graph, b, index));
            graph.eq(a, b)
        });
        let same: Vec<NodeId> = same.collect();
        graph.and(same)
    }

    fn get(&mut self, graph: &mut Graph, set: NodeId, index: i128) -> NodeId {
        if !(0..graph.width(set).into()).contains(&index) {
            return NodeId::FALSE;
        }
        if let Some(&bit) = self.known.get(&(set, index)) {
            return bit;
        }
        let node = &graph[set];
        let distance = node.args.get(1).and_then(|&arg| graph.as_int(arg));
        let bit = match (&node.op, &node.args[..], distance) {
            _ if !graph.mentions(set, self.unknown) => graph.bit_at(set, index as u32),
            (Op::Resize(_), &[inner], _) => self.get(graph, inner, index),
            (Op::Shl, &[inner, _], Some(distance)) => self.get(graph, inner, index - distance),
            (Op::Shr, &[inner, _], Some(distance)) => self.get(graph, inner, index + distance),
            (Op::BitNot, &[inner], _) => {
                let bit = self.get(graph, inner, index);
                graph.not(bit)
            }
            (op @ (Op::BitAnd | Op::BitOr), &[a, b], _) => {
                let op = if *op == Op::BitAnd { Op::And } else { Op::Or };
                let bits = [self.get(graph, a, index), self.get(graph, b, index)];
                graph.make(op, &bits)
            }
            (Op::Ite, &[condition, then, otherwise], _) => {
                let (then, otherwise) = (
                    self.get(graph, then, index),
                    self.get(graph, otherwise, index),
                );
                graph.ite(condition, then, otherwise)
            }
            _ => graph.bit_at(set, index as u32),
        };
        self.known.insert((set, index), bit);
        bit
    }
}
