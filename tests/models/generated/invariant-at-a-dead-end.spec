// The fact lets no step leave `n = 1`, so a lemma about steps says nothing of that state.
var n: 0..1
trans wait {}
fact { always n + n' = 0 }
check Still { always n' = n }
check Low { always n = 0 } using only Still //~ unknown
check Searched { always n = 0 } expect 1
