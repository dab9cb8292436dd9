//! A set of states of one or two words, kept in the table itself.
//!
//! A bucket is one cache line, filled from the front. All of it is compared at once, and whether a
//! state is new decides no branch. A full bucket spills into the next.
#![allow(unsafe_code)]

use invar_backend::Stop;

use super::pages::{HUGE_PAGE, Pages, WordList, prefetch};
use super::{LOOKAHEAD, hash};
use crate::watch::{Lease, Watch};

const BUCKET: usize = 8;

pub struct InlineSet<'a> {
    table: Pages,
    width: usize,
    len: usize,
    /// The state of all zeros looks like an empty slot, so it is kept here.
    has_zero: bool,
    lease: Lease<'a>,
}

/// Compares the words of a bucket.
trait Scan {
    /// A bit for each word that equals its counterpart in the state, repeated across the bucket.
    fn equal<const WIDTH: usize>(bucket: &[u64; BUCKET], state: &[u64; WIDTH]) -> u32;
}

struct Portable;

impl Scan for Portable {
    #[inline(always)]
    fn equal<const WIDTH: usize>(bucket: &[u64; BUCKET], state: &[u64; WIDTH]) -> u32 {
        (0..BUCKET).fold(0, |bits, at| {
            bits | u32::from(bucket[at] == state[at % WIDTH]) << at
        })
    }
}

/// Only for processors that have AVX2.
#[cfg(target_arch = "x86_64")]
struct Avx2;

#[cfg(target_arch = "x86_64")]
impl Scan for Avx2 {
    #[inline(always)]
    fn equal<const WIDTH: usize>(bucket: &[u64; BUCKET], state: &[u64; WIDTH]) -> u32 {
        use std::arch::x86_64::*;
        let (first, last) = (state[0] as i64, state[WIDTH - 1] as i64);
        // SAFETY: only `insert_with_avx2` uses this type, and each load is of half the bucket.
        unsafe {
            let wanted = _mm256_set_epi64x(last, first, last, first);
            let low = _mm256_cmpeq_epi64(_mm256_loadu_si256(bucket.as_ptr().cast()), wanted);
            let high = _mm256_cmpeq_epi64(_mm256_loadu_si256(bucket[4..].as_ptr().cast()), wanted);
            (_mm256_movemask_pd(_mm256_castsi256_pd(low))
                | _mm256_movemask_pd(_mm256_castsi256_pd(high)) << 4) as u32
        }
    }
}

/// A bit at the first word of each slot that holds the state.
#[inline(always)]
fn slots_with<S: Scan, const WIDTH: usize>(bucket: &[u64; BUCKET], state: &[u64; WIDTH]) -> u32 {
    let words = S::equal(bucket, state);
    if WIDTH == 1 {
        words
    } else {
        words & words >> 1 & 0x55
    }
}

/// Adds a state other than zero to a table that has room. True if it is new.
#[inline(always)]
fn add<S: Scan, const WIDTH: usize>(
    buckets: &mut [[u64; BUCKET]],
    mut at: usize,
    state: &[u64; WIDTH],
) -> bool {
    loop {
        let bucket = &mut buckets[at];
        let found = slots_with::<S, WIDTH>(bucket, state);
        let usable = found | slots_with::<S, WIDTH>(bucket, &[0; WIDTH]);
        if usable != 0 {
            let word = usable.trailing_zeros() as usize & (BUCKET - WIDTH);
            bucket[word..word + WIDTH].copy_from_slice(state);
            return found == 0;
        }
        at = (at + 1) & (buckets.len() - 1);
    }
}

impl<'a> InlineSet<'a> {
    pub const WIDEST: usize = 2;

    pub fn new(width: usize, watch: &'a Watch<'a>) -> Result<Self, Stop> {
        Ok(Self {
            table: Pages::zeroed(1 << 10)?,
            width,
            len: 0,
            has_zero: false,
            lease: Lease::new(watch),
        })
    }

