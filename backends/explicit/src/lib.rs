//! Explicit state search with successors compiled to machine code.
