// The other cell is free, so it may be the largest number.
enum Hue { Red, Green }
const IS_SET = false
const source: Hue
var row: Hue -> one 0..3
var bag: Hue -> -2..1
init { row = Hue -> 0 and no bag }
trans cell { not IS_SET and row'[Green] = row'[Red] + 1 } //~ error: `row` out of
trans some_cell { IS_SET and bag'[Green] = plus[bag'[source], 1] } //~ error: `bag` out of
check { always row[Green] <= 3 } //~ fault
check { always bag[Green] in -2..1 } with IS_SET = true //~ fault
