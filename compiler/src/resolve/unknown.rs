//! What to say of a name that means nothing.

use invar_grammar::ast::Name;
use itertools::Itertools;

use super::entities::Entity;
use super::modules::base;
use super::report::{MOST_DIAGNOSTICS, closest};
use super::{Resolver, builtins, library};
use crate::diagnostic::Diagnostic;

impl Resolver<'_> {
    /// The error for a name that is not found, unless an earlier error may be the cause.
    pub(super) fn unknown(
        &self,
        name: &Name,
        noun: &str,
        wanted: &dyn Fn(Entity) -> bool,
    ) -> Option<Diagnostic> {
        let (text, module) = (name.text.as_str(), self.context.module);
        let is_parameter = self.modules[module]
            .params
            .iter()
            .any(|&(param, argument)| param == text && self.argument(argument).is_none());
        if self.later.lost_a_module || is_parameter || self.is_in_lost_paragraph(base(text)) {
            return None;
        }
        let what = if noun == "name" {
            format!("`{text}`")
        } else {
            format!("the {noun} `{text}`")
        };
        let error = Diagnostic::error(name.span, format!("cannot find {what}"));
        if self.diagnostics.len() >= MOST_DIAGNOSTICS {
            return Some(error);
        }
        let elsewhere = (0..self.modules.len())
            .flat_map(|module| self.declared_in(module, base(text)))
            .collect_vec();
        let other = self
            .lookup(module, text, |_| true)
            .first()
            .map(|it| it.entity);
        let private = elsewhere
            .iter()
            .find(|it| it.private && it.module != module && wanted(it.entity));
        let visible = self.visible(module);
        let declared = visible.iter().flat_map(|&it| &self.modules[it].names);
        let declared = declared.filter(|(_, all)| {
            all.iter()
                .any(|it| wanted(it.entity) && (!it.private || it.module == module))
        });
        let others = self
            .context
            .locals
            .iter()
            .map(|it| it.name)
            .chain(self.modules[module].params.iter().map(|it| it.0));
        let left_out = visible
            .iter()
            .filter(|_| noun == "name")
            .flat_map(|&it| self.modules[it].file.left_out.iter().copied());
        let names = declared
            .map(|(name, _)| &**name)
            .chain(others)
            .chain(left_out)
            .chain(builtins::built_in_names(self.context.origin.dialect).map(|name| name as &str));
        let qualifier = &text[..text.len() - base(text).len()];
        let alias = qualifier
            .split('/')
            .next()
            .filter(|alias| !["", "this"].contains(alias));
        let aliases = || self.modules[module].opens.iter().filter_map(|it| it.alias);
        let help = if text == "this" {
            "`this` exists only in a signature's fields and fact, and in a function with a receiver"
                .into()
        } else if let Some(entity) = other {
            format!("`{text}` is {}", self.describe(entity))
        } else if let Some(span) = private.and_then(|it| self.declaration(it.entity)) {
            return Some(
                Diagnostic::error(name.span, format!("`{text}` is private to its module"))
                    .with_label(span, "declared here"),
            );
        } else if let Some(alias) = alias.filter(|alias| !aliases().contains(alias)) {
            match closest(alias, aliases()) {
                Some(near) => format!("did you mean `{near}/{}`?", base(text)),
                None => format!("no module is opened as `{alias}`"),
            }
        } else if let Some(help) = builtins::advice(text, self.is_spec()) {
            help.into()
        } else if let Some(near) = closest(base(text), names) {
            format!("did you mean `{qualifier}{near}`?")
        } else if let Some(library) =
            library::declaring(text, self.is_spec()).filter(|_| elsewhere.is_empty())
        {
            format!("`{library}` declares it: `open` that module")
        } else {
            return Some(error);
        };
        Some(error.with_help(help))
    }

    /// Whether `name` occurs in text that the parser had to skip.
    fn is_in_lost_paragraph(&self, name: &str) -> bool {
        self.files
            .iter()
            .filter(|file| file.is_damaged)
            .any(|file| {
                let text = &self.model.sources[file.id].text;
                let is_parsed = |at: usize| {
                    file.module
                        .items
                        .iter()
                        .any(|item| item.span.range().contains(&at))
                };
                let is_word_at = |at: usize| {
                    let beside = [
                        text[..at].chars().next_back(),
                        text[at + name.len()..].chars().next(),
                    ];
                    !beside
                        .into_iter()
                        .flatten()
                        .any(|it| it.is_alphanumeric() || it == '_')
                };
                let lost = |word| {
                    text.match_indices(word)
                        .map(|(at, _)| at)
                        .filter(|&at| !is_parsed(at))
                };
                lost(name).any(is_word_at) || lost("open ").next().is_some()
            })
    }
}
