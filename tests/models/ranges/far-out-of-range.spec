// A fault is found however far the value goes, and whatever reading the body with it would cost.
enum Way { Chain, Branch, Power, Powers, Square }
const WAY = Chain
var n: 0..200
var k: 0..3
var p: lone 0..1000
var few: set 0..3
var big: 0..1000
var seen: set 0..40

init { n = 5 and k = 0 and no p and few = 0 and big = 100 and no seen }

trans chain { WAY = Chain and k' = n * 100 and p' = k' * 2 and p' = 1000 } //~ error: `k` out of
trans branch { WAY = Branch and k' = n * 100 and (k' > 400 implies p' = 1 else n = 0) } //~ error: `k` out of
trans power { WAY = Power and k' = n and p' = pow[2, k'] and p' > 20 } //~ error: `k` out of
trans powers { WAY = Powers and few' = few + n and #few' = 2 and pow[2, max[few']] > 0 } //~ error: `few` out of
trans square { WAY = Square and k' = big * big and k' > 9000 and seen' = seen + k' } //~ error: out of

check { always n = 5 } with WAY = Chain //~ fault
check { always n = 5 } with WAY = Branch //~ fault
check { always n = 5 } with WAY = Power //~ fault
check { always n = 5 } with WAY = Powers //~ fault
check { always n = 5 } with WAY = Square //~ fault
