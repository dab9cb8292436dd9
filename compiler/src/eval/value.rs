//! The values of relational expressions.

use itertools::Itertools;

use super::atoms::Id;
use super::domain::allows;
use super::env::{At, Env};
use super::region::Region;
use super::rel::Rel;
use super::traits::Traits;
use super::{Eval, Evaluator, Stop};
use crate::Span;
use crate::model::{BinaryOp, Expr, ExprKind, SigId, Stored, UnaryOp};

fn is_name(expr: &Expr) -> bool {
    matches!(*expr.kind, ExprKind::Local(_) | ExprKind::Stored(_))
}

impl<'m> Evaluator<'m> {
    /// The value of a relation, or [`Rel::truth`] of a formula.
    pub(super) fn value(&self, expr: &'m Expr, at: At<'_, 'm>) -> Eval<Rel> {
        use ExprKind::*;
        match &*expr.kind {
            Local(local) => self.local(*local, at),
            Stored(stored) if self.definition(*stored).is_none() => self.read(*stored, at),
            Int(value) => Ok(Rel::One(self.atoms.number(*value))),
            None => Ok(Rel::Empty),
            Prime(inner) => {
                super::with_stack(|| self.value(inner, at.when(self.next_time(at.path, at.time))))
            }
            Binary(BinaryOp::Join, left, right)
                if matches!(*left.kind, Local(_)) && is_name(right) =>
            {
                self.join(left, right, at)
            }
            Arithmetic(..)
            | Abs(_)
            | Word { .. }
            | Wrap(_)
            | Total(_)
            | Extent(..)
            | LeastInt
            | GreatestInt => Ok(self
                .number(expr, at)?
                .map_or(Rel::Empty, |value| Rel::One(self.atoms.number(value)))),
            Stored(_) | Call(..) | Let(..) => self.cached(expr, at, || self.named_value(expr, at)),
            _ if expr.is_formula() => self.holds(expr, at).map(Rel::truth),
            _ => self.cached(expr, at, || self.compute(expr, at)),
        }
    }

    /// The value that the state gives `stored`.
    pub(super) fn read(&self, stored: Stored, at: At<'_, 'm>) -> Eval<Rel> {
        let state = if self.model.is_variable(stored) {
            at.path.state(at.time)?
        } else {
            &at.path.states[0]
        };
        state.values[self.slot(stored)].clone().ok_or(Stop::Open)
    }

    fn named_value(&self, expr: &'m Expr, at: At<'_, 'm>) -> Eval<Rel> {
        match *expr.kind {
            ExprKind::Call(function, ref args) => self.call(expr.span, function, args, at),
            ExprKind::Stored(stored @ Stored::Field(id))
                if let Some(body) = self.definition(stored) =>
            {
                let field = &self.model[id];
                let mut cells = Vec::new();
                for &this in self.read(Stored::Sig(field.sig), at)?.cells() {
                    let env = self.bind(&Env::default(), field.this, Rel::One(this));
                    let value = self.nested(expr.span, || self.value(body, at.with(&env)))?;
                    cells.extend(Rel::One(this).product(&value).cells());
                }
                Ok(Rel::new(expr.arity.into(), cells))
            }
            _ => {
                let (inner, env) = self.unfold_name(expr, at.env).ok_or(Stop::Open)?;
                match *expr.kind {
                    ExprKind::Let(..) => self.value(inner, at.with(&env)),
                    _ => self.nested(expr.span, || self.value(inner, at.with(&env))),
                }
            }
        }
    }

