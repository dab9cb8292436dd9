//! Numbers states of any width in the order that they are first seen.
//!
//! The states lie in a list. A slot of the table holds the top half of a state's hash and its number.

use invar_backend::Stop;

use super::pages::{HUGE_PAGE, Pages, WordList, prefetch};
use super::{LOOKAHEAD, hash};
use crate::watch::{Lease, Watch};

const TAG: u64 = !(u32::MAX as u64);

pub struct Index<'a> {
    states: WordList<'a>,
    table: Pages,
    width: usize,
    len: usize,
    hashes: Vec<u64>,
    lease: Lease<'a>,
}

impl<'a> Index<'a> {
    pub fn new(width: usize, watch: &'a Watch<'a>) -> Result<Self, Stop> {
        Ok(Self {
            states: WordList::new(watch)?,
            table: Pages::zeroed(1 << 9)?,
            width,
            len: 0,
            hashes: Vec::new(),
            lease: Lease::new(watch),
        })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// All states, by number.
    pub fn states(&self) -> &[u64] {
        &self.states
    }

    pub fn get(&self, number: u32) -> &[u64] {
        &self.states[number as usize * self.width..][..self.width]
    }

    pub fn find(&self, state: &[u64]) -> Option<u32> {
        probe(&self.table, &self.states, state, hash(state)).ok()
    }

    /// Tells the number of each record's state, which starts at `offset`, adding those that are new.
    pub fn insert(
        &mut self,
        records: &[u64],
        stride: usize,
        offset: usize,
        mut numbered: impl FnMut(u32),
    ) -> Result<(), Stop> {
        let (width, count) = (self.width, records.len() / stride);
        while self.len + count > self.table.len() / 8 * 5 {
            self.grow()?;
        }
        self.states.spare(count * width)?;
        let state = |at: usize| &records[at * stride + offset..][..width];
        self.hashes.clear();
        self.hashes.extend((0..count).map(|at| hash(state(at))));
        let (table, hashes) = (&mut self.table[..], &self.hashes[..]);
        hashes
            .iter()
            .take(LOOKAHEAD)
            .for_each(|&hash| prefetch(table, home(table, hash)));
        for (at, &hash) in hashes.iter().enumerate() {
            if let Some(&far) = hashes.get(at + LOOKAHEAD) {
                prefetch(table, home(table, far));
            }
            if let Some(&near) = hashes.get(at + LOOKAHEAD / 2) {
                let (first, second) = (
                    table[home(table, near)],
                    table[(home(table, near) + 1) & (table.len() - 1)],
                );
                let likely = if (first ^ near) & TAG == 0 {
                    first
                } else {
                    second
                };
                let likely = if (likely ^ near) & TAG == 0 {
                    likely as u32 as usize
                } else {
                    1
                };
                prefetch(&self.states, likely.wrapping_sub(1).wrapping_mul(width));
            }
            numbered(match probe(table, &self.states, state(at), hash) {
                Ok(number) => number,
                Err(free) => {
                    self.states.extend(state(at))?;
                    self.len += 1;
                    table[free] = hash & TAG | self.len as u64;
                    self.len as u32 - 1
                }
            });
        }
        Ok(())
    }

    /// Whether the state is new.
    pub fn add(&mut self, state: &[u64]) -> Result<bool, Stop> {
        let before = self.len;
        self.insert(state, self.width, 0, |_| ())?;
        Ok(self.len > before)
    }

    fn grow(&mut self) -> Result<(), Stop> {
        let words = self.table.len()
            * if self.table.len() < HUGE_PAGE / 2 {
                4
            } else {
                2
            };
        if words as u64 > 1 << 32 {
            return Err(Stop::Memory);
        }
        self.lease.resize(8 * words)?;
        let mut old = std::mem::replace(&mut self.table, Pages::zeroed(words)?);
        let table = &mut self.table[..];
        for start in (0..old.len()).step_by(HUGE_PAGE) {
            self.lease.watch.check()?;
            let page = start..old.len().min(start + HUGE_PAGE);
            for &slot in old[page.clone()].iter().filter(|&&slot| slot != 0) {
                let mut at = home(table, slot);
                while table[at] != 0 {
                    at = (at + 1) & (words - 1);
                }
                table[at] = slot;
            }
            old.release(page);
        }
        Ok(())
    }
}

fn home(table: &[u64], hash: u64) -> usize {
    (hash >> (64 - table.len().trailing_zeros())) as usize
}

/// The state's number, or else the free slot where it belongs.
#[inline(always)]
fn probe(table: &[u64], states: &[u64], state: &[u64], hash: u64) -> Result<u32, usize> {
    let mut at = home(table, hash);
    loop {
        let slot = table[at];
        if slot == 0 {
            return Err(at);
        }
        let number = slot as u32 - 1;
        if (slot ^ hash) & TAG == 0
            && states[number as usize * state.len()..]
                .iter()
                .zip(state)
                .all(|(a, b)| a == b)
        {
            return Ok(number);
        }
        at = (at + 1) & (table.len() - 1);
    }
}
