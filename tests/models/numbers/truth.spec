// A `bool` stands as a formula, and a formula as a `bool`.
//! explore: 9 states, depth 3
enum Side { Near, Far }
record Reading { high: bool }
var n: 0..3
var big: bool
var seen: Side -> one bool

fun odd[k: Int]: bool { k % 2 = 1 }
pred same[a, b: bool] { a iff b }

init { n = 0 and not big and seen = Side -> false }
trans count[s: Side] {
  n < 3 and n' = n + 1
  big' = (n' > 1)
  seen'[s]
}

check Tracks { always (same[big, n > 1] and Reading[n > 1].high = big) }
check Branches { always (big implies n > 1 else odd[n] = (n = 1)) }
reach Both { seen[Near] and seen[Far] } expect 2 moves
