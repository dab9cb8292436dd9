// Each property is false whatever the next state is, so its counterexample may have no move.
var n: 0..3
init { n = 0 }
trans up { n < 3 and n' = n + 1 }

check { always n' != n' } expect 1
check { always n' > 100 } expect 1
check { eventually n > 100 } expect 1
run { always eventually lone n } expect 1
