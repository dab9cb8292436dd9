//! Invar, a model checker.
