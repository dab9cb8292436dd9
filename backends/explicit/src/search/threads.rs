//! The shards of one process. A search starts with one, and takes one for each thread once it has
//! shown that it is worth them. Threads share no table: they send each other the states that they
//! do not own.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, TryRecvError, TrySendError, sync_channel};
use std::time::{Duration, Instant};

use invar_backend::Stop;

use super::breadth::{Layer, Plan, Shards, Tallies};
use super::shard::{Shard, Visited, distribute};

/// A layer is shared among threads if the one before took this long.
const WORTH_THREADS: Duration = Duration::from_micros(400);
/// A layer is shared among threads if it has this many states, whatever the one before took.
const LARGE_LAYER: u64 = 1 << 14;
const PARCEL_WORDS: usize = 1 << 12;
const PARCELS_IN_AN_INBOX: usize = 64;

pub struct Threads<'a> {
    plan: &'a Plan<'a>,
    shards: Vec<Shard<'a>>,
    /// Of the single shard that the search started with, once it has been split.
    earlier: Tallies,
    is_heavy: bool,
}

impl<'a> Threads<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Result<Self, Stop> {
        Ok(Self {
            plan,
            shards: vec![Shard::new(plan)?],
            earlier: Tallies::default(),
            is_heavy: false,
        })
    }

    fn wanted(&self) -> usize {
        self.plan.watch.context.settings.threads.max(1)
    }

    /// Gives each state to its owner. False once one has found what the search is after.
    fn deliver(shards: &mut [Shard], width: usize, states: &[u64]) -> Result<bool, Stop> {
        let mut lists = vec![Vec::new(); shards.len()];
        distribute(states, width, &mut lists);
        shards
            .iter_mut()
            .zip(lists)
            .try_fold(true, |more, (shard, list)| {
                Ok(shard.visited.absorb(&list)? && more)
            })
    }

    fn split(&mut self) -> Result<(), Stop> {
        let whole = self.shards.remove(0);
        self.shards = (0..self.wanted())
            .map(|_| Shard::new(self.plan))
            .collect::<Result<_, _>>()?;
        for depth in 0..whole.depth() {
            for states in whole.layer(depth).chunks(PARCEL_WORDS * self.plan.width) {
                self.plan.watch.check()?;
                Self::deliver(&mut self.shards, self.plan.width, states)?;
            }
            self.shards
                .iter_mut()
                .for_each(|shard| drop(shard.finish_layer()));
        }
        self.earlier = whole.tallies();
        Ok(())
    }

    fn expand_in_turn(&mut self, probing: bool) -> Result<(), Stop> {
        if let [only] = &mut self.shards[..] {
            return only.expand(probing, Visited::absorb);
        }
        let (width, mut lists) = (self.plan.width, vec![Vec::new(); self.shards.len()]);
        for (own, shard) in self.shards.iter_mut().enumerate() {
            shard.expand(probing, |visited, states| {
                distribute(states, width, &mut lists);
                visited.absorb(&std::mem::take(&mut lists[own]))
            })?;
        }
        self.shards
            .iter_mut()
            .zip(lists)
            .try_for_each(|(shard, list)| shard.visited.absorb(&list).map(drop))
    }

    fn expand_together(&mut self, probing: bool) -> Result<(), Stop> {
        let (senders, inboxes): (Vec<_>, Vec<_>) = self
            .shards
            .iter()
            .map(|_| sync_channel(PARCELS_IN_AN_INBOX))
            .unzip();
        let (width, over) = (self.plan.width, &AtomicBool::new(false));
        let couriers = inboxes.into_iter().enumerate().map(|(own, inbox)| Courier {
            own,
            width,
            inbox,
            lists: vec![Vec::new(); senders.len()],
            senders: senders.clone(),
            over,
        });
        let mut workers: Vec<_> = couriers.zip(&mut self.shards).collect();
        drop(senders);
        std::thread::scope(|scope| {
            let here = workers.pop();
            let others: Vec<_> = workers
                .into_iter()
                .map(|(courier, shard)| crate::spawn(scope, move || courier.work(shard, probing)))
                .collect();
            let own = here.map_or(Ok(()), |(courier, shard)| courier.work(shard, probing));
            others
                .into_iter()
                .map(|other| other.and_then(crate::join))
                .fold(own, Result::and)
        })
    }

    fn finish_layer(&mut self, took: Duration) -> Layer {
        let layer: Layer = self.shards.iter_mut().map(Shard::finish_layer).sum();
        // Until the search is split, the layers are what it is split from.
        if self.shards.len() == self.wanted() {
            self.shards.iter_mut().for_each(Shard::forget_layers);
        }
        // A small search gives the same path however many threads there are.
        self.is_heavy = layer.states >= LARGE_LAYER
            || (layer.states >= 1024 && took >= WORTH_THREADS && self.shards.len() > 1);
        layer
    }
}

