//! Invar's word-level SMT back end, on Z3.
