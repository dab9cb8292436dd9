//! explore: 4 states
// The element that is written is the one that `n'` names, and the others are kept.
var n: 0..3
var seen: set 0..3
init { n = 0 and no seen }
trans up { n < 3 and n' = n + 1 and n' in seen' }
check Counted { always #seen = n }
