// Fairness demands the step that overfills the sequence. That is a fault, not a failed `can`.
//! backends: auto explicit
enum Hue { Blue }
var row: seq[2] Hue
trans wait {}
fair trans grow { row' = row.add[Blue] } //~ error: out of its declared range or capacity
check Alive { always can eventually true } //~ fault
