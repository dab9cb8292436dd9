//! Parts of relations, and steps, as text.

use invar_compiler::eval::Names;
use invar_compiler::instance::{Atom, Step};
use invar_compiler::model::Model;
use itertools::Itertools;

use super::view::Rests;

/// `none`, one tuple, or `{a, b}`.
pub(super) fn tuples<'t>(names: &Names, tuples: impl IntoIterator<Item = &'t [Atom]>) -> String {
    match &tuples
        .into_iter()
        .map(|tuple| names.tuple(tuple))
        .collect_vec()[..]
    {
        [] => "none".into(),
        [only] => only.clone(),
        all => format!("{{{}}}", all.join(", ")),
    }
}

/// Whether the tuples number their rests from 0.
pub(super) fn is_numbered(tuples: &Rests) -> bool {
    (0..)
        .zip(tuples)
        .all(|(index, tuple)| tuple.first() == Some(&Atom::Int(index)))
}

/// A transition with its arguments, such as `push[Up]`; nothing in a model without transitions.
pub fn step(model: &Model, names: &Names, step: &Step) -> String {
    match step {
        Step::Transition(id, arguments) if arguments.is_empty() => model[*id].name.clone(),
        Step::Transition(id, arguments) => {
            format!(
                "{}[{}]",
                model[*id].name,
                arguments
                    .iter()
                    .map(|argument| names.relation(argument))
                    .join(", ")
            )
        }
        Step::Stutter => "(deadlock)".into(),
        Step::Free => String::new(),
    }
}
