var n, twice: 0..8
fact { always twice = 2 * n } //~ error: no transition writes `twice`
trans up { n < 4 and n' = n + 1 }
reach Top { n = 4 } //~ fault
