// There is no run, whether or not the declaration settles what the property waits for.
var n: 0..1
trans wait {}
fact { always n' < n }
check Settled { always eventually n = 7 } //~ vacuous
check Open { always eventually n = 1 } //~ vacuous
run Lasts { always n <= 1 } expect 0
