// King and rook against king: from every legal position, White's strategy mates, whichever
// permitted move White picks and however Black answers. Here the whole game is searched.
//! skip
open chess
open bratko

enum Side { White, Black }

var whiteKing, whiteRook, blackKing: Square
var turn: Side

fun now: Position { Position[whiteKing, whiteRook, blackKing] }

init { turn = White and legalForWhite[now] }

trans white[m: Moves] {
  turn = White and whiteRook != blackKing
  some q: played[now, m] | permitted[now, q] and whiteKing' = q.king and whiteRook' = q.rook
  turn' = Black
}

trans black[x, y: -1..1] {
  turn = Black
  some s: offset[blackKing, y, x] | blackMove[now, s] and blackKing' = s
  turn' = White
}

pred won { turn = Black and mate[now] }

// Theorem 1: a play that ends, ends in mate. Theorem 2: every play ends.
check EndsInMate { always (deadlock implies won) }
check Ends { eventually deadlock }

// The longest win takes exactly this many plies.
const PLIES = N = 4 implies 19 else N = 5 implies 31 else N = 6 implies 43 else N = 12 implies 109 else 65
check WinsInTime { must eventually within PLIES won }
run NoSooner { not must eventually within PLIES - 1 won }
