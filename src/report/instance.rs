//! One state as text: sets, a table for each signature with fields, and boards.

use console::{Style, measure_text_width, style};
use invar_compiler::instance::{Atom, Trace};
use invar_compiler::model::{Model, SigId, Stored};
use itertools::Itertools;

use super::board::{Board, Look};
use super::layout::{WIDTH, columns, strip, table, widest, wrap_list};
use super::view::{Rests, View, rows, value};

/// The state of `trace` with this index, whole.
pub fn state(model: &Model, trace: &Trace, index: usize) -> String {
    let view = View::new(model, trace);
    let mut blocks = view.values(index, |_| true);
    blocks.extend(view.boards_at(index, |_| true));
    join_blocks(blocks)
}

pub(super) fn join_blocks(blocks: Vec<Vec<String>>) -> String {
    let indent = |line: String| {
        if line.is_empty() {
            "\n".into()
        } else {
            format!("  {line}\n")
        }
    };
    blocks
        .into_iter()
        .filter(|block| !block.is_empty())
        .map(|block| block.into_iter().map(indent).join(""))
        .join("\n")
}

/// The fields of one signature, with a row for each of its atoms.
pub(super) struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl View<'_> {
    /// The name and the value of each set and global that is `wanted`.
    pub fn equations(
        &self,
        state: usize,
        wanted: impl Fn(Stored) -> bool,
    ) -> Vec<(String, String)> {
        let names = self
            .undrawn()
            .filter(|&stored| wanted(stored) && !matches!(stored, Stored::Field(_)));
        let equation = |stored| {
            let tuples: Rests = value(&self.trace.states[state], stored)
                .iter()
                .map(|tuple| &tuple[..])
                .collect();
            (
                self.model.name(stored).to_owned(),
                self.text(stored, &tuples),
            )
        };
        names.map(equation).collect()
    }

    pub fn tables(&self, state: usize, wanted: impl Fn(Stored) -> bool) -> Vec<Table> {
        let state = &self.trace.states[state];
        let owner = |stored| {
            if let Stored::Field(field) = stored {
                Some((self.model[field].sig, stored))
            } else {
                None
            }
        };
        let fields = self
            .undrawn()
            .filter(|&stored| wanted(stored))
            .filter_map(owner)
            .into_group_map();
        let table = |(sig, fields): (SigId, Vec<Stored>)| {
            let values = fields
                .iter()
                .map(|&field| (field, rows(value(state, field), 1)))
                .collect_vec();
            let row = |atom: &[Atom]| {
                let cells = values.iter().map(|(field, rows)| {
                    rows.get(atom)
                        .map(|rests| self.text(*field, rests))
                        .unwrap_or_default()
                });
                let cells = cells.map(|text| {
                    text.strip_prefix('{')
                        .and_then(|it| it.strip_suffix('}'))
                        .unwrap_or(&text)
                        .to_owned()
                });
                std::iter::once(self.names.tuple(atom))
                    .chain(cells)
                    .collect_vec()
            };
            let is_matrix = self.trace.world.grids.contains_key(&sig);
            let rows = value(state, Stored::Sig(sig)).iter().map(|atom| row(atom));
            Table {
                header: std::iter::once(Stored::Sig(sig))
                    .chain(fields.iter().copied())
                    .map(|it| self.model.name(it).into())
                    .collect(),
                rows: rows
                    .filter(|row| !is_matrix || row[1..].iter().any(|cell| !cell.is_empty()))
                    .collect(),
            }
        };
        fields
            .into_iter()
            .sorted()
            .map(table)
            .filter(|table| !table.rows.is_empty())
            .collect()
    }

    /// The values of the `wanted` names that no board draws.
    pub fn values(&self, state: usize, wanted: impl Fn(Stored) -> bool + Copy) -> Vec<Vec<String>> {
        let tables = self.tables(state, wanted);
        // A table lists its signature's atoms already.
        let equations = self
            .equations(state, wanted)
            .into_iter()
            .filter(|(name, _)| tables.iter().all(|table| table.header[0] != *name));
        let equations = equation_lines(equations);
        std::iter::once(equations)
            .chain(tables.iter().map(|it| table(&it.header, &it.rows)))
            .collect()
    }

    pub fn boards_at(&self, state: usize, wanted: impl Fn(&Board) -> bool) -> Vec<Vec<String>> {
        let boards = self
            .boards
            .iter()
            .filter(|board| wanted(board))
            .collect_vec();
        let titled = |board: &&Board| {
            [
                vec![style(&board.title).bold().to_string()],
                board.draw(state, state),
            ]
            .concat()
        };
        vec![strip(boards.iter().map(titled).collect()), legend(boards)]
    }
}

pub(super) fn equation_lines(equations: impl Iterator<Item = (String, String)>) -> Vec<String> {
    let row = |(name, value): (String, String)| {
        vec![
            vec![style(name).bold().to_string()],
            vec!["=".into()],
            wrap_list(&value, WIDTH - 20),
        ]
    };
    columns(&equations.map(row).collect_vec(), " ")
}

pub(super) fn legend<'a>(boards: impl IntoIterator<Item = &'a Board>) -> Vec<String> {
    let entries = boards
        .into_iter()
        .flat_map(|board| &board.legend)
        .map(|(glyph, name)| format!("{glyph} {}", style(name).dim()));
    Some(entries.unique().join("   "))
        .into_iter()
        .filter(|line| !line.is_empty())
        .collect()
}

impl Board {
    /// The board in one state, with the cells marked that differ from an earlier one.
    pub fn draw(&self, state: usize, earlier: usize) -> Vec<String> {
        let width = widest(self.frames.iter().flatten()).max(1);
        let cell = |(text, before): (&String, &String)| {
            let look = match (self.look, text.as_str()) {
                (Look::Sokoban, "#") => Style::new().dim(),
                (Look::Sokoban, "@" | "+") => Style::new().cyan().bold(),
                (Look::Sokoban, "$") => Style::new().yellow(),
                (Look::Sokoban, "*") => Style::new().green().bold(),
                (_, "") | (_, "#") => Style::new().dim(),
                _ if text != before => Style::new().yellow().bold(),
                _ => Style::new(),
            };
            let blank = if self.look == Look::Sokoban {
                " "
            } else {
                "·"
            };
            let text = if text.is_empty() { blank } else { text };
            format!(
                "{}{}",
                " ".repeat(width.saturating_sub(measure_text_width(text))),
                look.apply_to(text)
            )
        };
        let cells = self.frames[state]
            .iter()
            .zip(&self.frames[earlier])
            .map(cell)
            .collect_vec();
        let gap = if self.look == Look::Sokoban { "" } else { " " };
        let lines = cells
            .chunks(self.columns())
            .map(|row| row.join(gap))
            .collect_vec();
        let rows = if let [_, rows, _] = self.sizes[..] {
            rows as usize
        } else {
            lines.len()
        };
        lines.chunks(rows).collect_vec().join(&String::new())
    }

    pub fn columns(&self) -> usize {
        self.sizes.last().map_or(1, |&columns| columns as usize)
    }
}
