const TOP = 5
var n: 0..9
init { n = 0 }
trans up { n < TOP and n' = n + 1 }

check Bounded { always n <= TOP }
check Low { always n < 9 } using Bounded //~ report: rests on Bounded (proved)
check Wrong { always n < 2 } expect 1
check OnWrong { always n < 3 } using Wrong //~ unknown //~ report: `Wrong` has a counterexample
check Smaller { always n < 3 } with TOP = 2
check OnSmaller { always n < 4 } using Smaller //~ unknown //~ report: with other constants
check Stuck { always n = 7 } from { n = 7 }
check OnStuck { always n = 7 } using Stuck //~ unknown //~ report: from another start
check Early { always n < 3 } for 2 moves
check OnEarly { always n < 4 } using Early //~ unknown //~ report: only for runs of some lengths

check Ends { eventually n = TOP } using Bounded decreases TOP - n //~ complete
check BadMeasure { eventually n = TOP } decreases n //~ unknown //~ report: Where the proof fails
