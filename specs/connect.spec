// Connect Three and Connect Four: pieces drop down the columns, and the first LINE in a row wins.
open std/matrix[Square]

const COLS = 4
const ROWS = 4
const LINE = 3

enum Piece { X, O }
matrix Square[ROWS, COLS] { var piece: lone Piece }
var turn: Piece

fun opponent[p: Piece]: Piece { Piece - p }
pred wins[p: Piece] { inARow[piece.p, LINE] }
pred won { some p: Piece | wins[p] }

init { no piece and turn = X }

trans drop[s: Square] {
  no s.piece and not won
  s in bottomRow or some s.down.piece
  s.piece' = turn
  turn' = opponent[turn]
}

// Each player can keep the other from winning.
pred drawn { all p: Piece | force[turn = p] always not wins[opponent[p]] }

reach XWins { wins[X] } expect 5 moves
reach OWins { wins[O] } expect 6 moves
reach Tie { deadlock and not won } expect 16 moves

// The first player wins Connect Three in 9 moves, and cannot be sure to in fewer.
check WinInNine { force[turn = X] eventually within 9 wins[X] }
check NoFasterWin { not force[turn = X] eventually within 8 wins[X] }

check ConnectFourIsDrawn { drawn } with LINE = 4
check WideConnectFourIsDrawn { drawn } with LINE = 4, COLS = 5
