//! What a back end is asked, and the witnesses that it gives.
//!
//! A *state formula* reads constants and state variables. A *step formula* may also read the
//! step's inputs, `Next` and `Taken`; an action's inputs matter only where that action is taken.

use serde::{Deserialize, Serialize};

use crate::{Assignment, Graph, Mentions, NodeId, Op, Rewriter, VarId};

/// Names a place in the source. Only the compiler knows which.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Origin(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Constraint {
    pub formula: NodeId,
    pub origin: Origin,
}

/// A transition system and one question about it. Two states are the same if all their constants
/// and state variables are.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Problem {
    pub graph: Graph,
    pub constants: Vec<VarId>,
    pub state: Vec<VarId>,
    /// State formulas that pick the constants and the first state.
    pub init: Vec<Constraint>,
    /// Each step takes one. A state where none can be taken has no successor; where it should
    /// repeat, the compiler adds an action for that.
    pub actions: Vec<Action>,
    pub every_step: EveryStep,
    /// State formulas known to hold in every reachable state. Induction may assume them.
    pub invariants: Vec<NodeId>,
    /// Restricts the infinite runs of [`QueryKind::Cycle`] and of the fixpoints, and nothing else.
    pub fairness: Vec<Fairness>,
    /// Each may read the labels of those before it. A goal may read them all.
    pub fixpoints: Vec<Fixpoint>,
    pub symmetries: Vec<Symmetry>,
    pub query: Query,
}

/// For any inputs that satisfy the guard, the state changes by the updates; other variables keep
/// their values. A next value that the model only constrains is an input.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Action {
    pub name: String,
    /// Actions may share inputs.
    pub inputs: Vec<VarId>,
    /// Reads the state and the inputs.
    pub guard: NodeId,
    /// Each value reads the state and the inputs, and is in its variable's range where the guard holds.
    pub updates: Vec<(VarId, NodeId)>,
    /// Where, over the state and the inputs, the action would set a number out of range. The guard
    /// is false there. A back end may ignore this.
    pub fault: NodeId,
}

/// What every step does besides its action: Alloy's `always` facts, and the monitors of temporal logic.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct EveryStep {
    pub inputs: Vec<VarId>,
    /// Step formulas that must hold.
    pub constraints: Vec<Constraint>,
    /// Step expressions for variables that no action updates. They read `Next` only of other variables.
    pub updates: Vec<(VarId, NodeId)>,
}

/// If infinitely many steps satisfy `when`, infinitely many satisfy `then`. Both are step formulas;
/// `when` is true except for strong fairness.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Fairness {
    pub when: NodeId,
    pub then: NodeId,
}

/// Defines a Boolean `label` on the reachable states, from state formulas.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Fixpoint {
    pub label: VarId,
    pub modality: Modality,
}

/// All but `Force` say that some fair infinite run from this state has the property.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Modality {
    /// The run's second state satisfies this.
    Next(NodeId),
    /// `goal` holds after at most `within` steps, and `hold` before that.
    Until {
        hold: NodeId,
        goal: NodeId,
        within: Option<u64>,
    },
    Always(NodeId),
    /// Whoever picks the step in states where `mine` holds can reach `goal` in at most `within`
    /// steps, whatever is picked elsewhere. It ignores fairness, and is false in a state that has
    /// neither the goal nor a successor.
    Force {
        mine: NodeId,
        goal: NodeId,
        within: Option<u64>,
    },
}

/// A class of interchangeable atoms, as the swaps of neighbours that generate its permutations.
///
/// If the problem has a witness it has one whose constants and first state, read in the order of
/// [`Problem::constants`] and then [`Problem::state`] (or in any one fixed order of cells), no swap
/// of any class makes smaller. The images of a witness differ only in the names of atoms.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Symmetry {
    pub swaps: Vec<Swap>,
    /// Whether each swap also maps every step to a step and keeps the truth of the goal, the cost
    /// and the estimate, so that a search may replace any state by its image.
    pub preserves_steps: bool,
}

/// Exchanges two atoms throughout a state.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Swap {
    /// Pairs of cells that exchange their contents. No cell occurs twice.
    pub cells: Vec<(Cell, Cell)>,
    /// In this number, or in each number of this array, the two values are exchanged too.
    pub values: Vec<(VarId, i128, i128)>,
}

/// A bit of a bit-vector, a cell of an array, or (with index 0) a Boolean or a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cell {
    pub var: VarId,
    pub index: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Query {
    pub kind: QueryKind,
    /// Asks for one witness for each value that these state expressions can have: in the state
    /// reached for `Reach`, and in the first state otherwise. Symmetry may drop a witness if an
    /// image of it is given.
    pub projection: Option<Vec<NodeId>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum QueryKind {
    /// A first state.
    #[default]
    Satisfy,
    /// The exact number of reachable states, with no reduction.
    Explore,
    Reach(Reach),
    /// A fair lasso. Its length counts the step that closes the loop, and so equals its number of
    /// states. With a bound, the witness is a shortest one.
    Cycle(Length),
}

/// A path from a first state to the goal: the cheapest if there is a cost, else the shortest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reach {
    /// A state formula, which may read labels.
    pub goal: NodeId,
    pub length: Length,
    pub cost: Option<Cost>,
    /// A number over the state that guesses the steps left. It may be wrong, and may be ignored.
    pub estimate: Option<NodeId>,
    /// Indices of fixpoints. The witness should go on to demonstrate the first of them that holds at
    /// the goal: by a step, a shortest path, a lasso or a line of best play.
    pub demonstrate: Vec<usize>,
    /// Whether `length.max` is part of the question itself (as 0 is for "in the first state"), so
    /// that "none within it" is a complete answer.
    pub bound_is_complete: bool,
}

