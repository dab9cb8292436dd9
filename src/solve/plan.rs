//! Which back ends to try on a problem, and in what order.

use std::sync::Arc;

use invar_backend::Backend;
use invar_ir::{Element, Problem, QueryKind, Sort, VarId};

use crate::Backends;

/// More unknown constants than this many bits are better solved for than tried one by one.
const FEW_CHOICES: f64 = 20.0;

const FEW_MOVES: u64 = 16;

const SMALL_RANGE: u128 = 256;

pub(crate) struct Plan {
    /// These share the time. The first is the favourite, and starts alone.
    pub racers: Vec<Arc<dyn Backend>>,
    /// These are tried in turn once no racer is left.
    pub reserves: Vec<Arc<dyn Backend>>,
}

impl Plan {
    pub fn only(backend: Arc<dyn Backend>) -> Self {
        Self {
            racers: vec![backend],
            reserves: Vec::new(),
        }
    }

    /// What `auto` does. `is_alloy` says that the problem comes from an Alloy file.
    pub fn automatic(backends: &Backends, problem: &Problem, is_alloy: bool) -> Self {
        let racers = racers(problem, is_alloy);
        let mut able: Vec<_> = ["sat", "explicit", "bdd", "z3"]
            .into_iter()
            .filter_map(|name| backends.get(name))
            .filter(|backend| Backends::lacks(backend.as_ref(), problem).is_empty())
            .collect();
        let rank =
            |backend: &Arc<dyn Backend>| racers.iter().position(|&name| name == backend.name());
        able.sort_by_key(|backend| rank(backend).unwrap_or(usize::MAX));
        let (racers, reserves) = able
            .into_iter()
            .partition(|backend| rank(backend).is_some());
        Self { racers, reserves }
    }
}

fn racers(problem: &Problem, is_alloy: bool) -> &'static [&'static str] {
    let longest = match &problem.query.kind {
        QueryKind::Satisfy if is_alloy => return &["sat"],
        QueryKind::Satisfy if suits_backtracking(problem) => return &["explicit", "sat"],
        QueryKind::Satisfy => return &["sat", "explicit"],
        QueryKind::Explore => return &["explicit", "bdd"],
        // Obligations, and properties of a few moves, are about more first states than a search likes.
        QueryKind::Reach(reach)
            if reach.bound_is_complete && reach.length.max.is_some_and(|max| max <= FEW_MOVES) =>
        {
            return &["sat", "explicit", "bdd"];
        }
        QueryKind::Reach(reach) => reach.length.max,
        QueryKind::Cycle(length) => length.max,
    };
    let choices: f64 = problem
        .constants
        .iter()
        .map(|&var| bits(problem, var))
        .sum();
    match longest {
        Some(_) if is_alloy && problem.actions.len() <= 1 => &["sat"],
        Some(_) if is_alloy => &["sat", "explicit"],
        _ if is_alloy || choices > FEW_CHOICES => &["sat", "explicit", "bdd"],
        _ => &["explicit", "sat", "bdd"],
    }
}

/// Listing every solution over small numbers is where plain backtracking beats learning clauses.
fn suits_backtracking(problem: &Problem) -> bool {
    let is_small = |var: VarId| {
        !matches!(problem.graph[var].sort.element(), Element::Bits(_))
            && problem.graph[var].range.size() <= SMALL_RANGE
    };
    problem.query.projection.is_some()
        && problem.symmetries.is_empty()
        && problem.stored().all(is_small)
}

/// The base-2 logarithm of the number of values of a variable.
fn bits(problem: &Problem, var: VarId) -> f64 {
    let var = &problem.graph[var];
    let cell = match var.sort.element().into() {
        Sort::Bool => 1.0,
        Sort::Bits(width) => f64::from(width),
        _ => (var.range.hi as f64 - var.range.lo as f64 + 1.0).log2(),
    };
    match var.sort {
        Sort::Array { len, .. } => len.map_or(f64::INFINITY, |len| cell * f64::from(len)),
        _ => cell,
    }
}
