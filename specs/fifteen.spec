// The sliding-tile puzzle on an N x N board. Tile 0 is the gap.
open std/matrix[Cell]

const N = 4

// Forbids a move that takes back the one before it.
const NO_UNDO = false

matrix Cell[N, N] { var tile: 0..N*N-1 }
var gap: Cell
var undo: lone Direction

fact { gap = tile.0 and no undo }

pred solved { all s: Cell | s.tile = (ordinal[s] + 1) % (N * N) }

init { solved }

trans slide[d: Direction] {
  let to = gap.step[d] {
    gap' = to
    gap.tile' = to.tile
    to.tile' = 0
  }
  NO_UNDO implies d not in undo and undo' = d.opposite
}

// A move brings one tile one step nearer home at best, so this is never more than the moves left.
fun distance: Int {
  sum s: Cell | s.tile = 0 implies 0 else abs[s.row - (s.tile - 1) / N] + abs[s.col - (s.tile - 1) % N]
}

pred easy {
  tile = [[ 1,  2,  4,  8],
          [ 5,  6,  7,  3],
          [ 9, 10,  0, 15],
          [13, 14, 12, 11]]
}

pred hard {
  tile = [[ 1,  9,  3,  7],
          [ 5,  0,  2,  4],
          [14, 10,  8, 12],
          [13, 15, 11,  6]]
}

reach Easy { solved } from { easy } expect 12 moves
reach Hard { solved } from { hard } guided distance expect 32 moves

// Each move changes the gap's colour on a chessboard, so no odd length works.
reach Thirteen { solved } for exactly 13 moves from { easy } expect 0
reach Fourteen { solved } for exactly 14 moves from { easy } expect 1

// The no-undo rule keeps the shortest solution, but it loses every one of 14 moves.
reach EasyNoUndo { solved } with NO_UNDO = true from { easy } expect 12 moves
reach FourteenNoUndo { solved } for exactly 14 moves with NO_UNDO = true from { easy } expect 0
reach SixteenNoUndo { solved } for exactly 16 moves with NO_UNDO = true from { easy } expect 1

// No start of the 8-puzzle is further from its goal.
reach HardestEight { solved } with N = 3 from { tile = [[8, 6, 7], [2, 5, 4], [3, 0, 1]] } expect 31 moves