impl Reach {
    /// A shortest path of any length.
    pub fn to(goal: NodeId) -> Self {
        Self {
            goal,
            length: Length::default(),
            cost: None,
            estimate: None,
            demonstrate: Vec::new(),
            bound_is_complete: false,
        }
    }
}

/// The number of steps allowed. A path may visit a state twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Length {
    pub min: u64,
    pub max: Option<u64>,
}

/// A path costs 1 if its first state satisfies `first`, and 1 for each step that satisfies `step`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Cost {
    pub first: NodeId,
    pub step: NodeId,
}

/// A first state, a path or a lasso.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Witness {
    /// Each gives every constant and state variable.
    pub states: Vec<Assignment>,
    /// `steps[i]` leaves `states[i]`. Only a lasso has one for the last state.
    pub steps: Vec<Step>,
    pub loop_to: Option<usize>,
    /// If the witness goes on to demonstrate a fixpoint: the state where the goal holds.
    pub goal_at: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub action: u32,
    /// The inputs of the action and of [`Problem::every_step`].
    pub inputs: Assignment,
}

/// Turns step formulas into formulas over the state and the inputs, for one action.
pub struct StepView {
    action: u32,
    updates: rustc_hash::FxHashMap<VarId, NodeId>,
    rewriter: Rewriter,
}

impl StepView {
    pub fn new(index: u32, updates: &[(VarId, NodeId)]) -> Self {
        Self {
            action: index,
            updates: updates.iter().copied().collect(),
            rewriter: Rewriter::new(Mentions::NEXT | Mentions::TAKEN),
        }
    }

    pub fn apply(&mut self, graph: &mut Graph, formula: NodeId) -> NodeId {
        self.rewriter
            .apply_with(graph, formula, |graph, id, _| match graph[id].op {
                Op::Next(var) => Some(match self.updates.get(&var) {
                    Some(&value) => value,
                    None => graph.var(var),
                }),
                Op::Taken(action) => Some((action == self.action).into()),
                _ => None,
            })
    }
}

impl Problem {
    /// The constants, then the state variables.
    pub fn stored(&self) -> impl Iterator<Item = VarId> + Clone {
        self.constants.iter().chain(&self.state).copied()
    }

    /// Moves [`Problem::every_step`] into each action. Fairness and costs stay step formulas, for
    /// a [`StepView`] of each action.
    pub fn merge_every_step(&mut self) {
        let shared = std::mem::take(&mut self.every_step);
        let graph = &mut self.graph;
        for (index, action) in (0..).zip(&mut self.actions) {
            let mut view = StepView::new(index, &action.updates);
            action.updates.extend(
                shared
                    .updates
                    .iter()
                    .map(|&(var, value)| (var, view.apply(graph, value))),
            );
            let mut view = StepView::new(index, &action.updates);
            let extra: Vec<NodeId> = shared
                .constraints
                .iter()
                .map(|constraint| view.apply(graph, constraint.formula))
                .collect();
            action.guard = graph.and(extra.into_iter().chain([action.guard]));
            action.inputs.extend(&shared.inputs);
        }
    }

    /// Every node that the problem refers to directly.
    pub fn roots(&self) -> Vec<NodeId> {
        let mut roots: Vec<NodeId> = self
            .init
            .iter()
            .chain(&self.every_step.constraints)
            .map(|c| c.formula)
            .collect();
        for action in &self.actions {
            roots.extend([action.guard, action.fault]);
            roots.extend(action.updates.iter().map(|update| update.1));
        }
        roots.extend(self.every_step.updates.iter().map(|update| update.1));
        roots.extend(&self.invariants);
        roots.extend(
            self.fairness
                .iter()
                .flat_map(|fairness| [fairness.when, fairness.then]),
        );
        for fixpoint in &self.fixpoints {
            match fixpoint.modality {
                Modality::Next(a) | Modality::Always(a) => roots.push(a),
                Modality::Until {
                    hold: a, goal: b, ..
                }
                | Modality::Force {
                    mine: a, goal: b, ..
                } => roots.extend([a, b]),
            }
        }
        roots.extend(self.query.projection.iter().flatten());
        if let QueryKind::Reach(reach) = &self.query.kind {
            roots.push(reach.goal);
            roots.extend(reach.estimate);
            roots.extend(reach.cost.iter().flat_map(|cost| [cost.first, cost.step]));
        }
        roots
    }

    /// Whether any formula of the problem mentions `what`.
    pub fn mentions(&self, what: Mentions) -> bool {
        self.roots()
            .into_iter()
            .any(|root| self.graph.mentions(root, what))
    }
}
