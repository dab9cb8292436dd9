// A cell whose row and column are computed with is stored as those, and is a cell all the same.
//! explore: 108 states, depth 10
open std/matrix[Square]

matrix Square[3, 4] {}
var knight: Square
var mark: lone Square

pred leap[a, b: Square] { abs[a.row - b.row] * abs[a.col - b.col] = 2 }

init { knight = Square[0, 0] and no mark }
trans jump[rows, cols: -2..2] {
  knight' = offset[knight, rows, cols]
  leap[knight, knight']
}
trans drop { no mark and some knight.up and mark' = knight.up }

reach Corner { knight = Square[2, 3] } expect 3 moves
reach Marked { some mark and mark = knight } expect 5 moves
check NeverLow { always no mark & bottomRow }
check Same { always (some mark implies (mark = knight iff mark.row = knight.row and mark.col = knight.col)) }
