//! A decision-diagram back end for Invar, built as a plugin.
