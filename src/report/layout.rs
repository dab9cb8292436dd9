//! Columns, tables and wrapped lists for a terminal. Widths ignore colour codes.

use console::{measure_text_width, style};
use itertools::Itertools;

/// The width that reports aim for.
pub const WIDTH: usize = 100;

pub fn pad(text: &str, width: usize) -> String {
    format!(
        "{text}{}",
        " ".repeat(width.saturating_sub(measure_text_width(text)))
    )
}

pub fn widest<'a>(lines: impl IntoIterator<Item = &'a String>) -> usize {
    lines
        .into_iter()
        .map(|line| measure_text_width(line))
        .max()
        .unwrap_or(0)
}

/// Joins items into lines of at most `width`, but never splits an item.
pub fn wrap<S: AsRef<str>>(
    items: impl IntoIterator<Item = S>,
    separator: &str,
    width: usize,
) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut used = 0;
    for item in items {
        let item = item.as_ref();
        let needed = separator.len() + measure_text_width(item);
        match lines.last_mut() {
            Some(line) if used + needed <= width => line.extend([separator, item]),
            last => {
                last.into_iter()
                    .for_each(|line| line.push_str(separator.trim_end()));
                lines.push(item.to_owned());
                used = 0;
            }
        }
        used += needed;
    }
    lines
}

/// Breaks a list at its commas, but not inside a cell or a record such as `Square[1, 2]`.
pub fn wrap_list(text: &str, width: usize) -> Vec<String> {
    let is_open = |item: &str| {
        item.chars()
            .tuple_windows()
            .filter(|&(before, c): &(char, char)| c == '[' && before != ' ')
            .count()
            > item.matches(']').count()
    };
    let items = text.split(", ").map(String::from).coalesce(|item, next| {
        if is_open(&item) {
            Ok(format!("{item}, {next}"))
        } else {
            Err((item, next))
        }
    });
    wrap(items, ", ", width)
}

/// Lays out rows whose cells may each have several lines.
pub fn columns(rows: &[Vec<Vec<String>>], gap: &str) -> Vec<String> {
    let widths = column_widths(rows);
    let lines_of = |row: &Vec<Vec<String>>| {
        let line = |line: usize| {
            let cells = row
                .iter()
                .zip(&widths)
                .map(|(cell, &width)| pad(cell.get(line).map_or("", String::as_str), width));
            { cells }.join(gap).trim_end().to_owned()
        };
        (0..row.iter().map(Vec::len).max().unwrap_or(0))
            .map(line)
            .collect_vec()
    };
    rows.iter().flat_map(lines_of).collect()
}

fn column_widths(rows: &[Vec<Vec<String>>]) -> Vec<usize> {
    let count = rows.iter().map(Vec::len).max().unwrap_or(0);
    (0..count)
        .map(|column| widest(rows.iter().filter_map(|row| row.get(column)).flatten()))
        .collect()
}

/// A table with a rule under its header. Long cells break at their commas.
pub fn table(header: &[String], rows: &[Vec<String>]) -> Vec<String> {
    let width = (WIDTH / header.len().saturating_sub(1).max(1)).clamp(24, WIDTH - 20);
    let header = header
        .iter()
        .map(|title| vec![style(title).bold().to_string()])
        .collect();
    let rows = rows
        .iter()
        .map(|row| row.iter().map(|cell| wrap_list(cell, width)).collect());
    let rows: Vec<Vec<Vec<String>>> = std::iter::once(header).chain(rows).collect();
    let rule = column_widths(&rows)
        .into_iter()
        .map(|width| "─".repeat(width))
        .join("─┼─");
    let mut lines = columns(&rows, &format!(" {} ", style("│").dim()));
    lines.insert(1, style(rule).dim().to_string());
    lines
}

/// Sets blocks side by side, as many in a row as fit.
pub fn strip(blocks: Vec<Vec<String>>) -> Vec<String> {
    const GAP: &str = "   ";
    let across = (WIDTH / (widest(blocks.iter().flatten()) + GAP.len())).max(1);
    let mut rows = Vec::new();
    for row in blocks.chunks(across) {
        rows.extend([vec![vec![String::new()]], row.to_vec()]);
    }
    columns(rows.get(1..).unwrap_or_default(), GAP)
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: impl ToString) -> String {
    let digits: Vec<char> = number.to_string().chars().collect();
    digits.rchunks(3).rev().map(String::from_iter).join(",")
}

/// `1 move`, `5,478 states`.
pub fn counted(number: impl ToString, noun: &str) -> String {
    let number = grouped(number);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}
