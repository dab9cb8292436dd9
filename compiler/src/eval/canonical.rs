//! A canonical form of an instance, up to renaming atoms.
//!
//! Individualisation and refinement, after McKay and Piperno, "Practical graph isomorphism, II"
//! (2014). Atoms are coloured by the rows that they occur in until nothing changes. While two share
//! a colour, each in turn is given a new one. Every leaf of that search numbers the atoms, and the
//! least numbered copy is the form. Two leaves with equal copies give an automorphism, which prunes.

use std::hash::{BuildHasher, Hash};

use indexmap::IndexSet;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::instance::{Atom, Relation, Step, Trace};
use crate::model::{Model, SigKind};

/// Equal for two instances exactly when one is the other with its atoms renamed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Canonical {
    fixed: Vec<Atom>,
    rows: Vec<Cell>,
}

/// The form of a whole trace. Numbers, strings, truth values and cells of a matrix keep their names.
pub fn canonical(model: &Model, trace: &Trace) -> Canonical {
    let mut structure = Structure::new(model);
    for (index, state) in trace.states.iter().enumerate() {
        let news = state
            .iter()
            .filter(|(stored, _)| index == 0 || model.is_variable(**stored));
        news.for_each(|(_, relation)| structure.add(relation));
    }
    let number = |value: usize| Relation::from([[Atom::Int(value as i128)].into_iter().collect()]);
    for step in &trace.steps {
        if let Step::Transition(id, args) = step {
            structure.add(&number(id.index()));
            args.iter().for_each(|arg| structure.add(arg));
        }
    }
    structure.add(&number(trace.states.len()));
    structure.add(&trace.loop_to.map(number).unwrap_or_default());
    structure.canonical()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Cell {
    /// Starts a row, and says what sort it is.
    Tag(Tag),
    Fixed(u32),
    Vertex(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Tag {
    Relation(u32),
    Root(u32),
    Record(u32),
    Field(u32),
}

/// Numbered relations, as rows over vertices and fixed atoms. A record is a vertex with rows for its fields.
pub struct Structure<'m> {
    model: &'m Model,
    vertices: IndexSet<Atom, FxBuildHasher>,
    fixed: IndexSet<Atom, FxBuildHasher>,
    relations: u32,
    rows: Vec<Row>,
}

type Row = smallvec::SmallVec<Cell, 4>;

impl<'m> Structure<'m> {
    pub fn new(model: &'m Model) -> Self {
        Self {
            model,
            vertices: IndexSet::default(),
            fixed: IndexSet::default(),
            relations: 0,
            rows: Vec::new(),
        }
    }

    pub fn add(&mut self, relation: &Relation) {
        self.relations += 1;
        self.add_rows(&[Cell::Tag(Tag::Relation(self.relations))], relation);
    }

    /// Adds the set of those of `atoms` that occur already.
    pub fn mark(&mut self, atoms: impl IntoIterator<Item = Atom>) {
        let present = atoms
            .into_iter()
            .filter(|atom| self.vertices.contains(atom));
        self.add(&present.map(|atom| [atom].into_iter().collect()).collect());
    }

    fn add_rows(&mut self, prefix: &[Cell], relation: &Relation) {
        for tuple in relation {
            let row = prefix
                .iter()
                .copied()
                .chain(tuple.iter().map(|atom| self.cell(atom)))
                .collect();
            self.rows.push(row);
        }
    }

    fn cell(&mut self, atom: &Atom) -> Cell {
        let tag = match atom {
            Atom::Object { root, .. } if !matches!(self.model[*root].kind, SigKind::Matrix(_)) => {
                Tag::Root(root.0)
            }
            Atom::Record(record, _) => Tag::Record(record.0),
            _ => return Cell::Fixed(self.fixed.insert_full(atom.clone()).0 as u32),
        };
        let (index, is_new) = self.vertices.insert_full(atom.clone());
        let vertex = Cell::Vertex(index as u32);
        if is_new {
            self.rows
                .push([Cell::Tag(tag), vertex].into_iter().collect());
            if let Atom::Record(_, fields) = atom {
                (0..).zip(fields.iter()).for_each(|(field, value)| {
                    self.add_rows(&[Cell::Tag(Tag::Field(field)), vertex], value)
                });
            }
        }
        vertex
    }

    pub fn canonical(mut self) -> Canonical {
        let order = (0..self.fixed.len())
            .sorted_by_key(|&index| &self.fixed[index])
            .collect_vec();
        let mut rank = vec![0; order.len()];
        (0..)
            .zip(&order)
            .for_each(|(position, &index)| rank[index] = position);
        for cell in self.rows.iter_mut().flatten() {
            if let Cell::Fixed(index) = cell {
                *index = rank[*index as usize];
            }
        }
        let mut search = Search {
            rows: &self.rows,
            first: None,
            best: None,
            automorphisms: Vec::new(),
        };
        search.explore(vec![0; self.vertices.len()], &mut Vec::new());
        let rows = search.best.map_or(Vec::new(), |leaf| leaf.rows.concat());
        Canonical {
            fixed: order
                .into_iter()
                .map(|index| self.fixed[index].clone())
                .collect(),
            rows,
        }
    }
}

/// For each vertex, the number of vertices with a smaller colour.
type Colours = Vec<u32>;

#[derive(Clone)]
struct Leaf {
    rows: Vec<Row>,
    colours: Colours,
    chosen: Vec<usize>,
}

struct Search<'a> {
    rows: &'a [Row],
    first: Option<Leaf>,
    best: Option<Leaf>,
    automorphisms: Vec<Vec<usize>>,
}

fn renamed(row: &Row, name: impl Fn(u32) -> u32) -> Row {
    row.iter()
        .map(|&cell| {
            if let Cell::Vertex(vertex) = cell {
                Cell::Vertex(name(vertex))
            } else {
                cell
            }
        })
        .collect()
}

/// Spreads the bits of a hash, so that sums of hashes rarely collide.
fn scrambled(value: impl Hash) -> u64 {
    let hash = FxBuildHasher.hash_one(value);
    (hash ^ hash >> 32)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(29)
}

impl Search<'_> {
    /// A collision of hashes only leaves a colour unsplit, and so costs time but not exactness.
    fn refine(&self, colours: &mut Colours) {
        while !colours.iter().all_unique() {
            let mut keys = colours.iter().map(|&colour| (colour, 0u64)).collect_vec();
            for row in self.rows {
                let hash = scrambled(renamed(row, |vertex| colours[vertex as usize]));
                for (column, cell) in row.iter().enumerate() {
                    if let Cell::Vertex(vertex) = cell {
                        let sum = &mut keys[*vertex as usize].1;
                        *sum = sum.wrapping_add(scrambled((hash, column)));
                    }
                }
            }
            let sorted = keys.iter().sorted_unstable().collect_vec();
            let refined = keys
                .iter()
                .map(|key| sorted.partition_point(|other| *other < key) as u32)
                .collect_vec();
            if refined == *colours {
                return;
            }
            *colours = refined;
        }
    }

    /// Whether every permutation of `class` is an automorphism: a swap and a rotation generate them all.
    fn is_symmetric(&self, class: &[usize], count: usize) -> bool {
        let rows: FxHashSet<&Row> = self.rows.iter().collect();
        [&class[..2], class].into_iter().all(|cycle| {
            let mut image = (0..count).collect_vec();
            cycle
                .iter()
                .circular_tuple_windows()
                .for_each(|(&from, &to)| image[from] = to);
            self.rows
                .iter()
                .all(|row| rows.contains(&renamed(row, |vertex| image[vertex as usize] as u32)))
        })
    }

    /// Returns the depth at which the search should go on.
    fn explore(&mut self, mut colours: Colours, chosen: &mut Vec<usize>) -> usize {
        let class = loop {
            self.refine(&mut colours);
            let Some(&colour) = colours.iter().duplicates().min() else {
                return self.leaf(colours, chosen);
            };
            let class = colours
                .iter()
                .positions(|&other| other == colour)
                .collect_vec();
            if !self.is_symmetric(&class, colours.len()) {
                break class;
            }
            (colour..)
                .zip(class)
                .for_each(|(own, vertex)| colours[vertex] = own);
        };
        let depth = chosen.len();
        let mut tried: Vec<usize> = Vec::new();
        for &vertex in &class {
            let mut orbits = UnionFind::new(colours.len());
            let keeps_colours = |image: &&Vec<usize>| {
                image
                    .iter()
                    .enumerate()
                    .all(|(from, &to)| colours[from] == colours[to])
            };
            for image in self.automorphisms.iter().filter(keeps_colours) {
                for &member in &class {
                    orbits.union(member, image[member]);
                }
            }
            if tried.iter().any(|&other| orbits.equiv(other, vertex)) {
                continue;
            }
            tried.push(vertex);
            let mut split = colours.clone();
            class
                .iter()
                .filter(|&&other| other != vertex)
                .for_each(|&other| split[other] += 1);
            chosen.push(vertex);
            let resume = super::with_stack(|| self.explore(split, chosen));
            chosen.pop();
            if resume < depth {
                return resume;
            }
        }
        depth
    }

    fn leaf(&mut self, colours: Colours, chosen: &[usize]) -> usize {
        let rows = self
            .rows
            .iter()
            .map(|row| renamed(row, |vertex| colours[vertex as usize]))
            .sorted_unstable()
            .collect_vec();
        if let Some(twin) = [&self.first, &self.best]
            .into_iter()
            .flatten()
            .find(|other| other.rows == rows)
        {
            let by_colour = (0..colours.len())
                .sorted_by_key(|&vertex| twin.colours[vertex])
                .collect_vec();
            self.automorphisms.push(
                colours
                    .iter()
                    .map(|&colour| by_colour[colour as usize])
                    .collect(),
            );
            return chosen
                .iter()
                .zip(&twin.chosen)
                .take_while(|(a, b)| a == b)
                .count();
        }
        let leaf = Leaf {
            rows,
            colours,
            chosen: chosen.to_vec(),
        };
        if self.first.is_none() && !chosen.is_empty() {
            self.first = Some(leaf.clone());
        }
        if self.best.as_ref().is_none_or(|best| leaf.rows < best.rows) {
            self.best = Some(leaf);
        }
        chosen.len()
    }
}
