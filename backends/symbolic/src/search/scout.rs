//! A second search of a static problem, without symmetry breaking.
//!
//! Breaking symmetry shortens refutations, but it also removes most instances, and can make an easy
//! satisfiable problem very hard. So once the main search stalls, this one gets a small share.

use invar_backend::{Context, Stop};
use invar_ir::{Problem, QueryKind};

use super::bounded::{Bounded, Event};
use super::options::Options;
use super::target::{Found, Target};
use crate::Solvers;

/// The main search's shortest turn, in the units of [`crate::Solver::spent`].
const LEAST_TURN: u64 = 200_000;
/// The main search does this many times as much work.
const RATIO: u64 = 8;

pub(super) struct Scout<'a> {
    problem: &'a Problem,
    solvers: &'a dyn Solvers,
    search: Option<Bounded<'a>>,
}

impl<'a> Scout<'a> {
    pub fn wanted_for(
        problem: &'a Problem,
        options: &Options,
        solvers: &'a dyn Solvers,
    ) -> Option<Self> {
        let wants_one_state =
            matches!(problem.query.kind, QueryKind::Satisfy) && problem.query.projection.is_none();
        (wants_one_state && options.symmetry_cells > 0 && !problem.symmetries.is_empty()).then_some(
            Self {
                problem,
                solvers,
                search: None,
            },
        )
    }

    /// Gives a turn to whichever search is due. Either's answer stands.
    pub fn advance_with(&mut self, main: &mut Bounded, context: &Context) -> Result<Event, Stop> {
        let turn = LEAST_TURN.max(main.spent());
        let is_due = self.search.as_ref().is_none_or(|search| {
            search.has_ruled_out_a_length() || search.spent() * RATIO < main.spent()
        });
        if !main.is_stalled || main.has_ruled_out_a_length() || !is_due {
            return main.advance(context, Some(turn));
        }
        let search = match &mut self.search {
            Some(search) => search,
            none => none.insert(Bounded::new(
                Target::of(self.problem, 0)?,
                Found::default(),
                self.solvers,
            )?),
        };
        search.advance(context, Some(turn / RATIO / 2))
    }
}
