//! How long a command allows its traces to be.

use invar_ir::{Length, NodeId, Reach};

use super::lowerer::Lowerer;
use crate::model::{Expr, Extent};

/// How many states an Alloy command's traces have at most, unless it says otherwise.
const ALLOY_STEPS: u64 = 10;

impl Lowerer<'_> {
    fn length_of(&mut self, extent: &Extent) -> Length {
        let mut end = |end: &Option<Expr>| {
            end.as_ref()
                .map(|end| u64::from(self.quantity(end, "a length")))
        };
        Length {
            min: end(&extent.min).unwrap_or(0),
            max: end(&extent.max),
        }
    }

    /// How many states the command allows a trace.
    pub fn states_allowed(&mut self) -> Length {
        let length = match (&self.command.moves, &self.command.steps) {
            (Some(moves), _) => {
                let moves = self.length_of(moves);
                Length {
                    min: moves.min + 1,
                    max: moves.max.map(|max| max + 1),
                }
            }
            (None, Some(steps)) => self.length_of(steps),
            (None, None) => Length {
                min: 1,
                max: self.model.is_alloy.then_some(ALLOY_STEPS),
            },
        };
        if length.max.is_some_and(|max| max < length.min.max(1)) {
            self.fail("no trace has such a length: it needs at least one state, and no fewer than the lower bound");
        }
        Length {
            min: length.min.max(1),
            ..length
        }
    }

    /// How many moves the command allows a finite path.
    pub fn moves_allowed(&mut self) -> Length {
        let states = self.states_allowed();
        Length {
            min: states.min - 1,
            max: states.max.map(|max| max.saturating_sub(1)),
        }
    }

    /// A path to `goal` that is no longer than the command allows.
    pub fn within_bound(&mut self, goal: NodeId) -> Reach {
        Reach {
            length: Length {
                min: 0,
                ..self.moves_allowed()
            },
            ..Reach::to(goal)
        }
    }
}
