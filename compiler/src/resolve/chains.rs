//! Alloy's `a => b`, which makes one command of several.
//!
//! A chain of checks fails where one of them does. A chain of runs has an instance if its first has:
//! Alloy then tries to extend that instance, and keeps it if it cannot.

use super::Resolver;
use crate::diagnostic::Diagnostic;
use crate::model::{Command, CommandKind};

impl Resolver<'_> {
    /// Notes that `link`, which is about to be added, follows the last command.
    pub(super) fn note_link(&mut self, link: &Command) {
        let (span, commands) = (link.span, &self.model.commands);
        let is_like_last = commands.last().is_some_and(|last| last.kind == link.kind);
        self.later.links.insert(commands.len());
        if self.is_spec() || !is_like_last {
            let message = "`=>` chains only commands of one kind, and only in `.als` files";
            self.fail(Diagnostic::error(span, message).with_help("write separate commands"));
        } else if link.kind == CommandKind::Run {
            let warning = Diagnostic::warning(span, "only the first `run` of a chain is answered");
            self.warn(
                warning.with_help("the others change Alloy's instance, but never its verdict"),
            );
        }
    }

    /// Makes one command of each chain, with the name and the `expect` of its last link.
    pub(super) fn join_chains(&mut self) {
        for (at, link) in std::mem::take(&mut self.model.commands)
            .into_iter()
            .enumerate()
        {
            let chain = self
                .model
                .commands
                .pop_if(|_| self.later.links.contains(&at));
            self.model.commands.push(match chain {
                None => link,
                Some(first) if link.kind == CommandKind::Run => Command {
                    name: link.name,
                    span: first.span.to(link.span),
                    expect: link.expect,
                    ..first
                },
                Some(mut last) => {
                    let (span, mut earlier) =
                        (last.span.to(link.span), std::mem::take(&mut last.earlier));
                    earlier.push(last);
                    Command {
                        span,
                        earlier,
                        ..link
                    }
                }
            });
        }
    }
}
