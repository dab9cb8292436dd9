// One assignment to two cells takes them out of range together.
enum Key { A, B }
var count: Key -> one 0..2
init { count = Key -> 0 }
trans up { count'[Key] = count[A] + 1 } //~ error: out of its declared range
check Small { always count[B] <= 2 } //~ fault
