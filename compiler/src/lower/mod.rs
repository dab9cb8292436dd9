//! Lowering: from the typed model and one command to an IR problem, and from a witness back to a trace.

mod attempt;
mod body;
mod branching;
mod calls;
mod circles;
mod codec;
mod comparisons;
mod coordinates;
mod decode;
mod existentials;
mod expr;
mod faults;
mod grids;
mod layout;
mod leaves;
mod lengths;
mod limits;
mod lowerer;
mod matrix;
mod measure;
mod numbers;
mod operators;
mod overflow;
mod picture;
mod places;
mod premises;
mod prime;
mod projection;
mod quantifiers;
mod query;
mod ranges;
mod records;
mod scalar;
mod signatures;
mod steps;
mod storage;
mod suspicion;
mod symmetry;
mod syntax;
mod system;
mod tableau;
mod temporal_form;
mod value;
mod widening;
mod writes;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use invar_ir::Problem;

use self::decode::Decoder;
use self::lowerer::Lowerer;
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::instance::World;
use crate::loader::Loader;
use crate::model::{CommandId, Model, TransitionId};

/// Which question to ask about a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The command's own.
    Answer,
    /// The same, with only the answers in which no number wraps. Does not apply if none can.
    WithoutOverflow,
    /// For a `check` in Alloy's style: a finite path within the bound that breaks the property
    /// whatever follows, loop or no loop. If there is none, the command has no counterexample
    /// either. Applies only to properties that every counterexample breaks in finite time.
    BadPrefix,
    /// Whether the facts and `init` allow anything at all.
    Premises,
    /// A state where the condition of the checked property's outer implication holds. Does not
    /// apply without one.
    Condition,
    /// All the reachable states, in the command's scope.
    Explore,
    /// A state or a few steps where the command's `decreases` or `using only` fails; `none` proves it.
    /// [`Lowered::failed_obligation`] reads the witness.
    Measure,
    /// A shortest path that ends with a step that sets a number out of range or overfills a
    /// sequence. The trace shows the faulty step as its last; [`Lowered::fault`] names it. Does
    /// not apply if no step can.
    Fault,
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub loader: &'a dyn Loader,
    pub exact_ints: bool,
    /// Whether to state the problem's symmetries.
    pub symmetry: bool,
    /// Whether to ask for every instance, as a command with `distinct` always does.
    pub enumerate: bool,
    /// Lowering ends soon after this is set, with an error.
    pub cancel: &'a AtomicBool,
}

/// The source of a constraint or a fault: what an [`invar_ir::Origin`] stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub span: Span,
    pub description: String,
}

/// A problem, with what it takes to read its answers.
pub struct Lowered {
    pub problem: Problem,
    pub world: Arc<World>,
    /// Indexed by [`invar_ir::Origin`].
    pub sites: Vec<Site>,
    /// The transition behind each of the problem's actions.
    pub transitions: Vec<Option<TransitionId>>,
    /// Whether a search of the problem meets every reachable state of the model, so that its word on
    /// faults holds for the model. A property's monitors may keep it from some.
    pub covers_system: bool,
    /// A limit that a value out of range would pass. If there is one, some of the problem's faults
    /// are only suspected, and count once the evaluator has confirmed them.
    pub fault_limit: Option<Diagnostic>,
    decoder: Decoder,
}

/// Lowers `command`; `None` if `purpose` does not apply to it. The checks in its `using` are assumed.
/// Recursion in the model is recursion here, so call it on a large stack.
pub fn lower(
    model: &Model,
    command: CommandId,
    purpose: Purpose,
    options: Options,
) -> Result<Option<Lowered>, Diagnostic> {
    let mut lowerer = Lowerer::new(model, &model[command], options);
    let mut problem = lowerer.problem(purpose);
    while let Some(matrix) = lowerer.coordinates.wanted {
        let mut stored = lowerer.coordinates.stored;
        stored.insert(matrix);
        lowerer = Lowerer::new(model, &model[command], options);
        lowerer.coordinates.stored = stored;
        problem = lowerer.problem(purpose);
    }
    let decoder = problem.as_ref().map(|problem| lowerer.decoder(problem));
    if let Some(error) = lowerer.error {
        return Err(error);
    }
    Ok(problem.zip(decoder).map(|(problem, decoder)| Lowered {
        problem: Problem {
            graph: lowerer.g,
            ..problem
        },
        world: Arc::new(lowerer.world),
        sites: lowerer.sites,
        transitions: decoder.transitions(),
        covers_system: lowerer.covers_system,
        fault_limit: lowerer.system.fault_limit,
        decoder,
    }))
}
