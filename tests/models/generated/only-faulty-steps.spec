// The full sequence has no step but a faulty one. It is no counterexample.
//! backends: auto explicit
var row: seq[2] 0..1
trans grow { row' = row.add[0] } //~ error: out of its declared range or capacity
check Alive { always can eventually true } //~ fault
