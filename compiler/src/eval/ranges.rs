//! Whether a row is out of range, as `model/ranges.rs` defines it.

use super::atoms::Id;
use super::env::At;
use super::region::Region;
use super::rel::Rel;
use super::{Eval, Evaluator};
use crate::model::{Column, RecordId, Stored};

impl<'m> Evaluator<'m> {
    /// Whether a row of `variable`, whose first `keys` atoms name a cell, is out of range.
    pub(super) fn strays(
        &self,
        variable: Stored,
        row: &[Id],
        keys: usize,
        at: At<'_, 'm>,
    ) -> Eval<bool> {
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
            let (region, limits_numbers) = self.extent(column, at)?;
            if let (Column::Indices(_), Region::Interval(_, last)) = (column, &region)
                && number.is_some_and(|number| number > *last)
            {
                return Ok(true);
            }
            if !region.contains(&self.atoms, &[atom]) {
                return Ok(!is_key
                    && (number.is_some() && limits_numbers || self.has_stray_field(atom, at)?));
            }
        }
        Ok(false)
    }

    /// The atoms of a column, and whether a number that is not among them is out of range.
    pub(super) fn extent(&self, column: Column<'m>, at: At<'_, 'm>) -> Eval<(Region, bool)> {
        let (of, column, is_constant) = match column {
            Column::Indices(capacity) => {
                return Ok((Region::Interval(0, self.capacity(capacity, at)? - 1), true));
            }
            Column::Range(range) => return Ok((self.region(range, at)?, true)),
            Column::Atoms {
                of,
                at,
                is_constant,
            } => (of, usize::from(at), is_constant),
        };
        let region = self.region(of, at)?;
        if of.arity == 1 && !matches!(region, Region::Listed(_)) {
            return Ok((region, is_constant));
        }
        let atoms = Rel::set(self.list(&region, of.span)?.rows().map(|row| row[column]));
        let has_numbers = atoms
            .cells()
            .iter()
            .any(|&atom| self.atoms.as_number(atom).is_some());
        Ok((Region::Listed(atoms), is_constant && has_numbers))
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
