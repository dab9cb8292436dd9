//! IC3 (Bradley), in the form of property-directed reachability (Eén, Mishchenko and Brayton).
//!
//! Frame i holds at least the states within i steps of a first state. States that lead to the goal
//! are blocked by lemmas, which are widened by dropping literals, with the help of lemmas against
//! the states that stand in the way (Hassan, Bradley and Somenzi). When a frame equals the next it
//! is an invariant. A path to the goal is only reported: bounded search finds a shortest one.

mod gates;
mod machine;
mod queries;

use std::cmp::Reverse;
use std::collections::binary_heap::{BinaryHeap, PeekMut};

use invar_backend::{Context, Stop};
use invar_ir::{NodeId, Problem};
use invar_symbolic::{Attempt, Lit, Prover, Verdict};

use crate::proof::Certificates;
use machine::{Cube, Machine};
use queries::{Queries, Reply};

/// How many states in the way of dropping one literal are blocked before it is given up.
const MOST_OBSTACLES: usize = 3;
const ACTIVITY_GROWTH: f64 = 1.01;

/// A cube that leads to the goal and must be kept out of a frame. The lowest frame comes first, and
/// then the newest.
type Obligation = (Reverse<usize>, u64, Cube);

pub(crate) struct Ic3<'a> {
    queries: Queries<'a>,
    context: Context<'a>,
    certificates: Option<&'a Certificates>,
    /// For each frame, the cubes that are out of it but not known to be out of the next.
    frames: Vec<Vec<Cube>>,
    /// Literals that no frame has.
    stuck: Vec<Lit>,
    obligations: BinaryHeap<Obligation>,
    issued: u64,
    /// For each latch, by its gate: how often lemmas have lately needed it.
    activity: Vec<f64>,
    bump: f64,
}

fn subsumes(general: &[Lit], special: &[Lit]) -> bool {
    let mut rest = special.iter();
    general.len() <= special.len()
        && general
            .iter()
            .all(|lit| rest.find(|&other| other >= lit) == Some(lit))
}

impl<'a> Ic3<'a> {
    pub fn new(
        system: &Problem,
        goal: NodeId,
        context: &Context<'a>,
        certificates: Option<&'a Certificates>,
    ) -> Result<Self, Stop> {
        let mut queries = Queries::new(Machine::new(system, goal, context)?, context)?;
        Ok(Self {
            activity: vec![0.0; queries.machine.circuit.gate_count()],
            stuck: queries.stuck_latches()?,
            queries,
            context: *context,
            certificates,
            frames: vec![Vec::new()],
            obligations: BinaryHeap::new(),
            issued: 0,
            bump: 1.0,
        })
    }

    fn last_frame(&self) -> usize {
        self.frames.len() - 1
    }

    fn by_activity(&self, lits: &[Lit]) -> Vec<Lit> {
        let mut sorted = lits.to_vec();
        sorted.sort_by(|a, b| {
            self.activity[b.index()]
                .total_cmp(&self.activity[a.index()])
                .then(b.cmp(a))
        });
        sorted
    }

    fn enter(&mut self, cube: &[Lit], frame: usize) -> Result<Reply, Stop> {
        self.queries.enter(&self.by_activity(cube), frame)
    }

    fn predecessor(&mut self, target: Option<&[Lit]>) -> Result<Cube, Stop> {
        self.queries
            .predecessor(&self.by_activity(&self.queries.machine.latches), target)
    }

    fn oblige(&mut self, cube: Cube, frame: usize) {
        self.issued += 1;
        self.obligations.push((Reverse(frame), self.issued, cube));
    }

    /// Follows the step just found from this frame back to its source.
    fn trace_back(&mut self, target: Option<&[Lit]>, frame: usize) -> Result<Attempt, Stop> {
        if frame == 0 {
            return Ok(Attempt::Refuted);
        }
        let source = self.predecessor(target)?;
        if self.queries.apart_from_init(&source)?.is_none() {
            return Ok(Attempt::Refuted);
        }
        self.oblige(source, frame);
        Ok(Attempt::Open)
    }

    fn work(&mut self) -> Result<Attempt, Stop> {
        let due = self
            .obligations
            .peek_mut()
            .filter(|first| first.0.0 < self.frames.len());
        let Some((Reverse(frame), _, cube)) = due.map(PeekMut::pop) else {
            return match self.queries.reach_goal(self.last_frame())? {
                Verdict::Sat => self.trace_back(None, self.last_frame()),
                Verdict::Unsat => self.propagate(),
                Verdict::Undecided => Ok(Attempt::Open),
            };
        };
        let excludes = |at: &usize| self.frames[*at].iter().any(|lemma| subsumes(lemma, &cube));
        if let Some(blocked) = (frame..self.frames.len()).rev().find(excludes) {
            self.oblige(cube, blocked + 1);
            return Ok(Attempt::Open);
        }
        let (next_frame, attempt) = match self.enter(&cube, frame - 1)? {
            Reply::Blocked(core) => (self.learn(core, frame, true)? + 1, Attempt::Open),
            Reply::Reached => (frame, self.trace_back(Some(&cube), frame - 1)?),
            Reply::Undecided => (frame, Attempt::Open),
        };
        self.oblige(cube, next_frame);
        Ok(attempt)
    }

