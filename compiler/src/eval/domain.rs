//! The relations that a declaration allows: testing one, and listing them all.

use std::rc::Rc;

use itertools::Itertools;

use super::atoms::{Atoms, Id};
use super::env::At;
use super::region::Region;
use super::rel::Rel;
use super::traits::Traits;
use super::{Eval, Evaluator};
use crate::Span;
use crate::model::{Bound, Expr, Mult, Shape};

/// A [`Bound`] with its expressions evaluated.
#[derive(Clone)]
pub struct Domain {
    pub mult: Mult,
    pub arity: usize,
    /// Holds every row of every allowed relation.
    pub rows: Region,
    pub form: Form,
}

#[derive(Clone)]
pub enum Form {
    Flat,
    /// Each row of one side maps to a relation in the other side's domain.
    Arrow(Rc<[Side; 2]>),
    /// Each index maps to a relation in the element's domain.
    Seq {
        capacity: i128,
        element: Rc<Domain>,
    },
}

/// What a bound depends on, and its domain for one [`super::path::Snapshot::rigid`].
pub type KnownDomain = (Traits, Option<(u64, Rc<Domain>)>);

/// One side of an arrow.
pub struct Side {
    pub domain: Domain,
    /// The number of its rows; known at least where each must map to something.
    size: Option<u128>,
}

pub fn allows(mult: Mult, count: usize) -> bool {
    match mult {
        Mult::Set | Mult::Exactly => true,
        Mult::One => count == 1,
        Mult::Lone => count <= 1,
        Mult::Some => count >= 1,
    }
}

impl Domain {
    pub fn flat(mult: Mult, arity: usize, rows: Region) -> Self {
        Self {
            mult,
            arity,
            rows,
            form: Form::Flat,
        }
    }

    pub fn admits(&self, atoms: &Atoms, rel: &Rel) -> bool {
        (rel.is_empty() || rel.arity() == self.arity)
            && rel.rows().all(|row| self.rows.contains(atoms, row))
            && self.fits(rel, atoms)
    }

    /// Whether a relation whose rows are allowed has the right multiplicities.
    fn fits(&self, rel: &Rel, atoms: &Atoms) -> bool {
        if !allows(self.mult, rel.len())
            || (self.mult == Mult::Exactly && self.rows.size() != Some(rel.len() as u128))
        {
            return false;
        }
        match &self.form {
            Form::Flat => true,
            Form::Arrow(sides) => {
                let [left, right] = &**sides;
                left.maps_into(&right.domain, rel, atoms)
                    && (left.domain.is_loose()
                        || right.maps_into(&left.domain, &rel.rotated(right.domain.arity), atoms))
            }
            Form::Seq { element, .. } => (0..).zip(rel.rows()).all(|(index, row)| {
                atoms.as_number(row[0]) == Some(index) && element.fits(&Rel::row(&row[1..]), atoms)
            }),
        }
    }

    fn is_loose(&self) -> bool {
        self.mult == Mult::Set && matches!(self.form, Form::Flat)
    }

    /// No fewer than the number of allowed relations.
    pub fn most(&self) -> f64 {
        let rows = self.rows.most() as f64;
        match (&self.form, self.mult) {
            (_, Mult::Exactly) => 1.0,
            (Form::Arrow(sides), _) => sides[1]
                .domain
                .most()
                .powf(sides[0].domain.rows.most() as f64),
            (Form::Seq { capacity, element }, _) => element.most().powf(*capacity as f64),
            (Form::Flat, Mult::One) => rows,
            (Form::Flat, Mult::Lone) => rows + 1.0,
            (Form::Flat, _) => rows.exp2(),
        }
    }
}

impl Side {
    /// Whether `rel` maps each row of this side to a relation that fits `target`.
    fn maps_into(&self, target: &Domain, rel: &Rel, atoms: &Atoms) -> bool {
        let mut mapped = 0;
        let mut keys = rel
            .rows()
            .map(|row| &row[..self.domain.arity])
            .dedup()
            .inspect(|_| mapped += 1);
        target.is_loose()
            || (keys.all(|key| target.fits(&rel.after(key), atoms))
                && (self.size == Some(mapped) || target.fits(&Rel::Empty, atoms)))
    }
}

