//! Checks that stand for several: chains of `=>`, and scopes that grow.

use std::sync::RwLock;

use invar_compiler::model::{CommandId, Model};

use super::Batch;
use crate::{Outcome, Verdict};

impl Batch<'_> {
    /// The verdict on the first stage of `command` that does not come out as "none", or on the last.
    pub(super) fn by_stages(
        &self,
        command: CommandId,
        answer: impl Fn(&Batch) -> Verdict,
    ) -> Verdict {
        let whole = &self.spec.model[command];
        if !whole.has_stages() {
            return answer(self);
        }
        let mut last: Option<Verdict> = None;
        for stage in whole.stages() {
            let note =
                (stage.name != whole.name).then(|| format!("at `{}` in its chain", stage.name));
            let mut model = Model::clone(&self.spec.model);
            model.commands[command.index()] = stage;
            let mut verdict = answer(&Batch {
                checker: self.checker,
                spec: &self.spec.with_model(model),
                verdicts: Vec::new(),
                room: RwLock::default(),
                shared: self.shared.clone(),
            });
            if verdict.outcome != Outcome::None {
                verdict.notes.extend(note);
                return verdict;
            }
            // The whole holds only as far as each stage does.
            if let Some(bounded) = last.filter(|last| !last.complete) {
                verdict.complete = false;
                verdict.bound = bounded.bound.into_iter().chain(verdict.bound).min();
            }
            last = Some(verdict);
        }
        last.expect("a check has a stage")
    }
}
