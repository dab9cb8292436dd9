// Next values may be defined by other next values, or only constrained.
//! explore: 6 states
var x, y: 0..7
var z: 0..3

init { x = 0 and y = 1 and z = 0 }

trans chain { x < 2 and y' = x' + 1 and x' = x + 1 and z' > z and z' <= x' + 1 }
trans circle { x = 2 and x' = y' and y' = x' and x' = 7 and z' = 0 }
trans clash[a, b: 0..1] { a != b and x' = a and x' = b } //~ warning: can never fire

check Linked { always (x < 7 implies y = x + 1) }
reach Closed { y = 7 } expect 3 moves
