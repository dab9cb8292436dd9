//! What is worth showing of a trace, and what changes from one state to another.

use std::collections::{BTreeMap, BTreeSet};

use invar_compiler::eval::Names;
use invar_compiler::instance::{Atom, Relation, State, Trace};
use invar_compiler::model::{Model, Mult, Shape, SigKind, Stored};
use itertools::Itertools;

use super::board::Board;
use super::words;

/// A set of at most this many tuples is shown whole when it changes.
const SMALL: usize = 3;

static EMPTY: Relation = Relation::new();

/// Tuples without the atoms that they share.
pub(super) type Rests<'a> = BTreeSet<&'a [Atom]>;

pub(super) struct View<'a> {
    pub model: &'a Model,
    pub trace: &'a Trace,
    pub names: Names<'a>,
    /// The names that a reader wants to see, signatures first.
    pub shown: Vec<Stored>,
    pub boards: Vec<Board>,
}

pub(super) fn value(state: &State, stored: Stored) -> &Relation {
    state.get(&stored).map_or(&EMPTY, |value| value)
}

/// Whether `stored` is a field of a `one sig`.
pub(super) fn has_one_owner(model: &Model, stored: Stored) -> bool {
    matches!(stored, Stored::Field(field) if model[model[field].sig].mult == Mult::One)
}

/// The name of `stored`, with its signature if another field has the same name.
pub(super) fn unique_name(model: &Model, stored: Stored) -> String {
    let name = model.name(stored);
    let namesakes = model
        .fields
        .iter()
        .map(|it| &it.name)
        .chain(model.globals.iter().map(|it| &it.name));
    match stored {
        Stored::Field(field)
            if namesakes
                .chain(model.sigs.iter().map(|it| &it.name))
                .filter(|&other| other == name)
                .count()
                > 1 =>
        {
            format!("{}.{name}", model[model[field].sig].name)
        }
        _ => name.to_owned(),
    }
}

/// The tuples of a relation, grouped by their first `columns` atoms.
pub(super) fn rows(relation: &Relation, columns: usize) -> BTreeMap<&[Atom], Rests<'_>> {
    let mut rows: BTreeMap<_, Rests> = BTreeMap::new();
    for (key, rest) in relation
        .iter()
        .filter_map(|tuple| tuple.split_at_checked(columns))
    {
        rows.entry(key).or_default().insert(rest);
    }
    rows
}

/// Whether the value of `stored` says anything that its declaration does not.
fn is_telling(model: &Model, stored: Stored) -> bool {
    match stored {
        Stored::Sig(id) => {
            let sig = &model[id];
            let is_union = sig.is_abstract && model.children(id).next().is_some();
            let is_fixed = match sig.kind {
                SigKind::Matrix(_) => true,
                SigKind::Subset { .. } => false,
                SigKind::TopLevel | SigKind::Extends(_) => {
                    is_union || (sig.mult == Mult::One && !sig.is_var)
                }
            };
            !(is_fixed || sig.is_meta || (sig.is_private && model.sources[sig.span.file].built_in))
        }
        Stored::Field(id) => {
            let sig = &model[model[id].sig];
            !(sig.is_meta || (sig.is_private && model.sources[sig.span.file].built_in))
        }
        Stored::Global(_) => true,
    }
}

impl<'a> View<'a> {
    pub fn new(model: &'a Model, trace: &'a Trace) -> Self {
        let names = Names::new(model, trace);
        let shown = trace.states[0]
            .keys()
            .copied()
            .filter(|&stored| is_telling(model, stored))
            .collect_vec();
        let boards = Board::all(model, trace, &names, &shown);
        Self {
            model,
            trace,
            names,
            shown,
            boards,
        }
    }

    /// The shown names that no board draws in full.
    pub fn undrawn(&self) -> impl Iterator<Item = Stored> {
        self.shown.iter().copied().filter(|stored| {
            !self
                .boards
                .iter()
                .any(|board| board.covers.contains(stored))
        })
    }

    fn is_sequence(&self, stored: Stored) -> bool {
        self.model
            .bound(stored)
            .is_some_and(|bound| is_sequence(&bound.shape))
    }

    /// The value of `stored`, or one row of it, as its declaration suggests.
    pub fn text(&self, stored: Stored, rests: &Rests) -> String {
        if self.is_sequence(stored) && words::is_numbered(rests) {
            format!(
                "[{}]",
                rests
                    .iter()
                    .map(|rest| self.names.tuple(&rest[1..]))
                    .join(", ")
            )
        } else {
            words::tuples(&self.names, rests.iter().copied())
        }
    }

    /// The step that leaves this state.
    pub fn step(&self, state: usize) -> String {
        words::step(self.model, &self.names, &self.trace.steps[state])
    }

    /// How many atoms pick out one place of `stored`.
    pub fn key_columns(&self, stored: Stored) -> usize {
        let columns = self
            .model
            .bound(stored)
            .map_or(0, |bound| index_columns(&bound.shape));
        columns + usize::from(matches!(stored, Stored::Field(_)))
    }

    /// `turn`, `Node$0.next` or `on[Disk$1]`.
    pub fn place(&self, stored: Stored, key: &[Atom]) -> String {
        let name = self.model.name(stored);
        let (owner, indices) = match (stored, key) {
            (Stored::Field(_), [owner, indices @ ..]) => {
                (format!("{}.{name}", self.names.atom(owner)), indices)
            }
            _ => (name.to_owned(), key),
        };
        if indices.is_empty() {
            owner
        } else {
            format!(
                "{owner}[{}]",
                indices.iter().map(|atom| self.names.atom(atom)).join(", ")
            )
        }
    }

    /// The assignments that lead from the value of `stored` in one state to that in another.
    pub fn changes(&self, stored: Stored, from: usize, to: usize) -> Vec<String> {
        let [before, after] = [from, to].map(|state| {
            rows(
                value(&self.trace.states[state], stored),
                self.key_columns(stored),
            )
        });
        let (nothing, mut changes) = (Rests::new(), Vec::new());
        for key in before.keys().merge(after.keys()).dedup() {
            let [old, new] = [&before, &after].map(|rows| rows.get(key).unwrap_or(&nothing));
            if old == new {
                continue;
            }
            let place = self.place(stored, key);
            let is_mostly_new = old.symmetric_difference(new).count() >= new.len();
            if self.is_sequence(stored)
                || is_mostly_new
                || (new.len() <= SMALL && new.iter().all(|rest| rest.len() == 1))
            {
                changes.push(format!("{place} = {}", self.text(stored, new)));
                continue;
            }
            for (sign, more, less) in [('+', new, old), ('-', old, new)] {
                let tuples = more.difference(less).copied().collect_vec();
                changes
                    .extend((!tuples.is_empty()).then(|| {
                        format!("{place} {sign}= {}", words::tuples(&self.names, tuples))
                    }));
            }
        }
        changes
    }
}

fn is_sequence(shape: &Shape) -> bool {
    match shape {
        Shape::Seq { .. } => true,
        Shape::Arrow { right, .. } => is_sequence(right),
        Shape::Within(_) => false,
    }
}

fn index_columns(shape: &Shape) -> usize {
    match shape {
        Shape::Seq { .. } => 0,
        Shape::Arrow { left, right, .. } => usize::from(left.arity()) + index_columns(right),
        Shape::Within(expr) => usize::from(expr.arity).saturating_sub(1),
    }
}
