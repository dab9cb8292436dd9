// The rules of chess for king and rook against king, on a board of any size from 4.
module chess

open std/matrix[Square]

const N: 4..64 = 8
matrix Square[N, N] {}

// If the black king stands on the rook's square, he has taken it.
record Position { king, rook, foe: Square }

// ---- Geometry. Most rules hold along the files or along the ranks, so they speak of an axis. ----

enum Axis { Files, Ranks }

fun along[s: Square, i: Axis]: Int { i = Files implies s.col else s.row }
fun across[s: Square, i: Axis]: Int { i = Files implies s.row else s.col }
fun sign[v: Int]: -1..1 { max[{-1, min[{1, v}]}] }

pred inside[u, v, w: Int] { u < v and v < w or w < v and v < u }
pred onRim[v: Int] { v = 0 or v = N - 1 }
pred touching[a, b: Square] { abs[a.col - b.col] <= 1 and abs[a.row - b.row] <= 1 }

pred between[a, b, c: Square] {
  some i: Axis {
    a.along[i] = b.along[i] and b.along[i] = c.along[i]
    inside[a.across[i], b.across[i], c.across[i]]
  }
}

// ---- Positions ----

pred inCheck[p: Position] {
  one i: Axis | p.rook.along[i] = p.foe.along[i]
  not between[p.rook, p.king, p.foe]
}

pred legalForBlack[p: Position] {
  not touching[p.king, p.foe]
  p.rook != p.king
  p.rook != p.foe
}

pred legalForWhite[p: Position] { legalForBlack[p] and not inCheck[p] }

// ---- Black's moves ----

// The black king may go to `s`. He may take the rook.
pred blackMove[p: Position, s: Square] {
  s != p.foe and touching[p.foe, s]
  not touching[p.king, s]
  not inCheck[Position[p.king, p.rook, s]]
}

pred blackCanMove[p: Position] { some x, y: -1..1 | some s: offset[p.foe, y, x] | blackMove[p, s] }

pred mate[p: Position] { inCheck[p] and not blackCanMove[p] }
pred stalemate[p: Position] { not inCheck[p] and not blackCanMove[p] }

// ---- White's moves, from `p` to `q` ----

pred kingMove[p, q: Position] { q.rook = p.rook and q.king != p.king and touching[p.king, q.king] }

// The rook moves along the axis `i`.
pred rookMove[p, q: Position, i: Axis] {
  q.king = p.king
  q.rook.along[i] != p.rook.along[i] and q.rook.across[i] = p.rook.across[i]
  not between[p.rook, p.king, q.rook]
  not between[p.rook, p.foe, q.rook]
}

pred whiteMove[p, q: Position] { legalForBlack[q] and (kingMove[p, q] or some i: Axis | rookMove[p, q, i]) }

// What White can try: the king by (x, y), or the rook to file x or to rank y.
enum Kind { KingBy, RookToFile, RookToRank }
record Move { kind: Kind, x, y: -1..N - 1 }

const KingMoves = { m: Move | m.kind = KingBy and max[{abs[m.x], abs[m.y]}] = 1 }
const RookMoves = {
  m: Move | m.kind = RookToFile and m.x >= 0 and m.y = 0 or m.kind = RookToRank and m.x = 0 and m.y >= 0
}
const Moves = KingMoves + RookMoves

// There is no such position if the king would leave the board.
fun played[p: Position, m: Move]: lone Position {
  m.kind = KingBy implies Position[offset[p.king, m.y, m.x], p.rook, p.foe]
  else m.kind = RookToFile implies Position[p.king, Square[p.rook.row, m.x], p.foe]
  else Position[p.king, Square[m.y, p.rook.col], p.foe]
}
