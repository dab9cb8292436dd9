//! Every form of an answer: text for a terminal, JSON, ITF, DOT and HTML. All are returned as strings.

mod board;
mod diagnostic;
mod graph;
mod headline;
mod html;
mod instance;
pub mod itf;
pub mod json;
mod layout;
mod text;
mod trace;
mod view;
mod words;

pub use diagnostic::diagnostic;
pub use graph::dot;
pub(crate) use headline::scope;
pub use html::html;
pub use instance::state;
pub use layout::{counted, grouped};
pub(crate) use text::MOST_SO_FAR;
pub use text::{Detail, exploration, summary, verdict};
pub use trace::{changes, trace};
pub use words::step;
