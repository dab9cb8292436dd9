//! Writes the instructions for terms: eagerly where they are cheap, and behind branches where not.

use smallvec::SmallVec;

use super::sizes::own_size;
use super::statement::{Body, Builder};
use super::{Inst, Label, Operand, slot};
use crate::word::{Binary, Slice, Term, Word};

/// A branch must be able to skip more instructions than this.
const WORTH_A_BRANCH: u32 = 48;
/// Cheap tests are joined up to this many instructions between two branches.
const BETWEEN_BRANCHES: u32 = 10;

impl Builder<'_> {
    fn is_called(&self, word: Word) -> bool {
        self.sizes.is_outlined(word) && (!self.sizes.is_small || self.placed[word.index()])
    }

    /// The instructions that the terms still need here, counted until they are worth a branch.
    pub(super) fn work(&self, roots: impl IntoIterator<Item = Word>) -> u32 {
        let mut seen: SmallVec<Word, 64> = SmallVec::new();
        let mut pending: SmallVec<Word, 64> = roots.into_iter().collect();
        let mut work = 0;
        while let Some(word) = pending.pop().filter(|_| work <= WORTH_A_BRANCH) {
            let own = own_size(self.words, word);
            if own > 0 && self.available[word.index()].is_none() && !seen.contains(&word) {
                seen.push(word);
                if self.is_called(word) {
                    work += self.sizes.total(word).min(WORTH_A_BRANCH + 1);
                } else {
                    work += own;
                    pending.extend(self.words[word].args.iter().copied());
                }
            }
        }
        work
    }

    /// Whether the formula is best decided by a series of branches.
    pub(super) fn is_lazy(&self, formula: Word) -> bool {
        let formula = self.words.as_negation(formula).unwrap_or(formula);
        let entry = &self.words[formula];
        matches!(entry.term, Term::All | Term::Any)
            && !self.sizes.is_outlined(formula)
            && self.work([formula]) > WORTH_A_BRANCH
    }

    pub(super) fn value(&mut self, word: Word) -> Operand {
        if let Some(value) = self.words.as_constant(word) {
            return Operand::Constant(value);
        }
        if let Some(operand) = self.available[word.index()] {
            return operand;
        }
        let operand = if self.is_called(word) {
            self.recall(word)
        } else {
            self.compute(word)
        };
        self.placed[word.index()] = true;
        self.available[word.index()] = Some(operand);
        self.trail.push(word);
        operand
    }

    /// The term's remembered value, after a call of its function if that is stale.
    fn recall(&mut self, word: Word) -> Operand {
        let (function, slot) = self.outlined.get(&word).copied().unwrap_or_else(|| {
            let slot = self.two_slots();
            self.bodies.push(Some(Body::Term(word, slot)));
            self.outlined.insert(word, (self.bodies.len() - 1, slot));
            (self.bodies.len() - 1, slot)
        });
        let (then, now, fresh) = (
            self.load(slot + 1),
            self.epoch(self.words[word].level),
            self.label(),
        );
        let same = self.binary(Binary::Eq, then, now);
        self.push(Inst::Branch(same, true, fresh));
        self.define(|to| Inst::Call(to, function, Operand::Constant(0)));
        self.push(Inst::Label(fresh));
        self.load(slot)
    }

    pub(super) fn compute(&mut self, word: Word) -> Operand {
        let entry = &self.words[word];
        let args = &entry.args[..];
        match entry.term {
            Term::Constant(value) => Operand::Constant(value),
            Term::Serial => self.load(slot::SERIAL),
            Term::Counter(counter, _) => {
                let slot = self.counter_slot(counter);
                self.load(slot)
            }
            Term::State => {
                let index = self.value(args[0]);
                self.define(|to| Inst::State(to, index))
            }
            Term::Lookup(ref table) => {
                let index = self.value(args[0]);
                self.define(|to| Inst::Lookup(to, table.clone(), index))
            }
            Term::Binary(op) => {
                let (a, b) = (self.value(args[0]), self.value(args[1]));
                self.binary(op, a, b)
            }
            Term::PopCount => {
                let bits = self.value(args[0]);
                self.define(|to| Inst::PopCount(to, bits))
            }
            Term::Slices(ref slices, ones) => {
                let mut union = Operand::Constant(ones);
                for (&source, &slice) in args.iter().zip(slices) {
                    let part = self.slice(source, slice);
                    union = if union == Operand::Constant(0) {
                        part
                    } else {
                        self.binary(Binary::Or, part, union)
                    };
                }
                union
            }
            Term::Select if self.work(args[1..].iter().copied()) <= WORTH_A_BRANCH => {
                let operands = [
                    self.value(args[0]),
                    self.value(args[1]),
                    self.value(args[2]),
                ];
                self.define(|to| Inst::Select(to, operands))
            }
            Term::Select => {
                let (result, then, otherwise) = (
                    self.variable(Operand::Constant(0)),
                    self.label(),
                    self.label(),
                );
                let known = self.branch(args[0], false, otherwise);
                self.choose(result, known, &[then, otherwise], &args[1..])
            }
            Term::Pick => {
                let (index, result) = (self.value(args[0]), self.variable(Operand::Constant(0)));
                let labels: Box<[Label]> = args[1..].iter().map(|_| self.label()).collect();
                self.push(Inst::Switch(index, labels.clone()));
                self.choose(result, self.trail.len(), &labels, &args[1..])
            }
            Term::All | Term::Any if self.work(args.iter().copied()) <= WORTH_A_BRANCH => {
                self.join(&entry.term, args)
            }
            Term::All | Term::Any => {
                let neutral = entry.term == Term::All;
                let (result, end) = (
                    self.variable(Operand::Constant((!neutral).into())),
                    self.label(),
                );
                let known = self.short_circuit(word, end);
                self.push(Inst::Assign(result, Operand::Constant(neutral.into())));
                self.forget(known);
                self.push(Inst::Label(end));
                Operand::Register(result)
            }
            Term::Exists(counter, last) => {
                let (result, failed, end) = (
                    self.variable(Operand::Constant(1)),
                    self.label(),
                    self.label(),
                );
                self.repeat(
                    counter,
                    (Operand::Constant(0), Operand::Constant(last)),
                    last,
                    failed,
                    |builder| {
                        builder.branch(args[0], true, end);
                    },
                );
                self.push(Inst::Label(failed));
                self.push(Inst::Assign(result, Operand::Constant(0)));
                self.push(Inst::Label(end));
                Operand::Register(result)
            }
        }
    }

    fn slice(&mut self, source: Word, slice: Slice) -> Operand {
        let mut part = self.value(source);
        if slice.shift != 0 {
            let op = if slice.shift < 0 {
                Binary::Shr
            } else {
                Binary::Shl
            };
            part = self.binary(
                op,
                part,
                Operand::Constant(slice.shift.unsigned_abs().into()),
            );
        }
        let stray = Slice {
            mask: !slice.mask,
            ..slice
        }
        .of(self.words[source].possible);
        // The mask with fewer bits to spell is the shorter instruction.
        let mask = if i32::try_from(!stray as i64).is_ok() {
            !stray
        } else {
            slice.mask
        };
        if stray == 0 {
            part
        } else {
            self.binary(Binary::And, part, Operand::Constant(mask))
        }
    }

    /// Sets `result` to the choice whose label is reached. The first `known` terms are available at each.
    fn choose(
        &mut self,
        result: super::Register,
        known: usize,
        labels: &[Label],
        choices: &[Word],
    ) -> Operand {
        let end = self.label();
        for (&label, &choice) in labels.iter().zip(choices) {
            self.push(Inst::Label(label));
            let value = self.value(choice);
            self.push(Inst::Assign(result, value));
            self.push(Inst::Jump(end));
            self.forget(known);
        }
        self.push(Inst::Label(end));
        Operand::Register(result)
    }

    fn join(&mut self, junction: &Term, formulas: &[Word]) -> Operand {
        let op = if *junction == Term::All {
            Binary::And
        } else {
            Binary::Or
        };
        let first = self.value(formulas[0]);
        formulas[1..].iter().fold(first, |joined, &formula| {
            let next = self.value(formula);
            self.binary(op, joined, next)
        })
    }

    /// Jumps to `label` if the formula has this truth. Gives how many terms are available there.
    pub(super) fn branch(&mut self, formula: Word, truth: bool, label: Label) -> usize {
        if let Some(inner) = self
            .words
            .as_negation(formula)
            .filter(|_| self.available[formula.index()].is_none())
        {
            return self.branch(inner, !truth, label);
        }
        if !self.is_lazy(formula) {
            let value = self.value(formula);
            self.push(Inst::Branch(value, truth, label));
            return self.trail.len();
        }
        if truth == (self.words[formula].term == Term::Any) {
            return self.short_circuit(formula, label);
        }
        let decided = self.label();
        let known = self.short_circuit(formula, decided);
        self.push(Inst::Jump(label));
        self.forget(known);
        self.push(Inst::Label(decided));
        known
    }

    /// Jumps to `decided` as soon as an operand decides the junction, trying the cheapest first.
    /// Gives how many terms are available there.
    fn short_circuit(&mut self, junction: Word, decided: Label) -> usize {
        let entry = &self.words[junction];
        let decisive = entry.term == Term::Any;
        let mut operands: Vec<(u32, u32, Word)> = entry
            .args
            .iter()
            .map(|&arg| {
                (
                    self.work([arg]).min(WORTH_A_BRANCH),
                    self.sizes.total(arg),
                    arg,
                )
            })
            .collect();
        operands.sort_unstable();
        let (mut rest, mut known) = (&operands[..], None);
        while !rest.is_empty() {
            let mut work = 0;
            let fits = |operand: &&(u32, u32, Word)| {
                work += operand.0 + 1;
                work <= BETWEEN_BRANCHES
            };
            let group: Vec<Word> = rest
                .iter()
                .take_while(fits)
                .map(|operand| operand.2)
                .collect();
            let available = if group.len() > 1 {
                let joined = self.join(&entry.term, &group);
                self.push(Inst::Branch(joined, decisive, decided));
                self.trail.len()
            } else {
                self.branch(rest[0].2, decisive, decided)
            };
            known.get_or_insert(available);
            rest = &rest[group.len().max(1)..];
        }
        known.unwrap_or(self.trail.len())
    }
}