    /// Widens a cube that is blocked in this frame, and excludes it from as late a frame as it can,
    /// which is the result.
    fn learn(
        &mut self,
        mut cube: Cube,
        mut frame: usize,
        clear_obstacles: bool,
    ) -> Result<usize, Stop> {
        let mut needed = Vec::new();
        for lit in self.by_activity(&cube).into_iter().rev() {
            if cube.len() > 1 && cube.contains(&lit) {
                let wider = cube.iter().copied().filter(|&other| other != lit).collect();
                match self.block(wider, frame, &needed, clear_obstacles)? {
                    Some(wider) => cube = wider,
                    None => needed.push(lit),
                }
            }
        }
        while frame < self.last_frame()
            && let Reply::Blocked(core) = self.enter(&cube, frame)?
        {
            (cube, frame) = (core, frame + 1);
        }
        cube.iter()
            .for_each(|lit| self.activity[lit.index()] += self.bump);
        self.bump *= ACTIVITY_GROWTH;
        if self.bump > 1e100 {
            self.activity
                .iter_mut()
                .chain([&mut self.bump])
                .for_each(|score| *score /= 1e100);
        }
        self.record(cube, frame);
        Ok(frame)
    }

    /// A cube that contains this one and is blocked in the frame, if one is found that has the `needed` literals.
    fn block(
        &mut self,
        mut cube: Cube,
        frame: usize,
        needed: &[Lit],
        clear_obstacles: bool,
    ) -> Result<Option<Cube>, Stop> {
        let mut obstacles = 0;
        while self.queries.apart_from_init(&cube)?.is_some() {
            match self.enter(&cube, frame - 1)? {
                Reply::Blocked(core) => return Ok(Some(core)),
                Reply::Reached if clear_obstacles => {}
                _ => break,
            }
            let (shared, lost): (Cube, Cube) =
                cube.iter().partition(|&&lit| self.queries.last_state(lit));
            if obstacles < MOST_OBSTACLES && frame > 1 {
                let obstacle = self.predecessor(Some(&cube))?;
                if self.queries.apart_from_init(&obstacle)?.is_some()
                    && let Reply::Blocked(core) = self.enter(&obstacle, frame - 2)?
                {
                    obstacles += 1;
                    self.learn(core, frame - 1, false)?;
                    continue;
                }
            }
            if lost.is_empty() || lost.iter().any(|lit| needed.contains(lit)) {
                break;
            }
            (cube, obstacles) = (shared, 0);
        }
        Ok(None)
    }

    fn record(&mut self, cube: Cube, frame: usize) {
        self.frames[..=frame]
            .iter_mut()
            .for_each(|lemmas| lemmas.retain(|lemma| !subsumes(&cube, lemma)));
        self.queries.exclude(&cube, frame);
        self.frames[frame].push(cube);
    }

    /// Opens a frame, and moves each lemma as far on as it holds.
    fn propagate(&mut self) -> Result<Attempt, Stop> {
        self.frames.push(Vec::new());
        self.queries.add_frame();
        for frame in 1..self.last_frame() {
            for cube in self.frames[frame].clone() {
                if self.frames[frame].contains(&cube)
                    && let Reply::Blocked(core) = self.enter(&cube, frame)?
                {
                    self.record(core, frame + 1);
                }
            }
            if self.frames[frame].is_empty() {
                let mut cubes = self.frames[frame..].concat();
                cubes.extend(self.stuck.iter().map(|&lit| vec![lit]));
                self.queries
                    .machine
                    .certify(&cubes, &self.context, self.certificates)?;
                let method = "by IC3, with its invariant rechecked".into();
                return Ok(Attempt::Proved { base: 1, method });
            }
        }
        Ok(Attempt::Open)
    }
}

impl Prover for Ic3<'_> {
    fn advance(&mut self, budget: u64) -> Result<Attempt, Stop> {
        let end = self.spent() + budget;
        self.queries.budget = budget;
        loop {
            let attempt = self.work()?;
            if attempt != Attempt::Open || self.spent() >= end {
                return Ok(attempt);
            }
        }
    }

    fn spent(&self) -> u64 {
        self.queries.spent() + self.issued
    }
}
