//! Matrices as boards.
//!
//! A relation between cells and other atoms is drawn as values in the cells. A set of cells is a
//! marker, which takes the character that it started on in the matrix's picture, or the chess
//! piece that it is named after, or else its initial.

use std::collections::{BTreeMap, BTreeSet};

use invar_compiler::eval::Names;
use invar_compiler::instance::{Atom, Grid, Relation, Trace};
use invar_compiler::model::{Model, SigId, Stored};
use itertools::Itertools;

use super::view::{has_one_owner, value};

/// Larger matrices, and wider values, are listed and not drawn.
const MOST_CELLS: u32 = 10_000;
const WIDEST_VALUE: usize = 12;

/// The characters of a Sokoban level in the XSB format.
const XSB: &str = "#@+$*. -_";

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Look {
    Plain,
    /// Each cell is a character of the XSB format.
    Sokoban,
    Chess,
}

pub(super) struct Board {
    pub title: String,
    pub sizes: Vec<u32>,
    pub look: Look,
    /// For each state, the text of each cell.
    pub frames: Vec<Vec<String>>,
    /// Each marker, with what it stands for.
    pub legend: Vec<(String, String)>,
    /// The names whose whole value can be read off the board.
    pub covers: Vec<Stored>,
    pub is_constant: bool,
}

/// What one name puts on a matrix.
struct Layer {
    stored: Stored,
    name: String,
    is_marker: bool,
    /// Whether the layer says all that there is to say about the name.
    is_whole: bool,
    /// For each state, the cells that it occupies, with their text unless it is a marker.
    frames: Vec<BTreeMap<u32, String>>,
}

impl Layer {
    fn cells(&self, state: usize) -> BTreeSet<u32> {
        self.frames[state].keys().copied().collect()
    }

    fn meets(&self, other: &Layer) -> bool {
        self.frames
            .iter()
            .zip(&other.frames)
            .any(|(mine, theirs)| mine.keys().any(|cell| theirs.contains_key(cell)))
    }
}

struct Painter<'a> {
    model: &'a Model,
    trace: &'a Trace,
    names: &'a Names<'a>,
    sig: SigId,
    grid: &'a Grid,
}

impl Board {
    pub fn all(model: &Model, trace: &Trace, names: &Names, shown: &[Stored]) -> Vec<Board> {
        let is_drawable = |grid: &Grid| {
            grid.sizes.len() <= 3 && (1..=MOST_CELLS).contains(&grid.sizes.iter().product())
        };
        let grids = trace
            .world
            .grids
            .iter()
            .filter(|(_, grid)| is_drawable(grid));
        grids
            .flat_map(|(&sig, grid)| {
                Painter {
                    model,
                    trace,
                    names,
                    sig,
                    grid,
                }
                .boards(shown)
            })
            .collect()
    }
}

