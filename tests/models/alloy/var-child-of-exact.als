// Alloy gives a `var` child no atoms of an exact parent.
//! backends: auto sat
sig A {}
var sig C extends A {} //~ warning: can never change
run { some C } for 2 A expect 1
run { some C } for exactly 2 A expect 0
run { C != C' } for 2 A expect 0
