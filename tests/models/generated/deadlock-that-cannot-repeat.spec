// Repeating the deadlock at 0 would break the fact, so no run starts there.
//! backends: auto explicit
var n: 0..1
trans stay {}
fact { always n' = 1 }
run Doomed { not can eventually true } expect 1
