//! Drops the states that came lately, before they cost a probe of a large table. Where transitions
//! commute, most successors are those of a neighbour in the layer too.

/// The logarithm of how many states it remembers: few enough to stay in a near cache.
const SLOT_BITS: u32 = 15;
/// It judges whether it pays after this many states…
const TRIAL: usize = 1 << 16;
/// …and if not, rests for this many.
const REST: usize = 1 << 21;

pub struct Recent {
    /// The words in a state. Those of more than two are all let through.
    width: usize,
    /// Each holds a state that has come, or else one that does not belong in it.
    slots: Vec<u64>,
    kept: Vec<u64>,
    /// In this trial.
    seen: usize,
    dropped: usize,
    resting: usize,
}

fn slot<const W: usize>(state: [u64; W]) -> usize {
    let mixed = state.iter().fold(0, |mixed: u64, &word| {
        (mixed.rotate_left(26) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    });
    (mixed >> (64 - SLOT_BITS)) as usize
}

impl Recent {
    /// It rests at first, since a small table is as near as it is.
    pub fn new(width: usize) -> Self {
        Self {
            width,
            slots: Vec::new(),
            kept: Vec::new(),
            seen: 0,
            dropped: 0,
            resting: 2 * TRIAL,
        }
    }

    /// The states, in their order, without some that it has been given before.
    pub fn filter<'a>(&'a mut self, states: &'a [u64]) -> &'a [u64] {
        let count = states.len() / self.width;
        let kept = match self.width {
            1 if self.resting == 0 => self.keep_new::<1>(states),
            2 if self.resting == 0 => self.keep_new::<2>(states),
            _ => {
                self.resting = self.resting.saturating_sub(count);
                return states;
            }
        };
        (self.seen, self.dropped) = (self.seen + count, self.dropped + count - kept);
        if self.seen >= TRIAL {
            self.resting = if 4 * self.dropped < self.seen {
                REST
            } else {
                0
            };
            (self.seen, self.dropped) = (0, 0);
        }
        &self.kept[..kept * self.width]
    }

    /// Gives how many it has kept.
    fn keep_new<const W: usize>(&mut self, states: &[u64]) -> usize {
        if self.slots.is_empty() {
            self.slots = vec![0; W << SLOT_BITS];
            self.slots.as_chunks_mut().0[slot([0; W])] = [1; W];
        }
        self.kept.resize(self.kept.len().max(states.len()), 0);
        let slots = &mut self.slots.as_chunks_mut().0[..1 << SLOT_BITS];
        let (kept, mut count) = (self.kept.as_chunks_mut().0, 0);
        for &state in states.as_chunks::<W>().0 {
            let last = std::mem::replace(&mut slots[slot(state)], state);
            kept[count] = state;
            count += usize::from(last != state);
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drops_only_repeats<const W: usize>() {
        let mut recent = Recent {
            resting: 0,
            ..Recent::new(W)
        };
        let states = [[0; W], [1; W], [0; W], [7; W], [1; W]];
        assert_eq!(
            recent.filter(states.as_flattened()),
            [[0; W], [1; W], [7; W]].as_flattened()
        );
    }

    #[test]
    fn keeps_the_first_of_each_state_even_of_zeros() {
        drops_only_repeats::<1>();
        drops_only_repeats::<2>();
    }
}
