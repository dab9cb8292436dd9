//! When a check may be assumed by another.

use std::collections::BTreeMap;
use std::sync::Arc;

use invar_compiler::instance::World;
use invar_compiler::model::{Command, Expr, ExprKind, GlobalId, GlobalKind, Model, SigId};

use super::job::Job;
use crate::{Lemma, Outcome, Reason, Verdict};

/// All that decides which system a command is about. Expressions are compared as they are written.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Setting {
    scope: (Vec<(SigId, u32, bool)>, u32, u32),
    strings: Vec<Arc<str>>,
    constants: BTreeMap<GlobalId, String>,
    start: Option<String>,
}

impl Setting {
    pub fn of(model: &Model, command: &Command, world: &World) -> Self {
        let text = |expr: &Expr| model.sources[expr.span.file].text[expr.span.range()].to_owned();
        let sigs = world
            .scope
            .sigs
            .iter()
            .map(|(&sig, scope)| (sig, scope.size, scope.exact))
            .collect();
        Self {
            scope: (sigs, world.scope.bit_width, world.scope.longest_seq),
            strings: if stores_strings(model) {
                world.strings.clone()
            } else {
                Vec::new()
            },
            constants: command
                .with
                .iter()
                .map(|(constant, value)| (*constant, text(value)))
                .collect(),
            start: command.from.as_ref().map(text),
        }
    }

    fn difference(&self, other: &Self) -> Option<&'static str> {
        let differences = [
            (
                self.scope != other.scope || self.strings != other.strings,
                "in another scope",
            ),
            (self.constants != other.constants, "with other constants"),
            (self.start != other.start, "from another start"),
        ];
        differences
            .into_iter()
            .find_map(|(differs, how)| differs.then_some(how))
    }
}

fn stores_strings(model: &Model) -> bool {
    fn admits_strings(expr: &Expr) -> bool {
        matches!(*expr.kind, ExprKind::Strings | ExprKind::Univ)
            || expr.kind.operands().into_iter().any(admits_strings)
    }
    let globals = model.globals.iter().flat_map(|global| match &global.kind {
        GlobalKind::Unknown(bound) | GlobalKind::Var(bound) => bound.shape.exprs(),
        GlobalKind::Defined(value) => vec![value],
    });
    model
        .fields
        .iter()
        .flat_map(|field| field.bound.shape.exprs())
        .chain(globals)
        .any(admits_strings)
}

impl Job {
    /// Checks that each of `lemmas` may be assumed in `world`.
    pub fn assume(&mut self, lemmas: &[Verdict], world: &World) -> Result<(), Reason> {
        let model = self.spec.model.clone();
        let mut objection = None;
        for verdict in lemmas {
            let (mut lemma, command) = (Lemma::from(verdict), &model[verdict.command]);
            let has_least_length = command.steps.iter().chain(&command.moves).any(|extent| {
                let least = extent.min.as_ref().map_or(Ok(0), |min| {
                    self.evaluator(verdict.world.as_ref().unwrap_or(&Arc::default()))
                        .constant(min)
                });
                !least.is_ok_and(|least| least <= i128::from(command.steps.is_some()))
            });
            let flaw = match (&verdict.outcome, &verdict.world) {
                (Outcome::Found, _) => Some("has a counterexample".to_owned()),
                (Outcome::Unknown(reason), _) => Some(format!("is not proved ({reason})")),
                (Outcome::None, Some(proved_in)) if lemma.proved && !has_least_length => {
                    let setting = Setting::of(&model, &model[self.command], world);
                    setting
                        .difference(&Setting::of(&model, command, proved_in))
                        .map(|how| format!("was proved {how}"))
                }
                (Outcome::None, _) => Some("was checked only for runs of some lengths".to_owned()),
            };
            lemma.proved = flaw.is_none();
            objection =
                objection.or(flaw.map(|flaw| format!("the lemma `{}` {flaw}", command.name)));
            self.verdict.lemmas.push(lemma);
        }
        objection.map_or(Ok(()), |objection| Err(Reason::Lemma(objection)))
    }
}
