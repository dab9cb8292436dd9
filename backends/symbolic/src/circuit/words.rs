//! Arithmetic on unsigned words, least significant bit first, modulo their width.

use std::collections::VecDeque;

use super::{Circuit, Lit};

/// Bits to be added, by weight.
struct Columns(Vec<VecDeque<Lit>>);

impl Columns {
    fn new(width: usize) -> Self {
        Self(vec![VecDeque::new(); width])
    }

    fn add(&mut self, shift: usize, bits: impl IntoIterator<Item = Lit>) {
        for (place, bit) in (shift..self.0.len()).zip(bits) {
            let column = &mut self.0[place];
            match bit {
                Lit::FALSE => {}
                Lit::TRUE if column.front() == Some(&Lit::TRUE) => {
                    column.pop_front();
                    self.add(place + 1, [Lit::TRUE]);
                }
                Lit::TRUE => column.push_front(bit),
                _ => column.push_back(bit),
            }
        }
    }

    fn subtract(&mut self, shift: usize, bits: &[Lit]) {
        self.add(shift, bits.iter().map(|&bit| !bit));
        self.add(shift, [Lit::TRUE]);
    }

    fn total(mut self, circuit: &mut Circuit) -> Vec<Lit> {
        let width = self.0.len();
        let reduce = |place: usize| {
            while self.0[place].len() > 1 {
                let three = [(); 3].map(|()| self.0[place].pop_front().unwrap_or(Lit::FALSE));
                self.0[place].push_back(circuit.xor(three));
                if place + 1 < width {
                    self.add(place + 1, [circuit.majority(three)]);
                }
            }
            self.0[place].pop_front().unwrap_or(Lit::FALSE)
        };
        (0..width).map(reduce).collect()
    }
}

impl Circuit {
    /// Rows may be shorter than `width`.
    pub(crate) fn sum<'a>(
        &mut self,
        rows: impl IntoIterator<Item = &'a [Lit]>,
        width: usize,
    ) -> Vec<Lit> {
        let mut columns = Columns::new(width);
        rows.into_iter()
            .for_each(|row| columns.add(0, row.iter().copied()));
        columns.total(self)
    }

    pub(crate) fn difference(&mut self, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
        let mut columns = Columns::new(a.len());
        columns.add(0, a.iter().copied());
        columns.subtract(0, b);
        columns.total(self)
    }

    pub(crate) fn product(&mut self, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
        let is_constant = |word: &[Lit]| word.iter().all(|bit| bit.as_bool().is_some());
        let (a, b) = if is_constant(a) { (b, a) } else { (a, b) };
        let mut columns = Columns::new(a.len());
        if is_constant(b) {
            // A run of ones costs one addition and one subtraction.
            let mut carry = false;
            for shift in 0..b.len() {
                if (b[shift] == Lit::TRUE) != carry {
                    carry = b.get(shift + 1) == Some(&Lit::TRUE);
                    if carry {
                        columns.subtract(shift, a)
                    } else {
                        columns.add(shift, a.iter().copied())
                    }
                }
            }
        } else {
            for (shift, &factor) in b.iter().enumerate() {
                columns.add(shift, a.iter().map(|&bit| self.and([bit, factor])));
            }
        }
        columns.total(self)
    }

    /// The quotient, as wide as the dividend, and the remainder, one bit wider than the divisor.
    /// Both are arbitrary if the divisor is 0.
    pub(crate) fn division(&mut self, dividend: &[Lit], divisor: &[Lit]) -> (Vec<Lit>, Vec<Lit>) {
        let divisor = [divisor, &[Lit::FALSE]].concat();
        let mut remainder = vec![Lit::FALSE; divisor.len()];
        let mut quotient = vec![Lit::FALSE; dividend.len()];
        for place in (0..dividend.len()).rev() {
            remainder.pop();
            remainder.insert(0, dividend[place]);
            quotient[place] = self.at_most(&divisor, &remainder);
            let reduced = self.difference(&remainder, &divisor);
            remainder = self.choose(quotient[place], &reduced, &remainder);
        }
        (quotient, remainder)
    }

    pub(crate) fn negative_if(&mut self, condition: Lit, word: &[Lit]) -> Vec<Lit> {
        let flipped: Vec<Lit> = word.iter().map(|&bit| self.xor([bit, condition])).collect();
        self.sum([&flipped[..], &[condition]], word.len())
    }

    pub(crate) fn choose(&mut self, condition: Lit, then: &[Lit], otherwise: &[Lit]) -> Vec<Lit> {
        then.iter()
            .zip(otherwise)
            .map(|(&a, &b)| self.ite(condition, a, b))
            .collect()
    }

    pub(crate) fn at_most(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        a.iter()
            .zip(b)
            .fold(Lit::TRUE, |below, (&x, &y)| self.majority([!x, y, below]))
    }

    pub fn same(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let bits: Vec<Lit> = a.iter().zip(b).map(|(&x, &y)| !self.xor([x, y])).collect();
        self.and(bits)
    }
}
