//! What a back end answers.

use invar_ir::Witness;
use num_bigint::BigUint;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    pub outcome: Outcome,
    /// Whether some reachable state satisfies an action's `fault`, if the back end found out.
    pub fault_reachable: Option<bool>,
    /// How the answer was reached, or what else is worth knowing: "by 2-induction", "5,478 states".
    #[serde(default)]
    pub notes: Vec<String>,
}

impl From<Outcome> for Answer {
    fn from(outcome: Outcome) -> Self {
        Self {
            outcome,
            fault_reachable: None,
            notes: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    Found(Witness),
    /// There is no witness; or, for a projection, none besides those given to [`crate::Context::offer`].
    /// `complete` is false if that was shown only up to the query's own greatest length. A search
    /// that merely stopped is `Unknown`.
    None {
        complete: bool,
    },
    Explored(Census),
    Unknown {
        stop: Stop,
        /// No witness has this many steps or fewer.
        checked: Option<u64>,
    },
}

impl From<Stop> for Outcome {
    fn from(stop: Stop) -> Self {
        Outcome::Unknown {
            stop,
            checked: None,
        }
    }
}

/// Why a search ended without an answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stop {
    /// The context was cancelled, or wanted no more witnesses.
    Cancelled,
    Memory,
    /// The back end cannot take this problem, for this reason.
    Refused(String),
    /// Its method is incomplete, and ran out of things to try.
    GaveUp(String),
    /// It broke down.
    Failed(String),
}

/// The reachable states of a system.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Census {
    pub states: BigUint,
    /// The most steps on a shortest path from a first state.
    pub depth: u64,
    /// States where no action can be taken.
    pub deadlocks: BigUint,
    /// For each action, how many steps from reachable states take it.
    pub fired: Vec<BigUint>,
}
