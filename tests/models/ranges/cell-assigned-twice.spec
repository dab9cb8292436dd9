// The last assignment only repeats what the first one says.
var bag: 1..2 -> 1..2
trans lift { bag'[2] = 2 and bag'[1] = plus[bag'[2], 1] and bag'[2] = minus[bag'[1], 1] } //~ error: `bag` out of
check { always bag[1] in 1..2 } //~ fault
