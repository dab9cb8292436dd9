// A test of the next value does not hide that one branch sets it out of range.
var n: 0..2
init { n = 0 }
trans step { (n' = n - 1 or n = 1) and n' != n } //~ error: out of its declared range
check Anything { always n <= 2 } //~ fault
