// Peg solitaire: a set on a board.
open std/matrix[Hole]
const ROWS = 4
const COLS = 6
matrix Hole[ROWS, COLS] {}
var pegs: set Hole

init { pegs = Hole - Hole[1, 1] }
trans jump[from: pegs, d: Direction] {
  some over: from.step[d] & pegs, to: over.step[d] - pegs | pegs' = pegs - from - over + to
}

reach Solved { one pegs }
reach Endings { deadlock } distinct pegs
