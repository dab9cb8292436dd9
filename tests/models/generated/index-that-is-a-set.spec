// An index need not look like one atom to be one.
enum Key { A, B }
var count: Key -> one 0..2
var other: Key
init { count = Key -> 0 }
trans up { count'[Key - other] = plus[count[Key - other], 1] } //~ error: out of its declared range
check Small { always all k: Key | count[k] <= 2 } //~ fault
