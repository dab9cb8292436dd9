//! Masks, constant shifts and unions, in one normal form. Taking fields out of a word and putting
//! them back then cancels, and bits that move the same distance move together.

use smallvec::SmallVec;

use super::{Term, Word, Words, low_bits};

/// The bits under `mask` of a word that was moved `shift` places up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slice {
    pub shift: i32,
    pub mask: u64,
}

impl Slice {
    pub fn of(self, value: u64) -> u64 {
        shifted(value, self.shift) & self.mask
    }
}

pub(super) fn shifted(value: u64, shift: i32) -> u64 {
    let moved = if shift < 0 {
        value.checked_shr(shift.unsigned_abs())
    } else {
        value.checked_shl(shift as u32)
    };
    moved.unwrap_or(0)
}

/// A union of more slices than this stays whole inside another, where its value can be shared.
const FLATTENED_SLICES: usize = 2;

impl Words {
    pub fn masked(&mut self, word: Word, mask: u64) -> Word {
        self.slices([(word, Slice { shift: 0, mask })], 0)
    }

    /// The `bits` bits from `shift` up.
    pub fn field(&mut self, word: Word, shift: u32, bits: u32) -> Word {
        self.slices(
            [(
                word,
                Slice {
                    shift: -(shift as i32),
                    mask: low_bits(bits),
                },
            )],
            0,
        )
    }

    /// The union of `ones` and of each word, moved up by its distance.
    pub fn union(&mut self, words: impl IntoIterator<Item = (Word, i32)>, ones: u64) -> Word {
        self.slices(
            words.into_iter().map(|(word, shift)| {
                (
                    word,
                    Slice {
                        shift,
                        mask: u64::MAX,
                    },
                )
            }),
            ones,
        )
    }

    pub fn slices(
        &mut self,
        given: impl IntoIterator<Item = (Word, Slice)>,
        mut ones: u64,
    ) -> Word {
        let mut parts: SmallVec<(Word, Slice), 4> = SmallVec::new();
        for (word, slice) in given {
            let entry = &self[word];
            let slice = Slice {
                mask: slice.of(entry.possible),
                ..slice
            };
            match &entry.term {
                Term::Constant(_) => ones |= slice.mask,
                Term::Slices(inner, inner_ones)
                    if inner.iter().filter(|part| slice.of(part.mask) != 0).count()
                        <= FLATTENED_SLICES =>
                {
                    ones |= slice.of(*inner_ones);
                    let composed = inner.iter().map(|part| Slice {
                        shift: part.shift + slice.shift,
                        mask: slice.of(part.mask),
                    });
                    parts.extend(entry.args.iter().copied().zip(composed));
                }
                _ => parts.push((word, slice)),
            }
        }
        parts.retain(|(_, slice)| slice.mask & !ones != 0);
        parts.sort_unstable();
        parts.dedup_by(|later, kept| {
            let together = later.0 == kept.0 && later.1.shift == kept.1.shift;
            if together {
                kept.1.mask |= later.1.mask;
            }
            together
        });
        match parts[..] {
            [] => return self.constant(ones),
            [(word, slice)]
                if ones == 0
                    && slice
                        == (Slice {
                            shift: 0,
                            mask: self[word].possible,
                        }) =>
            {
                return word;
            }
            [(word, slice)] => {
                if let Some(mapped) = self.map_lookup(word, |entry| slice.of(entry) | ones) {
                    return mapped;
                }
            }
            _ => {}
        }
        let possible = parts.iter().fold(ones, |all, part| all | part.1.mask);
        let (words, slices): (SmallVec<Word, 4>, Vec<Slice>) = parts.into_iter().unzip();
        self.intern(Term::Slices(slices.into(), ones), &words, possible)
    }

    /// `word` as one slice of another word, or else of itself.
    pub fn as_slice(&self, word: Word) -> (Word, Slice) {
        let entry = &self[word];
        match &entry.term {
            Term::Slices(slices, 0) if slices.len() == 1 => (entry.args[0], slices[0]),
            _ => (
                word,
                Slice {
                    shift: 0,
                    mask: entry.possible,
                },
            ),
        }
    }

    /// The bits that are always set.
    pub fn certain(&self, word: Word) -> u64 {
        if let Term::Constant(ones) | Term::Slices(_, ones) = self[word].term {
            ones
        } else {
            0
        }
    }
}
