// A free choice is never out of range.
var n: {0, 2}
var copy: n
trans jump { n' = copy' }
check Same { always copy = n }
