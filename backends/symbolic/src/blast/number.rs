//! A bounded integer as literals. It has one shape of its own, and is viewed in the others on demand.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use invar_ir::Interval;

use crate::circuit::{Circuit, Lit, Totalizer};

/// A tally is compared with a bound in binary if its totalizer would have about this many gates.
const LARGEST_TOTALIZER: u128 = 1 << 14;
/// A tally with more values is not turned into cases for arithmetic.
const SMALL_TALLY: u128 = 32;

pub(super) enum Shape {
    /// The values that it can have, ascending, each with its condition. Exactly one holds.
    Cases(Vec<(i128, Lit)>),
    /// Two's complement.
    Binary(Vec<Lit>),
    /// The low end of the range, plus how many of the literals hold.
    Tally(RefCell<Totalizer>),
}

pub(super) struct Number {
    pub range: Interval,
    pub shape: Shape,
    /// Whether its cases are made from its ladder, rather than the other way round.
    pub is_ordered: bool,
    /// For each case: whether the number is that value or more.
    ladder: OnceCell<Vec<Lit>>,
    binary: OnceCell<Vec<Lit>>,
}

/// The bits that two's complement needs for a range.
pub(crate) fn signed_width(range: Interval) -> usize {
    let magnitude = |end: i128| if end < 0 { !end } else { end };
    (129 - (magnitude(range.lo) | magnitude(range.hi)).leading_zeros()) as usize
}

pub(super) fn constant_bits(value: i128, width: usize) -> Vec<Lit> {
    (0..width)
        .map(|place| Lit::from(value >> place.min(127) & 1 == 1))
        .collect()
}

fn sign_extended(bits: &[Lit], width: usize) -> Vec<Lit> {
    (0..width)
        .map(|place| bits[place.min(bits.len() - 1)])
        .collect()
}

fn read_signed(bits: &[Lit], mut holds: impl FnMut(Lit) -> bool) -> i128 {
    (0..)
        .zip(bits)
        .fold(0, |value, (place, &bit)| match holds(bit) {
            true if place + 1 == bits.len() => value | -1 << place,
            true => value | 1 << place,
            false => value,
        })
}

impl Number {
    fn new(range: Interval, shape: Shape) -> Rc<Self> {
        Rc::new(Self {
            range,
            shape,
            is_ordered: false,
            ladder: OnceCell::new(),
            binary: OnceCell::new(),
        })
    }

    pub fn constant(value: i128) -> Rc<Self> {
        Self::new(
            Interval::point(value),
            Shape::Cases(vec![(value, Lit::TRUE)]),
        )
    }

    pub fn from_cases(mut cases: Vec<(i128, Lit)>) -> Rc<Self> {
        let fallback = cases[0].0;
        cases.retain(|case| case.1 != Lit::FALSE);
        match (cases.iter().find(|case| case.1 == Lit::TRUE), &cases[..]) {
            (Some(&(value, _)), _) | (_, &[(value, _)]) => Self::constant(value),
            (_, []) => Self::constant(fallback),
            (_, &[(lo, _), (hi, high)]) => Self::new(
                Interval::new(lo, hi),
                Shape::Cases(vec![(lo, !high), (hi, high)]),
            ),
            (_, &[(lo, _), .., (hi, _)]) => Self::new(Interval::new(lo, hi), Shape::Cases(cases)),
        }
    }

    /// `rungs[i]` says that the number exceeds `lo + i`, and implies the rungs before it.
    pub fn from_ladder(circuit: &mut Circuit, lo: i128, rungs: &[Lit]) -> Rc<Self> {
        let sure = rungs
            .iter()
            .rposition(|&rung| rung == Lit::TRUE)
            .map_or(0, |at| at + 1);
        let (lo, rungs) = (lo + sure as i128, &rungs[sure..]);
        let rungs = rungs
            .split(|&rung| rung == Lit::FALSE)
            .next()
            .unwrap_or(rungs);
        let ladder = [&[Lit::TRUE], rungs, &[Lit::FALSE]].concat();
        let cases = (lo..)
            .zip(ladder.windows(2))
            .map(|(value, pair)| (value, circuit.and([pair[0], !pair[1]])))
            .collect();
        Self::with_ladder(cases, ladder.into(), true)
    }

    fn with_ladder(
        cases: Vec<(i128, Lit)>,
        ladder: OnceCell<Vec<Lit>>,
        is_ordered: bool,
    ) -> Rc<Self> {
        Rc::new(Self {
            range: Interval::new(cases[0].0, cases[cases.len() - 1].0),
            shape: Shape::Cases(cases),
            is_ordered,
            ladder,
            binary: OnceCell::new(),
        })
    }

