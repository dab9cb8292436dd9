//! The problem as a circuit, with its actions split into cases that each touch few bits.
//!
//! An action that indexes by a position (`boxes[player]`) reads a whole board, but only a cell or
//! two for each value of the position. Splitting it on that number shows which cells are
//! neighbours, and gives small relations.

use std::collections::{BTreeMap, BTreeSet};

use invar_backend::Context;
use invar_ir::{
    Action, Graph, Mentions, NodeId, Op, Problem, Rewriter, Role, Sort, StepView, VarId,
};
use invar_symbolic::{Blaster, Coding, Gate, Lit};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::or_halt;

/// A case that touches no more cells than this is local enough.
const FEW_CELLS: usize = 6;
/// Splitting stops at this many cases, or this much circuit.
const MOST_CASES: usize = 1 << 15;
const LARGEST_CIRCUIT: usize = 1 << 24;
const MOST_VALUES: u128 = 1 << 12;
/// How many numbers are tried as the position of one action.
const MOST_CANDIDATES: usize = 8;

/// A number or a Boolean; each bit of a bit-vector is a cell too.
pub struct Cell {
    pub var: VarId,
    /// Its place in the variable, from 0 to below 1.
    pub place: f64,
    /// The least significant first.
    pub bits: Vec<Lit>,
}

#[derive(Clone)]
pub struct Case {
    pub action: u32,
    pub guard: Lit,
    /// The bits that may change, each with its next value.
    pub updates: Vec<(Lit, Lit)>,
    /// The cells that it reads or changes.
    pub cells: Vec<usize>,
}

/// A formula that stands in the circuit as an input.
pub struct Quantifier {
    pub bound: Vec<Lit>,
    pub body: Lit,
}

pub struct Netlist<'a> {
    /// With `every_step` merged into the actions.
    pub problem: Problem,
    pub blaster: Blaster<'a>,
    pub cases: Vec<Case>,
    pub cells: Vec<Cell>,
    pub cell_of: FxHashMap<Lit, usize>,
    pub quantifiers: FxHashMap<Lit, Quantifier>,
    /// The numbers that actions were split on.
    pub positions: BTreeSet<VarId>,
    /// The formulas that were asked for.
    pub roots: Vec<Lit>,
    /// For each variable that has cells: its bits, and what makes them spell a value.
    codes: BTreeMap<VarId, (Vec<Lit>, Lit)>,
    prepared: FxHashSet<NodeId>,
    context: &'a Context<'a>,
}

impl<'a> Netlist<'a> {
    pub fn new(mut problem: Problem, context: &'a Context<'a>) -> Self {
        problem.merge_every_step();
        let (cases, cells, cell_of, quantifiers, positions, roots, codes, prepared) =
            Default::default();
        let blaster = Blaster::new(Coding::Binary, context);
        let mut netlist = Self {
            problem,
            blaster,
            cases,
            cells,
            cell_of,
            quantifiers,
            positions,
            roots,
            codes,
            prepared,
            context,
        };
        netlist.domain(&netlist.problem.stored().collect::<Vec<_>>());
        for (index, action) in (0..).zip(netlist.problem.actions.clone()) {
            let allowance = MOST_CASES / netlist.problem.actions.len();
            netlist.split(index, &action, NodeId::TRUE, allowance);
        }
        netlist
    }

    pub fn graph(&mut self) -> &mut Graph {
        &mut self.problem.graph
    }

    pub fn bits(&self, var: VarId) -> &[Lit] {
        &self.codes[&var].0
    }

    /// Gives the variables cells. The result says that their bits spell values.
    pub fn domain(&mut self, vars: &[VarId]) -> Lit {
        for &var in vars {
            if self.codes.contains_key(&var) {
                continue;
            }
            let mut cells = self.blaster.code(&self.problem.graph, var);
            let bits = cells.concat();
            if matches!(self.problem.graph[var].sort.element().into(), Sort::Bits(_)) {
                cells = bits.iter().map(|&bit| vec![bit]).collect();
            }
            let count = cells.len() as f64;
            for (index, bits) in cells.into_iter().enumerate() {
                self.cell_of
                    .extend(bits.iter().map(|&bit| (bit, self.cells.len())));
                self.cells.push(Cell {
                    var,
                    place: index as f64 / count,
                    bits,
                });
            }
            let valid = self.blaster.take_domain();
            self.codes
                .insert(var, (bits, self.blaster.circuit.and(valid)));
        }
        self.blaster
            .circuit
            .and(vars.iter().map(|var| self.codes[var].1))
    }

    /// A formula whose diagram will be wanted.
    pub fn formula(&mut self, formula: NodeId) -> Lit {
        let lit = self.blast(formula);
        self.roots.push(lit);
        lit
    }

