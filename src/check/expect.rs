//! Comparing an answer with the command's `expect`.

use invar_compiler::diagnostic::Diagnostic;
use invar_compiler::model::{CommandKind, Expectation};

use super::job::Job;
use crate::{Outcome, Reason};

impl Job {
    pub fn compare_with_hopes(&mut self) -> Result<(), Reason> {
        let model = self.spec.model.clone();
        let command = &model[self.command];
        let is_found = self.verdict.outcome == Outcome::Found;
        if command.expect.is_empty() {
            let holds = !is_found && self.verdict.evidence.is_none();
            self.verdict.as_hoped = if command.kind == CommandKind::Check {
                holds
            } else {
                is_found
            };
            return Ok(());
        }
        let world = self.verdict.world.clone().unwrap_or_default();
        for expectation in &command.expect {
            let (expr, actual, before, after) = match expectation {
                Expectation::Found(wanted) => {
                    self.verdict.unmet.extend(
                        (*wanted != is_found).then(|| format!("expect {}", u8::from(*wanted))),
                    );
                    continue;
                }
                Expectation::Moves(expr) => (
                    expr,
                    self.verdict.moves.or(is_found.then_some(0)),
                    "",
                    " moves",
                ),
                Expectation::Cost(expr) => (expr, self.verdict.cost, "cost ", ""),
                Expectation::Instances(expr) => (expr, self.verdict.count, "", " instances"),
            };
            let wanted = self.evaluator(&world).constant(expr);
            let wanted = wanted.map_err(|error| {
                self.fail(Diagnostic::error(
                    expr.span,
                    format!("this is no constant number: {error}"),
                ))
            })?;
            self.verdict.unmet.extend(
                (actual.map(i128::from) != Some(wanted))
                    .then(|| format!("expect {before}{wanted}{after}")),
            );
        }
        self.verdict.as_hoped = self.verdict.unmet.is_empty();
        Ok(())
    }
}
