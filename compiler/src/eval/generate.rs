//! Proposing states. What a plan assigns is computed, and the rest is tried value by value.
//!
//! Every valid state is proposed, and some invalid ones: the caller checks each.

use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::atoms::Id;
use super::domain::{Choices, allows, under};
use super::env::{At, Env};
use super::facts::Closed;
use super::logic::if_known;
use super::path::{Move, Path, Snapshot};
use super::place::{Place, Target};
use super::region::Region;
use super::rel::Rel;
use super::ways::{Aim, Content, Write};
use super::{Eval, Evaluator, Limit, Stop};
use crate::Span;
use crate::model::{SigId, SigKind, Stored};

pub struct Job<'a, 'm> {
    pub span: Span,
    /// The state before and the move from it; `None` for a first state.
    pub step: Option<(&'a Rc<Snapshot>, &'a Move)>,
    pub writes: &'a [Write<'m>],
    /// A partial state that makes one of these false is given up.
    pub formulas: &'a [Closed<'m>],
    /// A path in whose last state the declarations are read, if not in the proposed one.
    pub declared_in: Option<&'a Path>,
    /// The variable to choose first, where all wait for each other.
    pub leads: Option<Stored>,
}

/// Gets a path that ends in the proposed state.
type Proposals<'a> = dyn FnMut(&Path) -> Eval<ControlFlow<()>> + 'a;

/// What a plan says about one name, as far as it can be evaluated.
#[derive(Default)]
struct Assigned {
    /// The cells and rows whose content is given.
    settled: FxHashSet<Vec<Id>>,
    /// The rows that they hold, end to end.
    rows: Vec<Id>,
    /// The places that are written with no given content.
    loose: Vec<Place>,
    limits: Vec<(Place, Region)>,
    /// An assignment reads a value that is still missing.
    waits: bool,
}

impl Assigned {
    fn settle(&mut self, cell: Vec<Id>, value: &Rel) {
        self.rows.extend(under(&cell, value).cells());
        self.settled.insert(cell);
    }

    fn is_settled(&self, row: &[Id]) -> bool {
        (0..=row.len()).any(|length| self.settled.contains(&row[..length]))
    }
}

impl<'m> Evaluator<'m> {
    fn job_path(&self, job: &Job, values: Vec<Option<Rel>>) -> Path {
        match job.step {
            Some((from, step)) => self.step_path(from, step, self.snapshot(values, Some(from))),
            None => self.finite_path(vec![self.snapshot(values, None)], Vec::new()),
        }
    }

    /// Gives the `pending` names each combination of values that the job leaves them.
    pub(super) fn complete(
        &self,
        job: &Job<'_, 'm>,
        mut values: Vec<Option<Rel>>,
        pending: &[Stored],
        visit: &mut Proposals,
    ) -> Eval<ControlFlow<()>> {
        self.tick(1)?;
        let path = self.job_path(job, values.clone());
        if pending.is_empty() {
            return visit(&path);
        }
        let mut best: Option<((bool, bool, f64), Stored, Choices)> = None;
        let mut doubt = Stop::Unchecked(job.span, Limit::Steps);
        let mut rest = Vec::new();
        for &stored in pending {
            match self.options(job, stored, &path) {
                Ok((choices, false)) if choices.count() == 1.0 => {
                    values[self.slot(stored)] = choices.relations(self.arity(stored)).next();
                    continue;
                }
                Ok((choices, waits)) => {
                    let rank = (waits, waits && job.leads != Some(stored), choices.count());
                    if best.as_ref().is_none_or(|(least, ..)| rank < *least) {
                        best = Some((rank, stored, choices));
                    }
                }
                Err(Stop::Open) => {}
                Err(stop @ Stop::Unchecked(..)) => doubt = stop,
                Err(stop) => return Err(stop),
            }
            rest.push(stored);
        }
        if rest.len() < pending.len() {
            return super::with_stack(|| self.complete(job, values, &rest, visit));
        }
        let (_, stored, choices) = best.ok_or(doubt)?;
        rest.retain(|&other| other != stored);
        for value in choices.relations(self.arity(stored)) {
            self.tick(1)?;
            values[self.slot(stored)] = Some(value);
            if (rest.is_empty()
                || self.is_viable(job, stored, &self.job_path(job, values.clone()))?)
                && super::with_stack(|| self.complete(job, values.clone(), &rest, visit))?
                    .is_break()
            {
                return Ok(Break(()));
            }
        }
        Ok(Continue(()))
    }

    fn is_viable(&self, job: &Job<'_, 'm>, chosen: Stored, path: &Path) -> Eval<bool> {
        let at = At {
            path,
            time: path.states.len() - 1,
            env: &Env::default(),
        };
        // A step that breaks a declaration may still be a fault.
        if !path.in_transition && if_known(self.breach_of(chosen, at))?.flatten().is_some() {
            return Ok(false);
        }
        match self.none_broken(job.formulas, path, 0) {
            Err(Stop::Endless(_) | Stop::Unchecked(..)) => Ok(true),
            result => result,
        }
    }

