//! The paragraphs of a file, as a tree of symbols.

use invar_compiler::Span;
use invar_grammar::ast::{self, Decl, ItemKind, Name};
use lsp_types::{DocumentSymbol, SymbolKind};

use super::analysis::{Analysis, ROOT};

impl Analysis {
    pub fn outline(&self) -> Vec<DocumentSymbol> {
        let module = invar_grammar::parse(self.text(), ROOT, self.dialect()).module;
        module
            .items
            .iter()
            .flat_map(|item| self.symbols(item))
            .collect()
    }

    #[expect(deprecated, reason = "the protocol's type has a deprecated field")]
    fn symbol(
        &self,
        name: &Name,
        detail: &str,
        kind: SymbolKind,
        whole: Span,
        children: Vec<DocumentSymbol>,
    ) -> DocumentSymbol {
        DocumentSymbol {
            name: if name.text.trim().is_empty() {
                detail
            } else {
                &name.text
            }
            .into(),
            detail: Some(detail.into()),
            kind,
            tags: None,
            deprecated: None,
            range: self.range(whole.to(name.span)),
            selection_range: self.range(name.span),
            children: Some(children),
        }
    }

    fn fields(&self, decls: &[Decl]) -> Vec<DocumentSymbol> {
        let named = decls
            .iter()
            .flat_map(|decl| decl.names.iter().map(move |name| (name, decl)));
        named
            .map(|(name, decl)| {
                self.symbol(
                    name,
                    &self.text()[decl.bound.span.range()],
                    SymbolKind::FIELD,
                    decl.span,
                    Vec::new(),
                )
            })
            .collect()
    }

    fn symbols(&self, item: &ast::Item) -> Vec<DocumentSymbol> {
        let nameless = Name {
            text: String::new(),
            span: Span {
                end: item.span.start,
                ..item.span
            },
        };
        fn one<'n>(name: Option<&'n Name>, nameless: &'n Name) -> &'n [Name] {
            std::slice::from_ref(name.unwrap_or(nameless))
        }
        let only = std::slice::from_ref;
        let (names, keyword, kind) = match &item.kind {
            ItemKind::Open(it) => (only(&it.path), "open", SymbolKind::MODULE),
            ItemKind::Sig(it) => (&it.names[..], "sig", SymbolKind::CLASS),
            ItemKind::Enum(it) => (only(&it.name), "enum", SymbolKind::ENUM),
            ItemKind::Matrix(it) => (only(&it.name), "matrix", SymbolKind::ARRAY),
            ItemKind::Record(it) => (only(&it.name), "record", SymbolKind::STRUCT),
            ItemKind::Fact(it) => (
                one(it.name.as_ref(), &nameless),
                "fact",
                SymbolKind::BOOLEAN,
            ),
            ItemKind::Assert(it) => (
                one(it.name.as_ref(), &nameless),
                "assert",
                SymbolKind::BOOLEAN,
            ),
            ItemKind::Init(_) => (only(&nameless), "init", SymbolKind::CONSTRUCTOR),
            ItemKind::Fun(it) => (
                only(&it.name),
                if it.result.is_some() { "fun" } else { "pred" },
                SymbolKind::FUNCTION,
            ),
            ItemKind::Macro(it) => (only(&it.name), "let", SymbolKind::FUNCTION),
            ItemKind::Trans(it) => (only(&it.name), "trans", SymbolKind::EVENT),
            ItemKind::Const(it) => (only(&it.name), "const", SymbolKind::CONSTANT),
            ItemKind::Type(it) => (only(&it.name), "type", SymbolKind::TYPE_PARAMETER),
            ItemKind::Unknown(it) => (&it.names[..], "const", SymbolKind::CONSTANT),
            ItemKind::Var(it) => (&it.names[..], "var", SymbolKind::VARIABLE),
            ItemKind::Command(it) => {
                let target = if let ast::Target::Named(name) = &it.target {
                    Some(name)
                } else {
                    None
                };
                (
                    one(it.label.as_ref().or(target), &nameless),
                    it.kind.keyword(),
                    SymbolKind::METHOD,
                )
            }
        };
        let children = match &item.kind {
            ItemKind::Sig(ast::Sig { fields, .. })
            | ItemKind::Matrix(ast::Matrix { fields, .. })
            | ItemKind::Record(ast::Record { fields, .. }) => self.fields(fields),
            ItemKind::Enum(it) => it
                .variants
                .iter()
                .map(|name| {
                    self.symbol(
                        name,
                        &it.name.text,
                        SymbolKind::ENUM_MEMBER,
                        name.span,
                        Vec::new(),
                    )
                })
                .collect(),
            _ => Vec::new(),
        };
        names
            .iter()
            .map(|name| self.symbol(name, keyword, kind, item.span, children.clone()))
            .collect()
    }
}
