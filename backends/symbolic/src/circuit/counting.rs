//! Cardinality, by a totalizer (Bailleux and Boufkhad) whose outputs are built only when asked for.

use rustc_hash::FxHashMap;

use super::{Circuit, Lit};

/// Up to this many literals, "at least two" lists the pairs.
const PAIRWISE: usize = 6;

/// Counts literals in unary.
pub(crate) struct Totalizer {
    pub lits: Vec<Lit>,
    /// For a stretch of the literals and a number: whether that many of them hold.
    outputs: FxHashMap<(usize, usize, usize), Lit>,
}

impl Totalizer {
    pub fn new(lits: Vec<Lit>) -> Self {
        Self {
            lits,
            outputs: FxHashMap::default(),
        }
    }

    pub fn at_least(&mut self, circuit: &mut Circuit, count: usize) -> Lit {
        self.stretch(circuit, 0, self.lits.len(), count)
    }

    fn stretch(&mut self, circuit: &mut Circuit, start: usize, len: usize, count: usize) -> Lit {
        if count == 0 || count > len {
            return (count == 0).into();
        }
        if let Some(&output) = self.outputs.get(&(start, len, count)) {
            return output;
        }
        let lits = &self.lits[start..start + len];
        let output = match count {
            _ if count == len => circuit.and(lits.iter().copied()),
            1 if len <= PAIRWISE => circuit.or(lits.iter().copied()),
            2 if len <= PAIRWISE => circuit.some_pair(lits),
            _ => self.merge(circuit, start, len, count),
        };
        self.outputs.insert((start, len, count), output);
        output
    }

    fn merge(&mut self, circuit: &mut Circuit, start: usize, len: usize, count: usize) -> Lit {
        // Splitting at a power of two lets a list that grows keep its gates.
        let left_len = len.next_power_of_two() / 2;
        let (right_start, right_len) = (start + left_len, len - left_len);
        let (mut ways, mut needs) = (Vec::new(), Vec::new());
        for on_left in count.saturating_sub(right_len)..=count.min(left_len + 1) {
            let left = self.stretch(circuit, start, left_len, on_left);
            let rest = self.stretch(circuit, right_start, right_len, count - on_left);
            let more = self.stretch(circuit, right_start, right_len, count - on_left + 1);
            ways.push(circuit.and([left, rest]));
            needs.push(circuit.or([left, more]));
        }
        let (if_true, if_false) = (circuit.and(needs), circuit.or(ways));
        if count == 1 {
            if_false
        } else {
            circuit.twin(if_true, if_false)
        }
    }
}

impl Circuit {
    /// Whether two of the literals hold, with a gate for each pair.
    pub(crate) fn some_pair(&mut self, lits: &[Lit]) -> Lit {
        let pairs = (0..lits.len())
            .flat_map(|second| (0..second).map(move |first| [lits[first], lits[second]]));
        let both: Vec<Lit> = pairs.map(|pair| self.and(pair)).collect();
        self.or(both)
    }
}
