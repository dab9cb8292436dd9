// White's strategy, after Bratko: play a move that fits the first step that any move fits.
module bratko

open chess

// Each flaw breaks the strategy in one place, to show what the proofs catch.
enum Flaw { Sound, NoLPattern, SqueezeToStalemate, CarelessHoming }
const FLAW: Flaw = Sound

// ---- The vocabulary ----

// Half the perimeter of the rectangle in which the rook's two lines shut the black king.
fun room[p: Position]: Int {
  (some i: Axis | p.rook.along[i] = p.foe.along[i]) implies 2 * N - 1 else side[p, Files] + side[p, Ranks]
}

fun side[p: Position, i: Axis]: Int {
  let r = p.rook.along[i] | p.foe.along[i] < r implies r else N - 1 - r
}

// How far the white king is from the critical square: the rook's neighbour on the black king's side.
fun distance[p: Position]: Int { gap[p, Files] + gap[p, Ranks] }

fun gap[p: Position, i: Axis]: Int {
  let r = p.rook.along[i] | abs[p.king.along[i] - (r + sign[p.foe.along[i] - r])]
}

pred exposed[p: Position] { chebyshev[p.king, p.rook] > chebyshev[p.foe, p.rook] }
pred divides[p: Position] { some i: Axis | inside[p.king.along[i], p.rook.along[i], p.foe.along[i]] }

// The kings face each other across one square, and the rook stands beside the white one.
pred lPattern[p: Position] {
  some i: Axis {
    p.king.along[i] = p.foe.along[i] and abs[p.king.across[i] - p.foe.across[i]] = 2
    p.rook.across[i] = p.king.across[i] and abs[p.rook.along[i] - p.king.along[i]] = 1
  }
}

// Once the room is small, the white king neither joins the black king's edge nor heads for it past the rook.
pred cornerGuard[p, q: Position] {
  room[q] > 3 or no i: Axis | let k = p.foe.along[i], r = p.rook.along[i] {
    q.king.along[i] = k and onRim[k] or
    touching[p.king, p.rook] and (
      k = 0 and r = 1 and q.king.along[i] < p.king.along[i] or
      k = N - 1 and r = N - 2 and q.king.along[i] > p.king.along[i])
  }
}

// The rook comes to the line beside the white king, on the black king's side if there is one.
pred homing[p, q: Position, i: Axis] {
  let w = p.king.along[i], k = p.foe.along[i], r = q.rook.along[i] |
    k != w implies r = w + sign[k - w] else p.rook.along[i] = w and abs[r - w] = 1
}

// Whatever Black does, White mates next. Three patterns, seen from each edge and both its ends, cover it.
pred ready[p: Position] {
  some i: Axis, edge, end: {0, N - 1} {
    let kx = abs[p.foe.along[i] - edge], ky = abs[p.foe.across[i] - end],
        wx = abs[p.king.along[i] - edge], wy = abs[p.king.across[i] - end],
        rx = abs[p.rook.along[i] - edge], ry = abs[p.rook.across[i] - end] {
      kx = 0
      ky = 0 and wx = 1 and wy = 2 and rx >= 3 and ry >= 1 or
      ky = 1 and wx = 2 and wy = 1 and rx >= 1 and ry = 2 or
      wx = 2 and wy = ky - 1 and rx >= 2 and ry = ky + 1
    }
  }
}

// ---- The steps, in order ----

enum Step {
  ImmediateMate, ReadyToMate,
  Squeeze, ApproachDiag, ApproachNonDiag, KeepRoomDiag, KeepRoomNonDiag,
  RookHome, RookSafe, RookSafeSmallBoards
}

const Mating = ImmediateMate + ReadyToMate
const Preparing = RookHome + RookSafe + RookSafeSmallBoards
const Basic = Step - Mating - Preparing

pred fits[s: Step, p, q: Position] {
  whiteMove[p, q]
  not stalemate[q] or FLAW = SqueezeToStalemate and s = Squeeze
  s = ImmediateMate implies mate[q]
  else s = ReadyToMate implies ready[q]
  else kingMove[p, q] and kingFits[s, p, q] or some i: Axis | rookMove[p, q, i] and rookFits[s, p, q, i]
}

pred kingFits[s: Step, p, q: Position] {
  s in ((all i: Axis | q.king.along[i] != p.king.along[i]) implies ApproachDiag + KeepRoomDiag else ApproachNonDiag + KeepRoomNonDiag)
  not exposed[q]
  cornerGuard[p, q]
  s in ApproachDiag + ApproachNonDiag
    implies distance[q] < distance[p] and (divides[q] or lPattern[q] and FLAW != NoLPattern)
    else chebyshev[q.king, p.rook] <= chebyshev[p.king, p.rook] and divides[q]
}

// The rook moves along the axis `i`.
pred rookFits[s: Step, p, q: Position, i: Axis] {
  let away = chebyshev[p.foe, q.rook], toEdge = onRim[q.rook.along[i]] {
    s = Squeeze and room[q] < room[p] and not exposed[q] and divides[q] or
    s = RookHome and homing[p, q, i] and (away >= 2 or touching[p.king, q.rook] or FLAW = CarelessHoming) or
    s = RookSafe and toEdge and away >= 3 or
    s = RookSafeSmallBoards and toEdge and away = 2 and some j: Axis | q.rook.along[j] = p.king.along[j]
  }
}

pred possible[s: Step, p: Position] { some m: Moves, q: played[p, m] | fits[s, p, q] }

// The first step that some move fits.
fun stepOf[p: Position]: set Step { { s: Step | possible[s, p] and no t: s.prevs | possible[t, p] } }

// No other squeeze leaves less room.
pred tightest[p, q: Position] { no m: RookMoves, r: played[p, m] | fits[Squeeze, p, r] and room[r] < room[q] }

pred permitted[p, q: Position] { some s: stepOf[p] | fits[s, p, q] and (s = Squeeze implies tightest[p, q]) }
