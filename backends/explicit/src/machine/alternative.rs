//! A machine's sliced alternative, and the choice between the two. Both are interpreted on a sample
//! of the first large batch, so the choice goes by counted instructions and is reproducible.
#![deny(unsafe_code)]

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use invar_backend::Stop;

use super::{Compile, Machine, Runner, Sink};
use crate::sliced::Slicer;
use crate::watch::Watch;

const SAMPLE: usize = 32;
/// The batch that the sample is drawn from has at least this many states.
const LEAST_BATCH: usize = 256;
/// Slicing counts as chosen if it pays for a batch of this many states.
const USUAL_BATCH: usize = 2048;

pub(super) struct Alternative {
    slicer: Slicer,
    /// Gives the same records and tallies, from labelled states.
    machine: Machine,
    /// The instructions for a state in the plain machine, and in this one.
    costs: OnceLock<[u64; 2]>,
}

impl Alternative {
    fn pays_for(&self, states: usize) -> bool {
        self.machine.compile == Compile::Sliced
            || self.costs.get().is_some_and(|[plain, labelled]| {
                self.slicer.cost(states) + labelled * (states as u64) < plain * states as u64
            })
    }
}

pub(super) struct SlicedRunner<'a> {
    pub runner: Runner<'a>,
    room: Vec<u64>,
    labelled: Vec<u64>,
}

impl Machine {
    pub fn with_sliced(mut self, slicer: Slicer, machine: Machine) -> Self {
        self.alternative = Some(Box::new(Alternative {
            slicer,
            machine,
            costs: OnceLock::new(),
        }));
        self
    }

    /// Whether large batches are known to be sliced.
    pub fn is_sliced(&self) -> bool {
        let alternative = self.alternative.as_ref();
        alternative.is_some_and(|alternative| alternative.pays_for(USUAL_BATCH))
    }

    /// The instructions that it runs for one of these states, on average.
    fn cost(&self, states: &[u64], watch: &Watch) -> Result<u64, Stop> {
        let counting = Machine::new(self.program.clone(), self.width, Compile::Never);
        counting.runner(watch).run(states, &mut |_| Ok(true))?;
        let total: u64 = counting.heat.iter().map(|heat| heat.load(Relaxed)).sum();
        Ok(total / (states.len() / self.width) as u64)
    }
}

impl Runner<'_> {
    /// As [`Runner::run`]; `None` if slicing does not pay for these states.
    pub(super) fn run_sliced(
        &mut self,
        states: &[u64],
        sink: &mut Sink,
    ) -> Result<Option<bool>, Stop> {
        let (plain, watch) = (self.machine, self.watch);
        let Some(alternative) = &plain.alternative else {
            return Ok(None);
        };
        let (slicer, count) = (&alternative.slicer, states.len() / plain.width);
        if count >= LEAST_BATCH && alternative.costs.get().is_none() {
            let sample = states.chunks_exact(plain.width).step_by(count / SAMPLE);
            let (sample, mut labelled) =
                (sample.flatten().copied().collect::<Vec<_>>(), Vec::new());
            slicer.label(&sample, &mut Vec::new(), &mut labelled);
            _ = alternative.costs.set([
                plain.cost(&sample, watch)?,
                alternative.machine.cost(&labelled, watch)?,
            ]);
        }
        if !alternative.pays_for(count) {
            return Ok(None);
        }
        let sliced = self.sliced.get_or_insert_with(|| {
            Box::new(SlicedRunner {
                runner: alternative.machine.runner(watch),
                room: Vec::new(),
                labelled: Vec::new(),
            })
        });
        slicer.label(states, &mut sliced.room, &mut sliced.labelled);
        sliced.runner.run(&sliced.labelled, sink).map(Some)
    }
}
