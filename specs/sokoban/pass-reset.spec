// The pass-reset device has three ports and six states. Which of these 18 pairs lead to which others?
// One command answers all 306 questions.
open rules with LEVEL = "levels/pass-reset.xsb"

enum Port { A, B, C }
type State = 0..5

const square = {A -> Cell[4, 1], B -> Cell[10, 7], C -> Cell[1, 7]}

// The two upper boxes have three placings, and the reverser below them has two.
const upper = {0 -> Cell[3, {3, 5}], 1 -> Cell[3, {3, 6}], 2 -> Cell[3, {4, 6}]}
const lower = {0 -> Cell[{8, 10}, 9], 1 -> Cell[{9, 11}, 9]}

fun port: lone Port { square.player }
fun state: lone State { { s: State | boxes = upper[s % 3] + lower[s / 3] } }

const firstPort: Port
const firstState: State

reach Transitions { some port and some state and port -> state != firstPort -> firstState }
  from { player = square[firstPort] and boxes = upper[firstState % 3] + lower[firstState / 3] }
  distinct firstPort, firstState, port, state
  expect 22 instances
