//! One process's part in a run. All take the same rounds in the same order, and end each with a
//! report to all, so all come to the same answer.

use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use invar_backend::{Answer, Context, Outcome, Progress, Stop};
use invar_explicit::sharded::{Layer, Plan, Shard, Shards, Tallies, Visited, distribute, watched};
use invar_ir::Problem;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::dataflow::{Dataflow, Message};
use crate::lifeline::{self, Alarm};
use crate::meeting::Seat;

/// A process sends about this many words in a round, which bounds what is under way.
const ROUND_WORDS: usize = 1 << 18;
const PARCEL_WORDS: usize = 1 << 14;

pub fn solve(problem: &Problem, context: &Context, seat: Seat) -> Result<Answer, Stop> {
    let (index, patience) = (seat.index, crate::patience(context.settings)?);
    let peers = seat.meet(problem, context, patience)?;
    let (alarm, processes) = (&Arc::new(Alarm::default()), peers.len());
    let broken = |error: std::io::Error| Stop::GaveUp(format!("cannot use a connection: {error}"));
    let streams = peers
        .iter()
        .map(|peer| peer.as_ref().map(|peer| peer.data.try_clone()).transpose())
        .collect::<Result<Vec<_>, _>>()
        .map_err(broken)?;
    // The shards are nearly equal.
    let on_progress = &|progress: Progress| {
        context.report(Progress {
            states: progress.states.map(|own| own * processes as u64),
            ..progress
        })
    };
    let mut answer = std::thread::scope(|scope| {
        let (_running, over) = mpsc::channel();
        let lines: Vec<&TcpStream> = peers.iter().flatten().map(|peer| &peer.lifeline).collect();
        scope.spawn(move || lifeline::beat(&lines, context, alarm, over));
        for peer in peers.iter().flatten() {
            scope.spawn(move || lifeline::listen(&peer.name, &peer.lifeline, patience, alarm));
        }
        watched(
            &Context {
                cancel: &alarm.is_raised,
                on_progress,
                ..*context
            },
            |watch| {
                let search = || {
                    let post = Post {
                        dataflow: Dataflow::new(streams, index, alarm).map_err(broken)?,
                        index,
                        lists: vec![Vec::new(); processes],
                        in_round: 0,
                        sent: 0,
                        alarm,
                    };
                    let plan = Plan::new(problem, watch)?;
                    Member {
                        shard: Shard::new(&plan)?,
                        plan: &plan,
                        post,
                    }
                    .search()
                };
                search().map_err(|stop| alarm.raise(stop))
            },
        )
    });
    peers
        .iter()
        .flatten()
        .for_each(|peer| drop(peer.data.shutdown(Shutdown::Both)));
    if let Outcome::Unknown { stop, .. } = &mut answer.outcome
        && context.is_cancelled()
    {
        *stop = Stop::Cancelled;
    }
    Ok(answer)
}

struct Member<'a> {
    plan: &'a Plan<'a>,
    shard: Shard<'a>,
    post: Post<'a>,
}

/// Sends states to their owners, and gathers reports.
struct Post<'a> {
    dataflow: Dataflow,
    index: usize,
    lists: Vec<Vec<u64>>,
    /// The words of states sent in this round, and in all.
    in_round: usize,
    sent: u64,
    alarm: &'a Alarm,
}

/// How far a process has come with a layer.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, serde::Deserialize)]
enum Stage {
    Expanding,
    Finished,
    /// It has found a state that the search is after.
    Found,
}

