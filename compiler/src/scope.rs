//! Scope inference: how many atoms each signature may have in a command.

use std::collections::BTreeMap;

use crate::diagnostic::Diagnostic;
use crate::model::{Command, Model, SigId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SigScope {
    pub size: u32,
    pub exact: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    /// Every top-level and extending signature; no subset and no matrix. A size is already raised to
    /// hold the atoms that exact descendants need.
    pub sigs: BTreeMap<SigId, SigScope>,
    pub bit_width: u32,
    pub longest_seq: u32,
    /// The exact number of strings, if the command gives one.
    pub strings: Option<u32>,
}

/// Infers the scope of `command`. `overall` and `sizes` are the values of the numbers in its
/// scope clause, `sizes` in the order of its entries.
pub fn infer(
    _model: &Model,
    command: &Command,
    _overall: Option<u32>,
    _sizes: &[u32],
) -> Result<Scope, Diagnostic> {
    Err(Diagnostic::error(
        command.span,
        "scopes are not inferred yet",
    ))
}
