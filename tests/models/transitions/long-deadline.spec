// The work grows with the number of moves, and no faster.
//! backends: explicit
var x: 0..3
init { x = 0 }
trans up { x < 3 and x' = x + 1 }
check InTime { eventually within 3000 x = 3 }
