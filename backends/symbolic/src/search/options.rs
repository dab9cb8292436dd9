//! The back-end options that steer the search.

use invar_backend::{Settings, Stop};
use invar_ir::Problem;

/// Longer comparisons rarely pay for their clauses, unless each witness is wanted.
const SYMMETRY_CELLS: usize = 100;

/// A way to prove that there is no witness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    Induction,
    /// The back end's own prover.
    Ic3,
    Exhaustion,
}

const ENGINES: [(&str, &[Method]); 5] = [
    ("all", &[Method::Induction, Method::Ic3, Method::Exhaustion]),
    ("bmc", &[]),
    ("induction", &[Method::Induction]),
    ("ic3", &[Method::Ic3]),
    ("exhaustion", &[Method::Exhaustion]),
];

pub(super) struct Options {
    pub methods: &'static [Method],
    pub symmetry_cells: usize,
}

/// The back-end options that [`crate::solve`] reads, each with a line of help.
pub fn options() -> Vec<(String, String)> {
    vec![
        (
            "engine".into(),
            format!(
                "what proves that no path exists, beside bounded search: {}",
                engine_names()
            ),
        ),
        (
            "symmetry-cells".into(),
            format!(
                "how many cells each symmetry-breaking constraint compares (default {SYMMETRY_CELLS})"
            ),
        ),
    ]
}

fn engine_names() -> String {
    ENGINES.map(|engine| engine.0).join(", ")
}

impl Options {
    pub fn read(settings: &Settings, problem: &Problem) -> Result<Self, Stop> {
        let engine = settings.options.get("engine").map_or("all", String::as_str);
        let unknown = || {
            Stop::Refused(format!(
                "the option `engine` is one of {}, not `{engine}`",
                engine_names()
            ))
        };
        let methods = ENGINES
            .iter()
            .find(|entry| entry.0 == engine)
            .ok_or_else(unknown)?
            .1;
        let symmetry_cells = match settings.options.get("symmetry-cells") {
            Some(text) => text.parse().map_err(|_| {
                Stop::Refused(format!(
                    "the option `symmetry-cells` is a count, not `{text}`"
                ))
            })?,
            None if problem.query.projection.is_some() => usize::MAX,
            None => SYMMETRY_CELLS,
        };
        Ok(Self {
            methods,
            symmetry_cells,
        })
    }
}