impl Post<'_> {
    /// Sends the lists that have this many words.
    fn dispatch(&mut self, visited: &mut Visited, least: usize) -> Result<(), Stop> {
        visited.absorb(&self.lists[self.index])?;
        self.lists[self.index].clear();
        let mut has_sent = false;
        for (to, list) in self
            .lists
            .iter_mut()
            .enumerate()
            .filter(|(_, list)| list.len() >= least)
        {
            (self.in_round, self.sent, has_sent) = (
                self.in_round + list.len(),
                self.sent + list.len() as u64,
                true,
            );
            self.dataflow.send(
                to,
                Message::States(std::mem::replace(list, Vec::with_capacity(list.capacity()))),
            );
        }
        if has_sent {
            self.dataflow.step(Duration::ZERO);
        }
        Ok(())
    }

    /// Ends the round with a report to all, absorbs the round's states, and gives everyone's reports in order.
    fn gather<T: Serialize + DeserializeOwned>(
        &mut self,
        visited: &mut Visited,
        report: &T,
    ) -> Result<Vec<T>, Stop> {
        let malformed =
            |error: serde_json::Error| Stop::Failed(format!("a report is malformed: {error}"));
        let report = serde_json::to_string(report).map_err(malformed)?;
        (0..self.lists.len()).for_each(|to| {
            self.dataflow
                .send(to, Message::Report(self.index, report.clone()))
        });
        self.dataflow.close_round();
        self.in_round = 0;
        let mut reports = Vec::new();
        while !self.dataflow.try_next_round() {
            self.alarm.check()?;
            match self.dataflow.take() {
                Some(Message::States(states)) => drop(visited.absorb(&states)?),
                Some(Message::Report(from, report)) => reports.push((from, report)),
                None => self.dataflow.step(Duration::from_millis(20)),
            }
        }
        reports.sort();
        reports
            .iter()
            .map(|report| serde_json::from_str(&report.1).map_err(malformed))
            .collect()
    }

    /// Ends a round of a layer. True if the layer is over.
    fn end_round(&mut self, visited: &mut Visited, stage: Stage) -> Result<bool, Stop> {
        self.dispatch(visited, 1)?;
        let stage = if visited.has_found() {
            Stage::Found
        } else {
            stage
        };
        let stages = self.gather(visited, &stage)?;
        Ok(stages.contains(&Stage::Found) || !stages.contains(&Stage::Expanding))
    }
}

impl Member<'_> {
    fn search(mut self) -> Result<Answer, Stop> {
        let mut answer = self.plan.search(&mut self)?;
        let sent = self.post.sent;
        let (sent, processes): (u64, _) =
            (self.gather(&sent)?.into_iter().sum(), self.post.lists.len());
        answer.notes.push(format!(
            "{processes} {} exchanged {} bytes of states",
            if processes == 1 {
                "process"
            } else {
                "processes"
            },
            8 * sent
        ));
        // Whoever is through this last round knows that all have the answer, and may hang up.
        _ = self.gather(&());
        Ok(answer)
    }

    /// After one failure the rounds are out of step, so it stands for all that follow.
    fn in_step<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Stop>) -> Result<T, Stop> {
        self.post
            .alarm
            .check()
            .and_then(|()| work(self))
            .map_err(|stop| self.post.alarm.raise(stop))
    }

    fn gather<T: Serialize + DeserializeOwned>(&mut self, report: &T) -> Result<Vec<T>, Stop> {
        self.in_step(|member| member.post.gather(&mut member.shard.visited, report))
    }

    fn finish_layer(&mut self) -> Result<Layer, Stop> {
        let own = self.shard.finish_layer();
        self.shard.forget_layers();
        Ok(self.gather(&own)?.into_iter().sum())
    }
}

impl Shards for Member<'_> {
    /// Each process lists all the first states, and keeps its own.
    fn seed(&mut self) -> Result<Layer, Stop> {
        let Self { plan, shard, post } = self;
        plan.first_states(&mut |states| {
            distribute(states, plan.width, &mut post.lists);
            let wants_more = shard.visited.absorb(&post.lists[post.index]);
            post.lists.iter_mut().for_each(Vec::clear);
            wants_more
        })?;
        self.finish_layer()
    }

    fn advance(&mut self, probing: bool) -> Result<Layer, Stop> {
        self.in_step(|Self { plan, shard, post }| {
            let mut is_over = false;
            shard.expand(probing, |visited, states| {
                distribute(states, plan.width, &mut post.lists);
                post.dispatch(visited, PARCEL_WORDS)?;
                if post.in_round >= ROUND_WORDS || visited.has_found() {
                    is_over = post.end_round(visited, Stage::Expanding)?;
                }
                Ok(!is_over)
            })?;
            while !is_over {
                is_over = post.end_round(&mut shard.visited, Stage::Finished)?;
            }
            Ok(())
        })?;
        self.finish_layer()
    }

    fn parent(&mut self, depth: usize, child: &[u64]) -> Result<Option<Vec<u64>>, Stop> {
        let own = self.shard.parent(depth, child)?;
        Ok(self.gather(&own)?.into_iter().flatten().next())
    }

    fn tallies(&mut self) -> Result<Tallies, Stop> {
        Ok(self.gather(&self.shard.tallies())?.into_iter().sum())
    }
}
