// Any race for two: the players take turns to go somewhere, until one is on the last square.
module turns

open board

// The two swap roles after each turn.
var mover, waiter: Square

pred done { mover = Last or waiter = Last }

init { mover = 0 and waiter = 0 }

trans turn[to: Square] {
  not done
  mover' = waiter and waiter' = to
}

check OneWinner { always not (mover = Last and waiter = Last) }
