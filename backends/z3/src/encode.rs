//! Translates IR nodes to Z3 terms, word for word.

use std::collections::HashMap;

use invar_backend::Stop;
use invar_ir::{Element, Graph, Interval, Node, NodeId, Op, Role, Sort, VarId};
use z3::FuncDecl;
use z3::ast::{Array, Ast, BV, Bool, Dynamic, atmost, exists_const};

use crate::number::{Arithmetic, Number, bit, resized, word_literal};
use crate::term::{Shape, Term, all, z3_sort};

/// Z3 converts integers to words slowly, so a number with no more values than this picks its word.
const FEW_VALUES: u128 = 256;

pub struct Encoder {
    pub arithmetic: Arithmetic,
    /// Whether to use Z3's own cardinality constraints, which are not standard SMT-LIB.
    cardinalities: bool,
    terms: HashMap<NodeId, Term>,
    unknowns: HashMap<VarId, Unknown>,
    /// What keeps the unknowns that were met since it was last taken in their ranges.
    pub domain: Vec<Bool>,
    /// The integer unknowns that lack a bound.
    pub unbounded: Vec<Number>,
}

struct Unknown {
    term: Term,
    /// What a quantifier binds, and the conditions that it puts on them.
    constants: Vec<Dynamic>,
    domain: Vec<Bool>,
}

impl Encoder {
    pub fn new(arithmetic: Arithmetic, cardinalities: bool) -> Self {
        let (terms, unknowns) = Default::default();
        Self {
            arithmetic,
            cardinalities,
            terms,
            unknowns,
            domain: Vec::new(),
            unbounded: Vec::new(),
        }
    }