impl Painter<'_> {
    fn boards(&self, shown: &[Stored]) -> Vec<Board> {
        let layers = shown.iter().flat_map(|&stored| self.layers(stored));
        let (markers, values): (Vec<Layer>, Vec<Layer>) = layers.partition(|layer| layer.is_marker);
        if values.is_empty() || (self.grid.picture.is_some() && !markers.is_empty()) {
            let marked = (!markers.is_empty()).then(|| self.paint(None, &markers));
            return marked
                .into_iter()
                .chain(values.iter().map(|layer| self.paint(Some(layer), &[])))
                .collect();
        }
        // Markers go in the free cells of the first board; one that would hide a value is listed instead.
        let free = markers
            .into_iter()
            .filter(|marker| !marker.meets(&values[0]))
            .collect_vec();
        let beside = |index| if index == 0 { &free[..] } else { &[] };
        values
            .iter()
            .enumerate()
            .map(|(index, layer)| self.paint(Some(layer), beside(index)))
            .collect()
    }

    fn cell(&self, atom: &Atom) -> Option<u32> {
        match atom {
            Atom::Object { root, index } if *root == self.sig => Some(*index),
            _ => None,
        }
    }

    fn layers(&self, stored: Stored) -> Vec<Layer> {
        let has_one_owner = has_one_owner(self.model, stored);
        let tuples = |relation: &'_ Relation| {
            relation
                .iter()
                .map(|tuple| tuple[usize::from(has_one_owner)..].to_vec())
                .collect_vec()
        };
        let frames = self
            .trace
            .states
            .iter()
            .map(|state| tuples(value(state, stored)))
            .collect_vec();
        let name = self
            .model
            .name(stored)
            .rsplit('/')
            .next()
            .unwrap_or_default();
        let sample = frames.iter().flatten().next().map(Vec::as_slice);
        let Some([Atom::Record(record, _)]) = sample else {
            let is_own_field =
                matches!(stored, Stored::Field(field) if self.model[field].sig == self.sig);
            return self
                .layer(stored, name, &frames, is_own_field)
                .into_iter()
                .collect();
        };
        let field_of = |index: usize, frame: &Vec<Vec<Atom>>| match &frame[..] {
            [tuple] if let [Atom::Record(_, fields)] = &tuple[..] => fields
                .get(index)
                .into_iter()
                .flatten()
                .map(|it| it.to_vec())
                .collect(),
            _ => Vec::new(),
        };
        let fields = self.model[*record].fields.iter().enumerate();
        let layers = fields.filter_map(|(index, field)| {
            self.layer(
                stored,
                &field.name,
                &frames
                    .iter()
                    .map(|frame| field_of(index, frame))
                    .collect_vec(),
                false,
            )
        });
        layers
            .map(|layer| Layer {
                is_whole: false,
                ..layer
            })
            .collect()
    }

    fn layer(
        &self,
        stored: Stored,
        name: &str,
        frames: &[Vec<Vec<Atom>>],
        even_if_empty: bool,
    ) -> Option<Layer> {
        let mut is_marker = true;
        let mut draw = |tuples: &Vec<Vec<Atom>>| {
            let mut cells: BTreeMap<u32, String> = BTreeMap::new();
            for tuple in tuples {
                let (cell, content) = match (
                    &tuple[..],
                    &tuple.iter().map(|atom| self.cell(atom)).collect_vec()[..],
                ) {
                    ([_, Atom::Bool(false)], [Some(_), _]) => continue,
                    (_, &[Some(cell)]) | ([_, Atom::Bool(true)], &[Some(cell), _]) => (cell, None),
                    ([_, content], &[Some(cell), None]) | ([content, _], &[None, Some(cell)]) => {
                        (cell, Some(self.names.atom(content)))
                    }
                    _ => return None,
                };
                is_marker &= content.is_none();
                let text = cells.entry(cell).or_default();
                text.extend(
                    content
                        .iter()
                        .flat_map(|content| [if text.is_empty() { "" } else { "," }, content])
                        .collect_vec(),
                );
                (text.chars().count() <= WIDEST_VALUE).then_some(())?;
            }
            Some(cells)
        };
        let is_telling = even_if_empty || frames.iter().any(|frame| !frame.is_empty());
        let frames = frames
            .iter()
            .map(&mut draw)
            .collect::<Option<_>>()
            .filter(|_| is_telling)?;
        Some(Layer {
            stored,
            name: name.into(),
            is_marker,
            is_whole: true,
            frames,
        })
    }

    fn paint(&self, values: Option<&Layer>, markers: &[Layer]) -> Board {
        let size = self.grid.sizes.iter().product::<u32>() as usize;
        let picture = self.grid.picture.as_deref().filter(|_| values.is_none());
        let is_sokoban = picture.is_some_and(|picture| {
            picture.contains(&'#') && picture.iter().all(|&c| XSB.contains(c))
        });
        let mut glyphs: Vec<char> = Vec::new();
        for marker in markers {
            let initials = marker
                .name
                .chars()
                .filter(|c| c.is_alphanumeric())
                .flat_map(char::to_uppercase)
                .chain('1'..='9');
            let is_free = |glyph: &char| !glyphs.contains(glyph);
            let known = [
                picture.and_then(|picture| pictured(marker, picture, is_sokoban)),
                chess_piece(&marker.name),
            ];
            let unused = initials
                .filter(|initial| !picture.is_some_and(|picture| picture.contains(initial)));
            glyphs.push(
                known
                    .into_iter()
                    .flatten()
                    .chain(unused)
                    .find(is_free)
                    .unwrap_or('?'),
            );
        }
        let background = |cell: usize| match picture.map_or(' ', |picture| picture[cell]) {
            '+' | '*' if is_sokoban => '.',
            '@' | '$' | '-' | '_' if is_sokoban => ' ',
            c if glyphs.contains(&c) || c.is_control() => ' ',
            c => c,
        };
        let frame = |state: usize| {
            let mut cells = (0..size)
                .map(|cell| background(cell).to_string().trim().to_owned())
                .collect_vec();
            for (cell, text) in values.iter().flat_map(|layer| &layer.frames[state]) {
                cells[*cell as usize] = chess_piece(text)
                    .filter(|_| text.len() > 2)
                    .map_or_else(|| text.clone(), String::from);
            }
            // The smaller set goes on top, where it cannot be lost.
            for (marker, glyph) in markers
                .iter()
                .zip(&glyphs)
                .sorted_by_key(|(marker, _)| std::cmp::Reverse(marker.frames[0].len()))
            {
                for &cell in marker.frames[state].keys() {
                    cells[cell as usize] =
                        match (glyph, is_sokoban && background(cell as usize) == '.') {
                            ('@', true) => "+".into(),
                            ('$', true) => "*".into(),
                            _ => glyph.to_string(),
                        };
                }
            }
            cells
        };
        let frames = (0..self.trace.states.len()).map(frame).collect_vec();
        let is_chess = frames
            .iter()
            .flatten()
            .any(|text| text.starts_with(|c| ('♔'..='♟').contains(&c)));
        let is_plain_to_see = |layer: &&Layer| {
            layer.is_whole && markers.iter().filter(|other| other.meets(layer)).count() <= 1
        };
        let layers = || values.into_iter().chain(markers);
        Board {
            title: values.map_or_else(
                || self.model[self.sig].name.clone(),
                |layer| layer.name.clone(),
            ),
            sizes: self.grid.sizes.clone(),
            look: if is_sokoban {
                Look::Sokoban
            } else if is_chess {
                Look::Chess
            } else {
                Look::Plain
            },
            frames,
            legend: glyphs
                .iter()
                .zip(markers)
                .map(|(glyph, marker)| (glyph.to_string(), marker.name.clone()))
                .collect(),
            covers: layers()
                .filter(is_plain_to_see)
                .map(|layer| layer.stored)
                .collect(),
            is_constant: layers().all(|layer| !self.model.is_variable(layer.stored)),
        }
    }
}

