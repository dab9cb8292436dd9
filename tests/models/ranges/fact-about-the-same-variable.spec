// A fact cannot hide that its own variable goes out of range.
var n: 0..2
fact { always n <= 2 }
init { n = 0 }
trans up { n' = n + 1 } //~ error: out of its declared range
check Small { always n <= 2 } //~ fault
