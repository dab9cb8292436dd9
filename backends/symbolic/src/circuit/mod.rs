//! A Boolean circuit that folds constants and shares equal gates.
//!
//! Its gates are richer than an and-inverter graph's, so that each can have clauses that propagate
//! well without auxiliary variables.

mod counting;
mod words;

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

pub(crate) use counting::Totalizer;

/// The output of a gate, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lit(u32);

impl Lit {
    pub const FALSE: Lit = Lit(0);
    pub const TRUE: Lit = Lit(1);

    pub fn of_gate(index: usize) -> Lit {
        Lit((index as u32) << 1)
    }

    /// The gate's place in the circuit. Its operands come before it.
    pub fn index(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn negated_if(self, negate: bool) -> Lit {
        Lit(self.0 ^ u32::from(negate))
    }

    pub fn as_bool(self) -> Option<bool> {
        (self.index() == 0).then_some(self == Lit::TRUE)
    }
}

impl From<bool> for Lit {
    fn from(value: bool) -> Lit {
        Lit(value.into())
    }
}

impl std::ops::Not for Lit {
    type Output = Lit;

    fn not(self) -> Lit {
        Lit(self.0 ^ 1)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Gate<'a> {
    False,
    Input,
    And(&'a [Lit]),
    /// Of two or three operands.
    Xor(&'a [Lit]),
    Majority([Lit; 3]),
    /// Both literals of some pair hold. The first literals exclude each other; if the gate is
    /// `exhaustive`, one of them holds.
    Pick {
        pairs: &'a [[Lit; 2]],
        exhaustive: bool,
    },
    /// Two circuits for one function: the first has the better clauses where it must hold, and the
    /// second where it must not.
    Twin(Lit, Lit),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    False,
    Input,
    And,
    Xor,
    Majority,
    Pick,
    ExhaustivePick,
    Twin,
}

#[derive(Clone, Copy)]
struct Entry {
    start: u32,
    len: u32,
    kind: Kind,
    /// How many gates have it as an operand, saturating.
    uses: u8,
}

impl Entry {
    fn operands(self, all: &[Lit]) -> &[Lit] {
        &all[self.start as usize..][..self.len as usize]
    }
}

pub struct Circuit {
    entries: Vec<Entry>,
    operands: Vec<Lit>,
    /// Each gate, with its hash.
    shared: HashTable<(Lit, u32)>,
}

type Lits = SmallVec<Lit, 16>;

impl Default for Circuit {
    fn default() -> Self {
        let mut circuit = Self {
            entries: Vec::new(),
            operands: Vec::new(),
            shared: HashTable::new(),
        };
        circuit.push(Kind::False, &[]);
        circuit
    }
}

impl Circuit {
    pub fn gate_count(&self) -> usize {
        self.entries.len()
    }

    /// Gates and wires.
    pub fn size(&self) -> usize {
        self.entries.len() + self.operands.len()
    }

    pub fn operands(&self, lit: Lit) -> &[Lit] {
        self.entries[lit.index()].operands(&self.operands)
    }

    /// The gate that `lit` is, or is the negation of.
    pub fn gate(&self, lit: Lit) -> Gate<'_> {
        let operands = self.operands(lit);
        match self.entries[lit.index()].kind {
            Kind::False => Gate::False,
            Kind::Input => Gate::Input,
            Kind::And => Gate::And(operands),
            Kind::Xor => Gate::Xor(operands),
            Kind::Majority => Gate::Majority([operands[0], operands[1], operands[2]]),
            Kind::Pick => Gate::Pick {
                pairs: operands.as_chunks().0,
                exhaustive: false,
            },
            Kind::ExhaustivePick => Gate::Pick {
                pairs: operands.as_chunks().0,
                exhaustive: true,
            },
            Kind::Twin => Gate::Twin(operands[0], operands[1]),
        }
    }

    /// Whether it is an operand more than once.
    pub fn is_shared(&self, lit: Lit) -> bool {
        self.entries[lit.index()].uses > 1
    }

    /// The value of `lit`. `values` holds those of the first gates, and is extended as needed.
    pub fn evaluate(
        &self,
        lit: Lit,
        values: &mut Vec<bool>,
        mut input: impl FnMut(Lit) -> bool,
    ) -> bool {
        if matches!(self.gate(lit), Gate::Input) {
            return input(Lit::of_gate(lit.index())) != lit.is_negated();
        }
        for gate in (values.len()..=lit.index()).map(Lit::of_gate) {
            let holds = |lit: &Lit| values[lit.index()] != lit.is_negated();
            values.push(match self.gate(gate) {
                Gate::False => false,
                Gate::Input => input(gate),
                Gate::And(all) => all.iter().all(holds),
                Gate::Xor(all) => all.iter().filter(|lit| holds(lit)).count() % 2 == 1,
                Gate::Majority(all) => all.iter().filter(|lit| holds(lit)).count() >= 2,
                Gate::Pick { pairs, .. } => pairs.iter().any(|pair| pair.iter().all(holds)),
                Gate::Twin(first, _) => holds(&first),
            });
        }
        values[lit.index()] != lit.is_negated()
    }

    fn push(&mut self, kind: Kind, operands: &[Lit]) -> Lit {
        for operand in operands {
            let uses = &mut self.entries[operand.index()].uses;
            *uses = uses.saturating_add(1);
        }
        self.entries.push(Entry {
            start: self.operands.len() as u32,
            len: operands.len() as u32,
            kind,
            uses: 0,
        });
        self.operands.extend_from_slice(operands);
        Lit::of_gate(self.entries.len() - 1)
    }

    fn intern(&mut self, kind: Kind, operands: &[Lit]) -> Lit {
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let hash = FxBuildHasher.hash_one((kind, operands)) as u32;
        let same = |&(lit, other): &(Lit, u32)| {
            other == hash
                && self.entries[lit.index()].kind == kind
                && self.operands(lit) == operands
        };
        if let Some(&(lit, _)) = self.shared.find(spread(hash), same) {
            return lit;
        }
        let lit = self.push(kind, operands);
        self.shared
            .insert_unique(spread(hash), (lit, hash), |entry| spread(entry.1));
        lit
    }

    pub fn input(&mut self) -> Lit {
        self.push(Kind::Input, &[])
    }

    pub fn and(&mut self, operands: impl IntoIterator<Item = Lit>) -> Lit {
        let mut open = Lits::new();
        for lit in operands {
            match lit {
                Lit::FALSE => return Lit::FALSE,
                Lit::TRUE => {}
                _ => open.push(lit),
            }
        }
        open.sort_unstable();
        open.dedup();
        match open[..] {
            [] => Lit::TRUE,
            [only] => only,
            _ if open.windows(2).any(|pair| pair[0] == !pair[1]) => Lit::FALSE,
            _ => self.intern(Kind::And, &open),
        }
    }

    pub fn or(&mut self, operands: impl IntoIterator<Item = Lit>) -> Lit {
        !self.and(operands.into_iter().map(|lit| !lit))
    }

    pub fn xor<const N: usize>(&mut self, operands: [Lit; N]) -> Lit {
        let negated = operands
            .iter()
            .fold(false, |odd, lit| odd != lit.is_negated());
        let mut sorted = operands.map(|lit| Lit::of_gate(lit.index()));
        sorted.sort_unstable();
        let odd_times = sorted
            .chunk_by(Lit::eq)
            .filter(|run| run.len() % 2 == 1 && run[0] != Lit::FALSE);
        let open: Lits = odd_times.map(|run| run[0]).collect();
        match open[..] {
            [] => Lit::FALSE,
            [only] => only,
            _ => self.intern(Kind::Xor, &open),
        }
        .negated_if(negated)
    }

    pub fn majority(&mut self, mut operands: [Lit; 3]) -> Lit {
        operands.sort_unstable();
        let [a, b, c] = operands;
        match a {
            _ if a == b || b == c => b,
            _ if a == !b => c,
            _ if b == !c => a,
            Lit::FALSE => self.and([b, c]),
            Lit::TRUE => self.or([b, c]),
            _ => self
                .intern(
                    Kind::Majority,
                    &operands.map(|lit| lit.negated_if(a.is_negated())),
                )
                .negated_if(a.is_negated()),
        }
    }

    pub fn ite(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        if condition.is_negated() {
            return self.ite(!condition, otherwise, then);
        }
        match (given(condition, then), given(!condition, otherwise)) {
            _ if condition == Lit::FALSE || then == otherwise => otherwise,
            (Lit::FALSE, otherwise) => self.and([!condition, otherwise]),
            (Lit::TRUE, otherwise) => self.or([condition, otherwise]),
            (then, Lit::FALSE) => self.and([condition, then]),
            (then, Lit::TRUE) => self.or([!condition, then]),
            _ if then == !otherwise => self.xor([condition, otherwise]),
            _ => {
                let negate = then.is_negated();
                let pairs = [
                    condition,
                    then.negated_if(negate),
                    !condition,
                    otherwise.negated_if(negate),
                ];
                self.intern(Kind::ExhaustivePick, &pairs).negated_if(negate)
            }
        }
    }

    /// The value that goes with the condition that holds, or false if none does. The conditions
    /// exclude each other; `exhaustive` promises that one holds.
    pub fn pick(
        &mut self,
        cases: impl IntoIterator<Item = (Lit, Lit)>,
        mut exhaustive: bool,
    ) -> Lit {
        let mut open = Lits::new();
        for (condition, value) in cases {
            match (condition, given(condition, value)) {
                (Lit::TRUE, _) => return value,
                (Lit::FALSE, _) => {}
                (_, Lit::FALSE) => exhaustive = false,
                (_, value) => open.extend([condition, value]),
            }
        }
        let pairs: &[[Lit; 2]] = open.as_chunks().0;
        match *pairs {
            [] => Lit::FALSE,
            [[_, value], ..] if pairs.iter().all(|pair| pair[1] == value) => {
                let any = if exhaustive {
                    Lit::TRUE
                } else {
                    self.or(pairs.iter().map(|pair| pair[0]))
                };
                self.and([any, value])
            }
            [[condition, then], [other, otherwise]] if exhaustive || other == !condition => {
                self.ite(condition, then, otherwise)
            }
            _ => self.intern(
                if exhaustive {
                    Kind::ExhaustivePick
                } else {
                    Kind::Pick
                },
                &open,
            ),
        }
    }

    /// See [`Gate::Twin`].
    pub fn twin(&mut self, if_true: Lit, if_false: Lit) -> Lit {
        if if_true == if_false || if_true.as_bool().is_some() {
            if_true
        } else if if_false.as_bool().is_some() {
            if_false
        } else {
            self.intern(Kind::Twin, &[if_true, if_false])
        }
    }
}

/// `value`, where `condition` holds.
fn given(condition: Lit, value: Lit) -> Lit {
    if value.index() == condition.index() {
        Lit::from(value == condition)
    } else {
        value
    }
}
