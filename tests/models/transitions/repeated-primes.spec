// A property may look several steps ahead, and a counterexample shows them all.
var n: 0..3
init { n = 0 }
trans turn { n' = (n + 1) % 4 }

check Period { always n'''' = n }
check NeverFalls { always n'' > n } expect 1
