//! backends: auto explicit
// A counterexample that extends to a run stands, whatever else goes out of range.
var n: 0..1
init { n = 0 }
trans wait {}
trans jump { n' = 5 }
trans up { n' = 1 }
fact { eventually n = 1 }
check { always n = 1 } expect 1
