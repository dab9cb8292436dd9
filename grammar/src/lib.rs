//! The grammar, syntax tree and formatter of Invar's language.

pub mod ast;
mod build;
mod error;
mod filter;
mod format;
mod lexer;
mod markdown;
mod parser;
mod span;

pub use ast::Dialect;
pub use error::SyntaxError;
pub use format::format;
pub use parser::{MAX_DEPTH, Parsed, STACK_BYTES, parse, parse_expression, parse_on_this_stack};
pub use span::{FileId, Span};
