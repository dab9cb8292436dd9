// Each cell holds the sum of the one before, for which no room is enough.
//! backends: auto sat
var n: 0..5
var row: 0..3 -> set 0..3
init { n = 5 and no row }
trans count { row'[0] = n and all i: 1..3 | row'[i] = plus[row'[i - 1], 1] } //~ error: `row` out of
check { always n = 5 } //~ fault
