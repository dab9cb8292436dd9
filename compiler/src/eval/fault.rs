//! Whether a step is a fault, as `model/ranges.rs` defines it.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::atoms::Id;
use super::env::{At, Env};
use super::facts::Rules;
use super::logic::if_known;
use super::path::Path;
use super::ways::{Content, Way, Write};
use super::{Eval, Evaluator, Fault};
use crate::model::Stored;

impl<'m> Evaluator<'m> {
    /// The first write of `plan` that is out of range, unless the step is ruled out apart from that.
    pub(super) fn fault(&self, plan: &Way<'m>, path: &Path) -> Eval<Option<Fault>> {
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
    pub(super) fn stray(
        &self,
        Write { place, content }: &Write<'m>,
        path: &Path,
    ) -> Eval<Option<Fault>> {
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
