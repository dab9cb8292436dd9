//! Turns a circuit into clauses, only in the directions that are needed (Plaisted and Greenbaum).
//!
//! A gate that is used once needs no variable: its clauses are merged into those of its user. A gate
//! that is asserted becomes a constant for whatever is encoded after it.

use smallvec::SmallVec;

use super::ClauseSolver;
use crate::{Circuit, Gate, Lit};

/// The variable that is always true.
const TRUE: i32 = 1;
/// A gate is merged into a clause only if that copies at most this many literals to each of its own.
const LONGEST_PREFIX: usize = 3;

/// Literals that a gate's clauses all start with.
type Prefix = SmallVec<i32, { LONGEST_PREFIX + 1 }>;

#[derive(Clone, Copy, Default)]
struct State {
    /// 0 until it has one; that of `TRUE` once it is asserted.
    literal: i32,
    /// Whether the literal implies the gate, and whether its negation implies the gate's.
    defined: [bool; 2],
}

pub struct Encoder {
    states: Vec<State>,
    variables: i32,
    /// Each stands for the clauses that say "the prefix or this".
    pending: Vec<(Prefix, Lit)>,
    /// Each ends with 0, as in DIMACS. The owner may drain them.
    pub clauses: Vec<i32>,
}

impl Default for Encoder {
    fn default() -> Self {
        let constant = State {
            literal: -TRUE,
            defined: [true; 2],
        };
        Self {
            states: vec![constant],
            variables: TRUE,
            pending: Vec::new(),
            clauses: vec![TRUE, 0],
        }
    }
}

fn signed(literal: i32, lit: Lit) -> i32 {
    if lit.is_negated() { -literal } else { literal }
}

impl Encoder {
    pub fn variables(&self) -> i32 {
        self.variables
    }

    pub fn fresh(&mut self) -> i32 {
        self.variables += 1;
        self.variables
    }

    /// The literal of `lit`, if it has one. Only an input's is sure to have its value in a model.
    pub fn existing(&self, lit: Lit) -> Option<i32> {
        self.states
            .get(lit.index())
            .filter(|state| state.literal != 0)
            .map(|state| signed(state.literal, lit))
    }

    /// The value in the solver's model of an input, or of a gate that has literals both ways. One
    /// that has no literal is false.
    pub fn holds(&self, input: Lit, solver: &mut impl ClauseSolver) -> bool {
        match self.existing(input) {
            Some(literal) => solver.value(literal.abs()) == (literal > 0),
            None => input.is_negated(),
        }
    }

    /// A literal that implies `lit`, and can be true wherever `lit` is.
    pub fn literal(&mut self, circuit: &Circuit, lit: Lit) -> i32 {
        self.states.resize(circuit.gate_count(), State::default());
        let literal = self.name(circuit, lit);
        self.flush(circuit);
        literal
    }

    pub fn assert(&mut self, circuit: &Circuit, lits: impl IntoIterator<Item = Lit>) {
        self.states.resize(circuit.gate_count(), State::default());
        let mut facts: Vec<Lit> = lits.into_iter().collect();
        while let Some(lit) = facts.pop() {
            let constant = State {
                literal: signed(TRUE, lit),
                defined: [true; 2],
            };
            match self.existing(lit) {
                Some(TRUE) => continue,
                Some(literal) => self.clauses.extend([literal, 0]),
                None => {}
            }
            let before = std::mem::replace(&mut self.states[lit.index()], constant);
            match (circuit.gate(lit), lit.is_negated()) {
                (Gate::False | Gate::Input, _) => {}
                (Gate::And(all), false) => facts.extend(all),
                (Gate::Twin(if_true, _), false) => facts.push(if_true),
                (Gate::Twin(_, if_false), true) => facts.push(!if_false),
                (_, negated) if before.defined[usize::from(negated)] => {}
                _ => self.pending.push((Prefix::new(), lit)),
            }
        }
        self.flush(circuit);
    }

    fn flush(&mut self, circuit: &Circuit) {
        while let Some((prefix, lit)) = self.pending.pop() {
            self.expand(circuit, &prefix, lit);
        }
    }

    fn name(&mut self, circuit: &Circuit, lit: Lit) -> i32 {
        if self.states[lit.index()].literal == 0 {
            self.states[lit.index()].literal = self.fresh();
        }
        let state = &mut self.states[lit.index()];
        let literal = signed(state.literal, lit);
        if !std::mem::replace(&mut state.defined[usize::from(lit.is_negated())], true)
            && !matches!(circuit.gate(lit), Gate::Input)
        {
            self.pending.push((SmallVec::from([-literal]), lit));
        }
        literal
    }

