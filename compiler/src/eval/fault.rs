//! Whether a step goes out of range, as [`crate::model::Column`]'s module defines it.

use std::collections::BTreeSet;

use super::atoms::Id;
use super::env::{At, Env};
use super::facts::Rules;
use super::logic::if_known;
use super::path::Path;
use super::region::Region;
use super::rel::Rel;
use super::ways::{Content, Way, Write};
use super::{Eval, Evaluator, Fault};
use crate::model::{Column, RecordId, Stored};

impl<'m> Evaluator<'m> {
    /// The first write of `plan` that is out of range, unless the step is ruled out apart from that.
    pub(super) fn fault(&self, plan: &Way<'m>, path: &Path) -> Eval<Option<Fault>> {
        if !path.in_transition {
            return Ok(None);
        }
        let at = |time, env| At { path, time, env };
        let nothing = Env::default();
        let mut faults = Vec::new();
        for Write { place, content } in &plan.writes {
            let (value, span) = match (content, &place.elements) {
                (Content::Assigned(expr, env, span), _) => {
                    (if_known(self.value(expr, at(0, env)))?, span)
                }
                (Content::Full(span), elements) => (elements.clone(), span),
                _ => continue,
            };
            let Some(value) = value else { continue };
            let is_within = self.all(place.prefixes(), |cell| {
                self.all(value.rows(), |row| {
                    let row = [&cell, row].concat();
                    Ok(!self.strays(place.variable, &row, cell.len(), at(1, &nothing))?)
                })
            })?;
            faults.extend((!is_within).then(|| Fault {
                span: *span,
                variable: place.variable,
                value: self.atoms.export(&value),
            }));
        }
        let is_fault = !faults.is_empty()
            && self.all(&plan.tests, |((test, env), truth)| {
                Ok(self.holds(test, at(0, env))? == *truth)
            })?
            && self.keeps_other_rules(&faults, path)?;
        Ok(faults.into_iter().next().filter(|_| is_fault))
    }

    /// Whether the step keeps the declarations and facts that speak of no variable in `faults`.
    fn keeps_other_rules(&self, faults: &[Fault], path: &Path) -> Eval<bool> {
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
            if binds(model.names_in_declaration(stored)) && self.breach_of(stored, at(1))?.is_some()
            {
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

    /// Whether a row of `variable`, whose first `keys` atoms name a cell, is out of range.
    fn strays(&self, variable: Stored, row: &[Id], keys: usize, at: At<'_, 'm>) -> Eval<bool> {
        let columns = self.model.columns(variable);
        let Stored::Field(id) = variable else {
            return self.leaves(&columns, row, keys, at);
        };
        let field = &self.model[id];
        let env = self.bind(at.env, field.this, Rel::One(row[0]));
        Ok(self.read(Stored::Sig(field.sig), at)?.contains(&row[..1])
            && self.leaves(&columns, &row[1..], keys.saturating_sub(1), at.with(&env))?)
    }

    fn leaves(
        &self,
        columns: &[Column<'m>],
        row: &[Id],
        keys: usize,
        at: At<'_, 'm>,
    ) -> Eval<bool> {
        for (index, (&column, &atom)) in columns.iter().zip(row).enumerate() {
            let (number, is_key) = (self.atoms.as_number(atom), index < keys);
            let (region, limits_numbers) = match column {
                Column::Indices(capacity) => {
                    let capacity = self.capacity(capacity, at)?;
                    if number.is_some_and(|number| number >= capacity) {
                        return Ok(true);
                    }
                    (Region::Interval(0, capacity - 1), true)
                }
                Column::Range(range) => (self.region(range, at)?, true),
                Column::Atoms {
                    of,
                    at: column,
                    is_constant,
                } => match self.region(of, at)? {
                    wide if of.arity == 1 && !matches!(wide, Region::Listed(_)) => {
                        (wide, is_constant)
                    }
                    region => {
                        let rows = self.list(&region, of.span)?;
                        let atoms = || rows.rows().map(|row| row[usize::from(column)]);
                        let has_numbers = atoms().any(|atom| self.atoms.as_number(atom).is_some());
                        (
                            Region::Listed(Rel::set(atoms())),
                            is_constant && has_numbers,
                        )
                    }
                },
            };
            if !region.contains(&self.atoms, &[atom]) {
                return Ok(!is_key
                    && (number.is_some() && limits_numbers || self.has_stray_field(atom, at)?));
            }
        }
        Ok(false)
    }

    fn has_stray_field(&self, atom: Id, at: At<'_, 'm>) -> Eval<bool> {
        for record in RecordId::all(self.model) {
            let values = self.atoms.fields(atom, record).unwrap_or_default();
            for (field, value) in self.model[record].fields.iter().zip(&*values) {
                let columns = self.model.columns_of_shape(&field.bound.shape);
                if !self.all(value.rows(), |row| Ok(!self.leaves(&columns, row, 0, at)?))? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
