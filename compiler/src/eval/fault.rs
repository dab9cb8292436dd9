//! Whether a step is a fault, as `model/ranges.rs` defines it.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{Break, Continue};

use itertools::Itertools;

use super::atoms::Id;
use super::domain::under;
use super::env::{At, Env};
use super::facts::Rules;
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
        for order in [&plan.writes]
            .into_iter()
            .chain(&spread)
            .flat_map(|writes| self.orders_of_assignment(writes))
        {
            held_back.extend(self.held_back(&order, start)?.map(|writes| (writes, order)));
        }
        let plain = (breaks_declarations || !sources.is_empty()).then_some(&plan.writes);
        let mut found = None;
        let mut seek = |job: &Job<'_, 'm>, repeated: &[Write<'m>]| {
            self.complete(
                job,
                start.states[1].values.clone(),
                &self.variables,
                &mut |path| {
                    found = self.fault(plan, &self.reassigned(repeated, path)?)?;
                    Ok(if found.is_some() {
                        Break(())
                    } else {
                        Continue(())
                    })
                },
            )
        };
        let jobs = plain
            .into_iter()
            .chain(&spread)
            .map(|writes| (Job { writes, ..*job }, &[][..]));
        let held_back = held_back.iter().map(|(writes, order)| {
            (
                Job {
                    writes,
                    formulas: &[],
                    ..*job
                },
                &order[..],
            )
        });
        let leaders = self.possible_circle(&plan.writes).into_iter();
        let led = leaders.map(|first| {
            (
                Job {
                    leads: Some(first),
                    ..*job
                },
                &[][..],
            )
        });
        for (job, repeated) in jobs.chain(held_back).chain(led) {
            let flow = match sources[..] {
                [] => seek(&job, repeated)?,
                // A free choice is one that the declaration allows in some state.
                _ => {
                    let writes =
                        unassigned(sources.iter().copied().map(Place::whole)).collect_vec();
                    let any = Job {
                        writes: &writes,
                        formulas: &[],
                        ..job
                    };
                    self.complete(
                        &any,
                        start.states[1].values.clone(),
                        &self.variables,
                        &mut |some| {
                            seek(
                                &Job {
                                    declared_in: Some(some),
                                    ..job
                                },
                                repeated,
                            )
                        },
                    )?
                }
            };
            if flow.is_break() {
                break;
            }
        }
        Ok(found)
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

    /// The first write of `plan` that is out of range, unless the step is ruled out apart from that.
    fn fault(&self, plan: &Way<'m>, path: &Path) -> Eval<Option<Fault>> {
        let at = |env| At { path, time: 0, env };
        let mut faults = Vec::new();
        for write in &plan.writes {
            faults.extend(if_known(self.stray(write, path))?.flatten());
        }
        let is_fault = !faults.is_empty()
            && self.all(&plan.tests, |((test, env), truth)| {
                Ok(self.holds(test, at(env))? == *truth)
            })?
            && self.keeps_other_rules(&faults, &plan.writes, path)?
            && self.body_allows(&path.moves[0], path)?;
        Ok(faults.into_iter().next().filter(|_| is_fault))
    }

    /// What `write` puts out of range, if anything.
    fn stray(&self, Write { place, content }: &Write<'m>, path: &Path) -> Eval<Option<Fault>> {
        let (at, nothing) = (|time, env| At { path, time, env }, Env::default());
        let (value, span) = match (content, &place.elements) {
            (Content::Assigned(expr, env, span), _) => (self.value(expr, at(0, env))?, *span),
            (Content::Full(span), Some(elements)) => (elements.clone(), *span),
            _ => return Ok(None),
        };
        let strays = self.any(place.prefixes(), |cell| {
            self.any(value.rows(), |row| {
                self.strays(
                    place.variable,
                    &[&cell, row].concat(),
                    cell.len(),
                    at(1, &nothing),
                )
            })
        })?;
        Ok(strays.then(|| Fault {
            span,
            variable: place.variable,
            value: self.atoms.export(&value),
        }))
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

    /// Whether the step keeps the declarations and facts that speak of no variable in `faults`.
    fn keeps_other_rules(&self, faults: &[Fault], writes: &[Write<'m>], path: &Path) -> Eval<bool> {
        let model = self.model;
        let env = Env::default();
        let outside = Path {
            in_transition: false,
            ..self.finite_path(path.states.clone(), path.moves.clone())
        };
        let at = |time| At {
            path: &outside,
            time,
            env: &env,
        };
        let binds =
            |names: BTreeSet<Stored>| !faults.iter().any(|fault| names.contains(&fault.variable));
        for stored in self.stored_names() {
            let is_kept = match binds(model.names_in_declaration(stored)) {
                true => self.breach_of(stored, at(1))?.is_none(),
                false if !self.gains_only_declared(stored, writes, path)? => false,
                false if model.is_function(stored) => {
                    let value = self.read(stored, at(1))?;
                    value.rows().map(|row| &row[..row.len() - 1]).all_unique()
                }
                false => true,
            };
            if !is_kept {
                return Ok(false);
            }
        }
        let mut rules = Rules::default();
        for fact in &model.facts {
            if binds(model.names_in([&fact.body])) {
                self.sort_fact(&fact.body, false, at(0), &mut rules)?;
            }
        }
        Ok(self.none_broken(&rules.every_state, &outside, 1)?
            && self.none_broken(&rules.every_step, &outside, 0)?)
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

    /// Whether each row that `variable` gains is in its declaration, or was put there by `writes`.
    fn gains_only_declared(
        &self,
        variable: Stored,
        writes: &[Write<'m>],
        path: &Path,
    ) -> Eval<bool> {
        let (at, nothing) = (|time, env| At { path, time, env }, Env::default());
        let mut gained = self
            .read(variable, at(1, &nothing))?
            .difference(&self.read(variable, at(0, &nothing))?);
        for Write { place, content } in writes.iter().filter(|it| it.place.variable == variable) {
            if matches!(content, Content::Assigned(..) | Content::Full(_)) {
                gained = gained.filter(|row| !place.covers(row));
            }
        }
        self.declared(variable, at(1, &nothing), &mut |owner, domain| {
            let is_declared = |row: &[Id]| {
                row.strip_prefix(owner)
                    .is_some_and(|rest| domain.rows.contains(&self.atoms, rest))
            };
            gained = gained.filter(|row| !is_declared(row));
            Ok(())
        })?;
        Ok(gained.is_empty())
    }
}
