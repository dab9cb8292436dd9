// Every position of Connect Four on a small board. Play stops at a win.
open std/matrix[Cell]

const ROWS = 4
const COLS = 5

enum Colour { Red, Yellow }
matrix Cell[ROWS, COLS] { var disc: lone Colour }
var turn: Colour

init {
  no disc
  turn = Red
}

trans drop[c: Cell] {
  no p: Colour | inARow[disc.p, 4]
  no c.disc
  no c.down or some c.down.disc
  c.disc' = turn
  turn' != turn
}
