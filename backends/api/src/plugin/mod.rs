//! Back ends in shared libraries.
//!
//! Only C types and JSON text cross the [`abi`]. [`export_backend!`](crate::export_backend) puts a
//! [`Backend`](crate::Backend) behind it, and [`Plugin`] makes a `Backend` of it again. The library
//! is loaded only in a child process, which runs [`serve`], so whatever it does costs one command.

pub mod abi;
mod child;
mod export;
mod host;
mod library;
mod parent;
mod protocol;
mod signals;

pub use child::serve;
#[doc(hidden)]
pub use export::export;
pub use parent::{Launcher, Plugin};
pub use protocol::LoadError;
