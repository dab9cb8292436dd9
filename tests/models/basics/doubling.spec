// The shortest way to 100 by adding one and doubling.
//! explore: 100 states, depth 11, 1 deadlock
var total: 1..100

init { total = 1 }

trans increment { total < 100 and total' = total + 1 }
trans twice { total <= 50 and total' = 2 * total }

check Short { always total != 100 } expect 8 moves //~ why: total is 100
check Positive { always total > 0 } //~ complete
reach TooFew { total = 100 } for 7 moves expect 0
reach Longer { total = 100 } for exactly 10 moves expect 10 moves
reach FewIncrements { total = 100 } counting increment expect cost 2
