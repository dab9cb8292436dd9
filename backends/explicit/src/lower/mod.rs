//! Turns IR nodes into words.
//!
//! A formula is 0 or 1. A number is two's complement, in one limb if its interval allows and
//! otherwise in two. A bit-vector has as many limbs as it needs, and no bits beyond its width.

mod arrays;
mod limbs;

use invar_backend::Stop;
use invar_ir::{Graph, Interval, Mentions, NodeId, Op, Sort, VarId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::layout::{Codec, Layout};
use crate::word::{Binary, Counter, Word, Words, low_bits};

/// The least significant first.
pub type Limbs = SmallVec<Word, 2>;

/// The results for some nodes.
#[derive(Default)]
struct Memo {
    scalars: FxHashMap<NodeId, Limbs>,
    cells: FxHashMap<(NodeId, Word), Limbs>,
    chunks: FxHashMap<(NodeId, Codec), Limbs>,
}

pub struct Lowering<'a> {
    pub graph: &'a mut Graph,
    pub words: Words,
    layout: &'a Layout,
    /// The depth of the loop over each input of the current rule.
    depths: FxHashMap<VarId, u32>,
    of_state: Memo,
    /// For the nodes that mention inputs, in the current rule.
    of_inputs: Memo,
}

fn limb_count(sort: Sort, range: Interval) -> usize {
    match sort.element().into() {
        Sort::Bits(width) => width.div_ceil(64) as usize,
        _ if Interval::signed(64).covers(range) => 1,
        _ => 2,
    }
}

impl<'a> Lowering<'a> {
    pub fn new(graph: &'a mut Graph, layout: &'a Layout) -> Self {
        Self {
            graph,
            words: Words::default(),
            layout,
            depths: FxHashMap::default(),
            of_state: Memo::default(),
            of_inputs: Memo::default(),
        }
    }

    /// Starts a rule with loops over these inputs, the outermost first.
    pub fn start_rule(&mut self, inputs: impl IntoIterator<Item = VarId>) {
        self.depths = inputs.into_iter().zip(0..).collect();
        self.of_inputs = Memo::default();
    }

    fn memo(&mut self, id: NodeId) -> &mut Memo {
        if self.graph.mentions(id, Mentions::INPUT) {
            &mut self.of_inputs
        } else {
            &mut self.of_state
        }
    }

    pub fn state_word(&mut self, index: usize) -> Word {
        self.words.state(index, self.layout.used(index))
    }

    /// The last value of the counter that stands for an input or a bound variable.
    pub fn last_count(&self, var: VarId) -> Result<u64, Stop> {
        let var = &self.graph[var];
        let codec = Codec::new(var.sort, var.range)?;
        Ok(if var.sort == Sort::Int {
            (var.range.size() - 1) as u64
        } else {
            low_bits(codec.cell_bits)
        })
    }

    /// A formula, or the low limb of anything else that is not an array.
    pub fn word(&mut self, id: NodeId) -> Result<Word, Stop> {
        Ok(self.scalar(id)?[0])
    }

    fn scalar(&mut self, root: NodeId) -> Result<Limbs, Stop> {
        if !self.memo(root).scalars.contains_key(&root) {
            let done = |id: NodeId| {
                matches!(self.graph[id].sort, Sort::Array { .. })
                    || self.of_state.scalars.contains_key(&id)
                    || self.of_inputs.scalars.contains_key(&id)
            };
            for id in self.graph.cone_until([root], done) {
                let limbs = self.compute(id)?;
                let limbs = self.words.resized(
                    &limbs,
                    limb_count(self.graph[id].sort, self.graph[id].range),
                );
                self.memo(id).scalars.insert(id, limbs);
            }
        }
        Ok(self.memo(root).scalars[&root].clone())
    }

    /// A number in this many limbs, or a formula or bit-vector in its own.
    fn sized(&mut self, id: NodeId, limbs: usize) -> Result<Limbs, Stop> {
        let own = self.scalar(id)?;
        Ok(self.words.resized(&own, limbs))
    }

    /// Both operands in the same number of limbs.
    fn aligned(&mut self, a: NodeId, b: NodeId) -> Result<(Limbs, Limbs), Stop> {
        let limbs = limb_count(
            self.graph[a].sort,
            self.graph[a].range.hull(self.graph[b].range),
        );
        Ok((self.sized(a, limbs)?, self.sized(b, limbs)?))
    }

    fn each_word(&mut self, ids: &[NodeId]) -> Result<Vec<Word>, Stop> {
        ids.iter().map(|&id| self.word(id)).collect()
    }

