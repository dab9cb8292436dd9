//! Hover, go to definition and references.

use invar_compiler::Span;
use itertools::Itertools;
use lsp_types::{Hover, HoverContents, Location, MarkupContent, MarkupKind};

use super::analysis::{Analysis, ROOT};

/// A cursor just after a name is still on it.
fn touches(span: Span, offset: u32) -> bool {
    span.file == ROOT && span.start <= offset && offset <= span.end && span.start < span.end
}

impl Analysis {
    /// The name at `offset`, and its declarations. A name in a macro may have several.
    fn name_at(&self, offset: u32) -> Option<(Span, Vec<Span>)> {
        let uses = self
            .index
            .references
            .iter()
            .map(|it| (it.span, it.declaration));
        let names = uses.chain(self.index.definitions.iter().map(|it| (it.span, it.span)));
        let found = names
            .filter(|&(span, _)| touches(span, offset))
            .min_set_by_key(|(span, _)| (span.end == offset, span.end - span.start));
        Some((
            found.first()?.0,
            found
                .iter()
                .map(|&(_, declaration)| declaration)
                .unique()
                .collect(),
        ))
    }

    pub fn declarations(&self, offset: u32) -> Vec<Span> {
        self.name_at(offset)
            .map(|(_, declarations)| declarations)
            .unwrap_or_default()
    }

    pub fn hover(&self, offset: u32) -> Option<Hover> {
        let named = self.name_at(offset).and_then(|(span, declarations)| {
            let definition = self
                .index
                .definitions
                .iter()
                .find(|it| declarations.contains(&it.span))?;
            Some((
                span,
                definition.detail.as_str(),
                self.comment_above(definition),
            ))
        });
        let (span, code, comment) = named.or_else(|| {
            let around = self
                .index
                .types
                .iter()
                .filter(|(span, _)| touches(*span, offset) && offset < span.end);
            around
                .min_by_key(|(span, _)| span.end - span.start)
                .map(|(span, ty)| (*span, ty.as_str(), String::new()))
        })?;
        let value = format!("```invar\n{code}\n```\n{comment}")
            .trim_end()
            .to_owned();
        Some(Hover {
            contents: HoverContents::Markup(MarkupContent {
                kind: MarkupKind::Markdown,
                value,
            }),
            range: Some(self.range(span)),
        })
    }

    /// The comment lines directly above a declaration, if it is the first on its line.
    fn comment_above(&self, definition: &invar_compiler::resolve::Definition) -> String {
        let span = definition.span;
        let before = &self.sources[span.file].text[..span.start as usize];
        let (above, own_line) = before.rsplit_once('\n').unwrap_or(("", before));
        if own_line.contains(['{', '[', '(', '|']) {
            return String::new();
        }
        let comments = above.split('\n').rev().map_while(|line| {
            ["//", "--"]
                .iter()
                .find_map(|mark| line.trim().strip_prefix(mark))
        });
        comments
            .collect_vec()
            .iter()
            .rev()
            .map(|line| line.trim())
            .join("\n")
    }

    /// The uses of the name at `offset` in all the models of `open`.
    pub fn references<'o>(
        &self,
        offset: u32,
        open: impl Iterator<Item = &'o Analysis>,
        with_declaration: bool,
    ) -> Vec<Location> {
        let declarations = self.declarations(offset);
        let mut found = declarations
            .iter()
            .filter(|_| with_declaration)
            .map(|&span| (self, span))
            .collect_vec();
        for other in open {
            let is_wanted = |span: Span| {
                declarations.iter().any(|own| {
                    own.range() == span.range()
                        && self.sources[own.file].path == other.sources[span.file].path
                })
            };
            let uses =
                other.index.references.iter().filter(|it| {
                    is_wanted(it.declaration) && !other.sources[it.span.file].built_in
                });
            found.extend(uses.map(|it| (other, it.span)));
        }
        let place = |&(model, span): &(&Analysis, Span)| {
            (model.sources[span.file].path.clone(), span.start)
        };
        found
            .into_iter()
            .sorted_by_key(place)
            .unique_by(place)
            .filter_map(|(model, span)| model.location(span))
            .collect()
    }
}
