// A defined field is not `var`, unless it is a plain alias in a `one sig`.
//! backends: auto sat
sig A { var f: lone A, var g: lone A, twice = f.@f } //~ warning: never allowed to change
one sig O { all_g = A.g }
run { f != f' } expect 1
run { f.f != (f.f)' } expect 0
run { O.all_g != O.all_g' } expect 1
