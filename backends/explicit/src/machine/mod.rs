//! Runs programs. Each function is interpreted until that has cost about as much as compiling it
//! would, and is machine code from then on: small models start at once, and huge ones compile only
//! what they use. Both forms call each other through one table of entry points.
#![allow(unsafe_code)]

mod alternative;
mod interpret;
mod native;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use invar_backend::Stop;

use crate::program::{MAIN, Program, SERVICE, Slot, slot};
use crate::watch::Watch;
use alternative::{Alternative, SlicedRunner};

/// When functions become machine code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compile {
    #[default]
    WhenHot,
    Always,
    Never,
    /// As `Never`, with every formula sliced that can be.
    Sliced,
}

/// Takes the frame, the state, the argument and the function's own index.
type Entry = unsafe extern "C" fn(*mut u64, *const u64, u64, usize) -> u64;

/// Gets whole records, and says whether it wants more.
pub type Sink<'a> = dyn FnMut(&mut [u64]) -> Result<bool, Stop> + 'a;

/// Enough records to overlap their cache misses, and few enough to stay in the nearest cache.
const BATCH_WORDS: usize = 2048;
const ROUNDS_BETWEEN_SERVICES: u64 = 2048;
const STATES_BETWEEN_CHECKS: usize = 256;

pub struct Machine {
    program: Arc<Program>,
    /// The words in a state.
    width: usize,
    compile: Compile,
    entries: Box<[AtomicUsize]>,
    /// How many instructions of each function have been interpreted.
    heat: Box<[AtomicU64]>,
    /// Where each function's registers start among the interpreter's, and where they all end.
    first_register: Vec<usize>,
    compiler: Mutex<Option<native::Compiler>>,
    successor: OnceLock<Box<Machine>>,
    alternative: Option<Box<Alternative>>,
}

impl Machine {
    /// The program must come from [`crate::program::build`], on terms that read states of `width` words.
    pub fn new(program: impl Into<Arc<Program>>, width: usize, compile: Compile) -> Self {
        let program = program.into();
        let entry = |index: usize| {
            if index == SERVICE {
                serve as Entry
            } else {
                interpret::enter as Entry
            }
        };
        let entries = (0..program.functions.len())
            .map(|index| AtomicUsize::new(entry(index) as usize))
            .collect();
        let heat = program
            .functions
            .iter()
            .map(|_| AtomicU64::new(0))
            .collect();
        let mut first_register = vec![0];
        for function in &program.functions {
            first_register
                .push(first_register[first_register.len() - 1] + function.registers as usize);
        }
        Self {
            program,
            width,
            compile,
            entries,
            heat,
            first_register,
            compiler: Mutex::new(None),
            successor: OnceLock::new(),
            alternative: None,
        }
    }

    /// From their next run on, runners use a machine that has the same records and tallies.
    pub fn supersede(&self, successor: Machine) {
        _ = self.successor.set(Box::new(successor));
    }

    /// What one thread needs to run the program.
    pub fn runner<'a>(&'a self, watch: &'a Watch<'a>) -> Runner<'a> {
        Runner {
            machine: self,
            watch,
            frame: vec![0; self.program.slots],
            registers: vec![0; self.first_register[self.program.functions.len()]],
            buffer: vec![0; BATCH_WORDS + self.program.slack],
            barren: 0,
            sliced: None,
        }
    }

    /// # Safety
    /// `frame` is that of a run of this machine, `state` has its width, and `argument` is the run's cursor or 0.
    unsafe fn call(
        &self,
        function: usize,
        frame: *mut u64,
        state: *const u64,
        argument: u64,
    ) -> u64 {
        // SAFETY: the table holds only addresses of `Entry` functions, which live as long as the machine.
        unsafe {
            std::mem::transmute::<usize, Entry>(self.entries[function].load(Ordering::Acquire))(
                frame, state, argument, function,
            )
        }
    }
}

pub struct Runner<'a> {
    machine: &'a Machine,
    watch: &'a Watch<'a>,
    frame: Vec<u64>,
    registers: Vec<u64>,
    buffer: Vec<u64>,
    barren: u64,
    sliced: Option<Box<SlicedRunner<'a>>>,
}

/// What a running program reaches through [`slot::HOST`].
struct Host<'a, 'sink> {
    machine: &'a Machine,
    watch: &'a Watch<'a>,
    registers: *mut u64,
    buffer: *mut u64,
    sink: &'a mut Sink<'sink>,
    /// The cursor after the last record that was not for the current state.
    state_start: u64,
    /// Whether the run goes on; or the panic to go on with once no machine code is on the stack.
    status: Result<Result<bool, Stop>, Box<dyn Any + Send>>,
}

impl Host<'_, '_> {
    fn is_halted(&self) -> bool {
        !matches!(self.status, Ok(Ok(true)))
    }
}

