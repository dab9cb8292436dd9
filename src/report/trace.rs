//! A trace as text: the first state, then each step with only what it changed, then the boards.
//!
//! A long trace is told in stretches: the moves are listed together, the changes are summed over
//! each stretch, and a board is drawn only at its end.

use console::style;
use invar_compiler::eval::{Evaluator, Names, Reason};
use invar_compiler::instance::{Step, Trace};
use invar_compiler::model::{CommandId, Model};
use itertools::Itertools;

use super::instance::{equation_lines, join_blocks, legend};
use super::layout::{WIDTH, columns, strip, widest, wrap, wrap_list};
use super::view::{View, has_one_owner, rows, unique_name, value};

/// A trace of more steps than this is told in about [`STRETCHES`] stretches, and its last steps.
const LONG: usize = 40;
const STRETCHES: usize = 10;
const LAST_STEPS: usize = 2;

/// Of a stretch whose moves need more lines, only the first few are shown.
const MOST_LINES: usize = 20;

/// An instance, a path or a lasso. With `full`, a long trace is shown step by step too.
pub fn trace(model: &Model, trace: &Trace, full: bool) -> String {
    let view = View::new(model, trace);
    let is_static = trace.states.len() == 1 && trace.steps.is_empty();
    let is_constant = |stored| is_static || !model.is_variable(stored);
    let mut blocks = view.values(0, is_constant);
    blocks.extend(view.boards_at(0, |board| is_static || board.is_constant));
    if !is_static {
        let stops = view.stops(full);
        let timeline = view.timeline(&stops);
        let film = view.film(&stops, timeline.is_empty());
        blocks.extend([
            timeline,
            film,
            legend(view.boards.iter().filter(|board| !board.is_constant)),
        ]);
    }
    join_blocks(blocks)
}

/// What differs between two states of a trace, cell by cell.
pub fn changes(model: &Model, trace: &Trace, from: usize, to: usize) -> Vec<String> {
    let view = View::new(model, trace);
    model
        .variables()
        .flat_map(|stored| view.changes(stored, from, to))
        .collect()
}

/// Values of the outermost quantified names that make the command's formula true.
pub(super) fn choices(model: &Model, command: CommandId, trace: &Trace) -> String {
    let reason = (!trace.witnesses.is_empty())
        .then(|| Evaluator::new(model, command, trace.world.clone()).explain(trace))
        .flatten();
    let chain = reason
        .iter()
        .flat_map(Reason::chain)
        .take_while(|reason| !model.sources[reason.span.file].built_in);
    let is_chosen = |name: &str| {
        trace
            .witnesses
            .iter()
            .any(|(local, _)| *model[*local].name == *name)
    };
    let chosen = chain
        .flat_map(|reason| &reason.bindings)
        .filter(|(name, _)| is_chosen(name))
        .unique_by(|(name, _)| name);
    let names = Names::new(model, trace);
    join_blocks(vec![equation_lines(chosen.map(|(name, value)| {
        (format!("with {name}"), names.relation(value))
    }))])
}

