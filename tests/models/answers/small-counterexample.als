// Whatever the solver finds, one person who likes themselves is all that is shown.
//! backends: sat
sig Person { likes: set Person }
sig Pet {}
check { no p: Person | p in p.likes } for 8 expect 1 //~ why: p.likes is Person$0 //~ report: Pet = none
run { some disj a, b: Person | a in b.likes } for 8 //~ report: with a =
