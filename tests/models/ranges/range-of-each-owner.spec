// The small jug overflows within the range of the large one.
abstract sig Jug { size: 1..5, var water: 0..size }
one sig Small, Large extends Jug {}
fact { size = Small -> 2 + Large -> 5 }
init { water = Jug -> 0 }
trans drip[j: Jug] { j.water < 4 and j.water' = j.water + 1 } //~ error: `water` out of
check Holds { always all j: Jug | j.water <= j.size } //~ fault
