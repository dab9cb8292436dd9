// `t[0]` is no move, so fairness does not wait for it, whatever its body might do.
var top: -1..0
var a: -1..top
var b: some a
init { top = -1 }
fair trans t[x: top] { a' = minus[b', 1] or a' = b' and b' = a' }
run { taken t[a] } expect 1
