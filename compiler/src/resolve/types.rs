//! Relational types, after Edwards, Jackson and Torlak, "A Type System for Object Models".
//!
//! A type is a union of rows, and a row is a product of basic types. It bounds the tuples that an
//! expression may hold. Until overloads are settled a type may mix arities, and admit formulas too.

use itertools::Itertools;
use smallvec::SmallVec;

/// The most columns that a relation may have.
pub const MAX_ARITY: u8 = 30;

/// A type with more rows than this is widened.
const MAX_ROWS: usize = 200;

/// A node of the tree of signatures, records and built-in types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Basic(u32);

impl Basic {
    pub const UNIV: Self = Self(0);
    pub const INT: Self = Self(1);
    pub const STRING: Self = Self(2);
    pub const BOOL: Self = Self(3);
}

pub type Row = SmallVec<Basic, 4>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Type {
    pub formula: bool,
    /// Bit n is set if the arity may be n, even where no row has that arity.
    arities: u64,
    /// No row lies within another.
    rows: SmallVec<Row, 1>,
}

impl Type {
    pub fn formula() -> Self {
        Self {
            formula: true,
            ..Self::default()
        }
    }

    /// The type of a relation that is always empty.
    pub fn empty(arity: u8) -> Self {
        Self::without_rows(1 << arity)
    }

    pub fn of(columns: &[Basic]) -> Self {
        Self {
            rows: SmallVec::from([Row::from(columns)]),
            ..Self::empty(columns.len() as u8)
        }
    }

    pub fn int() -> Self {
        Self::of(&[Basic::INT])
    }

    /// Every relation of at least this arity.
    pub fn any(least_arity: u8) -> Self {
        (least_arity..=MAX_ARITY).fold(Self::default(), |mut all, arity| {
            all.arities |= 1 << arity;
            all.rows
                .push(smallvec::from_elem(Basic::UNIV, arity.into()));
            all
        })
    }

    fn without_rows(arities: u64) -> Self {
        Self {
            arities: arities & ((2 << MAX_ARITY) - 2),
            ..Self::default()
        }
    }

    pub fn is_relation(&self) -> bool {
        self.arities != 0
    }

    /// The least arity; 0 for a formula.
    pub fn arity(&self) -> u8 {
        (self.arities.trailing_zeros() % 64) as u8
    }

    pub fn has_arity(&self, arity: u8) -> bool {
        self.arities >> arity & 1 == 1
    }

    pub fn shares_arity(&self, other: &Self) -> bool {
        self.arities & other.arities != 0
    }

    pub fn has_tuples(&self) -> bool {
        !self.rows.is_empty()
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// Whether this is exactly the set `basic`.
    pub fn is(&self, basic: Basic) -> bool {
        self.rows.len() == 1 && self.admits(basic)
    }

    /// Whether the set `basic` is one of the rows.
    pub fn admits(&self, basic: Basic) -> bool {
        self.rows.iter().any(|row| row[..] == [basic])
    }

    pub fn relations(&self) -> Self {
        Self {
            formula: false,
            ..self.clone()
        }
    }

    /// The part of this type whose arities `other` has too.
    pub fn with_arities_of(&self, other: &Self) -> Self {
        let mut kept = Self::without_rows(self.arities & other.arities);
        kept.rows = self
            .rows
            .iter()
            .filter(|row| other.has_arity(row.len() as u8))
            .cloned()
            .collect();
        kept
    }

    pub fn with_arity(&self, arity: u8) -> Self {
        self.with_arities_of(&Self::empty(arity))
    }

    pub fn transpose(&self) -> Self {
        let mut binary = self.with_arity(2);
        binary.rows.iter_mut().for_each(|row| row.reverse());
        binary
    }

    /// The arities that come of putting two relations side by side and dropping `lost` columns.
    fn combined_arities(&self, other: &Self, lost: u8) -> Self {
        let shifted = (1..=MAX_ARITY)
            .filter(|&n| self.has_arity(n))
            .map(|n| other.arities << n >> lost);
        Self::without_rows(shifted.fold(0, |all, arities| all | arities))
    }
}

/// The tree of basic types, and the operations on types that depend on it.
pub struct Hierarchy {
    names: Vec<String>,
    parents: Vec<Basic>,
}

impl Default for Hierarchy {
    fn default() -> Self {
        Self {
            names: ["univ", "Int", "String", "bool"].map(String::from).into(),
            parents: vec![Basic::UNIV; 4],
        }
    }
}

impl Hierarchy {
    /// `parent` is older than its children, which the searches below rely on.
    pub fn add(&mut self, name: &str, parent: Basic) -> Basic {
        self.names.push(name.into());
        self.parents.push(parent);
        Basic(self.names.len() as u32 - 1)
    }

