// An estimate never changes an answer, whether it is right or wrong.
//! backends: explicit
var at: 0..20

init { at = 0 }

trans walk { at < 20 and at' = at + 1 }
trans leap { at = 1 and at' = 17 }

// Consistent, so the search is A*.
reach Near { at = 20 } guided (at >= 17 implies 20 - at else 3) expect 5 moves

// Consistent along the walk, which is all that A* would visit. It hides the leap.
reach Hidden { at = 16 or at = 19 } guided (at > 16 implies 99 else 16 - at) expect 4 moves

// Never falls, but is not 0 at the nearer goal.
reach Above { at = 17 or at = 5 } guided (at >= 17 implies 50 else 0) expect 2 moves

reach Exactly { at = 20 } for exactly 20 moves guided (at >= 17 implies 20 - at else 3) expect 20 moves
reach Within { at = 20 } for 4 moves guided (at >= 17 implies 20 - at else 3) expect 0
