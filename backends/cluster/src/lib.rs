//! Explicit state search over several machines.