    /// As [`Netlist::formula`], but false where the bits of `vars` spell no values.
    pub fn for_values_of(&mut self, vars: &[VarId], formula: NodeId) -> Lit {
        let parts = [self.domain(vars), self.formula(formula)];
        self.blaster.circuit.and(parts)
    }

    /// A step formula, for each action.
    pub fn step_formula(&mut self, formula: NodeId) -> Vec<Lit> {
        let count = 0..self.problem.actions.len();
        let for_action = |index: usize| {
            let Problem { graph, actions, .. } = &mut self.problem;
            let updates = if graph.mentions(formula, Mentions::NEXT) {
                &actions[index].updates[..]
            } else {
                &[]
            };
            let viewed = StepView::new(index as u32, updates).apply(graph, formula);
            self.blast(viewed)
        };
        count.map(for_action).collect()
    }

    /// Bits that together tell the values of an expression apart.
    pub fn spelling(&mut self, expression: NodeId) -> Vec<Lit> {
        self.prepare(expression);
        let graph = &mut self.problem.graph;
        let (sort, range) = (graph[expression].sort, graph[expression].range);
        let holder = graph.declare(invar_ir::Var {
            name: String::new(),
            sort,
            range,
            role: Role::Bound,
        });
        let bits = or_halt(self.blaster.encode(graph, holder, expression)).concat();
        self.blaster.take_domain();
        bits
    }

    fn blast(&mut self, formula: NodeId) -> Lit {
        self.prepare(formula);
        or_halt(self.blaster.formula(&self.problem.graph, formula))
    }

    /// Gives cells to the variables below `root`, and inputs to its quantifiers.
    fn prepare(&mut self, root: NodeId) {
        or_halt(invar_symbolic::pulse(self.context));
        for id in self
            .problem
            .graph
            .cone_until([root], |id| self.prepared.contains(&id))
        {
            self.prepared.insert(id);
            match self.problem.graph[id].op {
                Op::Var(var) if self.problem.graph[var].role != Role::Label => {
                    _ = self.domain(&[var]);
                }
                Op::Exists => {
                    let args = self.problem.graph[id].args.clone();
                    let vars = self
                        .problem
                        .graph
                        .support(args[..args.len() - 1].iter().copied());
                    let body = self.for_values_of(&vars, args[args.len() - 1]);
                    let bound = vars
                        .iter()
                        .flat_map(|&var| self.bits(var))
                        .copied()
                        .collect();
                    let lit = self.blaster.circuit.input();
                    self.blaster.bind(id, lit);
                    self.quantifiers.insert(lit, Quantifier { bound, body });
                }
                _ => {}
            }
        }
    }

    /// What the diagram of a gate is made from.
    pub fn operands(&self, gate: Lit) -> &[Lit] {
        let circuit = &self.blaster.circuit;
        match circuit.gate(gate) {
            Gate::Input => self
                .quantifiers
                .get(&positive(gate))
                .map_or(&[], |quantifier| std::slice::from_ref(&quantifier.body)),
            Gate::Twin(..) => &circuit.operands(gate)[..1],
            _ => circuit.operands(gate),
        }
    }

    /// The gates in and below `roots`, operands first, without those that are `done`.
    pub fn cone(
        &self,
        roots: impl IntoIterator<Item = Lit>,
        done: impl Fn(Lit) -> bool,
    ) -> Vec<Lit> {
        let mut seen = FxHashSet::default();
        let mut is_new = |gate: &Lit| !done(*gate) && seen.insert(*gate);
        let mut cone: Vec<Lit> = roots
            .into_iter()
            .map(positive)
            .filter(&mut is_new)
            .collect();
        let mut next = 0;
        while let Some(&gate) = cone.get(next) {
            cone.extend(
                self.operands(gate)
                    .iter()
                    .copied()
                    .map(positive)
                    .filter(&mut is_new),
            );
            next += 1;
        }
        cone.sort_unstable();
        cone
    }

    /// The cells that `roots` read, in order.
    pub fn support(&self, roots: impl IntoIterator<Item = Lit>) -> Vec<usize> {
        let mut cells: Vec<usize> = self
            .cone(roots, |_| false)
            .iter()
            .filter_map(|gate| self.cell_of.get(gate).copied())
            .collect();
        cells.sort_unstable();
        cells.dedup();
        cells
    }

    /// Literals whose conjunction is `formula`.
    pub fn conjuncts(&self, formula: Lit) -> Vec<Lit> {
        let (mut parts, mut pending, mut seen) = (Vec::new(), vec![formula], FxHashSet::default());
        while let Some(lit) = pending.pop() {
            match self.blaster.circuit.gate(lit) {
                Gate::And(all) if !lit.is_negated() => {
                    pending.extend(all.iter().filter(|&&part| seen.insert(part)))
                }
                _ => parts.push(lit),
            }
        }
        parts
    }

