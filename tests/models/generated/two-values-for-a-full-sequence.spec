// No sequence is both, so this is no step at all, and no fault.
//! explore: 3 states, depth 0, 3 deadlocks
enum Hue { Blue }
var row: seq[2] Hue
trans both { row' = row and row' = row.add[Blue] }
check Stuck { always deadlock }
