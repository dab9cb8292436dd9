//! backends: auto explicit
// No run is fair to `down[0]`, so no answer about runs is given.
var n: 0..3
init { n = 2 }
fair trans down[k: 0..3] { n' = k - 1 } //~ error: `n` out of
reach { n = 0 or can eventually true } //~ fault