    /// Adds the states, and appends to `fresh` those that are new.
    pub fn insert(&mut self, states: &[u64], fresh: &mut WordList) -> Result<(), Stop> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
        {
            // SAFETY: the processor has these features.
            return unsafe { self.insert_with_avx2(states, fresh) };
        }
        self.insert_with::<Portable>(states, fresh)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    fn insert_with_avx2(&mut self, states: &[u64], fresh: &mut WordList) -> Result<(), Stop> {
        self.insert_with::<Avx2>(states, fresh)
    }

    #[inline(always)]
    fn insert_with<S: Scan>(&mut self, states: &[u64], fresh: &mut WordList) -> Result<(), Stop> {
        if self.width == 1 {
            self.insert_as::<S, 1>(states, fresh)
        } else {
            self.insert_as::<S, 2>(states, fresh)
        }
    }

    #[inline(always)]
    fn insert_as<S: Scan, const WIDTH: usize>(
        &mut self,
        states: &[u64],
        fresh: &mut WordList,
    ) -> Result<(), Stop> {
        const BATCH: usize = 2048;
        let mut homes = [0; BATCH + LOOKAHEAD];
        for states in states.as_chunks::<WIDTH>().0.chunks(BATCH) {
            while (self.len + states.len()) * WIDTH > self.table.len() / 4 * 3 {
                self.grow::<WIDTH>()?;
            }
            let buckets = self.table.as_chunks_mut::<BUCKET>().0;
            let shift = 64 - buckets.len().ilog2();
            for (home, state) in homes.iter_mut().zip(states) {
                *home = (hash(state) >> shift) as usize;
            }
            homes[..LOOKAHEAD.min(states.len())]
                .iter()
                .for_each(|home| prefetch(buckets.as_flattened(), home * BUCKET));
            let new = fresh
                .spare(states.len() * WIDTH)?
                .as_chunks_mut::<WIDTH>()
                .0;
            let mut count = 0;
            for ((state, &home), ahead) in states.iter().zip(&homes).zip(&homes[LOOKAHEAD..]) {
                prefetch(buckets.as_flattened(), ahead * BUCKET);
                new[count] = *state;
                count += usize::from(match *state == [0; WIDTH] {
                    true => !std::mem::replace(&mut self.has_zero, true),
                    false => add::<S, WIDTH>(buckets, home, state),
                });
            }
            fresh.accept(count * WIDTH);
            self.len += count;
        }
        Ok(())
    }

    /// Buckets keep their order, so both tables are passed through once, and the old one is given
    /// back as the new one is filled.
    #[inline(always)]
    fn grow<const WIDTH: usize>(&mut self) -> Result<(), Stop> {
        let words = self.table.len()
            * if self.table.len() < HUGE_PAGE / 2 {
                4
            } else {
                2
            };
        self.lease.resize(8 * words)?;
        let mut old = std::mem::replace(&mut self.table, Pages::zeroed(words)?);
        let buckets = self.table.as_chunks_mut::<BUCKET>().0;
        let shift = 64 - buckets.len().ilog2();
        const RUN: usize = 512;
        let (mut held, mut filled) = ([[0; WIDTH]; RUN], vec![0u8; buckets.len()]);
        for start in (0..old.len()).step_by(HUGE_PAGE) {
            self.lease.watch.check()?;
            let page = start..old.len().min(start + HUGE_PAGE);
            for slots in old[page.clone()].as_chunks::<WIDTH>().0.chunks(RUN) {
                let mut count = 0;
                for state in slots {
                    held[count % RUN] = *state;
                    count += usize::from(*state != [0; WIDTH]);
                }
                for state in &held[..count] {
                    let mut at = (hash(state) >> shift) as usize;
                    while usize::from(filled[at]) == BUCKET {
                        at = (at + 1) & (buckets.len() - 1);
                    }
                    buckets[at][usize::from(filled[at])..][..WIDTH].copy_from_slice(state);
                    filled[at] += WIDTH as u8;
                }
            }
            old.release(page);
        }
        Ok(())
    }
}
