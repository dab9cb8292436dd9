// To speak of `chosen` is to speak of `offered`, so the fact hides nothing.
var offered: set 1..2
var chosen: set offered
fact { always no chosen }
trans widen { offered' = 0 and chosen' = 0 } //~ error: `offered` out of
check Anything { always #offered < 3 } //~ fault
