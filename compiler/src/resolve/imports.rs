//! What a file opens, in so many words or by implication.

use invar_grammar::Dialect;
use invar_grammar::ast::{self, ExprKind, ItemKind, UnaryOp};

use super::library::{self};
use crate::{FileId, Span};

pub struct Import {
    pub open: ast::Open,
    pub span: Span,
    pub private: bool,
    pub implied: bool,
    /// An index into [`super::files::Files::all`]; `None` if the module could not be loaded.
    pub file: Option<usize>,
}

pub fn imports(
    module: &ast::Module,
    file: FileId,
    text: &str,
    library: Option<&str>,
) -> Vec<Import> {
    let implied = |path: &str, alias: Option<&str>, args: Vec<ast::Name>, span: Span| {
        let name = |text: &str| ast::Name {
            text: text.into(),
            span,
        };
        let open = ast::Open {
            path: name(path),
            args,
            alias: alias.map(name),
            with: Vec::new(),
        };
        Import {
            open,
            span,
            private: false,
            implied: true,
            file: None,
        }
    };
    let (mut written, mut others) = (Vec::new(), Vec::new());
    for item in &module.items {
        match &item.kind {
            ItemKind::Open(open) => written.push(Import {
                open: open.clone(),
                span: item.span,
                private: item.private,
                implied: false,
                file: None,
            }),
            ItemKind::Enum(ast::Enum { name, .. }) => {
                let own = ast::Name {
                    text: format!("this/{}", name.text),
                    span: name.span,
                };
                others.push(implied(library::ORDERING, None, vec![own], name.span));
            }
            _ => {}
        }
    }
    let start = Span::start_of(file);
    // Alloy's libraries open it themselves if they need it.
    if library.is_none() || module.dialect == Dialect::Spec {
        others.push(implied(
            library::INTEGER,
            Some("integer"),
            Vec::new(),
            start,
        ));
    }
    let may_have_sequences = text.contains("seq") || module.dialect == Dialect::Spec;
    if !library.is_some_and(library::is_implicit) && may_have_sequences && uses_sequences(module) {
        others.push(implied(library::SEQUNIV, Some("seq"), Vec::new(), start));
    }
    written.extend(others);
    written
}

fn uses_sequences(module: &ast::Module) -> bool {
    let mut pending: Vec<&ast::Expr> = module
        .items
        .iter()
        .flat_map(super::syntax::item_exprs)
        .collect();
    while let Some(expr) = pending.pop() {
        match &expr.kind {
            ExprKind::Unary(UnaryOp::Seq, _) | ExprKind::BoundedSeq(..) => return true,
            ExprKind::List(parts)
                if parts
                    .iter()
                    .any(|part| matches!(part.kind, ExprKind::List(_))) => {}
            ExprKind::List(_) => return true,
            _ => super::syntax::push_children(expr, &mut pending),
        }
    }
    false
}
