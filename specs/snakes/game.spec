// Snakes and Ladders for two players, and the proof that it refines the race of turns.spec.
open board
open turns as race

const Berrington = {
  7 -> 25, 20 -> 81, 42 -> 76, 49 -> 90, 53 -> 92, 61 -> 95, 65 -> 86, 79 -> 99,
  43 -> 21, 45 -> 4, 47 -> 8, 51 -> 10, 54 -> 6, 58 -> 16, 63 -> 35, 68 -> 8, 72 -> 0,
  82 -> 18, 91 -> 50, 94 -> 23, 97 -> 27
}

// It has 101 squares, since play starts off the board.
const Classic = {
  1 -> 38, 4 -> 14, 9 -> 31, 21 -> 42, 28 -> 84, 36 -> 44, 51 -> 67, 71 -> 91, 80 -> 100,
  16 -> 6, 47 -> 26, 49 -> 11, 56 -> 53, 62 -> 19, 64 -> 60, 87 -> 24, 93 -> 73, 95 -> 75, 98 -> 78
}

// It has 12 squares: one ladder at the start, and six snakes in a row.
const Pit = 1 -> 10 + (4..9) -> 3

const JUMPS = Berrington
const jump: Square -> one Square = { s: Square, t: s } ++ JUMPS

// Turn either off for a fault that the refinement must catch.
const SWAP = true
const STOP = true

init { mover = 0 and waiter = 0 }

trans play[die: Die] {
  STOP implies not done
  let to = roll[jump, mover, die] |
    SWAP implies mover' = waiter and waiter' = to else mover' = to
}

pred refines { always all die: Die | taken play[die] implies race/turn[roll[jump, mover, die]] }

check Refines { refines }
check NoSwap { refines } with SWAP = false expect 1 move
check NoStop { refines } with STOP = false expect 12 moves

check Valid { valid[jump] }
check AtRest { always (resting[jump, mover] and resting[jump, waiter]) }
reach ShortestGame { done } expect 11 moves

// The game can always be won, yet it need not end.
check Winnable { always can eventually done }
check Ends { eventually done } expect 1

check ClassicValid { valid[jump] } with N = 101, JUMPS = Classic
reach ClassicShortestGame { done } with N = 101, JUMPS = Classic expect 13 moves

// The pit can be won, but two bad rolls trap both players.
reach PitCanBeWon { done } with N = 12, JUMPS = Pit expect 3 moves
check PitIsATrap { always can eventually done } with N = 12, JUMPS = Pit expect 2 moves
