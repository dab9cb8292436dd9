//! A circuit as a straight list of conjunctions, run on a block of states at a time.

use std::array::from_fn;

use invar_symbolic::{Circuit, Gate, Lit};
use rustc_hash::FxHashMap;

const WORDS: usize = 8;
/// The states in a block.
const LANES: usize = 64 * WORDS;
/// For a whole block, a conjunction takes about as long as this many instructions of a kernel…
const INSTRUCTIONS_PER_CONJUNCTION: u64 = 5;
/// …and turning one word of each state into slices, or back, as this many.
const INSTRUCTIONS_PER_WORD: u64 = 10 * LANES as u64;

/// One bit of each state of a block.
type Slice = [u64; WORDS];

/// The index of a slice, doubled, and 1 more for its negation.
type Wire = u32;

const FALSE: Wire = 0;

struct Conjunction {
    result: u32,
    operands: [Wire; 2],
}

/// Its slices are false, then 64 for each word that it reads, then room for the conjunctions.
pub struct Slicer {
    /// The words in a state.
    width: usize,
    words_read: Vec<usize>,
    conjunctions: Vec<Conjunction>,
    labels: Vec<Wire>,
    slices: usize,
}

/// Exchanges rows and columns in each of the squares of bits that lie side by side in `rows`.
fn transpose(rows: &mut [Slice]) {
    let mut mask = u64::MAX >> 32;
    for half in [32, 16, 8, 4, 2, 1] {
        for block in rows.chunks_exact_mut(2 * half) {
            let (upper, lower) = block.split_at_mut(half);
            for (a, b) in upper.iter_mut().zip(lower) {
                let differing: Slice = from_fn(|at| (a[at] >> half ^ b[at]) & mask);
                *a = from_fn(|at| a[at] ^ differing[at] << half);
                *b = from_fn(|at| b[at] ^ differing[at]);
            }
        }
        mask ^= mask << (half / 2);
    }
}

fn read(slices: &[Slice], wire: Wire) -> Slice {
    let flip = u64::from(wire & 1).wrapping_neg();
    slices[wire as usize / 2].map(|word| word ^ flip)
}

impl Slicer {
    /// `inputs` says at which bit of a state each input of the circuit lies.
    pub fn new(circuit: &Circuit, inputs: &[(Lit, usize)], outputs: &[Lit], width: usize) -> Self {
        let mut words_read: Vec<usize> = inputs.iter().map(|input| input.1 / 64).collect();
        words_read.sort_unstable();
        words_read.dedup();
        let slice_of =
            |bit: usize| 1 + 64 * words_read.partition_point(|&word| word < bit / 64) + bit % 64;
        let inputs: FxHashMap<Lit, Wire> = inputs
            .iter()
            .map(|&(lit, bit)| (lit, 2 * slice_of(bit) as Wire))
            .collect();
        let mut slicer = Self {
            width,
            slices: 1 + 64 * words_read.len(),
            words_read,
            conjunctions: Vec::new(),
            labels: Vec::new(),
        };
        let mut is_needed = vec![false; circuit.gate_count()];
        outputs.iter().for_each(|lit| is_needed[lit.index()] = true);
        for gate in (0..circuit.gate_count()).rev().map(Lit::of_gate) {
            let used = if let Gate::Twin(..) = circuit.gate(gate) {
                1
            } else {
                usize::MAX
            };
            for operand in circuit.operands(gate).iter().take(used) {
                is_needed[operand.index()] |= is_needed[gate.index()];
            }
        }
        let mut wires = vec![FALSE; circuit.gate_count()];
        let wire = |wires: &[Wire], lit: Lit| wires[lit.index()] ^ Wire::from(lit.is_negated());
        for gate in (0..circuit.gate_count())
            .filter(|&at| is_needed[at])
            .map(Lit::of_gate)
        {
            wires[gate.index()] = match inputs.get(&gate) {
                Some(&input) => input,
                None => slicer.gate(circuit.gate(gate), |lit| wire(&wires, lit)),
            };
        }
        slicer.labels = outputs.iter().map(|&lit| wire(&wires, lit)).collect();
        slicer.reuse_slices();
        slicer
    }

    fn and(&mut self, a: Wire, b: Wire) -> Wire {
        let result = (self.slices + self.conjunctions.len()) as u32;
        self.conjunctions.push(Conjunction {
            result,
            operands: [a, b],
        });
        2 * result
    }

    fn or(&mut self, a: Wire, b: Wire) -> Wire {
        self.and(a ^ 1, b ^ 1) ^ 1
    }