    pub fn term(
        &mut self,
        graph: &Graph,
        root: NodeId,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Term, Stop> {
        for id in graph.cone_until([root], |id| self.terms.contains_key(&id)) {
            if cancelled() {
                return Err(Stop::Cancelled);
            }
            let node = &graph[id];
            if self.arithmetic == Arithmetic::Words && !node.range.is_bounded() {
                return Err(Stop::Refused(
                    "a number without bounds does not fit a bit-vector".into(),
                ));
            }
            let term = match node.op {
                Op::Var(var) => self.unknown(graph, var),
                _ => self.translate(graph, node)?,
            };
            self.terms.insert(id, term);
        }
        Ok(self.terms[&root].clone())
    }

    /// Lets `formula` stand for a node that has not been met.
    pub fn stand_in(&mut self, node: NodeId, formula: Bool) {
        self.terms.insert(node, Term::Bool(formula));
    }

    /// The variable's term, if it has been met.
    pub fn known(&self, var: VarId) -> Option<&Term> {
        self.unknowns.get(&var).map(|unknown| &unknown.term)
    }

    /// Makes a variable that has not been met stand for `term`.
    pub fn alias(&mut self, var: VarId, term: Term) {
        self.unknowns.insert(
            var,
            Unknown {
                term,
                constants: Vec::new(),
                domain: Vec::new(),
            },
        );
    }

    fn unknown(&mut self, graph: &Graph, id: VarId) -> Term {
        if let Some(term) = self.known(id) {
            return term.clone();
        }
        let var = &graph[id];
        let name: String = var
            .name
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
            .collect();
        let name = format!("v{}.{name}", id.0);
        let (mut constants, mut domain) = (Vec::new(), Vec::new());
        let mut scalar = |name: String| {
            let term = match var.sort.element() {
                Element::Bool => Term::Bool(Bool::new_const(name)),
                Element::Bits(width) => Term::Bits(BV::new_const(name, width)),
                Element::Int => {
                    let (number, in_range) = self.arithmetic.unknown(name, var.range);
                    domain
                        .extend(Some(in_range).filter(|in_range| in_range.as_bool() != Some(true)));
                    if !var.range.is_bounded() && var.role != Role::Bound {
                        self.unbounded.push(number.clone());
                    }
                    Term::Number(number)
                }
            };
            constants.push(match &term {
                Term::Bits(bits) | Term::Number(Number::Word { bits, .. }) => {
                    Dynamic::from_ast(bits)
                }
                Term::Number(Number::Integer(value)) => Dynamic::from_ast(value),
                _ => Dynamic::from_ast(term.formula()),
            });
            term
        };
        let term = match var.sort {
            Sort::Array { len: Some(len), .. } => Term::Cells(
                (0..len)
                    .map(|cell| scalar(format!("{name}.{cell}")))
                    .collect(),
            ),
            Sort::Array { element, len: None } if var.role == Role::Bound => {
                let array = Array::new_const(name, &z3::Sort::int(), &z3_sort(element));
                constants.push(Dynamic::from_ast(&array));
                Shape::Bound(array, var.range).into()
            }
            Sort::Array { element, len: None } => Shape::Free(
                FuncDecl::new(name, &[&z3::Sort::int()], &z3_sort(element)),
                var.range,
            )
            .into(),
            _ => scalar(name),
        };
        self.domain.extend(domain.iter().cloned());
        self.unknowns.insert(
            id,
            Unknown {
                term: term.clone(),
                constants,
                domain,
            },
        );
        term
    }

    /// The node's operands have their terms.
    fn translate(&self, graph: &Graph, node: &Node) -> Result<Term, Stop> {
        let arg = |i: usize| &self.terms[&node.args[i]];
        let number = |i: usize| arg(i).number();
        let bits = |i: usize| arg(i).bits();
        let range = |i: usize| graph[node.args[i]].range;
        let result = |number: Number| Term::Number(number.narrowed(node.range));
        let literal = |value: i128| self.arithmetic.literal(value);
        let unless_dividing_by_zero =
            |fallback: &Number, quotient: Number| match range(1).contains(0) {
                true => result(Number::ite(
                    &number(1).equals(&literal(0)),
                    fallback,
                    &quotient,
                )),
                false => result(quotient),
            };
        Ok(match &node.op {
            Op::Bool(value) => Term::Bool(Bool::from_bool(*value)),
            Op::Int(value) => Term::Number(literal(*value)),
            Op::Bits { width, value } => Term::Bits(word_literal(value, *width)),
            Op::Not => Term::Bool(arg(0).formula().not()),
            Op::And => Term::Bool(Bool::and(&self.formulas(node))),
            Op::Or => Term::Bool(Bool::or(&self.formulas(node))),
            Op::Ite => Term::ite(arg(0).formula(), arg(1), arg(2)),
            Op::Eq => Term::Bool(match self.counted(graph, node) {
                Some((formulas, count @ 1..)) => {
                    atmost(&formulas, count) & !atmost(&formulas, count - 1)
                }
                _ => arg(0).equals(arg(1)),
            }),
            Op::Le => Term::Bool(match self.counted(graph, node) {
                Some((formulas, most)) => atmost(&formulas, most),
                None => number(0).le(number(1)),
            }),
            Op::Add => result(
                (1..node.args.len())
                    .fold(number(0).clone(), |sum, i| sum.add(number(i), node.range)),
            ),
            Op::Mul => result(number(0).mul(number(1), node.range)),
            Op::Div => {
                unless_dividing_by_zero(&literal(0), number(0).div(number(1), range(0).lo < 0))
            }
            Op::Rem => {
                unless_dividing_by_zero(number(0), number(0).rem(number(1), range(0).lo < 0))
            }
            Op::Min => result(number(0).min(number(1))),
            Op::Max => result(number(0).max(number(1))),
            Op::Count => result(self.arithmetic.count(&self.formulas(node))),
            Op::PopCount => result(self.arithmetic.count(&bits_of(bits(0)))),
            Op::Wrap(0) => Term::Number(literal(0)),
            Op::Wrap(width) => result(number(0).wrapped(*width)),
            Op::ToBits(width)
                if self.arithmetic == Arithmetic::Integers && range(0).size() <= FEW_VALUES =>
            {
                let offsets = Interval::new(0, range(0).hi - range(0).lo);
                let offset = number(0).add(&literal(-range(0).lo), offsets);
                Term::chosen(&offset, offsets, &|offset| {
                    Term::Bits(word_literal(&(range(0).lo + i128::from(offset)), *width))
                })
            }
            Op::ToBits(width) => Term::Bits(number(0).to_bits(*width)),
            Op::ToInt => result(self.arithmetic.of_bits(bits(0))),
            Op::Resize(width) => Term::Bits(resized(bits(0), false, *width)),
            Op::Pack => Term::Bits(packed(&self.formulas(node))),
            Op::Bit => self.at_position(
                number(1),
                range(1),
                bits(0),
                Term::Bool(Bool::from_bool(false)),
                |inside| Term::chosen(number(1), inside, &|index| Term::Bool(bit(bits(0), index))),
            ),
            Op::BitNot => Term::Bits(bits(0).bvnot()),
            Op::BitAnd => Term::Bits(bits(0).bvand(bits(1))),
            Op::BitOr => Term::Bits(bits(0).bvor(bits(1))),
            Op::BitXor => Term::Bits(bits(0).bvxor(bits(1))),
            Op::BitAdd => Term::Bits(bits(0).bvadd(bits(1))),
            Op::BitSub => Term::Bits(bits(0).bvsub(bits(1))),
            Op::BitMul => Term::Bits(bits(0).bvmul(bits(1))),
            Op::Shl | Op::Shr => {
                let width = bits(0).get_size();
                let shifted = |by: BV| {
                    Term::Bits(if node.op == Op::Shl {
                        bits(0).bvshl(by)
                    } else {
                        bits(0).bvlshr(by)
                    })
                };
                self.at_position(
                    number(1),
                    range(1),
                    bits(0),
                    Term::Bits(BV::from_u64(0, width)),
                    |inside| match self.arithmetic {
                        Arithmetic::Words if inside.lo != inside.hi => {
                            shifted(number(1).narrowed(inside).to_bits(width))
                        }
                        _ => Term::chosen(number(1), inside, &|by| {
                            shifted(BV::from_u64(by.into(), width))
                        }),
                    },
                )
            }
            Op::Array => Term::Cells((0..node.args.len()).map(|i| arg(i).clone()).collect()),
            Op::Read => match arg(0) {
                Term::Cells(cells) => {
                    Term::chosen(number(1), range(1), &|index| cells[index as usize].clone())
                }
                function => function.function().at(&number(1).to_integer()),
            },
            Op::Write => match arg(0) {
                Term::Cells(cells) => {
                    let written = |(index, old): (i128, &Term)| match range(1) {
                        range if !range.contains(index) => old.clone(),
                        range if range.lo == range.hi => arg(2).clone(),
                        _ => Term::ite(&number(1).equals(&literal(index)), arg(2), old),
                    };
                    Term::Cells((0..).zip(cells.iter()).map(written).collect())
                }
                base => Shape::Write {
                    base: base.clone(),
                    index: number(1).to_integer(),
                    value: arg(2).clone(),
                }
                .into(),
            },
            Op::Exists => Term::Bool(self.quantified(graph, node)),
            op @ (Op::Var(_)
            | Op::Next(_)
            | Op::Taken(_)
            | Op::After
            | Op::Until
            | Op::Before
            | Op::Since) => {
                return Err(Stop::Failed(format!("{op:?} reached the solver")));
            }
        })
    }

    fn formulas(&self, node: &Node) -> Vec<Bool> {
        node.args
            .iter()
            .map(|arg| self.terms[arg].formula().clone())
            .collect()
    }

    /// For a comparison of a count with a constant: what is counted, and the constant.
    fn counted(&self, graph: &Graph, comparison: &Node) -> Option<(Vec<Bool>, u32)> {
        let bound = u32::try_from(graph.as_int(comparison.args[1])?)
            .ok()
            .filter(|_| self.cardinalities)?;
        let count = &graph[comparison.args[0]];
        match count.op {
            Op::Count => Some((self.formulas(count), bound)),
            Op::PopCount => Some((bits_of(self.terms[&count.args[0]].bits()), bound)),
            _ => None,
        }
    }

    /// `inside` where `position`, whose interval is `range`, is that of a bit of `word`; else `outside`.
    fn at_position(
        &self,
        position: &Number,
        range: Interval,
        word: &BV,
        outside: Term,
        inside: impl FnOnce(Interval) -> Term,
    ) -> Term {
        match range.intersection(Interval::new(0, i128::from(word.get_size()) - 1)) {
            None => outside,
            Some(common) if common == range => inside(common),
            Some(common) => {
                let within = self.arithmetic.literal(common.lo).le(position)
                    & position.le(&self.arithmetic.literal(common.hi));
                Term::ite(&within, &inside(common), &outside)
            }
        }
    }

    fn quantified(&self, graph: &Graph, node: &Node) -> Bool {
        let (vars, body) = node.args.split_at(node.args.len() - 1);
        let unknowns = graph
            .support(vars.iter().copied())
            .into_iter()
            .map(|var| &self.unknowns[&var]);
        let constants: Vec<&dyn Ast> = unknowns
            .clone()
            .flat_map(|unknown| &unknown.constants)
            .map(|constant| constant as _)
            .collect();
        let parts: Vec<Bool> = unknowns
            .flat_map(|unknown| &unknown.domain)
            .chain([self.terms[&body[0]].formula()])
            .cloned()
            .collect();
        exists_const(&constants, &[], &all(&parts))
    }
}

fn bits_of(word: &BV) -> Vec<Bool> {
    (0..word.get_size()).map(|index| bit(word, index)).collect()
}

fn packed(bits: &[Bool]) -> BV {
    if let [only] = bits {
        return only.ite(&BV::from_u64(1, 1), &BV::from_u64(0, 1));
    }
    let (low, high) = bits.split_at(bits.len() / 2);
    packed(high).concat(packed(low))
}
