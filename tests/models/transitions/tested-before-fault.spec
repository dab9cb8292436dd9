// A test of the next value sees the true number, so it keeps a step from being a fault.
//! explore: 4 states, depth 3, 1 deadlock
var n: 0..3
init { n = 0 }
trans up { n' = n + 1 and n' <= 3 }
check Bounded { always n <= 3 } //~ complete