    fn assigned(&self, job: &Job<'_, 'm>, stored: Stored, path: &Path) -> Eval<Assigned> {
        let mut assigned = Assigned::default();
        let own = job
            .writes
            .iter()
            .filter(|write| write.place.variable == stored);
        let is_assigned = |write: &Write| matches!(write.content, Content::Assigned(..));
        // What only stands on the right of an assignment stays as declared, where that could be a fault.
        let takes_any_value =
            job.declared_in.is_none() && !(path.in_transition && own.clone().any(is_assigned));
        for Write { place, content } in own {
            let cell = place.prefixes().exactly_one().ok();
            let at = |env| At { path, time: 0, env };
            match (content, cell, &place.elements) {
                (Content::Assigned(expr, env, _) | Content::Equal(expr, env), Some(cell), _)
                    if takes_any_value || matches!(content, Content::Assigned(..)) =>
                {
                    match if_known(self.value(expr, at(env)))? {
                        Some(value) => assigned.settle(cell, &value),
                        // What is assigned may be out of range, so its source is chosen first.
                        None => {
                            assigned.waits |=
                                !path.in_transition || matches!(content, Content::Assigned(..))
                        }
                    }
                }
                (
                    Content::Assigned(expr, env, _)
                    | Content::Equal(expr, env)
                    | Content::Within(expr, env),
                    ..,
                ) => {
                    assigned.limits.extend(
                        if_known(self.region(expr, at(env)))?.map(|limit| (place.clone(), limit)),
                    );
                }
                (Content::Given(value), Some(cell), _) => assigned.settle(cell, value),
                (Content::Full(_), Some(cell), Some(elements)) => {
                    let rows = under(&cell, elements);
                    assigned.rows.extend(rows.cells());
                    assigned.settled.extend(rows.rows().map(<[Id]>::to_vec));
                }
                (Content::Empty, _, Some(elements)) => {
                    let rows = place.prefixes().cartesian_product(elements.rows());
                    assigned
                        .settled
                        .extend(rows.map(|(cell, element)| [&cell, element].concat()));
                }
                (Content::Empty, _, None) => assigned.settled.extend(place.prefixes()),
                _ => {}
            }
            assigned.loose.push(place.clone());
        }
        if !path.in_transition {
            assigned.loose = vec![Place::whole(stored)];
        }
        let mut loose = std::mem::take(&mut assigned.loose);
        loose.retain(|place| {
            !place.prefixes().all(|cell| match &place.elements {
                Some(elements) => under(&cell, elements)
                    .rows()
                    .all(|row| assigned.is_settled(row)),
                None => assigned.is_settled(&cell),
            })
        });
        Ok(Assigned { loose, ..assigned })
    }

    /// The values to try for `stored`, and whether an assignment might yet narrow them.
    fn options(&self, job: &Job<'_, 'm>, stored: Stored, path: &Path) -> Eval<(Choices, bool)> {
        let assigned = self.assigned(job, stored, path)?;
        let is_loose = |row: &[Id]| assigned.loose.iter().any(|place| place.covers(row));
        let old = if path.in_transition {
            path.states[0].values[self.slot(stored)].clone()
        } else {
            None
        };
        let mut kept = old.unwrap_or(Rel::Empty);
        if !assigned.settled.is_empty() || !assigned.loose.is_empty() {
            kept = kept.filter(|row| !assigned.is_settled(row) && !is_loose(row));
        }
        let fixed = kept.union(&Rel::new(self.arity(stored), assigned.rows.clone()));
        let mut choices = Choices::default();
        choices.fixed = fixed.cells().to_vec();
        if assigned.loose.is_empty() {
            return Ok((choices, false));
        }
        let enter = |prefix: &[Id]| {
            !assigned.is_settled(prefix)
                && assigned.loose.iter().any(|place| place.overlaps(prefix))
        };
        let is_allowed = |row: &[Id]| {
            let obeys = |(place, limit): &(Place, Region)| {
                !place.covers(row) || limit.contains(&self.atoms, &row[place.indices.len()..])
            };
            is_loose(row) && !assigned.is_settled(row) && assigned.limits.iter().all(obeys)
        };
        let span = self.model.span(stored);
        self.declared(
            stored,
            At {
                path: job.declared_in.unwrap_or(path),
                time: path.states.len() - 1,
                env: &Env::default(),
            },
            &mut |owner, domain| {
                self.slots(domain, owner, span, &enter, &mut |prefix, slot| {
                    let limit = assigned.limits.iter().find(|(place, _)| {
                        place.indices.len() == prefix.len() && place.overlaps(prefix)
                    });
                    let rows = match limit {
                        Some((_, limit)) => self.list(
                            &Region::Intersection(Box::new([limit.clone(), slot.rows.clone()])),
                            span,
                        )?,
                        None => self.list(&slot.rows, span)?,
                    };
                    self.tick(rows.len() as u64 / 4)?;
                    choices.offer(
                        under(prefix, &rows).filter(is_allowed),
                        slot.mult,
                        fixed.starting_with(prefix).len(),
                    );
                    Ok(())
                })
            },
        )?;
        Ok((choices, assigned.waits))
    }

