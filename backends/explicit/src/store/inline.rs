//! A set of states of one or two words, kept in the table itself.
//!
//! A bucket is one cache line, filled from the front. All of it is compared at once, and whether a
//! state is new decides no branch. A full bucket spills into the next.

use invar_backend::Stop;

use super::pages::{HUGE_PAGE, Pages, WordList, prefetch};
use super::scan::{Scan, Scanning, with_best_scan};
use super::{BATCH, LOOKAHEAD, hash};
use crate::watch::{Lease, Watch};

const BUCKET: usize = 8;

pub struct InlineSet<'a, const WIDTH: usize> {
    table: Pages,
    len: usize,
    /// The state of all zeros looks like an empty slot, so it is kept here.
    has_zero: bool,
    homes: Vec<usize>,
    lease: Lease<'a>,
}

impl<'a, const WIDTH: usize> InlineSet<'a, WIDTH> {
    pub fn new(watch: &'a Watch<'a>) -> Result<Self, Stop> {
        Ok(Self {
            table: Pages::zeroed(1 << 10)?,
            len: 0,
            has_zero: false,
            homes: vec![0; BATCH],
            lease: Lease::new(watch),
        })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Adds the states, and appends to `fresh` those that are new.
    pub fn insert(&mut self, states: &[u64], fresh: &mut WordList) -> Result<(), Stop> {
        for states in states.as_chunks::<WIDTH>().0.chunks(BATCH) {
            while (self.len + states.len()) * WIDTH > self.table.len() / 4 * 3 {
                self.grow()?;
            }
            let count = with_best_scan(Insertion {
                set: self,
                states,
                fresh: fresh.spare(states.len() * WIDTH)?.as_chunks_mut().0,
            });
            fresh.accept(count * WIDTH);
            self.len += count;
        }
        Ok(())
    }

    /// Hands over all the states in batches.
    pub fn drain(
        &mut self,
        mut take: impl FnMut(&[[u64; WIDTH]]) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        take(&[[0; WIDTH]][..self.has_zero.into()])?;
        drain_table(&mut self.table, self.lease.watch, take)
    }

    /// Buckets keep their order, so both tables are passed through once.
    fn grow(&mut self) -> Result<(), Stop> {
        let words = self.table.len()
            * if self.table.len() < HUGE_PAGE / 2 {
                4
            } else {
                2
            };
        self.lease.resize(8 * words + words / BUCKET)?;
        let mut old = std::mem::replace(&mut self.table, Pages::zeroed(words)?);
        let buckets = self.table.as_chunks_mut::<BUCKET>().0;
        let (shift, mut filled) = (64 - buckets.len().ilog2(), vec![0u8; buckets.len()]);
        drain_table::<WIDTH>(&mut old, self.lease.watch, |states| {
            for state in states {
                let mut at = (hash(state) >> shift) as usize;
                while usize::from(filled[at]) == BUCKET {
                    at = (at + 1) & (buckets.len() - 1);
                }
                buckets[at][usize::from(filled[at])..][..WIDTH].copy_from_slice(state);
                filled[at] += WIDTH as u8;
            }
            Ok(())
        })
    }
}

/// Hands over the states of a table in batches, giving back its memory as it goes.
fn drain_table<const WIDTH: usize>(
    table: &mut Pages,
    watch: &Watch,
    mut take: impl FnMut(&[[u64; WIDTH]]) -> Result<(), Stop>,
) -> Result<(), Stop> {
    const RUN: usize = 512;
    let mut held = [[0; WIDTH]; RUN];
    for start in (0..table.len()).step_by(HUGE_PAGE) {
        watch.check()?;
        let page = start..table.len().min(start + HUGE_PAGE);
        for slots in table[page.clone()].as_chunks::<WIDTH>().0.chunks(RUN) {
            let mut count = 0;
            for state in slots {
                held[count % RUN] = *state;
                count += usize::from(*state != [0; WIDTH]);
            }
            take(&held[..count])?;
        }
        table.release(page);
    }
    Ok(())
}

struct Insertion<'a, 'set, const WIDTH: usize> {
    set: &'a mut InlineSet<'set, WIDTH>,
    states: &'a [[u64; WIDTH]],
    fresh: &'a mut [[u64; WIDTH]],
}

impl<const WIDTH: usize> Scanning for Insertion<'_, '_, WIDTH> {
    /// How many states are new.
    type Output = usize;

    #[inline(always)]
    fn run<S: Scan>(self) -> usize {
        let Self { set, states, fresh } = self;
        let (buckets, homes) = (
            set.table.as_chunks_mut::<BUCKET>().0,
            &mut set.homes[..states.len()],
        );
        let (shift, mut count) = (64 - buckets.len().ilog2(), 0);
        for ahead in 0..states.len() + LOOKAHEAD {
            if let Some(state) = states.get(ahead) {
                homes[ahead] = (hash(state) >> shift) as usize;
                prefetch(buckets, homes[ahead]);
            }
            let Some(&home) = homes.get(ahead.wrapping_sub(LOOKAHEAD)) else {
                continue;
            };
            let state = &states[ahead - LOOKAHEAD];
            fresh[count] = *state;
            count += usize::from(match *state == [0; WIDTH] {
                true => !std::mem::replace(&mut set.has_zero, true),
                false => add::<S, WIDTH>(buckets, home, state),
            });
        }
        count
    }
}

/// A bit at the first word of each slot that holds the state.
#[inline(always)]
fn slots_with<S: Scan, const WIDTH: usize>(bucket: &[u64; BUCKET], state: &[u64; WIDTH]) -> u32 {
    let words = S::words(bucket, [state[0], state[WIDTH - 1]]);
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
