//! Invar's compiler: from source text to a typed model and IR problems.
