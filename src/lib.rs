//! Invar checks models written in Alloy 6 plus matrices, exact numbers and transitions.
//!
//! Read a [`Spec`], hand its commands to a [`Checker`], and look at each [`Verdict`]:
//!
//! ```
//! use invar::{Checker, Options, Outcome, Spec};
//!
//! let spec = Spec::from_text(
//!     "marbles.spec",
//!     "var m: 1..100
//!      init { m = 1 }
//!      trans add    { m < 100 and m' = m + 1 }
//!      trans double { m <= 50 and m' = 2 * m }
//!      check NeverHundred { always m != 100 }",
//! )?;
//! let verdicts = Checker::new(Options::default()).check_all(&spec);
//! assert_eq!(verdicts[0].outcome, Outcome::Found);
//! assert_eq!(verdicts[0].moves, Some(8));
//! println!("{}", invar::report::verdict(&spec.model, &verdicts[0], Default::default()));
//! # Ok::<(), invar::Rejection>(())
//! ```
//!
//! A test that only wants every command to come out as hoped compares [`Verdict::status`] with
//! [`Status::Passed`].

#![warn(missing_docs)]

pub mod backends;
mod check;
mod limits;
mod loaders;
mod options;
pub mod report;
mod solve;
mod spec;
mod verdict;

pub use backends::Backends;
pub use check::Checker;
pub use invar_compiler as compiler;
pub use limits::big_thread;
pub use loaders::{FileLoader, Overlay};
pub use options::{Instances, Options};
pub use solve::Activity;
pub use spec::{Rejection, Spec};
pub use verdict::*;
