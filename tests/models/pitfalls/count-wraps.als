// Ten pairs do not fit in four bits.
sig Hand {}
sig Finger {}
check { #(Hand -> Finger) > 0 } for exactly 2 Hand, exactly 5 Finger expect 1 //~ warning: this is 10, which wrapped to -6
//~^ report: every counterexample needs an integer overflow
