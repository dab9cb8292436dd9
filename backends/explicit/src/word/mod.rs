//! Expressions over 64-bit words: what the IR becomes once its variables have places in a state.
//!
//! Terms are shared and folded as they are made. Every term is total: it has a value, and reads only
//! its own tables and state, whatever its operands are, so it may be computed before its guard is.

mod binary;
mod logic;
mod slices;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use binary::Binary;
pub use logic::Match;
pub use slices::Slice;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Word(u32);

impl Word {
    pub const ZERO: Word = Word(0);
    pub const ONE: Word = Word(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The counter of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Counter {
    /// Of the loop at this depth of a rule.
    Input(u32),
    /// Of a quantifier.
    Bound(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Constant(u64),
    /// `[index]`: that word of the state.
    State,
    /// The position of the state among those that a kernel is run on.
    Serial,
    /// The counter, which is at most this.
    Counter(Counter, u64),
    /// `[index]`.
    Lookup(Arc<[u64]>),
    Binary(Binary),
    PopCount,
    /// `[condition, then, else]`.
    Select,
    /// `[index, choices…]`.
    Pick,
    All,
    Any,
    /// The union of these constant bits and of one slice of each operand.
    Slices(Box<[Slice]>, u64),
    /// `[body]`: whether the body holds for some value of the counter up to this.
    Exists(Counter, u64),
}

/// The innermost thing that a term's value depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Level {
    State,
    Input(u32),
    Bound,
}

type Operands = SmallVec<Word, 3>;

#[derive(Debug)]
pub struct Entry {
    pub term: Term,
    pub args: Operands,
    /// The bits that can be set.
    pub possible: u64,
    pub level: Level,
}

#[derive(Debug)]
pub struct Words {
    entries: Vec<Entry>,
    shared: FxHashMap<(Term, Operands), Word>,
}

impl Default for Words {
    fn default() -> Self {
        let mut words = Self {
            entries: Vec::new(),
            shared: FxHashMap::default(),
        };
        words.constant(0);
        words.constant(1);
        words
    }
}

impl std::ops::Index<Word> for Words {
    type Output = Entry;

    fn index(&self, word: Word) -> &Entry {
        &self.entries[word.index()]
    }
}

/// The lowest `bits` bits, or all 64.
pub fn low_bits(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits.min(64)).unwrap_or(0)
}

/// Every bit of any number up to `most`.
fn bits_up_to(most: u64) -> u64 {
    low_bits(most.bit_width())
}

impl Words {
    /// Every word, operands first.
    pub fn all_words(&self) -> impl DoubleEndedIterator<Item = Word> + ExactSizeIterator + use<> {
        (0..self.entries.len() as u32).map(Word)
    }

    fn intern(&mut self, term: Term, args: &[Word], possible: u64) -> Word {
        if possible == 0 && !self.entries.is_empty() {
            return Word::ZERO;
        }
        let own = match term {
            Term::Counter(Counter::Input(depth), _) => Level::Input(depth),
            Term::Counter(Counter::Bound(_), _) => Level::Bound,
            _ => Level::State,
        };
        let entries = &mut self.entries;
        *self
            .shared
            .entry((term, args.into()))
            .or_insert_with_key(|(term, args)| {
                let level = args
                    .iter()
                    .map(|arg| entries[arg.index()].level)
                    .fold(own, Level::max);
                entries.push(Entry {
                    term: term.clone(),
                    args: args.clone(),
                    possible,
                    level,
                });
                Word(entries.len() as u32 - 1)
            })
    }

    pub fn constant(&mut self, value: u64) -> Word {
        self.intern(Term::Constant(value), &[], value)
    }

    pub fn as_constant(&self, word: Word) -> Option<u64> {
        if let Term::Constant(value) = self[word].term {
            Some(value)
        } else {
            None
        }
    }

    /// A word of the state, which has no bits but the `used` ones.
    pub fn state(&mut self, index: usize, used: u64) -> Word {
        let index = self.constant(index as u64);
        self.intern(Term::State, &[index], used)
    }

    /// One of `count` words of the state, from `first` on.
    pub fn state_at(&mut self, first: usize, count: usize, offset: Word) -> Word {
        let offset = self.index_below(offset, count);
        let index = self.with_constant(Binary::Add, offset, first as u64);
        self.intern(Term::State, &[index], u64::MAX)
    }

    pub fn serial(&mut self) -> Word {
        self.intern(Term::Serial, &[], u64::MAX)
    }

