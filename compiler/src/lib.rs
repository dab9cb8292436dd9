//! Invar's compiler: from source text to a typed [`model::Model`], and from there to IR problems.
//!
//! It knows no solver, and reads files only through the [`loader::Loader`] that it is handed.

pub mod diagnostic;
pub mod eval;
pub mod instance;
pub mod loader;
pub mod lower;
pub mod model;
pub mod resolve;
pub mod scope;

pub use invar_grammar::{FileId, Span};
pub use resolve::{Loaded, Query, load, load_query};
