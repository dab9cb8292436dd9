//! The grammar, syntax tree and formatter of Invar's language.
