//! The checks that a command is `using`.

use invar_grammar::ast::Name;
use itertools::Itertools;

use super::Resolver;
use super::report::{Res, suggesting};
use crate::diagnostic::Diagnostic;
use crate::model::{CommandId, CommandKind};

impl Resolver<'_> {
    /// Links each command to the checks that it is `using`, and refuses cycles.
    pub(super) fn resolve_lemmas(&mut self, lemmas: &[&[Name]]) {
        for (user, names) in CommandId::all(&self.model).zip(lemmas) {
            for name in *names {
                let Ok(lemma) = self.lemma(name) else {
                    continue;
                };
                self.note_reference(name.span, self.model[lemma].span);
                if let Some(path) = self.rests_on(lemma, user) {
                    let cycle = [user]
                        .iter()
                        .chain(&path)
                        .map(|&id| format!("`{}`", self.model[id].name))
                        .join(" uses ");
                    let error = Diagnostic::error(name.span, format!("circular proof: {cycle}"));
                    self.fail(
                        error.with_help("a check can only use checks that are proved without it"),
                    );
                } else {
                    self.model.commands[user.index()].using.push(lemma);
                }
            }
        }
    }

    fn lemma(&mut self, name: &Name) -> Res<CommandId> {
        let checks =
            || CommandId::all(&self.model).filter(|&id| self.model[id].kind == CommandKind::Check);
        let error = match checks()
            .filter(|&id| self.model[id].name == name.text)
            .collect_vec()[..]
        {
            [lemma] => return Ok(lemma),
            [] => {
                let error = Diagnostic::error(
                    name.span,
                    format!("there is no `check` named `{}` in this file", name.text),
                );
                suggesting(
                    error,
                    &name.text,
                    checks().map(|id| self.model[id].name.as_str()),
                )
            }
            ref several => several.iter().fold(
                Diagnostic::error(
                    name.span,
                    format!("several checks are named `{}`", name.text),
                ),
                |error, &id| error.with_label(self.model[id].span, "it could be this one"),
            ),
        };
        Err(self.fail(error))
    }

    /// A chain of `using`s from `start` to `end`, both included.
    fn rests_on(&self, start: CommandId, end: CommandId) -> Option<Vec<CommandId>> {
        let (mut user_of, mut pending) = (rustc_hash::FxHashMap::default(), vec![start]);
        while let Some(command) = pending.pop() {
            if command == end {
                let mut path =
                    std::iter::successors(Some(end), |id| user_of.get(id).copied()).collect_vec();
                path.reverse();
                return Some(path);
            }
            pending.extend(
                self.model[command]
                    .using
                    .iter()
                    .filter(|&&lemma| user_of.insert(lemma, command).is_none()),
            );
        }
        None
    }
}
