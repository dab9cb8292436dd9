//! Connectives on words that are 0 or 1. Tests of fields of one word merge into one test under a mask.

use std::collections::BTreeMap;

use super::slices::shifted;
use super::{Binary, Term, Word, Words};

/// `source & mask == value`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    pub source: Word,
    pub mask: u64,
    pub value: u64,
}

/// Longer junctions are nested, so that their parts can go to different functions.
const WIDEST_JUNCTION: usize = 48;

/// A junction with more operands than this stays whole inside another.
const FLATTENED_OPERANDS: usize = 4;

impl Words {
    pub fn not(&mut self, word: Word) -> Word {
        let entry = &self[word];
        let (opposite, first, second) = match entry.term {
            Term::Binary(Binary::Eq) => (Binary::Ne, 0, 1),
            Term::Binary(Binary::Ne) => (Binary::Eq, 0, 1),
            Term::Binary(Binary::Le) => (Binary::Lt, 1, 0),
            Term::Binary(Binary::Lt) => (Binary::Le, 1, 0),
            Term::Binary(Binary::Below) => (Binary::AtMost, 1, 0),
            Term::Binary(Binary::AtMost) => (Binary::Below, 1, 0),
            _ => return self.with_constant(Binary::Xor, word, 1),
        };
        self.plain(opposite, entry.args[first], entry.args[second])
    }

    /// The formula that `word` negates, if it is a plain negation.
    pub fn as_negation(&self, word: Word) -> Option<Word> {
        self.split_constant(word, Binary::Xor)
            .filter(|&(inner, flipped)| flipped == 1 && self[inner].possible == 1)
            .map(|split| split.0)
    }

    pub(super) fn equals(&mut self, word: Word, value: u64) -> Word {
        if value & !self[word].possible != 0 || self.certain(word) & !value != 0 {
            return Word::ZERO;
        }
        if let Some((base, offset)) = self.split_constant(word, Binary::Add) {
            return self.with_constant(Binary::Eq, base, value.wrapping_sub(offset));
        }
        let (source, slice) = self.as_slice(word);
        self.matches(Match {
            source,
            mask: shifted(slice.mask, -slice.shift),
            value: shifted(value, -slice.shift),
        })
    }

    pub fn matches(
        &mut self,
        Match {
            source,
            mask,
            value,
        }: Match,
    ) -> Word {
        if let Some(tabled) = self.map_lookup(source, |entry| (entry & mask == value).into()) {
            return tabled;
        }
        if mask.is_power_of_two() {
            let bit = self.field(source, mask.trailing_zeros(), 1);
            return if value == 0 { self.not(bit) } else { bit };
        }
        let (masked, value) = (self.masked(source, mask), self.constant(value));
        if self.as_constant(masked).is_some() {
            return self.binary(Binary::Eq, masked, value);
        }
        self.plain(Binary::Eq, masked, value)
    }

    /// A match that holds exactly when `formula` has this truth.
    pub fn as_match(&self, formula: Word, truth: bool) -> Option<Match> {
        if let Some(inner) = self.as_negation(formula) {
            return self.as_match(inner, !truth);
        }
        let comparison = self.split_constant(formula, if truth { Binary::Eq } else { Binary::Ne });
        let (tested, value) = comparison.unwrap_or((formula, truth.into()));
        let (source, slice) = self.as_slice(tested);
        let found = Match {
            source,
            mask: shifted(slice.mask, -slice.shift),
            value: shifted(value, -slice.shift),
        };
        (source != formula && value & !slice.mask == 0).then_some(found)
    }

    pub fn all(&mut self, formulas: impl IntoIterator<Item = Word>) -> Word {
        self.junction(true, formulas)
    }

    pub fn any(&mut self, formulas: impl IntoIterator<Item = Word>) -> Word {
        self.junction(false, formulas)
    }

    /// The formula that has this truth exactly when all the given ones do.
    fn junction(&mut self, truth: bool, formulas: impl IntoIterator<Item = Word>) -> Word {
        let (term, neutral, decisive) = if truth {
            (Term::All, Word::ONE, Word::ZERO)
        } else {
            (Term::Any, Word::ZERO, Word::ONE)
        };
        let mut parts = Vec::new();
        for formula in formulas {
            match &self[formula] {
                entry if entry.term == term && entry.args.len() <= FLATTENED_OPERANDS => {
                    parts.extend(&entry.args)
                }
                _ => parts.push(formula),
            }
        }
        let mut merged: BTreeMap<Word, Match> = BTreeMap::new();
        let mut contradictory = false;
        parts.retain(|&part| {
            let Some(found) = self.as_match(part, truth) else {
                return true;
            };
            let both = merged.entry(found.source).or_insert(found);
            contradictory |= (both.value ^ found.value) & both.mask & found.mask != 0;
            (both.mask, both.value) = (both.mask | found.mask, both.value | found.value);
            false
        });
        if contradictory {
            return decisive;
        }
        for found in merged.into_values() {
            let test = self.matches(found);
            parts.push(if truth { test } else { self.not(test) });
        }
        if parts.contains(&decisive) {
            return decisive;
        }
        parts.retain(|&part| part != neutral);
        parts.sort_unstable();
        parts.dedup();
        while parts.len() > 1 {
            let join = |group: &[Word]| {
                if let [only] = group {
                    *only
                } else {
                    self.intern(term.clone(), group, 1)
                }
            };
            parts = parts.chunks(WIDEST_JUNCTION).map(join).collect();
        }
        parts.pop().unwrap_or(neutral)
    }

    pub fn sum(&mut self, words: impl IntoIterator<Item = Word>) -> Word {
        words
            .into_iter()
            .fold(Word::ZERO, |sum, word| self.binary(Binary::Add, sum, word))
    }

    /// How many of the formulas hold. Bits of one word are counted together.
    pub fn count(&mut self, formulas: impl IntoIterator<Item = Word>) -> Word {
        let mut tested: BTreeMap<Word, Match> = BTreeMap::new();
        let mut terms = Vec::new();
        for formula in formulas {
            let bit = self
                .as_match(formula, true)
                .filter(|found| found.mask.is_power_of_two());
            match bit.map(|bit| {
                (
                    bit,
                    tested.entry(bit.source).or_insert(Match {
                        mask: 0,
                        value: 0,
                        ..bit
                    }),
                )
            }) {
                Some((bit, all)) if all.mask & bit.mask == 0 => {
                    (all.mask, all.value) = (all.mask | bit.mask, all.value | bit.value)
                }
                _ => terms.push(formula),
            }
        }
        for Match {
            source,
            mask,
            value,
        } in tested.into_values()
        {
            let agreeing = self.with_constant(Binary::Xor, source, mask & !value);
            let agreeing = self.masked(agreeing, mask);
            terms.push(self.pop_count(agreeing));
        }
        self.sum(terms)
    }
}
