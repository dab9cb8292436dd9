//! The names that can stand at the cursor.

use invar::Overlay;
use invar_compiler::resolve::{Definition, DefinitionKind, built_in_names, library_names};
use invar_grammar::keywords;
use itertools::Itertools;
use lsp_types::{CompletionItem, CompletionItemKind, CompletionTextEdit, TextEdit};

use super::analysis::{Analysis, ROOT};

fn is_name_char(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn item(label: &str, kind: CompletionItemKind, rank: u8) -> CompletionItem {
    CompletionItem {
        label: label.into(),
        kind: Some(kind),
        sort_text: Some(format!("{rank}{label}")),
        ..Default::default()
    }
}

impl Analysis {
    pub fn completions(&self, offset: u32, buffers: &Overlay) -> Vec<CompletionItem> {
        let before = &self.text()[..offset as usize];
        let stem = before.trim_end_matches(is_name_char);
        let line = before
            .rsplit('\n')
            .next()
            .unwrap_or_default()
            .trim_start()
            .trim_start_matches("private ");
        if let Some(path) = line
            .strip_prefix("open ")
            .map(str::trim_start)
            .filter(|path| !path.contains([' ', '[']))
        {
            let range = self.range(invar_compiler::Span {
                file: ROOT,
                start: offset - path.len() as u32,
                end: offset,
            });
            let edit =
                |name: &str| Some(CompletionTextEdit::Edit(TextEdit::new(range, name.into())));
            return library_names()
                .map(|name| CompletionItem {
                    text_edit: edit(name),
                    ..item(name, CompletionItemKind::MODULE, 0)
                })
                .collect();
        }
        // A paragraph that is being typed rarely parses, and so has no locals, until the gap is filled.
        let (path, mut buffers) = (&self.sources[ROOT].path, buffers.clone());
        buffers.set(
            path,
            Some(format!("{before}x{}", &self.text()[offset as usize..])),
        );
        let filled = Analysis::new(
            path,
            self.uri.clone(),
            self.version,
            &buffers,
            self.scratch.clone(),
        );
        let index = if stem.len() == before.len()
            && filled.index.definitions.len() >= self.index.definitions.len()
        {
            &filled.index
        } else {
            &self.index
        };

        let alias = stem
            .strip_suffix('/')
            .map(|path| &path[path.trim_end_matches(is_name_char).len()..]);
        let members = index
            .aliases
            .iter()
            .find(|(name, _)| Some(name.as_str()) == alias)
            .map(|(_, members)| members);
        let is_member = stem.ends_with('.') && !stem.ends_with("..");
        let is_offered = |it: &&Definition| match members {
            Some(members) => members.contains(&it.span),
            None => it.extent.is_some_and(|extent| {
                extent.file == ROOT && extent.start <= offset && offset <= extent.end
            }),
        };
        let offer = |it: &Definition| {
            let kind = match it.kind {
                DefinitionKind::Signature => CompletionItemKind::CLASS,
                DefinitionKind::Field => CompletionItemKind::FIELD,
                DefinitionKind::Constant => CompletionItemKind::CONSTANT,
                DefinitionKind::Variable | DefinitionKind::Local => CompletionItemKind::VARIABLE,
                DefinitionKind::Record => CompletionItemKind::STRUCT,
                DefinitionKind::Function | DefinitionKind::Macro | DefinitionKind::Assertion => {
                    CompletionItemKind::FUNCTION
                }
                DefinitionKind::Transition => CompletionItemKind::EVENT,
            };
            let is_likely = it.kind
                == if is_member {
                    DefinitionKind::Field
                } else {
                    DefinitionKind::Local
                };
            let rank = if is_likely {
                0
            } else {
                1 + u8::from(it.span.file != ROOT)
            };
            CompletionItem {
                detail: Some(it.detail.clone()),
                ..item(&it.name, kind, rank)
            }
        };
        let mut items = index
            .definitions
            .iter()
            .filter(is_offered)
            .map(offer)
            .collect_vec();
        if members.is_none() {
            items.extend(
                built_in_names(self.dialect()).map(|name| item(name, CompletionItemKind::VALUE, 3)),
            );
        }
        if members.is_none() && !is_member {
            let words = keywords(self.dialect()).chain(["this"]);
            items.extend(words.map(|word| item(word, CompletionItemKind::KEYWORD, 4)));
        }
        items
            .into_iter()
            .unique_by(|it| (it.label.clone(), it.detail.clone()))
            .collect()
    }
}
