// `*r` pairs each number with itself. That leaves the declared set, so it is no step and no fault.
//! explore: 2 states, depth 0, 2 deadlocks
enum Hue { Green }
var r: Hue -> Hue
fair trans close { r' = *r }
run Stuck { always deadlock } expect 1
