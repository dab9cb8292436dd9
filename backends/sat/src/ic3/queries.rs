//! The questions that IC3 asks about single steps, and the solvers that answer them.

use invar_backend::{Context, Stop};
use invar_symbolic::{ClauseSolver, Lit, Verdict};

use super::gates::GateSolver;
use super::machine::{Cube, Machine};

/// For each question asked before the first turn.
const FIRST_BUDGET: u64 = 10_000;

pub(super) enum Reply {
    /// No such step exists, not even into this larger cube.
    Blocked(Cube),
    /// One does; [`Queries::last_state`] and [`Queries::predecessor`] describe it.
    Reached,
    Undecided,
}

pub(super) struct Queries<'a> {
    pub machine: Machine,
    first_states: GateSolver<'a>,
    /// For steps from a first state, and for steps from the later frames.
    steppers: [GateSolver<'a>; 2],
    lifter: GateSolver<'a>,
    /// For each frame from 1: a literal that turns on its lemmas and those of later frames.
    switches: Vec<i32>,
    /// The stepper that was asked last.
    last: usize,
    pub budget: u64,
}

impl<'a> Queries<'a> {
    pub fn new(machine: Machine, context: &Context<'a>) -> Result<Self, Stop> {
        let Machine {
            init,
            before_goal,
            step,
            ..
        } = machine;
        let solver = |facts: &[Lit]| machine.solver(context, facts, None);
        let mut queries = Self {
            first_states: solver(&[init]),
            steppers: [
                solver(&[init, before_goal, step]),
                solver(&[before_goal, step]),
            ],
            lifter: solver(&[before_goal]),
            machine,
            switches: Vec::new(),
            last: 0,
            budget: FIRST_BUDGET,
        };
        let machine = &queries.machine;
        let both_ways = |lit: Lit| [lit, !lit];
        let next = machine
            .latches
            .iter()
            .flat_map(|&latch| both_ways(machine.after(latch)));
        let visible: Vec<Lit> = next
            .chain(machine.latches.iter().chain(&machine.inputs).copied())
            .collect();
        let [first, later] = &mut queries.steppers;
        for (solver, extra) in [
            (first, [machine.reaches_goal; 2]),
            (later, [machine.reaches_goal; 2]),
            (&mut queries.lifter, [!machine.reaches_goal, !step]),
        ] {
            let kept = solver.literals(&machine.circuit, visible.iter().copied().chain(extra));
            solver.simplify(&kept)?;
        }
        Ok(queries)
    }

    pub fn spent(&self) -> u64 {
        self.steppers
            .iter()
            .chain([&self.first_states, &self.lifter])
            .map(|solver| solver.engine.spent())
            .sum()
    }

    pub fn add_frame(&mut self) {
        let later = &mut self.steppers[1];
        let switch = later.encoder.fresh();
        if let Some(&previous) = self.switches.last() {
            later.add_clause([-previous, switch]);
        }
        self.switches.push(switch);
    }

    /// Literals that no reachable state has: the largest set that the first states lack and no step
    /// brings about. They are excluded from every frame.
    pub fn stuck_latches(&mut self) -> Result<Vec<Lit>, Stop> {
        self.first_states.solve(&[], &[], Some(self.budget))?;
        let both_ways = self
            .machine
            .latches
            .iter()
            .flat_map(|&latch| [latch, !latch]);
        let mut stuck: Vec<Lit> = both_ways
            .filter(|&lit| self.first_states.refutes(lit))
            .collect();
        let (machine, later) = (&self.machine, &mut self.steppers[1]);
        while !stuck.is_empty() {
            let before = later.literals(&machine.circuit, stuck.iter().map(|&lit| !lit));
            let after = later.literals(
                &machine.circuit,
                stuck.iter().map(|&lit| machine.after(lit)),
            );
            match later.solve(&before, &after, Some(self.budget))? {
                Verdict::Sat => stuck.retain(|&lit| !later.holds(machine.after(lit))),
                Verdict::Undecided => stuck.clear(),
                Verdict::Unsat => {
                    before
                        .into_iter()
                        .for_each(|literal| later.add_clause([literal]));
                    break;
                }
            }
        }
        Ok(stuck)
    }

    /// Removes the cube from the frames up to this one.
    pub fn exclude(&mut self, cube: &[Lit], frame: usize) {
        let later = &mut self.steppers[1];
        let outside = later.literals(&self.machine.circuit, cube.iter().map(|&lit| !lit));
        later.add_clause(outside.into_iter().chain([-self.switches[frame - 1]]));
    }

