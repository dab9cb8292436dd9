// `chosen` may name one cell or several.
enum Cell { A, B, C }
const COUNT = 1
const chosen: some Cell - A
var level: Cell -> one 0..1
init { level = Cell -> 0 and #chosen = COUNT }
trans lift { chosen.level' = plus[level'[A], 1] } //~ error: `level` out of
check { always level[B] <= 1 } //~ fault
check { always level[C] <= 1 } with COUNT = 2 //~ fault
