//! Keeps the columns that the author lined up by hand, such as the braces of one-line transitions.

use std::collections::BTreeMap;

use super::layout::{Line, advance};

/// A piece, by its line and its position there.
type At = (usize, usize);

/// Pieces of one kind that shared a column on adjacent lines, one of them padded to reach it, share
/// a column again.
pub(super) fn align(lines: &mut [Line]) {
    let mut columns: BTreeMap<(usize, &str), Vec<At>> = BTreeMap::new();
    for (row, line) in lines.iter().enumerate() {
        for (position, piece) in line.iter().enumerate().filter(|(_, piece)| piece.may_move) {
            let kind = match piece.text {
                _ if line[position - 1].text == ":" => "a type",
                text if ["//", "--", "/*"]
                    .iter()
                    .any(|opening| text.starts_with(opening)) =>
                {
                    "a comment"
                }
                text @ ("{" | "=" | "|" | "=>" | "implies" | "for" | "expect" | "extends") => text,
                _ => continue,
            };
            columns
                .entry((piece.source_column, kind))
                .or_default()
                .push((row, position));
        }
    }
    for run in columns
        .values()
        .flat_map(|pieces| pieces.chunk_by(|above, below| above.0 + 1 == below.0))
    {
        if run.len() > 1
            && run
                .iter()
                .any(|&(row, position)| lines[row][position].was_padded)
        {
            let now: Vec<usize> = run.iter().map(|&at| column(lines, at)).collect();
            let target = now.iter().copied().max().unwrap_or(0);
            for (&(row, position), column) in run.iter().zip(now) {
                lines[row][position].spaces += target - column;
            }
        }
    }
}

fn column(lines: &[Line], (row, position): At) -> usize {
    let before = lines[row][..position].iter().fold(0, |column, piece| {
        advance(column + piece.spaces, piece.text)
    });
    before + lines[row][position].spaces
}
