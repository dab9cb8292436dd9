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
trans round[m: Moves] {
  not over
  permitted[now, m]
  let q = played[now, m] {
    whiteKing' = q.king
    whiteRook' = q.rook
    blackCanMove[q] implies (some x, y: -1..1 | blackKing' = blackStep[q, x, y]) else over'
  }
}

pred plays[kinds: set Step] { not over and some kinds & stepOf[now] }
fun measure: Int { 6 * room[now] + distance[now] }

// A lemma without `always` is about the first position, and so about every legal one.
check L1 { always (over or legalForWhite[now]) }
check L2 { plays[Step] and not deadlock }
check L3 { always (over implies mate[now]) } using L1
check L4 { (plays[ImmediateMate] implies after over) and (plays[ReadyToMate] implies after plays[ImmediateMate]) }
check L5 { plays[Basic] implies after plays[Basic + Mating] }
check L6 { after after after not plays[Preparing] }
check L7 { plays[Basic] implies (room[now])' <= room[now] }
check L8 { room[now] > 3 and (plays[Basic]; plays[Basic]; plays[Basic]) implies measure''' < measure }
check L9 { room[now] <= 3 implies not (plays[Basic]; plays[Basic]; plays[Basic]; plays[Basic]) }

check EndsInMate { always (deadlock implies over and mate[now]) } using only L1, L2, L3

// After the opening only basic steps are left, and the measure falls every three rounds.
check Ends { eventually over } decreases measure every 3 moves after 3 moves using only L1, L2, L4, L6, L8, L9
