// The two theorems of strategy.spec, proved without a search of the game: nine lemmas about a
// few moves each, and then a derivation that sets the rules aside and uses the lemmas alone.
//! skip
open chess
open bratko

var whiteKing, whiteRook, blackKing: Square
// White has moved, and Black has no answer.
var over: bool

fun now: Position { Position[whiteKing, whiteRook, blackKing] }

init { not over and legalForWhite[now] }

// One move here is a round: White's ply and Black's answer.
trans round {
  not over
  some m: Moves, q: played[now, m] | whiteKing' = q.king and whiteRook' = q.rook
  let q = Position[whiteKing', whiteRook', blackKing] {
    permitted[now, q]
    blackCanMove[q] implies {
      some x, y: -1..1 | blackKing' = offset[blackKing, y, x]
      blackMove[q, blackKing']
    } else over'
  }
}

pred plays[kinds: set Step] { not over and some kinds & stepOf[now] }
// The next round starts with a step of this kind. `a; b` says that `b` holds one round after `a`.
pred roundOf[kinds: set Step] { plays[kinds] and taken round }
fun measure: Int { 6 * room[now] + distance[now] }

// A lemma without `always` is about the first position, and so about every legal one.
check L1 { always (over or legalForWhite[now]) }
check L2 { roundOf[Step] }
check L3 { always (over implies mate[now]) } using L1
check L4 {
  roundOf[ImmediateMate] implies after over
  roundOf[ReadyToMate] implies after plays[ImmediateMate]
}
check L5 { roundOf[Basic] implies after plays[Basic + Mating] }
// L6 follows from these two and the lemmas so far.
check StaysOver { always (over implies after over) }
check Opening { not (roundOf[Preparing]; roundOf[Preparing]; roundOf[Preparing]; plays[Preparing]) }
check L6 { after after after not plays[Preparing] } using only L1, L2, L4, L5, StaysOver, Opening
check L7 { roundOf[Basic] implies (room[now])' <= room[now] }
check L8 { room[now] > 3 and (roundOf[Basic]; roundOf[Basic]; roundOf[Basic]) implies measure''' < measure }
check L9 { room[now] <= 3 implies not (roundOf[Basic]; roundOf[Basic]; roundOf[Basic]; plays[Basic]) }

// Theorem 1: the rounds stop only when Black is mated.
check EndsInMate { always (taken round or over and mate[now]) } using only L1, L2, L3

// Theorem 2: after the opening only basic steps are left, and the measure falls every three rounds.
check Ends { eventually over } decreases measure every 3 moves after 3 moves using only L1, L2, L4, L6, L8, L9
