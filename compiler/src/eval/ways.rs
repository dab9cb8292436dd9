//! The ways in which a transition's body can hold: one for each choice of branches.
//!
//! One walk serves two ends. Given both states, it finds which changes each way writes. Given only
//! the first, it finds what each way writes and assigns, from which next states are proposed.

use itertools::Itertools;

use super::env::{At, Env};
use super::facts::Closed;
use super::formula::order_relations;
use super::logic::if_known;
use super::place::{Place, Target};
use super::rel::Rel;
use super::{Eval, Evaluator, Stop};
use crate::Span;
use crate::model::{Expr, ExprKind, Quantifier, Stored};

/// Past this many plans, further branches are merged into one that assigns nothing.
const MAX_PLANS: usize = 4096;

/// What a formula says about the new content of a place.
#[derive(Clone)]
pub enum Content<'m> {
    Any,
    Assigned(&'m Expr, Env<'m>, Span),
    /// It stands on the right of an assignment to another place.
    Equal(&'m Expr, Env<'m>),
    Within(&'m Expr, Env<'m>),
    Given(Rel),
    /// Every element is there.
    Full(Span),
    Empty,
}

#[derive(Clone)]
pub struct Write<'m> {
    pub place: Place,
    pub content: Content<'m>,
}

#[derive(Clone, Default)]
pub struct Way<'m> {
    /// Filled for [`Aim::Plan`].
    pub writes: Vec<Write<'m>>,
    /// Filled for a plan of a step: formulas about the next state, each with the truth that it needs.
    pub tests: Vec<(Closed<'m>, bool)>,
    /// Filled for [`Aim::Check`]: the numbers of the changed rows that are written.
    pub covered: Vec<usize>,
}

/// The rows of a variable that differ between two states, numbered from `first`.
pub struct Change {
    pub variable: Stored,
    pub rows: Rel,
    pub first: usize,
}

#[derive(Clone, Copy)]
pub enum Aim<'a> {
    /// Exactly the ways that hold.
    Check(&'a [Change]),
    /// Every way that may hold.
    Plan(Target),
}

impl<'m> Aim<'_> {
    fn way(self, writes: impl IntoIterator<Item = Write<'m>>) -> Way<'m> {
        let Aim::Check(changes) = self else {
            return Way {
                writes: writes.into_iter().collect(),
                ..Way::default()
            };
        };
        let mut covered = Vec::new();
        for Write { place, .. } in writes {
            for change in changes
                .iter()
                .filter(|change| change.variable == place.variable)
            {
                let start = match place.indices.first() {
                    Some(index @ Rel::One(_)) => index.cells(),
                    _ => &[],
                };
                let range = change.rows.starting_with(start);
                let rows = change
                    .rows
                    .rows()
                    .enumerate()
                    .skip(range.start)
                    .take(range.len());
                covered.extend(
                    rows.filter(|(_, row)| place.covers(row))
                        .map(|(number, _)| change.first + number),
                );
            }
        }
        Way {
            covered,
            ..Way::default()
        }
    }

    fn testing(
        self,
        mut ways: Vec<Way<'m>>,
        expr: &'m Expr,
        truth: bool,
        at: At<'_, 'm>,
    ) -> Vec<Way<'m>> {
        if matches!(self, Aim::Plan(Target::Next)) && at.path.in_transition {
            for way in &mut ways {
                way.tests.push(((expr, at.env.clone()), truth));
            }
        }
        ways
    }