    fn compute(&self, expr: &'m Expr, at: At<'_, 'm>) -> Eval<Rel> {
        use ExprKind::*;
        self.tick(1)?;
        let span = expr.span;
        let number = |value: Option<i128>| {
            value.map_or(Rel::Empty, |value| Rel::One(self.atoms.number(value)))
        };
        Ok(match &*expr.kind {
            IfElse(condition, then, otherwise) => self.value(
                if self.holds(condition, at)? {
                    then
                } else {
                    otherwise
                },
                at,
            )?,
            Univ => self.universe(span, at)?,
            Iden => self.identity(span, at)?,
            Ints | Range(..) | Words(_) | Records(_) | Binary(BinaryOp::Product, ..) => {
                self.list(&self.wide_region(expr, at)?, span)?
            }
            SeqIndices => self.list(
                &Region::Interval(0, i128::from(self.world.scope.longest_seq) - 1),
                span,
            )?,
            Strings => self.strings(),
            Str(text) => Rel::One(self.atoms.string(text)),
            Bools => Rel::set([false, true].map(Id::bool)),
            Truth(formula) => Rel::One(Id::bool(self.holds(formula, at)?)),
            Unary(UnaryOp::Transpose, inner) => self.value(inner, at)?.rotated(1),
            Unary(UnaryOp::Closure, inner) => self.closure(&self.value(inner, at)?, span)?,
            Unary(UnaryOp::ReflexiveClosure, inner) => self
                .closure(&self.value(inner, at)?, span)?
                .union(&self.identity(span, at)?),
            Binary(op, left, right) => self.binary(expr, *op, left, right, at)?,
            Column(inner, column) => self
                .value(inner, at)?
                .columns(usize::from(*column)..usize::from(*column) + 1),
            Comprehension(decls, body) => self.comprehension(expr, decls, body, at)?,
            Count(inner) => number(Some(self.count(inner, at)?)),
            Sum(decls, body) => number(Some(self.sum(span, decls, body, at)?)),
            Min(inner) => number(self.extremes(inner, at)?.map(|(least, _)| least)),
            Max(inner) => number(self.extremes(inner, at)?.map(|(_, greatest)| greatest)),
            NextInt => {
                let (least, greatest) = self.int_range();
                self.reserve(self.ints().most() * 2, span)?;
                Rel::new(
                    2,
                    (least..greatest)
                        .flat_map(|n| [n, n + 1])
                        .map(|n| self.atoms.number(n))
                        .collect(),
                )
            }
            Cell(sig, coordinates) => self.cells(*sig, coordinates, at)?,
            Coordinate(sig, axis) => {
                let sizes = self.sizes(*sig);
                let stride: u32 = sizes[usize::from(*axis) + 1..].iter().product();
                let coordinate = |cell: u32| {
                    self.atoms
                        .number((cell / stride % sizes[usize::from(*axis)]).into())
                };
                Rel::new(
                    2,
                    (0..sizes.iter().product())
                        .flat_map(|cell| [Id::object(*sig, cell), coordinate(cell)])
                        .collect(),
                )
            }
            Showing(sig, wanted) => {
                let wanted = self
                    .value(wanted, at)?
                    .cells()
                    .iter()
                    .filter_map(|&id| self.atoms.as_string(id))
                    .join("");
                let picture = self
                    .world
                    .grids
                    .get(sig)
                    .and_then(|grid| grid.picture.as_deref())
                    .unwrap_or(&[]);
                Rel::set(
                    (0..)
                        .zip(picture)
                        .filter(|(_, shown)| wanted.contains(**shown))
                        .map(|(cell, _)| Id::object(*sig, cell)),
                )
            }
            MatrixLiteral { sig, entries, .. } => {
                let mut cells = Vec::new();
                for (cell, entry) in (0u32..)
                    .zip(entries)
                    .filter_map(|(cell, entry): (u32, &Option<Expr>)| Some((cell, entry.as_ref()?)))
                {
                    cells.extend(
                        Rel::One(Id::object(*sig, cell))
                            .product(&self.value(entry, at)?)
                            .cells(),
                    );
                }
                Rel::new(expr.arity.into(), cells)
            }
            NewRecord(record, args) => {
                let values: Vec<Rel> = args
                    .iter()
                    .map(|arg| self.value(arg, at))
                    .collect::<Eval<_>>()?;
                let fields = &self.model[*record].fields;
                let fits = fields
                    .iter()
                    .zip(&values)
                    .all(|(field, value)| allows(field.bound.mult, value.len()));
                if fits {
                    Rel::One(self.atoms.record(*record, values))
                } else {
                    Rel::Empty
                }
            }
            RecordField(record, field, records) => {
                let mut cells = Vec::new();
                for fields in self
                    .value(records, at)?
                    .cells()
                    .iter()
                    .filter_map(|&id| self.atoms.fields(id, *record))
                {
                    cells.extend(fields[*field].cells());
                }
                Rel::new(expr.arity.into(), cells)
            }
            other => unreachable!("{other:?} is not a relation"),
        })
    }

