//! The grammar, syntax tree and formatter of Invar's language.

pub mod ast;
mod span;

pub use ast::Dialect;
pub use span::{FileId, Span};

/// The deepest syntax tree; a chain such as `a + b + c` is one level for each operator.
pub const MAX_DEPTH: usize = 10_000;

/// A fault in the text of a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: String,
    pub span: Span,
    /// Another place that explains the fault, such as the bracket that was never closed.
    pub related: Option<(Span, String)>,
    pub help: Option<String>,
}

/// A module, without the paragraphs that have errors.
#[derive(Clone, Debug)]
pub struct Parsed {
    pub module: ast::Module,
    pub errors: Vec<SyntaxError>,
}

impl Dialect {
    /// `.als` and `.md` files are Alloy; anything else is `.spec`.
    pub fn of_path(path: &std::path::Path) -> Self {
        let is = |wanted| {
            path.extension()
                .is_some_and(|it| it.eq_ignore_ascii_case(wanted))
        };
        if is("als") || is("md") {
            Self::Alloy
        } else {
            Self::Spec
        }
    }
}

/// Parses a file. Spans are byte offsets into `text` as given, be it Markdown or begun by a byte-order mark.
pub fn parse(_text: &str, _file: FileId, _dialect: Dialect) -> Parsed {
    todo!()
}

/// Parses one expression as if it stood in the module `within`.
pub fn parse_expression(
    _text: &str,
    _file: FileId,
    _within: &ast::Module,
) -> Result<ast::Expr, SyntaxError> {
    todo!()
}
