// A bound name keeps its value, even if its range is one atom that changes.
sig A { var g: A }
one sig O { var f: A }
check Stays { all x: O.f | always x = O.f } for exactly 2 A expect 1
run Moves { some x: O.f | after x != O.f } for exactly 2 A expect 1
run KeepsMoving { always some x: O.f | after x != O.f } for exactly 2 A expect 1
check Past { always all x: O.f | historically x = O.f } for exactly 2 A expect 1
check Compound { always all x: O.f | (x.g)' = x.g' } for exactly 2 A expect 0
run Summed { (sum x: O.f | (after x = O.f) implies 0 else 1) = 1 } for exactly 2 A expect 1
run Gathered { some { x: O.f | after x != O.f } } for exactly 2 A expect 1
