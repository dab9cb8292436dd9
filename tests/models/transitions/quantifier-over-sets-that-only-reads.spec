//! backends: auto sat
// A primed compound expression writes nothing, so the quantifier need not be expanded.
var n: 0..3
init { n = 0 }
trans up { n' = (n + 1) % 4 and all s: set 0..1 | (n + #s)' <= 4 }
check Low { always n <= 2 }
