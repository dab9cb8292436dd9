//! Proposing steps that go out of range, which no declared value of a variable leads to.

use std::ops::ControlFlow::{self, Break, Continue};

use itertools::Itertools;

use super::domain::under;
use super::env::{At, Env};
use super::generate::Job;
use super::logic::if_known;
use super::path::Path;
use super::place::Place;
use super::rel::Rel;
use super::ways::{Content, Way, Write, unassigned};
use super::{Eval, Evaluator, Fault};
use crate::model::Stored;

impl<'m> Evaluator<'m> {
    /// A fault that `plan` can cause from the one complete state of `start`. `breaks_declarations`
    /// says whether `job`, which carries the plan out, proposes a state that is not as declared.
    pub(super) fn fault_in(
        &self,
        plan: &Way<'m>,
        job: &Job<'_, 'm>,
        start: &Path,
        breaks_declarations: bool,
    ) -> Eval<Option<Fault>> {
        let sources = self.sources_of_declarations(&plan.writes, start)?;
        // Free cells take only declared values, so a fault in several cells at once is sought apart.
        let spread = self.cell_by_cell(&plan.writes, start)?;
        let mut held_back = Vec::new();
        for writes in [&plan.writes].into_iter().chain(&spread) {
            for order in self.orders_of_assignment(writes) {
                held_back.extend(self.held_back(&order, start)?.map(|writes| (writes, order)));
            }
        }
        // Each job comes with the writes to repeat on what it proposes.
        let mut jobs: Vec<(Job, &[Write])> = Vec::new();
        let plain = (breaks_declarations || !sources.is_empty()).then_some(&plan.writes);
        for writes in plain.into_iter().chain(&spread) {
            jobs.push((Job { writes, ..*job }, &[]));
        }
        for (writes, order) in &held_back {
            let formulas = &[];
            jobs.push((
                Job {
                    writes,
                    formulas,
                    ..*job
                },
                order,
            ));
        }
        for leads in self.possible_circle(&plan.writes).into_iter().map(Some) {
            jobs.push((Job { leads, ..*job }, &[]));
        }
        let mut found = None;
        for (job, repeated) in &jobs {
            let flow = self.propose(job, &sources, start, &mut |path| {
                found = self.fault(plan, &self.reassigned(repeated, path)?)?;
                Ok(found.as_ref().map_or(Continue(()), |_| Break(())))
            })?;
            if flow.is_break() {
                break;
            }
        }
        Ok(found)
    }

    /// Visits what `job` proposes. A free choice is one that its declaration allows for some values
    /// of `sources`.
    fn propose(
        &self,
        job: &Job<'_, 'm>,
        sources: &[Stored],
        start: &Path,
        visit: &mut dyn FnMut(&Path) -> Eval<ControlFlow<()>>,
    ) -> Eval<ControlFlow<()>> {
        let unknown = || start.states[1].values.clone();
        if sources.is_empty() {
            return self.complete(job, unknown(), &self.variables, visit);
        }
        let free = unassigned(sources.iter().copied().map(Place::whole)).collect_vec();
        let (writes, formulas) = (&free[..], &[]);
        let any = Job {
            writes,
            formulas,
            ..*job
        };
        self.complete(&any, unknown(), &self.variables, &mut |some| {
            let declared_in = Some(some);
            let job = Job {
                declared_in,
                ..*job
            };
            self.complete(&job, unknown(), &self.variables, visit)
        })
    }

    fn reads_next(&self, write: &Write<'m>) -> bool {
        matches!(&write.content, Content::Assigned(expr, env, _) if self.looks_at_next(expr, env))
    }

