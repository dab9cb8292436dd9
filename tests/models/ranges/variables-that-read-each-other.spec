const CASE = 0
var a: 0..3
var b: 0..3
var left: 0..1 -> one 0..3
var right: 0..1 -> one 0..3
init { a = 0 and b = 0 and left = (0..1) -> 3 and right = (0..1) -> 0 }

// Numbers out of range would solve the first branch too, but nothing asks for one.
trans level { CASE = 0 and ((a' = b' and b' = a') or (a < 3 and b < 3 and a' = a + 1 and b' = b + 1)) }
trans first { CASE = 1 and ((a' = a + 1000 and b' = a') or (b < 3 and b' = b + 1 and a' = b')) } //~ error: `a` out of
trans second { CASE = 2 and ((a < 3 and a' = a + 1 and b' = a') or (b' = b + 1000 and a' = b')) } //~ error: `b` out of
trans cells { CASE = 3 and left'[0] = left[0] + 1000 and right'[0] = left'[0] and left'[1] = right'[0] } //~ error: `left` out of
// `b` may be 2.
trans double { CASE = 4 and a' = 2 * b' and b' = a' - b' } //~ error: `a` out of
trans twice { CASE = 5 and a' = 4 and b' = a' and a' = b' } //~ error: `a` out of

check { always a = b }
check { always a <= 3 } with CASE = 1 //~ fault
check { always a <= 3 } with CASE = 2 //~ fault
check { always a <= 3 } with CASE = 3 //~ fault
check { always a <= 3 } with CASE = 4 //~ fault
check { always a <= 3 } with CASE = 5 //~ fault
