//! Making a static instance small where that is cheap: atoms and tuples are left out, in halves
//! while that works, for as long as the evaluator still accepts the rest.

use std::sync::Arc;

use invar_compiler::eval::{Claim, Evaluator};
use invar_compiler::instance::{Atom, State, Trace, Tuple};
use invar_compiler::model::{CommandKind, Model, Mult, SigId, SigKind, Stored};

use super::job::Job;

/// The evaluator's steps that this may take: a few milliseconds, but the same on any machine.
const WORK: u64 = 20_000;

/// What copying a tuple and reading it into the evaluator costs, in those steps.
const WORK_FOR_A_TUPLE: u64 = 2;

enum Piece {
    Atom(Atom),
    Tuple(Stored, Tuple),
}

/// The atoms of each signature whose size is not fixed, but for the first `spared`.
fn loose_atoms(model: &Model, trace: &Trace, spared: usize) -> Vec<Piece> {
    let is_fixed = |sig: SigId| {
        model[sig].mult == Mult::One
            || trace
                .world
                .scope
                .sigs
                .get(&sig)
                .is_some_and(|scope| scope.exact)
    };
    let (mut loose, mut fixed) = (Vec::new(), Vec::new());
    for (stored, atoms) in &trace.states[0] {
        if let &Stored::Sig(sig) = stored {
            let kept = if is_fixed(sig) || matches!(model[sig].kind, SigKind::Matrix(_)) {
                usize::MAX
            } else {
                spared
            };
            fixed.extend(atoms.iter().flatten().take(kept));
            loose.extend(
                atoms
                    .iter()
                    .flatten()
                    .filter(|_| matches!(model[sig].kind, SigKind::TopLevel)),
            );
        }
    }
    let fixed = std::collections::BTreeSet::from_iter(fixed);
    loose
        .into_iter()
        .filter(|atom| !fixed.contains(atom))
        .cloned()
        .map(Piece::Atom)
        .collect()
}

/// The tuples of the fields that may have fewer.
fn loose_tuples(model: &Model, state: &State) -> Vec<Piece> {
    let is_loose = |stored| matches!(stored, Stored::Field(field) if model[field].bound.mult != Mult::One && !model.sources[model[field].span.file].built_in);
    let fields = state.iter().filter(|(stored, _)| is_loose(**stored));
    fields
        .flat_map(|(&stored, tuples)| {
            tuples
                .iter()
                .map(move |tuple| Piece::Tuple(stored, tuple.clone()))
        })
        .collect()
}

struct Shrinker<'a> {
    evaluator: Evaluator<'a>,
    trace: Trace,
    copying: u64,
}

impl Shrinker<'_> {
    fn leave_out(&mut self, pieces: &[Piece]) {
        self.copying += WORK_FOR_A_TUPLE
            * self.trace.states[0]
                .values()
                .map(|relation| relation.len() as u64)
                .sum::<u64>();
        if pieces.is_empty() || self.copying + self.evaluator.work_done() > WORK {
            return;
        }
        let mut smaller = self.trace.clone();
        for piece in pieces {
            match piece {
                Piece::Atom(atom) => smaller.states[0].values_mut().for_each(|relation| {
                    Arc::make_mut(relation).retain(|tuple| !tuple.contains(atom))
                }),
                Piece::Tuple(stored, tuple) => {
                    _ = smaller.states[0]
                        .get_mut(stored)
                        .map(|relation| Arc::make_mut(relation).remove(tuple))
                }
            }
        }
        match self.evaluator.replay(&smaller, Claim::Answer) {
            Ok(replayed) if replayed.wrapped.is_empty() && replayed.unchecked.is_empty() => {
                self.trace = smaller
            }
            _ if pieces.len() > 1 => pieces
                .chunks(pieces.len().div_ceil(2))
                .rev()
                .for_each(|half| self.leave_out(half)),
            _ => {}
        }
    }
}

impl Job {
    /// A counterexample loses all that it can. An instance of a `run` should still show something,
    /// so it keeps an atom of each signature and the tuples among the atoms that stay.
    pub fn shrunk(&self, trace: Arc<Trace>) -> Arc<Trace> {
        let model = &self.spec.model;
        let is_check = model[self.command].kind == CommandKind::Check;
        let evaluator = self.evaluator(&trace.world).with_search_budget(WORK);
        let mut shrinker = Shrinker {
            evaluator,
            trace: Arc::unwrap_or_clone(trace),
            copying: 0,
        };
        shrinker.leave_out(&loose_atoms(model, &shrinker.trace, usize::from(!is_check)));
        if is_check {
            shrinker.leave_out(&loose_tuples(model, &shrinker.trace.states[0]));
        }
        Arc::new(shrinker.trace)
    }
}
