// The geometry of a matrix with two dimensions. Row 0 is at the top and column 0 at the left.
// Off the board there is nothing: `s.up` is empty in the top row.
module std/matrix[Cell]

open std/direction

fun rowCount: Int { extent[Cell, 0] }
fun colCount: Int { extent[Cell, 1] }

// ---- From a cell to another ----

fun offset[s: Cell, rows, cols: Int]: lone Cell { Cell[s.row + rows, s.col + cols] }

fun up: Cell -> lone Cell { { s: Cell, t: offset[s, -1, 0] } }
fun down: Cell -> lone Cell { { s: Cell, t: offset[s, 1, 0] } }
fun left: Cell -> lone Cell { { s: Cell, t: offset[s, 0, -1] } }
fun right: Cell -> lone Cell { { s: Cell, t: offset[s, 0, 1] } }

// `s.step[d]` is the next cell in the direction `d`.
fun step: Cell -> Direction -> lone Cell {
  { s: Cell, d: Direction,
    t: d = Up implies s.up else d = Down implies s.down else d = Left implies s.left else s.right }
}

// The cells that share a side, and those that share a side or a corner.
fun neighbours: Cell -> Cell { up + down + left + right }
fun around: Cell -> Cell { { s: Cell, t: Cell[s.row - 1..s.row + 1, s.col - 1..s.col + 1] - s } }

// In steps to `neighbours`, and in steps `around`.
fun manhattan[a, b: Cell]: Int { abs[a.row - b.row] + abs[a.col - b.col] }
fun chebyshev[a, b: Cell]: Int { max[{abs[a.row - b.row], abs[a.col - b.col]}] }

// ---- Lines as sets ----

fun rowAt[r: Int]: set Cell { Cell[r, Cell.col] }
fun colAt[c: Int]: set Cell { Cell[Cell.row, c] }

fun topRow: set Cell { rowAt[0] }
fun bottomRow: set Cell { rowAt[rowCount - 1] }
fun leftCol: set Cell { colAt[0] }
fun rightCol: set Cell { colAt[colCount - 1] }
fun border: set Cell { topRow + bottomRow + leftCol + rightCol }

// The lines through a cell. A diagonal falls to the right and an antidiagonal to the left.
fun rowOf[s: Cell]: set Cell { rowAt[s.row] }
fun colOf[s: Cell]: set Cell { colAt[s.col] }
fun diagonalOf[s: Cell]: set Cell { range[{ r: Cell.row, t: Cell[r, s.col - s.row + r] }] }
fun antidiagonalOf[s: Cell]: set Cell { range[{ r: Cell.row, t: Cell[r, s.col + s.row - r] }] }

// The cells beyond `s` in one direction, up to the edge.
fun ray[s: Cell, d: Direction]: set Cell {
  d = Up implies Cell[{ r: Cell.row | r < s.row }, s.col]
  else d = Down implies Cell[{ r: Cell.row | r > s.row }, s.col]
  else d = Left implies Cell[s.row, { c: Cell.col | c < s.col }]
  else Cell[s.row, { c: Cell.col | c > s.col }]
}

// Some `k` of the cells lie side by side in a row, a column or a diagonal.
pred inARow[cells: set Cell, k: Int] {
  some s: Cell |
    lineFrom[cells, k, s, 0, 1] or lineFrom[cells, k, s, 1, 0] or
    lineFrom[cells, k, s, 1, 1] or lineFrom[cells, k, s, 1, -1]
}

private pred lineFrom[cells: set Cell, k: Int, s: Cell, rows, cols: Int] {
  all i: 0..k - 1 | some cells & offset[s, i * rows, i * cols]
}

// ---- Lines as sequences of cells: `rowSeq[0].tile` is the sequence of the top row's tiles ----

fun rowSeq[r: Int]: Int -> lone Cell { { c: Cell.col, s: Cell[r, c] } }
fun colSeq[c: Int]: Int -> lone Cell { { r: Cell.row, s: Cell[r, c] } }

// From the top down.
fun diagonalSeq[s: Cell]: Int -> lone Cell {
  let back = min[{s.row, s.col}] | { i: Cell.row, t: offset[s, i - back, i - back] }
}

fun antidiagonalSeq[s: Cell]: Int -> lone Cell {
  let back = min[{s.row, colCount - 1 - s.col}] | { i: Cell.row, t: offset[s, i - back, back - i] }
}

// A cell's place in reading order, from 0.
fun ordinal[s: Cell]: Int { s.row * colCount + s.col }

// ---- Look-ups by element: `rightOf[tile, 5]` is the tile to the right of tile 5 ----
// An element that occurs several times has all that stand beside any of them.

fun beside[field: Cell -> univ, e: univ, d: Direction]: set range[field] { field.e.step[d].field }
fun above[field: Cell -> univ, e: univ]: set range[field] { field.e.up.field }
fun below[field: Cell -> univ, e: univ]: set range[field] { field.e.down.field }
fun leftOf[field: Cell -> univ, e: univ]: set range[field] { field.e.left.field }
fun rightOf[field: Cell -> univ, e: univ]: set range[field] { field.e.right.field }
