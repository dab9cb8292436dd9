// A range is read in the next state.
var limit: 0..3
var n: 0..limit
init { limit = 0 and n = 0 }
trans grow { limit < 3 and limit' = limit + 1 and n' = n + 1 }
check Level { always n = limit }
reach Top { n = 3 } expect 3 moves