impl View<'_> {
    /// The states that are shown.
    fn stops(&self, full: bool) -> Vec<usize> {
        let last = self.trace.states.len() - 1;
        let stride = if full || last <= LONG {
            1
        } else {
            last.div_ceil(STRETCHES).next_multiple_of(5)
        };
        let is_landmark =
            |state| self.trace.loop_to == Some(state) || self.trace.goal_at == Some(state);
        (0..=last)
            .filter(|&state| {
                state % stride == 0 || state + LAST_STEPS >= last || is_landmark(state)
            })
            .collect()
    }

    /// The steps from one state to another, with repeats folded.
    fn moves(&self, from: usize, to: usize) -> Vec<String> {
        let steps = (from..to)
            .filter(|&state| self.trace.steps[state] != Step::Free)
            .map(|state| self.step(state));
        let folded = steps.dedup_with_count().map(|(times, step)| {
            if times == 1 {
                step
            } else {
                format!("{step}×{times}")
            }
        });
        folded.map(|step| style(step).cyan().to_string()).collect()
    }

    fn all_changes(&self, from: usize, to: usize) -> Vec<String> {
        self.undrawn()
            .filter(|&stored| self.model.is_variable(stored))
            .flat_map(|stored| self.changes(stored, from, to))
            .collect()
    }

    fn first_values(&self) -> Vec<String> {
        let equation = |stored| {
            let value = value(&self.trace.states[0], stored);
            let has_one_owner = has_one_owner(self.model, stored);
            match rows(value, usize::from(has_one_owner)).pop_first() {
                Some((owner, rests)) if has_one_owner => format!(
                    "{} = {}",
                    self.place(stored, owner),
                    self.text(stored, &rests)
                ),
                row => format!(
                    "{} = {}",
                    unique_name(self.model, stored),
                    self.text(stored, &row.unwrap_or_default().1)
                ),
            }
        };
        self.undrawn()
            .filter(|&stored| self.model.is_variable(stored))
            .map(equation)
            .collect()
    }

    fn timeline(&self, stops: &[usize]) -> Vec<String> {
        let last = self.trace.states.len() - 1;
        let is_stretched = stops.len() <= last;
        let moves_width = if is_stretched {
            WIDTH * 3 / 5
        } else {
            WIDTH / 3
        };
        let mut rows = vec![(
            Some(0),
            "0".to_owned(),
            vec![style("start").dim().to_string()],
            self.first_values(),
        )];
        for (&from, &to) in stops.iter().tuple_windows() {
            let number = if from + 1 == to {
                to.to_string()
            } else {
                format!("{}-{to}", from + 1)
            };
            let mut moves = wrap(self.moves(from, to), " ", moves_width);
            if moves.len() > MOST_LINES {
                moves.truncate(MOST_LINES / 4);
                moves.push(
                    style("… and so on; `--full` lists them all")
                        .dim()
                        .to_string(),
                );
            }
            rows.push((Some(to), number, moves, self.all_changes(from, to)));
        }
        let has_film = self.boards.iter().any(|board| !board.is_constant);
        if has_film
            && !is_stretched
            && self.trace.loop_to.is_none()
            && rows.iter().all(|row| row.3.is_empty())
        {
            return Vec::new();
        }
        if let Some(target) = self.trace.loop_to {
            let back = if target == last {
                "stays so for ever".into()
            } else {
                format!("back to state {target}, and so on for ever")
            };
            rows.push((
                None,
                "↺".into(),
                self.moves(last, last + 1),
                vec![style(back).magenta().to_string()],
            ));
        }
        let number_width = widest(rows.iter().map(|row| &row.1));
        let changes_width = (WIDTH - 8)
            .saturating_sub(number_width + widest(rows.iter().flat_map(|row| &row.2)))
            .max(40);
        let lines = rows.into_iter().map(|(state, number, moves, changes)| {
            let mut changes = wrap(
                changes
                    .iter()
                    .flat_map(|change| wrap_list(change, changes_width)),
                "   ",
                changes_width,
            );
            changes.extend(
                state
                    .and_then(|state| self.landmark(state))
                    .map(|note| style(format!("◂ {note}")).magenta().to_string()),
            );
            vec![
                vec![style(format!("{number:>number_width$}")).dim().to_string()],
                moves,
                changes,
            ]
        });
        columns(&lines.collect_vec(), "  ")
    }

    pub fn landmark(&self, state: usize) -> Option<&'static str> {
        let is_last = state + 1 == self.trace.states.len();
        if self.trace.goal_at == Some(state) && state > 0 && !is_last {
            Some("the path ends here; the rest shows what can follow")
        } else {
            (self.trace.loop_to == Some(state) && !is_last).then_some("the loop starts here")
        }
    }

    /// The boards that change, state by state.
    fn film(&self, stops: &[usize], with_moves: bool) -> Vec<String> {
        let boards = self
            .boards
            .iter()
            .filter(|board| !board.is_constant)
            .collect_vec();
        let frame = |(from, to): (usize, usize)| {
            let how = match to - from {
                0 if with_moves => "start".to_owned(),
                1 if with_moves => self.moves(from, to).concat(),
                _ => String::new(),
            };
            let title = |board: &super::board::Board| {
                (boards.len() > 1).then(|| style(&board.title).bold().to_string())
            };
            let drawn = boards
                .iter()
                .flat_map(|board| title(board).into_iter().chain(board.draw(to, from)));
            std::iter::once(format!("{} {how}", style(to).dim()))
                .chain(drawn)
                .collect_vec()
        };
        let frames = std::iter::once((0, 0))
            .chain(stops.iter().copied().tuple_windows())
            .map(frame);
        if boards.is_empty() {
            Vec::new()
        } else {
            strip(frames.collect())
        }
    }
}