    fn binary(
        &self,
        whole: &'m Expr,
        op: BinaryOp,
        left: &'m Expr,
        right: &'m Expr,
        at: At<'_, 'm>,
    ) -> Eval<Rel> {
        let restrict = |rel: Rel, set: Region, column: usize| {
            rel.filter(|row| set.contains(&self.atoms, &row[column..=column]))
        };
        let result = match op {
            BinaryOp::Join => return self.join(left, right, at),
            BinaryOp::RestrictDomain => restrict(self.value(right, at)?, self.region(left, at)?, 0),
            BinaryOp::RestrictRange => restrict(
                self.value(left, at)?,
                self.region(right, at)?,
                usize::from(left.arity) - 1,
            ),
            BinaryOp::Override => self.value(left, at)?.overridden(&self.value(right, at)?),
            BinaryOp::Union => self.value(left, at)?.union(&self.value(right, at)?),
            _ if op == BinaryOp::Product || self.traits(whole, at.env).contains(Traits::WIDE) => {
                self.list(&self.wide_region(whole, at)?, whole.span)?
            }
            BinaryOp::Intersection => self.value(left, at)?.intersection(&self.value(right, at)?),
            _ => self.value(left, at)?.difference(&self.value(right, at)?),
        };
        self.tick(result.len() as u64 / 8)?;
        Ok(result)
    }

    /// A set joined with a closure is searched for, without making the closure.
    fn join(&self, left: &'m Expr, right: &'m Expr, at: At<'_, 'm>) -> Eval<Rel> {
        let (start, edges, op) = match (&*left.kind, &*right.kind) {
            (_, ExprKind::Unary(op, inner)) if left.arity == 1 && *op != UnaryOp::Transpose => {
                (self.value(left, at)?, self.value(inner, at)?, op)
            }
            (ExprKind::Unary(op, inner), _) if right.arity == 1 && *op != UnaryOp::Transpose => (
                self.value(right, at)?,
                self.value(inner, at)?.rotated(1),
                op,
            ),
            _ => {
                let left = self.value(left, at)?;
                let joined = left.join(&self.value(right, at)?);
                self.tick((left.len() + joined.len()) as u64 / 8)?;
                return Ok(joined);
            }
        };
        let reached = edges.reachable(start.cells());
        self.tick(reached.len() as u64)?;
        if *op == UnaryOp::Closure {
            return Ok(reached);
        }
        let mut stays = Vec::new();
        for &atom in start.cells() {
            let in_universe = match atom.as_object() {
                Some((root, _)) => self.read(Stored::Sig(root), at)?.contains(&[atom]),
                None => {
                    self.ints().contains(&self.atoms, &[atom]) || self.strings().contains(&[atom])
                }
            };
            stays.extend(in_universe.then_some(atom));
        }
        Ok(reached.union(&Rel::set(stays)))
    }

    fn closure(&self, edges: &Rel, span: Span) -> Eval<Rel> {
        let mut cells = Vec::new();
        for &from in edges.columns(0..1).cells() {
            let reached = edges.reachable(&[from]);
            cells.extend(reached.cells().iter().flat_map(|&to| [from, to]));
            self.tick(reached.len() as u64)?;
            self.check_size(cells.len() as u128, span)?;
        }
        Ok(Rel::new(2, cells))
    }

    fn strings(&self) -> Rel {
        Rel::set(
            self.world
                .strings
                .iter()
                .map(|text| self.atoms.string(text)),
        )
    }

    fn universe(&self, span: Span, at: At<'_, 'm>) -> Eval<Rel> {
        let builtin = self.list(&self.ints(), span)?.union(&self.strings());
        self.roots().try_fold(builtin, |all, sig| {
            Ok(all.union(&self.read(Stored::Sig(sig), at)?))
        })
    }

    fn identity(&self, span: Span, at: At<'_, 'm>) -> Eval<Rel> {
        Ok(Rel::new(
            2,
            self.universe(span, at)?
                .cells()
                .iter()
                .flat_map(|&atom| [atom, atom])
                .collect(),
        ))
    }

    pub(super) fn sizes(&self, matrix: SigId) -> &[u32] {
        self.world
            .grids
            .get(&matrix)
            .map_or(&[0], |grid| &grid.sizes)
    }

    fn cells(&self, sig: SigId, coordinates: &'m [Expr], at: At<'_, 'm>) -> Eval<Rel> {
        let mut cells = vec![0];
        for (coordinate, &size) in coordinates.iter().zip(self.sizes(sig)) {
            let wanted = [
                Region::Interval(0, i128::from(size) - 1),
                self.region(coordinate, at)?,
            ];
            let wanted = self.list(&Region::Intersection(Box::new(wanted)), coordinate.span)?;
            let wanted = wanted
                .cells()
                .iter()
                .filter_map(|&id| self.atoms.as_number(id));
            cells = cells
                .into_iter()
                .cartesian_product(wanted)
                .map(|(cell, index)| cell * size + index as u32)
                .collect();
        }
        Ok(Rel::set(
            cells.into_iter().map(|cell| Id::object(sig, cell)),
        ))
    }
}