    fn compute(&mut self, id: NodeId) -> Result<Limbs, Stop> {
        let node = self.graph[id].clone();
        let (args, limbs, width) = (
            &node.args,
            limb_count(node.sort, node.range),
            self.graph.width(id),
        );
        if !node.range.is_bounded() {
            return Err(Stop::Refused("a number has no bounds".into()));
        }
        let formula = |word: Word| SmallVec::from([word]);
        Ok(match node.op {
            Op::Bool(value) => formula(self.words.constant(value.into())),
            Op::Int(value) => self.words.number(value),
            Op::Bits { ref value, .. } => value
                .iter_u64_digits()
                .chain(std::iter::repeat(0))
                .take(limbs)
                .map(|digit| self.words.constant(digit))
                .collect(),
            Op::Var(var) => self.variable(var)?,
            Op::Not => {
                let inner = self.word(args[0])?;
                formula(self.words.not(inner))
            }
            Op::And | Op::Or | Op::Count => {
                let parts = self.each_word(args)?;
                formula(match node.op {
                    Op::And => self.words.all(parts),
                    Op::Or => self.words.any(parts),
                    _ => self.words.count(parts),
                })
            }
            Op::Ite => {
                let (condition, then, otherwise) = (
                    self.word(args[0])?,
                    self.sized(args[1], limbs)?,
                    self.sized(args[2], limbs)?,
                );
                self.words.select_limbs(condition, &then, &otherwise)
            }
            Op::Eq if matches!(self.graph[args[0]].sort, Sort::Array { .. }) => {
                formula(self.equal_arrays(args[0], args[1])?)
            }
            Op::Eq | Op::Le => {
                let (a, b) = self.aligned(args[0], args[1])?;
                formula(if node.op == Op::Eq {
                    self.words.equal_limbs(&a, &b)
                } else {
                    self.words.at_most(&a, &b)
                })
            }
            Op::Add | Op::Mul | Op::BitAdd | Op::BitSub | Op::BitMul => {
                let mut total = self.sized(args[0], limbs)?;
                for &arg in &args[1..] {
                    let next = self.sized(arg, limbs)?;
                    total = match node.op {
                        Op::Add | Op::BitAdd => self.words.add_limbs(&total, &next),
                        Op::BitSub => self.words.subtract_limbs(&total, &next),
                        _ => self.words.multiply_limbs(&total, &next),
                    };
                }
                if width == 0 {
                    total
                } else {
                    self.words.cut(&total, width)
                }
            }
            Op::Div | Op::Rem => self.divide(node.op == Op::Rem, args[0], args[1], limbs)?,
            Op::Min | Op::Max => {
                let (a, b) = self.aligned(args[0], args[1])?;
                if let ([a], [b]) = (&a[..], &b[..]) {
                    return Ok(SmallVec::from([self.words.binary(
                        if node.op == Op::Min {
                            Binary::Min
                        } else {
                            Binary::Max
                        },
                        *a,
                        *b,
                    )]));
                }
                let first = if node.op == Op::Min {
                    self.words.at_most(&a, &b)
                } else {
                    self.words.at_most(&b, &a)
                };
                self.words.select_limbs(first, &a, &b)
            }
            Op::Wrap(bits) => {
                let mut number = self.sized(args[0], limbs)?;
                let spare = u64::from(64 * limbs as u32 - bits);
                let raised = self
                    .words
                    .with_constant(Binary::Shl, number[limbs - 1], spare);
                number[limbs - 1] = self.words.with_constant(Binary::SignedShr, raised, spare);
                number
            }
            Op::ToBits(_) => {
                let number = self.sized(args[0], limbs)?;
                self.words.cut(&number, width)
            }
            Op::ToInt | Op::Resize(_) => {
                let mut bits = self.scalar(args[0])?;
                bits.resize(limbs, Word::ZERO);
                if width == 0 {
                    bits
                } else {
                    self.words.cut(&bits, width)
                }
            }
            Op::Pack => self
                .each_word(args)?
                .chunks(64)
                .map(|bits| self.words.union(bits.iter().copied().zip(0..), 0))
                .collect(),
            Op::Bit => formula(self.bit(args[0], args[1])?),
            Op::PopCount => {
                let counts: Limbs = self
                    .scalar(args[0])?
                    .into_iter()
                    .map(|limb| self.words.pop_count(limb))
                    .collect();
                SmallVec::from([self.words.sum(counts)])
            }
            Op::BitNot => (0..)
                .zip(self.scalar(args[0])?)
                .map(|(at, limb)| {
                    self.words
                        .with_constant(Binary::Xor, limb, low_bits(width - 64 * at))
                })
                .collect(),
            Op::BitAnd | Op::BitOr | Op::BitXor => {
                let op = match node.op {
                    Op::BitAnd => Binary::And,
                    Op::BitOr => Binary::Or,
                    _ => Binary::Xor,
                };
                let (a, b) = self.aligned(args[0], args[1])?;
                a.into_iter()
                    .zip(b)
                    .map(|(a, b)| self.words.binary(op, a, b))
                    .collect()
            }
            Op::Shl | Op::Shr => {
                let (bits, (whole, part)) = (self.scalar(args[0])?, self.distance(args[1], width)?);
                let moved = self
                    .words
                    .shift_limbs(&bits, node.op == Op::Shl, whole, part);
                self.words.cut(&moved, width)
            }
            Op::Read => {
                let index = self.word(args[1])?;
                self.cell(args[0], index)?
            }
            Op::Exists => {
                let mut body = self.word(args[args.len() - 1])?;
                for var in self.graph.support(args[..args.len() - 1].iter().copied()) {
                    let last = self.last_count(var)?;
                    body = self.words.exists(Counter::Bound(var.0), last, body);
                }
                formula(body)
            }
            Op::Next(_)
            | Op::Taken(_)
            | Op::Array
            | Op::Write
            | Op::After
            | Op::Until
            | Op::Before
            | Op::Since => {
                return Err(Stop::Failed(format!(
                    "{:?} stands where it has no meaning",
                    node.op
                )));
            }
        })
    }

