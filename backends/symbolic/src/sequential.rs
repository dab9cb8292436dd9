//! A system as a circuit with latches, for engines and formats that work on bits.

use invar_backend::{Context, Stop};
use invar_ir::{NodeId, Problem, VarId};

use crate::{Blaster, Circuit, Coding, Lit, Unrolling};

/// One cell of a constant or state variable.
pub struct Register {
    pub var: VarId,
    pub cell: usize,
    /// The inputs of the circuit that spell it. Inputs in no register spell the step.
    pub latches: Vec<Lit>,
    /// Their values after the step.
    pub next: Vec<Lit>,
}

pub struct Sequential {
    pub circuit: Circuit,
    pub registers: Vec<Register>,
    /// The inputs spell values.
    pub domain: Lit,
    pub init: Lit,
    /// Known to hold in every reachable state.
    pub background: Lit,
    /// The step can be taken.
    pub step: Lit,
    pub goal: Lit,
    pub goal_after: Lit,
}

impl Sequential {
    pub fn new(
        system: Problem,
        goal: NodeId,
        coding: Coding,
        context: &Context,
    ) -> Result<Self, Stop> {
        let stored: Vec<VarId> = system.stored().collect();
        let mut path = Unrolling::new(system);
        let (init, background, transition) = (path.init(), path.background(), path.extend());
        let goal_after = path.at(1, goal);
        let later: Vec<[NodeId; 2]> = stored
            .iter()
            .map(|&var| [var, path.copy(1, var)].map(|var| path.system.graph.var(var)))
            .collect();
        let (graph, mut blaster) = (&path.system.graph, Blaster::new(coding, context));
        later
            .iter()
            .try_for_each(|&[now, _]| blaster.meet(graph, now))?;
        let define = |(var, cases): &(VarId, Vec<_>)| blaster.define(graph, *var, cases);
        let mut step = transition
            .definitions
            .iter()
            .map(define)
            .collect::<Result<Vec<_>, _>>()?;
        step.push(blaster.formula(graph, transition.constraint)?);
        let mut registers = Vec::new();
        for (var, [_, after]) in stored.into_iter().zip(later) {
            let cells = blaster
                .code(graph, var)
                .into_iter()
                .zip(blaster.encode(graph, var, after)?);
            registers.extend(cells.enumerate().map(|(cell, (latches, next))| Register {
                var,
                cell,
                latches,
                next,
            }));
        }
        let [init, background, goal, goal_after] =
            [init, background, goal, goal_after].map(|formula| blaster.formula(graph, formula));
        let (domain, mut circuit) = (blaster.take_domain(), blaster.circuit);
        let (domain, step) = (circuit.and(domain), circuit.and(step));
        Ok(Self {
            circuit,
            registers,
            domain,
            init: init?,
            background: background?,
            step,
            goal: goal?,
            goal_after: goal_after?,
        })
    }
}
