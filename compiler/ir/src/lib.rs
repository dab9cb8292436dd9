//! Invar's word-level IR: a hash-consed [`Graph`] of terms, and the [`Problem`]s that back ends answer.
//!
//! Nodes are made only by the graph's builder methods, which fold constants, share equal nodes and
//! track the interval of each number. Operands always come before their users.

mod build;
mod graph;
mod interpret;
mod interval;
mod node;
mod problem;
mod rewrite;
mod serial;
mod text;
mod value;

pub use graph::Graph;
pub use interpret::Interpreter;
pub use interval::Interval;
pub use node::{Element, Mentions, Node, NodeId, Op, Role, Sort, Var, VarId};
pub use problem::*;
pub use rewrite::Rewriter;
pub use value::{Assignment, Value};
