// `low` is chosen from a range that depends on the value which is computed from it.
var high: 0..2
var low: 0..high
init { high = 0 and low = 0 }
trans lift { high' = low' + 1 } //~ error: `high` out of
check Apart { always low <= high } //~ fault
