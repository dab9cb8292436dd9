// Declarations may use those that follow, and a model's own names come before a library's.
//! backends: auto
//! no warnings
open std/matrix[Cell]
open std/matrix[Line] as line

var at: Free
type Row = Cell -> lone Height
const Free = Cell - Cell[0, SIZE - 1]
matrix Cell[SIZE, SIZE] { left: Height }
matrix Line[1, 4] {}
matrix Cube[2, 2, 2] {}
type Height = 0..tallest
fun tallest: Int { SIZE + 1 }
const SIZE = 2
const goal: Row = [[1, _], [_, 3]]
const corners = [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]
sig Marked in Height {}

fun abs[n: Int]: Int { 0 - n - 1 }

check Own { abs[1] = -2 and (all c: Cell | c.left in Height) }
check Two { Line[0, 0].step[Right] = Line[0, 1] and Cell[0, 0].step[Down] = Cell[1, 0] }
check Literals { #goal = 2 and corners[Cube[1, 0, 1]] = 6 }
check Axes { all c: Cube | axis[c, 2] = c.layer and extent[Cube, 2] = 2 and dimensions[Cube] = 3 }
check Subset { Marked in 0..3 and at != Cell[0, 1] }