    fn gate(&mut self, gate: Gate, wire: impl Fn(Lit) -> Wire) -> Wire {
        let wires = |lits: &[Lit]| {
            lits.iter()
                .map(|&lit| wire(lit))
                .collect::<Vec<_>>()
                .into_iter()
        };
        let result = match gate {
            Gate::False | Gate::Input => None,
            Gate::And(all) => wires(all).reduce(|a, b| self.and(a, b)),
            Gate::Xor(all) => wires(all).reduce(|a, b| {
                let (some, both) = (self.or(a, b), self.and(a, b));
                self.and(some, both ^ 1)
            }),
            Gate::Majority(all) => {
                let [a, b, c] = all.map(&wire);
                let (some, both) = (self.or(a, b), self.and(a, b));
                let with_third = self.and(some, c);
                Some(self.or(both, with_third))
            }
            Gate::Pick { pairs, .. } => pairs.iter().fold(None, |earlier, &[a, b]| {
                let both = self.and(wire(a), wire(b));
                Some(earlier.map_or(both, |earlier| self.or(earlier, both)))
            }),
            Gate::Twin(first, _) => Some(wire(first)),
        };
        result.unwrap_or(FALSE)
    }

    /// Gives each result the slice of one that is no longer needed, so that all stay in the cache.
    fn reuse_slices(&mut self) {
        let fixed = self.slices;
        let mut last_use = vec![0; fixed + self.conjunctions.len()];
        for (at, conjunction) in self.conjunctions.iter().enumerate() {
            conjunction
                .operands
                .iter()
                .for_each(|&wire| last_use[wire as usize / 2] = at);
        }
        self.labels
            .iter()
            .for_each(|&wire| last_use[wire as usize / 2] = usize::MAX);
        let (mut homes, mut free): (Vec<u32>, Vec<u32>) = ((0..fixed as u32).collect(), Vec::new());
        let moved = |homes: &[u32], wire: Wire| 2 * homes[wire as usize / 2] + wire % 2;
        for (at, conjunction) in self.conjunctions.iter_mut().enumerate() {
            for wire in &mut conjunction.operands {
                let old = *wire as usize / 2;
                *wire = moved(&homes, *wire);
                if old >= fixed && last_use[old] == at {
                    last_use[old] = usize::MAX;
                    free.push(homes[old]);
                }
            }
            conjunction.result = free.pop().unwrap_or(self.slices as u32);
            self.slices = self.slices.max(conjunction.result as usize + 1);
            homes.push(conjunction.result);
        }
        self.labels
            .iter_mut()
            .for_each(|wire| *wire = moved(&homes, *wire));
    }

    /// The words in a state with its labels.
    pub fn labelled_width(&self) -> usize {
        self.width + self.labels.len().div_ceil(64)
    }

    /// About what labelling this many states takes, in instructions of a kernel.
    pub fn cost(&self, states: usize) -> u64 {
        let words = (self.words_read.len() + self.labelled_width()) as u64;
        let block = self.conjunctions.len() as u64 * INSTRUCTIONS_PER_CONJUNCTION
            + words * INSTRUCTIONS_PER_WORD;
        states.div_ceil(LANES) as u64 * block
    }

    /// Sets `labelled` to the states, each followed by its labels. `room` is for its own use.
    pub fn label(&self, states: &[u64], room: &mut Vec<u64>, labelled: &mut Vec<u64>) {
        let (width, wider) = (self.width, self.labelled_width());
        room.resize(self.slices * WORDS, 0);
        labelled.resize(states.len() / width * wider, 0);
        let slices: &mut [Slice] = room.as_chunks_mut().0;
        for (block, labelled) in states
            .chunks(LANES * width)
            .zip(labelled.chunks_mut(LANES * wider))
        {
            for (rows, &word) in slices[1..]
                .as_chunks_mut::<64>()
                .0
                .iter_mut()
                .zip(&self.words_read)
            {
                for (lane, state) in block.chunks_exact(width).enumerate() {
                    rows[lane % 64][lane / 64] = state[word];
                }
                transpose(rows);
            }
            for &Conjunction {
                result,
                operands: [a, b],
            } in &self.conjunctions
            {
                let (a, b) = (read(slices, a), read(slices, b));
                slices[result as usize] = from_fn(|at| a[at] & b[at]);
            }
            for word in 0..width {
                for (to, from) in labelled
                    .chunks_exact_mut(wider)
                    .zip(block.chunks_exact(width))
                {
                    to[word] = from[word];
                }
            }
            for (word, labels) in (width..).zip(self.labels.chunks(64)) {
                let mut rows: [Slice; 64] =
                    from_fn(|at| read(slices, *labels.get(at).unwrap_or(&FALSE)));
                transpose(&mut rows);
                for (lane, state) in labelled.chunks_exact_mut(wider).enumerate() {
                    state[word] = rows[lane % 64][lane / 64];
                }
            }
        }
    }
}
