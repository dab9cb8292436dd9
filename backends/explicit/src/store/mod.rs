//! Exact sets of states. Nothing is ever told apart by its hash alone.
//!
//! A probe of a large table misses every cache, so states come in batches, and each one's place is
//! fetched well before it is looked at.

mod index;
mod inline;
mod pages;
mod quotient;
mod recent;
mod scan;
mod set;

pub use index::Index;
pub use set::StateSet;

/// How many probes ahead a place is fetched.
const LOOKAHEAD: usize = 32;
/// The most states that are inserted at a time.
const BATCH: usize = 4096;

/// The high bits pick a place in a table.
#[inline(always)]
pub fn hash(state: &[u64]) -> u64 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        (product >> 64) as u64 ^ product as u64
    };
    let mixed = state.iter().fold(0x243f_6a88_85a3_08d3, |hash, &word| {
        fold(hash ^ word, 0x9e37_79b9_7f4a_7c15)
    });
    mixed.wrapping_mul(0xd6e8_feb8_6659_fd93)
}

/// Which of `shards` holds the state.
#[inline(always)]
pub fn owner(state: &[u64], shards: usize) -> usize {
    let mixed = state.iter().fold(0, |mixed: u64, &word| {
        (mixed.rotate_left(26) ^ word).wrapping_mul(0xa076_1d64_78bd_642f)
    });
    (((mixed >> 32) * shards as u64) >> 32) as usize
}
