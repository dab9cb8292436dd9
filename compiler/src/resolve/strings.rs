//! The string literals that each command can reach, which are its atoms of `String`.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Resolver;
use super::uses::Follow;
use crate::model::{Counting, Expr, ExprKind, GlobalKind};

impl Resolver<'_> {
    fn strings_in<'m>(&'m self, roots: impl IntoIterator<Item = &'m Expr>) -> BTreeSet<Arc<str>> {
        let mut strings = BTreeSet::new();
        self.find(roots, Follow::Everything, |expr| {
            if let ExprKind::Str(text) = &*expr.kind {
                strings.insert(text.clone());
            }
            false
        });
        strings
    }

    pub(super) fn gather_strings(&mut self) {
        let model = &self.model;
        let globals = model
            .globals
            .iter()
            .filter_map(|global| match &global.kind {
                GlobalKind::Var(bound) | GlobalKind::Unknown(bound) => Some(bound),
                GlobalKind::Defined(_) => None,
            });
        let bounds = globals
            .chain(model.fields.iter().map(|field| &field.bound))
            .chain(
                model
                    .records
                    .iter()
                    .flat_map(|record| &record.fields)
                    .map(|field| &field.bound),
            )
            .chain(
                model
                    .transitions
                    .iter()
                    .flat_map(|transition| &transition.params)
                    .map(|decl| &decl.bound),
            );
        let parents = model.sigs.iter().filter_map(|sig| match &sig.kind {
            crate::model::SigKind::Subset { parents, .. } => Some(parents),
            _ => None,
        });
        let bodies = model
            .facts
            .iter()
            .chain(&model.inits)
            .map(|fact| &fact.body)
            .chain(model.transitions.iter().map(|it| &it.body));
        let shared = self.strings_in(
            bounds
                .flat_map(|bound| bound.shape.exprs())
                .chain(parents)
                .chain(bodies),
        );
        let own = model.commands.iter().map(|command| {
            let states = command.counting.iter().filter_map(|it| {
                if let Counting::States(states) = it {
                    Some(states)
                } else {
                    None
                }
            });
            let lemmas = command.using.iter().map(|&lemma| &model[lemma].body);
            let clauses = command
                .from
                .iter()
                .chain(&command.guided)
                .chain(&command.decreases)
                .chain(&command.distinct);
            let rebound = command.with.iter().map(|(_, value)| value);
            self.strings_in(
                clauses
                    .chain(states)
                    .chain(lemmas)
                    .chain(rebound)
                    .chain([&command.body]),
            )
        });
        for (at, own) in own.collect::<Vec<_>>().iter().enumerate() {
            self.model.commands[at].strings = shared.union(own).cloned().collect();
        }
    }
}
