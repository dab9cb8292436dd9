// Fifteen with no transitions, in classic Alloy style: one matrix of tiles for each ordered state.
// A game of k states has k - 1 moves.
open util/ordering[State]
open std/matrix[Cell]

const N = 4
type Tile = 0..N*N-1
const Gap = 0

matrix Cell[N, N]
sig State { tiles: Cell -> one Tile, gap: Cell } { tiles[gap] = Gap }

// The gap changes places with a tile beside it.
pred move[s, t: State] {
  t.gap in s.gap.neighbours
  t.tiles = s.tiles ++ s.gap -> s.tiles[t.gap] ++ t.gap -> Gap
}

fact Start {
  first.tiles = [[ 1,  2,  4,  8],
                 [ 5,  6,  7,  3],
                 [ 9, 10,  0, 15],
                 [13, 14, 12, 11]]
}

fact Moves { all s: State - last | move[s, s.next] }

pred solved { all c: Cell | last.tiles[c] = (ordinal[c] + 1) % (N * N) }
pred noUndo { no s: State | s.gap = s.next.next.gap }

run TenMoves { solved } for 11 State expect 0
run TwelveMoves { solved } for 13 State expect 1
run FourteenMoves { solved } for 15 State expect 1
run FourteenMovesNoUndo { solved and noUndo } for 15 State expect 0
