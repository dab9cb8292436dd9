//! The dataflow: an exchange of messages between processes, in numbered rounds.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use invar_backend::Stop;
use serde::{Deserialize, Serialize};
use timely::communication::Hooks;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::allocator::zero_copy::stream::Stream;
use timely::communication::allocator::{Allocator, ProcessBuilder};
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::{Input, Operator, Probe};
use timely::dataflow::{InputHandleVec, ProbeHandle};
use timely::worker::Worker;

use crate::lifeline::Alarm;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Message {
    /// Packed states for their owner.
    States(Vec<u64>),
    /// A process's number and its contribution to this round, as JSON.
    Report(usize, String),
}

/// A connection that never fails, since timely would panic. The lifelines report a lost process;
/// the thread that reads from it just waits to be dismissed.
struct Link {
    stream: TcpStream,
    dismissed: Arc<OnceLock<()>>,
    alarm: Arc<Alarm>,
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.stream.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(count) if count > 0 => return Ok(count),
                _ => break,
            }
        }
        // A lifeline that has ended too knows better why.
        std::thread::sleep(Duration::from_millis(500));
        self.alarm.raise(Stop::GaveUp(
            "the connection to another process was lost".into(),
        ));
        self.dismissed.wait();
        std::panic::resume_unwind(Box::new(()))
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.stream.write_all(bytes).is_err() {
            _ = self.stream.shutdown(Shutdown::Both);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Link {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Self {
            stream: self.stream.try_clone()?,
            dismissed: self.dismissed.clone(),
            alarm: self.alarm.clone(),
        })
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.stream.set_nonblocking(nonblocking)
    }

    fn shutdown(&self, _: Shutdown) -> io::Result<()> {
        _ = self.stream.shutdown(Shutdown::Both);
        Ok(())
    }
}

/// Dismisses the threads that read from the links, when it is dropped.
struct Dismissal(Arc<OnceLock<()>>);

impl Drop for Dismissal {
    fn drop(&mut self) {
        _ = self.0.set(());
    }
}

pub struct Dataflow {
    input: InputHandleVec<u64, (u64, Message)>,
    probe: ProbeHandle<u64>,
    /// What has arrived, with its round.
    arrived: Rc<RefCell<VecDeque<(u64, Message)>>>,
    worker: Worker,
    /// The round whose messages are being taken.
    round: u64,
    /// Dropped after the worker, which would panic if a reading thread went first.
    _dismissal: Dismissal,
}

impl Dataflow {
    /// `streams` has `None` for this process.
    pub fn new(
        streams: Vec<Option<TcpStream>>,
        index: usize,
        alarm: &Arc<Alarm>,
    ) -> io::Result<Self> {
        let (hooks, dismissal) = (Hooks::default(), Dismissal(Arc::default()));
        let link = |stream| Link {
            stream,
            dismissed: dismissal.0.clone(),
            alarm: alarm.clone(),
        };
        let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
        let (mut builders, threads) = initialize_networking_from_sockets(
            local,
            streams.into_iter().map(|stream| stream.map(link)).collect(),
            index,
            1,
            hooks,
        )?;
        // Joining them would wait for the other processes.
        std::mem::forget(threads);
        let mut worker = Worker::new(
            timely::WorkerConfig::default(),
            Allocator::Tcp(builders.remove(0).build()),
            // Without a clock it would spin where it should wait.
            Some(Instant::now()),
        );
        let (mut input, probe, arrived) = (
            InputHandleVec::new(),
            ProbeHandle::new(),
            Rc::<RefCell<VecDeque<_>>>::default(),
        );
        let inbox = arrived.clone();
        worker.dataflow(|scope| {
            let to_addressee = Exchange::new(|letter: &(u64, Message)| letter.0);
            let delivered =
                scope
                    .input_from(&mut input)
                    .unary::<timely::container::CapacityContainerBuilder<Vec<()>>, _, _, _>(
                        to_addressee,
                        "Deliver",
                        |_, _| {
                            move |input, _| {
                                input.for_each(|round, letters: &mut Vec<(u64, Message)>| {
                                    inbox.borrow_mut().extend(letters.drain(..).map(|letter| {
                                        (*round.stamp().expect_singleton(), letter.1)
                                    }))
                                })
                            }
                        },
                    );
            delivered.probe_with(&probe);
        });
        Ok(Self {
            input,
            probe,
            arrived,
            worker,
            round: 0,
            _dismissal: dismissal,
        })
    }

    pub fn send(&mut self, to: usize, message: Message) {
        self.input.send_batch(&mut vec![(to as u64, message)]);
    }

    /// Moves messages along, after waiting up to this long for something to do.
    pub fn step(&mut self, wait: Duration) {
        self.worker.step_or_park(Some(wait));
    }

    /// A message of the current round that has arrived.
    pub fn take(&mut self) -> Option<Message> {
        let mut arrived = self.arrived.borrow_mut();
        let at = arrived.iter().position(|message| message.0 == self.round)?;
        arrived.remove(at).map(|message| message.1)
    }

    /// This process sends no more in the current round.
    pub fn close_round(&mut self) {
        self.input.advance_to(self.round + 1);
    }

    /// Starts the next round, if every message of this one has been taken.
    pub fn try_next_round(&mut self) -> bool {
        let is_over = !self.probe.less_equal(&self.round)
            && self
                .arrived
                .borrow()
                .iter()
                .all(|message| message.0 != self.round);
        self.round += u64::from(is_over);
        is_over
    }
}
