// What a branch does not write keeps its value.
//! explore: 27 states
enum Slot { A, B, C }
var level: Slot -> one (0..2)

init { all s: Slot | level[s] = 0 }

trans raise[s: Slot] { level[s] < 2 and level'[s] = level[s] + 1 }
trans either { level'[A] = 0 or level'[B] = 0 }
trans drain { all s: Slot | level[s] = 2 implies level'[s] = 0 }

check OneAtATime { always (taken raise[A] implies level'[B] = level[B] and level'[C] = level[C]) }
check OnlyTheBranchTaken { always (taken either implies level'[C] = level[C] and (level'[A] = level[A] or level'[B] = level[B])) }
check MissingElse { always (taken drain implies all s: Slot | level[s] < 2 implies level'[s] = level[s]) }
reach Full { all s: Slot | level[s] = 2 } expect 6 moves
