//! The densest table for a search's states, with the list of them in the order that they came.

use invar_backend::Stop;

use super::Index;
use super::inline::InlineSet;
use super::pages::WordList;
use super::quotient::QuotientSet;
use super::recent::Recent;
use crate::watch::Watch;

enum Table<'a> {
    Word(InlineSet<'a, 1>),
    HalfWord(QuotientSet<'a>),
    TwoWords(InlineSet<'a, 2>),
    /// It has its own list, which it needs whole.
    Wide(Index<'a>),
}

pub struct StateSet<'a> {
    table: Table<'a>,
    list: WordList<'a>,
    recent: Recent,
    bits: usize,
    watch: &'a Watch<'a>,
}

impl<'a> StateSet<'a> {
    /// For states that have no bits but the first `bits`, in as few words as hold those.
    pub fn new(bits: usize, watch: &'a Watch<'a>) -> Result<Self, Stop> {
        let table = match bits.div_ceil(64) {
            0 | 1 => Table::Word(InlineSet::new(watch)?),
            2 => Table::TwoWords(InlineSet::new(watch)?),
            width => Table::Wide(Index::new(width, watch)?),
        };
        Ok(Self {
            table,
            list: WordList::new(watch)?,
            recent: Recent::new(bits.div_ceil(64).max(1)),
            bits,
            watch,
        })
    }

    pub fn list(&self) -> &[u64] {
        if let Table::Wide(index) = &self.table {
            index.states()
        } else {
            &self.list
        }
    }

    /// Adds to the set and the list those of the states that are new.
    pub fn insert(&mut self, states: &[u64]) -> Result<(), Stop> {
        match &mut self.table {
            Table::Word(set) if set.len() as u64 >= QuotientSet::least_len(self.bits as u32) => {
                let (mut denser, mut unwanted) = (
                    QuotientSet::new(self.bits as u32, self.watch)?,
                    WordList::new(self.watch)?,
                );
                set.drain(|states| {
                    denser
                        .insert(states.as_flattened(), &mut unwanted)
                        .map(|()| unwanted.remove_first(unwanted.len()))
                })?;
                self.table = Table::HalfWord(denser);
                self.insert(states)
            }
            Table::Word(set) => set.insert(self.recent.filter(states), &mut self.list),
            Table::HalfWord(set) => set.insert(self.recent.filter(states), &mut self.list),
            Table::TwoWords(set) => set.insert(self.recent.filter(states), &mut self.list),
            Table::Wide(index) => index.insert(states, self.bits.div_ceil(64), 0, |_| ()),
        }
    }

    /// Takes the first words off the list, if the table can do without them.
    pub fn try_forget(&mut self, words: usize) -> bool {
        let can = !matches!(self.table, Table::Wide(_));
        if can {
            self.list.remove_first(words);
        }
        can
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::sync::atomic::AtomicBool;

    use invar_backend::{Context, Settings};

    use super::*;

    #[test]
    fn lists_each_state_once_in_every_kind_of_table() {
        let (settings, cancel, mut rng) = (
            Settings::default(),
            AtomicBool::new(false),
            fastrand::Rng::with_seed(1),
        );
        let context = Context::new(&settings, &cancel);
        let watch = Watch::new(&context);
        for bits in [17, 32, 41, 64, 100, 200usize] {
            let word = |rng: &mut fastrand::Rng, at: usize| {
                rng.u64(..) & rng.u64(..) & crate::word::low_bits((bits - 64 * at) as u32)
            };
            let mut states: Vec<Vec<u64>> = (0..60_000)
                .map(|_| {
                    (0..bits.div_ceil(64))
                        .map(|at| word(&mut rng, at))
                        .collect()
                })
                .collect();
            states.insert(0, vec![0; bits.div_ceil(64)]);
            let mut set = StateSet::new(bits, &watch).unwrap();
            states
                .chunks(999)
                .chain(states.chunks(5000))
                .for_each(|batch| set.insert(&batch.concat()).unwrap());
            let mut seen = HashSet::new();
            states.retain(|state| seen.insert(state.clone()));
            assert!(set.list() == states.concat(), "{bits} bits");
        }
    }
}
