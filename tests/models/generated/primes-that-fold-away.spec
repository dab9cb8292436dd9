// A fact with a prime is about steps, even if the prime makes no difference.
var lit: lone 0
var n: 0..1
trans blink {}
fair trans light { lit' = 0 }
fact { always (lit = 0 implies (n not in n' implies true else true) != true) }
check { always eventually some lit } //~ vacuous
