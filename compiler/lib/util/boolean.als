// Truth values as atoms, for a field that holds one.
module util/boolean

abstract sig Bool {}
one sig True, False extends Bool {}

pred isTrue[b: Bool] { b in True }
pred isFalse[b: Bool] { b in False }

fun Not[b: Bool]: Bool { Bool - b }

// An empty argument is left out of account: And[none, True] is True.
fun And[a, b: Bool]: Bool { False in a + b implies False else True }
fun Or[a, b: Bool]: Bool { True in a + b implies True else False }
fun Nand[a, b: Bool]: Bool { Not[And[a, b]] }
fun Nor[a, b: Bool]: Bool { Not[Or[a, b]] }
fun Xor[a, b: Bool]: Bool { a + b = Bool implies True else False }
