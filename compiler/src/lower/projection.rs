//! What tells one instance from another, for `--all`, `--count` and `distinct`.

use invar_ir::{Mentions, NodeId, Op};
use itertools::Itertools;

use super::lowerer::Lowerer;
use super::prime::BEYOND_A_STATE;
use super::value::Val;
use crate::diagnostic::Diagnostic;
use crate::model::{FieldId, SigId, SigKind, Stored};

impl Lowerer<'_> {
    /// The words that tell one instance from another, if every instance is wanted.
    pub fn projection(&mut self) -> Option<Vec<NodeId>> {
        let command = self.command;
        if command.distinct.is_empty() {
            let vars = self
                .storage
                .layouts
                .values()
                .flat_map(|layout| layout.vars.clone())
                .collect_vec();
            return self
                .options
                .enumerate
                .then(|| vars.into_iter().map(|var| self.g.var(var)).collect());
        }
        let mut words = Vec::new();
        for expr in &command.distinct {
            let value = self.eval(expr);
            self.identifying_words(&value, &mut words);
            if !matches!(value, Val::Formula(_) | Val::Number { .. }) {
                self.marks_of_atoms(&mut words);
            }
            if words
                .iter()
                .any(|&word| self.g.mentions(word, BEYOND_A_STATE | Mentions::LABEL))
            {
                self.report(Diagnostic::error(
                    expr.span,
                    "`distinct` takes values of one state",
                ));
            }
        }
        Some(
            words
                .into_iter()
                .filter(|&word| !self.g.is_literal(word))
                .unique()
                .collect(),
        )
    }

    /// Atoms differ by their signatures and by their places in an ordering, even where the same slot
    /// holds them in turn.
    fn marks_of_atoms(&mut self, words: &mut Vec<NodeId>) {
        let model = self.model;
        let children =
            SigId::all(model).filter(|&sig| matches!(model[sig].kind, SigKind::Extends(_)));
        let orders =
            FieldId::all(model).filter(|&field| model.sources[model[field].span.file].built_in);
        for stored in children.map(Stored::Sig).chain(orders.map(Stored::Field)) {
            let value = self.stored(stored);
            self.identifying_words(&value, words);
        }
    }

    /// Words that are equal in two states exactly when the value is.
    fn identifying_words(&mut self, value: &Val, words: &mut Vec<NodeId>) {
        let number = match value {
            Val::Formula(word) | Val::Set { bits: word, .. } => return words.push(*word),
            Val::Table(table)
                if self.is_whole(table)
                    && table
                        .arrays
                        .iter()
                        .all(|&array| matches!(self.g[array].op, Op::Var(_))) =>
            {
                return words.extend(&table.arrays);
            }
            Val::Record {
                present, fields, ..
            } => {
                words.push(*present);
                return fields.iter().for_each(|field| {
                    let field = self.guarded(*present, field);
                    self.identifying_words(&field, words);
                });
            }
            Val::Number { .. } => self.number(value),
            Val::Choice { .. } => {
                let domain = self.column_domain(value, 0);
                let position = self.position(value, &domain);
                super::numbers::Number {
                    present: position.inside,
                    value: position.index,
                }
            }
            _ => return words.extend(self.matrix(value).formulas()),
        };
        words.extend([number.present, self.or_zero(number)]);
    }
}