    fn can_merge(&self, circuit: &Circuit, lit: Lit) -> bool {
        self.states[lit.index()].literal == 0
            && !circuit.is_shared(lit)
            && !matches!(circuit.gate(lit), Gate::Input)
    }

    fn expand(&mut self, circuit: &Circuit, prefix: &[i32], lit: Lit) {
        let negated = lit.is_negated();
        match circuit.gate(lit) {
            Gate::False | Gate::Input => self.plain_clause(circuit, prefix, [lit]),
            Gate::And(all) if negated => {
                self.clause(circuit, prefix, all.iter().map(|&part| !part))
            }
            Gate::And(all) => all
                .iter()
                .for_each(|&part| self.clause(circuit, prefix, [part])),
            Gate::Xor(all) => {
                // Each clause forbids one assignment of the wrong parity.
                for wrong in
                    (0..1u32 << all.len()).filter(|bits| (bits.count_ones() % 2 == 1) == negated)
                {
                    self.plain_clause(
                        circuit,
                        prefix,
                        (0..)
                            .zip(all)
                            .map(|(at, part)| part.negated_if(wrong >> at & 1 == 1)),
                    );
                }
            }
            Gate::Majority([a, b, c]) => {
                for pair in [[a, b], [a, c], [b, c]] {
                    self.plain_clause(circuit, prefix, pair.map(|part| part.negated_if(negated)));
                }
            }
            Gate::Pick { pairs, exhaustive } => {
                self.pick(circuit, prefix, pairs, exhaustive, negated)
            }
            Gate::Twin(if_true, if_false) => {
                self.clause(circuit, prefix, [if negated { !if_false } else { if_true }])
            }
        }
    }

    fn pick(
        &mut self,
        circuit: &Circuit,
        prefix: &[i32],
        pairs: &[[Lit; 2]],
        exhaustive: bool,
        negated: bool,
    ) {
        if !exhaustive && !negated {
            self.plain_clause(circuit, prefix, pairs.iter().map(|pair| pair[0]));
        }
        // Implied, but it propagates before the choice is made.
        if (exhaustive || !negated) && pairs.iter().all(|pair| !self.can_merge(circuit, pair[1])) {
            self.plain_clause(
                circuit,
                prefix,
                pairs.iter().map(|pair| pair[1].negated_if(negated)),
            );
        }
        for &[condition, value] in pairs {
            self.clause(circuit, prefix, [!condition, value.negated_if(negated)]);
        }
    }

    /// The prefix or one of the parts, with whatever can be merged into it.
    fn clause(&mut self, circuit: &Circuit, prefix: &[i32], parts: impl IntoIterator<Item = Lit>) {
        let mut open: SmallVec<Lit, 16> = parts.into_iter().collect();
        let (mut at, mut mergeable) = (0, None);
        while let Some(&part) = open.get(at) {
            match (self.existing(part), circuit.gate(part)) {
                (Some(TRUE), _) => return,
                (Some(literal), _) if literal == -TRUE => drop(open.swap_remove(at)),
                (None, Gate::And(all)) if part.is_negated() && !circuit.is_shared(part) => {
                    open.swap_remove(at);
                    open.extend(all.iter().map(|&inner| !inner));
                }
                _ => {
                    mergeable = if self.can_merge(circuit, part) {
                        Some(at)
                    } else {
                        mergeable
                    };
                    at += 1;
                }
            }
        }
        match mergeable.filter(|_| prefix.len() + open.len() - 1 <= LONGEST_PREFIX) {
            Some(at) => {
                let merged = open.swap_remove(at);
                let prefix = prefix
                    .iter()
                    .copied()
                    .chain(open.into_iter().map(|part| self.name(circuit, part)))
                    .collect();
                self.pending.push((prefix, merged));
            }
            None => self.plain_clause(circuit, prefix, open),
        }
    }

    fn plain_clause(
        &mut self,
        circuit: &Circuit,
        prefix: &[i32],
        parts: impl IntoIterator<Item = Lit>,
    ) {
        let start = self.clauses.len();
        self.clauses.extend_from_slice(prefix);
        for part in parts {
            match self.name(circuit, part) {
                TRUE => return self.clauses.truncate(start),
                literal if literal == -TRUE => {}
                literal => self.clauses.push(literal),
            }
        }
        self.clauses.push(0);
    }
}
