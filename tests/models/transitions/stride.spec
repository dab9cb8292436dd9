// A measure that falls only every second move, and derivations from lemmas alone.
var n: 0..6
var resting: bool

init { n > 0 }

trans rest { n > 0 and not resting and resting' }
trans work { n > 0 and resting and not resting' and n' = n - 1 }

check EveryStep { eventually n = 0 } decreases n //~ unknown
check EverySecond { eventually n = 0 } decreases n every 2 moves //~ complete

check Alternates { n > 0 implies (resting iff not resting') }
check Works { resting implies n' < n }
check Rests { not resting implies n' = n }

check Derived { eventually n = 0 } decreases n every 2 moves using only Alternates, Works, Rests //~ complete
check WithAGap { eventually n = 0 } decreases n every 2 moves using only Works, Rests //~ unknown
check NeverRises { always (n > 0 implies n' <= n) } using only Works, Rests //~ complete
check NotFromOne { always (n > 0 implies n' <= n) } using only Works //~ unknown
