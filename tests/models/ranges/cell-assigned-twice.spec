// In each, the last assignment only repeats what the first one says.
const IS_KNOWN = true
const at: 1..2
var bag: 1..2 -> 1..2
trans lift { IS_KNOWN and bag'[2] = 2 and bag'[1] = plus[bag'[2], 1] and bag'[2] = minus[bag'[1], 1] } //~ error: `bag` out of
trans drop { not IS_KNOWN and at = 2 and bag'[2] = minus[bag'[1], 1] and bag'[at] = bag'[2] } //~ error: `bag` out of
check { always bag[1] in 1..2 } //~ fault
check { always bag[2] in 1..2 } with IS_KNOWN = false //~ fault