    /// `bits` is two's complement, of any width, of a number within `range`.
    pub fn from_bits(bits: &[Lit], range: Interval) -> Rc<Self> {
        let width = signed_width(range);
        let mut bits = sign_extended(bits, width);
        if range.lo >= 0 || range.hi < 0 {
            bits[width - 1] = Lit::from(range.hi < 0);
        }
        match bits.iter().all(|bit| bit.as_bool().is_some()) {
            true => {
                Self::constant(read_signed(&bits, |bit| bit == Lit::TRUE).clamp(range.lo, range.hi))
            }
            false => Self::new(range, Shape::Binary(bits)),
        }
    }

    pub fn from_tally(base: i128, mut lits: Vec<Lit>) -> Rc<Self> {
        let lo = base + lits.iter().filter(|&&lit| lit == Lit::TRUE).count() as i128;
        lits.retain(|lit| lit.as_bool().is_none());
        match lits[..] {
            [] => Self::constant(lo),
            [only] => Self::from_cases(vec![(lo, !only), (lo + 1, only)]),
            _ => Self::new(
                Interval::new(lo, lo + lits.len() as i128),
                Shape::Tally(Totalizer::new(lits).into()),
            ),
        }
    }

    pub fn as_constant(&self) -> Option<i128> {
        (self.range.lo == self.range.hi).then_some(self.range.lo)
    }

    /// The literals that it counts above the low end of its range, if that is its nature.
    pub fn as_tally(&self) -> Option<Vec<Lit>> {
        match &self.shape {
            Shape::Tally(totalizer) => Some(totalizer.borrow().lits.clone()),
            Shape::Cases(cases) if self.range.size() <= 2 => {
                Some(cases[1..].iter().map(|case| case.1).collect())
            }
            _ => None,
        }
    }

    /// How many values it can have.
    pub fn count(&self) -> u128 {
        if let Shape::Cases(cases) = &self.shape {
            cases.len() as u128
        } else {
            self.range.size()
        }
    }

    /// Whether its cases and its ladder come cheaply.
    pub fn is_unary(&self) -> bool {
        match self.shape {
            Shape::Cases(_) => true,
            Shape::Binary(_) => false,
            Shape::Tally(_) => self.count() <= SMALL_TALLY,
        }
    }

    pub fn cases(&self, circuit: &mut Circuit) -> Vec<(i128, Lit)> {
        self.cases_within(circuit, self.range)
    }

    pub fn cases_within(&self, circuit: &mut Circuit, range: Interval) -> Vec<(i128, Lit)> {
        match (&self.shape, self.range.intersection(range)) {
            (_, None) => Vec::new(),
            (Shape::Cases(cases), _) => cases
                .iter()
                .copied()
                .filter(|case| range.contains(case.0))
                .collect(),
            (_, Some(common)) => (common.lo..=common.hi)
                .map(|value| (value, self.equals(circuit, value)))
                .collect(),
        }
    }

    /// The low `width` bits of its two's complement.
    pub fn bits(&self, circuit: &mut Circuit, width: usize) -> Vec<Lit> {
        let own = signed_width(self.range);
        let bits = match &self.shape {
            Shape::Binary(bits) => bits,
            Shape::Cases(cases) => self.binary.get_or_init(|| {
                let place = |place: usize| {
                    let having = |bit: i128| {
                        cases
                            .iter()
                            .filter(move |case| case.0 >> place & 1 == bit)
                            .map(|case| case.1)
                    };
                    let (one, zero) = (circuit.or(having(1)), circuit.or(having(0)));
                    circuit.twin(!zero, one)
                };
                (0..own).map(place).collect()
            }),
            Shape::Tally(totalizer) => self.binary.get_or_init(|| {
                let base = constant_bits(self.range.lo, own);
                circuit.sum(totalizer.borrow().lits.chunks(1).chain([&base[..]]), own)
            }),
        };
        sign_extended(bits, width)
    }

    fn is_near_an_end(&self, value: i128) -> bool {
        let distance = value
            .abs_diff(self.range.lo)
            .min(value.abs_diff(self.range.hi));
        distance <= 4 || distance * self.range.size() <= LARGEST_TOTALIZER
    }

