// A trace of one state loops on itself, so nothing in it can change.
var sig Lamp {}
pred lights { no Lamp and eventually some Lamp }
run lights for 1 but 1 steps expect 0
run lights for 1 but 2 steps expect 1
