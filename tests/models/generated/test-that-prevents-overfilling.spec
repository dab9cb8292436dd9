//! explore: 3 states, depth 2, 1 deadlock
var row: seq[2] bool
init { no row }
trans grow { row' = row.add[true] and #row' <= 2 }
check Anything { always #row <= 2 }
