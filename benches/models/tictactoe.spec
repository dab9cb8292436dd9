// Every position of noughts and crosses. Play stops at a win.
open std/matrix[Square]

enum Piece { X, O }
matrix Square[3, 3] { var piece: lone Piece }
var turn: Piece

init {
  no piece
  turn = X
}

trans play[s: Square] {
  no s.piece
  no p: Piece | inARow[piece.p, 3]
  s.piece' = turn
  turn' != turn
}
