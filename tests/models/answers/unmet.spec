var n: 0..3
init { n = 0 }
trans up { n < 3 and n' = n + 1 }

reach Moves { n = 2 } expect 3 moves //~ failed //~ report: against `expect 3 moves`
reach Cost { n = 2 } counting up expect cost 1 //~ failed //~ report: against `expect cost 1`
reach Count { n > 0 } distinct n expect 2 instances //~ failed //~ report: 3 states
reach Nothing { n = 2 } expect 0 //~ failed
check Holds { always n <= 3 } expect 1 //~ failed
