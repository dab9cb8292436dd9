//! What an Invar back end implements, built in or as a plugin.
//!
//! A back end gets an IR [`Problem`] and a [`Context`], and gives an [`Answer`]. [`export_backend!`]
//! makes it a [`plugin`], and [`conformance`] tests it.

mod abilities;
mod answer;
pub mod audit;
pub mod conformance;
mod context;
pub mod plugin;
mod walk;

pub use abilities::Ability;
pub use answer::{Answer, Census, Outcome, Stop};
pub use context::{Context, Progress, Settings};
pub use invar_ir as ir;
pub use num_bigint::BigUint;
pub use walk::{StateId, Walker};

use ir::Problem;

pub trait Backend: Send + Sync {
    /// What `-b` calls it.
    fn name(&self) -> &str;

    /// One line for `invar backends`.
    fn description(&self) -> &str;

    /// It is given only problems whose [`Ability::needed_by`] are all among these.
    fn abilities(&self) -> Vec<Ability>;

    /// The keys that it reads from [`Settings::options`], each with a line of help.
    fn options(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Answers the problem, or stops within a second of [`Context::is_cancelled`].
    fn solve(&self, problem: &Problem, context: &Context) -> Answer;
}
