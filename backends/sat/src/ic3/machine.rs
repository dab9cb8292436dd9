//! A system as a circuit with latches, and the independent check of an invariant of it.

use invar_backend::{Context, Stop};
use invar_ir::{NodeId, Problem};
use invar_symbolic::{Circuit, Coding, Encoder, Gate, Lit, Purpose, Sequential, Verdict};
use rustc_hash::FxHashMap;

use super::gates::GateSolver;
use crate::engine::Engine;
use crate::proof::Certificates;

/// A set of states: those where all these literals of latches hold. It is sorted.
pub(super) type Cube = Vec<Lit>;

pub(super) struct Machine {
    pub circuit: Circuit,
    /// The inputs that spell a state, ascending.
    pub latches: Vec<Lit>,
    /// The inputs that spell a step.
    pub inputs: Vec<Lit>,
    next: FxHashMap<Lit, Lit>,
    /// The latches and inputs spell values.
    pub domain: Lit,
    pub init: Lit,
    /// Holds in each state of a shortest path to the goal but the last.
    pub before_goal: Lit,
    /// The inputs are a step from the latches.
    pub step: Lit,
    /// That step ends in the goal.
    pub reaches_goal: Lit,
}

impl Machine {
    pub fn new(system: &Problem, goal: NodeId, context: &Context) -> Result<Self, Stop> {
        let Sequential {
            mut circuit,
            registers,
            domain,
            init,
            background,
            step,
            goal,
            goal_after,
        } = Sequential::new(system.clone(), goal, Coding::ByUse, context)?;
        let next: FxHashMap<Lit, Lit> = registers
            .into_iter()
            .flat_map(|register| register.latches.into_iter().zip(register.next))
            .collect();
        let all_inputs = (0..circuit.gate_count())
            .map(Lit::of_gate)
            .filter(|&lit| matches!(circuit.gate(lit), Gate::Input));
        let (latches, inputs) = all_inputs.partition(|lit| next.contains_key(lit));
        let before_goal = circuit.and([background, !goal]);
        Ok(Self {
            circuit,
            latches,
            inputs,
            next,
            domain,
            init,
            before_goal,
            step,
            reaches_goal: goal_after,
        })
    }

    /// The literal of a latch after the step.
    pub fn after(&self, lit: Lit) -> Lit {
        self.next[&Lit::of_gate(lit.index())].negated_if(lit.is_negated())
    }

    pub fn solver<'a>(
        &self,
        context: &Context<'a>,
        facts: &[Lit],
        certificates: Option<&'a Certificates>,
    ) -> GateSolver<'a> {
        let mut encoder = Encoder::default();
        encoder.assert(&self.circuit, facts.iter().copied().chain([self.domain]));
        GateSolver {
            encoder,
            engine: Engine::new(context, Purpose::Probe, certificates),
        }
    }

    /// Checks with fresh solvers that no first state is in the cubes, and that no step from outside
    /// them enters them or the goal.
    pub fn certify(
        &mut self,
        cubes: &[Cube],
        context: &Context,
        certificates: Option<&Certificates>,
    ) -> Result<(), Stop> {
        let (mut now, mut next) = (Vec::new(), vec![self.reaches_goal]);
        for cube in cubes {
            let after: Vec<Lit> = cube.iter().map(|&lit| self.after(lit)).collect();
            now.push(self.circuit.and(cube.iter().copied()));
            next.push(self.circuit.and(after));
        }
        let (now, next) = (self.circuit.or(now), self.circuit.or(next));
        for facts in [
            &[self.init, now][..],
            &[!now, self.before_goal, self.step, next],
        ] {
            if self
                .solver(context, facts, certificates)
                .solve(&[], &[], None)?
                != Verdict::Unsat
            {
                return Err(Stop::Failed(
                    "a fresh solver rejected the invariant that IC3 found".into(),
                ));
            }
        }
        Ok(())
    }
}
