// No run goes on from the first state, so all of them do whatever is asked.
//! backends: auto explicit
var n: 0..1
trans wait {}
fact { always n' > n }
check { must eventually within 0 n = 7 }