    fn parent(&self, basic: Basic) -> Basic {
        self.parents[basic.0 as usize]
    }

    pub fn descends(&self, mut basic: Basic, ancestor: Basic) -> bool {
        while basic.0 > ancestor.0 {
            basic = self.parent(basic);
        }
        basic == ancestor
    }

    fn meet(&self, a: Basic, b: Basic) -> Option<Basic> {
        let (older, younger) = if a.0 < b.0 { (a, b) } else { (b, a) };
        self.descends(younger, older).then_some(younger)
    }

    fn common_ancestor(&self, mut a: Basic, mut b: Basic) -> Basic {
        while a != b {
            if a.0 > b.0 {
                a = self.parent(a)
            } else {
                b = self.parent(b)
            }
        }
        a
    }

    fn meet_rows(&self, a: &[Basic], b: &[Basic]) -> Option<Row> {
        if a.len() != b.len() {
            return None;
        }
        a.iter().zip(b).map(|(&a, &b)| self.meet(a, b)).collect()
    }

    fn row_within(&self, a: &[Basic], b: &[Basic]) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| self.descends(a, b))
    }

    fn insert(&self, into: &mut Type, row: &[Basic]) {
        if row.is_empty()
            || row.len() > MAX_ARITY.into()
            || into.rows.iter().any(|old| self.row_within(row, old))
        {
            return;
        }
        let mut row = Row::from(row);
        if into.rows.len() >= MAX_ROWS {
            for old in into
                .rows
                .iter()
                .filter(|old| old.len() == row.len())
                .collect_vec()
            {
                row.iter_mut()
                    .zip(old)
                    .for_each(|(new, &old)| *new = self.common_ancestor(*new, old));
            }
        }
        into.rows.retain(|old| !self.row_within(old, &row));
        into.arities |= 1 << row.len();
        into.rows.push(row);
    }

    fn filled(&self, mut into: Type, rows: impl IntoIterator<Item = Row>) -> Type {
        rows.into_iter()
            .for_each(|row| self.insert(&mut into, &row));
        into
    }

    /// The type of something that is either.
    pub fn either(&self, a: &Type, b: &Type) -> Type {
        let start = Type {
            formula: a.formula || b.formula,
            arities: a.arities | b.arities,
            rows: a.rows.clone(),
        };
        self.filled(start, b.rows.iter().cloned())
    }

    pub fn union(&self, a: &Type, b: &Type) -> Type {
        self.either(&a.with_arities_of(b), &b.with_arities_of(a))
    }

    pub fn intersection(&self, a: &Type, b: &Type) -> Type {
        let rows = pairs(a, b).filter_map(|(a, b)| self.meet_rows(a, b));
        self.filled(Type::without_rows(a.arities & b.arities), rows)
    }

    pub fn intersects(&self, a: &Type, b: &Type) -> bool {
        pairs(a, b).any(|(a, b)| self.meet_rows(a, b).is_some())
    }

    /// Whether both have tuples, and yet none in common.
    pub fn disjoint(&self, a: &Type, b: &Type) -> bool {
        a.has_tuples() && b.has_tuples() && !self.intersects(a, b)
    }

    pub fn within(&self, a: &Type, b: &Type) -> bool {
        a.rows
            .iter()
            .all(|a| b.rows.iter().any(|b| self.row_within(a, b)))
    }

    pub fn product(&self, a: &Type, b: &Type) -> Type {
        self.filled(
            a.combined_arities(b, 0),
            pairs(a, b).map(|(a, b)| concat(a, b)),
        )
    }

    pub fn join(&self, a: &Type, b: &Type) -> Type {
        let rows = pairs(a, b).filter(|(a, b)| self.meet(a[a.len() - 1], b[0]).is_some());
        self.filled(
            a.combined_arities(b, 2),
            rows.map(|(a, b)| concat(&a[..a.len() - 1], &b[1..])),
        )
    }

    /// `set <: relation`, or `relation :> set` if `last`.
    pub fn restriction(&self, set: &Type, relation: &Type, last: bool) -> Type {
        let arities = if set.has_arity(1) {
            relation.arities
        } else {
            0
        };
        let rows = pairs(set, relation)
            .filter(|(set, _)| set.len() == 1)
            .filter_map(|(set, row)| {
                let (mut row, column) = (row.clone(), if last { row.len() - 1 } else { 0 });
                row[column] = self.meet(row[column], set[0])?;
                Some(row)
            });
        self.filled(Type::without_rows(arities), rows)
    }

    /// The first column, or the last.
    pub fn column(&self, relation: &Type, last: bool) -> Type {
        let rows = relation
            .rows
            .iter()
            .map(|row| SmallVec::from([row[if last { row.len() - 1 } else { 0 }]]));
        self.filled(Type::empty(1), rows)
    }

    pub fn closure(&self, relation: &Type) -> Type {
        let mut closed = relation.with_arity(2);
        loop {
            let longer = self.join(&closed, &closed);
            if self.within(&longer, &closed) {
                return closed;
            }
            closed = self.either(&closed, &longer);
        }
    }

    /// The parts of `a` and `b` that can put a tuple of `wanted` into `a.b`; failing that, into any join.
    pub fn join_operands(&self, a: &Type, b: &Type, wanted: &Type) -> (Type, Type) {
        let (mut left, mut right) = (Type::default(), Type::default());
        let linked =
            || pairs(a, b).filter_map(|(a, b)| Some((a, self.meet(a[a.len() - 1], b[0])?, b)));
        for (a, link, b) in linked() {
            let (split, joined) = (a.len() - 1, concat(&a[..a.len() - 1], &b[1..]));
            for row in wanted
                .rows
                .iter()
                .filter_map(|row| self.meet_rows(row, &joined))
            {
                self.insert(&mut left, &concat(&row[..split], &[link]));
                self.insert(&mut right, &concat(&[link], &row[split..]));
            }
        }
        if !left.has_tuples() {
            for (a, _, b) in
                linked().filter(|(a, _, b)| wanted.has_arity((a.len() + b.len() - 2) as u8))
            {
                self.insert(&mut left, a);
                self.insert(&mut right, b);
            }
        }
        if left.has_tuples() {
            return (left, right);
        }
        let fitting = |own: &Type, other: &Type| {
            let fits = |&arity: &u8| {
                Type::empty(arity)
                    .combined_arities(other, 2)
                    .shares_arity(wanted)
            };
            own.with_arities_of(&Type::without_rows(
                (1..=MAX_ARITY).filter(fits).map(|arity| 1 << arity).sum(),
            ))
        };
        (fitting(a, b), fitting(b, a))
    }

    /// The parts of `a` and `b` that can put a tuple of `wanted` into `a -> b`; failing that, both whole.
    pub fn product_operands(&self, a: &Type, b: &Type, wanted: &Type) -> (Type, Type) {
        let (mut left, mut right) = (Type::default(), Type::default());
        for (a, b) in pairs(a, b) {
            let whole = concat(a, b);
            for row in wanted
                .rows
                .iter()
                .filter_map(|row| self.meet_rows(row, &whole))
            {
                self.insert(&mut left, &row[..a.len()]);
                self.insert(&mut right, &row[a.len()..]);
            }
        }
        if left.has_tuples() {
            (left, right)
        } else {
            (a.relations(), b.relations())
        }
    }

    /// The rows of `relation` that lie on a path from the start of a row of `wanted` to its end.
    pub fn closure_operand(&self, relation: &Type, wanted: &Type) -> Type {
        let paths = self.closure(relation);
        let leads = |from, to| {
            self.meet(from, to).is_some() || self.intersects(&paths, &Type::of(&[from, to]))
        };
        let mut kept = relation.with_arity(2);
        let ends = wanted.with_arity(2);
        kept.rows.retain(|row| {
            ends.rows
                .iter()
                .any(|ends| leads(ends[0], row[0]) && leads(row[1], ends[1]))
        });
        kept
    }

    /// The type as users read it.
    pub fn show(&self, ty: &Type) -> String {
        const SHOWN: usize = 6;
        let name = |basic: &Basic| &self.names[basic.0 as usize];
        let mut rows = ty
            .rows
            .iter()
            .take(SHOWN)
            .map(|row| row.iter().map(name).join(" -> "));
        match (ty.rows.len(), ty.is_relation()) {
            (0, false) => "formula".into(),
            (0, true) => vec!["none"; ty.arity().into()].join(" -> "),
            (..=SHOWN, _) => rows.join(" + "),
            _ => rows.join(" + ") + " + …",
        }
    }

    /// The type as a phrase: "a set of `A`".
    pub fn describe(&self, ty: &Type) -> String {
        match ty.arity() {
            0 => "a formula".into(),
            _ if !ty.arities.is_power_of_two() => format!("one of `{}`", self.show(ty)),
            1 if ty.is(Basic::INT) => "a number".into(),
            1 if ty.is(Basic::STRING) => "a string".into(),
            1 if !ty.has_tuples() => "the empty set".into(),
            1 => format!("a set of `{}`", self.show(ty)),
            arity => format!("a relation `{}` of {arity} columns", self.show(ty)),
        }
    }
}

fn pairs<'t>(a: &'t Type, b: &'t Type) -> impl Iterator<Item = (&'t Row, &'t Row)> {
    a.rows.iter().cartesian_product(&b.rows)
}

fn concat(a: &[Basic], b: &[Basic]) -> Row {
    a.iter().chain(b).copied().collect()
}
