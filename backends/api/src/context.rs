//! What a running back end may ask and tell its caller.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use invar_ir::Witness;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub threads: usize,
    /// The bytes that the search may use.
    pub memory: u64,
    /// From `--backend-option key=value`.
    pub options: BTreeMap<String, String>,
    /// Where to write certificates: each file's name starts with this path.
    pub proof: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            threads: 1,
            memory: u64::MAX,
            options: BTreeMap::new(),
            proof: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// The length of path that is being searched.
    pub depth: Option<u64>,
    pub states: Option<u64>,
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub cancel: &'a AtomicBool,
    pub on_progress: &'a (dyn Fn(Progress) + Sync),
    /// Takes the witnesses of a query with a projection; false means that it wants no more.
    pub on_witness: &'a (dyn Fn(Witness) -> bool + Sync),
}

impl<'a> Context<'a> {
    /// A context that drops progress and witnesses.
    pub fn new(settings: &'a Settings, cancel: &'a AtomicBool) -> Self {
        Self {
            settings,
            cancel,
            on_progress: &|_| (),
            on_witness: &|_| true,
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.load(Ordering::Relaxed)
    }

    pub fn report(&self, progress: Progress) {
        (self.on_progress)(progress);
    }

    /// Hands over one witness of an enumeration. If this is false, stop with [`crate::Stop::Cancelled`].
    pub fn offer(&self, witness: Witness) -> bool {
        (self.on_witness)(witness)
    }
}