/// Independent choices that together make a relation.
#[derive(Default)]
pub struct Choices {
    /// The rows that are always there, end to end.
    pub fixed: Vec<Id>,
    /// Each adds one of its rows, or none if it is optional.
    picks: Vec<(Rel, bool)>,
}

impl Choices {
    /// Adds a choice of some of `rows`, to join `present` rows so that `mult` may hold.
    pub fn offer(&mut self, rows: Rel, mult: Mult, present: usize) {
        match mult {
            Mult::Exactly => self.fixed.extend(rows.cells()),
            Mult::One | Mult::Lone if present > 0 => {}
            Mult::One | Mult::Lone => self.picks.push((rows, mult == Mult::Lone)),
            Mult::Set | Mult::Some => self
                .picks
                .extend(rows.rows().map(|row| (Rel::row(row), true))),
        }
    }

    pub fn count(&self) -> f64 {
        self.picks
            .iter()
            .map(|(rows, optional)| (rows.len() + usize::from(*optional)) as f64)
            .product()
    }

    pub fn relations(self, arity: usize) -> impl Iterator<Item = Rel> {
        let ranges = self
            .picks
            .iter()
            .map(|(rows, optional)| 0..rows.len() + usize::from(*optional))
            .collect_vec();
        ranges
            .into_iter()
            .multi_cartesian_product()
            .map(move |picked| {
                let mut cells = self.fixed.clone();
                for ((rows, optional), pick) in self.picks.iter().zip(picked) {
                    cells.extend(
                        pick.checked_sub(usize::from(*optional))
                            .and_then(|row| rows.rows().nth(row))
                            .unwrap_or(&[]),
                    );
                }
                Rel::new(arity, cells)
            })
    }
}

/// Visits one innermost part of a domain: the atoms that lead to it, and what may follow them.
pub type SlotVisitor<'a> = dyn FnMut(&[Id], &Domain) -> Eval<()> + 'a;

impl<'m> Evaluator<'m> {
    /// Remembered if the bound has no free name and reads no variable.
    pub(super) fn domain(&self, bound: &'m Bound, at: At<'_, 'm>) -> Eval<Rc<Domain>> {
        let (key, rigid) = (&raw const *bound, at.path.states[0].rigid);
        let traits = match self.domains.borrow().get(&key) {
            Some((traits, Some((made_for, domain)))) if traits.is_empty() || *made_for == rigid => {
                return Ok(domain.clone());
            }
            Some((traits, _)) => *traits,
            None => bound
                .shape
                .exprs()
                .into_iter()
                .map(|expr| self.info(expr))
                .fold(Traits::empty(), |traits, info| {
                    traits
                        | (info.traits - Traits::HEAVY - Traits::WIDE)
                        | if info.free.is_empty() {
                            Traits::empty()
                        } else {
                            Traits::STATE
                        }
                }),
        };
        let (domain, wrapped) =
            self.watch_wraps(|| self.shaped(bound.mult, &bound.shape, bound.span, at));
        self.note_wrap(wrapped);
        let domain = Rc::new(domain?);
        let lasts = Traits::RIGID.contains(traits) && wrapped.is_none();
        self.domains
            .borrow_mut()
            .insert(key, (traits, lasts.then(|| (rigid, domain.clone()))));
        Ok(domain)
    }

    /// How many elements a sequence may have, given what its declaration says.
    pub(super) fn capacity(&self, declared: Option<&'m Expr>, at: At<'_, 'm>) -> Eval<i128> {
        Ok(match declared {
            Some(capacity) => self.number(capacity, at)?.unwrap_or(0).max(0),
            None => self.world.scope.longest_seq.into(),
        })
    }