    /// Drops the ways that can add nothing.
    fn simplify(self, mut ways: Vec<Way<'m>>) -> Vec<Way<'m>> {
        if ways.len() < 2 {
            return ways;
        }
        let mut kept: Vec<Way> = Vec::new();
        match self {
            Aim::Plan(_) => {
                let idle = ways.extract_if(.., |way| way.writes.is_empty());
                kept.extend(idle.reduce(|_, _| Way::default()));
                kept.extend(ways);
            }
            Aim::Check(_) => {
                for way in &mut ways {
                    way.covered.sort_unstable();
                    way.covered.dedup();
                }
                for way in ways
                    .into_iter()
                    .sorted_by_key(|way| std::cmp::Reverse(way.covered.len()))
                {
                    if !kept.iter().any(|wider| {
                        way.covered
                            .iter()
                            .all(|row| wider.covered.binary_search(row).is_ok())
                    }) {
                        kept.push(way);
                    }
                }
            }
        }
        kept
    }
}

pub fn unassigned<'m>(places: impl IntoIterator<Item = Place>) -> impl Iterator<Item = Write<'m>> {
    places.into_iter().map(|place| Write {
        place,
        content: Content::Any,
    })
}

impl<'m> Evaluator<'m> {
    pub(super) fn ways(&self, expr: &'m Expr, aim: Aim, at: At<'_, 'm>) -> Eval<Vec<Way<'m>>> {
        let is_first = matches!(aim, Aim::Plan(Target::First));
        if is_first || !self.looks_at_next(expr, at.env) {
            match self.outcome(expr, aim, at)? {
                Some(false) => return Ok(Vec::new()),
                None if is_first => {}
                _ => return Ok(vec![Way::default()]),
            }
        }
        let ways = |expr, at: At<'_, 'm>| super::with_stack(|| self.ways(expr, aim, at));
        let branches = |condition, then, otherwise: Option<&'m Expr>| {
            let otherwise =
                || otherwise.map_or(Ok(vec![Way::default()]), |otherwise| ways(otherwise, at));
            match self.outcome(condition, aim, at)? {
                Some(true) => ways(then, at),
                Some(false) => otherwise(),
                None => {
                    let then = aim.testing(ways(then, at)?, condition, true, at);
                    let otherwise = aim.testing(otherwise()?, condition, false, at);
                    Ok(aim.simplify([then, otherwise].concat()))
                }
            }
        };
        match &*expr.kind {
            ExprKind::And(parts) => self.ways_of_all(parts, aim, |part| ways(part, at)),
            ExprKind::Or(parts) => Ok(aim.simplify(
                parts
                    .iter()
                    .map(|part| ways(part, at))
                    .flatten_ok()
                    .collect::<Eval<_>>()?,
            )),
            ExprKind::Implies(condition, then) => branches(condition, then, None),
            ExprKind::IfElse(condition, then, otherwise) => {
                branches(condition, then, Some(otherwise))
            }
            ExprKind::Quantified(
                quantifier @ (Quantifier::All | Quantifier::Some),
                decls,
                body,
            ) => {
                let mut bindings = Vec::new();
                let listed = self.for_each(decls, None, at, |at| {
                    bindings.push(at.env.clone());
                    Ok(())
                });
                if listed.is_err_and(|stop| stop.is_doubt()) {
                    return self.leaf(expr, aim, at);
                }
                listed?;
                let mut places = Vec::new();
                for bound in decls.iter().flat_map(|decl| decl.bound.shape.exprs()) {
                    self.primed_places(bound, at, &mut places)?;
                }
                let found = if *quantifier == Quantifier::All {
                    self.ways_of_all(&bindings, aim, |env| ways(body, at.with(env)))?
                } else {
                    aim.simplify(
                        bindings
                            .iter()
                            .map(|env| ways(body, at.with(env)))
                            .flatten_ok()
                            .collect::<Eval<_>>()?,
                    )
                };
                self.both(found, vec![aim.way(unassigned(places))], aim)
            }
            ExprKind::TotalOrder {
                elements,
                first,
                next,
            } if is_first => match if_known(self.orders(elements, [first, next], at))? {
                Some(ways) => Ok(ways),
                None => self.leaf(expr, aim, at),
            },
            ExprKind::Step(..) if !at.path.in_transition => self.leaf(expr, aim, at),
            ExprKind::Call(function, _)
                if is_first && self.function_summary(*function).recursive =>
            {
                self.leaf(expr, aim, at)
            }
            _ => match self.expand(expr, at.env) {
                Some((inner, env)) => self.nested(expr.span, || ways(inner, at.with(&env))),
                None => self.leaf(expr, aim, at),
            },
        }
    }

    /// A plan for each way of putting `elements` in order.
    fn orders(
        &self,
        elements: &'m Expr,
        relations: [&'m Expr; 2],
        at: At<'_, 'm>,
    ) -> Eval<Vec<Way<'m>>> {
        let place = |expr| {
            self.place(expr, Target::First, at)?
                .filter(|place| place.is_exact)
                .ok_or(Stop::Open)
        };
        let places = [place(relations[0])?, place(relations[1])?];
        let plan = |order: Vec<_>| {
            self.tick(16)?;
            let writes = places.iter().cloned().zip(order_relations(&order));
            Ok(
                Aim::Plan(Target::First).way(writes.map(|(place, value)| Write {
                    place,
                    content: Content::Given(value),
                })),
            )
        };
        let set = self.value(elements, at)?;
        match self.declared_order(elements, at)? {
            Some(order) => Ok(vec![plan(order)?]),
            None => set
                .cells()
                .iter()
                .copied()
                .permutations(set.len())
                .map(plan)
                .collect(),
        }
    }

