// The room: a pass-reset behind four one-way devices. It is entered at A and left at B or C.
// Leaving at B can arm it, and only an armed room can be left at C without spoiling it.
open rules with LEVEL = "levels/room.xsb"

// The room stands alone, and the player is carried from its exits back to A.
const ALONE = true

enum Exit { B, C }
type State = 0..5

const A = Cell[3, 1]
const square = {B -> Cell[17, 10], C -> Cell[3, 19]}

// The pass-reset's states, with the one-way devices at rest. State 0 is solved and state 1 is armed.
const oneWays = {Cell[5, 6], Cell[9, 4], Cell[14, 8], Cell[3, 16]}
const upper = {0 -> Cell[3, {9, 11}], 1 -> Cell[3, {9, 12}], 2 -> Cell[3, {10, 12}]}
const lower = {0 -> Cell[{8, 10}, 15], 1 -> Cell[{9, 11}, 15]}

fun exit: lone Exit { square.player }
fun state: lone State { { s: State | boxes = oneWays + upper[s % 3] + lower[s / 3] } }

var enteredIn: State
fact { enteredIn = 0 }

trans comeBack {
  ALONE and some exit and some state
  player' = A and enteredIn' = state
}

// C can be reached on the first visit, but the room can then never be restored.
pred recoverable { can eventually (player = A and solved) }
reach ShortCut { exit = C } counting comeBack expect cost 0
reach SafeShortCut { exit = C and some state and enteredIn = 0 and recoverable } expect 0

// From 0 to B in 0 or 1; from 1 to B in 0 or 1, or to C in 0.
reach Transitions { some exit and some state and recoverable } distinct enteredIn, exit, state expect 5 instances

// A whole level: the room, a corridor from B back to A, and one more box behind C.
reach FewestMoves { solved } with LEVEL = "levels/one-room.xsb", ALONE = false expect 167 moves
reach FewestPushes { solved } with LEVEL = "levels/one-room.xsb", ALONE = false counting push expect cost 17
