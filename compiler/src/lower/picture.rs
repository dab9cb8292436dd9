//! Pictures: text as the characters of a matrix.

use std::path::Path;

use itertools::Itertools;

use crate::instance::Grid;

const TAB_STOP: usize = 8;

/// The matrix that `text` shows. Short lines are padded with spaces, and blank lines at the ends are dropped.
pub fn grid(text: &str) -> Grid {
    let mut rows: Vec<Vec<char>> = text
        .lines()
        .skip_while(|line| line.trim().is_empty())
        .map(without_tabs)
        .collect();
    while rows
        .pop_if(|row| row.iter().all(|c| c.is_whitespace()))
        .is_some()
    {}
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let picture = rows
        .iter()
        .flat_map(|row| row.iter().copied().pad_using(width, |_| ' '));
    Grid {
        sizes: vec![rows.len() as u32, width as u32],
        picture: Some(picture.collect()),
    }
}

fn without_tabs(line: &str) -> Vec<char> {
    line.chars().fold(Vec::new(), |mut row, c| {
        match c {
            '\t' => row.resize((row.len() + 1).next_multiple_of(TAB_STOP), ' '),
            _ => row.push(c),
        }
        row
    })
}

/// The picture in a file. In a Sokoban level it is the board, without titles and comments.
pub fn in_file(path: &Path, text: &str) -> Result<String, String> {
    let text = &text
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    if !path.extension().is_some_and(|extension| {
        ["xsb", "sok"]
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
    }) {
        return Ok(text.to_string());
    }
    let is_board = |line: &&str| {
        let row = line.trim_matches([' ', '\t', '-', '_']);
        row.starts_with(['#', '*']) && row.ends_with(['#', '*'])
    };
    let lines = text
        .lines()
        .map(|line| line.split(';').next().unwrap_or(line).trim_end())
        .collect_vec();
    let boards = lines
        .split(|line| !is_board(line))
        .filter(|board| !board.is_empty())
        .collect_vec();
    match boards[..] {
        [board] => Ok(board.join("\n")),
        [] => Err("it holds no level: no line starts and ends with a wall".into()),
        _ => Err(format!(
            "it holds {} levels, and a matrix is one",
            boards.len()
        )),
    }
}