    /// The variables that are assigned from the next state, if there are several.
    fn possible_circle(&self, writes: &[Write<'m>]) -> Vec<Stored> {
        let waiting = writes.iter().filter(|write| self.reads_next(write));
        let variables = waiting.map(|it| it.place.variable).unique().collect_vec();
        if variables.len() > 1 {
            variables
        } else {
            Vec::new()
        }
    }

    /// `writes`, and the same without those that read the next state and may follow from an earlier
    /// assignment of their place.
    fn orders_of_assignment(&self, writes: &[Write<'m>]) -> Vec<Vec<Write<'m>>> {
        let mut first: Vec<Write> = Vec::new();
        for write in writes {
            let is_rival =
                |it: &Write| matches!(it.content, Content::Assigned(..)) && it.place == write.place;
            if !self.reads_next(write) || !first.iter().any(is_rival) {
                first.push(write.clone());
            }
        }
        let is_shorter = first.len() < writes.len();
        [writes.to_vec()]
            .into_iter()
            .chain(is_shorter.then_some(first))
            .collect()
    }

    /// The same writes, where an assignment that reads the next state keeps the old value instead.
    /// `None` if there is no such assignment.
    fn held_back(&self, writes: &[Write<'m>], start: &Path) -> Eval<Option<Vec<Write<'m>>>> {
        let mut changed = None;
        for (index, Write { place, content }) in writes.iter().enumerate() {
            if let Content::Assigned(expr, env, _) = content
                && self.looks_at_next(expr, env)
                && let Ok(cell) = place.prefixes().exactly_one()
            {
                let old = self.read(
                    place.variable,
                    At {
                        path: start,
                        time: 0,
                        env,
                    },
                )?;
                changed.get_or_insert_with(|| writes.to_vec())[index].content =
                    Content::Given(old.after(&cell));
            }
        }
        Ok(changed)
    }

    /// The step after the assignments in `writes` are carried out again, until nothing changes or once
    /// for each of them.
    fn reassigned(&self, writes: &[Write<'m>], step: &Path) -> Eval<Path> {
        let (from, taken) = (&step.states[0], &step.moves[0]);
        let mut path = self.step_path(from, taken, step.states[1].clone());
        for _ in writes {
            let mut values = path.states[1].values.clone();
            for Write { place, content } in writes {
                if let Content::Assigned(expr, env, _) = content
                    && let Ok(cell) = place.prefixes().exactly_one()
                    && let Some(all) = &mut values[self.slot(place.variable)]
                {
                    let value = self.value(
                        expr,
                        At {
                            path: &path,
                            time: 0,
                            env,
                        },
                    )?;
                    *all = all
                        .filter(|row| !place.covers(row))
                        .union(&under(&cell, &value));
                }
            }
            if values == path.states[1].values {
                break;
            }
            path = self.step_path(from, taken, self.snapshot(values, Some(from)));
        }
        Ok(path)
    }

    /// The same writes, where each of several cells gets all of a content that may be out of range.
    /// `None` if there is no such content.
    fn cell_by_cell(&self, writes: &[Write<'m>], start: &Path) -> Eval<Option<Vec<Write<'m>>>> {
        let is_shared =
            |write: &Write| write.place.is_exact && write.place.prefixes().nth(1).is_some();
        if !writes.iter().any(is_shared) {
            return Ok(None);
        }
        let mut spread = Vec::new();
        for write in writes {
            if is_shared(write) && if_known(self.stray(write, start))? != Some(None) {
                spread.extend(write.place.prefixes().map(|cell| {
                    let mut own = write.clone();
                    own.place.indices = cell.into_iter().map(Rel::One).collect();
                    own
                }));
            } else {
                spread.push(write.clone());
            }
        }
        Ok((spread.len() > writes.len()).then_some(spread))
    }

    /// The variables that the declarations of the written ones speak of, if `writes` may take one of
    /// them out of range.
    fn sources_of_declarations(&self, writes: &[Write<'m>], start: &Path) -> Eval<Vec<Stored>> {
        let (model, env) = (self.model, Env::default());
        let others = |own| {
            model
                .names_in_declaration(own)
                .into_iter()
                .filter(move |&it| it != own)
        };
        let sources = writes
            .iter()
            .map(|it| it.place.variable)
            .unique()
            .flat_map(others);
        let sources = sources
            .filter(|&it| model.is_variable(it))
            .unique()
            .collect_vec();
        let set = writes.iter().filter(|write| {
            sources.contains(&write.place.variable)
                && matches!(write.content, Content::Assigned(..) | Content::Full(_))
        });
        let at = At {
            path: start,
            time: 0,
            env: &env,
        };
        let may_stray = self.any(
            set.flat_map(|it| model.columns(it.place.variable)),
            |column| Ok(if_known(self.extent(column, at))?.is_none_or(|it| it.1)),
        )?;
        Ok(if may_stray { sources } else { Vec::new() })
    }
}
