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
mod stack;
mod words;

pub use ast::Dialect;
pub use error::SyntaxError;
pub use format::format;
pub use parser::{MAX_DEPTH, Parsed, parse, parse_expression};
pub use span::{FileId, Span};
pub use stack::{DEEP_STACK, with_deep_stack};
pub use words::keywords;