/// # Safety
/// As for [`Machine::call`].
unsafe extern "C" fn serve(frame: *mut u64, _: *const u64, cursor: u64, _: usize) -> u64 {
    // SAFETY: the frame has the fixed slots, and its host outlives the run and is not borrowed during calls.
    let (slots, host) = unsafe {
        (
            std::slice::from_raw_parts_mut(frame, slot::FIRST_TALLY as usize),
            &mut *(*frame.add(slot::HOST as usize) as *mut Host),
        )
    };
    let start = host.buffer as u64;
    if !host.is_halted() {
        // SAFETY: the program has filled the buffer up to the cursor, and waits for this call.
        let records = unsafe {
            std::slice::from_raw_parts_mut(host.buffer, (cursor.saturating_sub(start) / 8) as usize)
        };
        host.status = catch_unwind(AssertUnwindSafe(|| {
            host.watch.check()?;
            if records.is_empty() {
                Ok(true)
            } else {
                (host.sink)(records)
            }
        }));
    }
    slots[slot::HALTED as usize] = host.is_halted().into();
    slots[slot::FUEL as usize] = if host.is_halted() {
        1
    } else {
        ROUNDS_BETWEEN_SERVICES
    };
    if cursor == 0 {
        return 0;
    }
    slots[slot::MOVED as usize] |= u64::from(cursor != host.state_start);
    host.state_start = start;
    start
}

impl Runner<'_> {
    /// Hands the records of all the states to the sink, in order. False if the sink wanted no more.
    pub fn run(&mut self, states: &[u64], sink: &mut Sink) -> Result<bool, Stop> {
        if let Some(successor) = self.machine.successor.get() {
            let old = std::mem::replace(self, successor.runner(self.watch));
            self.take_tallies(&old);
        }
        match self.run_sliced(states, sink)? {
            Some(wants_more) => Ok(wants_more),
            None => self.run_plain(states, sink),
        }
    }

    /// Adds what another runner, of a machine with the same tallies, has counted.
    fn take_tallies(&mut self, other: &Runner) {
        for index in 0..self.machine.program.tallies {
            self.frame[slot::FIRST_TALLY as usize + index] += other.tally(index);
        }
        self.barren += other.barren_states();
    }

    fn run_plain(&mut self, states: &[u64], sink: &mut Sink) -> Result<bool, Stop> {
        let (machine, frame, buffer) = (
            self.machine,
            self.frame.as_mut_ptr(),
            self.buffer.as_mut_ptr(),
        );
        let (mut cursor, limit) = (buffer as u64, buffer as u64 + 8 * BATCH_WORDS as u64);
        let mut host = Host {
            machine,
            watch: self.watch,
            registers: self.registers.as_mut_ptr(),
            buffer,
            sink,
            state_start: cursor,
            status: Ok(Ok(true)),
        };
        let shared = &raw mut host;
        let mut barren = 0;
        // SAFETY: the frame has all the program's slots. A program writes at most its slack beyond the
        // limit before it calls `serve` or returns, and here each state starts below the limit.
        unsafe {
            let at = |slot: Slot| frame.add(slot as usize);
            (
                *at(slot::HOST),
                *at(slot::LIMIT),
                *at(slot::FUEL),
                *at(slot::HALTED),
            ) = (shared as u64, limit, ROUNDS_BETWEEN_SERVICES, 0);
            for (serial, state) in states.chunks_exact(machine.width).enumerate() {
                (*at(slot::SERIAL), *at(slot::MOVED), (*shared).state_start) =
                    (serial as u64, 0, cursor);
                *at(slot::STATE_EPOCH) += 1;
                *at(slot::ANY_EPOCH) += 1;
                cursor = machine.call(MAIN, frame, state.as_ptr(), cursor);
                barren += u64::from((cursor == (*shared).state_start) & (*at(slot::MOVED) == 0));
                if cursor >= limit || (serial + 1).is_multiple_of(STATES_BETWEEN_CHECKS) {
                    cursor = serve(frame, state.as_ptr(), cursor, SERVICE);
                }
                if *at(slot::HALTED) != 0 {
                    break;
                }
            }
            serve(frame, states.as_ptr(), cursor, SERVICE);
        }
        self.barren += barren;
        host.status.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// The first record that `wanted` accepts, if records have this width.
    pub fn find(
        &mut self,
        states: &[u64],
        width: usize,
        mut wanted: impl FnMut(&mut [u64]) -> bool,
    ) -> Result<Option<Vec<u64>>, Stop> {
        let mut found = None;
        self.run(states, &mut |records| {
            found = records
                .chunks_exact_mut(width)
                .find_map(|record| wanted(record).then(|| record.to_vec()));
            Ok(found.is_none())
        })?;
        Ok(found)
    }

    /// How often the emissions with this tally have passed their tests.
    pub fn tally(&self, index: usize) -> u64 {
        let sliced = self
            .sliced
            .as_ref()
            .map_or(0, |sliced| sliced.runner.tally(index));
        self.frame[slot::FIRST_TALLY as usize + index] + sliced
    }

    /// In a program with tallies: for how many states no emission with a record has passed its tests.
    pub fn barren_states(&self) -> u64 {
        self.barren
            + self
                .sliced
                .as_ref()
                .map_or(0, |sliced| sliced.runner.barren)
    }
}