    fn variable(&mut self, var: VarId) -> Result<Limbs, Stop> {
        let id = self.graph.var(var);
        let counter = match self.depths.get(&var) {
            Some(&depth) => Counter::Input(depth),
            None if self.graph.mentions(id, Mentions::BOUND) => Counter::Bound(var.0),
            None => return self.stored_cell(var, Word::ZERO),
        };
        let last = self.last_count(var)?;
        let count = self.words.counter(counter, last);
        self.decoded(var, SmallVec::from([count]))
    }

    /// A position in a bit-vector, as whole limbs and the bits left over. The limbs are beyond the
    /// vector if the number is negative or far too large.
    fn distance(&mut self, number: NodeId, width: u32) -> Result<(Word, Word), Stop> {
        let range = self.graph[number].range;
        let number = if limb_count(Sort::Int, range) == 1 {
            number
        } else {
            self.graph.clamp(number, Interval::new(-1, width.into()))
        };
        let bits = self.word(number)?;
        if Interval::new(0, 63).covers(range) {
            return Ok((Word::ZERO, bits));
        }
        Ok((self.words.field(bits, 6, 58), self.words.masked(bits, 63)))
    }

    fn bit(&mut self, vector: NodeId, index: NodeId) -> Result<Word, Stop> {
        let (limbs, (whole, part)) = (
            self.scalar(vector)?,
            self.distance(index, self.graph.width(vector))?,
        );
        let limb = self.words.pick(whole, &limbs);
        let moved = self.words.binary(Binary::Shr, limb, part);
        let bit = self.words.masked(moved, 1);
        if Interval::new(0, 64 * limbs.len() as i128 - 1).covers(self.graph[index].range) {
            return Ok(bit);
        }
        let inside = self
            .words
            .with_constant(Binary::Below, whole, limbs.len() as u64);
        Ok(self.words.all([inside, bit]))
    }

    /// The quotient or the remainder, by way of the operands' magnitudes.
    fn divide(
        &mut self,
        remainder: bool,
        a: NodeId,
        b: NodeId,
        limbs: usize,
    ) -> Result<Limbs, Stop> {
        let mut signed = [(Word::ZERO, Word::ZERO); 2];
        for (id, (negative, magnitude)) in [a, b].into_iter().zip(&mut signed) {
            let range = self.graph[id].range;
            if range.lo.unsigned_abs().max(range.hi.unsigned_abs()) > u64::MAX.into() {
                return Err(Stop::Refused(
                    "it divides numbers of more than 64 bits".into(),
                ));
            }
            let number = self.scalar(id)?;
            if range.lo < 0 {
                *negative = self
                    .words
                    .with_constant(Binary::Lt, number[number.len() - 1], 0);
            }
            let negated = self.words.binary(Binary::Sub, Word::ZERO, number[0]);
            let absolute = self.words.select(*negative, negated, number[0]);
            let largest = range.lo.unsigned_abs().max(range.hi.unsigned_abs());
            *magnitude = self
                .words
                .masked(absolute, low_bits(largest.max(1).bit_width()));
        }
        let [(a_negative, a), (b_negative, b)] = signed;
        let words = &mut self.words;
        let quotient = words.binary(Binary::Div, a, b);
        let (negative, magnitude) = if remainder {
            let whole = words.binary(Binary::Mul, quotient, b);
            (a_negative, words.binary(Binary::Sub, a, whole))
        } else {
            let by_zero = words.with_constant(Binary::Eq, b, 0);
            (
                words.binary(Binary::Xor, a_negative, b_negative),
                words.select(by_zero, Word::ZERO, quotient),
            )
        };
        let magnitude = &[magnitude, Word::ZERO][..limbs];
        let negated = words.subtract_limbs(&[Word::ZERO; 2][..limbs], magnitude);
        Ok(words.select_limbs(negative, &negated, magnitude))
    }
}
