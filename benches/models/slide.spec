// The sliding puzzle, from the solved position with the blank in the last cell.
open std/matrix[Cell]

const ROWS = 2
const COLS = 5

matrix Cell[ROWS, COLS] { var tile: 0..ROWS * COLS - 1 }
var gap: Cell

init {
  all c: Cell | c.tile = (ordinal[c] + 1) % (ROWS * COLS)
  gap = tile.0
}

trans slide[d: Direction] {
  let to = gap.step[d] {
    gap' = to
    gap.tile' = to.tile
    to.tile' = 0
  }
}
