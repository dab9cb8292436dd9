// The one step that lowers the measure is one that no run takes.
var n: 0..1
init { n = 1 }
trans down { n = 1 and n' = 0 }
trans stay { n' = n }
fact { always not taken down }
check { can eventually n = 0 } decreases n //~ error: beside a fact that limits the runs //~ fault
