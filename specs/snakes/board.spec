// Boards for Snakes and Ladders. A board takes each square to where a player who lands there ends up:
// up a ladder, down a snake, or on the square itself.
module board

const N = 100
type Square = 0..N-1
type Die = 1..6

const Last = N - 1

// Overshooting the last square wins too.
fun roll[jump: Square -> one Square, s: Square, die: Die]: Square {
  s + die > Last implies Last else jump[s + die]
}

pred resting[jump: Square -> one Square, s: Square] { jump[s] = s }

// No jump starts on the first square, on the last, or where another ends.
pred wellFormed[jump: Square -> one Square] {
  resting[jump, 0] and resting[jump, Last]
  all s, end: Square | jump[s] = end implies resting[jump, end]
}

// From every square some roll gains ground.
pred progresses[jump: Square -> one Square] {
  all s: Square | s < Last implies some die: Die | roll[jump, s, die] > s
}

pred valid[jump: Square -> one Square] { wellFormed[jump] and progresses[jump] }