    /// Literals of the cube that no first state satisfies together, if there are such.
    pub fn apart_from_init(&mut self, cube: &[Lit]) -> Result<Option<Cube>, Stop> {
        let solver = &mut self.first_states;
        if let Some(&lit) = cube.iter().find(|&&lit| solver.refutes(lit)) {
            return Ok(Some(vec![lit]));
        }
        let literals = solver.literals(&self.machine.circuit, cube.iter().copied());
        let apart = solver.solve(&literals, &[], None)? == Verdict::Unsat;
        Ok(apart.then(|| core(solver, cube, &literals)))
    }

    /// Whether a step leads from the frame to the goal.
    pub fn reach_goal(&mut self, frame: usize) -> Result<Verdict, Stop> {
        self.step_from(frame, &[], &[self.machine.reaches_goal])
            .map(|(verdict, _)| verdict)
    }

    /// Whether a step leads into the cube from outside it in the frame. The cube holds no first
    /// state, and neither does the one in the reply. Early literals are the likeliest to stay.
    pub fn enter(&mut self, cube: &[Lit], frame: usize) -> Result<Reply, Stop> {
        let after: Vec<Lit> = cube.iter().map(|&lit| self.machine.after(lit)).collect();
        let mut needed = match self.step_from(frame, cube, &after)? {
            (Verdict::Sat, _) => return Ok(Reply::Reached),
            (Verdict::Undecided, _) => return Ok(Reply::Undecided),
            (Verdict::Unsat, literals) => core(&mut self.steppers[self.last], cube, &literals),
        };
        if needed.len() < cube.len() && self.apart_from_init(&needed)?.is_none() {
            needed.extend(self.apart_from_init(cube)?.unwrap_or_else(|| cube.to_vec()));
        }
        needed.sort_unstable();
        needed.dedup();
        Ok(Reply::Blocked(needed))
    }

    fn step_from(
        &mut self,
        frame: usize,
        outside: &[Lit],
        wanted: &[Lit],
    ) -> Result<(Verdict, Vec<i32>), Stop> {
        self.last = frame.min(1);
        let (solver, circuit) = (&mut self.steppers[self.last], &self.machine.circuit);
        let literals = solver.literals(circuit, wanted.iter().copied());
        let outside = solver.literals(circuit, outside.iter().map(|&lit| !lit));
        let switch = frame.checked_sub(1).map(|at| self.switches[at]);
        let assumptions: Vec<i32> = switch.into_iter().chain(literals.iter().copied()).collect();
        Ok((
            solver.solve(&assumptions, &outside, Some(self.budget))?,
            literals,
        ))
    }

    /// Whether the literal holds in the state that the last step found leaves.
    pub fn last_state(&mut self, lit: Lit) -> bool {
        self.steppers[self.last].holds(lit)
    }

    /// States, among them that of the last step found, from which its inputs lead into the cube, or
    /// else to the goal. `latches` gives the order in which they are kept.
    pub fn predecessor(&mut self, latches: &[Lit], target: Option<&[Lit]>) -> Result<Cube, Stop> {
        let (machine, stepper) = (&self.machine, &mut self.steppers[self.last]);
        let mut chosen = |inputs: &[Lit]| {
            inputs
                .iter()
                .map(|&lit| lit.negated_if(!stepper.holds(lit)))
                .collect::<Vec<_>>()
        };
        let (inputs, mut state) = (chosen(&machine.inputs), chosen(latches));
        let missed: Vec<Lit> = target.map_or(vec![!machine.reaches_goal], |cube| {
            cube.iter().map(|&lit| !machine.after(lit)).collect()
        });
        let missed = self
            .lifter
            .literals(&machine.circuit, missed.into_iter().chain([!machine.step]));
        let assumptions = self
            .lifter
            .literals(&machine.circuit, inputs.iter().chain(&state).copied());
        if self
            .lifter
            .solve(&assumptions, &missed, Some(self.budget))?
            == Verdict::Unsat
        {
            state = core(&mut self.lifter, &state, &assumptions[inputs.len()..]);
        }
        state.sort_unstable();
        Ok(state)
    }
}

fn core(solver: &mut GateSolver, cube: &[Lit], assumptions: &[i32]) -> Cube {
    cube.iter()
        .zip(assumptions)
        .filter(|&(_, &literal)| solver.engine.failed(literal))
        .map(|(&lit, _)| lit)
        .collect()
}
