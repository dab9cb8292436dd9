//! explore: 5,478 states, depth 9, 958 deadlocks
open std/matrix[Square]

enum Mark { X, O }
matrix Square[3, 3] { var mark: lone Mark }
var next: Mark

pred won[m: Mark] { inARow[mark.m, 3] }

init { no mark and next = X }

trans write[s: Square] {
  no s.mark and no m: Mark | won[m]
  s.mark' = next
  next' != next
}

reach Crosses { won[X] } expect 5 moves //~ report: write[Square[
reach Noughts { won[O] } expect 6 moves
reach Draw { deadlock and no m: Mark | won[m] } expect 9 moves
check NotBoth { always not (won[X] and won[O]) } //~ complete
