//! Traces in the Informal Trace Format (Apalache's ADR-015).
//!
//! A name declared `one` is its value, a set is a `#set`, a field or an arrow is a `#map`, a
//! sequence is a list and a record is an object. An atom is its name; a string keeps its quotes,
//! to tell it from one. The `#meta` objects hold the steps and all else that reading needs.

mod read;
mod write;

use std::collections::BTreeMap;

use invar_compiler::model::{FieldId, GlobalId, Model, SigId, Stored};

use crate::report::view::unique_name;

pub use read::Saved;
pub use write::write;

/// The field of a record's object that names its type.
const RECORD_TYPE: &str = "$type";

/// Every name that a state can give a value, under a key of its own.
fn keys(model: &Model) -> BTreeMap<String, Stored> {
    let sigs = SigId::all(model).map(Stored::Sig);
    let mut keys = BTreeMap::new();
    for stored in sigs
        .chain(FieldId::all(model).map(Stored::Field))
        .chain(GlobalId::all(model).map(Stored::Global))
    {
        let mut key = unique_name(model, stored);
        while keys.contains_key(&key) {
            key.push('_');
        }
        keys.insert(key, stored);
    }
    keys
}
