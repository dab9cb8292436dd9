//! What a caller may choose about a check.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

/// How many instances to look for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Instances {
    /// One, unless the command itself asks for more with `distinct` or `expect n instances`.
    #[default]
    First,
    /// Count them all, and keep one.
    Count,
    /// Keep them all.
    All,
    /// Keep them all, but stop, with an incomplete count, once there are this many.
    AtLeast(usize),
}

/// The options of `invar check`. The default is the command line's.
#[derive(Clone, Debug)]
pub struct Options {
    /// The back end to use; `None` picks and races them.
    pub backend: Option<String>,
    /// Settings for the back ends, by key.
    pub backend_options: BTreeMap<String, String>,
    /// How many instances to look for.
    pub instances: Instances,
    /// Whether back ends may break and reduce symmetries. It changes no outcome and no count.
    pub symmetry: bool,
    /// Whether nothing wraps in an Alloy file.
    pub exact_ints: bool,
    /// The time allowed to each command.
    pub timeout: Option<Duration>,
    /// The bytes that the process may use; `None` is three quarters of the machine or its container.
    pub memory: Option<u64>,
    /// How many threads may work at once.
    pub threads: usize,
    /// The least time allowed to each search that only explains an answer: for transitions that
    /// never fire, conditions that never hold and minimal conflicts. `None` skips those, the test
    /// for vacuity and the explanation of counterexamples.
    pub advice: Option<Duration>,
    /// Whether to look for the reason behind every "none", with no budget but the timeout.
    pub explain: bool,
    /// The folder for certificates of refutations.
    pub proof: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            backend: None,
            backend_options: BTreeMap::new(),
            instances: Instances::First,
            symmetry: true,
            exact_ints: false,
            timeout: None,
            memory: None,
            threads: std::thread::available_parallelism().map_or(1, NonZero::get),
            advice: Some(Duration::from_millis(200)),
            explain: false,
            proof: None,
        }
    }
}
