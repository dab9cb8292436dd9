// Each cell is computed from the next value of another, in either order.
const UP = true
var row: 0..3 -> one 0..4
init { row = (0..3) -> 1 }
trans up   { UP and row'[0] = row[0] + 1 and all i: 1..3 | row'[i] = row'[i - 1] + 1 } //~ error: `row` out of
trans down { not UP and (all i: 0..2 | row'[i] = row'[i + 1] + 1) and row'[3] = row[3] + 1 } //~ error: `row` out of
check { always row[0] <= 1 } //~ fault
check { always row[3] <= 1 } with UP = false //~ fault