    pub fn equals(&self, circuit: &mut Circuit, value: i128) -> Lit {
        match &self.shape {
            _ if !self.range.contains(value) => Lit::FALSE,
            Shape::Cases(cases) => cases
                .binary_search_by_key(&value, |case| case.0)
                .map_or(Lit::FALSE, |at| cases[at].1),
            Shape::Tally(_) if self.is_near_an_end(value) => {
                let bounds = [
                    self.at_least(circuit, value),
                    !self.at_least(circuit, value + 1),
                ];
                circuit.and(bounds)
            }
            _ => {
                let bits = self.bits(circuit, signed_width(self.range));
                let wanted = constant_bits(value, bits.len());
                // Tests for different values share the tests of their digits.
                let digits: Vec<Lit> = bits
                    .chunks(4)
                    .zip(wanted.chunks(4))
                    .map(|(a, b)| circuit.same(a, b))
                    .collect();
                circuit.and(digits)
            }
        }
    }

    pub fn at_least(&self, circuit: &mut Circuit, value: i128) -> Lit {
        match &self.shape {
            _ if value <= self.range.lo || value > self.range.hi => {
                Lit::from(value <= self.range.lo)
            }
            Shape::Cases(cases) => {
                let ladder = self.ladder.get_or_init(|| ladder_of(circuit, cases));
                ladder[cases.partition_point(|case| case.0 < value)]
            }
            Shape::Tally(totalizer) if self.is_near_an_end(value) => totalizer
                .borrow_mut()
                .at_least(circuit, (value - self.range.lo) as usize),
            _ => Self::constant(value).at_most_in_binary(circuit, self),
        }
    }

    pub fn at_most_in_binary(&self, circuit: &mut Circuit, other: &Number) -> Lit {
        let width = signed_width(self.range.hull(other.range));
        let [a, b] = [self, other].map(|number| {
            let mut bits = number.bits(circuit, width);
            bits[width - 1] = !bits[width - 1];
            bits
        });
        circuit.at_most(&a, &b)
    }

    /// The number plus `offset`, with the same literals; `None` in binary.
    pub fn shifted(&self, offset: i128) -> Option<Rc<Self>> {
        match &self.shape {
            Shape::Binary(_) => None,
            Shape::Tally(totalizer) => Some(Self::from_tally(
                self.range.lo + offset,
                totalizer.borrow().lits.clone(),
            )),
            Shape::Cases(cases) => {
                let moved = cases.iter().map(|&(value, lit)| (value + offset, lit));
                Some(Self::with_ladder(
                    moved.collect(),
                    self.ladder.clone(),
                    self.is_ordered,
                ))
            }
        }
    }

    /// The number's negative, with the same literals; `None` unless it has cases.
    pub fn negated(&self, circuit: &mut Circuit) -> Option<Rc<Self>> {
        let Shape::Cases(cases) = &self.shape else {
            return None;
        };
        let ladder = cases
            .iter()
            .rev()
            .map(|case| !self.at_least(circuit, case.0 + 1));
        let ladder: Vec<Lit> = ladder.collect();
        let mirrored = cases.iter().rev().map(|&(value, lit)| (-value, lit));
        Some(Self::with_ladder(
            mirrored.collect(),
            ladder.into(),
            self.is_ordered,
        ))
    }

    pub fn decode(&self, holds: &mut dyn FnMut(Lit) -> bool) -> i128 {
        let lo = self.range.lo;
        match &self.shape {
            Shape::Cases(cases) => match self.ladder.get() {
                Some(ladder) => cases[ladder[1..].partition_point(|&rung| holds(rung))].0,
                None => cases
                    .iter()
                    .find(|case| holds(case.1))
                    .map_or(lo, |case| case.0),
            },
            Shape::Binary(bits) => read_signed(bits, holds),
            Shape::Tally(totalizer) => {
                lo + totalizer
                    .borrow()
                    .lits
                    .iter()
                    .filter(|&&lit| holds(lit))
                    .count() as i128
            }
        }
    }
}

/// A rung holds if no lower case does, and fails if no other case does.
fn ladder_of(circuit: &mut Circuit, cases: &[(i128, Lit)]) -> Vec<Lit> {
    let mut ladder = vec![Lit::FALSE; cases.len()];
    let mut above = Lit::FALSE;
    for at in (1..cases.len()).rev() {
        above = circuit.or([cases[at].1, above]);
        ladder[at] = above;
    }
    let mut below = Lit::FALSE;
    for (rung, case) in ladder.iter_mut().zip(cases) {
        *rung = circuit.twin(!below, *rung);
        below = circuit.or([case.1, below]);
    }
    ladder
}
