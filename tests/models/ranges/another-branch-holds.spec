// The branch that goes out of range fails. That the other would hold with its value is no fault.
//! explore: 4 states
var n: 0..3
init { n = 0 }
trans step { n' != n or (n' = n + 1 and n' = 0) }
check Moves { always not deadlock }
