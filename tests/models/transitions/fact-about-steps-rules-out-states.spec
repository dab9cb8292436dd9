// A state in which a fact is false whatever follows is no state, even at the end of a path.
enum Key { A, B }
var n, m: 0..3
var done: bool
var open_: set Key

pred rests[old, new: Int] { old = 0 and new = old }

fact { always (done implies n = 0 and n' = n) }
fact { always all k: Key | k in open_ implies rests[m, m'] }

init { n = 0 and m = 0 and not done and no open_ }

trans up { n < 3 and n' = n + 1 }
trans finish { done' = true }
trans raise { m < 3 and m' = m + 1 }
trans unlock[k: Key] { k in open_' }

check Finished { always (done implies n = 0) }
check Unlocked { always (some open_ implies m = 0) }
check Guarded { always (n > 0 implies not enabled finish) }
reach Done { done } expect 1 moves
