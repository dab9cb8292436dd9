//! exact-ints
sig Hand {}
sig Finger {}
check { #(Hand -> Finger) > 0 } for exactly 2 Hand, exactly 5 Finger expect 0
