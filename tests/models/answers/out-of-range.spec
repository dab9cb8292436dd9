var n: 0..3
init { n = 0 }
trans up { n' = n + 1 } //~ error: out of its declared range

check Small { always n <= 3 } //~ fault //~ report: goes out of range
reach Two { n = 2 } expect 2 moves
