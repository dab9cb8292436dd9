// N dining philosophers, who take the left fork and then the right, and put them down in that order.
const N = 14
type Seat = 0..N - 1

enum Phase { Thinking, Hungry, Eating, Leaving }

var phase: Seat -> one Phase
var held: set Seat

fun rightFork[p: Seat]: Seat { (p + 1) % N }

init {
  all p: Seat | phase[p] = Thinking
  no held
}

trans takeLeft[p: Seat] {
  phase[p] = Thinking
  p not in held
  phase'[p] = Hungry
  p in held'
}

trans takeRight[p: Seat] {
  phase[p] = Hungry
  rightFork[p] not in held
  phase'[p] = Eating
  rightFork[p] in held'
}

trans dropLeft[p: Seat] {
  phase[p] = Eating
  phase'[p] = Leaving
  p not in held'
}

trans dropRight[p: Seat] {
  phase[p] = Leaving
  phase'[p] = Thinking
  rightFork[p] not in held'
}
