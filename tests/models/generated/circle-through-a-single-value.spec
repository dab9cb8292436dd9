// `few'` may be 1, and `only'` is then 2, although `only` is declared with one value.
var room: 1..1
var few: set room
var only: 1..1
trans t { few' = minus[only', 1] and only' = plus[few', 1] } //~ error: `only` out of
reach { only = 0 } //~ fault
