// `copy` is given what its words cannot hold, and hands that to `n`.
var n: 0..2
var copy: n
trans up { copy' = n + 1 and n' = copy' } //~ error: `n` out of
check Same { always copy = n } //~ fault
