//! A large set of states of less than a word, in half a word each (Cleary's compact hashing).
//!
//! A state is scrambled one to one into a code of as many bits. The code's high bits pick a bucket
//! and its low 32 bits are stored, so that the two together still tell the whole state. They overlap
//! by three bits or more, which say how far an entry has spilt from its own bucket. The few codes
//! that would spill further, or that look like an empty slot, are kept aside.

use invar_backend::Stop;
use rustc_hash::FxHashSet;

use super::pages::{HUGE_PAGE, Pages, WordList, prefetch};
use super::scan::{Scan, Scanning, with_best_scan};
use super::{BATCH, LOOKAHEAD};
use crate::watch::{Lease, Watch};
use crate::word::low_bits;

const SLOTS: usize = 16;
/// An entry lies in its own bucket or one of the next, up to this many in all.
const REACH: usize = 8;
const LEAST_BUCKET_BITS: u32 = 12;

pub struct QuotientSet<'a> {
    /// It has [`REACH`] spare buckets at its end.
    table: Pages,
    code_bits: u32,
    bucket_bits: u32,
    aside: FxHashSet<u64>,
    len: usize,
    codes: Vec<u64>,
    lease: Lease<'a>,
}

/// The logarithm of the fewest buckets that states of this many bits can be told apart in.
fn least_bucket_bits(state_bits: u32) -> u32 {
    (state_bits + REACH.ilog2())
        .saturating_sub(32)
        .max(LEAST_BUCKET_BITS)
}

fn table_words(bucket_bits: u32) -> usize {
    ((1 << bucket_bits) + REACH) * SLOTS / 2
}

#[inline(always)]
fn scrambled(state: u64, bits: u32) -> u64 {
    let mixed = state.wrapping_mul(0x9e37_79b9_7f4a_7c15) & low_bits(bits);
    (mixed ^ mixed >> (bits / 2)).wrapping_mul(0xd6e8_feb8_6659_fd93) & low_bits(bits)
}

impl<'a> QuotientSet<'a> {
    /// With fewer states of this many bits, its table would be too empty.
    pub fn least_len(state_bits: u32) -> u64 {
        (SLOTS as u64 / 3) << least_bucket_bits(state_bits)
    }

    pub fn new(state_bits: u32, watch: &'a Watch<'a>) -> Result<Self, Stop> {
        let (bucket_bits, mut lease) = (least_bucket_bits(state_bits), Lease::new(watch));
        lease.resize(8 * table_words(bucket_bits))?;
        let table = Pages::zeroed(table_words(bucket_bits))?;
        Ok(Self {
            table,
            code_bits: state_bits.max(32),
            bucket_bits,
            aside: FxHashSet::default(),
            len: 0,
            codes: vec![0; BATCH],
            lease,
        })
    }

    /// Adds the states, and appends to `fresh` those that are new.
    pub fn insert(&mut self, states: &[u64], fresh: &mut WordList) -> Result<(), Stop> {
        for states in states.chunks(BATCH) {
            while self.len + states.len() > (SLOTS * 13 / 16) << self.bucket_bits {
                self.grow()?;
            }
            let count = with_best_scan(Insertion {
                set: self,
                states,
                fresh: fresh.spare(states.len())?,
            });
            fresh.accept(count);
            self.len += count;
        }
        Ok(())
    }

    /// Codes keep their order, so both tables are passed through once, and the old one is given back
    /// as the new one is filled.
    fn grow(&mut self) -> Result<(), Stop> {
        let old_shift = self.code_bits - self.bucket_bits;
        self.bucket_bits += if self.table.len() < HUGE_PAGE { 2 } else { 1 };
        self.lease.resize(
            8 * table_words(self.bucket_bits) + (1 << self.bucket_bits) + 16 * self.aside.len(),
        )?;
        let mut old = std::mem::replace(
            &mut self.table,
            Pages::zeroed(table_words(self.bucket_bits))?,
        );
        let (buckets, shift): (&mut [[u32; SLOTS]], _) = (
            bytemuck::cast_slice_mut(&mut self.table),
            self.code_bits - self.bucket_bits,
        );
        let (mut filled, aside) = (vec![0u8; buckets.len()], std::mem::take(&mut self.aside));
        let mut place = |code: u64| {
            let home = (code >> shift) as usize;
            match (home..home + REACH)
                .find(|&at| usize::from(filled[at]) < SLOTS)
                .filter(|_| code as u32 != 0)
            {
                Some(at) => {
                    buckets[at][usize::from(filled[at]) % SLOTS] = code as u32;
                    filled[at] += 1;
                }
                None => drop(self.aside.insert(code)),
            }
        };
        const RUN: usize = 32;
        let mut held = [0; RUN * SLOTS];
        for start in (0..old.len()).step_by(HUGE_PAGE) {
            self.lease.watch.check()?;
            let page = start..old.len().min(start + HUGE_PAGE);
            let old_buckets: &[[u32; SLOTS]] = bytemuck::cast_slice(&old[page.clone()]);
            for (first, run) in (start as u64 * 2 / SLOTS as u64..)
                .step_by(RUN)
                .zip(old_buckets.chunks(RUN))
            {
                let mut count = 0;
                for (at, bucket) in (first..).zip(run) {
                    for (code, &low) in held[count..count + SLOTS].iter_mut().zip(bucket) {
                        let spilt = at.wrapping_sub(u64::from(low) >> old_shift) % REACH as u64;
                        *code = at.wrapping_sub(spilt) << old_shift | u64::from(low);
                    }
                    count += bucket.iter().filter(|&&low| low != 0).count();
                }
                for &code in &held[..count] {
                    place(code);
                }
            }
            old.release(page);
        }
        aside.into_iter().for_each(place);
        Ok(())
    }
}

struct Insertion<'a, 'set> {
    set: &'a mut QuotientSet<'set>,
    states: &'a [u64],
    fresh: &'a mut [u64],
}

impl Scanning for Insertion<'_, '_> {
    /// How many states are new.
    type Output = usize;

    #[inline(always)]
    fn run<S: Scan>(self) -> usize {
        let Self { set, states, fresh } = self;
        let (bits, shift) = (set.code_bits, set.code_bits - set.bucket_bits);
        let (buckets, codes): (&mut [[u32; SLOTS]], _) = (
            bytemuck::cast_slice_mut(&mut set.table),
            &mut set.codes[..states.len()],
        );
        let mut count = 0;
        for ahead in 0..states.len() + LOOKAHEAD {
            if let Some(&state) = states.get(ahead) {
                codes[ahead] = scrambled(state, bits);
                prefetch(buckets, (codes[ahead] >> shift) as usize);
            }
            let Some(&code) = codes.get(ahead.wrapping_sub(LOOKAHEAD)) else {
                continue;
            };
            let home = (code >> shift) as usize;
            let mut at = if code as u32 == 0 { home + REACH } else { home };
            let is_new = loop {
                if at == home + REACH {
                    break set_aside(&mut set.aside, code);
                }
                let bucket = &mut buckets[at];
                let found = S::halves(bucket, code as u32);
                let usable = found | S::halves(bucket, 0);
                if usable != 0 {
                    bucket[usable.trailing_zeros() as usize % SLOTS] = code as u32;
                    break found == 0;
                }
                at += 1;
            };
            fresh[count] = states[ahead - LOOKAHEAD];
            count += usize::from(is_new);
        }
        count
    }
}

#[cold]
#[inline(never)]
fn set_aside(aside: &mut FxHashSet<u64>, code: u64) -> bool {
    aside.insert(code)
}