/// The character of the picture that stands for a marker.
fn pictured(marker: &Layer, picture: &[char], is_sokoban: bool) -> Option<char> {
    let showing = |characters: &str| {
        (0..)
            .zip(picture)
            .filter(|(_, c)| characters.contains(**c))
            .map(|(cell, _)| cell)
            .collect::<BTreeSet<u32>>()
    };
    let (first, name) = (marker.cells(0), marker.name.to_lowercase());
    if !is_sokoban {
        let character = picture[*first.first()? as usize];
        return (showing(&character.to_string()) == first && character != ' ').then_some(character);
    }
    let roles = [
        ("@+", ["player", "pusher", "keeper"]),
        ("$*", ["box", "crate", "stone"]),
    ];
    let by_name = roles
        .iter()
        .find(|(_, names)| names.iter().any(|known| name.contains(known)));
    by_name
        .or_else(|| {
            roles
                .iter()
                .find(|(characters, _)| !first.is_empty() && showing(characters) == first)
        })?
        .0
        .chars()
        .next()
}

/// The piece that a name such as `whiteKing`, `black_rooks`, `queen` or `bk` stands for.
fn chess_piece(name: &str) -> Option<char> {
    const PIECES: [(&str, &str); 6] = [
        ("king", "k"),
        ("queen", "q"),
        ("rook", "r"),
        ("bishop", "b"),
        ("knight", "n"),
        ("pawn", "p"),
    ];
    let name = name.to_lowercase().replace('_', "");
    let name = name.split('$').next()?.trim_end_matches('s');
    ["", "white", "black", "w", "b"]
        .into_iter()
        .find_map(|side| {
            let rest = name.strip_prefix(side)?;
            let piece = PIECES
                .iter()
                .position(|&(word, letter)| rest == word || (side.len() == 1 && rest == letter))?;
            char::from_u32(if side.starts_with('b') { '♚' } else { '♔' } as u32 + piece as u32)
        })
}
