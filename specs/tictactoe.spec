// Tic-tac-toe: every way that a game can end, and the result of perfect play.
open std/matrix[Square]

const N = 3

enum Piece { X, O }
matrix Square[N, N] { var piece: lone Piece }
var turn: Piece

fun opponent[p: Piece]: Piece { Piece - p }
pred wins[p: Piece] { inARow[piece.p, N] }
pred won { some p: Piece | wins[p] }

init { no piece and turn = X }

trans play[s: Square] {
  no s.piece and not won
  s.piece' = turn
  turn' = opponent[turn]
}

reach XWins { wins[X] } expect 5 moves
reach OWins { wins[O] } expect 6 moves
reach OStartsAndXWins { wins[X] } from { no piece and turn = O } expect 6 moves
reach Tie { deadlock and not won } expect 9 moves

// Each player can keep the other from winning.
check PerfectPlayDraws { all p: Piece | force[turn = p] always not wins[opponent[p]] }
