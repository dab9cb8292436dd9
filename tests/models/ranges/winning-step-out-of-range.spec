//! backends: auto explicit
// That the goal cannot be reached says nothing while a step is missing. That it can be still does.
var n: 0..2
var won: bool
init { n = 0 and not won }
trans wait {}
trans up { n' = n + 1 and (n = 2 implies won' = true) } //~ error: `n` out of
check Winnable { always can eventually won } //~ fault
run Climbs { can eventually n = 2 } expect 1
