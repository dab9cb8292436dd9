//! Solver-free symbolic algorithms: bit-blasting, unrolling and induction.