    fn shaped(&self, mult: Mult, shape: &'m Shape, span: Span, at: At<'_, 'm>) -> Eval<Domain> {
        let mut domain = match shape {
            Shape::Within(expr) => Domain::flat(mult, expr.arity.into(), self.region(expr, at)?),
            Shape::Arrow {
                left,
                left_mult,
                right_mult,
                right,
            } => {
                let sides = [
                    self.shaped(*left_mult, left, span, at)?,
                    self.shaped(*right_mult, right, span, at)?,
                ];
                self.arrow(mult, sides, span)?
            }
            Shape::Seq { capacity, element } => {
                let capacity = self.capacity(capacity.as_ref(), at)?;
                let element = self.shaped(Mult::Lone, element, span, at)?;
                let rows = Region::Product(
                    Box::new([Region::Interval(0, capacity - 1), element.rows.clone()]),
                    1,
                );
                Domain {
                    mult,
                    arity: element.arity + 1,
                    rows,
                    form: Form::Seq {
                        capacity,
                        element: element.into(),
                    },
                }
            }
        };
        if mult == Mult::Exactly {
            domain.rows = Region::Listed(self.list(&domain.rows, span)?);
        }
        Ok(domain)
    }

    fn arrow(&self, mult: Mult, [left, right]: [Domain; 2], span: Span) -> Eval<Domain> {
        let size = |side: &Domain, other: &Domain| match side.rows.size() {
            None if !other.fits(&Rel::Empty, &self.atoms) => {
                Ok(Some(self.list(&side.rows, span)?.len() as u128))
            }
            size => Ok(size),
        };
        let sizes = (size(&left, &right)?, size(&right, &left)?);
        Ok(Domain {
            mult,
            arity: left.arity + right.arity,
            rows: Region::Product(
                Box::new([left.rows.clone(), right.rows.clone()]),
                left.arity,
            ),
            form: Form::Arrow(Rc::new([
                Side {
                    domain: left,
                    size: sizes.0,
                },
                Side {
                    domain: right,
                    size: sizes.1,
                },
            ])),
        })
    }

    /// Visits the innermost parts of `domain`, under each prefix that `enter` accepts.
    pub(super) fn slots(
        &self,
        domain: &Domain,
        prefix: &[Id],
        span: Span,
        enter: &dyn Fn(&[Id]) -> bool,
        visit: &mut SlotVisitor,
    ) -> Eval<()> {
        if !enter(prefix) {
            return Ok(());
        }
        let (keys, inner) = match &domain.form {
            Form::Arrow(sides) if domain.mult != Mult::Exactly => {
                (self.list(&sides[0].domain.rows, span)?, &sides[1].domain)
            }
            Form::Seq { capacity, element } => (
                self.list(&Region::Interval(0, capacity - 1), span)?,
                &**element,
            ),
            _ => return visit(prefix, domain),
        };
        keys.rows()
            .try_for_each(|key| self.slots(inner, &[prefix, key].concat(), span, enter, visit))
    }

    /// Every relation that `domain` admits. [`Domain::most`] candidates are tried.
    pub(super) fn values<'a>(
        &'a self,
        domain: &'a Domain,
        span: Span,
    ) -> Eval<impl Iterator<Item = Rel> + use<'a, 'm>> {
        let mut choices = Choices::default();
        self.slots(domain, &[], span, &|_| true, &mut |prefix, slot| {
            choices.offer(under(prefix, &self.list(&slot.rows, span)?), slot.mult, 0);
            Ok(())
        })?;
        self.tick(choices.count().min(u32::MAX.into()) as u64 / 4)?;
        Ok(choices
            .relations(domain.arity)
            .filter(|rel| domain.fits(rel, &self.atoms)))
    }
}

/// `rel` with `prefix` before each row.
pub fn under(prefix: &[Id], rel: &Rel) -> Rel {
    if prefix.is_empty() {
        rel.clone()
    } else {
        Rel::row(prefix).product(rel)
    }
}