    /// Visits every first state. Of those that differ only in which atoms the unchanging signatures
    /// get, it visits one.
    pub(super) fn each_first_state(
        &self,
        visit: &mut dyn FnMut(&Rc<Snapshot>) -> Eval<ControlFlow<()>>,
    ) -> Eval<ControlFlow<()>> {
        let starts = self
            .starts()
            .into_iter()
            .map(|start| (start, Env::default()))
            .collect_vec();
        let mut fixed_sigs = self
            .roots()
            .filter(|&sig| !self.model[sig].is_var)
            .collect_vec();
        let mut next = 0;
        while let Some(&parent) = fixed_sigs.get(next) {
            fixed_sigs.extend(
                self.children[parent.index()]
                    .iter()
                    .filter(|&&child| !self.model[child].is_var),
            );
            next += 1;
        }
        let pending = self
            .stored_names()
            .filter(|stored| !matches!(stored, Stored::Sig(sig) if fixed_sigs.contains(sig)));
        let pending = pending.collect_vec();
        let blank = Job {
            span: self.command.span,
            step: None,
            writes: &[],
            formulas: &[],
            declared_in: None,
            leads: None,
        };
        self.deal_atoms(&fixed_sigs, &mut self.no_values(), &mut |values| {
            let path = self.job_path(&blank, values.to_vec());
            let at = At {
                path: &path,
                time: 0,
                env: &Env::default(),
            };
            for &sig in &fixed_sigs {
                if if_known(self.breach_of(Stored::Sig(sig), at))?
                    .flatten()
                    .is_some()
                {
                    return Ok(Continue(()));
                }
            }
            let rules = self.rules(&path.states[0])?;
            let formulas = [&rules.first_state[..], &rules.every_state, &starts].concat();
            let aim = Aim::Plan(Target::First);
            let plans = self.ways_of_all(&formulas, aim, |(expr, env)| {
                self.ways(expr, aim, at.with(env))
            })?;
            let mut seen = FxHashSet::default();
            for plan in &plans {
                let flow = self.complete(
                    &Job {
                        writes: &plan.writes,
                        formulas: &formulas,
                        ..blank
                    },
                    values.to_vec(),
                    &pending,
                    &mut |path| {
                        let is_new = plans.len() == 1 || seen.insert(path.states[0].values.clone());
                        if is_new
                            && self.breach(path, 0)?.is_none()
                            && self.none_broken(&starts, path, 0)?
                            && self.obeys_facts(path)?
                        {
                            return visit(&path.states[0]);
                        }
                        Ok(Continue(()))
                    },
                )?;
                if flow.is_break() {
                    return Ok(flow);
                }
            }
            Ok(Continue(()))
        })
    }

    /// Gives each of `sigs`, parents first, each number of the atoms that its elder siblings left.
    fn deal_atoms(
        &self,
        sigs: &[SigId],
        values: &mut [Option<Rel>],
        visit: &mut Dealt,
    ) -> Eval<ControlFlow<()>> {
        let Some((&sig, rest)) = sigs.split_first() else {
            return visit(values);
        };
        let atoms = |sig: SigId| {
            values[self.slot(Stored::Sig(sig))]
                .clone()
                .unwrap_or(Rel::Empty)
        };
        let left = match self.model[sig].kind {
            SigKind::Extends(parent) => self.children[parent.index()]
                .iter()
                .fold(atoms(parent), |left, &child| left.difference(&atoms(child))),
            _ => self.supply(sig),
        };
        let sizes = match self.world.scope.sigs.get(&sig) {
            Some(scope) => {
                (if scope.exact { scope.size as usize } else { 0 })
                    ..=left.len().min(scope.size as usize)
            }
            None => left.len()..=left.len(),
        };
        let slot = self.slot(Stored::Sig(sig));
        for size in sizes.filter(|&size| allows(self.model[sig].mult, size)) {
            self.tick(1)?;
            values[slot] = Some(Rel::set(left.cells()[..size].iter().copied()));
            if super::with_stack(|| self.deal_atoms(rest, values, visit))?.is_break() {
                return Ok(Break(()));
            }
        }
        values[slot] = None;
        Ok(Continue(()))
    }
}

type Dealt<'a> = dyn FnMut(&[Option<Rel>]) -> Eval<ControlFlow<()>> + 'a;
