// A transition's argument is a value, also where the transition is called as a formula.
var n: 0..2
init { n = 0 }
trans from[old: 0..2] { old = n and after n = (old + 1) % 3 and n' != n }
check Calls { always from[n] }
