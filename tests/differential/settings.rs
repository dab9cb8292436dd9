//! The options that a seed picks for each back end.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use invar::{Backends, Instances, Options};

use crate::brute::Known;

/// Nearly every model takes a small part of this.
pub const TIMEOUT: Duration =
    Duration::from_millis(if cfg!(debug_assertions) { 3000 } else { 150 });

/// An operation on diagrams outlives its timeout, and ends only at this limit.
const MEMORY: u64 = 2 << 30;

pub fn all_backends() -> Backends {
    let mut backends = Backends::default();
    backends.add(Arc::new(invar_bdd::Diagrams));
    backends
}

/// `has_end` says that a bounded search alone comes to an answer.
pub fn options(backend: &str, seed: u64, known: &Known, has_end: bool) -> Options {
    let mut rng = Rng::with_seed(
        backend
            .bytes()
            .fold(seed, |seed, byte| seed.wrapping_mul(31) ^ u64::from(byte)),
    );
    let bmc = if has_end { "bmc" } else { "all" };
    let choices: &[(&str, &[&str])] = match backend {
        "explicit" => &[("compile", &["always", "always", "never", "sliced"])],
        "sat" => &[
            (
                "engine",
                &["all", "all", bmc, "induction", "ic3", "ic3", "exhaustion"],
            ),
            ("symmetry-cells", &["100", "100", "1", "3"]),
        ],
        "z3" => &[
            (
                "engine",
                &["all", "all", "all", bmc, "induction", "exhaustion"],
            ),
            ("numbers", &["words", "words", "integers"]),
        ],
        "bdd" => &[("cluster", &["1", "20", "5000"])],
        _ => &[],
    };
    let backend_options = choices
        .iter()
        .map(|&(key, values)| (key.into(), values[rng.usize(..values.len())].into()));
    let backend_options = backend_options.collect();
    let may_count = known.count.is_some_and(|count| count < 200);
    Options {
        backend: (backend != "auto").then(|| backend.into()),
        backend_options,
        symmetry: rng.bool(),
        threads: rng.usize(1..=2),
        instances: if rng.bool() && may_count {
            Instances::Count
        } else {
            Instances::First
        },
        timeout: Some(TIMEOUT),
        memory: Some(MEMORY),
        advice: (backend == "auto").then_some(Duration::from_millis(20)),
        ..Options::default()
    }
}
