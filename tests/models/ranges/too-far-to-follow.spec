// Where a body cannot be read with a value out of range, a plain test still excuses the step.
// Any other excuse gives the limit as an error, and never a guess.
enum Way { Present, Next, Beside }
const WAY = Present
var n: 0..200
var k: 0..3
var few: set 0..3
var big: 0..1000
var seen: set 0..40

init { n = 5 and k = 0 and few = 0 and big = 100 and no seen }

trans present { WAY = Present and n < 4 and few' = few + n and pow[2, max[few']] > 0 }
trans later { WAY = Next and k' = big * big and k' <= 3 and seen' = seen + k' }
trans beside { WAY = Beside and few' = few + n and #few' = 3 and pow[2, max[few']] > 0 } //~ error: an exponent may take

check { always n = 5 } with WAY = Present //~ complete
check { always n = 5 } with WAY = Next //~ complete
check { always n = 5 } with WAY = Beside //~ fault