    /// Adds at most `allowance` cases for `action`, which has been specialised to `condition`.
    fn split(&mut self, index: u32, action: &Action, condition: NodeId, allowance: usize) {
        if action.guard == NodeId::FALSE {
            return;
        }
        let whole = self.case(index, action, condition);
        let roomy = self.blaster.circuit.size() < LARGEST_CIRCUIT;
        let Some(position) = (roomy && whole.cells.len() > FEW_CELLS)
            .then(|| self.position(action, &whole, allowance))
            .flatten()
        else {
            self.cases
                .extend((whole.guard != Lit::FALSE).then_some(whole));
            return;
        };
        self.positions.insert(position);
        let range = self.problem.graph[position].range;
        for value in range.lo..=range.hi {
            let (special, at) = specialised(self.graph(), action, position, value);
            let condition = self.graph().and([condition, at]);
            self.split(
                index,
                &special,
                condition,
                allowance / range.size() as usize,
            );
        }
    }

    /// The number that, once known, leaves the action at most half of its cells.
    fn position(&mut self, action: &Action, whole: &Case, allowance: usize) -> Option<VarId> {
        let graph = &self.problem.graph;
        let mut candidates = graph.support(
            action
                .updates
                .iter()
                .map(|update| update.1)
                .chain([action.guard]),
        );
        let is_next_value = |var: VarId| {
            graph[var].role == Role::Input
                && action
                    .updates
                    .iter()
                    .any(|update| graph[update.1].op == Op::Var(var))
        };
        candidates.retain(|&var| {
            let size = graph[var].range.size();
            graph[var].sort == Sort::Int
                && graph[var].role != Role::Bound
                && size > 2
                && size <= MOST_VALUES.min(allowance as u128)
                && !is_next_value(var)
        });
        candidates.sort_by_key(|&var| {
            (
                !self.positions.contains(&var),
                std::cmp::Reverse(graph[var].range.size()),
            )
        });
        let mut cells_left = |var: VarId| {
            let range = self.problem.graph[var].range;
            let samples = (0..range.size() as i128).map(|turn| {
                range.lo + (range.size() as i128 / 2 + turn * 4099) % range.size() as i128
            });
            let possible = samples.filter_map(|value| {
                let special = specialised(self.graph(), action, var, value).0;
                (special.guard != NodeId::FALSE)
                    .then(|| self.case(whole.action, &special, NodeId::TRUE).cells.len())
            });
            possible.take(3).max().unwrap_or(0)
        };
        let best = candidates
            .into_iter()
            .take(MOST_CANDIDATES)
            .map(|var| (cells_left(var), var))
            .min();
        best.filter(|&(left, _)| 2 * left <= whole.cells.len())
            .map(|(_, var)| var)
    }

    fn case(&mut self, index: u32, action: &Action, condition: NodeId) -> Case {
        let parts = [
            self.domain(&action.inputs),
            self.blast(condition),
            self.blast(action.guard),
        ];
        let guard = self.blaster.circuit.and(parts);
        let mut updates = Vec::new();
        for &(var, value) in &action.updates {
            self.prepare(value);
            let next = or_halt(self.blaster.encode(&self.problem.graph, var, value)).concat();
            updates.extend(
                self.bits(var)
                    .iter()
                    .copied()
                    .zip(next)
                    .filter(|(now, next)| now != next),
            );
        }
        let cells = self.support(
            updates
                .iter()
                .flat_map(|&(now, next)| [now, next])
                .chain([guard]),
        );
        Case {
            action: index,
            guard,
            updates,
            cells,
        }
    }
}

pub fn positive(lit: Lit) -> Lit {
    Lit::of_gate(lit.index())
}

/// The action where `var` has `value`, and the formula that says so.
fn specialised(graph: &mut Graph, action: &Action, var: VarId, value: i128) -> (Action, NodeId) {
    let (node, literal) = (graph.var(var), graph.int(value));
    let mut rewriter = Rewriter::new(graph[var].role.into());
    rewriter.replace(node, literal);
    let guard = rewriter.apply(graph, action.guard);
    let updates = if guard == NodeId::FALSE {
        &[]
    } else {
        &action.updates[..]
    };
    let updates = updates
        .iter()
        .map(|&(var, value)| (var, rewriter.apply(graph, value)))
        .collect();
    (
        Action {
            guard,
            updates,
            ..action.clone()
        },
        graph.eq(node, literal),
    )
}
