// The step that closes the loop is not one of the two moves.
var n: 0..2
init { n = 0 }
trans turn { n' = (n + 1) % 3 }

check { eventually always n = 0 } for 2 moves expect 1
