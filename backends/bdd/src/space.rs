//! The circuit's gates as diagrams, and single states as values.

use std::cell::RefCell;

use invar_backend::Context;
use invar_ir::{Assignment, VarId};
use invar_symbolic::{Gate, Lit};
use rustc_hash::FxHashMap;

use crate::diagram::{Bdd, Level, Store};
use crate::netlist::{Netlist, positive};
use crate::order;

/// One assignment, as the ascending levels that are true.
#[derive(Clone, PartialEq, Eq)]
pub struct Point(pub Vec<Level>);

impl Point {
    pub fn has(&self, level: Level) -> bool {
        self.0.binary_search(&level).is_ok()
    }
}

pub struct Space<'a> {
    pub netlist: Netlist<'a>,
    pub store: Store<'a>,
    pub levels: FxHashMap<Lit, Level>,
    /// The levels of a state's bits, ascending.
    pub stored: Vec<Level>,
    gates: RefCell<FxHashMap<Lit, Bdd>>,
}

impl<'a> Space<'a> {
    /// The netlist must hold every formula that will be wanted.
    pub fn new(netlist: Netlist<'a>, context: &'a Context<'a>) -> Self {
        let order = order::of(&netlist);
        let stored = (0..)
            .step_by(2)
            .zip(&order.stored)
            .filter(|(_, stored)| **stored)
            .map(|(level, _)| level)
            .collect();
        Self {
            store: Store::new(&order.stored, context),
            netlist,
            levels: order.levels,
            stored,
            gates: RefCell::default(),
        }
    }

    /// Gives a meaning to an input that is no bit of a cell.
    pub fn define(&self, input: Lit, meaning: Bdd) {
        self.gates.borrow_mut().insert(input, meaning);
    }

    pub fn diagram(&self, lit: Lit) -> Bdd {
        let missing = self
            .netlist
            .cone([lit], |gate| self.gates.borrow().contains_key(&gate));
        for gate in missing {
            self.store.tend();
            self.define(gate, self.build(gate));
        }
        self.built(lit)
    }

    /// The levels of these bits, as a cube.
    pub fn cube_of(&self, levels: impl IntoIterator<Item = Level>) -> Bdd {
        let levels: std::collections::BTreeSet<Level> = levels.into_iter().collect();
        self.store
            .cube(levels.into_iter().map(|level| (level, true)))
    }

    fn built(&self, lit: Lit) -> Bdd {
        let gate = &self.gates.borrow()[&positive(lit)];
        if lit.is_negated() {
            !gate
        } else {
            gate.clone()
        }
    }

    fn build(&self, gate: Lit) -> Bdd {
        let store = &self.store;
        let operands = || {
            self.netlist
                .operands(gate)
                .iter()
                .map(|&operand| self.built(operand))
                .collect()
        };
        match self.netlist.blaster.circuit.gate(gate) {
            Gate::False => store.none.clone(),
            Gate::Input => match self.netlist.quantifiers.get(&gate) {
                Some(quantifier) => self.built(quantifier.body).and_exists(
                    &store.all,
                    &self.cube_of(quantifier.bound.iter().map(|bit| self.levels[bit])),
                ),
                None => store.var(self.levels[&gate]),
            },
            Gate::And(_) | Gate::Twin(..) => store.conjunction(operands()),
            Gate::Xor(_) => store.fold(operands(), &store.none, |a, b| a ^ b),
            Gate::Majority(three) => {
                let [a, b, c] = three.map(|operand| self.built(operand));
                a.ite(&(&b | &c), &(&b & &c))
            }
            Gate::Pick { pairs, .. } => {
                let cases = pairs
                    .iter()
                    .map(|&[condition, value]| self.built(condition) & self.built(value));
                store.fold(cases.collect(), &store.none, |a, b| a | b)
            }
        }
    }

    /// A state of a set that is not empty.
    pub fn pick(&self, set: &Bdd) -> Point {
        Point(set.least())
    }

    pub fn only(&self, state: &Point) -> Bdd {
        self.store
            .cube(self.stored.iter().map(|&level| (level, state.has(level))))
    }

    /// The step from one state to another, with any inputs.
    pub fn only_step(&self, from: &Point, to: &Point) -> Bdd {
        self.store.cube(
            self.stored
                .iter()
                .flat_map(|&level| [(level, from.has(level)), (level + 1, to.has(level))]),
        )
    }

    pub fn values(&self, point: &Point, vars: impl Iterator<Item = VarId>) -> Assignment {
        let Netlist {
            blaster, problem, ..
        } = &self.netlist;
        let holds = |bit: Lit| self.levels.get(&bit).is_some_and(|&level| point.has(level));
        let mut gates = Vec::new();
        vars.map(|var| {
            (
                var,
                blaster.decode_with(&problem.graph, var, &mut gates, holds),
            )
        })
        .collect()
    }
}
