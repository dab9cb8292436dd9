//! explore: 4 states
// Values out of range would solve these too, but nothing asks for one.
var row: 0..1 -> one 0..3
init { row = (0..1) -> 0 }
trans level { row'[0] = row'[1] and row'[1] = row'[0] }
trans never { row'[0] = row'[0] + 1 } //~ warning: can never fire
check Level { always row[0] = row[1] }
