// `n` follows `limit` past all that it could hold, and stays in its own range.
var limit: 0..2
var n: 0..limit
init { limit = 0 and n = 0 }
trans grow { limit' = limit + 1 and n' = n + 1 } //~ error: `limit` out of
check Level { always n = limit } //~ fault