impl Shards for Threads<'_> {
    fn seed(&mut self) -> Result<Layer, Stop> {
        let (plan, only) = (self.plan, &mut self.shards[0]);
        plan.first_states(&mut |states| {
            plan.watch.add_states(states.len() / plan.width);
            only.visited.absorb(states)
        })?;
        Ok(self.finish_layer(Duration::ZERO))
    }

    fn advance(&mut self, probing: bool) -> Result<Layer, Stop> {
        if self.is_heavy && self.shards.len() < self.wanted() {
            self.split()?;
        }
        let started = Instant::now();
        if self.is_heavy && self.shards.len() > 1 {
            self.expand_together(probing)
        } else {
            self.expand_in_turn(probing)
        }?;
        Ok(self.finish_layer(started.elapsed()))
    }

    fn parent(&mut self, depth: usize, child: &[u64]) -> Result<Option<Vec<u64>>, Stop> {
        self.shards
            .iter_mut()
            .find_map(|shard| shard.parent(depth, child).transpose())
            .transpose()
    }

    fn tallies(&mut self) -> Result<Tallies, Stop> {
        Ok([self.earlier.clone()]
            .into_iter()
            .chain(self.shards.iter().map(Shard::tallies))
            .sum())
    }
}

/// Carries one shard's states to the others, and theirs to it, for one layer.
struct Courier<'a> {
    own: usize,
    width: usize,
    inbox: Receiver<Vec<u64>>,
    senders: Vec<SyncSender<Vec<u64>>>,
    lists: Vec<Vec<u64>>,
    /// Set when some shard has found a state or has failed, and the rest of the layer is not needed.
    over: &'a AtomicBool,
}

impl Courier<'_> {
    fn work(mut self, shard: &mut Shard, probing: bool) -> Result<(), Stop> {
        let result = shard
            .expand(probing, |visited, states| {
                distribute(states, self.width, &mut self.lists);
                self.exchange(visited, PARCEL_WORDS)
            })
            .and_then(|()| self.exchange(&mut shard.visited, 1));
        self.senders.clear();
        let result = result.and_then(|_| {
            std::iter::from_fn(|| self.next_parcel())
                .try_for_each(|parcel| self.absorb(&mut shard.visited, &parcel))
        });
        self.over.fetch_or(result.is_err(), Relaxed);
        result
    }

    /// `None` once the others have finished. Waking a thread takes longer than the wait for a parcel usually does.
    fn next_parcel(&self) -> Option<Vec<u64>> {
        let started = Instant::now();
        while started.elapsed() < WORTH_THREADS {
            match self.inbox.try_recv() {
                Err(TryRecvError::Empty) => std::hint::spin_loop(),
                received => return received.ok(),
            }
        }
        self.inbox.recv().ok()
    }

    fn absorb(&self, visited: &mut Visited, states: &[u64]) -> Result<(), Stop> {
        if !visited.absorb(states)? {
            self.over.store(true, Relaxed);
        }
        Ok(())
    }

    /// Sends the lists that have this many words, and absorbs what has come. False if the layer is over.
    fn exchange(&mut self, visited: &mut Visited, least: usize) -> Result<bool, Stop> {
        for to in 0..self.lists.len() {
            if self.lists[to].len() < least {
                continue;
            } else if to == self.own {
                self.absorb(visited, &self.lists[to])?;
                self.lists[to].clear();
                continue;
            }
            let mut parcel =
                std::mem::replace(&mut self.lists[to], Vec::with_capacity(2 * PARCEL_WORDS));
            while let Err(TrySendError::Full(back)) = self.senders[to].try_send(parcel) {
                parcel = back;
                match self.inbox.recv_timeout(Duration::from_micros(50)) {
                    Ok(other) => self.absorb(visited, &other)?,
                    Err(_) => continue,
                }
            }
        }
        self.inbox
            .try_iter()
            .try_for_each(|parcel| self.absorb(visited, &parcel))?;
        Ok(!self.over.load(Relaxed))
    }
}
