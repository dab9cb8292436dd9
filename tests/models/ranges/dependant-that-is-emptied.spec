// Once `n` is out of range, the declaration of `copy` excuses nothing.
var n: 0..1
var copy: n
trans up { n' = n + 1 and no copy' } //~ error: `n` out of
check Same { always copy = n } //~ fault
