//! CaDiCaL, tied to a context that can stop it.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};

use cadical_sys::{CaDiCal, Terminator};
use invar_backend::{Context, Progress};

const HEARTBEAT: Duration = Duration::from_millis(20);
/// The clock is read once in this many calls from the solver.
const CALLS_PER_READING: u32 = 16;

struct Watch {
    context: Context<'static>,
    calls: u32,
    reported: Instant,
}

impl Terminator for Watch {
    fn terminated(&mut self) -> bool {
        self.calls = self.calls.wrapping_add(1);
        if self.calls.is_multiple_of(CALLS_PER_READING) && self.reported.elapsed() > HEARTBEAT {
            self.context.report(Progress::default());
            self.reported = Instant::now();
        }
        self.context.is_cancelled()
    }
}

pub(crate) struct Cadical<'a> {
    solver: CaDiCal,
    context: PhantomData<Context<'a>>,
}

impl<'a> Cadical<'a> {
    pub fn new(context: &Context<'a>, options: &[(&str, i32)]) -> Self {
        let mut solver = CaDiCal::new();
        for &(name, value) in options {
            let known = solver.set(name, value);
            debug_assert!(known, "CaDiCaL has no option {name}");
        }
        // SAFETY: the binding wants a 'static terminator. The solver calls it only within its own
        // methods, and is reachable only through `Self`, which cannot be used after `'a`. Dropping
        // the terminator reads no reference.
        let context = unsafe { std::mem::transmute::<Context<'a>, Context<'static>>(*context) };
        solver.connect_terminator(Watch {
            context,
            calls: 0,
            reported: Instant::now(),
        });
        Self {
            solver,
            context: PhantomData,
        }
    }
}

impl Deref for Cadical<'_> {
    type Target = CaDiCal;

    fn deref(&self) -> &CaDiCal {
        &self.solver
    }
}

impl DerefMut for Cadical<'_> {
    fn deref_mut(&mut self) -> &mut CaDiCal {
        &mut self.solver
    }
}