    pub fn counter(&mut self, counter: Counter, last: u64) -> Word {
        self.intern(Term::Counter(counter, last), &[], bits_up_to(last))
    }

    pub fn exists(&mut self, counter: Counter, last: u64, body: Word) -> Word {
        if self[body].level < Level::Bound {
            body
        } else {
            self.intern(Term::Exists(counter, last), &[body], 1)
        }
    }

    /// `index` if it is below `len`, and otherwise some number that is.
    fn index_below(&mut self, index: Word, len: usize) -> Word {
        let last = len as u64 - 1;
        if self[index].possible <= last {
            return index;
        }
        let masked = self.masked(index, bits_up_to(last));
        self.with_constant(Binary::Min, masked, last)
    }

    /// The entry at `index`; anything if there is none.
    pub fn lookup(&mut self, table: &[u64], index: Word) -> Word {
        let index = self.masked(index, bits_up_to(table.len() as u64 - 1));
        let entry = |at: u64| table[(at as usize).min(table.len() - 1)];
        if let Some(at) = self.as_constant(index) {
            return self.constant(entry(at));
        }
        if let Some(composed) = self.map_lookup(index, entry) {
            return composed;
        }
        let padded: Arc<[u64]> = (0..=self[index].possible).map(entry).collect();
        if padded.iter().all(|&value| value == padded[0]) {
            return self.constant(padded[0]);
        }
        let possible = padded.iter().fold(0, |all, value| all | value);
        if possible == 1 && padded.len() <= 64 {
            let bits = self.constant(padded.iter().rev().fold(0, |bits, bit| bits << 1 | bit));
            let moved = self.binary(Binary::Shr, bits, index);
            return self.masked(moved, 1);
        }
        self.intern(Term::Lookup(padded), &[index], possible)
    }

    /// If `word` is an entry of a short table: the same entry of the table of `map`'s results.
    fn map_lookup(&mut self, word: Word, map: impl Fn(u64) -> u64) -> Option<Word> {
        const LONGEST_MAPPED_TABLE: usize = 256;
        let Term::Lookup(table) = &self[word].term else {
            return None;
        };
        if table.len() > LONGEST_MAPPED_TABLE {
            return None;
        }
        let mapped: Vec<u64> = table.iter().map(|&entry| map(entry)).collect();
        Some(self.lookup(&mapped, self[word].args[0]))
    }

    /// The choice at `index`; anything if there is none.
    pub fn pick(&mut self, index: Word, choices: &[Word]) -> Word {
        const LONGEST_CHAIN: usize = 8;
        if let Some(at) = self.as_constant(index) {
            return choices.get(at as usize).copied().unwrap_or(Word::ZERO);
        }
        if let Some(table) = choices
            .iter()
            .map(|&choice| self.as_constant(choice))
            .collect::<Option<Vec<u64>>>()
        {
            return self.lookup(&table, index);
        }
        if choices.len() <= LONGEST_CHAIN {
            return (1..)
                .zip(&choices[1..])
                .fold(choices[0], |otherwise, (at, &choice)| {
                    let here = self.with_constant(Binary::Eq, index, at);
                    self.select(here, choice, otherwise)
                });
        }
        let possible = choices
            .iter()
            .fold(0, |all, &choice| all | self[choice].possible);
        self.intern(Term::Pick, &[&[index], choices].concat(), possible)
    }

    pub fn select(&mut self, condition: Word, then: Word, otherwise: Word) -> Word {
        match (self.as_constant(condition), then, otherwise) {
            (Some(0), ..) => otherwise,
            (Some(_), ..) => then,
            _ if then == otherwise => then,
            (_, Word::ONE, Word::ZERO) => condition,
            (_, Word::ZERO, Word::ONE) => self.not(condition),
            _ => self.intern(
                Term::Select,
                &[condition, then, otherwise],
                self[then].possible | self[otherwise].possible,
            ),
        }
    }

    pub fn pop_count(&mut self, word: Word) -> Word {
        match (self.as_constant(word), self[word].possible) {
            (Some(value), _) => self.constant(value.count_ones().into()),
            (_, possible) if possible.is_power_of_two() => {
                self.field(word, possible.trailing_zeros(), 1)
            }
            (_, possible) => self.intern(
                Term::PopCount,
                &[word],
                bits_up_to(possible.count_ones().into()),
            ),
        }
    }
}
