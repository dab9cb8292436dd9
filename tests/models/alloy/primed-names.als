// Before Alloy 6 a prime was part of a name.
//! backends: auto
sig State { value, value': lone State }
pred moved[s, s', s'': State] { s != s' and s' != s'' and s.value' = s' }
run moved for 2 expect 1
run { some s: State | s.value != s.value' } expect 1
run { some s, s': State | let t' = s' | t' != s } for 1 expect 0
