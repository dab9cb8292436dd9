//! explore: 4 states, depth 3, 1 deadlock
var n: 0..9
init { n = 0 }
trans up { n < 3 and n' = n + 1 }
trans reset { n = 7 and n' = 0 } //~ warning: `reset` can never fire

check Idle { always (n > 4 implies n = 9) } //~ warning: condition
