//! What a back end declares that it can do.

use invar_ir::{Mentions, Problem, QueryKind};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ability {
    Satisfy,
    Explore,
    Reach,
    Cycle,
    /// `can`, `must` and `force`.
    Fixpoints,
    /// Cheapest paths.
    Cost,
    /// Queries with a projection.
    Enumerate,
    /// Quantifiers that the compiler did not expand.
    Quantifiers,
    /// Numbers without bounds, and functions on them.
    Unbounded,
}

impl Ability {
    pub fn needed_by(problem: &Problem) -> Vec<Ability> {
        let kind = match &problem.query.kind {
            QueryKind::Satisfy => Ability::Satisfy,
            QueryKind::Explore => Ability::Explore,
            QueryKind::Reach(_) => Ability::Reach,
            QueryKind::Cycle(_) => Ability::Cycle,
        };
        let unbounded_variable = problem
            .stored()
            .any(|var| !problem.graph[var].range.is_bounded());
        let extras = [
            (Ability::Fixpoints, !problem.fixpoints.is_empty()),
            (
                Ability::Cost,
                matches!(&problem.query.kind, QueryKind::Reach(reach) if reach.cost.is_some()),
            ),
            (Ability::Enumerate, problem.query.projection.is_some()),
            (Ability::Quantifiers, problem.mentions(Mentions::QUANTIFIER)),
            (
                Ability::Unbounded,
                unbounded_variable || problem.mentions(Mentions::UNBOUNDED),
            ),
        ];
        std::iter::once(kind)
            .chain(
                extras
                    .into_iter()
                    .filter_map(|(ability, needed)| needed.then_some(ability)),
            )
            .collect()
    }
}