    /// The truth of `expr`; `None` if a plan cannot tell yet.
    fn outcome(&self, expr: &'m Expr, aim: Aim, at: At<'_, 'm>) -> Eval<Option<bool>> {
        match (self.holds(expr, at), aim) {
            (Err(Stop::Endless(_)), Aim::Plan(Target::First)) => Ok(None),
            (truth, Aim::Plan(_)) => if_known(truth),
            (truth, Aim::Check(_)) => truth.map(Some),
        }
    }

    pub(super) fn ways_of_all<T>(
        &self,
        parts: impl IntoIterator<Item = T>,
        aim: Aim,
        mut ways: impl FnMut(T) -> Eval<Vec<Way<'m>>>,
    ) -> Eval<Vec<Way<'m>>> {
        let mut all = vec![Way::default()];
        for part in parts {
            all = self.both(all, ways(part)?, aim)?;
            if all.is_empty() {
                break;
            }
        }
        Ok(all)
    }

    fn both(
        &self,
        mut left: Vec<Way<'m>>,
        mut right: Vec<Way<'m>>,
        aim: Aim,
    ) -> Eval<Vec<Way<'m>>> {
        if matches!(aim, Aim::Plan(_))
            && left.len() > 1
            && left.len() * right.len() > MAX_PLANS
            && right.len() > 1
        {
            right = vec![
                aim.way(unassigned(
                    right
                        .into_iter()
                        .flat_map(|way| way.writes)
                        .map(|write| write.place),
                )),
            ];
        }
        self.tick((left.len() * right.len()) as u64)?;
        let add = |way: &mut Way<'m>, more: &Way<'m>| {
            way.writes.extend_from_slice(&more.writes);
            way.tests.extend_from_slice(&more.tests);
            way.covered.extend_from_slice(&more.covered);
        };
        if let [only] = &right[..] {
            left.iter_mut().for_each(|way| add(way, only));
            return Ok(left);
        }
        let pairs = left
            .into_iter()
            .cartesian_product(&right)
            .map(|(mut way, more)| {
                add(&mut way, more);
                way
            });
        Ok(aim.simplify(pairs.collect()))
    }

    /// A formula with no branches to choose among.
    fn leaf(&self, expr: &'m Expr, aim: Aim, at: At<'_, 'm>) -> Eval<Vec<Way<'m>>> {
        if self.outcome(expr, aim, at)? == Some(false) {
            return Ok(Vec::new());
        }
        let mut places = Vec::new();
        self.primed_places(expr, at, &mut places)?;
        let mut writes = unassigned(places).collect_vec();
        if let Aim::Plan(target) = aim {
            self.assignments(expr, target, at, &mut writes)?;
        }
        Ok(aim.testing(vec![aim.way(writes)], expr, true, at))
    }

    /// Adds what `expr` says outright about the content of a place.
    fn assignments(
        &self,
        expr: &'m Expr,
        target: Target,
        at: At<'_, 'm>,
        writes: &mut Vec<Write<'m>>,
    ) -> Eval<()> {
        let place = |expr| Ok(self.place(expr, target, at)?.filter(|place| place.is_exact));
        let mut add = |place: Option<Place>, content| {
            writes.extend(place.map(|place| Write { place, content }))
        };
        match &*expr.kind {
            ExprKind::Equal(left, right) => {
                let assigned = |value| Content::Assigned(value, at.env.clone(), expr.span);
                match (place(left)?, place(right)?) {
                    (None, own) => add(own, assigned(left)),
                    (own, other) => {
                        add(own, assigned(right));
                        add(other, Content::Equal(left, at.env.clone()));
                    }
                }
            }
            ExprKind::In(left, right) => {
                add(place(left)?, Content::Within(right, at.env.clone()));
                add(
                    self.element_place(left, right, target, at)?,
                    Content::Full(expr.span),
                );
            }
            ExprKind::Size(Quantifier::No, inner) => add(place(inner)?, Content::Empty),
            ExprKind::Not(inner) => {
                if let ExprKind::In(left, right) = &*inner.kind {
                    let single = |place: &Place| {
                        place
                            .elements
                            .as_ref()
                            .is_some_and(|elements| elements.len() == 1)
                    };
                    add(
                        self.element_place(left, right, target, at)?.filter(single),
                        Content::Empty,
                    );
                }
            }
            _ => {}
        }
        Ok(())
    }
}
